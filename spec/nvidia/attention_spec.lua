local A = require "clcore.array"
local child = require "spec.support.child"
local nn = require "clcore.nn"
local launches = require("spec.support.arrays").launches

local on_hopper = require("spec.support.nvidia").on_hopper(it, function(reason) pending(reason) end)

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
      local q, k, v =
        normal(queries, 2, width):moveaxis(1, 2), normal(1, keys, width), normal(1, keys, n)
      local g, options = normal(2, queries, n), { causal = wanted.causal }
      if wanted.mask then
        options.mask =
          A.where(A.random({ queries, keys }):lt(0.8), A.normal { queries, keys }, -math.huge)
        options.mask[20] = -math.huge
      end
      local function with_gradients(wide)
        local y, back = A.vjp(
          function(a, b, c) return nn.attention(a, b, c, options) end,
          q:astype(wide),
          k:astype(wide),
          v:astype(wide)
        )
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

describe("where the driver takes no edited PTX, the older kernels run #kernels", function()
  on_hopper("for a product and for attention", function()
    local output = child.run [[
      require "shim".play "a driver that takes no edited PTX"
      local A, cl, nn = require "clcore.array", require "clcore", require "clcore.nn"
      local launches = require("spec.support.arrays").launches
      local function draw(...) return A.integers({ ... }, -2, 3, "int"):eval() end
      local stack = cl.default().device.max_compute_units
      local a, b, x = draw(stack, 120, 264), draw(stack, 264, 248), draw(1, 70, 24) / 2
      local product = a:astype("half"):matmul(b:astype "half")
      local y = nn.attention(x:astype "half", x:astype "half", x:astype "half")
      local calls = launches(function() A.eval(product, y) end)
      print(calls.matmul_nvidia, calls.attention_nvidia, product:eq(a:matmul(b)):all())
      print((y - nn.attention(x:astype "double", x, x)):abs():max() < 2e-3)]]
    assert.equal("1\t1\ttrue\ntrue\n", (output:gsub("[^\n]* generated%.\n", "")))
  end)
end)
