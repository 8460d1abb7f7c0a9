local A = require "clcore.array"
local helpers = require "spec.support.algorithms"

-- Checks both sorts of `rows` rows against Lua's.
local function check(list, rows, name)
  local n, values, order = #list // rows, {}, {}
  for start = 0, #list - 1, n do
    local places = {}
    for i = 1, n do
      places[i] = i
    end
    table.sort(places, function(i, j)
      local x, y = list[start + i], list[start + j]
      return x < y or (x == y and i < j)
    end)
    for i, place in ipairs(places) do
      values[start + i], order[start + i] = list[start + place], place
    end
  end
  local a = A.array(list, name):reshape { rows, n }
  helpers.same_list(values, a:sort():flatten():totable())
  helpers.same_list(order, a:argsort():flatten():totable())
end

describe("sorting", function()
  it("goes along the last axis, or the one given, and leaves the array alone", function()
    local m = A.array({ { 3, 1, 2 }, { 0, 5, 2 } }, "int")
    assert.same({ { 1, 2, 3 }, { 0, 2, 5 } }, m:sort():totable())
    assert.same({ { 2, 1, 1 }, { 1, 2, 2 } }, m:argsort(1):totable())
    assert.same({ { 3, 1, 2 }, { 0, 5, 2 } }, m:totable())
  end)

  it("puts NaN last", function()
    local sorted = A.array({ 3, 0 / 0, -1, -math.huge, 2 }):sort():totable()
    assert.same({ -math.huge, -1, 2, 3 }, { table.unpack(sorted, 1, 4) })
    assert.is_true(sorted[5] ~= sorted[5])
  end)

  it("keeps zeros of either sign, and NaNs of either sign, in their order", function()
    local cycle, list, expected = { 0.0, -(0 / 0), -0.0, 0 / 0, math.huge, -1e-30 }, {}, {}
    for i = 1, 600 do
      list[i] = cycle[(i - 1) % 6 + 1]
    end
    for _, group in ipairs { { 6 }, { 1, 3 }, { 5 }, { 2, 4 } } do
      for start = 0, 599, 6 do
        for _, place in ipairs(group) do
          table.insert(expected, start + place)
        end
      end
    end
    helpers.same_list(expected, A.array(list):argsort():totable())
  end)

  it("an empty array gives an empty one", function()
    assert.same({}, A.zeros(0):sort():totable())
    assert.same({ 0, 500 }, A.zeros({ 0, 500 }):argsort().shape)
  end)

  it("is stable over a long row", function()
    check(helpers.integers(helpers.size(270001, 2101), -(1 << 31), (1 << 31) - 1), 1, "int")
    check(helpers.integers(helpers.size(20001, 301), -3, 3), 1, "int")
  end)

  it("keeps rows apart, short or long", function()
    for _, n in ipairs { 1, 192, 193, helpers.size(5000, 200) } do
      check(helpers.integers(2 * n, -99, 99), 2, "int")
    end
  end)

  it("orders keys of one byte and of eight", function()
    check(helpers.integers(helpers.size(9001, 301), 0, 255), 1, "uchar")
    local list = helpers.integers(helpers.size(9001, 201), -(1 << 40), 1 << 40)
    list[7], list[8] = math.maxinteger, math.mininteger
    check(list, 1, "long")
  end)

  it("goes past 2^31 elements #large", function()
    if not helpers.holds(17 << 30, 56 << 30) then return pending "the device is too small" end
    local count = (1 << 31) + 4097
    local a <close> = A.integers(count, -30000, 30000, "short")
    a[count] = -31000
    local sorted <close> = a:sort()
    assert.is_true(sorted[{ { 1, -2 } }]:le(sorted[{ { 2, -1 } }]):all())
    assert.equal(a:sum(), sorted:sum())
    local order <close> = a:argsort()
    assert.equal(count, order[1])
    assert.is_true(a[order]:eq(sorted):all())
  end)
end)
