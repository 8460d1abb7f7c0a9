local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local support = require "spec.support"
local raises = support.raises

-- Philox4x32-10, from its paper.
local function philox(a, b, c, d, low, high)
  for _ = 1, 10 do
    local p, q = a * 0xD2511F53, c * 0xCD9E8D57
    a, b, c, d = q >> 32 ~ b ~ low, q & 0xFFFFFFFF, p >> 32 ~ d ~ high, p & 0xFFFFFFFF
    low, high = low + 0x9E3779B9 & 0xFFFFFFFF, high + 0xBB67AE85 & 0xFFFFFFFF
  end
  return { a, b, c, d }
end

local function moments(list)
  local sums = { 0, 0, 0, 0 }
  for _, x in ipairs(list) do
    for power = 1, 4 do
      sums[power] = sums[power] + x ^ power / #list
    end
  end
  return table.unpack(sums)
end

describe("random arrays", function()
  local n = helpers.size(100001, 2001)
  local noise = 5 / math.sqrt(n)

  it("are Philox's numbers, so one seed gives the same on every device", function()
    assert.same({ 0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8 }, philox(0, 0, 0, 0, 0, 0))
    A.seed(7 << 32 | 42)
    for draw = 0, 1 do
      local expected = {}
      for i = 0, 1026 do
        expected[i + 1] = (philox(i // 4, 0, draw, 0, 42, 7)[i % 4 + 1] >> 8) / 2 ^ 24
      end
      helpers.same_list(expected, A.random(1027):totable())
    end
  end)

  it("start again from a seed, whatever the shape", function()
    A.seed(5)
    local list = A.random(6):totable()
    A.seed(5)
    assert.same({ { list[1], list[2] }, { list[3], list[4] } }, A.random({ 2, 2 }):totable())
    A.seed(6)
    assert.not_same(list, A.random(6):totable())
  end)

  it("differ between runs that set no seed", function()
    local script = 'print(require("clcore.array").random(4))'
    local first = support.script(script)
    assert.matches("^array<float>", first)
    assert.not_equal(first, (support.script(script)))
  end)

  for _, name in ipairs { "half", "double" } do
    it("are uniform below 1 as " .. name, function()
      if name == "double" and not helpers.has_double() then
        return pending "the device has no double"
      end
      A.seed(1)
      local a = A.random(n, name)
      assert.equal(name, a.type)
      local list = a:totable()
      local mean, square = moments(list)
      assert.near(1 / 2, mean, noise / 2)
      assert.near(1 / 3, square, noise / 2)
      table.sort(list)
      assert.is_true(list[1] >= 0 and list[n] < 1)
    end)
  end

  it("can be normal", function()
    A.seed(2)
    local mean, square, cube, fourth = moments(A.normal(n):totable())
    assert.near(0, mean, noise)
    assert.near(1, square, noise * 2)
    assert.near(0, cube, noise * 4)
    assert.near(3, fourth, noise * 10)
  end)

  it("can be integers, with both ends included", function()
    A.seed(3)
    local dice, shares = A.integers(n, -2, 3), {}
    assert.equal("long", dice.type)
    for _, value in ipairs(dice:totable()) do
      shares[value] = (shares[value] or 0) + 1 / n
    end
    for value = -2, 3 do
      assert.near(1 / 6, shares[value], noise / 2)
      shares[value] = nil
    end
    assert.same({}, shares)
    assert.same({ 255, 255, 255 }, A.integers(3, 255, 255, "uchar"):totable())
  end)

  it("have no bias over a span near 2^64", function()
    A.seed(4)
    local thirds, negative = 0, 0
    for _, value in ipairs(A.integers(n, math.mininteger, (1 << 62) - 1):totable()) do
      if value % 3 == math.mininteger % 3 then thirds = thirds + 1 / n end
    end
    for _, value in ipairs(A.integers(n, math.mininteger, math.maxinteger):totable()) do
      if value < 0 then negative = negative + 1 / n end
    end
    assert.near(1 / 3, thirds, noise / 2)
    assert.near(1 / 2, negative, noise / 2)
  end)

  it("may be empty", function() assert.same({ 0, 3 }, A.random({ 0, 3 }).shape) end)

  it("refuse what they cannot give", function()
    raises("needs a float type", A.random, 3, "int")
    raises("needs an integer type", A.integers, 3, 0, 1, "float")
    raises("low is 5, above high", A.integers, 3, 5, 4)
    raises("300", A.integers, 3, 0, 300, "uchar")
    raises("the seed", A.seed, 1.5)
  end)

  it("go past 2^31 elements #large", function()
    if not helpers.holds(9 << 30, 10 << 30) then return pending "the device is too small" end
    A.seed(42)
    local count = (1 << 31) + 7
    local a <close> = A.random(count)
    assert.equal((philox((count - 1) // 4, 0, 0, 0, 42, 0)[3] >> 8) / 2 ^ 24, a[count])
  end)
end)
