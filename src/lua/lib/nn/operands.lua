-- What the layers share: the types that they compute in, and their checks.
local _, internal, use = ...

local common = use "common"
local promote = common.promote

local M = {}

---The type of a layer's result. An operand after the first may be nil.
---@param first clcore.Array
---@param b clcore.Array?
---@param c clcore.Array?
---@param d clcore.Array?
---@return clcore.ArrayType
function M.result_type(first, b, c, d)
  local result = first.type
  result = b and promote(result, b.type) or result
  result = c and promote(result, c.type) or result
  result = d and promote(result, d.type) or result
  if common.FLOATS[result] then return result end
  if common.real_type(result) ~= result then
    internal.refuse "needs real numbers, not complex ones"
  end
  return "float"
end

---That type, and then the operands in the type that it is computed in. So a result of 16 bits is
---rounded once, at the end.
---@param first clcore.Array
---@param ... clcore.Array?
---@return clcore.ArrayType
---@return clcore.Array ...
function M.floats(first, ...)
  if select("#", ...) == 0 and first.type == "float" then return "float", first end
  local result = M.result_type(first, ...)
  return result, M.converted(common.widened(result), first, ...)
end

---@param name clcore.ArrayType
---@param a any an array or nil, as are the others, of which there are up to three
---@param ... any
---@return any ... in that type, as far as the last that is not nil
function M.converted(name, a, ...)
  local b, c, d = ...
  a = a and a.type ~= name and a:astype(name) or a
  if b or c or d then return a, M.converted(name, ...) end
  return a
end

---As `common.with_rule`, for a rule that stands beside its function.
---@generic T: function
---@param name string
---@param fn T
---@param backward fun(call: clcore.Call, ...: any): ...: any
---@return T
function M.with_rule(name, fn, backward)
  return function(...)
    if not internal.is_differentiated(...) then return fn(...) end
    return use("gradients/rules").call_with(name, fn, backward, ...)
  end
end

---@param a clcore.Array?
---@param what string
---@param length integer
function M.check_vector(a, what, length)
  if a and (a.ndim ~= 1 or #a ~= length) then
    internal.refuse("%s needs the shape {%d}, got %s", what, length, a)
  end
end

---@param value number?
---@param what string
---@param default number
---@param most number? there is no limit by default
---@return number
function M.amount(value, what, default, most)
  value = value or default
  if value >= 0 and value <= (most or math.huge) then return value end
  local range = most and string.format("from 0 to %g", most) or "0 or more"
  return internal.refuse("%s must be %s, got %s", what, range, tostring(value))
end

local LONGEST = 1 << 24

---An option that has an integer for each of `rank` axes, or one for them all.
---@param value any
---@param what string
---@param rank integer
---@param least integer which is also the default
---@return integer[]
function M.for_each_axis(value, what, rank, least)
  local list = common.numbers(value or least, what, internal.integer)
  if #list ~= 1 and #list ~= rank then
    internal.refuse("%s needs one number, or one for each of %d axes; got %d", what, rank, #list)
  end
  for axis = 1, rank do
    list[axis] = list[axis] or list[1]
    if list[axis] < least or list[axis] > LONGEST then
      internal.refuse("%s must be from %d to %d, got %d", what, least, LONGEST, list[axis])
    end
  end
  return list
end

return M
