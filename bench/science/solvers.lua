-- Solvers, minimisers and differential equations. The peers' ways are in solvers.py.
local A = require "clcore.array"
local integrate = require "clcore.integrate"
local optimize = require "clcore.optimize"
local sparse = require "clcore.sparse"

---Solvers stop at different roundings, so each result is checked by its own equations.
---@param misfit fun(result: clcore.Array): clcore.Array
local function within(limit, misfit)
  return function(result) assert(misfit(result):abs():max() < limit, "the result is wrong") end
end

---@return bench.ScienceRow[]
return function(inputs)
  local side = math.floor(math.sqrt(inputs.n // 8))
  local count, grid = side * side, nil
  -- One implicit step of the heat equation.
  local function heat()
    local eye = not grid and sparse.eye(side)
    local line = eye and sparse.diags({ -8, 16.5, -8 }, { -1, 0, 1 }, { side, side })
    grid = grid or sparse.kron(line, eye) + sparse.kron(eye, line)
    return grid
  end
  local function first(name) return inputs[name][{ { 1, count } }] end
  local solves = within(1e-3, function(x) return heat():matmul(x) - first "a" end)

  return {
    {
      name = "cg",
      title = "Conjugate gradients on a grid",
      run = function() return (sparse.cg(heat(), first "a")) end,
      python = "solver_linear('cg')",
      check = solves,
    },
    {
      name = "bicgstab",
      title = "The same by bicgstab",
      run = function() return (sparse.bicgstab(heat(), first "a")) end,
      python = "solver_linear('bicgstab')",
      peer = "numpy",
      check = solves,
    },
    {
      name = "solve_ivp",
      title = "Many logistic equations by solve_ivp",
      run = function()
        local rates = first "b"
        local function slopes(_, y) return rates * y * (1 - y) end
        return select(2, integrate.solve_ivp(slopes, { 0, 10 }, first "a", { t_eval = { 10 } }))
      end,
      python = "solver_logistic()",
      peer = "numpy",
    },
    {
      name = "least_squares",
      title = "Fitting a decay to many points",
      run = function()
        local t = 4 * first "a"
        local y = 2.5 * (-1.3 * t):exp() + 0.1 * first "b"
        local function residuals(p) return p[1] * (-p[2] * t):exp() + p[3] - y end
        return (optimize.least_squares(residuals, { 1, 1, 0 }))
      end,
      python = "solver_decay()",
      peer = "numpy",
      check = within(0.01, function(p) return p - { 2.5, 1.3, 0.05 } end),
    },
    {
      name = "minimize",
      title = "Minimising over many unknowns",
      run = function()
        local goal = 1 + first "a"
        local function loss(x) return (x:exp() - goal):square():sum() end
        return (optimize.minimize(loss, goal:zeros_like()))
      end,
      python = "solver_logarithms()",
      peer = "numpy",
      check = within(1e-3, function(x) return x - first("a"):log1p() end),
    },
  }
end
