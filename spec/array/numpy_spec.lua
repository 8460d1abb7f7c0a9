-- Random expressions, views, reductions, assignments and algorithms, with NumPy as the judge; see
-- spec/numpy. For a longer run, set CLCORE_NUMPY_CASES (a count, or FIRST-LAST) and, for other
-- cases, CLCORE_NUMPY_SEED.
local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local library = require "spec.support.library"
local sources = require "spec.support.sources"
local support = require "spec.support"

local function run_case(stem)
  local function input(i) return A.load(("%s-in%d.npy"):format(stem, i)) end
  local chunk = assert(loadfile(stem .. ".lua", "t", { A = A, math = math, input = input }))
  for i, result in ipairs { chunk() } do
    library.save(result, ("%s-out%d"):format(stem, i))
  end
end

describe("clcore.array", function()
  it("agrees with NumPy on random programs", function()
    local cases = os.getenv "CLCORE_NUMPY_CASES" or "23"
    local first, last = tonumber(cases:match "^(%d+)%-" or 1), tonumber(cases:match "%d+$")
    assert(last and last >= first, "CLCORE_NUMPY_CASES must be a count or FIRST-LAST")
    local scratch <close> = sources.folder()
    local folder = scratch.path

    local python = library.python "numpy"
    local types = "bool char uchar short ushort int uint long ulong half float"
    local function judge(action)
      local seed, most = os.getenv "CLCORE_NUMPY_SEED" or "1", helpers.size(80000, 600)
      local words = { python, "-B", "spec/numpy/judge.py", action, folder, seed, first, last, most }
      for name in types:gmatch "%a+" do
        table.insert(words, name)
      end
      if helpers.has_double() then table.insert(words, "double") end
      for i, word in ipairs(words) do
        words[i] = support.quote(word)
      end
      local output, status = support.shell(table.concat(words, " "))
      if status ~= 0 then error(output, 0) end
    end

    judge "write"
    for number = first, last do
      local stem = ("%s/%d"):format(folder, number)
      local ok, message = pcall(run_case, stem)
      if not ok then sources.write(stem .. ".error", message) end
    end
    judge "check"
  end)
end)
