-- Digamma, and the incomplete gamma and beta functions, as functions of numbers for each precision.
--
-- An incomplete function finds its smaller tail, and the other is 1 less that. With small
-- parameters a tail is a series or a continued fraction. With large ones those would need ever more
-- terms, so the density is integrated at a fixed number of points.
--
-- These are differentiated as they are written. So a continued fraction has a depth that is set
-- beforehand: at a whole parameter its value would stop changing before its slope does.
local _, _, use = ...

local densities, device, fits = use "densities", require "clcore.device", use "science/special_fits"
local for_each_precision, EPSILON = densities.for_each_precision, densities.EPSILON
local exp, huge, log, pi, sqrt = math.exp, math.huge, math.log, math.pi, math.sqrt
local expm1, fma, log1p, max, min = device.expm1, device.fma, device.log1p, math.max, math.min

local M = {}

local NAN, STIRLING = 0 / 0, densities.STIRLING
local LARGE = 32 -- the least parameter for quadrature
local POINTS = { float = 14, double = 32 }
local DEPTH = { float = 20, double = 100 }

M.digamma = for_each_precision(function(precision)
  -- The positive root, in two parts of which the first is exact as a float.
  local ROOT_HIGH, ROOT_LOW = 1.4616241455078125, 7.99946054984126265954e-6
  local from, root = densities.STIRLING_FROM[precision], ROOT_HIGH + ROOT_LOW
  -- The asymptotic series in 1 / z^2, as the slope of its chord from z = root + from.
  local root_inverse, coefficients = 1 / (root + from), {}
  for k = #STIRLING, 1, -1 do
    coefficients[k] = (2 * k - 1) * STIRLING[k] + (coefficients[k + 1] or 0) * root_inverse ^ 2
  end
  local chord = densities.polynomial(coefficients)

  -- As its difference from the value at the root, which keeps the digits near there. Both are moved
  -- up to where the asymptotic series holds.
  local function of_positive(x)
    local distance, sum = x - ROOT_HIGH - ROOT_LOW, 0.0
    for k = from - 1, 0, -1 do
      sum = sum + distance / (x + k) * (1 / (root + k))
    end
    local inverse, share = 1 / (x + from), distance * root_inverse
    local rest = 0.5 + (root_inverse + inverse) * chord(inverse * inverse)
    return sum + log1p(share) + share * inverse * rest
  end

  return function(x)
    if x == 0 or x == huge then return x - 1 / x end
    local y = of_positive(x < 0 and 1 - x or x)
    if x > 0 then return y end
    local part = -x - -x // 1
    return part == 0 and NAN * x or y + pi / math.tan(pi * (part > 0.5 and part - 1 or part))
  end
end)

---`log(gamma(a + b) / gamma(a)) - b * log(a + 10)`, with all its digits even if b is tiny. So
---Stirling's series at two places is subtracted term by term.
---@param a number
---@param b number at most 1
---@return number
local function log_gamma_ratio(a, b)
  local z, growth = a + 10, 0.0
  for k = 9, 0, -1 do
    growth = growth + b / (a + k) * (1 + growth)
  end
  local u, v = 1 / z, 1 / (z + b)
  local power, quotient, sum = u, 1.0, 0.0 -- u^n and (u^n - v^n) / (u - v), for odd n
  for k = 1, #STIRLING do
    sum = sum + STIRLING[k] * quotient
    power, quotient = power * u * u, quotient * v * v + power * (u + v)
  end
  return (z + b - 0.5) * log1p(b * u) - b - b * u * v * sum - log1p(growth)
end

---Both tails for a first parameter `a` below 1, where the lower one is
---`exp(power) * (1 + a * sum)`. The upper one is then of the size of `a`, and must not cancel.
local tails_of_small = for_each_precision(function(precision)
  local epsilon = EPSILON[precision]
  -- The nth term of the sum is the product of (x - scaled / k) for k up to n, over a + n.
  return function(a, x, scaled, power)
    local term, sum, bound = 1.0, 0.0, 1.0
    for n = 1, 100 do
      term, bound = term * (x - scaled / n), bound * max(x, scaled / n)
      sum = sum + term / (a + n)
      if bound < epsilon then break end
    end
    local first = exp(power)
    return first + first * a * sum, -expm1(power) - first * a * sum
  end
end)

---`exp(s) - 1 - s`.
local exp_excess = for_each_precision(function(precision)
  local function coefficient(k) return k < 0 and 1 or coefficient(k - 1) / (k + 2) end
  local series = densities.power_series(coefficient, 2, precision)
  return function(s) return s * s * series(s) end
end)

---The integral of `exp(-slope * s - bend(s))` from 0 up. In the logarithm of x, or its logit, each
---tail has this form. `bend(s)` begins as `curvature * s^2 / 2`, and never falls below
---`curvature * s^2 / (2 + s)`, which tells where the rest is too small to count.
local tail_integral = for_each_precision(function(precision)
  local points, weights = fits.gauss_legendre(POINTS[precision])
  local fall = -log(EPSILON[precision])
  return function(slope, curvature, bend)
    local p, q = (2 * slope - fall) / (slope + curvature), 2 * fall / (slope + curvature)
    local length, sum = 2 * q / (p + sqrt(p * p + 4 * q)), 0.0
    for i = 1, #points do
      local s = length * points[i]
      sum = sum + weights[i] * exp(-slope * s - bend(s))
    end
    return sum * length
  end
end)

---The lower and the upper tail of the gamma distribution.
local gamma_tails = for_each_precision(function(precision)
  local peak, deviance = densities.peak(precision), densities.deviance(precision)
  local small, integral = tails_of_small(precision), tail_integral(precision)
  local excess, epsilon, depth = exp_excess(precision), EPSILON[precision], DEPTH[precision]
  return function(a, x)
    if not (a >= 0 and x >= 0) or a == x and (a == 0 or a == huge) then
      return NAN * a * x, NAN * a * x
    end
    if a == 0 or x == huge then return 1.0, 0.0 end
    if a == huge then return 0.0, 1.0 end
    if x == 0 then
      local zero = x ^ a -- for its slope
      return zero, 1 - zero
    end
    if a < 1 and x < 1 then
      return small(a, 0.0, x, a * (log(x) - log(11)) - log_gamma_ratio(1.0, a))
    end

    local front = peak(a) * exp(-deviance(a, x - a, 1.0, x)) -- x^a * exp(-x) / gamma(a + 1)
    local is_lower, tail = x < a, 0.0
    if front > 0 and a >= LARGE then
      local sign = is_lower and -1.0 or 1.0
      tail = a * integral(sign * (x - a), x, function(s) return x * excess(sign * s) end)
    elseif front > 0 and is_lower then
      local term = 1.0
      for n = 1, 100 do
        term, tail = term * x / (a + n), tail + term
        if term < epsilon / 4 then break end
      end
    elseif front > 0 then
      -- Legendre's continued fraction.
      local n = (depth / 4 + depth / x + 2 * sqrt(a)) // 1
      while n > 0 do
        n, tail = n - 1, n * (a - n) / (x - a + 2 * n + 1 + tail)
      end
      tail = a / (x - a + 1 + tail)
    end
    tail = front * tail
    if is_lower then return tail, 1 - tail end
    return 1 - tail, tail
  end
end)

M.gammainc = for_each_precision(function(precision)
  local tails = gamma_tails(precision)
  return function(a, x) return (tails(a, x)) end
end)

M.gammaincc = for_each_precision(function(precision)
  local tails = gamma_tails(precision)
  return function(a, x) return (select(2, tails(a, x))) end
end)

---The lower tail of the beta distribution, over `x^a * y^b / (a * beta(a, b))`. It is the even part
---of the usual continued fraction, in DiDonato and Morris's form, which has no differences of
---nearly equal numbers.
---@param a number
---@param b number
---@param x number
---@param y number 1 - x
---@param lack number a - (a + b) * x
---@param depth number
---@return number
local function beta_fraction(a, b, x, y, lack, depth)
  local n, rest = (depth / 4 + depth / ((a + 2) * y) + 2 * sqrt(min(a, b))) // 1, 0.0
  while n > 0 do
    local over = 1 / (a + (2 * n - 1))
    local step = n * ((b - n) * x)
    local below = n + step * over + (a + n) / (a + (2 * n + 1)) * (lack + 1 + n * (1 + y))
    -- The last one lacks the factor a, by which the whole is divided.
    local above = (n > 1 and a + (n - 1) or 1.0) * over * ((a + b + (n - 1)) * x * over) * step
    n, rest = n - 1, above / (below + rest)
  end
  return 1 / ((lack + 1) / (a + 1) + rest)
end

M.betainc = for_each_precision(function(precision)
  local peak, deviance = densities.peak(precision), densities.deviance(precision)
  local small, integral = tails_of_small(precision), tail_integral(precision)
  local excess, depth = exp_excess(precision), DEPTH[precision]
  return function(a, b, x)
    if not (a >= 0 and b >= 0 and x >= 0 and x <= 1) or a == b and (a == 0 or a == huge) then
      return NAN * a * b * x
    end
    if a == 0 or b == huge then return x > 0 and 1.0 or 0.0 end
    if b == 0 or a == huge then return x < 1 and 0.0 or 1.0 end
    -- These are 0 and 1, in forms that have their slopes.
    if x == 0 then return b * x ^ a end
    if x == 1 then return 1 - a * (1 - x) ^ b end

    if a + b == huge then
      a, b = a / 2, b / 2 -- it is the same step
    end
    -- How far a is above n * x, without the rounding of the sum or the product.
    local n, y = a + b, 1 - x
    local lack = fma(-n, x, a) - (min(a, b) - (n - max(a, b))) * x
    local is_large = min(a, b) >= LARGE
    local is_lower = lack > (is_large and 0.0 or x - y)
    local log_x = is_lower and log(x) or log1p(-x)
    if not is_lower then
      a, b, x, y, lack = b, a, y, x, -lack
    end
    if a < 1 then
      local power = a * (log_x + log((b + 10) / 11))
        + log_gamma_ratio(b, a)
        - log_gamma_ratio(1.0, a)
      local lower, upper = small(a, x, b * x, power)
      return is_lower and lower or upper
    end

    local front = exp(-deviance(a, -lack, n, x) - deviance(b, lack, n, y))
    local tail = front * (peak(a) / peak(n) * peak(b) * (b / n)) -- x^a * y^b / (a * beta(a, b))
    if tail > 0 and is_large then
      local function bend(s) return n * log1p(y * excess(x * s) + x * excess(-y * s)) end
      tail = tail * (a * integral(lack, n * x * y, bend))
    elseif tail > 0 then
      tail = tail * beta_fraction(a, b, x, y, lack, depth)
    end
    return is_lower and tail or 1 - tail
  end
end)

return M
