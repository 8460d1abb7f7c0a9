local A = require "clcore.array"
local library = require "spec.support.library"
local ndimage = require "clcore.ndimage"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises = support.raises

describe("clcore.ndimage", function()
  it("agrees with SciPy", function() library.agrees "ndimage" end)

  it("rotates a picture in colour, and labels its parts", function()
    local picture = A.zeros({ 41, 41, 3 }, "uchar")
    picture[{ { 19, 23 }, { 6, 16 }, 1 }] = 200
    picture[{ { 19, 23 }, { 26, 36 }, 3 }] = 100
    local y, x = A.range(-20, 20):reshape { 41, 1, 1 }, A.range(-20, 20):reshape { 41, 1 }
    local function rotated(angle)
      local cos, sin = math.cos(angle), math.sin(angle)
      local places = { 21 + cos * y + sin * x, 21 - sin * y + cos * x, A.range(3) }
      return ndimage.map_coordinates(picture, places)
    end
    assert.same(picture:flip(2):transpose({ 2, 1, 3 }):totable(), rotated(math.pi / 2):totable())

    local turned = rotated(math.pi / 4)
    local labels, count = ndimage.label(turned:any(3))
    assert.equal(2, count)
    assert.same({ 0, 0, 100 }, turned[{ 14, 28 }]:totable())
    assert.same({ 1, 2 }, { labels[{ 14, 28 }], labels[{ 28, 14 }] })
  end)

  it("gives the constant for a coordinate that is NaN or infinite", function()
    local places = A.array { { 0 / 0, math.huge, -math.huge, 2 } }
    for mode in ("constant grid-constant reflect mirror wrap grid-wrap"):gmatch "%S+" do
      local found = ndimage.map_coordinates({ 1.0, 2, 3 }, places, { mode = mode, cval = 9 })
      assert.same({ 9, 9, 9, 2 }, found:totable())
    end
  end)

  it("keeps all the digits of the integers that it picks", function()
    local large = A.array { math.maxinteger - 1, 3 }
    local found = ndimage.map_coordinates(large, { { 1.25, 7 } }, { order = 0, cval = 1e30 })
    assert.same({ math.maxinteger - 1, math.maxinteger }, found:totable())
  end)

  it("leaves a flat picture of integers as it is when blurring", function()
    local levels = A.range(0, 255, "uchar"):expand_dims(2):broadcast_to { 256, 2 }
    for _, sigma in ipairs { 0.6, 1, 2.5, 7, 20 } do
      assert.is_true(ndimage.gaussian_filter(levels, { 0, sigma }):eq(levels):all())
    end
  end)

  it("gives NaN as the median of a window that has one", function()
    for _, case in ipairs { { 8, 3 }, { 24, 3 }, { 10, 7 } } do
      local side, size = table.unpack(case)
      local a = A.ones { side, side }
      a[{ 5, 5 }] = 0 / 0
      assert.equal(size * size, ndimage.median_filter(a, size):isnan():sum())
    end
  end)

  it("refuses bad arguments", function()
    local m, places = A.ones { 3, 4 }, A.ones { 2, 5 }
    raises("order must be 0 or 1", ndimage.map_coordinates, m, places, { order = 3 })
    raises("mode must be one of", ndimage.map_coordinates, m, places, { mode = "edge" })
    raises("coordinates for each axis", ndimage.map_coordinates, m, A.ones { 3, 5 })
    raises("no elements", ndimage.map_coordinates, A.ones { 0, 2 }, places)
    raises("sigma must be a number from 0 up", ndimage.gaussian_filter, m, -1)
    raises("one for each of 2 axes", ndimage.gaussian_filter, m, { 1, 2, 3 })
    raises("radius may be at most", ndimage.gaussian_filter, m, 1e300)
    raises("either a size or a footprint", ndimage.median_filter, m)
    raises("window is empty", ndimage.median_filter, m, { footprint = A.zeros { 2, 2 } })
    raises("at most", ndimage.median_filter, m, 1 << 20)
    raises("origin 2 is outside", ndimage.median_filter, m, 3, { origin = 2 })
    raises("2 axes of length 3", ndimage.label, m, A.ones { 3, 4 })
    raises("symmetric", ndimage.label, m, A.ones({ 3, 3 }):tril())
  end)
end)

describe("the example count_objects", function()
  it("counts dark objects in a picture that it is given, and paints them", function()
    local folder <close> = sources.folder()
    local source, result = folder.path .. "/coins.png", folder.path .. "/objects.png"
    local picture = A.full({ 30, 60, 3 }, 220, "uchar")
    picture[{ { 5, 16 }, { 5, 16 } }] = 20
    picture[{ { 12, 25 }, { 35, 50 } }] = 20
    picture:save(source)
    assert.matches("^2 objects\n", support.example("count_objects", source, result))
    local painted = A.load(result)
    assert.same({ 0, 0, 0 }, painted[{ 28, 25 }]:totable())
    assert.not_same(painted[{ 10, 10 }]:totable(), painted[{ 18, 42 }]:totable())
  end)

  it("counts the discs in its own picture", function()
    local folder <close> = sources.folder()
    assert.matches("^12 objects\n", support.example("count_objects", "-", folder.path .. "/o.png"))
  end)
end)
