-- Runs a group of spec/numpy/library_cases.py, with NumPy and SciPy as the judges. For a longer
-- run, set CLCORE_NUMPY_ROUNDS; and for other cases, CLCORE_NUMPY_SEED.
local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local sources = require "spec.support.sources"
local support = require "spec.support"

local library = {}

function library.python(module)
  for _, python in ipairs { "python3", "/usr/bin/python3" } do
    if select(2, support.shell(("%s -c 'import %s'"):format(python, module))) == 0 then
      return python
    end
  end
  error("install python3-" .. module)
end

function library.save(value, stem)
  if type(value) == "userdata" then return value:save(stem .. ".npy") end
  local kind = math.type(value) or type(value)
  local text = kind == "table" and ("complex %a %a"):format(value.re, value.im)
    or (kind == "float" and "%s %a" or "%s %s"):format(kind, value)
  sources.write(stem .. ".txt", text)
end

local function run_case(stem)
  local names = A.load(stem .. ".npz")
  names.A, names.L, names.math = A, A.linalg, math
  for i, result in ipairs { assert(loadfile(stem .. ".lua", "t", names))() } do
    library.save(result, ("%s-out%d"):format(stem, i))
  end
end

local python

function library.agrees(group)
  local scratch <close> = sources.folder()
  python = python or library.python "scipy"
  local function judge(action)
    local words = { python, "-B", "spec/numpy/library.py", action, scratch.path, group }
    words[7], words[8] = os.getenv "CLCORE_NUMPY_SEED" or 1, os.getenv "CLCORE_NUMPY_ROUNDS" or 1
    words[9], words[10] = helpers.size(40000, 4200), helpers.has_double() and 1 or 0
    for i, word in ipairs(words) do
      words[i] = support.quote(word)
    end
    local output, status = support.shell(table.concat(words, " "))
    if status ~= 0 then error(output, 0) end
  end

  judge "write"
  for number = 1, math.maxinteger do
    local stem = ("%s/%d"):format(scratch.path, number)
    if not os.rename(stem .. ".lua", stem .. ".lua") then break end
    local ok, message = pcall(run_case, stem)
    if not ok then sources.write(stem .. ".error", message) end
  end
  judge "check"
end

return library
