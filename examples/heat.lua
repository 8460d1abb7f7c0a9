-- Heat spreads through a plate from a hot edge and a hot disc. Saves the result as a picture.
-- usage: heat.lua [PICTURE [SIDE [STEPS]]]
local A = require "clcore.array"

local path = arg[1] or "heat.png"
local side, steps = tonumber(arg[2]) or 256, tonumber(arg[3]) or 2000

local x = A.linspace(-1, 1, side)
local y = x:reshape { side, 1 }
local u = A.where(((x - 0.3) ^ 2 + (y - 0.3) ^ 2):lt(0.1), 1.0, 0.0)
u[1] = 1

-- The edges keep their temperature. Each step is one kernel over five slices.
local mid, before, after = { 2, -2 }, { 1, -3 }, { 3, -1 }
for _ = 1, steps do
  local around = u[{ before, mid }] + u[{ after, mid }] + u[{ mid, before }] + u[{ mid, after }]
  u[{ mid, mid }] = 0.2 * (u[{ mid, mid }] + around)
end

-- From black through red and yellow to white.
local colors = (3 * u:expand_dims(-1) - A.range(0, 2)):clip(0, 1)
local picture = (255 * colors):round():astype "uchar"
picture:save(path)
print(("mean temperature %.4f after %d steps; saved %s"):format(u:mean(), steps, path))
