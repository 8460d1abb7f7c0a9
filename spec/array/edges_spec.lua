-- Results that a type holds, although the plain way to them overflows or underflows.
local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local library = require "spec.support.library"

local huge = math.huge

local function near(expected, got) assert.near(expected, got, math.abs(expected) * 1e-6) end

describe("near the ends of a type's range", function()
  it("halves are multiplied and summed as floats", function()
    local a, b = A.array({ 300, 300, 0 }, "half"), A.array({ 300, -299, 0 }, "half")
    assert.equal(300, a:vecdot(b))
    local cross = A.linalg.cross(a, b:abs())
    assert.same({ { 0, 0, -300 }, "half" }, { cross:totable(), cross.type })
    assert.same({ 300, 300, 0 }, a:round(3):totable())
  end)

  it(
    "rounding to digits keeps a large float",
    function() assert.same({ 2 ^ 127, 1.25 }, A.array({ 2 ^ 127, 1.25 }):round(2):totable()) end
  )

  it("complex logarithms and exponentials are finite", function()
    assert.near(88.94, A.complex({ 3e38 }, { 3e38 }):log()[1].re, 0.01)
    local grown = A.complex({ 89 }, { 0.7854 }):exp()[1]
    assert.near(3.17e38, grown.re, 1e36)
    assert.near(3.17e38, grown.im, 1e36)
  end)

  it("complex functions agree with wider ones", function() library.agrees "complex_edges" end)

  it("a norm neither overflows nor vanishes", function()
    near(5e20, A.linalg.norm(A.array { 3e20, 4e20 }))
    near(5e-25, A.linalg.norm(A.array { 3e-25, 4e-25 }))
    assert.equal(0, A.linalg.norm(A.zeros(2)))
    assert.equal(huge, A.linalg.norm(A.array { 1, -huge }))
  end)

  it("norms, means and spreads agree with scaled ones", function() library.agrees "size_edges" end)

  it("a quantile is not spoilt by an infinity", function()
    assert.equal(8, A.array({ huge, 8, 2 }):quantile(0.5))
    local rows = A.array { { 1, huge }, { -huge, 1 }, { huge, huge }, { -2 ^ 127, 2 ^ 127 } }
    assert.same({ huge, -huge, huge, -2 ^ 126 }, rows:quantile(0.25, 2):totable())
  end)

  it("a line is followed where its slope overflows or vanishes", function()
    assert.equal(0, A.interp(0.5, { 0.0, 1 }, { -2 ^ 127, 2 ^ 127 }))
    assert.equal(1, A.interp(0.0, { -2 ^ 127, 2 ^ 127 }, { 0.0, 2 }))
    assert.equal(2 ^ -100, A.interp(2 ^ 99, { 0.0, 2 ^ 100 }, { 0.0, 2 ^ -99 }))
    assert.equal(2, A.interp(-5.0, { -huge, 0 }, { 0.0, 2 }))
    assert.equal(huge, A.interp(0.5, { 0.0, 1 }, { huge, 2 }))
  end)

  it("linspace spans the whole range", function()
    assert.same({ -2 ^ 127, 0, 2 ^ 127 }, A.linspace(-2 ^ 127, 2 ^ 127, 3):totable())
    if not helpers.has_double() then return end
    local most = 2 ^ 1023
    assert.same({ -most, 0, most }, A.linspace(-most, most, 3, "double"):totable())
  end)
end)
