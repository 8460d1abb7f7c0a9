-- Lua's constructs and library, each beside plain Lua. The cases of a test share one kernel.
local A = require "clcore.array"
local device = require "clcore.device"
local support = require "spec.support"

local INPUTS = { -7, -1, 0, 1, 2, 3, 5, 12 }

-- Each case is a function of an integer that gives a number.
local function agree(cases, tolerance)
  if not support.has_double() then return pending "the device has no doubles" end
  local function run(i, j) return cases[i](INPUTS[j]) + 0.0 end
  for i, row in ipairs(A.fromfunction({ #cases, #INPUTS }, run, "double"):totable()) do
    for j, value in ipairs(row) do
      local wanted = run(i, j)
      local is_near = math.abs(value - wanted) <= (tolerance or 0) * math.max(math.abs(wanted), 1)
      local line = debug.getinfo(cases[i], "S").linedefined
      assert(
        is_near or value == wanted or value ~= value and wanted ~= wanted,
        ("line %d gives %.17g for %d, and not %.17g"):format(line, value, INPUTS[j], wanted)
      )
    end
  end
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
Vector.__add = function(a, b) return vector(a.x + b.x, a.y + b.y) end
Vector.__mul = function(a, b)
  if type(a) == "number" then return vector(a * b.x, a * b.y) end
  return a:dot(b)
end
Vector.__le = function(a, b) return a:dot(a) <= b:dot(b) end
Vector.__concat = function(a, b) return a.x * 10 + b.x end
function Vector:dot(other) return self.x * other.x + self.y * other.y end

local Shape = { scale = 2 }
Shape.__index = Shape
function Shape:size(n) return self:area(n) * self.scale end
local Square, Circle = setmetatable({}, Shape), setmetatable({ scale = 3 }, Shape)
Square.__index, Circle.__index = Square, Circle
function Square:area(n) return self.side * self.side + n end
function Circle:area(n) return self.radius * 3.5 - n end

describe("a compiled function", function()
  it("has Lua's functions and tables", function()
    local scene = {
      setmetatable({ side = 2 }, Square),
      setmetatable({ radius = 1.5 }, Circle),
      setmetatable({ side = 5 }, Square),
    }
    local weights, sparse = { low = 1, high = 20 }, { [-2] = 5, [0] = 7, [3] = 9 }
    local function gcd(a, b)
      while b ~= 0 do
        a, b = b, a % b
      end
      return a
    end
    local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
    local function options(n, given)
      given = given or {}
      return n * (given.scale or 3) + (given.shift or 0)
    end
    local function counter()
      local count = 0
      return function(by)
        count = count + by
        return count
      end
    end
    local function squares(n)
      return function(_, i)
        if i < n then return i + 1, (i + 1) * (i + 1) end
      end,
        nil,
        0
    end
    agree {
      function(n) return gcd(n * 6, 84) end,
      function(n) return fibonacci(7) + n end,
      function(n)
        return options(n) + options(n, { shift = 4 }) + options(n, n > 0 and { scale = 5 } or nil)
      end,
      function(n)
        local add = counter()
        add(n)
        return add(2) + counter()(1)
      end,
      function(n)
        return (2 * vector(n, 1) + vector(1, n)) * vector(3, 0.5) + (vector(n, 0) .. vector(2, 0))
      end,
      function(n) return vector(n, 1) <= vector(2, 2) and 1 or 0 end,
      function(n)
        local sum = 0
        for _, square in squares(n) do
          sum = sum + square
        end
        return sum
      end,
      function(n)
        local best, largest = nil, -math.huge
        for _, shape in ipairs(scene) do
          if shape:size(n) > largest then
            best, largest = shape, shape:size(n)
          end
        end
        return best:area(0)
          + (best == scene[3] and 100 or 0)
          + (getmetatable(best) == Circle and 1000 or 0)
      end,
      function(n)
        local sum = 0
        for name, weight in pairs(weights) do
          sum = sum + (name == "low" and weight * n or weight)
        end
        return sum
      end,
      function(n) return sparse[n] or sparse[n / 2] or -1 end,
      function(n)
        local list = {}
        for i = 1, 40 do
          list[#list + 1] = i * n
        end
        table.insert(list, 1, 7)
        return #list + list[n % 41 + 1] + table.remove(list) + table.remove(list, 2) + list[2]
      end,
      function(n)
        local list = { 5, n, -n, 3, n * n }
        table.sort(list, function(a, b) return a > b end)
        table.move(list, 1, 3, 2)
        return list[2] * 100 + list[5] + select("#", table.unpack(list)) + table.pack(n, nil).n
      end,
      function(n)
        local matrix = { { 1, n }, { 2, 3 }, { 4, 5 } }
        local k = n % 3 + 1
        matrix[3], matrix[k] = matrix[k], matrix[3]
        matrix[k][n % 2 + 1] = 9
        return #matrix + matrix[1][2] + matrix[3][1]
      end,
      function(n)
        local log = {}
        local proxy = setmetatable({}, {
          __index = function(_, key) return key * 2 end,
          __newindex = function(_, key, value) rawset(log, key, value) end,
          __call = function(self, x) return self[x] + 1 end,
        })
        proxy.seen = n
        return proxy(n) + log.seen + rawlen(log) + (rawget(proxy, "seen") or 5)
      end,
      function(n)
        local p, q = {}, { 3, 1, 2 }
        while true do
          for i = 1, 3 do
            p[i] = q[i]
          end
          q[1] = q[1] + p[n % 3 + 1]
          if q[1] > 50 then return q[1] end
        end
      end,
      function(n)
        local sums, halves = { n }, {}
        for k = 2, 100 do
          sums[k] = sums[k - 1] * 3 % 1001 + #sums + (sums[k + 1] or 0) + sums[1]
          halves[#halves + 1] = sums[k] / 2
        end
        return sums[n % 100 + 1] + halves[#halves] + #sums
      end,
      function(n)
        local multiples = {}
        for k = 0, 40 do
          if k > 38 then break end
          multiples[k] = k * n
        end
        return #multiples + multiples[n % 39]
      end,
      function(n)
        return #("ab" .. 1)
          + ("abc"):byte(2)
          + tonumber "0x10"
          + ("2" + n)
          + (type(n) == "number" and 1 or 0)
      end,
      function(n)
        local scratch = device.array("uchar", { 2, 3 })
        device.add_at(scratch, { n % 2 + 1, 2 }, 5)
        return scratch[1][2] + #scratch[2] + scratch[2][3]
      end,
    }
  end)

  it("has math, to the last digits", function()
    local cases = {
      function(n)
        return math.floor(n / 2)
          + math.ceil(n / 3)
          + math.abs(n)
          + math.fmod(n, 3)
          + math.fmod(n, 2.5)
      end,
      function(n)
        return math.modf(n / 4) * 10 + select(2, math.modf(n / 4)) + (math.tointeger(n / 2) or 99)
      end,
      function(n)
        return math.log(n + 8) + math.log(n + 8, 2) + math.log(n + 8, 10) + math.log(100, n + 9)
      end,
      function(n)
        return math.atan(n)
          + math.atan(n, -2)
          + math.asin(n / 12)
          + math.acos(n / 13)
          + math.deg(n)
          + math.rad(n)
      end,
      function(n)
        return math.sin(n) + math.cos(n * math.pi) + math.tan(n) + math.exp(n / 4) + (n + 7) ^ 0.3
      end,
      function(n)
        return (math.type(n) == "integer" and 1 or 0) + (math.type(n / 1) == "float" and 2 or 0)
      end,
      function(n) return math.floor(n * 1e30) / 1e30 + 10 ^ n + (n + 0.5) ^ -3 end,
      function(n)
        return device.erf(n / 4)
          + device.hypot(n, 3)
          + device.cbrt(n)
          + device.smoothstep(0, 4, n)
          + device.round(n / 2)
      end,
      function(n)
        return device.float(n / 3)
          + device.half(n / 7)
          + device.uchar(n * 50)
          + device.char(n * 50.5)
      end,
      function(n) return device.popcount(n) + device.clz(n) + (device.bool(n) and 1 or 0) end,
    }
    local old = package.loaded.math
    if old["frexp"] then
      cases[#cases + 1] = function(n)
        return old["frexp"](n) + select(2, old["frexp"](n)) + old["ldexp"](3, n)
      end
    end
    if old["pow"] then
      cases[#cases + 1] = function(n)
        return old["pow"](2, n) + old["tanh"](n) + old["log10"](n + 8) + old["atan2"](n, 2)
      end
    end
    agree(cases, 1e-13)
  end)

  it("has Lua's remainders, powers and angles for each pair of ordinary and odd floats", function()
    if not support.has_double() then return pending "the device has no doubles" end
    local list = { 0.0, -0.0, 1 / 0, -1 / 0, 0 / 0, 1.0, -1.0, 0.5, 2.0, -3.0, 10.0, 0.1, -7.25 }
    table.move({ 2.2, 1e300, -1e-300, 1e17 }, 1, 4, #list + 1, list)
    local function all(x, y) return x % y, math.fmod(x, y), x ^ y, math.atan(x, y) end
    local a = A.array(list, "double")
    for k, result in ipairs { A.map(all, a:expand_dims(2), a) } do
      for i, row in ipairs(result:totable()) do
        for j, got in ipairs(row) do
          local wanted = select(k, all(list[i], list[j]))
          local is_near = k > 2 and math.abs(got / wanted - 1) < 4e-15
          assert(
            is_near or got == wanted or got ~= got and wanted ~= wanted,
            ("result %d of %g and %g is %.17g, not %.17g"):format(k, list[i], list[j], got, wanted)
          )
        end
      end
    end
  end)

  it("rounds a whole power as Lua does, where all elements have the same exponent", function()
    if not support.has_double() then return pending "the device has no doubles" end
    local bases = {}
    for i = 1, 64 do
      bases[i] = i == 40 and -0.0 or i == 60 and 1e200 or i / 2 - 16.25
    end
    for _, exponent in ipairs { 0, 3, 7, -1 } do
      local function power(x) return x ^ exponent end
      for i, got in ipairs(A.map(power, A.array(bases, "double")):totable()) do
        assert.equal(("%a"):format(power(bases[i])), ("%a"):format(got))
      end
    end
  end)

  it("computes in doubles, or in floats if it is asked to", function()
    local function hash(n) return (n * 1103515245.0 + 12345) % 2 ^ 31 end
    local seeds = A.array { 1, 77777, 4000000 }
    if support.has_double() then
      assert.same({ hash(1), hash(77777), hash(4000000) }, A.map(hash, seeds, "long"):totable())
    end
    local function lost(x) return x + 2 ^ -30 - x end
    assert.same({ 0.0 }, A.map(lost, A.ones(1), { precision = "float" }):totable())
  end)

  it("gives each element its own random numbers, which a seed repeats", function()
    local function draw() return math.random(), math.random(6), math.random(-1, 1) end
    local count, options = support.simulated() and 600 or 60000, { precision = "float" }
    A.seed(5)
    local fractions, dice, steps = A.eval(A.fromfunction(count, draw, options))
    local others = A.eval(A.fromfunction(count, draw, options))
    A.seed(5)
    assert.same(fractions:totable(), A.eval(A.fromfunction(count, draw, options)):totable())
    assert.are_not.same(fractions:totable(), others:totable())
    local counts, sum, product, list = { 0, 0, 0, 0, 0, 0 }, 0, 0, fractions:totable()
    for i, face in ipairs(dice:totable()) do
      assert(list[i] >= 0 and list[i] < 1)
      counts[face], sum, product =
        counts[face] + 1, sum + list[i], product + list[i] * (list[i - 1] or 0.5)
    end
    assert.near(0.5, sum / count, 1.5 / count ^ 0.5)
    assert.near(0.25, product / count, 1.5 / count ^ 0.5)
    for _, seen in ipairs(counts) do
      assert.near(count / 6, seen, 2 * count ^ 0.5)
    end
    local found = {}
    for _, step in ipairs(steps:totable()) do
      found[step] = true
    end
    assert.same({ [-1] = true, [0] = true, [1] = true }, found)
  end)

  it("prints as Lua does", function()
    local output, status = support.script [[
      local A = require "clcore.array"
      A.map(function(n)
        print("100% at", n, n / 2, n / 8, n > 1, nil, ("%5.2f|"):format(n))
        return n
      end, A.array { 2 }, { precision = "float" }):totable()]]
    assert.equal(0, status, output)
    assert.matches("100% at\t2\t1.0\t0.25\ttrue\tnil\t 2.00|", output, 1, true)
  end)
end)

describe("each opcode", function()
  -- Between them, these have every opcode of Lua 5.4 and 5.5. `refusal` is in the error of one that
  -- cannot run.
  local constants = {}
  for i = 1, 132000 do
    constants[i] = i + 0.5
  end
  local SOURCES = {
    [[local up, t = 3, { k = 1 }
      local function pair(...) local a, b = ... return a, b end
      local function none() return end
      return function(n)
        local a, f, big, yes, no, nothing = n, 2.0, 1e100, true, false, nil
        local list = { n, 2, x = up, pair(n, 1) }
        list[1], list[a % 2 + 1], list.y = list[2], list[a % 2 + 1], t.k
        local function change() a = a + 1 end
        do local kept = n; change = function() a = a + kept end end
        change(); none()
        for i = 1, 2 do a = a + i end
        for _, v in ipairs(list) do a = a + v end
        local b = (a + 1000) - 1000.5 * a * 3 % 7 ^ 2 + a ^ 2 + a / 3 + a // 3 + (a - 0.5)
        local c = (a & 5 | 2) ~ 1 ~ (a >> 1) ~ (1 << n) ~ (a & n | n) ~ (a << n) ~ (a >> n) ~ ~a
        local d = a - n + a * n + a % (n + 9) + f ^ n + a / f + a // f + -a + #list + #("x" .. 1)
        local e = (a == n or a < n or a <= n or a == big or a == 1e100
          or a == 1 or a < 1 or a <= 1 or a > 1 or a >= 1)
        local g = nothing or a
        local object = { get = function(_, x) return x end }
        local h = not no
        local function tail() return pair(c, d) end
        return math.floor(b) + tail() + d + object:get(g) + (e and yes and h and 1 or 0)
      end]],
    [[return function(n) outer = n return n end]],
    refusal = { [2] = "'outer'", [3] = "to-be-closed" },
    [[return function(n) local x <close> = setmetatable({}, { __close = type }) return n end]],
    ("return function(n) if not math.pi then return { %s } end return n + 0.125 * 1e77 // 1e77 \z
      + select(1, 0.3) end"):format(table.concat(constants, ",")),
  }
  if _VERSION ~= "Lua 5.4" then
    SOURCES[5] =
      [[return function(n) return (function(...rest) return rest[2] + rest.n end)(1, n) end]]
    SOURCES[6], SOURCES.refusal[6] = [[return function(n) global fresh = n return n end]], "assign"
  end

  it("is compiled, or refused by name", function()
    local cases, seen = {}, {}
    local undump = dofile "src/lua/lib/compiler/bytecode.lua"
    local function note(proto)
      for _, word in ipairs(proto.words) do
        seen[word & 0x7f] = true
      end
      for _, child in pairs(proto.children) do
        note(child)
      end
    end
    for i, source in ipairs(SOURCES) do
      local chunk = assert(load(source))
      note(undump(string.dump(chunk)))
      if SOURCES.refusal[i] then
        support.raises(SOURCES.refusal[i], A.map, chunk(), A.range(2))
      else
        cases[#cases + 1] = chunk()
      end
    end
    for opcode = 0, _VERSION == "Lua 5.4" and 82 or 84 do
      assert(seen[opcode], "no source has the opcode " .. opcode)
    end
    agree(cases, 1e-15)
  end)
end)
