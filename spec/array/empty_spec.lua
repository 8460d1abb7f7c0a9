local A = require "clcore.array"
local support = require "spec.support"

describe("an empty array", function()
  it("may go through a loop beside others", function()
    local x, s = A.zeros { 0, 3 }, A.zeros(3)
    for _ = 1, 100 do
      x, s = x + s, s + 1
    end
    assert.same({ { 0, 3 }, {}, { 100, 100, 100 } }, { x.shape, x:totable(), s:totable() })
  end)

  it("that is made of a large one may wait to be read", function()
    if support.simulated() then return pending "the simulator is too slow for large arrays" end
    local w = A.random({ 1000, 100 }):eval()
    local none = w[w[{ {}, 1 }]:gt(2)] - w:mean(1)
    for _ = 1, 100 do
      A.random(1e5):eval()
    end
    assert.same({ 0, 100 }, none:eval().shape)
  end)
end)
