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
end)

describe("a device with no double", function()
  it("runs arrays: none of their kernels mentions it", function()
    local source = [[
      local A = require "clcore.array"
      assert(not cl.default().device.extensions.cl_khr_fp64)
      local a = A.linspace(0, 3, 4)
      print((a * 0.5 + A.range(4) / 2):sqrt():floor():mean(), a:var(), a:cumsum():argmax())
      print(A.normal(4):sort():isfinite():all(), A.range(4):mean())
      assert(not pcall(cl.default().program, cl.default(), "constant double x = 1;"))
      print(select(2, pcall(A.zeros, 4, "double")):match "double")]]
    local output = playing("no double", source, { CLCORE_CACHE = "off" })
    assert.matches("0.75\t1.25\t4\ntrue\t2.5\n", output, 1, true)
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
