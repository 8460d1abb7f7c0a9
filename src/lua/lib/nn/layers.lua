-- The layers of clcore.nn that are a line or two of array code.
local A, internal, use = ...

local common, operands = use "common", use "nn/operands"

---@class clcore.nn
local nn = {}

---@class clcore.RopeOptions
---@field interleaved? boolean Must be given: whether a pair is neighbours, or half a row apart.
---@field offset? integer How many positions come before the first; 0 by default.
---@field base? number 10,000 by default.

---`x` times the transpose of `weight`, which is `{ out, in }`, plus `bias`.
---@param x clcore.ArrayLike
---@param weight clcore.ArrayLike
---@param bias? clcore.ArrayLike
---@return clcore.Array
function nn.linear(x, weight, bias)
  local result = operands.result_type(x, weight, bias)
  if weight.ndim ~= 2 or x.shape[x.ndim] ~= weight.shape[2] then
    internal.refuse("needs the shapes {..., in} and {out, in}, got %s and %s", x, weight)
  end
  operands.check_vector(bias, "the bias", #weight)
  x, weight, bias = operands.converted(result, x, weight, bias)
  local product = x:matmul(weight.T)
  return bias and product + bias or product
end

---Sets each element to 0 with the chance `p`, 0.5 by default, and scales the others to keep the
---mean. If `training` is false it gives `x`.
---@param x clcore.ArrayLike
---@param p? number
---@param training? boolean
---@return clcore.Array
function nn.dropout(x, p, training)
  local result, wide = operands.floats(x)
  p = operands.amount(p, "p", 0.5, 1)
  if p == 0 or training == false then return x:astype(result) end
  local is_kept = A.random(x.shape, { context = x.context }):ge(p)
  return A.where(is_kept, wide * (p < 1 and 1 / (1 - p) or 0), 0):astype(result)
end

---A row for each item of the batch. It has the channels first, as PyTorch's has, so that published
---weights fit it.
---@param x clcore.ArrayLike
---@return clcore.Array
function nn.flatten(x)
  if x.ndim < 2 then internal.refuse("needs the shape {batch, ..., channels}, got %s", x) end
  return x:moveaxis(-1, 2):reshape { #x, common.span(x.shape, 2) }
end

---Rotary position embedding of `{ ..., length, width }`: turns each pair of a row's elements by an
---angle that grows with the row's position.
---@param x clcore.ArrayLike
---@param options clcore.RopeOptions
---@return clcore.Array
function nn.rope(x, options)
  local result, wide = operands.floats(x)
  local shape, base = x.shape, options.base or 10000
  if options.interleaved == nil then
    internal.refuse "needs the option interleaved, since models pair the elements in both ways"
  end
  if #shape < 2 or shape[#shape] % 2 == 1 then
    internal.refuse("needs the shape {..., length, width} with an even width, got %s", x)
  end
  if base <= 0 then internal.refuse("the base must be positive, got %g", base) end
  local length, half, speeds = shape[#shape - 1], shape[#shape] // 2, {}
  for i = 1, half do
    speeds[i] = base ^ ((1 - i) / half)
  end
  local positions = (common.count_up(x, length, 1) + (options.offset or 0)):astype(wide.type)
  local angles, axis = positions * common.constant(wide, speeds), options.interleaved and -1 or -2
  local pairs_shape = options.interleaved and common.ending(shape, 1, half, 2)
    or common.ending(shape, 1, 2, half)
  local paired = wide:reshape(pairs_shape)
  local signs = common.constant(wide, options.interleaved and { -1, 1 } or { { -1 }, { 1 } })
  local turned = paired * angles:cos():expand_dims(axis)
    + paired:flip(axis) * (angles:sin():expand_dims(axis) * signs)
  return turned:reshape(shape):astype(result)
end

return nn
