-- Products and diagonals.
local A, internal, use = ...

local common, exact = use "common", use "exact"

---@class clcore.TraceOptions
---@field type? clcore.ArrayType That of the sum.

---@class clcore.ArrayFunctions
local F = {}

---@class clcore.linalg
local linalg = {}

---@param a clcore.Array
---@param b clcore.Array
---@param problem string
local function refuse_shapes(a, b, problem)
  internal.refuse("the shapes %s and %s %s", a, b, problem)
end

---@param a clcore.Array
---@param given any an axis or a list of them
---@return integer[]
local function own_axes(a, given)
  return common.numbers(given, "the axes", function(axis) return internal.axis(axis, a.ndim) end)
end

---The sums of products over the last `axes` of `a` and the first of `b`, 2 by default; or over
---those of a pair of lists.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@param axes? clcore.Lengths
---@return clcore.Array
function F.tensordot(a, b, axes)
  local left, right = {}, {}
  if type(axes) == "table" then
    if internal.list(axes, "the axes") ~= 2 then
      internal.refuse "the axes need a list for each array"
    end
    left, right = own_axes(a, rawget(axes, 1)), own_axes(b, rawget(axes, 2))
  else
    local count = internal.count(axes or 2, "the axes")
    if count > a.ndim or count > b.ndim then refuse_shapes(a, b, "have too few axes") end
    for i = 1, count do
      left[i], right[i] = a.ndim - count + i, i
    end
  end
  for i = 1, math.max(#left, #right) do
    if a.shape[left[i]] ~= b.shape[right[i]] then
      refuse_shapes(a, b, "differ along the summed axes")
    end
  end
  local shape = common.ending(common.to_end(a, left).shape, #left)
  shape =
    common.ending(shape, 0, table.unpack(common.ending(common.to_end(b, right).shape, #right)))
  return common.rows(a, left):matmul(common.rows(b, right).T):reshape(shape)
end

---Two arrays with an axis of each, the last by default, moved to the end.
---@param a clcore.Array
---@param b clcore.Array
---@param axis integer?
---@return clcore.Array, clcore.Array
local function as_vectors(a, b, axis)
  if a.ndim == 0 or b.ndim == 0 then refuse_shapes(a, b, "are not both of vectors") end
  local x, y = a:moveaxis(axis or -1, -1), b:moveaxis(axis or -1, -1)
  if x.shape[x.ndim] ~= y.shape[y.ndim] then
    refuse_shapes(a, b, "have vectors of different lengths")
  end
  return x, y
end

---Sums of products, which for halves are rounded only at the end.
---@param fn fun(x: clcore.Array, y: clcore.Array): clcore.Array
---@param a clcore.Array
---@param b clcore.Array
---@return clcore.Array
local function sum_products(fn, a, b)
  local name = common.promote(a.type, b.type)
  if common.widened(name) ~= name then
    return fn(a:astype "float", b:astype "float"):astype(name)
  end
  return (internal.is_complex(a, b) and fn(a, b) or exact.bilinear(fn, a, b)):astype(name)
end

---The inner products of the vectors along an axis, the last by default, with those of `a`
---conjugated.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@param axis? integer
---@return any
function F.vecdot(a, b, axis)
  local function inner(x, y) return (x:conj() * y):sum(-1) end
  return common.value_if_single(sum_products(inner, as_vectors(a, b, axis)))
end

---@param a clcore.Array
---@param b clcore.Array
---@return clcore.Array
local function cross(a, b)
  local forward = a:roll(-1, -1) * b:roll(1, -1)
  return forward - a:roll(1, -1) * b:roll(-1, -1)
end

---The cross products of the vectors of 3 along an axis, the last by default.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@param axis? integer
---@return clcore.Array
function linalg.cross(a, b, axis)
  local x, y = as_vectors(a, b, axis)
  if x.shape[x.ndim] ~= 3 then refuse_shapes(a, b, "do not have vectors of 3") end
  return sum_products(cross, x, y):moveaxis(-1, axis or -1)
end

---The product of each element of one vector with each of another.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@return clcore.Array
function linalg.outer(a, b)
  if a.ndim ~= 1 or b.ndim ~= 1 then refuse_shapes(a, b, "are not those of two vectors") end
  return a:expand_dims(2) * b
end

---The diagonal of each matrix, or the one `offset` above it.
---@param a clcore.ArrayLike
---@param offset? integer
---@return clcore.Array
function linalg.diagonal(a, offset)
  local rows, columns = common.check_matrices(a)
  local k = math.max(-rows, math.min(offset or 0, columns))
  local count = math.min(rows + math.min(k, 0), columns - math.max(k, 0))
  local first = 1 + (k < 0 and -k * columns or k)
  local range = count > 0 and { first, first + (count - 1) * (columns + 1), columns + 1 }
    or { 1, 0 }
  return common.slice(a:reshape(common.ending(a.shape, 2, rows * columns)), a.ndim - 1, range)
end

---The sum of such a diagonal.
---@param a clcore.ArrayLike
---@param offset? integer
---@param options? clcore.TraceOptions
---@return any
function linalg.trace(a, offset, options)
  return common.value_if_single(A.linalg.diagonal(a, offset):sum(-1, options))
end

---A matrix with a vector on its diagonal, or on the one `k` above it; or that diagonal of a matrix.
---@param a clcore.ArrayLike
---@param k? integer
---@return clcore.Array
function F.diag(a, k)
  if a.ndim == 2 then return A.linalg.diagonal(a, k) end
  if a.ndim ~= 1 then internal.refuse("needs a vector or a matrix, got the shape %s", a) end
  k = math.max(k or 0, -math.maxinteger)
  local by_column = a:pad { math.max(k, 0), math.max(-k, 0) }
  local columns, rows = common.count_up(a, #by_column), common.count_up(a, #by_column, 1)
  return A.where(columns:eq(rows + k), by_column, common.zeros(a, {}))
end

return F, linalg
