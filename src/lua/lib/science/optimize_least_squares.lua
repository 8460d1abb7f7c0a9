-- Fitting by Levenberg and Marquardt's method, with a trust region. Each unknown is measured by the
-- length of its column of the Jacobian, so that its units do not matter.
local A, internal, use = ...

local common, unknowns = use "common", use "science/optimize_unknowns"
local huge, max, sqrt = math.huge, math.max, math.sqrt
local norm = A.linalg.vector_norm

---The tolerances are 1e-8 by default, or 4 roundings if the unknowns or the residuals are `float`.
---@class clcore.LeastSquaresOptions
---@field ftol? number It stops when no step can gain this share of the cost.
---@field xtol? number Or when a step is less than this share of the unknowns.
---@field gtol? number Or when no column of the Jacobian has a larger cosine with the residuals.
---@field max_nfev? integer The most calls of the function; 100 for each unknown by default.

---How `least_squares` has ended.
---@class clcore.LeastSquaresReport
---@field success boolean
---@field message string Why it has stopped.
---@field cost number Half the sum of the squares of the residuals.
---@field fun clcore.Array The residuals at the solution, as a vector.
---@field jac clcore.Array The Jacobian there, with a row for each residual.
---@field grad any The gradient of the cost, in the structure of the solution.
---@field nfev integer The calls of the function.
---@field njev integer The Jacobians.

---@class clcore.optimize
local optimize = {}

local NAME = "least_squares"

---@class (private) clcore.FitPoint
---@field x clcore.Array
---@field residuals clcore.Array
---@field size number Their norm.
---@field eps number The rounding of the unknowns or the residuals, whichever is greater.
---@field pull_back function From weights for the residuals to a gradient.
---@field jacobian clcore.Array?

---@param self clcore.Unknowns
---@param fn function
---@param x clcore.Array
---@return clcore.FitPoint
local function evaluate(self, fn, x)
  local residuals, pull_back = A.vjp(function(tree)
    local given = fn(tree)
    if type(given) == "table" and rawlen(given) > 0 then
      local pieces = {}
      for i, piece in ipairs(given) do
        pieces[i] = internal.operand(piece, x):flatten()
      end
      given = A.concatenate(pieces)
    end
    if not internal.is_array(given) or internal.is_complex(given) or given.count == 0 then
      local message = "the function must give real residuals, as an array or a list; got "
      internal.fail(NAME, message .. internal.describe(given))
    end
    return common.at_least_float(given):flatten()
  end, unknowns.tree(self, x))
  unknowns.check_constant(NAME, residuals)
  local eps = max(self.eps, A.finfo(residuals).eps)
  return { x = x, residuals = residuals, size = norm(residuals), eps = eps, pull_back = pull_back }
end

---The pull-back is the product with the Jacobian's transpose, so the function need not run again.
---@param point clcore.FitPoint
---@return clcore.Array
local function jacobian_at(point)
  local function gradient(weights) return unknowns.flatten(NAME, point.pull_back(weights), point.x) end
  point.jacobian = point.jacobian or A.jacobian(gradient)(point.residuals:zeros_like()).T:copy()
  return point.jacobian
end

---The singular values of a matrix, its right singular vectors as rows, and the parts of a vector
---along its left ones.
---@param matrix clcore.Array
---@param vector clcore.Array
---@return clcore.Array, clcore.Array, clcore.Array
local function decompose(matrix, vector)
  if matrix.type == "float" and #matrix > matrix.shape[2] and internal.has_double(matrix) then
    -- Doubles hold the squares with no loss, and then the tall matrix can stay on the device.
    local wide = matrix:astype "double"
    local _, squares, vt = A.linalg.svd(wide.T:matmul(wide))
    local singular = squares:sqrt()
    return singular, vt:astype "float", vt:matmul(vector:matmul(wide)) / singular
  end
  local u, singular, vt = A.linalg.svd(matrix, false)
  return singular, vt, vector:matmul(u)
end

---The step no longer than `radius` that best lowers the residuals if they are linear, along the
---singular vectors of the Jacobian.
---@param singular number[] those that count as zero are left out
---@param along number[] the part of the residuals along each vector
---@param radius number
---@return number[] step, number length, number gain in the sum of squares, boolean is_damped
local function best_step(singular, along, radius)
  local damping, step, length, gain = 0, {}, 0, 0
  for _ = 1, 30 do
    local squares, rate = 0, 0
    gain = 0
    for i, s in ipairs(singular) do
      step[i] = -s * along[i] / (s * s + damping)
      squares, rate = squares + step[i] ^ 2, rate + step[i] ^ 2 / (s * s + damping)
      gain = gain - s * step[i] * (2 * along[i] + s * step[i])
    end
    length = sqrt(squares)
    if length <= 1.1 * radius then break end
    -- Newton's method on 1 / length, which is nearly linear in the damping.
    damping = damping + (length / radius - 1) * squares / rate
  end
  return step, length, gain, damping > 0
end

---Finds where the sum of the squares of `fn`'s residuals is locally least.
---@param fn function gives the residuals, as an array of any shape or a list
---@param x0 any where it starts: an array, a list of numbers, which becomes one, or a tree
---@param options? clcore.LeastSquaresOptions
---@return any x in the structure of `x0`
---@return clcore.LeastSquaresReport
function optimize.least_squares(fn, x0, options)
  ---@cast options -?
  local self = unknowns.read(NAME, fn, x0)
  unknowns.check_options(NAME, options --[[@as table]])
  local point, calls, jacobians = evaluate(self, fn, self.start), 1, 1
  if point.size ~= point.size or point.size == huge then
    internal.fail(NAME, "the residuals are not finite at x0")
  end
  local usual, most_calls = max(1e-8, 4 * point.eps), options.max_nfev or 100 * self.start.count
  local ftol, xtol, gtol = options.ftol or usual, options.xtol or usual, options.gtol or usual

  local function finish(success, message)
    local jacobian = jacobian_at(point)
    return unknowns.tree(self, point.x),
      {
        success = success,
        message = message,
        cost = point.size ^ 2 / 2,
        fun = point.residuals,
        jac = jacobian,
        grad = unknowns.tree(self, point.residuals:matmul(jacobian)),
        nfev = calls,
        njev = jacobians,
      }
  end

  local largest, radius = 0, nil
  while true do
    local jacobian, start = jacobian_at(point), point
    local lengths, residuals = norm(jacobian, 1), start.residuals:astype(jacobian.type)
    if not lengths:isfinite():all() then return finish(false, "the Jacobian is not finite") end
    if start.size == 0 or (residuals / start.size):matmul(jacobian):abs():le(gtol * lengths):all() then
      return finish(true, "the gradient is below gtol")
    end
    largest = lengths:maximum(largest)
    local scale = A.where(largest:gt(0), largest, 1)
    local s, vt, parts = decompose(jacobian / scale, residuals)
    local singular = s[s:gt(s[1] * start.eps)]:totable()
    local along, extent = parts:totable(), norm(scale * start.x)
    local _, _, most_gain = best_step(singular, along, huge)
    vt, radius = common.slice(vt, 1, { 1, #singular }), radius or max(extent, start.size)

    while point == start do
      if calls >= most_calls then return finish(false, "it has made max_nfev calls") end
      local step, length, promised, is_damped = best_step(singular, along, radius)
      local trial = evaluate(self, fn, start.x + common.constant(vt, step):matmul(vt) / scale)
      local gain = (start.size - trial.size) * (start.size + trial.size)
      calls = calls + 1
      radius = gain > 0.75 * promised and max(radius, 2 * length)
        or gain > 0.25 * promised and radius
        or length / 4
      if gain > 0 then point, jacobians = trial, jacobians + 1 end
      if most_gain <= ftol * start.size ^ 2 then
        return finish(true, "no step can gain more than ftol")
      end
      -- A step that only the radius has kept short shows nothing, unless even that one has failed.
      local is_short = length <= max(xtol, start.eps) * (extent > 0 and extent or start.size)
      if is_short and (point == start or not is_damped) then
        if trial.size < huge then return finish(true, "the step is below xtol") end
        return finish(false, "the residuals are not finite beyond this point")
      end
    end
  end
end

return optimize
