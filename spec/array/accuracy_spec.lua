-- How close results are to the exact ones.
local A = require "clcore.array"
local cl = require "clcore"
local exact = require "exact"
local helpers = require "spec.support.algorithms"
local together = require("spec.support.arrays").together

local device = cl.default().device
local huge, nan = math.huge, 0 / 0

local FORMATS = {
  float = { bits = 24, least = 2 ^ -126, most = 0x1.fffffep127, config = "single_fp_config" },
  double = {
    bits = 53,
    least = 2 ^ -1022,
    most = 0x1.fffffffffffffp1023,
    config = "double_fp_config",
  },
}

local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

local PAIRS =
  set_of [[pow atan2 hypot fmod fmin fmax fdim copysign atan2pi powr pown rootn ldexp add
  subtract multiply divide remainder step minimum maximum maxmag minmag fma]]

-- The errors that OpenCL allows, in units of the last place. For the others it is at most 4.
local ALLOWED = { pow = 16, powr = 16, pown = 16, rootn = 16, erf = 16, erfc = 16, tgamma = 16 }
for name in pairs(set_of "tan tanh tanpi atan atanh atanpi asinpi acospi atan2 atan2pi") do
  ALLOWED[name] = 6
end

local function values_of(type)
  local format = FORMATS[type]
  local list =
    { 0, -0.0, huge, -huge, nan, 1, -1, 2, 3, -3, 0.5, -2.5, 0.001, 1e7, -1e7, 2 ^ 23 + 1 }
  local sizes = { 1e-30, 1e-9, 0.3, 0.99, 1.01, 1.5707963, 7.7, 30.5, 87, 100.25, 700, 1e30 }
  for _, size in ipairs(sizes) do
    list[#list + 1] = size
    list[#list + 1] = -size
  end
  for _, edge in ipairs { format.least * 4, format.least / 8, format.most, 2 ^ 20 + 0.5, 1e15 } do
    list[#list + 1] = edge
  end
  return list
end

-- Each value comes at every position of a vector of 16, since their number is odd. Each meets every
-- other, as a neighbour and as a second operand.
local function operands(type)
  local list, a, b = values_of(type), {}, {}
  assert(#list % 2 == 1)
  for turn = 0, helpers.size(#list, 4) - 1 do
    for i = 0, #list - 1 do
      local place = (i * (1 << turn % 4)) % #list
      a[#a + 1], b[#b + 1] = list[place + 1], list[(place + turn) % #list + 1]
    end
  end
  return A.array(a, type), A.array(b, type)
end

-- Many that are ordinary, where the functions' polynomials are at work.
local function with_ordinary(type, a, b)
  local steps = A.range(1, helpers.size(400, 8)):astype(type)
  local near, far = steps * 0.618034 % 2 - 1, steps * 2.718282 % 13 - 6.5
  return A.concatenate({ a, near, far }):eval(), A.concatenate({ b, far, near }):eval()
end

local function is_right(name, type, a, b, got)
  local format, want = FORMATS[type], exact[name](a, b)
  local function is_subnormal(x) return x ~= 0 and math.abs(x) < format.least end
  if not device[format.config].denorm then
    if is_subnormal(a) or (PAIRS[name] and is_subnormal(b)) then return true end
    if is_subnormal(want) and got == 0 then return true end
  end
  if want ~= want or got ~= got then return want ~= want and got ~= got end
  if name == "tanpi" and math.abs(want) == huge then return math.abs(got) == huge end
  local function bounded(x) return math.max(-format.most, math.min(x, format.most)) end
  if math.abs(want) == huge then return got == want end
  -- OpenCL sets no bound for lgamma, whose zeros cancel.
  local size = math.max(math.abs(bounded(want)), name == "lgamma" and 4 or format.least)
  local unit = 2 ^ (math.floor(math.log(size, 2)) + 1 - format.bits)
  return math.abs(bounded(got) - bounded(want)) <= (ALLOWED[name] or 4) * unit
end

describe("among tiny, huge, infinite and NaN neighbours, each element is right in", function()
  local names = {}
  for name in pairs(exact) do
    names[#names + 1] = name
  end
  table.sort(names)

  for _, type in ipairs { "float", "double" } do
    -- One kernel computes several functions, as each kernel takes long to build.
    for first = 1, #names, 12 do
      local some = table.move(names, first, first + 11, 1, {})
      it(("%s, of %s"):format(table.concat(some, ", "), type), function()
        if type == "double" and not helpers.has_double() then
          return pending "the device has no double"
        end
        local a, b = with_ordinary(type, operands(type))
        local vectors = {}
        for i, name in ipairs(some) do
          vectors[i] = A[name](a, PAIRS[name] and b or nil, name == "fma" and a or nil)
        end
        local results, wrong = together(vectors), {}
        a, b = a:totable(), b:totable()
        for i, name in ipairs(some) do
          for j, got in ipairs(results[i]) do
            if not is_right(name, type, a[j], b[j], got) then
              local call = ("%s(%.17g%s)"):format(name, a[j], PAIRS[name] and ", " .. b[j] or "")
              wrong[call] = ("%.17g, not %.17g"):format(got, exact[name](a[j], b[j]))
            end
          end
        end
        assert.same({}, wrong)
      end)
    end
  end
end)

describe("on PoCL, whole numbers come out exactly", function()
  if not device.platform.name:find "^Portable" then return pending "the driver is not PoCL" end
  for _, type in ipairs { "float", "double" } do
    it("as powers, roots and logarithms of " .. type, function()
      local places = A.range(0, 1 << 18) -- too many for the host
      local base, exponent = places % 15 + 1, places % 7
      local function floats(a) return a:astype(type):eval() end
      local exact_power = A.ones(places.count, "long")
      for k = 1, 6 do
        exact_power = A.where(exponent:ge(k), exact_power * base, exact_power)
      end
      assert.is_true((floats(base) ^ floats(exponent)):eq(floats(exact_power)):all())
      assert.is_true(floats(base * base * base):cbrt():eq(base):all())
      assert.is_true((10 ^ floats(exponent)):log10():eq(exponent):all())
    end)
  end
end)

describe("integers divide exactly, to the ends of", function()
  for type in ("char uchar short ushort int uint"):gmatch "%S+" do
    it(type, function()
      local least, most = A.iinfo(type).min, A.iinfo(type).max
      local list = { 0, 1, 2, 3, 7, 49, most // 3, most // 2, most // 2 + 1, most - 1, most }
      for i = 1, least < 0 and #list or 0 do
        list[#list + 1] = -list[i] - 1
      end
      local a = A.array(list, type)
      local rows = a:expand_dims(2)
      local results = together { (rows // a):flatten(), (rows % a):flatten() }
      for i, quotient in ipairs(results[1]) do
        local x, y = list[(i - 1) // #list + 1], list[(i - 1) % #list + 1]
        local wanted = y == 0 and 0 or (x // y - least) % (most - least + 1) + least
        assert.same({ x, y, wanted, y == 0 and 0 or x % y }, { x, y, quotient, results[2][i] })
      end
    end)
  end
end)

describe("a list of floats beside an array of doubles", function()
  it("keeps all its digits", function()
    if not helpers.has_double() then return pending "the device has no double" end
    local list = { 0.1, 0.2 }
    local a = A.array(list, "double")
    assert.same({ 0, 0 }, (a - list):totable())
    assert.same({ 0, 0 }, A.map("y - x", { x = a, y = list }):totable())
    assert.same(list, A.where({ false, false }, a, list):totable())
    assert.same({ 0.1, 0.2, 0.1, 0.2 }, A.concatenate({ list, a }):totable())
    assert.same({ 0.1, 0.3 }, A.stack({ A.array(0.1, "double"), 0.3 }):totable())
    assert.equal(0.2, A.array({ 0, 1 }, "double"):dot(list))
  end)
end)

describe("integers too large for a float", function()
  local T = 1700000000

  it("compare exactly with a Lua float", function()
    local a = A.array { T, T + 1, -T }
    assert.same({ false, true, false }, a:gt(T + 0.5):totable())
    assert.same({ true, false, true }, A.gt(T + 0.5, a):totable())
    assert.same({ false, false, false }, a:eq(T + 0.5):totable())
    assert.same({ true, true, true }, a:lt(2 ^ 63):totable())
    assert.same({ false, false, false }, a:ge(nan):totable())
  end)

  it("have an exact mean and variance", function()
    for _, type in ipairs { "int", "long" } do
      local a = A.array({ T, T + 1, T + 2 }, type)
      assert.equal(T + 1, a:mean())
      assert.near(2 / 3, a:var(), 1e-15)
      assert.near((2 / 3) ^ 0.5, (-a):std(), 1e-15)
    end
  end)

  it("have them to the ends of their type", function()
    local most, least = math.maxinteger, math.mininteger
    local edge = A.array { most, most - 1, most - 2 }
    assert.equal(2 ^ 63, edge:mean())
    assert.near(2 / 3, edge:var(), 1e-15)
    local both = A.array { most, least, 0 }
    assert.equal(-1 / 3, both:mean())
    assert.near(1, both:var() / (2 ^ 127 / 3), 1e-15)
    assert.equal(2 ^ 64, A.array({ -1, -1, -1 }, "ulong"):mean())
  end)

  it("have them along an axis, rounded once", function()
    local m = A.array { { T, T + 1, T + 2 }, { -1, 0, 0 }, { math.maxinteger, math.mininteger, 0 } }
    local third = string.unpack("f", string.pack("f", 1 / 3))
    assert.same({ T, -third, -third }, m:mean(2):totable())
    local spreads = m:std(2):totable()
    for i, want in ipairs { (2 / 3) ^ 0.5, (2 / 9) ^ 0.5, (2 ^ 127 / 3) ^ 0.5 } do
      assert.near(1, spreads[i] / want, 3e-7)
    end
  end)
end)

describe("a running sum of floats is within a few roundings of the exact one", function()
  local tenth = string.unpack("f", string.pack("f", 0.1))
  local function check(sums)
    for i, sum in ipairs(sums:totable()) do
      if math.abs(sum / (i * tenth) - 1) > 4 * 2 ^ -23 then assert.equal(i * tenth, sum, i) end
    end
  end

  it("along a list", function() check(A.full(helpers.size(500000, 5000), 0.1):eval():cumsum()) end)

  it("along rows and columns", function()
    local length = helpers.size(40000, 400)
    check(A.full({ 3, length // 10 }, 0.1):cumsum(2)[3])
    check(A.full({ length, 70 }, 0.1):cumsum(1)[{ {}, 70 }])
  end)

  it("in add_at", function()
    local count = helpers.size(500000, 1000)
    local sums = A.zeros(2):add_at(A.ones(count, "long"), 0.1)
    assert.near(1, sums[1] / (count * tenth), 4 * 2 ^ -23)
  end)

  it("and keeps infinities and the sign of zero", function()
    local list = { -0.0 }
    for i = 2, 40 do
      list[i] = i == 20 and huge or i == 38 and -huge or -0.0
    end
    local sums = A.array(list):cumsum():totable()
    assert.same({ -huge, huge, huge }, { 1 / sums[19], sums[20], sums[37] })
    assert.is_true(sums[40] ~= sums[40])
  end)
end)
