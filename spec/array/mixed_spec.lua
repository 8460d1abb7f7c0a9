-- Integers beside floats, and numbers beside ulongs. library_mixed_spec.lua tries many more values.
local A = require "clcore.array"
local child = require "spec.support.child"
local helpers = require "spec.support.algorithms"
local raises = require("spec.support").raises

local t = 1700000000

local function is(expected, type, array)
  assert.same({ expected, type }, { array:totable(), array.type })
end

describe("an integer is not rounded", function()
  it("in arithmetic", function()
    is({ 60 }, "float", A.array { t + 60 } - 1.7e9)
    is({ 59.5 }, "float", A.array { t + 60 } - { t + 0.5 })
    is({ 1 }, "float", A.array({ 16777217 }, "ulong") - A.array { 16777216 })
    is({ -1 }, "float", A.array { 2 ^ 24 } - 16777217)
    is({ -1 }, "half", A.array({ 2048 }, "half") - 2049)
    is({ 21 }, "float", A.array { t + 1 } % 60.0)
    is({ 60.5 }, "float", A.array({ t + 60 }):fma(1, -t + 0.5))
    is({ { re = 60, im = -1 } }, "cfloat", A.array { t + 60 } - { re = 1.7e9, im = 1 })
  end)

  it(
    "beside a number that no float holds",
    function() is({ 2 ^ -100, 0 }, "float", A.array { 1 << 60, 0 } * 2 ^ -160) end
  )

  it("in searches", function()
    local times = A.array { t, t + 10, t + 20, t + 30 }
    assert.equal(3, times:searchsorted(t + 15.5))
    is({ 3, 5, 1 }, "long", times:searchsorted { t + 15.5, 0 / 0, -math.huge })
    assert.equal(2, A.searchsorted({ t + 20.5, t + 0.5 }, t + 1, "left", { 2, 1 }))
    assert.equal(2, A.array({ 2 ^ 24 }):searchsorted(16777217))
    is({ false, true, false, false }, "bool", times:isin { t + 0.5, t + 10.0 })
    assert.equal(5, A.interp(t + 30, A.array { t, t + 60 }, { 0, 10 }))
  end)

  it("in histograms", function()
    local times = A.array { t, t + 100, t + 200, t + 300 }
    is({ 1, 1, 1, 1 }, "long", (times:histogram { t, t + 50, t + 150, t + 250, t + 350 }))
    local counts, edges = times:histogram(30)
    assert.same({ 1, 1, 4, "float" }, { counts[11], counts[30], counts:sum(), edges.type })
    local ends = A.array { math.mininteger, math.maxinteger }
    is({ 0, 1, 1, 0 }, "long", (ends:histogram { -1e30, -1e20, 0, 1e20, 1e30 }))
    is({ 0, 0 }, "long", (A.array({ 2 ^ 24 }):histogram(2, 16777217, 16777300)))
  end)

  it("in what is made of sums", function()
    is({ 1 }, "float", A.array({ 0, 0 }):bincount { weights = { t + 1, -t } })
    assert.equal(60, A.array({ t + 60, t }):vecdot { 1.0, -1 })
    assert.equal(1, A.array({ -(1 << 62), (1 << 62) + 2 }):median())
    is({ t, t + 1, t + 3, t + 4 }, "long", A.array({ t, t + 4 }):resample(4))
  end)

  it("in a product, once a small one has been replaced", function()
    local a = A.array { 1, 2 }
    assert.equal(-1, a:dot { 1.0, -1 })
    a[1], a[2] = t + 60, t
    assert.equal(60, a:dot { 1.0, -1 })
  end)

  it("as the end of a range", function()
    local far = (1 << 60) + 1
    is({ far, far + 2, far + 5 }, "long", A.linspace(far, far + 5, 3, "long"))
    is({ far + 5, far + 2, far }, "long", A.linspace(far + 5, far, 3, "long"))
    assert.equal(5, #A.range(far, far + 4, 1.0))
  end)

  it("beside doubles", function()
    if not helpers.has_double() then return pending "the device has no double" end
    local integers, doubles = A.array { (1 << 53) + 1 }, A.array({ 2 ^ 53 }, "double")
    is({ 1 }, "double", integers - doubles)
    is({ false }, "bool", integers:eq(doubles))
  end)

  it("on a device with no double", function()
    local output = child.run(
      [[require("shim").play "no double"
      local A, t = require "clcore.array", 1700000000
      local times = A.array { t, t + 60 }
      assert(not pcall(A.zeros, 1, "double"))
      print((times - (t + 0.5))[2], times:dot { -1.0, 1 }, A.linspace(t, t + 10, 3, "int")[2])]],
      { CLCORE_CACHE = "off" }
    )
    assert.matches("59.5\t60.0\t1700000005\n", output, 1, true)
  end)
end)

describe("a negative number beside ulong", function()
  local sums = A.array({ { 1, 2 } }, "uchar"):sum(2)

  it("raises where its two meanings differ, and says how to write each", function()
    local message = raises("-1 beside an array of ulong is ambiguous", A.gt, sums, -1)
    assert.matches('-1.0 or convert the array with astype "long"', message, 1, true)
    assert.matches('18446744073709551615, write A.array(-1, "ulong")', message, 1, true)
    local names = "lt le ge minimum maximum fmin divide floor_divide remainder pow hypot clip "
      .. "searchsorted isin isclose"
    for name in names:gmatch "%S+" do
      raises("ambiguous", A[name], sums, -1)
    end
    raises("ambiguous", A.clip, sums, 0.5, -1)
    raises("ambiguous", A.interp, -1, sums, { 1 })
    raises("ambiguous", A.histogram, sums, 2, -1, 5)
    raises("ambiguous", A.max_at, sums, { 1 }, -1)
    raises("ambiguous", A.map, "x > k", { x = sums, k = -1 })
  end)

  it("has each meaning when it is written so", function()
    assert.is_true(sums:gt(-1.0):all())
    assert.is_false(sums:gt(A.array(-1, "ulong")):any())
  end)

  it("stands for its bits where the meanings agree", function()
    local mixed = A.map("x * k ^ x >> 1", { x = sums, k = -1 })
    is({ 2, 2, -4 }, "ulong", A.concatenate { sums + -1, sums & -2, mixed })
    assert.is_true((sums - 4):eq(-1):all())
  end)
end)

describe("own code over integers", function()
  local x = A.array { 3 }

  it("gives a float if the expression is one", function()
    is({ 1.5 }, "float", A.map("x * 0.5", { x = x }))
    is({ 0.5 }, "float", A.map("x * 0.5f", { x = x:gt(0) }))
    is({ 1.5 }, "float", A.map("native_divide((float)my_x, 2)", { my_x = x }):round(2))
    assert.equal(3, A.array({ 1, 1 }):reduce("a + b + a * b * 0.5f + a * b / 2.0f", 0))
    is({ 1, 2.5 }, "float", A.array({ 1, 1 }):scan("a + b + a * b * 0.5f", 0))
  end)

  it("keeps the type of its operands otherwise, or the one that it is given", function()
    is({ 1 }, "long", A.map("x / 2", { x = x }))
    is({ 1 }, "long", A.map("(int)(x * 0.5f)", { x = x }))
    is({ 1 }, "long", A.map("convert_int(x * 0.5f)", { x = x }))
    is({ 1 }, "int", A.map("x * 0.5f", { x = x }, "int"))
  end)
end)

describe("a list is complex", function()
  it("wherever its first complex item is", function()
    local list = helpers.integers(1000, 1, 1)
    list[1000] = { im = 2 } --[[@as any]]
    assert.same({ re = 0, im = 2 }, A.array(list)[1000])
    assert.same({ re = 1, im = 2 }, (A.ones(1000) + list)[1000])
    list[1] = 0.5 --[[@as any]]
    assert.equal("cfloat", A.array({ list, list }).type)
    raises("cannot hold complex numbers", A.array, list, "float")
  end)
end)
