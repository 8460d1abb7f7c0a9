-- What the process holds, and what happens when it can have no more.
local A = require "clcore.array"
local child = require "spec.support.child"
local cl = require "clcore"
local support = require "spec.support"

local MIB = 1 << 20

describe("a process that runs out of memory", function()
  -- The limit is set once the driver has started, since each driver starts with another amount.
  local prelude = [[
    local A, cl = require "clcore.array", require "clcore"
    local kept = (A.range(1000) * 2):eval()
    assert(kept:sum() == 1001000)
    local usage = require "spec.support.usage"
    usage.limit("--as=" .. usage.address_space() + (600 << 20))
    local is_wine = require("spec.support.host").is_wine
    local function refused(fn)
      local ok, message = pcall(fn)
      if not ok and is_wine then -- it sets addresses aside, so the driver meets the limit first
        message = message:gsub("CL_OUT_OF_HOST_MEMORY", "not enough host memory")
      end
      print(not ok and message:match "not enough host memory")
      collectgarbage()
      print(kept[1000], (kept + 1):max())
    end
  ]]
  local refusal = "not enough host memory\n2000\t2001\n"

  local function check(source, count)
    if cl.default().device.type ~= "cpu" then return pending "the device has memory of its own" end
    if os.getenv "CLCORE_SANITIZE" then
      return pending "a sanitizer cannot run in a limited address space"
    end
    assert.equal(refusal:rep(count), child.run(prelude .. source))
  end

  it("raises for one large object, and goes on", function()
    if support.simulated() then return pending "the simulator's own limit comes first" end
    check(
      [[
      refused(function() return A.ones(2e8):eval()[1] end)
      refused(function() return cl.default():buffer("float", 2e8):read { count = 1 } end)
      refused(function() return cl.host("float", is_wine and 1e9 or 2e8) end)]],
      3
    )
  end)

  it("raises for many small ones, and goes on", function()
    if support.simulated() then return pending "the simulator's own limit comes first" end
    check(
      [[
      refused(function()
        local all = {}
        for i = 1, 1e6 do all[i] = A.full(50000, i):eval() end
      end)
      refused(function()
        local all = {}
        for i = 1, 1e3 do all[i] = cl.default():buffer("char", 30e6) end
        for i = 1, #all do all[i]:fill(1) end
      end)]],
      2
    )
  end)
end)

describe("reads that run out of time, again and again, #kernels", function()
  local ctx = cl.default()
  local function tries(read)
    local gate = ctx:event()
    ctx:default_queue():marker { after = gate }
    local before = support.settled_stats().host_bytes
    for _ = 1, 20 do
      assert.same({ nil, "timeout" }, { read { timeout = 0.001 } })
    end
    assert.is_true(support.settled_stats().host_bytes - before <= 4 * 50000)
    gate:complete()
    return read { timeout = 60 }
  end

  it("hold the memory of one: of an array", function()
    local a = A.full(50000, 3):eval()
    assert.equal(3, tries(function(options) return a:totable(options) end)[50000])
  end)

  it("hold the memory of one: of a buffer", function()
    local buffer = ctx:buffer("int", support.ramp(50000))
    assert.equal(50000, tries(function(options) return buffer:read(options) end)[50000])
  end)
end)

describe("the pools of arrays' storage", function()
  it("have one bound, however many contexts there are", function()
    if support.simulated() then return pending "a simulator cannot hold gigabytes of buffers" end
    local contexts = {}
    for i = 1, 6 do
      contexts[i] = cl.context()
      A.zeros(25 * MIB, { context = contexts[i] }):eval():release()
      A.finish()
    end
    assert.is_true(support.settled_stats().pooled_bytes <= 300 * MIB)
  end)

  it("keep what each step wants again, until the arrays in use are gone", function()
    if support.simulated() then return pending "a simulator cannot hold gigabytes of buffers" end
    local output = child.run [[
      local A, cl = require "clcore.array", require "clcore"
      local weights = A.zeros(6 << 20):eval()
      for _ = 1, 3 do
        local layers = {}
        for i = 1, 20 do layers[i] = (weights + i):eval() end
        A.finish()
        for _, layer in ipairs(layers) do layer:release() end
      end
      local kept = cl.stats().pooled_bytes >> 20
      weights:release()
      print(kept, cl.stats().pooled_bytes >> 20)]]
    local kept, left = output:match "(%d+)%s+(%d+)"
    assert.is_true(tonumber(kept) >= 20 * 24, output)
    assert.is_true(tonumber(left) <= 300, output)
  end)
end)

describe("a loop that drops buffers in generational mode", function()
  it("does not keep Lua from collecting its own old garbage", function()
    if support.simulated() then return pending "a simulator cannot hold gigabytes of buffers" end
    local output = child.run [[
      local ctx = require("clcore").context()
      collectgarbage "generational"
      local kept <close> = ctx:buffer("uchar", 160 << 20)
      collectgarbage()
      local recent, before, most = {}, collectgarbage "count", 0
      for i = 1, 1000 do
        recent[i % 16] = ("x"):rep(4000) .. i
        ctx:buffer("uchar", 30 << 20)
        most = math.max(most, collectgarbage "count")
      end
      print(most - before)]]
    assert.is_true(tonumber(output) < 2000, output)
  end)
end)

describe("an array loop beside a large Lua heap", function()
  it("frees its temporaries without going through that heap again and again", function()
    if support.simulated() then return pending "a simulator cannot hold gigabytes of buffers" end
    local output = child.run [[
      local A, cl = require "clcore.array", require "clcore"
      collectgarbage "generational"
      local heap, x = {}, A.zeros(1 << 20)
      for i = 1, 200000 do heap[i] = { i } end
      -- Only a full collection finds what has grown old.
      local canaries, died = {}, 0
      local Canary = { __gc = function() died = died + 1 end }
      for i = 1, 400 do canaries[i] = setmetatable({}, Canary) end
      collectgarbage()
      local full, most = 0, 0
      for i = 1, 400 do
        local before = died
        canaries[i] = nil
        x = (x + 1):eval()
        if died > before then full = full + 1 end
        most = math.max(most, cl.stats().device_bytes)
      end
      print(x[1], full < 10, most < 1 << 30, #heap)]]
    assert.equal("400.0\ttrue\ttrue\t200000\n", output)
  end)
end)
