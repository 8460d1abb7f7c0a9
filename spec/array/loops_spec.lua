local A = require "clcore.array"
local child = require "spec.support.child"
local cl = require "clcore"
local helpers = require "spec.support.arrays"
local sources = require "spec.support.sources"
local support = require "spec.support"

local counting, launches = helpers.counting, helpers.launches

local function count_files(folder)
  return tonumber((support.shell("find " .. support.quote(folder) .. " -type f | wc -l")))
end

local function count_builds(script)
  local folder <close> = sources.folder()
  child.run('local A = require "clcore.array"\n' .. script, { CLCORE_CACHE = folder.path })
  return count_files(folder.path)
end

-- A driver that wants smaller groups has each kernel built twice.
local function count_kernels(script)
  return count_builds(script) / count_builds "assert((A.array { 1, 2 } + 1)[1] == 2)"
end

describe("a loop #kernels", function()
  it(
    "builds a few kernels in all, however often it goes round",
    function()
      assert.is_true(count_kernels [[
      for steps = 101, 130 do
        local x = A.array { 0.25, 0.5 }
        for _ = 1, steps do x = x * 0.5 + 1 end
        assert(x[1] == 2)
      end]] <= 3)
    end
  )

  it(
    "builds a few kernels in all, whichever way it branches",
    function()
      assert.is_true(count_kernels [[
      local x, plain = A.array({ 1.0 }, "float"), 1
      math.randomseed(1)
      for _ = 1, 3000 do
        if math.random(2) == 1 then
          x, plain = x * 0.99, plain * 0.99
        else
          x, plain = x + 0.01, plain + 0.01
        end
      end
      assert(math.abs(x[1] - plain) < 1e-4)]] <= 4)
    end
  )

  it("builds as few kernels for rows and shifts at random as for those in order", function()
    for _, term in ipairs { "m[%s]", "m[{ {}, %s }]", "m[1]:roll(%s - 25)" } do
      local function kernels(index)
        return count_kernels(([[
          local m, s = A.range(2500):reshape({ 50, 50 }):eval(), A.zeros(50, "long")
          local plain = 0
          math.randomseed(1)
          for i = 1, 400 do
            local k = %s
            s, plain = s + %s, plain + (%s)[1]
          end
          assert(s[1] == plain)]]):format(index, term:format "k", term:format "k"))
      end
      assert.is_true(kernels "math.random(50)" <= kernels "i % 50 + 1")
    end
  end)

  it("may be followed by more different functions than can be interpreted", function()
    local x, leaf, count = A.array({ 1 }, "int"), nil, 0
    for i = 1, 50 do
      x = -x
      if i == 38 then leaf = x end
    end
    local function tree(size)
      if size == 0 then return leaf end
      local a, b = tree((size - 1) // 2), tree(size // 2)
      count = count + 1
      return A.map("a + b + " .. count, { a = a, b = b })
    end
    assert.equal(243 + 242 * 243 // 2, tree(242)[1])
  end)

  it(
    "builds a few kernels for the sums that it logs",
    function()
      assert.is_true(count_kernels [[
      local u, sums = A.array { 1, 2, 3, 4, 5, 6 }, {}
      for i = 1, 100 do
        u = u:roll(1) + 1
        sums[i] = u:sum(1)
      end
      assert(A.stack(sums):sum() == 2100 + 6 * 5050)]] <= 3)
    end
  )

  it(
    "builds one kernel for one expression of a lazy array",
    function()
      assert.equal(
        1,
        count_kernels [[
      local u = A.linspace(0, 1, 1000)
      for _ = 1, 6 do assert((u:exp() * u:erf()):eval()[1] == 0) end]]
      )
    end
  )

  it("gives the same bits as when each step is evaluated", function()
    local function run(step)
      local x, count = A.linspace(0.1, 0.9, 40), A.zeros(40, "int")
      for _ = 1, 70 do
        x = 3.9 * x * (1 - x)
        x, count = step(x, count + x:gt(0.5))
      end
      return { x:totable(), count:totable() }
    end
    assert.same(run(A.eval), run(function(...) return ... end))
  end)

  local large = not support.simulated() and it
    or function(name) pending(name .. ": the simulator is too slow") end

  local function held_after(step)
    collectgarbage()
    local before, log, x = cl.stats().device_bytes, {}, A.zeros({ 1000, 1000 }):eval()
    for i = 1, 200 do
      x, log[i] = step(x)
    end
    collectgarbage()
    local held = cl.stats().device_bytes - before
    assert.same({ 1, 77, 200 }, { log[1][5], log[77][5], log[200][5] })
    return held
  end

  large("that logs a small part of each step does not keep the steps", function()
    for _, evaluate in ipairs { A.eval, A.copy } do
      for _, part in ipairs {
        function(x) return x[1]:copy() end,
        function(x) return x[1]:copy():eval() end,
        function(x) return x:mean(1) end,
      } do
        local held = held_after(function(x)
          x = evaluate(x + 1)
          return x, part(x)
        end)
        assert.is_true(held < 64 << 20, held)
      end
    end
  end)

  large("of stencils holds a few grids at a time", function()
    local u, most = A.random({ 2048, 2048 }):eval(), 0
    collectgarbage()
    local before = cl.stats().device_bytes
    for _ = 1, 60 do
      u = (u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2)) / 4
      most = math.max(most, cl.stats().device_bytes - before)
    end
    assert.is_true(most <= 3 * u.nbytes, most)
  end)

  large("that writes rows does not copy the array for a view that is garbage", function()
    local u = A.zeros({ 3000, 1000 }):eval()
    local report = cl.profile(function()
      for t = 1, 50 do
        u[{ t, 1 }] = u.T[{ 2, t }] + 1
        u[t + 50] = u.T[{ {}, t }] * 2
      end
    end)
    for _, row in ipairs(report) do
      assert.is_true(row.bytes < u.nbytes, row.name)
    end
    assert.equal(150, u:sum())
  end)

  it("that writes a column from the one before takes a launch for each", function()
    local u, kept = A.map("x", { x = A.ones { 300, 9 } }):eval(), {}
    local _, count = launches(function()
      for k = 2, 9 do
        kept[k] = u[{ {}, k - 1 }]
        u[{ {}, k }] = kept[k] * 2
      end
    end)
    assert.equal(8, count)
    u[{ {}, { 1, -1, 2 } }] = 0
    assert.same({ 0, 2, 0, 8, 0, 32, 0, 128, 0 }, u[300]:totable())
    assert.same({ 1, 2, 128 }, { kept[2][300], kept[3][1], kept[9][7] })
  end)

  it("that writes a small value and then uses it computes it once", function()
    local a, q = A.map("x", { x = counting({ 300, 4 }, "float") }):eval(), A.ones({ 300, 4 }):eval()
    local column = a[{ {}, 2 }] / 2
    local _, count = launches(function()
      q[{ {}, 3 }] = column
      assert.equal(a[{ 7, 2 }] / 2, column[7])
    end)
    assert.equal(1, count)
    assert.same({ 1, 1, column[300], 1 }, q[300]:totable())
  end)

  it("that adds up products with a short inner axis takes a launch for many", function()
    local x, weights = (counting({ 1100, 3 }, "float") % 5):eval(), counting({ 60, 3, 16 }, "float")
    local total = A.zeros { 1040, 16 }
    weights = (weights % 7):eval()
    local _, count = launches(function()
      for i = 1, 60 do
        total = total + x[{ { i, i + 1039 } }]:matmul(weights[i])
      end
      total:eval()
    end)
    assert(count <= 20, count)
    local xs, ws = x:totable(), weights:totable()
    for _, row in ipairs { 1, 517, 1040 } do
      local expected = 0
      for i = 1, 60 do
        for k = 1, 3 do
          expected = expected + xs[row + i - 1][k] * ws[i][k][11]
        end
      end
      assert.equal(expected, total[{ row, 11 }])
    end
  end)

  it("whose slices grow and move is right at each size", function()
    local a = (counting({ 40, 40 }, "float") % 11):eval()
    local rows = a:totable()
    for n = 1, 37 do
      local got = (a[{ { 1, n }, { 2, n + 1 } }] * a[{ { 3, n + 2 }, { 1, n } }].T):sum(2):totable()
      for i = 1, n do
        local expected = 0
        for j = 1, n do
          expected = expected + rows[i][j + 1] * rows[j + 2][i]
        end
        assert.equal(expected, got[i])
      end
    end
  end)

  it("of writes leaves every earlier slice as it was", function()
    local function range(length)
      local from, to = math.random(length), math.random(length)
      return math.random(3) == 1 and from or { from, to, (to < from and -1 or 1) * math.random(2) }
    end
    for _ = 1, 20 do
      local u, slices =
        A.map("x", { x = A.range(4 * 5 * 6, "int") }):reshape({ 4, 5, 6 }):eval(), {}
      local model = A.range(4 * 5 * 6, "int"):reshape { 4, 5, 6 }
      for round = 1, 4 do
        local read, written =
          { range(4), range(5), { math.random(6) } }, { range(4), range(5), range(6) }
        slices[round] = { u[read], model[read]:totable() }
        u[written], model[written] = -round, -round
      end
      for _, slice in ipairs(slices) do
        assert.same(slice[2], slice[1]:totable())
      end
    end
  end)

  large("that writes a line made of picked lines does not copy the array", function()
    local u, picked = A.ones({ 1000, 1000 }):eval(), A.array { 1, 2, 3 }
    u[1] = 1
    local report = cl.profile(function()
      for i = 11, 20 do
        u[i] = u[picked]:sum(1)
        u[{ {}, i }] = u[{ {}, picked }]:sum(2)
        u[i + 10] = u:min(1)
      end
    end)
    for _, row in ipairs(report) do
      assert.is_true(row.bytes < u.nbytes, row.name)
    end
    assert.same({ 3, 9, 1 }, { u[{ 20, 1 }], u[{ 20, 20 }], u[{ 30, 1 }] })
  end)
end)
