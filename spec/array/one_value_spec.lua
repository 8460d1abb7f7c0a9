local A = require "clcore.array"
local support = require "spec.support"

local keep = { keepdims = true }

describe("an array has one value:", function()
  before_each(function() A.seed(1) end)

  it("a sum of short rows, inside another kernel and by itself", function()
    for _, type in ipairs { "float", "half" } do
      local sums = A.random({ 100, 8 }, type):sum(2)
      local seen = (sums * 1):totable()
      assert.same(seen, sums:totable())
    end
    for _ = 1, 20 do
      local sums = A.random({ 1000, 8 }):sum(2)
      assert.is_true(sums:eq(sums:max()):any())
    end
  end)

  it("a product of short rows, and a reduction by the script's code", function()
    local shape = { 100, 12 }
    for _, reduced in ipairs { A.random(shape):prod(2), A.random(shape):reduce("a + b", 0, 2) } do
      local seen = (reduced * 1):totable()
      assert.same(seen, reduced:totable())
    end
  end)

  it("a sum of long rows, beside the expression that uses it and by itself", function()
    local x = A.normal({ support.simulated() and 3 or 70, 5000 }):eval()
    for _, make in ipairs { A.copy, function(a) return a:roll(3, 2) end } do
      local sums = make(x):sum(2, keep)
      local centred = (x - sums):eval()
      sums:eval()
      assert.equal(0, centred:ne(x - sums):sum())
    end
  end)

  it("a sum that a loop has used, and that is read after the loop", function()
    local u, sums, used = A.normal({ 40, 300 }):eval(), {}, A.zeros { 40, 1 }
    for t = 1, 30 do
      sums[t] = u.T:roll(1, 1).T:sum(2, keep)
      u, used = u:roll(1, 1) - 1e-3 * sums[t], used + sums[t] * (t == 7 and 1 or 0)
    end
    local seen = used:totable()
    assert.same(seen, sums[7]:totable())
  end)

  it("a matrix product, whatever becomes of the views that it was made of", function()
    local changes = {
      function(_, turned) turned:totable() end,
      function(m) m[{ 1, 1 }] = 0 end,
    }
    for _, change in ipairs(changes) do
      local side = support.simulated() and 40 or 300
      local m, v = A.normal({ 2 * side, 2 * side }):eval(), A.normal(side):eval()
      local turned = m[{ { 1, side }, { 1, side } }].T
      local product = turned:matmul(v)
      -- A loop keeps only what its next turn needs.
      local seen = product * 1
      for _ = 1, 60 do
        seen = seen * 1
      end
      seen = seen:totable()
      change(m, turned)
      assert.same(seen, product:totable())
    end
  end)
end)
