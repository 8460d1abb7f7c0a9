-- Runs clcore's waits in cqueues' loops: after `require "clcore.cqueues"`, a wait inside `cq:wrap`
-- suspends. Like any other adapter, it uses nothing but cl.fd, cl.dispatch and cl.scheduler.
--
-- If every waiting coroutine polled the descriptor, each event would wake them all. So they sleep
-- on conditions, and each controller has one more coroutine, which polls while any of them waits.
local cl = require "clcore"
local condition = require "cqueues.condition"
local cqueues = require "cqueues"

local LONGEST_POLL_S = 3600

---@class clcore.Pump
---@field waiting integer coroutines of its controller
---@field running boolean
---@field idle table a condition, signalled when `waiting` drops to 0

---@type table<userdata, clcore.Pump>
local pumps = setmetatable({}, { __mode = "k" })

---@param pump clcore.Pump
local function run_pump(pump)
  local descriptor = { pollfd = cl.fd(), events = "r" }
  while pump.waiting > 0 do
    cqueues.poll(descriptor, pump.idle)
    cl.dispatch()
  end
  pump.running = false
end

local Wait = {}

function Wait:__close()
  self.unwatch()
  self.pump.waiting = self.pump.waiting - 1
  if self.pump.waiting == 0 then self.pump.idle:signal() end
end

---@param event clcore.Event
---@param timeout? number
local function suspend(event, timeout)
  local controller, ended = cqueues.running(), condition.new()
  local pump = pumps[controller] or { waiting = 0, running = false, idle = condition.new() }
  local unwatch = event:on_complete(function() ended:signal() end)
  pumps[controller], pump.waiting = pump, pump.waiting + 1
  local _ <close> = setmetatable({ pump = pump, unwatch = unwatch }, Wait)
  if not pump.running then
    pump.running = true
    controller:wrap(run_pump, pump)
  end
  cqueues.poll(ended, timeout and math.min(timeout, LONGEST_POLL_S))
end

cl.scheduler {
  -- The second result is false in a generator that a controller's coroutine has resumed.
  owns = function() return select(2, cqueues.running()) == true end,
  suspend = suspend,
}

return true
