-- Short scripts that between them touch every kind of object, for faults to be injected into. Each
-- gets a new context, and returns a string: what it computed, which no fault may change.
local A = require "clcore.array"
local cl = require "clcore"

local scenes = {}

local function text(list) return table.concat(list, " ") end

local add_source = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }"

function scenes.devices(ctx)
  local device = ctx.device
  local other <close> = cl.context(device, { on_error = print, profiling = true })
  local queue <close> = other:queue { profiling = true }
  local marker = queue:marker()
  marker:wait()
  local _ = { marker.profile, queue:info(), other:info(), device.extensions, device.platform.name }
  if device.partition_max_sub_devices > 1 then
    local part = device:partition({ counts = { 1 } })[1]
    cl.context(part):default_queue():marker():wait()
  end
  return tostring(other.device == device)
end

function scenes.buffers(ctx)
  local queue = ctx:queue()
  local a, b = ctx:buffer("int", { 1, 2, 3, 4, 5, 6 }), ctx:buffer("int", 6, { pinned = true })
  local copied = queue:copy(a, b, { count = 4, dst_offset = 1 })
  queue:copy(b, b, { count = 2, dst_offset = 1, after = copied }):wait()
  a:as(cl.struct("Triple", "int v[3];")):fill { v = { 7, 8, 9 } }
  b:region(0, 1):write { -1 }
  queue:migrate(a):wait()
  return text(a:read()) .. ", " .. text(b:read { as = "host" })
end

function scenes.host_memory(ctx)
  local pinned, plain = ctx:host("int", { 1, 2, 3, 4 }), cl.host("int", 4)
  local buffer = ctx:buffer("int", plain, { share = true })
  buffer:write(pinned)
  do
    local mapped <close> = buffer:map()
    mapped[2] = 20
  end
  buffer:read { into = pinned }
  return text(pinned) .. ", " .. text(plain)
end

function scenes.rectangles(ctx)
  local queue = ctx:default_queue()
  local a, b = ctx:buffer("int", 8), ctx:buffer("int", 8)
  queue:write_rect(a, { 1, 2, 3, 4 }, { region = { 2, 2 }, row_pitch = 4 }):wait()
  queue:copy_rect(a, b, { region = { 2, 2 }, src_row_pitch = 4 }):wait()
  return text(queue:read_rect(b, { region = { 2, 2 } }):wait())
end

function scenes.events(ctx)
  local first, second = ctx:queue(), ctx:queue()
  local buffer, gate, calls = ctx:buffer("int", 2), ctx:event(), 0
  local written = first:write(buffer, { 5, 6 }, { after = gate })
  local read = second:read(buffer, { after = { written, first:barrier() } })
  read:on_complete(function() calls = calls + 1 end)
  gate:complete()
  local results = cl.wait_all { written, read }
  first:finish()
  assert(calls <= 1)
  return text(results[2])
end

function scenes.kernels(ctx)
  local add = ctx:kernel(add_source)
  local buffer = ctx:buffer("int", 4)
  add(4, buffer, 1)
  add(4, buffer, 2)
  ctx:default_queue():run(add:clone(), 4, buffer, 3):wait()
  return text(buffer:read()) .. " " .. add.args[2].type
end

function scenes.binaries(ctx)
  local program = ctx:program { binary = ctx:build(add_source):wait().binary }
  local buffer = ctx:buffer("int", 4)
  program.kernels.add(4, buffer, 2)
  return text(buffer:read())
end

function scenes.images(ctx)
  local queue = ctx:default_queue()
  local options = { width = 2, height = 1, type = "signed_int32" }
  local image, other, buffer = ctx:image(options), ctx:image(options), ctx:buffer("int", 8)
  image:write { 1, 2, 3, 4, 5, 6, 7, 8 }
  image:fill(9, { region = { 1, 1 } })
  queue:copy(image, other):wait()
  queue:copy(other, buffer):wait()
  queue:copy(buffer, image):wait()
  local sampler <close> = ctx:sampler { filter = "linear" }
  local mapped <close> = other:map { access = "read" }
  return text(image:read()) .. " " .. mapped[1] .. " " .. sampler.filter
end

function scenes.optional_memory(ctx)
  local device, result = ctx.device, "7 8"
  if package.config:find "^\\" then device = {} end -- Wine's loader has neither
  if (device.max_pipe_args or 0) > 0 then assert(ctx:pipe("int", 4).count == 4) end
  if next(device.svm_capabilities or {}) then result = text(ctx:svm("int", { 7, 8 }):read()) end
  return text(ctx:buffer("int", { 1 }):read()) .. " " .. result
end

function scenes.other_code(ctx)
  local buffer, queue, gate = ctx:buffer("int", { 1, 2 }), ctx:queue(), ctx:event()
  local adopted = cl.adopt("buffer", buffer:pointer(), "uint")
  assert(cl.adopt("queue", queue:pointer()) == queue and gate:pointer())
  gate:complete()
  return text(queue:read(adopted, { after = gate }):wait())
end

function scenes.tasks(ctx)
  local buffer = ctx:buffer("int", { 3, 4 })
  return cl.run(function()
    local reader = cl.spawn(function() return text(buffer:read()) end)
    local sleeper <close> = cl.spawn(cl.sleep, 100)
    return cl.wait_any({ reader, sleeper }):wait()
  end)
end

function scenes.profile(ctx)
  local buffer = ctx:buffer("int", 2)
  local _, result = cl.profile(function()
    buffer:fill(3)
    return text(buffer:read())
  end)
  return result
end

function scenes.arrays(ctx)
  local a = A.array({ { 1, 2 }, { 3, 4 } }, { type = "int", context = ctx })
  local b = (a + a.T):eval()
  b[{ 1, 1 }] = 9
  return b:sum() .. " " .. text(b:totable()[1])
end

return scenes
