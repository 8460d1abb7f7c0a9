local A = require "clcore.array"
local helpers = require "spec.support.arrays"
local support = require "spec.support"

local counting, raises = helpers.counting, support.raises

describe("indexing", function()
  local m
  before_each(function() m = counting { 3, 4 } end)

  it("gives rows and elements, from either end", function()
    assert.same({ 5, 6, 7, 8 }, m[2]:totable())
    assert.same({ 7, 12, 9 }, { m[2][3], m[{ -1, -1 }], m[{ 3, 1 }] })
  end)

  it("gives nil for a plain index outside, and else raises", function()
    local seen = {}
    for i, value in ipairs(m[1]) do
      seen[i] = value
    end
    assert.same({ 1, 2, 3, 4 }, seen)
    assert.is_nil(m[0])
    raises("index 5 is outside axis 2 of the shape {3, 4}", function() return m[{ 1, 5 }] end)
    raises("too many", function() return m[{ 1, 1, 1 }] end)
    raises("whole number", function() return m[1.5] end)
    raises("outside", function() m[4] = 0 end)
  end)

  it("slices with both ends, and clamps", function()
    assert.same({ { 6, 7 }, { 10, 11 } }, m[{ { 2, 99 }, { 2, -2 } }]:totable())
    assert.same({ 2, 6, 10 }, m[{ {}, 2 }]:totable())
    assert.same({ 4, 2 }, m[{ 1, { 99, 1, -2 } }]:totable())
    assert.same({ 4, 3, 2, 1 }, m[{ 1, { nil, nil, -1 } }]:totable())
    assert.same({ 0, 4 }, m[{ { 3, 2 } }].shape)
    assert.same({ 1, 4 }, m[{ { math.mininteger, math.maxinteger, math.maxinteger } }].shape)
    raises("step", function() return m[{ { 1, 2, 0 } }] end)
  end)

  it("gives what cannot be assigned to", function()
    for _, view in ipairs { m[1], m.T, m:broadcast_to { 2, 3, 4 } } do
      raises("a[{ i, j }] = v", function() view[1] = 0 end)
    end
  end)
end)

describe("assignment", function()
  it("broadcasts numbers, lists and arrays", function()
    local m = A.zeros({ 3, 3 }, "int")
    m[1] = { 1, 2, 3 }
    m[{ {}, 3 }] = 9
    m[{ { 2, 3 }, { 1, 2 } }] = A.array({ 4, 5 }, "int")
    assert.same({ { 1, 2, 9 }, { 4, 5, 9 }, { 4, 5, 9 } }, m:totable())
  end)

  it("keeps the storage of a reshape whose source is gone", function()
    local source = A.array({ 1, 2, 3, 4 }, "int")
    local square = source:reshape { 2, 2 }
    source:release()
    square[{ 1, 1 }] = 7
    local later = A.array({ 9, 9, 9, 9 }, "int")
    assert.same({ { { 7, 2 }, { 3, 4 } }, { 9, 9, 9, 9 } }, { square:totable(), later:totable() })
  end)

  it("reads an overlapping value first", function()
    local a = counting { 5 }
    a[{ { 2, 5 } }] = a[{ { 1, 4 } }]
    assert.same({ 1, 1, 2, 3, 4 }, a:totable())
    a[{}] = a[{ { -1, 1, -1 } }]
    assert.same({ 4, 3, 2, 1, 1 }, a:totable())
  end)

  it("keeps what is around a large part", function()
    local side = support.simulated() and 20 or 900
    local m, inside = counting { side, side }, { { 2, -2 }, { 3, -2 } }
    m[inside] = -m[inside]
    local rows = m:totable()
    for _, i in ipairs { 1, 2, side - 1, side } do
      for _, j in ipairs { 1, 2, 3, side - 1, side } do
        local sign = i > 1 and i < side and j > 2 and j < side and -1 or 1
        assert.equal(sign * ((i - 1) * side + j), rows[i][j])
      end
    end
  end)

  it("refuses what does not fit, and changes nothing", function()
    local a = A.array({ 1, 2 }, "uchar")
    raises("float", function() a[1] = 1.5 end)
    raises("astype", function() a[{}] = A.ones(2) end)
    raises("out of range", function() a[1] = 300 end)
    raises("{3} does not broadcast to {2}", function() a[{}] = { 1, 2, 3 } end)
    raises("cannot be set", function() a.shape = { 1, 2 } end)
    assert.same({ 1, 2 }, a:totable())
  end)
end)

describe("the shape calls", function()
  it("reshape", function()
    local m = counting { 2, 3 }
    assert.same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, m:reshape({ -1, 2 }):totable())
    assert.same({ 1, 4, 2, 5, 3, 6 }, m.T:flatten():totable())
    assert.same({ 2, 3, 1 }, m:expand_dims(-1).shape)
    assert.same({ 2, 3 }, m:reshape({ 1, 2, 1, 3 }):squeeze().shape)
    raises("{2, 3} cannot take the shape {4}", m.reshape, m, 4)
    raises("not of length 1", m.squeeze, m, 1)
    raises("count from 1", m.expand_dims, m, 0)
  end)

  it("transpose", function()
    local m = A.array({ { 1, 2 }, { 3, 4 } }, "int")
    assert.same({ { 2, 5 }, { 5, 8 } }, (m + m.T):totable())
    local cube = counting({ 2, 3, 4 }):transpose { 3, 1, 2 }
    assert.same({ { 4, 2, 3 }, 22 }, { cube.shape, cube[{ 2, 2, 3 }] })
    raises("twice", m.transpose, m, { 1, 1 })
  end)

  it("join and roll", function()
    local m = counting { 2, 2 }
    assert.same({ { 1, 2 }, { 3, 4 }, { 1, 2 } }, A.concatenate({ m, m[{ { 1, 1 } }] }):totable())
    assert.same({ { 1, 2, 1, 2 }, { 3, 4, 3, 4 } }, A.concatenate({ m, m }, 2):totable())
    assert.same({ { 1, 3 }, { 2, 4 } }, A.stack({ m[1], m[2] }, -1):totable())
    assert.same({ { 4, 1 }, { 2, 3 } }, m:roll(1):totable())
    assert.same({ { 3, 4 }, { 1, 2 } }, m:roll(-3, 1):totable())
    raises("{2, 2} and {2, 3}", A.concatenate, { m, counting { 2, 3 } })
    raises("{2, 2} and {2}", A.stack, { m, m[1] })
  end)
end)

describe("a view of an expression", function()
  it("gives every element, whatever the tiles", function()
    local shapes = { { 37, 5 }, { 3, 70 }, { 68, 132 }, { 301, 2 } }
    if not support.simulated() then shapes[#shapes + 1] = { 17, 20001 } end
    for _, shape in ipairs(shapes) do
      local rows, columns = shape[1], shape[2]
      local got = (counting { columns, rows } - counting { rows }).T:totable()
      for i = 1, rows do
        for j = 1, columns do
          if got[i][j] ~= (j - 1) * rows then assert.equal((j - 1) * rows, got[i][j]) end
        end
      end
    end
  end)

  it("is right through a reshape that strides cannot follow", function()
    local sums = counting { 2, 1 } - counting { 3 }
    assert.same({ { 0, -1 }, { -2, 1 }, { 0, -1 } }, sums:reshape({ 3, 2 }):totable())
  end)
end)
