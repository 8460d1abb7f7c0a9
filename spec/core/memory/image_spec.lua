local cl = require "clcore"
local support = require "spec.support"
local raises, ramp = support.raises, support.ramp

local function repeated(values, times)
  local all = {}
  for _ = 1, times do
    table.move(values, 1, #values, #all + 1, all)
  end
  return all
end

local KINDS = {
  { kind = "1d", width = 5 },
  { kind = "1d_array", width = 5, layers = 3 },
  { kind = "2d", width = 5, height = 3 },
  { kind = "2d_array", width = 5, height = 3, layers = 4 },
  { kind = "3d", width = 5, height = 3, depth = 4 },
}

describe("an image", function()
  local ctx = cl.context()
  local q = ctx:default_queue()
  if not ctx.device.image_support then return pending("the device has no images") end

  local function grid(width, height, data)
    return ctx:image { width = width, height = height, order = "r", type = "float", data = data }
  end

  it("is RGBA with 8 bits a channel, and starts zero-filled", function()
    ctx:image({ width = 3, height = 2, data = ("\255"):rep(24) }):release()
    local image = ctx:image { width = 3, height = 2 }
    assert.same(repeated({ 0 }, 24), image:read())
    assert.same({ "rgba", "unorm_int8", "uchar" }, { image.order, image.type, image.value_type })
    assert.same({ 4, 24 }, { image.channels, image.nbytes })
    assert.equal(ctx, image.context)
    assert.equal("image2d<rgba, unorm_int8>[3 x 2] on " .. ctx.device.name, tostring(image))
  end)

  it("takes a list, a string or a host array, and gives each back", function()
    local values = ramp(8)
    local bytes = string.char(table.unpack(values))
    local pixels = cl.host("uchar4", { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } })
    for _, data in ipairs { values, bytes, cl.host("uchar", values), pixels } do
      local image = ctx:image { width = 2, height = 1, data = data }
      assert.same(values, q:read(image):wait())
      assert.equal(bytes, image:read { as = "string" })
      assert.same(values, image:read({ as = "host" }):read())
    end
    local image, into = ctx:image { width = 1, data = { 9, 8, 7, 6 } }, cl.host("uchar", 5)
    image:read { into = into }
    assert.same({ 9, 8, 7, 6, 0 }, into:read())
  end)

  for _, shape in ipairs(KINDS) do
    describe("of kind " .. shape.kind, function()
      local extent = { 5, shape.height or shape.layers or 1 }
      extent[3] = shape.height and (shape.depth or shape.layers) or 1
      local total = 4 * extent[1] * extent[2] * extent[3]
      local box = { origin = { 1, 0, 0 }, region = { 3, 1, 1 } }
      for i = 2, 3 do
        if extent[i] > 1 then
          box.origin[i], box.region[i] = 1, 2
        end
      end

      -- The places in the whole image's data of the box's values.
      local places = {}
      for z = box.origin[3], box.origin[3] + box.region[3] - 1 do
        for y = box.origin[2], box.origin[2] + box.region[2] - 1 do
          local row = ramp(12, 1 + 4 * ((z * extent[2] + y) * 5 + 1))
          table.move(row, 1, #row, #places + 1, places)
        end
      end

      local function make(data)
        return ctx:image {
          width = shape.width,
          height = shape.height,
          depth = shape.depth,
          layers = shape.layers,
          type = "unsigned_int8",
          data = data,
        }
      end

      local function with_box(whole, values)
        for i, place in ipairs(places) do
          whole[place] = values[i]
        end
        return whole
      end

      it("has its sizes, and no others", function()
        local image = make()
        for _, name in ipairs { "kind", "width", "height", "depth", "layers" } do
          assert.equal(shape[name], image[name])
        end
        assert.same(repeated({ 0 }, total), image:read())
      end)

      it("reads, writes and fills a region", function()
        local image = make(ramp(total))
        assert.same(places, image:read(box))
        image:write(ramp(#places, 100), box)
        assert.same(with_box(ramp(total), ramp(#places, 100)), image:read())
        image:fill({ 1, 2, 3, 255 }, box)
        assert.same(with_box(ramp(total), repeated({ 1, 2, 3, 255 }, #places // 4)), image:read())
        q:fill(image, 0, box)
        assert.same(with_box(ramp(total), repeated({ 0 }, #places)), image:read())
      end)

      it("copies a region to an image, to a buffer and back", function()
        local from, to, back = make(ramp(total)), make(), make()
        local buffer = ctx:buffer("uchar", #places + 8)
        q:copy(from, to, box)
        q:copy(from, buffer, { src_origin = box.origin, region = box.region, dst_offset = 8 })
        q:copy(buffer, back, { dst_origin = box.origin, region = box.region, src_offset = 8 })
        assert.same(places, buffer:read { offset = 8 })
        assert.same(with_box(repeated({ 0 }, total), places), to:read())
        assert.same(to:read(), back:read())
      end)

      it("maps a region, with pitches", function()
        local image, seen = make(ramp(total)), {}
        do
          local map <close> = image:map(box)
          for z = 0, box.region[3] - 1 do
            for y = 0, box.region[2] - 1 do
              for i = 1, 12 do
                local at = z * map.slice_pitch + y * map.row_pitch + i
                seen[#seen + 1], map[at] = map[at], 7
              end
            end
          end
        end
        assert.same(places, seen)
        assert.same(with_box(ramp(total), repeated({ 7 }, #places)), image:read())
      end)
    end)
  end

  it("keeps the stored values of every format that the context lists", function()
    local formats = ctx:image_formats()
    assert.is_true(#formats >= 10)
    for _, format in ipairs(formats) do
      local name = format.order .. " " .. format.type
      local image = ctx:image { width = 3, height = 2, order = format.order, type = format.type }
      assert.equal(("\0"):rep(image.nbytes), image:read { as = "string" }, name)
      local pixel = ramp(image.channels, image.value_type == "char" and -128 or 101)
      image:fill(pixel)
      assert.same(repeated(pixel, 6), image:read(), name)
      image:write(ramp(6 * image.channels))
      assert.same(ramp(6 * image.channels), image:read(), name)
    end
  end)

  it(
    "reaches from the origin to the far corner when no region is given",
    function() assert.same({ 5, 6, 8, 9 }, grid(3, 3, ramp(9)):read { origin = { 1, 1 } }) end
  )

  it("does nothing with an empty region", function()
    local image, none = grid(2, 2, ramp(4)), { region = { 0, 2 } }
    assert.same({}, image:read(none))
    image:write({}, none)
    image:fill(9, none)
    q:copy(image, image, none):wait()
    local map = image:map(none)
    assert.equal(0, #map)
    map:release()
    assert.same(ramp(4), image:read())
  end)

  it("copies onto itself as table.move would", function()
    local image = grid(4, 2, ramp(8))
    q:copy(image, image, { region = { 3, 2 }, dst_origin = { 1, 0 } })
    assert.same({ 1, 1, 2, 3, 5, 5, 6, 7 }, image:read())
  end)

  it("copies between kinds", function()
    local volume = ctx:image { width = 2, height = 1, depth = 2, order = "r", type = "float" }
    q:copy(grid(2, 1, { 4, 5 }), volume, { dst_origin = { 0, 0, 1 } })
    assert.same({ 0, 0, 4, 5 }, volume:read())
  end)

  it("copies to a buffer of whole pixels", function()
    local buffer = ctx:buffer("uchar4", 3)
    q:copy(ctx:image { width = 2, height = 1, data = ramp(8) }, buffer, { dst_offset = 1 })
    assert.same({ { 0, 0, 0, 0 }, { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }, buffer:read())
  end)

  it("copies to and from any offset in a region of a buffer", function()
    local skip = ctx:buffer("uchar", 1).alignment
    local whole = ctx:buffer("uchar", skip + 6)
    local part, image = whole:region(skip, 6), ctx:image { width = 1, height = 1, data = ramp(4) }
    q:copy(image, part, { dst_offset = 1 })
    assert.same({ 0, 0, 1, 2, 3, 4, 0 }, whole:read { offset = skip - 1 })
    q:copy(part, image, { src_offset = 2 })
    assert.same({ 2, 3, 4, 0 }, image:read())
  end)

  it("waits for `after`, and fails with it", function()
    local image, queue = grid(2, 1, { 1, 2 }), ctx:queue()
    local go, stop = ctx:event(), ctx:event()
    local filled = queue:fill(image, 5, { after = go })
    assert.is_false(filled:done())
    go:complete()
    assert.same({ 5, 5 }, image:read())
    local failed = queue:fill(image, 6, { after = stop })
    stop:fail()
    assert.has_error(function() failed:wait() end)
    assert.same({ 5, 5 }, image:read())
  end)

  it("keeps the steps of a fill and a copy in order on an out-of-order queue", function()
    local properties = ctx.device.queue_on_host_properties or ctx.device.queue_properties
    if not properties.out_of_order_exec_mode_enable then
      return pending("the device has no out-of-order queues")
    end
    local image, queue = grid(3, 1), ctx:queue { out_of_order = true }
    for i = 1, 20 do
      local filled = queue:fill(image, i, { region = { 1 } })
      queue:copy(image, image, { region = { 2 }, dst_origin = { 1 }, after = filled })
      assert.same({ i, i, i - 1 }, image:read())
    end
  end)

  it("moves megabytes, in rows of an odd length", function()
    local width, height = 1001, support.simulated() and 21 or 2001
    local data = string.char(table.unpack(ramp(251))):rep(width * height // 62)
    data = data:sub(1, 4 * width * height)
    local image = ctx:image { width = width, height = height, data = data }
    local copy = ctx:image { width = width, height = height }
    q:copy(image, copy)
    q:fill(image, 9)
    assert.is_true(data == copy:read { as = "string" })
    assert.is_true(("\9"):rep(#data) == image:read { as = "string" })
    local map <close> = copy:map { access = "read" }
    assert.equal(data:byte(-1), map[(height - 1) * map.row_pitch + 4 * width])
  end)

  it("may be released while a command is pending", function()
    local image, go = grid(2, 1, { 1, 2 }), ctx:event()
    local read = q:read(image, { after = go })
    image:release()
    go:complete()
    assert.same({ 1, 2 }, read:wait())
    raises("released", function() image:read() end)
  end)

  it("is counted in the statistics", function()
    local before = support.settled_stats()
    local image = grid(16, 4, ramp(64))
    assert.same({ before.events, before.hosts }, { cl.stats().events, cl.stats().hosts })
    assert.equal(before.images + 1, cl.stats().images)
    assert.equal(before.device_bytes + 256, cl.stats().device_bytes)
    image:release()
    assert.equal(before.images, cl.stats().images)
  end)

  describe("in a kernel", function()
    local kernels
    setup(
      function()
        kernels = ctx:program([[
        kernel void flip(read_only image2d_t from, write_only image2d_t to) {
          int x = get_global_id(0);
          write_imagef(to, (int2)(get_image_width(to) - 1 - x, 0), read_imagef(from, (int2)(x, 0)));
        }
        kernel void sample(read_only image2d_t from, sampler_t how, float x, global float *out) {
          *out = read_imagef(from, how, (float2)(x, 0.5f)).x;
        }
        kernel void last(read_only image1d_t a, read_only image1d_array_t b,
                         read_only image2d_array_t c, read_only image3d_t d, global float *out) {
          out[0] = read_imagef(a, 1).x;
          out[1] = read_imagef(b, (int2)(1, 1)).x;
          out[2] = read_imagef(c, (int4)(1, 1, 1, 0)).x;
          out[3] = read_imagef(d, (int4)(1, 1, 1, 0)).x;
        }]]).kernels
      end
    )

    it("is read and written", function()
      local from = ctx:image { width = 2, height = 1, data = { 255, 0, 0, 255, 0, 0, 255, 0 } }
      local to = ctx:image { width = 2, height = 1, type = "float", kernel_access = "write" }
      kernels.flip(2, from, to)
      assert.same({ 0, 0, 1, 0, 1, 0, 0, 1 }, to:read())
    end)

    it("may be of any kind", function()
      local function make(options)
        options.order, options.type = "r", "float"
        return ctx:image(options)
      end
      local out = ctx:buffer("float", 4)
      kernels.last(
        1,
        make { width = 2, data = ramp(2) },
        make { width = 2, layers = 2, data = ramp(4) },
        make { width = 2, height = 2, layers = 2, data = ramp(8) },
        make { width = 2, height = 2, depth = 2, data = ramp(8, 11) },
        out
      )
      assert.same({ 2, 4, 8, 18 }, out:read())
    end)

    it("is read through a sampler", function()
      local image, out = grid(2, 1, { 10, 20 }), ctx:buffer("float", 1)
      local function sample(x, options)
        kernels.sample(1, image, ctx:sampler(options), x, out)
        return out:read()[1]
      end
      assert.equal(10, sample(0.9))
      assert.equal(20, sample(7))
      assert.near(15, sample(1, { filter = "linear" }), 0.1)
      assert.equal(0, sample(7, { addressing = "clamp" }))
      assert.equal(20, sample(0.75, { normalized = true }))
      assert.equal(10, sample(1.25, { normalized = true, addressing = "repeat" }))
      assert.equal(20, sample(1.25, { normalized = true, addressing = "mirrored_repeat" }))
    end)

    it("outlives its handle, as its sampler does", function()
      local out = ctx:buffer("float", 1)
      for i = 1, 200 do
        local image <close> = grid(2, 1, { 0, 2 * i })
        local sampler <close> = ctx:sampler { filter = "linear" }
        kernels.sample(1, image, sampler, 1, out)
        sampler:release()
        image:release()
        ctx:sampler({ addressing = "clamp" }):release()
        assert.near(i, out:read()[1], 0.01 * i)
      end
    end)

    it("is checked against the parameter", function()
      local flat, buffer = ctx:image { width = 1, height = 1 }, ctx:buffer("float", 1)
      local function only(use) return ctx:image { width = 1, height = 1, kernel_access = use } end
      local volume = ctx:image { width = 1, height = 1, depth = 2 }
      raises("needs a 2-D image, got a 3-D image", kernels.flip, 1, volume, flat)
      raises("kernel_access is 'read'", kernels.flip, 1, flat, only "read")
      raises("kernel_access is 'write'", kernels.flip, 1, only "write", flat)
      raises("argument 1", kernels.flip, 1, buffer, flat)
      raises("argument 2", kernels.sample, 1, flat, 0, 1, buffer)
      raises("argument 4", kernels.sample, 1, flat, ctx:sampler(), 1, flat)
      local other = cl.context(ctx.device)
      raises("context", kernels.sample, 1, flat, other:sampler(), 1, buffer)
      local map <close> = flat:map()
      assert.equal(4, #map)
      raises("mapped", kernels.sample, 1, flat, ctx:sampler(), 1, buffer)
    end)
  end)

  it("refuses options that describe no image", function()
    for message, options in pairs {
      ["needs a width"] = {},
      ["width must be at least 1"] = { width = 0 },
      ["height must be at least 1"] = { width = 1, height = 0 },
      ["both a depth and layers"] = { width = 1, height = 1, depth = 2, layers = 2 },
      ["needs a height"] = { width = 1, depth = 2 },
      ["past the device's limit"] = { width = 1 << 62, height = 1 << 62 },
      ["bgra"] = { width = 1, order = "green" },
      ["does not support a 1-D image of order 'rgb'"] = { width = 1, order = "rgb" },
      ["has 3 values, but needs 4"] = { width = 1, data = { 1, 2, 3 } },
      ["256"] = { width = 1, data = { 1, 2, 3, 256 } },
      ["either file or width"] = { file = "in.png", width = 1 },
      ["widht"] = { widht = 1 },
    } do
      raises(message, ctx.image, ctx, options)
    end
  end)

  it("refuses a command that does not fit, and keeps its data", function()
    local image = grid(3, 2, ramp(6))
    raises("width of 3", image.read, image, { origin = { 2, 0 }, region = { 2, 1 } })
    raises("height of 2", image.fill, image, 1, { origin = { 0, 3 } })
    raises("width of 3", image.map, image, { origin = { math.maxinteger }, region = { 2 } })
    raises("no coordinate 3", image.read, image, { region = { 1, 1, 2 } })
    raises("one to three", image.read, image, { region = { 1, 1, 1, 1 } })
    raises("origin", image.read, image, { origin = { -1, 0 } })
    raises("origin", image.read, image, { origin = { 0, y = 1 } })
    raises("offset", image.read, image, { offset = 1 })
    raises("has 7 values, but needs 6", image.write, image, ramp(7))
    raises("has 1 value, got 2", image.fill, image, { 1, 2 })
    raises("the pixel needs", image.fill, image, "red")
    assert.has_error(function() image:read { into = cl.host("float", 5) } end)
    raises("formats differ", q.copy, q, ctx:image { width = 3, height = 2 }, image)
    raises("width of 3", q.copy, q, grid(4, 2), image)
    raises("buffer", q.copy, q, ctx:buffer("float", 6), image, { src_offset = 1 })
    raises("needs a buffer of float", q.copy, q, ctx:buffer("int", 6), image)
    raises("context", q.read, cl.context(ctx.device):default_queue(), image)
    assert.same(ramp(6), image:read())
  end)
end)

describe("a device with no images", function()
  it("refuses images and samplers by name", function()
    local script = [[
      require("shim").play "no images"
      local ctx = require("clcore").context()
      print(select(2, pcall(ctx.image, ctx, { width = 1 })))
      print(select(2, pcall(ctx.image, ctx, { file = "in.png" })))
      print(select(2, pcall(ctx.image_formats, ctx)))
      print(select(2, pcall(ctx.sampler, ctx)))]]
    local output, status = support.script(script)
    assert.equal(0, status, output)
    assert.equal(4, select(2, output:gsub(" does not support images\n", "")), output)
  end)
end)

describe("a sampler", function()
  local ctx = cl.context()
  if not ctx.device.image_support then return pending("the device has no images") end

  it("tells how it samples", function()
    local plain = ctx:sampler()
    assert.same({ false, "clamp_to_edge" }, { plain.normalized, plain.addressing })
    assert.equal("sampler<nearest, clamp_to_edge> on " .. ctx.device.name, tostring(plain))
    local other = ctx:sampler { normalized = true, addressing = "repeat", filter = "linear" }
    assert.same({ true, "repeat", "linear" }, { other.normalized, other.addressing, other.filter })
    assert.equal(ctx, other.context)
  end)

  it("refuses what OpenCL leaves undefined", function()
    raises("needs normalized", ctx.sampler, ctx, { addressing = "repeat" })
    raises("nearest", ctx.sampler, ctx, { filter = "cubic" })
  end)
end)
