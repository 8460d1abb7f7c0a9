local A = require "clcore.array"
local cl = require "clcore"
local library = require "spec.support.library"
local solve_ivp = require("clcore.integrate").solve_ivp
local support = require "spec.support"

local raises = support.raises

local function decay(_, y) return -y end

describe("solve_ivp", function()
  it("takes SciPy's steps, and has its values between", function() library.agrees "initial_values" end)

  it("gives a state of any shape for each time, and lets the function wait", function()
    local y0 = A.array { { 1, 2, 3 }, { 4, 5, 6 } }
    local times, states = solve_ivp(function(_, y)
      cl.sleep(0)
      return -y
    end, { 0, 2 }, y0, { t_eval = { 0, 0.5, 2 }, rtol = 1e-6 })
    assert.same({ 0, 0.5, 2 }, times:totable())
    assert.same({ 3, 2, 3 }, states.shape)
    assert.is_true(states:allclose((-times):exp():reshape { 3, 1, 1 } * y0, { rtol = 1e-4 }))
  end)

  it("takes a number as the state, and numbers as the slopes", function()
    local _, states = solve_ivp(math.cos, { 0, 1 }, 0, { t_eval = { 1 } })
    assert.near(math.sin(1), states[1], 1e-4)
  end)

  it("keeps to first_step and max_step", function()
    local times = solve_ivp(decay, { 1, 0 }, { 1 }, { first_step = 0.125, max_step = 0.25 })
    assert.same({ 1, 0.875, 0.625, 0.375, 0.125, 0 }, times:totable())
  end)

  it("takes an atol for each element", function()
    local function steps(atol) return #solve_ivp(decay, { 0, 9 }, { 0, 1 }, { atol = atol }) end
    assert.is_true(steps { 1, 1e-9 } > steps { 1e-9, 1 })
  end)

  it("takes an empty span, no times, and an end that a float has rounded", function()
    assert.same({ { 1, 2 } }, select(2, solve_ivp(error, { 3, 3 }, { 1, 2 })):totable())
    assert.same({ 0, 2 }, select(2, solve_ivp(decay, { 0, 1 }, { 1, 2 }, { t_eval = {} })).shape)
    assert.equal(3, #solve_ivp(decay, { 0, 0.1 }, 1, { t_eval = A.linspace(0, 0.1, 3) }))
  end)

  it("is not harmed by a function that changes its argument", function()
    local _, states = solve_ivp(function(_, y)
      y[1] = -y[1]
      return y
    end, { 0, 1 }, { 1 })
    assert.near(math.exp(-1), states[{ -1, 1 }], 1e-3)
  end)

  it("has gradients by the start and by what the function uses", function()
    local slopes = A.grad(function(p)
      local function slope(_, y) return -p.rate * y end
      return select(2, solve_ivp(slope, { 0, 2 }, p.start, { rtol = 1e-6 }))[-1]
    end) { start = 3, rate = 0.5 }
    assert.near(math.exp(-1), slopes.start:item(), 1e-4)
    assert.near(-6 * math.exp(-1), slopes.rate:item(), 1e-3)
  end)

  it("raises where the solution ends", function()
    raises("too small at t = 0.99", solve_ivp, function(_, y) return y * y end, { 0, 2 }, 1)
    raises("too small at t = 1:", solve_ivp, function() return 0 / 0 end, { 1, 2 }, 1)
  end)

  it("raises for a bad problem", function()
    local span = { 0, 1 }
    raises("needs a function", solve_ivp, nil, span, 1)
    raises("two finite numbers", solve_ivp, decay, { 0, math.huge }, 1)
    raises("y0 must be finite", solve_ivp, decay, span, 0 / 0)
    raises("the state's shape {2}, got {1}", solve_ivp, function() return { 1 } end, span, span)
    raises("must give the slopes, got nil", solve_ivp, function() end, span, 1)
    raises("t_eval has 2, which is outside", solve_ivp, decay, span, 1, { t_eval = { 2 } })
    raises("in the order of the span", solve_ivp, decay, span, 1, { t_eval = { 1, 0 } })
    raises("must not be negative", solve_ivp, decay, span, 1, { atol = -1 })
    raises("must be above 0", solve_ivp, decay, span, 1, { max_step = 0 })
  end)
end)
