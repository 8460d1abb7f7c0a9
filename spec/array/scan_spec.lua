local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local support = require "spec.support"

-- The running results along the middle axis of a flat list of shape {outer, n, inner}.
local function running(list, n, inner, combine)
  local result = {}
  for i, x in ipairs(list) do
    result[i] = (i - 1) // inner % n == 0 and x or combine(result[i - inner], x)
  end
  return result
end

local function add(a, b) return a + b end

describe("a scan", function()
  it("runs over all the elements, or along an axis", function()
    local m = A.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ 1, 3, 6, 10, 15, 21 }, m:cumsum():totable())
    assert.same({ { 1, 2, 3 }, { 5, 7, 9 } }, m:cumsum(1):totable())
    assert.same({ { 1, 2, 6 }, { 4, 20, 120 } }, m:cumprod(-1):totable())
    support.raises("axis", m.cumsum, m, 3)
  end)

  it("sums small integers in 64 bits", function()
    local sums = A.array({ 200, 200, 200 }, "uchar"):cumsum()
    assert.equal("ulong", sums.type)
    assert.same({ 200, 400, 600 }, sums:totable())
  end)

  it("of an empty array is empty", function()
    assert.same({}, A.zeros(0):cumsum():totable())
    assert.same({ 3, 0 }, A.zeros({ 3, 0 }):cumprod(1).shape)
  end)

  it("is exact over long, odd and many rows, and down columns", function()
    local long = helpers.size(70001, 1101)
    for _, shape in ipairs {
      { 1, 4 * long, 1 },
      { 3, long, 1 },
      { 1, long, 3 },
      { 2, 9, 1030 },
      { 11, 131, 1 },
    } do
      local list = helpers.integers(shape[1] * shape[2] * shape[3], -9, 9)
      local expected = running(list, shape[2], shape[3], add)
      for _, name in ipairs { "long", "float" } do
        helpers.same_list(
          expected,
          A.array(list, name):reshape(shape):cumsum(2):flatten():totable()
        )
      end
    end
  end)

  it("gives the same floats on every run", function()
    local a = A.random(helpers.size(1 << 22, 3000))
    local first = a:cumsum():buffer():read { as = "string" }
    for _ = 1, 3 do
      assert.is_true(first == a:cumsum():buffer():read { as = "string" })
    end
  end)

  it("takes code of your own, which need not commute", function()
    local list = helpers.integers(helpers.size(100003, 2003), -4000, 2)
    for i, x in ipairs(list) do
      list[i] = math.max(x, 0) * i
    end
    local expected = running(list, #list, 1, function(a, b) return b ~= 0 and b or a end)
    helpers.same_list(expected, A.array(list):scan("b ? b : a // the latest", 0):totable())
  end)

  it("raises the compiler's message about bad code", function()
    support.raises("nonsense", A.scan, A.array { 1, 2 }, "a + nonsense", 0)
    support.raises("one expression", A.scan, A.array { 1, 2 }, "a); } {(b", 0)
    support.raises("the identity", A.scan, A.array { 1, 2 }, "a + b", 0.5)
  end)

  it("goes past 2^31 elements #large", function()
    if not helpers.holds(17 << 30, 20 << 30) then return pending "the device is too small" end
    local count = (1 << 31) + 12345
    local sums <close> = A.full(count, 3, "uchar"):cumsum()
    assert.equal(3 * count, sums[count])
    assert.is_true(sums:eq(A.range(count) * 3):all())
  end)
end)
