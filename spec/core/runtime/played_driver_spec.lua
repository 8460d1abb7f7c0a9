-- Drivers that few machines have, played by spec/native/shim.c over the real one.
local child = require "spec.support.child"
local support = require "spec.support"

local function playing(role, source, variables)
  local prelude = 'local shim = require "shim" shim.play %q local cl = require "clcore" '
  return child.run(prelude:format(role) .. source, variables)
end

local list_devices = [[
  for _, device in ipairs(require("clcore").devices()) do print(device.name) end
  print(require("clcore").context():buffer("int", { 7 }):read()[1])
]]

describe("the list of devices", function()
  it("skips a platform that has none", function()
    local first = 'assert(cl.platforms()[1].name == "Clover" and #cl.platforms()[1].devices == 0) '
    assert.equal(child.run(list_devices), playing("an empty platform", first .. list_devices))
  end)

  it("counts a driver once that is registered twice", function()
    local source = 'print(#require("clcore").platforms()) ' .. list_devices
    assert.equal(child.run(source), playing("a driver twice", source))
  end)

  it("has those of two platforms of one name", function()
    local source = 'local cl = require "clcore" print(#cl.platforms(), #cl.devices {})'
    local platforms, devices = child.run(source):match "(%d+)\t(%d+)"
    assert.equal(
      ("%d\t%d\nArc\n"):format(platforms + 1, devices + 1),
      playing("two platforms of one name", source .. 'print(cl.devices("Arc")[1].name)')
    )
  end)

  it("gains those of a driver that failed to list them at first", function()
    local output = child.run [[
      local shim, cl = require "shim", require "clcore"
      local n = 0
      repeat
        n = n + 1
        shim.fail(n, -5)
        pcall(cl.devices, {})
      until shim.stop() == "clGetDeviceIDs"
      print(#cl.devices {})]]
    assert.equal(child.run 'print(#require("clcore").devices {})', output)
  end)
end)

describe("a driver that fails to list its devices", function()
  -- Each new Lua state looks for devices afresh, with its nth call failing and so many after it.
  local source = [=[
    local list = [[
      local shim, cl = require "shim", require "clcore"
      shim.fail(tonumber(...), -5, %d)
      local ok, first = pcall(cl.devices, {})
      local failed = shim.stop()
      if not failed then return "end" end
      return ok and failed == "clGetDeviceIDs" and #cl.devices {} - #first or ""]]
    for n = 1, math.huge do
      local lacking = require("embedder").run(list, n)
      if lacking == "end" then break end
      io.write(lacking)
    end]=]

  it(
    "loses none of them if it fails once",
    function() assert.matches("^00+$", playing("two platforms of one name", source:format(0))) end
  )

  it(
    "is left out if it keeps failing, until a later call",
    function() assert.matches("^%d*1$", playing("two platforms of one name", source:format(2))) end
  )
end)

describe("a driver that copies what it was asked to share", function()
  it("still shows each side what the other wrote", function()
    local output = playing(
      "copies what is shared",
      [[
      local ctx = cl.context()
      local add = ctx:kernel "kernel void add(global float *x) { x[get_global_id(0)] += 1; }"
      for _, count in ipairs { 1000, 1024 } do
        local host = cl.host("float", count)
        local buffer = ctx:buffer("float", host, { share = true })
        host[1] = 10
        add(count, buffer)
        print(buffer:read()[1], host[1])
        host[count] = 20
        add(count, buffer)
        ctx:default_queue():finish()
        buffer:release()
        print(host[count])
      end]]
    )
    assert.equal(("11.0\t11.0\n21.0\n"):rep(2), output)
  end)
end)

describe("arrays give the same", function()
  -- The `small` row of scripts/matrix runs all their specs in this way.
  local source = [[
    require "shim".play "another vendor"
    local A = require "clcore.array"
    A.seed(1)
    local keys = A.integers(3000, 1, 500, "int")
    local sorted = keys:sort()
    local copy = sorted:copy()
    local few = keys[{ { 1, 9 } }]
    copy[few] = 0
    print(keys:sum(), keys:argmax(), keys:cumsum()[-1], sorted[keys][7], keys:argsort()[5])
    print(keys[keys:gt(250)].count, keys:bincount()[9], few:sort()[2], copy)]]
  local expected
  for _, role in ipairs { "groups of 128", "4 KiB of local memory", "no null buffers" } do
    it("on a device with " .. role, function()
      local variables = { CLCORE_ARRAY_SHAPE = "gpu", CLCORE_CACHE = "off" }
      -- PoCL 7's usual way to run a group gets barriers in loops wrong.
      if require("clcore").default().device.platform:info().version:find "PoCL 7" then
        variables.POCL_WORK_GROUP_METHOD = "cbs"
      end
      expected = expected or child.run(source)
      assert.equal(expected, playing(role, source, variables))
    end)
  end
end)

describe("a wait", function()
  it("ends with the driver's own, which alone promises that results are visible", function()
    local output = child.run [[
      local shim, cl = require "shim", require "clcore"
      local buffer = cl.context():buffer("int", { 7 })
      local before = shim.waits()
      print(buffer:read()[1], shim.waits() > before)]]
    assert.equal("7\ttrue\n", output)
  end)
end)

describe("views that overlap, of which NVIDIA cannot release the older first,", function()
  it("go once the newer have gone", function()
    local output = playing(
      "NVIDIA",
      [[
      local ctx = cl.context()
      local whole = ctx:buffer("int", 64 * 1024)
      local function parts()
        ctx:default_queue():finish()
        for _ = 1, 3 do cl.sleep(0.01) end
        return select(2, shim.held():gsub("clCreateSubBuffer", ""))
      end
      local outer, middle = whole:region(0, 4096), whole:region(1024, 2048)
      local inner = whole:region(1024, 4)
      outer:release()
      middle:release()
      print(parts())
      inner:release()
      print(parts())
      local window = whole:region(0, 2048)
      for i = 1, 50 do
        local before <close> = window
        window = whole:region(i * 1024, 2048)
      end
      print(parts())
      window:release()
      for i = 1, 50 do
        local before <close> = window
        window = whole:region(0, i)
      end
      print(parts())]]
    )
    assert.equal("3\n0\n51\n1\n", output)
  end)
end)

describe("equal views of one buffer, which NVIDIA cannot release twice,", function()
  it("share what the driver has, also while its release is put off", function()
    local output = playing(
      "NVIDIA",
      [[
      local ctx = cl.context()
      local add = ctx:kernel "kernel void add(global void *x) { ++*(global int *)x; }"
      local whole = ctx:buffer("int", 4096)
      for _ = 1, 20 do
        local one <close> = whole:region(1024, 512)
        local other <close> = whole:region(1024, 1024):region(0, 512)
        local retyped <close> = one:as "uint"
        add(1, one)
        add(1, other)
        add(1, retyped)
      end
      print(whole:read()[1025])]]
    )
    assert.equal("60\n", output)
  end)
end)

describe("a device with no double", function()
  it("runs arrays: none of their kernels mentions it", function()
    local source = [[
      local A = require "clcore.array"
      assert(not cl.default().device.extensions.cl_khr_fp64)
      local a = A.linspace(0, 3, 4)
      print((a * 0.5 + A.range(4) / 2):sqrt():floor():mean(), a:var(), a:cumsum():argmax())
      print(A.normal(4):sort():isfinite():all(), A.range(4):mean())
      print(A.array({ 1700000000, 1700000001, 1700000002 }):mean())
      assert(not pcall(cl.default().program, cl.default(), "constant double x = 1;"))
      print(select(2, pcall(A.zeros, 4, "double")):match "double")]]
    local output = playing("no double", source, { CLCORE_CACHE = "off" })
    assert.matches("0.75\t1.25\t4\ntrue\t2.5\n1700000001.0\n", output, 1, true)
    assert.matches("\ndouble\n", output)
  end)
end)

describe("a launch with no event that fails later", function()
  for _, wait in ipairs { "x:read()", "ctx:default_queue():finish()" } do
    it("is raised once, by " .. wait, function()
      local output = child.run([[
        local shim, cl = require "shim", require "clcore"
        local ctx = cl.context()
        local set = ctx:kernel "kernel void set(global int *x) { x[0] = 1; }"
        local x = ctx:buffer("int", { 0 })
        set(1, x)
        x:read()
        shim.play "a late failure"
        set(1, x)
        print(pcall(function() return ]] .. wait .. [[ end))
        x:write { 2 }
        print(x:read()[1], ctx:default_queue():finish())]])
      assert.matches("^false\t[^\n]*CL_OUT_OF_RESOURCES[^\n]*\n2\ttrue\n$", output)
    end)
  end
end)

describe("a driver's message #threads", function()
  it("reaches on_error on the Lua thread, in order, and never after the context", function()
    local output = child.run [[
      local shim, cl = require "shim", require "clcore"
      warn "@on"
      local function on_error(text) print(text) assert(text ~= "bad") end
      local ctx = cl.context(nil, { on_error = on_error })
      shim.notify "first"
      shim.notify "100%s"
      print "before"
      ctx:default_queue():marker():wait()
      io.stdout:flush()
      shim.notify "bad"
      assert(cl.dispatch() == 1)
      ctx:release()
      collectgarbage()
      shim.notify "late"
      cl.dispatch()]]
    assert.matches("^before\nfirst\n100%%s\nbad\n.*error in on_error", output)
    assert.not_matches("late\n", output)
  end)

  it("is dropped when too many wait", function()
    local output = child.run [[
      local shim, cl, count = require "shim", require "clcore", 0
      local ctx <close> = cl.context(nil, { on_error = function() count = count + 1 end })
      for _ = 1, 1000 do shim.notify "again" end
      cl.dispatch()
      io.write(count)]]
    assert.equal("256", output)
  end)
end)

describe("a driver whose releases wait for every kernel, as NVIDIA's do,", function()
  it("is asked for none while a kernel runs", function()
    if require("clcore").default().device.name:find "llvmpipe" then
      return pending "the driver cannot be asked about a running kernel"
    end
    if support.simulated() then return pending "a simulator runs its work inside a flush" end
    local output = playing(
      "NVIDIA",
      [[
      local ctx = cl.context()
      local spin, rounds = require "spec.support.spin"(ctx)
      local x, used, pinned = ctx:buffer("uint", 1), ctx:buffer("int", { 1 }), ctx:host("int", 4)
      local function buffers() return select(2, shim.held():gsub("clCreateBuffer", "")) end
      ctx:queue():run(spin, 1, x, 1):wait()
      local before, running = buffers(), ctx:queue():run(spin, 1, x, 5 * rounds)
      used:release()
      pinned:release()
      print(before - buffers(), running:done())
      running:wait()
      for _ = 1, 1000 do
        if cl.dispatch() and buffers() > before - 2 then cl.sleep(0.01) end
      end
      print(before - buffers())]]
    )
    assert.equal("0\tfalse\n2\n", output)
  end)

  it("keeps few of the buffers that a loop fills and drops", function()
    if support.simulated() then return pending "a simulator cannot hold gigabytes of buffers" end
    local output = playing(
      "NVIDIA",
      [[
      local ctx, size, most = cl.context(), 128 << 20, 0
      for _ = 1, 12 do
        ctx:default_queue():fill(ctx:buffer("int4", size // 16), { 1, 2, 3, 4 })
        most = math.max(most, cl.stats().device_bytes)
      end
      ctx:default_queue():finish()
      print(most <= 4 * size)]]
    )
    assert.equal("true\n", output)
  end)

  it("gets a long line of launches and large writes in order", function()
    local output = playing(
      "NVIDIA",
      [[
      local ctx = cl.context()
      local step = ctx:kernel "kernel void step_on(global uint *x, uint n) { x[0] = x[0] * 3 + n; }"
      local count = ctx.device.platform.name:find "Oclgrind" and 16 or 2 << 20
      local queue, x, expected = ctx:default_queue(), ctx:buffer("uint", count), 0
      for i = 1, 3000 do
        if i % 1000 == 1 then
          queue:write(x, ("\0"):rep(x.nbytes))
          ctx:build "kernel void meanwhile() {}"
          expected = 0
        end
        step(1, x, i)
        expected = (expected * 3 + i) & 0xffffffff
      end
      print(x:read({ count = 1 })[1] == expected)]]
    )
    assert.equal("true\n", output)
  end)
end)
