-- A.map, A.fromfunction, reduce and scan with a function, and the values that it captures.
local A = require "clcore.array"
local cl = require "clcore"
local support = require "spec.support"

local FLOAT = { precision = "float" }

-- The time that a function spends building, and the kernels that it launches.
local function count_work(fn)
  local report, launches = cl.profile(fn), 0
  for _, row in ipairs(report) do
    launches = launches + (row.kind == "kernel" and row.calls or 0)
  end
  return report.compile_time, launches
end

local function collatz(n)
  local steps = 0
  while n ~= 1 do
    n = n % 2 == 0 and n // 2 or 3 * n + 1
    steps = steps + 1
  end
  return steps
end

describe("A.map of a function", function()
  it("fuses with the work around it, and never runs for an element that does not exist", function()
    local _, launches = count_work(
      function() assert.equal(112, (A.map(collatz, A.range(37)) + 1):max()) end
    )
    assert.is_true(launches <= 2)
    -- Zero never ends.
    local padded = A.array { 0, 0, 6, 7, 27, 0 }
    local steps = A.concatenate { A.zeros(2, "long"), A.map(collatz, padded[{ { 3, 5 } }]) }:roll(1)
    assert.same({ 111, 0, 0, 8, 16 }, steps:totable())
    assert.same({ 0, 3 }, A.map(collatz, A.zeros({ 0, 3 }, "int")).shape)
  end)

  it("broadcasts, takes numbers, and gives several results", function()
    local sum, is_less, same = A.map(
      function(a, b, k) return a + b + k, a < b, k end,
      A.array({ { 200 }, { 1 } }, "uchar"),
      A.array({ 100, 255 }, "uchar"),
      3
    )
    assert.same({ "long", "bool", "long" }, { sum.type, is_less.type, same.type })
    A.eval(sum, is_less, same)
    assert.same({ { 303, 458 }, { 104, 259 } }, sum:totable())
    assert.same({ { false, true }, { true, true } }, is_less:totable())
    assert.same({ { 3, 3 }, { 3, 3 } }, same:totable())
  end)

  it("gives floats, doubles beside doubles, or the type that is asked for", function()
    local function half_of(x) return x / 2 end
    assert.equal("float", A.map(half_of, A.range(2), FLOAT).type)
    assert.equal("float", A.map(math.sin, A.ones(2, "half"), FLOAT).type)
    if support.has_double() then
      local scale = A.ones(1, "double")
      assert.equal("double", A.map(function(x) return x * scale[1] end, A.ones(2)).type)
    end
    local bytes, halves, whole = A.eval(
      A.map(
        function(n) return n * 100, n / 2, n / 1 end,
        A.range(3),
        { type = { "uchar", "half", "int" }, precision = "float" }
      )
    )
    assert.same(
      { { 100, 200, 44 }, { 0.5, 1, 1.5 }, { 1, 2, 3 } },
      { bytes:totable(), halves:totable(), whole:totable() }
    )
    assert.equal("half", halves.type)
    local result = A.map(half_of, A.array { 3 }, { type = "int", precision = "float" })
    support.raises("the float 1.5 does not fit an array of int", result.totable, result)
  end)

  it("says what is wrong with a call", function()
    support.raises("map: needs at least one operand", A.map, collatz)
    support.raises("precision must be one of", A.map, collatz, A.range(2), { precision = "half" })
    support.raises("unknown option", A.map, collatz, A.range(2), { typo = 1 })
    support.raises("broadcast", A.map, math.max, A.range(2), A.range(3))
    support.raises("gives no result", A.map, function() end, A.range(2))
    support.raises("several results", A.map, function(n) return { n } end, A.range(2))
    support.raises("complex", A.map, collatz, A.complex(A.ones(2), A.ones(2)))
    local gone = A.range(2)
    gone:release()
    support.raises("a released array", A.fromfunction, 2, function(i) return gone[i] end)
    support.raises("needs a function", A.fromfunction, 3, "i")
  end)
end)

describe("A.fromfunction", function()
  it("reads arrays as plain Lua reads nested lists", function()
    local list = { { 1, 2, 4 }, { 8, 16, 32 }, { 3, 5, 7 } }
    local function edges_of(m)
      return function(i, j) return m[i + 1][j] - m[i][#m[i] + 1 - j] + #m end
    end
    local found = A.fromfunction({ 2, 3 }, edges_of(A.array(list).T:copy().T)):totable()
    for i = 1, 2 do
      for j = 1, 3 do
        assert.equal(edges_of(list)(i, j), found[i][j])
      end
    end
    local m = A.array(list) + 1
    assert.same(
      { 14, 29, 20 },
      A.fromfunction(3, function(i) return m[{ i, i }] + m.shape[2] + m.count end):totable()
    )
  end)

  it("reads many short rows, and then rows of other lengths", function()
    local points
    local function ends(i) return points[i][1] * 1000 + points[i][2] + points[i][#points[i]] end
    for _, width in ipairs { 4, 4, 2, 3, 9 } do
      points = A.range(300 * width):reshape({ 300, width }):astype("float"):eval()
      local expected = points[{ {}, 1 }] * 1000 + points[{ {}, 2 }] + points[{ {}, width }]
      assert.same(expected:totable(), A.fromfunction({ 300 }, ends, FLOAT):totable())
    end
  end)

  it("reads lists of records that mix floats, integers, booleans and lists", function()
    local items = {}
    local function total(i)
      local item = items[(i - 1) % #items + 1]
      local sum = item.x + item.id % 1000 + item.y + (item.is_on and item.z or 0)
      for _, part in ipairs(item.parts) do
        sum = sum + part.weight * part.count
      end
      return sum
    end
    for count = 3, 4 do
      for k = 1, count do
        local parts = {}
        for j = 1, k do
          parts[j] = { weight = j + 0.5, count = k + j }
        end
        items[k] = {
          x = k + 0.25,
          id = (1 << 40) + k,
          y = -0.5 * k,
          is_on = k ~= 2,
          z = k * 8.0,
          parts = parts,
        }
      end
      local found = A.fromfunction({ 37 }, total, FLOAT)
      for i = 1, 37 do
        assert.equal(total(i), found[i])
      end
    end
  end)

  it("runs in the context of its arrays", function()
    local ctx = cl.context(cl.default().device)
    local a = A.range(3, { context = ctx })
    assert.equal(ctx, A.fromfunction(3, function(i) return a[i] end).context)
    support.raises("different contexts", A.map, function(i) return a[i] end, A.range(3))
  end)
end)

describe("a captured value", function()
  it(
    "is read at each call, is kept by a lazy result, and builds nothing when it changes",
    function()
      local scale, list, array, settings =
        2, { 1, 2, 3 }, A.array { 10, 20, 30 }, { inner = { shift = 0 } }
      local function fn(i) return scale * list[i] + array[i] + settings.inner.shift + #list end
      assert.same({ 15, 27, 39 }, A.fromfunction(3, fn):totable())
      local lazy = A.fromfunction(3, fn)
      scale, list[1], list[4], settings.inner = 1 << 40, 0, 5, { shift = 1 }
      array = A.array { 0, 0, 0 }
      local builds = count_work(function()
        assert.same({ 5, 5 + (2 << 40), 5 + (3 << 40) }, A.fromfunction(3, fn):totable())
        assert.same({ 15, 27, 39 }, lazy:totable())
      end)
      assert.equal(0, builds)
      lazy = A.fromfunction(3, fn, FLOAT)
      array[1], scale = 7, 0.5
      assert.equal(5, lazy[1])
      assert.same({ 12.0, 6.0, 6.5 }, A.fromfunction(3, fn, FLOAT):totable())
    end
  )

  it("is followed when it is a function, a boolean or a size", function()
    local env = { count = 2, step = function(x) return x + 1 end, verbose = false, io = io }
    local fn = load(
      [[return function(n)
      if verbose or count > 100 then io.write "never" end
      local list = {}
      for i = 1, count do list[i] = step(n + i) end
      return list[#list]
    end]],
      "=chunk",
      "t",
      env
    )()
    assert.same({ 4 }, A.map(fn, A.range(1)):totable())
    env.count, env.step = 3, function(x) return -x end
    assert.same({ -4 }, A.map(fn, A.range(1)):totable())
    env.verbose = true
    support.raises("chunk:2: 'io.write' cannot run on a device", A.map, fn, A.range(1))
  end)

  it("may be one of hundreds", function()
    local many, terms = {}, {}
    for i = 1, 300 do
      many["k" .. i], terms[i] = i, "m.k" .. i
    end
    local fn = load(
      "local m = ... return function(n) return n + " .. table.concat(terms, " + ") .. " end"
    )(many)
    assert.same({ 45151 }, A.map(fn, A.range(1)):totable())
    many.k300 = 0
    assert.same({ 44851 }, A.map(fn, A.range(1)):totable())
  end)

  it("is not kept alive", function()
    local before = support.settled_stats()
    do
      local ctx = cl.context(cl.default().device)
      local a, list = A.range(3, { context = ctx }), { 1, 2, 3 }
      assert.equal(3, A.fromfunction(3, function(i) return a[list[i]] end):totable()[3])
    end
    local after = support.settled_stats()
    assert.same({ before.contexts, before.arrays }, { after.contexts, after.arrays })
  end)
end)

describe("reduce and scan with a function", function()
  local function compose(a1, b1, a2, b2) return a1 * a2, b1 * a2 + b2 end

  it("take one array, along any axis", function()
    local m = A.array({ { 200, 100, 7 }, { 1, 250, 3 } }, "uchar")
    local function add(a, b) return a + b end
    assert.equal(561, m:reduce(add, 0))
    assert.same({ { 200, 250, 7 } }, m:reduce(math.max, 0, 1, { keepdims = true }):totable())
    assert.same({ { 200, 300, 307 }, { 1, 251, 254 } }, m:scan(add, 0, 2):totable())
    assert.equal(0, A.zeros(0, "int"):reduce(add, 0))
  end)

  it("keep the order of several arrays", function()
    local factors, terms, wanted, x = {}, {}, {}, 0
    for i = 1, 13 do
      factors[i], terms[i] = i % 3 - 1 | 1, i
      x = x * factors[i] + i
      wanted[i] = x
    end
    local both = { A.array(factors, "long"), A.array(terms, "long") }
    assert.same(wanted, select(2, A.scan(both, compose, { 1, 0 })):totable())
    assert.equal(x, select(2, A.reduce(both, compose, { 1, 0 })))
    support.raises("an identity for each", A.reduce, both, compose, 1)
    support.raises("must give 2 results", A.scan, both, math.max, { 1, 0 })
  end)

  it("read captured numbers anew", function()
    local modulus = 7
    local function times(a, b) return a * b % modulus end
    local a = A.array({ 2, 3, 4, 5 }, "long")
    assert.equal(120 % 7, a:reduce(times, 1))
    modulus = 11
    assert.equal(120 % 11, a:reduce(times, 1))
  end)
end)

describe("a profile", function()
  it("names a function by its line, and says when floats would pay", function()
    if not support.has_double() then return pending "the device has no doubles" end
    local function root(x)
      local guess = x
      while math.abs(guess * guess - x) > 1e-12 do
        guess = (guess + x / guess) / 2
      end
      return guess
    end
    local report = tostring(cl.profile(function() A.map(root, A.range(4000)):eval() end))
    assert.matches(
      ("calls_spec_lua_%d computes in doubles"):format(debug.getinfo(root, "S").linedefined),
      report,
      1,
      true
    )
  end)
end)
