-- What the specs of waiting share: slow kernels, and child processes to talk to and to interrupt.
local cl = require "clcore"
local host = require "spec.support.host"
local support = require "spec.support"

local waiting = {}

local SPIN = [[
  kernel void spin(int steps, global uint *data) {
    uint x = data[0];
    for (int step = 0; step < steps; step++) x = x * x + 12345u;
    if (get_global_id(0) == 0 || x == 7) data[0] = x;
  }]]

--- Gives a function that launches a kernel of about `seconds` on a queue and a buffer of uint.
function waiting.slow_launcher(ctx)
  local kernel, cell = ctx:kernel(SPIN), ctx:buffer("uint", 1)
  local q <close> = ctx:queue { profiling = true }
  local steps, took = 256, 0
  -- llvmpipe leaves a loop after 65,535 rounds, so there the steps are shared out.
  local most = ctx.device.name:find "llvmpipe" and 1024 or math.maxinteger
  local function run(queue, count, buffer)
    local range = { (count - 1) // most + 1, group = 1 }
    return queue:run(kernel, range, math.min(count, most), buffer)
  end
  while took < 0.01 do
    steps = steps * 4
    local event = run(q, steps, cell)
    event:wait()
    took = steps > 1024 and event.duration or 0 -- the first launch may compile
  end
  return function(queue, seconds, buffer)
    return run(queue, math.ceil(steps * seconds / took), buffer or cell)
  end
end

local Child = {}
Child.__index = Child

--- The next line of its output and errors.
function Child:line() return self.pipe:read "l" end

function Child:interrupt()
  -- Wine crashes if the signal reaches a thread of the host's driver, so it goes to the main one.
  local to_main = "/usr/bin/python3 -c 'import ctypes; exit(ctypes.CDLL(None).tgkill(PID, PID, 2))'"
  local command = (host.is_wine and to_main or "kill -INT PID"):gsub("PID", self.pid)
  assert(host.execute(command))
end

--- Waits for it to end. Gives the rest of its output, and its exit status or "signal N".
function Child:finish()
  local output = self.pipe:read "a"
  local _, how, code = self.pipe:close()
  self.pipe = nil
  return output, how == "exit" and code or "signal " .. code
end

function Child:__close()
  if not self.pipe then return end
  host.execute("kill -KILL " .. self.pid)
  self:finish()
end

--- Starts Lua with these arguments, and with warnings on.
function waiting.start(...)
  local words = { support.lua, "-W", ... }
  for i, word in ipairs(words) do
    words[i] = support.quote(word)
  end
  local pipe = assert(host.popen("echo $$; exec " .. table.concat(words, " ") .. " 2>&1"))
  return setmetatable({ pipe = pipe, pid = pipe:read "l" }, Child)
end

--- Starts a script in which `cl` is loaded and output is not buffered.
function waiting.script(source)
  return waiting.start("-e", 'io.stdout:setvbuf "no"; local cl = require "clcore"; ' .. source)
end

--- Runs a script that prints "waiting" and then waits for ever, and sends it Ctrl-C.
function waiting.interrupted(source)
  local child <close> = waiting.script(source)
  local line = child:line()
  assert(line == "waiting", line)
  cl.sleep(0.05)
  child:interrupt()
  return child:finish()
end

--- A value for a <close> variable.
function waiting.on_close(fn) return setmetatable({}, { __close = fn }) end

--- The error that `fn` raises.
function waiting.error_of(fn, ...)
  local ok, problem = pcall(fn, ...)
  assert(not ok, "expected an error")
  return problem
end

return waiting
