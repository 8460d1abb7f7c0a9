-- A TCP server on luv that runs a kernel for each request, and keeps answering meanwhile.
--
--   scripts/run examples/server.lua [PORT]      0 takes any free port
--   scripts/run examples/client.lua [PORT]
--
-- It listens on this machine only. Requests and answers are lines:
--
--   primes N [SECONDS]   ->   ok COUNT | timeout | error MESSAGE     the primes up to N
--   ping                 ->   pong
--   stop                 ->   bye
local cl = require "clcore"
local spawn = require("clcore.luv").spawn
local uv = require "luv"

local LARGEST, LONGEST_LINE, DEFAULT_TIMEOUT = 50000000, 200, 5

local port = math.tointeger(arg[1] or 7654)
if not port or port < 0 or port > 65535 then
  io.stderr:write "usage: server.lua [PORT]\n"
  os.exit(2)
end

local ctx = cl.context()
-- It compiles on another thread, so pings are answered from the start.
local build = ctx:build [[
  kernel void count_primes(uint limit, global uint *count) {
    uint found = 0;
    for (uint n = 2 + get_global_id(0); n <= limit; n += get_global_size(0)) {
      uint divisor = 2;
      while (divisor * divisor <= n && n % divisor != 0) divisor++;
      found += divisor * divisor > n;
    }
    if (found) atomic_add(count, found);
  }]]

local listener = assert(uv.new_tcp())
local connections = {}
local commands = {}

function commands.ping() return "pong" end

function commands.stop()
  if not listener:is_closing() then listener:close() end
  return "bye"
end

function commands.primes(limit, seconds)
  limit, seconds = math.tointeger(limit or ""), tonumber(seconds or DEFAULT_TIMEOUT)
  if not limit or limit < 0 or limit > LARGEST then
    return "error N must be a whole number from 0 to " .. LARGEST
  end
  if not seconds or seconds < 0 then return "error SECONDS must be a number, 0 or more" end

  local deadline = cl.clock() + seconds
  local program = build:wait(seconds)
  if not program then return "timeout" end
  -- With a queue each, a short request need not wait behind a long one. After a timeout the
  -- kernel still runs, and closing its queue and buffer does not wait for it.
  local q <close> = ctx:queue()
  local count <close> = ctx:buffer("uint", 1)
  q:run(program.kernels.count_primes, 4096, limit, count)
  local result = q:read(count):wait(math.max(deadline - cl.clock(), 0))
  return result and "ok " .. result[1] or "timeout"
end

---@param line string
local function answer(line)
  local words = {}
  for word in line:gmatch "%S+" do
    words[#words + 1] = word
  end
  local command = commands[words[1]]
  if not command then return "error the commands are primes, ping and stop" end
  local ok, reply = pcall(command, table.unpack(words, 2))
  return ok and reply or "error " .. reply:gsub("\n", " ")
end

---Suspends until the socket has more to say. Gives nil at its end.
local function receive(socket)
  local co = coroutine.running()
  socket:read_start(function(_, data)
    socket:read_stop()
    assert(coroutine.resume(co, data))
  end)
  return coroutine.yield()
end

local function hang_up(socket)
  connections[socket] = nil
  if not socket:shutdown(function() socket:close() end) then socket:close() end
end

local function serve(socket)
  local pending = ""
  while not listener:is_closing() do
    local line, rest = pending:match "^(.-)\n(.*)"
    if #(line or pending) > LONGEST_LINE then
      socket:write "error the line is too long\n"
      break
    elseif line then
      pending, connections[socket] = rest, "busy"
      socket:write(answer(line) .. "\n")
    else
      connections[socket] = "idle"
      local data = receive(socket)
      if not data then break end
      pending = pending .. data
    end
  end
  hang_up(socket)
  if not listener:is_closing() then return end
  for other, state in pairs(connections) do
    if state == "idle" then
      other:read_stop()
      hang_up(other)
    end
  end
end

-- Writing to a client that has left must not end the process.
if uv.constants.SIGPIPE then
  local sigpipe = assert(uv.new_signal())
  sigpipe:start("sigpipe", function() end)
  sigpipe:unref()
end

assert(listener:bind("127.0.0.1", port))
assert(listener:listen(128, function()
  local socket = assert(uv.new_tcp())
  if listener:accept(socket) then
    spawn(serve, socket)
  else
    socket:close()
  end
end))
print(("listening on port %d, with %s"):format(listener:getsockname().port, ctx.device.name))
io.stdout:flush()
uv.run()
