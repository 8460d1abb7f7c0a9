local A = require "clcore.array"
local cl = require "clcore"
local device = require "clcore.device"
local support = require "spec.support"

local NAN, INFINITY = 0 / 0, math.huge

local function bf(values) return A.array(values, "bfloat16") end

local function bits(a) return a:view("ushort"):totable() end

-- Numbers that a float holds, and the bits of the nearest bfloat16.
local ROUNDED = {
  { 1, 0x3f80 },
  { -0.0, 0x8000 },
  { 1 + 2 ^ -8, 0x3f80 },
  { 1 + 3 * 2 ^ -8, 0x3f82 },
  { 1 + 2 ^ -8 + 2 ^ -23, 0x3f81 },
  { -2 + 2 ^ -8, 0xc000 },
  { 2 ^ 100, 0x7180 },
  { 0x1.fefffep127, 0x7f7f },
  { 0x1.ffp127, 0x7f80 },
  { -INFINITY, 0xff80 },
}

-- Enough of them for whole vectors and a rest.
local function rounded()
  local numbers, expected = {}, {}
  for i = 1, 37 do
    numbers[i], expected[i] = table.unpack(ROUNDED[i % #ROUNDED + 1])
  end
  return numbers, expected
end

describe("bfloat16", function()
  it("has a float's range, and 8 bits of precision", function()
    local info = A.finfo "bfloat16"
    assert.same(
      { 16, 2 ^ -7, 0x1.fep127, 2 ^ -126 },
      { info.bits, info.eps, info.max, info.smallest_normal }
    )
    assert.same({ 3.140625, 0x1p-133 }, bf({ math.pi, 0x1p-133 }):totable())
    assert.matches("{ 0.1, 2.5 }", tostring(bf { 0.1, 2.5 }), 1, true)
  end)

  it("rounds to the nearest, and ties to even", function()
    local numbers, expected = rounded()
    assert.same(expected, bits(bf(numbers)))
    assert.same(expected, bits(A.array(numbers):astype "bfloat16"))
  end)

  it("keeps a NaN whose bits would round to something else", function()
    local nans = A.array({ 0x7f800001, 0x7fffffff, 0xffffffff }, "uint"):view "float"
    for _, x in ipairs(nans:astype("bfloat16"):totable()) do
      assert.is_true(x ~= x)
    end
  end)

  it("rounds a double once, and an integer by way of float", function()
    assert.same({ 0x1p30 }, A.array({ (1 << 30) + (1 << 22) + 1 }):astype("bfloat16"):totable())
    if not support.has_double() then return end
    local near_ties = A.array({ 1 + 2 ^ -8 + 2 ^ -40, -1 - 3 * 2 ^ -8 + 2 ^ -40, 1e300 }, "double")
    assert.same({ 0x3f81, 0xbf81, 0x7f80 }, bits(near_ties:astype "bfloat16"))
  end)

  it("is promoted as half is, and with half to float", function()
    local types = { half = "float", uchar = "bfloat16", short = "float", cfloat = "cfloat" }
    for other, expected in pairs(types) do
      assert.equal(expected, (bf { 1 } + A.ones(1, other)).type)
    end
    assert.equal("bfloat16", (bf { 1 } * 0.5):exp():logaddexp(1).type)
  end)

  it("rounds after each operation, and a sum or a product of matrices only at its end", function()
    assert.same({ 256 }, (bf { 256 } + 1 + 1):totable())
    local ones = A.ones({ 3, 600 }, "bfloat16"):eval()
    assert.same({ 600, 600, 600 }, ones:sum(2):totable())
    assert.equal(600, ones[1]:cumsum()[600])
    local product = ones:matmul(ones.T)
    assert.same({ "bfloat16", 600 }, { product.type, product[{ 3, 2 }] })
  end)

  it("has means and norms where a float's squares overflow", function()
    local large = bf { 3 * 2 ^ 100, -4 * 2 ^ 100 }
    assert.equal(5 * 2 ^ 100, A.linalg.norm(large))
    assert.equal(2 ^ 127, bf({ 2 ^ 127, 2 ^ 127 }):mean())
  end)

  it("sorts with NaN last, and steps to its neighbours", function()
    local sorted = bf({ 2, NAN, -1e30, INFINITY, -0.5 }):sort():totable()
    assert.same({ bf({ -1e30 })[1], -0.5, 2, INFINITY }, { table.unpack(sorted, 1, 4) })
    assert.is_true(sorted[5] ~= sorted[5])
    assert.same({ 1 + 2 ^ -7, 1 - 2 ^ -8 }, bf({ 1, 1 }):nextafter(bf { 2, 0 }):totable())
  end)

  it("is read, written and rounded by Lua functions", function()
    local numbers, expected = rounded()
    local x, stored = A.array(numbers), A.zeros(#numbers, "bfloat16")
    local options = { precision = support.has_double() and "double" or "float" }
    local narrow = { type = "bfloat16", precision = options.precision }
    assert.same(expected, bits(A.map(function(v) return v end, x, narrow)))
    cl.default():kernel(function(i, from, to)
      local own = device.array("bfloat16", 2)
      own[i % 2 + 1] = from[i]
      to[i] = own[i % 2 + 1]
    end, options)(#numbers, x, stored)
    assert.same(expected, bits(stored))
    local same = A.map(function(v, w) return device.bfloat16(v) == w end, x, stored, options)
    assert.is_true(same:all())
    for i, number in ipairs(numbers) do
      assert.equal(stored[i], device.bfloat16(number))
    end
  end)

  it("is read from rows that are not aligned, as half is", function()
    local options = { precision = support.has_double() and "double" or "float" }
    local function fn(a, b) return a > b and math.sin(a) * b or a ^ b end
    for _, type in ipairs { "bfloat16", "half" } do
      local rows = A.array({ { 0.25, 0.625, 0.375 }, { 0.875, 0.125, 0.75 } }, type)
      local row = A.array({ 0.375, 0.75, 0.5 }, type)
      local slopes = A.grad(function(p) return A.map(fn, p[1], p[2], options):abs():sum() end) {
        rows,
        row,
      }
      local sizes = slopes[1]:astype("float"):abs():sum() + slopes[2]:astype("float"):abs():sum()
      assert.near(5.32, sizes, 0.02)
    end
  end)

  it("has gradients of its own type", function()
    local slope = A.grad(function(x) return (x * x):sum() end)(bf { 1.5, -2 ^ 40 })
    assert.same({ "bfloat16", { 3, -2 ^ 41 } }, { slope.type, slope:totable() })
  end)

  it("goes into NumPy's files as float, which holds every value", function()
    local all = A.range(0, 0x7f80):astype("ushort"):view("bfloat16")[{ { 0x81, -1 } }]
    local bytes = all:encode "npy"
    assert.equal("float", A.decode(bytes).type)
    assert.is_true(all:tobytes() == A.decode(bytes, "bfloat16"):tobytes())
    assert.equal("float", A.decode(A.encode({ x = all }, "npz")).x.type)
  end)
end)
