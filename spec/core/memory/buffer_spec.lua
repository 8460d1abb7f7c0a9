local cl = require "clcore"
local support = require "spec.support"
local raises, ramp = support.raises, support.ramp

local ctx = cl.context()
local q = ctx:queue()

describe("the types", function()
  local extremes = {
    char = { -128, 127 },
    uchar = { 0, 255 },
    short = { -32768, 32767 },
    ushort = { 0, 65535 },
    int = { -2147483648, 2147483647 },
    uint = { 0, 4294967295 },
    long = { math.mininteger, math.maxinteger },
    ulong = { 0, -1 },
    half = { -65504, 0.5 },
    float = { -2.0 ^ 127, 0.25 },
    double = { -1e308, 0.1 },
  }

  it("keep their extremes, alone and in every vector", function()
    for name, values in pairs(extremes) do
      assert.same(values, ctx:buffer(name, values):read())
      for _, width in ipairs { 2, 3, 4, 8, 16 } do
        local vector = {}
        for i = 1, width do
          vector[i] = values[i % 2 + 1]
        end
        local buffer = ctx:buffer(name .. width, 3)
        buffer:fill(vector, { offset = 1 })
        assert.same({ vector, vector }, buffer:read { offset = 1 })
        assert.equal(cl.sizeof(name) * (width == 3 and 4 or width), cl.sizeof(name .. width))
      end
    end
  end)

  it("refuse an integer just out of range", function()
    for _, name in ipairs { "char", "uchar", "short", "ushort", "int", "uint" } do
      raises("element 1", ctx.buffer, ctx, name, { extremes[name][1] - 1 })
      raises("out of its range", ctx.buffer, ctx, name, { extremes[name][2] + 1 })
    end
    raises("out of its range", ctx.buffer, ctx, "long", { 2 ^ 63 })
    raises("out of its range", ctx.buffer, ctx, "ulong", { -1.0 })
    assert.same({ math.mininteger }, ctx:buffer("ulong", { 2 ^ 63 }):read())
  end)

  it("convert what keeps its meaning, and name the element that does not", function()
    assert.equal("integer", math.type(ctx:buffer("int", { 2.0 }):read()[1]))
    assert.equal("float", math.type(ctx:buffer("float", { 2 }):read()[1]))
    raises("element 2 needs an int, got the number 1.5", ctx.buffer, ctx, "int", { 1, 1.5 })
    raises('element 1 needs a float, got the string "3"', ctx.buffer, ctx, "float", { "3" })
    raises("element 1 needs an int", ctx.buffer, ctx, "int", { 0 / 0 })
    raises("element 2 component 1", ctx.buffer, ctx, "int2", { { 1, 2 }, { true, 2 } })
    raises("a list of 4 numbers", ctx.buffer, ctx, "float4", { { 1, 2, 3 } })
  end)

  it("round to half, to the nearest even", function()
    local values = { 0.1, 65504, 1e-7, math.huge, 65520, 2049, 2051, 2 ^ -25, -2 ^ -24, 2 ^ -14 }
    assert.same({
      0.0999755859375,
      65504,
      1.1920928955078125e-07,
      math.huge,
      math.huge,
      2048,
      2052,
      0,
      -2 ^ -24,
      2 ^ -14,
    }, ctx:buffer("half", values):read())
  end)

  it("keep every half through a round trip", function()
    local bits = cl.host("ushort", ramp(0x7c00))
    local halves = cl.host("half", bits:read { as = "string" })
    assert.equal(
      halves:read { as = "string" },
      cl.host("half", halves:read()):read { as = "string" }
    )
  end)
end)

describe("a buffer", function()
  it("starts zero-filled, for every queue", function()
    ctx:buffer("int", ramp(1000)):release()
    local buffer = ctx:buffer("int", 1000)
    local other = ctx:queue()
    local written, read = q:write(buffer, { 7 }), other:read(buffer, { offset = 997 })
    written:wait()
    assert.same({ 0, 0, 0 }, read:wait())
    assert.same({ 7, 0 }, buffer:read { count = 2 })
  end)

  it("is made from a list, bytes or a host array", function()
    for _, init in ipairs {
      { 1, 2 },
      table.pack(1, 2),
      string.pack("i4i4", 1, 2),
      cl.host("int2", { { 1, 2 } }),
    } do
      assert.same({ 1, 2 }, q:read(ctx:buffer("int", init, { pinned = true })):wait())
    end
    raises("not a whole number of int", ctx.buffer, ctx, "int", "abc")
    raises("got a host array of float", ctx.buffer, ctx, "int", cl.host("float", 1))
    raises("must be a list", ctx.buffer, ctx, "int", { x = 1 })
    raises("nil", ctx.buffer, ctx, "int", { 1, nil, 3 })
    raises("nil", ctx.buffer, ctx, "int", { 1, 2, [10] = 3 })
    raises("not negative", ctx.buffer, ctx, "int", -1)
  end)

  it("describes itself", function()
    local buffer = ctx:buffer("float4", 1e3, { kernel_access = "read" })
    assert.same(
      { 1000, 1000, 16000, "float4" },
      { #buffer, buffer.count, buffer.nbytes, buffer.type }
    )
    assert.equal(ctx, buffer.context)
    assert.is_true(buffer.flags.read_only)
    assert.equal("buffer<float4>[1000] on " .. ctx.device.name, tostring(buffer))
    raises(":read()", function() return buffer[1] end)
  end)

  it("may be empty", function()
    local empty = ctx:buffer("int", {})
    assert.same({}, empty:read())
    assert.is_true(empty:write {} and empty:fill(1) and q:copy(empty, empty):wait())
    local mapped <close> = empty:map()
    assert.equal(0, #mapped)
  end)

  it("reads as a table, a string, a host array, or into one", function()
    local buffer = ctx:buffer("short", { 1, 2, 3, 4 })
    local event = q:read(buffer, { offset = 1, count = 2 })
    assert.same({ 2, 3 }, event:wait())
    assert.equal(event:wait(), event:wait())
    assert.equal(string.pack("i2", 4), buffer:read { offset = 3, as = "string" })
    assert.same({ 1, 2, 3, 4 }, buffer:read({ as = "host" }):read())
    local into = ctx:host("short", 3)
    assert.equal(into, buffer:read { count = 2, into = into })
    assert.same({ 1, 2, 0 }, into:read())
    raises("too few", buffer.read, buffer, { into = into })
  end)

  it("is left as it was by a bad command", function()
    local buffer = ctx:buffer("int", { 1, 2, 3 })
    raises("element 2", buffer.write, buffer, { 9, 0.5 })
    raises("past the end", buffer.write, buffer, { 9, 9 }, { offset = 2 })
    raises("past the end", buffer.fill, buffer, 9, { offset = math.maxinteger, count = 2 })
    raises("past the end", q.copy, q, buffer, buffer, { dst_offset = 1 })
    raises(
      "unknown option 'ofset' (the options are: offset, after, timeout)",
      buffer.write,
      buffer,
      { 9 },
      { ofset = 1 }
    )
    raises("unknown option 'timeout'", q.fill, q, buffer, 9, { timeout = 1 })
    raises("the value needs an int", buffer.fill, buffer, "9")
    raises("cannot copy a buffer of float", q.copy, q, ctx:buffer("float", 3), buffer)
    assert.same({ 1, 2, 3 }, buffer:read())
  end)

  it("copies an overlap as table.move does", function()
    for _, move in ipairs { { 0, 2, 6 }, { 3, 1, 5 }, { 2, 2, 4 }, { 0, 4, 4 } } do
      local from, to, count = table.unpack(move)
      local buffer = ctx:buffer("int", ramp(8))
      q:copy(buffer, buffer, { src_offset = from, dst_offset = to, count = count })
      assert.same(table.move(ramp(8), from + 1, from + count, to + 1), buffer:read())
    end
  end)

  it("fills with an element of any size", function()
    local Odd = cl.struct("Odd", "int a[3];")
    local buffer = ctx:buffer(Odd, 9)
    local value, zero = { a = { 1, 2, 3 } }, { a = { 0, 0, 0 } }
    ctx
      :queue({ out_of_order = ctx.device.queue_properties.out_of_order_exec_mode_enable })
      :fill(buffer, value, { offset = 1, count = 7 })
    assert.same({ zero, value, value, value, value, value, value, value, zero }, buffer:read())
  end)

  it("is zeroed and filled past 2^31 elements #large", function()
    local count = (1 << 31) + 4099
    if ctx.device.max_mem_alloc_size < count then pending "the device cannot hold 2^31 bytes" end
    for _ = 1, 2 do -- the second is likely to get the memory of the first
      local buffer <close> = ctx:buffer("uchar", count)
      assert.same({ 0, 0, 0, 0, 0 }, buffer:read { offset = count - 5 })
      buffer:fill(7)
      buffer:fill(9, { offset = count - 1 })
      assert.same({ 7, 7, 9 }, buffer:read { offset = count - 3 })
    end
  end)

  it("has regions, also of regions, and other types", function()
    local step = ctx:buffer("int", 1).alignment
    local whole = ctx:buffer("int", ramp(4 * step))
    local inner = whole:region(step, 2 * step):region(step, 2)
    assert.same({ 2 * step + 1, 2 * step + 2 }, inner:read())
    ctx:kernel "kernel void negate(global int *x) { x[get_global_id(0)] *= -1; }"(2, inner)
    assert.same({ 2 * step, -2 * step - 1 }, whole:read { offset = 2 * step - 1, count = 2 })
    assert.same({ { -2 * step - 1, -2 * step - 2 } }, inner:as("int2"):read())
    raises("alignment of " .. step, whole.region, whole, 1, 1)
    raises("past the end", whole.region, whole, step, 4 * step)
    raises("not a whole number of int4", inner.as, inner, "int4")
  end)

  it("comes, in a short form, after every earlier command on its storage", function()
    local whole = ctx:buffer("int", 1024)
    local gate = ctx:event()
    ctx:queue():fill(whole:region(0, 2), 5, { after = gate })
    assert.same({ nil, "timeout" }, { whole:read { timeout = 0.01 } })
    gate:complete()
    assert.same({ 5, 5, 0 }, whole:read { count = 3 })
  end)

  it("does not wait, in a short form, for later commands on other storage", function()
    local buffer, gate, other = ctx:buffer("int", 1), ctx:event(), ctx:queue()
    other:fill(buffer, 3)
    other:marker { after = gate }
    assert.same({ 3 }, buffer:read())
    gate:complete()
  end)
end)

describe("a mapping", function()
  it("shows what is written to it in a read, and in another mapping", function()
    local buffer = ctx:buffer("int", { 1, 2, 3 })
    local mapped <close> = buffer:map { offset = 1 }
    mapped[1] = 99
    assert.same({ 1, 99, 3 }, buffer:read())
    mapped[2] = 98
    local again <close> = buffer:map { access = "read" }
    assert.same({ 1, 99, 98 }, again:read())
    assert.same({ 99, 98 }, mapped:read())
  end)

  local double = ctx:kernel "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"

  it("shows the buffer, and every queue sees what was written once it is released", function()
    local buffer = ctx:buffer("int", { 1, 2, 3 })
    local mapped = q:map(buffer, { offset = 1 }):wait()
    assert.same({ 2, 3 }, mapped:read())
    mapped[2] = 30
    raises("mapped", double, 3, buffer)
    mapped:release()
    assert.same({ 1, 2, 30 }, ctx:queue():read(buffer):wait())
    raises("released", function() return mapped[1] end)
  end)

  it("ends when it is dropped", function()
    local buffer = ctx:buffer("int", { 1 })
    buffer:map()[1] = 4
    double(1, buffer)
    assert.same({ 8 }, buffer:read())
  end)

  it("may be for reading only", function()
    local mapped <close> = ctx:buffer("int", { 1 }):map { access = "read" }
    assert.equal(1, mapped[1])
    raises("reading only", mapped.fill, mapped, 2)
  end)

  it("leaves the buffer unmapped if it fails", function()
    local buffer, gate = ctx:buffer("int", { 1 }), ctx:event()
    local event = q:map(buffer, { after = gate })
    gate:fail()
    raises("failed", event.wait, event)
    double(1, buffer)
    assert.same({ 2 }, buffer:read())
  end)
end)

describe("a host array", function()
  it("is indexed from 1, and gives copies", function()
    local host = cl.host("float2", { { 1, 2 }, { 3, 4 } })
    host[1][1] = 9
    host[2] = { 5, 6 }
    local seen = {}
    for i, vector in ipairs(host) do
      seen[i] = vector
    end
    assert.same({ { 1, 2 }, { 5, 6 } }, seen)
    assert.same({ 2, 2, 16, "float2" }, { #host, host.count, host.nbytes, host.type })
    assert.is_nil(host[0] or host[3] or host[1.5])
    raises("from 1 to 2", function() host[3] = { 0, 0 } end)
  end)

  it("reads, writes and fills, and a bad value changes nothing", function()
    local host = ctx:host("uchar", 5)
    host:fill(7, { offset = 1, count = 3 })
    host:write("\1\2", { offset = 3 })
    raises("element 2", host.write, host, { 9, 300 })
    raises("past the end", host.write, host, { 1, 2 }, { offset = 4 })
    assert.same({ 0, 7, 7, 1, 2 }, host:read())
    assert.equal("\7\1", host:read { offset = 2, count = 2, as = "string" })
  end)

  it("is guarded while a transfer uses it", function()
    local buffer, gate = ctx:buffer("int", 1), ctx:event()
    local source, target = cl.host("int", { 5 }), cl.host("int", 1)
    q:write(buffer, source, { after = gate })
    local read = q:read(buffer, { into = target })
    assert.equal(5, source[1])
    raises("pending transfer", source.fill, source, 6)
    raises("pending transfer", target.read, target)
    gate:complete()
    read:wait()
    source[1] = 6
    assert.equal(5, target[1])
  end)

  it("can be a buffer's memory, with changes seen both ways", function()
    local double = ctx:kernel "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
    local host = cl.host("int", { 1, 2 })
    local buffer = ctx:buffer("int", host, { share = true })
    q:run(double, 2, buffer):wait()
    assert.same({ 2, 4 }, host:read())
    host[1] = 10
    q:run(double, 2, buffer):wait()
    assert.same({ 20, 8 }, buffer:read())
    buffer:release()
    assert.same({ 20, 8 }, host:read())
    raises("share needs a host array", ctx.buffer, ctx, "int", 2, { share = true })
  end)
end)

describe("shared virtual memory", function()
  it("is used like a buffer, and can hold pointers into itself", function()
    local lack = require("spec.support.host").lacks.newer_calls
    if lack then
      raises("only the functions of OpenCL 1.2, and lacks clSVMAlloc", ctx.svm, ctx, "int", 1)
      pending(lack)
    end
    if not next(ctx.device.svm_capabilities or {}) then
      raises("no shared virtual memory", ctx.svm, ctx, "int", 1)
      pending "the device has no SVM"
    end
    local program = ctx:program [[
      kernel void point(global ulong *x) { x[0] = (ulong)&x[2]; }
      kernel void follow(global ulong *x) { x[1] = *(global ulong *)x[0]; }]]
    local memory = ctx:svm("ulong", { 0, 0, 42 })
    program.kernels.point(1, memory)
    program.kernels.follow(1, memory)
    local copy = ctx:buffer("ulong", 3)
    q:copy(memory, copy, { after = ctx:default_queue():marker() })
    assert.same({ 42, 42 }, copy:read { offset = 1 })
    assert.is_true(memory.uses_svm_pointer)
    assert.same({ 0, 0 }, ctx:svm("int", 2):read())
  end)
end)
