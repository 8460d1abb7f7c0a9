-- NPBench's implicit vertical advection, a tridiagonal solve along the last axis, as one kernel.
-- bench/programs/run.lua runs it, and bench/programs/science.py has its twin.
local cl = require "clcore"
local program, noise, shrink = ...

local LEVELS, RATE = 64, 0.15

local function advect(i, j, stage, u, pos, tend, w)
  local function wind(k) return 0.125 * (w[i + 1][j][k] + w[i][j][k]) end
  local speed, cs, ds = u[i][j], {}, {}
  for k = 1, LEVELS do
    local pivot, rhs, upper = RATE, RATE * pos[i][j][k] + tend[i][j][k] + stage[i][j][k], 0
    if k > 1 then
      local lower = -wind(k)
      pivot = pivot - lower * (1 + cs[k - 1])
      rhs = rhs - lower * (speed[k - 1] - speed[k] + ds[k - 1])
    end
    if k < LEVELS then
      upper = wind(k + 1)
      pivot, rhs = pivot - upper, rhs - upper * (speed[k + 1] - speed[k])
    end
    cs[k], ds[k] = upper / pivot, rhs / pivot
  end
  local x = 0
  for k = LEVELS, 1, -1 do
    x = ds[k] - cs[k] * x
    stage[i][j][k] = RATE * (x - pos[i][j][k])
  end
end

local kernel = cl.default():kernel(advect, { precision = "float" })

program("vadv", 8, function()
  local n = 256 // shrink
  local shape = { n, n, LEVELS }
  local u, pos, tend = noise(shape, 3):eval(), noise(shape, 4):eval(), noise(shape, 5):eval()
  local w = (0.2 * noise({ n + 1, n, LEVELS }, 6)):eval()
  return { noise(shape, 7) }, function(stage)
    kernel({ n, n }, stage, u, pos, tend, w)
    return stage
  end
end)
