-- How the array engine's cost grows with a graph, and with the way that a thing is written.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"

local device = cl.default().device
local x = A.range(256, "float"):eval()

local function finished(fn)
  return function()
    fn():eval()
    A.finish()
  end
end

-- Each makes about `n` nodes.
local GRAPHS = {
  {
    "a chain",
    function(n)
      local y = x
      for _ = 1, n do
        y = y + x
      end
      return y
    end,
  },
  {
    "a chain of stencils",
    function(n)
      local y = x
      for _ = 1, n // 4 do
        y = y:roll(1, 1) - y:roll(-1, 1) + x
      end
      return y
    end,
  },
  {
    "a tree",
    function(n)
      local level = harness.list_of(n // 2, function(i) return x * i end)
      while #level > 1 do
        level = harness.list_of(
          (#level + 1) // 2,
          function(i) return level[2 * i - 1] + (level[2 * i] or 0) end
        )
      end
      return level[1]
    end,
  },
  {
    "a stack",
    function(n)
      return A.stack(harness.list_of(n // 2, function(i) return x * i end))
    end,
  },
  {
    "many results",
    function(n)
      return (A.eval(table.unpack(harness.list_of(n, function(i) return x * i end))))
    end,
  },
}

local function memory_of(graph, n)
  local function used()
    local stats = cl.stats()
    return collectgarbage "count" * 1024 + stats.device_bytes + stats.host_bytes
  end
  collectgarbage()
  collectgarbage "stop"
  local before, result = used(), graph(n):eval()
  local grown = used() - before
  collectgarbage "restart"
  result:release()
  return grown
end

local report = harness.report("Each node of 10,000, over each of 1,000", device)
for _, row in ipairs(GRAPHS) do
  local name, graph = row[1], row[2]
  -- A graph of another size each time, so that scheduling it counts too.
  local extra = 0
  local function sized(n)
    return finished(function()
      extra = extra + 1
      return graph(n + extra // 2 * 4)
    end)
  end
  local large, small = harness.medians(
    { sized(10000), sized(1000) },
    { rounds = 5, before = collectgarbage }
  )
  report:ratio(name .. ", time", large / 10000, small / 1000, { at_most = 2 })
  report:figure(
    name .. ", memory",
    memory_of(graph, 10000) / memory_of(graph, 1000) / 10,
    "x",
    { at_most = 1.5 }
  )
end

report = harness.report("One way of writing it, over another", device)
local m, f, z = A.eval(A.random { 1000, 1000 }, A.random(1000) + 1, A.random(1 << 22))
-- Otherwise every second call collects the results of both, and a median falls on either side.
local FAIRLY = { rounds = 31, before = collectgarbage }
local function compare(title, most, one, other)
  local seconds, baseline = harness.medians({ finished(one), finished(other) }, FAIRLY)
  report:ratio(title, seconds, baseline, { at_most = most })
end
compare(
  "m * f ^ -1.5, over the same with eval",
  1.2,
  function() return m * f ^ -1.5 end,
  function() return m * (f ^ -1.5):eval() end
)
compare("z ^ 3, over z * z * z", 1.5, function() return z ^ 3 end, function() return z * z * z end)

local u = A.zeros({ 3000, 1000 }):eval()
local function rows(read)
  return function()
    for t = 1, 300 do
      u[{ t, 1 }] = read(t) + 1
    end
    return u
  end
end
compare(
  "writing rows after u.T[...], over u[...]",
  1.5,
  rows(function(t) return u.T[{ 2, t }] end),
  rows(function(t) return u[{ t, 2 }] end)
)

-- Each has a constant in its text that no cache has seen.
local context = cl.context(device)
local small, out =
  A.range(64, { type = "float", context = context }):eval(), context:buffer("float", 64)
local function fresh() return ("%d.0f"):format(math.random(1 << 40)) end
local ours, trivial = harness.medians({
  function() (A.map("x * " .. fresh(), { x = small }) + small):totable() end,
  function()
    context:kernel(
      ("kernel void fill(global float *x) { x[get_global_id(0)] = %s; }"):format(fresh())
    )(64, out)
    context:default_queue():finish()
  end,
}, { rounds = 5 })
report:ratio("a new array kernel, over a trivial one", ours, trivial, { at_most = 1.5 })
