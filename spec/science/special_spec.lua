local A = require "clcore.array"
local cl = require "clcore"
local library = require "spec.support.library"
local special = require "clcore.special"
local support = require "spec.support"

local function assert_close(wanted, found, share) assert.near(1, found / wanted, share) end

describe("a special function", function()
  it("agrees with SciPy, in its tails too", function() library.agrees "special_functions" end)

  it("gives a Lua number for Lua numbers, and floats for integers", function()
    assert.equal(0.5, special.ndtr(0))
    assert.equal(1.0, special.j0(0))
    assert.equal("float", special.ndtr(A.range(3)).type)
    assert.equal("half", special.ndtr(A.ones(3, "half")).type)
    assert.same({ 2, 3 }, special.gammainc({ { 1 }, { 2 } }, A.range(3)).shape)
  end)

  it("is fused with the code around it, in doubles too", function()
    local x = A.linspace(-4, 4, 1001, support.has_double() and "double" or "float")
    local y = special.ndtri(special.ndtr(x / 2)) - x / 2
    local kernels = 0
    for _, row in ipairs(cl.profile(function() y:eval() end)) do
      kernels = kernels + (row.kind == "kernel" and row.device ~= "host" and row.calls or 0)
    end
    assert.equal(1, kernels)
    assert.is_true(A.array(y:totable()):abs():max() < 32 * A.finfo(x).eps)
  end)

  it("refuses what is not a real number", function()
    support.raises("j0: needs real numbers, got cfloat", special.j0, A.complex({ 1 }, { 2 }))
    support.raises("ndtr:", special.ndtr, "1")
    support.raises("gammainc:", special.gammainc, 1)
  end)
end)

describe("an incomplete function", function()
  it("tends to the normal distribution for huge parameters", function()
    for _, z in ipairs { -20, -6, -1, 0, 2 } do
      local tail = special.ndtr(z)
      assert_close(tail, special.gammainc(2 ^ 100, 2 ^ 100 + z * 2 ^ 50), 1e-10)
      assert_close(tail, special.gammaincc(2 ^ 100, 2 ^ 100 - z * 2 ^ 50), 1e-10)
      assert_close(tail, special.betainc(2 ^ 89, 2 ^ 89, 0.5 + z * 2 ^ -46), 1e-10)
    end
  end)

  it(
    "of beta takes parameters whose sum overflows",
    function() assert.near(0.5, special.betainc(1e308, 1e308, 0.5), 1e-12) end
  )

  it("of beta tends to that of gamma", function()
    for _, a in ipairs { 1e-9, 0.5, 3, 31.5, 500 } do
      for _, x in ipairs { a / 2, a + 1.5 } do
        assert_close(special.gammainc(a, x), special.betainc(a, 1e20, x / 1e20), 1e-12)
      end
    end
  end)

  it(
    "keeps the digits of a tail that a tiny parameter makes small",
    function() assert_close(1e-20 * math.log(10), special.betainc(1, 1e-20, 0.9), 1e-14) end
  )

  it("of beta is a step where a parameter is 0 or infinite", function()
    local function at_three(a, b)
      return { special.betainc(a, b, 0), special.betainc(a, b, 0.5), special.betainc(a, b, 1) }
    end
    assert.same({ { 0, 1, 1 }, { 0, 1, 1 } }, { at_three(0, 2), at_three(2, math.huge) })
    assert.same({ { 0, 0, 1 }, { 0, 0, 1 } }, { at_three(2, 0), at_three(math.huge, 2) })
  end)
end)

describe("the gradient of", function()
  -- The points reach each method, and have whole parameters, at which a continued fraction ends.
  local POINTS = {
    digamma = { { -2.3, 0.1, 1.4616, 30 } },
    gammaincc = { { 0.3, 1, 3, 3, 1, 50, 50, 50 }, { 0.5, 1, 2, 5, 4, 45, 50, 60 } },
    betainc = {
      { 0.5, 2, 2, 3, 40, 40 },
      { 3, 0.5, 1, 2, 40, 70 },
      { 0.1, 0.9, 0.3, 0.8, 0.5, 0.3 },
    },
  }

  for name, points in pairs(POINTS) do
    it(name .. " by each operand agrees with central differences", function()
      local fn, STEP = special[name], 1e-6
      local arrays = {}
      for i, list in ipairs(points) do
        arrays[i] = A.array(list, "float")
      end
      local slopes = A.grad(function(all) return fn(table.unpack(all)):sum() end)(arrays)
      slopes = A.stack(slopes):totable()
      for place = 1, #points[1] do
        for which = 1, #points do
          local function moved(by)
            local at = {}
            for i, list in ipairs(points) do
              at[i] = list[place] + (i == which and by or 0)
            end
            return fn(table.unpack(at))
          end
          assert_close((moved(STEP) - moved(-STEP)) / (2 * STEP), slopes[which][place], 1e-4)
        end
      end
    end)
  end

  it("a Lua number leaves floats as they are", function()
    local _, _, name = A.value_and_grad(function(x)
      local y = special.ndtr(x) * A.ones(2)
      return y:sum(), y.type
    end)(0.3)
    assert.equal("float", name)
  end)

  it("a Bessel function of order 1 is a half at 0", function()
    assert.equal(0.5, A.grad(function(x) return special.j1(x):sum() end)(A.zeros(1))[1])
  end)
end)
