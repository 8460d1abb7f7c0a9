local A = require "clcore.array"
local cl = require "clcore"
local helpers = require "spec.support.arrays"
local support = require "spec.support"

local raises, text, together = support.raises, helpers.text, helpers.together
local nan, inf = 0 / 0, math.huge

describe("promotion", function()
  local function of(type) return A.zeros(1, type) end

  it("is NumPy's, with float in place of double", function()
    for _, case in ipairs {
      { "char", "uchar", "short" },
      { "int", "uint", "long" },
      { "long", "ulong", "float" },
      { "bool", "ushort", "ushort" },
      { "uchar", "half", "half" },
      { "short", "half", "float" },
      { "long", "float", "float" },
    } do
      assert.equal(case[3], (of(case[1]) + of(case[2])).type)
      assert.equal(case[3], (of(case[2]) * of(case[1])).type)
    end
    assert.equal("float", (of "uchar" / of "uchar").type)
    assert.equal("float", (of "int" ^ 2).type)
    assert.equal("float", of("int"):sqrt().type)
    assert.equal("bool", of("float"):lt(1).type)
  end)

  it("takes Lua numbers as weak", function()
    assert.equal("uchar", (of "uchar" + 1).type)
    assert.equal("half", (of "half" * 0.5).type)
    assert.equal("float", (of "int" * 0.5).type)
    assert.equal("long", (of "bool" + 1).type)
    raises("300 is out of range for an array of uchar", function() return of "uchar" + 300 end)
  end)

  it("keeps double", function()
    if not cl.default().device.extensions.cl_khr_fp64 then
      raises("has no double", of, "double")
      return
    end
    assert.same({ 0.1 + 0.2 }, (A.array({ 0.1 }, "float64") + 0.2):totable())
  end)
end)

describe("an operation", function()
  it("raises at its own line, with both shapes", function()
    local line = debug.getinfo(1, "l").currentline + 1
    local _, message = pcall(function() return A.zeros { 2, 3 } + A.zeros(4) end)
    assert.matches(":" .. line .. ": the shapes {2, 3} and {4} do not broadcast", message, 1, true)
    raises("not defined for float", function() return A.zeros(1) & 1 end)
    raises("the string", function() return A.zeros(1) + "1" end)
  end)

  it("points from Lua's comparisons to the methods", function()
    local a = A.zeros(2)
    raises("a:lt(b)", function() return a < 1 end)
    raises("a:eq(b)", A.where, a == 0, 1, 2)
    raises("a:eq(b)", function() return a[a == 0] end)
  end)

  it(
    "is empty on an empty array",
    function() assert.same({ {}, {} }, (A.zeros { 2, 0 } * 2 + A.ones { 2, 1 }):totable()) end
  )
end)

describe("integer arithmetic", function()
  it("floors, wraps, and gives 0 for a division by zero", function()
    local least = -(1 << 31)
    local a, b = A.array({ 7, -7, 7, 5, least }, "int"), A.array({ 2, 2, -2, 0, -1 }, "int")
    assert.same({
      { 3, -4, -4, 0, least },
      { 1, 1, -1, 0, 0 },
      { 9, -5, 5, 5, -least - 1 },
      { 28, -28, 0, 5, 0 },
      { 1, -2, 0, 5, -1 },
      { 7, 7, 7, 5, least },
      { -8, 6, -8, -6, -least - 1 },
      { 5, -1, 5, 5, -1 },
    }, together { a // b, a % b, a + b, a << b, a >> b, a:abs(), ~a, a:clip(-1, 5) })
  end)

  it("compares exactly across types", function()
    local small, big = A.array({ 0, 255 }, "uchar"), A.array({ 5, -1 }, "ulong")
    assert.same(
      { { true, true }, { true, true }, { false, false }, { false, true }, { false, true } },
      together {
        small:lt(300),
        big:gt(A.array { -1, math.maxinteger }),
        big:eq(A.array { 6, -1 }),
        ~small:eq(0),
        A.array({ 100000001, 100000000 }):eq(1e8),
      }
    )
  end)
end)

describe("float arithmetic", function()
  it("means what NumPy means", function()
    local a = A.array { 2.5, -3.5, -0.0, nan, inf }
    local results =
      together { a:round(), a:sign(), a % -2, a // 2, a * 0, a:minimum(1), A.maximum(1, a), a ^ 2 }
    assert.equal("2 -4 -0 nan inf", text(results[1]))
    assert.equal("1 -1 0 nan 1", text(results[2]))
    assert.equal("-1.5 -1.5 -0 nan nan", text(results[3]))
    assert.equal("1 -2 -0 nan nan", text(results[4]))
    assert.equal("0 -0 -0 nan nan", text(results[5]))
    assert.equal("1 -3.5 -0 nan 1", text(results[6]))
    assert.equal("2.5 1 1 nan inf", text(results[7]))
    assert.equal("6.25 12.25 0 nan inf", text(results[8]))
  end)

  it("rounds each operation to its type", function()
    local x, h = A.array { 1 + 2 ^ -12 }, A.array({ 2048 }, "half")
    assert.same(
      { { 0 }, { 2 ^ -24 }, { 2048 }, { 2050 } },
      together { x * x - (1 + 2 ^ -11), x:fma(x, -1 - 2 ^ -11), h + 1 + 1, h:nextafter(inf) }
    )
  end)

  it("has OpenCL's math functions", function()
    local x = A.array { 0.5 }
    local results = together { x:sqrt(), x:exp(), A.atan2(x, 2), x:ldexp(3) }
    for i, expected in ipairs { math.sqrt(0.5), math.exp(0.5), math.atan(0.5, 2), 4 } do
      assert.near(expected, results[i][1], 1e-6)
    end
  end)

  it("truncates to integers, and is true unless 0", function()
    local a = A.array { 1.9, -1.9, 0, 0.5 }
    assert.same({ { 1, -1, 0, 0 }, { 1, 1, 0, 1 } }, together { a:astype "int", a:astype "bool" })
  end)
end)

describe("A.map", function()
  it("fuses the script's code with what is around it #kernels", function()
    local x, y = A.array { 1.0, 2.0 }, A.array { { 10 }, { 20 } }
    local result = A.map("x * k + T", { x = x + 1, T = y, k = 3 }) * 2
    local calls = helpers.launches(function() result:eval() end)
    assert.same({ store_multiply_map_add = 1 }, calls)
    assert.same({ { 32, 38 }, { 52, 58 } }, result:totable())
  end)

  it("raises for bad code at once", function()
    local x = A.zeros(1)
    raises("nothing_known", A.map, "x + nothing_known", { x = x })
    raises("one expression", A.map, "x); } void f() { (0", { x = x })
    raises("not a name", A.map, "x", { ["x y"] = x })
  end)
end)
