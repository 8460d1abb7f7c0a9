local A = require "clcore.array"
local cl = require "clcore"
local library = require "spec.support.library"
local support = require "spec.support"

local raises = support.raises

describe("random draws", function()
  it("pass tests of their distributions", function() library.agrees "draws" end)

  it("are repeated by one seed, and differ from call to call", function()
    local function draw_all()
      return {
        A.gamma(50, 2):totable(),
        A.beta(50, 2, 3):totable(),
        A.exponential(50):totable(),
        A.poisson(50, 30):totable(),
        A.binomial(50, 100, 0.3):totable(),
        A.choice(100, 20, { replace = false }):totable(),
      }
    end
    A.seed(5)
    local first, second = draw_all(), draw_all()
    A.seed(5)
    assert.same(first, draw_all())
    for i = 1, #first do
      assert.are_not.same(first[i], second[i])
    end
  end)

  it("take arrays of parameters: Poisson counts at gamma rates are negative binomial", function()
    A.seed(1)
    local rates = A.gamma(1000, 4)
    assert.equal(1000, #rates:totable())
    local counts = A.array(A.poisson(1000, rates):totable())
    assert.near(4, counts:mean(), 0.4)
    assert.near(8, counts:var(), 2)
  end)

  it("give the only possible value at the ends of their ranges", function()
    assert.same({ 0, 0 }, A.gamma(2, 0):totable())
    assert.same({ 2 ^ 127, 2 ^ 127 }, A.gamma(2, 2 ^ 127):totable())
    assert.same({ 0.5, 0.5 }, A.beta(2, 2 ^ 127, 2 ^ 127):totable())
    local n = (1 << 60) + 1
    assert.same({ { 0, 7 }, { 0, n } }, A.binomial({ 2, 2 }, { { 7 }, { n } }, { 0, 1 }):totable())
    assert.same({ 0, 3 }, A.poisson({ 0, 3 }, 1).shape)
  end)

  it("take a type, and the context of a parameter", function()
    local other = cl.context()
    assert.equal("half", A.gamma(2, 1, "half").type)
    assert.equal("uchar", A.binomial(2, 255, 0.5, "uchar").type)
    assert.equal(other, A.poisson(2, A.ones(2, { context = other })).context)
    assert.equal(other, A.choice(A.ones(2, { context = other }), 3).context)
  end)

  it("refuse parameters that are out of range", function()
    raises("gamma: k must be from 0 to", A.gamma, 2, -1)
    raises("got 1e+300", A.gamma, 2, 1e300)
    raises("got NaN", A.gamma, 2, { 1, 0 / 0 })
    raises("beta: b must be above 0", A.beta, 2, 1, A.array { 1, 0 })
    raises("poisson: the mean must be from 0", A.poisson, 2, math.huge)
    raises("poisson: the mean must be from 0", A.poisson, 2, 200, "uchar")
    raises("binomial: p must be from 0 to 1, got 1.5", A.binomial, 2, 1, 1.5)
    raises("binomial: n must be from 0", A.binomial, 2, -1, 0.5)
    raises("binomial: n needs", A.binomial, 2, 2.5, 0.5)
    raises("binomial: n needs integers", A.binomial, 2, { 2.5 }, 0.5)
    raises("needs a float type, got int", A.exponential, 2, "int")
    raises("needs an integer type, got float", A.poisson, 2, 1, "float")
    raises("broadcast", A.gamma, 2, { 1, 2, 3 })
  end)

  it("refuse a differentiated parameter", function()
    for _, draw in ipairs {
      function(x) return A.gamma(2, x) end,
      function(x) return A.beta(2, 1, { x, 1 }) end,
      function(x) return A.poisson(2, x) end,
      function(x) return A.binomial(2, 5, x) end,
      function(x) return A.choice(2, 2, { p = { x, 1 - x } }) end,
    } do
      raises("has no gradient by", A.grad(function(x) return (draw(x) * x):sum() end), 0.5)
    end
  end)
end)

describe("choice", function()
  it("picks rows, in any shape", function()
    local picked = A.choice({ { 1, 2 }, { 3, 4 } }, { 5, 3 })
    assert.same({ 5, 3, 2 }, picked.shape)
    assert.is_true(picked:diff():eq(1):all())
    assert.same({ 0 }, A.choice(0, 0).shape)
  end)

  it("picks a few of very many without replacing", function()
    assert.equal(100, #A.choice(1 << 60, 100, { replace = false }):unique())
    assert.equal(100, #A.choice(400, 100, { replace = false }):unique())
  end)

  it("refuses what cannot be chosen", function()
    raises("choice: has nothing to choose from", A.choice, 0, 1)
    raises("cannot choose 4 of 3", A.choice, 3, 4, { replace = false })
    raises("cannot choose 2 of 1", A.choice, 2, 2, { replace = false, p = { 1, 0 } })
    raises("p needs a list of 3", A.choice, 3, 1, { p = { 0.5, 0.5 } })
    raises("p must have a sum of 1, got 2", A.choice, 2, 1, { p = { 1, 1 } })
    raises("p must be from 0", A.choice, 2, 1, { p = { 2, -1 } })
  end)
end)
