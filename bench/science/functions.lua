-- The functions that scientific jobs need beside the core ones: contractions, fits, random draws
-- and clcore.special.
local A = require "clcore.array"
local special = require "clcore.special"

-- Random draws cannot equal the peer's, so their mean is checked.
local function has_mean(mean)
  return function(result)
    local found = result:mean()
    assert(math.abs(found / mean - 1) < 0.01, ("the mean is %g, not %g"):format(found, mean))
  end
end

---@return bench.ScienceRow[]
return function(inputs)
  local n, rows = inputs.n, {}
  local function add(name, python, run, more)
    local row = more or {}
    row.name, row.title, row.python, row.run = name, name, python, run
    rows[#rows + 1] = row
  end
  local function add_draw(name, python, mean, run)
    add(name, python, run, { check = has_mean(mean) })
  end

  add(
    "einsum",
    'xp.einsum("ij,kj,kl->il", m, k, m[:, :64], optimize=True)',
    function(v) return A.einsum("ij,kj,kl->il", v.m, v.k, v.m[{ {}, { 1, 64 } }]) end,
    { rests = 0.2 }
  )
  add(
    "sliding_window_view",
    "xp.lib.stride_tricks.sliding_window_view(a, 16).max(1)",
    function(v) return v.a:sliding_window_view(16):max(2) end
  )
  add("cov", "xp.cov(wide)", function(v) return v.wide:cov() end, { rests = 0.2 })
  add("corrcoef", "xp.corrcoef(wide)", function(v) return v.wide:corrcoef() end, { rests = 0.2 })
  add(
    "polyfit",
    "xp.polyfit(wide[0], xp.exp(3 * wide[0]) + wide[1], 3, rcond=1e-9)", -- CuPy fails on more
    function(v) return v.wide[1]:polyfit((3 * v.wide[1]):exp() + v.wide[2], 3) end,
    { rests = 0.2 }
  )
  add("polyval", "xp.polyval(x[:6], a)", function(v) return v.x[{ { 1, 6 } }]:polyval(v.a) end)
  add("gradient", "xp.gradient(a)", function(v) return v.a:gradient() end)
  add("trapezoid", "trapezoid(a)", function(v) return v.a:trapezoid() end)
  add("diag", "xp.diag(m[0])", function(v) return v.m[1]:diag() end)
  add("split", "xp.add(*xp.split(a, 2))", function(v) return A.add(v.a:split(2)) end)
  add(
    "swapaxes",
    "m.swapaxes(0, 1) + m.reshape(-1, len(m))",
    function(v) return v.m:swapaxes(1, 2) + v.m:reshape { -1, #v.m } end
  )
  add(
    "lexsort",
    "xp.lexsort(xp.stack((a, xp.floor(b * 99)))) + 1",
    function(v) return A.lexsort { v.a, (v.b * 99):floor() } end
  )
  add("logsumexp", "scipy.special.logsumexp(m, 1)", function(v) return v.m:logsumexp(2) end)
  add(
    "weighted_histogram",
    "xp.histogram(a, 128, (0, 1), weights=b)[0]",
    function(v) return (v.a:histogram(128, 0, 1, { weights = v.b })) end
  )
  add(
    "smallest",
    "xp.sort(xp.partition(a, 100)[:100])",
    function(v) return (v.a:topk(100, { largest = false })) end
  )

  add_draw(
    "exponential",
    "rng.standard_exponential(n, xp.float32)",
    1,
    function() return A.exponential(n) end
  )
  add_draw(
    "gamma",
    "rng.standard_gamma(2.5, n, xp.float32)",
    2.5,
    function() return A.gamma(n, 2.5) end
  )
  add_draw("beta", "rng.beta(2, 3, n)", 0.4, function() return A.beta(n, 2, 3) end)
  add_draw("poisson", "rng.poisson(30 * a, n)", 15, function(v) return A.poisson(n, 30 * v.a) end)
  add_draw(
    "binomial",
    "rng.binomial(200, 0.3, n)",
    60,
    function() return A.binomial(n, 200, 0.3) end
  )
  add_draw("choice", "xp.random.choice(a, n)", 0.5, function(v) return A.choice(v.a, n) end)

  for _, name in ipairs { "erfinv", "ndtri" } do
    local python = ("scipy.special.%s(a * 0.999 + 0.0005)"):format(name)
    add(name, python, function(v) return special[name](v.a * 0.999 + 0.0005) end)
  end
  for _, name in ipairs { "ndtr", "digamma", "j0", "j1", "i0", "i1" } do
    local python = ("scipy.special.%s(a * 12 + 0.1)"):format(name)
    add(name, python, function(v) return special[name](v.a * 12 + 0.1) end)
  end
  for _, name in ipairs { "gammainc", "gammaincc" } do
    local python = ("scipy.special.%s(a * 50 + 0.1, b * 50)"):format(name)
    add(name, python, function(v) return special[name](v.a * 50 + 0.1, v.b * 50) end)
  end
  add(
    "betainc",
    "scipy.special.betainc(a * 50 + 0.1, b * 50 + 0.1, c)",
    function(v) return special.betainc(v.a * 50 + 0.1, v.b * 50 + 0.1, v.c) end
  )
  return rows
end
