local listed = require "spec.support.gradient_cases"
local each, exempt = listed.each, listed.exempt

exempt("it gives no floats that depend on the elements", "ndimage.label")

each(
  "ndimage.map_coordinates",
  "$(m, 1 + 2 * x)",
  "$(m, { 20 * x - 9, 20 * v - 9 }, { mode = 'reflect' })",
  "$(c, 4 * y, { mode = 'grid-constant', cval = 2 })",
  "$(m, 4 * x, { mode = 'wrap', order = 0 })"
)
each(
  "ndimage.gaussian_filter",
  "$(m, 0.8)",
  "$(x, { v[1], w[1] }, { order = { 0, 2 }, radius = 2 })"
)
each("ndimage.median_filter", "$(m, { 1, 3 })")
