-- The functions of clcore.special, for arrays and for Lua numbers. The files beside this one have
-- each as a function of numbers, which is compiled for arrays.
local A, internal, use = ...

local common = use "common"
local pi, sqrt, unpack = math.pi, math.sqrt, table.unpack

---Special functions, as `scipy.special` has them. They work element by element, and their operands
---broadcast. Lua numbers give a Lua number. Outside its domain a function gives NaN.
---@class clcore.special
local special = {}

local MOST_ON_HOST = 64

local FILES = { erfinv = "normal", ndtr = "normal", ndtri = "normal" }
FILES.j0, FILES.j1, FILES.i0, FILES.i1 = "bessel", "bessel", "bessel", "bessel"
FILES.digamma, FILES.gammainc, FILES.gammaincc, FILES.betainc = "gamma", "gamma", "gamma", "gamma"

---@param name string
---@param precision clcore.Precision
---@return fun(...: number): number
local function of_numbers(name, precision)
  return use("science/special_" .. FILES[name])[name](precision)
end

---`y / x`, where y is the Bessel function of order 1 at x. Near 0 it is a series, for its slopes.
---@param y clcore.Array
---@param x clcore.Array
---@param sign integer -1 for J, and 1 for I
---@return clcore.Array
local function over_x(y, x, sign)
  local is_near, square = x:abs():lt(0.01), sign * x * x
  return A.where(is_near, 0.5 + square * (1 / 16 + square / 384), y / A.where(is_near, 1, x))
end

---The derivative at x, where the result is y. The others are differentiated as they are written.
---@type table<string, fun(x: clcore.Array, y: clcore.Array): any>
local SLOPES = {
  erfinv = function(_, y) return sqrt(pi) / 2 * (y * y):exp() end,
  ndtr = function(x) return (x * x / -2):exp() / sqrt(2 * pi) end,
  ndtri = function(_, y) return sqrt(2 * pi) * (y * y / 2):exp() end,
  j0 = function(x) return -special.j1(x) end,
  j1 = function(x, y) return special.j0(x) - over_x(y, x, -1) end,
  i0 = function(x) return special.i1(x) end,
  i1 = function(x, y) return special.i0(x) - over_x(y, x, 1) end,
}

---A few elements that the host has are done there, in plain Lua, which needs no build.
---@param fn function
---@param operands (clcore.Array|number)[]
---@return clcore.Array?
local function on_host(fn, operands)
  local shape, model = {}, nil
  for _, a in ipairs(operands) do
    if type(a) ~= "number" then
      shape, model = internal.broadcast(shape, a), a
      local is_few = a.count > 0 and common.span(shape) <= MOST_ON_HOST
      if not is_few or internal.is_differentiated(a) or not internal.is_for_host(a) then return end
    end
  end
  local lists, results, at = {}, {}, {}
  for i, a in ipairs(operands) do
    lists[i] = type(a) ~= "number" and a:broadcast_to(shape):flatten():totable() or {}
  end
  for place = 1, common.span(shape) do
    for i, a in ipairs(operands) do
      at[i] = lists[i][place] or a
    end
    results[place] = fn(unpack(at))
  end
  return common.constant(model --[[@as clcore.Array]], results):reshape(shape)
end

---@param name string
---@param precision clcore.Precision
---@param ... clcore.Array|number of that type
---@return clcore.Array
local function of_arrays(name, precision, ...)
  local function compute(...)
    local operands = { ... }
    local few = on_host(of_numbers(name, "double"), operands)
    operands[#operands + 1] = { precision = precision, type = precision }
    return few or A.map(of_numbers(name, precision), unpack(operands))
  end
  if not (SLOPES[name] and internal.is_differentiated(...)) then return compute(...) end
  local function backward(call, g)
    return use("gradients/element_rules").chain(g, SLOPES[name](call[1], call.results[1]))
  end
  return use("gradients/rules").call_with(name, compute, backward, ...)
end

---@param name string
---@param ... any the operands
---@return any
local function apply(name, ...)
  local operands, result_type, is_weak = table.pack(...), nil, true
  for i = 1, operands.n do
    if type(operands[i]) ~= "number" then
      local a = internal.operand(operands[i], ...)
      if internal.is_complex(a) then internal.refuse("needs real numbers, got %s", a.type) end
      local own = common.is_whole(a) and "float" or a.type
      operands[i], result_type = a, common.promote(result_type or own, own)
      is_weak = is_weak and internal.is_weak(a)
    end
  end
  local precision = common.widened(result_type or "double") --[[@as clcore.Precision]]
  for i, a in ipairs(operands) do
    operands[i] = type(a) == "number" and a * 1.0 or a:astype(precision)
  end
  if not result_type then return of_numbers(name, precision)(unpack(operands)) end
  local result = of_arrays(name, precision, unpack(operands)):astype(result_type)
  -- What stands for a Lua number in a gradient gives another, which leaves floats as they are.
  return is_weak and internal.weaken(result) or result
end

---The inverse of `erf`, for an `x` from -1 to 1.
---@param x clcore.Operand
---@return any
function special.erfinv(x) return apply("erfinv", x) end

---The chance that a normal draw, with mean 0 and variance 1, is below `x`.
---@param x clcore.Operand
---@return any
function special.ndtr(x) return apply("ndtr", x) end

---The inverse of `ndtr`, for a `p` from 0 to 1.
---@param p clcore.Operand
---@return any
function special.ndtri(p) return apply("ndtri", p) end

---The regularised lower incomplete gamma function: the chance that a gamma draw of shape `a` is
---below `x`.
---@param a clcore.Operand
---@param x clcore.Operand
---@return any
function special.gammainc(a, x) return apply("gammainc", a, x) end

---`1 - gammainc(a, x)`, with all its digits where it is small.
---@param a clcore.Operand
---@param x clcore.Operand
---@return any
function special.gammaincc(a, x) return apply("gammaincc", a, x) end

---The regularised incomplete beta function: the chance that a beta draw is below `x`.
---@param a clcore.Operand
---@param b clcore.Operand
---@param x clcore.Operand
---@return any
function special.betainc(a, b, x) return apply("betainc", a, b, x) end

---The derivative of `lgamma`.
---@param x clcore.Operand
---@return any
function special.digamma(x) return apply("digamma", x) end

---The Bessel function of the first kind, of order 0.
---@param x clcore.Operand
---@return any
function special.j0(x) return apply("j0", x) end

---The Bessel function of the first kind, of order 1.
---@param x clcore.Operand
---@return any
function special.j1(x) return apply("j1", x) end

---The modified Bessel function of the first kind, of order 0.
---@param x clcore.Operand
---@return any
function special.i0(x) return apply("i0", x) end

---The modified Bessel function of the first kind, of order 1.
---@param x clcore.Operand
---@return any
function special.i1(x) return apply("i1", x) end

return special
