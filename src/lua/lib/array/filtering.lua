-- Signals, pictures and volumes: their edges, filters over them, and other sizes of them.
local A, internal, use = ...

local common, exact = use "common", use "exact"

---@class clcore.PadOptions
---@field value? number|boolean|clcore.Complex What the mode `constant` pads with; 0 by default.

---@class clcore.ArrayFunctions
local F = {}

local PAD_MODES = "constant edge reflect symmetric wrap"

---For each mode, the element that a place from 0 shows, also outside an axis of `n`.
---@type table<string, fun(place: clcore.Array, n: integer): clcore.Array>
local SOURCES = {
  edge = function(place, n) return place:clip(0, n - 1) end,
  wrap = function(place, n) return place % n end,
  reflect = function(place, n) return n - 1 - (place % (2 * n - 2) - (n - 1)):abs() end,
  symmetric = function(place, n) return (place % (2 * n)):minimum((-1 - place) % (2 * n)) end,
}

---The same as ranges, for the two edges of a width below `n`. They fuse, where a gather would need
---its source in memory.
---@type table<string, fun(width: integer): integer[], integer[]>
local RANGES = {
  edge = function() return { 1, 1 }, { -1, -1 } end,
  wrap = function(width) return { -width, -1 }, { 1, width } end,
  reflect = function(width) return { width + 1, 2, -1 }, { -2, -1 - width, -1 } end,
  symmetric = function(width) return { width, 1, -1 }, { -1, -width, -1 } end,
}

---@param a clcore.Array
---@param widths any
---@return integer[][]
local function read_widths(a, widths)
  local function pair(value)
    local length = type(value) == "table" and internal.list(value, "the widths")
    if length and length ~= 1 and length ~= 2 then
      internal.refuse "the widths are a count, { before, after }, or such a pair for each axis"
    end
    local before = internal.count(length and rawget(value, 1) or value, "a width")
    return { before, length == 2 and internal.count(rawget(value, 2), "a width") or before }
  end
  local count = type(widths) == "table" and type(rawget(widths, 1)) == "table" and rawlen(widths)
  if count and count ~= 1 and count ~= a.ndim then
    internal.refuse("has widths for %d axes, but the shape is %s", count, a)
  end
  local all = {}
  for axis = 1, a.ndim do
    all[axis] = pair(count and rawget(widths, count == 1 and 1 or axis) or widths)
  end
  return all
end

---The edges are joined to the array, so that most of it is read in order.
---@param a clcore.Array
---@param axis integer
---@param widths integer[]
---@param mode string
---@return clcore.Array
local function extend(a, axis, widths, mode)
  local n, parts = a.shape[axis], {}
  if n == 0 then internal.refuse("cannot extend the empty axis %d by '%s'", axis, mode) end
  for side, first in ipairs { -widths[1], n } do
    local width, shape = widths[side], a.shape
    shape[axis] = width
    if width == 0 then
      parts[side] = common.zeros(a, shape)
    elseif width < n then
      parts[side] = common.slice(a, axis, (select(side, RANGES[mode](width)))):broadcast_to(shape)
    else
      local places = SOURCES[mode](common.count_up(a, width) + first, n)
      parts[side] = common.gather(a, places, axis):eval()
    end
  end
  return A.concatenate({ parts[1], a, parts[2] }, axis)
end

---Adds elements before and after each axis. `mode` is `constant` (the default), `edge`, `reflect`,
---`symmetric` or `wrap`.
---@param a clcore.ArrayLike
---@param widths integer|integer[]|integer[][] a count, `{ before, after }`, or a pair for each axis
---@param mode? string
---@param options? clcore.PadOptions
---@return clcore.Array
function F.pad(a, widths, mode, options)
  ---@cast options -?
  mode = common.choice(mode, "the mode", PAD_MODES)
  if mode ~= "constant" and options.value ~= nil then
    internal.refuse("a value goes with the mode 'constant', not '%s'", mode)
  end
  local fill = common.constant(a, options.value or 0)
  for axis, pair in ipairs(read_widths(a, widths)) do
    if pair[1] + pair[2] > 0 and mode ~= "constant" then
      a = extend(a, axis, pair, mode)
    elseif pair[1] + pair[2] > 0 then
      local before, after = a.shape, a.shape
      before[axis], after[axis] = pair[1], pair[2]
      a = A.concatenate({ fill:broadcast_to(before), a, fill:broadcast_to(after) }, axis)
    end
  end
  return a
end

---Where the planes of a box of `lengths` lie among those of `whole`, along the axes up to `last`.
---@param near clcore.Array
---@param lengths integer[]
---@param whole integer[]
---@param last integer
---@return clcore.Array
local function planes_of(near, lengths, whole, last)
  local box = {}
  for axis = 1, last do
    box[axis] = { 1, lengths[axis] }
  end
  local all = internal.positions(near, common.ending(whole, #whole - last))
  return internal.slice(all, box):flatten()
end

---The sums over each window that lies inside `a`. Both are real, and of one type.
---@param a clcore.Array
---@param taps clcore.Array
---@return clcore.Array
local function correlate(a, taps)
  local own, widths, shape = a.shape, taps.shape, {}
  for axis, length in ipairs(own) do
    shape[axis] = length - widths[axis] + 1
  end
  -- Last axes that the taps do not spread along, such as a picture's channels, become part of a
  -- row.
  local x = #own
  while x > 1 and widths[x] == 1 do
    x = x - 1
  end
  local step, last, span = common.span(own, x + 1), math.max(x - 2, 0), common.span
  local rows = { own[x - 1] or 1, widths[x - 1] or 1, shape[x - 1] or 1 }
  local sums = internal.ops.correlate(
    a:reshape { span(own, 1, last), rows[1], own[x] * step },
    taps:reshape { span(widths, 1, last), rows[2], widths[x] },
    planes_of(a, shape, own, last),
    planes_of(a, widths, own, last),
    { rows = rows[3], row_length = shape[x] * step, stride = step }
  )
  return sums:reshape(shape)
end
correlate = common.with_rule("correlate", correlate)

---@param a clcore.Array
---@param taps clcore.Array
---@return clcore.Array
local function correlate_any(a, taps)
  if internal.is_complex(a, taps) then
    local function with(part)
      if not internal.is_complex(a) then return correlate_any(a, part) end
      return A.complex(correlate_any(a:real(), part), correlate_any(a:imag(), part))
    end
    if not internal.is_complex(taps) then return with(taps) end
    local real, imaginary = with(taps:real()), with(taps:imag())
    return A.complex(real:real() - imaginary:imag(), real:imag() + imaginary:real())
  end
  local result = common.promote(a.type, taps.type)
  local computed = result == "bool" and "uint" or common.widened(result)
  return correlate(a:astype(computed), taps:astype(computed)):astype(result)
end

---Convolves with taps of as many axes. `mode` is `full` (the default), `same` or `valid`.
---`boundary`, a mode of `pad`, says what lies beyond the edges.
---@param a clcore.ArrayLike
---@param taps clcore.ArrayLike
---@param mode? string
---@param boundary? string
---@return clcore.Array
function F.convolve(a, taps, mode, boundary)
  mode = common.choice(mode, "the mode", "full same valid")
  boundary = common.choice(boundary, "the boundary", PAD_MODES)
  if a.ndim ~= taps.ndim or a.ndim == 0 or a.count == 0 or taps.count == 0 then
    local message =
      "needs two arrays with as many axes, none of them empty; got the shapes %s and %s"
    internal.refuse(message, a, taps)
  end
  local widths, is_longer, is_shorter = {}, false, false
  for axis, k in ipairs(taps.shape) do
    is_longer, is_shorter = is_longer or k > a.shape[axis], is_shorter or k < a.shape[axis]
    widths[axis] = mode == "full" and { k - 1, k - 1 } or { k // 2, (k - 1) // 2 }
  end
  if mode == "valid" and is_longer and is_shorter then
    local message = "in the mode 'valid', one must fit inside the other; got the shapes %s and %s"
    internal.refuse(message, a, taps)
  end
  if mode == "full" and boundary == "constant" and taps.count > a.count then
    return taps:convolve(a)
  end
  local function convolve(x, y)
    if mode ~= "valid" then return correlate_any(x:pad(widths, boundary), y:flip()) end
    return is_longer and correlate_any(y, x:flip()) or correlate_any(x, y:flip())
  end
  local is_mixed = exact.is_rounded(a, taps) or exact.is_rounded(taps, a)
  if not is_mixed or internal.is_complex(a, taps) then return convolve(a, taps) end
  return exact.bilinear(convolve, a, taps)
end

---Where the middle of each new element lies among the old, in units of `1 / (2 * length)`.
---@param a clcore.Array
---@param axis integer
---@param length integer
---@return clcore.Array
local function middles(a, axis, length)
  local places = common.count_up(a, length)
  return (2 * places + 1) * a.shape[axis]
end

---The old elements on either side of each new one, and the weight of the second.
---@param a clcore.Array of floats
---@param axis integer
---@param length integer
---@return clcore.Array low, clcore.Array high, clcore.Array weight
local function neighbours(a, axis, length)
  local unit = 2 * length
  local place = (middles(a, axis, length) - length):clip(0, (a.shape[axis] - 1) * unit)
  local low, weight = place // unit, (place % unit):astype(common.real_type(a.type)) / unit
  local high = low + weight:gt(0)
  A.eval(low, high, weight)
  return low, high, weight:reshape(common.count_up(a, length, a.ndim - axis).shape)
end

---Large integers stay as they are in `whole`, and `a` has only how far the result is from those.
---@param a clcore.Array
---@param whole clcore.Array?
---@param axis integer
---@param length integer
---@return clcore.Array, clcore.Array?
local function resize(a, whole, axis, length)
  local low, high, weight = neighbours(a, axis, length)
  local first, second = common.gather(a, low, axis), common.gather(a, high, axis)
  local mixed = first * (1 - weight) + second * weight
  mixed = common.with_derivative_of(A.where(first:eq(second), first, mixed), mixed)
  if not whole then return mixed end
  local is_first = weight:lt(0.5)
  first, second = common.gather(whole, low, axis), common.gather(whole, high, axis)
  local rise = internal.apply(second, first, "subtract", a.type)
  return mixed + rise * A.where(is_first, weight, weight - 1), A.where(is_first, first, second)
end

---The array at another size, of the same type. Axes past those of `shape` stay as they are.
---`method` is `linear` (the default) or `nearest`. Elements are cells, and the outer edges of old
---and new meet.
---@param a clcore.ArrayLike
---@param shape clcore.Shape
---@param method? string
---@return clcore.Array
function F.resample(a, shape, method)
  local is_linear = common.choice(method, "the method", "linear nearest") == "linear"
  local like = common.zeros(a, shape, "bool")
  if like.ndim > a.ndim or a.count == 0 then
    internal.refuse("an array of shape %s cannot be resampled to %s", a, like)
  end
  a = a:copy()
  local result = is_linear and common.at_least_float(a) or a
  local whole = exact.has_large(a, result) and a or nil ---@type clcore.Array?
  if whole then
    result = common.zeros(a, a.shape, internal.has_double(a) and "double" or "float")
  end
  for axis = like.ndim, 1, -1 do
    local length = like.shape[axis]
    if length ~= a.shape[axis] and is_linear then
      result, whole = resize(result, whole, axis, length)
    elseif length ~= a.shape[axis] then
      result = common.gather(result, (middles(a, axis, length) // (2 * length)):eval(), axis)
    end
  end
  if not is_linear or not common.is_whole(a) then return result:astype(a.type) end
  -- Halves are rounded away from zero.
  if not whole then return (result + result:sign() / 2):trunc():astype(a.type) end
  local steps = A.where((whole + result):lt(0), (result - 0.5):ceil(), (result + 0.5):floor())
  return whole + steps:astype("long"):astype(a.type)
end

return F
