-- Runs clcore's waits in luv's loop: `require("clcore.luv").spawn(fn, ...)`, then `uv.run()`.
--
-- Its handles keep the loop alive only while a coroutine waits. Like any other adapter, it uses
-- nothing but cl.fd, cl.dispatch and cl.scheduler.
local cl = require "clcore"
local uv = require "luv"

-- libuv sleeps on through a signal, and Lua notices Ctrl-C only when it next runs.
local HEARTBEAT_MS = 100
local LONGEST_TIMER_S = 3600

local M = {}

---@type table<thread, true>
local owned = setmetatable({}, { __mode = "k" })
---@type { co: thread? }[]
local ready = {}
local waiting = 0
local handles = {}

---Scripts close every handle with uv.walk when they shut down, so ours are made on demand.
local function handle(name, make, ...)
  if not handles[name] or handles[name]:is_closing() then handles[name] = assert(make(...)) end
  return handles[name]
end

local function stop(name)
  if handles[name] and not handles[name]:is_closing() then handles[name]:stop() end
end

local function dispatch() cl.dispatch() end

---@param co thread
local function resume(co, ...)
  local ok, problem = coroutine.resume(co, ...)
  if ok then return end
  if type(problem) == "string" then problem = debug.traceback(co, problem) end
  coroutine.close(co)
  error(problem, 0)
end

local function run_ready()
  local batch = ready
  ready = {}
  stop("idle")
  for _, wait in ipairs(batch) do
    if wait.co then resume(wait.co) end
  end
end

local Wait = {}

---Runs when the wait ends, and also if the coroutine is closed in the middle of it.
function Wait:__close()
  self.co, waiting = nil, waiting - 1
  if self.unwatch then self.unwatch() end
  if self.timer and not self.timer:is_closing() then self.timer:close() end
  if waiting == 0 then
    stop("poll")
    stop("heartbeat")
  end
end

---@param event clcore.Event
---@param timeout? number
local function suspend(event, timeout)
  waiting = waiting + 1
  local wait <close> = setmetatable({ co = coroutine.running() }, Wait)
  -- Only Windows tells sockets from other descriptors, and there this is one.
  local poll, heartbeat =
    handle("poll", uv.new_socket_poll, cl.fd()), handle("heartbeat", uv.new_timer)
  if not poll:is_active() then
    poll:start("r", dispatch)
    heartbeat:start(HEARTBEAT_MS, HEARTBEAT_MS, dispatch)
  end

  -- This may run inside another coroutine's blocking wait, so the resume is left to the loop.
  local function wake()
    ready[#ready + 1] = wait
    handle("idle", uv.new_idle):start(run_ready)
  end
  wait.unwatch = event:on_complete(wake)
  if timeout then
    uv.update_time()
    wait.timer = uv.new_timer()
    -- libuv counts whole milliseconds, and a small remainder is not worth another.
    wait.timer:start(math.ceil(math.min(timeout, LONGEST_TIMER_S) * 1000 - 0.1), 0, wake)
  end
  coroutine.yield()
end

cl.scheduler { owns = function(co) return owned[co] == true end, suspend = suspend }

---Runs `fn(...)` in a new coroutine until its first wait. `uv.run()` does the rest. An error in
---it is raised from whatever resumed it, with the coroutine's traceback.
---@param fn function
---@param ... any
---@return thread
function M.spawn(fn, ...)
  if type(fn) ~= "function" then error("spawn: needs a function, got a " .. type(fn), 2) end
  local co = coroutine.create(fn)
  owned[co] = true
  resume(co, ...)
  return co
end

return M
