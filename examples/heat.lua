-- Heat spreads through a plate from a hot edge and a hot disc. Saves that as an animation, or only
-- the end as a picture if the file is a .png or a .jpg.
-- usage: heat.lua [FILE [SIDE [STEPS]]]
local A = require "clcore.array"
local cl = require "clcore"
local plot = require "clcore.plot"

local FRAMES = 50
local path = arg[1] or "heat.gif"
local side, steps = tonumber(arg[2]) or 256, tonumber(arg[3]) or 2000

local x = A.linspace(-1, 1, side)
local y = x:reshape { side, 1 }
local u = A.where(((x - 0.3) ^ 2 + (y - 0.3) ^ 2):lt(0.1), 1.0, 0.0)
u[1] = 1

-- From black through red and yellow to white.
local function picture() return (3 * u:expand_dims(-1) - A.range(0, 2)):clip(0, 1) end

local is_still = path:lower():find "%.png$" or path:lower():find "%.jpe?g$"
local animation <close> = not is_still and plot.animation(path)

-- The edges keep their temperature. Each step is one kernel over five slices.
local mid, before, after = { 2, -2 }, { 1, -3 }, { 3, -1 }
for step in cl.progress(steps) do
  if animation and (step - 1) % math.ceil(steps / FRAMES) == 0 then animation:add(picture()) end
  local around = u[{ before, mid }] + u[{ after, mid }] + u[{ mid, before }] + u[{ mid, after }]
  u[{ mid, mid }] = 0.2 * (u[{ mid, mid }] + around)
end

if animation then
  animation:add(picture())
  animation:close()
else
  picture():save(path)
end
print(("mean temperature %.4f after %d steps; saved %s"):format(u:mean(), steps, path))
