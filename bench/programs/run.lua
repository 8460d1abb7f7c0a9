-- usage: run.lua PROGRAMS.lua SHRINK [NAME]
--
-- Runs a program with clcore, and prints its findings as peers.py does. Without one, it lists them.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"

local CHECKED_STEPS, SAMPLES, ROUNDS = 2, 31, 5

-- The same values in every library.
local function noise(shape, seed)
  local count = 1
  for _, n in ipairs(shape) do
    count = count * n
  end
  return ((A.range(0, count - 1) * 7919 + seed * 104729) % 10007):astype("float"):reshape(shape)
    / 10007
end

local function say(...) print(table.concat({ "clcore", arg[3], ... }, " ")) end

-- `make` gives the state, the step, and whether each step's results are wanted.
local function run(make, steps)
  local state, step, every_step = make()
  A.eval(table.unpack(state))
  A.finish()
  local start = cl.clock()
  for _ = 1, steps do
    state = { step(table.unpack(state)) }
    if every_step then A.eval(table.unpack(state)) end
  end
  A.eval(table.unpack(state))
  A.finish()
  return state, cl.clock() - start
end

local function samples(state)
  local values = {}
  for _, a in ipairs(state) do
    local flat = a:flatten()
    for i = 0, SAMPLES - 1 do
      values[#values + 1] = flat[1 + i * (flat.count - 1) // (SAMPLES - 1)]
    end
  end
  return table.concat(values, " ")
end

-- The pool keeps what has been given back, so with it this is the most that was ever in use.
local function memory()
  local stats = cl.stats()
  return stats.device_bytes + stats.pooled_bytes
end

local function measure(steps, make)
  say("cold", (select(2, run(make, steps))))
  local times, peak = {}, memory()
  for round = 1, ROUNDS do
    collectgarbage()
    local state, seconds = run(make, steps)
    times[round], peak = seconds / steps, math.max(peak, memory())
    if round == ROUNDS then say("checksum", state[1]:astype("float"):mean()) end
  end
  say("time", harness.median(times))
  say("memory", peak)
  say("samples", samples((run(make, CHECKED_STEPS))))
end

assert(loadfile(arg[1]))(function(name, steps, make)
  if not arg[3] then print(name) end
  if name == arg[3] then measure(steps, make) end
end, noise, math.tointeger(arg[2]))
