local child = require "spec.support.child"
local support = require "spec.support"

local MIB = 1 << 20

-- The most bytes that the device held in a loop, which has a `setup`, a `body` and a `check`. It
-- looks seldom, so as not to prompt Lua's collector. The pool keeps what was in use in between.
local function most_held(mode, loop)
  local script = [[
    local A, cl = require "clcore.array", require "clcore"
    local most = 0
    local function look()
      most = math.max(most, cl.stats().device_bytes + cl.stats().pooled_bytes)
    end
    collectgarbage "$mode"
    $setup
    for t = 1, $steps do
      $body
      if t % 50 == 0 then look() end
    end
    assert($check)
    look()
    assert(collectgarbage "$mode" == "$mode", "the collector's mode has changed")
    print(most)]]
  return tonumber(child.run((script:gsub("%$mode", mode):gsub("%$(%a+)", loop))))
end

local function training(name, heap)
  return {
    name = name,
    live = 12,
    steps = 200,
    setup = heap .. [[
      local X, W, b = A.normal { 32768, 32 }, A.normal { 32, 32 }, A.zeros(32)
      local M, V, m = W:zeros_like(), W:zeros_like(), b:zeros_like()]],
    body = [[
      local a = (X:matmul(W) + b):tanh()
      local d = a * (1 - a * a)
      local G, g = X.T:matmul(d), d:sum(1)
      M = .9 * M + .1 * G; V = .999 * V + .001 * G * G; W = W - 1e-3 * M / (V:sqrt() + 1e-8)
      m = .9 * m + .1 * g; b = b - 1e-3 * m
      a:sum()]],
    check = "W:isfinite():all()",
  }
end

-- All the elements of u are t after step t.
local function logging(name, steps, entry, next)
  return {
    name = name,
    live = 16,
    steps = steps,
    setup = "local u, log = A.zeros({ 4096, 1024 }):eval(), {}",
    body = ("log[t] = %s; u = %s"):format(entry, next),
    check = "log[#log]:max() == #log - 1 and log[2]:max() == 1",
  }
end

local loops = {
  {
    name = "gives an array to a kernel of its own while the first sum is being compiled",
    live = 8,
    steps = 100,
    setup = [[
      local u, log = A.zeros { 2048, 1024 }, {}
      local up = u.context:kernel "kernel void up(global float *u) { u[get_global_id(0)]++; }"]],
    body = "up(u.count, u); log[t] = u:mean(1)",
    check = "log[#log]:max() == #log and log[2]:max() == 2",
  },
  training("trains a network", ""),
  logging("logs a maximum", 60, "u:max(1)", "u:roll(1, 1) + 1"),
  logging("logs a row", 60, "u[1]", "u:roll(1, 1) + 1"),
  logging("logs a row that it also uses", 200, "u[1]", "u:roll(1, 1) * 0 + log[t] + 1"),
  logging("logs a maximum and evaluates each step", 30, "u:max(1)", "(u + 1):eval()"),
  logging("ends before its graph is cut", 12, "u:max(1)", "u:roll(1, 1):tanh() * 0 + t"),
  {
    name = "carries the result of a long sum",
    live = 8,
    steps = 40,
    setup = "local u, weights = A.ones(1 << 21):eval(), A.ones { 32, 1 } / 32",
    body = "u = (u:roll(1) * weights):sum(1)",
    check = "u:min() == 1",
  },
  {
    name = "has many small arrays beside it",
    live = 4,
    steps = 100,
    setup = "local u, log = A.zeros(1 << 20), {} for i = 1, 10000 do log[i] = A.zeros(1) end",
    body = "u = (u + 1):eval()",
    check = "u[1] == 100 and #log == 10000",
  },
}

describe("a loop holds at most three times its live bytes and 64 MiB, if it", function()
  local function is_bounded(mode, loop)
    it(("%s (%s)"):format(loop.name, mode), function()
      if support.simulated() then return pending "the simulator is too slow for large arrays" end
      local held = most_held(mode, loop) / MIB
      assert.is_true(held <= 3 * loop.live + 64, held)
    end)
  end

  for _, loop in ipairs(loops) do
    is_bounded("generational", loop)
    is_bounded("incremental", loop)
  end
  local heap = "HEAP = {} for i = 1, 200000 do HEAP[i] = { i } end\n"
  is_bounded("generational", training("trains beside a large heap", heap))
end)

describe("a loop that drops a result of 16 MiB in each step", function()
  it("comes to need no full collection", function()
    if support.simulated() then return pending "the simulator is too slow for large arrays" end
    local output = child.run [[
      local A = require "clcore.array"
      collectgarbage "generational"
      local x, is_collected = A.ones(1 << 22):eval(), false
      local function steps()
        for _ = 1, 10 do
          local _ = (x + 1):eval()
          A.finish()
        end
      end
      -- Once it is old, only a full collection finds it.
      local old = setmetatable({}, { __gc = function() is_collected = true end })
      steps()
      old = nil
      steps()
      print(is_collected)]]
    assert.equal("false\n", output)
  end)
end)

describe("a loop whose small state begins on the host", function()
  it("keeps no large temporary from one step to the next", function()
    if support.simulated() then return pending "the simulator is too slow for large arrays" end
    local output = child.run [[
      local A, cl = require "clcore.array", require "clcore"
      local pictures, taps, most = A.random { 128, 66, 66 }, A.normal(9) * 0.1, 0
      local speed = taps:zeros_like()
      for _ = 1, 9 do
        local shifted = {}
        for i = 0, 8 do
          shifted[i + 1] = pictures[{ {}, { 1 + i // 3, 64 + i // 3 }, { 1 + i % 3, 64 + i % 3 } }]
        end
        local windows = A.stack(shifted, 4)
        local miss = (windows * taps):sum(4, { keepdims = true }):tanh() - 0.5
        speed = 0.9 * speed + (miss * windows):mean { 1, 2, 3 }
        taps = taps - 0.01 * speed
        most = math.max(most, cl.stats().device_bytes / windows.nbytes)
      end
      print(most)]]
    assert.is_true(tonumber(output) > 0 and tonumber(output) < 0.5, output)
  end)
end)

describe("a loop that logs sums of an array and then writes to it", function()
  it("stops copying the array", function()
    if support.simulated() then return pending "the simulator is too slow for large arrays" end
    local output = child.run [[
      local A, cl = require "clcore.array", require "clcore"
      local u, log = A.zeros { 2048, 1024 }, {}
      local up = u.context:kernel "kernel void up(global float *u) { u[get_global_id(0)]++; }"
      local function loop()
        for _ = 1, 20 do
          up(u.count, u)
          log[#log + 1] = u:mean(1)
        end
      end
      loop()
      local copies = 0
      for _, row in ipairs(cl.profile(loop)) do
        if row.name == "copy" then copies = copies + row.calls end
      end
      for t, mean in ipairs(log) do
        assert(mean:eq(t):all())
      end
      print(copies)]]
    assert.equal(0, tonumber(output))
  end)
end)

describe("an array that only a compiled function has used #kernels", function()
  it("is freed by a minor collection", function()
    local output = child.run [[
      local A, cl = require "clcore.array", require "clcore"
      local clear = cl.default():kernel(function(i, a) a[i] = 0 end)
      local function step()
        local read, written = (A.range(1000) * 2):eval(), (A.range(1000) * 3):eval()
        A.fromfunction({ 10 }, function(i) return read[i] end):eval()
        clear(10, written)
        A.finish()
      end
      local function bytes_after(collection)
        step()
        collectgarbage(collection)
        A.finish()
        return cl.stats().device_bytes
      end
      collectgarbage "generational"
      local least = bytes_after "collect"
      print(bytes_after "step" - least)]]
    assert.equal(0, tonumber(output))
  end)
end)
