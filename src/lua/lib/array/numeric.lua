-- Element-wise functions, and differences, that are made of others.
local A, internal, use = ...

local common = use "common"
local format, huge, type = string.format, math.huge, type

---@class clcore.CloseOptions
---@field rtol? number The share of `b` that they may differ by; 1e-5 by default.
---@field atol? number And the amount besides; 1e-8 by default.
---@field equal_nan? boolean Whether NaN is close to NaN.

---@class clcore.NanOptions
---@field nan? number What replaces NaN; 0 by default.
---@field posinf? number What replaces infinity; by default, the type's greatest finite number.
---@field neginf? number The same for minus infinity.

---@class clcore.DiffOptions
---@field prepend? clcore.Operand Goes before the elements along the axis.
---@field append? clcore.Operand Goes after them.

---@class clcore.ArrayFunctions
local F = {}
local P = {}

---A copy, as Python's `+a` is.
---@param a clcore.ArrayLike
---@return clcore.Array
function F.positive(a) return a end

---`1 / a`.
---@param a clcore.ArrayLike
---@return clcore.Array
function F.reciprocal(a) return 1 / a end

---`log(exp(a) + exp(b))`, with no overflow.
---@param a clcore.Operand
---@param b clcore.Operand
---@return clcore.Array
function F.logaddexp(a, b)
  local high, low = A.maximum(a, b), A.minimum(a, b)
  high = high:astype(common.promote(high.type, "half"))
  return high + A.where(high:eq(low), 0, low - high):exp():log1p()
end

---@param a any
---@param digits integer
---@return clcore.Array
function P.round_to_digits(a, digits)
  a = internal.operand(a)
  local kind = common.kind(a)
  if kind == "c" then return A.complex(a:real():round(digits), a:imag():round(digits)) end
  if kind == "f" then
    local scale = 10.0 ^ math.abs(digits)
    return digits < 0 and (a / scale):round() * scale or (a * scale):round() / scale
  end
  if digits >= 0 then return a end
  if digits < -18 then return common.zeros(a, a.shape) end
  local unit, wide = math.tointeger(10 ^ -digits), a:astype(a.type == "ulong" and "ulong" or "long")
  local whole, rest = wide // unit, wide % unit * 2
  return ((whole + (rest + whole % 2):gt(unit)) * unit):astype(a.type)
end

---Whether each element is within `atol + rtol * abs(b)` of that of `b`.
---@param a clcore.Operand
---@param b clcore.Operand
---@param options? clcore.CloseOptions
---@return clcore.Array
function F.isclose(a, b, options)
  ---@cast options -?
  local equal = A.eq(a, b)
  local is_whole = not string.find("fc", common.kind(A.add(a, b)))
  local distance = is_whole and A.maximum(a, b) * 1 - A.minimum(a, b) or A.subtract(a, b):abs()
  if is_whole then
    distance = distance:astype((string.gsub(distance.type, "^u?", "u", 1))):astype "float"
  end
  local size = common.inexact(internal.operand(b, distance)):abs()
  local most = size * (options.rtol or 1e-5) + (options.atol or 1e-8)
  local close = equal | distance:le(most) & size:isfinite()
  if not options.equal_nan then return close end
  return close | internal.operand(a, close):isnan() & internal.operand(b, close):isnan()
end

---Whether `isclose` is true everywhere.
---@param a clcore.Operand
---@param b clcore.Operand
---@param options? clcore.CloseOptions
---@return boolean
function F.allclose(a, b, options) return A.isclose(a, b, options):all() end

---Replaces NaN and the infinities by numbers.
---@param a clcore.ArrayLike
---@param options? clcore.NanOptions
---@return clcore.Array
function F.nan_to_num(a, options)
  ---@cast options -?
  local kind = common.kind(a)
  if kind == "c" then
    return A.complex(a:real():nan_to_num(options), a:imag():nan_to_num(options))
  end
  if kind ~= "f" then return a end
  local most = A.finfo(a).max
  local finite = A.where(a:eq(huge), options.posinf or most, a)
  finite = A.where(a:eq(-huge), options.neginf or -most, finite)
  return A.where(a:isnan(), options.nan or 0, finite)
end

---@param a clcore.Array
---@param axis integer
---@param value any
---@return clcore.Array
local function as_edge(a, axis, value)
  local shape = a.shape
  shape[axis] = value == nil and 0 or 1
  if value == nil then return common.zeros(a, shape) end
  if type(value) == "number" then return common.zeros(a, shape) + value end
  local edge = internal.operand(value, a)
  return edge.ndim == 0 and edge:broadcast_to(shape) or edge
end

---The differences between neighbours along an axis, the last by default, taken `n` times.
---@param a clcore.ArrayLike
---@param n? integer
---@param axis? clcore.Axis
---@param options? clcore.DiffOptions
---@return clcore.Array
function F.diff(a, n, axis, options)
  ---@cast options -?
  axis, n = common.axis_or_last(a, axis), n or 1
  if n < 0 then internal.refuse(format("n cannot be %d", n)) end
  if n > 0 and (options.prepend ~= nil or options.append ~= nil) then
    a = A.concatenate(
      { as_edge(a, axis, options.prepend), a, as_edge(a, axis, options.append) },
      axis
    )
  end
  for _ = 1, math.min(n, a.shape[axis]) do
    local later, earlier = common.slice(a, axis, { 2, -1 }), common.slice(a, axis, { 1, -2 })
    a = a.type == "bool" and later:ne(earlier) or later - earlier
  end
  return a
end

return F, P
