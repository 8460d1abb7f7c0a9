-- Gradients: beside those written by hand, the memory of checkpoints, and programs beside JAX,
-- which PYTHON has to have.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"

local device = cl.default().device

local function noise(shape) return A.random(shape) end

-- A function that runs a program's steps.
local function runner(file, wanted)
  local run
  assert(loadfile(file))(function(name, steps, make)
    if name ~= wanted then return end
    local first, step = make()
    A.eval(table.unpack(first))
    run = function()
      local state = first
      for _ = 1, steps do
        state = { step(table.unpack(state)) }
      end
      A.eval(table.unpack(state))
      A.finish()
    end
  end, noise, 1)
  return run
end

if harness.listed("BENCH_ROWS", "tape") then
  local report = harness.report("Gradients", device)

  -- First, while nothing is kept for reuse.
  local state, peak = A.random(1 << 20):eval(), 0
  local hundred = A.checkpoint(function(u)
    for _ = 1, 100 do
      u = u + 0.01 * (u:roll(1) - u):sin()
    end
    local stats = cl.stats()
    peak = math.max(peak, stats.device_bytes + stats.pooled_bytes + stats.host_bytes)
    return u
  end)
  local slope = A.grad(function(u)
    for _ = 1, 100 do
      u = hundred(u)
    end
    return u:sum()
  end)(state)
  assert(slope:isfinite():all())
  report:figure(
    "10,000 steps: peak memory, over the state's",
    peak / state.nbytes,
    "x",
    { at_most = 300 }
  )

  local ours, by_hand = harness.medians({
    runner("bench/programs/gradients.lua", "network"),
    runner("bench/programs/twelve.lua", "training"),
  }, { per = 100, rounds = 7 })
  report:ratio("training by A.grad, over by hand", ours, by_hand, { at_most = 1.15 })
end

for _, set in ipairs { "gradients", "gradbench" } do
  assert(loadfile "bench/programs.lua")(set)
end
