-- LAPACK's factorisations, and what is made of them.
local A, internal, use = ...

local common, lapack = use "common", use "lapack"
local apply, shaped = lapack.apply, lapack.shaped
local max, min = math.max, math.min

---@class clcore.linalg
local linalg = {}

local cholesky = common.with_rule("cholesky", function(a, upper)
  local n = common.check_matrices(a, true)
  a = lapack.typed(a)
  local factor = shaped(apply("cholesky", { upper = upper }, a.mT), a, a.type, n, n)
  return (upper and A.triu or A.tril)(factor.mT)
end)

---The lower triangular `L` for which `a` is `L` times its conjugate transpose; with `upper`, the
---latter.
---@param a clcore.ArrayLike
---@param upper? boolean
---@return clcore.Array
function linalg.cholesky(a, upper) return cholesky(a, upper) end

local qr = common.with_rule("qr", function(a, mode)
  local m, n = common.check_matrices(a)
  a = lapack.typed(a)
  local k = min(m, n)
  local width = mode == "complete" and m or k
  local factors, scales = apply("qr", {}, a.mT)
  local columns = shaped(factors, a, a.type, n, m)
  local r = common.slice(columns, a.ndim, { 1, width }).mT:triu()
  if mode == "r" then return r end
  local rest = shaped(nil, a, a.type, width - k, m)
  columns = A.concatenate({ common.slice(columns, a.ndim - 1, { 1, k }), rest }, -2)
  local q = apply("qr_q", { reflectors = k }, columns, shaped(scales, a, a.type, k))
  return shaped(q, a, a.type, width, m):matrix_transpose(), r
end)

---An orthonormal `Q` and an upper triangular `R`, whose product is `a`. `mode` is `reduced` (the
---default), `complete` for a square `Q`, or `r` for `R` alone.
---@param a clcore.ArrayLike
---@param mode? string
---@return clcore.Array Q
---@return clcore.Array? R
function linalg.qr(a, mode) return qr(a, common.choice(mode, "the mode", "reduced complete r")) end

---It factorises the transpose, which is how LAPACK sees the rows, so that nothing need be turned.
---@param a clcore.Array
---@param vectors "all"|"some"|"none"
---@return clcore.Array U, clcore.Array S, clcore.Array Vh
local function singular_factors(a, vectors)
  local m, n = common.check_matrices(a)
  a = lapack.typed(a)
  lapack.check_finite(a)
  local k, is_full = min(m, n), vectors == "all"
  local values, vh, u = apply("svd", { vectors = vectors }, a)
  return shaped(u, a, a.type, m, is_full and m or k),
    shaped(values, a, common.real_type(a.type), k),
    shaped(vh, a, a.type, is_full and n or k, n)
end
singular_factors = common.with_rule("svd", singular_factors)

---`U`, `S` and `Vh`, where `a` is `(U * S):matmul(Vh)`. `U` and `Vh` are square unless
---`full_matrices` is false.
---@param a clcore.ArrayLike
---@param full_matrices? boolean
---@return clcore.Array U
---@return clcore.Array S falling
---@return clcore.Array Vh
function linalg.svd(a, full_matrices)
  local u, values, vh = singular_factors(a, full_matrices == false and "some" or "all")
  if a.count > 0 or full_matrices == false then return u, values, vh end
  return A.linalg.matrix_power(u, 0), values, A.linalg.matrix_power(vh, 0)
end

---The singular values, from the greatest.
---@param a clcore.ArrayLike
---@return clcore.Array
function linalg.svdvals(a) return (select(2, singular_factors(a, "none"))) end

---Which singular values count.
---@param a clcore.Array
---@param values clcore.Array
---@param rtol number?
---@return clcore.Array
local function is_significant(a, values, rtol)
  if values.count == 0 then return values:astype "bool" end
  rtol = rtol or max(common.check_matrices(a)) * A.finfo(values).eps
  return values:gt(common.slice(values, values.ndim, { 1, 1 }) * rtol)
end

---How many singular values are above `rtol` times the greatest. By default, that is the type's
---`eps` times the longer side.
---@param a clcore.ArrayLike
---@param rtol? number
---@return any
function linalg.matrix_rank(a, rtol)
  return common.value_if_single(is_significant(a, A.linalg.svdvals(a), rtol):sum(-1))
end

local pinv = common.with_rule("pinv", function(a, rtol)
  local u, values, vh = singular_factors(a, "some")
  local inverses = A.where(is_significant(a, values, rtol), 1 / values, 0)
  return (vh.mT:conj() * inverses:expand_dims(-2)):matmul(u.mT:conj())
end)

---The pseudo-inverse, in which the singular values that `matrix_rank` leaves out count as 0.
---@param a clcore.ArrayLike
---@param rtol? number
---@return clcore.Array
function linalg.pinv(a, rtol) return pinv(a, rtol) end

---The shortest `x` that brings `a:matmul(x)` nearest to `b`. `rcond` is as `rtol` in `matrix_rank`.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@param rcond? number
---@return clcore.Array x
---@return clcore.Array residuals sums of squares; empty unless `a` is tall, and of full rank
---@return integer rank
---@return clcore.Array singular_values
function linalg.lstsq(a, b, rcond)
  if a.ndim ~= 2 or b.ndim < 1 or b.ndim > 2 or #a ~= #b then
    local message =
      "needs a matrix, and a vector or a matrix with as many rows; got the shapes %s and %s"
    internal.refuse(message, a, b)
  end
  local sides = b.ndim == 1 and b:expand_dims(2) or b
  local u, values, vh = singular_factors(lapack.typed(a, b), "some")
  local counts = is_significant(a, values, rcond)
  local weights = u.T:conj():matmul(sides) * A.where(counts, 1 / values, 0):expand_dims(2)
  local x, rank = vh.T:conj():matmul(weights), counts:sum()
  -- The singular vectors have no derivative where two values are equal, but the solution has.
  if internal.is_differentiated(a) then
    x = common.with_derivative_of(x, pinv(lapack.typed(a, b), rcond):matmul(sides))
  end
  local residuals = (a:matmul(x) - sides):abs():square():sum(1)
  if rank < a.shape[2] or #a <= a.shape[2] then residuals = common.zeros(values, 0) end
  return b.ndim == 1 and x:squeeze(2) or x, residuals, rank, values
end

---@param a clcore.Array
---@param wanted "all"|"none" of the vectors
---@param triangle string?
---@return clcore.Array values, clcore.Array vectors
local function hermitian_factors(a, wanted, triangle)
  local n = common.check_matrices(a, true)
  triangle = common.choice(triangle, "UPLO", "L U")
  a = lapack.typed(a)
  lapack.check_finite(triangle == "L" and a:tril() or a:triu())
  local values, vectors = apply("eigh", { vectors = wanted, upper = triangle == "U" }, a.mT)
  return shaped(values, a, common.real_type(a.type), n),
    shaped(vectors, a, a.type, n, n):matrix_transpose()
end
hermitian_factors = common.with_rule("eigh", hermitian_factors)

---The eigenvalues of a symmetric or Hermitian matrix, rising, and its eigenvectors as columns. It
---reads the lower triangle, or with `UPLO` "U", the upper.
---@param a clcore.ArrayLike
---@param UPLO? string
---@return clcore.Array values
---@return clcore.Array vectors
function linalg.eigh(a, UPLO) return hermitian_factors(a, "all", UPLO) end

---The eigenvalues alone, as `eigh` gives them.
---@param a clcore.ArrayLike
---@param UPLO? string
---@return clcore.Array
function linalg.eigvalsh(a, UPLO) return (hermitian_factors(a, "none", UPLO)) end

---@param a clcore.Array
---@param wanted "all"|"none" of the vectors
---@return clcore.Array values, clcore.Array vectors
local function general_factors(a, wanted)
  local n = common.check_matrices(a, true)
  a = lapack.typed(a)
  lapack.check_finite(a)
  local values, columns, imaginary = apply("eig", { vectors = wanted }, a.mT)
  values, columns =
    shaped(values, a, a.type, n), shaped(columns, a, a.type, n, n):matrix_transpose()
  if internal.is_complex(a) then return values, columns end
  -- The vectors of a conjugate pair share two columns: the real parts, and then the imaginary.
  imaginary = shaped(imaginary, a, a.type, n)
  local is_first, is_second = imaginary:expand_dims(-2):gt(0), imaginary:expand_dims(-2):lt(0)
  return A.complex(values, imaginary),
    A.complex(
      A.where(is_second, columns:roll(1, -1), columns),
      A.where(is_first, columns:roll(-1, -1), A.where(is_second, -columns, 0))
    )
end
general_factors = common.with_rule("eig", general_factors)

---The eigenvalues of any square matrix, and its eigenvectors as columns. Both are always complex.
---@param a clcore.ArrayLike
---@return clcore.Array values
---@return clcore.Array vectors
function linalg.eig(a) return general_factors(a, "all") end

---The eigenvalues alone, as `eig` gives them.
---@param a clcore.ArrayLike
---@return clcore.Array
function linalg.eigvals(a) return (general_factors(a, "none")) end

return linalg
