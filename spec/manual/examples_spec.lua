local cl = require "clcore"
local support = require "spec.support"

describe("the example", function()
  local function picture_of(name, ...)
    local folder <close> = require("spec.support.sources").folder()
    local output = support.example(name, folder.path .. "/out.png", ...)
    return require("clcore.array").load(folder.path .. "/out.png"), output
  end

  it(
    "saxpy prints its result",
    function() assert.equal("2.0 4.0 6.0 8.0\n", support.example "saxpy") end
  )

  it("tracer shows a red ball, a lamp and the sky", function()
    local picture = picture_of("tracer", 36, 4)
    assert.same({ 20, 36, 3 }, picture.shape)
    local ball, lamp, sky = picture[{ 9, 9 }], picture[{ 15, 24 }], picture[{ 1, 1 }]
    assert.is_true(ball[1] > 1.4 * ball[3])
    assert.equal(255, lamp[1])
    assert.is_true(sky[1] > 100 and sky[1] < 220)
  end)

  it("raytracer shows a red ball and a blue one, and the sky in a mirror", function()
    local picture = picture_of("raytracer", 20)
    assert.same({ 10, 20, 3 }, picture.shape)
    local left, mirror, right = picture[{ 5, 4 }], picture[{ 3, 11 }], picture[{ 6, 17 }]
    assert.is_true(left[1] > 1.5 * left[3])
    assert.is_true(right[3] > 1.5 * right[1])
    assert.is_true(mirror[3] > 1.3 * mirror[1])
  end)

  it("terrain shows blue sea and green land", function()
    local picture, output = picture_of("terrain", 20)
    assert.same({ 10, 20, 3 }, picture.shape)
    local sea, land = picture[{ 3, 10 }], picture[{ 7, 11 }]
    assert.is_true(sea[3] > sea[2] and sea[2] > sea[1])
    assert.is_true(land[2] > land[1] and land[2] > land[3])
    assert.near(50, tonumber(output:match "(%d+)%% of them land"), 10)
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
