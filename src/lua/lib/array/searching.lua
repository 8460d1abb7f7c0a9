-- Finding values among others.
local A, internal, use = ...

local common, exact = use "common", use "exact"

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
  internal.refuse("%s must have one axis, got the shape %s", what, a)
end

---How many of `sorted` come before each value.
---@param sorted clcore.Exact
---@param values clcore.Exact
---@param right boolean
---@return clcore.Array
local function count_before(sorted, values, right)
  local list, sought = sorted.array, values.array
  if list.count == 0 then return common.zeros(sought, sought.shape, "long") end
  if sorted.rest then
    -- An integer is above a float if it is above its floor, and not below if not below its ceiling.
    local whole, below, above = internal.beside(sorted.list, list, exact.wide_type(sought), right)
    local inside = common.slice(whole, 1, { below + 1, -1 - above })
    return count_before({ array = inside }, values, right) + below
  end
  if values.rest or exact.is_rounded(list, sought) or exact.is_rounded(sought, list) then
    -- Each value is sought as its neighbour in the list's type, on the side where it lies.
    local name = exact.wide_type(list)
    local near = exact.adjacent(values, name)
    local is_right = ~exact.apply(right and "lt" or "le", values, { array = near })
    return internal.ops.search(list:astype(name), near, is_right)
  end
  local both = common.widened(common.promote(list.type, sought.type))
  return internal.ops.search(list:astype(both), sought:astype(both), { right = right })
end

---The index that each value would have if it were put into a sorted list: before those that are
---equal, or with `side` "right", after them. A number gives a number.
---@param a clcore.Operand
---@param values clcore.Operand
---@param side? string
---@param sorter? clcore.ArrayLike the indices that sort `a`, if it is not sorted
---@return any
function F.searchsorted(a, values, side, sorter)
  local right = common.choice(side, "the side", "left right") == "right"
  local sorted, sought = exact.pair(a, values, sorter)
  check_list(sorted.array, "the sorted array")
  if sorter and sorted.rest then
    local list = {}
    for i, place in ipairs((common.count_up(sorter, #a) + 1)[sorter]:totable()) do
      list[i] = a[place]
    end
    sorted = exact.pair(list, sought.array)
  elseif sorter then
    sorted = { array = sorted.array[sorter] }
  end
  local places = count_before(sorted, sought, right) + 1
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
    if a.count > 0 then
      internal.ops.scatter(inverse, is_first:cumsum(), order, { is_distinct = true })
    end
    results[#results + 1] = inverse:reshape(a.shape)
  end
  return table.unpack(results)
end

---Those of Lua's floats that are integers of a type, as a list. In place of each other one is one
---of those again.
---@param set clcore.Exact
---@param name clcore.ArrayType
---@return clcore.Array members, clcore.Array has_any
local function whole_members(set, name)
  local near = exact.adjacent(set, name)
  local is_member = exact.apply("eq", set, { array = near }):flatten()
  near = near:flatten()
  local filler = internal.gather(near, is_member:argmax(1, common.KEEP) - 1)
  return A.where(is_member, near, filler), is_member:any(1)
end

---Whether each element is among `values`; or with `invert`, whether it is not.
---@param a clcore.Operand
---@param values clcore.Operand
---@param invert? boolean
---@return clcore.Array
function F.isin(a, values, invert)
  local sought, given = exact.pair(a, values)
  a = sought.array
  local set, found = given.array:flatten(), common.zeros(a, a.shape, "bool")
  if set.count > 0 and internal.is_complex(a, set) then
    -- Labels stand for the numbers, which have no order to search by.
    local _, labels = A.concatenate({ a:flatten(), set }):unique { inverse = true }
    local own = labels[{ { 1, a.count } }]:reshape(a.shape)
    found = own:isin(labels[{ { a.count + 1, -1 } }]) & ~a:isnan()
  elseif given.rest then
    local members, has_any = whole_members(given, exact.wide_type(a))
    found = a:isin(members) & has_any
  elseif set.count > 0 then
    local sorted = set:sort()
    local places = count_before({ array = sorted }, sought, false):minimum(set.count - 1)
    found = exact.apply("eq", { array = internal.gather(sorted, places) }, sought)
  end
  return invert and A.logical_not(found) or found
end

---How far `x` is from `x0` on the way to `x1`, from 0 to 1, where a difference may be infinite.
---@param x clcore.Array
---@param x0 clcore.Array
---@param x1 clcore.Array
---@param gone clcore.Array x - x0
---@param span clcore.Array x1 - x0
---@return clcore.Array
local function share_of_way(x, x0, x1, gone, span)
  local of_halves = (x / 2 - x0 / 2) / (x1 / 2 - x0 / 2)
  return A.where(span:isfinite(), gone / span, A.where(x0:isinf() & x1:isfinite(), 1, of_halves))
end

---The values at `x` of the straight lines through the points `xp`, which rise, and `fp`. Beyond the
---ends they are `left` and `right`, or else the nearest of `fp`. A number gives a number.
---@param x clcore.Operand
---@param xp clcore.Operand
---@param fp clcore.Operand
---@param left? number
---@param right? number
---@return any
function F.interp(x, xp, fp, left, right)
  fp = internal.operand(fp, x, xp)
  local at, points = exact.pair(x, xp, fp)
  local shape, last = at.array.shape, points.array.count - 1
  check_list(points.array, "xp")
  if fp.ndim ~= 1 or fp.count ~= last + 1 or last < 0 then
    local message = "xp and fp must be lists of one length, not empty; got the shapes %s and %s"
    internal.refuse(message, points.array, fp)
  end
  if internal.is_complex(fp) then
    x = type(x) == "number" and { x } or #shape == 0 and at.array:flatten() or x
    local imaginary = A.interp(x, xp, fp:imag(), left and 0, right and 0)
    local real = A.interp(x, xp, fp:real(), left, right)
    return common.value_if_single(A.complex(real, imaginary):reshape(shape))
  end
  exact.check_sign(fp, left)
  exact.check_sign(fp, right)
  local real = "float"
  for _, each in ipairs { at.array, points.array, fp } do
    real = common.promote(real, each.type)
  end
  local function minus(a, b) return exact.apply("subtract", a, b, real) end
  local passed = count_before(points, at, true)
  local low, high = (passed - 1):maximum(0), passed:minimum(last)
  local x0, y0 = exact.rearranged(points, internal.gather, low), internal.gather(fp, low)
  local x1, y1 = exact.rearranged(points, internal.gather, high), internal.gather(fp, high)
  local gone = minus(at, x0)
  local span = points.rest and gone - minus(at, x1) or minus(x1, x0)
  local slope = minus({ array = y1 }, { array = y0 }) / span
  local line = slope * gone + y0
  -- A slope may overflow or vanish where the line does not. Beside an infinite value, the line is
  -- that value.
  local share =
    share_of_way(at.array:astype(real), x0.array:astype(real), x1.array:astype(real), gone, span)
  local mixed = A.where(share:eq(0), y0, A.where(share:eq(1), y1, y0 * (1 - share) + y1 * share))
  mixed = A.where(y0:isinf() | y1:isinf(), y0:astype(real) + y1, mixed)
  local y = A.where(line:isfinite() & slope:abs():ge(A.finfo(real).smallest_normal), line, mixed)
  y = A.where(exact.apply("eq", at, x0) | low:eq(high) | y0:eq(y1), y0, y)
  if internal.is_differentiated(y) then
    y = common.with_derivative_of(y, A.where(low:eq(high), y0, line))
  end
  if left then y = A.where(passed:eq(0), left, y) end
  if right then y = A.where(exact.apply("gt", at, x1) & low:eq(last), right, y) end
  return common.value_if_single(A.where(at.array:isnan(), 0 / 0, y))
end

return F
