local child = require "spec.support.child"
local cl = require "clcore"
local support = require "spec.support"
local usage = require "spec.support.usage"

local MiB = 1 << 20
local ctx = cl.default()
local add = ctx:kernel [[
  kernel void add(global const int *from, global int *to) {
    to[get_global_id(0)] += from[get_global_id(0)];
  }]]

-- AddressSanitizer keeps this much freed memory from being used again.
local quarantine = os.getenv "CLCORE_SANITIZE" and 400 * MiB or 0

describe("buffers that are dropped, with no call of collectgarbage,", function()
  local too_large = "a simulator cannot hold gigabytes of buffers"

  local function peaks(count, size, use)
    local queue = ctx:default_queue()
    local device, resident = support.settled_stats().device_bytes, usage.resident()
    local most_device, most_resident = 0, 0
    for _ = 1, count do
      local buffer = ctx:buffer("int", size // 4)
      if use then queue:fill(buffer, 1) end
      most_device = math.max(most_device, cl.stats().device_bytes - device)
      most_resident = math.max(most_resident, usage.resident() - resident)
    end
    queue:finish()
    return most_device, most_resident - quarantine
  end

  it("stay few, out of 1,000 of 256 MiB, or 25 where those are slow", function()
    if support.simulated() then return pending(too_large) end
    -- llvmpipe takes a fifth of a second to clear each, and AddressSanitizer a tenth to mark it.
    local count = (ctx.device.name:find "llvmpipe" or quarantine > 0) and 25 or 1000
    assert.is_true(peaks(count, 256 * MiB) <= 4 * 256 * MiB)
  end)

  it("stay few when the device is still working on them", function()
    if support.simulated() then return pending(too_large) end
    local device, resident = peaks(40, 32 * MiB, true)
    assert.is_true(device <= 4 * 32 * MiB, device)
    assert.is_true(resident <= (256 + 8 * 32) * MiB, resident)
  end)

  it("stay few when all 1,000 are filled #large", function()
    local device, resident = peaks(1000, 256 * MiB, true)
    assert.is_true(device <= 4 * 256 * MiB, device)
    assert.is_true(resident <= 7 * 256 * MiB, resident)
  end)
end)

describe("a pending command", function()
  it("writes what its list held at the call", function()
    local gate, buffer, list = ctx:event(), ctx:buffer("int", 3), { 1, 2, 3 }
    ctx:queue():write(buffer, list, { after = gate })
    list[1], list[2], list[3] = 7, nil, nil
    collectgarbage()
    gate:complete()
    assert.same({ 1, 2, 3 }, buffer:read())
  end)

  it("keeps a buffer that nothing else refers to", function()
    local sums = ctx:buffer("int", 4)
    for _ = 1, 50 do
      add(4, ctx:buffer("int", { 1, 2, 3, 4 }), sums)
      collectgarbage()
    end
    assert.same({ 50, 100, 150, 200 }, sums:read())
  end)

  it(
    "keeps its buffer, kernel, queue and context when they are released before it starts",
    function()
      local own = cl.context()
      local twice = own:kernel "kernel void twice(global int *x) { x[0] *= 2; }"
      local gate, queue, buffer = own:event(), own:queue(), own:buffer("int", { 21 })
      queue:run(twice, { 1, after = gate }, buffer)
      local read = queue:read(buffer)
      for _, handle in ipairs { buffer, twice.program, twice, queue, own } do
        handle:release()
      end
      collectgarbage()
      gate:complete()
      assert.same({ 42 }, read:wait())
    end
  )

  it("keeps a host array that it fills", function()
    local gate, buffer, host = ctx:event(), ctx:buffer("int", { 5 }), cl.host("int", 1)
    local read = ctx:queue():read(buffer, { into = host, after = gate })
    host:release()
    collectgarbage()
    gate:complete()
    assert.equal(5, read:wait()[1])
  end)

  it("does not make a release or a collection wait", function()
    if support.simulated() then return pending "a simulator runs its work inside a flush" end
    local spin, rounds = require "spec.support.spin"(ctx)
    local queue, buffer = ctx:queue(), ctx:buffer("uint", 1)
    queue:run(spin, 1, buffer, 1):wait()
    local running = queue:run(spin, 1, buffer, 5 * rounds)
    queue:flush()
    for _, handle in ipairs { buffer, spin.program, spin, queue } do
      handle:release()
    end
    collectgarbage()
    assert.is_false(running:done())
    assert.is_true(running:wait())
  end)
end)

describe("a kernel", function()
  it("does not mistake a new buffer for the released one that it last had", function()
    local from = ctx:buffer("int", { 1, 2, 3, 4 })
    for _ = 1, 20 do
      local to <close> = ctx:buffer("int", 4)
      add(4, from, to)
      assert.same({ 1, 2, 3, 4 }, to:read())
    end
  end)
end)

describe("a host array that was shared", function()
  it("keeps the kernel's results, and its pointer, once the buffer is gone", function()
    local host = cl.host("int", { 1, 2, 3, 4 })
    local buffer = ctx:buffer("int", host, { share = true })
    add(4, buffer, buffer)
    ctx:default_queue():finish()
    buffer:release()
    support.settled_stats()
    assert.equal("userdata", type(host:pointer()))
    assert.same({ 2, 4, 6, 8 }, host:read())
  end)
end)

describe("a sub-device", function()
  it("lives for as long as a queue uses it, and stays the context's device", function()
    if ctx.device.partition_max_sub_devices < 2 then
      return pending "the device has no sub-devices"
    end
    local part = ctx.device:partition({ counts = { 1 } })[1]
    local own = cl.context(part)
    assert.equal(part, own.devices[1])
    local queue, buffer = own:queue(), own:buffer("int", 2)
    part:release()
    own:release()
    collectgarbage()
    queue:fill(buffer, 3)
    assert.same({ 3, 3 }, queue:read(buffer):wait())
  end)
end)

describe("events", function()
  it("leave memory flat when 100,000 are made and dropped", function()
    local queue = ctx:queue()
    local function heap_after(count)
      for _ = 1, count do
        queue:marker()
      end
      queue:finish()
      return support.settled_stats().events, usage.heap()
    end
    local events, heap = heap_after(10000)
    local later_events, later_heap = heap_after(100000)
    assert.is_true(later_events <= events)
    assert.is_true(later_heap - heap < 2 * MiB, later_heap - heap)
  end)

  it("are released once when two commands come after them", function()
    -- The shim aborts on a release too many.
    local output = child.run [[
      local shim, cl = require "shim", require "clcore"
      do
        local ctx = cl.context()
        local spin, rounds = require "spec.support.spin"(ctx)
        local x = ctx:buffer("uint", 1)
        local event = ctx:queue():run(spin, 1, x, rounds // 10)
        local reads = {
          ctx:queue():read(x, { after = { event, event } }),
          ctx:queue():read(x, { after = event }),
        }
        event = nil
        collectgarbage()
        local values = cl.wait_all(reads)
        assert(values[1][1] == values[2][1] and shim.held():find "clCreateBuffer")
      end
      collectgarbage()
      io.write(shim.held():match "clEnqueue%a+" or "none")]]
    assert.equal("none", output)
  end)
end)
