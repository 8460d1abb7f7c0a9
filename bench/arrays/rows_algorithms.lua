-- The rows of scans, sorts, random numbers, masks, counts and products. measure.lua says what a
-- row holds.
local A = require "clcore.array"

local function torch_times(most) return { peer = "torch", at_most = most } end
local function beats(times) return { peer = "numpy", at_least = times } end

-- Of 2^26 elements, a matrix of 4096 by 4096; a CPU would take minutes over its share.
local function side_of(n) return n >= 1 << 26 and 4096 or 1024 end
local side = "(4096 if n >= 2**26 else 1024)"

local function square(list, n)
  local length = side_of(n)
  return list[{ { 1, length * length } }]:reshape { length, length }
end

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
    name = "matmul",
    title = "matmul, 4096 square (1024 on a CPU)",
    run = function(v) return square(v.a, v.n):matmul(square(v.b, v.n)) end,
    python = ("a[:S*S].reshape(S, S) @ b[:S*S].reshape(S, S)"):gsub("S", side),
    plain = function(v)
      local multiply, queue, length = require "clblast_c", v.a.context:queue(), side_of(v.n)
      local a, b = square(v.a, v.n):buffer(), square(v.b, v.n):buffer()
      local out, scratch = a.context:buffer("float", #a), a.context:buffer("float", 4 * #a)
      out:fill(0)
      return function()
        multiply(
          queue:pointer(),
          length,
          a:pointer(),
          b:pointer(),
          out:pointer(),
          scratch:pointer()
        )
        return out
      end
    end,
    gpu = { peer = "plain", at_most = 1.05 },
  },
}
