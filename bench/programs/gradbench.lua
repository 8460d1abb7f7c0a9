-- Five of GradBench's evaluations (github.com/gradbench/gradbench), written from their
-- descriptions, in doubles. A step is one gradient. gradbench.py has their twins for JAX.
local A, keep = require "clcore.array", { keepdims = true }
local program, noise, shrink = ...

local function doubles(shape, seed) return noise(shape, seed):astype "double" end

local function gradient_of(objective, x)
  local gradient = A.grad(objective)
  return { x:zeros_like(), x }, function(_, at) return gradient(at), at end, true
end

local function logsumexp(z)
  local top = z:max(-1, keep)
  return (z - top):exp():sum(-1, keep):log() + top
end

program("llsq", 10, function()
  local n, m = 65536 // shrink, 128
  local t = A.linspace(-1, 1, n, "double"):eval()
  local powers = A.range(0, m - 1):astype "double"
  return gradient_of(
    function(x) return (t:sign() - (t:expand_dims(2) ^ powers * x):sum(2)):square():sum() / 2 end,
    doubles({ m }, 1)
  )
end)

program("lse", 20, function() return gradient_of(logsumexp, doubles({ 1280000 // shrink }, 2)) end)

-- Each row of the parameters has a component's weight, mean and the factor of its precision matrix,
-- whose diagonal is given by logarithms. The terms that depend on none of them are left out.
program("gmm", 10, function()
  local n, d, k, gamma, m = 10000 // shrink, 20, 25, 1, 1
  local points = doubles({ n, d }, 3):eval()
  return gradient_of(function(all)
    local weights, means = all[{ {}, 1 }], all[{ {}, { 2, d + 1 } }]
    local given = all[{ {}, { d + 2, -1 } }]:reshape { k, d, d }
    local logs = A.linalg.diagonal(given)
    local factors = given:tril(-1) + logs:exp():expand_dims(2) * A.eye(d, d, "double")
    local distances = (points - means:expand_dims(2)):matmul(factors.mT):square():sum(3)
    local likelihood = logsumexp(weights + logs:sum(2) - distances.T / 2):sum()
      - n * logsumexp(weights):sum()
    return likelihood + m * logs:sum() - gamma ^ 2 / 2 * factors:square():sum()
  end, doubles({ k, 1 + d + d * d }, 4) / 4)
end)

program("ode", 2, function()
  local n, steps = 100000 // shrink // shrink, 100
  local h, one = 2 / steps, A.ones(1, "double")
  return gradient_of(function(x)
    local function slope(y) return x * A.concatenate { one, y[{ { 1, -2 } }] } end
    local y = x:zeros_like()
    for _ = 1, steps do
      local k1 = slope(y)
      local k2 = slope(y + h / 2 * k1)
      local k3 = slope(y + h / 2 * k2)
      y = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(y + h * k3))
    end
    -- The last element alone would be too small for a double.
    return y:sum()
  end, 1 + doubles({ n }, 5))
end)

program("det", 2, function()
  local side = 6
  local function by_minors(a, row, columns)
    if row == side then return a[{ row, columns[1] }] end
    local sum = 0
    for i, column in ipairs(columns) do
      local others = table.move(columns, 1, #columns, 1, {})
      table.remove(others, i)
      local term = a[{ row, column }] * by_minors(a, row + 1, others)
      sum = i % 2 == 1 and sum + term or sum - term
    end
    return sum
  end
  return gradient_of(
    function(a) return by_minors(a, 1, { 1, 2, 3, 4, 5, 6 }) end,
    doubles({ side, side }, 6):square()
  )
end)
