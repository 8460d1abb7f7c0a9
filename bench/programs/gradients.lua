-- Steps of gradient descent. gradients.py has their twins for JAX.
local A, keep = require "clcore.array", { keepdims = true }
local program, noise, shrink = ...

local function logsumexp(z)
  local top = z:max(-1, keep):stop_gradient()
  return (z - top):exp():sum(-1, keep):log() + top
end

local function descent(rate, loss)
  local gradient = A.grad(function(all) return loss(table.unpack(all)) end)
  local function moved(value, slope) return value - rate * slope end
  return function(...) return table.unpack(A.tree_map(moved, { ... }, gradient { ... })) end
end

-- `training` of twelve.lua, whose gradients are written by hand.
program("network", 100, function()
  local x, y = noise({ 256, 784 }, 13):eval(), noise({ 256, 10 }, 14):gt(0.9):astype("float"):eval()
  local first = {
    (noise({ 784, 256 }, 15) - 0.5) * 0.1,
    A.zeros(256, "float"),
    (noise({ 256, 10 }, 16) - 0.5) * 0.1,
  }
  return first,
    descent(0.01, function(w1, b1, w2)
      local z = (x:matmul(w1) + b1):maximum(0):matmul(w2)
      return (logsumexp(z):sum() - (y * z):sum()) / 256
    end)
end)

program("mixture", 20, function()
  local points = noise({ 262144 // shrink // shrink, 1, 8 }, 1):eval()
  return { noise({ 16, 8 }, 2), noise({ 16, 8 }, 3), noise({ 16 }, 4) },
    descent(0.01, function(means, scales, weights)
      local distances = ((points - means) * scales:exp()):square():sum(3)
      return logsumexp(weights):sum() - logsumexp(weights + scales:sum(2) - distances / 2):mean()
    end)
end)

-- The plate's first temperatures, from its last.
program("heat", 2, function()
  local n, c, lo, hi = 512 // shrink, { 2, -2 }, { 1, -3 }, { 3, -1 }
  local seen = noise({ n, n }, 5):eval()
  return { noise({ n, n }, 6) },
    descent(0.1, function(u)
      for _ = 1, 200 do
        u[{ c, c }] = 0.2
          * (u[{ c, c }] + u[{ lo, c }] + u[{ hi, c }] + u[{ c, lo }] + u[{ c, hi }])
      end
      return (u - seen):square():sum()
    end)
end)

program("curve", 20, function()
  local n = (1 << 22) // shrink // shrink
  local times, seen = (4 * noise({ n }, 7)):eval(), noise({ n }, 8):eval()
  local function model(t, p)
    return A.map(
      function(time) return p[1] * math.exp(-p[2] * time) * math.cos(p[3] * time) end,
      t,
      { precision = "float" }
    )
  end
  return { 1 + noise({ 3 }, 9) },
    descent(0.1, function(p) return (model(times, p) - seen):square():mean() end)
end)
