-- Filters over the window around each element.
local A, internal, use = ...

local common, sampling = use "common", use "science/ndimage_sampling"
local device = require "clcore.device"
local max, min = math.max, math.min

---@class clcore.GaussianFilterOptions
---@field order? integer|integer[] Which derivative to take along each axis; none by default.
---@field mode? string|string[] `reflect` (the default), `constant`, `nearest`, `mirror` or `wrap`.
---@field cval? number The constant; 0 by default.
---@field truncate? number The taps reach this many times `sigma` to each side; 4 by default.
---@field radius? integer|integer[] Or this many elements.
---@field axes? clcore.Axes Those to filter along; all by default.
---@field output? clcore.ArrayType The result's type; the input's by default.

---@class clcore.MedianFilterOptions
---@field footprint? clcore.ArrayLike In place of a size: an array that is not 0 in the window.
---@field mode? string As for `gaussian_filter`.
---@field cval? number The constant; 0 by default.
---@field origin? integer|integer[] Moves the window this far towards the start of each axis.
---@field axes? clcore.Axes Those to filter along; all by default.

---@class clcore.ndimage
local ndimage = {}
local M = {}

local MOST_TAPS, MOST_ORDER, MOST_SORTED, MOST_ON_HOST = 1 << 20, 32, 81, 4096

---`pad` has NumPy's names for the modes.
local PADS = { reflect = "symmetric", mirror = "reflect", nearest = "edge" }

---@param a clcore.Array
---@param widths integer[][]
---@param mode string
---@param cval number?
---@return clcore.Array
local function extend(a, widths, mode, cval)
  mode = string.gsub(mode, "^grid%-", "")
  return a:pad(widths, PADS[mode] or mode, { value = mode == "constant" and cval or nil })
end

---One value for all of some axes, or a list with one for each, as a table by axis.
---@generic T
---@param given any
---@param axes integer[]
---@param what string
---@param check fun(value: any, what: string): T
---@return table<integer, T>
local function by_axis(given, axes, what, check)
  local count, values = type(given) == "table" and internal.list(given, what), {}
  if count and count ~= #axes then
    internal.refuse("%s needs one value, or one for each of %d axes; got %d", what, #axes, count)
  end
  for i, axis in ipairs(axes) do
    if count then
      values[axis] = check(rawget(given, i), what)
    else
      values[axis] = check(given, what)
    end
  end
  return values
end

---@param value any
---@param what string
---@return number
local function check_width(value, what)
  if type(value) == "number" and value >= 0 and value < math.huge then return value end
  return internal.refuse("%s must be a number from 0 up, got %s", what, internal.describe(value))
end

---@param given any numbers, or arrays, which may be differentiated
---@param axes integer[]
---@param name clcore.ArrayType
---@return table<integer, number|clcore.Array> sigmas by axis
---@return table<integer, number> sizes the same as numbers
local function read_sigmas(given, axes, name)
  given = internal.is_array(given) and given.ndim == 1 and { given:unstack() } or given
  local sigmas, sizes = by_axis(given, axes, "sigma", function(value) return value end), {}
  for _, axis in ipairs(axes) do
    local sigma = sigmas[axis] ---@type any
    local is_single = internal.is_array(sigma) and sigma.ndim == 0
    sigmas[axis] = is_single and sigma:astype(name) or sigma
    sizes[axis] = check_width(is_single and A.stop_gradient(sigma):item() or sigma, "sigma")
  end
  return sigmas, sizes
end

---A Gaussian that sums to 1, or a derivative of that, which is a Hermite polynomial times it.
---@param near clcore.Array of the type to compute in
---@param sigma number|clcore.Array
---@param order integer
---@param radius integer
---@return clcore.Array
local function gaussian_taps(near, sigma, order, radius)
  local x = (common.count_up(near, 2 * radius + 1) - radius):astype(near.type) / sigma
  local bell = (-0.5 * x * x):exp()
  local taps, before = bell / bell:sum(1, common.KEEP), 0
  for k = 0, order - 1 do
    taps, before = -(x * taps + k * before / sigma) / sigma, taps
  end
  return taps
end

---Drops the fractions, as SciPy does after each axis. A sum that only its rounding has left below a
---whole number counts as that number, so that a flat area keeps its value.
---@param a clcore.Array
---@param radius integer
---@return clcore.Array
local function truncated(a, radius) return (a * (1 + (4 + radius / 4) * A.finfo(a).eps)):trunc() end

---Blurs by a Gaussian whose standard deviation is `sigma` elements. That may be a list with one for
---each axis, in which 0 leaves an axis alone, such as a picture's channels.
---@param input clcore.ArrayLike
---@param sigma number|number[]|clcore.Array
---@param options? clcore.GaussianFilterOptions
---@return clcore.Array
function ndimage.gaussian_filter(input, sigma, options)
  ---@cast options -?
  local axes, output = common.list_axes(input, options.axes), options.output or input.type
  local name = common.promote(sampling.computed_type(input), output)
  local result, near = input:astype(name), common.zeros(input, {}, common.real_type(name))
  local sigmas, sizes = read_sigmas(sigma, axes, near.type)
  local orders = by_axis(options.order or 0, axes, "the order", internal.count)
  local radii = options.radius and by_axis(options.radius, axes, "the radius", internal.count) or {}
  local modes = by_axis(options.mode or "reflect", axes, "the mode", sampling.read_mode)
  local truncate = check_width(options.truncate or 4, "truncate")
  local is_whole = common.is_whole(common.zeros(input, {}, output))

  for _, axis in ipairs(input.count > 0 and axes or {}) do
    local radius = radii[axis] or math.floor(truncate * sizes[axis] + 0.5)
    if radius > MOST_TAPS // 2 or orders[axis] > MOST_ORDER then
      internal.refuse("the radius may be at most %d, and the order %d", MOST_TAPS // 2, MOST_ORDER)
    end
    if sizes[axis] > 1e-15 then
      local widths, shape = {}, {}
      for each = 1, input.ndim do
        widths[each], shape[each] = { each == axis and radius or 0 }, each == axis and -1 or 1
      end
      local taps = gaussian_taps(near, sigmas[axis], orders[axis], radius):reshape(shape)
      result = extend(result, widths, modes[axis], options.cval):convolve(taps, "valid")
      result = is_whole and truncated(result, radius) or result
    end
  end
  -- By way of `long`, so that a negative derivative wraps into an unsigned type on every device.
  return (is_whole and output ~= "ulong" and result:astype "long" or result):astype(output)
end

---The median of a few values, by Batcher's merge exchange. That has no branches, and the compiler
---leaves out the steps that only sort the others.
---@param read fun(k: integer): number
---@param count integer
---@return number
local function median_of_few(read, count)
  local values, top = {}, 0
  for k = 1, count do
    values[k], top = read(k), (1 << top + 1) < k and top + 1 or top
  end
  local is_whole = math.type(values[1]) == "integer"
  local least, greatest = is_whole and min or device.fmin, is_whole and max or device.fmax
  for low = top, 0, -1 do
    local bit = 1 << low
    for high = top + 1, low + 1, -1 do
      local gap = high > top and bit or (1 << high) - bit
      for k = 1, count - gap do
        if (k - 1) & bit == (high > top and 0 or bit) then
          local a, b = values[k], values[k + gap]
          values[k], values[k + gap] = least(a, b), greatest(a, b)
        end
      end
    end
  end
  return values[count // 2 + 1]
end

---The median of any number of values, with no room to keep them: each pass counts those up to a
---pivot, and narrows the range to the values on the median's side.
---@param read fun(k: integer): number
---@param count integer
---@return number
local function median_of_many(read, count)
  local low, high = read(1), read(1)
  for k = 2, count do
    low, high = min(low, read(k)), max(high, read(k))
  end
  while low < high do
    local pivot = math.type(low) == "integer" and low // 2 + high // 2 or low / 2 + high / 2
    pivot = pivot >= low and pivot < high and pivot or low
    local smaller, below, above = 0, low, high
    for k = 1, count do
      local value = read(k)
      if value <= pivot then
        smaller, below = smaller + 1, max(below, value)
      else
        above = min(above, value)
      end
    end
    if smaller > count // 2 then
      high = below
    else
      low = above
    end
  end
  return low
end

---How far each element of a window is from its first corner, in a flattened array.
---@param window boolean[] flattened too
---@param lengths integer[] the window's
---@param shape integer[] the array's
---@return integer[]
function M.offsets(window, lengths, shape)
  local offsets = {}
  for place, is_in in ipairs(window) do
    local offset, rest, stride = 0, place - 1, 1
    for axis = #shape, 1, -1 do
      offset, rest = offset + rest % lengths[axis] * stride, rest // lengths[axis]
      stride = stride * shape[axis]
    end
    offsets[#offsets + 1] = is_in and offset or nil
  end
  return offsets
end

---@param flat clcore.Array
---@param starts clcore.Array where the first window of each row begins, from 0
---@param width integer the windows in a row
---@param offsets integer[]
---@return clcore.Array
local function medians_by_kernel(flat, starts, width, offsets)
  local select_median = #offsets <= MOST_SORTED and median_of_few or median_of_many
  return A.fromfunction({ #starts, width }, function(row, column)
    -- No corner is outside. Saying so spares a check of each element.
    local corner = device.clamp(starts[row], 0, #flat - width - offsets[#offsets]) + column
    local has_nan = false
    local function read(k)
      local value = flat[corner + offsets[k]]
      has_nan = has_nan or value ~= value
      return value
    end
    local median = select_median(read, #offsets)
    return math.type(median) == "float" and has_nan and 0 / 0 or median
  end, { type = flat.type, precision = flat.type == "double" and "double" or "float" })
end

---The medians of the windows that lie inside an array.
---@param padded clcore.Array
---@param offsets integer[]
---@param shape integer[] of the result
---@return clcore.Array
local function medians(padded, offsets, shape)
  local box, width, flat = {}, shape[#shape], padded:flatten()
  for axis, length in ipairs(shape) do
    box[axis] = { 1, axis < #shape and length or 1 }
  end
  local starts = internal.slice(internal.positions(padded), box):flatten()
  local values, is_small = A.stop_gradient(flat), #starts * width * #offsets <= MOST_ON_HOST
  local found = not is_small and medians_by_kernel(values, starts, width, offsets)
  if found then internal.fetch(found, 1) end
  if found and not internal.is_differentiated(flat) then return found:reshape(shape) end

  -- Sorting a few windows needs no build. And to pick the median from its window is to send the
  -- gradient there.
  local corners, steps =
    starts:expand_dims(2) + common.count_up(flat, width), common.constant(starts, offsets)
  local windows = internal.gather(values, corners:expand_dims(3) + steps)
  found = found or common.slice(windows:sort(), 3, #offsets // 2 + 1)
  local rank = 2 * windows:isnan():astype "uchar" + windows:eq(found:expand_dims(3))
  return internal.gather(flat, corners + internal.gather(steps, rank:argmax(3) - 1)):reshape(shape)
end

---@param input clcore.Array
---@param size any
---@param axes integer[]
---@param footprint clcore.Array?
---@return boolean[] window flattened
---@return integer[] lengths along each axis of the input
local function read_window(input, size, axes, footprint)
  if (size == nil) == (footprint == nil) then
    internal.refuse "needs either a size or a footprint"
  end
  if footprint and footprint.ndim ~= #axes then
    internal.refuse("the footprint must have %d axes, got the shape %s", #axes, footprint)
  end
  local lengths, count =
    by_axis(footprint and footprint.shape or size, axes, "the size", internal.count), 1.0
  for axis = 1, input.ndim do
    lengths[axis] = lengths[axis] or 1
    count = count * lengths[axis]
  end
  if count > MOST_TAPS then
    internal.refuse("the window may have at most %d elements", MOST_TAPS)
  end
  if not footprint then
    local window = {}
    for place = 1, common.span(lengths) do
      window[place] = true
    end
    return window, lengths
  end
  while footprint.ndim < input.ndim do
    footprint = footprint:expand_dims(-1)
  end
  local own = table.move(common.list_axes(input), 1, #axes, 1, {})
  return footprint:moveaxis(own, axes):ne(0):flatten():totable(), lengths
end

---The median of the window around each element; of an even number of elements, the greater of the
---middle two. A window with a NaN gives NaN.
---@param input clcore.ArrayLike
---@param size? clcore.Lengths of the window: one length, or a list with one for each axis
---@param options? clcore.MedianFilterOptions
---@return clcore.Array
function ndimage.median_filter(input, size, options)
  ---@cast options -?
  if internal.is_complex(input) then internal.refuse "complex numbers have no median" end
  input = input:copy()
  local axes, mode =
    common.list_axes(input, options.axes), sampling.read_mode(options.mode, "reflect")
  local window, lengths = read_window(input, size, axes, options.footprint)
  local origins, widths = by_axis(options.origin or 0, axes, "the origin", internal.integer), {}
  for axis, length in ipairs(lengths) do
    local before = length // 2 + (origins[axis] or 0)
    if length > 0 and (before < 0 or before >= length) then
      internal.refuse("the origin %d is outside a window of %d", origins[axis], length)
    end
    widths[axis] = { before, max(length - 1 - before, 0) }
  end
  if #M.offsets(window, lengths, lengths) == 0 then internal.refuse "the window is empty" end
  if input.count == 0 or input.ndim == 0 then return input end

  local name = input.type == "bool" and "uchar" or common.widened(input.type)
  local padded = extend(input:astype(name), widths, mode, options.cval)
  -- A compiled function reads a `ulong` as signed, and turning its top bit over keeps the order.
  local function signed(a) return name == "ulong" and a ~ math.mininteger or a end
  local offsets = M.offsets(window, lengths, padded.shape)
  return signed(medians(signed(padded), offsets, input.shape)):astype(input.type):copy()
end

return ndimage, M
