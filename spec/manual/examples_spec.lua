local cl = require "clcore"
local support = require "spec.support"

describe("the example", function()
  it(
    "saxpy prints its result",
    function() assert.equal("2.0 4.0 6.0 8.0\n", support.example "saxpy") end
  )

  it("tracer shows a red ball, a lamp and the sky", function()
    local folder <close> = require("spec.support.sources").folder()
    support.example("tracer", folder.path .. "/out.png", 36, 4)
    local picture = require("clcore.array").load(folder.path .. "/out.png")
    assert.same({ 20, 36, 3 }, picture.shape)
    local ball, lamp, sky = picture[{ 9, 9 }], picture[{ 15, 24 }], picture[{ 1, 1 }]
    assert.is_true(ball[1] > 1.4 * ball[3])
    assert.equal(255, lamp[1])
    assert.is_true(sky[1] > 100 and sky[1] < 220)
  end)

  it("devices lists the default device, and describes one", function()
    local device = cl.devices()[1]
    assert.matches(tostring(device) .. "  <- the default", support.example "devices", 1, true)
    assert.matches(
      "max_compute_units +" .. device.max_compute_units,
      support.example("devices", device.index)
    )
  end)

  it(
    "matmul agrees with Lua at a size that its tiles do not divide",
    function()
      assert.matches("The 37 by 37 product matches Lua's.", support.example("matmul", 37), 1, true)
    end
  )
end)
