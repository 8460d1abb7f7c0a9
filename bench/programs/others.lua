-- More programs of the kinds in twelve.lua. others.py has their twins.
local A, keep = require "clcore.array", { keepdims = true }
local program, noise, shrink = ...

program("reaction", 50, function()
  local n = 2048 // shrink
  local function spread(a)
    return a:roll(1, 1) + a:roll(-1, 1) + a:roll(1, 2) + a:roll(-1, 2) - 4 * a
  end
  return { 1 - 0.5 * noise({ n, n }, 1), 0.25 * noise({ n, n }, 2) }, function(u, v)
    local reacted = u * v * v
    return u + 0.16 * spread(u) - reacted + 0.035 * (1 - u),
      v + 0.08 * spread(v) + reacted - 0.1 * v
  end
end)

program("jacobi", 20, function()
  local n = 256 // shrink
  local c, lo, hi = { 2, -2 }, { 1, -3 }, { 3, -1 }
  return { noise({ n, n, n }, 3):copy() }, function(u)
    local sides = u[{ lo, c, c }] + u[{ hi, c, c }] + u[{ c, lo, c }] + u[{ c, hi, c }]
    u[{ c, c, c }] = (sides + u[{ c, c, lo }] + u[{ c, c, hi }]) / 6
    return u
  end
end)

program("blocks", 20, function()
  local up, down = (noise({ 256, 1024 }, 4) - 0.5) * 0.1, (noise({ 1024, 256 }, 5) - 0.5) * 0.1
  A.eval(up, down)
  return { noise({ 8192 // shrink // shrink, 256 }, 6) }, function(x)
    local centred = x - x:mean(2, keep)
    local h = (centred / ((centred * centred):mean(2, keep) + 1e-5):sqrt()):matmul(up)
    return x + (0.5 * h * (1 + (0.79788456 * (h + 0.044715 * h * h * h)):tanh())):matmul(down)
  end
end)

program("logistic", 20, function()
  local n = (1 << 19) // shrink // shrink
  local x, y = A.eval(noise({ n, 64 }, 7) - 0.5, noise({ n }, 8):gt(0.3):astype "float")
  return { noise({ 64 }, 9) }, function(w)
    local p = 1 / (1 + (-x:matmul(w)):exp())
    return w - (p - y):matmul(x) * (0.5 / n)
  end
end)

program("meanshift", 10, function()
  return { noise({ 8192 // shrink, 2 }, 10) }, function(p)
    local d = p:expand_dims(2) - p
    local near = (-50 * (d * d):sum(3, keep)):exp()
    return (near * p):sum(2) / near:sum(2)
  end
end)

program("pagerank", 20, function()
  local n = (1 << 20) // shrink // shrink
  local links = ((noise({ n, 16 }, 11) * 10000):astype "long" * 7 + A.range(n):expand_dims(2)) % n
    + 1
  links:eval()
  return { noise({ n }, 12) }, function(rank)
    local passed = 0.85 * rank[links]:mean(2) + 0.15
    return passed / passed:mean(keep)
  end
end)

program("pendulums", 100, function()
  local n = (1 << 22) // shrink // shrink
  return { noise({ n }, 13) + 0.5, A.zeros(n) }, function(angle, speed)
    speed = speed - 0.01 * (angle:sin() + 0.1 * speed)
    return angle + 0.01 * speed, speed
  end
end)
