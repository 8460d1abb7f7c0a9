-- The rules of the element-wise functions of arrays, from the formulas of partials.lua.
local A, internal, use = ...

local common, partials = use "common", use "gradients/partials"

local M = { RULES = {}, COMPOSITE = {} }

local PLACES = { a = 1, b = 2, c = 3, y = -1 }

-- The formulas of these take Lua numbers as they are, in these places. Others get arrays.
local TAKES_NUMBERS = { add = "12", subtract = "12", multiply = "12", divide = "12", pow = "2" }
TAKES_NUMBERS.maximum, TAKES_NUMBERS.minimum, TAKES_NUMBERS.where = "12", "12", "123"

---@param a clcore.Array|number
---@param b clcore.Array|number
---@return clcore.Array
local function chain(a, b)
  if type(a) == "number" then
    a, b = b, a
  end
  if type(b) ~= "number" or b == 0 or b - b ~= 0 then return internal.chain(a, b) end
  return b == 1 and a or a * b --[[@as any]]
end
M.chain = chain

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

---@param entry clcore.Entry
---@param i integer
---@param g clcore.Array
---@return clcore.Array?
local function each(entry, i, g)
  local name, kept = entry.rule.name, entry.kept
  local formula = of_reals(name, i)
  return formula
    and formula(
      g,
      kept[1] and operand(name, 1, kept[1], g),
      kept[2] and operand(name, 2, kept[2], g),
      kept[3] and operand(name, 3, kept[3], g),
      kept[-1]
    )
end

for name, formulas in next, partials.FORMULAS do
  local keeps, passes = {}, {}
  for i, text in ipairs(formulas) do
    keeps[i], passes[i] = {}, text == "g"
    for letter, place in next, PLACES do
      keeps[i][#keeps[i] + 1] = text and partials.uses(text, letter) and place or nil
    end
  end
  M.RULES[name] = { name = name, keeps = keeps, each = each, passes = passes }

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
