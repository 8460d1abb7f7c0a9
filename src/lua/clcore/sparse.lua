-- Its functions are in src/lua/lib/science, and are part of the C module.
require "clcore.array"
return require("clcore.private").array.open "sparse" --[[@as clcore.sparse]]
