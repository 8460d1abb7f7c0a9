-- Small compositions of several arrays.
local library, internal, use = ...

local common = use "common"
local math_type = math.type

---@class clcore.ArrayFunctions
local F = {}
local P = {}

---The range of an array's type, if it is of integers and Lua's go beyond it.
---@param a any
---@return clcore.IntegerInfo?
local function narrow_range(a)
  if not internal.is_array(a) then return end
  local _, kind, size = internal.type_info(a.type)
  if (kind == "i" or kind == "u") and size < 8 then return library.iinfo(a) end
end

---@param a any
---@param low any
---@param high any
---@return clcore.Array
local function clip(a, low, high)
  if internal.is_array(a) and a.type == "ulong" then use("exact").check_sign(a, high) end
  if type(a) == "table" or not internal.is_array(a) and not internal.is_array(low) then
    a = internal.operand(a, low, high)
  end
  if type(low) == "table" then low = internal.operand(low, a, high) end
  -- As in NumPy, a bound beyond the range of an integer type is no bound.
  local range = math_type(low) == "integer" and narrow_range(a)
  if low ~= nil and not (range and low < range.min) then a = library.maximum(a, low) end
  ---@cast a clcore.Array
  range = math_type(high) == "integer" and narrow_range(a)
  if high == nil or range and high > range.max then return a:copy() end
  return library.minimum(a, high)
end

clip = common.with_rule("clip", clip)

---Limits each element to a range. One bound may be nil.
---@param a clcore.Operand
---@param low? clcore.Operand
---@param high? clcore.Operand
---@return clcore.Array
function F.clip(a, low, high)
  if low == nil and high == nil then
    internal.refuse "needs a lower bound, an upper bound or both"
  end
  return clip(a, low, high)
end

---What `dot` does with anything but two real vectors of one type and length.
---@param a any
---@param b any
---@return any
function P.dot_of_operands(a, b)
  local left = type(a) == "table" and internal.operand(a, b) or a
  local x, y = internal.operand(left, b), internal.operand(b, left)
  if x.ndim > 2 or y.ndim > 2 then
    local message =
      "needs vectors or matrices, got the shapes %s and %s; matmul takes stacks of them"
    internal.refuse(message, x, y)
  end
  if x.ndim == 2 or y.ndim == 2 then return x:matmul(y) end
  if x.ndim == 1 and y.ndim == 1 and x.count == y.count then return common.single(x:matmul(y)) end
  internal.refuse("the shapes %s and %s are not those of two vectors of one length", x, y)
end

return F, P
