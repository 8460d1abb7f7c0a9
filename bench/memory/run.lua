-- usage: run.lua [NAME MODE SCALE STEPS [HEAP]]
--
-- Runs one of loops.lua with the collector in MODE, beside a Lua heap of HEAP megabytes. Prints the
-- most bytes that the device held, the bytes of the arrays that the loop still wants at its end,
-- and the time of its last twentieth over that of its second. With no name, it lists the loops.
local A = require "clcore.array"
local cl = require "clcore"

local function bytes_in(value)
  if type(value) ~= "table" then return value:eval().nbytes end
  local sum = 0
  for _, item in ipairs(value) do
    sum = sum + bytes_in(item)
  end
  return sum
end

local function measure(make, scale, steps)
  local step, wanted = make(scale)
  local most, times = 0, {}
  -- The pool keeps what has been given back, so with it this misses no peak inside a step.
  local function look() most = math.max(most, cl.stats().device_bytes + cl.stats().pooled_bytes) end
  for part = 1, 20 do
    -- Looking takes longer the more arrays there are, so it stays out of the two parts that count.
    local is_timed, start = part == 2 or part == 20, cl.clock()
    for t = (part - 1) * steps // 20 + 1, part * steps // 20 do
      step(t)
      if not is_timed then look() end
    end
    A.finish()
    times[part] = cl.clock() - start
    look()
  end
  print(most, bytes_in(wanted()), times[20] / times[2])
end

local heap = {}
for i = 1, 12000 * tonumber(arg[5] or 0) do
  heap[i] = { i }
end
assert(loadfile "bench/memory/loops.lua")(function(name, make)
  if not arg[1] then print(name) end
  if name ~= arg[1] then return end
  collectgarbage(arg[2])
  A.seed(1)
  measure(make, math.tointeger(arg[3]), math.tointeger(arg[4]))
end)
return #heap
