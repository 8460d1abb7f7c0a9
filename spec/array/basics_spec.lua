local A = require "clcore.array"
local cl = require "clcore"
local support = require "spec.support"

local raises = support.raises

describe("A.array", function()
  it("takes its shape and type from a nested list", function()
    local m = A.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same(
      { { 2, 3 }, "long", 2, 6, 48, 2 },
      { m.shape, m.type, m.ndim, m.count, m.nbytes, #m }
    )
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, m:totable())
    assert.equal(cl.default(), m.context)
    assert.equal("float", A.array({ 1, 2.5 }).type)
    assert.same({ true, false }, A.array({ true, false }):totable())
    assert.same({ {}, {} }, A.array({ {}, {} }):totable())
    assert.equal(7, A.array(7):item())
  end)

  it("takes a type by OpenCL's name or NumPy's", function()
    assert.equal("uchar", A.array({ 1 }, "uint8").type)
    assert.same({ 0.0999755859375 }, A.array({ 0.1 }, { type = "half" }):totable())
    raises("'float4' is not a type of arrays", A.array, { 1 }, "float4")
    raises("typo", A.array, { 1 }, { typo = "int" })
  end)

  it("names what is wrong with a list", function()
    raises("item [2] needs to be a list of 2", A.array, { { 1, 2 }, { 3 } })
    raises("element [2][1] needs a number", A.array, { { 1 }, { "2" } })
    raises("element [2]", A.array, { 1, 300 }, "uchar")
    raises("element [1]", A.array, { 1.5 }, "int")
    raises("stack", A.array, { A.zeros(1) })
    local cycle = {}
    cycle[1] = cycle
    raises("at most 8 dimensions", A.array, cycle)
  end)

  it("copies a host array or a buffer", function()
    local host = cl.host("int", { 1, 2, 3 })
    local buffer = cl.default():buffer("float2", { { 1, 2 }, { 3, 4 } })
    local a, b = A.array(host), A.array(buffer)
    host[1] = 9
    buffer:fill { 0, 0 }
    assert.same({ 1, 2, 3 }, a:totable())
    assert.same({ { 1, 2 }, { 3, 4 } }, b:totable())
  end)

  it("stays in its context", function()
    local other <close> = cl.context(cl.default().device)
    local a = A.array({ 1, 2 }, { context = other })
    assert.equal(other, a.context)
    assert.equal(other, A.array(a:buffer()).context)
    raises("different contexts", function() return a + A.zeros(2) end)
  end)
end)

describe("the constructors", function()
  it("fill", function()
    assert.same({ { 0, 0 }, { 0, 0 } }, A.zeros({ 2, 2 }):totable())
    assert.same({ true }, A.ones(1, "bool"):totable())
    assert.same({ "float", 7 }, { A.full(2, 7).type, A.full(2, 7)[2] })
    assert.same({ { 1, 0 }, { 0, 1 } }, A.eye(2):totable())
    raises("the value", A.full, 2, 1.5, "int")
    raises("at most 8", A.zeros, { 1, 1, 1, 1, 1, 1, 1, 1, 1 })
    raises("max_mem_alloc_size", A.zeros, 1e15)
    raises("too many elements", A.zeros, { 1 << 40, 1 << 40 })
  end)

  it("count, with both ends included", function()
    assert.same({ 1, 2, 3 }, A.range(3):totable())
    assert.same({ 5, 3, 1, -1 }, A.range(5, -2, -2):totable())
    assert.same({ math.maxinteger }, A.range(math.maxinteger, math.maxinteger):totable())
    assert.same({ 0 }, A.range(3, 2).shape)
    assert.same(
      { "long", "float", "int" },
      { A.range(3).type, A.range(3.0).type, A.range(1, 3, "int").type }
    )
    raises("must not be 0", A.range, 1, 2, 0)
    raises("the end", A.range, 300, "uchar")
  end)

  it("space floats as if computed in double", function()
    assert.same(A.array({ 0, 0.1, 0.2, 0.3 }):totable(), A.range(0, 0.3, 0.1):totable())
    local fifths = { -1, -0.8, -0.6, -0.4, -0.2, 0, 0.2, 0.4, 0.6, 0.8, 1 }
    assert.same(A.array(fifths):totable(), A.linspace(-1, 1, 11):totable())
    assert.same({ 2 }, A.linspace(2, 5, 1):totable())
  end)
end)

describe("an array's value", function()
  it("is not changed through a copy, a view or an earlier expression", function()
    local a = A.array({ 1, 2, 3, 4 }, "int")
    local same, copy, view, later = a, a:copy(), a[{ { 2, 3 } }], a + 1
    local square = a:reshape { 2, 2 }
    a[2] = 20
    copy[1] = 10
    square[{ 2, 2 }] = 40
    assert.same({ 1, 20, 3, 4 }, same:totable())
    assert.same({ 10, 2, 3, 4 }, copy:totable())
    assert.same({ 2, 3 }, view:totable())
    assert.same({ { 1, 2 }, { 3, 40 } }, square:totable())
    assert.same({ 2, 3, 4, 5 }, later:totable())
  end)

  it("outlives a release of what it was made from", function()
    local a = A.array({ 1, 2 }, "int")
    local later = a + 1
    a:release()
    assert.same({ 2, 3 }, later:totable())
    raises("released", function() return a + 1 end)
  end)

  it("is read as one item only if it is one", function()
    assert.equal(5, A.array({ { 5 } }):item())
    raises("shape {2}", A.item, A.zeros(2))
    raises("host", A.totable, A.range(1 << 29))
  end)

  it("is copied to a buffer", function()
    local a = A.array { 1.5, 2.5 }
    local buffer = a:buffer()
    a[1] = 0
    assert.same({ "float", { 1.5, 2.5 } }, { buffer.type, buffer:read() })
    assert.equal(0, #A.zeros(0):buffer())
  end)
end)

describe("an array as a kernel's argument", function()
  local add
  lazy_setup(
    function()
      add = cl.default():kernel [[
      kernel void add(global int *to, global const int *from) {
        to[get_global_id(0)] += from[get_global_id(0)];
      }]]
    end
  )

  it("is evaluated, and written through a pointer that is not const", function()
    local a = A.array({ 1, 2, 3 }, "int")
    local before = a:copy()
    add(3, a, a + 1)
    assert.same({ 3, 5, 7 }, a:totable())
    assert.same({ 1, 2, 3 }, before:totable())
    add(2, a, a[{ { 2, 3 } }])
    assert.same({ 8, 12, 7 }, a:totable())
  end)

  it("is checked", function()
    local a = A.zeros({ 2, 2 }, "int")
    raises("read-only", add, 2, a[1], a)
    raises("argument 2", add, 2, a, A.zeros(2))
  end)
end)

describe("waiting for an array", function()
  it("suspends only its task, through a build and a read", function()
    local gate, order = cl.default():event(), {}
    local a = A.array({ 1, 2 }, "short")
    cl.default():default_queue():marker { after = gate }
    cl.run(function()
      cl.spawn(function()
        order[#order + 1] = "other"
        a[1] = 100
        gate:complete()
      end)
      local values = (a ~ 3):totable()
      order[#order + 1] = table.concat(values, " ")
    end)
    assert.same({ "other", "2 1" }, order)
  end)

  it("can time out #kernels", function()
    local gate, a = cl.default():event(), A.array { 1 }
    cl.default():default_queue():marker { after = gate }
    assert.same({ nil, "timeout" }, { a:item { timeout = 0.01 } })
    assert.same({ nil, "timeout" }, { A.finish(0.01) })
    gate:complete()
    assert.is_true(A.finish())
  end)
end)
