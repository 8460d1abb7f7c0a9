-- Chooses the bins of a histogram, and counts into them on the device. Internal to clcore.plot.
local A = require "clcore.array"
local series = require "clcore.plot.series"
local thin = require "clcore.plot.thin"

local FEWEST_CHOSEN, MOST_CHOSEN, MOST_WHOLE, MOST_BINS = 10, 60, 256, 100000

local M = {}

---@param value any
---@return integer|clcore.plot.Series|nil
function M.check(value)
  if value == nil then return nil end
  local count, edges = type(value) == "number" and math.tointeger(value), nil
  if type(value) == "table" or type(value) == "userdata" then
    edges = series.one(value, "bins")
    count = (type(edges) == "table" or edges.ndim == 1) and #edges - 1
  end
  if not count or count < 1 or count > MOST_BINS then
    error(("bins needs a count from 1 to %d, or the edges of as many"):format(MOST_BINS), 0)
  end
  return edges or count
end

---@param given clcore.plot.Series
---@param log? boolean
---@return number[]
local function given_edges(given, log)
  local edges = series.read(given)
  for i, edge in ipairs(edges) do
    if not (edge > (edges[i - 1] or -math.huge) and edge < math.huge) then
      error("the edges in bins must be finite, and rise from each to the next", 0)
    end
  end
  if log and edges[1] <= 0 then error("the edges in bins must be above 0 on a log axis", 0) end
  return edges
end

---@param low number
---@param high number
---@param count integer
---@param log? boolean
---@return number[]
local function even_edges(low, high, count, log)
  local edges = { low }
  for i = 1, count - 1 do
    local part = i / count
    local edge = log and low ^ (1 - part) * high ^ part or low + (high / count - low / count) * i
    edges[i + 1] = math.max(edges[i], math.min(edge, high))
  end
  edges[count + 1] = high
  return edges
end

---@param arrays clcore.Array[]
---@param count? integer
---@param log? boolean
---@return number[]
local function chosen_edges(arrays, count, log)
  local low, high, longest, whole = math.huge, -math.huge, 0, not count and not log
  for _, a in ipairs(arrays) do
    local least, most = thin.extent(a, log)
    low, high, longest = math.min(low, least), math.max(high, most), math.max(longest, a.count)
    whole = whole and (a.count == 0 or not a:floor():lt(a):any())
  end
  if low > high then return {} end
  -- Past this, a float cannot hold an edge that is half way between two whole numbers.
  whole = whole and math.max(-low, high) < 2 ^ 22
  count = count or math.max(FEWEST_CHOSEN, math.min(MOST_CHOSEN, math.ceil(math.sqrt(longest))))
  if whole then
    -- Bins that took unequal shares of the whole numbers would look like a comb.
    local values = high - low + 1
    local width = values <= math.min(MOST_WHOLE, count * 5) and 1 or math.ceil(values / count)
    count = math.ceil(values / width)
    return even_edges(low - 0.5, low - 0.5 + count * width, count)
  elseif low == high then
    local half = log and low / 2 or math.max(0.5, math.abs(low) / 1000)
    low, high = low - half, high + half
  end
  return even_edges(low, high, count, log)
end

---Counts several series into the same bins. NaN and infinities are in none.
---@param all clcore.plot.Series[]
---@param bins integer|clcore.plot.Series|nil as `check` gave it
---@param log? boolean whether chosen bins are equal on a logarithmic axis
---@return number[] edges none if there is nothing to count
---@return number[][] counts
function M.count(all, bins, log)
  local arrays, counts = {}, {}
  local given = bins
    and type(bins) ~= "number"
    and given_edges(bins --[[@as clcore.plot.Series]], log)
  local origin = series.origin(
    given and { given } or all,
    log,
    type(all[1]) ~= "table" and all[1].context or nil
  )
  for i, one in ipairs(all) do
    arrays[i] = series.real(one, origin):flatten()
  end
  local edges = given and series.moved(given, -origin)
    or chosen_edges(arrays, bins --[[@as integer?]], log)
  for i, a in ipairs(arrays) do
    local place = { type = a.type, context = a.context }
    counts[i] = #edges > 0 and series.read((a:histogram(A.array(edges, place)))) or {}
  end
  return given or series.moved(edges, origin), counts
end

return M
