-- What a script gives to a plot, as series of numbers. Internal to clcore.plot.
--
-- A series is an array, or a list of floats. Lists stay on the host for as long as they can, since
-- a device may have no double to hold them.
local A = require "clcore.array"
local cl = require "clcore"

local MOST_SERIES = 256
-- It is subtracted from integers as a long.
local LARGEST_ORIGIN = 2 ^ 62

---@alias clcore.plot.Series clcore.Array|number[]

local M = {}

---@param value any
---@return string
function M.describe(value) return value == nil and "nil" or "a " .. type(value) end

---@param value any a number or a boolean
---@return number
local function as_float(value)
  if type(value) == "boolean" then return value and 1.0 or 0.0 end
  return value + 0.0
end

---The length of a table that has no holes and no other keys.
---@param list table
---@param what string
---@return integer
function M.length(list, what)
  local count = 0
  for key in pairs(list) do
    if math.type(key) ~= "integer" or key < 1 then
      error(("%s needs to be a list, but has the key %s"):format(what, tostring(key)), 0)
    end
    count = count + 1
  end
  for i = 1, count do
    if list[i] == nil then error(("%s[%d] is nil; a missing value is 0/0"):format(what, i), 0) end
  end
  return count
end

---A copy, so that other tasks may change the original while the plot waits.
---@param value any
---@param what string
---@param context? clcore.Context
---@return clcore.Array
function M.array(value, what, context)
  if type(value) ~= "userdata" and type(value) ~= "table" then
    error(("%s needs an array or a list, got %s"):format(what, M.describe(value)), 0)
  end
  local a = A.array(value, { context = context })
  if A.isdtype(a, "complex floating") then
    error(what .. " is complex; plot its abs, real or imag", 0)
  end
  local rounded = type(value) == "table" and a.type == "float"
  return rounded and a.context.device.extensions.cl_khr_fp64 and A.array(value, "double") or a
end

---@param value any
---@param what string
---@return clcore.plot.Series
function M.one(value, what)
  if type(value) ~= "table" then return M.array(value, what) end
  local list = {}
  for i = 1, M.length(value, what) do
    local kind = type(value[i])
    if kind ~= "number" and kind ~= "boolean" then
      error(("%s[%d] needs a number, got %s"):format(what, i, M.describe(value[i])), 0)
    end
    list[i] = as_float(value[i])
  end
  return list
end

---The items of a list of arrays or lists, or else the value alone.
---@param value any
---@param what string
---@return clcore.plot.Series[]
function M.several(value, what)
  local first = type(value) == "table" and type(value[1])
  if first ~= "table" and first ~= "userdata" then return { M.one(value, what) } end
  local all, count = {}, M.length(value, what)
  if count > MOST_SERIES then
    error(("%s has %d series, and a plot takes %d"):format(what, count, MOST_SERIES), 0)
  end
  for i = 1, count do
    all[i] = M.one(value[i], ("%s[%d]"):format(what, i))
  end
  return all
end

---As `several`, but each has one axis, and a matrix gives its columns.
---@param value any
---@param what string
---@return clcore.plot.Series[]
function M.vectors(value, what)
  local all = M.several(value, what) ---@type any[]
  local matrix = all[1]
  if type(value) == "userdata" and matrix.ndim == 2 then
    local count = matrix.shape[2]
    if count > MOST_SERIES then
      local message = "%s has %d columns, and a plot takes %d series; for its rows, use %s.T"
      error(message:format(what, count, MOST_SERIES, what), 0)
    end
    all = {}
    for i = 1, count do
      all[i] = matrix[{ {}, i }]
    end
  end
  for i, series in ipairs(all) do
    if type(series) == "userdata" and series.ndim ~= 1 then
      local wanted = type(value) == "table" and ("[%d] needs 1 axis"):format(i)
      error(("%s%s, got %d"):format(what, wanted or " needs 1 or 2 axes", series.ndim), 0)
    end
  end
  return all
end

---@param series clcore.plot.Series
---@param context? clcore.Context where a list goes
---@return clcore.Context
local function place_of(series, context)
  return type(series) ~= "table" and series.context or context or cl.default()
end

---The least and the greatest finite value of a list, or of an array of integers.
---@param series clcore.plot.Series
---@return number, number
local function bounds(series)
  local low, high = math.huge, -math.huge
  if type(series) == "table" then
    for _, value in ipairs(series) do
      if math.abs(value) < math.huge then
        low, high = math.min(low, value), math.max(high, value)
      end
    end
  elseif series.count > 0 then
    low, high = series:min(), series:max()
    -- Lua shows the upper half of ulong as negative. Bounds around 0 leave such an array as it is.
    if series.type == "ulong" and high < 0 then return -1, 1 end
  end
  return low, high
end

---What to subtract from some series so that they keep their digits as floats. It is 0 unless the
---device has no double, and they lie close together far from 0, as times do.
---@param all clcore.plot.Series[]
---@param log? boolean a logarithmic axis needs the values themselves
---@param context? clcore.Context where a list goes
---@return number
function M.origin(all, log, context)
  local low, high = math.huge, -math.huge
  for _, series in ipairs(all) do
    if log or place_of(series, context).device.extensions.cl_khr_fp64 then return 0 end
    if type(series) == "table" or not A.can_cast(series, "float") then
      local least, most = bounds(series)
      low, high = math.min(low, least + 0.0), math.max(high, most + 0.0)
    end
  end
  local is_far = low < high and math.min(math.abs(low), math.abs(high)) > high - low
  return is_far and math.abs(low) < LARGEST_ORIGIN and low or 0
end

---The series on the device as floats, or as doubles where it needs them and they exist.
---@param series clcore.plot.Series
---@param origin number is subtracted before it is rounded
---@param context? clcore.Context where a list goes
---@return clcore.Array
function M.real(series, origin, context)
  local is_list = type(series) == "table"
  context = place_of(series, context)
  local wide = is_list or not A.can_cast(series, "float")
  local real = wide and context.device.extensions.cl_khr_fp64 and "double" or "float"
  if is_list then
    return A.array(M.moved(series --[[@as number[] ]], -origin), { type = real, context = context })
  end
  local a = series --[[@as clcore.Array]]
  if origin == 0 then return a:astype(real) end
  local whole = wide and math.floor(origin) or 0
  return (wide and a:astype "long" - whole or a):astype(real) - (origin - whole)
end

---@param list number[]
---@param by number
---@return number[] list with `by` added to each
function M.moved(list, by)
  if by == 0 then return list end
  local sums = {}
  for i, value in ipairs(list) do
    sums[i] = value + by
  end
  return sums
end

---Reads a series, or only the elements at some indices.
---@param series clcore.plot.Series
---@param indices? integer[]
---@return number[]
function M.read(series, indices)
  if type(series) == "table" then
    if not indices then return series end
    local picked = {}
    for i, index in ipairs(indices) do
      picked[i] = series[index]
    end
    return picked
  end
  if indices then series = series[A.array(indices, { type = "long", context = series.context })] end
  local list, unsigned = series:totable(), series.type == "ulong"
  for i, value in ipairs(list) do
    -- Lua shows the upper half of ulong as negative.
    list[i] = unsigned and value < 0 and value + 2 ^ 64 or as_float(value)
  end
  return list
end

return M
