-- Element-wise functions of complex arrays, as real ones of their parts, so that they fuse. Branch
-- cuts, zeros and infinities are C's, as they are in NumPy.
local A, internal, use = ...

local common, parts = use "common", use "parts"
local join, split = parts.join, parts.split
local huge, pi = math.huge, math.pi
local atan2, copysign, where = A.atan2, A.copysign, A.where

local M = {}

---Each takes the parts of its operands, and gives those of the result, or one real array.
---@type table<string, fun(x: clcore.Array, y: clcore.Array, u: any, v: any): any, any>
local R = {}

local LN2 = math.log(2)

---A power of two by which to divide a number, so that its size neither overflows nor loses digits.
---@param x clcore.Array
---@param y clcore.Array
---@return clcore.Array
local function unit_of(x, y)
  local large, range = x:abs():maximum(y:abs()), A.finfo(x)
  local is_tiny = large:lt(range.smallest_normal / range.eps)
  return where(large:gt(range.max / 4), 4, where(is_tiny, range.eps ^ 2 / 4, A.ones_like(x)))
end

---The logarithm of a number's size.
---@param x clcore.Array
---@param y clcore.Array
---@return clcore.Array
local function log_size(x, y)
  local unit = unit_of(x, y)
  return (x / unit):hypot(y / unit):log() + unit:log()
end

---`size * factor`, where `size` is `exp(x) * share` and may overflow although the product does not.
---@param size clcore.Array
---@param x clcore.Array
---@param share number|clcore.Array
---@return fun(factor: clcore.Array): clcore.Array
local function times_exp(size, x, share)
  local root, overflows = (x / 4):exp(), size:isinf() & x:isfinite()
  return function(factor)
    return where(overflows, factor * root * share * root * root * root, size * factor)
  end
end

R.multiply = function(x, y, u, v) return x * u - y * v, x * v + y * u end
R.negative = function(x, y) return -x, -y end
R.square = function(x, y) return R.multiply(x, y, x, y) end
R.round = function(x, y) return x:round(), y:round() end
R.rint = R.round
R.abs = function(x, y) return x:hypot(y) end
R.isnan = function(x, y) return x:isnan() | y:isnan() end
R.isinf = function(x, y) return x:isinf() | y:isinf() end
R.isfinite = function(x, y) return x:isfinite() & y:isfinite() end

-- Smith's way, in which no square overflows.
R.divide = function(x, y, u, v)
  local above, below = unit_of(x, y), unit_of(u, v)
  x, y, u, v = x / above, y / above, u / below, v / below
  local is_wide = A.abs(u):ge(A.abs(v))
  local large, small = where(is_wide, u, v), where(is_wide, v, u)
  local is_zero = is_wide & large:eq(0)
  local ratio = small / large
  local scale = where(is_zero, 0, large + small * ratio)
  local real = where(is_wide, x + y * ratio, x * ratio + y)
  local imaginary = where(is_wide, y - x * ratio, y * ratio - x)
  local unit = above / below
  return where(is_zero, x, real) / scale * unit, where(is_zero, y, imaginary) / scale * unit
end

R.sign = function(x, y)
  local unit = unit_of(x, y)
  x, y = x / unit, y / unit
  local size = x:hypot(y)
  return where(size:eq(0), 0, x / size), where(size:eq(0), 0, y / size)
end

R.sqrt = function(x, y)
  local unit = unit_of(x, y)
  local across, up = x / unit, y / unit
  local large = ((across:abs() + across:hypot(up)) / 2):sqrt() * unit:sqrt()
  local small = where(large:eq(0), 0, y:abs() / large / 2)
  local real, imaginary = where(x:lt(0), small, large), where(x:lt(0), large, small)
  return where(y:isinf(), huge, real), copysign(where(y:isinf(), huge, imaginary), y)
end

R.exp = function(x, y)
  local size, is_lost = x:exp(), x:isinf() & ~y:isfinite()
  local times = times_exp(size, x, 1)
  local imaginary = where(y:eq(0), y, times(y:sin()))
  return where(is_lost, size, times(y:cos())), where(is_lost & x:lt(0), 0, imaginary)
end

R.expm1 = function(x, y)
  local real = times_exp(x:expm1(), x, 1)(y:cos()) - 2 * (y / 2):sin():square()
  return real, where(y:eq(0), y, times_exp(x:exp(), x, 1)(y:sin()))
end

-- Near the unit circle, the size less 1 has the digits that count.
R.log = function(x, y)
  local large, small = x:abs():maximum(y:abs()), x:abs():minimum(y:abs())
  local size = x:hypot(y)
  local near = ((large - 1) * (large + 1) + small:square()):log1p() / 2
  return where(size:gt(0.75) & size:lt(1.5), near, log_size(x, y)), atan2(y, x)
end

R.log1p = function(x, y)
  local near = (x * (x + 2) + y:square()):log1p() / 2
  return where(x:hypot(y):lt(0.5), near, log_size(x + 1, y)), atan2(y, x + 1)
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

---@param x clcore.Array
---@return function, function
local function times_sinh_and_cosh(x)
  return times_exp(x:sinh(), x:abs(), copysign(0.5, x)), times_exp(x:cosh(), x:abs(), 0.5)
end

R.sinh = function(x, y)
  local times_sinh, times_cosh = times_sinh_and_cosh(x)
  local is_lost = (x:isinf() | x:eq(0)) & ~y:isfinite()
  return where(is_lost, where(x:isinf(), huge, x), times_sinh(y:cos())),
    where(y:eq(0), y, times_cosh(y:sin()))
end

R.cosh = function(x, y)
  local times_sinh, times_cosh = times_sinh_and_cosh(x)
  local real = where(x:isinf() & ~y:isfinite(), huge, times_cosh(y:cos()))
  local zero = copysign(0, x) * copysign(1, where(y:isfinite(), y:sin(), y))
  return real, where(x:eq(0) | y:eq(0), zero, times_sinh(y:sin()))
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

---Where a number is so large that 1 is nothing beside it, and the logarithm of twice its size.
---@param x clcore.Array
---@param y clcore.Array
---@return clcore.Array is_far, clcore.Array logarithm
local function far_from_origin(x, y)
  return x:abs():gt(1e9) | y:abs():gt(1e9), where(R.isinf(x, y), huge, log_size(x, y) + LN2)
end

R.asin = function(x, y)
  local a, b = R.sqrt(1 - x, -y)
  local c, d = R.sqrt(1 + x, y)
  local is_far, far = far_from_origin(x, y)
  local real = where(x:eq(0), x, atan2(x, where(is_far, y:abs(), a * c - b * d)))
  return real, where(is_far, copysign(far, y), (a * d - b * c):asinh())
end

R.acos = function(x, y)
  local a, b = R.sqrt(1 - x, -y)
  local c, d = R.sqrt(1 + x, y)
  local is_far, far = far_from_origin(x, y)
  local real = where(x:eq(0), pi / 2, where(is_far, atan2(y:abs(), x), 2 * atan2(a, c)))
  return real, where(is_far, copysign(far, -y), (c * b - d * a):asinh())
end

R.acosh = function(x, y)
  local angle, size = R.acos(x, y)
  return size:abs(), copysign(angle, y)
end

R.atanh = function(x, y)
  local half, gap = (x / 2):hypot(y / 2), (1 - x:abs()):hypot(y)
  local is_far = half:gt(1e9)
  local near = where(gap:lt(1e-9), (LN2 - gap:log()) / 2, (4 * x:abs() / gap:square()):log1p() / 4)
  local real = where(half:isinf() | x:eq(0), 0, where(is_far, x / 4 / half / half, near))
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
    local x, y, u, v
    if select("#", ...) > 0 then
      x, y, u, v = parts.of_alike(a, ...)
    else
      x, y = internal.parts(a)
    end
    if not x then
      local placement = parts.placement(a, ...)
      x, y = split(a, placement)
      if select("#", ...) > 0 then
        u, v = split(..., placement)
      end
    end
    local real, imaginary = of_parts(x, y, u, v)
    return imaginary and join(real, imaginary) or real
  end
end

-- The special cases above would hide the slopes of these.
for name in
  string.gmatch(
    "divide sqrt exp expm1 log log1p log2 log10 pow sin cos tan asin acos atan sinh cosh tanh \z
      asinh acosh atanh",
    "%S+"
  )
do
  M[name] = common.with_rule(name, M[name])
end

-- In these, an integer or a Lua number is not first rounded to the type of the parts.
for _, name in ipairs { "add", "subtract", "eq", "ne" } do
  M[name] = function(a, b)
    local x, y, u, v = parts.of_alike(a, b)
    local real = x and A[name](x, u)
    if not x then
      local placement = parts.placement(a, b)
      x, y = parts.split_exactly(a, placement)
      u, v = parts.split_exactly(b, placement)
      if not internal.is_array(u) then x = internal.is_array(x) and x or internal.operand(x, y) end
      real = internal.apply(x, u, name, placement.type)
    end
    local imaginary = A[name](y, v)
    if name == "eq" then return real & imaginary end
    return name == "ne" and real | imaginary or join(real, imaginary)
  end
end

local any_power = M.pow

---Small whole powers are products, which are exact where they can be.
---@param z any
---@param exponent any
---@return clcore.Array
function M.pow(z, exponent)
  local n = type(exponent) == "number" and math.tointeger(exponent)
  if n == 2 then return M.square(z) end
  if exponent == 0.5 then return A.sqrt(z) end
  if not n or n == 0 or n <= -100 or n >= 100 then return any_power(z, exponent) end
  z = internal.operand(z)
  local product = common.power(z, math.abs(n), A.multiply)
  if n > 0 then return product end
  if n == -1 then return 1 / product end
  -- The product may overflow or vanish where its reciprocal does not.
  return where(common.is_normal(product) | z:eq(0), 1 / product, (1 / z) ^ -n)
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
