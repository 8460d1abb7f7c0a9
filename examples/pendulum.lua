-- Recovers a pendulum's length and friction from noisy measurements of its swing, by the gradient
-- of a simulation, and plots the fit.
-- usage: pendulum.lua [PICTURE]
local A = require "clcore.array"
local plot = require "clcore.plot"

local GRAVITY, STEPS, DT = 9.81, 60, 0.05

---The angle after each step.
local function simulate(p)
  local angle, speed, angles = A.array(1.0), 0, {}
  for step = 1, STEPS do
    speed = speed - DT * (GRAVITY / p.length * angle:sin() + p.friction * speed)
    angle = angle + DT * speed
    angles[step] = angle
  end
  return A.stack(angles)
end

A.seed(1)
local measured = simulate { length = 1.3, friction = 0.4 } + 0.02 * A.normal(STEPS)
local misfit = A.value_and_grad(function(p) return (simulate(p) - measured):square():mean() end)

local guess = { length = 1.0, friction = 0.1 }
local first = simulate(guess)
for _ = 1, 80 do
  local _, slopes = misfit(guess)
  guess = A.tree_map(function(value, slope) return value - 0.5 * slope:item() end, guess, slopes)
end

local path = arg[1] or "pendulum.png"
plot.line(A.range(STEPS) * DT, { measured, first, simulate(guess) }, {
  labels = { "measured", "first guess", "fitted" },
  xlabel = "seconds",
  ylabel = "angle",
  file = path,
})
print(("length %.2f, friction %.2f; saved %s"):format(guess.length, guess.friction, path))
