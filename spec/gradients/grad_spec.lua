local A = require "clcore.array"
local cl = require "clcore"
local support = require "spec.support"

local raises = support.raises

local function grad(fn, ...) return A.grad(fn)(...):totable() end
local function squares(x) return (x * x):sum() end
local function vector() return A.array { 1.0, 2, 4 } end

describe("a gradient", function()
  it("has the structure of its argument, and comes with the value and other results", function()
    local function fn(p, q) return squares(p.w) * p.layers[1] + q, "note" end
    local value, of_p, of_q, note = A.value_and_grad(fn, { argnums = { 1, 2 } })(
      { w = vector(), layers = { 2, A.ones(2, "float") } },
      5
    )
    assert.same({ {}, 47, "note" }, { value.shape, value:item(), note })
    assert.same({ w = { 4, 8, 16 }, layers = { 21, { 0, 0 } } }, A.tree_map(A.totable, of_p))
    assert.equal(1, of_q:item())
  end)

  it("keeps the digits of a Lua number beside doubles, and leaves floats floats", function()
    if not support.has_double() then return pending "the device has no doubles" end
    assert.equal(0.2, grad(function(k) return (k * k * A.ones(1, "double")):sum() end, 0.1))
    A.grad(function(k)
      assert.equal("float", (k * vector()).type)
      return k
    end)(0.1)
  end)

  it("goes through reductions and elements, which stay arrays", function()
    assert.same({ -8, 2, 6 }, grad(function(x) return squares(x - x:min()) end, vector()))
    assert.same({ 6, 4, 9 }, grad(function(x) return x:dot(x) + x[1] * x[3] end, vector()))
  end)

  it("follows branches on values", function()
    local function fn(x)
      while x:sum() < 20 do
        x = x * 2
      end
      return x[1] <= x[2] and x[1] or x[2]
    end
    assert.same({ 4, 0, 0 }, grad(fn, vector()))
  end)

  it("is cut only by item, totable and stop_gradient", function()
    for _, cut in ipairs { A.item, A.totable, A.stop_gradient } do
      assert.equal(3, grad(function(x) return x * cut(x) end, 3))
    end
  end)

  it("is that of the values that were used, though the arrays change afterwards", function()
    local x, factors = vector(), vector()
    local _, pull_back = A.vjp(function(a)
      local y = a * a * factors
      a[1], factors[2] = 100, 100
      return y
    end, x)
    x[3] = 100
    assert.same({ 2, 8, 32 }, pull_back(1):totable())
    assert.same({ 4, 16, 64 }, pull_back(2):totable())
  end)

  it("is shared among equal extremes, and is 0 at the kink of abs", function()
    assert.same({ 0.5, 0.5, 0 }, grad(A.max, A.array { 2.0, 2, 1 }))
    assert.equal(0, grad(A.abs, 0))
  end)

  it("is not spoilt by what a mask leaves out", function()
    local function fn(x)
      local is_positive = x:gt(0)
      x[is_positive] = x[is_positive]:sqrt()
      return x:sum()
    end
    assert.same({ 1, 1, 0.25 }, grad(fn, A.array { -1.0, 0, 4 }))
  end)

  it("has 0 for 0 times an infinity, also where a factor is a constant", function()
    local function zeros() return A.zeros(2, "float") end
    assert.same({ 0, 0 }, grad(function(x) return (x:sqrt() * 0):sum() end, zeros()))
    assert.same({ 0, 0 }, grad(function(x) return (x:sqrt() * zeros()):sum() end, zeros()))
    assert.same({ 0, 0 }, grad(function(x) return (x * math.huge):sum() * 0 end, zeros()))
    assert.same({ math.huge, math.huge }, grad(function(x) return x:sqrt():sum() end, zeros()))
  end)

  it("takes booleans and lists as operands, and is shared among NaNs", function()
    assert.same({ 1, 2, 3 }, grad(function(x) return (x * true * { 1, 2, 3 }):sum() end, vector()))
    assert.same({ 0.5, 0, 0.5 }, grad(A.max, A.array { 0 / 0, 1, 0 / 0 }))
  end)

  it("adds up slices that split an array, overlap, or are too many to wait", function()
    local function of_keys(shape, keys)
      local expected = A.zeros(shape, "float")
      local found = grad(function(x)
        local sum = 0
        for i, key in ipairs(keys) do
          sum, expected[key] = sum + x[key]:sum() * i, expected[key] + i
        end
        return sum
      end, A.ones(shape, "float"))
      assert.same(expected:totable(), found)
    end
    of_keys({ 2, 4 }, { { {}, 4 }, { {}, { 1, 2 } }, { {}, 3 }, { {}, 4 } })
    of_keys({ 2, 4 }, { { {}, { 3, 4 } }, { {}, { 1, 2 } }, {} })
    of_keys({ 2, 4 }, { { {}, { 1, 2 } }, { {}, { 2, 3 } }, { {}, 4 }, { {}, { 3, 2 } } })
    of_keys({ 4 }, { { { 2, 1, -1 } }, { { 3, 4 } } })
    of_keys({ 2, 2 }, { { 1, 1 }, { 2, 2 } })
    local rows = {}
    for i = 1, 100 do
      rows[i] = { i * 7 % 40 + 1 }
    end
    of_keys({ 40, 2 }, rows)
  end)

  it("needs only the narrow values of a long loop that works in a wider type", function()
    if support.simulated() then return pending "the arrays are too large" end
    local x, steps, kept = A.full(1 << 16, 0.5, "half"):eval(), 60, 0
    local function bytes() return support.settled_stats().device_bytes end
    local before = bytes()
    local slopes = A.grad(function(y)
      for _ = 1, steps do
        local wide = y:astype "float"
        y = (wide * wide + 0.25):astype "half"
      end
      kept = y:eval() and bytes() - before
      return y:sum()
    end)(x)
    assert.is_true(kept < 1.5 * steps * x.nbytes, kept)
    assert.same({ 1, 1 }, { slopes:min(), slopes:max() })
  end)

  it("goes through a mask and a sort of many elements on the device #kernels", function()
    local count = 600
    local slopes = A.grad(function(x) return (x[x:gt(0)]:sort() * A.range(count)):sum() end)(
      A.array(support.ramp(count), "float"):flip()
    )
    assert.same(support.ramp(count), slopes:flip():totable())
  end)

  it("of a complex number has those of its two parts, as in PyTorch", function()
    assert.same({ re = 6, im = 8 }, grad(function(z) return z:abs() ^ 2 end, A.complex(3, 4)))
  end)

  it("can be nested, with each level's values apart", function()
    assert.equal(
      1,
      grad(function(x)
        return x * A.grad(function(y) return x + y end)(1)
      end, 1)
    )
    assert.same(
      { { 2, 1 }, { 1, 0 } },
      A.hessian(function(x) return x[1] ^ 2 + x[1] * x[2] end)(A.array { 3.0, 5 }):totable()
    )
    local jacobian = A.jacobian(function(x) return A.stack { x[1] * x[2], x[2], 3 * x[1] } end)
    assert.same({ { 5, 3 }, { 0, 1 }, { 3, 0 } }, jacobian(A.array { 3.0, 5 }):totable())
  end)
end)

describe("a differentiated array", function()
  local function refused(text, fn)
    raises(text, A.grad(function(x) return fn(x) or x:sum() end), vector())
  end

  it("is refused by name where there is no rule", function()
    local ctx = cl.default()
    local twice = ctx:kernel "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }"
    local in_lua = ctx:kernel(function(i, x) x[i] = 2 * x[i] end, { precision = "float" })
    refused("the kernel twice has no rule", function(x) twice(3, x) end)
    refused("has no rule", function(x) in_lua(3, x) end)
    refused("has no rule", function(x) twice:bind { x = x }(3) end)
    refused("OpenCL C has no rule", function(x) A.map("x * x", { x = x }) end)
    refused("OpenCL C has no rule", function(x) x:reduce("a + b * b", 0) end)
    refused("buffer: it has no rule", function(x) x:buffer() end)
    refused("tobytes: it has no rule", function(x) x:tobytes() end)
    refused("encode: it has no rule", function(x) x:encode "npy" end)
    refused("view: it has no rule", function(x) x:view "int" end)
    refused("number expected", function(x) return math.sqrt(x:sum()) end)
  end)

  it("is an ordinary array once the call has ended, also by an error", function()
    local kept
    raises(
      "oops",
      A.grad(function(x)
        kept = x * 2
        error "oops"
      end),
      vector()
    )
    assert.equal(14, kept:sum())
    assert.same({ 2, 4, 8 }, grad(function(x) return (x * kept):sum() end, vector()))
  end)

  it("carries its tape into coroutines, and beside another task's", function()
    local function run(power)
      return grad(function(x)
        local y = x
        for _ = 2, power do
          cl.sleep(0.001)
          y = cl.spawn(function() return y * x end):wait()
        end
        return y:sum()
      end, vector())
    end
    cl.run(function()
      local cubes = cl.spawn(run, 3)
      assert.same({ 2, 4, 8 }, run(2))
      assert.same({ 3, 12, 48 }, cubes:wait())
    end)
  end)

  it("may be on the tape of any of many tasks", function()
    cl.run(function()
      local tasks = {}
      for k = 1, 100 do
        tasks[k] = cl.spawn(grad, function(x)
          cl.sleep(0.001)
          return A.grad(function(y) return k * x * y * y end)(x)
        end, 3)
      end
      for k, task in ipairs(tasks) do
        assert.equal(12 * k, task:wait())
      end
    end)
  end)

  it("must give one real number, and be of floats", function()
    raises("must be one real number", A.grad(A.sin), vector())
    raises('astype "float"', A.grad(A.sum), A.range(3))
    raises("argument 1 must be an array", A.grad(A.sum), "x")
    raises("needs a function", A.grad, 1)
  end)
end)

describe("a checkpoint", function()
  it("repeats the random draws, and leaves later ones as they would be", function()
    local function run(wrap)
      A.seed(7)
      local noisy = wrap(function(x) return (x * A.random(3)):sin() end)
      return { grad(function(x) return noisy(noisy(x)):sum() end, vector()), A.random(2):totable() }
    end
    assert.same(run(function(fn) return fn end), run(A.checkpoint))
  end)

  it("raises if its function does something else the second time", function()
    local factor, factors = 2, vector()
    local by_number = A.checkpoint(function(x) return x * factor end)
    local by_array = A.checkpoint(function(x) return x * factors end)
    for _, scale in ipairs { by_number, by_array } do
      raises(
        "did something else",
        A.grad(function(x)
          local y = scale(x)
          factor, factors[1] = factor + 1, factors[1] + 1
          return y:sum()
        end),
        vector()
      )
    end
  end)
end)

describe("a tree", function()
  it("is mapped in the order of its keys, and keeps its metatables", function()
    local kind, seen = {}, {}
    local tree = { 1, 2, [-1] = 0, z = setmetatable({ b = 4, a = 3 }, kind), [true] = -1, e = {} }
    local copy = A.tree_map(function(a, b, c)
      seen[#seen + 1] = a
      return a + b + c
    end, tree, tree, tree)
    assert.same({ -1, 0, 1, 2, 3, 4 }, seen)
    assert.same({ 3, 6, [-1] = 0, z = { a = 9, b = 12 }, [true] = -3, e = {} }, copy)
    assert.equal(kind, getmetatable(copy.z))
  end)

  it("raises where another differs, or if it holds itself", function()
    local circle = {}
    circle[1] = circle
    raises("holds itself", A.tree_map, print, circle)
    raises(
      "differ in structure at .a[1]",
      A.tree_map,
      print,
      { a = { { 1 } } },
      { a = { { b = 1 } } }
    )
    raises("differ in structure at .a", A.tree_map, print, { a = { 1 } }, { a = 1 })
  end)
end)

describe("a tape", function()
  it("holds nothing after the call, so a training loop's memory is flat", function()
    local inputs, w = A.random { 64, 32 }, A.zeros(32, "float")
    local step = A.value_and_grad(
      function(v) return (inputs:matmul(v):tanh() - 0.5):square():mean() end
    )
    local function train(steps)
      local loss, slope
      for _ = 1, steps do
        loss, slope = step(w)
        w = w - 0.05 * slope
      end
      loss = loss:item()
      local stats = support.settled_stats()
      return loss, stats.host_bytes + stats.device_bytes, collectgarbage "count"
    end
    local first_loss, first_bytes, first_heap = train(20)
    local loss, bytes, heap = train(1000)
    assert.is_true(loss < first_loss)
    assert.is_true(bytes <= first_bytes + 65536 and heap <= first_heap + 64)
  end)
end)
