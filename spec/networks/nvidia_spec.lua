-- The kernels with NVIDIA's matrix instructions, beside the portable ones. With no such card,
-- `scripts/matrix nvidia` emulates one.
local A = require "clcore.array"
local cl = require "clcore"
local nn = require "clcore.nn"
local launches = require("spec.support.arrays").launches

local device = cl.default().device
local is_hopper = device.platform:info().vendor:find "NVIDIA"
  and (device.name:find "H[12]00" or os.getenv "LUA_INIT")

local function on_hopper(name, test)
  it(name, function()
    if not is_hopper then return pending "the device is no H100 or H200" end
    A.seed(1)
    test()
  end)
end

-- Whole numbers, whose products and sums are exact.
local function draw(shape, type) return A.integers(shape, -2, 3, "int"):astype(type):eval() end

local function assert_exact(expected, found)
  assert.same(expected.shape, found.shape)
  assert.equal(0, expected:astype(found.type):ne(found):sum())
end

-- Gives the kernel's launches.
local function count(kernel, ...)
  local all = { ... }
  return launches(function() A.eval(table.unpack(all)) end)[kernel]
end

describe("a product with the wide instruction #kernels", function()
  local function operand(stack, rows, columns, type, is_turned)
    if is_turned then return draw({ stack, columns, rows }, type).mT end
    return draw({ stack, rows, columns }, type)
  end

  -- The tile's width follows from n. An odd length leaves lines unaligned.
  for _, case in ipairs {
    { "half", 128, 328, 256, false, true },
    { "bfloat16", 120, 264, 248, true, false },
    { "half", 99, 257, 101, true, true },
    { "bfloat16", 128, 256, 56, false, false },
    { "float", 120, 300, 128, false, true },
    { "float", 99, 257, 61, true, false },
  } do
    local type, m, k, n, turns_a, turns_b = table.unpack(case)
    on_hopper(("is exact for %s, %d by %d by %d"):format(type, m, k, n), function()
      local stack = device.max_compute_units
      local a, b = operand(stack, m, k, type, turns_a), operand(stack, k, n, type, turns_b)
      local product = a:matmul(b):maximum(-9)
      assert.equal(1, count("matmul_hopper", product))
      assert_exact(a:astype("int"):matmul(b:astype "int"):maximum(-9), product)
    end)
  end

  on_hopper("keeps a float's digits, and its infinities", function()
    local a = A.random { device.max_compute_units, 120, 300 }:eval()
    local b = A.random { device.max_compute_units, 128, 300 }:eval().mT
    a[{ 1, 1, 7 }] = math.huge
    local product = a:matmul(b):maximum(-9)
    assert.equal(1, count("matmul_hopper", product))
    local exact = (a:astype("double"):expand_dims(-1) * b:expand_dims(-3)):sum(-2)
    assert.is_true((product:eq(exact) | (product / exact - 1):abs():lt(1e-6)):all())
    assert.equal(128, product:isinf():sum())
  end)
end)

describe("a convolution with the matrix instructions #kernels", function()
  local function by_taps(x, w, groups)
    local sum, height, width = 0, x.shape[2], (x.shape[3] + 1) // 2
    local padded = x:pad { { 0, 0 }, { 1, 1 }, { 1, 1 }, { 0, 0 } }
    for i = 1, 3 do
      for j = 1, 3 do
        local seen = padded[{ {}, { i, i + height - 1 }, { j, j + 2 * width - 2, 2 } }]
        local taps = w[{ {}, {}, i, j }]:reshape { groups, #w // groups, -1 }
        sum = sum + (seen:reshape { -1, groups, 1, w.shape[2] } * taps):sum(-1)
      end
    end
    return sum:reshape { #x, height, width, #w }
  end

  for _, case in ipairs {
    { "half", 2, 40, 40, "matmul_hopper" },
    { "float", 1, 36, 40, "matmul_hopper" },
    { "bfloat16", 1, 3, 24, "matmul_nvidia" },
    { "float", 2, 8, 5, "matmul_nvidia" },
  } do
    local type, groups, channels, n, kernel = table.unpack(case)
    on_hopper(("is exact for %d channels of %s, as are its gradients"):format(channels, type), function()
      local x = draw({ device.max_compute_units, 13, 21, groups * channels }, type)
      local w, options = draw({ groups * n, channels, 3, 3 }, type), { stride = { 1, 2 }, padding = 1, groups = groups }
      local found, back = A.vjp(function(a, b) return nn.conv(a, b, options) end, x, w)
      assert.equal(1, count(kernel, found))
      local expected, plain_back =
        A.vjp(function(a, b) return by_taps(a, b, groups) end, x:astype "float", w:astype "float")
      local g = draw(found.shape, type)
      local slopes = { back(g) }
      assert_exact(expected, found)
      for i, slope in ipairs { plain_back(g:astype "float") } do
        assert_exact(slope, slopes[i])
      end
    end)
  end
end)

describe("attention with the matrix instructions #kernels", function()
  for _, case in ipairs {
    { "half", 64, 64, "attention_hopper", 4e-3, { causal = true } },
    { "bfloat16", 72, 24, "attention_hopper", 3e-2, { mask = true } },
    { "float", 20, 36, "attention_nvidia", 1e-5, { causal = true, mask = true } },
  } do
    local type, width, n, kernel, tolerance, wanted = table.unpack(case)
    on_hopper(("gives in %s what doubles give, as do its gradients"):format(type), function()
      local queries, keys = 70, 135
      local function normal(...) return A.normal({ ... }):astype(type):eval() end
      local q, k, v = normal(queries, 2, width):moveaxis(1, 2), normal(1, keys, width), normal(1, keys, n)
      local g, options = normal(2, queries, n), { causal = wanted.causal }
      if wanted.mask then
        options.mask = A.where(A.random({ queries, keys }):lt(0.8), A.normal { queries, keys }, -math.huge)
        options.mask[20] = -math.huge
      end
      local function with_gradients(wide)
        local y, back = A.vjp(function(a, b, c) return nn.attention(a, b, c, options) end,
          q:astype(wide), k:astype(wide), v:astype(wide))
        return { y, back(g:astype(wide)) }
      end
      local found
      local calls = launches(function()
        found = with_gradients(type)
        A.eval(table.unpack(found))
      end)
      assert.equal(4, calls[kernel])
      for i, expected in ipairs(with_gradients "double") do
        assert.equal(type, found[i].type)
        assert.is_true((found[i] - expected):abs():lt(tolerance * (1 + expected:abs())):all(), i)
      end
    end)
  end
end)
