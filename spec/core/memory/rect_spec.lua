local cl = require "clcore"
local support = require "spec.support"
local raises, ramp = support.raises, support.ramp

describe("a rectangular transfer", function()
  local ctx = cl.context()
  local q = ctx:default_queue()

  it("reads a block of a matrix", function()
    local options = { origin = { 1, 1 }, region = { 2, 2 }, row_pitch = 4 }
    assert.same({ 6, 7, 10, 11 }, q:read_rect(ctx:buffer("int", ramp(12)), options):wait())
  end)

  it("reads a block that ends where the buffer does, in the middle of a row", function()
    local options = { origin = { 1, 1 }, region = { 2, 2 }, row_pitch = 4, as = "string" }
    assert.equal("\6\7\10\11", q:read_rect(ctx:buffer("uchar", ramp(11)), options):wait())
  end)

  it("reads into a place in a host array", function()
    local into = cl.host("int", 8)
    q:read_rect(ctx:buffer("int", ramp(4)), {
      region = { 2, 2 },
      into = into,
      host_origin = { 1, 0 },
      host_row_pitch = 4,
    }):wait()
    assert.same({ 0, 1, 2, 0, 0, 3, 4, 0 }, into:read())
  end)

  it("counts in elements of a vector type", function()
    local buffer = ctx:buffer("short2", 4)
    local column = { origin = { 1 }, region = { 1, 2 }, row_pitch = 2 }
    q:write_rect(buffer, { { 1, 2 }, { 3, 4 } }, column)
    assert.same({ { 0, 0 }, { 1, 2 }, { 0, 0 }, { 3, 4 } }, buffer:read())
  end)

  it("is relative to a region of a buffer", function()
    local skip = ctx:buffer("int", 1).alignment
    local part = ctx:buffer("int", ramp(skip + 4)):region(skip, 4)
    local column = { origin = { 1 }, region = { 1, 2 }, row_pitch = 2 }
    assert.same({ skip + 2, skip + 4 }, q:read_rect(part, column):wait())
    q:write_rect(part, { 7, 8 }, column)
    local other = ctx:buffer("int", skip + 2):region(skip, 2)
    q:copy_rect(part, other, { src_origin = { 0, 1 }, src_row_pitch = 2, region = { 2 } })
    assert.same({ skip + 1, 7, skip + 3, 8 }, part:read())
    assert.same({ skip + 3, 8 }, other:read())
  end)

  it("agrees with plain loops, also where a copy overlaps itself", function()
    local function place(region)
      local origin = { math.random(0, 2), math.random(0, 2), math.random(0, 2) }
      local row = origin[1] + region[1] + math.random(0, 1)
      local slice = row * (origin[2] + region[2] + math.random(0, 1))
      local indices = {}
      for i = 0, region[1] * region[2] * region[3] - 1 do
        local x, y, z = i % region[1], i // region[1] % region[2], i // (region[1] * region[2])
        indices[i + 1] = 1 + origin[1] + x + (origin[2] + y) * row + (origin[3] + z) * slice
      end
      return { origin = origin, row_pitch = row, slice_pitch = slice }, indices
    end
    local function options(region, sides)
      local all = { region = region }
      for prefix, side in pairs(sides) do
        for name, value in pairs(side) do
          all[prefix .. name] = value
        end
      end
      return all
    end

    math.randomseed(4)
    for round = 1, 80 do
      local region = { math.random(3), math.random(3), math.random(3) }
      local from, sources = place(region)
      local to, targets = place(region)
      -- Every other time, the buffers end with the last element that is moved.
      local size = round % 2 == 0 and 216 or math.max(sources[#sources], targets[#targets])
      local expected = ramp(size)
      for i, target in ipairs(targets) do
        expected[target] = sources[i]
      end
      local function fresh() return ctx:buffer("int", ramp(size)) end
      local source, written, copied, moved = fresh(), fresh(), fresh(), fresh()
      assert.same(sources, q:read_rect(source, options(region, { [""] = from })):wait())
      q:write_rect(written, ramp(size), options(region, { host_ = from, [""] = to }))
      q:copy_rect(source, copied, options(region, { src_ = from, dst_ = to }))
      q:copy_rect(moved, moved, options(region, { src_ = from, dst_ = to }))
      assert.same(expected, written:read())
      assert.same(expected, copied:read())
      assert.same(expected, moved:read())
    end
  end)

  it("does nothing with an empty region", function()
    local empty, none = ctx:buffer("int", 0), { region = { 3, 0 } }
    assert.same({}, q:read_rect(empty, none):wait())
    assert.is_true(q:write_rect(empty, {}, none):wait())
    assert.is_true(q:copy_rect(empty, empty, none):wait())
  end)

  it("ignores a pitch that it never steps over", function()
    local options = { origin = { 1 }, region = { 2 }, row_pitch = 1 << 62 }
    assert.same({ 2, 3 }, q:read_rect(ctx:buffer("int", ramp(4)), options):wait())
  end)

  it("refuses a region that does not fit, and changes nothing", function()
    local buffer, huge = ctx:buffer("int", ramp(12)), math.maxinteger
    for _, case in ipairs {
      { "region is needed", {} },
      { "past the end of the buffer", { region = { 13 } } },
      { "past the end of the buffer", { region = { 1, 2 }, origin = { 0, 2 }, row_pitch = 4 } },
      { "row pitch of 4", { region = { 2, 2 }, origin = { 3, 0 }, row_pitch = 4 } },
      { "row pitch of 2", { region = { 2, 2 }, origin = { 1, 1 } } },
      { "not a multiple", { region = { 2, 1, 2 }, row_pitch = 4, slice_pitch = 6 } },
      { "rows of the buffer's slice pitch", { region = { 2, 2, 2 }, slice_pitch = 2 } },
      { "overflows", { region = { 1, 5 }, row_pitch = 1 << 62 } },
      { "overflows", { region = { huge, huge, huge } } },
      { "past the end", { region = { 1 }, origin = { 1 << 62 } } },
      { "region", { region = { 1.5 } } },
      { "region", { region = 4 } },
    } do
      raises(case[1], q.read_rect, q, buffer, case[2])
      assert.has_error(function() q:write_rect(buffer, { 0, 0, 0, 0 }, case[2]) end)
    end
    local wide = { region = { 2, 2 }, host_row_pitch = 3 }
    raises("past the end of the data", q.write_rect, q, buffer, { 0, 0, 0, 0 }, wide)
    raises("need a host array", q.read_rect, q, buffer, wide)
    wide.into = cl.host("int", 4)
    raises("past the end of the host array", q.read_rect, q, buffer, wide)
    raises("end of the source", q.copy_rect, q, ctx:buffer("int", 1), buffer, { region = { 2 } })
    raises("buffer of float", q.copy_rect, q, ctx:buffer("float", 1), buffer, { region = { 1 } })
    local host = cl.host("int", 4)
    local shared = ctx:buffer("int", host, { share = true })
    raises("shares the buffer's memory", q.write_rect, q, shared, host, { region = { 2 } })
    local foreign = cl.context(ctx.device):buffer("int", 1)
    raises("context", q.copy_rect, q, foreign, buffer, { region = { 1 } })
    assert.same(ramp(12), buffer:read())
  end)
end)

describe("migration", function()
  local ctx = cl.context()
  local q = ctx:default_queue()

  it("keeps the content, on the way to the host and back", function()
    local skip = ctx:buffer("int", 1).alignment
    local numbers, zeros = ctx:buffer("int", ramp(skip + 1)), ctx:buffer("int", 2)
    local all = { numbers, zeros, ctx:buffer("int", 0), numbers:region(skip, 1), numbers }
    assert.is_true(q:migrate(all, { host = true }):wait())
    assert.is_true(q:migrate(all):wait())
    assert.same(ramp(skip + 1), numbers:read())
    assert.same({ 0, 0 }, zeros:read())
  end)

  it("takes an image", function()
    if not ctx.device.image_support then return pending("the device has no images") end
    local image = ctx:image { width = 1, height = 1, data = ramp(4) }
    q:migrate(image, { host = true })
    assert.same(ramp(4), image:read())
  end)

  it("may give up the content of a region, and of no more", function()
    local skip = ctx:buffer("int", 1).alignment
    local buffer = ctx:buffer("int", ramp(skip + 1))
    q:migrate(buffer:region(skip, 1), { content_undefined = true })
    assert.same(ramp(skip), buffer:read { count = skip })
  end)

  it("waits for `after`, even with nothing to move", function()
    local go = ctx:event()
    local moved = q:migrate({}, { after = go })
    assert.is_false(moved:done())
    go:complete()
    assert.is_true(moved:wait())
  end)

  it("refuses what is not memory of its context", function()
    raises("needs buffers or images", q.migrate, q, { ctx:buffer("int", 1), 7 })
    raises("needs buffers or images", q.migrate, q, cl.host("int", 1))
    raises("context", q.migrate, q, cl.context(ctx.device):buffer("int", 1))
  end)
end)
