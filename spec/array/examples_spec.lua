local A = require "clcore.array"
local host = require "spec.support.host"
local support = require "spec.support"

describe("the array examples", function()
  it("estimate pi", function()
    local output = support.example("pi", support.simulated() and 10000 or 1000000)
    local estimate, spread = output:match "pi = (%S+) %+/%- (%S+),"
    assert.near(math.pi, tonumber(estimate), 4 * tonumber(spread))
    assert.is_true(tonumber(spread) < 0.02)
  end)

  it("spread heat", function()
    local path = host.tmpname()
    finally(function()
      os.remove(path)
      os.remove(path .. ".png")
      os.remove(path .. ".gif")
    end)
    support.example("heat", path .. ".png", 24, 2)
    local picture = A.load(path .. ".png")
    assert.same({ 24, 24, 3 }, picture.shape)
    -- After two steps, the rows under the hot edge are at 0.32, 0.04 and 0.
    local left = picture[{ { 1, 4 }, 5 }]:totable()
    assert.same({ { 255, 255, 255 }, { 245, 0, 0 }, { 31, 0, 0 }, { 0, 0, 0 } }, left)
    support.example("heat", path .. ".gif", 24, 2)
    assert.equal("GIF89a", host.read(path .. ".gif"):sub(1, 6))
  end)
end)
