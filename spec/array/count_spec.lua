local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local support = require "spec.support"
local raises = support.raises

describe("bincount", function()
  it("counts 0, 1, 2 and so on", function()
    assert.same({ 1, 2, 0, 1 }, A.array({ 1, 0, 3, 1 }):bincount():totable())
    assert.same({ 0, 1, 0 }, A.array({ 1 }):bincount({ minlength = 3 }):totable())
    assert.same({}, A.zeros(0, "long"):bincount():totable())
  end)

  it("sums weights", function()
    local sums = A.array({ 2, 0, 2 }):bincount { weights = { 0.5, 4, 1 } }
    assert.same({ 4, 0, 1.5 }, sums:totable())
  end)

  it("sums by the same bins again, and by new ones once they are changed", function()
    local count = helpers.size(3000, 600)
    local bins, weights = (A.range(count) * 7 % 5):astype("int"):eval(), A.range(count, "float")
    local function by_masks()
      return A.where(bins:eq(A.range(0, 4):expand_dims(2)), weights, 0):sum(2):totable()
    end
    for round = 1, 5 do
      if round == 4 then bins[{ { 1, 400 } }] = 3 end
      weights = weights + round
      assert.same(by_masks(), bins:bincount({ weights = weights }):totable())
    end
  end)

  it("sums again by bins that are empty, short and very long", function()
    local list, expected = {}, {}
    for i = 1, 402 do
      expected[i] = 0
    end
    for i = 1, helpers.size(20000, 1500) do
      list[i] = i % 3 == 0 and i * 7 % 200 * 2 or i % 3 == 1 and 201 or 400
      expected[list[i] + 1] = expected[list[i] + 1] + i % 10
    end
    local bins, weights = A.array(list, "int"), A.range(#list, "float") % 10
    for _ = 1, 3 do
      assert.same(expected, bins:bincount({ weights = weights, minlength = 402 }):totable())
    end
  end)

  it("is right for few bins and for many", function()
    for _, top in ipairs { 2, 5000 } do
      local list, expected = helpers.integers(helpers.size(100001, 2501), 0, top), {}
      list[1] = top
      for i = 1, top + 1 do
        expected[i] = 0
      end
      for _, x in ipairs(list) do
        expected[x + 1] = expected[x + 1] + 1
      end
      helpers.same_list(expected, A.array(list):bincount():totable())
    end
  end)

  it("refuses what it cannot count", function()
    raises("negative value -1", A.bincount, A.array { 1, -1 })
    raises("needs integers", A.bincount, A.array { 1.5 })
    raises("max_mem_alloc_size", A.bincount, A.array { math.maxinteger })
    raises("the weights have shape {1}", A.bincount, A.array { 1, 2 }, { weights = { 1 } })
  end)

  it("counts past 2^32 #large", function()
    if not helpers.holds(5 << 30, 6 << 30) then return pending "the device is too small" end
    local count = (1 << 32) + 5
    local a <close> = A.ones(count, "uchar")
    a[count] = 2
    assert.same({ 0, count - 1, 1 }, a:bincount():totable())
    assert.same({ count - 1, 1 }, a:histogram(2):totable())
  end)
end)

describe("histogram", function()
  local function of(list, ...)
    local counts, edges = A.array(list, "float"):histogram(...)
    return { counts:totable(), edges:totable() }
  end

  it("spans the values, with the greatest in the last bin", function()
    assert.same({ { 2, 3 }, { 1, 3, 5 } }, of({ 1, 2, 3, 4, 5 }, 2))
    assert.same({ { 2 }, { 6.5, 7.5 } }, of({ 7, 7 }, 1))
    assert.same({ { 0, 0 }, { 0, 0.5, 1 } }, of({}, 2))
  end)

  it(
    "leaves out NaN, and what is outside a given range",
    function()
      assert.same({ { 1, 1 }, { 0, 1, 2 } }, of({ -1, 0, 0 / 0, 2, 2.5, math.huge }, 2, 0, 2))
    end
  )

  it(
    "takes a list of edges",
    function()
      assert.same({ { 1, 0, 2 }, { 0, 1, 2, 100 } }, of({ 0.5, 2, 50, 101 }, { 0, 1, 2, 100 }))
    end
  )

  it("puts a value on an edge in the bin to its right", function()
    local edges, expected = of({}, 997, 0.1, 0.7)[2], {}
    for i = 1, 997 do
      expected[i] = i == 997 and 2 or 1
    end
    helpers.same_list(expected, of(edges, 997, 0.1, 0.7)[1])
  end)

  it("refuses bins that make no sense", function()
    raises("not finite; give low and high", of, { 1, 0 / 0 }, 2)
    raises("needs from 1", of, { 1 }, 0)
    raises("above high", of, { 1 }, 2, 3, 1)
    raises("high", of, { 1 }, 2, 3)
    raises("must rise", of, { 1 }, { 0, 2, 1 })
    raises("cannot tell apart", of, { 1 }, 100, 1e9, 1e9 + 1)
  end)
end)
