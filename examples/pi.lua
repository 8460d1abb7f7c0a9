-- Estimates pi from the share of random points in a square that fall inside a circle.
-- usage: pi.lua [POINTS]
local A = require "clcore.array"

local points = math.tointeger(tonumber(arg[1] or 1e7)) or error "POINTS must be a whole number"

A.seed(1)
local x, y = A.random(points), A.random(points)

-- One kernel squares, adds, compares and counts: there is no temporary array.
local share = (x * x + y * y):lt(1):mean()
local standard_error = math.sqrt(share * (1 - share) / points)
print(("pi = %.5f +/- %.5f, from %d points"):format(4 * share, 4 * standard_error, points))
