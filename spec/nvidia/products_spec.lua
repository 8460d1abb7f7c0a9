local A = require "clcore.array"
local nn = require "clcore.nn"
local nvidia = require "spec.support.nvidia"

local assert_exact, count, draw = nvidia.assert_exact, nvidia.count, nvidia.draw
local on_hopper = nvidia.on_hopper(it, function(reason) pending(reason) end)

describe("a product with the wide instruction #kernels", function()
  local function operand(stack, rows, columns, type, is_turned)
    if is_turned then return draw({ stack, columns, rows }, type).mT end
    return draw({ stack, rows, columns }, type)
  end

  -- The tile's width follows from k and n. An odd length leaves lines unaligned.
  for _, case in ipairs {
    { "half", 128, 1032, 256, false, true },
    { "bfloat16", 120, 1024, 248, true, false },
    { "half", 99, 257, 101, true, true },
    { "bfloat16", 128, 256, 56, false, false },
    { "float", 120, 300, 128, false, true },
    { "float", 99, 257, 101, true, false },
  } do
    local type, m, k, n, turns_a, turns_b = table.unpack(case)
    on_hopper(("is exact for %s, %d by %d by %d"):format(type, m, k, n), function()
      local stack = nvidia.units
      local a, b = operand(stack, m, k, type, turns_a), operand(stack, k, n, type, turns_b)
      local floor = draw({ stack, m, n }, type)
      local product = a:matmul(b):maximum(floor)
      assert.equal(1, count("matmul_hopper", product))
      assert_exact(a:astype("int"):matmul(b:astype "int"):maximum(floor:astype "int"), product)
    end)
  end

  on_hopper("keeps a float's digits, and its infinities", function()
    local a = A.random { nvidia.units, 120, 300 }:eval()
    local b = A.random { nvidia.units, 128, 300 }:eval().mT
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
    on_hopper(
      ("is exact for %d channels of %s, as are its gradients"):format(channels, type),
      function()
        local x = draw({ nvidia.units, 13, 21, groups * channels }, type)
        local w, options =
          draw({ groups * n, channels, 3, 3 }, type),
          { stride = { 1, 2 }, padding = 1, groups = groups }
        local found, back = A.vjp(function(a, b) return nn.conv(a, b, options) end, x, w)
        assert.equal(1, count(kernel, found))
        local expected, plain_back = A.vjp(
          function(a, b) return by_taps(a, b, groups) end,
          x:astype "float",
          w:astype "float"
        )
        local g = draw(found.shape, type)
        local slopes = { back(g) }
        assert_exact(expected, found)
        for i, slope in ipairs { plain_back(g:astype "float") } do
          assert_exact(slope, slopes[i])
        end
      end
    )
  end
end)
