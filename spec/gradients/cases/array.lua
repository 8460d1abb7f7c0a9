local listed = require "spec.support.gradient_cases"
local each, exempt = listed.each, listed.exempt

exempt(
  "it takes no array of floats",
  [[zeros ones empty eye random normal integers permutation seed load decode frombuffer factorize
  fft.fftfreq fft.rfftfreq bitwise_and bitwise_or bitwise_xor invert left_shift right_shift finish
  range linspace exponential]]
)
exempt(
  "it gives no floats that depend on the elements",
  [[zeros_like ones_like empty_like broadcast_shapes can_cast finfo iinfo isdtype result_type
  all any allclose isclose isin isnan isinf isfinite signbit lt le gt ge eq ne logical_and
  logical_or logical_xor logical_not argmin argmax argsort count_nonzero nonzero searchsorted
  lexsort linalg.matrix_rank]]
)
exempt("it cuts the path on purpose", "item totable stop_gradient")
exempt("it raises, since a draw has no rule for its parameters", "gamma beta poisson binomial")
exempt("it raises, since the bits leave the arrays", "save encode tobytes buffer view")
exempt("it is what differentiates", "grad value_and_grad vjp jvp jacobian hessian")

-- Element by element
local ANALYTIC =
  [[negative positive square reciprocal sqrt exp expm1 log log2 log10 log1p sin cos tan
  asin acos atan sinh cosh tanh asinh atanh arcsin arccos arctan arcsinh arctanh abs real conj]]
each(ANALYTIC, "$(x)", "$(c)")
each("acosh arccosh", "$(x + 1)", "$(c + 1)")
each("imag angle sign", "$(c)")
each("rsqrt cbrt exp2 exp10 sinpi cospi asinpi acospi atanpi erf erfc degrees radians", "$(x)")
each("tgamma lgamma", "$(x)", "$(-x)", "$(9 * x)")
each("tanpi", "$(x / 4)")
each("abs fabs", "$(x - 0.5)")
each("floor ceil trunc round rint sign logb", "$(9 * x) * x")
each(
  "add subtract multiply divide pow power",
  "$(x, v)",
  "$(2, x)",
  "$(x, 3)",
  "$(c, d)",
  "$(x, c)"
)
each("multiply", "$(x, 0) + x", "$(x, 1)")
each("pow", "$(x, 0) + x", "$(x, 1)", "$(x, 2)", "$(x, -1)", "$(x, 0.5)", "$(c, 2)", "$(c, -3)")
each("powr atan2 arctan2 atan2pi hypot logaddexp remainder fmod", "$(x, v)", "$(x, 0.3)", "$(2, x)")
each("minimum maximum fmin fmax minmag maxmag fdim copysign", "$(x - 0.5, y - 0.5)", "$(x, 0.5)")
each("floor_divide step", "$(x, y) * x")
each("nextafter", "$(x, y)")
each("ldexp pown rootn", "$(x, 3)")
each("fma mad mix", "$(x, v, z)")
each("smoothstep", "$(x - 0.8, y + 0.8, z)")
each("where", "$(x:gt(0.5), y, v)", "$(x:gt(0.5), c, 1)", "$(x:gt(0.5), (x - 0.5):sqrt(), 0)")
each("clip", "$(x, 0.4, 0.7)", "$(x, y - 0.2, y + 0.1)", "$(x, nil, y)")
each("nan_to_num", "$((x - 0.5):log())")
each("complex", "$(x, v)")

-- Making and moving
each("array", "$(x)", '$({ x[{ 1, 1 }], 2, v:sum() }, "double")')
each("astype", '$(x, "cdouble")')
each(
  "copy eval flatten transpose matrix_transpose linalg.matrix_transpose flip unstack",
  "$(x)",
  "$(c)"
)
each("to", "$($(x, other):square(), x.context)")
each("full", '$({ 2 }, v:sum(), "double")')
each("full_like", "$(x, v:sum())")
each("reshape", "$(x, { 3, 2 })")
each("expand_dims roll", "$(x, 1)")
each("roll", "$(c, 1, 2)")
each("squeeze", "$(x[{ { 1, 1 } }])")
each("moveaxis swapaxes", "$(x, 1, 2)")
each("broadcast_to", "$(v, { 2, 3 })")
each("broadcast_arrays", "$(x, v)")
each("meshgrid", "$(v, w)")
each("concatenate stack", "$({ x, y, x }, 2)", "$({ c, x })")
each("tile", "$(x, { 2, 2 })")
each("repeat repeat_", "$(x, 2, 1)", "$(v, { 2, 0, 1 })")
each("take", "$(x, { 3, 1, 3 }, 2)")
each("take_along_axis", "$(x, A.array { { 1, 1 }, { 3, 2 } }, 2)")
each("tril triu", "$(m)")
each("diag", "$(x)", "$(v, -1)")
each("split", "$(x, { 2 }, 2)")
each("sliding_window_view", "$(m, { 2, 2 })")
each("choice", "A.seed(1) or $(x, 5)")
each("pad", "$(x, 1)", '$(x, 1, "reflect")', '$(x, 2, "edge")', '$(x, 2, "wrap")')
each("add_at min_at max_at", "$(x:copy(), { 2, 2 }, y)")
each("bincount", "$(A.array { 2, 0, 2 }, { weights = v })")
each("histogram", "($(A.array { 2, 0, 2 }, 2, { weights = v }))")
each("tree_map", "$(A.multiply, { x, v }, { y, w })")

-- Along axes
each("sum prod min max mean var std median nansum nanmean nanmin nanmax", "$(x)", "$(x, 2)")
each("logsumexp", "$(x)", "$(x, 2)")
each("sum prod mean var", "$(c, 1)")
each("nansum nanmean nanmin nanmax", "$(A.where(x:eq(x:max()), 0 / 0, x), 2)")
each("cumsum cumprod sort", "$(x, 1)", "$(x, 2)")
each("cumsum cumprod", "$(c, 2)")
each("diff unique", "$(x)")
each("quantile", "$(x, 0.3)", "$(x, { 0.1, 0.8 }, 2)")
each("topk", "($(x, 2))", "($(x, 2, { largest = false }))")
each("gradient", "$(x)", "$(x, v:cumsum(), { axis = 2, edge_order = 2 })")
each("trapezoid", "$(x, v)", "$(x, y)")
each("cov corrcoef", "$(x, v)", "$(c)")
each("cov", "$(x, { aweights = v })")
each("polyfit", "$(v + A.range(3), x.T, 1, { w = w })", "$(v + A.range(3), w, 3)")
each("polyval", "$(v, x)")
each("interp", "$(x, A.array({ 0, 0.5, 1 }, 'double') + v / 9, w)")
each("convolve", "$(v, w)", '$(m, x, "same")', '$(c, d, "valid")')
each("resample", "$(x, { 3, 5 })", '$(x, { 3, 2 }, "nearest")')

-- Functions of the script's
each("map", "$(function(a, b) return a > b and math.sin(a) * b or a ^ b end, x, v)")
each("map", "$(function(a) for i = 1, 3 do a = a * a + w[i] end return a, -a end, x)")
each("fromfunction", "$({ 4 }, function(i) return m[i % 3 + 1][2] * m[1][i % 2 + 1] end)")
each("reduce scan", "$(x, function(a, b) return a + b + a * b end, 0, 2)")
each("checkpoint", "$(function(a) return (a * y):sin() end)(x)")
each("custom_gradient", "$(A.sin, function(a, g) return g * a:cos() end)(x)")

-- Transforms
each(
  "fft.fft fft.ifft fft.fft2 fft.ifft2 fft.fftn fft.ifftn fft.fftshift fft.ifftshift",
  "$(x)",
  "$(c)"
)
each("fft.rfft fft.rfft2 fft.rfftn fft.ihfft", "$(x)")
each("fft.irfft fft.irfft2 fft.irfftn fft.hfft", "$(c)")
each("fft.fft fft.ifft", '$(c, 5, 1, "ortho")')

-- Linear algebra
each("matmul linalg.matmul", "$(x, m)", "$(x, v)", "$(v, m)", "$(c, d.T)", "$(A.stack { x, y }, m)")
each("dot vecdot linalg.vecdot linalg.outer linalg.cross", "$(v, w)", "$(c[1], d[2])")
each("einsum", '$("ij,jk,k", x, m, v)', '$("ii,...i->...", m, c)')
each("tensordot linalg.tensordot", "$(x, m, 1)")
each("linalg.diagonal linalg.trace linalg.inv linalg.det linalg.slogdet", "$(m)", "$(k)")
each("linalg.norm linalg.vector_norm linalg.matrix_norm", "$(x)", "$(c)")
each("linalg.vector_norm", "$(x, 2, 1)", "$(x, 2, 3)", "$(x, 1, math.huge)")
each("linalg.matrix_norm", "$(x, 2)", '$(x, "nuc")', "$(x, 1)")
each("linalg.matrix_power", "$(m, 3)", "$(m, -2)")
each("linalg.solve", "$(m, v)", "$(k, x.T)")
each("linalg.cholesky", "$(m)", "$(m, true)", "$(k)")
each("linalg.qr linalg.svdvals linalg.pinv", "$(x)", "$(x.T)", "$(m)", "$(c.T)")
each("linalg.lstsq", "($(x.T, v))", "($(x, v[{ { 1, 2 } }]))")
each("linalg.eigvalsh", "$(m)", '$(k, "U")')
each("linalg.eigvals", "$(m):exp():sum()")
each("linalg.svd", "sizes($(x, false))", "sizes($(c.T, false))", "sizes($(m))")
each("linalg.eigh linalg.eig", "sizes($(m))", "sizes($(k))")
