-- Slopes and integrals of functions that are known by samples.
local A, internal, use = ...

local common = use "common"
local slice = common.slice

---@class clcore.TrapezoidOptions
---@field dx? number The distance between the samples if there is no `x`; 1 by default.
---@field axis? clcore.Axis The last by default.

---@class clcore.ArrayFunctions
local F = {}

---Later elements less earlier ones, as floats. Integers are not rounded first, and do not wrap.
---@param a clcore.Array
---@param axis integer
---@param distance integer
---@return clcore.Array
local function differences(a, axis, distance)
  local later, earlier = slice(a, axis, { 1 + distance, -1 }), slice(a, axis, { 1, -1 - distance })
  return common.is_whole(a) and internal.apply(later, earlier, "subtract", "float")
    or later - earlier
end

---The distances between coordinates, in a shape that broadcasts along an axis of `a`.
---@param x clcore.Array
---@param a clcore.Array
---@param axis integer
---@return clcore.Array
local function steps_between(x, a, axis)
  if x.ndim ~= 1 or #x ~= a.shape[axis] then
    internal.refuse("axis %d needs %d coordinates, got the shape %s", axis, a.shape[axis], x)
  end
  local steps = differences(a.type == "double" and x:astype "double" or x, 1, 1)
  for _ = axis + 1, a.ndim do
    steps = steps:expand_dims(-1)
  end
  return steps
end

---@param a clcore.Array
---@param axis integer
---@param spacing any a distance, or coordinates
---@param edge_order integer
---@return clcore.Array
local function slopes_along(a, axis, spacing, edge_order)
  if a.shape[axis] <= edge_order then
    internal.refuse("axis %d needs at least %d elements, in the shape %s", axis, edge_order + 1, a)
  end
  spacing = type(spacing) == "number" and spacing or internal.operand(spacing, a)
  local is_even = type(spacing) == "number" or spacing.ndim == 0
  local steps = is_even and spacing or steps_between(spacing, a, axis)
  local chords = differences(a, axis, 1) / steps
  local first, last = slice(chords, axis, { 1, 1 }), slice(chords, axis, { -1, -1 })
  -- The parabola through three points has the slope of each chord at that chord's middle.
  local middle
  if is_even then
    middle = differences(a, axis, 2) / (2 * steps)
  else
    local before, after = steps[{ { 1, -2 } }], steps[{ { 2, -1 } }]
    middle = (slice(chords, axis, { 1, -2 }) * after + slice(chords, axis, { 2, -1 }) * before)
      / (before + after)
  end
  if edge_order == 2 then
    first = 2 * first - slice(middle, axis, { 1, 1 })
    last = 2 * last - slice(middle, axis, { -1, -1 })
  end
  return A.concatenate({ first, middle, last }, axis)
end

---The slope along each axis, by central differences. After `a` comes one distance between samples,
---or for each axis a distance or the coordinates. A last table may give `axis`, one or a list, and
---`edge_order`, which is 1 for straight lines at the ends and 2 for parabolas.
---@param a clcore.ArrayLike
---@param ... clcore.Operand|{ axis: clcore.Axes?, edge_order: integer? }
---@return clcore.Array ...
function F.gradient(a, ...)
  local spacings, options = table.pack(...), {}
  local last = spacings[spacings.n]
  if type(last) == "table" and rawlen(last) == 0 then
    internal.options(last, "axis edge_order")
    options, spacings.n = last, spacings.n - 1
  end
  a = internal.operand(a)
  local axis, edge_order = rawget(options, "axis"), rawget(options, "edge_order") or 1
  common.axis_or_last(a)
  local axes, slopes = common.list_axes(a, axis ~= nil and internal.axes(axis, a.ndim) or nil), {}
  if edge_order ~= 1 and edge_order ~= 2 then internal.refuse "edge_order must be 1 or 2" end
  local is_shared = spacings.n == 1 and internal.operand(spacings[1], a).ndim == 0
  if spacings.n ~= 0 and spacings.n ~= #axes and not is_shared then
    internal.refuse("needs one distance, or a distance or coordinates for each of %d axes", #axes)
  end
  for i, along in ipairs(axes) do
    local spacing = spacings.n == 0 and 1 or spacings[is_shared and 1 or i]
    slopes[i] = slopes_along(a, along, spacing, edge_order)
  end
  return table.unpack(slopes)
end

---The integral along an axis of the straight lines through the samples. A result of no axes is a
---Lua value.
---@param y clcore.ArrayLike
---@param x? clcore.ArrayLike their coordinates: a list, or an array like `y`
---@param options? clcore.TrapezoidOptions
---@return any
function F.trapezoid(y, x, options)
  ---@cast options -?
  local axis = common.axis_or_last(y, options.axis)
  local steps = options.dx or 1 ---@type number|clcore.Array
  local heights = y:astype(common.promote(common.promote(y.type, (x or y).type), "float"))
  if x and x.ndim == y.ndim and x.shape[axis] == y.shape[axis] then
    steps = differences(heights.type == "double" and x:astype "double" or x, axis, 1)
  elseif x then
    steps = steps_between(x, heights, axis)
  end
  local sums = slice(heights, axis, { 2, -1 }) + slice(heights, axis, { 1, -2 })
  return common.value_if_single((sums * steps):sum(axis) / 2)
end

return F
