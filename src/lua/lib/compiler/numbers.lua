-- Lua's arithmetic and comparisons, on values that are numbers.
local use = ...

local errors, ir = use "errors", use "ir"
local constant, pure, to_float = ir.constant, ir.pure, ir.to_float

local M = {}

M.BITWISE = { band = true, bor = true, bxor = true, shl = true, shr = true, bnot = true }

local NO_INTEGER = { "number has no integer representation" }

---Fails for a float that is not whole.
---@param c clcore.Compilation
---@param value clcore.Value
---@param message (string|clcore.Value)[]?
---@return clcore.Value
function M.to_integer(c, value, message)
  if value.type == "int" then return value end
  if value.kind ~= "const" then
    return ir.add(
      c,
      errors.with_site(
        c,
        { op = "to_int", type = "int", has_effect = true, value },
        message or NO_INTEGER
      )
    )
  end
  return constant(math.tointeger(value.value) or errors.fail(c, message or NO_INTEGER))
end

---What math.floor and math.ceil give. It fails only where it is too large, and is used as an integer.
---@param c clcore.Compilation
---@param op "floor"|"ceil"|"trunc"
---@param value clcore.Value
---@return clcore.Value
function M.round(c, op, value)
  if value.type == "int" then return value end
  local whole = pure(c, op, "float", value)
  return ir.add(
    c,
    errors.with_site(
      c,
      { op = "to_int", type = "int", is_rounded = true, whole },
      { "the float ", whole, " has no integer representation" }
    )
  )
end

---@param c clcore.Compilation
---@param op string
---@param a clcore.Value
---@param b clcore.Value? absent for a unary operator
---@return clcore.Value
function M.arithmetic(c, op, a, b)
  if M.BITWISE[op] then return pure(c, op, "int", M.to_integer(c, a), b and M.to_integer(c, b)) end
  if a.type == "float" or b and b.type == "float" or op == "div" or op == "pow" then
    return pure(c, op, "float", to_float(c, a), b and to_float(c, b))
  end
  if op == "idiv" or op == "mod" then
    local is_zero = pure(c, "eq", "bool", b --[[@as clcore.Value]], ir.ZERO)
    errors.check(
      c,
      pure(c, "not", "bool", is_zero),
      { op == "mod" and "attempt to perform 'n%%0'" or "attempt to perform 'n//0'" }
    )
  end
  return pure(c, op, "int", a, b)
end

---A number in the type of the one that it is compared with, if that changes nothing.
---@param c clcore.Compilation
---@param value clcore.Value
---@param other clcore.Value
---@return clcore.Value
local function beside(c, value, other)
  if value.is_rounded and other.type == "float" then return to_float(c, value) end
  if value.kind ~= "const" or value.type == other.type or math.abs(value.value + 0.0) >= 2 ^ 53 then
    return value
  end
  return constant(
    other.type == "float" and value.value + 0.0 or math.tointeger(value.value) or value.value
  )
end

---@param c clcore.Compilation
---@param op "eq"|"lt"|"le"
---@param a clcore.Value
---@param b clcore.Value
---@return clcore.Value
function M.compare(c, op, a, b)
  a = beside(c, a, b)
  return pure(c, op, "bool", a, beside(c, b, a))
end

---The least and the greatest that an integer is likely to be, if it follows from loops and captured
---numbers.
---@param c clcore.Compilation
---@param value clcore.Value
---@param depth integer?
---@return number?, number?
function M.estimate(c, value, depth)
  local known = value.kind == "const" and value.value
    or value.node and c.captures.found[value.node.place]
  if known then return known + 0.0, known + 0.0 end
  local parts = value.bounds
    or (value.op == "add" or value.op == "sub" or value.op == "mul") and value
  if not parts or depth == 8 then return end
  local a, b = M.estimate(c, parts[1], (depth or 0) + 1)
  local x, y = M.estimate(c, parts[2], (depth or 0) + 1)
  if not a or not x then return end
  if value.bounds then return math.min(a, x), math.max(b, y) end
  if value.op == "mul" then
    return math.min(a * x, a * y, b * x, b * y), math.max(a * x, a * y, b * x, b * y)
  end
  if value.op == "add" then return a + x, b + y end
  return a - y, b - x
end

return M
