local A = require "clcore.array"
local cl = require "clcore"
local helpers = require "spec.support.arrays"
local sources = require "spec.support.sources"
local support = require "spec.support"

local counting, launches = helpers.counting, helpers.launches

describe("fusion #kernels", function()
  it("makes one kernel of operations, casts, broadcasts and views", function()
    local m, row = counting({ 3, 4 }, "short"), counting({ 3 }, "float")
    local result
    local calls = launches(function() result = ((m * 2).T + row)[{ { 2, 3 } }]:eval() end)
    assert.same({ store_add_cast_multiply = 1 }, calls)
    assert.same({ { 5, 14, 23 }, { 7, 16, 25 } }, result:totable())
  end)

  it("reaches into a reduction", function()
    local a, b = counting({ 8 }, "float"), A.ones(8):eval()
    local calls = launches(function() assert.equal(140, ((a - b) * (a - b)):sum()) end)
    assert.same({ sum_of_multiply_subtract = 1 }, calls)
  end)

  it("takes in reductions of the rows that it stores", function()
    local keep = { keepdims = true }
    for _, shape in ipairs { { 5, 19 }, { 3, support.simulated() and 1100 or 9001 } } do
      local m, length = counting(shape), shape[2]
      local shifted = m - m:max(2, keep)
      local mean = shifted:mean(2, keep)
      local result = shifted - mean
      assert.equal(1, select(2, launches(function() result:eval() end)))
      local rows, expected = result:totable(), {}
      for j = 1, length do
        expected[j] = j - (length + 1) / 2
      end
      assert.same({ expected, expected }, { rows[1], rows[#rows] })
      assert.equal((1 - length) / 2, mean[{ -1, 1 }])
    end
  end)

  it("computes a shared part once", function()
    local x = counting { 2 }
    for _ = 1, 20 do
      x = x + x
    end
    assert.same({ store_add = 1 }, (launches(function() x:eval() end)))
    assert.same({ 1 << 20, 2 << 20 }, x:totable())
  end)

  it("stores an expression that is read again and again", function()
    local doubled = counting { 50 } * 2
    local _, total = launches(function()
      for i, value in ipairs(doubled) do
        assert.equal(2 * i, value)
      end
    end)
    assert.equal(2, total)
  end)
end)

describe("a loop #kernels", function()
  local steps = support.simulated() and 300 or 20000

  it("builds a handful of kernels", function()
    local folder <close> = sources.folder()
    local cache = folder.path
    local script = [[
      local x = require("clcore.array").array { 0.25, 0.5 }
      for _ = 1, 1000 do x = x + 0.1 * (x * (1 - x) * (x + 2)) end
      assert(math.abs(x[1] - 1) < 1e-5)]]
    local output, status = support.script(script, { CLCORE_CACHE = cache })
    assert.equal(0, status, output)
    local built = tonumber((support.shell("find " .. support.quote(cache) .. " -type f | wc -l")))
    assert.is_true(built >= 1 and built <= 4, built)
  end)

  it("takes few launches, and no growing memory", function()
    local x, before = counting { 4 }, nil
    local _, total = launches(function()
      for step = 1, steps do
        x = x + step * (x & 1)
        if step == steps // 2 then
          collectgarbage()
          before = cl.stats().device_bytes
        end
      end
    end)
    collectgarbage()
    assert.is_true(cl.stats().device_bytes <= before + 1024)
    assert.is_true(total < steps / 5)
    assert.same({ 2, 2, 4, 4 }, x:totable())
  end)

  it("that reads a value on each step stays flat too", function()
    local x = counting({ 4 }, "float")
    local calls = launches(function()
      for step = 1, 100 do
        x = x + 1
        assert.equal(10 + 4 * step, x:sum())
      end
    end)
    assert.same({ sum_of_add = 100, store_add = 99 }, calls)
  end)

  it("over rows copies the rows, and not the array", function()
    local m = A.ones({ 8, support.simulated() and 20000 or 100000 }, "int"):eval()
    m[1] = m[1]
    collectgarbage()
    collectgarbage "stop"
    finally(function() collectgarbage "restart" end)
    local before = cl.stats().device_bytes
    for i = 2, 5 do
      m[i] = m[i - 1]
    end
    assert.is_true(cl.stats().device_bytes - before < m.nbytes)
  end)

  it("survives finalisers that use its arrays", function()
    local x = counting { 4 }
    for _ = 1, 300 do
      x = x + 1
      local seen = x
      setmetatable({}, { __gc = function() seen[1] = seen[1] end })
      x:eval()
    end
    collectgarbage()
    assert.same({ 301, 302, 303, 304 }, x:totable())
  end)
end)
