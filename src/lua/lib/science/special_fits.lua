-- Polynomials that stand in for slow formulas. They are fitted here, in Lua's doubles, when a
-- function is first used, so the library holds no tables of coefficients.
local _, _, use = ...

local densities = use "densities"
local abs, cos, format, pi = math.abs, math.cos, string.format, math.pi

local M = {}

local NODES = 64

---The Chebyshev series that agrees with `fn` at the zeros of the 64th Chebyshev polynomial, cut off
---where its terms stop counting.
---@param fn fun(t: number): number smooth from -1 to 1, and of about one size
---@param precision clcore.Precision
---@return number[]
local function chebyshev_series(fn, precision)
  local values = {}
  for j = 1, NODES do
    values[j] = fn(cos(pi * (j - 0.5) / NODES))
  end
  local least, series = densities.EPSILON[precision] / 4 * abs(values[NODES // 2]), {}
  for k = 0, NODES - 1 do
    local function at(j) return cos(pi * (k * (2 * j - 1) % (4 * NODES)) / (2 * NODES)) end
    local sum = 0
    for j = 1, NODES do
      sum = sum + values[j] * at(j)
    end
    series[k + 1] = sum / NODES * (k == 0 and 1 or 2)
    if k > 1 and abs(series[k + 1]) + abs(series[k]) < least then
      series[k + 1], series[k] = nil, nil
      break
    end
    -- With each term taken out of the values, the later sums have smaller rounding errors.
    for j = 1, NODES do
      values[j] = values[j] - series[k + 1] * at(j)
    end
  end
  return series
end

---A quick function that agrees with a smooth one over a range. It sums a Chebyshev series by
---Clenshaw's recurrence, and is made from text, so a kernel has the coefficients as constants.
---@param fn fun(x: number): number
---@param from number
---@param to number
---@param precision clcore.Precision
---@return fun(x: number): number
function M.fit(fn, from, to, precision)
  local middle, half = (from + to) / 2, (to - from) / 2
  local series = chebyshev_series(function(t) return fn(middle + half * t) end, precision)
  local lines = { format("local t, b, c = (x - %a) * %a, 0.0, 0.0", middle, 1 / half) }
  for k = #series, 2, -1 do
    lines[#lines + 1] = format("b, c = %a - c + 2 * t * b, b", series[k])
  end
  local text = "return function(x) %s return %a + (t * b - c) end"
  return load(format(text, table.concat(lines, " "), series[1]), "=fit")()
end

---The points and the weights of Gauss-Legendre quadrature from 0 to 1, by Newton's method.
---@param count integer
---@return number[] points, number[] weights
function M.gauss_legendre(count)
  local points, weights = {}, {}
  for i = 1, count do
    local x, slope = cos(pi * (i - 0.25) / (count + 0.5)), 0
    for _ = 1, 6 do
      local value, before = 1, 0
      for k = 1, count do
        value, before = ((2 * k - 1) * x * value - (k - 1) * before) / k, value
      end
      slope = count * (before - x * value) / ((1 - x) * (1 + x))
      x = x - value / slope
    end
    points[i], weights[i] = (1 - x) / 2, 1 / ((1 - x) * (1 + x) * slope * slope)
  end
  return points, weights
end

return M
