-- The three schedulers behind one interface: `run(fn, ...)` runs a task until all have ended, and
-- `spawn(fn, ...)` starts another from inside it.
local cl = require "clcore"
local cqueues = require "cqueues"
local luv = require "clcore.luv"
local uv = require "luv"
require "clcore.cqueues"

local controller = cqueues.new()

return {
  { name = "in a task", spawn = cl.spawn, run = cl.run },
  {
    name = "under luv",
    spawn = luv.spawn,
    run = function(...)
      luv.spawn(...)
      uv.run()
    end,
  },
  {
    name = "under cqueues",
    spawn = function(...) controller:wrap(...) end,
    run = function(...) assert(controller:wrap(...):loop()) end,
  },
}
