-- Fits a polynomial to the first two columns of a table, and draws both. The default table has
-- made-up heights of a thrown ball.
--
--   clcore examples/fit.lua [TABLE [PICTURE [DEGREE]]]
local A = require "clcore.array"
local plot = require "clcore.plot"

local source, path = arg[1] or arg[0]:gsub("lua$", "csv"), arg[2] or "fit.png"
local degree = math.tointeger(tonumber(arg[3]) or 2)
assert(degree and degree >= 0, "the degree must be a whole number, 0 or more")

local rows, names = A.load(source, { columns = { 1, 2 } })
rows, names = rows[rows:isfinite():all(2)], names or { "x", "y" }
rows = rows[rows[{ {}, 1 }]:argsort()]
local x, y = rows[{ {}, 1 }], rows[{ {}, 2 }]

local powers = x:expand_dims(2) ^ A.range(0, degree)
local coefficients = A.linalg.lstsq(powers, y)
for power, value in ipairs(coefficients:totable()) do
  print(("%s^%d: %.2f"):format(names[1], power - 1, value))
end

plot.line(x, { y, powers:matmul(coefficients) }, {
  labels = { "measured", "fitted" },
  xlabel = names[1],
  ylabel = names[2],
  file = path,
})
print("wrote " .. path)
