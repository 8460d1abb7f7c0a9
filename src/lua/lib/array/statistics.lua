-- Means and spreads. Those of integers are exact up to the last rounding, with no need of `double`.
local A, internal, use = ...

local common = use "common"
local count_along, deliver, KEEP = common.count_along, common.deliver, common.KEEP
local is_whole, sqrt = common.is_whole, math.sqrt

---@class clcore.SumOptions
---@field type? clcore.ArrayType That of the result, which the elements are converted to first.
---@field keepdims? boolean Keeps the reduced axes, with length 1, so that the result broadcasts.
---@field timeout? number Seconds to wait for a Lua value, after which it gives `nil, "timeout"`.

---@class clcore.SpreadOptions
---@field ddof? number Is taken from the count that the squares are divided by: 1 for a sample.
---@field keepdims? boolean Keeps the reduced axes, with length 1, so that the result broadcasts.
---@field timeout? number Seconds to wait for a Lua value, after which it gives `nil, "timeout"`.

---@class clcore.ArrayFunctions
local F = {}

---@param a clcore.Array of integers or bools
---@return integer
local function bits_of(a)
  local _, kind, size = internal.type_info(a.type)
  return kind == "b" and 1 or 8 * size
end

---How many bits each of `count` numbers may have, for their sum to fit a long with room to spare.
---@param count integer
---@return integer
local function digit_bits(count)
  local bits = 62
  while count >> (62 - bits) > 0 do
    bits = bits - 1
  end
  return bits
end

---The sum of integers, as the sums of their digits from the highest, none of which overflows.
---@param a clcore.Array
---@param count integer
---@param axis clcore.Axes?
---@return clcore.Array[]
local function digit_sums(a, count, axis)
  local bits, sums = digit_bits(count), {}
  local highest = (bits_of(a) - 1) // bits
  if highest > 0 and a.type ~= "ulong" then a = a:astype "long" end
  for place = highest, 0, -1 do
    local digit = place > 0 and a >> place * bits or a
    if place < highest then digit = digit & (1 << bits) - 1 end
    sums[#sums + 1] = digit:astype("long"):sum(axis, KEEP)
  end
  return sums
end

---Long division of such sums, as arrays or as Lua integers. The quotient of ulongs is their bits.
---@generic T
---@param sums T[]
---@param count integer
---@return T quotient, T remainder
local function divide(sums, count)
  local bits = digit_bits(count)
  local quotient, remainder = sums[1] // count, sums[1] % count
  for i = 2, #sums do
    local part = (remainder << bits) + sums[i]
    quotient, remainder = (quotient << bits) + part // count, part % count
  end
  return quotient, remainder
end

---The means of arrays of integers, with one wait for them all; or nil if time runs out.
---@param arrays clcore.Array[]
---@param timeout number?
---@return number[]? means, integer[] remainders
local function read_means(arrays, timeout)
  local count, all, ends = arrays[1].count, {}, {}
  for i, a in ipairs(arrays) do
    for _, sum in ipairs(digit_sums(a, count)) do
      all[#all + 1] = sum:reshape(1)
    end
    ends[i] = #all
  end
  local values = (all[2] and A.concatenate(all) or all[1]):totable { timeout = timeout }
  local means, remainders = {}, {}
  if not values then return nil, remainders end
  for i, last in ipairs(ends) do
    local whole, rest = divide(table.move(values, (ends[i - 1] or 0) + 1, last, 1, {}), count)
    if whole < 0 and arrays[i].type == "ulong" then
      means[i] = common.unsigned_value(whole)
    elseif (whole + 0.5) ^ 2 < (2 ^ 61 / count) ^ 2 then
      means[i] = (whole * count + rest) / count
    else
      means[i] = whole + rest / count
    end
    remainders[i] = rest
  end
  return means, remainders
end

---@param a clcore.Array
---@param axis clcore.Axes?
---@param is_careful boolean? whether to allow for a sum that overflows
---@param count clcore.Array? what to divide by, if not the number of elements
---@return clcore.Array
local function float_mean(a, axis, is_careful, count)
  if internal.is_complex(a) then
    local real = float_mean(a:real(), axis, is_careful, count)
    return A.complex(real, float_mean(a:imag(), axis, is_careful, count))
  end
  local values, divisor = common.at_least_float(a), count or count_along(a, axis)
  local mean = values:sum(axis, KEEP) / divisor
  if not is_careful or a.type == "half" then return mean end
  local unit = 2.0 ^ (63 - digit_bits(count_along(a, axis)))
  local scaled = (values / unit):sum(axis, KEEP) / divisor * unit
  return common.with_derivative_of(A.where(mean:isfinite(), mean, scaled), mean)
end

---The variance of floats, as a number times the square of a unit in which nothing overflows or
---vanishes. It takes two passes, as in NumPy: one would lose all accuracy to a large mean.
---@param a clcore.Array
---@param axis clcore.Axes?
---@param is_careful boolean
---@return clcore.Array variance, clcore.Array? unit
local function float_variance(a, axis, is_careful)
  local parts = { internal.parts(a) }
  parts[1] = parts[1] or common.at_least_float(a)
  is_careful = is_careful and a.count > 0 and a.type ~= "half"
  local sizes = parts[2] and parts[1]:abs():maximum(parts[2]:abs()) or parts[1]:abs()
  local unit, variance = is_careful and common.binade(sizes:max(axis, KEEP)) or nil, nil
  for _, part in ipairs(parts) do
    local mean = float_mean(part, axis, is_careful)
    local distances = unit and part * (1 / unit) - mean / unit or part - mean
    local own = float_mean(distances:square(), axis)
    variance = variance and variance + own or own
  end
  return variance, --[[@as clcore.Array]]
    unit
end

---@param a clcore.Array
---@param axis clcore.Axes?
---@return clcore.Array
local function integer_mean(a, axis)
  local count = count_along(a, axis)
  local sums = digit_sums(a, count, axis)
  if count < 1 << 24 >> bits_of(a) then return sums[1]:astype "float" / count end
  local whole, rest = divide(sums, count)
  local near = (a.type == "ulong" and whole:astype "ulong" or whole):astype "float"
  local is_small = near:abs():le(1 + (1 << 24) // count)
  return A.where(is_small, (whole * count + rest) / count, near + rest / count)
end

---How far each integer is from the whole number nearest to the mean, and the mean's remainder.
---@param a clcore.Array
---@param axis clcore.Axes?
---@return clcore.Array distances, clcore.Array remainder
local function distances_from_mean(a, axis)
  local count = count_along(a, axis)
  if a.type == "bool" then a = a:astype "uchar" end
  local whole, rest = divide(digit_sums(a, count, axis), count)
  local centre = (whole + (rest * 2):gt(count)):astype(a.type)
  local unsigned = a.type:find "^u" and a.type or "u" .. a.type
  return (a:maximum(centre) - a:minimum(centre)):astype(unsigned), rest
end

---@param a clcore.Array
---@param timeout number?
---@return number?
local function read_integer_variance(a, timeout)
  local far = distances_from_mean(a):astype "ulong"
  local high, low = far >> 32, far & 0xFFFFFFFF
  local wide = bits_of(a) == 64
  local means, remainders =
    read_means(wide and { a, low * low, high * low, high * high } or { a, far * far }, timeout)
  if not means then return end
  local rest = remainders[1]
  local offset = (rest * 2 > a.count and a.count - rest or rest) / a.count
  return (means[4] or 0) * 2 ^ 64 + (means[3] or 0) * 2 ^ 33 + (means[2] - offset * offset)
end

---@param a clcore.Array
---@param axis clcore.Axes?
---@return clcore.Array
local function integer_variance(a, axis)
  local count, far, rest = count_along(a, axis), distances_from_mean(a, axis)
  local offset = rest:minimum(count - rest) / count
  -- Scaled, so that the squares of longs do not overflow.
  local unit = bits_of(a) == 64 and 2 ^ 32 or 1
  return float_mean((far:astype "float" / unit):square(), axis) * unit ^ 2 - offset:square()
end

---@param a clcore.Array
---@param axis clcore.Axes?
---@param options clcore.SpreadOptions
---@param root boolean
---@return any, "timeout"?
local function spread(a, axis, options, root)
  local terms = count_along(a, axis)
  local correction = options.ddof and terms / math.max(terms - options.ddof, 0)
  local function finish(result, unit)
    if correction then result = result * correction end
    if root then result = result:sqrt() end
    if unit then result = root and result * unit or result * unit * unit end
    return common.FLOATS[a.type] and result:astype(a.type) or result
  end
  if not is_whole(a) or a.count == 0 then
    a = a:copy()
    local function compute(is_careful) return finish(float_variance(a, axis, is_careful)) end
    local least = common.least_sum(a) ^ (root and 0.5 or 1)
    return common.deliver_in_range(compute, least, axis, options)
  end
  if axis or options.keepdims then
    return deliver(finish(integer_variance(a, axis)), axis, options)
  end
  local variance = read_integer_variance(a, options.timeout)
  if not variance then return nil, "timeout" end
  variance = variance * (correction or 1)
  return root and sqrt(variance) or variance
end

---@param a clcore.Array
---@param axis clcore.Axes?
---@param options clcore.ReduceOptions
---@param count clcore.Array?
---@return any, "timeout"?
local function deliver_float_mean(a, axis, options, count)
  a = a:copy()
  return common.deliver_in_range(function(is_careful)
    local mean = float_mean(a, axis, is_careful, count)
    return common.FLOATS[a.type] and mean:astype(a.type) or mean
  end, 0, axis, options)
end

---The mean. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.SumOptions
---@return any
---@return "timeout"?
function F.mean(a, axis, options)
  ---@cast options -?
  if options.type then
    return deliver(a:astype(options.type):mean(axis, KEEP):astype(options.type), axis, options)
  end
  if not is_whole(a) or a.count == 0 then
    return deliver_float_mean(a, axis, options --[[@as any]])
  end
  if axis or options.keepdims then return deliver(integer_mean(a, axis), axis, options) end
  local means = read_means({ a }, options.timeout)
  if not means then return nil, "timeout" end
  return means[1]
end

---The variance of the population. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.SpreadOptions
---@return any
---@return "timeout"?
function F.var(a, axis, options) return spread(a, axis, options or {}, false) end

---The standard deviation of the population. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.SpreadOptions
---@return any
---@return "timeout"?
function F.std(a, axis, options) return spread(a, axis, options or {}, true) end

---How many elements are not zero.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.count_nonzero(a, axis, options)
  return a:astype("bool"):sum(axis, options --[[@as any]])
end

---@param a clcore.Array
---@param value number
---@return clcore.Array
local function without_nan(a, value) return is_whole(a) and a or A.where(a:isnan(), value, a) end

---The sum, with NaN as 0.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.nansum(a, axis, options)
  return without_nan(a, 0):sum(axis, options --[[@as any]])
end

---The mean of the elements that are not NaN.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.nanmean(a, axis, options)
  if is_whole(a) then
    return a:mean(axis, options --[[@as any]])
  end
  return deliver_float_mean(without_nan(a, 0), axis, options or {}, (~a:isnan()):sum(axis, KEEP))
end

---@param way "min"|"max"
---@param a clcore.Array
---@param axis clcore.Axes?
---@param options clcore.ReduceOptions?
---@return any, "timeout"?
local function extreme_without_nan(way, a, axis, options)
  if is_whole(a) then return A[way](a, axis, options) end
  local extreme = A[way](without_nan(a, way == "min" and math.huge or -math.huge), axis, KEEP)
  return deliver(A.where(a:isnan():all(axis, KEEP), 0 / 0, extreme), axis, options)
end

---The least element that is not NaN; NaN if there is none.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.nanmin(a, axis, options) return extreme_without_nan("min", a, axis, options) end

---The greatest element that is not NaN; NaN if there is none.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.nanmax(a, axis, options) return extreme_without_nan("max", a, axis, options) end

return F
