-- Bessel functions of the orders 0 and 1, as functions of a number for each precision. Near 0 they
-- are power series. Further out, the factor of the wave or the exponential is fitted in 1 / x.
local _, _, use = ...

local densities, fit = use "densities", use("science/special_fits").fit
local abs, cos, exp, pi, sin, sqrt = math.abs, math.cos, math.exp, math.pi, math.sin, math.sqrt

local M = {}

---`I(x) / x^order` as a function of x^2. That of -x^2 is the same for J.
---@param order integer
---@param reach number the greatest x
---@param precision clcore.Precision
---@return fun(square: number): number
local function series_of(order, reach, precision)
  local function coefficient(k)
    return k == 0 and 0.5 ^ order or coefficient(k - 1) / (4 * k * (k + order))
  end
  -- In powers of (x / reach)^2, since the coefficients of x^2 would be too small for floats.
  local scale = reach * reach
  local series = densities.power_series(
    function(k) return coefficient(k) * scale ^ k end,
    1,
    precision
  )
  return function(square) return series(square / scale) end
end

---The P and Q for which J(x) is `sqrt(2 / (pi * x)) * (P * cos(phase) - Q * sin(phase))`. They are
---the parts of Hankel's integral over s, of
---`exp(-s^2) * s^(2 * order) * (1 + i * s^2 / (2 * x))^(order - 1/2)`. For so smooth a function the
---trapezoid rule has all the digits.
---@param order integer
---@param x number
---@return number, number
local function hankel(order, x)
  local p, q, total = 0, 0, 0
  for s = 7, 0, -0.25 do
    local weight, slope = exp(-s * s) * s ^ (2 * order) * (s == 0 and 1 or 2), s * s / (2 * x)
    local size, angle = (1 + slope * slope) ^ (order / 2 - 0.25), (order - 0.5) * math.atan(slope)
    p, q, total = p + weight * size * cos(angle), q + weight * size * sin(angle), total + weight
  end
  return p / total, q / total
end

---`I(x) * exp(-x) * sqrt(x)`, by the trapezoid rule for the mean of
---`exp(x * (cos(t) - 1)) * cos(order * t)` around a circle.
---@param order integer
---@param x number
---@return number
local function scaled_i(order, x)
  local steps, sum = math.ceil(5 * sqrt(x)) + 10, 0
  for k = math.min(steps, 40), 0, -1 do
    local t, ends = pi * k / steps, (k == 0 or k == steps) and 0.5 or 1
    sum = sum + ends * exp(-2 * x * sin(t / 2) ^ 2) * cos(order * t)
  end
  return sum / steps * sqrt(x)
end

for order = 0, 1 do
  local is_odd = order == 1

  M["j" .. order] = densities.for_each_precision(function(precision)
    local near = series_of(order, 4, precision)
    local function p_slowly(u) return (hankel(order, 1 / sqrt(u))) end
    local function q_slowly(u) return select(2, hankel(order, 1 / sqrt(u))) / sqrt(u) end
    local p_of, q_of = fit(p_slowly, 0, 1 / 16, precision), fit(q_slowly, 0, 1 / 16, precision)
    return function(x)
      local size = abs(x)
      if size <= 4 then return near(-x * x) * (is_odd and x or 1) end
      -- Taking pi / 4 from a large x would round it, so the phase is turned afterwards.
      local inverse, s, c = 1 / size, sin(size), cos(size)
      local p, q = p_of(inverse * inverse), q_of(inverse * inverse) * inverse
      local wave = is_odd and p * (s - c) + q * (s + c) or p * (s + c) - q * (s - c)
      return (is_odd and x < 0 and -wave or wave) / (sqrt(pi) * sqrt(size))
    end
  end)

  M["i" .. order] = densities.for_each_precision(function(precision)
    local near = series_of(order, 8, precision)
    local far = fit(function(u) return scaled_i(order, 1 / u) end, 0, 1 / 8, precision)
    return function(x)
      local size = abs(x)
      if size <= 8 then return near(x * x) * (is_odd and x or 1) end
      -- In two factors, since exp(x) overflows before the result does.
      local root = exp(size / 2)
      local y = root * far(1 / size) / sqrt(size) * root
      return is_odd and x < 0 and -y or y
    end
  end)
end

return M
