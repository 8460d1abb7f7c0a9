-- Elements by their rank. A short axis is sorted; along a long one, only what is wanted is found.
local A, internal, use = ...

local common = use "common"
local floor, log = math.floor, math.log

---@class clcore.TopOptions
---@field largest? boolean If false, it gives the smallest, in rising order.

---@class clcore.ArrayFunctions
local F = {}

local KEEP, SHORTEST_TO_SELECT, SHORTEST_BLOCK = common.KEEP, 2048, 8

---Gives a function for the elements of each row at a rank, from 0, and at the next, as columns.
---@param rows clcore.Array
---@param wanted integer how often it will be called
---@return fun(rank: integer, with_next: boolean): clcore.Array, clcore.Array
local function ranker(rows, wanted)
  local n = rows.shape[2]
  if n < SHORTEST_TO_SELECT * wanted or wanted > 32 then
    local sorted = rows:sort()
    return function(rank, with_next)
      local next = with_next and rank + 2 or rank + 1
      return common.slice(sorted, 2, { rank + 1, rank + 1 }),
        common.slice(sorted, 2, { next, next })
    end
  end
  return function(rank, with_next)
    local low = internal.ops.select(rows, { rank = rank })
    if not with_next then return low, low end
    local is_above = rows:gt(low)
    local most = common.kind(rows) == "f" and math.huge or A.iinfo(rows).max
    local above = A.where(is_above, rows, most):min(2, KEEP)
    return low, A.where(is_above:sum(2, KEEP):lt(n - rank - 1), low, above)
  end
end

---@param q any
---@return number
local function check_fraction(q)
  if type(q) ~= "number" or not (q >= 0 and q <= 1) then
    internal.refuse("q must be from 0 to 1, got %s", internal.describe(q))
  end
  return q
end

---@param q any
---@return number[] fractions, boolean is_list
local function read_fractions(q)
  local given = internal.is_array(q) and q:totable() or q
  local fractions = common.numbers(given, "q", check_fraction)
  if #fractions == 0 then internal.refuse "q needs a number, or a list of them" end
  return fractions, type(given) == "table"
end

---Between two floats. An infinite end is the result unless it has no weight, and the distance
---between finite ones may overflow.
---@param low clcore.Array
---@param high clcore.Array
---@param weight number
---@param is_median boolean
---@return clcore.Array
local function between_floats(low, high, weight, is_median)
  if weight == 0 then return low end
  local plain = is_median and (low + high) / 2
    or weight < 0.5 and low + (high - low) * weight
    or high - (high - low) * (1 - weight)
  return A.where(plain:isfinite(), plain, low * (1 - weight) + high * weight)
end

---Between two integers, as a `float`. Their distance always fits a `ulong`.
---@param low clcore.Array
---@param high clcore.Array
---@param weight number
---@return clcore.Array
local function between_integers(low, high, weight)
  local distance = high:astype "ulong" - low:astype "ulong"
  if weight ~= 0.5 then return distance:fma(weight + 0.0, low) end
  return (low + (distance >> 1):astype(low.type)) + (distance & 1):astype "float" / 2
end

---The same as a Lua number, which has more digits.
---@param low clcore.Array
---@param high clcore.Array
---@param weight number
---@param timeout number?
---@return number?, "timeout"?
local function read_between(low, high, weight, timeout)
  local ends = A.concatenate({ low:flatten(), high:flatten() }):totable { timeout = timeout }
  if not ends then return nil, "timeout" end
  local distance = ends[2] - ends[1]
  local middle = ends[1] + (distance >> 1)
  local unsigned = common.unsigned_value
  local function value(bits) return low.type == "ulong" and unsigned(bits) or bits + 0.0 end
  if weight == 0.5 then return value(middle) + (distance & 1) / 2 end
  if weight < 0.5 then return value(ends[1]) + unsigned(distance) * weight end
  return value(ends[2]) - unsigned(distance) * (1 - weight)
end

---@param a clcore.Array
---@param q any
---@param axes clcore.Axes?
---@param options clcore.ReduceOptions
---@param is_median boolean
---@return any, "timeout"?
local function quantiles(a, q, axes, options, is_median)
  local fractions, is_list = read_fractions(q)
  local rows, kept = common.rows(a.type == "bool" and a:astype "uchar" or a, axes)
  local n, is_float, results = rows.shape[2], common.kind(a) == "f", {}
  local result_type = is_float and a.type or "float"
  local computed = common.promote(result_type, "float")
  local at = a.count > 0 and ranker(rows, #fractions)
  local has_nan = rows:isnan():any(2, KEEP)
  for i, fraction in ipairs(fractions) do
    local place = fraction * (n - 1)
    local rank = floor(place)
    local result = common.zeros(a, kept, computed) + 0 / 0
    if at then
      local low, high = at(rank, place > rank)
      if not (is_float or is_list or axes or options.keepdims) then
        return read_between(low, high, place - rank, options.timeout)
      end
      if is_float then
        result =
          between_floats(low:astype(computed), high:astype(computed), place - rank, is_median)
        result = A.where(has_nan, 0 / 0, result)
      else
        result = between_integers(low, high, place - rank)
      end
    end
    results[i] = result:astype(result_type):reshape(kept)
    if is_list and not options.keepdims then
      results[i] = results[i]:squeeze(common.list_axes(a, axes))
    end
  end
  if is_list then return A.stack(results) end
  return common.deliver(results[1], axes, options)
end

---The middle element, or the mean of the two. It is a Lua value with no axis, and else an array.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.median(a, axis, options) return quantiles(a, 0.5, axis, options or {}, true) end

---The value that a share `q` of the elements lies below, found linearly between two of them. A list
---of shares gives an array, with a new first axis for them.
---@param a clcore.ArrayLike
---@param q number|number[]|clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function F.quantile(a, q, axis, options) return quantiles(a, q, axis, options or {}, false) end

---The places in each row, from 0, of its `k` largest, in order. Of equal ones, the first count.
---@param rows clcore.Array
---@param k integer
---@return clcore.Array
local function largest_by_sorting(rows, k)
  return common.slice(rows:argsort(2, { descending = true }), 2, { 1, k }) - 1
end

---The same places, but rising.
---@param rows clcore.Array
---@param k integer
---@return clcore.Array
local function largest_by_selecting(rows, k)
  local count, n = rows.shape[1], rows.shape[2]
  local least = internal.ops.select(rows, { rank = n - k })
  local is_above = rows:gt(least) | rows:isnan() & ~least:isnan()
  local is_equal = rows:eq(least) | rows:isnan() & least:isnan()
  local places = (is_above | is_equal):flatten():nonzero()
  if places.count > count * k then
    local is_taken = is_equal & is_equal:cumsum(2):le(k - is_above:sum(2, KEEP))
    places = (is_above | is_taken):flatten():nonzero()
  end
  return places:reshape { count, k } - (common.count_up(rows, count, 1) * n + 1)
end

---Rising places that include those: the `k` largest lie in the `k` blocks with the largest maxima,
---or after the last whole block.
---@param rows clcore.Array
---@param k integer
---@return clcore.Array
local function candidates_by_blocks(rows, k)
  local count, n = rows.shape[1], rows.shape[2]
  local length = 1 << floor(log(n / k, 4) + 0.5) -- as many candidates as blocks
  local whole = n - n % length
  local blocks = common.slice(rows, 2, { 1, whole }):reshape { count, whole // length, length }
  local starts = largest_by_sorting(blocks:max(3), k):sort():reshape { count, k, 1 } * length
  local places = (starts + common.count_up(rows, length)):reshape { count, k * length }
  if whole == n then return places end
  local rest = common.count_up(rows, n - whole) + whole
  return A.concatenate({ places, rest:broadcast_to { count, n - whole } }, 2)
end

---What `largest_by_sorting` gives. Long rows are first cut down to a few candidates.
---@param rows clcore.Array
---@param k integer
---@return clcore.Array
local function largest(rows, k)
  local n = rows.shape[2]
  local candidates
  if k > 0 and rows.count >= SHORTEST_TO_SELECT and n >= k * SHORTEST_BLOCK ^ 2 then
    candidates = candidates_by_blocks(rows, k)
  elseif k > 0 and rows.count > 0 and n >= SHORTEST_TO_SELECT then
    candidates = largest_by_selecting(rows, k)
  else
    return largest_by_sorting(rows, k)
  end
  local order = largest_by_sorting(common.gather_along(rows, candidates, 2), k)
  return common.gather_along(candidates, order, 2)
end

---Integers in the opposite order to the elements. Negating floats would leave NaN the largest.
---@param a clcore.Array
---@return clcore.Array
local function reversed_keys(a)
  if not common.FLOATS[a.type] then return ~a end
  local floats = common.at_least_float(common.undifferentiated(a))
  local bits = floats:view(a.type == "double" and "long" or "int")
  local range = A.iinfo(bits)
  return A.where(floats:isnan(), range.min, A.where(bits:lt(0), bits & range.max, -bits))
end

---The largest `k` along an axis, the last by default, in order, and their indices. NaN is largest.
---@param a clcore.ArrayLike
---@param k integer
---@param axis? clcore.Axis
---@param options? clcore.TopOptions
---@return clcore.Array values
---@return clcore.Array indices
function F.topk(a, k, axis, options)
  ---@cast options -?
  axis = common.axis_or_last(a, axis)
  local rows = common.rows(a, axis)
  local n = rows.shape[2]
  if k < 0 or k > n then internal.refuse("k must be from 0 to %d, got %d", n, k) end
  local places = largest(options.largest == false and reversed_keys(rows) or rows, k)
  local shape, indices = common.ending(a:moveaxis(axis, -1).shape, 1, k), places + 1
  internal.bound(indices, n)
  return common.gather_along(rows, places, 2):reshape(shape):moveaxis(-1, axis),
    indices:reshape(shape):moveaxis(-1, axis)
end

return F
