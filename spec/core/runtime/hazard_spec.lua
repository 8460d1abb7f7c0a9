-- Calls that crash or mislead some driver if they reach it. Each is refused, on every driver.
local cl = require "clcore"
local support = require "spec.support"

local raises = support.raises
local ctx, other = cl.default(), cl.context()
local queue = ctx:default_queue()
local Pair = cl.struct("Pair", "int a; int b;")
local kernels = ctx:program(
  [[
  kernel void mark(global int *x) { x[get_global_id(0)] = 1; }
  kernel void sum(global int *x, Pair pair) { x[0] = pair.a + pair.b; }
  kernel void measure(global int *x, read_only image2d_t image) { x[0] = get_image_width(image); }
  kernel void borrow(global int *x, local int *spare) { spare[0] = 1; x[0] = spare[0]; }]],
  { types = { Pair } }
).kernels

describe("clcore refuses", function()
  local x
  before_each(function() x = ctx:buffer("int", { 5, 6, 7, 8 }) end)
  after_each(function() assert.same({ 5, 6, 7, 8 }, x:read()) end)

  it("a number, a pointer or a host array for a buffer", function()
    for _, value in ipairs { 7, x:pointer(), cl.host("int", 4) } do
      raises("needs a buffer of int", kernels.mark, 4, value)
    end
  end)

  it("a buffer for an image, and an image for a buffer", function()
    raises("needs an image", kernels.measure, 1, x, x)
    raises("needs a buffer", kernels.mark, 4, ctx:image { width = 2, height = 2 })
  end)

  it("more local memory than there is, as an argument", function()
    raises("local_mem_size", kernels.borrow, 1, x, ctx.device.local_mem_size // 4 + 1)
    raises("local", kernels.borrow, 1, x, 1 << 62)
  end)

  it("more local memory than there is, declared in the kernel", function()
    local source = [=[
      kernel void hoard(global int *x) {
        local int spare[COUNT];
        spare[x[0]] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        x[0] = spare[x[1]];
      }]=]
    local function hoard(count) return ctx:kernel(source, { defines = { COUNT = count } }) end
    if hoard(64):info().local_mem_size == 0 then
      return pending "the driver does not report the local memory that a kernel declares"
    end
    -- NVIDIA's compiler refuses it before clcore can.
    local _, message = pcall(function() hoard(ctx.device.local_mem_size)(1, x) end)
    assert.truthy(message:find "local_mem_size" or message:find "CL_BUILD_PROGRAM_FAILURE", message)
  end)

  it("a group that is empty, too large, or does not divide the range", function()
    raises("group size", kernels.mark, { 4, group = 0 }, x)
    raises("group size", kernels.mark, { 1 << 20, group = 1 << 20 }, x)
    raises("does not divide", kernels.mark, { 4, group = 3 }, x)
  end)

  it("a short struct", function()
    raises("missing the field 'b'", kernels.sum, 1, x, { a = 1 })
    raises("needs a Pair", kernels.sum, 1, x, "\1\0\0\0")
  end)

  it("another context's buffer, event, kernel and queue", function()
    local foreign = other:buffer("int", 4)
    raises("another context", kernels.mark, 4, foreign)
    raises("another context", queue.copy, queue, foreign, x)
    raises("another context", queue.fill, queue, x, 0, { after = other:event() })
    raises("another context", queue.run, other:queue(), kernels.mark, 4, foreign)
    raises("another context", ctx.set_default_queue, ctx, other:queue())
  end)

  it("an offset that wraps round", function()
    for _, offset in ipairs { 1 << 62, (1 << 62) + 1, math.maxinteger } do
      raises("past the end", x.write, x, { 1 }, { offset = offset })
      raises("past the end", x.read, x, { offset = 1, count = offset })
      raises("past the end", queue.copy, queue, x, x, { dst_offset = offset, count = 1 })
      raises("past the end", x.region, x, offset, offset)
    end
    raises("overflows", kernels.mark, { 4, offset = math.maxinteger }, x)
    raises("overflows", kernels.mark, { 1 << 32, 1 << 32 }, x)
  end)

  it("a region that the device cannot align", function()
    if x.alignment == 1 then return pending "the device aligns regions to any element" end
    raises("alignment", x.region, x, 1, 2)
  end)

  it("a launch on a mapped buffer, and the use of a mapping once it has ended", function()
    local mapped = x:map()
    raises("mapped", kernels.mark, 4, x)
    mapped:release()
    mapped:release()
    raises("released", function() mapped[1] = 0 end)
  end)
end)

describe("a transfer of no elements", function()
  it("succeeds on every driver", function()
    for _, buffer in ipairs { ctx:buffer("int", 0), ctx:buffer("int", 4) } do
      local events = {
        queue:read(buffer, { count = 0 }),
        queue:write(buffer, {}),
        queue:fill(buffer, 1, { count = 0 }),
        queue:copy(buffer, buffer, { count = 0 }),
        queue:run(kernels.mark, 0, buffer),
      }
      assert.same({ {}, true, true, true, true }, cl.wait_all(events))
      local mapped <close> = buffer:map { count = 0 }
      assert.equal(0, #mapped)
    end
  end)
end)

describe("a call that is newer than the driver", function()
  it("is not made: a property is nil, and a feature raises", function()
    local output = require("spec.support.child").run [[
      require("shim").play "OpenCL 1.2"
      local ctx = require("clcore").context()
      local kernel = ctx:kernel "kernel void nothing() {}"
      assert(kernel:clone():info() and ctx.device:info() and ctx:queue():info())
      assert(not pcall(ctx.svm, ctx, "int", 1) and not pcall(ctx.pipe, ctx, "int", 1))
      print(ctx.device.svm_capabilities, ctx.device.max_num_sub_groups)]]
    assert.equal("nil\tnil\n", output)
  end)
end)
