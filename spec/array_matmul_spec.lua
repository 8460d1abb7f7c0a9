local A = require "clcore.array"
local cl = require "clcore"
local helpers = require "spec.support.algorithms"
local sources = require "spec.support.sources"
local support = require "spec.support"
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

  it("multiplies stacks of halves, as floats", function() check("half", 3, 5, 4, 6) end)

  it("gives zeros when there is nothing to add up", function()
    assert.same({ { 0, 0 } }, A.ones({ 1, 0 }):matmul(A.ones { 0, 2 }):totable())
    assert.same({ 0, 2 }, A.ones({ 0, 3 }):matmul(A.ones { 3, 2 }).shape)
  end)

  it("shows both shapes when they do not fit", function()
    raises("{2, 3} and {2, 3}", A.matmul, A.ones { 2, 3 }, A.ones { 2, 3 })
    raises("do not broadcast", A.matmul, A.ones { 2, 1, 1 }, A.ones { 3, 1, 1 })
  end)

  it("lets other tasks run while CLBlast compiles, also after a context is released", function()
    for _ = 1, 2 do
      local context <close> = cl.context()
      local a = A.array({ { 1, 2 }, { 3, 4 } }, { type = "float", context = context })
      local order = {}
      cl.run(function()
        cl.spawn(function() table.insert(order, a:matmul(a)) end)
        cl.spawn(function() table.insert(order, "other") end)
      end)
      assert.equal("other", order[1])
      assert.same({ { 7, 10 }, { 15, 22 } }, order[2]:totable())
      check("float", 1, 9, 17, 5, context)
    end
  end)

  it("names the package if CLBlast cannot be loaded, and still multiplies integers", function()
    local folder <close> = sources.folder()
    folder:write("libclblast.so.1", "")
    local script = [[
      local A = require "clcore.array"
      print(pcall(A.matmul, A.array { { 1.5 } }, { { 2 } }))
      print(A.matmul(A.array { { 3 } }, { { 2 } }):item())]]
    local path = folder.path .. ":" .. (os.getenv "LD_LIBRARY_PATH" or "")
    local output = support.script(script, { LD_LIBRARY_PATH = path })
    assert.matches("^false.*libclblast%-dev.*\n6\n$", output)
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
