local A = require "clcore.array"
local cl = require "clcore"
local host = require "spec.support.host"
local json = require "dkjson"
local support = require "spec.support"

local ctx = cl.default()
local count = ctx:kernel "kernel void count(global int *x) { *x += 1; }"

local function by_name(report)
  local rows = {}
  for _, row in ipairs(report) do
    rows[row.name] = row
  end
  return rows
end

describe("cl.profile", function()
  it(
    "reports kernels and transfers on every queue, in their order, and returns fn's results",
    function()
      local x, other = ctx:buffer("int", { 0, 0 }), ctx:queue()
      count(1, x)
      local report, value = cl.profile(function()
        count(1, x)
        other:run(count, { 1, after = ctx:default_queue():marker() }, x)
        return x:read()[1]
      end)
      count(1, x)
      assert.same({ 3, 4 }, { value, x:read()[1] })
      local rows = by_name(report)
      assert.equal(2, #report)
      assert.same({ "kernel", 2 }, { rows.count.kind, rows.count.calls })
      assert.same({ "transfer", 1, 8 }, { rows.read.kind, rows.read.calls, rows.read.bytes })
      assert.near(rows.count.time + rows.read.time, report.time, 1e-12)
      assert.matches("\ncount +kernel +2 ", tostring(report))
    end
  )

  it("waits for what fn left running, and nests", function()
    local x, inner = ctx:buffer("int", { 0 }), nil
    local outer = cl.profile(function()
      count(1, x)
      inner = cl.profile(function() count(1, x) end)
      count(1, x)
    end)
    assert.same({ 3, 1 }, { outer[1].calls, inner[1].calls })
  end)

  it("names array expressions by their operations, on the host as on the device", function()
    local a = A.array { 1.0, 2.0 }
    local text = tostring(cl.profile(function() assert.equal(5, (a * a):sum()) end))
    assert.matches("sum[%w_]*mul", text)
    assert.not_matches("device", text)
    text = tostring(cl.profile(function()
      count(1, ctx:buffer("int", 1))
      return (a * a):sum()
    end))
    assert.matches("\nsum[%w_]*mul[^\n]* host\n", text)
    assert.matches(ctx.device.name, text, 1, true)
  end)

  it("counts a product of matrices as a kernel", function()
    local m = A.ones({ 2, 2 }):eval()
    local report = cl.profile(function() m:matmul(m):eval() end)
    assert.is_true(#report > 0)
    for _, row in ipairs(report) do
      assert.equal("kernel", row.kind)
    end
  end)

  it("gives the time spent compiling", function()
    local start = cl.clock()
    local report = cl.profile(
      function() ctx:program("kernel void k(int n) {}", { cache = false }) end
    )
    assert.is_true(report.compile_time > 0 and report.compile_time <= cl.clock() - start)
    assert.matches("\ncompiling +%d", tostring(report))
    assert.equal(0, cl.profile(function() end).compile_time)
  end)

  it("accounts for all the wall time, by line and by what was done", function()
    local path = host.tmpname() .. ".csv"
    finally(function() os.remove(path) end)
    local a = A.array(support.ramp(150000, 0.1), "float")
    A.finish()
    local steps = {
      lua = function() string.rep("a", 1e7) end,
      waiting = function() cl.sleep(0.02) end,
      compiling = function() ctx:program("kernel void k(int n) {}", { cache = false }) end,
      files = function() a:save(path) end,
      kernels = function() A.range(9):sum() end,
      clcore = function() A.array(support.ramp(100000)) end,
    }
    local start = cl.clock()
    local report = cl.profile(function()
      for _, step in pairs(steps) do
        step()
      end
    end)
    local elapsed, lines, total = cl.clock() - start, {}, 0
    for _, line in ipairs(report.lines) do
      lines[line.line], total = line, total + line.time
    end
    for activity, step in pairs(steps) do
      local info = debug.getinfo(step, "S")
      assert.is_true(lines[info.short_src .. ":" .. info.linedefined][activity] > 0, activity)
    end
    assert.near(total, report.wall.time, 1e-9)
    assert.is_true(report.wall.time <= elapsed + 1e-3)
    assert.is_true(report.wall.time >= 0.02 + report.compile_time)
    assert.is_true(report.wall.waiting >= 0.01)
    assert.matches("\nwall time +%d", tostring(report))
  end)

  it("leaves the script's own hook alone, and none of its own", function()
    local function hook() end
    local thread = coroutine.create(function()
      cl.profile(function() cl.clock() end)
      assert.is_nil(debug.gethook())
      debug.sethook(hook, "l")
      cl.profile(function() cl.clock() end)
      return (debug.gethook())
    end)
    assert.same({ true, hook }, { coroutine.resume(thread) })
  end)

  it("ends when fn raises", function()
    support.raises("oops", cl.profile, function() error "oops" end)
    assert.equal(0, #cl.profile(function() end))
  end)

  it("writes a trace that is JSON, with a track for each queue", function()
    local path, x = host.tmpname(), ctx:buffer("int", { 0 })
    finally(function() os.remove(path) end)
    cl.profile(function()
      ctx:queue():fill(x, 1)
      count(1, x)
    end, { trace = path })
    local file <close> = assert(io.open(path))
    local spans = {}
    for _, event in ipairs(assert(json.decode(file:read "a")).traceEvents) do
      spans[event.name] = event
    end
    assert.not_equal(spans.fill.tid, spans.count.tid)
    assert.is_true(spans.count.dur >= 0 and spans.count.ts >= spans.fill.ts)
    assert.matches(ctx.device.name, spans.thread_name.args.name, 1, true)
    support.raises(
      "cannot write '/no/such/folder",
      cl.profile,
      function() end,
      { trace = "/no/such/folder/x" }
    )
  end)
end)
