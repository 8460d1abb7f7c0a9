---@meta

---A first-in, first-out queue of packets, which only kernels read and write.
---@class clcore.Pipe
---@field type string|clcore.Struct The type of a packet.
---@field count integer The number of packets that it has room for.
---@field context clcore.Context The context that it belongs to.

---@class clcore.Context
local Context = {}

---Makes a pipe with room for `count` packets. Raises an error if the device has no pipes.
---@param type string|clcore.Struct
---@param count integer
---@return clcore.Pipe
function Context:pipe(type, count) end
