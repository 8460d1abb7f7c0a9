local A = require "clcore.array"
local cl = require "clcore"
local helpers = require "spec.support.arrays"
local support = require "spec.support"

local counting, raises = helpers.counting, support.raises
local nan = 0 / 0

describe("a reduction", function()
  it("gives a Lua value with no axis", function()
    local a = A.array { 2.0, 8.0, 4.0, 2.0 }
    assert.same({ 16, 128, 2, 8, 4, 6 }, { a:sum(), a:prod(), a:min(), a:max(), a:mean(), a:var() })
    assert.same({ 1, 2, 88 }, { a:argmin(), a:argmax(), a:dot(a) })
    local some = A.array { true, false }
    assert.same({ true, false }, { some:any(), some:all() })
  end)

  it("gives an array of NumPy's shape and type with one", function()
    local m = A.zeros({ 2, 3 }, "uchar")
    assert.same({ { 3 }, "ulong" }, { m:sum(1).shape, m:sum(1).type })
    assert.same({ { 2, 1 }, "float" }, { m:std(-1, { keepdims = true }).shape, m:std(-1).type })
    assert.same({ { 1, 1 }, "long" }, { m:max(nil, { keepdims = true }).shape, m:argmax(2).type })
    raises("no axis 3 in 2 dimensions", m.sum, m, 3)
    raises("keepdim", m.sum, m, 1, { keepdim = true })
    raises("{2} and {3}", A.dot, A.zeros(2), A.zeros(3))
  end)

  it("has its identity on an empty array, or raises", function()
    local none = A.zeros(0)
    assert.same({ 0, 1, false, true }, { none:sum(), none:prod(), none:any(), none:all() })
    assert.equal("nan", helpers.text { none:mean() })
    assert.same({ 0, 0 }, A.zeros({ 0, 2 }):sum(1):totable())
    raises("empty", none.max, none)
    raises("empty", none.argmin, none)
  end)

  it("gives a mean along an axis the same bits in each way of asking", function()
    for _, values in ipairs { { 0.1, 0.7, 5 }, { 3e38, 3e38, 2e38 } } do
      local a = A.array { values, values }
      assert.same(a:mean({ 2 }):totable(), a:mean(2):totable())
      assert.same(
        { { a:mean({ 2 })[1] }, { a:mean(2)[2] } },
        a:mean(-1, { keepdims = true }):totable()
      )
      assert(a:mean(2)[1] < math.huge)
    end
  end)

  it("spreads NaN", function()
    local a = A.array { 1, nan, 3, nan }
    assert.equal("nan nan 2 2", helpers.text { a:max(), a:min(), a:argmax(), a:argmin() })
  end)

  it(
    "sums integers in 64 bits",
    function() assert.equal(3 * ((1 << 31) - 1), A.full(3, (1 << 31) - 1, "int"):eval():sum()) end
  )

  it("sums floats as accurately as a pairwise sum", function()
    local count = support.simulated() and 3e4 or 2e7
    local tenths = A.full(count, 0.1):eval()
    assert.near(1, tenths:sum() / (count * tenths[1]), 5e-7)
    assert.near(1, tenths:reshape({ -1, 100 }):sum(1)[1] / (count / 100 * tenths[1]), 5e-7)
  end)

  it("is right along each axis, whatever the tiles", function()
    local shapes = { { 1, 1 }, { 7, 19 }, { 300, 3 }, { 2, 4500 }, { 260, 36 } }
    if not support.simulated() then table.move({ { 70001, 3 }, { 20, 9000 } }, 1, 2, 6, shapes) end
    for _, shape in ipairs(shapes) do
      local rows, columns = shape[1], shape[2]
      local m = counting(shape, "long")
      local down, across = {}, {}
      for j = 1, columns do
        down[j] = j * rows + columns * rows * (rows - 1) // 2
      end
      for i = 1, rows do
        across[i] = (i - 1) * columns * columns + columns * (columns + 1) // 2
      end
      assert.equal(table.concat(down, " "), table.concat(m:sum(1):totable(), " "))
      assert.equal(table.concat(across, " "), table.concat(m:sum(2):totable(), " "))
    end
  end)

  it("finds the first of equal extremes, in the order of the view", function()
    local m = A.zeros { 70, 300 }
    m[{ 60, 2 }], m[{ 3, 200 }], m[{ 65, 2 }] = 1, 1, 1
    assert.same({ 2 * 300 + 200, 70 + 60 }, { m:argmax(), m.T:argmax() })
    local best = m:argmax(1)
    assert.same({ 1, 60, 3 }, { best[1], best[2], best[200] })
  end)

  it("takes the script's own code", function()
    local a = A.array({ 1, 4, 16, 4 }, "int")
    assert.equal(21, a:reduce("a | b", 0))
    assert.equal(0, A.zeros(0, "int"):reduce("a | b", 0))
    raises("the identity", a.reduce, a, "a | b", 0.5)
  end)
end)

describe("a large array #large", function()
  it("sums 300,000,000 ones exactly", function() assert.equal(3e8, A.ones(3e8):eval():sum()) end)

  it("has elements past 2^31", function()
    local count = (1 << 31) + 1001
    if cl.default().device.max_mem_alloc_size < 2 * count then
      return pending "the device cannot hold the array"
    end
    local a = (A.range(count) % 100):astype "uchar"
    a[count - 5] = 200
    assert.same({ count - 5, count % 100 }, { a:argmax(), a[-1] })
    assert.equal(6, a[{ { -1, 1, -1 } }]:argmax())
    assert.equal(count, (a + 1):eval():gt(0):sum())
    local columns = a[{ { 1, count // 100 * 100 } }]:reshape({ -1, 100 }):sum(1)
    assert.equal(7 * (count // 100), columns[7])
  end)
end)
