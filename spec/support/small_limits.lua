-- For LUA_INIT: every Lua process then has a device with a small GPU's limits.
local shim = require "shim"

shim.play "another vendor"
shim.play "groups of 128"
shim.play "4 KiB of local memory"
shim.play "no null buffers"
