-- Checks derivatives against central differences, in doubles.
local A = require "clcore.array"

local gradients = {}

local STEP, TOLERANCE = 1e-5, 1e-6

-- Numbers from 0.2 to 0.9, by Lua's generator.
function gradients.random(shape)
  local count, values = 1, {}
  for _, length in ipairs(shape) do
    count = count * length
  end
  for i = 1, count do
    values[i] = 0.2 + 0.7 * math.random()
  end
  return A.array(values, "double"):reshape(shape):copy()
end

-- All the numbers in some results, as one list.
local function joined(...)
  local parts = {}
  for _, value in ipairs { ... } do
    if type(value) == "number" then value = A.array(value, "double") end
    if type(value) == "table" then
      value = value.re and joined(value.re, value.im) or joined(table.unpack(value))
    end
    parts[#parts + 1] = value:real():astype("double"):flatten()
    parts[#parts + 1] = value.type:find "^c[fd]" and value:imag():flatten() or nil
  end
  return A.concatenate(parts)
end

local function inner(a, b)
  local sum = 0
  for key, value in pairs(a) do
    sum = sum + (value * b[key]):sum()
  end
  return sum
end

-- `fn` takes a table of arrays. Compares its reverse, forward and second derivatives along a random
-- direction, and gives the size of the first.
function gradients.check(fn, at, name)
  local function values(point) return joined(fn(point)) end
  local weights = gradients.random(values(A.stop_gradient(at)).shape) - 0.4
  local direction = A.tree_map(function(a) return gradients.random(a.shape) - 0.4 end, at)
  local function total(point) return (values(point) * weights):sum() end
  local function slope(point) return inner(A.grad(total)(point), direction) end
  local function difference(of)
    local function moved(by)
      return of(A.tree_map(function(a, along) return a + by * along end, at, direction))
    end
    return (moved(STEP) - moved(-STEP)) / (2 * STEP)
  end
  local function compare(how, found, expected)
    local message = ("%s, %s: %.9g, and the difference is %.9g"):format(name, how, found, expected)
    assert(math.abs(found - expected) <= TOLERANCE * (1 + math.abs(expected)), message)
  end
  local first = difference(total)
  compare("reverse", slope(at), first)
  compare("forward", select(2, A.jvp(total, { at }, { direction })):item(), first)
  compare("second order", inner(A.grad(slope)(at), direction), difference(slope))
  return math.abs(first)
end

return gradients
