-- Functions of numbers that the random draws and clcore.special share. They run in kernels, and in
-- plain Lua too. Each is written so that large parameters cancel on paper, and not in floats.
local exp, log, pi, sqrt = math.exp, math.log, math.pi, math.sqrt

local M = {}

---@alias clcore.Precision "float"|"double"

M.EPSILON = { float = 2 ^ -23, double = 2 ^ -52 }

-- Of 1 / z, 1 / z^3... in Stirling's series: each Bernoulli number B(2k) over 2k(2k - 1).
M.STIRLING = { 1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156 }

---The least z at which that series has all the digits.
M.STIRLING_FROM = { float = 3, double = 10 }

---A function that makes its result once for each precision, so that its kernels are found again.
---@generic T
---@param make fun(precision: clcore.Precision): T
---@return fun(precision: clcore.Precision): T
function M.for_each_precision(make)
  local made = {}
  return function(precision)
    made[precision] = made[precision] or make(precision)
    return made[precision]
  end
end

---The function `c[1] + c[2] * x + ...`. It is made from text, so a kernel has them as constants.
---@param coefficients number[]
---@return fun(x: number): number
function M.polynomial(coefficients)
  local text = string.format("%a", coefficients[#coefficients])
  for k = #coefficients - 1, 1, -1 do
    text = string.format("%a + x * (%s)", coefficients[k], text)
  end
  return load("return function(x) return " .. text .. " end", "=polynomial")()
end

---The polynomial of a power series, with the terms that count for an x of up to `reach`.
---@param coefficient fun(k: integer): number that of x^k
---@param reach number
---@param precision clcore.Precision
---@return fun(x: number): number
function M.power_series(coefficient, reach, precision)
  local kept, least = {}, M.EPSILON[precision] / 4 * coefficient(0)
  while math.abs(coefficient(#kept)) * reach ^ #kept > least do
    kept[#kept + 1] = coefficient(#kept)
  end
  return M.polynomial(kept)
end

local stirling = M.polynomial(M.STIRLING)

---`u - log(1 + u)`, for a u from -1/2 to 1. The logarithm is `2 * atanh(v)`, whose series begins
---with what would cancel.
M.log_excess = M.for_each_precision(function(precision)
  local rest = M.power_series(function(k) return 2 / (2 * k + 3) end, 1 / 9, precision)
  return function(u)
    local v = u / (2 + u)
    return v * (u - v * v * rest(v * v))
  end
end)

---`a^a * exp(-a) / gamma(a + 1)`, which falls from 1. For a whole number it is the chance that a
---Poisson draw equals its mean.
M.peak = M.for_each_precision(function(precision)
  local from = M.STIRLING_FROM[precision]
  return function(a)
    local z, factor, power = a, 1.0, 0.0
    if a < from then
      z = a + from
      for k = 1, from do
        factor = factor * ((a + k) / z)
      end
      power = from + (a > 1e-30 and a * log(a / z) or 0.0)
    end
    return factor * exp(power - stirling(1 / (z * z)) / z) / (sqrt(2 * pi) * sqrt(z))
  end
end)

---`m - a - a * log(m / a)` for the mean `m = n * p`, of which the caller knows `m - a` better than
---a subtraction would. Such a Poisson draw is `a` with the chance `peak(a) * exp(-deviance)`.
M.deviance = M.for_each_precision(function(precision)
  local log_excess = M.log_excess(precision)
  return function(a, difference, n, p)
    local u = difference / a
    if u > -0.5 and u < 1 then return a * log_excess(u) end
    local ratio = n / a * p
    if ratio > 1e-30 and ratio < 1e30 then return difference - a * log(ratio) end
    return a > 0 and difference - a * (log(n) - log(a) + log(p)) or difference
  end
end)

return M
