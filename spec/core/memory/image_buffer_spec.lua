-- PoCL 3.1 keeps a reference to the context for each image over a buffer, in plain C too.
-- So these specs have a file of their own, in which LeakSanitizer is told to look away.
require("foreign").excuse_leaks()

local cl = require "clcore"
local raises = require("spec.support").raises

describe("an image over a buffer", function()
  local ctx = cl.context()
  local q = ctx:default_queue()
  if not ctx.device.image_support then return pending("the device has no images") end

  it("shares its memory", function()
    local buffer = ctx:buffer("float", 8)
    local image = ctx:image { buffer = buffer, type = "float" }
    assert.same({ "1d_buffer", 2 }, { image.kind, image.width })
    assert.equal(buffer, image.buffer)
    assert.same({ 0, 0, 0, 0, 0, 0, 0, 0 }, image:read())
    buffer:write({ 1, 2, 3, 4, 5, 6, 7, 8 })
    assert.same({ 5, 6, 7, 8 }, image:read { origin = { 1 } })
    image:fill(3, { region = { 1 } })
    image:fill(0, { origin = { 1 } })
    assert.same({ 3, 3, 3, 3, 0, 0, 0, 0 }, buffer:read())
    image:write({ 1, 2, 3, 4 }, { origin = { 1 } })
    buffer:release()
    local map <close> = image:map { origin = { 1 }, access = "read" }
    assert.same({ 1, 2, 3, 4 }, map:read())
  end)

  it("is copied to and from, and mapped", function()
    local function over(b) return ctx:image { buffer = b, order = "r", type = "float" } end
    local whole, out = ctx:buffer("float", { 1, 2, 3, 4 }), ctx:buffer("float", 3)
    local image = over(whole:region(0, 3))
    local plain = ctx:image { width = 2, height = 1, order = "r", type = "float" }
    q:copy(image, over(out), { src_origin = { 1 } })
    assert.same({ 2, 3, 0 }, out:read())
    q:copy(image, plain, { region = { 2 } })
    assert.same({ 1, 2 }, plain:read())
    q:copy(out, image, { dst_origin = { 2 }, src_offset = 2 })
    assert.same({ 1, 2, 0 }, image:read())
    do
      local map <close> = image:map { origin = { 1 } }
      map[1] = 7
    end
    assert.same({ 1, 7, 0, 4 }, whole:read())
  end)

  it("is read by a kernel", function()
    local get = ctx:kernel [[
      kernel void get(read_only image1d_buffer_t from, global float *out) {
        *out = read_imagef(from, 1).x;
      }]]
    local image = ctx:image { buffer = ctx:buffer("uchar", { 0, 255 }), order = "r" }
    local out = ctx:buffer("float", 1)
    get(1, image, out)
    assert.same({ 1 }, out:read())
    raises("needs an image over a buffer, got a 1-D image", get, 1, ctx:image { width = 2 }, out)
  end)

  it("must fit it", function()
    local buffer = ctx:buffer("uchar", 8)
    raises("holds 2 pixels", ctx.image, ctx, { buffer = buffer, width = 3 })
    raises("only a width", ctx.image, ctx, { buffer = buffer, width = 1, height = 2 })
    raises("needs a buffer of float", ctx.image, ctx, { buffer = buffer, type = "float" })
    local part = ctx:buffer("uchar", buffer.alignment + 4):region(buffer.alignment, 4)
    raises("only if its offset is 0", ctx.image, ctx, { buffer = part })
    raises("too short", ctx.image, ctx, { buffer = ctx:buffer("uchar", 0) })
    raises("same memory", q.copy, q, ctx:image { buffer = buffer }, buffer)
  end)
end)
