-- Counting values into bins. Arrays are copied before a wait, in which other tasks may change them.
local A, internal, use = ...

local common, exact = use "common", use "exact"
local abs, huge, max, ult = math.abs, math.huge, math.max, math.ult
local math_type = math.type

---@class clcore.BincountOptions
---@field weights? clcore.Array|number[] What each element counts for. The result is then of floats.
---@field minlength? integer The least number of bins.

---@class clcore.HistogramOptions
---@field weights? clcore.Array|number[] What each element counts for. Integers give `long`.

---@class clcore.ArrayFunctions
local F = {}

local KEEP, MOST_BINS = common.KEEP, 1 << 30

---The least and the greatest element, in one pass.
---@param a clcore.Array
---@return number, number
local function read_range(a)
  local list = (a.type == "bool" and a:astype "uchar" or a):eval():flatten()
  local both = A.concatenate({ list:min(1, KEEP), list:max(1, KEEP) }):totable()
  return both[1], both[2]
end

---@param a clcore.Array
---@return integer
local function count_bins(a)
  local known = a.count == 0 and 0 or a.type ~= "bool" and internal.tally(a)
  if known then return known end
  local least, most = read_range(a)
  if a.type ~= "ulong" and least < 0 then
    internal.refuse("cannot count the negative value %d", least)
  end
  if not ult(most, a.context.devices[1].max_mem_alloc_size // 8) then
    local message = "the counts up to the value %s would pass the device's max_mem_alloc_size"
    internal.refuse(message, internal.integer_text(most, false))
  end
  if a.type ~= "bool" then internal.tally(a, most + 1) end
  return most + 1
end

---@param a clcore.Array
---@param given any
---@return clcore.Array? a copy
local function read_weights(a, given)
  local weights = given ~= nil and internal.operand(given, a) or nil
  if weights and internal.shape_text(weights) ~= internal.shape_text(a) then
    internal.refuse("the weights have shape %s, but the array has shape %s", weights, a)
  end
  return weights
end

---For a scatter with `is_sorted`. It is kept with the value, for a loop that sums by the same bins.
---@param a clcore.Array
---@param bins integer
---@return clcore.Array
local function sorted_bins(a, bins)
  if not internal.sums(a) then
    local list, index = a:flatten(), max(bins, a.count) < 1 << 31 and "int" or "long"
    local order = list:argsort()
    local places = list[order]:astype(index):eval()
    local positions = A.range(#list, { type = index, context = a.context })
    local starts = positions[places:ne(places:roll(1)) | positions:eq(1)]
    starts = A.concatenate { starts, common.zeros(a, #list - #starts, index) }
    internal.tally(a, nil, A.stack({ places, order:astype(index), starts }):eval())
  end
  return internal.sums(a)
end

---How often each of 0, 1, 2... occurs, so element 1 counts the zeros. With `weights`, their sums.
---@param a clcore.Array
---@param options? clcore.BincountOptions
---@return clcore.Array
function F.bincount(a, options)
  ---@cast options -?
  if common.FLOATS[a.type] then
    internal.refuse("needs integers, got an array of %s (histogram counts floats)", a.type)
  end
  local least = internal.count(options.minlength or 0, "minlength")
  local values, weights = a:copy(), read_weights(a, options.weights)
  local comes_again = values.type ~= "bool" and internal.tally(values)
  local bins = max(count_bins(values), least)
  if not weights and values.count > 0 then
    return internal.ops.count_values(values, { bins = bins })
  end

  local sum_type = weights and (weights.type == "double" and "double" or "float") or "long"
  local sums = common.zeros(values, bins, sum_type)
  if not weights or values.count == 0 then return sums end
  local is_cpu = select(2, internal.traits(a.context))
  local is_sorted = comes_again
    and not (is_cpu or internal.is_differentiated(weights) or internal.is_for_host(values))
  local places = is_sorted and sorted_bins(values, bins) or values:astype("long"):flatten()
  local function add_up(totals, terms)
    terms = terms:astype(totals.type):flatten()
    internal.ops.scatter(totals, terms, places, nil, { combine = "sum", is_sorted = is_sorted })
    return totals
  end
  if not exact.is_rounded(weights, sums) then return add_up(sums, weights) end
  local function total(part) return add_up(sums:astype "long", part) end
  if A.iinfo(weights).bits < 64 then return total(weights):astype(sum_type) end
  -- In two halves, whose sums cannot overflow. What the lower one carries is moved up.
  local low = total(weights & 0xFFFFFFFF)
  return (total(weights >> 32) + (low >> 32)):fma(2 ^ 32, low & 0xFFFFFFFF)
end

---@param count integer
local function check_bin_count(count)
  if count >= 1 and count <= MOST_BINS then return end
  internal.refuse("needs from 1 to %d bins, got %d", MOST_BINS, count)
end

---The edges of a histogram.
---@class (private) clcore.Edges
---@field shown clcore.Array As floats, for the script.
---@field bounds clcore.Array In a type that holds the elements, with the same of them in each bin.
---@field below integer How many are below all the values of that type.
---@field above integer And above.
---@field width number? Of each bin, if they are even, and far wider than the gaps between floats.

---The least value of a type at or above each element; or unless `up`, the greatest at or below.
---@param edges clcore.Array
---@param name clcore.ArrayType
---@param up boolean
---@return clcore.Array
local function bounds_of(edges, name, up)
  local near = exact.adjacent({ array = edges }, name)
  local is_short = up and near:lt(edges) or near:gt(edges)
  if common.FLOATS[name] then
    return A.where(is_short, near:nextafter(up and huge or -huge), near)
  end
  local range = A.iinfo(name)
  local step = (is_short & near:ne(up and range.max or range.min)):astype(name)
  return up and near + step or near - step
end

---@param edges any a list or an array
---@return boolean
local function rises(edges)
  if type(edges) ~= "table" then return edges[{ { 1, -2 } }]:le(edges[{ { 2, -1 } }]):all() end
  for i = 2, rawlen(edges) do
    local before, edge = rawget(edges, i - 1), rawget(edges, i)
    local is_in_order = not (math_type(before) and math_type(edge)) or before <= edge
    if not is_in_order then return false end
  end
  return true
end

---@param a clcore.Array
---@param bins any a list or an array
---@return clcore.Edges
local function given_edges(a, bins)
  local edges = internal.typed(bins, a, a.type == "double" and "double" or "float")
  if edges.ndim ~= 1 or edges.count < 2 then
    internal.refuse("the edges must be a list of at least two, got shape %s", edges)
  end
  check_bin_count(edges.count - 1)
  local shown = edges:astype((a.type == "double" or edges.type == "double") and "double" or "float")
  local is_list, name = type(bins) == "table", exact.wide_type(a)
  local below, above, lefts, rights = 0, 0, shown, shown
  if is_list then
    lefts, below, above = internal.beside(bins, a, name, true)
    rights = internal.beside({ rawget(bins, edges.count) }, a, name, false)
  elseif exact.is_rounded(a, shown) or exact.is_rounded(edges, shown) then
    lefts, rights = bounds_of(edges, name, true), bounds_of(edges, name, false)
    if not common.FLOATS[name] then
      local least, most = exact.limits(a, name)
      below, above = edges:lt(least):sum(), edges:gt(most):sum()
    end
  end
  if not rises(is_list and bins or edges) then
    internal.refuse "the edges must rise from each to the next"
  end
  local bounds = lefts == rights and lefts
    or A.concatenate { lefts[{ { 1, -2 } }], rights[{ { -1, -1 } }] }
  return { shown = shown, bounds = bounds, below = below, above = above }
end

---@param a clcore.Array
---@param low any
---@param high any
---@return number low, number high, integer? first, integer? last the same two, if they are integers
local function read_ends(a, low, high)
  local is_given = low ~= nil or high ~= nil
  exact.check_sign(a, low)
  exact.check_sign(a, high)
  if not is_given and a.count == 0 then return 0.0, 1.0 end
  if not is_given then
    low, high = read_range(a)
  end
  local function as_float(value, what)
    value = internal.element(value, "double", what)
    return not is_given and a.type == "ulong" and value < 0 and value + 2 ^ 64 or value
  end
  local from, to = as_float(low, "low"), as_float(high, "high")
  if not (abs(from) < huge and abs(to) < huge) then
    local hint = is_given and "" or "; give low and high"
    internal.refuse("the range from %g to %g is not finite%s", from, to, hint)
  end
  if is_given and math_type(low) and math_type(high) and low > high or from > to then
    internal.refuse("low is %g, above high, %g", from, to)
  end
  if math_type(low) == "integer" and math_type(high) == "integer" then
    return from, to, low, high
  end
  return from, to
end

---Past 2^53 a double cannot hold the edges, so they are counted from the first.
---@param like clcore.Array
---@param first integer
---@param last integer
---@return clcore.Array
local function far_bounds(like, first, last)
  local span, zeros = last - first, like:astype "ulong"
  local offsets = internal.even_edges(zeros, 0, span < 0 and span + 2 ^ 64 or span)
  local places = internal.positions(like)
  -- One value alone is in the middle of its range.
  if span == 0 then offsets = (2 * places):gt(like.count - 1):astype "ulong" end
  return (A.where(places:eq(like.count - 1), span, offsets) + first):astype(like.type)
end

---@param a clcore.Array
---@param count integer
---@param low any
---@param high any
---@return clcore.Edges
local function even_edges(a, count, low, high)
  check_bin_count(count)
  local from, to, first, last = read_ends(a, low, high)
  local margin, edge_type = from == to and 0.5 or 0, a.type == "double" and "double" or "float"
  from, to = from - margin, to + margin
  local like, is_whole = common.zeros(a, count + 1, exact.wide_type(a)), common.is_whole(a)
  local shown = internal.even_edges(like:astype(edge_type), from, to, not is_whole)
  if not shown then
    local message = "a %s cannot tell apart the edges of %d bins from %.17g to %.17g%s"
    local hint = edge_type == "double" and "" or '; use fewer bins, or astype "double"'
    internal.refuse(message, edge_type, count, from, to, hint)
  end
  local edges = { shown = shown, bounds = shown, below = 0, above = 0 }
  if not is_whole then
    local width, floats = (to - from) / count, A.finfo(edge_type)
    local is_wide = width > 16 * floats.eps * max(abs(from), abs(to))
    edges.width = is_wide and width > floats.smallest_normal and to - from < floats.max and width
      or nil
    -- An end that is an integer keeps out what it would let in once it is rounded.
    if first ~= last and (internal.rounds(first, a.type) or internal.rounds(last, a.type)) then
      local left = internal.beside({ first }, a, a.type, true)
      local right = internal.beside({ last }, a, a.type, false)
      edges.bounds = A.concatenate { left, shown[{ { 2, -2 } }], right }
    end
  elseif first and last and max(abs(from), abs(to)) >= 2 ^ 52 and A.iinfo(like).bits == 64 then
    edges.bounds = far_bounds(like, first, last)
  else
    edges.bounds, edges.below, edges.above = internal.even_edges(like, from, to)
  end
  return edges
end

---How many bounds each element is at or above. Among even ones a division finds the nearest.
---@param list clcore.Array
---@param bounds clcore.Array
---@param width number?
---@return clcore.Array
local function bounds_passed(list, bounds, width)
  if not width then return internal.ops.search(bounds, list, { right = true }) end
  local nearest = ((list - common.slice(bounds, 1, 1)) / width + 0.5):fmax(0):fmin(#bounds - 1)
  nearest = nearest:astype "long"
  return nearest + list:ge(internal.gather(bounds, nearest))
end

---The sum of the weights in each bin.
---@param values clcore.Array
---@param bounds clcore.Array
---@param width number?
---@param weights clcore.Array
---@return clcore.Array
local function weigh_between(values, bounds, width, weights)
  if internal.is_complex(weights) then
    local real = weigh_between(values, bounds, width, weights:real())
    return A.complex(real, weigh_between(values, bounds, width, weights:imag()))
  end
  local count, list = bounds.count, values:astype(bounds.type):flatten()
  local is_last = list:eq(common.slice(bounds, 1, -1))
  local places = A.where(is_last, count - 1, bounds_passed(list, bounds, width))
  -- Two more bins take what is outside.
  local sums = common.zeros(weights, count + 1)
  internal.ops.scatter(sums, weights:flatten(), places, nil, { combine = "sum" })
  return sums[{ { 2, count } }]
end

---Counts the elements into bins, each of which holds its left edge; the last holds both. Integers
---are compared with the edges exactly, though the edges that it gives are floats.
---@param a clcore.Array
---@param bins? integer|number[]|clcore.Array how many of equal width (10 by default), or the edges
---@param low? number|boolean the least element by default
---@param high? number|boolean the greatest element by default
---@param options? clcore.HistogramOptions
---@return clcore.Array counts
---@return clcore.Array edges
function F.histogram(a, bins, low, high, options)
  ---@cast options -?
  local values, edges = a:astype(common.widened(a.type)), nil
  local weights = read_weights(a, options.weights)
  local sum_type = weights and not common.is_whole(weights) and common.widened(weights.type)
    or "long"
  if type(bins) ~= "table" and not internal.is_array(bins) then
    local count = internal.count(bins == nil and 10 or bins, "the number of bins")
    edges = even_edges(values, count, low, high)
  elseif low ~= nil or high ~= nil then
    internal.refuse "low and high go with a number of bins, not with a list of edges"
  else
    edges = given_edges(values, bins)
  end
  ---@cast edges -?
  local count = edges.shown.count
  if values.count == 0 or edges.below == count or edges.above == count then
    return common.zeros(values, count - 1, sum_type), edges.shown
  end
  -- A bin that begins above the type's range is empty.
  local empty = max(edges.above - 1, 0)
  local bounds = empty > 0 and edges.bounds[{ { 1, count - empty } }] or edges.bounds
  local counts = weights and weigh_between(values, bounds, edges.width, weights:astype(sum_type))
    or internal.ops.count_between(values, bounds)
  return empty > 0 and counts:pad { 0, empty } or counts, edges.shown
end

return F
