local A = require "clcore.array"

local function body(list, name) return (tostring(A.array(list, name)):match "\n(.*)") end

describe("a printed array", function()
  it("has its type and shape, then aligned rows", function()
    local expected = [[
array<long>[2, 3]
{ {   1, -20,   3 },
  { 400,   5,   6 } }]]
    assert.equal(expected, tostring(A.array { { 1, -20, 3 }, { 400, 5, 6 } }))
  end)

  it(
    "has a blank line between matrices",
    function()
      assert.equal(
        "{ { { 1 },\n    { 2 } },\n\n  { { 3 },\n    { 4 } } }",
        body { { { 1 }, { 2 } }, { { 3 }, { 4 } } }
      )
    end
  )

  it("gives floats as few decimals as they need, with the points in line", function()
    assert.equal("{  1.0, 20.0 }", body { 1.0, 20 })
    assert.equal("{  0.10, -2.25 }", body { 0.1, -2.25 })
    assert.equal("{ 3.14159, 0.33333 }", body { math.pi, 1 / 3 })
    assert.equal("{ 0.1 }", body({ 0.1 }, "half"))
    assert.equal("{  nan, -inf,  1.5 }", body { 0 / 0, -math.huge, 1.5 })
  end)

  it("turns to exponents before it would hide an element", function()
    assert.equal("{ 1.0e+00, 2.5e-09 }", body { 1, 2.5e-9 })
    assert.equal("{ 3.0e+38 }", body { 3e38 })
  end)

  it("shows bools, ulongs, and nothing", function()
    assert.equal("{  true, false }", body { true, false })
    assert.equal("{ 18446744073709551615 }", body({ -1 }, "ulong"))
    assert.equal("array<float>[3, 0]\n{}", tostring(A.zeros { 3, 0 }))
    assert.equal("array<long>[]\n7", tostring(A.array({ 7 }):reshape {}))
  end)

  it("wraps a long row, and is still a Lua list", function()
    local list = A.range(1000):totable()
    local text = body(list)
    for line in text:gmatch "[^\n]+" do
      assert.is_true(#line <= 80)
    end
    assert.same(list, load("return " .. text)())
  end)

  it("is elided if it is large", function()
    local expected = [[
array<long>[40, 50]
{ {    1,    2,    3, ...,   48,   49,   50 },
  {   51,   52,   53, ...,   98,   99,  100 },
  {  101,  102,  103, ...,  148,  149,  150 },
  ...,
  { 1851, 1852, 1853, ..., 1898, 1899, 1900 },
  { 1901, 1902, 1903, ..., 1948, 1949, 1950 },
  { 1951, 1952, 1953, ..., 1998, 1999, 2000 } }]]
    assert.equal(expected, tostring(A.range(2000):reshape { 40, 50 }))
  end)

  it("computes only what it shows", function()
    local huge = A.array({ 1, 2 }):broadcast_to { 1 << 40, 2 }
    assert.matches("^array<long>%[1099511627776, 2%]\n{ { 2, 4 },", tostring(huge * 2))
  end)
end)
