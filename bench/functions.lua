-- Functions in Lua that clcore compiles, beside the same kernels in OpenCL C, and beside Numba on a
-- CPU. Each result is checked against that of OpenCL C before it is timed.
--
--   BENCH_ROWS=median,forces_double   only these rows; there are also vadv, translate and launch
--   BENCH_PEERS=jax                   only these peers: numba, and for vadv jax, compiled, numpy
--   NUMBA_PYTHON                      a Python that has Numba; bench/run installs one
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local host = require "bench.functions.host"
local numba = require "bench.functions.numba"
local quote = harness.quote

---What a program's file is given.
---@class bench.Setting
---@field real "float"|"double"
---@field size integer
---@field noise fun(shape: integer[], seed: integer): clcore.Array in [0, 1), as twins.py has it
---@field kernel fun(source: string): clcore.Kernel builds OpenCL C in which `real` is a type

---What it returns. Both functions give their results as arrays, which may be lazy.
---@class bench.Program
---@field lua fun(): clcore.Array ...
---@field c fun(): clcore.Array ...
---@field tolerance? number of an element, relative to the largest; 0 by default
---@field outliers? number the share of elements that rounding may send down another branch
---@field is_random? boolean only the means are compared

-- The name, and the size on a CPU and on a GPU.
local ROWS = {
  { "collatz", 100000, 4000000 },
  { "mandelbrot", 384, 8192 },
  { "mandelbrot_double", 384, 8192 },
  { "raytrace", 384, 4096 },
  { "perlin", 320, 4096 },
  { "forces", 3072, 32768 },
  { "forces_double", 3072, 16384 },
  { "stencil", 3200, 12032 },
  { "median", 1600, 8000 },
  { "tridiagonal", 30000, 1000000 },
  { "montecarlo", 8192, 2097152 },
  { "montecarlo_double", 8192, 1048576 },
  { "transpose", 2000, 12000 },
}

local ctx = cl.default()
local device = ctx.device
local on_gpu = device.type == "gpu"

local function setting(real, size)
  local function noise(shape, seed)
    local values = (A.range(0, shape[1] * (shape[2] or 1) - 1) * 7919 + seed * 104729) % 10007
    return (values:astype(real):reshape(shape) / 10007):eval()
  end
  local function kernel(source)
    return ctx:kernel(("typedef %s real;\ntypedef %s3 real3;\n%s"):format(real, real, source))
  end
  return { real = real, size = size, noise = noise, kernel = kernel }
end

local function magnitude(a) return a:astype("float"):abs():mean() end

---Returns the mean magnitude of the first result, and by how much another library's may differ.
---@param name string
---@param program bench.Program
---@return number mean, number margin
local function check(name, program)
  local ours, expected = { program.lua() }, { program.c() }
  A.eval(table.unpack(ours)) -- by the kernel that is timed, not fused into the comparison
  local mean = magnitude(expected[1])
  assert(#ours == #expected and mean > 0, name .. ": OpenCL C gave no such result")
  if program.is_random then
    -- Five standard errors of the difference between two means.
    local spread = expected[1]:std()
    local margin = 5 * spread * math.sqrt(2 / expected[1].count)
    local own = magnitude(ours[1])
    local close = math.abs(own - mean) <= margin and math.abs(ours[1]:std() / spread - 1) < 0.1
    assert(close, ("%s: the mean is %s, and in OpenCL C %s"):format(name, own, mean))
    return mean, margin
  end
  for i, c in ipairs(expected) do
    assert(ours[i].type == c.type, name .. ": the types differ")
    local close = (ours[i] - c):abs():le((program.tolerance or 0) * c:abs():max())
    local wrong = c.count - close:sum()
    local few = wrong <= (program.outliers or 0) * c.count
    assert(few, ("%s: %d elements of result %d differ from OpenCL C's"):format(name, wrong, i))
  end
  return mean, 2e-3 * mean
end

local function finished(run)
  return function()
    A.eval(run())
    A.finish()
  end
end

---The seconds of the kernels that one call launches.
local function on_device(run)
  return harness.median(harness.list_of(5, function() return cl.profile(finished(run)).time end))
end

---Returns the seconds of Lua, of OpenCL C and, if it is asked for, of Numba; and the ratio of the
---first two on the device alone.
local function measure(name, size, with_numba)
  local stem = name:gsub("_double$", "")
  local real = stem == name and "float" or "double"
  local program = require("bench.functions." .. stem)(setting(real, size))
  local mean, margin = check(name, program)
  local contenders, numba_times = { finished(program.lua), finished(program.c) }, {}
  if with_numba then
    local other = numba.prepare(stem, real, size)
    local close = math.abs(other - mean) <= margin
    assert(close, ("%s: the mean is %s, and Numba's %s"):format(name, mean, other))
    contenders[3] = function() table.insert(numba_times, numba.run()) end
  end
  -- Collecting gives the last result's memory back to the pool.
  local lua, c = harness.medians(contenders, { before = collectgarbage })
  local ratio = on_device(program.lua) / on_device(program.c)
  return lua, c, with_numba and harness.median(numba_times) or nil, ratio
end

local function geometric_mean(ratios)
  local logs = 0
  for _, ratio in ipairs(ratios) do
    logs = logs + math.log(ratio)
  end
  return math.exp(logs / #ratios)
end

local function programs()
  local rows = {}
  for _, row in ipairs(ROWS) do
    if harness.listed("BENCH_ROWS", row[1]) then rows[#rows + 1] = row end
  end
  if #rows == 0 then return end
  local wants_numba = not on_gpu and harness.listed("BENCH_PEERS", "numba")
  local with_numba = wants_numba and numba.open()
  local report, over_c, beside_numba = harness.report("Lua over OpenCL C", device), {}, {}
  local kernels = {}
  for i, row in ipairs(rows) do
    local lua, c, other, ratio = measure(row[1], row[on_gpu and 3 or 2], with_numba)
    kernels[i] = ratio
    report:ratio(row[1], lua, c, { at_most = 1.5 })
    table.insert(over_c, lua / c)
    table.insert(beside_numba, { row[1], lua, other })
  end
  report:figure("geometric mean", geometric_mean(over_c), "x", { at_most = 1.1 })
  report:figure("worst", math.max(table.unpack(over_c)), "x", { at_most = 1.5 })
  report:figure("the kernels alone: geometric mean", geometric_mean(kernels), "x")
  report:figure("the kernels alone: worst", math.max(table.unpack(kernels)), "x")
  if wants_numba and not with_numba then print "\nNumba is MISSING: set NUMBA_PYTHON" end
  if not with_numba then return end
  numba.close()
  local over_numba = {}
  report = harness.report("Lua over Numba with parallel=True", device)
  for i, row in ipairs(beside_numba) do
    report:ratio(table.unpack(row))
    over_numba[i] = row[2] / row[3]
  end
  report:figure("geometric mean", geometric_mean(over_numba), "x", { at_most = 0.9 })
end

-- This uses the runners of the suite `programs`, which check against NumPy.
local function vadv()
  local found, shrink, rivals = {}, on_gpu and 1 or 2, {}
  local function gather(variable, default, arguments)
    local command = quote(os.getenv(variable) or default) .. " bench/programs/" .. arguments
    local child = assert(io.popen(command:format(shrink)))
    for line in child:lines() do
      local who, finding, words = line:match "^(%S+) vadv (%S+) (.*)"
      local numbers = {}
      for word in (words or ""):gmatch "%S+" do
        numbers[#numbers + 1] = tonumber(word) or 0 / 0
      end
      if who then found[who .. " " .. finding] = numbers end
    end
    assert(child:close(), command)
  end
  for _, peer in ipairs(on_gpu and { "jax", "compiled" } or { "numpy" }) do
    if harness.listed("BENCH_PEERS", peer) then rivals[#rivals + 1] = peer end
  end
  local peers = table.concat({ "check", table.unpack(rivals) }, ",")
  gather("CLCORE_LUA", "lua5.4", "run.lua bench/functions/vadv.lua %d vadv")
  gather("PYTHON", "python3", "peers.py bench/programs/science.py %d " .. peers .. " vadv")
  for i, expected in ipairs(found["check samples"] or error "vadv: NumPy gave no result") do
    local own = found["clcore samples"][i]
    local close = math.abs(own - expected) <= 1e-3 * math.abs(expected) + 1e-4
    assert(close, ("vadv: sample %d is %s, and NumPy's %s"):format(i, own, expected))
  end

  local report = harness.report("vadv as one Lua kernel", device)
  local seconds, sum, fastest = found["clcore time"][1], found["clcore checksum"][1], math.huge
  report:figure("a step", seconds * 1e3, " ms")
  for _, peer in ipairs(rivals) do
    if found[peer .. " time"] then
      local other = found[peer .. " checksum"][1]
      local close = math.abs(sum - other) <= 5e-3 * math.abs(other)
      assert(close, ("vadv: the checksum is %s, and that of %s %s"):format(sum, peer, other))
      report:ratio("over " .. peer, seconds, found[peer .. " time"][1])
      fastest = math.min(fastest, found[peer .. " time"][1])
    else
      print(("The peer %s is MISSING"):format(peer))
    end
  end
  if on_gpu and fastest < math.huge then
    report:ratio("over the faster compiler", seconds, fastest, { at_most = 0.3 })
  end
end

programs()
if harness.listed("BENCH_ROWS", "translate") then host.translate(ctx) end
if harness.listed("BENCH_ROWS", "launch") then host.launch(ctx) end
if harness.listed("BENCH_ROWS", "vadv") then vadv() end
