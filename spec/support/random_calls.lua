-- The public calls, each with a weight and a way to make arguments that are likely to be right.
--
-- A prompt call never waits for a user event. A fixed argument is never spoiled, because clcore
-- takes it on trust, or because a wrong one would rightly take for ever or write a stray file.
local A = require "clcore.array"
local cl = require "clcore"
local values = require "spec.support.random_values"

local pick, chance, random = values.pick, values.chance, math.random

-- These kernels touch no memory, whatever they are given.
local source = [[
  kernel void plain(global int *a, constant int *b, local int *c, int n, float4 v) {}
  kernel void shaped(global Pair *a, Pair b, global void *c) {}
  kernel void drawn(read_only image2d_t image, sampler_t sampler) {}]]
local pair_fields = "int a; float3 b; short c[2];"

local calls, makers = {}, {}

local function waiting(name, weight, arguments)
  calls[#calls + 1] = { name = name, weight = weight, arguments = arguments, fixed = {} }
  return calls[#calls]
end

local function prompt(...)
  local call = waiting(...)
  call.prompt = true
  return call
end

-- A handle from the pool. If that one is released, it is mostly replaced.
local function get(kind)
  local handle = values.kept(kind)
  local live = handle
    and (kind == "task" or pcall(function() return handle.context, handle.name end))
  if live or handle and chance(0.1) then return handle end
  local ok, made = pcall(makers[kind])
  values.keep(ok and made)
  return ok and made or handle
end

local function maybe(value) return chance(0.3) and value or nil end
local function context() return get "context" end
local function queue() return get "queue" end
local function buffer() return get "buffer" end
local function host() return get "host array" end
local function image() return get "image" end
local function event() return get "event" end
local function array() return get "array" end
local function pair() return { a = 1, b = { 1, 2, 3 }, c = { 4, 5 } } end
local function count() return pick { 0, 1, 4, 16, 64, 64, 256, 2048 } end
local function after()
  return chance(0.4) and (chance(0.5) and event() or { event(), event() }) or nil
end

local function element_type()
  if chance(0.1) then return get "struct" end
  return chance(0.7) and "int" or pick { "uchar", "half", "double", "int4", "float3" }
end

local function data()
  if chance(0.3) then return host() end
  return chance(0.3) and ("\1\0\0\0"):rep(4) or { 1, 2, 3, 4 }
end

local function init() return chance(0.7) and count() or data() end
local function value() return chance(0.8) and 7 or pick { pair(), { 1, 2, 3 }, { 1, 2, 3, 4 } } end

local function span(options)
  options.offset, options.count = maybe(random(0, 4)), maybe(random(0, 4))
  return options
end

local function box(options)
  options.origin, options.region = maybe { random(0, 2), 0 }, { 1, 1 }
  return options
end

local function reading()
  local form = pick { "table", "string", "host" }
  return chance(0.3) and { into = host(), after = after() } or { as = form, after = after() }
end

local function mapping() return { access = maybe(pick { "read", "write" }), after = after() } end

local function rectangle(options)
  options.region, options.after = { 2, 2 }, after()
  return options
end

local function range()
  if chance(0.1) then
    return pick { 0, -1, 1.5, "4", {}, { 4, group = 0 }, { 4, group = 3 }, { 1 << 40, 1 << 40 } }
  end
  return chance(0.5) and 4 or { 4, after = after() }
end

local function launch()
  local kernel = get "kernel"
  local name = select(2, pcall(function() return kernel.name end))
  if name == "drawn" then return kernel, range(), image(), get "sampler" end
  if name == "shaped" then return kernel, range(), buffer(), pair(), maybe(cl.null) or buffer() end
  return kernel, range(), chance(0.02) and array() or buffer(), buffer(), 4, 1, { 1, 2, 3, 4 }
end

local function building() return context(), source, { types = { get "struct" } } end

local function adoption()
  local kind =
    pick { "context", "queue", "buffer", "image", "sampler", "program", "kernel", "device" }
  return kind, assert(get(kind)), kind == "buffer" and element_type() or nil
end

function makers.platform() return cl.devices()[1].platform end
function makers.device() return cl.devices()[1] end
function makers.context()
  local device = cl.devices()[1]
  local divide = device.partition_max_sub_devices > 1 and chance(0.3)
  return cl.context(divide and device:partition { counts = { 1 } } or nil)
end
function makers.queue() return context():queue() end
function makers.buffer() return context():buffer("int", 64) end

-- A sub-device may have no images.
local function whole_context()
  local ctx = context()
  return ctx.device.parent_device and cl.default() or ctx
end

function makers.image() return whole_context():image { width = 4, height = 4 } end
function makers.sampler() return whole_context():sampler() end
function makers.struct() return cl.struct("Pair", pair_fields) end
function makers.program() return context():program(select(2, building())) end
function makers.kernel() return get("program").kernels.plain end
function makers.event() return queue():marker() end
function makers.array() return A.array { { 1, 2 }, { 3, 4 } } end
function makers.task()
  return cl.run(cl.spawn, function() end)
end
makers["host array"] = function() return cl.host("int", 64) end

-- `body` is a function that makes further random calls, and `path(extension)` names a scratch file.
return function(body, path)
  local function shape() return pick { 0, 4, { 2, 2 }, { 1, 4 }, { 2, 1, 2 } } end
  local function placed() return { type = maybe "int", context = context() } end
  local function operand() return chance(0.5) and array() or 2 end
  local function index() return pick { 1, -1, { 1, 2 }, { { 1, 2 }, {} }, { { 2, 1, -1 } } } end

  waiting(
    "cl.devices",
    2,
    function() return pick { { type = "cpu" }, { name = "a" }, 1, "gpu" } end
  )
  prompt(
    "cl.context",
    0.1,
    function() return maybe(get "device"), { profiling = chance(0.5), on_error = maybe(body) } end
  )
  prompt("cl.default", 1, context)
  prompt("cl.sizeof", 1, element_type)
  prompt("cl.struct", 2, function() return "Pair", pair_fields end)
  prompt("cl.host", 10, function() return element_type(), init() end)
  prompt("cl.stats", 2, function() end)
  prompt("cl.dispatch", 10, function() end)
  prompt(
    "cl.wait_all",
    10,
    function() return { event(), event(), maybe(values.kept "task") }, 0 end
  ).fixed =
    { 2 }
  waiting("cl.wait_any", 10, function() return { event(), event() } end)
  waiting("cl.run", 3, function() return body end)
  prompt("cl.spawn", 10, function() return body end)
  waiting("cl.sleep", 3, function() return pick { 0, 0, -1, "1", 0 / 0 } end).fixed = { 1 }
  waiting("cl.profile", 1, function() return body, { trace = maybe(path ".json") } end).fixed =
    { 2 }
  waiting("cl.scheduler", 1, function()
    return { owns = function() return false end, suspend = 1 }
  end).fixed =
    { 1 }
  waiting("cl.adopt", 4, adoption).fixed = { 1, 2 }
  waiting("task.wait", 3, function() return get "task", 0 end).fixed = { 2 }
  prompt("task.cancel", 3, function() return get "task" end)
  waiting("platform.extension", 1, function() return get "platform", "clIcdGetPlatformIDsKHR" end)
  waiting(
    "device.partition",
    1,
    function()
      return get "device", pick { { equally = 1 }, { counts = { 1 } }, { affinity = "numa" } }
    end
  )

  prompt(
    "context.queue",
    4,
    function() return context(), { profiling = chance(0.3), out_of_order = chance(0.3) } end
  )
  prompt("context.default_queue", 4, function() return context(), maybe(get "device") end)
  prompt("context.set_default_queue", 2, function() return context(), queue() end)
  prompt(
    "context.buffer",
    20,
    function()
      return context(),
        element_type(),
        init(),
        { pinned = maybe(true), kernel_access = maybe "read" }
    end
  )
  prompt("context.buffer", 4, function() return context(), "int", host(), { share = true } end)
  prompt("context.svm", 2, function() return context(), element_type(), init() end)
  prompt("context.pipe", 1, function() return context(), "int", 4 end)
  prompt("context.host", 4, function() return context(), element_type(), init() end)
  prompt(
    "context.sampler",
    2,
    function() return context(), { filter = "linear", normalized = true } end
  )
  waiting(
    "context.image",
    5,
    function()
      return context(),
        { width = 4, height = 4, depth = chance(0.2) and 2 or nil, type = maybe "signed_int32" }
    end
  )
  waiting(
    "context.image",
    1,
    function() return context(), { buffer = buffer(), type = "signed_int32" } end
  )
  waiting("context.image", 0.5, function() return context(), { file = path ".png" } end)
  waiting("context.program", 0.2, building)
  prompt("context.build", 0.2, building)
  waiting(
    "context.kernel",
    0.1,
    function() return context(), source, { types = { get "struct" }, name = "plain" } end
  )
  waiting(
    "context.program",
    0.1,
    function() return context(), { binary = get("program").binary } end
  )
  waiting("context.compile", 0.02, function() return context(), "int one(void) { return 1; }" end)
  waiting("context.link", 0.1, function() return context(), { get "program" } end)
  prompt(
    "program.kernel",
    4,
    function() return get "program", pick { "plain", "plain", "shaped", "drawn" } end
  ).fixed =
    { 3 }
  prompt("kernel.clone", 2, function() return get "kernel" end)
  waiting("kernel.__call", 20, launch).fixed = { 2 }
  waiting("queue.run", 20, function() return queue(), launch() end).fixed = { 3 }
  prompt(
    "queue.run",
    10,
    function() return queue(), get "kernel", range(), cl.null, cl.null, 1, 1, { 1, 2, 3, 4 } end
  ).fixed =
    { 3, 4, 5, 6 }

  prompt("queue.read", 20, function() return queue(), buffer(), span(reading()) end)
  prompt(
    "queue.write",
    20,
    function() return queue(), buffer(), data(), { offset = maybe(1), after = after() } end
  )
  prompt(
    "queue.fill",
    20,
    function() return queue(), buffer(), value(), span { after = after() } end
  )
  prompt(
    "queue.copy",
    20,
    function()
      return queue(),
        buffer(),
        buffer(),
        { count = 4, src_offset = maybe(1), dst_offset = maybe(2), after = after() }
    end
  )
  prompt("queue.map", 5, function() return queue(), buffer(), span(mapping()) end)
  prompt("queue.read", 4, function() return queue(), image(), box(reading()) end)
  prompt("queue.write", 4, function() return queue(), image(), data(), box { after = after() } end)
  prompt("queue.fill", 4, function() return queue(), image(), value(), box { after = after() } end)
  prompt(
    "queue.copy",
    5,
    function()
      return queue(),
        maybe(buffer()) or image(),
        maybe(buffer()) or image(),
        { region = { 1, 1 }, after = after() }
    end
  )
  prompt("queue.map", 2, function() return queue(), image(), box(mapping()) end)
  prompt(
    "queue.read_rect",
    4,
    function() return queue(), buffer(), rectangle { row_pitch = 4, into = maybe(host()) } end
  )
  prompt(
    "queue.write_rect",
    4,
    function() return queue(), buffer(), data(), rectangle { origin = { 1, 1 }, row_pitch = 4 } end
  )
  prompt(
    "queue.copy_rect",
    4,
    function()
      return queue(), buffer(), buffer(), rectangle { src_row_pitch = 4, dst_origin = { 0, 1 } }
    end
  )
  prompt(
    "queue.migrate",
    2,
    function() return queue(), { buffer(), maybe(image()) }, { after = after() } end
  )
  prompt("queue.marker", 10, function() return queue(), { after = after() } end)
  prompt("queue.barrier", 4, function() return queue(), { after = after() } end)
  prompt("queue.flush", 3, queue)
  prompt("queue.done", 3, queue)
  waiting("queue.finish", 10, queue)

  waiting("buffer.read", 10, function() return buffer(), span(reading()) end)
  prompt("buffer.read", 3, function() return buffer(), { timeout = 0 } end).fixed = { 2 }
  waiting("buffer.write", 10, function() return buffer(), data(), { after = after() } end)
  waiting("buffer.fill", 10, function() return buffer(), value(), span {} end)
  waiting("buffer.map", 4, function() return buffer(), span(mapping()) end)
  prompt("buffer.region", 10, function() return buffer(), pick { 0, 32, 128 }, count() end)
  prompt("buffer.as", 4, function() return buffer(), element_type() end)
  waiting("image.read", 3, function() return image(), box(reading()) end)
  waiting("image.map", 1, function() return image(), mapping() end)
  waiting("image.save", 0.5, function() return image(), path ".png" end).fixed = { 2 }
  prompt(
    "host array.read",
    10,
    function() return host(), span { as = pick { "table", "string", "host" } } end
  )
  prompt("host array.write", 10, function() return host(), data(), { offset = maybe(1) } end)
  prompt("host array.fill", 10, function() return host(), value(), span {} end)
  prompt("host array.__index", 10, function() return host(), random(4) end)
  prompt("host array.__newindex", 10, function() return host(), random(4), value() end)
  prompt("host array.pointer", 3, host)
  prompt("host array.release", 10, host)
  waiting("event.wait", 20, event)
  prompt("event.wait", 10, function() return event(), 0 end).fixed = { 2 }
  waiting("event.await", 4, event)
  prompt("event.on_complete", 5, function() return event(), body end)
  prompt("event.complete", 3, event)
  prompt("event.fail", 3, function() return event(), "on purpose" end)
  prompt("event.pointer", 3, event)

  waiting(
    "A.array",
    10,
    function() return pick { data(), { { 1, 2 }, { 3, 4 } }, buffer() }, placed() end
  )
  waiting("A.zeros", 3, function() return shape(), placed() end)
  waiting("A.full", 2, function() return shape(), 3, placed() end)
  waiting("A.range", 2, function() return 1, 4, 1, placed() end)
  waiting("A.linspace", 1, function() return 0, 1, 4 end)
  waiting("A.where", 1, function() return array(), operand(), operand() end)
  waiting("A.map", 0.1, function() return "x + y", { x = array(), y = operand() } end)
  waiting("array.__add", 3, function() return array(), operand() end)
  waiting("array.reshape", 0.5, function() return array(), shape() end)
  waiting("array.transpose", 2, function() return array(), maybe { 2, 1 } end)
  waiting("array.broadcast_to", 2, function() return array(), shape() end)
  waiting("array.__index", 0.5, function() return array(), index() end)
  waiting("array.__index", 0.1, function() return array(), array() end)
  waiting("array.__newindex", 0.3, function() return array(), index(), operand() end)
  waiting("array.sum", 0.1, function() return array(), maybe(1) end)
  waiting("array.totable", 0.2, array)
  waiting("array.save", 0.1, function() return array(), path ".npy" end).fixed = { 2 }
  waiting("A.load", 0.5, function() return path ".npy" end)
  waiting("A.concatenate", 0.1, function() return { array(), array() }, maybe(1) end)
  return calls, get
end
