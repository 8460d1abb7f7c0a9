-- ctx:kernel of a function.
local A = require "clcore.array"
local cl = require "clcore"
local device = require "clcore.device"
local support = require "spec.support"

local FLOAT = { precision = "float" }

describe("a kernel of a function", function()
  local ctx = cl.default()
  local saxpy = ctx:kernel(function(i, a, x, y) y[i] = y[i] + a * x[i] end, FLOAT)

  it("is called, run on a queue and bound, on arrays and buffers", function()
    local x, y, buffer = A.array { 1.0, 2, 3 }, A.ones(3), ctx:buffer("float", { 0, 0, 0 })
    local old = y:copy()
    saxpy(#y, 2, x, y)
    assert.same({ { 3, 5, 7 }, { 1, 1, 1 } }, { y:totable(), old:totable() })
    ctx:queue():run(saxpy, 3, 2, x, buffer):wait()
    local bound = saxpy:bind { a = 10, y = buffer }
    bound({ 2, offset = 1 }, x)
    assert.same({ 2, 24, 36 }, buffer:read())
    assert.matches("kernel_spec.lua", saxpy.source, 1, true)
    assert.matches("global float *y_", saxpy.source, 1, true)
    assert.matches("%(i, x%)$", tostring(bound))
    saxpy(0, 2, x, y)
    assert.same({ 3, 5, 7 }, y:totable())
  end)

  it("has an index for each size, of which the last varies fastest", function()
    local out = A.zeros({ 2, 3, 4 }, "int")
    ctx:kernel(function(i, j, k, options)
      local _, _, across = device.local_id()
      out[{ i, j, k }] = options.scale * i
        + 100 * j
        + 10 * device.group_id(3)
        + across
        + (options.flags[k] and 5 or 0)
    end)(
      { 2, 3, 4, group = { 1, 1, 2 } },
      { scale = 1000, flags = { false, true, false, false } }
    )
    assert.same({ 2311, 2317, 2321, 2322 }, out[2][3]:totable())
  end)

  it("stores each type as arrays do, and may be given one array twice", function()
    local kernel = ctx:kernel(function(i, halves, flags, bytes, from, to)
      halves[i], flags[i], bytes[i] = i / 4, i % 3 == 0, i * 20
      to[i] = from[i] + 1
      to[i] = to[i] + from[i]
    end, FLOAT)
    local halves, flags, bytes, counts =
      A.zeros(20, "half"), A.zeros(20, "bool"), A.zeros(20, "char"), A.range(20)
    kernel(20, halves, flags, bytes, counts, counts)
    assert.same(
      { 4.75, true, false, -116, 42 },
      { halves[19], flags[18], flags[19], bytes[7], counts[20] }
    )
  end)

  it("reads and writes vectors and structs", function()
    local Body = cl.struct("Body", "char kind; float3 position; int history[2];")
    local bodies = ctx:buffer(Body, {
      { kind = 1, position = { 1, 2, 3 }, history = { 4, 5 } },
      { kind = 2, position = { 6, 7, 8 }, history = { 9, 10 } },
    })
    local moves, halves =
      ctx:buffer("float4", { { 1, 1, 1, 0 }, { 10, 20, 30, 0 } }), ctx:buffer("half", 2)
    ctx:kernel(function(_)
      bodies[1], bodies[2] = bodies[2], bodies[1]
      for i, move in ipairs(moves) do
        local position = bodies[i].position
        bodies[i].position =
          { position.x + move.x, position[2] + move.y, position.z + move[bodies[i].kind] }
        bodies[i].history[i], halves[i] = #move, move.z / 4
      end
    end, FLOAT)(1)
    assert.same({
      { kind = 2, position = { 7, 8, 9 }, history = { 4, 10 } },
      { kind = 1, position = { 11, 22, 13 }, history = { 4, 4 } },
    }, bodies:read())
    assert.same({ 0.25, 7.5 }, halves:read())
  end)

  it("has local memory, barriers and atomics", function()
    local sums, extremes, total = A.zeros(3, "int"), A.array { 0.0, 9 }, A.zeros(1)
    local kernel = ctx:kernel(function(i, values)
      local tile, here = device.shared("int", 8), device.local_id()
      tile[here] = i <= #values and values[i] or 0
      for level = 2, 0, -1 do
        device.barrier()
        if here <= 1 << level then
          tile[here] = tile[here] + tile[(here + (1 << level) - 1 & 7) + 1]
        end
      end
      if here == 1 then device.add_at(sums, device.group_id(), tile[1]) end
      device.add_at(total, 1, 0.5)
      device.max_at(extremes, 1, i)
      device.min_at(extremes, 2, i)
    end, FLOAT)
    kernel({ 20, group = 8, round = true }, A.range(20))
    assert.same(
      { { 36, 100, 74 }, { 24, 1 }, { 12 } },
      { sums:totable(), extremes:totable(), total:totable() }
    )
    -- Only on llvmpipe, whose loops may be cut short, need these barriers be checked.
    assert.equal(ctx.device.name:find "llvmpipe" ~= nil, kernel.source:find "meeting" ~= nil)
  end)

  it("chooses among a few values with no jump", function()
    local kernel = ctx:kernel(function(i, out)
      local _ = device.local_id() -- so that a CPU too takes one element at a time
      out[i] = i < 3 and i or (i == 5 or i == 7) and -i or i & 1 == 0 and 10 * i or 0
    end)
    local out = A.zeros(9, "int")
    kernel({ 9, group = 3 }, out)
    assert.same({ 1, 2, 0, 40, -5, 60, -7, 80, 0 }, out:totable())
    assert.is_nil(kernel.source:find "goto label")
  end)

  it("keeps a short list in variables, where unrolling makes its indices constants", function()
    local kernel = ctx:kernel(function(i, given, out)
      local list = {}
      for k = 1, 40 do
        list[k] = given[k] * i % 41
      end
      for k = 2, #list do
        list[k] = math.max(list[k], list[k - 1])
      end
      out[i] = list[5]
    end)
    local out = A.zeros(3, "int")
    kernel(3, A.range(40) + 5, out)
    assert.same({ 10, 20, 30 }, out:totable())
    assert.is_nil(kernel.source:find "%[40%];")
  end)

  it("reads what others are changing by adding 0, with a plain load", function()
    local kernel = ctx:kernel(function(i, total, seen)
      local before = device.add_at(total, 1, 0)
      device.add_at(total, 1, 1)
      seen[i] = before < device.add_at(total, 1, 0)
    end)
    local total, seen = A.zeros(1, "int"), A.zeros(100, "bool")
    kernel(100, total, seen)
    assert.same({ 100, true }, { total[1], seen:all() })
    assert.matches("return *at;", kernel.source, 1, true)
  end)

  it("runs each index of a short range once, though its group is longer", function()
    local kernel = ctx:kernel(function(i, counts)
      for _ = 1, i do
        device.add_at(counts, i, 1)
      end
    end)
    local counts = A.zeros(6, "int")
    kernel(5, counts)
    kernel({ 2, offset = 1 }, counts)
    assert.same({ 1, 4, 6, 4, 5, 0 }, counts:totable())
  end)

  it("has barriers in loops", function()
    local function multiply(i, j, a, b, out)
      local left, right, row, column =
        device.shared("int", { 4, 4 }), device.shared("int", { 4, 4 }), device.local_id()
      local sum = 0
      for first = 0, #b - 1, 4 do
        left[row][column], right[row][column] = a[i][first + column], b[first + row][j]
        device.barrier()
        local k = 1
        while k <= device.group_size(1) do
          sum, k = sum + left[row][k] * right[k][column], k + 1
        end
        device.barrier()
      end
      out[i][j] = sum
    end
    local a, b, out =
      A.range(96):reshape { 8, 12 }:astype "int",
      (A.range(96) % 7):reshape { 12, 8 }:astype "int",
      A.zeros({ 8, 8 }, "int")
    ctx:kernel(multiply)({ 8, 8, group = { 4, 4 } }, a, b, out)
    assert.same(a:matmul(b):totable(), out:totable())
  end)

  it("is built inside a task, while the others run", function()
    local out, turns = A.zeros(1, "int"), 0
    cl.run(function()
      local task = cl.spawn(
        function()
          ctx:kernel(load(("local out = ... return function(i) out[i] = %d end"):format(7))(out))(1)
        end
      )
      cl.spawn(function() turns = turns + 1 end)
      task:wait()
    end)
    assert.same({ 1, 7 }, { turns, out[1] })
  end)

  it("says what is wrong with a launch", function()
    local x = A.ones(4)
    support.raises("the range comes first", saxpy, x)
    support.raises("whole number", saxpy, -1, 2, x, x)
    support.raises("unknown option 'groups'", saxpy, { 4, groups = 2 }, 2, x, x)
    support.raises("does not divide", saxpy, { 4, group = 3 }, 2, x, x)
    support.raises("too many arguments", saxpy, 4, 2, x, x, x)
    support.raises("attempt to index a nil value (local 'y')", saxpy, 4, 2, x)
    support.raises("only into tables that it has made", saxpy, 4, 2, x, { 1, 2, 3, 4 })
    support.raises("no parameter 'b'", saxpy.bind, saxpy, { b = 1 })
    support.raises("unknown option", ctx.kernel, ctx, print, { signature = {} })
    support.raises(
      "local memory",
      ctx:kernel(function(i) device.shared("double", 1 << 24)[i] = 1 end, FLOAT),
      1
    )
    local clone = saxpy:clone()
    clone:release()
    support.raises("released", clone, 4, 2, x, x)
  end)
end)
