-- Counts the primes below a limit on every device at once, whatever platforms they belong to.
-- Each device takes the next piece when it is free, so a fast one does more. A device that fails
-- or stops answering is dropped, and its piece goes to another.
--
--   clcore examples/split.lua [LIMIT [SECONDS ALLOWED FOR A PIECE]]
local cl = require "clcore"

local limit = math.tointeger(tonumber(arg[1]) or 2000000)
local patience = tonumber(arg[2]) or 60
assert(
  limit and limit > 0 and limit < 2 ^ 31,
  "the limit must be a whole number from 1 to 2^31 - 1"
)

local source = [[
  kernel void count_primes(uint first, global uint *count) {
    uint n = first + get_global_id(0);
    if (n < 2 || (n > 2 && n % 2 == 0)) return;
    for (uint d = 3; d * d <= n; d += 2)
      if (n % d == 0) return;
    atomic_inc(count);
  }]]

local devices = cl.devices()
assert(#devices > 0, select(2, cl.available()))

local size = math.ceil(limit / (16 * #devices))
local waiting = {} -- the first number of each piece that no device has taken
for first = 0, limit - 1, size do
  table.insert(waiting, first)
end
local unfinished, total = #waiting, 0

---@class Worker
---@field ctx clcore.Context
---@field kernel clcore.Kernel
---@field count clcore.Buffer

-- Only commands: unlike making or freeing an object, none blocks on a remote server's answer.
---@param worker Worker
---@param first integer
---@return integer primes
local function count_piece(worker, first)
  worker.ctx:default_queue():fill(worker.count, 0)
  worker.kernel(math.min(size, limit - first), first, worker.count)
  return assert(worker.count:read { timeout = patience })[1]
end

-- A task for one device: its waits suspend only this task, so all the devices work together.
---@param worker Worker
---@param first integer? the piece to begin with
local function work(worker, first)
  local device, pieces = worker.ctx.device, 0
  while unfinished > 0 do
    first = first or table.remove(waiting)
    if first then
      local ok, result = pcall(count_piece, worker, first)
      if not ok then
        table.insert(waiting, first)
        return print(("device %d dropped: %s"):format(device.index, result))
      end
      total, unfinished, pieces, first = total + result, unfinished - 1, pieces + 1, nil
      if pieces == 1 then print(("device %d is working: %s"):format(device.index, device.name)) end
    else
      cl.sleep(0.01) -- another device may yet give a piece back
    end
  end
  print(("device %d counted %d pieces"):format(device.index, pieces))
end

local workers = {}
for i, device in ipairs(devices) do
  local ctx = cl.context(device)
  workers[i] = { ctx = ctx, kernel = ctx:kernel(source), count = ctx:buffer("uint", 1) }
end

io.stdout:setvbuf "line"
cl.run(function()
  for _, worker in ipairs(workers) do
    cl.spawn(work, worker, table.remove(waiting))
  end
end)
if unfinished > 0 then
  io.stderr:write "every device was dropped\n"
  os.exit(1)
end

-- The same count by a sieve, in Lua.
local composite, expected = {}, 0
for n = 1, limit do
  composite[n] = false
end
for n = 2, limit - 1 do
  if not composite[n] then
    expected = expected + 1
    for multiple = n * n, limit - 1, n do
      composite[multiple] = true
    end
  end
end
assert(total == expected, ("the devices counted %d primes, and Lua %d"):format(total, expected))
print(("%d primes below %d; Lua agrees"):format(total, limit))
