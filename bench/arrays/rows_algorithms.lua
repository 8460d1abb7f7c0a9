-- The rows of scans, sorts, random numbers, masks and counts. measure.lua says what a row holds.
local A = require "clcore.array"

local function torch_times(most) return { peer = "torch", at_most = most } end
local function beats(times) return { peer = "numpy", at_least = times } end

return {
  {
    name = "cumsum",
    title = "a:cumsum()",
    run = function(v) return v.a:cumsum() end,
    python = "a.cumsum(0)",
    pyopencl = "xp.cumsum(a)",
    reference = "a.cumsum(dtype=np.float64)",
    passes = 2,
    gpu = torch_times(1.15),
    cpu = beats(2),
  },
  {
    name = "random",
    title = "A.random(n)",
    run = function(v) return A.random(v.n) end,
    python = "xp.random.default_rng().random(n, dtype=np.float32)",
    cupy = "xp.random.random(n, dtype=np.float32)",
    torch = "xp.rand(n, device='cuda')",
    check = function(x)
      assert(x:min() >= 0 and x:max() < 1, "a random number is outside [0, 1)")
      assert(math.abs(x:mean() - 1 / 2) + math.abs(x:var() - 1 / 12) < 1e-3, "they are not uniform")
    end,
    passes = 1,
    gpu = torch_times(1.1),
    cpu = beats(1.5),
  },
  {
    name = "sort",
    title = "sort of ints",
    run = function(v) return v.keys:sort() end,
    python = "xp.sort(keys)",
    torch = "keys.sort().values",
    passes = 2,
    gpu = torch_times(1),
    cpu = beats(0.5),
  },
  {
    name = "argsort",
    title = "argsort of ints",
    run = function(v) return v.keys:argsort() end,
    python = "xp.argsort(keys)",
    numpy = false, -- it takes many seconds
    check = function(order, v)
      assert(v.keys[order]:eq(v.keys:sort()):all(), "the indices do not sort the keys")
    end,
    passes = 3,
  },
  {
    name = "select",
    title = "a[a:gt(0.5)]",
    run = function(v) return v.a[v.a:gt(0.5)] end,
    python = "a[a > 0.5]",
    passes = 1.5,
    gpu = torch_times(1),
    cpu = beats(1),
  },
  {
    name = "histogram",
    title = "a:histogram(256, 0, 1)",
    run = function(v) return (v.a:histogram(256, 0, 1)) end,
    python = "xp.histogram(a, 256, (0, 1))[0]",
    torch = "xp.histc(a, 256, 0, 1)",
    passes = 1,
    gpu = torch_times(1),
    cpu = beats(1),
  },
  {
    name = "add_at",
    title = "add_at of 1e6 values into 1,000",
    run = function(v) return A.zeros(1000):add_at(v.places, v.a[{ { 1, 1e6 } }]) end,
    python = "xp.bincount(places - 1, a[:10**6], 1000)",
    cpu = beats(1),
  },
}
