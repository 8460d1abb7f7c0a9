---@meta

---The end of a command, of a build, or of something that the script itself finishes.
---@class clcore.Event
---@field status "queued"|"submitted"|"running"|"complete"|"failed" How far it has come. Reading it never waits, and makes progress.
---@field error string? Why it failed, once it has.
---@field duration number? The seconds that its command ran, once it has ended on a profiling queue.
---@field profile clcore.EventProfile? The device's timestamps, once it has ended on a profiling queue.
---@field context clcore.Context The context that it belongs to.
---@field command_queue clcore.Queue? The queue of its command.
local Event = {}

---When a command reached each stage, in nanoseconds of the device's clock.
---@class clcore.EventProfile
---@field queued integer When it was enqueued.
---@field submitted integer When it was sent to the device.
---@field started integer When it began to run.
---@field ended integer When it ended.

---Waits, and gives the event's value, or `true` if it has none. It raises if the command failed,
---and may be repeated.
---@param timeout? number Seconds, after which it gives `nil, "timeout"`.
---@return any value
---@return "timeout"? reason
function Event:wait(timeout) end

---Like `wait`, but in a coroutine that no scheduler owns it yields the event, and again on each
---resume until it is done.
---@param timeout? number Seconds, after which it gives `nil, "timeout"`.
---@return any value
---@return "timeout"? reason
function Event:await(timeout) end

---Whether it has ended, failed or not. It never waits, and polling it makes progress.
---@return boolean
function Event:done() end

---Calls `fn(event)` once it has ended, failed or not, from `cl.dispatch` or a wait. An error in
---`fn` goes to Lua's `warn`.
---@param fn fun(event: clcore.Event)
---@return fun() cancel Withdraws the callback.
function Event:on_complete(fn) end

---Ends a user event, which lets the commands that come after it run.
function Event:complete() end

---Fails a user event, and so the commands that come after it.
---@param reason? string What waits for it, and for those commands, will say.
function Event:fail(reason) end

---Lets go of the handle. The command still runs, but an unfinished user event fails.
function Event:release() end

---All its properties, as a table.
---@return table<string, any>
function Event:info() end

---A coroutine of the built-in scheduler. Closing it with `<close>` cancels it.
---@class clcore.Task
local Task = {}

---Waits, and gives the task's results, or `true` if it returned none. It raises if the task failed
---or was cancelled.
---@param timeout? number Seconds, after which it gives `nil, "timeout"`.
---@return any ...
function Task:wait(timeout) end

---Whether it has returned, failed or been cancelled.
---@return boolean
function Task:done() end

---Ends the task where it is waiting, and closes its `<close>` variables. Commands that it has
---enqueued still run.
function Task:cancel() end

---What `cl.scheduler` needs to know of an event loop.
---@class clcore.Scheduler
---@field owns fun(co: thread): boolean Whether this loop resumes the coroutine.
---@field suspend fun(event: clcore.Event, timeout: number?) Called in the waiting coroutine, to yield until the event ends or the seconds pass. It may return early.

---@class clcore
local cl = {}

---Runs `fn(...)` as a task, and returns its results once all tasks have ended. An error in a task
---that nothing waits for cancels the rest, and is raised here with that task's traceback.
---@param fn function
---@param ... any
---@return any ...
function cl.run(fn, ...) end

---Starts `fn(...)` as another task, which first runs when the caller waits or ends. It raises
---outside `cl.run`.
---@param fn function
---@param ... any
---@return clcore.Task
function cl.spawn(fn, ...) end

---Waits for a time, under any scheduler or none. `cl.sleep(0)` gives the other tasks a turn.
---@param seconds number
function cl.sleep(seconds) end

---Waits for all the events and tasks, and gives a list of their values. It raises as soon as one
---of them fails.
---@param events (clcore.Event|clcore.Task)[]
---@param timeout? number Seconds, after which it gives `nil, "timeout"`.
---@return any[]? values
---@return "timeout"? reason
function cl.wait_all(events, timeout) end

---Waits until one of the events and tasks has ended, failed or not, and gives it and its index.
---@param events (clcore.Event|clcore.Task)[]
---@param timeout? number Seconds, after which it gives `nil, "timeout"`.
---@return clcore.Event|clcore.Task|nil first
---@return integer|"timeout" index
function cl.wait_any(events, timeout) end

---Runs the callbacks of the events that have ended, without waiting, and says how many ran.
---@return integer
function cl.dispatch() end

---A file descriptor that is readable when `cl.dispatch` has callbacks to run. Poll it, but never
---read or close it. On Windows it is a socket.
---@return integer
function cl.fd() end

---Registers an event loop, so that waits suspend its coroutines. Later ones are asked first.
---@param scheduler clcore.Scheduler
function cl.scheduler(scheduler) end
