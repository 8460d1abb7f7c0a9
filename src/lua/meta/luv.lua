---@meta clcore.luv

---The adapter for luv: `local adapter = require "clcore.luv"`. For cqueues, `require
---"clcore.cqueues"` is all that is needed.
---@class clcore.luv
local adapter = {}

---Runs `fn(...)` in a new coroutine, whose waits suspend it, until its first wait. `uv.run()` does
---the rest.
---@param fn function
---@param ... any
---@return thread
function adapter.spawn(fn, ...) end

return adapter
