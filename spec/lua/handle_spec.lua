local cl = require "clcore"
local support = require "spec.support"
local raises = support.raises

local source = "kernel void count(global int *x) { *x += 1; }"

local function one_of_each()
  local ctx = cl.context()
  local program = ctx:program(source)
  local buffer = ctx:buffer("int", 1)
  return {
    ctx,
    ctx:queue(),
    buffer,
    buffer:as "uint",
    ctx:host("int", 1),
    program,
    program:kernel "count",
    ctx:event(),
  }
end

describe("a handle", function()
  it("may be released twice, and says so when it is used", function()
    for _, handle in ipairs(one_of_each()) do
      assert.is_table(handle:info())
      handle:release()
      handle:release()
      assert.matches("released", tostring(handle))
      raises("released", handle.info, handle)
    end
  end)

  it("is released by <close>", function()
    local outside
    do
      local buffer <close> = cl.default():buffer("int", 1)
      outside = buffer
    end
    raises("released", outside.read, outside)
  end)

  it("is the only one for its object", function()
    local ctx = cl.context()
    local names = { [ctx] = "context", [ctx.device] = "device", [ctx:default_queue()] = "queue" }
    collectgarbage()
    local buffer = ctx:buffer("int", 1)
    assert.equal("context", names[buffer.context])
    assert.equal("device", names[cl.devices()[1]])
    assert.equal("queue", names[buffer.context:default_queue()])
  end)

  it("takes no fields, and hints at a forgotten colon", function()
    local ctx = cl.default()
    raises("cannot set", function() ctx.name = "mine" end)
    raises("colon", ctx.buffer, "int", 1)
  end)

  it("does not disturb its children or pending work when it is released", function()
    local ctx = cl.context()
    local q, gate, program = ctx:queue(), ctx:event(), ctx:program(source)
    local count, whole = program:kernel "count", ctx:buffer("int", 1024)
    local part = whole:region(0, 1)
    q:run(count, { 1, after = gate }, part)
    for _, parent in ipairs { ctx, q, program, whole } do
      parent:release()
    end
    collectgarbage()
    gate:complete()
    count(1, part)
    assert.same({ 2 }, part:read())
  end)

  it("fails its user event at once when a finaliser releases it", function()
    -- In a process of its own, since the marker would linger in the counts of the next spec.
    local output = support.script [[
      local ctx = require("clcore").default()
      local gate = ctx:event()
      local marker, status = ctx:queue():marker { after = gate }, nil
      setmetatable({}, {
        __gc = function()
          gate:release()
          status = marker.status
        end,
      })
      collectgarbage()
      print("status: " .. tostring(status))]]
    assert.matches("status: failed", output, 1, true)
  end)

  it("leaves nothing behind, in any order of release", function()
    local before = support.settled_stats()
    math.randomseed(1)
    for _ = 1, 5 do
      local handles = one_of_each()
      while #handles > 3 do
        table.remove(handles, math.random(#handles)):release()
      end
    end
    assert.same(before, support.settled_stats())
  end)
end)

describe("cl.stats", function()
  it("counts live objects and their bytes", function()
    local ctx = cl.default()
    local before = support.settled_stats()
    local buffer, host = ctx:buffer("int", 1000), cl.host("short", 10)
    local during = cl.stats()
    assert.equal(before.buffers + 1, during.buffers)
    assert.equal(before.device_bytes + 4000, during.device_bytes)
    assert.equal(before.host_bytes + 20, during.host_bytes)
    assert.matches("\ndevice_bytes +" .. during.device_bytes, tostring(during))
    buffer:release()
    host:release()
    assert.same(before, cl.stats())
  end)

  it(
    "counts the programs that arrays build, as long as their context keeps them #kernels",
    function()
      local script = [[
      local cl, A = require "clcore", require "clcore.array"
      local ctx = cl.context()
      local x = A.array({ 1.0, 2, 3 }, { context = ctx })
      for _ = 1, 2 do
        x:sum()
        print(cl.stats().programs)
      end
      ctx, x = nil, nil
      repeat
        collectgarbage()
        cl.sleep(0.001)
      until cl.stats().contexts == 0
      print(cl.stats().programs)]]
      assert.same({ "1\n1\n0\n", 0 }, { support.script(script) })
    end
  )

  it("names the line that made each with CLCORE_DEBUG=1, and errors name the C line", function()
    local script = [[
      local cl = require "clcore"
      local buffer = cl.context():buffer("int", 1)
      print(table.concat(cl.stats().origins or { "none" }, "\n"))
      print(pcall(buffer.region, buffer, 0, 2))
      print(pcall(buffer.region, buffer, "0", 2))]]
    local output = support.script(script, { CLCORE_DEBUG = 1 })
    assert.matches("buffer made at (command line):2\n", output, 1, true)
    assert.matches("src/core/memory/buffer.c:%d+", output)
    assert.matches("src/lua/support/options.c:%d+", output)
    output = support.script(script, { CLCORE_DEBUG = 0 })
    assert.matches("^none\n", output)
    assert.not_matches("%.c:", output)
  end)
end)

describe("the collector", function()
  -- Oclgrind's race detector takes a hundred bytes for each byte of a buffer.
  local no_race_detector = { OCLGRIND_DATA_RACES = 0 }

  it("is driven by device and host bytes", function()
    local script = [[
      local cl = require "clcore"
      local ctx, size, peak = cl.default(), 16 << 20, 0
      for _ = 1, 40 do
        ctx:buffer("char", size)
        cl.host("char", size)
        local stats = cl.stats()
        peak = math.max(peak, stats.device_bytes + stats.host_bytes)
      end
      print(peak / size)]]
    local output = support.script(script, no_race_detector)
    assert.is_true((tonumber(output) or math.huge) <= 6, output)
  end)

  it("is run by an allocation that fails, even when it is stopped", function()
    local script = [[
      local ctx = require("clcore").context()
      local size, made = ctx.device.max_mem_alloc_size, 0
      collectgarbage "stop"
      for _ = 1, ctx.device.global_mem_size // size + 2 do
        made = made + #ctx:buffer("char", size, { uninitialized = true })
      end
      print(made > ctx.device.global_mem_size)]]
    -- llvmpipe clears each buffer, and has all of the machine's memory.
    if cl.default().device.name:find "llvmpipe" then
      script = 'require("shim").play "256 MiB of memory"' .. script
    end
    assert.equal("true\n", (support.script(script, no_race_detector)))
  end)
end)
