-- Finding values among others.
local A, internal, use = ...

local common = use "common"
local format, ipairs, type = string.format, ipairs, type

---@class clcore.UniqueOptions
---@field counts? boolean Also gives how often each value occurs.
---@field index? boolean Also gives where each first occurs, in the flattened array.
---@field inverse? boolean Also gives, in the array's shape, each element's index among the values.

---@class clcore.ArrayFunctions
local F = {}

---@param a clcore.Array
---@param what string
local function check_list(a, what)
  if a.ndim == 1 then return end
  internal.refuse(format("%s must have one axis, got the shape %s", what, internal.shape_text(a)))
end

---A Lua number beside an array, in a type that changes neither.
---@param value any
---@param near clcore.Array
---@return clcore.Array
local function beside(value, near)
  if type(value) ~= "number" or common.kind(near) ~= "f" then
    return internal.operand(value, near)
  end
  return common.zeros(near, {}) + value
end

---How many of `sorted` come before each value.
---@param sorted clcore.Array
---@param values clcore.Array
---@param right boolean
---@return clcore.Array
local function count_before(sorted, values, right)
  local both = common.promote(sorted.type, values.type)
  if sorted.count == 0 then return common.zeros(values, values.shape, "long") end
  if both == "half" then both = "float" end
  return internal.search(sorted:astype(both), values:astype(both), right and 1 or 0)
end

---The index that each value would have if it were put into a sorted list: before those that are
---equal, or with `side` "right", after them. A number gives a number.
---@param a clcore.ArrayLike
---@param values clcore.Operand
---@param side? string
---@param sorter? clcore.ArrayLike the indices that sort `a`, if it is not sorted
---@return any
function F.searchsorted(a, values, side, sorter)
  check_list(a, "the sorted array")
  local right, sought = common.choice(side, "the side", "left right") == "right", beside(values, a)
  local places = count_before(sorter and a[sorter] or a, sought, right) + 1
  return type(values) == "number" and places:item() or places
end

---The order that sorts a list. Complex numbers go by their real parts first.
---@param list clcore.Array
---@return clcore.Array from 0
local function sorting_order(list)
  if not internal.is_complex(list) then return list:argsort() - 1 end
  local first = list:imag():argsort() - 1
  local real = A.where(list:isnan(), 0 / 0, list:real())
  return internal.gather(first, internal.gather(real, first):argsort() - 1)
end

---The distinct values, in order, and after them what the options ask for. NaN is one value.
---@param a clcore.ArrayLike
---@param options? clcore.UniqueOptions
---@return clcore.Array values
---@return clcore.Array ...
function F.unique(a, options)
  ---@cast options -?
  local list = a:flatten()
  local order = (options.index or options.inverse or internal.is_complex(a)) and sorting_order(list)
  local sorted = order and internal.gather(list, order) or list:sort()
  local before = sorted:roll(1)
  local is_first = common.count_up(a, a.count):eq(0)
    | sorted:ne(before) & ~(sorted:isnan() & before:isnan())
  local starts = is_first:nonzero() - 1
  local results = { internal.gather(sorted, starts) }
  if options.counts then results[2] = starts:diff { append = a.count } end
  if options.index then results[#results + 1] = internal.gather(order, starts) + 1 end
  if options.inverse then
    local inverse = common.zeros(a, a.count, "long")
    if a.count > 0 then internal.put_distinct(inverse, is_first:cumsum(), order) end
    results[#results + 1] = inverse:reshape(a.shape)
  end
  return table.unpack(results)
end

---Whether each element is among `values`; or with `invert`, whether it is not.
---@param a clcore.ArrayLike
---@param values clcore.Operand
---@param invert? boolean
---@return clcore.Array
function F.isin(a, values, invert)
  local set, found = beside(values, a):flatten(), common.zeros(a, a.shape, "bool")
  if set.count > 0 and internal.is_complex(a, set) then
    -- Labels stand for the numbers, which have no order to search by.
    local _, labels = A.concatenate({ a:flatten(), set }):unique { inverse = true }
    local own = labels[{ { 1, a.count } }]:reshape(a.shape)
    found = own:isin(labels[{ { a.count + 1, -1 } }]) & ~a:isnan()
  elseif set.count > 0 then
    local sorted = set:sort()
    found = internal.gather(sorted, count_before(sorted, a, false):minimum(set.count - 1)):eq(a)
  end
  return invert and A.logical_not(found) or found
end

---The values at `x` of the straight lines through the points `xp`, which rise, and `fp`. Beyond the
---ends they are `left` and `right`, or else the nearest of `fp`. A number gives a number.
---@param x clcore.ArrayLike
---@param xp clcore.ArrayLike
---@param fp clcore.ArrayLike
---@param left? number
---@param right? number
---@return any
function F.interp(x, xp, fp, left, right)
  check_list(xp, "xp")
  if fp.ndim ~= 1 or fp.count ~= xp.count or xp.count == 0 then
    local message = "xp and fp must be lists of one length, not empty; got the shapes %s and %s"
    internal.refuse(format(message, internal.shape_text(xp), internal.shape_text(fp)))
  end
  if internal.is_complex(fp) then
    local imaginary = A.interp(x:flatten(), xp, fp:imag(), left and 0, right and 0)
    local real = A.interp(x:flatten(), xp, fp:real(), left, right)
    return common.value_if_single(A.complex(real, imaginary):reshape(x.shape))
  end
  local real = "float"
  for _, each in ipairs { x, xp, fp } do
    real = common.promote(real, each.type)
  end
  x, xp, fp = x:astype(real), xp:astype(real), fp:astype(real)
  local passed, last = count_before(xp, x, true), xp.count - 1
  local low, high = (passed - 1):maximum(0), passed:minimum(last)
  local x0, y0 = internal.gather(xp, low), internal.gather(fp, low)
  local x1, y1 = internal.gather(xp, high), internal.gather(fp, high)
  local slope = (y1 - y0) / (x1 - x0)
  local y = slope * (x - x0) + y0
  -- Beside an infinite value, the other end may still serve.
  y = A.where(y:isnan(), A.where(y0:eq(y1), y0, slope * (x - x1) + y1), y)
  y = A.where(x:eq(x0) | low:eq(high), y0, y)
  if left then y = A.where(passed:eq(0), left, y) end
  if right then y = A.where(x:gt(x1) & low:eq(last), right, y) end
  return common.value_if_single(A.where(x:isnan(), x, y))
end

return F
