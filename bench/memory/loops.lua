-- Long loops, as users write them. Each takes a factor for its sizes, and gives its step and a
-- function for the arrays that it still wants, in nested lists.
local A, keep = require "clcore.array", { keepdims = true }
local loop = ...

local function laplacian(u)
  return u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u
end

-- Optimisers

loop("adam", function(scale)
  local x, w, b = A.normal { 8192 * scale, 32 }, A.normal { 32, 32 }, A.zeros(32)
  local first, second, drift, a = w:zeros_like(), w:zeros_like(), b:zeros_like(), nil
  return function()
    a = (x:matmul(w) + b):tanh()
    local d = a * (1 - a * a)
    local gw = x.T:matmul(d)
    first, second = 0.9 * first + 0.1 * gw, 0.999 * second + 0.001 * gw * gw
    w = w - 1e-3 * first / (second:sqrt() + 1e-8)
    drift = 0.9 * drift + 0.1 * d:sum(1)
    b = b - 1e-3 * drift
    a:sum()
  end, function() return { x, w, b, first, second, drift, a } end
end)

loop("minibatches", function(scale)
  local size = 512 * scale
  local x, y = A.normal { 16 * size, 64 }, A.normal { 16 * size, 1 }
  local w1, w2, losses = A.normal { 64, 128 } * 0.1, A.normal { 128, 1 } * 0.1, {}
  return function(t)
    local rows = { { t % 16 * size + 1, (t % 16 + 1) * size } }
    local h = x[rows]:matmul(w1):maximum(0)
    local miss = (h:matmul(w2) - y[rows]) / size
    losses[t] = (miss * miss):sum(keep)
    w1 = w1 - 0.01 * x[rows].T:matmul(miss:matmul(w2.T) * h:gt(0))
    w2 = w2 - 0.01 * h.T:matmul(miss)
  end, function() return { x, y, w1, w2, losses } end
end)

loop("convolution", function(scale)
  local pictures, taps = A.random { 32 * scale, 66, 66 }, A.normal(9) * 0.1
  local speed, windows = taps:zeros_like(), nil
  return function(t)
    local shifted = {}
    for i = 0, 8 do
      shifted[i + 1] = pictures[{ {}, { 1 + i // 3, 64 + i // 3 }, { 1 + i % 3, 64 + i % 3 } }]
    end
    windows = A.stack(shifted, 4)
    local miss = (windows * taps):sum(4, keep):tanh() - 0.5
    speed = 0.9 * speed + (miss * windows):mean { 1, 2, 3 }
    taps = taps - 0.01 * speed
    if t % 10 == 0 then (miss * miss):mean() end
  end, function() return { pictures, taps, speed, windows } end
end)

loop("rmsprop", function(scale)
  local target = A.random(scale << 19)
  local w, squares, norms = target:zeros_like(), target:zeros_like(), {}
  return function(t)
    local g = w - target
    squares = 0.9 * squares + 0.1 * g * g
    w = w - 0.01 * g / (squares:sqrt() + 1e-3)
    norms[t] = (g * g):sum(1):sqrt()
  end, function() return { target, w, squares, norms } end
end)

loop("line_search", function(scale)
  local target = A.random(scale << 19)
  local x = target:zeros_like()
  local function cost(point) return (point - target):abs():sum() end
  return function(t)
    local g, now, rate = (x - target):sign(), cost(x), 0.1
    for _ = 1, 1 + t % 3 do
      if cost(x - rate * g) < now then break end
      rate = rate / 2
    end
    x = x - rate * g
  end, function() return { target, x } end
end)

loop("evolution", function(scale)
  local population, best = A.normal { 4096 * scale, 64 }, {}
  return function(t)
    local trial = population + 0.1 * A.normal(population.shape)
    local old, new = (population * population):sum(2, keep), (trial * trial):sum(2, keep)
    population = A.where(new:lt(old), trial, population)
    best[t] = population[new:argmin(1)]
  end, function() return { population, best } end
end)

loop("kmeans", function(scale)
  local x, centres, spread = A.random { 16384 * scale, 8 }, A.random { 8, 8 }, {}
  return function(t)
    local d = x:expand_dims(2) - centres
    local distances = (d * d):sum(3)
    local member = distances:argmin(2):expand_dims(2):eq(A.range(8)):astype "float"
    centres = member.T:matmul(x) / (member:sum(1):expand_dims(2) + 1)
    spread[t] = distances:min(2):mean(1)
  end, function() return { x, centres, spread } end
end)

-- Solvers

loop("gradients", function(scale)
  local r = A.random { 512 * scale, 512 }
  local x, p, residuals = r:zeros_like(), r, {}
  return function(t)
    local q, rr = 1e-6 * p - laplacian(p), (r * r):sum(keep) + 1e-9
    local alpha = rr / ((p * q):sum(keep) + 1e-9)
    x, r = x + alpha * p, r - alpha * q + 1e-3
    p, residuals[t] = r + ((r * r):sum(keep) / rr):minimum(0.9) * p, rr
  end, function() return { x, r, p, residuals } end
end)

loop("jacobi", function(scale)
  local u = A.random { 1024 * scale, 512 }
  local c, lo, hi = { 2, -2 }, { 1, -3 }, { 3, -1 }
  return function(t)
    local before = u:copy()
    u[{ c, c }] = (u[{ lo, c }] + u[{ hi, c }] + u[{ c, lo }] + u[{ c, hi }]) / 4
    if t % 7 == 0 then (u - before):abs():max() end
  end, function() return { u } end
end)

loop("power", function(scale)
  local m, v, values = A.random { 1024 * scale, 512 }, A.ones(512), {}
  return function(t)
    local next = m:matmul(v):matmul(m)
    values[t] = (next * next):sum(keep):sqrt()
    v = next / values[t]
  end, function() return { m, v, values } end
end)

loop("pagerank", function(scale)
  local n = scale << 15
  local links, rank, tops = A.integers({ n, 20 }, 1, n), A.random(n), {}
  return function(t)
    rank = 0.85 * rank[links]:mean(2) + 0.15
    tops[t] = rank[{ { 1, 10 } }]
  end, function() return { links, rank, tops } end
end)

loop("smoothing", function(scale)
  local u, weights = A.random(scale << 18), A.ones { 20, 1 } / 20
  return function() u = (u:roll(1):expand_dims(1) * weights):sum(1) end, function() return { u } end
end)

-- Simulations

loop("maxima", function(scale)
  local u, log = A.random(scale << 20), {}
  return function(t)
    log[t] = u:max(1)
    u = u:roll(1) * 0.5 + 1
  end, function() return { u, log } end
end)

loop("probes", function(scale)
  local now = A.random { 1024 * scale, 512 }
  local before, rows = now, {}
  return function(t)
    now, before = 2 * now - before + 0.2 * laplacian(now), now
    rows[t] = now[100]
  end, function() return { now, before, rows } end
end)

loop("feedback", function(scale)
  local u, rows = A.random { 1024 * scale, 512 }, {}
  return function(t)
    rows[t] = u[1]
    u = 0.5 * u:roll(1, 1) + 0.5 * rows[t]
  end, function() return { u, rows } end
end)

loop("snapshots", function(scale)
  local u, v = A.random { 512 * scale, 512 }, A.random { 512 * scale, 512 } * 0.25
  local masks, totals = {}, A.zeros(512)
  return function(t)
    local reacted = u * v * v
    u, v =
      u + 0.16 * laplacian(u) - reacted + 0.035 * (1 - u),
      v + 0.08 * laplacian(v) + reacted - 0.1 * v
    totals = totals + v:sum(1)
    if t % 20 == 0 then masks[#masks + 1] = u:gt(v) end
  end, function() return { u, v, masks, totals } end
end)

loop("bodies", function(scale)
  local n = 256 * math.floor(math.sqrt(scale))
  local p, v, energies = A.random { n, 3 }, A.zeros { n, 3 }, A.zeros(2000)
  return function(t)
    local d = p:expand_dims(1) - p:expand_dims(2)
    local r2 = (d * d):sum(3, keep) + 0.01
    v = v + 1e-6 * (d / (r2 * r2:sqrt())):sum(2)
    p = p + v
    energies[t] = (v * v):sum(keep)
  end, function() return { p, v, energies } end
end)

loop("walkers", function(scale)
  local x, counts, escaped = A.zeros(scale << 17), {}, {}
  return function(t)
    x = 0.99 * x + 0.1 * A.normal(#x)
    counts[t] = x:histogram(16, -2, 2)
    if t % 50 == 0 then escaped[#escaped + 1] = x[x:gt(2)] end
  end, function() return { x, counts, escaped } end
end)

loop("spectral", function(scale)
  local u, peaks = A.random { 32 * scale, 1024 }, {}
  local damping = (-1e-3 * A.fft.fftfreq(1024) ^ 2):exp()
  return function(t)
    local spectrum = A.fft.fft(u) * damping
    u = A.fft.ifft(spectrum):real()
    peaks[t] = spectrum:abs():max(2)
  end, function() return { u, damping, peaks } end
end)

loop("own_kernel", function(scale)
  local u, means = A.random { 1024 * scale, 512 }, {}
  local decay = u.context:kernel [[
    kernel void decay(global float *u) { u[get_global_id(0)] = u[get_global_id(0)] * 0.99f + 1; }]]
  return function(t)
    decay(u.count, u)
    means[t] = u:mean(1)
  end, function() return { u, means } end
end)
