-- The norms of clcore.nn.
local A, internal, use = ...

local common, operands = use "common", use "nn/operands"
local KEEP = common.KEEP

---@class clcore.nn
local nn = {}

---@class clcore.NormOptions
---@field weight? clcore.ArrayLike Multiplies each channel of the result.
---@field bias? clcore.ArrayLike Is then added to it.
---@field eps? number Is added to the variance; 1e-5 by default, or the type's own in `rms_norm`.

---@class clcore.BatchNormOptions
---@field weight? clcore.ArrayLike Multiplies each channel of the result.
---@field bias? clcore.ArrayLike Is then added to it.
---@field eps? number Is added to the variance; 1e-5 by default.
---@field running_mean? clcore.Array Each channel's mean over earlier batches.
---@field running_var? clcore.Array Each channel's variance over earlier batches.
---@field training? boolean Uses the batch's own statistics, and moves those two towards them.
---@field momentum? number How far they move; 0.1 by default.

---Applies the weight and the bias to what `normalise` makes of `x` in its computed type.
---@param x clcore.Array
---@param options clcore.NormOptions|clcore.BatchNormOptions
---@param normalise fun(x: clcore.Array, eps: number): clcore.Array
---@return clcore.Array
local function normalised(x, options, normalise)
  local channels = x.shape[common.axis_or_last(x)]
  -- As in PyTorch, weights that are kept in float leave the result as narrow as x.
  local result, wide = operands.floats(x)
  local weight, bias = options.weight, options.bias
  weight, bias =
    operands.converted(common.widened(operands.result_type(x, weight, bias)), weight, bias)
  operands.check_vector(weight, "the weight", channels)
  operands.check_vector(bias, "the bias", channels)
  local y = normalise(wide, operands.amount(options.eps, "eps", 1e-5))
  y = weight and y * weight or y
  return (operands.converted(result, bias and y + bias or y))
end

---@param x clcore.Array
---@param axis? integer the last by default
---@return clcore.Array
local function mean(x, axis)
  axis = axis or x.ndim
  return x:sum(axis, KEEP) / common.count_along(x, axis)
end

---@param x clcore.Array
---@return clcore.Array
local function column_mean(x) return mean(x, 1) end

---@param x clcore.Array
---@param mean_of fun(x: clcore.Array): clcore.Array
---@param eps number
---@return clcore.Array standard, clcore.Array mean, clcore.Array variance
local function standardise(x, mean_of, eps)
  local centre = mean_of(x)
  local deviations = x - centre
  local variance = mean_of(deviations:square())
  return deviations * (1 / (variance + eps):sqrt()), centre, variance
end

---Gives each row of the last axis a mean of 0 and a variance of 1.
---@param x clcore.ArrayLike
---@param options? clcore.NormOptions
---@return clcore.Array
function nn.layer_norm(x, options)
  return normalised(x, options or {}, function(wide, eps) return (standardise(wide, mean, eps)) end)
end

---Divides each row of the last axis by its root mean square.
---@param x clcore.ArrayLike
---@param options? clcore.NormOptions
---@return clcore.Array
function nn.rms_norm(x, options)
  return normalised(x, options or {}, function(wide, eps)
    eps = (options or {}).eps and eps or A.finfo(wide).eps
    return wide * (1 / (mean(wide:square()) + eps):sqrt())
  end)
end

---Splits the channels of `{ batch, ..., channels }` into `num_groups`, and gives each group of each
---item a mean of 0 and a variance of 1.
---@param x clcore.ArrayLike
---@param num_groups? integer
---@param options? clcore.NormOptions
---@return clcore.Array
function nn.group_norm(x, num_groups, options)
  local shape = x.shape
  if not num_groups then internal.refuse "needs num_groups" end
  if #shape < 2 or num_groups < 1 or shape[#shape] % num_groups ~= 0 then
    local message =
      "needs the shape {batch, ..., channels} with %d equal groups of channels, got %s"
    internal.refuse(message, num_groups, x)
  end
  return normalised(x, options or {}, function(wide, eps)
    local places, channels = common.span(shape, 2, #shape - 1), shape[#shape] // num_groups
    local by_group, rows = { #x, 1, num_groups, channels }, { #x, places, shape[#shape] }
    -- A group may have only a few channels, so the large passes go along them all.
    local function group_mean(a)
      local means = mean(mean(a, 2):reshape(by_group), 4)
      return means:broadcast_to(by_group):reshape { #x, 1, rows[3] }
    end
    return standardise(wide:reshape(rows), group_mean, eps):reshape(shape)
  end)
end

---@param running clcore.Array
---@param latest clcore.Array
---@param momentum number
local function follow(running, latest, momentum)
  local target = A.stop_gradient(latest):flatten()
  running[{}] = (A.stop_gradient(running) * (1 - momentum) + target * momentum):astype(running.type)
end

---Gives each channel of `{ batch, ..., channels }` a mean of 0 and a variance of 1: by
---`running_mean` and `running_var`, or else by those of the batch.
---@param x clcore.ArrayLike
---@param options? clcore.BatchNormOptions
---@return clcore.Array
function nn.batch_norm(x, options)
  options = options or {}
  local running_mean, running_var = options.running_mean, options.running_var
  local momentum = operands.amount(options.momentum, "momentum", 0.1, 1)
  if x.ndim < 2 then internal.refuse("needs the shape {batch, ..., channels}, got %s", x) end
  if (running_mean == nil) ~= (running_var == nil) then
    internal.refuse "needs both running_mean and running_var, or neither"
  end
  local count, channels = common.span(x.shape, 1, x.ndim - 1), x.shape[x.ndim]
  operands.check_vector(running_mean, "running_mean", channels)
  operands.check_vector(running_var, "running_var", channels)
  return normalised(x, options, function(wide, eps)
    if running_mean and running_var and not options.training then
      return (wide - running_mean) * (1 / (running_var:astype(wide.type) + eps):sqrt())
    end
    if count == 1 then internal.refuse("needs more than one value in each channel, got %s", x) end
    local y, centre, variance = standardise(wide:reshape { count, channels }, column_mean, eps)
    if running_mean and running_var and count > 0 then
      for _, running in ipairs { running_mean, running_var } do
        internal.writable(running)
        if common.is_whole(running) then internal.refuse "the running statistics must be floats" end
      end
      follow(running_mean, centre, momentum)
      follow(running_var, variance * (count / (count - 1)), momentum)
    end
    return y:reshape(x.shape)
  end)
end

return nn
