-- The built-in scheduler, and the waits that take tasks as well as events.
--
-- Each cl.run has a loop of its own, which idles in the one wait function. So it blocks in a
-- script, and suspends inside another scheduler's coroutine. Callbacks may run inside any blocking
-- wait, so they only queue a task: nothing but its loop resumes it.
local internal = ...

-- cl's functions, and the scheduler's `owns` and `suspend`
local M = {}

local error, next, pcall, rawget, rawlen = error, next, pcall, rawget, rawlen
local select, setmetatable, type, warn = select, setmetatable, type, warn
local close, create, resume = coroutine.close, coroutine.create, coroutine.resume
local running, status = coroutine.running, coroutine.status
local isyieldable, yield = coroutine.isyieldable, coroutine.yield
local pack, sort, unpack = table.pack, table.sort, table.unpack
local format, huge, max, traceback = string.format, math.huge, math.max, debug.traceback
local clock, dispatch = internal.clock, internal.dispatch
local is_event, signal, wait = internal.is_event, internal.signal, internal.wait

---@class clcore.Loop
---@field host thread the coroutine that called cl.run
---@field yieldable boolean whether the host could yield then
---@field turn_ends number
---@field id integer
---@field tasks table<clcore.Fiber, true> those that have not ended
---@field live integer their number
---@field stuck integer how many of them only another of them can wake
---@field ready clcore.Fiber[]
---@field timers clcore.Fiber[] a binary heap, earliest first
---@field unseen table<clcore.Fiber, true> failed tasks whose error no wait has taken yet
---@field fatal? clcore.Fiber the task whose error ends the loop
---@field wakeup? clcore.Event what the idle loop waits for

---What a task's handle hides.
---@class clcore.Fiber
---@field loop clcore.Loop
---@field co thread
---@field id integer
---@field state "running"|"complete"|"failed"|"cancelled"
---@field waiters integer
---@field arguments? table until it starts
---@field results? table
---@field error? any
---@field ended? clcore.Event made for its first waiter
---@field wake fun() queues it
---@field parked? boolean
---@field stuck? boolean
---@field must_cancel? boolean cancelled while it was running
---@field unwatch? fun()
---@field due? number
---@field turn? integer orders timers that are due together
---@field slot? integer|false its place in the heap

-- In seconds. A wait with no time left does not suspend, so one that must let others run asks for
-- a moment. A busy loop inside another scheduler's coroutine does so after each turn.
local MOMENT, LONGEST_TURN = 50e-6, 2e-3

local WEAK_KEYS = { __mode = "k" }
---@type table<thread, clcore.Fiber>
local task_of_coroutine = setmetatable({}, WEAK_KEYS)
---@type table<any, clcore.Fiber>
local task_of_handle = setmetatable({}, WEAK_KEYS)
---@type table<clcore.Loop, true>
local loops = setmetatable({}, WEAK_KEYS)
---Signals that nothing but a task of the waiter's own loop can end.
---@type table<clcore.Event, true>
local joins = setmetatable({}, WEAK_KEYS)

local last_id = 0
local function new_id()
  last_id = last_id + 1
  return last_id
end

local function fail(...) internal.fail(format(...)) end

local function describe(value)
  local kind = type(value)
  if kind == "number" then return format("the number %s", value) end
  if task_of_handle[value] then return "a task" end
  if is_event(value) then return "an event" end
  return kind == "nil" and kind or "a " .. kind
end

local function check_surplus(name, ...)
  if select("#", ...) > 0 then fail("%s: too many arguments", name) end
end

---@return number deadline
local function check_seconds(name, what, seconds)
  if type(seconds) ~= "number" or seconds ~= seconds or seconds < 0 then
    fail("%s: %s needs a number of seconds, 0 or more, got %s", name, what, describe(seconds))
  end
  return clock() + seconds
end

---@return number deadline
local function check_timeout(name, timeout, ...)
  check_surplus(name, ...)
  return timeout == nil and huge or check_seconds(name, "the timeout", timeout)
end

---@return number timeout
local function time_until(deadline, least) return max(deadline - clock(), least or 0) end

---@param set table<clcore.Fiber, true>
---@return clcore.Fiber[]
local function oldest_first(set)
  local list = {}
  for task in next, set do
    list[#list + 1] = task
  end
  sort(list, function(a, b) return a.id < b.id end)
  return list
end

-- Timers ----------------------------------------------------------------------------------------

local function earlier(a, b) return a.due < b.due or (a.due == b.due and a.turn < b.turn) end

---Puts `task` where it belongs, given that `slot` is vacant.
local function sift(heap, slot, task)
  while slot > 1 and earlier(task, heap[slot // 2]) do
    local parent = heap[slot // 2]
    heap[slot], parent.slot, slot = parent, slot, slot // 2
  end
  while heap[slot * 2] do
    local child, sibling = heap[slot * 2], heap[slot * 2 + 1]
    if sibling and earlier(sibling, child) then child = sibling end
    if not earlier(child, task) then break end
    heap[slot], child.slot, slot = child, slot, child.slot
  end
  heap[slot], task.slot = task, slot
end

local function remove_timer(heap, task)
  local last = heap[#heap]
  heap[#heap] = nil
  if last ~= task then sift(heap, task.slot, last) end
  task.slot = nil
end

-- The life of a task ----------------------------------------------------------------------------

---Wakes a loop or a MultiWait, if it is waiting.
local function end_wait(waiter)
  local wakeup = waiter.wakeup
  waiter.wakeup = nil
  if wakeup then wakeup:complete() end
end

---@param task clcore.Fiber
local function make_ready(task)
  local loop = task.loop
  loop.ready[#loop.ready + 1] = task
  end_wait(loop)
end

---@param task clcore.Fiber
local function unpark(task)
  local loop, unwatch = task.loop, task.unwatch
  if task.slot then remove_timer(loop.timers, task) end
  if task.stuck then loop.stuck = loop.stuck - 1 end
  task.parked, task.stuck, task.unwatch = false, false, nil
  if unwatch then unwatch() end
end

---Suspends the running task until `event` ends or `deadline` passes.
---@param task clcore.Fiber
---@param event? clcore.Event
---@param deadline number
local function park(task, event, deadline)
  local loop = task.loop
  if task.parked then unpark(task) end -- the script resumed the coroutine itself
  task.unwatch = event and event:on_complete(task.wake)
  task.parked = true
  if deadline < huge then
    -- Both tables grow before the heap changes, so that a lack of memory leaves it whole.
    task.due, task.turn, task.slot = deadline, new_id(), false
    loop.timers[#loop.timers + 1] = task
    sift(loop.timers, #loop.timers, task)
  elseif joins[event] then
    task.stuck, loop.stuck = true, loop.stuck + 1
  end
  yield()
end

---@param task clcore.Fiber
local function finish(task, state, problem)
  local loop = task.loop
  unpark(task)
  task.state, task.error, task.arguments = state, problem, nil
  task_of_coroutine[task.co], loop.tasks[task], loop.live = nil, nil, loop.live - 1
  if state == "failed" then
    loop.unseen[task] = true
    if task.waiters == 0 then loop.fatal = loop.fatal or task end
  end
  if task.ended then task.ended:complete() end
  end_wait(loop)
end

---@param task clcore.Fiber
local function cancel(task)
  task.must_cancel = true
  local now = status(task.co)
  if now == "running" or now == "normal" then return end -- it is closed when it next suspends
  local closed, problem = close(task.co)
  finish(task, closed and "cancelled" or "failed", problem)
end

---@param task clcore.Fiber
local function after_resume(task, ok, ...)
  if not ok then
    local raised = ...
    -- Closing unwinds the stack, so the traceback comes first.
    local traced = type(raised) == "string" and traceback(task.co, raised) or raised
    local closed, problem = close(task.co)
    if closed or problem == raised then problem = traced end
    finish(task, "failed", problem)
  elseif status(task.co) == "dead" then
    task.results = select("#", ...) > 0 and pack(...) or nil
    finish(task, "complete")
  elseif task.must_cancel then
    cancel(task)
  elseif not task.parked then
    make_ready(task) -- a plain coroutine.yield gives the others a turn
  end
end

---@param task clcore.Fiber
local function step(task)
  local arguments = task.arguments
  if not arguments then return after_resume(task, resume(task.co)) end
  task.arguments = nil
  return after_resume(task, resume(task.co, unpack(arguments, 1, arguments.n)))
end

---@param loop clcore.Loop
---@return clcore.Fiber
local function start(name, loop, fn, ...)
  if type(fn) ~= "function" then fail("%s: needs a function, got %s", name, describe(fn)) end
  local task
  task = {
    loop = loop,
    co = create(fn),
    id = new_id(),
    state = "running",
    waiters = 0,
    arguments = pack(...),
    wake = function()
      if not task.parked then return end
      unpark(task)
      make_ready(task)
    end,
  }
  task_of_coroutine[task.co], loop.tasks[task], loop.live = task, true, loop.live + 1
  make_ready(task)
  return task
end

---What waiting for an ended task gives.
---@param task clcore.Fiber
local function outcome(name, task)
  task.loop.unseen[task] = nil
  if task.state == "failed" then error(task.error, 0) end
  if task.state == "cancelled" then fail("%s: the task was cancelled", name) end
  if not task.results then return true end
  return unpack(task.results, 1, task.results.n)
end

-- The loop --------------------------------------------------------------------------------------

---Collects the tasks that can go on, and waits if there are none.
---@param loop clcore.Loop
local function poll(loop)
  local timers, now = loop.timers, clock()
  while timers[1] and timers[1].due <= now do
    timers[1].wake()
  end
  if loop.ready[1] and loop.yieldable and now > loop.turn_ends then
    wait(signal(), MOMENT)
    loop.turn_ends = clock() + LONGEST_TURN
  elseif loop.ready[1] then
    dispatch()
  elseif loop.stuck < loop.live then
    loop.wakeup = signal()
    wait(loop.wakeup, timers[1] and time_until(timers[1].due, loop.yieldable and MOMENT))
    loop.wakeup, loop.turn_ends = nil, clock() + LONGEST_TURN
  elseif dispatch() == 0 and not loop.ready[1] then
    local where = traceback(oldest_first(loop.tasks)[1].co, "The oldest of them:")
    fail("cl.run: deadlock: all %d tasks are waiting for one another. %s", loop.live, where)
  end
end

local Loop = {}

---However cl.run is left, Ctrl-C and the cancelling of its own caller included, no task stays.
---@param loop clcore.Loop
function Loop.__close(loop)
  -- Ctrl-C strikes between any two instructions, so the heap cannot be trusted.
  loop.timers = {}
  for task in next, loop.tasks do
    task.slot = nil
  end
  while next(loop.tasks) do -- a closer may spawn
    local tasks = oldest_first(loop.tasks)
    for i = #tasks, 1, -1 do
      local task = tasks[i]
      loop.tasks[task] = nil -- `finish` may have been cut short
      if task.state == "running" then
        cancel(task)
        if type(task.error) == "string" then
          warn("clcore: error in a cancelled task: ", task.error)
        end
      end
    end
  end
  loops[loop] = nil
end

function M.run(fn, ...)
  ---@type clcore.Loop
  local loop <close> = setmetatable({
    host = running(),
    yieldable = isyieldable(),
    turn_ends = clock() + LONGEST_TURN,
    id = new_id(),
    tasks = {},
    live = 0,
    stuck = 0,
    ready = {},
    timers = {},
    unseen = {},
  }, Loop)
  loops[loop] = true
  local main = start("cl.run", loop, fn, ...)
  while true do
    local batch = loop.ready
    loop.ready = {}
    for i = 1, #batch do
      if loop.fatal then break end
      if batch[i].state == "running" then step(batch[i]) end
    end
    if loop.fatal or loop.live == 0 then break end
    poll(loop)
  end
  local fatal = loop.fatal or oldest_first(loop.unseen)[1]
  if fatal then error(fatal.error, 0) end
  if main.results then return outcome("cl.run", main) end
end

---The innermost loop that the caller runs under, perhaps in a generator or a callback.
---@return clcore.Loop?
local function current_loop()
  local task = task_of_coroutine[running()]
  if task then return task.loop end
  local innermost
  for loop in next, loops do
    local now = status(loop.host)
    if (now == "running" or now == "normal") and (not innermost or loop.id > innermost.id) then
      innermost = loop
    end
  end
  return innermost
end

---@param co thread
---@return boolean
function M.owns(co) return task_of_coroutine[co] ~= nil end

---@param event clcore.Event
---@param timeout number?
function M.suspend(event, timeout)
  park(task_of_coroutine[running()], event, timeout and clock() + timeout or huge)
end

function M.sleep(seconds, ...)
  check_surplus("cl.sleep", ...)
  local deadline = check_seconds("cl.sleep", "the time", seconds)
  local task = task_of_coroutine[running()]
  if not task or not isyieldable() then
    wait(signal(), time_until(deadline, MOMENT))
    return
  end
  repeat
    park(task, nil, deadline)
  until clock() >= deadline
end

-- Waiting for tasks, and for several things -----------------------------------------------------

---Refuses a wait that would keep the loop of `target` from ever running it.
---@param target clcore.Fiber
local function check_reachable(name, target)
  local co, yieldable = running(), isyieldable()
  if yieldable and status(target.loop.host) == "suspended" then return end
  while yieldable and task_of_coroutine[co] do
    local task = task_of_coroutine[co]
    if task == target then fail("%s: deadlock: a task cannot wait for itself", name) end
    if task.loop == target.loop then return end
    co, yieldable = task.loop.host, task.loop.yieldable
  end
  fail(
    "%s: deadlock: this wait would block the task that it waits for. "
      .. "Wait in a task itself, not in a generator, a callback or a call from C",
    name
  )
end

local MultiWait = {}

function MultiWait.__close(self)
  for i = 1, #self.unwatch do
    self.unwatch[i]()
  end
  for i = 1, #self.tasks do
    self.tasks[i].waiters = self.tasks[i].waiters - 1
  end
end

---Calls `take(index)` for each item as it ends, until that returns true or none is left.
---@param items (clcore.Event|clcore.Task)[]
---@param take fun(index: integer): boolean?
---@return boolean in_time
local function wait_each(name, items, deadline, take)
  local pending = {}
  for i = 1, #items do
    if not items[i]:done() then
      pending[#pending + 1] = i
    elseif take(i) then
      return true
    end
  end

  local self <close> = setmetatable({ unwatch = {}, tasks = {} }, MultiWait)
  local caller, ended, external = task_of_coroutine[running()], {}, 0
  local own_loop = caller and caller.loop
  for i = 1, #pending do
    local index = pending[i]
    local event, task = items[index], task_of_handle[items[index]]
    if task then
      if deadline == huge then check_reachable(name, task) end
      if not task.ended then
        task.ended = signal()
        if task.state ~= "running" then task.ended:complete() end -- while `take` was waiting
      end
      event = task.ended --[[@as clcore.Event]]
      task.waiters, self.tasks[#self.tasks + 1] = task.waiters + 1, task
    end
    local is_external = task and task.loop == own_loop and 0 or 1
    external = external + is_external
    self.unwatch[i] = event:on_complete(function()
      ended[#ended + 1] = index
      external = external - is_external
      end_wait(self)
    end)
  end

  for i = 1, #pending do
    if not ended[i] then
      local wakeup = signal()
      self.wakeup, joins[wakeup] = wakeup, external == 0 or nil
      wait(wakeup, time_until(deadline, self.tasks[1] and MOMENT))
      if not ended[i] then return false end
    end
    if take(ended[i]) then break end
  end
  return true
end

---@return (clcore.Event|clcore.Task)[] copy which the script cannot change during the wait
local function check_items(name, list)
  if type(list) ~= "table" or task_of_handle[list] then
    fail("%s: needs a list of events or tasks, got %s", name, describe(list))
  end
  local items = {}
  for i = 1, rawlen(list) do
    local item = rawget(list, i)
    if not task_of_handle[item] and not is_event(item) then
      fail("%s: item %d needs an event or a task, got %s", name, i, describe(item))
    end
    items[i] = item
  end
  for key in next, list do
    if not items[key] then fail("%s: needs a list, but the table has gaps or other keys", name) end
  end
  return items
end

function M.wait_all(list, ...)
  local items, values = check_items("cl.wait_all", list), {}
  local function take(index)
    local ok, value = pcall(items[index].wait, items[index])
    values[index] = value
    if ok then return end
    -- One error stands for every task of the list that has failed by now.
    for i = 1, #items do
      local task = task_of_handle[items[i]]
      if task then task.loop.unseen[task] = nil end
    end
    error(value, 0)
  end
  if wait_each("cl.wait_all", items, check_timeout("cl.wait_all", ...), take) then return values end
  return nil, "timeout"
end

function M.wait_any(list, ...)
  local items, first = check_items("cl.wait_any", list), nil
  if #items == 0 then fail("cl.wait_any: the list is empty") end
  local function take(index)
    local task = task_of_handle[items[index]]
    if task then task.loop.unseen[task] = nil end
    first = index
    return true
  end
  if not wait_each("cl.wait_any", items, check_timeout("cl.wait_any", ...), take) then
    return nil, "timeout"
  end
  return items[first], first
end

-- The handle ------------------------------------------------------------------------------------

---@return clcore.Fiber
local function check_task(name, handle, ...)
  check_surplus(name, ...)
  local task = task_of_handle[handle]
  if not task then
    fail("%s: needs a task, got %s (call it with a colon)", name, describe(handle))
  end
  return task
end

local methods = {}

function methods:wait(...)
  local task, deadline = check_task("task:wait", self), check_timeout("task:wait", ...)
  if not wait_each("task:wait", { self }, deadline, function() end) then return nil, "timeout" end
  return outcome("task:wait", task)
end

function methods:done(...) return check_task("task:done", self, ...).state ~= "running" end

function methods:cancel(...)
  local task = check_task("task:cancel", self, ...)
  if task.state ~= "running" then return end
  cancel(task)
  if task.co == running() and isyieldable() then yield() end
end

local Task = {
  __name = "clcore.Task",
  __index = methods,
  __close = function(self) methods.cancel(self) end,
  __tostring = function(self) return format("task (%s)", check_task("tostring", self).state) end,
}

function M.spawn(fn, ...)
  local loop = current_loop()
  if not loop then return fail("cl.spawn: there is no scheduler here: call it inside cl.run") end
  local handle = setmetatable({}, Task)
  task_of_handle[handle] = start("cl.spawn", loop, fn, ...)
  return handle
end

internal.tasks = M
