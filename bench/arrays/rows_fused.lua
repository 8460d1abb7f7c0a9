-- The rows of element-wise expressions, views and reductions. measure.lua says what a row holds.
local plain = require "arrays_c"

-- The hand-written kernels work on buffers with copies of the inputs.
local function buffers(v, ...)
  local copies, pointers = {}, {}
  for i, name in ipairs { ... } do
    copies[i] = v[name]:buffer()
    pointers[i] = copies[i]:pointer()
  end
  return copies, table.unpack(pointers)
end

local function plain_sum(kernel)
  return function(v)
    local copies, a, b = buffers(v, "a", "b")
    return function() return kernel(v.n, a, b), copies end
  end
end

local function beats(times) return { peer = "numpy", at_least = times } end
local as_torch = { peer = "torch", at_most = 1 }

local rows = {
  {
    name = "fused",
    title = "a*b + c*2 - sqrt(a)",
    run = function(v) return v.a * v.b + v.c * 2 - v.a:sqrt() end,
    python = "a*b + c*2 - xp.sqrt(a)",
    pyopencl = true,
    compiled = true,
    plain = function(v)
      local copies, a, b, c, out = buffers(v, "a", "b", "c", "c")
      return function()
        plain.fused(v.n, a, b, c, out)
        return copies[4]
      end
    end,
    passes = 4,
    gpu = { peer = "plain", at_most = 1.1 },
    cpu = beats(3),
    growth = true,
  },
  {
    name = "squares",
    title = "((a-b)*(a-b)):sum()",
    run = function(v) return ((v.a - v.b) * (v.a - v.b)):sum() end,
    python = "((a-b)*(a-b)).sum()",
    pyopencl = "xp.sum((a-b)*(a-b))",
    compiled = true,
    plain = plain_sum(plain.squares),
    passes = 2,
    gpu = { peer = "plain", at_most = 1.15 },
    cpu = beats(4),
    growth = true,
  },
  {
    name = "sum",
    title = "a:sum()",
    run = function(v) return v.a:sum() end,
    python = "a.sum()",
    pyopencl = "xp.sum(a)",
    plain = plain_sum(plain.sum),
    passes = 1,
    gpu = as_torch,
    cpu = beats(1),
  },
  {
    name = "small",
    title = "x*2 + y, 64 elements",
    run = function(v) return v.x * 2 + v.y end,
    python = "x*2 + y",
    pyopencl = true,
    calls = 1000,
    gpu = { peer = "torch", at_most = 0.6 },
  },
}

local function add(row)
  row.gpu, row.cpu = as_torch, beats(1)
  rows[#rows + 1] = row
end

add {
  name = "broadcast",
  title = "m - m:mean(1)",
  run = function(v) return v.m - v.m:mean(1) end,
  python = "m - m.mean(0)",
  passes = 3,
}

add {
  name = "transposed",
  title = "m + k.T",
  run = function(v) return v.m + v.k.T end,
  python = "m + k.T",
  passes = 3,
}

for _, matrix in ipairs { "m", "tall", "wide" } do
  for axis = 1, 2 do
    add {
      name = ("%s%d"):format(matrix == "m" and "square" or matrix, axis),
      title = ("%s:sum(%d)"):format(matrix, axis),
      run = function(v) return v[matrix]:sum(axis) end,
      python = ("%s.sum(%d)"):format(matrix, axis - 1),
      reference = ("%s.sum(%d, dtype=np.float64)"):format(matrix, axis - 1),
      passes = 1,
    }
  end
end

add {
  name = "stencil",
  title = "5-point stencil by slices",
  run = function(v)
    local m, mid, low, high = v.m, { 2, -2 }, { 1, -3 }, { 3, -1 }
    return m[{ low, mid }]
      + m[{ high, mid }]
      + m[{ mid, low }]
      + m[{ mid, high }]
      - 4 * m[{ mid, mid }]
  end,
  python = "m[:-2,1:-1] + m[2:,1:-1] + m[1:-1,:-2] + m[1:-1,2:] - 4*m[1:-1,1:-1]",
  passes = 2,
}

local keep = { keepdims = true }
add {
  name = "softmax",
  title = "softmax of each row",
  run = function(v)
    local e = (v.m - v.m:max(2, keep)):exp()
    return e / e:sum(2, keep)
  end,
  python = "(lambda e: e / e.sum(1, keepdims=True))(xp.exp(m - m.max(1, keepdims=True)))",
  torch = "xp.softmax(m, 1)",
  passes = 2,
}

add {
  name = "offset",
  title = "the first row, odd length and offset",
  run = function(v)
    local a = v.a[{ { 2, -1 } }]
    return a * v.b[{ { 1, -2 } }] + v.c[{ { 2, -1 } }] * 2 - a:sqrt()
  end,
  python = "a[1:]*b[:-1] + c[1:]*2 - xp.sqrt(a[1:])",
  passes = 4,
}

return rows
