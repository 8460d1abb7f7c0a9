-- One random draw from each distribution, as a function to compile for each precision. Its first
-- argument is an element that only gives the result its shape. None takes longer for large
-- parameters: a rejection method here accepts most of its proposals, whatever they are.
local _, _, use = ...

local densities, device = use "densities", require "clcore.device"
local abs, exp, floor, max, sqrt = math.abs, math.exp, math.floor, math.max, math.sqrt
local fma, log1p, random = device.fma, device.log1p, math.random

local M = {}

local LEAST_NORMAL = { float = 2 ^ -126, double = 2 ^ -1022 }

---`-log(1 - u)`, from the odds of 63 random bits. So even floats resolve both tails.
---@return number
local function exponential()
  local bits = random(0) >> 1 | 1
  return log1p((bits + 0.0) / ((-bits & math.maxinteger) + 0.0))
end

---@return number
local function normal() return sqrt(2 * exponential()) * math.cos(2 * math.pi * random()) end

---Marsaglia and Tsang's method. A draw is `value * exp(-fall / k)`, where `fall` is 0 unless k is
---below 1. The two are kept apart, since that product may be too small for a float.
local gamma_parts = densities.for_each_precision(function(precision)
  local log_excess = densities.log_excess(precision)
  return function(k)
    local d = (k < 1 and k + 1 or k) - 1 / 3
    local spread = 1 / (3 * sqrt(d))
    while true do
      local z = normal()
      local w = z * spread
      local is_near = w > -0.5 and w < 1
      -- The test for d * (1 + w)^3, without the terms that cancel when d is large.
      local excess = is_near and log_excess(w) or w - log1p(w)
      if w > -1 and exponential() > 3 * (d * excess) + z * z * (w / 9 - 1 / 6) then
        local value = abs(w) < 0.1 and d + d * w * (3 + w * (3 + w)) or d * (1 + w) ^ 3
        return value, k < 1 and exponential() or 0.0
      end
    end
  end
end)

M.exponential = densities.for_each_precision(function()
  return function(_) return exponential() end
end)

M.gamma = densities.for_each_precision(function(precision)
  local parts = gamma_parts(precision)
  return function(_, k)
    local value, fall = parts(k)
    return k > 0 and value * exp(-fall / k) or 0.0
  end
end)

M.beta = densities.for_each_precision(function(precision)
  local parts, tiny = gamma_parts(precision), LEAST_NORMAL[precision]
  return function(_, a, b)
    a, b = max(a, tiny), max(b, tiny)
    local x, x_fall = parts(a)
    local y, y_fall = parts(b)
    local least = math.min(a, b) -- so that the difference is not one of two infinities
    local odds = y / x * exp((x_fall * (least / a) - y_fall * (least / b)) / least)
    return odds < 1 and 1 - odds / (1 + odds) or 1 / (1 + odds)
  end
end)

---The whole part and the fraction of `n * (p + rest)`, with twice the digits of a float. A mean
---that was rounded to a float could be many standard deviations away.
---@param n integer
---@param p number
---@param rest number
---@return integer, number
local function exact_mean(n, p, rest)
  local whole, fraction = 0, 0.0
  for shift = 0, 42, 21 do
    local digits = (n & 0x1FFFFF << shift) + 0.0
    local high = fma(digits, p, 0.0)
    local low = fma(digits, p, -high) + digits * rest
    whole, fraction = whole + floor(high) + floor(low), fraction + high % 1 + low % 1
  end
  return whole, fraction
end

---Hörmann's transformed rejection, BTRS, for a mean of 10 or more. It works in distances from the
---whole part of the mean.
---@param fraction number the rest of the mean
---@param spread number the standard deviation
---@param p number at most 1/2; 0 for the limit that is Poisson's distribution
---@param mass fun(distance: integer): number in proportion to the chance of that
---@return integer
local function distance_by_rejection(fraction, spread, p, mass)
  local b = 1.15 + 2.53 * spread
  local a, sure = -0.0873 + 0.0248 * b + 0.01 * p, 0.92 - 4.2 / b
  local height = (2.83 + 5.1 / b) * spread * mass(floor(fraction + p))
  while true do
    local u, v = random() - 0.5, exp(-exponential())
    local edge = 0.5 - abs(u)
    local x = (2 * a / edge + b) * u + fraction + 0.5
    if abs(x) < 20 * spread then
      -- Where floats are too coarse to reach every integer, the last bits are drawn evenly.
      local distance = floor(x) + (b > 2 ^ 16 and floor((random() - 0.5) * b * 2 ^ -16 + 0.5) or 0)
      if edge >= 0.07 and v <= sure or v * height <= mass(distance) * (a / (edge * edge) + b) then
        return distance
      end
    end
  end
end

---The chance that a Poisson draw is `count`, where its mean is `difference` more than that.
local poisson_mass = densities.for_each_precision(function(precision)
  local peak, deviance = densities.peak(precision), densities.deviance(precision)
  return function(count, difference)
    if count < 0 then return 0.0 end
    local k = count + 0.0
    return peak(k) * exp(-deviance(k, difference, k + difference, 1.0))
  end
end)

M.poisson = densities.for_each_precision(function(precision)
  local mass_of = poisson_mass(precision)
  return function(_, whole, fraction)
    local mean = whole + fraction
    if mean < 10 then
      local count, time = 0, exponential()
      while time < mean do
        count, time = count + 1, time + exponential()
      end
      return count
    end
    local function mass(distance) return mass_of(whole + distance, fraction - distance) end
    return whole + distance_by_rejection(fraction, sqrt(mean), 0.0, mass)
  end
end)

M.binomial = densities.for_each_precision(function(precision)
  local mass_of = poisson_mass(precision)
  return function(_, n, high, low)
    local counts_failures, count = high > 0.5, 0
    if counts_failures then
      high, low = 1 - high, -low
    end
    local p = high + low
    if n * p < 10 then
      -- A trial succeeds if its exponential draw is below the limit. These come in rising order.
      local limit, time = -log1p(-p), 0.0
      while count < n do
        time = time + exponential() / (n - count)
        if time >= limit then break end
        count = count + 1
      end
    else
      local whole, fraction = exact_mean(n, high, low)
      local function mass(distance)
        return mass_of(whole + distance, fraction - distance)
          * mass_of(n - whole - distance, distance - fraction)
      end
      count = whole + distance_by_rejection(fraction, sqrt(n * p * (1 - p)), p, mass)
    end
    return counts_failures and n - count or count
  end
end)

return M
