-- How variables go together: covariances, and polynomials.
local A, internal, use = ...

local common = use "common"
local KEEP, MOST_DEGREE = common.KEEP, 1000

---@class clcore.CovarianceOptions
---@field rowvar? boolean Whether each variable is a row, as by default, or a column.
---@field bias? boolean Makes `ddof` 0 by default.
---@field ddof? number Is taken from the count that the products are divided by; 1 by default.
---@field fweights? clcore.Array|integer[] How often each observation occurs.
---@field aweights? clcore.Array|number[] How much each observation counts for.

---@class clcore.CorrelationOptions
---@field rowvar? boolean Whether each variable is a row, as by default, or a column.

---@class clcore.FitOptions
---@field w? clcore.Array|number[] Multiplies each point's residual: 1 over its standard deviation.

---@class clcore.ArrayFunctions
local F = {}

---One number for each of `count` points, as floats.
---@param given any
---@param near clcore.Array
---@param count integer
---@param what string
---@return clcore.Array
local function read_weights(given, near, count, what)
  local name = common.real_type(common.promote(near.type, "float"))
  local weights = internal.typed(given, near, name)
  if weights.ndim ~= 1 or #weights ~= count then
    internal.refuse("%s needs a list of %d, got the shape %s", what, count, weights)
  end
  return weights:astype(name)
end

---A row for each variable of one or two arrays.
---@param x clcore.Array
---@param y clcore.Array?
---@param rowvar boolean?
---@return clcore.Array
local function variables(x, y, rowvar)
  local all, name = { x, y }, common.real_type(common.promote(x.type, (y or x).type))
  for i, a in ipairs(all) do
    if a.ndim > 2 then internal.refuse("needs one or two axes, got the shape %s", a) end
    a = a.ndim < 2 and a:reshape { 1, a.count } or rowvar == false and a.T or a
    -- Large integers would lose their differences as floats.
    all[i] = common.is_whole(a) and name ~= "double" and a.count > 0 and a - a:mean(2, KEEP) or a
  end
  if y and all[1].shape[2] ~= all[2].shape[2] then
    internal.refuse("the shapes %s and %s have different numbers of observations", x, y)
  end
  return common.at_least_float(y and A.concatenate(all) or all[1])
end

---@param rows clcore.Array
---@param options clcore.CovarianceOptions
---@return clcore.Array
local function covariances(rows, options)
  local count, ddof = rows.shape[2], options.ddof or options.bias and 0 or 1
  local often = options.fweights and read_weights(options.fweights, rows, count, "fweights")
  local shares = options.aweights and read_weights(options.aweights, rows, count, "aweights")
  if not (often or shares) then
    local centred = rows - rows:mean(2, KEEP)
    return centred:matmul(centred.T:conj()) / math.max(count - ddof, 0)
  end
  if often and (often:lt(0) | often:ne(often:floor())):any() then
    internal.refuse "fweights must be whole numbers, and not negative"
  end
  if shares and shares:lt(0):any() then internal.refuse "aweights cannot be negative" end
  local weights = (often or 1) * (shares or 1) --[[@as clcore.Array]]
  local total = weights:sum(1)
  local centred = rows - (rows * weights):sum(2, KEEP) / total
  local divisor = total - ddof * (weights * (shares or 1)):sum(1) / total
  return centred:matmul((centred * weights).T:conj()) / divisor:maximum(0)
end

---@param a clcore.Array
---@return any
local function matrix_or_value(a) return a.count == 1 and common.single(a) or a end

---The covariance of each pair of variables, which are the rows of `x` and then those of `y`. One
---variable gives a Lua value.
---@param x clcore.ArrayLike
---@param y? clcore.ArrayLike
---@param options? clcore.CovarianceOptions
---@return any
function F.cov(x, y, options)
  ---@cast options -?
  return matrix_or_value(covariances(variables(x, y, options.rowvar), options))
end

---Pearson's correlation of each such pair.
---@param x clcore.ArrayLike
---@param y? clcore.ArrayLike
---@param options? clcore.CorrelationOptions
---@return any
function F.corrcoef(x, y, options)
  ---@cast options -?
  local rows = variables(x, y, options.rowvar)
  -- A scale changes nothing here, and this one keeps the products in range.
  if rows.count > 0 then rows = rows / common.binade(rows:abs():max(2, KEEP)) end
  local products = covariances(rows, {})
  local spreads = A.linalg.diagonal(products):real():sqrt()
  local plain = products / spreads:expand_dims(2) / spreads
  -- Rounding may take a quotient past 1.
  local clipped = plain:real():clip(-1, 1)
  if internal.is_complex(plain) then clipped = A.complex(clipped, plain:imag():clip(-1, 1)) end
  return matrix_or_value(common.with_derivative_of(clipped, plain))
end

---Least squares by polynomials that are orthonormal over the points, each from the two before it.
---They keep digits that the powers of x would lose, and need no matrix.
---@param x clcore.Array a column
---@param y clcore.Array columns, times the weights
---@param weights clcore.Array a column
---@param degree integer
---@return clcore.Array? coefficients unless the points are too few or too close for that degree
local function fit_by_recurrence(x, y, weights, degree)
  local function inner(a, b) return (a * b):sum(1, KEEP) end
  local centre = x:mean(1, KEEP):astype(weights.type)
  local reach = (x - centre):abs():max(1, KEEP)
  local t, norm = (x - centre) / reach, inner(weights, weights):sqrt()
  -- Each polynomial is kept both as its values at the points and as its coefficients.
  local values, powers = weights / norm, common.count_up(x, degree + 1, 1):eq(degree) / norm
  local values_before, powers_before, total, least_norm = 0, 0, 0, norm / norm
  for k = 0, degree do
    local share = inner(values, y)
    y, total = y - share * values, total + share * powers
    if k == degree then break end
    local raised = t * values - norm * values_before
    local overlap = inner(raised, values)
    local new_values = raised - overlap * values
    local new_powers = (powers:roll(-1, 1) - centre * powers) / reach
      - (overlap * powers + norm * powers_before)
    norm = inner(new_values, new_values):sqrt()
    values_before, powers_before, least_norm = values, powers, least_norm:minimum(norm)
    values, powers = new_values / norm, new_powers / norm
  end
  return least_norm:gt(math.sqrt(A.finfo(norm).eps)):item() and total --[[@as any]] or nil
end

---Of all the best fits, the one with the least coefficients for powers that are scaled to length 1.
---@param x clcore.Array
---@param y clcore.Array
---@param weights clcore.Array
---@param degree integer
---@return clcore.Array
local function fit_by_powers(x, y, weights, degree)
  local columns = { weights }
  for _ = 1, degree do
    table.insert(columns, 1, columns[1] * x)
  end
  local powers = A.concatenate(columns, 2)
  local norms = A.linalg.vector_norm(powers, 1)
  norms = A.where(norms:eq(0), 1, norms)
  local rcond = math.min(#x, 100) * A.finfo(norms).eps
  return A.linalg.lstsq(powers / norms, y, rcond) / norms:expand_dims(2)
end

---The coefficients, from the highest power down, of the polynomial that fits the points best by
---least squares. If `y` has columns, so has the result.
---@param x clcore.ArrayLike
---@param y clcore.ArrayLike
---@param deg integer
---@param options? clcore.FitOptions
---@return clcore.Array
function F.polyfit(x, y, deg, options)
  ---@cast options -?
  if deg < 0 or deg > MOST_DEGREE then
    internal.refuse("the degree must be from 0 to %d, got %d", MOST_DEGREE, deg)
  end
  if x.ndim ~= 1 or x.count == 0 or y.ndim < 1 or y.ndim > 2 or #x ~= #y then
    local message = "needs a list of x, not empty, and as many rows of y; got the shapes %s and %s"
    internal.refuse(message, x, y)
  end
  local name = common.promote(common.promote(x.type, y.type), "float")
  local ones = common.zeros(x, #x, common.real_type(name)) + 1
  local weights = (options.w and read_weights(options.w, ones, #x, "w") or ones):expand_dims(2)
  local points = x:astype(name == "double" and name or common.widened(x.type)):expand_dims(2)
  local sides = (y.ndim == 1 and y:expand_dims(2) or y) * weights
  local has_recurrence = deg < #x and not internal.is_complex(x)
  local fit = has_recurrence and fit_by_recurrence(points, sides, weights, deg)
    or fit_by_powers(points, sides, weights, deg)
  return (y.ndim == 1 and fit:squeeze(2) or fit):copy()
end

---The values at `x` of a polynomial, whose coefficients go from the highest power down. A number
---gives a number.
---@param p clcore.ArrayLike
---@param x clcore.Operand
---@return any
function F.polyval(p, x)
  if p.ndim == 0 then internal.refuse "needs a list of coefficients" end
  local at = internal.operand(x, p)
  local y = common.zeros(at, at.shape, common.promote(p.type, at.type))
  for i = 1, #p do
    y = (i > 1 and y * at or y) + common.slice(p, 1, i)
  end
  return common.value_if_single(y)
end

return F
