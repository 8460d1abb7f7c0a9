-- Runs a group of one of spec/numpy/*_cases.py, with NumPy and SciPy as the judges. For a longer
-- run, set CLCORE_NUMPY_ROUNDS; and for other cases, CLCORE_NUMPY_SEED.
local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local sources = require "spec.support.sources"
local support = require "spec.support"

local library = {}

local function save(value, stem)
  if type(value) == "userdata" then return value:save(stem .. ".npy") end
  local kind = math.type(value) or type(value)
  local text = kind == "table" and ("complex %a %a"):format(value.re, value.im)
    or (kind == "float" and "%s %a" or "%s %s"):format(kind, value)
  sources.write(stem .. ".txt", text)
end

-- The same script writes the cases, as `folder/N.lua`, and checks what they gave. `names_of(stem)`
-- is a case's environment.
function library.judge(script, folder, arguments, first, names_of)
  local function judge(action)
    local words = { support.python(), "-B", script, action, folder, table.unpack(arguments) }
    for i, word in ipairs(words) do
      words[i] = support.quote(word)
    end
    local output, status = support.shell(table.concat(words, " "))
    if status ~= 0 then error(output, 0) end
  end

  local function run_case(stem)
    for i, result in ipairs { assert(loadfile(stem .. ".lua", "t", names_of(stem)))() } do
      save(result, ("%s-out%d"):format(stem, i))
    end
  end

  judge "write"
  for number = first, math.maxinteger do
    local stem = ("%s/%d"):format(folder, number)
    if not os.rename(stem .. ".lua", stem .. ".lua") then break end
    local ok, message = pcall(run_case, stem)
    if not ok then sources.write(stem .. ".error", message) end
  end
  judge "check"
end

function library.agrees(group)
  local scratch <close> = sources.folder()
  local seed, rounds = os.getenv "CLCORE_NUMPY_SEED" or 1, os.getenv "CLCORE_NUMPY_ROUNDS" or 1
  local arguments =
    { group, seed, rounds, helpers.size(40000, 4200), helpers.has_double() and 1 or 0 }
  library.judge("spec/numpy/library.py", scratch.path, arguments, 1, function(stem)
    local names = A.load(stem .. ".npz")
    names.A, names.L, names.math = A, A.linalg, math
    for _, module in ipairs(support.MODULES) do
      names[module] = require("clcore." .. module)
    end
    return names
  end)
end

return library
