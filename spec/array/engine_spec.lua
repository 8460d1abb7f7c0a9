local A = require "clcore.array"
local child = require "spec.support.child"
local cl = require "clcore"
local helpers = require "spec.support.arrays"
local sources = require "spec.support.sources"
local support = require "spec.support"

local counting, launches, raises = helpers.counting, helpers.launches, support.raises
local keep = { keepdims = true }

local function count_launches(fn) return select(2, launches(fn)) end

describe("A.eval #kernels", function()
  it("stores several arrays with one kernel, and returns them", function()
    local x = counting { 5 }
    local shared = x * x
    local a, b, c = shared + 1, shared - x, shared:sum(keep)
    assert.equal(1, count_launches(function() assert.same({ a, b }, { A.eval(a, b) }) end))
    assert.equal(0, count_launches(function() assert.same({ 26, 20 }, { a[5], b[5] }) end))
    assert.equal(55, c:item())
  end)

  it("takes arrays of any shapes and contexts, and nothing else", function()
    local other <close> = cl.context()
    local a, b, c =
      A.eval(A.range(3) + 1, A.ones({ 2, 0 }) * 2, A.range(2, { context = other }) * 3)
    assert.same({ { 2, 3, 4 }, { {}, {} }, { 3, 6 } }, { a:totable(), b:totable(), c:totable() })
    raises("array", A.eval, a, 1)
    raises("array", A.eval)
  end)
end)

describe("a build #kernels", function()
  it("lets no other task in between reading a variable and setting it", function()
    local output = child.run(
      [[
      local cl, A = require "clcore", require "clcore.array"
      local total, running = A.zeros(2, "int"), A.zeros(2, "int")
      cl.run(function()
        for _ = 1, 8 do
          cl.spawn(function()
            for _ = 1, 100 do
              total = total + 1
              running = A.map("x + 1", { x = running:roll(1):sort() })
              cl.sleep(0)
            end
          end)
        end
      end)
      print(total[1], running[2])]],
      { CLCORE_CACHE = "off" }
    )
    assert.equal("800\t800\n", output)
  end)

  it("that fails is raised by the read, and loses no other array", function()
    local output = child.run(
      [[
      local shim, A = require "shim", require "clcore.array"
      local x = A.array { 1, 2 }
      local lazy = x * 2
      shim.refuse_builds(true)
      local read, evaluated = lazy + 1, (lazy - x):eval()
      local later = evaluated:copy()
      later[1] = 0
      for _, a in ipairs { read, evaluated, later } do
        print(select(2, pcall(a.totable, a)):match "the build failed")
      end
      shim.refuse_builds(false)
      print(x[2], lazy[2], read[2], (lazy - x)[2])
      print((pcall(evaluated.sum, evaluated)), (pcall(later.buffer, later)))]],
      { CLCORE_CACHE = "off" }
    )
    assert.equal(("the build failed\n"):rep(3) .. "2\t4\t5\t2\nfalse\tfalse\n", output)
  end)

  it("is not needed to find a mistake of shape, type or index", function()
    local x = counting { 2, 3 }
    for _, mistake in ipairs {
      function() return x:matmul(x), nil end,
      function() return A.stack { x, x.T }, nil end,
      function() return x:sort(3), nil end,
      function() return x:astype "float" & 1, nil end,
      function() return x[A.array { 3 }], nil end,
      function() return A.map("nothing(x)", { x = x }), nil end,
    } do
      local line = debug.getinfo(mistake).linedefined
      assert.matches("engine_spec.lua:" .. line .. ":", select(2, pcall(mistake)), 1, true)
    end
  end)

  it("is not made again by a second run", function()
    local folder <close> = sources.folder()
    local caches =
      { CLCORE_CACHE = folder.path .. "/own", POCL_CACHE_DIR = folder.path .. "/driver" }
    local script = [[
      local A = require "clcore.array"
      print((A.range(300) * 2):cumsum():max())]]
    local function count_compiled()
      return (
        support.shell(
          "find " .. support.quote(folder.path) .. " -name '*.so' -o -path '*/own/*' | sort"
        )
      )
    end
    assert.equal("90300\n", child.run(script, caches))
    local before = count_compiled()
    assert.equal("90300\n", child.run(script, caches))
    assert.equal(before, count_compiled())
  end)
end)

describe("one kernel #kernels", function()
  local grid = counting({ 20, 37 }, "float")

  local function does(make)
    local fused = make(function(a) return a end)
    assert.equal(1, count_launches(function() fused:eval() end))
    assert.same(make(A.eval):totable(), fused:totable())
  end

  it("reads through rolls of sums of rolls", function()
    does(function(step)
      local rows = step(grid + grid:roll(1, 1) + grid:roll(-1, 1))
      return rows + step(rows:roll(1, 2)) + rows:roll(-17, 2)
    end)
  end)

  it("updates a part in place, and keeps what the part was", function()
    for _, key in ipairs { 3, { {}, 5 }, { { 2, 9 }, { 36, 3, -2 } } } do
      local a = (grid + 0):astype("half"):eval()
      local old, expected = a[key], grid:copy()
      assert.equal(1, count_launches(function() a[key] = old + a[key] * 2 end))
      assert.equal(0, count_launches(function() old:eval() end))
      expected[key] = grid[key] * 3
      assert.same({ expected:totable(), grid[key]:totable() }, { a:totable(), old:totable() })
    end
  end)

  it("reads through joins and gathers", function()
    local rows = A.array({ 3, 1, 2 }):argsort():eval()
    does(function(step)
      local wider = step(A.concatenate({ grid * 2, grid[{ {}, { 1, 2 } }] }, 2))
      return wider[rows] + 1
    end)
  end)

  it("makes all the parts of a stack", function()
    does(function(step)
      local planes = {}
      for i = 1, 6 do
        planes[i] = step(grid:roll(i, 2) * i)
      end
      return A.stack(planes)
    end)
  end)

  it("computes once what is then rolled in several ways", function()
    for _, width in ipairs { 37, 32, 3 } do
      local planes = counting({ 5, 24, width }, "float")
      does(function(step)
        local mixed, moved = step(planes / planes:sum(1) + planes), {}
        for i = 1, 5 do
          moved[i] = mixed[i]:roll(i - 2, 1):roll(5 * (i - 3), 2)
        end
        return A.stack(moved)
      end)
    end
  end)

  it("takes the softmax of rows of any length", function()
    for _, length in ipairs { 5, 130, 1024, 5001 } do
      local x = (counting({ 3, length }, "float") % 11):eval()
      local e = (x - x:max(2, keep)):exp()
      local fused = e / e:sum(2, keep)
      assert.equal(1, count_launches(function() fused:eval() end))
      local row, total = x[3]:totable(), 0
      local top = math.max(table.unpack(row))
      for _, value in ipairs(row) do
        total = total + math.exp(value - top)
      end
      assert.near(1, fused[{ 3, -1 }] * total / math.exp(row[length] - top), 1e-5)
      assert.near(3, fused:sum(), 1e-5)
    end
  end)

  it("updates the inside of a grid, and sets its edges", function()
    does(function(step)
      local u = grid:copy()
      u[{ { 2, -2 }, { 2, -2 } }] = u[{ { 1, -3 }, { 2, -2 } }] + u[{ { 2, -2 }, { 3, -1 } }]
      step(u)[1] = 0
      step(u)[{ {}, -1 }] = 1
      return u
    end)
  end)

  it("goes over all pairs without storing them", function()
    local points = counting({ 30, 3 }, "float") % 7
    points:eval()
    does(function(step)
      local d = step(points:expand_dims(1) - points:expand_dims(2))
      return step((d * step((d * d):sum(3, keep))):sum(2)) + points
    end)
  end)

  it("finds several reductions in one pass", function()
    local low, high = grid:min(2), grid:argmax(2)
    assert.equal(1, count_launches(function() A.eval(low, high) end))
    assert.same({ 704, 37 }, { low[20], high[20] })
  end)
end)

describe("an array of indices #kernels", function()
  it("assigns into nothing but an array", function()
    local indices = A.array { 1 }
    raises("array", debug.getmetatable(indices).__newindex, 7, indices, 1)
  end)

  it("is checked once, until it changes or meets a shorter axis", function()
    local x, indices = counting { 9 }, A.array { 2, 9, 4 }
    assert.same({ 2, 9, 4 }, x[indices]:totable())
    assert.equal(0, count_launches(function() return x[indices] end))
    raises("index 9 is outside", function() return x[{ { 1, 8 } }][indices] end)
    indices[1] = 10
    raises("index 10 is outside", function() return x[indices] end)
    indices[1] = -1
    assert.same({ 9, 9, 4 }, x[indices]:totable())
  end)
end)

describe("what is costly #kernels", function()
  it(
    "is computed once for each of its own elements, not for each that it is broadcast to",
    function()
      if support.simulated() then
        return pending "the simulator is too slow for a million elements"
      end
      local m, f = A.ones({ 1000, 1000 }):eval(), counting({ 1000 }, "float")
      local result = m * f ^ -1.5
      assert.same({ store_pow = 1, store_multiply = 1 }, (launches(function() result:eval() end)))
      assert.near(1 / 8, result[{ 7, 4 }], 1e-7)
    end
  )

  it("is a product, for a small whole power, and as exact as pow", function()
    local z = A.concatenate { A.linspace(-3, 3, 101), { 1e20, -1e-20, math.huge, -0.0, 0 / 0 } }
      :eval()
    local cube = z ^ 3
    assert.same({ store_product_power = 1 }, (launches(function() cube:eval() end)))
    local exact = {}
    for i, value in ipairs(z:totable()) do
      exact[i] = value * value * value
    end
    assert.equal(helpers.text(A.array(exact):totable()), helpers.text(cube:totable()))
  end)
end)

describe("a wide graph #kernels", function()
  it("takes commands in proportion to its size", function()
    local x, parts = counting { 3 }, {}
    for i = 1, 100 do
      parts[i] = A.map("x + " .. i, { x = x })
    end
    local stack = A.stack(parts)
    assert.is_true(count_launches(function() stack:eval() end) <= 10)
    assert.same({ { 2, 3, 4 }, { 101, 102, 103 } }, { stack[1]:totable(), stack[100]:totable() })
  end)

  it("that is too large for one kernel is cut into several", function()
    local level = {}
    for i = 1, 256 do
      level[i] = A.array { i, -i }
    end
    while #level > 1 do
      local sums = {}
      for i = 1, #level, 2 do
        sums[#sums + 1] = level[i] + level[i + 1]
      end
      level = sums
    end
    assert.same({ 32896, -32896 }, level[1]:totable())
  end)
end)

describe("a profile #kernels", function()
  it("names the lines that each kernel came from", function()
    local x, line = counting { 4 }, debug.getinfo(1).currentline
    local report = cl.profile(function()
      local y = x * 2
      local z = y + 1
      z:eval()
    end)
    local file = debug.getinfo(1).short_src
    assert.same(
      { ("%s:%d"):format(file, line + 2), ("%s:%d"):format(file, line + 3) },
      report[1].lines
    )
    assert.matches(("engine_spec.lua:%d-%d"):format(line + 2, line + 3), tostring(report), 1, true)
  end)
end)
