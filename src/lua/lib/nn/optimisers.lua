-- The optimisers of clcore.nn.
local A, internal, use = ...

local common, operands, trees = use "common", use "nn/operands", use "gradients/tree"
local amount, is_array = operands.amount, internal.is_array

---@class clcore.nn
local nn = {}

---@class clcore.SgdOptions
---@field lr? number The learning rate; 0.001 by default.
---@field momentum? number 0 by default.
---@field dampening? number The share of each gradient that the momentum leaves out.
---@field nesterov? boolean Steps by the momentum that the next step will have.
---@field weight_decay? number Adds this times each parameter to its gradient.

---@class clcore.AdamOptions
---@field lr? number The learning rate; 0.001 by default.
---@field betas? number[] How slowly the two moments change; `{ 0.9, 0.999 }` by default.
---@field eps? number Is added to the divisor; 1e-8 by default.
---@field weight_decay? number 0 by default, but 0.01 in `adamw`, where it bypasses the moments.

---What `nn.sgd`, `nn.adam` and `nn.adamw` give.
---@class clcore.Optimiser
---@field lr number The learning rate, which you may change between steps.
---@field state table A tree with the count of steps and the moments, to save and to put back.
local Optimiser = {}

---@type function
local step

---Gives the parameters after one step. `grads` is a tree like `params`.
---@generic T
---@param params T
---@param grads T
---@return T
function Optimiser:step(params, grads) return step(self, params, grads) end

---@param self clcore.Optimiser
---@param params any
---@param grads any
---@return any
local function take_step(self, params, grads)
  local kind = internal.metatable(self) or {}
  local names, update = rawget(kind, "moments"), rawget(kind, "update")
  if not update then internal.refuse "needs an optimiser; call it with a colon" end
  if grads == nil then internal.refuse "needs the parameters and their gradients" end
  local state, lr, olds, made, results = self.state, self.lr, {}, {}, {}
  if type(lr) ~= "number" then
    internal.refuse("lr needs a number, got %s", internal.describe(lr))
  end
  if type(state) ~= "table" or not math.type(state.step) then
    internal.refuse "the state is not an optimiser's"
  end
  for i, name in ipairs(state.step > 0 and names or {}) do
    olds[i] = state[name]
      or internal.refuse("the state has no '%s'; is it another optimiser's?", name)
  end
  trees.map("step", function(p, g, ...)
    g = type(g) == "number" and internal.operand(g + 0.0, is_array(p) and p or g) or g
    if not is_array(g) then
      results[#results + 1] = { p, 0, 0 }
      return
    end
    p = is_array(p) and p or common.constant(g, p)
    local result, wide = operands.floats(p)
    for _, other in ipairs { g, ... } do
      if not is_array(other) or table.concat(other.shape, " ") ~= table.concat(p.shape, " ") then
        local message = "a parameter has the shape %s, but its gradient or its state has %s"
        internal.refuse(message, p, is_array(other) and other or "none")
      end
    end
    local new = { update(amount(lr, "lr", 0), state.step + 1, wide, g:astype(wide.type), ...) }
    new[1], results[#results + 1] = new[1]:astype(result), new
    if common.is_whole(p) then new[1] = p:copy() end
    for _, a in ipairs(new) do
      made[#made + 1] = internal.outlast(a)
    end
  end, params, grads, table.unpack(olds))
  if made[1] then A.eval(table.unpack(made)) end

  local function tree_of(place)
    local i = 0
    return trees.map("step", function()
      i = i + 1
      return results[i][place]
    end, params)
  end
  self.state = { step = state.step + 1 }
  for i, name in ipairs(names) do
    self.state[name] = tree_of(i + 1)
  end
  return tree_of(1)
end

step = internal.define("step", 3, take_step, false)

---`update` gets the rate, the step's number, a parameter, its gradient, and its moments, which are
---nil at first. It gives the new parameter and moments.
---@param lr number?
---@param moments string[] their names in the state
---@param update function
---@return clcore.Optimiser
local function new_optimiser(lr, moments, update)
  local kind = { __name = "optimiser", __index = Optimiser, moments = moments, update = update }
  return setmetatable({ lr = amount(lr, "lr", 0.001), state = { step = 0 } }, kind)
end

---Gradient descent, as `torch.optim.SGD`.
---@param options? clcore.SgdOptions
---@return clcore.Optimiser
function nn.sgd(options)
  options = options or {}
  local momentum, decay =
    amount(options.momentum, "momentum", 0), amount(options.weight_decay, "weight_decay", 0)
  local dampening = amount(options.dampening, "dampening", 0, 1)
  if options.nesterov and (momentum == 0 or dampening > 0) then
    internal.refuse "nesterov needs a momentum, and no dampening"
  end
  return new_optimiser(
    options.lr,
    { momentum > 0 and "momentum" or nil },
    function(lr, _, p, g, velocity)
      g = decay > 0 and g + decay * p or g
      if momentum == 0 then return p - lr * g end
      velocity = velocity and momentum * velocity + (1 - dampening) * g or g:copy()
      return p - lr * (options.nesterov and g + momentum * velocity or velocity), velocity
    end
  )
end

---@param options clcore.AdamOptions
---@param is_decoupled boolean
---@return clcore.Optimiser
local function adam(options, is_decoupled)
  local eps = amount(options.eps, "eps", 1e-8)
  local decay = amount(options.weight_decay, "weight_decay", is_decoupled and 0.01 or 0)
  local betas = common.numbers(options.betas or { 0.9, 0.999 }, "betas", function(beta)
    if type(beta) == "number" and beta >= 0 and beta < 1 then return beta end
    return internal.refuse("betas must be at least 0 and below 1, got %s", internal.describe(beta))
  end)
  if #betas ~= 2 then internal.refuse("betas needs two numbers, got %d", #betas) end
  local b1, b2 = betas[1], betas[2]
  return new_optimiser(options.lr, { "mean", "square" }, function(lr, count, p, g, mean, square)
    if decay > 0 and is_decoupled then p = p * (1 - lr * decay) end
    if decay > 0 and not is_decoupled then g = g + decay * p end
    mean = b1 * (mean or p:zeros_like()) + (1 - b1) * g
    square = b2 * (square or p:zeros_like()) + (1 - b2) * g * g
    local divisor = square:sqrt() * (1 / math.sqrt(1 - b2 ^ count)) + eps
    return p - lr / (1 - b1 ^ count) * mean / divisor, mean, square
  end)
end

---As `torch.optim.Adam`.
---@param options? clcore.AdamOptions
---@return clcore.Optimiser
function nn.adam(options) return adam(options or {}, false) end

---As `torch.optim.AdamW`.
---@param options? clcore.AdamOptions
---@return clcore.Optimiser
function nn.adamw(options) return adam(options or {}, true) end

---Scales a tree of gradients so that the norm of them all is at most `max_norm`. Also gives the
---norm that they had, as an array of no axes. `norm_type` is 2 by default.
---@param grads any
---@param max_norm number
---@param norm_type? number
---@return any
---@return clcore.Array
function nn.clip_grad_norm(grads, max_norm, norm_type)
  local norms, order = {}, norm_type or 2
  amount(max_norm, "max_norm", 0)
  if order <= 0 then internal.refuse("norm_type must be positive, got %g", order) end
  local function norm_of(a)
    if order == math.huge then return a:abs():max(1) end
    return order == 2 and a:square():sum(1) or (a:abs() ^ order):sum(1)
  end
  grads = trees.map("clip_grad_norm", function(g)
    g = type(g) == "number" and A.array(g + 0.0) or g
    if is_array(g) and g.count > 0 then
      norms[#norms + 1] = norm_of(select(2, operands.floats(g:flatten())))
    end
    return g
  end, grads)
  local all = norms[1] and A.stack(norms) or A.zeros(1)
  local total = order == math.huge and all:max(1) or all:sum(1) ^ (1 / order)
  local factor = (max_norm / (total + 1e-6)):minimum(1)
  return trees.map(
    "clip_grad_norm",
    function(g)
      return is_array(g) and internal.outlast((g * factor):astype(operands.result_type(g))) or g
    end,
    grads
  ),
    total
end

return nn
