-- The sizes of vectors and matrices.
local A, internal, use = ...

local common = use "common"
local format, huge, type, KEEP = string.format, math.huge, type, common.KEEP

---@class clcore.linalg
local linalg = {}

---@param a clcore.Array
---@return clcore.Array
local function sizes(a) return a:astype(common.promote(a.type, "float")):abs() end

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
---@param ord any
---@return clcore.Array
local function of_vectors(a, axes, ord)
  if type(ord) ~= "number" or ord ~= ord then
    internal.refuse(
      format("the ord of a vector's norm is a number, not %s", internal.describe(ord))
    )
  end
  if ord == 2 and internal.is_complex(a) then
    return (a:real():square() + a:imag():square()):sum(axes, KEEP):sqrt()
  end
  local values = sizes(a)
  if ord == huge or ord == -huge then return extreme(values, ord > 0, axes) end
  if ord == 0 then return values:ne(0):sum(axes, KEEP):astype(values.type) end
  return (values ^ ord):sum(axes, KEEP) ^ (1 / ord)
end

---@param a clcore.Array
---@param axes integer[]
---@param ord any
---@return clcore.Array
local function of_matrices(a, axes, ord)
  if ord == "fro" then return of_vectors(a, axes, 2) end
  if ord == 1 or ord == -1 or ord == huge or ord == -huge then
    local summed = (ord == 1 or ord == -1) and 1 or 2
    return extreme(sizes(a):sum(axes[summed], KEEP), ord > 0, axes[3 - summed])
  end
  if ord ~= "nuc" and ord ~= 2 and ord ~= -2 then
    local message =
      'the ord of a matrix\'s norm is "fro", "nuc", or plus or minus 1, 2 or math.huge; not %s'
    internal.refuse(format(message, internal.describe(ord)))
  end
  local values = A.linalg.svdvals(common.to_end(a, axes))
  local norms = ord == "nuc" and values:sum(-1) or extreme(values, ord > 0, values.ndim)
  return norms:reshape((select(2, common.rows(a, axes))))
end

---@param a clcore.Array
---@param norms clcore.Array
---@param axes clcore.Axes?
---@param options clcore.ReduceOptions
---@return any, "timeout"?
local function deliver(a, norms, axes, options)
  local is_whole = #common.list_axes(a, axes) == a.ndim
  return common.deliver(
    a.type == "half" and norms:astype "half" or norms,
    not is_whole and axes or nil,
    options
  )
end

---The norm of the vectors along some axes, or of all the elements. `ord` is 2 by default.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@param ord? number
---@param options? clcore.ReduceOptions
---@return any
---@return "timeout"?
function linalg.vector_norm(a, axis, ord, options)
  return deliver(a, of_vectors(a, axis, ord or 2), axis, options or {})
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
  return deliver(a, of_matrices(a, axes, ord or "fro"), axes, options or {})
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
    internal.refuse(format("an ord needs one axis or two, not %d", #axes))
  end
  local norms = ord and #axes == 2 and of_matrices(a, axes, ord) or of_vectors(a, axes, ord or 2)
  return deliver(a, norms, axes, options or {})
end

return linalg
