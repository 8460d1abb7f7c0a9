-- The losses of clcore.nn.
local A, internal, use = ...

local activations, common, operands = use "nn/activations", use "common", use "nn/operands"

---@class clcore.nn
local nn = {}

---@class clcore.CrossEntropyOptions
---@field reduction? string `mean` (the default), `sum`, or `none` for an array of each loss.
---@field weight? clcore.ArrayLike One for each class.
---@field ignore_index? integer A label that adds nothing, such as that of padding.
---@field label_smoothing? number The share of each label that is spread over all classes.

---@class clcore.BinaryCrossEntropyOptions
---@field reduction? string `mean` (the default), `sum`, or `none` for an array of each loss.
---@field weight? clcore.ArrayLike Multiplies each loss.
---@field pos_weight? clcore.ArrayLike Multiplies the loss of the positive examples.

---@param losses clcore.Array
---@param total clcore.Array|integer what their mean divides by
---@param reduction string?
---@param result clcore.ArrayType
---@return any
local function reduced(losses, total, reduction, result)
  reduction = common.choice(reduction, "reduction", "mean sum none")
  if reduction == "none" then return losses:astype(result) end
  local sum = losses:flatten():sum(1)
  return common.single((reduction == "mean" and sum / total or sum):astype(result))
end

---@param labels clcore.Array longs
---@param classes integer
---@param ignored integer?
local function check_labels(labels, classes, ignored)
  local is_wrong = labels:lt(1) | labels:gt(classes)
  is_wrong = ignored and is_wrong & labels:ne(ignored) or is_wrong
  if is_wrong:any() then
    internal.refuse("labels count from 1 to %d, got %d", classes, labels[is_wrong][1])
  end
end

---The negative logarithm of the chance that the softmax of `logits`, `{ ..., classes }`, gives to
---each label. Labels count from 1, or are floats in the shape of `logits` with the chance of each
---class. It waits for the device, to check them.
---@param logits clcore.ArrayLike
---@param labels clcore.Array|integer|table
---@param options? clcore.CrossEntropyOptions
---@return any
function nn.cross_entropy(logits, labels, options)
  options, labels =
    options or {},
    internal.is_array(labels) and labels or A.array(labels, { context = logits.context })
  ---@cast labels clcore.Array
  local result, wide, weight = operands.floats(logits, options.weight)
  local last = common.axis_or_last(logits)
  local classes, rows = logits.shape[last], common.span(logits.shape, 1, last - 1)
  local smoothing = operands.amount(options.label_smoothing, "label_smoothing", 0, 1)
  local has_chances = not common.is_whole(labels) and labels.ndim == last
  local wanted = has_chances and logits.shape or common.ending(logits.shape, 1)
  local fits = table.concat(wanted, " ") == table.concat(labels.shape, " ")
  if not fits or not (has_chances or common.is_whole(labels) or rows == 0) then
    internal.refuse(
      "needs an integer label for each row of the logits %s, or a float for each; got %s of %s",
      logits,
      labels,
      labels.type
    )
  end
  operands.check_vector(weight, "the weight", classes)
  local terms = activations.log_softmax(wide):negative()
  terms = weight and terms * weight or terms
  if has_chances then
    if options.ignore_index then internal.refuse "ignore_index needs integer labels" end
    local chances = select(2, operands.floats(labels)) * (1 - smoothing) + smoothing / classes
    return reduced((terms * chances):sum(last), rows, options.reduction, result)
  end

  labels = labels:astype "long"
  check_labels(labels, classes, options.ignore_index)
  local counts = options.ignore_index and labels:ne(options.ignore_index)
  local is_label = labels:expand_dims(-1):eq(common.count_up(logits, classes) + 1)
  local losses = A.where(is_label, terms, 0):sum(last)
  if smoothing > 0 then
    losses = losses * (1 - smoothing) + terms:sum(last) * (smoothing / classes)
  end
  local total = weight and A.where(is_label, weight, 0):sum(last)
  if counts then
    losses, total = A.where(counts, losses, 0), A.where(counts, total or losses:ones_like(), 0)
  end
  return reduced(losses, total and total:flatten():sum(1) or rows, options.reduction, result)
end

-- -log(sigmoid(x)), whose parts have kinks at 0 that cancel.
local surprise = operands.with_rule(
  "binary_cross_entropy_with_logits",
  function(x) return x:abs():negative():exp():log1p() - x:minimum(0) end,
  function(call, g) return -g * activations.sigmoid(-call[1]) end
)

---The cross entropy of the sigmoid of `logits` and of `targets`, which are chances from 0 to 1.
---@param logits clcore.ArrayLike
---@param targets clcore.ArrayLike
---@param options? clcore.BinaryCrossEntropyOptions
---@return any
function nn.binary_cross_entropy_with_logits(logits, targets, options)
  options = options or {}
  local result, x, y, weight, pos_weight =
    operands.floats(logits, targets, options.weight, options.pos_weight)
  if table.concat(x.shape, " ") ~= table.concat(y.shape, " ") then
    internal.refuse("needs a target for each logit, got the shapes %s and %s", x, y)
  end
  local losses = (pos_weight and pos_weight * y or y) * surprise(x) + (1 - y) * surprise(-x)
  losses = (weight and losses * weight or losses):broadcast_to(x.shape)
  return reduced(losses, x.count, options.reduction, result)
end

return nn
