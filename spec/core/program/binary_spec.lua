local cl = require "clcore"
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises = sources.raises

local ctx = cl.context()

local source = [[
  typedef float real;
  typedef struct { real by[2]; } Step;
  kernel void add(Step step, global real *x) { x[get_global_id(0)] += step.by[1]; }]]

local function added(kernel, step)
  local x = ctx:buffer("float", { 1, 2 })
  kernel(2, step or { by = { 0, 10 } }, x)
  return x:read()
end

describe("program.binary", function()
  local binary
  setup(function() binary = ctx:program(source).binary end)

  it("builds again, with its signatures", function()
    local program = ctx:program { binary = binary }
    assert.same({ 11, 12 }, added(program.kernels.add))
    assert.equal("step", program.kernels.add.args[1].name)
    raises(function() program.kernels.add(1, { by = { 0, 0 } }, ctx:buffer("int", 1)) end, "float")
    assert.same({ 11, 12 }, added(ctx:kernel { binary = program.binary }))
  end)

  it("can be read in a task", function()
    local fetched = cl.run(function() return ctx:program(source).binary end)
    assert.same({ 11, 12 }, added(ctx:kernel { binary = fetched }))
  end)

  local fixed = [[
    kernel __attribute__((reqd_work_group_size(2, 1, 1))) void spin(global uint *x, int turns) {
      for (int i = 0; i < turns; i++) x[get_global_id(0)] += x[get_global_id(0)] % 7 + 1;
    }]]

  local function read_while_running(program)
    local x = ctx:buffer("uint", 2)
    program.kernels.spin({ 2, group = { 2 } }, x, 0)
    x:read()
    local on_cpu = ctx.device.type == "cpu" and not support.simulated()
    for _ = 1, 40 do
      program.kernels.spin({ 2, group = { 2 } }, x, on_cpu and 2e6 or 100)
    end
    ctx:default_queue():flush()
    assert.is_true(program.binary_sizes[1] > 0)
    local again = ctx:kernel { binary = program.binary }
    x:fill(0)
    again({ 2, group = { 2 } }, x, 2)
    assert.same({ 3, 3 }, x:read())
  end

  it(
    "can be read while a kernel of a fixed group size runs",
    function() read_while_running(ctx:program(fixed, { cache = false })) end
  )

  it("can be read while such a kernel runs, of a linked program", function()
    if host.lacks.linking then return pending(host.lacks.linking) end
    read_while_running(ctx:link { ctx:compile(fixed .. " void linked(void) {}") })
  end)

  it("has the documented header", function() assert.equal(binary, sources.seal(binary:sub(25))) end)

  it("reads a sample of version 1", function()
    local header = "\x89clcore\n\1\0\0\0\xF2\x6D\xBE\xAC\x1D\x01\x00\x00\x00\x00\x00\x00"
    local body = string.pack("<I8 s8 s8", 0, "-cl-kernel-arg-info", "")
      .. string.pack("<I8 s8 I8 I8 I8", 1, "Step", 8, 4, 1)
      .. string.pack("<s8 I8 I8 I8 I8", "by", 55, 0, 1, 2)
      .. string.pack("<I8 s8 I8 I8", 1, "add", 0, 1)
      .. string.pack("<s8 s8 I8 I8 I8 I8 I8", "step", "Step", 0, 67, 0, 0, 0x11A3)
      .. string.pack("<I8 s8 s8", 1, "Abacus (driver 1, OpenCL 1.2)", "code")
    raises(function() ctx:program { binary = header .. body } end, "built for Abacus")
  end)

  it("is refused when it is damaged", function()
    local function flipped(at)
      return binary:sub(1, at - 1) .. string.char(binary:byte(at) ~ 1) .. binary:sub(at + 1)
    end
    for _, case in ipairs {
      { binary:sub(1, -2), "cut short" },
      { binary:sub(1, 12), "cut short" },
      { binary .. "\n", "too long" },
      { flipped(#binary // 2), "checksum" },
      { flipped(10), "version 257" },
      { flipped(1), "program.binary" },
      { "", "empty" },
    } do
      raises(function() ctx:program { binary = case[1] } end, case[2])
    end
  end)
end)

describe("a driver's own binary", function()
  it("runs with a given signature", function()
    local binaries = ctx:program(source).binaries
    assert.equal(#ctx.devices, #binaries)
    local kernel = ctx:kernel({ binaries = binaries }, {
      types = { cl.struct("Step", "float by[2];") },
      signature = { "Step", "global float *x" },
    })
    assert.same({ 11, 12 }, added(kernel))
    raises(function() kernel(1, { by = { 0, 0 } }, 7) end, "argument 2")
  end)

  it("is not mixed up with program.binary", function()
    local program = ctx:program(source)
    raises(function() ctx:program { binaries = { program.binary } } end, "{ binary = ... }")
    raises(function() ctx:program { binary = program.binaries[1] } end, "binaries")
    raises(function() ctx:program { binaries = {} } end, "one binary for each")
  end)
end)

describe("a given signature", function()
  local program
  setup(function() program = ctx:program(sources.add) end)

  it("may be spelt as in the source", function()
    local kernel = program:kernel("add", { "const float a", "__global float * restrict x" })
    assert.equal("x", kernel.args[2].name)
    assert.equal("uint", program:kernel("add", { "unsigned int", "global void*" }).args[1].type)
  end)

  it("is what a parameter asks for, if its type cannot be told", function()
    local typed =
      ctx:program("typedef struct { int n; } by; kernel void k(by x) {}", { cache = false })
    local ok, kernel = pcall(
      function() return ctx:program({ binaries = typed.binaries }):kernel "k" end
    )
    assert.matches("signature", ok and select(2, pcall(kernel, 1, { n = 1 })) or kernel)
  end)

  it("is checked", function()
    for message, signature in pairs {
      ["has 2 parameters"] = { "float" },
      ["unknown type 'real'"] = { "real", "global float*" },
      ["needs 'global'"] = { "float", "float*" },
      ["needs a '*'"] = { "float", "global float" },
      ["cannot be void"] = { "void", "global float*" },
      ["unexpected '*'"] = { "float", "global float**" },
      ["does not fit"] = { "float", "long" },
      ["must be a string"] = { "float", 4 },
    } do
      raises(function() program:kernel("add", signature) end, message)
    end
  end)
end)

describe("SPIR-V", function()
  local il = sources.spirv()

  if host.lacks.newer_calls then
    it("is refused by a loader that lacks it", function()
      raises(function() ctx:program { il = il } end, "lacks clCreateProgramWithIL")
    end)
    return pending(host.lacks.newer_calls)
  end

  it("runs, or is refused by a device that lacks it", function()
    local options = { signature = { "global uint*", "uint" } }
    if not tostring(ctx.device.il_version):find "SPIR%-V" then
      raises(function() ctx:kernel({ il = il }, options) end, "does not support SPIR-V")
      return
    end
    local out = ctx:buffer("uint", 1)
    ctx:kernel({ il = il }, options)(1, out, 42)
    assert.same({ 42 }, out:read())
  end)

  it("is refused wherever it is cut short", function()
    for length = 4, #il - 1 do
      raises(function() ctx:program { il = il:sub(1, length) } end, "cut short")
    end
    raises(function() ctx:program { il = sources.add } end, "not SPIR-V")
  end)
end)
