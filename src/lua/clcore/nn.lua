-- Its functions are in src/lua/lib/nn, and are part of the C module.
require "clcore.array"
return require("clcore.private").array.open "nn" --[[@as clcore.nn]]
