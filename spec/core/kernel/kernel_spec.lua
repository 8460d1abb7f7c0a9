local cl = require "clcore"
local support = require "spec.support"
local raises = support.raises

local ctx = cl.context()
local q = ctx:queue()
local kernels = ctx:program([[
  kernel void add(float a, float b, global float *out) { *out = a + b; }
  kernel void narrow(uchar a, short3 b, ulong c, global long *out) {
    out[0] = a; out[1] = b.z; out[2] = c;
  }
  kernel void place(global int *out) {
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    size_t at = (get_global_id(2) * get_global_size(1) + y) * get_global_size(0) + x;
    out[at] = get_global_id(0) + 10 * get_global_id(1) + 100 * get_global_id(2);
  }
  kernel void reverse(global int *x, local int *spare) {
    size_t i = get_local_id(0);
    spare[i] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = spare[get_local_size(0) - 1 - i];
  }
  kernel void first(constant float4 *x, global void *any, global float *out) {
    *out = any ? x[0].w : -1;
  }
  kernel void triple(global float3 *x) { x[0] *= 3; }
  kernel void count(global int *x) { *x += 1; }
  kernel __attribute__((reqd_work_group_size(2, 1, 1))) void paired(global int *x) {
    x[get_global_id(0)] = get_local_id(0);
  }
]]).kernels

describe("a kernel", function()
  it("describes itself", function()
    local first = kernels.first
    assert.equal("first", first.name)
    assert.equal(
      "kernel first(constant float4 *x, global void *any, global float *out)",
      tostring(first)
    )
    assert.same(
      { "x", "float4*", "constant" },
      { first.args[1].name, first.args[1].type, first.args[1].address }
    )
    assert.equal("private", kernels.add.args[1].address)
    assert.equal(3, first.num_args)
    assert.is_true(first.work_group_size >= 1)
    assert.same({ 2, 1, 1 }, kernels.paired.compile_work_group_size)
  end)

  it("converts numbers by its signature", function()
    local out = ctx:buffer("float", 1)
    kernels.add(1, 2, 1.5, out)
    assert.same({ 3.5 }, out:read())
    local wide = ctx:buffer("long", 3)
    kernels.narrow(1, 255.0, { 1, 2, -3 }, -1, wide)
    assert.same({ 255, -3, -1 }, wide:read())
  end)

  it("names itself and the parameter in an error", function()
    local out, wide = ctx:buffer("float", 1), ctx:buffer("long", 3)
    raises(
      "add: argument 3 (global float *out) needs a buffer of float, got the number 7",
      kernels.add,
      1,
      1,
      2,
      7
    )
    raises("needs a buffer of float, got a buffer of long", kernels.add, 1, 1, 2, wide)
    raises(
      "narrow: argument 1 (uchar a) needs a uchar",
      kernels.narrow,
      1,
      300,
      { 1, 2, 3 },
      0,
      wide
    )
    raises("add: argument 3 (global float *out) is missing", kernels.add, 1, 1, 2)
    raises("add: too many arguments", kernels.add, 1, 1, 2, out, 4)
    raises(
      "argument 3 (global float *out) needs a buffer of float, got nil",
      kernels.add,
      1,
      1,
      2,
      nil
    )
    raises("argument 1 (float a) needs a float, got a buffer", kernels.add, 1, out, 2, out)
    raises("the range comes first", kernels.add)
    out:release()
    raises("released", kernels.add, 1, 1, 2, out)
  end)

  it("matches a scalar with its vectors, a 3-vector with itself, and anything with void", function()
    local out = ctx:buffer("float", 1)
    kernels.first(1, ctx:buffer("float", { 1, 2, 3, 4 }), ctx:buffer("char", 1), out)
    assert.same({ 4 }, out:read())
    kernels.first(1, ctx:buffer("float2", 2), cl.null, out)
    assert.same({ -1 }, out:read())
    raises("does not divide evenly", kernels.first, 1, ctx:buffer("float", 5), cl.null, out)
    raises("got a buffer of float3", kernels.first, 1, ctx:buffer("float3", 1), cl.null, out)
    raises("got a buffer of float4", kernels.triple, 1, ctx:buffer("float4", 1))
  end)

  it("runs over one to three dimensions, with offsets", function()
    local out = ctx:buffer("int", 8)
    kernels.place({ 2, 2, 2 }, out)
    assert.same({ 0, 1, 10, 11, 100, 101, 110, 111 }, out:read())
    kernels.place({ 2, 2, offset = { 3, 4 }, group = { 2, 1 } }, out)
    assert.same({ 43, 44, 53, 54 }, out:read { count = 4 })
  end)

  it("does nothing over an empty range", function()
    local x = ctx:buffer("int", 1)
    kernels.count(0, x)
    assert.is_true(q:run(kernels.count, { 4, 0 }, x):wait())
    assert.same({ 0 }, x:read())
  end)

  it("refuses a bad range", function()
    local x = ctx:buffer("int", 8)
    for text, range in pairs {
      ["does not divide"] = { 7, group = 2 },
      ["from 1 to"] = { 8, group = 0 },
      ["group must have the range's 2 dimensions"] = { 2, 2, group = 2 },
      ["one to three sizes"] = { 1, 1, 1, 1 },
      ["whole number"] = 1.5,
      ["not negative"] = { -1 },
      ["overflows"] = { 1 << 40, 1 << 40 },
      ["size overflows"] = { 8, offset = math.maxinteger },
      ["unknown option 'local_size'"] = { 8, local_size = 2 },
    } do
      raises(text, kernels.place, range, x)
    end
    local most = ctx.device.max_work_item_sizes[1]
    raises("work_group_size", kernels.place, { most, 64, group = { most, 64 } }, x)
  end)

  it("uses the group that its source requires", function()
    local x = ctx:buffer("int", 4)
    kernels.paired(4, x)
    assert.same({ 0, 1, 0, 1 }, x:read())
    raises("requires a group of { 2, 1, 1 }", kernels.paired, { 4, group = 4 }, x)
  end)

  it("takes a count for local memory, up to what the device has", function()
    local x = ctx:buffer("int", { 1, 2, 3, 4, 5, 6 })
    kernels.reverse({ 6, group = 3 }, x, 3)
    assert.same({ 3, 2, 1, 6, 5, 4 }, x:read())
    raises("local_mem_size", kernels.reverse, { 6, group = 3 }, x, ctx.device.local_mem_size)
    raises("count of elements", kernels.reverse, { 6, group = 3 }, x, x)
  end)

  it("notices a new buffer in the place of a released one", function()
    for i = 1, 20 do
      local x <close> = ctx:buffer("int", { i })
      kernels.count(1, x)
      assert.same({ i + 1 }, x:read())
    end
  end)

  it("keeps the arguments of a launch that is held back", function()
    local gate, a, b = ctx:event(), ctx:buffer("float", 1), ctx:buffer("float", 1)
    q:run(kernels.add, { 1, after = gate }, 1, 2, a)
    kernels.add(1, 10, 20, b)
    assert.same({ 30 }, b:read())
    gate:complete()
    assert.same({ 3 }, a:read())
  end)

  it("is ordered, when called, with other queues' commands on its buffers", function()
    local gate, x = ctx:event(), ctx:buffer("int", 1)
    q:fill(x, 10, { after = gate })
    kernels.count(1, x)
    gate:complete()
    assert.same({ 11 }, x:read())
  end)

  it("has the next wait on its queue report a call that failed", function()
    local gate, x = ctx:event(), ctx:buffer("int", 1)
    kernels.count({ 1, after = gate }, x)
    gate:fail()
    raises("an earlier command on the queue failed", x.read, x)
    assert.same({ 0 }, x:read())
  end)

  it("makes no garbage when it is called, however far it runs ahead", function()
    local count, x, range = kernels.count, ctx:buffer("int", 1), { 1, group = { 1 } }
    local function burst()
      for _ = 1, 4000 do
        count(1, x)
        count(range, x)
      end
    end
    burst()
    collectgarbage "stop"
    local before = collectgarbage "count"
    burst()
    local grown = collectgarbage "count" - before
    collectgarbage "restart"
    assert.same({ 16000 }, x:read())
    assert.is_true(grown < 1, grown) -- KiB: a wait may grow the stack, but a launch takes nothing
  end)

  it("can be cloned", function()
    local x, clone = ctx:buffer("int", 1), kernels.count:clone()
    assert.not_equal(kernels.count, clone)
    clone(1, x)
    assert.same({ 1 }, x:read())
  end)
end)

describe("a queue", function()
  it("is the default until it is replaced or released", function()
    local own = cl.context()
    local first = own:default_queue()
    assert.equal(first, own:default_queue(own.device))
    assert.same({ own, own.device }, { first.context, first.device })
    own:set_default_queue(own:queue { profiling = true })
    collectgarbage()
    assert.is_true(own:default_queue().properties.profiling_enable)
    own:default_queue():release()
    assert.is_false(own:default_queue().profiling)
  end)

  it("times its commands if it has profiling", function()
    local x = ctx:buffer("int", 1)
    local timed, plain = ctx:queue({ profiling = true }):run(kernels.count, 1, x), q:marker()
    cl.wait_all { timed, plain }
    local times = timed.profile
    assert.is_true(times.queued <= times.submitted and times.submitted <= times.started)
    assert.near((times.ended - times.started) * 1e-9, timed.duration, 1e-12)
    assert.equal("ndrange_kernel", timed.command_type)
    assert.is_nil(plain.duration)
    assert.same({ "marker", "complete" }, { plain.command_type, plain.command_execution_status })
  end)

  it("lets commands pass a waiting one if it is out of order, but not a barrier", function()
    if not ctx.device.queue_properties.out_of_order_exec_mode_enable then
      pending "the device has no out-of-order queues"
    end
    local any, gate = ctx:queue { out_of_order = true }, ctx:event()
    local a, b = ctx:buffer("int", { 0 }), ctx:buffer("int", { 0 })
    any:fill(a, 1, { after = gate })
    assert.is_true(any:fill(b, 2):wait())
    local marker = any:marker()
    any:barrier()
    local copied = any:copy(a, b)
    assert.is_false(marker:wait(0.01) or copied:done() or any:done())
    gate:complete()
    assert.is_true(any:finish() and any:done() and marker:done())
    assert.same({ 1 }, b:read())
  end)
end)
