-- Element-wise functions, and differences, that are made of others.
local A, internal, use = ...

local common, exact = use "common", use "exact"
local huge = math.huge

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

local logaddexp = common.with_rule("logaddexp", function(a, b)
  local high, low = A.maximum(a, b), A.minimum(a, b)
  high = common.FLOATS[high.type] and high or high:astype(common.promote(high.type, "half"))
  local wide = common.at_least_float(high)
  return (wide + A.where(high:eq(low), 0, low - wide):exp():log1p()):astype(high.type)
end)

---`log(exp(a) + exp(b))`, with no overflow.
---@param a clcore.Operand
---@param b clcore.Operand
---@return clcore.Array
function F.logaddexp(a, b) return logaddexp(a, b) end

---`log(sum(exp(a)))`, with no overflow. It is a Lua value with no axis, and else an array.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.logsumexp(a, axis, options)
  local wide, shift = common.at_least_float(a), 0
  if a.count > 0 then
    -- The result is the same for any shift, so that needs no derivative.
    local most = common.undifferentiated(wide):max(axis, common.KEEP)
    shift = A.where(most:isfinite(), most, 0)
  end
  local result = (wide - shift):exp():sum(axis, common.KEEP):log() + shift
  return common.deliver(
    common.FLOATS[a.type] and result:astype(a.type) or result,
    axis,
    options or {}
  )
end

---@param a any
---@param digits integer
---@return clcore.Array
function P.round_to_digits(a, digits)
  a = internal.operand(a)
  local kind = common.kind(a)
  if kind == "c" then return A.complex(a:real():round(digits), a:imag():round(digits)) end
  if kind == "f" then
    local wide, scale = common.at_least_float(a), 10.0 ^ math.abs(digits)
    -- A scale past the type's range is applied in two steps.
    local first = math.min(scale, 10.0 ^ (wide.type == "double" and 308 or 38))
    local second = math.min(scale / first, 1e20)
    local units = digits < 0 and wide / first / second or wide * first * second
    local rounded = digits < 0 and units:round() * first * second or units:round() / first / second
    -- A float that is whole in those units has no digits to lose.
    return A.where(units:abs():lt(1 / A.finfo(wide).eps), rounded, wide):astype(a.type)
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
  exact.check_sign(a, b)
  exact.check_sign(b, a)
  local equal = A.eq(a, b)
  local name = common.promote(A.add(a, b).type, "float")
  local difference = internal.is_complex(name) and A.subtract(a, b)
    or internal.apply(a, b, "subtract", name)
  local distance, reference = difference:abs(), internal.operand(b, difference)
  -- Half of a complex number's size cannot overflow.
  local half = (reference:astype(common.promote(reference.type, distance.type)) / 2):abs()
  local most = half * (2 * (options.rtol or 1e-5)) + (options.atol or 1e-8)
  local close = equal | distance:le(most) & half:isfinite()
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

---The first differences of an array and its edges, if joining them would round an integer.
---@param a clcore.Array
---@param axis integer
---@param options clcore.DiffOptions
---@param name clcore.ArrayType
---@return clcore.Array?
local function exact_differences(a, axis, options, name)
  if not common.FLOATS[name] or a.shape[axis] == 0 then return end
  local pieces, is_needed = { [2] = { array = a } }, false
  for side, value in next, { [1] = options.prepend, [3] = options.append } do
    local _, edge = exact.pair(a, value)
    if edge.array.count > 0 then
      pieces[side] = exact.rearranged(edge, function(part) return as_edge(a, axis, part) end)
      is_needed = is_needed or edge.rest ~= nil or internal.rounds(edge.array, name)
    end
  end
  if not (is_needed or internal.rounds(a, name)) then return end
  local list, before = {}, nil
  local function add(later, later_range, earlier, earlier_range)
    later = exact.rearranged(later, common.slice, axis, later_range)
    earlier = exact.rearranged(earlier, common.slice, axis, earlier_range)
    list[#list + 1] = exact.apply("subtract", later, earlier, name)
  end
  for i = pieces[1] and 1 or 2, pieces[3] and 3 or 2 do
    local piece = pieces[i]
    if before then add(piece, { 1, 1 }, before, { -1, -1 }) end
    add(piece, { 2, -1 }, piece, { 1, -2 })
    before = piece
  end
  return A.concatenate(list, axis)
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
  if n < 0 then internal.refuse("n cannot be %d", n) end
  if n > 0 and (options.prepend ~= nil or options.append ~= nil) then
    local before, after = as_edge(a, axis, options.prepend), as_edge(a, axis, options.append)
    local joined = A.concatenate({ before, a, after }, axis)
    local differences = exact_differences(a, axis, options, joined.type)
    a, n = differences or joined, differences and n - 1 or n
  end
  for _ = 1, math.min(n, a.shape[axis]) do
    local later, earlier = common.slice(a, axis, { 2, -1 }), common.slice(a, axis, { 1, -2 })
    a = a.type == "bool" and later:ne(earlier) or later - earlier
  end
  return a
end

return F, P
