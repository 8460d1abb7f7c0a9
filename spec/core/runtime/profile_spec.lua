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

  it("names array expressions by their operations", function()
    local a = A.array { 1.0, 2.0 }
    local text = tostring(cl.profile(function() assert.equal(5, (a * a):sum()) end))
    assert.matches("sum[%w_]*mul", text)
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
