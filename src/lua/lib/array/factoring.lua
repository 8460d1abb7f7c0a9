-- LAPACK's factorisations, and what is made of them.
local A, internal, use = ...

local common, lapack = use "common", use "lapack"
local ending, WORK = common.ending, lapack.WORK
local format, max, min, unpack = string.format, math.max, math.min, table.unpack

---@class clcore.linalg
local linalg = {}

local UNSETTLED = "was too hard for LAPACK's iterations"

---Scratch memory for so many numbers, which are no larger than a double.
---@param count integer
---@return table
local function scratch(count) return { nbytes = 8 * count } end

---The lower triangular `L` for which `a` is `L` times its conjugate transpose; with `upper`, the
---latter.
---@param a clcore.ArrayLike
---@param upper? boolean
---@return clcore.Array
function linalg.cholesky(a, upper)
  local n = common.check_matrices(a, true)
  a = lapack.typed(a)
  local block = lapack.fetch(a.mT)
  lapack.call(a, "potrf", "is not positive definite", upper and "U" or "L", n, block, n)
  return (upper and A.triu or A.tril)(lapack.array(block).mT)
end

---An orthonormal `Q` and an upper triangular `R`, whose product is `a`. `mode` is `reduced` (the
---default), `complete` for a square `Q`, or `r` for `R` alone.
---@param a clcore.ArrayLike
---@param mode? string
---@return clcore.Array Q
---@return clcore.Array? R
function linalg.qr(a, mode)
  mode = common.choice(mode, "the mode", "reduced complete r")
  local m, n = common.check_matrices(a)
  a = lapack.typed(a)
  local k = min(m, n)
  local width = mode == "complete" and m or k
  local block, scales = lapack.fetch(a.mT), lapack.room(a, ending(a.shape, 2, k))
  lapack.call(a, "geqrf", nil, m, n, block, m, scales, WORK)
  local columns = lapack.array(block)
  local r = common.slice(columns, a.ndim, { 1, width }).mT:triu()
  if mode == "r" then return r end
  local room = common.zeros(a, ending(a.shape, 2, width - k, m))
  columns = A.concatenate({ common.slice(columns, a.ndim - 1, { 1, k }), room }, -2)
  block = lapack.fetch(columns)
  local routine = internal.is_complex(a) and "ungqr" or "orgqr"
  lapack.call(columns, routine, nil, m, width, k, block, m, scales, WORK)
  return lapack.array(block):matrix_transpose(), r
end

---It factorises the transpose, which is how LAPACK sees the rows, so that nothing need be turned.
---@param a clcore.Array
---@param job "A"|"S"|"N" all the vectors, some, or none
---@return clcore.Array U, clcore.Array S, clcore.Array Vh
local function singular_factors(a, job)
  local m, n = common.check_matrices(a)
  a = lapack.typed(a)
  lapack.check_finite(a)
  local k, shape = min(m, n), a.shape
  local across = job == "A" and m or job == "S" and k or 1
  local down = job == "A" and n or job == "S" and k or 1
  local u, vh =
    lapack.room(a, ending(shape, 2, m, across)), lapack.room(a, ending(shape, 2, down, n))
  local values = lapack.room(a, ending(shape, 2, k), common.real_type(a.type))
  local rest = { scratch(8 * k) }
  if internal.is_complex(a) then
    rest =
      { scratch(job == "N" and 7 * k or k * max(5 * k + 7, 2 * max(m, n) + 2 * k + 1)), rest[1] }
  end
  lapack.call(
    a,
    "gesdd",
    UNSETTLED,
    job,
    n,
    m,
    lapack.fetch(a),
    n,
    values,
    vh,
    n,
    u,
    across,
    WORK,
    unpack(rest)
  )
  return lapack.array(u), lapack.array(values), lapack.array(vh)
end

---`U`, `S` and `Vh`, where `a` is `(U * S):matmul(Vh)`. `U` and `Vh` are square unless
---`full_matrices` is false.
---@param a clcore.ArrayLike
---@param full_matrices? boolean
---@return clcore.Array U
---@return clcore.Array S falling
---@return clcore.Array Vh
function linalg.svd(a, full_matrices)
  local u, values, vh = singular_factors(a, full_matrices == false and "S" or "A")
  if a.count > 0 or full_matrices == false then return u, values, vh end
  return A.linalg.matrix_power(u, 0), values, A.linalg.matrix_power(vh, 0)
end

---The singular values, from the greatest.
---@param a clcore.ArrayLike
---@return clcore.Array
function linalg.svdvals(a) return (select(2, singular_factors(a, "N"))) end

---Which singular values count.
---@param a clcore.Array
---@param values clcore.Array
---@param rtol number?
---@return clcore.Array
local function is_significant(a, values, rtol)
  if values.count == 0 then return values:astype "bool" end
  rtol = rtol or max(common.check_matrices(a)) * common.epsilon(values)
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

---The pseudo-inverse, in which the singular values that `matrix_rank` leaves out count as 0.
---@param a clcore.ArrayLike
---@param rtol? number
---@return clcore.Array
function linalg.pinv(a, rtol)
  local u, values, vh = singular_factors(a, "S")
  local inverses = A.where(is_significant(a, values, rtol), 1 / values, 0)
  return (vh.mT:conj() * inverses:expand_dims(-2)):matmul(u.mT:conj())
end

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
    internal.refuse(format(message, internal.shape_text(a), internal.shape_text(b)))
  end
  local sides = b.ndim == 1 and b:expand_dims(2) or b
  local u, values, vh = singular_factors(lapack.typed(a, b), "S")
  local counts = is_significant(a, values, rcond)
  local weights = u.T:conj():matmul(sides) * A.where(counts, 1 / values, 0):expand_dims(2)
  local x, rank = vh.T:conj():matmul(weights), counts:sum()
  local residuals = (a:matmul(x) - sides):abs():square():sum(1)
  if rank < a.shape[2] or #a <= a.shape[2] then residuals = common.zeros(values, 0) end
  return b.ndim == 1 and x:squeeze(2) or x, residuals, rank, values
end

---@param a clcore.Array
---@param job "V"|"N" with the vectors, or not
---@param triangle string?
---@return clcore.Array values, clcore.Array vectors
local function hermitian_factors(a, job, triangle)
  local n = common.check_matrices(a, true)
  triangle = common.choice(triangle, "UPLO", "L U")
  a = lapack.typed(a)
  lapack.check_finite(triangle == "L" and a:tril() or a:triu())
  local block, values =
    lapack.fetch(a.mT), lapack.room(a, ending(a.shape, 1), common.real_type(a.type))
  local reals, integers = 1 + 5 * n + (job == "V" and 2 * n * n or 0), 3 + 5 * n
  local routine, rest = "syevd", { scratch(integers), integers }
  if internal.is_complex(a) then
    routine, rest = "heevd", { scratch(reals), reals, unpack(rest) }
  end
  lapack.call(a, routine, UNSETTLED, job, triangle, n, block, n, values, WORK, unpack(rest))
  return lapack.array(values), lapack.array(block):matrix_transpose()
end

---The eigenvalues of a symmetric or Hermitian matrix, rising, and its eigenvectors as columns. It
---reads the lower triangle, or with `UPLO` "U", the upper.
---@param a clcore.ArrayLike
---@param UPLO? string
---@return clcore.Array values
---@return clcore.Array vectors
function linalg.eigh(a, UPLO) return hermitian_factors(a, "V", UPLO) end

---The eigenvalues alone, as `eigh` gives them.
---@param a clcore.ArrayLike
---@param UPLO? string
---@return clcore.Array
function linalg.eigvalsh(a, UPLO) return (hermitian_factors(a, "N", UPLO)) end

---@param a clcore.Array
---@param job "V"|"N"
---@return clcore.Array values, clcore.Array vectors
local function general_factors(a, job)
  local n = common.check_matrices(a, true)
  a = lapack.typed(a)
  lapack.check_finite(a)
  local block, vectors =
    lapack.fetch(a.mT), lapack.room(a, job == "V" and a.shape or ending(a.shape, 1, 1))
  local values = lapack.room(a, ending(a.shape, 1))
  if internal.is_complex(a) then
    lapack.call(
      a,
      "geev",
      UNSETTLED,
      "N",
      job,
      n,
      block,
      n,
      values,
      scratch(2),
      1,
      vectors,
      n,
      WORK,
      scratch(2 * n)
    )
    return lapack.array(values), lapack.array(vectors):matrix_transpose()
  end
  local others = lapack.room(a, ending(a.shape, 1))
  lapack.call(
    a,
    "geev",
    UNSETTLED,
    "N",
    job,
    n,
    block,
    n,
    values,
    others,
    scratch(1),
    1,
    vectors,
    n,
    WORK
  )
  -- The vectors of a conjugate pair share two columns: the real parts, and then the imaginary.
  local imaginary, columns = lapack.array(others), lapack.array(vectors).mT
  local is_first, is_second = imaginary:expand_dims(-2):gt(0), imaginary:expand_dims(-2):lt(0)
  return A.complex(lapack.array(values), imaginary),
    A.complex(
      A.where(is_second, columns:roll(1, -1), columns),
      A.where(is_first, columns:roll(-1, -1), A.where(is_second, -columns, 0))
    )
end

---The eigenvalues of any square matrix, and its eigenvectors as columns. Both are always complex.
---@param a clcore.ArrayLike
---@return clcore.Array values
---@return clcore.Array vectors
function linalg.eig(a) return general_factors(a, "V") end

---The eigenvalues alone, as `eig` gives them.
---@param a clcore.ArrayLike
---@return clcore.Array
function linalg.eigvals(a) return (general_factors(a, "N")) end

return linalg
