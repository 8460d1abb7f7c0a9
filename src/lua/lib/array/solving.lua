-- Linear equations and determinants. Small matrices stay on the device, and LAPACK takes the
-- others.
local A, internal, use = ...

local common, lapack = use "common", use "lapack"
local ending, format = common.ending, string.format

---Linear algebra, as `numpy.linalg` has it. Axes before the last two make a stack of matrices. A
---result that is one number is a Lua value.
---@class clcore.linalg
---@field matmul function `A.matmul`.
---@field matrix_transpose function `A.matrix_transpose`.
---@field tensordot function `A.tensordot`.
---@field vecdot function `A.vecdot`.
local linalg = {}

local LARGEST_ON_DEVICE, SINGULAR = 8, "is singular"

---@param a clcore.Array
---@param b clcore.Array?
---@return clcore.Array pivots, clcore.Array solutions
local function eliminate(a, b)
  local n, is_complex = a.shape[a.ndim], internal.is_complex(a)
  local function words(z) return z and (is_complex and internal.pairs(z) or z:flatten()) end
  local function shaped(list, shape)
    return is_complex and internal.from_pairs(list, shape) or list:reshape(shape)
  end
  local pivots, solutions =
    internal.eliminate(words(a), words(b), n, b and b.shape[b.ndim] or 0, is_complex and 1 or 0)
  return shaped(pivots, ending(a.shape, 1)), b and shaped(solutions, b.shape) --[[@as clcore.Array]]
end

---@param a clcore.Array
---@param b clcore.Array of its type, with as many matrices
---@return clcore.Array
local function solve_each(a, b)
  local n, columns = b.shape[b.ndim - 1], b.shape[b.ndim]
  if b.count == 0 then return b:copy() end
  if n <= LARGEST_ON_DEVICE then
    local pivots, solutions = eliminate(a, b)
    local is_singular = pivots:eq(0):any(-1)
    if is_singular:any() then lapack.refuse(a, is_singular:argmax(), SINGULAR) end
    return solutions
  end
  local sides = lapack.fetch(b.mT)
  lapack.call(a, "gesv", SINGULAR, n, columns, lapack.fetch(a.mT), n, { nbytes = 8 * n }, sides, n)
  return lapack.array(sides):matrix_transpose()
end

---The `x` for which `a:matmul(x)` is `b`, which is a vector or has matrices.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@return clcore.Array
function linalg.solve(a, b)
  local n = common.check_matrices(a, true)
  local sides = lapack.typed(b.ndim == 1 and b:expand_dims(2) or b, a)
  if sides.shape[sides.ndim - 1] ~= n then
    local message = "a matrix of shape %s needs %d rows on the right, got the shape %s"
    internal.refuse(format(message, internal.shape_text(a), n, internal.shape_text(b)))
  end
  local function stack_of(each) return common.zeros(a, ending(each.shape, 2), "bool") end
  local stack = (stack_of(a) | stack_of(sides)).shape
  local x = solve_each(
    lapack.typed(a, b):broadcast_to(ending(stack, 0, n, n)),
    sides:broadcast_to(ending(stack, 0, n, sides.shape[sides.ndim]))
  )
  return b.ndim == 1 and x:squeeze(-1) or x
end

---The inverse.
---@param a clcore.ArrayLike
---@return clcore.Array
function linalg.inv(a)
  local n, typed = common.check_matrices(a, true), lapack.typed(a)
  local identity = A.eye(n, { type = typed.type, context = a.context }):broadcast_to(a.shape)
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
  if a.count == 0 then return common.zeros(a, ending(a.shape, 1)) end
  if n <= LARGEST_ON_DEVICE then return (eliminate(a)) end
  local factors, rows = lapack.fetch(a), lapack.room(a, ending(a.shape, 1), "int")
  lapack.call(a, "getrf", nil, n, n, factors, n, rows)
  local pivots = A.linalg.diagonal(lapack.array(factors))
  return A.where(lapack.array(rows):eq(common.count_up(a, n) + 1), pivots, -pivots)
end

---@param pivots clcore.Array
---@return clcore.Array sign, clcore.Array logarithm
local function sign_and_log(pivots) return pivots:sign():prod(-1), pivots:abs():log():sum(-1) end

---The determinant.
---@param a clcore.ArrayLike
---@return any
function linalg.det(a)
  local pivots = pivots_of(a)
  local product = pivots:prod(-1)
  -- A long product may overflow or vanish on its way.
  local sign, logarithm = sign_and_log(pivots)
  local is_sound = product:isfinite() & product:abs():ge(A.finfo(product).smallest_normal)
  return common.value_if_single(A.where(is_sound, product, sign * logarithm:exp()))
end

---The sign of the determinant, and the logarithm of its size.
---@param a clcore.ArrayLike
---@return any sign
---@return any logarithm
function linalg.slogdet(a)
  local sign, logarithm = A.eval(sign_and_log(pivots_of(a)))
  return common.value_if_single(sign), common.value_if_single(logarithm)
end

---The product of `n` of the matrix, or of its inverse if `n` is negative.
---@param a clcore.ArrayLike
---@param n integer
---@return clcore.Array
function linalg.matrix_power(a, n)
  local size, left, product = common.check_matrices(a, true), math.abs(n), nil
  local factor = n < 0 and A.linalg.inv(a) or a
  while left ~= 0 do
    if left & 1 == 1 then product = product and product:matmul(factor) or factor end
    left = left >> 1
    if left ~= 0 then factor = factor:matmul(factor) end
  end
  return product or A.eye(size, { type = a.type, context = a.context }):broadcast_to(a.shape):copy()
end

return linalg
