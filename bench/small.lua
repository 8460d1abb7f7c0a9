-- Small steps: programs that are made of many, single ones beside NumPy, and first uses.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local quote = harness.quote

if harness.listed("BENCH_ROWS", "steps") then
  local device = cl.default().device
  local on_cpu = device.type == "cpu"
  local report = harness.report("Single steps", device)

  local function output(command)
    local child = assert(io.popen(command))
    local number = child:read "n"
    assert(child:close() and number, command)
    return number
  end

  local function adder(values)
    return function()
      local sum = 0
      for i = 1, 100000 do
        sum = sum + values[i]
      end
      return sum
    end
  end
  local a = A.random(100000):eval()
  local by_index, of_list = adder(a), adder(a:copy():totable())
  assert(by_index() == of_list())
  local ours, plain = harness.medians({ by_index, of_list }, { per = 100000 })
  report:ratio("a[i], over a Lua list", ours, plain, { at_most = 10 })

  -- The median of rounds that each repeat `statement`.
  local function beside_numpy(name, work, setup, statement, repeats, target)
    local script = table.concat({
      "import numpy as np, timeit",
      setup,
      ("times = timeit.repeat(%q, globals=globals(), number=%d, repeat=15)"):format(
        statement,
        repeats
      ),
      ("print(np.median(times) / %d)"):format(repeats),
    }, "; ")
    local seconds = harness.medians({
      function()
        for _ = 1, repeats do
          work()
        end
      end,
    }, { per = repeats })
    local theirs = output(quote(os.getenv "PYTHON" or "python3") .. " -c " .. quote(script))
    report:ratio(name .. ", over NumPy", seconds, theirs, { at_most = target })
  end

  local x = A.ones(64) + A.random(64)
  beside_numpy(
    "(x * 2):sum() of 64",
    function() return (x * 2):sum() end,
    "x = np.ones(64, 'f')",
    "(x * 2).sum()",
    20000,
    2
  )
  for _, sides in
    ipairs(on_cpu and {
      { 16, 16, 16 },
      { 64, 196, 64 },
      { 250, 250, 250 },
      { 1000, 1000, 1 },
      { 150001, 20, 12 },
    } or {})
  do
    local m, k, n = table.unpack(sides)
    local left, right = A.eval(A.random { m, k }, A.random { k, n })
    beside_numpy(
      table.concat(sides, " by "),
      function()
        left:matmul(right):eval()
        A.finish()
      end,
      ("a, b = np.ones((%d, %d), 'f'), np.ones((%d, %d), 'f')"):format(m, k, k, n),
      "a @ b",
      math.max(20, 200000000 // (m * k * n + 50000)),
      1.3
    )
  end

  -- In a new process with empty caches, once the device is open.
  local function first_use(name, setup, work, target)
    local script = table.concat({
      'local cl, A = require "clcore", require "clcore.array"; cl.default()',
      setup,
      "A.finish(); local start = cl.clock()",
      work,
      "print(cl.clock() - start)",
    }, "; ")
    local lua = quote(os.getenv "CLCORE_LUA" or "lua5.4")
    local seconds = output(harness.EMPTY_CACHES .. lua .. " -e " .. quote(script))
    report:figure(name, seconds * 1e3, " ms", { at_most = target })
  end

  first_use(
    "ten new expressions on a 3 by 4 array",
    "local a",
    [[
    a = A.range(12):reshape { 3, 4 } / 2
    for _, b in ipairs { a + 1, a:sqrt() * a, a:sum(1), a:mean(2), a.T:matmul(a), a:cumsum(2),
      a[a:gt(2)], a:sort(), A.where(a:lt(3), a:sin(), 0), a:argmax(2) } do tostring(b) end]],
    50
  )
  for _, length in ipairs(on_cpu and { 1000, 65537 } or {}) do
    first_use(
      "the first transform of " .. length,
      ("local x = A.random(%d):eval()"):format(length),
      "assert(A.fft.fft(x)[2].re)",
      300
    )
  end
end

for _, set in ipairs { "science", "decode" } do
  assert(loadfile "bench/programs.lua")(set)
end
