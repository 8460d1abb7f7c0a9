-- The derivatives of the element-wise functions, for arrays and for compiled functions alike.
--
-- Each is an expression for one operand, of the operands a, b and c and the result y. It gives the
-- partial derivative; or, if it has `g` in it, the product of that with the cotangent or tangent g.
-- They are text so that the tape can see which values to keep. At a kink they are PyTorch's.
--
-- `chain` is a product that is 0 if either factor is, even beside an infinity or NaN. So a value
-- that a `where` leaves out never spoils a gradient.
local M = {}

local TO_RESULT = { "where(eq(y, a), g, 0)", "where(eq(y, a), 0, g)" }
local REMAINDER = { "g", "rint((y - a) / b)" }
local POWER = { "chain(b, power(a, b - 1))", "chain(y, log(where(eq(a, 0), 1, a)))" }

---@type table<string, (string|false)[]>
M.FORMULAS = {
  add = { "g", "g" },
  subtract = { "g", "-g" },
  multiply = { "b", "a" },
  chain = { "b", "a" },
  divide = { "1 / b", "-y / b" },
  negative = { "-g" },
  square = { "2 * a" },
  pow = POWER,
  powr = POWER,
  pown = { "chain(trunc(b), a ^ (trunc(b) - 1))" },
  rootn = { "abs(a) ^ (1 / trunc(b) - 1) / trunc(b)" },
  remainder = REMAINDER,
  fmod = REMAINDER,
  fma = { "b", "a", "g" },
  mad = { "b", "a", "g" },
  mix = { "1 - c", "c", "b - a" },
  smoothstep = {
    "chain(ramp(a, b, c), (c - b) / (b - a))",
    "chain(ramp(a, b, c), (a - c) / (b - a))",
    "ramp(a, b, c)",
  },
  ldexp = { "exp2(trunc(b))" },
  nextafter = { "g" },
  -- Only compiled functions have these two.
  mantissa = { "chain(y, 1 / a)" },
  round_to_type = { "g" },

  where = { false, "where(a, g, 0)", "where(a, 0, g)" },
  abs = { "sign(a)" },
  fabs = { "sign(a)" },
  copysign = { "sign(a) * copysign(1, b)" },
  maximum = {
    "where(lt(a, b), 0, where(eq(a, b), g / 2, g))",
    "where(lt(b, a), 0, where(eq(a, b), g / 2, g))",
  },
  minimum = {
    "where(lt(b, a), 0, where(eq(a, b), g / 2, g))",
    "where(lt(a, b), 0, where(eq(a, b), g / 2, g))",
  },
  fmax = TO_RESULT,
  fmin = TO_RESULT,
  maxmag = TO_RESULT,
  minmag = TO_RESULT,
  fdim = { "where(lt(b, a), g, 0)", "where(lt(b, a), -g, 0)" },
  clip = {
    "where(eq(y, a), g, 0)",
    "where(eq(y, a), 0, where(lt(y, c), g, 0))",
    "where(eq(y, a), 0, where(lt(y, c), 0, g))",
  },

  sqrt = { "0.5 / y" },
  rsqrt = { "-0.5 * y * y * y" },
  cbrt = { "1 / (3 * y * y)" },
  hypot = { "chain(a, 1 / y)", "chain(b, 1 / y)" },
  exp = { "y" },
  exp2 = { "y * LN2" },
  exp10 = { "y * LN10" },
  expm1 = { "exp(a)" },
  log = { "1 / a" },
  log2 = { "1 / (a * LN2)" },
  log10 = { "1 / (a * LN10)" },
  log1p = { "1 / (1 + a)" },
  logaddexp = { "exp(a - y)", "exp(b - y)" },
  erf = { "2 / PI ^ 0.5 * exp(-a * a)" },
  erfc = { "-2 / PI ^ 0.5 * exp(-a * a)" },
  lgamma = { "digamma(a)" },
  tgamma = { "y * digamma(a)" },

  degrees = { "180 / PI" },
  radians = { "PI / 180" },
  sin = { "cos(a)" },
  cos = { "-sin(a)" },
  tan = { "1 + y * y" },
  sinpi = { "PI * cospi(a)" },
  cospi = { "-PI * sinpi(a)" },
  tanpi = { "PI * (1 + y * y)" },
  asin = { "1 / sqrt((1 - a) * (1 + a))" },
  acos = { "-1 / sqrt((1 - a) * (1 + a))" },
  atan = { "1 / (1 + a * a)" },
  atan2 = { "chain(b, 1 / (a * a + b * b))", "chain(-a, 1 / (a * a + b * b))" },
  asinpi = { "1 / PI / sqrt((1 - a) * (1 + a))" },
  acospi = { "-1 / PI / sqrt((1 - a) * (1 + a))" },
  atanpi = { "1 / PI / (1 + a * a)" },
  atan2pi = { "chain(b, 1 / PI / (a * a + b * b))", "chain(-a, 1 / PI / (a * a + b * b))" },
  sinh = { "cosh(a)" },
  cosh = { "sinh(a)" },
  tanh = { "1 - y * y" },
  asinh = { "1 / sqrt(a * a + 1)" },
  acosh = { "1 / (sqrt(a - 1) * sqrt(a + 1))" },
  atanh = { "1 / ((1 - a) * (1 + a))" },
}
-- These are constant between their steps.
local STEPWISE = "floor ceil trunc round rint floor_divide sign step logb binade"
for name in string.gmatch(STEPWISE, "%S+") do
  M.FORMULAS[name] = {}
end

-- Of 1 / x^2, 1 / x^4... in the asymptotic series of digamma: each Bernoulli number B(2k) over 2k.
local SERIES = { 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760, 1 / 12 }

---Adds the functions that are made of others to those that the formulas call.
---@param f table<string, any>
local function complete(f)
  f.PI, f.LN2, f.LN10 = math.pi, math.log(2), math.log(10)
  function f.power(a, n) return n == 1 and a or a ^ n end
  -- The slope of smoothstep.
  function f.ramp(low, high, x)
    local t = (x - low) / (high - low)
    return f.where(f.lt(0, t * (1 - t)), 6 * t * (1 - t) / (high - low), 0)
  end
  -- Reflected to 1/2 or more, and moved up to where the series has all its digits.
  function f.digamma(a)
    local is_reflected = f.lt(a, 0.5)
    local x, sum, series = f.where(is_reflected, 1 - a, a), 0, 0
    for _ = 1, 10 do
      x, sum = x + 1, sum + 1 / x
    end
    local square = 1 / (x * x)
    for k = #SERIES, 1, -1 do
      series = (series + SERIES[k]) * square
    end
    local turn = f.where(is_reflected, f.PI / f.tan(f.PI * (a - f.rint(a))), 0)
    return f.log(x) - 0.5 / x - series - sum - turn
  end
end

---@alias clcore.Formula fun(g: any, a: any, b: any, c: any, y: any): any

---A function that gives the formula for an operand, if its derivative is not always 0. The formulas
---call the functions of `f`, among which `times(g, partial)` is for those that have no g.
---@param f table<string, any>
---@return fun(name: string, operand: integer): clcore.Formula?
function M.compile(f)
  local compiled = {}
  complete(f)
  return function(name, operand)
    local text = M.FORMULAS[name][operand]
    if text and not compiled[text] then
      local product = M.uses(text, "g") and text or "times(g, " .. text .. ")"
      compiled[text] = load("local g, a, b, c, y = ... return " .. product, "=[C]", "t", f)
    end
    return compiled[text]
  end
end

---@param text string
---@param letter string
---@return boolean
function M.uses(text, letter) return string.find(text, "%f[%w]" .. letter .. "%f[%W]") ~= nil end

return M
