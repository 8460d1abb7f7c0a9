-- Counting values into bins. Arrays are copied before a wait, in which other tasks may change them.
local A, internal, use = ...

local common = use "common"
local abs, format, huge, max, ult = math.abs, string.format, math.huge, math.max, math.ult
local type = type

---@class clcore.BincountOptions
---@field weights? clcore.Array|number[] What each element counts for. The result is then of floats.
---@field minlength? integer The least number of bins.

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
  if a.count == 0 then return 0 end
  local least, most = read_range(a)
  if a.type ~= "ulong" and least < 0 then
    internal.refuse(format("cannot count the negative value %d", least))
  end
  if not ult(most, a.context.devices[1].max_mem_alloc_size // 8) then
    local message = "the counts up to the value %s would pass the device's max_mem_alloc_size"
    internal.refuse(format(message, internal.integer_text(most, false)))
  end
  return most + 1
end

---How often each of 0, 1, 2... occurs, so element 1 counts the zeros. With `weights`, their sums.
---@param a clcore.Array
---@param options? clcore.BincountOptions
---@return clcore.Array
function F.bincount(a, options)
  ---@cast options -?
  if common.IS_FLOAT[a.type] then
    internal.refuse(format("needs integers, got an array of %s (histogram counts floats)", a.type))
  end
  local least = internal.count(options.minlength or 0, "minlength")
  local values, weights = a:copy(), options.weights and internal.operand(options.weights, a)
  if weights and internal.shape_text(weights) ~= internal.shape_text(a) then
    local message = "the weights have shape %s, but the array has shape %s"
    internal.refuse(format(message, internal.shape_text(weights), internal.shape_text(a)))
  end
  local bins = max(count_bins(values), least)
  if not weights and values.count > 0 then return internal.count_values(values, bins) end

  local sum_type = weights and (weights.type == "double" and "double" or "float") or "long"
  local sums = A.zeros(bins, { type = sum_type, context = values.context })
  if not weights or values.count == 0 then return sums end
  local indices = values:astype "long" + 1
  internal.bound(indices, bins)
  return sums:add_at(indices, weights:astype(sum_type))
end

---@param count integer
local function check_bin_count(count)
  if count >= 1 and count <= MOST_BINS then return end
  internal.refuse(format("needs from 1 to %d bins, got %d", MOST_BINS, count))
end

---@param a clcore.Array
---@param bins number[]|clcore.Array
---@return clcore.Array
local function given_edges(a, bins)
  local edges = internal.typed(bins, a, a.type == "double" and "double" or "float")
  if edges.ndim ~= 1 or edges.count < 2 then
    internal.refuse(
      format("the edges must be a list of at least two, got shape %s", internal.shape_text(edges))
    )
  end
  check_bin_count(edges.count - 1)
  edges = edges:astype((a.type == "double" or edges.type == "double") and "double" or "float")
  if not edges[{ { 1, -2 } }]:le(edges[{ { 2, -1 } }]):all() then
    internal.refuse "the edges must rise from each to the next"
  end
  return edges
end

---@param a clcore.Array
---@return number, number
local function range_as_floats(a)
  if a.count == 0 then return 0.0, 1.0 end
  local least, most = read_range(a)
  local function as_float(value)
    return a.type == "ulong" and value < 0 and value + 2 ^ 64 or value + 0.0
  end
  return as_float(least), as_float(most)
end

---@param a clcore.Array
---@param count integer
---@param low any
---@param high any
---@return clcore.Array
local function even_edges(a, count, low, high)
  local has_range, edge_type = low ~= nil or high ~= nil, a.type == "double" and "double" or "float"
  check_bin_count(count)
  if has_range then
    low, high = internal.element(low, "double", "low"), internal.element(high, "double", "high")
  else
    low, high = range_as_floats(a)
  end
  if not (abs(low) < huge and abs(high) < huge) then
    internal.refuse(
      format(
        "the range from %g to %g is not finite%s",
        low,
        high,
        has_range and "" or "; give low and high"
      )
    )
  end
  if low > high then internal.refuse(format("low is %g, above high, %g", low, high)) end
  if low == high then
    low, high = low - 0.5, high + 0.5
  end
  local edges = internal.even_edges(common.zeros(a, count + 1, edge_type), low, high)
  if edges then return edges end
  local message = "a %s cannot tell apart the edges of %d bins from %.17g to %.17g%s"
  local hint = edge_type == "double" and "" or '; use fewer bins, or astype "double"'
  return internal.refuse(format(message, edge_type, count, low, high, hint))
end

---Counts the elements into bins, each of which holds its left edge; the last holds both.
---@param a clcore.Array
---@param bins? integer|number[]|clcore.Array how many of equal width (10 by default), or the edges
---@param low? number|boolean the least element by default
---@param high? number|boolean the greatest element by default
---@return clcore.Array counts
---@return clcore.Array edges
function F.histogram(a, bins, low, high)
  local values, edges = a:astype(a.type == "half" and "float" or a.type), nil
  if type(bins) ~= "table" and not internal.is_array(bins) then
    edges = even_edges(
      values,
      internal.count(bins == nil and 10 or bins, "the number of bins"),
      low,
      high
    )
  elseif low ~= nil or high ~= nil then
    internal.refuse "low and high go with a number of bins, not with a list of edges"
  else
    edges = given_edges(values, bins --[[@as number[] ]])
  end
  ---@cast edges clcore.Array
  if values.count > 0 then return internal.count_between(values, edges), edges end
  return A.zeros(edges.count - 1, { type = "long", context = values.context }), edges
end

return F
