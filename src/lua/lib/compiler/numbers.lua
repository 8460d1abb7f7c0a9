-- Lua's arithmetic and comparisons, on values that are numbers.
local use = ...

local errors, ir = use "errors", use "ir"
local constant, pure, to_float = ir.constant, ir.pure, ir.to_float

local M = {}

M.BITWISE = { band = true, bor = true, bxor = true, shl = true, shr = true, bnot = true }

local SPANNED = { add = true, sub = true, mul = true, mod = true, band = true }
local NO_INTEGER = { "number has no integer representation" }

---Fails for a float that is not whole.
---@param c clcore.Compilation
---@param value clcore.Value
---@param message (string|clcore.Value)[]?
---@return clcore.Value
function M.to_integer(c, value, message)
  if value.type == "int" then return value end
  if value.kind ~= "const" then
    value.is_rounded_later = true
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

---What math.floor and math.ceil give. It fails only where it is too large, and is used as an
---integer.
---@param c clcore.Compilation
---@param op "floor"|"ceil"|"trunc"
---@param value clcore.Value
---@return clcore.Value
function M.round(c, op, value)
  if value.type == "int" then return value end
  local whole = pure(c, op, "float", value)
  value.is_rounded_later = true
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

---The least and the greatest that an integer can be, if it follows from constants and loops. That
---is only a guess with `found`, which gives the captured numbers as they are now.
---@param value clcore.Value
---@param found any[]?
---@param depth integer?
---@return number?, number?
function M.span(value, found, depth)
  local op, known = value.op, value.value or found and value.node and found[value.node.place]
  local parts = value.bounds or SPANNED[op] and value
  if known and math.abs(known + 0.0) < 2 ^ 40 then return known + 0.0, known + 0.0 end
  if not parts or depth == 6 then return end
  local a, b = M.span(parts[1], found, (depth or 0) + 1)
  local x, y = M.span(parts[2], found, (depth or 0) + 1)
  if x and x > 0 and (op == "mod" or op == "band") and not found then
    return 0, op == "mod" and y - 1 or y
  end
  if not a or not x or op == "mod" or op == "band" then return end
  if op == "mul" then
    a, b = math.min(a * x, a * y, b * x, b * y), math.max(a * x, a * y, b * x, b * y)
  elseif op == "add" or op == "sub" then
    a, b = op == "add" and a + x or a - y, op == "add" and b + y or b - x
  elseif parts[3].kind == "const" then
    local step = parts[3].value
    a, b = step > 0 and a or x + step + 1, step > 0 and y + step - 1 or b
  else
    return
  end
  if a > -2 ^ 50 and b < 2 ^ 50 then return a, b end
end

return M
