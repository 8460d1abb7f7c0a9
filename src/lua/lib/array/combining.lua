-- Small compositions of several arrays.
local library, internal, use = ...

local format, math_type, type = string.format, math.type, type

---@class clcore.ArrayFunctions
local F = {}

---@type table<string, integer[]>
local RANGES = {
  char = { -0x80, 0x7F },
  uchar = { 0, 0xFF },
  short = { -0x8000, 0x7FFF },
  ushort = { 0, 0xFFFF },
  int = { -0x80000000, 0x7FFFFFFF },
  uint = { 0, 0xFFFFFFFF },
}

---Limits each element to a range. One bound may be nil.
---@param a clcore.Operand
---@param low? clcore.Operand
---@param high? clcore.Operand
---@return clcore.Array
function F.clip(a, low, high)
  if low == nil and high == nil then
    internal.refuse "needs a lower bound, an upper bound or both"
  end
  if internal.is_array(a) and a.type == "ulong" then use("exact").check_sign(a, high) end
  if type(a) == "table" or not internal.is_array(a) and not internal.is_array(low) then
    a = internal.operand(a, low, high)
  end
  if type(low) == "table" then low = internal.operand(low, a, high) end
  -- As in NumPy, a bound beyond the range of an integer type is no bound.
  local range = internal.is_array(a) and RANGES[a.type]
  if low ~= nil and not (range and math_type(low) == "integer" and low < range[1]) then
    a = library.maximum(a, low)
  end
  ---@cast a clcore.Array
  range = RANGES[a.type]
  if high == nil or range and math_type(high) == "integer" and high > range[2] then
    return a:copy()
  end
  return library.minimum(a, high)
end

---The inner product of two vectors, as a number. With a matrix, it is `matmul`.
---@param a clcore.Operand
---@param b clcore.Operand
---@return any
function F.dot(a, b)
  local left = type(a) == "table" and internal.operand(a, b) or a
  local x, y = internal.operand(left, b), internal.operand(b, left)
  local problem = (x.ndim > 2 or y.ndim > 2)
    and "needs vectors or matrices, got the shapes %s and %s; matmul takes stacks of them"
  if not problem and (x.ndim == 2 or y.ndim == 2) then return x:matmul(y) end
  if not problem and x.ndim == 1 and y.ndim == 1 and x.count == y.count then
    return x:matmul(y):item()
  end
  problem = problem or "the shapes %s and %s are not those of two vectors of one length"
  internal.refuse(format(problem, internal.shape_text(x), internal.shape_text(y)))
end

return F
