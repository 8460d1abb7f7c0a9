-- Runs the cases that torch_cases.py has left in a folder; see scripts/check-networks.
local A = require "clcore.array"
local nn = require "clcore.nn"

-- The error allowed, in roundings of the type, as a share of the largest element.
local ROUNDINGS = { half = 4, bfloat16 = 4, float = 64, double = 64 }

local function compare(what, got, wanted, name, least)
  got = A.array(got, type(got) == "number" and name or nil)
  assert(got.type == name, ("%s has the type %s"):format(what, got.type))
  local shape, wanted_shape = table.concat(got.shape, " "), table.concat(wanted.shape, " ")
  assert(shape == wanted_shape, ("%s has the shape %s, not %s"):format(what, shape, wanted_shape))
  local values, expected, scale = got:flatten():totable(), wanted:flatten():totable(), least
  local info = A.finfo(name)
  for _, value in ipairs(expected) do
    scale = math.abs(value) < math.huge and math.max(scale, math.abs(value)) or scale
  end
  for i, value in ipairs(expected) do
    local found = values[i]
    local agrees = math.abs(found - value) <= ROUNDINGS[name] * info.eps * scale
      or found == (math.abs(value) > info.max and value * math.huge or value)
      or found ~= found and value ~= value
    if not agrees then error(("%s has %s for %s at %d"):format(what, found, value, i), 0) end
  end
end

local function run(stem, name, names, code)
  local saved, floats, others = A.load(stem .. ".npz"), {}, { A = A, nn = nn }
  for _, key in ipairs(names) do
    floats[key] = saved["by_" .. key] and saved[key]:astype(name)
    others[key] = saved[key]
  end
  local function fn(given)
    local all = setmetatable(A.tree_map(A.copy, given), { __index = others })
    return assert(load(code, "=case", "t", all))()
  end
  compare("the result", fn(floats), saved.result, name, 0.1)
  local _, back = A.vjp(function(given) return A.array(fn(given)) end, floats)
  for key, slope in pairs(back(saved.cotangent:astype(name))) do
    compare("the gradient for " .. key, slope, saved["by_" .. key], name, 1)
  end
end

local passed, failed = 0, 0
for number = 1, math.maxinteger do
  local stem = ("%s/%d"):format(arg[1], number)
  local case = loadfile(stem .. ".lua")
  if not case then break end
  local name, names, code = case()
  local ok, message = pcall(run, stem, name, names, code)
  if not ok then print(("FAILED: case %d in %s: %s\n  %s"):format(number, name, code, message)) end
  passed, failed = passed + (ok and 1 or 0), failed + (ok and 0 or 1)
end
print(("%d passed, %d failed"):format(passed, failed))
os.exit(passed > 0 and failed == 0)
