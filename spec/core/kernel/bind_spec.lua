local A = require "clcore.array"
local cl = require "clcore"
local support = require "spec.support"

local ctx, raises = cl.default(), support.raises
local mix = ctx:kernel [[
  kernel void mix_in(global int *out, int scale, global const int *in, int2 shift,
                     local int *room) {
    size_t i = get_global_id(0);
    room[get_local_id(0)] = scale * in[i];
    out[i] += room[get_local_id(0)] + shift.y;
  }]]
local two = { 2, group = 2 }

describe("a bound kernel", function()
  it("takes the other parameters in their order, and leaves the original as it was", function()
    local out, input = ctx:buffer("int", 2), ctx:buffer("int", { 1, 2 })
    local bound = mix:bind { ["in"] = input, room = 2, scale = 10 }
    assert.equal("kernel mix_in(global int *out, int2 shift)", tostring(bound))
    assert.same({ "out", "shift" }, { bound.args[1].name, bound.args[2].name })
    bound(two, out, { 0, 1 })
    mix(two, out, 100, input, { 0, 0 }, 2)
    ctx:default_queue():run(bound:clone(), two, out, { 0, 2 }):wait()
    bound:bind { shift = { 0, 1000 }, out = out }(two)
    assert.same({ 1133, 1263 }, out:read())
    raises("argument 2 (int2 shift) is missing", bound, two, out)
  end)

  it("keeps its objects alive, and no longer", function()
    local before, out = support.settled_stats().buffers, ctx:buffer("int", 2)
    local input = ctx:buffer("int", { 3, 4 })
    local bound = mix:bind { ["in"] = input, out = out, room = 2, shift = { 0, 0 } }
    input:release()
    collectgarbage()
    bound(two, 2)
    assert.same({ 6, 8 }, out:read())
    bound:release()
    out:release()
    assert.equal(before, support.settled_stats().buffers)
  end)

  it("is ordered on what is bound", function()
    local out, input, gate = ctx:buffer("int", 2), ctx:buffer("int", 2), ctx:event()
    local bound = mix:bind { ["in"] = input, out = out, room = 2, shift = { 0, 0 }, scale = 1 }
    ctx:queue():write(input, { 5, 6 }, { after = gate })
    bound(two)
    gate:complete()
    assert.same({ 5, 6 }, out:read())
  end)

  it("reads and writes a bound array as it is at each launch", function()
    local out, input = A.zeros(2, "int"), A.array({ 1, 2 }, "int")
    local bound = mix:bind({ out = out, ["in"] = input }):bind { room = 2 }
    assert.equal(2, #bound.args)
    bound(two, 10, { 0, 0 })
    local earlier = out:copy()
    input[1] = 5
    bound(two, 1, { 0, 0 })
    assert.same({ { 10, 20 }, { 15, 22 } }, { earlier:totable(), out:totable() })
    raises("argument 2 (int2 shift) is missing", bound, two, 1)
  end)

  it("is refused for an unknown name or a wrong value", function()
    local other <close> = cl.context()
    for message, arguments in pairs {
      ["no parameter 'size'; it has out, scale, in, shift, room"] = { size = 1 },
      ["(int scale) needs an int"] = { scale = 1.5 },
      ["got a buffer of float"] = { out = ctx:buffer("float", 1) },
      ["got an array of float"] = { out = A.zeros(2) },
      ["another context"] = { out = other:buffer("int", 1) },
      ["local_mem_size"] = { room = 1 << 40 },
      ["name"] = { 1 },
      ["needs a table"] = "scale",
    } do
      raises(message, mix.bind, mix, arguments)
    end
    local bound = mix:bind { scale = 1 }
    raises("no parameter 'scale'", bound.bind, bound, { scale = 2 })
  end)
end)

describe("a range that its group does not divide", function()
  local source = [[
    kernel void sizes(global int *out) {
      if (get_global_id(0) + 1 == get_global_size(0) && !get_global_id(1))
        vstore3((int3)(get_global_size(0), get_global_size(1), get_local_size(0)), 0, out);
    }]]
  local out = ctx:buffer("int", 3)

  it("is rounded up if it says so", function()
    local sizes = ctx:kernel(source)
    sizes({ 1000, group = 64, round = true }, out)
    assert.same({ 1024, 1, 64 }, out:read())
    sizes({ 8, 5, group = { 4, 2 }, round = true }, out)
    assert.same({ 8, 6, 4 }, out:read())
    raises("round = true", sizes, { 1000, group = 64 }, out)
    raises("too large", sizes, { math.maxinteger, group = 2, round = true }, out)
  end)

  it("has a smaller last group where the device and the program allow that", function()
    if not ctx.device:info().non_uniform_work_group_support then
      return pending "the device has no uneven groups"
    end
    ctx:kernel(source, { options = "-cl-std=CL3.0" })({ 1000, group = 64 }, out)
    assert.same({ 1000, 1, 40 }, out:read())
    local even = ctx:kernel(source, { options = "-cl-std=CL3.0 -cl-uniform-work-group-size" })
    raises("round = true", even, { 1000, group = 64 }, out)
  end)
end)
