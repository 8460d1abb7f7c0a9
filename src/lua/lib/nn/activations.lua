-- The activation functions of clcore.nn.
local A, _, use = ...

local common, operands = use "common", use "nn/operands"
local floats, KEEP = operands.floats, common.KEEP

---Layers, losses and optimisers, as `torch.nn.functional` has them. Activations have their channels
---last, and weights have PyTorch's layout.
---@class clcore.nn
local nn = {}

---@class clcore.GeluOptions
---@field approximate? string `tanh` for the formula that GPT-2 uses; `none` by default.

local sigmoid = operands.with_rule(
  "sigmoid",
  function(x) return 1 / (1 + x:negative():exp()) end,
  function(call, g) return g * call.results[1] * (1 - call.results[1]) end
)

---@param x clcore.Array
---@param axis integer
---@return clcore.Array
local function centred(x, axis) return x.count > 0 and x - x:max(axis, KEEP) or x end

local softmax = operands.with_rule("softmax", function(x, axis)
  local powers = centred(x, axis):exp()
  return powers / powers:sum(axis, KEEP)
end, function(call, g)
  local y = call.results[1]
  return y * (g - (g * y):sum(call[2], KEEP))
end)

local log_softmax = operands.with_rule("log_softmax", function(x, axis)
  x = centred(x, axis)
  return x - x:exp():sum(axis, KEEP):log()
end, function(call, g) return g - call.results[1]:exp() * g:sum(call[2], KEEP) end)

---`x` where it is positive, and 0 elsewhere.
---@param x clcore.ArrayLike
---@return clcore.Array
function nn.relu(x)
  floats(x)
  return A.where(x:le(0), 0, x)
end

---`x` where it is positive, and elsewhere that times `negative_slope`, which is 0.01 by default.
---@param x clcore.ArrayLike
---@param negative_slope? number
---@return clcore.Array
function nn.leaky_relu(x, negative_slope)
  local result, wide = floats(x)
  return A.where(wide:gt(0), wide, wide * (negative_slope or 0.01)):astype(result)
end

---`x` times the normal distribution function of `x`.
---@param x clcore.ArrayLike
---@param options? clcore.GeluOptions
---@return clcore.Array
function nn.gelu(x, options)
  local result, wide = floats(x)
  local is_exact = common.choice((options or {}).approximate, "approximate", "none tanh") == "none"
  local odd = is_exact and (wide * math.sqrt(0.5)):erf()
    or (math.sqrt(2 / math.pi) * (wide + 0.044715 * wide * wide * wide)):tanh()
  return (0.5 * wide * (1 + odd)):astype(result)
end

---`1 / (1 + exp(-x))`
---@param x clcore.ArrayLike
---@return clcore.Array
function nn.sigmoid(x)
  local result, wide = floats(x)
  return sigmoid(wide):astype(result)
end

---`x * sigmoid(x)`
---@param x clcore.ArrayLike
---@return clcore.Array
function nn.silu(x)
  local result, wide = floats(x)
  return (wide * sigmoid(wide)):astype(result)
end

---`log(1 + exp(beta * x)) / beta`, or just `x` where `beta * x` is above `threshold`. By default
---those are 1 and 20.
---@param x clcore.ArrayLike
---@param beta? number
---@param threshold? number
---@return clcore.Array
function nn.softplus(x, beta, threshold)
  local result, wide = floats(x)
  local scaled = wide * (beta or 1)
  return A.where(scaled:gt(threshold or 20), wide, scaled:exp():log1p() / (beta or 1))
    :astype(result)
end

---`exp(x)`, scaled to a sum of 1 along an axis, which is the last by default.
---@param x clcore.ArrayLike
---@param axis? clcore.Axis
---@return clcore.Array
function nn.softmax(x, axis)
  local result, wide = floats(x)
  return softmax(wide, common.axis_or_last(x, axis)):astype(result)
end

---The logarithm of `softmax`, which stays exact where that would be 0.
---@param x clcore.ArrayLike
---@param axis? clcore.Axis
---@return clcore.Array
function nn.log_softmax(x, axis)
  local result, wide = floats(x)
  return log_softmax(wide, common.axis_or_last(x, axis)):astype(result)
end

return nn
