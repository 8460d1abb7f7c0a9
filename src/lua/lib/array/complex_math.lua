-- Element-wise functions of complex arrays, as real ones of their parts, so that they fuse. Branch
-- cuts, zeros and infinities are C's, as they are in NumPy.
local A, internal, use = ...

local parts = use "parts"
local join, split = parts.join, parts.split
local huge, ipairs, next, pi = math.huge, ipairs, next, math.pi
local atan2, copysign, where = A.atan2, A.copysign, A.where

local M = {}

---Each takes the parts of its operands, and gives those of the result, or one real array.
---@type table<string, fun(x: clcore.Array, y: clcore.Array, u: any, v: any): any, any>
local R = {}

R.add = function(x, y, u, v) return x + u, y + v end
R.subtract = function(x, y, u, v) return x - u, y - v end
R.multiply = function(x, y, u, v) return x * u - y * v, x * v + y * u end
R.negative = function(x, y) return -x, -y end
R.square = function(x, y) return R.multiply(x, y, x, y) end
R.round = function(x, y) return x:round(), y:round() end
R.rint = R.round
R.abs = function(x, y) return x:hypot(y) end
R.eq = function(x, y, u, v) return x:eq(u) & y:eq(v) end
R.ne = function(x, y, u, v) return x:ne(u) | y:ne(v) end
R.isnan = function(x, y) return x:isnan() | y:isnan() end
R.isinf = function(x, y) return x:isinf() | y:isinf() end
R.isfinite = function(x, y) return x:isfinite() & y:isfinite() end

-- Smith's way, in which no square overflows.
R.divide = function(x, y, u, v)
  local is_wide = A.abs(u):ge(A.abs(v))
  local large, small = where(is_wide, u, v), where(is_wide, v, u)
  local is_zero = is_wide & large:eq(0)
  local ratio = small / large
  local scale = where(is_zero, 0, large + small * ratio)
  local real = where(is_wide, x + y * ratio, x * ratio + y)
  local imaginary = where(is_wide, y - x * ratio, y * ratio - x)
  return where(is_zero, x, real) / scale, where(is_zero, y, imaginary) / scale
end

R.sign = function(x, y)
  local size = x:hypot(y)
  return where(size:eq(0), 0, x / size), where(size:eq(0), 0, y / size)
end

R.sqrt = function(x, y)
  local scale = where(x:abs():maximum(y:abs()):gt(1), 0.5, A.full_like(x, 2))
  local across, up = x * scale:square(), y * scale:square()
  local large = ((across:abs() + across:hypot(up)) / 2):sqrt() / scale
  local small = where(large:eq(0), 0, y:abs() / large / 2)
  local real, imaginary = where(x:lt(0), small, large), where(x:lt(0), large, small)
  return where(y:isinf(), huge, real), copysign(where(y:isinf(), huge, imaginary), y)
end

R.exp = function(x, y)
  local size, is_lost = x:exp(), x:isinf() & ~y:isfinite()
  local imaginary = where(y:eq(0), y, size * y:sin())
  return where(is_lost, size, size * y:cos()), where(is_lost & x:lt(0), 0, imaginary)
end

R.expm1 = function(x, y)
  return x:expm1() * y:cos() - 2 * (y / 2):sin():square(), where(y:eq(0), y, x:exp() * y:sin())
end

-- Near the unit circle, the size less 1 has the digits that count.
R.log = function(x, y)
  local large, small = x:abs():maximum(y:abs()), x:abs():minimum(y:abs())
  local size = x:hypot(y)
  local near = ((large - 1) * (large + 1) + small:square()):log1p() / 2
  return where(size:gt(0.75) & size:lt(1.5), near, size:log()), atan2(y, x)
end

R.log1p = function(x, y)
  local near = (x * (x + 2) + y:square()):log1p() / 2
  return where(x:hypot(y):lt(0.5), near, (x + 1):hypot(y):log()), atan2(y, x + 1)
end

for name, base in next, { log2 = 2, log10 = 10 } do
  R[name] = function(x, y)
    local real, imaginary = R.log(x, y)
    return real / math.log(base), imaginary / math.log(base)
  end
end

R.pow = function(x, y, u, v)
  local size, angle = R.log(x, y)
  local real, imaginary = R.exp(R.multiply(size, angle, u, v))
  local is_zero, is_one = x:eq(0) & y:eq(0), A.eq(u, 0) & A.eq(v, 0)
  local of_zero = where(A.gt(u, 0), 0, A.full_like(x, 0 / 0))
  real, imaginary = where(is_zero, of_zero, real), where(is_zero, of_zero, imaginary)
  return where(is_one, 1, real), where(is_one, 0, imaginary)
end

R.sinh = function(x, y)
  local is_lost = (x:isinf() | x:eq(0)) & ~y:isfinite()
  return where(is_lost, where(x:isinf(), huge, x), x:sinh() * y:cos()),
    where(y:eq(0), y, x:cosh() * y:sin())
end

R.cosh = function(x, y)
  local real = where(x:isinf() & ~y:isfinite(), huge, x:cosh() * y:cos())
  local zero = copysign(0, x) * copysign(1, where(y:isfinite(), y:sin(), y))
  return real, where(x:eq(0) | y:eq(0), zero, x:sinh() * y:sin())
end

-- This and the inverses are Kahan's formulas.
R.tanh = function(x, y)
  local tangent, sine = y:tan(), x:sinh()
  local secant = 1 + tangent:square()
  local scale, is_far = 1 + secant * sine:square(), x:abs():gt(20)
  local real = where(x:eq(0), x, secant * (1 + sine:square()):sqrt() * sine / scale)
  local far = where(x:isinf(), 0, 4 * tangent / secant * (-2 * x:abs()):exp())
  real = where(is_far & (y:isfinite() | x:isinf()), copysign(1, x), real)
  return real, where(y:eq(0), y, where(is_far, far, tangent / scale))
end

R.asin = function(x, y)
  local a, b = R.sqrt(1 - x, -y)
  local c, d = R.sqrt(1 + x, y)
  local is_far = R.isinf(x, y)
  local real = where(x:eq(0), x, atan2(x, where(is_far, y:abs(), a * c - b * d)))
  return real, where(is_far, copysign(huge, y), (a * d - b * c):asinh())
end

R.acos = function(x, y)
  local a, b = R.sqrt(1 - x, -y)
  local c, d = R.sqrt(1 + x, y)
  local is_far = R.isinf(x, y)
  local real = where(x:eq(0), pi / 2, where(is_far, atan2(y:abs(), x), 2 * atan2(a, c)))
  return real, where(is_far, copysign(huge, -y), (c * b - d * a):asinh())
end

R.acosh = function(x, y)
  local angle, size = R.acos(x, y)
  return size:abs(), copysign(angle, y)
end

R.atanh = function(x, y)
  local size, gap = x:hypot(y), (1 - x:abs()):hypot(y)
  local is_far = size:gt(1e9)
  local near = where(gap:lt(1e-9), (2 / gap):log() / 2, (4 * x:abs() / gap:square()):log1p() / 4)
  local real = where(size:isinf() | x:eq(0), 0, where(is_far, x / size / size, near))
  local angle = where(is_far & ~y:isnan(), pi, atan2(2 * y, (1 - x) * (1 + x) - y:square()))
  return copysign(real, x), copysign(angle / 2, y)
end

-- Each of these is the other with the parts exchanged, before and after.
for name, other in next, { sin = "sinh", tan = "tanh", asinh = "asin", atan = "atanh" } do
  R[name] = function(x, y)
    local imaginary, real = R[other](y, x)
    return real, imaginary
  end
end
R.cos = function(x, y) return R.cosh(-y, x) end

for name, of_parts in next, R do
  M[name] = function(a, ...)
    local placement = parts.placement(a, ...)
    local x, y = split(a, placement)
    local u, v
    if select("#", ...) > 0 then
      u, v = split(..., placement)
    end
    local real, imaginary = of_parts(x, y, u, v)
    return imaginary and join(real, imaginary) or real
  end
end

local any_power = M.pow

---Small whole powers are products, which are exact where they can be.
---@param z any
---@param exponent any
---@return clcore.Array
function M.pow(z, exponent)
  local n = type(exponent) == "number" and math.tointeger(exponent)
  if exponent == 0.5 then return A.sqrt(z) end
  if not n or n == 0 or n <= -100 or n >= 100 then return any_power(z, exponent) end
  local left, factor, product = math.abs(n), internal.operand(z), nil
  while left > 0 do
    if left & 1 == 1 then product = product and product * factor or factor end
    left = left >> 1
    if left > 0 then factor = factor:square() end
  end
  ---@cast product -?
  return n < 0 and 1 / product or product
end

---@param z any
---@return any
local function truth(z) return internal.is_complex(z) and A.array(z, "bool") or z end

for _, name in ipairs { "logical_and", "logical_or", "logical_xor", "logical_not" } do
  M[name] = function(a, b) return A[name](truth(a), truth(b)) end
end

---@param condition any
---@param a any
---@param b any
---@return clcore.Array
function M.where(condition, a, b)
  if not internal.is_complex(a, b) then return where(truth(condition), a, b) end
  local placement = parts.placement(a, b)
  placement.context = placement.context or parts.placement(condition).context
  local x, y = split(a, placement)
  local u, v = split(b, placement)
  condition = truth(condition)
  return join(where(condition, x, u), where(condition, y, v))
end

return M
