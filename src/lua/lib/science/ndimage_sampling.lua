-- Reading an array between its elements.
local A, internal, use = ...

local common = use "common"

---@class clcore.MapCoordinatesOptions
---@field order? integer 1 (the default) interpolates linearly, and 0 takes the nearest element.
---@field mode? string What lies beyond the edges, by SciPy's names; `constant` by default.
---@field cval? number The constant; 0 by default.
---@field output? clcore.ArrayType The result's type; the input's by default.

---Pictures and volumes of any rank, as `scipy.ndimage` treats them.
---@class clcore.ndimage
local ndimage = {}
local M = {}

local MODES = "constant grid-constant nearest reflect grid-mirror mirror wrap grid-wrap"

---As `common.choice`, for names with hyphens.
---@param mode any
---@param default string
---@return string
function M.read_mode(mode, default)
  for known in string.gmatch(MODES, "%S+") do
    if known == (mode == nil and default or mode) then
      return known == "grid-mirror" and "reflect" or known
    end
  end
  local list = string.gsub(MODES, " ", ", ")
  return internal.refuse("the mode must be one of %s; got '%s'", list, tostring(mode))
end

---The float type in which sums of an array's elements keep all that its own type can hold.
---@param a clcore.Array
---@return clcore.ArrayType
function M.computed_type(a)
  local is_wide = common.is_whole(a) and a.type ~= "bool" and A.iinfo(a).bits > 8
  return is_wide and internal.has_double(a) and "double" or common.promote(a.type, "float")
end

---For the modes that repeat an axis of `n`, the place from 0 that any other stands for. That is
---less than one element outside the axis.
---@type table<string, fun(x: clcore.Array, n: integer): clcore.Array>
local FOLDS = {
  nearest = function(x, n) return x:clip(0, n - 1) end,
  reflect = function(x, n)
    x = A.where(x:lt(0), -1 - x, x) % (2 * n)
    x = A.where(x:gt(2 * n - 1), x - 2 * n, x)
    return A.where(x:ge(n), 2 * n - 1 - x, x)
  end,
  mirror = function(x, n)
    local is_before = x:lt(0)
    x = A.where(is_before, -x, x) % math.max(2 * n - 2, 1)
    return A.where(x:ge(n) | is_before & x:gt(n - 1), 2 * n - 2 - x, x)
  end,
  -- Here the first and the last element are at one place.
  wrap = function(x, n)
    local period = math.max(n - 1, 1)
    return A.where(x:lt(0), period - -x % period, A.where(x:gt(n - 1), x % period, x))
  end,
  ["grid-wrap"] = function(x, n) return x % n end,
}

---The element that an index stands for, if it is at most two outside the axis.
---@param index clcore.Array
---@param n integer
---@param mode string
---@return clcore.Array
local function inside(index, n, mode)
  if mode == "mirror" or mode == "grid-wrap" then
    index = A.where(index:lt(n), index, mode == "mirror" and 2 * n - 2 - index or index - n)
  end
  return index:clip(0, n - 1)
end

---The elements along one axis that a place is made of.
---@class (private) clcore.Neighbours
---@field [integer] { index: clcore.Array, is_inside: clcore.Array? } One or two.
---@field weight clcore.Array? Of the second.

---@param x clcore.Array places from 0
---@param n integer
---@param order integer
---@param mode string
---@return clcore.Neighbours, clcore.Array is_known where the result is not just the constant
local function neighbours(x, n, order, mode)
  x = FOLDS[mode] and FOLDS[mode](x, n) or x
  local margin = mode == "constant" and 0 or 1
  local is_known = x:ge(0.0 - margin) & x:le(n - 1 + margin)
  x = A.where(is_known, x, 0)
  local low, found = common.is_whole(x) and x or x:floor(), {}
  local first = low:astype "long"
  if order == 1 and not common.is_whole(x) then
    found.weight = x - low
  elseif not common.is_whole(x) then
    first = first + (x - low):ge(0.5)
  end
  for k, index in ipairs { first, found.weight and first + 1 } do
    local is_inside = mode == "grid-constant" and index:ge(0) & index:lt(n) or nil
    found[k] = { index = inside(index, n, mode), is_inside = is_inside }
  end
  return found, is_known
end

---@param input clcore.Array
---@param given any
---@return clcore.Array[] one for each axis, of one shape
local function read_coordinates(input, given)
  local list = {}
  if type(given) == "table" then
    for axis = 1, internal.list(given, "the coordinates") do
      list[axis] = internal.operand(rawget(given, axis), input)
    end
  elseif internal.operand(given, input).ndim > 0 then
    list = { given:unstack(1) }
  end
  if #list ~= input.ndim or #list == 0 then
    internal.refuse("needs coordinates for each axis of the shape %s, got %d", input, #list)
  end
  for axis, x in ipairs(list) do
    if internal.is_complex(x) then internal.refuse "the coordinates must be real" end
    -- A float holds every half-way place only along an axis of this length.
    local is_long = input.shape[axis] > 1 << 22 and internal.has_double(x)
    list[axis] =
      x:astype(common.is_whole(x) and "long" or is_long and "double" or common.widened(x.type))
  end
  return { A.broadcast_arrays(table.unpack(list)) }
end

---Rounds halves away from zero, and stays inside the type's range.
---@param a clcore.Array of floats
---@param name clcore.ArrayType
---@return clcore.Array
local function rounded_to(a, name)
  local like = common.zeros(a, {}, name)
  if name == "bool" then return a:abs():ge(1) end
  if not common.is_whole(like) then return a:astype(name) end
  local range, whole = A.iinfo(like), a:trunc()
  local nearest = (whole + (2 * (a - whole)):trunc()):maximum(range.min)
  local limit = 2.0 ^ (range.min < 0 and range.bits - 1 or range.bits)
  return A.where(nearest:ge(limit), common.constant(like, range.max), nearest:astype(name))
end

---The values of an array at any coordinates, which start at 1 and need not be whole. They are a
---list with an array for each axis of the input, which broadcast, or one array whose first axis
---stands for that list. The modes are `constant`, `grid-constant`, `nearest`, `reflect`, `mirror`,
---`wrap` and `grid-wrap`.
---@param input clcore.ArrayLike
---@param coordinates clcore.Array|clcore.ArrayLike[]
---@param options? clcore.MapCoordinatesOptions
---@return clcore.Array
function ndimage.map_coordinates(input, coordinates, options)
  ---@cast options -?
  local order, mode = options.order or 1, M.read_mode(options.mode, "constant")
  if order ~= 0 and order ~= 1 then internal.refuse("the order must be 0 or 1, got %d", order) end
  if input.count == 0 then internal.refuse("the shape %s has no elements to read", input) end
  local axes, is_known = {}, nil
  for axis, x in ipairs(read_coordinates(input, coordinates)) do
    local own
    axes[axis], own = neighbours(x - 1, input.shape[axis], order, mode)
    is_known = is_known and is_known & own or own
  end
  local name, output = M.computed_type(input), options.output or input.type
  name = common.promote(name, output)
  local constant = common.constant(input, options.cval or 0, name)
  -- Elements that are only picked keep all their digits.
  local is_picked = order == 0 and output == input.type
  constant = is_picked and rounded_to(constant, output) or constant

  local indices = {}
  local function interpolate(axis)
    if not axes[axis] then
      return internal.gather(input, table.unpack(indices)):astype(constant.type)
    end
    local values, weight = {}, axes[axis].weight
    for k, side in ipairs(axes[axis]) do
      indices[axis] = side.index
      values[k] = interpolate(axis + 1)
      values[k] = side.is_inside and A.where(side.is_inside, values[k], constant) or values[k]
    end
    if not weight then return values[1] end
    weight = weight:astype(common.real_type(name))
    return values[1] * (1 - weight) + values[2] * weight
  end
  local result = A.where(is_known, interpolate(1), constant)
  return is_picked and result or rounded_to(result, output)
end

return ndimage, M
