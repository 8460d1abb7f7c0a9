local A = require "clcore.array"
local cl = require "clcore"
local helpers = require "spec.support.algorithms"
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"
local launches, text = require("spec.support.arrays").launches, require("spec.support.arrays").text
local raises = support.raises

-- Checks `batch` products of an m by k and a k by n matrix against Lua's.
local function check(name, batch, m, k, n, context)
  local a, b = helpers.integers(batch * m * k, -9, 9), helpers.integers(batch * k * n, -5, 5)
  local expected = {}
  for row = 0, batch * m - 1 do
    for column = 1, n do
      local sum = 0
      for i = 1, k do
        sum = sum + a[row * k + i] * b[(row // m * k + i - 1) * n + column]
      end
      expected[row * n + column] = sum
    end
  end
  local place = { type = name, context = context }
  local left = A.array(a, place):reshape { batch, m, k }
  local product = left:matmul(A.array(b, place):reshape { batch, k, n })
  assert.same({ name, { batch, m, n } }, { product.type, product.shape })
  helpers.same_list(expected, product:flatten():totable())
end

local function small_numbers(shape, type)
  local numbers = A.integers(shape, -3, 3, "int")
  return numbers:astype(type):eval()
end

local function by_sums(a, b)
  if a.type == "half" then return by_sums(a:astype "float", b:astype "float"):astype "half" end
  return (a:expand_dims(-1) * b:expand_dims(-3)):sum(-2)
end

local function check_by_sums(a, b)
  local product, expected = a:matmul(b):eval(), by_sums(a, b):eval()
  assert.same({ expected.type, expected.shape }, { product.type, product.shape })
  assert.equal(0, product:ne(expected):sum(), table.concat(product.shape, " by "))
end

describe("matmul", function()
  it("is the dot of matrices, also of plain lists", function()
    assert.same({ { 11 } }, A.dot({ { 1, 2 } }, { { 3 }, { 4 } }):totable())
    assert.error_matches(function() A.dot(2, { { 1 } }) end, "cannot multiply shapes")
  end)

  it("takes a list as a row on the left, and as a column on the right", function()
    local m = A.array { { 1, 2 }, { 3, 4 } }
    assert.same({ { 7, 10 }, { 15, 22 } }, m:matmul(m):totable())
    assert.same({ 21, 43 }, m:matmul({ 1, 10 }):totable())
    assert.same({ 31, 42 }, A.matmul({ 1, 10 }, m):totable())
  end)

  it(
    "multiplies stacks of integer matrices of odd sizes",
    function() check("long", 2, 7, 5, 11) end
  )

  it("multiplies stacks of halves", function() check("half", 3, 5, 4, 6) end)

  it("multiplies long matrices with a short inner axis", function()
    check("float", 1, 6000, 3, 3)
    check("int", 1, 2, 4, 9000)
    check("float", 4100, 2, 1, 2)
  end)

  it("gives zeros when there is nothing to add up", function()
    assert.same({ { 0, 0 } }, A.ones({ 1, 0 }):matmul(A.ones { 0, 2 }):totable())
    assert.same({ 0, 2 }, A.ones({ 0, 3 }):matmul(A.ones { 3, 2 }).shape)
  end)

  it("shows both shapes when they do not fit", function()
    raises("{2, 3} and {2, 3}", A.matmul, A.ones { 2, 3 }, A.ones { 2, 3 })
    raises("do not broadcast", A.matmul, A.ones { 2, 1, 1 }, A.ones { 3, 1, 1 })
  end)

  it("lets other tasks run while it is read, also after a context is released #kernels", function()
    for _ = 1, 2 do
      local context <close> = cl.context()
      local a = A.array({ { 1, 2 }, { 3, 4 } }, { type = "float", context = context })
      local gate, order = context:event(), {}
      context:default_queue():marker { after = gate }
      cl.run(function()
        cl.spawn(function()
          local product = a:matmul(a):totable()
          table.insert(order, product)
        end)
        cl.spawn(function()
          table.insert(order, "other")
          gate:complete()
        end)
      end)
      assert.same({ "other", { { 7, 10 }, { 15, 22 } } }, order)
      check("float", 1, 9, 17, 5, context)
    end
  end)

  it("multiplies a large matrix, as it lies or turned, by a vector on either side", function()
    local m = small_numbers({ 260, 256 }, "float")
    for _, matrix in ipairs { m, m.T } do
      check_by_sums(matrix, small_numbers({ matrix.shape[2], 1 }, "float"))
      check_by_sums(small_numbers({ 1, #matrix }, "float"), matrix)
    end
  end)

  it("needs no OpenBLAS", function()
    local folder <close> = sources.folder()
    folder:write(host.openblas, "")
    local script = [[
      local A = require "clcore.array"
      local a = A.range(40 * 40, "float"):reshape { 40, 40 } % 7
      print(a:matmul(a):eq(a:astype("int"):matmul(a:astype "int")):all())]]
    local path = folder.path .. ":" .. (os.getenv "LD_LIBRARY_PATH" or "")
    assert.equal("true\n", (support.script(script, { LD_LIBRARY_PATH = path })))
  end)

  for _, type in
    ipairs(helpers.has_double() and { "float", "half", "double" } or { "float", "half" })
  do
    it("is right for " .. type .. " at sizes that are no multiple of a tile", function()
      local sizes =
        { { 33, 70, 67 }, { 72, 64, 16 }, { 5, 1100, 30 }, { 130, 72, 136 }, { 1411, 80, 1301 } }
      for i = 1, helpers.size(5, 2) do
        local m, k, n = table.unpack(sizes[i])
        check_by_sums(small_numbers({ m, k }, type), small_numbers({ k, n }, type))
      end
    end)

    it("is right for " .. type .. " in each shape of tile, with both operands turned", function()
      local sizes =
        { { 3, 24, 16, 24 }, { 500, 32, 40, 24 }, { 1, 520, 72, 520 }, { 1, 13000, 48, 8 } }
      for i = 1, helpers.size(4, 1) do
        local count, m, k, n = table.unpack(sizes[i])
        local a, b = small_numbers({ count, k, m }, type), small_numbers({ count, n, k }, type)
        a, b = a:transpose { 1, 3, 2 }, b:transpose { 1, 3, 2 }
        check_by_sums(a, b)
        if m > 1000 then check_by_sums(b[1].T, a[1].T) end
      end
    end)
  end

  it("reads views where they lie #kernels", function()
    local a, b = small_numbers({ 2, 72, 40 }, "float"), small_numbers({ 80, 72 }, "float")
    local pairs = {
      { a[2].T, b.T[{ {}, { 5, 44 } }] },
      { b[{ { 2, 40 } }], a },
      { a:transpose { 1, 3, 2 }, a[{ { 2, 1, -1 } }] },
    }
    for _, pair in ipairs(pairs) do
      local product = pair[1]:matmul(pair[2])
      assert.equal(1, select(2, launches(function() product:eval() end)))
      check_by_sums(pair[1], pair[2])
    end
    check_by_sums(b[{ { 80, 1, -2 }, { 1, -1, 2 } }], a[{ 1, { 1, 36 }, { 1, -1, 3 } }])
    check_by_sums(a:transpose({ 1, 3, 2 }):expand_dims(2), a[{ {}, {}, { 1, 9 } }])
  end)

  it("adds a bias and an activation in the same kernel #kernels", function()
    local x, w, bias =
      small_numbers({ 24, 9 }, "int"), small_numbers({ 9, 21 }, "int"), small_numbers({ 21 }, "int")
    local result = (x:matmul(w) + bias):maximum(0)
    assert.equal(1, select(2, launches(function() result:eval() end)))
    assert.is_true(result:eq((by_sums(x, w) + bias):maximum(0)):all())
  end)

  it("gives IEEE's infinities and NaN, and keeps huge and tiny values", function()
    local a, b = A.ones { 40, 70 }, A.ones { 70, 40 }
    a[{ 1, 3 }], a[{ 2, 3 }], a[{ 2, 4 }], a[{ 3, 70 }] = math.huge, math.huge, -math.huge, 0 / 0
    a[4], a[5] = 0, 0x1.234568p-120
    a[{ 4, 1 }], b[{ 3, 2 }], b[{ {}, 3 }] = 0x1.fffffep127, 0, 0x1p100
    local c = a:matmul(b):totable()
    assert.equal("inf nan inf", text { c[1][1], c[1][2], c[1][3] })
    assert.equal(
      "nan nan 3.40282347e+38 inf 70",
      text { c[2][1], c[3][40], c[4][1], c[4][3], c[40][40] }
    )
    assert.near(1, c[5][3] / (70 * 0x1.234568p-20), 1e-6)
  end)

  it("stays accurate over a long inner axis", function()
    A.seed(1) -- OpenBLAS's error is half the bound on most draws, and beyond it on a rare one
    local a = A.random { 6, helpers.size(1 << 20, 1 << 11) }:eval()
    local exact = by_sums(a, a.T)
    assert.is_true(((a:matmul(a.T) - exact) / exact):abs():max() < 3e-6)
  end)

  it("multiplies doubles, large matrices and long stacks #large", function()
    if helpers.has_double() then check("double", 3, 33, 17, 9) end
    local a = A.integers({ 2, 2100, 2050 }, -3, 3, "int")
    local b = a:transpose { 1, 3, 2 }
    assert.is_true(a:astype("float"):matmul(b:astype "float"):eq(a:matmul(b)):all())
    local many = A.range(70000, "float"):reshape { -1, 1, 1 }
    assert.is_true(many:matmul(many):eq(many * many):all())
  end)

  it("gives more than 2^31 elements #large", function()
    if not helpers.holds(9 << 30, 10 << 30) then return pending "the device is too small" end
    local column = A.range(50000, "float"):reshape { -1, 1 }
    local square <close> = column:matmul(column.T)
    assert.is_true(square:eq(column * column.T):all())
  end)
end)
