-- The rules of the element-wise functions of arrays, from the formulas of partials.lua.
local A, internal, use = ...

local common, partials = use "common", use "gradients/partials"

local chain = internal.chain

local M = { COMPOSITE = {}, chain = chain }

-- The formulas of these take Lua numbers as they are, in these places. Others get arrays.
local TAKES_NUMBERS = { add = "12", subtract = "12", multiply = "12", divide = "12", pow = "2" }
TAKES_NUMBERS.maximum, TAKES_NUMBERS.minimum, TAKES_NUMBERS.where = "12", "12", "123"

---@param a any
---@param b any
---@return clcore.Array
local function complex_chain(a, b)
  if type(a) == "number" or type(b) == "number" then return a * b end
  local x, y, u, v = a:real(), a:imag(), b:real(), b:imag()
  return A.complex(chain(x, u) - chain(y, v), chain(x, v) + chain(y, u))
end

local of_reals = partials.compile(setmetatable({ chain = chain, times = chain }, { __index = A }))

-- The gradient for x + iy is that for x, plus i times that for y.
local of_complex = partials.compile(setmetatable({
  chain = complex_chain,
  times = function(g, partial)
    return complex_chain(g, type(partial) == "number" and partial or partial:conj())
  end,
}, { __index = A }))

---An operand in the type of the result.
---@param name string
---@param place integer
---@param value any
---@param g clcore.Array
---@return any
local function operand(name, place, value, g)
  if type(value) == "userdata" then
    return name == "where" and value or value:astype(g.type)
  elseif type(value) == "number" and string.find(TAKES_NUMBERS[name] or "", place) then
    return value + 0.0
  end
  return value ~= nil and common.constant(g, value) or nil
end

-- For tape_rules.c, a formula is run on symbols. Each operation on those adds an instruction.
local OPS, NUMBER = internal.taping.ops()
local Symbol, ARGUMENTS, instructions = {}, {}, {}
for place = 0, 4 do
  ARGUMENTS[place + 1] = setmetatable({ place = place }, Symbol)
end

---@param op integer
---@param number number
---@param ... table|number
---@return table symbol
local function instruct(op, number, ...)
  local places = { 0, 0, 0 }
  for i, value in ipairs { ... } do
    places[i] = (type(value) == "number" and instruct(NUMBER, value) or value).place
  end
  instructions[#instructions + 1] = string.pack("!dBBBBXd", number, op, table.unpack(places))
  return setmetatable({ place = #ARGUMENTS + #instructions - 1 }, Symbol)
end

local on_symbols = {}
for name, op in next, OPS do
  on_symbols[name] = function(...) return instruct(op, 0, ...) end
end
Symbol.__add, Symbol.__sub, Symbol.__mul = on_symbols.add, on_symbols.subtract, on_symbols.multiply
Symbol.__div, Symbol.__pow, on_symbols.times = on_symbols.divide, on_symbols.pow, on_symbols.chain
function Symbol.__unm(a) return on_symbols.negative(a) end
local of_symbols = partials.compile(on_symbols)

---The bytes of a tape_formula (lua/array/tape_entries.h).
---@param name string
---@param i integer
---@return string
local function assemble(name, i)
  local keeps, takes_numbers = 0, 0
  for place, letter in ipairs { "a", "b", "c", "y" } do
    local bit = 1 << place - 1
    keeps = keeps | (partials.uses(partials.FORMULAS[name][i], letter) and bit or 0)
    takes_numbers = takes_numbers | (string.find(TAKES_NUMBERS[name] or "", place) and bit or 0)
  end
  instructions = {}
  local result = of_symbols(name, i)(table.unpack(ARGUMENTS))
  return string.pack("!BBBBXd", keeps, takes_numbers, #instructions, result.place)
    .. table.concat(instructions)
end

---By name. C reads these strings where they lie, so they must stay.
M.ASSEMBLED = {}

for name, formulas in next, partials.FORMULAS do
  if OPS[name] then
    M.ASSEMBLED[name] = {}
    for i, text in ipairs(formulas) do
      M.ASSEMBLED[name][i] = text and assemble(name, i)
    end
    internal.taping.set_formulas(OPS[name], M.ASSEMBLED[name])
  end

  -- For a function that is composed of others, as those of complex numbers are.
  M.COMPOSITE[name] = function(call, g)
    local operands, gradients = {}, {}
    for i = 1, 3 do
      operands[i] = operand(name, i, call[i], g)
    end
    -- Only clip may lack an operand, its upper bound.
    operands[3] = operands[3] or math.huge
    for i = 1, #formulas do
      local formula = call.wants[i] and (internal.is_complex(g) and of_complex or of_reals)(name, i)
      gradients[i] = formula and formula(g, operands[1], operands[2], operands[3], call.results[1])
    end
    return table.unpack(gradients, 1, #formulas)
  end
end

return M
