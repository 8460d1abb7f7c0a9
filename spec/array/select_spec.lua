local A = require "clcore.array"
local cl = require "clcore"
local helpers = require "spec.support.algorithms"
local support = require "spec.support"
local raises = support.raises

local function matrix() return A.array { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } } end

describe("a mask", function()
  it("picks elements, or rows", function()
    local m = matrix()
    assert.same({ 6, 7, 8, 9 }, m[m:gt(5)]:totable())
    assert.same({}, m[m:gt(9)]:totable())
    assert.same({ { 1, 2, 3 }, { 7, 8, 9 } }, m[A.array { true, false, true }]:totable())
    assert.same({ 0, 3 }, m[A.array { false, false, false }].shape)
  end)

  it("keeps the order of a long list", function()
    local list, values, places = helpers.integers(helpers.size(140003, 4211), 1, 9), {}, {}
    for i, x in ipairs(list) do
      if x > 5 then
        table.insert(values, x)
        table.insert(places, i)
      end
    end
    local a = A.array(list)
    helpers.same_list(values, a[a:gt(5)]:totable())
    helpers.same_list(places, a:gt(5):nonzero():totable())
    helpers.same_list(list, a[a:gt(0)]:totable())
  end)

  it("can be assigned one value, or one for each pick", function()
    local m = matrix()
    local before = m:copy()
    m[m:gt(7)] = 0
    m[m:gt(5)] = { 60, 70 }
    assert.same({ { 1, 2, 3 }, { 4, 5, 60 }, { 70, 0, 0 } }, m:totable())
    assert.same(matrix():totable(), before:totable())
  end)

  it("must match the array, and its picks the value", function()
    local m = matrix()
    raises(
      "shape {2} does not match an array of shape {3, 3}",
      function() return m[A.array { true, false }] end
    )
    raises("{3}", function() m[m:gt(7)] = { 1, 2, 3 } end)
    raises("float", function() m[m:gt(7)] = 0.5 end)
    assert.same(matrix():totable(), m:totable())
  end)

  it("suspends only its task, and picks from the array as it was #kernels", function()
    local a, picked = A.array { 5, 6, 7 }, nil
    assert.same({ 6, 7 }, a[a:gt(5)]:totable())
    local gate = cl.default():event()
    cl.default():default_queue():barrier { after = gate }
    cl.run(function()
      cl.spawn(function() picked = a[a:gt(5)] end)
      cl.sleep(0.01)
      assert.is_nil(picked)
      gate:complete()
      a[2] = 0
    end)
    assert.same({ 6, 7 }, picked:totable())
  end)

  it("goes past 2^31 elements #large", function()
    if not helpers.holds(17 << 30, 30 << 30) then return pending "the device is too small" end
    local count = (1 << 31) + 4099
    local a <close> = A.ones(count, "uchar")
    a[count - 1], a[5] = 9, 0
    assert.same({ count - 1 }, a:gt(1):nonzero():totable())
    local picked <close> = a[a:gt(0)]
    assert.same({ count - 1, 9 }, { #picked, picked[-2] })
    a[A.array { count, 1, count }] = { 2, 3, 4 }
    a:add_at(A.array { count, count }, 10)
    assert.same({ 24, 3, 9 }, a[A.array { count, 1, -2 }]:totable())
  end)
end)

describe("nonzero", function()
  it("gives a list of indices for each axis", function()
    local m = A.array { { 0, 5, 0 }, { 6, 0, 7 } }
    local rows, columns = m:nonzero()
    assert.same({ { 1, 2, 2 }, { 2, 1, 3 } }, { rows:totable(), columns:totable() })
    assert.same({ 5, 6, 7 }, m[{ rows, columns }]:totable())
    assert.same({}, A.zeros(0):nonzero():totable())
  end)
end)

describe("an array of indices", function()
  it("picks along the first axis, from 1 or from the end", function()
    assert.same({ { 7, 8, 9 }, { 1, 2, 3 } }, matrix()[A.array { -1, 1 }]:totable())
    assert.same({ { 6, 5 }, { 5, 5 } }, A.array({ 5, 6 })[A.array { { 2, 1 }, { 1, 1 } }]:totable())
    assert.same({ 0, 3 }, matrix()[A.zeros(0, "long")].shape)
  end)

  it("goes with slices and plain indices", function()
    local m, picks = matrix(), A.array { 3, 1 }
    assert.same({ { 6, 4 }, { 9, 7 } }, m[{ { 2, 3 }, picks }]:totable())
    assert.same({ 8, 2 }, m[{ picks, 2 }]:totable())
    m[{ {}, picks }] = { 0, -1 }
    assert.same({ { -1, 2, 0 }, { -1, 5, 0 }, { -1, 8, 0 } }, m:totable())
  end)

  it("gives a read-only array", function()
    raises("copy", function() matrix()[A.array { 1 }][1] = 0 end)
  end)

  it("raises outside the array, and then writes nothing", function()
    local m = matrix()
    raises("index 4 is outside axis 1", function() return m[A.array { 1, 4 }] end)
    raises("index -4 is outside axis 2", function() return m[{ {}, A.array { -4 } }] end)
    raises("indices start at 1", function() m[A.array { 1, 0 }] = 5 end)
    raises("is outside", m.add_at, m, A.array { 1, math.mininteger }, 5)
    raises("is outside", function() return A.zeros(0)[A.array { 1 }] end)
    raises("needs integers or bools", function() return m[A.array { 1.5 }] end)
    raises("too many indices", function() return m[{ 1, 1, A.array { 1 } }] end)
    assert.same(matrix():totable(), m:totable())
  end)

  it("lets the last of repeated indices win, and add_at count them all", function()
    local count = helpers.size(50001, 701)
    local indices, last, sums = helpers.integers(count, 1, 2), { 0, 0, 0 }, { 1, 1, 1 }
    local values = {}
    for i, index in ipairs(indices) do
      values[i], last[index], sums[index] = i, i, sums[index] + i
    end
    local a, b = A.array { 0, 0, 0 }, A.array { 1, 1, 1 }
    a[A.array(indices)] = A.array(values)
    b:add_at(A.array(indices), A.array(values))
    assert.same(last, a:totable())
    assert.same(sums, b:totable())
  end)

  it("takes values from a slice where it lies, also from one of the target #kernels", function()
    local count = helpers.size(5001, 701)
    local list, source = helpers.integers(count, 1, 3), A.range(count + 9):eval()
    local indices = A.array(list)
    for _, first in ipairs { 1, 2, 10 } do
      local last, sums = { 0, 0, 0 }, { 0, 0, 0 }
      for i, index in ipairs(list) do
        last[index], sums[index] = first + i - 1, sums[index] + first + i - 1
      end
      local a, b = A.zeros(3, "long"), A.zeros(3, "long")
      local rows = cl.profile(function()
        a[indices] = source[{ { first, first + count - 1 } }]
        A.eval(a, b:add_at(indices, source[{ { first, first + count - 1 } }]))
      end)
      assert.same({ last, sums }, { a:totable(), b:totable() })
      for _, row in ipairs(rows) do
        assert.are_not.equal("copy", row.name)
      end
    end
    local own = A.range(5):eval()
    assert.same({ 1, 2, 5, 7, 9 }, own:add_at({ 3, 4, 5 }, own[{ { 2, 4 } }]):totable())
  end)

  it(
    "may be a plain list in add_at",
    function()
      assert.same({ 7, 0, 4 }, A.array({ 0, 0, 0 }):add_at({ 1, 3, 1 }, { 2, 4, 5 }):totable())
    end
  )

  it("may be the very array that it writes", function()
    local a = A.array { 2, 3, 1 }
    a[a] = a
    assert.same({ 1, 2, 3 }, a:totable())
  end)
end)
