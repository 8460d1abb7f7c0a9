-- Sparse matrices and SciPy's tools, beside CuPy on a GPU and SciPy on a CPU, where the arrays are
-- an eighth as large. Each file of bench/science gives a list of rows. BENCH_ROWS chooses by name.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local measure = require "bench.arrays.measure"
local peers = require "bench.arrays.peers"

---@class bench.ScienceRow : bench.Row
---@field at_most? number a target of its own, which leaves it out of the mean
---@field peer? string whom it is timed beside, if that is not the device's usual peer

local FILES = { "sparse", "solvers", "functions", "signal", "ndimage" }

local device = cl.default().device
local on_gpu = device.type == "gpu"
local inputs = require "bench.arrays.inputs"((1 << 25) // (on_gpu and 1 or 8))
local versions = peers.open(device)
local report = harness.report("Sparse matrices and SciPy's tools", device)

local logs, count, worst = 0, 0, 0
for _, file in ipairs(FILES) do
  ---@type bench.ScienceRow[]
  local rows = require("bench.science." .. file)(inputs, on_gpu)
  for _, row in ipairs(rows) do
    if harness.listed("BENCH_ROWS", row.name) then
      local peer = row.peer or on_gpu and "cupy" or "numpy"
      local seconds = measure.row(row, inputs, { [peer] = versions[peer] })
      local theirs = seconds[peer] or 0 / 0
      report:ratio(row.title, seconds.clcore, theirs, { at_most = row.at_most or 2 })
      if not row.at_most then
        local ratio = seconds.clcore / theirs
        logs, count, worst = logs + math.log(ratio), count + 1, math.max(worst, ratio)
      end
      collectgarbage()
    end
  end
end
if count > 0 then
  print(
    ("Geometric mean %.2fx, target 0.8x; worst %.2fx, target 2x"):format(
      math.exp(logs / count),
      worst
    )
  )
end
peers.close()
A.finish()
