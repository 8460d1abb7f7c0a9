local A = require "clcore.array"
local child = require "spec.support.child"
local cl = require "clcore"
local support = require "spec.support"

-- Larger than any device's arrays on the host.
local LARGE = 300000

-- The calls that `fn` makes on the device, by name, and their number.
local function on_device(fn)
  local calls, total = {}, 0
  for _, row in ipairs(cl.profile(fn)) do
    if row.device ~= "host" then
      calls[row.name], total = row.calls, total + row.calls
    end
  end
  return calls, total
end

local function large_ramp() return A.array(support.ramp(LARGE), "int") end

describe("a small array", function()
  it("is joined with many others, and with large ones, in few uploads", function()
    for axis = 1, 2 do
      local parts, length, joined = {}, 0, nil
      local across = A.ones(axis == 1 and { 1, 70 } or { 70, 1 }, "short")
      for i = 1, 300 do
        local own = i == 100 and LARGE // 70 or i % 8
        local places = A.range(length + 1, length + own):astype(i % 2 == 0 and "int" or "short")
        parts[i], length = (places:expand_dims(3 - axis) * across):eval(), length + own
      end
      local calls = on_device(function() joined = A.concatenate(parts, axis):eval() end)
      assert.is_true(calls.write < 20)
      assert.same(A.range(1, length):totable(), joined:min(3 - axis):totable())
      assert.same(A.range(1, length):totable(), joined:max(3 - axis):totable())
    end
  end)

  it("is computed with no build and no command, by any part of the library", function()
    local programs = support.settled_stats().programs
    local a = A.range(12):reshape { 3, 4 } / 2
    local calls = on_device(function()
      assert.equal(39 + 12, (a + 1):sum())
      assert.same({ 7.5, 9, 10.5, 12 }, a:sum(1):totable())
      assert.same({ 5, 5.5, 6 }, a[a:gt(4.5)]:totable())
      assert.same({ 4, 4, 4 }, a:argmax(2):totable())
      assert.equal(7.5, a:matmul(a.T)[{ 1, 1 }])
      assert.equal(39, a:flatten():cumsum()[-1])
      assert.equal(-6, (-a):flatten():sort()[1])
      assert.equal(3.25, a:median())
      assert.same({ 6, 6 }, a:histogram(2):totable())
      assert.same({ re = 39, im = 0 }, A.fft.fft2(a)[{ 1, 1 }])
      assert.same({ 1, 3, 2 }, A.array({ 1, 2 }):convolve({ 1, 1 }):totable())
      assert.same({ 2, 1 }, A.linalg.solve({ { 0.0, 2 }, { 4, 0 } }, { 2.0, 8 }):totable())
      assert.is_true(A.random(5):lt(1):all())
    end)
    assert.same({}, calls)
    assert.equal(programs, cl.stats().programs)
  end)

  it("of a middling size goes to the device once a loop has worked on it", function()
    local script = [[
      local A, cl = require "clcore.array", require "clcore"
      local u, inner = A.zeros { 256, 256 }, { { 2, -2 } }
      for _, steps in ipairs { 10, 30 } do
        local has_kernels = false
        for _, row in ipairs(cl.profile(function()
          for _ = 1, steps do u[inner] = u[inner] + 1 end
          u:eval()
        end)) do
          has_kernels = has_kernels or row.device ~= "host" and row.kind == "kernel"
        end
        io.write(tostring(has_kernels), " ")
      end
      io.write(u[{ 1, 1 }] // 1 | 0, " ", u:sum() // 1 | 0)]]
    local output = child.run(script, { CLCORE_HOST_ELEMENTS = "196608" })
    assert.equal("false true 0 " .. 254 * 256 * 40, output)
  end)

  it("has the sines of large angles", function()
    if not support.has_double() then return pending "the device has no doubles" end
    local angles = A.array({ 1024, -1e22, 0x1.fffffffffffffp1023 }, "double")
    local sines = { -0.15853338004399595, 0.8522008497671888, 0.004961954789184062 }
    local cosines = { 0.9873536182198484, 0.523214785395139, -0.9999876894265599 }
    for i = 1, 3 do
      assert.near(sines[i], angles:sin()[i], 2e-16)
      assert.near(cosines[i], angles:cos()[i], 2e-16)
    end
  end)

  it("keeps its value when a kernel has used it", function()
    local small = (A.range(50) / 7):sin()
    local spread = small + A.zeros { LARGE // 50, 50 }
    assert.same(spread[-1]:totable(), small:totable())
  end)

  it("leaves its rows as they were at a write, however often they were taken", function()
    local a, rows = A.array(support.ramp(2000), "int"):reshape({ 100, 20 }):eval(), {}
    local before = a:totable()
    for i = 1, 300 do
      rows[i] = a[(i - 1) % 100 + 1]
    end
    local sum = A.zeros({ LARGE // 20, 20 }, "int") + rows[250]
    a[50] = 0
    assert.same({ before[50], before[50] }, { rows[250]:totable(), sum[-1]:totable() })
    assert.equal(0, a[{ 50, 3 }])
  end)

  it("shows what a kernel wrote, and a kernel sees what was assigned", function()
    local double = cl.default():kernel "kernel void k(global int *x) { x[get_global_id(0)] *= 2; }"
    local a = A.array({ 1, 2, 3 }, "int")
    local before = a:copy()
    double(3, a)
    assert.equal(4, a[2])
    a[2] = 10
    double(3, a)
    assert.same({ 4, 20, 12 }, a:totable())
    assert.same({ 1, 2, 3 }, before:totable())
  end)

  it("is read while the device is held up", function()
    local gate, a = cl.default():event(), A.array { 1, 2 }
    cl.default():default_queue():marker { after = gate }
    finally(function() gate:complete() end)
    assert.equal(6, (a * 2):sum { timeout = 5 })
  end)

  it("lets other tasks run during a long loop of steps", function()
    local has_run, x = false, A.zeros(8)
    cl.run(function()
      cl.spawn(function()
        cl.sleep(0.002)
        has_run = true
      end)
      local deadline = cl.clock() + 60
      while not has_run and cl.clock() < deadline do
        x[1] = (x + 1):max()
      end
      assert.is_true(has_run)
    end)
  end)

  it("is transformed with no plan, also at a long prime length #threads", function()
    local n, programs = 8191, support.settled_stats().programs
    local wave = {}
    for i = 1, n do
      wave[i] = math.cos(2 * math.pi * 5 * (i - 1) / n)
    end
    local sizes = A.fft.rfft(wave):abs()
    assert.near(n / 2, sizes[6], 1e-2)
    assert.near(n / 2, sizes:sum(), 1)
    assert.equal(programs, cl.stats().programs)
  end)

  it("has its size limit checked", function()
    local output =
      support.script('require("clcore.array").zeros(1)', { CLCORE_HOST_ELEMENTS = "x" })
    assert.matches("CLCORE_HOST_ELEMENTS must be a count", output)
  end)
end)

describe("a large array", function()
  it("is read by a loop of indices in a few transfers, either way", function()
    for _, step in ipairs { 1, -1 } do
      local a, sum = large_ramp(), 0
      local calls = on_device(function()
        for i = step > 0 and 1 or LARGE, step > 0 and LARGE or 1, step do
          sum = sum + a[i]
        end
      end)
      assert.equal(LARGE * (LARGE + 1) // 2, sum)
      assert.is_true(calls.read <= 50)
    end
  end)

  it("shows every kind of write after it has been read", function()
    local a = large_ramp()
    local negate = cl.default():kernel "kernel void k(global int *x) { x[4] = -x[4]; }"
    local writes = {
      { -1, function() a[5] = -1 end },
      { 7, function() a[{ { 4, 6 } }] = 7 end },
      { -7, function() negate(1, a) end },
      { 3, function() a:add_at({ 5 }, 10) end },
      { 0, function() a[a:eq(3)] = 0 end },
    }
    for _, write in ipairs(writes) do
      local old, before = a[5], a:copy()
      write[2]()
      assert.same({ write[1], old }, { a[5], before[5] })
    end
  end)
end)

for _, n in ipairs { 40, LARGE } do
  describe(("a mask of %d"):format(n), function()
    local function ramp() return A.array(support.ramp(n), "int") end

    it("is counted once, and an update through it picks nothing", function()
      local a, b, names = ramp(), ramp() * 10, {}
      local odd = (a % 2):eq(1)
      for _, row in
        ipairs(cl.profile(function()
          a[odd] = a[odd] * a[odd] % 7 + b[odd] // (a[odd] % 2)
          a:eval()
        end))
      do
        names[row.name] = row.calls
      end
      assert.equal(1, names.count_picks or names.pick_count)
      assert.is_nil(names.pick or names.pick_pack)
      assert.same({ 11, 2, 32, 4, 54 }, a[{ { 1, 5 } }]:totable())
    end)

    it("is counted again once it has changed", function()
      local a = ramp()
      local mask = a:gt(n - 2)
      assert.same({ n - 1, n }, a[mask]:totable())
      mask[1] = true
      assert.same({ 1, n - 1, n }, a[mask]:totable())
    end)

    it("takes values from another mask, or from what has moved", function()
      local a = ramp()
      local low, high = a:le(2), a:gt(n - 2)
      a[low] = a[low] + a[high]
      a[high] = a[high]:flip()
      assert.same({ n, n + 2, n, n - 1 }, { a[1], a[2], a[-2], a[-1] })
    end)

    it("runs no Lua function on what it leaves out", function()
      local a = ramp()
      local mask = a:gt(1)
      a[mask] = A.map(function(x) return 12 // (x - 1) end, a[mask])
      assert.same({ 1, 12, 6 }, a[{ { 1, 3 } }]:totable())
    end)
  end)
end

describe("bincount", function()
  it("finds the range of its values again once they have changed", function()
    local a = A.array { 0, 2 }
    assert.same({ 1, 0, 1 }, a:bincount():totable())
    a[1] = 3
    assert.same({ 0, 0, 2, 1 }, a:bincount({ weights = { 1, 2 } }):totable())
  end)
end)
