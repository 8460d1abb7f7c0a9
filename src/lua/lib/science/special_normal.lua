-- The normal distribution and its inverse, as functions of a number for each precision.
local _, _, use = ...

local device = require "clcore.device"
local fit, for_each_precision = use("science/special_fits").fit, use("densities").for_each_precision
local abs, exp, huge, log, pi, sqrt = math.abs, math.exp, math.huge, math.log, math.pi, math.sqrt
local fma = device.fma

local M = {}

---`erfc(x) * exp(x^2)`, slowly: far out, by Laplace's continued fraction.
---@param x number
---@return number
local function scaled_erfc(x)
  if x < 1 then return device.erfc(x) * exp(x * x) end
  local rest = x
  for k = 20 + 250 // (x * x), 1, -1 do
    rest = x + k / 2 / rest
  end
  return 1 / (sqrt(pi) * rest)
end

M.ndtr = for_each_precision(function(precision)
  -- The tail beyond z is exp(-z^2 / 2) * t times this, where t = 4 / (4 + z).
  local function slowly(t) return scaled_erfc((4 - 4 * t) / t / sqrt(2)) / (2 * t) end
  local factor = fit(slowly, 4 / 44, 1, precision)
  return function(x)
    local z = math.min(abs(x), 40.0)
    local t, square = 4 / (4 + z), z * z
    -- The exponential would magnify the rounding of the square, so that is put back.
    local tail = t * factor(t) * (1 - fma(z, z, -square) / 2) * exp(-square / 2)
    return x == 0 and 0.5 or x > 0 and 1 - tail or tail
  end
end)

---`erfinv(x) / x` where `w = -log(1 - x^2)`, by Newton's method. Near 1 that works on the logarithm
---of erfc, since x itself has lost its digits.
---@param w number
---@return number
local function inverse_ratio(w)
  local x, y = sqrt(-device.expm1(-w)), sqrt(w)
  for _ = 1, 6 do
    if w < 1.5 then
      y = y - (device.erf(y) - x) * exp(y * y) * sqrt(pi) / 2
    else
      local scaled = scaled_erfc(y)
      y = y + (fma(-y, y, w) + log(scaled * (1 + x))) * scaled * sqrt(pi) / 2
    end
  end
  return y / x
end

---That ratio as a function of `1 - x^2`, down to the least float.
local ratio_of = for_each_precision(function(precision)
  local function far_slowly(v) return inverse_ratio(exp(v)) / exp(v / 2) end
  local near = fit(inverse_ratio, 0, 6, precision)
  local far = fit(far_slowly, log(6), log(precision == "float" and 104 or 745), precision)
  return function(rest)
    local w = -log(rest)
    if w > 6 then return w == huge and w or sqrt(w) * far(log(w)) end
    return near(w)
  end
end)

M.erfinv = for_each_precision(function(precision)
  local ratio = ratio_of(precision)
  return function(x) return x * ratio((1 - x) * (1 + x)) end
end)

M.ndtri = for_each_precision(function(precision)
  local ratio = ratio_of(precision)
  return function(p) return sqrt(2) * (2 * p - 1) * ratio(4 * p * (1 - p)) end
end)

return M
