-- For vectors.lua: the expression of each arithmetic instruction, on vectors.
local use, internal = ...

local expressions, helpers = use "expressions", use "helpers"
local format, is_within = string.format, expressions.is_within

local M = {}

-- In these, $1 to $3 are the operands, $T is their type, $U its unsigned one and $E that of
-- a lane.
local BOTH = {
  band = "$1 & $2",
  bor = "$1 | $2",
  bxor = "$1 ^ $2",
  bnot = "~$1",
  eq = "$1 == $2",
  lt = "$1 < $2",
  le = "$1 <= $2",
  min = "$2 < $1 ? $2 : $1",
  max = "$1 < $2 ? $2 : $1",
  ["not"] = "~$1",
  ["and"] = "$1 & $2",
  inside = "$2 <= $1 & $1 <= $3",
  to_float = "$1",
}
local OF_FLOATS = {
  add = "$1 + $2",
  sub = "$1 - $2",
  mul = "$1 * $2",
  div = "$1 / $2",
  chain = "$1 == 0 | $2 == 0 ? ($T)0 : $1 * $2",
  idiv = "floor($1 / $2)",
  unm = "-$1",
  abs = "fabs($1)",
  floor = "floor($1)",
  ceil = "ceil($1)",
  trunc = "trunc($1)",
  sqrt = "sqrt($1)",
  fma = "fma($1, $2, $3)",
  fmin = "$1 != $1 | $2 < $1 ? $2 : $1",
  fmax = "$1 != $1 | $1 < $2 ? $2 : $1",
}
local OF_INTEGERS = {
  add = "as_$T(as_$U($1) + as_$U($2))",
  sub = "as_$T(as_$U($1) - as_$U($2))",
  mul = "as_$T(as_$U($1) * as_$U($2))",
  unm = "as_$T(-as_$U($1))",
  abs = "$1 < 0 ? as_$T(-as_$U($1)) : $1",
}

---@type table<string, boolean> Those of array/codegen/math.cl. Powers have a helper instead.
local IN_MATH_CL = {}
for name in string.gmatch(internal.MATH_FUNCTIONS, "%S+") do
  IN_MATH_CL[name] = name ~= "pow"
end

---The helper that computes an instruction of floats for all lanes.
---@param instr clcore.Value
---@return string?
local function helper_of(instr)
  if instr.op == "mod" or instr.op == "pow" and instr[2].value ~= 2 then return instr.op .. "16" end
end

---Whether it calls a function of math.cl.
---@param instr clcore.Value
---@return boolean
function M.is_math(instr)
  return instr.type == "float" and (IN_MATH_CL[instr.op] or helper_of(instr) ~= nil)
end

---There is no template for what must be done lane by lane.
---@param w clcore.Writer
---@param instr clcore.Value
---@return string? template, string type
function M.of(w, instr)
  local op, a, b = instr.op, instr[1], instr[2]
  local number = b and b.value
  if instr.type == "float" or a.type == "float" or b and b.type == "float" then
    local whole = instr.type == "bool" and a.type ~= b.type and (a.type == "int" and 1 or 2)
    local is_inexact = whole
      and w.real == "double"
      and not is_within(w, instr, whole, -(1 << 53), 1 << 53)
    local is_power = op == "pow"
      and (number == 2 or w.real == "float" and (number == 3 or number == 4 or number == 5))
    local type, helper = expressions.type_of(w, instr, "float"), helper_of(instr)
    local template = is_power and "$1" .. string.rep(" * $1", math.tointeger(number) - 1)
      or helper and helpers.need(w.helpers, helper, type) .. "($1, $2)"
      or IN_MATH_CL[op] and format("clc_%s_$E(%s) /* math.cl */", op, b and "$1, $2" or "$1")
      or BOTH[op]
      or OF_FLOATS[op]
    return not is_inexact and template or nil, type
  end
  local type = a.type == "bool" and "int" or expressions.type_of(w, instr, "int")
  if (op == "idiv" or op == "mod") and number and number > 0 then
    if number & number - 1 ~= 0 then
      return op == "mod" and "$1 % $2 + ($1 % $2 < 0 & $2)" or "$1 / $2 + ($1 % $2 < 0)", type
    end
    return op == "mod" and "$1 & $2 - 1" or format(
      "$1 >> %d",
      math.floor(math.log(number, 2) + 0.5)
    ),
      type
  elseif (op == "shl" or op == "shr") and is_within(w, instr, 2, 0, 63) then
    return op == "shl" and "as_$T(as_$U($1) << as_$U($2))" or "as_$T(as_$U($1) >> as_$U($2))",
      "long"
  elseif op == "scramble" then
    return helpers.need(w.helpers, "scramble16", "long") .. "(as_$U($1))", "long"
  end
  return BOTH[op] or OF_INTEGERS[op], type
end

return M
