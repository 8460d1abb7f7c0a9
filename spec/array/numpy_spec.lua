-- Random expressions, views, reductions, assignments and algorithms, with NumPy as the judge; see
-- spec/numpy. For a longer run, set CLCORE_NUMPY_CASES (a count, or FIRST-LAST) and, for other
-- cases, CLCORE_NUMPY_SEED.
local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local library = require "spec.support.library"
local readings = require "spec.support.random_readings"
local sources = require "spec.support.sources"

local function names_of(stem)
  local function input(i) return A.load(("%s-in%d.npy"):format(stem, i)) end
  return { A = A, math = math, input = input, collectgarbage = collectgarbage, readings = readings }
end

local function agrees(families, count)
  local cases = os.getenv "CLCORE_NUMPY_CASES" or tostring(count)
  local first, last = tonumber(cases:match "^(%d+)%-" or 1), tonumber(cases:match "%d+$")
  assert(last and last >= first, "CLCORE_NUMPY_CASES must be a count or FIRST-LAST")
  local scratch <close> = sources.folder()

  local arguments =
    { os.getenv "CLCORE_NUMPY_SEED" or "1", first, last, helpers.size(80000, 600), families }
  for name in ("bool char uchar short ushort int uint long ulong half float"):gmatch "%a+" do
    table.insert(arguments, name)
  end
  if helpers.has_double() then table.insert(arguments, "double") end
  library.judge("spec/numpy/judge.py", scratch.path, arguments, first, names_of)
end

describe("clcore.array", function()
  local chosen = os.getenv "CLCORE_NUMPY_FAMILIES"
  it("agrees with NumPy on random programs", function() agrees(chosen or "all", 23) end)
  if chosen then return end

  it("agrees with exact arithmetic on integers beside floats", function() agrees("mixed", 4) end)
  it("updates parts of arrays from themselves", function() agrees("updates", 4) end)
  it("takes empty arrays in graphs and loops", function() agrees("empty_loop,empty_graph", 2) end)

  it("runs long loops in both modes of the collector", function()
    local mode = collectgarbage "incremental"
    finally(function() collectgarbage(mode) end)
    agrees("incremental_loop,generational_loop", 2)
  end)

  it("gives an array one value, however it is read", function() agrees("one_value", 3) end)
end)
