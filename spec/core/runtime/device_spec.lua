local cl = require "clcore"
local support = require "spec.support"
local raises = support.raises

local device = cl.devices()[1]

describe("the module", function()
  it("sets no global, loads no driver, and may be required again", function()
    local output, status = support.script [[
      local before = {}
      for name in pairs(_G) do before[name] = true end
      local first = require "clcore"
      package.loaded.clcore = nil
      assert(require("clcore").clock() >= first.clock() - 1)
      for name in pairs(_G) do assert(before[name], name) end
      local maps = require("spec.support.usage").maps()
      assert(not maps:find "libpocl" and not maps:find "oclgrind" and not maps:find "libintelocl")
      print(first.version)]]
    assert.equal(0, status, output)
    assert.matches("^%d+%.%d+%.%d+\n$", output)
  end)

  it("names OpenCL's errors", function()
    assert.equal("CL_OUT_OF_RESOURCES", cl.error_name(-5))
    assert.equal("CL_SUCCESS", cl.error_name(0))
    assert.is_nil(cl.error_name(-12345))
    raises("whole number", cl.error_name, "-5")
  end)

  it("raises at the caller's line", function()
    local function mistake() cl.sizeof "real" end
    local line = debug.getinfo(mistake, "S").linedefined
    raises("device_spec.lua:" .. line .. ": sizeof: unknown type 'real'", mistake)
  end)

  it("refuses a surplus argument", function() raises("too many arguments", cl.platforms, 1) end)
end)

describe("the devices", function()
  it("are listed best first, each under its platform", function()
    assert.is_true(cl.available())
    local seen_cpu = false
    for i, each in ipairs(cl.devices {}) do
      assert.equal(i, each.index)
      assert.is_false(seen_cpu and each.type == "gpu")
      seen_cpu = seen_cpu or each.type == "cpu"
      local siblings = {}
      for _, sibling in ipairs(each.platform.devices) do
        siblings[sibling] = true
      end
      assert.is_true(siblings[each])
    end
    assert.equal(device, cl.context().device)
  end)

  it("are found by type, name, vendor, platform, extension and index", function()
    for _, filter in ipairs {
      device.type,
      device.type:upper(),
      device.name:sub(2, -2):upper(),
      device.index,
      { type = device.type, vendor = device.vendor:lower() },
      { name = device.name, platform = device.platform.name },
      { platform = device.platform },
      { extension = next(device.extensions), name = device.name },
      { uuid = device.uuid, name = device.name },
    } do
      assert.equal(device, cl.devices(filter)[1])
    end
    for _, filter in ipairs { "no such thing", 0, 99, { extension = "cl_khr" }, { uuid = "" } } do
      assert.same({}, cl.devices(filter))
    end
  end)

  it("are listed by the error when none matches", function()
    raises(device.name, cl.context, "no such thing")
    raises("unknown option 'nmae' (the options are: type, name,", cl.devices, { nmae = "x" })
    raises('type must be "gpu", "cpu"', cl.devices, { type = "fpga" })
  end)

  it("are filtered by CLCORE_DEVICE when no filter is given", function()
    local script = [[
      local cl = require "clcore"
      print(#cl.devices(), #cl.devices {} > 0, select(2, pcall(cl.context)))]]
    assert.matches(
      "^0\ttrue\t.*no device matches CLCORE_DEVICE=nil",
      (support.script(script, { CLCORE_DEVICE = "nil" }))
    )
    assert.equal(
      "1\ttrue\tcontext on " .. device.name .. "\n",
      (support.script(script, { CLCORE_DEVICE = device.index }))
    )
  end)
end)

describe("a device", function()
  it("has OpenCL's queries as properties", function()
    assert.equal("integer", math.type(device.max_compute_units))
    assert.is_true(device.available)
    assert.is_true(device.single_fp_config.inf_nan)
    assert.is_true(device.execution_capabilities.kernel)
    assert.is_true(device.extensions.cl_khr_byte_addressable_store)
    assert.equal(device.max_work_item_dimensions, #device.max_work_item_sizes)
    assert.matches("^OpenCL %d", device.version)
    assert.is_string(device.driver_version)
    assert.is_truthy(({ ["local"] = true, global = true })[device.local_mem_type])
    assert.is_nil(device.parent_device)
    assert.is_nil(device.no_such_property)
  end)

  it("gives nil for the queries of a later OpenCL", function()
    if device.version:match "^OpenCL 3" then
      assert.matches("^3%.%d+%.%d+$", device.numeric_version)
      assert.is_true(device.opencl_c_all_versions["1.2.0"])
      assert.matches("^%d", device.extensions_with_version.cl_khr_byte_addressable_store)
    else
      assert.is_nil(device.numeric_version)
    end
  end)

  it("gives them all in info(), which prints aligned", function()
    local info = device:info()
    assert.equal(device.name, info.name)
    assert.equal(device.platform, info.platform)
    local text = "\n" .. tostring(info)
    assert.equal(#text:match "\n(name +)", #text:match "\n(max_compute_units +)")
  end)

  it(
    "prints with its memory and version",
    function() assert.matches("%d GiB, OpenCL %d%.%d", tostring(device)) end
  )

  it("has a UUID if its driver has", function()
    if device.extensions.cl_khr_device_uuid then
      assert.matches("^%x+%-%x+%-%x+%-%x+%-%x+$", device.uuid)
    else
      assert.is_nil(device.uuid)
    end
  end)

  it("finds its platform's extension functions", function()
    if package.config:find "^\\" then return pending "Wine passes on no extension functions" end
    assert.is_nil(device.platform:extension "clNoSuchFunctionKHR")
    if support.simulated() then pending "Oclgrind has no extension functions" end
    local found = false
    local known = { "clIcdGetPlatformIDsKHR", "clCreateBufferNV", "clCreateProgramWithILKHR" }
    for _, name in ipairs(known) do
      found = found or type(device.platform:extension(name)) == "userdata"
    end
    assert.is_true(found)
  end)
end)

describe("partitioning", function()
  local divisible = device.partition_properties.equally and device.max_compute_units > 1

  it("gives sub-devices that run kernels after their handles are gone", function()
    if not divisible then
      raises("partition", device.partition, device, { equally = 1 })
      pending "the device has no sub-devices"
    end
    local parts = device:partition { equally = 1 }
    assert.equal(device.max_compute_units, #parts)
    assert.equal(device, parts[1].parent_device)
    assert.equal(1, parts[1].max_compute_units)
    assert.is_nil(parts[1].index)

    local ctx = cl.context(device:partition { counts = { 1, 1 } })
    collectgarbage()
    local add = ctx:kernel "kernel void add(global int *x) { x[get_global_id(0)] += 1; }"
    local buffer = ctx:buffer("int", 4)
    local first, second = ctx:default_queue(ctx.devices[1]), ctx:default_queue(ctx.devices[2])
    assert.not_equal(first, second)
    second:run(add, { 4, after = first:run(add, 4, buffer) }, buffer)
    assert.same({ 2, 2, 2, 2 }, buffer:read())
  end)

  it("gives sub-devices that hold images, but on PoCL, which would crash", function()
    if not (divisible and device.image_support) then
      pending "the device has no sub-devices with images"
    end
    local ctx = cl.context(device:partition({ counts = { 1 } })[1])
    local options = { width = 2, order = "rgba", type = "unsigned_int8" }
    if device.platform.name:find "Portable Computing Language" then
      return raises("use the whole device", ctx.image, ctx, options)
    end
    assert.same({ 0, 0, 0, 0, 0, 0, 0, 0 }, ctx:image(options):read())
  end)

  it("refuses what cannot be done", function()
    raises("exactly one of", device.partition, device, {})
    raises("compute units", device.partition, device, { equally = 0 })
    raises("compute units", device.partition, device, { counts = { device.max_compute_units, 1 } })
    raises("affinity must be", device.partition, device, { affinity = "l9" })
  end)
end)

describe("a context", function()
  it("is made on a device, a list or a filter", function()
    for _, what in ipairs { device, { device }, device.index, { name = device.name } } do
      local ctx <close> = cl.context(what)
      assert.same({ device }, ctx.devices)
      assert.equal(1, ctx.num_devices)
    end
    raises("are the same", cl.context, { device, device })
    raises("needs a device, got the number 2", cl.context, { device, 2 })
    raises("on_error must be a function", cl.context, nil, { on_error = 1 })
  end)

  it("is shared by default, replaced on request, and made again once released", function()
    local first = cl.default()
    assert.equal(first, cl.default())
    local other = cl.context()
    cl.default(other)
    assert.equal(other, cl.default())
    other:release()
    assert.same({ 0 }, cl.default():buffer("int", 1):read())
  end)

  it("refuses the objects of another", function()
    local a, b = cl.context(), cl.context()
    local q, buffer = a:queue(), b:buffer("int", 1)
    local kernel = a:kernel "kernel void one(global int *x) { *x = 1; }"
    raises("another context", q.read, q, buffer)
    raises("another context", q.copy, q, a:buffer("int", 1), buffer)
    raises("another context", q.marker, q, { after = b:queue():marker() })
    raises("argument 1 (global int *x) belongs to another context", kernel, 1, buffer)
    raises("another context", q.run, b:queue(), kernel, 1, buffer)
    raises("another context", b.set_default_queue, b, q)
  end)

  it("moves data between its devices", function()
    if device.platform.name ~= "Portable Computing Language" then
      pending "only PoCL can be asked for two devices"
    end
    local output, status = support.script(
      [[
      local cl = require "clcore"
      local ctx = cl.context(cl.devices "pocl")
      local add = ctx:kernel "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }"
      local buffer = ctx:buffer("int", { 1, 2 })
      local done
      for i, device in ipairs(ctx.devices) do
        local q = ctx:default_queue(device)
        assert(q.device == device)
        done = q:run(add, { 2, after = done }, buffer, 10 ^ i)
      end
      print(table.unpack(buffer:read()))]],
      { POCL_DEVICES = device.name:match "^pthread" and "pthread pthread" or "cpu cpu" }
    )
    assert.equal(0, status, output)
    assert.equal("111\t112\n", output)
  end)
end)
