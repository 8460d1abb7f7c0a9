-- A kernel of a function in Lua. Each launch finds or builds the kernel in OpenCL C for its
-- arguments.
local _, internal, use = ...

local functions, random = use "functions", use "random"
local compile, guards = functions.compiler "compile", functions.compiler "guards"
local binder, grid = functions.compiler "bind", functions.compiler "grid"
local relaunch = functions.compiler "relaunch"
local fail, format, unpack = grid.fail, string.format, table.unpack

---@class (private) clcore.KernelState
---@field fn function?
---@field context clcore.Context
---@field name string?
---@field real string
---@field is_cpu boolean
---@field rounds_exactly boolean Its devices can, in dividing floats.
---@field largest_group integer
---@field variants clcore.Variant[][] By the number of dimensions and of arguments.
---@field bound table<string, any>
---@field latest clcore.Code? That it has launched, with `count` arguments.
---@field count integer?
---@field remember fun(range: any, opencl_range: any, launch: clcore.Launch) See relaunch.lua.

local P = {}

---@type table<table, clcore.KernelState>
local states = setmetatable({}, { __mode = "k" })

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
  code.source = format("%skernel void %s%s", code.head, self.name or variant.name, code.tail)
  code.source = code.has_lanes and internal.vector_math(context, code.source) .. code.source
    or code.source
  local kernel = context:kernel(
    code.source,
    { options = self.rounds_exactly and "-w -cl-fp32-correctly-rounded-divide-sqrt" or "-w" }
  )
  code.kernel = code.checks
      and internal.checking(internal.checking(kernel):bind { faults = internal.loaded.clcore.null })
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
  local launch = grid.read(self, range)
  local dimensions = #launch.sizes
  local arguments = next(self.bound) and with_bound(self, dimensions, ...)
    or { self.fn, n = select("#", ...) + 1, ... }
  local key = 4 * arguments.n + dimensions
  self.variants[key] = self.variants[key] or {}
  local variant, found =
    compile.find(self.variants[key], arguments, make_request, self, dimensions, arguments.n - 1)
  if not variant then fail(self, "%s", found) end
  launch.found = found
  launch.groups = variant.uses_groups and grid.visible_group(self, launch) or launch.groups
  local code, values = binder.call(variant, launch, self.context, random.draw_key)
  if not code then fail(self, "%s", values) end
  if not code.kernel then
    build(self, variant, code)
    -- Other tasks have run meanwhile, and may have changed what it captures.
    return run(queue, kernel, range, ...)
  end
  local opencl_range, metatable = grid.for_opencl(self, launch, code), internal.metatable(kernel)
  if self.latest ~= code or self.count ~= select("#", ...) then
    local count = select("#", ...)
    local given = next(self.bound) and with_bound(self, dimensions, relaunch.parameters(count))
      or { self.fn, relaunch.parameters(count) }
    self.latest, self.count = code, count
    self.remember, metatable.__call, metatable.__run =
      relaunch.make(variant, code, given, count, run, random.draw_key)
  end
  self.remember(range, opencl_range, launch)
  if queue then return queue:run(code.kernel, opencl_range, unpack(values)) end
  return code.kernel(opencl_range, unpack(values))
end

local methods, Kernel = {}, { __name = "clcore.kernel", __run = run, __metatable = false }

---@param model clcore.KernelState
---@param more table<string, any>
---@return table
local function new_kernel(model, more)
  local self, metatable = { bound = {} }, {}
  for key, value in next, model do
    self[key] = self[key] or value
  end
  for key, value in next, Kernel do
    metatable[key] = value
  end
  local kernel = setmetatable({}, metatable)
  self.count = nil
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
  if not states[kernel] then return end
  local metatable = internal.metatable(kernel)
  metatable.__call, metatable.__run = Kernel.__call, run
  states[kernel] = { name = states[kernel].name } --[[@as any]]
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
  if key == "source" then return self.latest and self.latest.source end
  if key == "name" then return compile.name_of(self.fn) end
  local is_shared = key ~= "pointer" and key ~= "info" and key ~= "args"
  return self.latest and is_shared and self.latest.kernel[key] or nil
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

Kernel.__close = methods.release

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
    self.rounds_exactly = self.rounds_exactly ~= false
        and device.single_fp_config.correctly_rounded_divide_sqrt
      or false
    self.largest_group =
      math.min(self.largest_group, device.max_work_group_size, device.max_work_item_sizes[1])
  end
  return new_kernel(self, {})
end

return P
