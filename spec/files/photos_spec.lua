local A = require "clcore.array"
local cl = require "clcore"
local png = require "spec.support.png"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises = support.raises

-- Exif data whose directory has an entry before that of the orientation.
local function exif(order, orientation, is_long)
  local header = (order == "<" and "II" or "MM") .. (order .. "I2I4I2"):pack(42, 8, 2)
  local maker = (order .. "I2I2I4c4"):pack(0x10F, 2, 4, "Cam")
  local entry = is_long and (order .. "I2I2I4I4"):pack(0x112, 4, 1, orientation)
    or (order .. "I2I2I4I2xx"):pack(0x112, 3, 1, orientation)
  return header .. maker .. entry .. "\0\0\0\0"
end

local function with_marker(jpeg, data)
  return "\xFF\xD8\xFF\xE1" .. (">I2"):pack(#data + 2) .. data .. jpeg:sub(3)
end

describe("a photo", function()
  local scratch
  setup(function()
    scratch = sources.folder()
    scratch:python [[
import numpy as np
from PIL import Image, ImageOps
y, x = np.mgrid[:11, :70]
rgb = Image.fromarray(np.dstack([x * 3, y * 23, x * y % 256]).astype("u1"))
rgb.save("plain.jpg")
rgb.save("progressive.jpg", progressive=True)
for orientation in range(1, 9):
    exif = Image.Exif()
    exif[0x112] = orientation
    for name, picture in ("rgb.jpg", rgb), ("grey.jpg", rgb.convert("L")), ("rgb.png", rgb):
        name = str(orientation) + name
        picture.save(name, exif=exif)
        np.save(name + ".npy", ImageOps.exif_transpose(Image.open(name)))]]
  end)
  teardown(function() local _ <close> = scratch end)

  local function read(name) return sources.read(scratch.path .. "/" .. name) end
  local function pixels(name, options)
    local path = scratch.path .. "/" .. name
    return A.load(path, options):totable()
  end
  local function decode(jpeg)
    os.remove(scratch.path .. "/a.jpg") -- writing over a file is far slower than making one
    return A.load(sources.write(scratch.path .. "/a.jpg", jpeg)):totable()
  end

  it("loads upright, as Pillow turns it", function()
    for orientation = 1, 8 do
      for _, name in ipairs { "rgb.jpg", "grey.jpg", "rgb.png" } do
        assert.same(pixels(orientation .. name .. ".npy"), pixels(orientation .. name))
      end
    end
  end)

  it("gives its stored pixels with orient = false", function()
    for _, name in ipairs { "rgb.jpg", "rgb.png" } do
      assert.same(pixels("1" .. name), pixels("6" .. name, { orient = false }))
    end
    raises("orient", pixels, "plain.jpg", { orient = "no" })
    raises("unknown option 'orient'", pixels, "1rgb.jpg.npy", { orient = false })
  end)

  it("may have Exif data in either byte order, and after other data", function()
    for orientation = 1, 8 do
      for _, order in ipairs { "<", ">" } do
        local jpeg =
          with_marker(read "plain.jpg", "Exif\0\0" .. exif(order, orientation, orientation == 5))
        assert.same(pixels(orientation .. "rgb.jpg.npy"), decode(with_marker(jpeg, "XMP data")))
      end
    end
  end)

  it("loads as it is stored if its Exif data is damaged", function()
    local good, stored = exif(">", 6), pixels "plain.jpg"
    local cases = {
      exif(">", 0),
      exif("<", 9),
      exif("<", 0x10006, true),
      "XX" .. good:sub(3),
      good:sub(1, 4) .. "\xFF\xFF\xFF\xFF" .. good:sub(9),
      good:sub(1, 8) .. "\xFF\xFF" .. good:sub(11, 22),
    }
    for length = 0, #good - 7, 3 do
      table.insert(cases, good:sub(1, length))
    end
    for _, data in ipairs(cases) do
      assert.same(stored, decode(with_marker(read "plain.jpg", "Exif\0\0" .. data)))
    end
  end)

  it("is upright as an image too", function()
    local ctx = cl.context()
    if not ctx.device.image_support then return pending "the device has no images" end
    local file = scratch:write(
      "deep.png",
      png.encode {
        width = 2,
        height = 1,
        depth = 16,
        colour = png.GREY,
        pixel = function(x) return 1000 + x end,
        chunks = png.chunk("eXIf", exif("<", 8)),
      }
    )
    local upright, stored = ctx:image { file = file }, ctx:image { file = file, orient = false }
    assert.same({ 1, 2, 1001 }, { upright.width, upright.height, upright:read()[1] })
    assert.same({ 2, 1, 1000 }, { stored.width, stored.height, stored:read()[1] })
    raises("only with file", ctx.image, ctx, { width = 1, orient = false })
  end)

  it("may have zeros after its data, as some cameras write", function()
    for _, name in ipairs { "plain.jpg", "progressive.jpg" } do
      local whole = pixels(name)
      for _, count in ipairs { 1, 7, 9, 16, 5000 } do
        assert.same(whole, decode(read(name):sub(1, -3) .. ("\0"):rep(count) .. "\xFF\xD9"))
      end
    end
    local padded, scans = read("progressive.jpg"):gsub("\xFF\xC4", ("\0"):rep(16) .. "%0")
    assert.is_true(scans > 4)
    assert.same(pixels "progressive.jpg", decode(padded))
  end)

  it("raises if zeros have replaced data, or if data is left over", function()
    local jpeg = read "plain.jpg"
    raises("Corrupt", decode, jpeg:sub(1, -100) .. ("\0"):rep(5000) .. "\xFF\xD9")
    raises("Corrupt", decode, jpeg:sub(1, -3) .. jpeg:sub(-60))
  end)
end)
