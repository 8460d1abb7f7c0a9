-- The pooling of clcore.nn. Both kinds work on one axis at a time.
local A, internal, use = ...

local common, operands = use "common", use "nn/operands"
local for_each_axis, slice, KEEP = operands.for_each_axis, common.slice, common.KEEP

local MOST_SLICES = 16

---@class clcore.nn
local nn = {}

---@class clcore.MaxPoolOptions
---@field stride? integer|integer[] Between windows; their size by default.
---@field padding? integer|integer[] Before and after each axis; at most half a window.
---@field dilation? integer|integer[] Between a window's elements; 1 by default.
---@field ceil_mode? boolean Adds a last window that passes the end, where elements are left over.

---@class clcore.AvgPoolOptions
---@field stride? integer|integer[] Between windows; their size by default.
---@field padding? integer|integer[] Zeros before and after each axis; at most half a window.
---@field count_include_pad? boolean Whether those count in the mean; true by default.
---@field ceil_mode? boolean Adds a last window that passes the end, where elements are left over.

---@class (private) clcore.Windows
---@field size integer
---@field stride integer
---@field padding integer
---@field dilation integer
---@field count integer

---@param x clcore.Array
---@param size any
---@param options table
---@return clcore.Windows[] for each axis between the first and the last
local function read_windows(x, size, options)
  local rank, all = x.ndim - 2, {}
  if rank < 1 or rank > 3 then
    internal.refuse("needs the shape {batch, ..., channels} with 1 to 3 axes between, got %s", x)
  end
  local sizes = for_each_axis(size or {}, "the size", rank, 1)
  local strides = for_each_axis(options.stride or sizes, "stride", rank, 1)
  local paddings = for_each_axis(options.padding, "padding", rank, 0)
  local dilations = for_each_axis(options.dilation, "dilation", rank, 1)
  for i = 1, rank do
    local length, stride, padding = x.shape[i + 1], strides[i], paddings[i]
    if padding > sizes[i] // 2 then internal.refuse "the padding may be at most half the size" end
    local room = length + 2 * padding - (sizes[i] - 1) * dilations[i] - 1
    local count = (room + (options.ceil_mode and stride - 1 or 0)) // stride + 1
    if (count - 1) * stride >= length + padding then count = count - 1 end
    if count < 1 then internal.refuse("axis %d of %s is shorter than a window", i + 1, x) end
    all[i] = {
      size = sizes[i],
      stride = stride,
      padding = padding,
      dilation = dilations[i],
      count = count,
    }
  end
  return all
end

---The windows along an axis, with their elements along a new axis after it.
---@param x clcore.Array
---@param axis integer
---@param of clcore.Windows
---@param outside number
---@return clcore.Array
local function windows(x, axis, of, outside)
  local last = (of.count - 1) * of.stride + 1
  local length, widths = last + (of.size - 1) * of.dilation, {}
  for each = 1, x.ndim do
    widths[each] = each == axis and { of.padding, math.max(length - of.padding - x.shape[axis], 0) }
      or { 0, 0 }
  end
  if widths[axis][1] + widths[axis][2] > 0 then
    x = x:pad(widths, "constant", { value = outside })
  end
  local shape, parts = x.shape, {}
  shape[axis] = of.size
  table.insert(shape, axis, of.count)
  if of.dilation == 1 and (of.stride == of.size or of.count == 1) then
    return slice(x, axis, { 1, length }):reshape(shape)
  elseif of.size > MOST_SLICES then
    local places = common.count_up(x, of.count, 1) * of.stride
      + common.count_up(x, of.size) * of.dilation
    return common.gather(x, places:flatten(), axis):reshape(shape)
  end
  for i = 0, of.size - 1 do
    parts[i + 1] = slice(x, axis, { 1 + i * of.dilation, last + i * of.dilation, of.stride })
  end
  return A.stack(parts, axis + 1)
end

-- The gradient goes to the first of equal elements, as in PyTorch.
local greatest = operands.with_rule(
  "max_pool",
  function(all, axis) return all:max(axis) end,
  function(call, g)
    local all, axis = call[1], call[2]
    local places = common.count_up(all, all.shape[axis], all.ndim - axis) + 1
    return A.where(A.stop_gradient(all):argmax(axis, KEEP):eq(places), g:expand_dims(axis), 0)
  end
)

---The greatest element of each window of `{ batch, ..., channels }`. `size` is one number, or one
---for each of the 1 to 3 axes between those two.
---@param x clcore.ArrayLike
---@param size integer|integer[]
---@param options? clcore.MaxPoolOptions
---@return clcore.Array
function nn.max_pool(x, size, options)
  operands.result_type(x)
  local all = read_windows(x, size, options or {})
  local least = x.type == "bool" and 0 or common.is_whole(x) and A.iinfo(x).min or -math.huge
  for i = #all, 1, -1 do
    x = greatest(windows(x, i + 1, all[i], least), i + 2)
  end
  return x
end

---The mean of each window, likewise.
---@param x clcore.ArrayLike
---@param size integer|integer[]
---@param options? clcore.AvgPoolOptions
---@return clcore.Array
function nn.avg_pool(x, size, options)
  local result, y = operands.floats(x)
  local all, divisor = read_windows(x, size, options or {}), nil
  for i = #all, 1, -1 do
    local of = all[i]
    local counted = (options or {}).count_include_pad == false and 0 or of.padding
    local first = common.count_up(x, of.count, #all - i + 1) * of.stride - of.padding
    local counts = (first + of.size):minimum(x.shape[i + 1] + counted) - first:maximum(-counted)
    y, divisor = windows(y, i + 1, of, 0):sum(i + 2), divisor and divisor * counts or counts
  end
  return (y / divisor:astype(y.type)):astype(result)
end

return nn
