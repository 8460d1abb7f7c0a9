-- Streams more data through the device than it holds at once. Two lanes take turns, each with a
-- queue and memory of its own, so that one chunk is transferred while the other is computed.
--
--   scripts/run examples/stream.lua [CHUNKS [NUMBERS IN EACH]]
--
-- Each number is replaced by the length of its Collatz sequence.
local cl = require "clcore"

local chunks, count = math.tointeger(arg[1] or 16), math.tointeger(arg[2] or 250000)
if not (chunks and count and chunks > 0 and count > 0 and chunks <= (1 << 31) // count) then
  io.stderr:write "usage: stream.lua [CHUNKS [NUMBERS IN EACH]], with at most 2^31 numbers in all\n"
  os.exit(2)
end

local ctx = cl.context()
local collatz = ctx:kernel [[
  kernel void collatz(global uint *data) {
    size_t i = get_global_id(0);
    uint steps = 0;
    for (ulong n = data[i]; n > 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    data[i] = steps;
  }]]

---@param width integer the number of lanes
local function stream(width)
  local taken, longest, champion = 0, -1, 0

  local function lane()
    local q <close> = ctx:queue()
    local host <close> = ctx:host("uint", count) -- pinned, so the device can fetch it unaided
    local data <close> = ctx:buffer("uint", count)
    while taken < chunks do
      local base = taken * count
      taken = taken + 1
      for i = 1, count do
        host[i] = base + i
      end
      q:write(data, host)
      q:run(collatz, count, data)
      q:read(data, { into = host }):wait() -- the other lane runs meanwhile
      for i, steps in ipairs(host:read()) do
        if steps > longest or (steps == longest and base + i < champion) then
          longest, champion = steps, base + i
        end
      end
    end
  end

  local start = cl.clock()
  cl.run(function()
    for _ = 1, width do
      cl.spawn(lane)
    end
  end)
  return champion, longest, cl.clock() - start
end

collatz(count, ctx:buffer("uint", count)) -- some drivers compile at the first launch
ctx:default_queue():finish()

print(("The longest Collatz sequence up to %d, on %s"):format(chunks * count, ctx.device.name))
for width, name in ipairs { "one queue", "two queues" } do
  print(("%-10s  %d takes %d steps  (%.3f s)"):format(name, stream(width)))
end
