-- The convolutions of clcore.nn. A convolution, its transpose and the gradient for its weights are
-- each other's derivatives, and all are array/networks/convolution.c. Here every array has one type
-- and three axes of space. Weights are { groups, taps, channels, n }, for a group's channels and
-- results.
local A, internal, use = ...

local common, operands = use "common", use "nn/operands"
local for_each_axis, span, unpack = operands.for_each_axis, common.span, table.unpack

local MOST_SUMMED_TAPS, LONGEST_AXIS, OUTSIDE = 64, 1 << 29, -(1 << 30)

---@class clcore.nn
local nn = {}

---@class clcore.ConvOptions
---@field bias? clcore.ArrayLike One for each channel of the result.
---@field stride? integer|integer[] Between windows; 1 by default.
---@field padding? integer|integer[]|string Zeros before and after each axis, or `same` or `valid`.
---@field dilation? integer|integer[] Between a window's elements; 1 by default.
---@field groups? integer Splits the channels into so many separate convolutions.

---@class clcore.ConvTransposeOptions
---@field bias? clcore.ArrayLike One for each channel of the result.
---@field stride? integer|integer[] Between the places that the elements of `x` go to.
---@field padding? integer|integer[] Cut from both ends of each axis of the result.
---@field output_padding? integer|integer[] Added at the end of each axis.
---@field dilation? integer|integer[] Between a window's elements; 1 by default.
---@field groups? integer Splits the channels into so many separate convolutions.

---Of the convolution, also where its transpose is wanted. Each list is for z, y and x.
---@class (private) clcore.ConvGeometry
---@field lengths integer[] of the input
---@field counts integer[] of the result
---@field sizes integer[] of a window
---@field strides integer[]
---@field before integer[] the padding
---@field dilations integer[]
---@field groups integer

---@param geometry clcore.ConvGeometry
---@return integer[][] offsets for each tap: x, y, z and 0
local function offsets_of(geometry)
  local all, sizes, steps, before = {}, geometry.sizes, geometry.dilations, geometry.before
  for z = 0, sizes[1] - 1 do
    for y = 0, sizes[2] - 1 do
      for x = 0, sizes[3] - 1 do
        all[#all + 1] =
          { x * steps[3] - before[3], y * steps[2] - before[2], z * steps[1] - before[1], 0 }
      end
    end
  end
  return all
end

---Whether each channel is convolved alone, which a product of matrices does badly.
---@param x clcore.Array
---@param groups integer
---@param taps integer
---@return boolean
local function is_depthwise(x, groups, taps)
  return groups > 1 and x.shape[5] == groups and taps <= MOST_SUMMED_TAPS
end

---What each tap sees of `x`, with a last axis of 1. These are lazy, and fuse with their sum.
---@param x clcore.Array
---@param offsets integer[][]
---@param counts integer[]
---@param strides integer[]
---@return table<integer, clcore.Array> with none for a tap that is always outside
local function shifted(x, offsets, counts, strides)
  local widths, all = { { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 } }, {}
  for _, offset in ipairs(offsets) do
    for axis = 1, offset[1] == OUTSIDE and 0 or 3 do
      local width, first = widths[axis + 1], offset[4 - axis]
      local past = first + (counts[axis] - 1) * strides[axis] + 1 - x.shape[axis + 1]
      width[1], width[2] = math.max(width[1], -first), math.max(width[2], past)
    end
  end
  x = x:pad(widths):eval()
  for tap, offset in ipairs(offsets) do
    local key = { common.WHOLE }
    for axis = 1, 3 do
      local first = offset[4 - axis] + widths[axis + 1][1] + 1
      key[axis + 1] = { first, first + (counts[axis] - 1) * strides[axis], strides[axis] }
    end
    all[tap] = offset[1] ~= OUTSIDE and internal.slice(x, key):expand_dims(-1) or nil
  end
  return all
end

---The kernel takes several results along its last axis, so a single one is computed twice.
---@param x clcore.Array
---@param phases integer[][][]
---@param other clcore.Array whose last axis is `n`
---@param attributes table
---@return clcore.Array
local function multiply_windows(x, phases, other, attributes)
  local is_single = other.shape[other.ndim] == 1
  other = is_single and other:broadcast_to(common.ending(other.shape, 1, 2)) or other
  local offsets = internal.as_table(common.constant(x, phases, "int"))
  local sums = internal.ops.convolution(x, offsets, other, attributes)
  return is_single and common.slice(sums, sums.ndim, { 1, 1 }) or sums
end

---@param x clcore.Array
---@param phases integer[][][] the offsets of each
---@param weights clcore.Array { phases, groups, taps, channels, n }
---@param counts integer[]
---@param strides integer[]
---@return clcore.Array { phases, positions, channels }
local function sum_windows(x, phases, weights, counts, strides)
  local _, groups, taps, channels, n = unpack(weights.shape)
  local shape = { #phases, #x * span(counts), groups * n }
  if x.count == 0 or weights.count == 0 then return common.zeros(x, shape) end
  if not is_depthwise(x, groups, #phases * taps) then
    local sums = multiply_windows(
      x,
      phases,
      weights:reshape { #phases, groups, taps * channels, n },
      { counts = counts, strides = strides, groups = groups }
    )
    return (groups > 1 and sums:moveaxis(2, 6) or sums):reshape(shape)
  end
  local sums, wide = {}, common.widened(x.type)
  -- Not a view, so that each tap's weights are consecutive, as the channels are.
  weights = (weights:moveaxis(2, 4):squeeze(3):astype(wide) * 1):eval()
  for phase, offsets in ipairs(phases) do
    local seen = shifted(x, offsets, counts, strides)
    local sum = common.zeros(x, { #x, counts[1], counts[2], counts[3], groups, n }, wide)
    for tap = 1, #seen do
      sum = sum + seen[tap] * internal.slice(weights, { phase, tap })
    end
    sums[phase] = sum:astype(x.type)
  end
  return A.stack(sums):reshape(shape)
end

---@param x clcore.Array
---@param weights clcore.Array
---@param geometry clcore.ConvGeometry
---@return clcore.Array
local function convolve(x, weights, geometry)
  local counts = geometry.counts
  local sums =
    sum_windows(x, { offsets_of(geometry) }, weights:expand_dims(1), counts, geometry.strides)
  return sums:reshape { #x, counts[1], counts[2], counts[3], geometry.groups * weights.shape[4] }
end

---The results whose positions leave one remainder by the strides are a phase. Each phase is a plain
---convolution of `g` with some of the taps.
---@param g clcore.Array
---@param weights clcore.Array
---@param geometry clcore.ConvGeometry
---@return clcore.Array
local function transpose(g, weights, geometry)
  local periods, counts, phases, chosen, most = {}, {}, {}, {}, 1
  local groups, taps, channels, n = unpack(weights.shape)
  for axis, length in ipairs(geometry.lengths) do
    periods[axis] = math.min(geometry.strides[axis], length)
    counts[axis] = -(-length // geometry.strides[axis])
  end
  if span(counts) == 0 then
    return common.zeros(g, { #g, unpack(common.ending(geometry.lengths, 0, groups * channels)) })
  end
  for phase = 1, span(periods) do
    phases[phase], chosen[phase] = {}, {}
  end
  for tap, offset in ipairs(offsets_of(geometry)) do
    local phase, back, is_used = 0, { 0, 0, 0, 0 }, true
    for axis, stride in ipairs(geometry.strides) do
      local rest = offset[4 - axis] % stride
      phase, is_used = phase * periods[axis] + rest, is_used and rest < periods[axis]
      back[4 - axis] = -(offset[4 - axis] // stride)
    end
    if is_used then
      table.insert(phases[phase + 1], back)
      table.insert(chosen[phase + 1], tap - 1)
      most = math.max(most, #chosen[phase + 1])
    end
  end
  -- A phase with fewer taps gets more, whose weights are zeros.
  for phase, list in ipairs(chosen) do
    for i = #list + 1, most do
      list[i], phases[phase][i] = taps, { OUTSIDE, 0, 0, 0 }
    end
  end
  local padded = A.concatenate({ weights, common.zeros(g, { groups, 1, channels, n }) }, 2)
  local picked = internal.gather(padded:moveaxis(2, 1), common.constant(g, chosen, "long"))
  local sums = sum_windows(g, phases, picked:transpose { 1, 3, 2, 5, 4 }, counts, { 1, 1, 1 })
  local p, c, key = periods, counts, { common.WHOLE }
  for axis, length in ipairs(geometry.lengths) do
    key[axis + 1] = { 1, length }
  end
  local joined = sums
    :reshape({ p[1], p[2], p[3], #g, c[1], c[2], c[3], groups * channels })
    :transpose({ 4, 5, 1, 6, 2, 7, 3, 8 })
    :reshape { #g, c[1] * p[1], c[2] * p[2], c[3] * p[3], groups * channels }
  return internal.slice(joined, key)
end

---@param x clcore.Array
---@param g clcore.Array
---@param geometry clcore.ConvGeometry
---@return clcore.Array
local function for_weights(x, g, geometry)
  local offsets, counts, groups = offsets_of(geometry), geometry.counts, geometry.groups
  local shape = { groups, #offsets, x.shape[5] // groups, g.shape[5] // groups }
  if x.count == 0 or g.count == 0 then return common.zeros(x, shape) end
  if is_depthwise(x, groups, #offsets) then
    local sums = {}
    local grouped = g:astype(common.widened(g.type))
      :reshape(common.ending(g.shape, 1, groups, shape[4]))
    for tap, seen in ipairs(shifted(x, offsets, counts, geometry.strides)) do
      sums[tap] = (seen * grouped):sum { 1, 2, 3, 4 }
    end
    return A.stack(sums, 2):astype(x.type):reshape(shape)
  end
  local sums = multiply_windows(
    x,
    { offsets },
    g:reshape { #x * span(counts), groups, shape[4] },
    { counts = counts, strides = geometry.strides, groups = groups, for_weights = true }
  )
  return sums:reshape(shape)
end

convolve = operands.with_rule(
  "conv",
  convolve,
  function(call, g)
    return call.wants[1] and transpose(g, call[2], call[3]),
      call.wants[2] and for_weights(call[1], g, call[3])
  end
)

transpose = operands.with_rule(
  "conv_transpose",
  transpose,
  function(call, g)
    return call.wants[1] and convolve(g, call[2], call[3]),
      call.wants[2] and for_weights(g, call[1], call[3])
  end
)

for_weights = operands.with_rule(
  "conv",
  for_weights,
  function(call, g)
    return call.wants[1] and transpose(call[2], g, call[3]),
      call.wants[2] and convolve(call[1], g, call[3])
  end
)

---@param list integer[]
---@param filler integer
---@return integer[] with three items
local function in_space(list, filler)
  return table.move(list, 1, #list, 4 - #list, { filler, filler })
end

---@param x clcore.Array
---@param weight clcore.Array
---@param options table
---@param is_transposed boolean
---@return clcore.ConvGeometry
local function read_geometry(x, weight, options, is_transposed)
  local rank, padding = weight.ndim - 2, options.padding
  local sizes = { unpack(weight.shape, 3) }
  local given = { unpack(x.shape, x.ndim - rank, x.ndim - 1) }
  local strides = for_each_axis(options.stride, "stride", rank, 1)
  local dilations = for_each_axis(options.dilation, "dilation", rank, 1)
  local extra = for_each_axis(options.output_padding, "output_padding", rank, 0)
  local is_named = type(padding) == "string" and not is_transposed
  local is_same = is_named and common.choice(padding, "the padding", "valid same") == "same"
  local before, found = for_each_axis(not is_named and padding, "padding", rank, 0), {}
  for axis, length in ipairs(given) do
    local reach, stride = (sizes[axis] - 1) * dilations[axis], strides[axis]
    if is_same and stride > 1 then internal.refuse "the padding 'same' needs a stride of 1" end
    if extra[axis] >= math.max(stride, dilations[axis]) then
      internal.refuse "output_padding must be less than the stride or the dilation"
    end
    before[axis] = is_same and reach // 2 or before[axis]
    found[axis] = is_transposed
        and (length - 1) * stride - 2 * before[axis] + reach + extra[axis] + 1
      or is_same and length
      or (length + 2 * before[axis] - reach - 1) // stride + 1
    if sizes[axis] < 1 or found[axis] < 1 then
      internal.refuse("there is no result for the shape %s with the weight %s", x, weight)
    elseif math.max(reach, length, found[axis]) > LONGEST_AXIS then
      internal.refuse "an axis, and a dilated window, may be at most 2^29 long"
    end
  end
  return {
    lengths = in_space(is_transposed and found or given, 1),
    counts = in_space(is_transposed and given or found, 1),
    sizes = in_space(sizes, 1),
    strides = in_space(strides, 1),
    before = in_space(before, 0),
    dilations = in_space(dilations, 1),
    groups = options.groups or 1,
  }
end

---@param x clcore.Array
---@param weight clcore.Array
---@param options table
---@param is_transposed boolean
---@return clcore.Array
local function layer(x, weight, options, is_transposed)
  local bias = options.bias
  local result = operands.result_type(x, weight, bias)
  local rank, groups, rows, columns = weight.ndim - 2, options.groups or 1, unpack(weight.shape)
  local layout = is_transposed and "{in, out / groups, ...}" or "{out, in / groups, ...}"
  if groups < 1 then internal.refuse("groups must be at least 1, got %d", groups) end
  if
    rank < 1
    or rank > 3
    or x.ndim ~= rank + 2 and x.ndim ~= rank + 1
    or rows % groups ~= 0
    or x.shape[x.ndim] ~= (is_transposed and rows or columns * groups)
  then
    local message = "needs the shapes {batch, ..., in} and %s, with 1 to 3 axes for the dots; "
      .. "got %s and %s, and groups = %d"
    internal.refuse(message, layout, x, weight, groups)
  end
  local geometry = read_geometry(x, weight, options, is_transposed)
  local from = is_transposed and geometry.counts or geometry.lengths
  local to = is_transposed and geometry.lengths or geometry.counts
  local batch, channels =
    x.ndim == rank + 2 and #x or nil, is_transposed and columns * groups or rows
  operands.check_vector(bias, "the bias", channels)
  local taps =
    weight:astype(result):reshape { groups, rows // groups, columns, span(geometry.sizes) }
  local y = (is_transposed and transpose or convolve)(
    x:astype(result):reshape { batch or 1, from[1], from[2], from[3], x.shape[x.ndim] },
    taps:transpose { 1, 4, 3, 2 },
    geometry
  )
  local shape = common.ending(table.move(to, 4 - rank, 3, batch and 2 or 1, { batch }), 0, channels)
  return (bias and y + bias:astype(result) or y):reshape(shape)
end

---Convolves `{ batch, ..., in }` along its 1 to 3 middle axes. `weight` is
---`{ out, in / groups, ... }`, and is not flipped. The batch's axis may be absent.
---@param x clcore.ArrayLike
---@param weight clcore.ArrayLike
---@param options? clcore.ConvOptions
---@return clcore.Array
function nn.conv(x, weight, options) return layer(x, weight, options or {}, false) end

---The transpose of `conv`, which enlarges by the stride. `weight` is `{ in, out / groups, ... }`.
---@param x clcore.ArrayLike
---@param weight clcore.ArrayLike
---@param options? clcore.ConvTransposeOptions
---@return clcore.Array
function nn.conv_transpose(x, weight, options) return layer(x, weight, options or {}, true) end

return nn
