-- The sizes of vectors and matrices.
local A, internal, use = ...

local common = use "common"
local huge, KEEP = math.huge, common.KEEP

---@class clcore.linalg
local linalg = {}

---The greatest or the least. With no elements, a norm is 0.
---@param values clcore.Array
---@param is_greatest boolean
---@param axes clcore.Axes?
---@return clcore.Array
local function extreme(values, is_greatest, axes)
  if common.count_along(values, axes) == 0 then return values:sum(axes, KEEP) end
  return (is_greatest and A.max or A.min)(values, axes, KEEP)
end

---@param a clcore.Array
---@param axes clcore.Axes?
---@param is_careful boolean
---@return clcore.Array
local function euclidean(a, axes, is_careful)
  local x, y = internal.parts(a)
  x = x or common.at_least_float(a)
  if not is_careful or a.type == "half" then
    return (y and x:square() + y:square() or x:square()):sum(axes, KEEP):sqrt()
  end
  local unit = common.binade(extreme(y and x:abs():maximum(y:abs()) or x:abs(), true, axes))
  local scale = 1 / unit
  return euclidean(y and A.complex(x * scale, y * scale) or x * scale, axes, false) * unit
end

---The elements are taken as shares of the one that counts most, so that their powers neither
---overflow nor vanish. For an `ord` of 2, only with `is_careful`.
---@param a clcore.Array
---@param axes clcore.Axes?
---@param ord any
---@param is_careful boolean
---@return clcore.Array
local function of_vectors(a, axes, ord, is_careful)
  if type(ord) ~= "number" or ord ~= ord then
    internal.refuse("the ord of a vector's norm is a number, not %s", internal.describe(ord))
  end
  if ord == 2 then return euclidean(a, axes, is_careful) end
  local values = common.at_least_float(a):abs()
  if ord == huge or ord == -huge then return extreme(values, ord > 0, axes) end
  if ord == 0 then return values:ne(0):sum(axes, KEEP):astype(values.type) end
  if ord == 1 then return values:sum(axes, KEEP) end
  local unit = extreme(values, ord > 0, axes)
  unit = A.where(unit:gt(0) & unit:lt(huge), unit, 1)
  return ((values / unit) ^ ord):sum(axes, KEEP) ^ (1 / ord) * unit
end

---@param a clcore.Array
---@param axes integer[]
---@param ord any
---@return clcore.Array
local function of_matrices(a, axes, ord)
  if ord == 1 or ord == -1 or ord == huge or ord == -huge then
    local summed = (ord == 1 or ord == -1) and 1 or 2
    local sums = common.at_least_float(a):abs():sum(axes[summed], KEEP)
    return extreme(sums, ord > 0, axes[3 - summed])
  end
  if ord ~= "nuc" and ord ~= 2 and ord ~= -2 then
    local message =
      'the ord of a matrix\'s norm is "fro", "nuc", or plus or minus 1, 2 or math.huge; not %s'
    internal.refuse(message, internal.describe(ord))
  end
  local values = A.linalg.svdvals(common.to_end(a, axes))
  local norms = ord == "nuc" and values:sum(-1) or extreme(values, ord > 0, values.ndim)
  return norms:reshape((select(2, common.rows(a, axes))))
end

---@param a clcore.Array
---@param of fun(a: clcore.Array, axes: any, ord: any, is_careful: boolean): clcore.Array
---@param axes clcore.Axes?
---@param ord any
---@param options clcore.ReduceOptions?
---@return any, "timeout"?
local function deliver(a, of, axes, ord, options)
  if of == of_matrices and ord == "fro" then
    of, ord = of_vectors, 2
  end
  local function compute(is_careful)
    local norms = of(a, axes, ord, is_careful)
    return common.widened(a.type) ~= a.type and norms:astype(a.type) or norms
  end
  local left = #common.list_axes(a, axes) < a.ndim and axes or nil
  if of == of_matrices or ord ~= 2 then
    return common.deliver(compute(true), left, options or {})
  end
  return common.deliver_in_range(compute, common.least_sum(a) ^ 0.5, left, options or {})
end

---The norm of the vectors along some axes, or of all the elements. `ord` is 2 by default.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param ord? number
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function linalg.vector_norm(a, axis, ord, options)
  return deliver(a, of_vectors, axis, ord or 2, options)
end

---The norm of each matrix. `ord` is `fro` (the default), `nuc`, or plus or minus 1, 2 or
---`math.huge`.
---@param a clcore.ArrayLike
---@param ord? clcore.Order
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function linalg.matrix_norm(a, ord, options)
  common.check_matrices(a)
  local axes = { a.ndim - 1, a.ndim }
  return deliver(a, of_matrices, axes, ord or "fro", options)
end

---`vector_norm` along one axis, and `matrix_norm` along two. By default, the root of the sum of
---squares.
---@param a clcore.ArrayLike
---@param ord? clcore.Order
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function linalg.norm(a, ord, axis, options)
  local axes = common.list_axes(a, axis)
  if ord and #axes ~= 1 and #axes ~= 2 then
    internal.refuse("an ord needs one axis or two, not %d", #axes)
  end
  return deliver(a, ord and #axes == 2 and of_matrices or of_vectors, axes, ord or 2, options)
end

return linalg
