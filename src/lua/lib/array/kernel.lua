-- A kernel of a function in Lua. Each launch finds or builds the kernel in OpenCL C for its arguments.
local _, internal, use = ...

local functions, random = use "functions", use "random"
local compile, guards = functions.compiler "compile", functions.compiler "guards"
local format, math_type, tointeger, unpack = string.format, math.type, math.tointeger, table.unpack

---@class (private) clcore.KernelState
---@field fn function?
---@field context clcore.Context
---@field name string?
---@field real string
---@field is_cpu boolean
---@field largest_group integer
---@field variants clcore.Variant[][] By the number of dimensions and of arguments.
---@field bound table<string, any>
---@field latest clcore.Kernel? That it has launched.

local P = {}

local LONGEST, MOST_STACK_BYTES, ROUNDING = 1 << 48, 2 << 20, 1024

---@type table<table, clcore.KernelState>
local states = setmetatable({}, { __mode = "k" })

---@param self clcore.KernelState?
---@param message string
---@param ... any
local function fail(self, message, ...)
  internal.fail(self and self.name or "kernel", format(message, ...))
end

---@param kernel any
---@return clcore.KernelState
local function state_of(kernel)
  local self = states[kernel]
  if not self then
    fail(nil, "needs a kernel, got %s; call its methods with a colon", internal.describe(kernel))
  end
  return self.fn and self or fail(self, "the kernel was released") --[[@as any]]
end

---@param self clcore.KernelState
---@param given any
---@param what string
---@param count integer
---@return integer[]?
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
local function read_range(self, range)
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
        "the group size %d does not divide the range's %d in dimension %d: give round = true, and test the index",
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
    -- A long dimension that the group nearly divides wastes few work-items.
    while
      not must_divide
      and 2 * own <= room
      and own < size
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
local function opencl_range(self, launch, code)
  local sizes, bytes = launch.sizes, code.bytes.private + 256
  if
    not sizes[2]
    and not launch.groups
    and not launch.firsts
    and not launch.after
    and not code.has_loop
    and bytes == 256
  then
    return sizes[1] + -sizes[1] % ROUNDING
  end
  local room = math.min(self.largest_group, code.has_loop and (self.is_cpu and 64 or 128) or 256)
  local groups = launch.groups
    or choose_group(launch, self.is_cpu and math.min(room, MOST_STACK_BYTES // bytes) or room)
  local range = { group = {}, round = true, after = launch.after, offset = launch.firsts and {} }
  for i, size in ipairs(sizes) do
    local at, offset = #sizes + 1 - i, launch.firsts and launch.firsts[i] - 1 or 0
    range[at], range.group[at], bytes = size - offset, groups[i], bytes * groups[i]
    if range.offset then range.offset[at] = offset end
  end
  -- A CPU's driver keeps the private memory of a whole group on one stack.
  if self.is_cpu and code.bytes.private > 0 and bytes > 2 * MOST_STACK_BYTES then
    fail(
      self,
      "a group this large needs %d bytes for its tables and arrays, and the limit on a CPU is %d",
      bytes,
      2 * MOST_STACK_BYTES
    )
  end
  return range
end

---@param self clcore.KernelState
---@param variant clcore.Variant
---@param code clcore.Code
local function build(self, variant, code)
  local context = self.context
  for _, device in ipairs(context.devices) do
    if code.bytes["local"] + 64 > device.local_mem_size then
      fail(
        self,
        "needs %d bytes of local memory, more than the device's local_mem_size of %d",
        code.bytes["local"],
        device.local_mem_size
      )
    end
  end
  local kernel =
    context:kernel(format("%skernel void %s%s", code.head, self.name or variant.name, code.tail))
  code.kernel = code.checks
      and internal.checking(kernel:bind { faults = internal.loaded.clcore.null })
    or kernel
end

---The function and its arguments, with those that are bound in their places.
---@param self clcore.KernelState
---@param dimensions integer
---@param ... any
---@return any[]
local function with_bound(self, dimensions, ...)
  local given, all, proto, used = table.pack(...), { self.fn, n = 1 }, guards.prototype(self.fn), 0
  for i = 1, proto.parameters do
    local value = self.bound[proto.locals[i].name]
    if value ~= nil and i <= dimensions then
      fail(self, "'%s' is an index of this range, and cannot be bound", proto.locals[i].name)
    end
    if i > dimensions then
      used, all.n = used + (value == nil and 1 or 0), all.n + 1
      if value == nil then value = given[used] end
      all[all.n] = value
    end
  end
  table.move(given, used + 1, given.n, all.n + 1, all)
  all.n = all.n + math.max(given.n - used, 0)
  return all
end

---@param self clcore.KernelState
---@param dimensions integer
---@param count integer
---@return clcore.Request
local function make_request(self, dimensions, count)
  local operands, proto = {}, guards.prototype(self.fn)
  if proto and not proto.is_vararg and count > 0 and dimensions + count > proto.parameters then
    fail(
      self,
      "too many arguments: the function takes %d after its %d indices, got %d",
      math.max(proto.parameters - dimensions, 0),
      dimensions,
      count
    )
  end
  for i = 1, count do
    operands[i] = false
  end
  return {
    is_kernel = true,
    dimensions = dimensions,
    operands = operands,
    real = self.real,
    types = {},
  }
end

---@param queue clcore.Queue?
---@param kernel table
---@param range any
---@param ... any
---@return clcore.Event?
local function run(queue, kernel, range, ...)
  local self = state_of(kernel)
  local launch = read_range(self, range)
  local dimensions = #launch.sizes
  local arguments = next(self.bound) and with_bound(self, dimensions, ...)
    or { self.fn, n = select("#", ...) + 1, ... }
  local key = 4 * arguments.n + dimensions
  self.variants[key] = self.variants[key] or {}
  local variant, found =
    compile.find(self.variants[key], arguments, make_request, self, dimensions, arguments.n - 1)
  if not variant then fail(self, "%s", found) end
  launch.found = found
  launch.groups = launch.groups
    or variant.uses_groups and choose_group(
      launch,
      math.min(self.largest_group, self.is_cpu and 64 or 256),
      true
    )
    or nil
  local code, values = compile.bind(variant, launch, self.context, random.draw_key)
  if not code then fail(self, "%s", values) end
  if not code.kernel then build(self, variant, code) end
  self.latest = code.kernel
  if queue then return queue:run(code.kernel, opencl_range(self, launch, code), unpack(values)) end
  return code.kernel(opencl_range(self, launch, code), unpack(values))
end

local methods, Kernel = {}, { __name = "clcore.kernel", __run = run }

---@param model clcore.KernelState
---@param more table<string, any>
---@return table
local function new_kernel(model, more)
  local kernel, self = setmetatable({}, Kernel), { bound = {} }
  for key, value in next, model do
    self[key] = self[key] or value
  end
  for _, bound in ipairs { model.bound, more } do
    for name, value in next, bound do
      self.bound[name] = value
    end
  end
  states[kernel] = self
  return kernel
end

---The parameters that are not bound, with the indices.
---@param self clcore.KernelState
---@return string[]
local function parameters(self)
  local proto, names = guards.prototype(self.fn), {}
  for i = 1, proto and proto.locals[1] and proto.parameters or 0 do
    names[#names + 1] = self.bound[proto.locals[i].name] == nil and proto.locals[i].name or nil
  end
  return names
end

---@param kernel table
---@param arguments any
---@return table
function methods.bind(kernel, arguments)
  local self = state_of(kernel)
  if type(arguments) ~= "table" then
    fail(
      self,
      "bind needs a table of arguments by name, such as { n = 4 }, got %s",
      internal.describe(arguments)
    )
  end
  local names = table.concat(parameters(self), ", ")
  for name in next, arguments do
    if
      type(name) ~= "string" or not string.find(", " .. names .. ",", " " .. name .. ",", 1, true)
    then
      fail(
        self,
        "the function has no parameter '%s'; it has %s",
        tostring(name),
        names == "" and "no name left to bind, or was stripped of them" or names
      )
    end
  end
  return new_kernel(self, arguments)
end

---@param kernel table
---@return table
function methods.clone(kernel) return new_kernel(state_of(kernel), {}) end

---@param kernel table
function methods.release(kernel)
  if states[kernel] then states[kernel] = { name = states[kernel].name } end
end

---@param kernel table
---@param ... any
function Kernel.__call(kernel, ...) return run(nil, kernel, ...) end

---@param kernel table
---@param key any
---@return any
function Kernel.__index(kernel, key)
  if methods[key] then return methods[key] end
  local self = state_of(kernel)
  if key == "name" and self.name or key == "context" then return self[key] end
  if key == "source" then return self.latest and self.latest.program.source end
  if key == "name" then return compile.name_of(self.fn) end
  return self.latest and key ~= "pointer" and key ~= "info" and key ~= "args" and self.latest[key]
    or nil
end

---@param kernel table
---@return string
function Kernel.__tostring(kernel)
  local self = states[kernel]
  return self
      and self.fn
      and format("kernel %s(%s)", kernel.name, table.concat(parameters(self), ", "))
    or "released kernel"
end

Kernel.__close, Kernel.__metatable = methods.release, false

---@param context clcore.Context
---@param fn function
---@param options any
---@return table
function P.kernel_function(context, fn, options)
  if options ~= nil then internal.options(options, "name precision") end
  local name = options and rawget(options, "name")
  if
    name ~= nil
    and not (type(name) == "string" and string.find(name, "^[%a_][%w_]*$") and #name < 64)
  then
    internal.refuse("the name must be one of OpenCL C, got %s", internal.describe(name))
  end
  local self = {
    fn = fn,
    context = context,
    name = name,
    real = functions.real(options and rawget(options, "precision")),
    variants = {},
    bound = {},
    largest_group = 256,
  }
  for _, device in ipairs(context.devices) do
    self.is_cpu = self.is_cpu or device.type == "cpu"
    self.largest_group =
      math.min(self.largest_group, device.max_work_group_size, device.max_work_item_sizes[1])
  end
  return new_kernel(self, {})
end

return P
