local A = require "clcore.array"
local library = require "spec.support.library"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises = support.raises

describe("NumPy agrees on", function()
  it("einsum, windows, orders, slopes and fits", function() library.agrees "functions" end)
end)

describe("einsum", function()
  it("contracts in an order that keeps the products small", function()
    -- From the left, the first product would have 10^10 elements.
    local v = A.ones(100000, "long")
    assert.equal(10 ^ 10, A.einsum("i,j,i,j", v, v, v, v))
    local tall = A.ones({ 90000, 2 }, "long")
    assert.equal(180000, A.einsum("ia,ja,j->i", tall, tall, tall[{ {}, 1 }])[7])
  end)

  it("gives an array that can be changed on its own", function()
    local m = A.eye(2)
    local same = A.einsum("ij->ij", m)
    same[{ 1, 1 }] = 5
    assert.equal(1, m[{ 1, 1 }])
  end)

  it("says what is wrong with the subscripts", function()
    local m = A.ones { 2, 3 }
    raises("einsum: the subscripts need a string", A.einsum, m, m)
    raises("subscripts for 2 operands, but got 1", A.einsum, "ij,jk", m)
    raises("'ijk' do not fit operand 1", A.einsum, "ijk", m)
    raises("'i' do not fit operand 1", A.einsum, "i", m)
    raises("only letters and one '...'", A.einsum, "...i...", m)
    raises("'j' has the lengths 3 and 2", A.einsum, "ij,jk", m, m)
    raises("'i' has the lengths 2 and 3", A.einsum, "ii", m)
    raises("has 'i' twice", A.einsum, "ij->ii", m)
    raises("has 'k', but no operand does", A.einsum, "ij->k", m)
    raises("needs '...'", A.einsum, "...j->j", m)
  end)
end)

describe("large integers keep their differences in", function()
  local times, heights = A.array { 0, 1, 3, 4 } + 1700000000, A.array { 0.0, 2, 6, 8 }

  it("slopes and integrals", function()
    assert.same({ 2, 2, 2, 2 }, heights:gradient(times):totable())
    assert.same({ 1, 1.5, 1.5, 1 }, times:gradient():totable())
    assert.equal(16, heights:trapezoid(times))
  end)

  it("covariances and fits", function()
    assert.near(10 / 3, times:cov(), 1e-5)
    assert.near(1, times:corrcoef(heights)[{ 1, 2 }], 1e-6)
    assert.near(2, times:polyfit(heights, 1)[1], 1e-5)
  end)
end)

describe("corrcoef", function()
  it(
    "is right where the covariances are out of range",
    function()
      assert.near(1, A.corrcoef({ 1e30, 2e30, 4e30 }, { 1e-30, 2e-30, 4e-30 })[{ 1, 2 }], 1e-6)
    end
  )
end)

describe("logsumexp", function()
  it("of nothing is minus infinity", function()
    assert.equal(-math.huge, A.zeros(0):logsumexp())
    assert.equal(-math.huge, A.full(2, -math.huge):logsumexp())
  end)
end)

describe("a wrong argument is named by", function()
  local v, m = A.range(4), A.ones { 2, 3 }
  for message, call in pairs {
    ["split: cannot cut a length of 4 into 3"] = { A.split, v, 3 },
    ["split: cannot cut a length of 4 into 0"] = { A.split, v, 0 },
    ["split: indices start at 1"] = { A.split, v, { 0 } },
    ["sliding_window_view: a window of 5 does not fit"] = { A.sliding_window_view, v, 5 },
    ["sliding_window_view: has 1 lengths for 2 axes"] = { A.sliding_window_view, m, 2 },
    ["diag: needs a vector or a matrix"] = { A.diag, A.ones { 1, 1, 1 } },
    ["lexsort: needs at least one key"] = { A.lexsort, {} },
    ["lexsort: the keys have the shapes"] = { A.lexsort, { v, m } },
    ["histogram: the weights have shape"] = { A.histogram, v, { weights = m } },
    ["cov: the shapes"] = { A.cov, v, m },
    ["cov: fweights must be whole"] = { A.cov, v, { fweights = { 1, 1, 1, 0.5 } } },
    ["cov: aweights cannot be negative"] = { A.cov, v, { aweights = -v } },
    ["polyfit: the degree must be from 0"] = { A.polyfit, v, v, -1 },
    ["polyfit: needs a list of x"] = { A.polyfit, v, m, 1 },
    ["polyfit: w needs a list of 4"] = { A.polyfit, v, v, 1, { w = { 1 } } },
    ["gradient: axis 1 needs at least 3"] = { A.gradient, m, { edge_order = 2 } },
    ["gradient: axis 1 needs 4 coordinates"] = { A.gradient, v, { 1, 2 } },
    ["gradient: needs one distance"] = { A.gradient, m, 1, 2, 3 },
    ["trapezoid: axis 1 needs 4 coordinates"] = { A.trapezoid, v, { 1, 2 } },
  } do
    it(message, function() raises(message, table.unpack(call)) end)
  end
end)

describe("a mean for each group of a CSV file", function()
  it("takes factorize and bincount", function()
    local folder <close> = sources.folder()
    local path = folder.path .. "/rain.csv"
    sources.write(path, "city,rain\nOslo,3\nLima,0.5\nOslo,5\nPune,12\nLima,1.5\n")

    local columns = A.load(path, { as = "columns" })
    local codes, cities = A.factorize(columns.city)
    local means = (codes - 1):bincount { weights = columns.rain } / (codes - 1):bincount()

    assert.same({ "Oslo", "Lima", "Pune" }, cities)
    assert.same({ 4, 1, 12 }, means:totable())
  end)
end)
