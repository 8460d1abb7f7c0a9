-- The rules of linear algebra, for stacks of real or complex matrices; see rules.lua.
local A, internal, use = ...

local common, tapes = use "common", use "gradients/tape"
local array_rules, linalg = use "gradients/array_rules", A.linalg

local R = {}

---@param a clcore.Array
---@return clcore.Array
local function adjoint(a) return a.mT:conj() end

---@param a clcore.Array
---@param ... clcore.Array
---@return clcore.Array
local function product(a, ...) return ... and a:matmul(product(...)) or a end

---@param a clcore.Array?
---@param b clcore.Array?
---@return any
local function plus(a, b) return a and b and a + b or a or b end

---A number for each matrix, such that it broadcasts.
---@param a clcore.Array
---@return clcore.Array
local function each_matrix(a) return a:expand_dims { -1, -2 } end

---@param near clcore.Array
---@param n integer
---@return clcore.Array
local function is_diagonal(near, n)
  local columns = common.count_up(near, n)
  return common.count_up(near, n, 1):eq(columns)
end

---@param values clcore.Array
---@return clcore.Array
local function diagonal_matrix(values)
  return A.where(is_diagonal(values, values.shape[values.ndim]), values:expand_dims(-2), 0)
end

---Divides element [i][j] by values[j] - values[i]. The diagonal becomes 0, and so does 0 / 0.
---@param a clcore.Array
---@param values clcore.Array
---@return clcore.Array
local function over_gaps(a, values)
  local gaps = values:expand_dims(-2) - values:expand_dims(-1)
  local is_left_out = is_diagonal(a, a.shape[a.ndim]) | gaps:eq(0) & a:eq(0)
  return A.where(is_left_out, 0, a / gaps)
end

---The gradient for a Hermitian matrix of which only one triangle is read.
---@param g clcore.Array
---@param is_upper boolean?
---@return clcore.Array
local function onto_triangle(g, is_upper)
  local both = g + adjoint(g)
  return (is_upper and both:triu(1) or both:tril(-1)) + diagonal_matrix(linalg.diagonal(g):real())
end

---A complex eigenvector or singular vector may be multiplied by any number of size 1.
---@param name string
---@param a clcore.Array whose diagonal's imaginary parts are the derivatives by those angles
---@param g clcore.Array
local function check_phases(name, a, g)
  if not internal.is_complex(a) or a.count == 0 then return end
  local size = tapes.detached(g):abs():max(nil, common.KEEP)
  if linalg.diagonal(a):imag():abs():gt(size * A.finfo(a).eps ^ 0.5 * 10):any() then
    internal.fail(name, "the result depends on the phases of complex vectors, which are arbitrary")
  end
end

---The first `count` columns of a factor and of its cotangent. The others are any that complete it.
---@param name string
---@param factor clcore.Array
---@param g clcore.Array?
---@param count integer
---@return clcore.Array, clcore.Array
local function leading_columns(name, factor, g, count)
  local last = factor.ndim
  g = g or factor:zeros_like()
  if factor.shape[last] == count then return factor, g end
  if common.slice(g, last, { count + 1, -1 }):ne(0):any() then
    internal.fail(
      name,
      "the vectors that complete a square factor are arbitrary, and have no gradient"
    )
  end
  return common.slice(factor, last, { 1, count }), common.slice(g, last, { 1, count })
end

function R.solve(call, g)
  local of_b = linalg.solve(adjoint(call[1]), g)
  return call.wants[1] and -of_b:matmul(adjoint(call.results[1])), of_b
end

function R.det(call, g)
  local a, det = call[1], call.results[1]
  if common.is_normal(det):all() or not a:isfinite():all() then
    return each_matrix(g * det:conj()) * adjoint(linalg.inv(a))
  end
  -- The cofactors of a singular matrix are not all 0.
  local u, values, vh = linalg.svd(a)
  local others = array_rules.other_factors(values, values.ndim):expand_dims(-2)
  local signs = linalg.det(u:matmul(vh):expand_dims(1)):squeeze(1)
  return each_matrix(g * signs:conj()) * (u * others):matmul(vh)
end

function R.slogdet(call, of_sign, of_logarithm)
  local sign = call.results[1]
  if of_sign and internal.is_complex(sign) then
    of_logarithm = plus(of_logarithm, A.complex(0, (of_sign * sign:conj()):imag()))
  end
  return of_logarithm and each_matrix(of_logarithm) * adjoint(linalg.inv(call[1]))
end

function R.cholesky(call, g)
  local is_upper, factor = call[2], call.results[1]
  local upper = is_upper and factor or adjoint(factor)
  local inner = upper:matmul(is_upper and adjoint(g) or g):tril()
  inner = inner - diagonal_matrix(linalg.diagonal(inner)) / 2
  return onto_triangle(linalg.solve(upper, adjoint(linalg.solve(upper, inner))), is_upper)
end

function R.qr(call, of_q, of_r)
  local a, q, r = call[1], call.results[1], call.results[2]
  if call[2] == "r" then
    of_q, of_r, q, r = nil, of_q, linalg.qr(a)
  end
  local last, rows, columns = a.ndim, common.check_matrices(a)
  local k = math.min(rows, columns)
  local function corner(matrix, range)
    return common.slice(common.slice(matrix, last - 1, { 1, k }), last, range)
  end
  q, of_q = leading_columns("qr", q, of_q, k)
  of_r = (of_r or r:zeros_like()):triu()
  -- The columns of a wide matrix after its first square are Q times those of R.
  local rest, of_rest = common.slice(a, last, { k + 1, -1 }), corner(of_r, { k + 1, -1 })
  if columns > k then of_q = of_q + rest:matmul(adjoint(of_rest)) end
  r, of_r = corner(r, { 1, k }), corner(of_r, { 1, k })
  local inner = (of_r:matmul(adjoint(r)) - adjoint(q):matmul(of_q)):triu()
  inner = inner + adjoint(inner) - diagonal_matrix(linalg.diagonal(inner):real())
  local of_square = adjoint(linalg.solve(r, adjoint(of_q + q:matmul(inner))))
  return A.concatenate({ of_square, q:matmul(of_rest) }, last)
end

function R.svd(call, of_u, of_values, of_vh)
  local u, values, vh = table.unpack(call.results)
  if call[2] == "none" then
    u, values, vh = linalg.svd(call[1], false)
  end
  local k, v = values.shape[values.ndim], adjoint(vh)
  local has_vectors, of_v = of_u or of_vh, of_vh and adjoint(of_vh)
  u, of_u = leading_columns("svd", u, of_u, k)
  v, of_v = leading_columns("svd", v, of_v, k)
  if not has_vectors then return (u * of_values:expand_dims(-2)):matmul(adjoint(v)) end
  local left, right = adjoint(u):matmul(of_u), adjoint(v):matmul(of_v)
  check_phases("svd", left + right, A.concatenate({ of_u, of_v }, -2))
  local row, column = values:expand_dims(-2), values:expand_dims(-1)
  local turn_u, turn_v = left - adjoint(left), right - adjoint(right)
  local inner = over_gaps(turn_u * row + column * turn_v, values:square())
  inner = plus(inner, of_values and diagonal_matrix(of_values))
  if internal.is_complex(u) then
    inner = inner + diagonal_matrix(linalg.diagonal(turn_u) / (2 * values))
  end
  local g = product(u, inner, adjoint(v))
  if u.shape[u.ndim - 1] > k then g = g + ((of_u - u:matmul(left)) / row):matmul(adjoint(v)) end
  if v.shape[v.ndim - 1] > k then g = g + u:matmul(adjoint((of_v - v:matmul(right)) / row)) end
  return g
end

-- Of a matrix whose rank stays the same.
function R.pinv(call, g)
  local a, inverse, turned = call[1], call.results[1], adjoint(g)
  local left, right =
    product(turned, inverse, adjoint(inverse)), product(adjoint(inverse), inverse, turned)
  return left
    - product(a, inverse, left)
    + right
    - right:matmul(inverse):matmul(a)
    - product(adjoint(inverse), g, adjoint(inverse))
end

function R.eigh(call, of_values, of_vectors)
  local values, vectors = table.unpack(call.results)
  if call[2] == "none" then
    values, vectors = linalg.eigh(call[1], call[3])
  end
  local inner = of_values and diagonal_matrix(of_values)
  if of_vectors then
    local turn = adjoint(vectors):matmul(of_vectors)
    check_phases("eigh", turn, of_vectors)
    inner = plus(inner, over_gaps((turn - adjoint(turn)) / 2, values))
  end
  return onto_triangle(product(vectors, inner, adjoint(vectors)), call[3] == "U")
end

function R.eig(call, of_values, of_vectors)
  local values, vectors = table.unpack(call.results)
  if call[2] == "none" then
    values, vectors = linalg.eig(call[1])
  end
  local turned, inner = adjoint(vectors), of_values and diagonal_matrix(of_values)
  if of_vectors then
    local turn = turned:matmul(of_vectors)
    check_phases("eig", turn, of_vectors)
    -- Each vector keeps the length 1.
    turn = turn - turned:matmul(vectors * linalg.diagonal(turn):real():expand_dims(-2))
    inner = plus(inner, over_gaps(turn, values:conj()))
  end
  return linalg.solve(turned, inner:matmul(turned))
end

return R
