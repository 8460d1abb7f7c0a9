-- Between stacks of matrices and the lists that the factorisations take and give.
local _, internal, use = ...

local common = use "common"

local M = {}

---An array in a type that LAPACK has.
---@param a clcore.Array
---@param other clcore.Array? which it is to be combined with
---@return clcore.Array
function M.typed(a, other)
  return a:astype(common.promote(common.promote(a.type, (other or a).type), "float"))
end

---Applies an operation of numerics/factorise.c or eliminate.c. The former see each matrix of `a` as
---its transpose, and `rows` and `columns` are of that. Gives nothing for an empty array.
---@param name string
---@param attributes table
---@param a clcore.Array
---@param b clcore.Array?
---@return clcore.Array? ...
function M.apply(name, attributes, a, b)
  if a.count == 0 then return end
  attributes.rows = attributes.rows or a.shape[a.ndim]
  attributes.columns = attributes.columns or a.shape[a.ndim - 1]
  attributes.is_complex, attributes.is_stack = internal.is_complex(a), a.ndim > 2
  if attributes.is_complex then
    a, b = internal.pairs(a), b and internal.pairs(b)
  end
  return internal.ops[name](a, b, attributes)
end

---A result for each matrix of `a`, in the shape `...`. It is zeros if there is none.
---@param list clcore.Array?
---@param a clcore.Array
---@param type string
---@param ... integer
---@return clcore.Array
function M.shaped(list, a, type, ...)
  local shape = common.ending(a.shape, 2, ...)
  if not list or list.count == 0 then return common.zeros(a, shape, type) end
  return common.real_type(type) == type and list:reshape(shape) or internal.from_pairs(list, shape)
end

---LAPACK's iterations may not end on others, and it prints its complaints.
---@param a clcore.Array
function M.check_finite(a)
  if not a:isfinite():all() then internal.refuse "the matrix must have no NaN and no infinity" end
end

return M
