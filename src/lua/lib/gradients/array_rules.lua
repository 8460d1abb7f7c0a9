-- The rules of the operations that move, pick or reduce elements, but for those of tape_rules.c.
local A, internal, use = ...

local common, chain, ops = use "common", internal.chain, internal.ops
local span, KEEP = common.span, common.KEEP

---@type table<string, table>
local R = {}
local M = { RULES = R, COMPOSITE = {} }

local MOST_SUMMED_TAPS = 64

R.roll = {
  each = function(entry, _, g) return g:roll(-entry.attributes.shift, entry.attributes.axis) end,
}

R.interleave = {
  each = function(entry, i, g)
    return common.slice(g:reshape { g.count // 2, 2 }, 2, i):reshape(entry.sources[i].shape)
  end,
}

R.deinterleave = {
  all = function(entry, cotangents)
    local real, imaginary = cotangents[1], cotangents[2]
    local z = internal.join(real or imaginary:zeros_like(), imaginary or real:zeros_like())
    return { internal.pairs(z):reshape(entry.sources[1].shape) }
  end,
}

---Adds rows of values to an array, in place, from these row-major positions on.
---@param total clcore.Array
---@param values clcore.Array
---@param places clcore.Array
---@param is_distinct boolean?
local function add_at(total, values, places, is_distinct)
  if values.count == 0 then return end
  local wide = common.widened(total.type)
  local sums = wide == total.type and total or total:astype(wide)
  local attributes = { combine = "sum", is_distinct = is_distinct }
  ops.scatter(sums, values:astype(wide), places:flatten(), attributes)
  if sums ~= total then total[common.WHOLE] = sums end
end
M.add_at = add_at

R.gather = {
  keeps = { { 2, 3, 4, 5, 6, 7, 8, 9 } },
  add = function(entry, g, total)
    local shape, places = total.shape, 0
    for axis = 1, #entry.sources - 1 do
      places = entry.kept[axis + 1]:clip(0, shape[axis] - 1) * span(shape, axis + 1) + places
    end
    add_at(total, g, places)
  end,
}

R.pick = {
  keeps = { [3] = { 1, 2 } },
  add = function(entry, g, total)
    add_at(total, g, ops.pick(entry.kept[1], entry.kept[2], entry.attributes) - 1, true)
  end,
}

R.sort = {
  keeps = { { 1 } },
  add = function(entry, g, total)
    local positions = internal.positions(g)
    local firsts = positions - positions % g.shape[g.ndim]
    add_at(total, g, firsts + ops.argsort(entry.kept[1]) - 1, true)
  end,
}

---The elements of an array that each of the values of a scatter goes to.
---@param entry clcore.Entry
---@param a clcore.Array in the shape of the target
---@return clcore.Array with a row for each place
local function at_places(entry, a)
  local places, columns = entry.kept[3], entry.kept[4]
  local offsets = columns and columns:flatten() or common.count_up(a, entry.attributes.row_length)
  return internal.gather(a:flatten(), places:expand_dims(2) + offsets)
end

---The least or the greatest shares its cotangent evenly among the elements that are equal to it.
---@param entry clcore.Entry
---@param i integer
---@param g clcore.Array
---@return clcore.Array
local function share_extremes(entry, i, g)
  local kept = entry.kept
  local is_own, values = entry.attributes.before:eq(kept[-1]), kept[2]:reshape { #kept[3], -1 }
  local is_equal, counts = values:eq(at_places(entry, kept[-1])), is_own:astype(g.type)
  ops.scatter(counts, is_equal:astype(g.type), kept[3], kept[4], { combine = "sum" })
  if i == 1 then return A.where(is_own, g / counts, 0) end
  return A.where(is_equal, at_places(entry, g / counts), 0):reshape(kept[2].shape)
end

local SCATTERS = {
  sum = {
    name = "add_at",
    keeps = { [2] = { 3, 4 } },
    each = function(entry, i, g)
      return i == 1 and g or at_places(entry, g):reshape(entry.sources[2].shape)
    end,
  },
  extreme = { name = "max_at", keeps = "all", each = share_extremes },
  replace = {
    name = "scatter",
    keeps = { { 3, 4 }, { 3, 4 } },
    each = function(entry, i, g)
      local places, attributes = entry.kept[3], entry.attributes
      if i == 1 then
        local zeros = common.zeros(g, { #places, attributes.row_length })
        ops.scatter(g, zeros, places, entry.kept[4], { is_distinct = attributes.is_distinct })
        return g
      end
      local rows = at_places(entry, g)
      if not attributes.is_distinct then
        -- Of equal places, only the last has been written.
        local order, last = internal.positions(places), common.zeros(g, g.count, "long")
        ops.scatter(last, order, places, {})
        rows = A.where(internal.gather(last, places):eq(order):expand_dims(2), rows, 0)
      end
      return rows:reshape(entry.sources[2].shape)
    end,
  },
}

---The shape of a reduction's result with its axes kept.
---@param entry clcore.Entry
---@return integer[]
local function kept_shape(entry)
  local shape = common.ending(entry.sources[1].shape, 0)
  for _, axis in ipairs(entry.attributes) do
    shape[axis] = 1
  end
  return shape
end

R.select = {
  keeps = { { 1, -1 } },
  each = function(entry, _, g) return internal.share_in_rows(entry.kept[1], entry.kept[-1], g) end,
}

---The product of the elements before each one along an axis.
---@param a clcore.Array
---@param axis integer
---@return clcore.Array
local function products_before(a, axis)
  return common.slice(a:cumprod(axis, { include_initial = true }), axis, { 1, -2 })
end

---For each element, the product of the others along an axis. It never divides, so zeros are right.
---@param a clcore.Array
---@param axis integer
---@return clcore.Array
function M.other_factors(a, axis)
  return chain(products_before(a, axis), products_before(a:flip(axis), axis):flip(axis))
end

R.prod = {
  keeps = { { 1 } },
  each = function(entry, _, g)
    local a, axes = entry.kept[1], entry.attributes
    local others = M.other_factors(common.rows(a, axes), 2):reshape(common.to_end(a, axes).shape)
    local ends = {}
    for i = 1, #axes do
      ends[i] = a.ndim - #axes + i
    end
    return chain(g:reshape(kept_shape(entry)), others:moveaxis(ends, axes))
  end,
}

local SCANS = {
  ["a+b"] = {
    name = "cumsum",
    each = function(entry, _, g)
      local axis = entry.attributes.axis
      return g:flip(axis):cumsum(axis):flip(axis)
    end,
  },
  -- s[i] = g[i] + a[i + 1] * s[i + 1], where each pass takes in twice as many terms.
  ["a*b"] = {
    name = "cumprod",
    keeps = { { 1 } },
    each = function(entry, _, g)
      local a, axis, done = entry.kept[1], entry.attributes.axis, 1
      local n = a.shape[axis]
      local place, factors = common.count_up(a, n, a.ndim - axis), a:roll(-1, axis)
      while done < n do
        g = A.where(place:lt(n - done), g + chain(factors, g:roll(-done, axis)), g)
        factors, done = chain(factors, factors:roll(-done, axis)), 2 * done
        A.eval(g, factors)
      end
      return chain(g, products_before(a, axis))
    end,
  },
}

R.transform = {
  each = function(entry, _, g)
    local given = entry.attributes
    local attributes =
      { block = given.block, skips_first = given.skips_first, is_inverse = not given.is_inverse }
    g = ops.transform(g, attributes)
    return given.divides and g / span(given.block, given.skips_first and 2 or 1) or g
  end,
}

function M.COMPOSITE.to(call, g) return g:to(call[1].context) end

function M.COMPOSITE.correlate(call, g)
  local a, taps, shape, widths, sums = call[1], call[2], call[2].shape, {}, {}
  for axis, length in ipairs(shape) do
    widths[axis] = { length - 1, length - 1 }
  end
  local of_a = call.wants[1] and g:pad(widths):convolve(taps, "valid")
  if not call.wants[2] or taps.count > MOST_SUMMED_TAPS then
    return of_a, call.wants[2] and a:convolve(g:flip(), "valid")
  end
  -- A convolution with so few results would leave most of the device idle.
  for tap = 1, taps.count do
    local window = {}
    for axis, length in ipairs(g.shape) do
      local first = (tap - 1) // span(shape, axis + 1) % shape[axis] + 1
      window[axis] = { first, first + length - 1 }
    end
    sums[tap] = (internal.slice(a, window) * g):sum(nil, KEEP)
  end
  return of_a, A.stack(sums):reshape(shape)
end

---The rule of an operation for which that depends on its attributes.
---@type table<string, fun(attributes: table, inputs: clcore.Array[]): clcore.Rule>
M.CHOICES = {
  scatter = function(attributes, inputs)
    attributes.row_length = inputs[2].count // inputs[3].count
    if attributes.before then internal.outlast(attributes.before) end
    return SCATTERS[attributes.combine or "replace"] or SCATTERS.extreme
  end,
  scan = function(attributes)
    return SCANS[string.gsub(attributes.code, "%s", "")] or internal.no_rule "OpenCL C"
  end,
}

for name, rule in next, R do
  rule.name = name
end

return M
