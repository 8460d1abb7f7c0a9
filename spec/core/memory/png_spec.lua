local cl = require "clcore"
local host = require "spec.support.host"
local png = require "spec.support.png"
local support = require "spec.support"
local raises = support.raises

describe("a PNG file", function()
  local ctx = cl.context()
  if not ctx.device.image_support then return pending("the device has no images") end

  local path, other = host.tmpname(), host.tmpname()
  teardown(function()
    os.remove(path)
    os.remove(other)
  end)

  local function load(bytes, options)
    assert(io.open(path, "wb")):write(bytes):close()
    options = options or {}
    options.file = path
    return ctx:image(options)
  end

  local function pixels(width, height, pixel)
    local values = {}
    for i = 0, width * height - 1 do
      table.move({ pixel(i % width, i // width) }, 1, 4, #values + 1, values)
    end
    return values
  end

  local function one_pixel(colour, depth, ...)
    local samples = { ... }
    local function pixel() return table.unpack(samples) end
    return png.encode { width = 1, height = 1, colour = colour, depth = depth, pixel = pixel }
  end

  -- What each colour type stores of four samples, and which of them load as R, G, B and A.
  local COLOURS = {
    { "GREY", stored = 1, shown = { 1, 1, 1 }, depths = { 1, 2, 4, 8, 16 } },
    { "GREY_ALPHA", stored = 2, shown = { 1, 1, 1, 2 }, depths = { 8, 16 } },
    { "RGB", stored = 3, shown = { 1, 2, 3 }, depths = { 8, 16 } },
    { "RGBA", stored = 4, shown = { 1, 2, 3, 4 }, depths = { 8, 16 } },
  }

  for _, interlaced in ipairs { false, true } do
    local suffix = interlaced and ", interlaced" or ""
    local function encode(file)
      file.width, file.height, file.interlaced = 11, 9, interlaced
      return png.encode(file)
    end

    for _, colour in ipairs(COLOURS) do
      for _, depth in ipairs(colour.depths) do
        it(("loads %s of %d bits%s"):format(colour[1], depth, suffix), function()
          local top, full = (1 << depth) - 1, depth == 16 and 65535 or 255
          local function samples(x, y)
            local n = x * 2609 + y * 7919 + x * y
            return { n & top, (n + 4001) & top, (n * 3) & top, (n * 5 + 1) & top }
          end
          local image = load(encode {
            colour = png[colour[1]],
            depth = depth,
            pixel = function(x, y) return table.unpack(samples(x, y), 1, colour.stored) end,
          })
          assert.same({ 11, 9, "rgba" }, { image.width, image.height, image.order })
          assert.equal(depth == 16 and "unorm_int16" or "unorm_int8", image.type)
          local expected = pixels(11, 9, function(x, y)
            local stored, shown = samples(x, y), {}
            for i = 1, 4 do
              shown[i] = (stored[colour.shown[i]] or top) * full // top
            end
            return table.unpack(shown)
          end)
          assert.same(expected, image:read())
        end)
      end
    end

    for _, depth in ipairs { 2, 4, 8 } do
      it(("loads a palette of %d bits with transparency%s"):format(depth, suffix), function()
        local palette = { [0] = { 1, 2, 3, 0 }, { 4, 5, 6, 128 }, { 7, 8, 9, 255 } }
        local image = load(encode {
          colour = png.PALETTE,
          depth = depth,
          chunks = png.chunk("PLTE", "\1\2\3\4\5\6\7\8\9") .. png.chunk("tRNS", "\0\128"),
          pixel = function(x, y) return (x + y * y) % 3 end,
        })
        local function colour(x, y) return table.unpack(palette[(x + y * y) % 3]) end
        assert.same(pixels(11, 9, colour), image:read())
      end)
    end
  end

  local function greys(chunks)
    local function pixel(x) return 100 + x end
    return png.encode { width = 2, height = 1, colour = png.GREY, chunks = chunks, pixel = pixel }
  end

  it("may name one transparent colour", function()
    local image = load(greys(png.chunk("tRNS", "\0\101")))
    assert.same({ 100, 100, 100, 255, 101, 101, 101, 0 }, image:read())
  end)

  it("gives its stored samples, whatever else it holds", function()
    local extras = png.chunk("gAMA", string.pack(">I4", 100000))
      .. png.chunk("iCCP", "broken\0\0profile")
      .. png.chunk("tEXt", "Title\0hello")
      .. png.chunk("prVt", "private")
    assert.same(load(greys()):read(), load(greys(extras) .. "trailing bytes"):read())
  end)

  it("is converted to the order and type that are asked for", function()
    local colour, deep = one_pixel(png.RGB, 8, 255, 51, 0), one_pixel(png.GREY, 16, 0x8000)
    assert.same({ 0, 51, 255, 255 }, load(colour, { order = "bgra" }):read())
    assert.same({ 65535, 13107, 0, 65535 }, load(colour, { type = "unorm_int16" }):read())
    assert.same({ 255, 51, 0, 255 }, load(colour, { type = "unsigned_int8" }):read())
    assert.near(0.2, load(colour, { type = "float" }):read()[2], 1e-7)
    assert.same({ 128 }, load(deep, { order = "r", type = "unorm_int8" }):read())
    raises("cannot hold signed_int8", load, colour, { type = "signed_int8" })
  end)

  it("is an error if it is cut short anywhere", function()
    local whole = greys()
    for size = 0, #whole - 1 do
      raises(size < 8 and "not a PNG file" or "cut short", load, whole:sub(1, size))
    end
  end)

  it("is an error if any byte is changed", function()
    local whole = greys(png.chunk("tRNS", "\0\101"))
    for at = 1, #whole do
      local damaged = whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 4) .. whole:sub(at + 1)
      raises("cannot load " .. path, load, damaged)
    end
  end)

  it("is an error if it is missing, is something else or lacks data", function()
    raises("No such file", ctx.image, ctx, { file = path .. ".absent" })
    raises("Is a directory", ctx.image, ctx, { file = "/" })
    raises("not a PNG file", load, "\xff\xd8\xff\xe0\0\16JFIF\0")
    raises("image data", load, png.encode { width = 2, height = 2, colour = png.RGB })
  end)

  it("is refused by its header if the device cannot hold it", function()
    local huge = png.encode { width = 0x7fffffff, height = 0x7fffffff, colour = png.RGBA }
    raises("2147483647 x 2147483647 pixels, and the limit is", load, huge)
  end)

  describe("that is saved", function()
    local function saved(options)
      options.width, options.height = 2, 1
      assert.is_true(ctx:image(options):save(other))
      return { png.header(other), ctx:image({ file = other }):read() }
    end

    it("has the image's values", function()
      local data = { 1, 2, 3, 4, 250, 251, 252, 253 }
      assert.same({ { 2, 1, 8, png.RGBA }, data }, saved { data = data })
      data = { 1, 256, 258, 65535, 0, 513, 40000, 7 }
      assert.same({ { 2, 1, 16, png.RGBA }, data }, saved { type = "unorm_int16", data = data })
    end)

    it("has its channels in PNG's order", function()
      local result = saved { order = "bgra", data = { 1, 2, 3, 4, 5, 6, 7, 8 } }
      assert.same({ 3, 2, 1, 4, 7, 6, 5, 8 }, result[2])
    end)

    it("is grey for one channel", function()
      local expected = { { 2, 1, 8, png.GREY }, { 7, 7, 7, 255, 9, 9, 9, 255 } }
      assert.same(expected, saved { order = "r", data = { 7, 9 } })
    end)

    it("has floating-point values clamped, in 16 bits", function()
      local data = { 0, 0.25, 1, 2, -1, 0 / 0, math.huge, 0.5 }
      local expected = { 0, 16384, 65535, 65535, 0, 0, 65535, 32768 }
      assert.same(expected, saved({ type = "float", data = data })[2])
    end)

    it("comes after pending commands, and is left as it was if time runs out", function()
      saved { data = ("\1"):rep(8) }
      local image, go = ctx:image { width = 1, height = 1 }, ctx:event()
      ctx:queue():fill(image, 9, { after = go })
      assert.same({ nil, "timeout" }, { image:save(other, { timeout = 0.01 }) })
      assert.equal(2, png.header(other)[1])
      cl.run(function()
        local saving = cl.spawn(image.save, image, other)
        cl.sleep(0.01)
        image:release()
        go:complete()
        assert.is_true(saving:wait())
      end)
      assert.same({ 9, 9, 9, 9 }, ctx:image({ file = other }):read())
    end)

    it("cannot hold every image, nor go everywhere", function()
      local function save(options, to) return ctx:image(options):save(to or other) end
      raises("cannot hold a 3-D image", save, { width = 1, height = 1, depth = 2 })
      raises("cannot hold signed_int32", save, { width = 1, type = "signed_int32" })
      raises("No such file", save, { width = 1 }, path .. ".absent/out.png")
      raises("path", save, { width = 1 }, 7)
    end)
  end)

  describe("from an example", function()
    it("is blurred by blur.lua, with no colour from transparent pixels", function()
      local function dot(x, y)
        if x == 4 and y == 3 then return 255, 0, 0, 255 end
        return 0, 255, 0, 0
      end
      load(png.encode { width = 9, height = 7, colour = png.RGBA, pixel = dot })
      assert.matches("9 x 7 pixels", support.example("blur", path, other, "1"))
      local image = ctx:image { file = other }
      for x = 2, 6 do
        local pixel = image:read { origin = { x, 2 }, region = { 1, 1 } }
        assert.near(255, pixel[1], 1)
        assert.equal(0, pixel[2])
        assert.near(255 * math.exp(-((x - 4) ^ 2 + 1) / 2) / (2 * math.pi), pixel[4], 1)
      end
    end)

    it("shows the set in mandelbrot.lua", function()
      assert.matches("24 x 12 pixels", support.example("mandelbrot", other, "24"))
      local image = ctx:image { file = other }
      local function at(x, y) return image:read { origin = { x, y }, region = { 1, 1 } } end
      assert.same({ 0, 0, 0, 255 }, at(14, 6))
      assert.same({ 8, 13, 33, 255 }, at(0, 0))
      assert.is_true(at(14, 1)[3] > 100) -- the glow beside it
    end)
  end)
end)
