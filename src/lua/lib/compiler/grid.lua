-- The range of a launch of a Lua function: reading it, choosing its groups, and turning it round.
local _, internal = ...

local format, math_type, tointeger = string.format, math.type, math.tointeger

local M = {}

local LONGEST, MOST_STACK_BYTES, ROUNDING = 1 << 48, 2 << 20, 1024
local LARGEST_GROUP = 4096 -- that a driver chooses by itself

---@param self clcore.KernelState?
---@param message string
---@param ... any
local function fail(self, message, ...)
  internal.fail(self and self.name or "kernel", format(message, ...))
end
M.fail = fail

---@param self clcore.KernelState
---@param given any
---@param what string
---@param count integer
---@return any a list, or nil
local function read_sizes(self, given, what, count)
  if given == nil then return nil end
  local is_list, sizes = type(given) == "table", {}
  if (is_list and rawlen(given) or 1) ~= count then
    fail(
      self,
      "%s must have the range's %d dimensions, got %s",
      what,
      count,
      internal.describe(given)
    )
  end
  for i = 1, count do
    local size = is_list and rawget(given, i) or not is_list and given or nil
    sizes[i] = math_type(size) and tointeger(size)
    if not sizes[i] or sizes[i] < (what == "the group" and 1 or 0) or sizes[i] >= LONGEST then
      fail(
        self,
        "each size of %s must be a whole number from %d, and below 2^48, got %s",
        what,
        what == "the group" and 1 or 0,
        internal.describe(size)
      )
    end
  end
  return sizes
end

local RANGE_KEYS = { group = true, offset = true, round = true, after = true }

---@param self clcore.KernelState
---@param range any
---@return clcore.Launch
function M.read(self, range)
  if math_type(range) == "integer" and range >= 0 and range < LONGEST then
    return { sizes = { range } }
  end
  if type(range) == "number" then return { sizes = read_sizes(self, range, "the range", 1) } end
  local count = type(range) == "table" and rawlen(range) or 0
  if count < 1 or count > 3 then
    fail(
      self,
      "the range comes first: a count, or a list of one to three sizes, got %s",
      internal.describe(range)
    )
  end
  for key in next, range do
    if not RANGE_KEYS[key] and not (math_type(key) == "integer" and key >= 1 and key <= count) then
      fail(
        self,
        "unknown option '%s'; the options are group, offset, round and after",
        tostring(key)
      )
    end
  end
  local sizes, offsets =
    read_sizes(self, range, "the range", count),
    read_sizes(self, rawget(range, "offset"), "the offset", count)
  local launch = {
    sizes = sizes,
    groups = read_sizes(self, rawget(range, "group"), "the group", count),
    after = rawget(range, "after"),
    firsts = offsets and {},
  }
  for i, size in ipairs(sizes) do
    local group = launch.groups and launch.groups[i] or 1
    if size % group ~= 0 and not rawget(range, "round") then
      fail(
        self,
        "the group size %d does not divide the range's %d in dimension %d: give round = true, \z
          and test the index",
        group,
        size,
        i
      )
    end
    sizes[i] = size + -size % group + (offsets and offsets[i] or 0)
    if offsets then launch.firsts[i] = offsets[i] + 1 end
  end
  return launch
end

---A group for a launch that has none. One that the function can see has to divide the range.
---@param launch clcore.Launch
---@param room integer the most work-items
---@param must_divide boolean?
---@return integer[]
local function choose_group(launch, room, must_divide)
  local group = {}
  for i = #launch.sizes, 1, -1 do
    local size, own =
      launch.sizes[i] - (launch.firsts and launch.firsts[i] - 1 or 0), must_divide and room or 1
    while must_divide and size % own ~= 0 do
      own = own - 1
    end
    -- A long dimension that the group nearly divides wastes few work-items. A short list gets no
    -- group of its own size, since PoCL compiles again for each size.
    while
      not must_divide
      and 2 * own <= room
      and (own < size or not launch.sizes[2])
      and (own < 32 or -size % (2 * own) <= size // 8)
    do
      own = 2 * own
    end
    group[i], room = own, math.min(room // own, 64)
  end
  return group
end

---The range in OpenCL's order, whose first dimension varies fastest.
---@param self clcore.KernelState
---@param launch clcore.Launch
---@param code clcore.Code
---@return integer|table
function M.for_opencl(self, launch, code)
  if code.has_lanes then
    local sizes, firsts = { table.unpack(launch.sizes) }, launch.firsts
    local offset = firsts and firsts[#sizes] - 1 or 0
    sizes[#sizes] = offset + (sizes[#sizes] - offset + 15) // 16
    launch = { sizes = sizes, firsts = firsts, after = launch.after, found = launch.found }
  end
  local sizes, bytes = launch.sizes, code.bytes.private + code.bytes.temporary + 256
  if
    not sizes[2]
    and not launch.groups
    and not launch.firsts
    and not launch.after
    and not code.has_loop
    and code.bytes.private == 0
    and bytes <= 2 * MOST_STACK_BYTES // LARGEST_GROUP
  then
    return sizes[1] + -sizes[1] % (code.has_lanes and ROUNDING // 16 or ROUNDING)
  end
  local room = math.min(
    self.largest_group,
    code.has_loop and (code.has_lanes and 4 or self.is_cpu and 64 or 128) or 256
  )
  local groups = launch.groups
    or choose_group(launch, self.is_cpu and math.min(room, MOST_STACK_BYTES // bytes) or room)
  local range = { group = {}, round = true, after = launch.after, offset = launch.firsts and {} }
  for i, size in ipairs(sizes) do
    local at, offset = #sizes + 1 - i, launch.firsts and launch.firsts[i] - 1 or 0
    range[at], range.group[at], bytes = size - offset, groups[i], bytes * groups[i]
    if range.offset then range.offset[at] = offset end
  end
  -- A CPU's driver keeps the private memory of a whole group on one stack.
  if self.is_cpu and bytes > 2 * MOST_STACK_BYTES then
    fail(
      self,
      "a group this large needs %d bytes for its variables, and the limit on a CPU is %d",
      bytes,
      2 * MOST_STACK_BYTES
    )
  end
  return range
end

---A group for a function that can see its group, if the launch has none.
---@param self clcore.KernelState
---@param launch clcore.Launch
---@return integer[]
function M.visible_group(self, launch)
  local room = math.min(self.largest_group, self.is_cpu and 64 or 256)
  return launch.groups or choose_group(launch, room, true)
end

return M
