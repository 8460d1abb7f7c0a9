-- The kernels of attention and convolution, beside plain array code. torch.lua has PyTorch judge
-- every layer and option; this runs on every driver.
local A = require "clcore.array"
local arrays = require "spec.support.arrays"
local cl = require "clcore"
local nn = require "clcore.nn"
local support = require "spec.support"

-- A copy on the host, so that small work on it compiles nothing.
local function read(a) return A.frombuffer(a:tobytes(), a.type):reshape(a.shape) end

-- What `A.map` gives is on the device, however small.
local function on_device(a)
  return A.map(function(value) return value end, a, { precision = "float" })
end

-- Gives the result, and the gradient for each argument.
local function with_gradients(fn, ...)
  local result, back = A.vjp(fn, ...)
  A.seed(2)
  return { result, back(A.normal(result.shape, result.type)) }
end

local function assert_near(expected, found, tolerance)
  assert.equal(#expected, #found)
  for i, a in ipairs(expected) do
    assert.same(a.shape, found[i].shape)
    local wanted, got = a:flatten():totable(), found[i]:flatten():totable()
    for j, value in ipairs(wanted) do
      local is_near = math.abs(got[j] - value) <= tolerance * (1 + math.abs(value))
      if not is_near then error(("array %d has %s for %s at %d"):format(i, got[j], value, j)) end
    end
  end
end

-- A kernel's name depends on the device.
local function count(launches, ...)
  local sum = 0
  for name, calls in pairs(launches) do
    for _, start in ipairs { ... } do
      sum = sum + (name:find(start, 1, true) == 1 and calls or 0)
    end
  end
  return sum
end

before_each(function() A.seed(1) end)

describe("attention", function()
  -- Eight queries at a time take the path that stores the scores.
  local function in_pieces(q, k, v, mask)
    local pieces = {}
    for first = 1, q.shape[2], 8 do
      local rows = { first, first + 7 }
      pieces[#pieces + 1] = nn.attention(q[{ {}, rows }], k, v, { mask = mask[{ rows }] })
    end
    return A.concatenate(pieces, 2)
  end

  it("by tiles gives what the scores give, with shared heads, a mask and empty rows", function()
    local queries, keys = table.unpack(support.simulated() and { 24, 14 } or { 150, 140 })
    local q, k, v = A.normal { 2, queries, 20 }, A.normal { 1, keys, 20 }, A.normal { 1, keys, 9 }
    local mask =
      A.where(A.random({ queries, keys }):lt(0.8), A.normal { queries, keys }, -math.huge)
    mask[20], mask[21] = -math.huge, -1e9
    local is_early = A.range(keys):le(A.range(queries):expand_dims(2) - 10)
    local both, options = A.where(is_early, mask, -math.huge), { causal = true, mask = mask }
    local expected, found = with_gradients(
      function(...) return in_pieces((...), select(2, ...), select(3, ...), both) end,
      q,
      k,
      v
    )
    local launches = arrays.launches(function()
      found = with_gradients(
        function(a, b, c) return nn.attention(on_device(a), b, c, options) end,
        q,
        k,
        v
      )
      A.eval(table.unpack(found))
    end)
    assert.equal(4, count(launches, "attention"))
    assert_near(expected, found, 1e-4)
    assert.equal(0, read(found[1])[{ {}, { 1, 10 } }]:abs():max())
  end)

  it("takes memory that is linear in the length, forwards and backwards", function()
    if support.simulated() then return pending "Oclgrind is too slow for a long text" end
    local length = 3000
    local q, ones = A.normal({ 1, length, 16 }):eval(), A.ones { 1, length, 9 }
    local mask = A.zeros(length)
    local before = support.settled_stats()
    local value, slopes = A.value_and_grad(
      function(x) return nn.attention(x, x, ones, { mask = mask }):sum() end
    )(q)
    assert.near(9 * length, value:item(), 1)
    assert.near(0, read(slopes):abs():max(), 1e-3)
    local after = cl.stats()
    local grown = after.device_bytes
      + after.pooled_bytes
      - before.device_bytes
      - before.pooled_bytes
    assert.is_true(grown < length * length)
  end)

  it("has second derivatives where it goes by tiles", function()
    local q, along, mask = A.normal { 1, 12, 9 }, A.normal { 1, 12, 9 }, A.zeros { 12, 12 }
    local function curvature(attend)
      local slope = A.grad(function(x) return attend(x, x, x, mask):square():sum() end)
      return { A.grad(function(x) return (slope(x) * along):sum() end)(q) }
    end
    local function by_tiles(a, b, c) return nn.attention(on_device(a), b, c, { mask = mask }) end
    assert_near(curvature(in_pieces), curvature(by_tiles), 1e-3)
  end)
end)

describe("a convolution", function()
  -- With a stride of 2, and a padding of 1.
  local function by_taps(x, w, groups)
    local sum, side = 0, (x.shape[2] + 1) // 2
    local padded = x:pad { { 0, 0 }, { 1, 1 }, { 1, 1 }, { 0, 0 } }
    for i = 1, 3 do
      for j = 1, 3 do
        local seen = padded[{ {}, { i, i + 2 * side - 2, 2 }, { j, j + 2 * side - 2, 2 } }]
        local taps = w[{ {}, {}, i, j }]:reshape { groups, #w // groups, -1 }
        sum = sum + seen:reshape({ -1, groups, w.shape[2] }):moveaxis(2, 1):matmul(taps.mT)
      end
    end
    return sum:moveaxis(1, 2):reshape { #x, side, side, #w }
  end

  it("adds its bias and an activation in the same kernel", function()
    local x, w = on_device(A.ones { 2, 3, 5, 4 }):eval(), A.ones({ 8, 4, 3, 3 }):eval()
    local y = nn.relu(nn.conv(x, w, { bias = A.range(8, "float") - 20, padding = 1 }))
    local function launched(a)
      return (select(2, arrays.launches(function() a:eval() end)))
    end
    assert.equal(launched(nn.conv(x, w, { padding = 1 })), launched(y))
    assert.same({ 0, 0, 0, 0, 1, 2, 3, 4 }, y[{ 2, 1, 1 }]:totable())
  end)

  for _, case in ipairs { { 2, 16, 20, 19 }, { 1, 3, 70, 21 }, { 2, 2, 1, 9 }, { 1, 1, 5, 9 } } do
    local groups, channels, n, side = table.unpack(case)
    it(("of %d channels to %d gives the sums of its taps"):format(channels, n), function()
      if support.simulated() then side = 3 end
      local x = A.normal { 3, side, side, groups * channels }
      local w = A.normal { groups * n, channels, 3, 3 } / 8
      local expected, found = with_gradients(function(a, b) return by_taps(a, b, groups) end, x, w)
      local launches = arrays.launches(function()
        found = with_gradients(
          function(a, b)
            return nn.conv(on_device(a), b, { stride = 2, padding = 1, groups = groups })
          end,
          x,
          w
        )
        A.eval(table.unpack(found))
      end)
      assert.is_true(count(launches, "convolve", "matmul") >= 2)
      assert_near(expected, found, 1e-4)
    end)
  end
end)
