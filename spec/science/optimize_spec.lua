local A = require "clcore.array"
local cl = require "clcore"
local integrate = require "clcore.integrate"
local library = require "spec.support.library"
local optimize = require "clcore.optimize"
local support = require "spec.support"

local raises = support.raises

local function valley(x) return { 10 * (x[2] - x[1] ^ 2), 1 - x[1] } end
local function rosenbrock(x) return A.array(valley(x)):square():sum() end

describe("the optimisers", function()
  it("find SciPy's solutions", function() library.agrees "fits" end)

  for name, cost in pairs { minimize = A.square, least_squares = A.positive } do
    local search = optimize[name]

    it(name .. " gives a tree like its start, and lets the function wait", function()
      local found = search(function(p)
        cl.sleep(0)
        local misses = cost(A.concatenate { (p.gain - 3):reshape { 1 }, p.offsets[1] - { 1, 2 } })
        return name == "minimize" and misses:sum() or misses
      end, { gain = 0, offsets = A.zeros({ 1, 2 }, "int") })
      assert.near(3, found.gain, 1e-4)
      assert.same({ 1, 2 }, found.offsets.shape)
      assert.is_true(found.offsets:allclose({ 1, 2 }, { atol = 1e-4 }))
    end)

    it(name .. " steps back from where the function has no value", function()
      local x, report = search(function(u) return cost(u:log() + 2) end, 30)
      assert.near(math.exp(-2), x, 1e-4)
      assert.is_true(report.success)
    end)

    it(name .. " raises rather than lose a gradient", function()
      local through = A.grad(function(k)
        return search(function(x) return cost(x - k) end, 0)
      end)
      raises(name .. ": cannot be differentiated", through, 1)
    end)

    it(name .. " raises for a bad problem", function()
      raises("needs a function", search, 1, 1)
      raises("x0 must be a real array", search, A.sin, "one")
      raises("x0 has no unknowns", search, A.sin, {})
      raises("not finite at x0", search, A.log, -1)
      raises("ftol must not be negative", search, A.sin, 1, { ftol = -1 })
      raises("unknown option 'bounds'", search, A.sin, 1, { bounds = { 0, 1 } })
      raises(name .. ": the function", search, function() end, 1)
    end)
  end
end)

describe("minimize", function()
  it("follows Rosenbrock's valley, and reports on it", function()
    local calls = 0
    local x, report = optimize.minimize(function(x)
      calls = calls + 1
      return rosenbrock(x)
    end, { -1.2, 1 })
    assert.is_true(x:allclose({ 1, 1 }, { atol = 1e-3 }))
    assert.same({ true, calls }, { report.success, report.nfev })
    assert.is_true(report.fun < 1e-6 and report.nit < calls and calls < 70)
    assert.same(A.grad(rosenbrock)(x):totable(), report.jac:totable())
  end)

  it("says if it has not found a minimum", function()
    local _, report = optimize.minimize(rosenbrock, { -1.2, 1 }, { maxiter = 3 })
    assert.same({ false, 3 }, { report.success, report.nit })
    _, report = optimize.minimize(function(x) return x end, 0)
    assert.same({ false, "the function falls without end" }, { report.success, report.message })
  end)
end)

describe("least_squares", function()
  it("follows Rosenbrock's valley, and reports on it", function()
    local x, report = optimize.least_squares(valley, { -1.2, 1 })
    assert.is_true(x:allclose { 1, 1 })
    assert.is_true(report.success and report.cost < 1e-10 and report.nfev < 30)
    assert.is_true(report.jac:allclose { { -20, 10 }, { -1, 0 } })
  end)

  it("says if it has run out of calls", function()
    local x, report = optimize.least_squares(valley, { -1.2, 1 }, { max_nfev = 1 })
    assert.same({ false, 1 }, { report.success, report.nfev })
    assert.near(rosenbrock(x) / 2, report.cost, 1e-4)
    assert.is_true(report.grad:allclose(A.grad(rosenbrock)(x) / 2))
  end)

  it("takes fewer residuals than unknowns, and an unknown that does not count", function()
    local x = optimize.least_squares(function(x) return x[1] + x[2] - 4 end, { 0, 0, 7 })
    assert.is_true(x:allclose { 2, 2, 7 })
  end)

  it("fits the parameters of a differential equation", function()
    local times = A.linspace(0, 2, 9)
    local function populations(p)
      local function slopes(_, y) return { (p.births - y[2]) * y[1], (y[1] - p.deaths) * y[2] } end
      return select(2, integrate.solve_ivp(slopes, { 0, 2 }, { 1, 2 }, { t_eval = times }))
    end
    local seen = populations { births = 1.5, deaths = 0.8 }
    local found, report = optimize.least_squares(
      function(p) return populations(p) - seen end,
      { births = 1, deaths = 1 }
    )
    assert.is_true(report.success)
    assert.near(1.5, found.births, 1e-3)
    assert.near(0.8, found.deaths, 1e-3)
  end)
end)
