-- Linear equations and determinants. Small matrices stay on the device, and LAPACK takes the
-- others.
local A, internal, use = ...

local common, lapack = use "common", use "lapack"
local apply, shaped, ending, format = lapack.apply, lapack.shaped, common.ending, string.format

---Linear algebra, as `numpy.linalg` has it. Axes before the last two make a stack of matrices. A
---result that is one number is a Lua value.
---@class clcore.linalg
---@field matmul function `A.matmul`.
---@field matrix_transpose function `A.matrix_transpose`.
---@field tensordot function `A.tensordot`.
---@field vecdot function `A.vecdot`.
local linalg = {}

local LARGEST_ON_DEVICE = 8

---@param a clcore.Array
---@param b clcore.Array of its type, with as many matrices
---@return clcore.Array
local function solve_each(a, b)
  local n, columns = b.shape[b.ndim - 1], b.shape[b.ndim]
  if b.count == 0 then return b:copy() end
  if n > LARGEST_ON_DEVICE then
    return shaped(apply("solve", {}, b.mT, a.mT), b, b.type, columns, n):matrix_transpose()
  end
  local pivots, solutions = apply("eliminate", { columns = columns }, a, b)
  local is_singular = shaped(pivots, a, a.type, n):eq(0):any(-1)
  if is_singular:any() then
    local which = a.ndim > 2 and format("matrix %d of the stack", is_singular:argmax())
      or "the matrix"
    internal.refuse("%s is singular", which)
  end
  return shaped(solutions, b, b.type, n, columns)
end
solve_each = common.with_rule("solve", solve_each)

---The `x` for which `a:matmul(x)` is `b`, which is a vector or has matrices.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@return clcore.Array
function linalg.solve(a, b)
  local n = common.check_matrices(a, true)
  local sides = lapack.typed(b.ndim == 1 and b:expand_dims(2) or b, a)
  if sides.shape[sides.ndim - 1] ~= n then
    internal.refuse("a matrix of shape %s needs %d rows on the right, got the shape %s", a, n, b)
  end
  local function stack_of(each) return common.zeros(a, ending(each.shape, 2), "bool") end
  local stack = (stack_of(a) | stack_of(sides)).shape
  local x = solve_each(
    lapack.typed(a, b):broadcast_to(ending(stack, 0, n, n)),
    sides:broadcast_to(ending(stack, 0, n, sides.shape[sides.ndim]))
  )
  return b.ndim == 1 and x:squeeze(-1) or x
end

---@param a clcore.Array of square matrices
---@return clcore.Array
local function identity_like(a)
  return A.eye(a.shape[a.ndim], { type = a.type, context = a.context }):broadcast_to(a.shape)
end

---The inverse.
---@param a clcore.ArrayLike
---@return clcore.Array
function linalg.inv(a)
  local n, typed = common.check_matrices(a, true), lapack.typed(a)
  local identity = identity_like(typed)
  if n <= LARGEST_ON_DEVICE then return solve_each(typed, identity) end
  -- These transposes cancel those that LAPACK needs.
  return solve_each(typed.mT, identity.mT):matrix_transpose()
end

---For each matrix, numbers whose product is its determinant.
---@param a clcore.Array
---@return clcore.Array
local function pivots_of(a)
  local n = common.check_matrices(a, true)
  a = lapack.typed(a)
  if n <= LARGEST_ON_DEVICE or a.count == 0 then
    return shaped(apply("eliminate", {}, a), a, a.type, n)
  end
  local factors, rows = apply("lu", {}, a)
  local pivots = A.linalg.diagonal(shaped(factors, a, a.type, n, n))
  return A.where(shaped(rows, a, "int", n):eq(common.count_up(a, n) + 1), pivots, -pivots)
end

---@param pivots clcore.Array
---@return clcore.Array sign, clcore.Array logarithm
local function sign_and_log(pivots) return pivots:sign():prod(-1), pivots:abs():log():sum(-1) end

local determinants = common.with_rule("det", function(a)
  local pivots = pivots_of(a)
  local product = pivots:prod(-1)
  -- A long product may overflow or vanish on its way.
  local sign, logarithm = sign_and_log(pivots)
  return A.where(common.is_normal(product), product, sign * logarithm:exp())
end)

local log_determinants = common.with_rule(
  "slogdet",
  function(a) return A.eval(sign_and_log(pivots_of(a))) end
)

---The determinant.
---@param a clcore.ArrayLike
---@return any
function linalg.det(a) return common.value_if_single(determinants(a)) end

---The sign of the determinant, and the logarithm of its size.
---@param a clcore.ArrayLike
---@return any sign
---@return any logarithm
function linalg.slogdet(a)
  local sign, logarithm = log_determinants(a)
  return common.value_if_single(sign), common.value_if_single(logarithm)
end

---The product of `n` of the matrix, or of its inverse if `n` is negative.
---@param a clcore.ArrayLike
---@param n integer
---@return clcore.Array
function linalg.matrix_power(a, n)
  common.check_matrices(a, true)
  return common.power(n < 0 and A.linalg.inv(a) or a, math.abs(n), A.matmul)
    or identity_like(a):copy()
end

return linalg
