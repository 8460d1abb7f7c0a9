-- Random expressions, views, reductions, assignments and algorithms, with NumPy as the judge; see
-- spec/numpy. For a longer run, set CLCORE_NUMPY_CASES (a count, or FIRST-LAST) and, for other
-- cases, CLCORE_NUMPY_SEED.
local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local library = require "spec.support.library"
local sources = require "spec.support.sources"

local function names_of(stem)
  local function input(i) return A.load(("%s-in%d.npy"):format(stem, i)) end
  return { A = A, math = math, input = input }
end

describe("clcore.array", function()
  it("agrees with NumPy on random programs", function()
    local cases = os.getenv "CLCORE_NUMPY_CASES" or "23"
    local first, last = tonumber(cases:match "^(%d+)%-" or 1), tonumber(cases:match "%d+$")
    assert(last and last >= first, "CLCORE_NUMPY_CASES must be a count or FIRST-LAST")
    local scratch <close> = sources.folder()

    local arguments =
      { os.getenv "CLCORE_NUMPY_SEED" or "1", first, last, helpers.size(80000, 600) }
    for name in ("bool char uchar short ushort int uint long ulong half float"):gmatch "%a+" do
      table.insert(arguments, name)
    end
    if helpers.has_double() then table.insert(arguments, "double") end
    library.judge("spec/numpy/judge.py", scratch.path, arguments, first, names_of)
  end)
end)
