-- Minimising by L-BFGS. Its vectors stay on the device, and the line search reads a few numbers.
local A, internal, use = ...

local common, unknowns = use "common", use "science/optimize_unknowns"
local abs, huge, max, min, KEEP = math.abs, math.huge, math.max, math.min, common.KEEP

---@class clcore.MinimizeOptions
---@field gtol? number It stops when no element of the gradient is larger; 1e-5 by default.
---@field ftol? number Or when a step gains less than this share of the value, or of 1; 2.2e-9.
---@field maxiter? integer The most steps; 15,000 by default.
---@field maxcor? integer How many steps it remembers; 10 by default.

---How `minimize` has ended.
---@class clcore.MinimizeReport
---@field success boolean
---@field message string Why it has stopped.
---@field fun number The value at the solution.
---@field jac any The gradient there, in the structure of the solution.
---@field nit integer The steps.
---@field nfev integer The calls of the function.

---Minimising and fitting, as `scipy.optimize` has them, with exact gradients.
---@class clcore.optimize
local optimize = {}

---@class (private) clcore.LinePoint
---@field step number How far along the line it is.
---@field x clcore.Array
---@field gradient clcore.Array
---@field value number
---@field slope number Along the line.
---@field steepest number The largest size in the gradient.
---@field eps number The rounding of the value.

-- Wolfe's conditions: the share of the promised gain that a step must make, and of the slope that
-- may be left.
local LEAST_GAIN, MOST_SLOPE = 1e-4, 0.9
local MOST_TRIALS = 40

---@param a clcore.Array
---@param b clcore.Array
---@return clcore.Array
local function dot(a, b) return (a * b):sum(1, KEEP) end

---Minus the gradient, times the inverse Hessian that the remembered steps suggest.
---@param history { s: clcore.Array, y: clcore.Array, curvature: clcore.Array }[]
---@param gradient clcore.Array
---@return clcore.Array
local function direction_from(history, gradient)
  local q, shares, last = -gradient, {}, history[#history]
  if not last then return q / A.linalg.vector_norm(q) end
  for i = #history, 1, -1 do
    shares[i] = dot(history[i].s, q) / history[i].curvature
    q = q - shares[i] * history[i].y
  end
  q = q * (last.curvature / dot(last.y, last.y))
  for i, past in ipairs(history) do
    q = q + (shares[i] - dot(past.y, q) / past.curvature) * past.s
  end
  return q
end

---The step to the minimum of the cubic through two points, kept well between them.
---@param a clcore.LinePoint
---@param b clcore.LinePoint
---@return number
local function between(a, b)
  local width = b.step - a.step
  local bend = a.slope + b.slope - 3 * (b.value - a.value) / width
  local root = math.sqrt(bend * bend - a.slope * b.slope) * (width < 0 and -1 or 1)
  local share = 1 - (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
  return a.step + width * (share == share and min(max(share, 0.1), 0.9) or 0.25)
end

---A point that meets Wolfe's strong conditions, or else the lowest that it has seen.
---@param at fun(step: number): clcore.LinePoint
---@param start clcore.LinePoint
---@return clcore.LinePoint, boolean is_met, boolean? is_endless whether it was falling all the way
local function search_line(at, start)
  -- Near a minimum the values differ only by their rounding, while the slopes still tell.
  local noise = 4 * start.eps * abs(start.value)
  local low, high, step = start, nil, 1.0
  for _ = 1, MOST_TRIALS do
    local point = at(step)
    local bound = min(start.value + LEAST_GAIN * step * start.slope, low.value) + noise
    if not (point.value <= bound and point.value > -huge and point.steepest < huge) then
      high = point
    elseif abs(point.slope) <= -MOST_SLOPE * start.slope then
      return point, true
    else
      if point.slope * (high and high.step - low.step or 1) >= 0 then high = low end
      low = point
    end
    step = high and between(low, high) or 4 * step
  end
  return low, false, not high
end

---Finds a local minimum of a function that gives one number, by L-BFGS.
---@param fn function
---@param x0 any where it starts: an array, a list of numbers, which becomes one, or a tree
---@param options? clcore.MinimizeOptions
---@return any x in the structure of `x0`
---@return clcore.MinimizeReport
function optimize.minimize(fn, x0, options)
  ---@cast options -?
  local name, calls = "minimize", 0
  local self = unknowns.read(name, fn, x0)
  unknowns.check_options(name, options --[[@as table]])
  local gtol, ftol = options.gtol or 1e-5, options.ftol or 2.2e-9

  local function evaluate(x, direction, step)
    local tree = unknowns.tree(self, x)
    local value, gradient = use("gradients/differentiate").value_and_grad(name, fn, { 1 }, tree)
    unknowns.check_constant(name, value)
    gradient, calls = unknowns.flatten(name, gradient, x), calls + 1
    value = common.at_least_float(value)
    local numbers = { value:reshape { 1 }, dot(gradient, direction), gradient:abs():max(1, KEEP) }
    local point = { step = step, x = x, gradient = gradient, eps = max(self.eps, A.finfo(value).eps) }
    point.value, point.slope, point.steepest = table.unpack(A.concatenate(numbers):totable())
    return point
  end

  local point, history, steps = evaluate(self.start, self.start, 0), {}, 0
  if not (abs(point.value) < huge and point.steepest < huge) then
    internal.fail(name, "the function or its gradient is not finite at x0")
  end
  local function finish(success, message)
    local jac = unknowns.tree(self, point.gradient)
    return unknowns.tree(self, point.x),
      { success = success, message = message, fun = point.value, jac = jac, nit = steps, nfev = calls }
  end

  while point.steepest > gtol do
    if steps == (options.maxiter or 15000) then return finish(false, "it has taken maxiter steps") end
    local start, direction = point, direction_from(history, point.gradient)
    start.step, start.slope = 0, dot(start.gradient, direction):item()
    local function at(step) return evaluate(start.x + step * direction, direction, step) end
    local found, is_met, is_endless = start, false, nil
    if start.slope < 0 then found, is_met, is_endless = search_line(at, start) end
    if is_endless then return finish(false, "the function falls without end") end
    local gain = start.value - found.value
    if is_met or gain > 0 then point, steps = found, steps + 1 end
    if is_met then
      local s, y = found.step * direction, found.gradient - start.gradient
      history[#history + 1] = { s = s, y = y, curvature = dot(s, y) }
      if #history > (options.maxcor or 10) then table.remove(history, 1) end
      if point.steepest > gtol and gain <= ftol * max(abs(start.value), abs(found.value), 1) then
        return finish(true, "the last step has gained less than ftol")
      end
    elseif history[1] then
      history = {}
    elseif gain <= ftol * max(abs(start.value), 1) then
      return finish(false, "no step along the gradient lowers the value")
    end
  end
  return finish(true, "the gradient is below gtol")
end

return optimize
