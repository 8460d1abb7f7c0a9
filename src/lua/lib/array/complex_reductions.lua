-- Reductions and products of complex arrays, for the binding; see complex.lua.
local A, internal, use = ...

local common, parts = use "common", use "parts"

local P, M = {}, {}

---@param z clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.SumOptions
---@return any, "timeout"?
function P.complex_sum(z, axis, options)
  ---@cast options -?
  z = z:astype(options.type or z.type)
  local sums = A.complex(z:real():sum(axis, common.KEEP), z:imag():sum(axis, common.KEEP))
  return common.deliver(sums, axis, options)
end

---A fold holds one number, so halves of the rows are multiplied until one element is left.
---@param z clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.SumOptions
---@return any, "timeout"?
function P.complex_prod(z, axis, options)
  ---@cast options -?
  local rows, kept = common.rows(z:astype(options.type or z.type), axis)
  if z.count == 0 then rows = common.zeros(rows, { rows.shape[1], 1 }) + 1 end
  while rows.shape[2] > 1 do
    local half = rows.shape[2] // 2
    local products = common.slice(rows, 2, { 1, half })
      * common.slice(rows, 2, { half + 1, 2 * half })
    rows = A.concatenate({ products, common.slice(rows, 2, { 2 * half + 1, -1 }) }, 2):eval()
  end
  return common.deliver(rows:reshape(kept), axis, options)
end

M.sum, M.prod = A.complex_sum, A.complex_prod

for _, name in ipairs { "any", "all" } do
  M[name] = function(z, axes, options)
    internal.array(z)
    if internal.is_complex(axes, options) then internal.refuse "takes no type, and real axes" end
    return A[name](z:astype "bool", axes, options)
  end
end

---As products of the parts, which the matrix instructions and OpenBLAS take as they lie.
---@param a any
---@param b any
---@return clcore.Array
function M.matmul(a, b)
  local placement = parts.placement(a, b)
  local x, y = parts.split(a, placement)
  local u, v = parts.split(b, placement)
  if not internal.is_complex(a) then return parts.join(x:matmul(u), x:matmul(v)) end
  if not internal.is_complex(b) then return parts.join(x:matmul(u), y:matmul(u)) end
  return parts.join(x:matmul(u) - y:matmul(v), x:matmul(v) + y:matmul(u))
end

return P, M
