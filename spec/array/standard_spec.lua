local A = require "clcore.array"
local support = require "spec.support"

-- The functions of the Python Array API standard, 2025.12, less DLPack's and `asarray`. Where
-- clcore has another name, that follows an equals sign.
local STANDARD = {
  [A] = [[
    arange=range empty empty_like eye full full_like linspace meshgrid ones ones_like tril triu
    zeros zeros_like astype can_cast finfo iinfo isdtype result_type abs acos acosh add asin
    asinh atan atan2 atanh bitwise_and bitwise_left_shift=left_shift bitwise_invert=invert
    bitwise_or bitwise_right_shift=right_shift bitwise_xor ceil clip conj copysign cos cosh
    divide equal=eq exp expm1 floor floor_divide greater=gt greater_equal=ge hypot imag isfinite
    isinf isnan less=lt less_equal=le log log1p log2 log10 logaddexp logical_and logical_not
    logical_or logical_xor maximum minimum multiply negative nextafter not_equal=ne positive pow
    real reciprocal remainder round sign signbit sin sinh square sqrt subtract tan tanh trunc
    take take_along_axis matmul matrix_transpose tensordot vecdot broadcast_arrays
    broadcast_shapes broadcast_to concat=concatenate expand_dims flip moveaxis
    permute_dims=transpose repeat reshape roll squeeze stack tile unstack argmax argmin
    count_nonzero nonzero searchsorted where isin unique_all=unique unique_counts=unique
    unique_inverse=unique unique_values=unique argsort sort cumulative_prod=cumprod
    cumulative_sum=cumsum max mean min prod std sum var all any diff]],
  [A.fft] = [[
    fft ifft fftn ifftn rfft irfft rfftn irfftn hfft ihfft fftfreq rfftfreq fftshift ifftshift]],
  [A.linalg] = [[
    cholesky cross det diagonal eig eigh eigvals eigvalsh inv matmul matrix_norm matrix_power
    matrix_rank matrix_transpose outer pinv qr slogdet solve svd svdvals tensordot trace vecdot
    vector_norm]],
}

describe("clcore.array", function()
  it("has each function of the Array API standard, under one name", function()
    local count = 0
    for home, names in pairs(STANDARD) do
      for name, own in names:gmatch "([%w_]+)=?([%w_]*)" do
        assert.is_function(home[own ~= "" and own or name], name)
        assert.is_true(own == "" or home[name] == nil, name)
        count = count + 1
      end
    end
    assert.equal(133 + 14 + 25, count)
  end)

  it("answers questions about types and shapes", function()
    local float = { bits = 32, eps = 2 ^ -23, smallest_normal = 2 ^ -126, type = "float" }
    float.max, float.min = 0x1.fffffep127, -0x1.fffffep127
    assert.same(float, A.finfo "complex64")
    assert.equal(65504, A.finfo(A.zeros(1, "half")).max)
    assert.equal(0x1.fffffffffffffp1023, A.finfo("double").max)
    assert.same({ bits = 16, min = -32768, max = 32767, type = "short" }, A.iinfo "int16")
    assert.same({ bits = 8, min = 0, max = 255, type = "uchar" }, A.iinfo "uchar")
    support.raises("needs an integer type, got float", A.iinfo, "float")
    assert.is_true(A.isdtype("uchar", { "bool", "integral" }) and A.isdtype("float", "float32"))
    assert.is_false(A.isdtype("cfloat", "real floating") or A.isdtype("bool", "numeric"))
    assert.is_true(A.can_cast("short", "float") and A.can_cast("float", "cdouble"))
    assert.is_false(
      A.can_cast("int", "float") or A.can_cast("char", "ulong") or A.can_cast("cfloat", "double")
    )
    assert.equal("short", A.result_type("char", A.zeros(1, "uchar"), 300))
    assert.equal("half", A.result_type("half", 0.5))
    assert.equal("cdouble", A.result_type("double", { im = 1 }))
    assert.same({ 4, 2, 3 }, A.broadcast_shapes({ 2, 1 }, 3, { 4, 1, 1 }))
    support.raises("{2} and {3}", A.broadcast_shapes, 2, 3)
  end)

  it("takes an optional argument in its place or by name, but not both", function()
    local m = A.array { { 1, 2 }, { 4, 8 } }
    assert.same({ { 3, 6 } }, m:diff(1, 1):totable())
    assert.same({ { 3, 6 } }, m:diff({ axis = 1 }):totable())
    assert.same({ 5, 10 }, m:sum({ axis = 1 }):totable())
    support.raises("the axis is given twice", m.cumsum, m, 1, { axis = 1 })
    support.raises("the axis is given twice", m.sum, m, 1, { axis = 1 })
    support.raises("axes", m.flip, m, { axes = 1 })
    support.raises("axis 1 twice", m.sum, m, { 1, -2 })
    support.raises("axis 1 twice", m.mean, m, { 1, -2 })
  end)

  it("shuffles, the same way for one seed", function()
    A.seed(3)
    local order = A.permutation(50)
    assert.same(support.ramp(50), order:sort():totable())
    assert.is_not.same(support.ramp(50), order:totable())
    A.seed(3)
    assert.same(order:totable(), A.permutation(50):totable())
  end)

  it("names what is wrong with an argument, at the caller's line", function()
    local v, m = A.array { 1.0, 2, 3 }, A.zeros { 2, 3 }
    for text, call in pairs {
      ["quantile: q must be from 0 to 1"] = function() return v:quantile(50) + 0 end,
      ["topk: k must be from 0 to 3, got 4"] = function() return v:topk(4) + 0 end,
      ["pad: the mode must be one of"] = function() return v:pad(1, "mirror") + 0 end,
      ["convolve: needs two arrays with as many axes"] = function() return m:convolve(v) + 0 end,
      ["take: index 4 is outside"] = function() return v:take { 4 } + 0 end,
      ["repeat_: a count is negative"] = function() return v:repeat_ { 1, -1, 1 } + 0 end,
      ["view: the rows of float of shape {3}"] = function() return v:view "long" + 0 end,
      ["interp: xp and fp must be lists"] = function() return v:interp(v, { 1 }) + 0 end,
      ["resample: an array of shape {3} cannot be"] = function() return v:resample { 2, 2 } + 0 end,
      ["tril: needs a matrix"] = function() return v:tril() + 0 end,
    } do
      assert.matches("^spec/array/standard_spec.lua:%d+: ", support.raises(text, call))
    end
  end)

  it("works after the script has changed its globals and the module", function()
    local script = [[
      local A, print = require "clcore.array", print
      local flip = A.flip
      A.where, math.max, string.format, table.move, ipairs, type, load = nil
      print(flip({ { 1, 2 } }):tril():totable()[1][1])]]
    assert.equal("2\n", (support.script(script)))
  end)
end)
