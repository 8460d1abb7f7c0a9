local A = require "clcore.array"
local arrays = require "spec.support.arrays"
local cl = require "clcore"
local library = require "spec.support.library"
local sources = require "spec.support.sources"
local support = require "spec.support"

local function c(re, im) return { re = re, im = im } end

describe("a complex array", function()
  it("agrees with NumPy", function() library.agrees "complex_numbers" end)

  it("is made of lists, parts or a type's name", function()
    local z = A.array { 1, c(2, -3), { im = 4 } }
    assert.same({ "cfloat", { 3 }, 24, 3 }, { z.type, z.shape, z.nbytes, #z })
    assert.same({ c(1, 0), c(2, -3), c(0, 4) }, z:totable())
    assert.same({ c(1, 5), c(2, 5) }, A.complex({ 1, 2 }, 5):totable())
    assert.same({ c(1, 0) }, A.ones(1, "complex64"):totable())
    assert.same({ { c(1, 2) } }, A.full({ 1, 1 }, c(1, 2)):totable())
    assert.same({ c(1, 0), c(2, 0) }, A.range(2, "cfloat"):totable())
    assert.same({ "cfloat", "float" }, { z:info().type, z:real():info().type })
    assert.same(c(0, 4), z[-1])
    assert.is_nil(z[4])
    assert.equal("array<cfloat>[3]\n{ 1.0+0.0i, 2.0-3.0i, 0.0+4.0i }", tostring(z))
  end)

  it("refuses what would lose its imaginary parts, or needs an order", function()
    local z, real = A.array { c(1, 2) }, A.zeros(1)
    support.raises("float cannot hold complex numbers", z.astype, z, "float")
    support.raises("not defined for complex numbers", function() real[{}] = z end)
    for _, name in ipairs { "max", "sort", "floor", "median", "bincount" } do
      support.raises(name .. ": is not defined for complex numbers", z[name], z)
    end
    support.raises("unknown", A.array, { { re = 1, imag = 2 } })
    support.raises("read-only", function() z.T[1] = 0 end)
    assert.same({ 0 }, real:totable())
  end)

  it("fuses an expression and its sum into one kernel #kernels", function()
    local z = A.complex(arrays.counting({ 40 }, "float"), A.array(support.ramp(40, 0), "float"))
    local total
    local _, launches = arrays.launches(
      function() total = (z * z:conj() + c(0, 1)):sum(1):eval() end
    )
    assert.equal(1, launches)
    assert.same(c(22140 + 20540, 40), total:item())
  end)

  it("goes to a kernel as float2, and a write changes no other array", function()
    local turn = cl.default():kernel [[
      kernel void turn(global const float2 *from, global float2 *to) {
        size_t i = get_global_id(0);
        to[i] = (float2)(-from[i].y, from[i].x);
      }]]
    local z = A.array { c(1, 2), c(3, 4) }
    local copy = z:copy()
    turn(2, z, z)
    local real, once = z:real(), z:copy()
    turn(2, z, z)
    assert.same({ c(-1, -2), c(-3, -4) }, z:totable())
    assert.same({ c(-2, 1), c(-4, 3) }, once:totable())
    assert.same({ -2, -4 }, real:totable())
    assert.same({ c(1, 2), c(3, 4) }, copy:totable())
    assert.same({ { 1, 2 }, { 3, 4 } }, copy:buffer():read())
  end)

  it("is saved and loaded, and is not loaded as real numbers", function()
    local folder <close> = sources.folder()
    local path, z = folder.path .. "/z.npy", A.array { { c(1, 2) }, { c(3, 4) } }
    z:save(path)
    assert.same(z:totable(), A.load(path):totable())
    support.raises("it holds complex numbers", A.load, path, "float")
    z:real():save(path)
    assert.same({ { c(1, 0) }, { c(3, 0) } }, A.load(path, "cfloat"):totable())
  end)

  it("leaves nothing behind", function()
    local function use() return (A.array { c(1, 2) } * 2):item() end
    use()
    local before = support.settled_stats()
    use()
    assert.same(before.objects, support.settled_stats().objects)
  end)
end)
