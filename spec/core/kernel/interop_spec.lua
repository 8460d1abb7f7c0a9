local cl = require "clcore"
local foreign = require "foreign"
local support = require "spec.support"
local raises = support.raises

local SOURCE = "kernel void put(global int *out, int value) { *out = value; }"

describe("a pointer", function()
  local ctx = cl.context()
  local q = ctx:default_queue()

  it("is adopted back as the same handle, for every kind", function()
    local program = ctx:program(SOURCE)
    local objects = {
      platform = ctx.device.platform,
      device = ctx.device,
      context = ctx,
      queue = ctx:queue(),
      buffer = ctx:buffer("float", 4),
      host = cl.host("int", 4),
      program = program,
      kernel = program:kernel "put",
      event = q:marker(),
    }
    if ctx.device.image_support then
      objects.image, objects.sampler = ctx:image { width = 1 }, ctx:sampler()
    end
    if (ctx.device.pipe_max_packet_size or 0) > 0 then objects.pipe = ctx:pipe("int", 1) end
    for kind, object in pairs(objects) do
      assert.equal("userdata", type(object:pointer()))
      assert.is_true(rawequal(object, cl.adopt(kind, object:pointer())), kind)
    end
  end)

  it("of a new buffer leads to zeros", function()
    ctx:buffer("int", { -1, -1 }):release()
    local buffer, queue = ctx:buffer("int", 2), ctx:queue()
    assert.equal(("\0"):rep(8), foreign.read(queue:pointer(), buffer:pointer(), 8))
  end)

  it("of a host array leads to its memory", function()
    local host = cl.host("uchar", { 1, 2, 3 })
    assert.equal("\1\2\3", foreign.peek(host:pointer(), 3))
  end)

  it("of a command's event orders other code's work", function()
    local buffer, theirs = ctx:buffer("uchar", 4), ctx:queue()
    local memory = buffer:pointer()
    local filled = q:fill(buffer, 7)
    assert.equal("\7\7\7\7", foreign.read(theirs:pointer(), memory, 4, filled:pointer()))
  end)

  it("of a user event, or of a command behind one, ends when that does", function()
    local go = ctx:event()
    local marker = q:marker { after = go }
    assert.is_true(foreign.status(go:pointer()) > 0)
    assert.is_true(foreign.status(marker:pointer()) > 0)
    go:complete()
    marker:wait()
    assert.equal(0, foreign.status(go:pointer()))
    assert.equal(0, foreign.status(marker:pointer()))
  end)

  it("of a queue lets finish wait for other code's commands", function()
    local queue, buffer = ctx:queue(), ctx:buffer("uchar", 1 << 16)
    local filled = foreign.fill(queue:pointer(), buffer:pointer(), #buffer, 3)
    queue:finish()
    assert.equal(0, foreign.status(filled))
    foreign.release("event", filled)
  end)

  it("of a kernel lets other code set its arguments", function()
    local put, out = ctx:kernel(SOURCE), ctx:buffer("int", 1)
    local pointer = put:pointer()
    put(1, out, 5)
    foreign.set_int(pointer, 1, 6)
    put(1, out, 5)
    assert.same({ 5 }, out:read())
  end)

  it("of a buffer is adopted with another type as a view of the same memory", function()
    local bytes, go = ctx:buffer("uchar", 4), ctx:event()
    local words = cl.adopt("buffer", bytes:pointer(), "int")
    assert.equal(words, cl.adopt("buffer", bytes:pointer(), "int"))
    ctx:queue():fill(bytes, 1, { after = go })
    assert.same({ nil, "timeout" }, { words:read { timeout = 0.01 } })
    go:complete()
    assert.same({ 0x01010101 }, words:read())
  end)

  it("that several views have is adopted as the one that gave it last", function()
    local floats = ctx:buffer("float", 1)
    local ints = floats:as "int"
    assert.equal(ints, cl.adopt("buffer", ints:pointer()))
    assert.equal(floats, cl.adopt("buffer", floats:pointer()))
  end)

  it("does not exist for a released object or an empty buffer", function()
    local buffer, empty = ctx:buffer("int", 1), ctx:buffer("int", 0)
    buffer:release()
    raises("released", function() return buffer:pointer() end)
    raises("no elements", empty.pointer, empty)
  end)
end)

describe("cl.adopt", function()
  local device = cl.context().device
  local context, ctx

  -- Other code lets go at once, so that only clcore's reference keeps the object.
  local function take(kind, pointer, ...)
    local object = cl.adopt(kind, pointer, ...)
    foreign.release(kind, pointer)
    assert.equal(pointer, object:pointer())
    return object
  end

  setup(function()
    context = foreign.context(device:pointer())
    ctx = take("context", context)
  end)

  it("takes a context and a queue", function()
    assert.equal(device, ctx.device)
    local q = take("queue", foreign.queue(context, device:pointer()))
    assert.equal(ctx, q.context)
    assert.equal(device, q.device)
    local read = q:read(ctx:buffer("int", { 1, 2 }))
    assert.same({ 1, 2 }, read:wait())
    assert.is_number(read.duration)
  end)

  it("takes a buffer with its content, as bytes unless a type is given", function()
    assert.same({ 1, 0, 2, 0 }, take("buffer", foreign.buffer(context, "\1\0\2\0")):read())
    local buffer = take("buffer", foreign.buffer(context, string.pack("hh", 1, 2)), "short")
    assert.same({ 1, 2 }, buffer:read())
    assert.equal(ctx, buffer.context)
  end)

  it("finds the context of an object by itself", function()
    local theirs = foreign.context(device:pointer())
    local buffer = take("buffer", foreign.buffer(theirs, "\9"))
    foreign.release("context", theirs)
    assert.equal(theirs, buffer.context:pointer())
    assert.same({ 9 }, buffer:read())
    raises("context", function() ctx:default_queue():read(buffer) end)
  end)

  it("orders a sub-buffer with its parent", function()
    local skip = ctx:buffer("uchar", 1).alignment
    local parent = foreign.buffer(context, ("\0"):rep(skip + 2))
    local part = take("buffer", foreign.sub_buffer(parent, skip, 2))
    local whole, go = take("buffer", parent), ctx:event()
    ctx:queue():fill(whole, 4, { after = go })
    assert.same({ nil, "timeout" }, { part:read { timeout = 0.01 } })
    go:complete()
    assert.same({ 4, 4 }, part:read())
  end)

  it("gives back only its own reference", function()
    local pointer, q = foreign.buffer(context, "\5"), ctx:queue()
    local buffer = cl.adopt("buffer", pointer)
    q:fill(buffer, 6)
    buffer:release()
    assert.same({ 6 }, cl.adopt("buffer", pointer):read())
    collectgarbage()
    q:finish()
    assert.equal("\6", foreign.read(q:pointer(), pointer, 1))
    foreign.release("buffer", pointer)
  end)

  it("takes an image and a sampler", function()
    if not device.image_support then return pending("the device has no images") end
    local image = take("image", foreign.image(context, 1, 2, "\1\2\3\4\5\6\7\8"))
    assert.equal("image2d<rgba, unsigned_int8>[1 x 2] on " .. device.name, tostring(image))
    assert.same({ 5, 6, 7, 8 }, image:read { origin = { 0, 1 } })
    local sampler = take("sampler", foreign.sampler(context))
    assert.equal("sampler<linear, repeat, normalized> on " .. device.name, tostring(sampler))
  end)

  it("takes a pipe, given the type of its packets", function()
    if (device.pipe_max_packet_size or 0) == 0 then return pending("the device has no pipes") end
    local pointer = foreign.pipe(context, 4, 16)
    raises("type of its packets", cl.adopt, "pipe", pointer)
    raises("packets have 4 bytes", cl.adopt, "pipe", pointer, "long")
    assert.equal(16, take("pipe", pointer, "int").count)
  end)

  it("takes a program and a kernel, and checks their arguments", function()
    local pointer = foreign.program(context, SOURCE, "-cl-kernel-arg-info")
    local kernel = take("kernel", foreign.kernel(pointer, "put"))
    local program, out = take("program", pointer), ctx:buffer("int", 1)
    kernel(1, out, 3)
    assert.same({ 3 }, out:read())
    program.kernels.put(1, out, 4)
    assert.same({ 4 }, out:read())
    raises("argument 2", kernel, 1, out, 1.5)
  end)

  it("takes a kernel with a signature", function()
    local program = foreign.program(context, SOURCE, "")
    local kernel = take("kernel", foreign.kernel(program, "put"), { "global int*", "int" })
    foreign.release("program", program)
    local out = ctx:buffer("int", 1)
    kernel(1, out, 8)
    assert.same({ 8 }, out:read())
  end)

  it("takes a command's event, which its owner has not flushed", function()
    local theirs, buffer = foreign.queue(context, device:pointer()), ctx:buffer("uchar", 2)
    local filled = take("event", foreign.fill(theirs, buffer:pointer(), 2, 9))
    assert.same({ 9, 9 }, buffer:read { after = filled, timeout = 10 })
    assert.is_true(filled:wait())
    foreign.release("queue", theirs)
  end)

  it("takes a user event, which holds up what comes after it", function()
    local pointer, q = foreign.event(context), ctx:queue()
    local event = cl.adopt("event", pointer)
    local read = q:read(ctx:buffer("int", { 1 }), { after = event })
    assert.same({ nil, "timeout" }, { read:wait(0.01) })
    foreign.finish(pointer, 0)
    foreign.release("event", pointer)
    assert.same({ 1 }, read:wait())
    assert.equal("complete", event.status)
  end)

  it("unmaps without waiting for a user event that holds up the map's queue", function()
    if support.simulated() then return pending "the device runs kernels in the caller" end
    local pointer, q, buffer = foreign.event(context), ctx:queue(), ctx:buffer("int", { 1 })
    local host = q:map(buffer):wait()
    host[1] = 7
    local marker = q:marker { after = cl.adopt("event", pointer) }
    host:release()
    local values = ctx:queue():read(buffer):wait(10)
    foreign.finish(pointer, 0)
    foreign.release("event", pointer)
    marker:wait()
    assert.same({ 7 }, values)
  end)

  it("fails what comes after an event that other code fails, and no more", function()
    local pointer, q, buffer = foreign.event(context), ctx:queue(), ctx:buffer("int", { 1 })
    local event = cl.adopt("event", pointer)
    local filled = q:fill(buffer, 2, { after = event })
    foreign.finish(pointer, -1)
    foreign.release("event", pointer)
    assert.has_error(function() filled:wait(10) end)
    assert.equal("failed", event.status)
    assert.same({ 1 }, q:read(buffer):wait(10))
  end)

  it("takes memory, given a type and a count, and uses it in place", function()
    local memory = foreign.memory()
    raises("a type and a count", cl.adopt, "host", memory, "uchar")
    local host = cl.adopt("host", memory, "uchar", 3)
    ctx:buffer("uchar", { 4, 5, 6 }):read { into = host }
    host:release()
    assert.equal("\4\5\6", foreign.peek(memory, 3))
  end)

  it("refuses the mistakes that it can see", function()
    local buffer, theirs = ctx:buffer("uchar", 3), foreign.buffer(context, "abc")
    raises("sampler", cl.adopt, "thing", context)
    raises("light userdata", cl.adopt, "buffer", 1234)
    raises("light userdata", cl.adopt, "buffer", buffer)
    raises("takes no type", cl.adopt, "context", context, "int")
    raises("takes no count", cl.adopt, "buffer", theirs, "uchar", 3)
    raises("of kind 'buffer', not 'queue'", cl.adopt, "queue", buffer:pointer())
    raises("of kind 'context', not 'kernel'", cl.adopt, "kernel", context)
    raises("of kind 'buffer', not 'image'", cl.adopt, "image", theirs)
    raises("not a whole number of int", cl.adopt, "buffer", theirs, "int")
    raises("platforms", cl.adopt, "platform", theirs)
    assert.has_error(function() cl.adopt("buffer", cl.null) end)
    foreign.release("buffer", theirs)
  end)
end)

describe("examples/embed.c", function()
  it("shares a context, a queue, buffers and events with a script, both ways", function()
    local output, status = support.shell(support.program "embed")
    assert.equal(0, status, output)
    assert.equal(
      "Lua sees: 1 4 9 16 25 36 49 64\n"
        .. "C sees: 1 4 9 16 25 36 49 64\n"
        .. "C's own buffer: -1 -2 -3 -4 -5 -6 -7 -8\n",
      output
    )
  end)
end)
