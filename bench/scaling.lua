-- Whether time and memory grow in line with the work: each job at its usual size and at ten times
-- that. A ratio near 10 is linear; a quadratic step would give 100.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local usage = require "spec.support.usage"

local ctx = cl.context()
cl.default(ctx)
local queue = ctx:default_queue()
local bump = ctx:kernel "kernel void bump(global int *x) { x[get_global_id(0)]++; }"
local counter = ctx:buffer("int", 1)

local function behind_a_gate(on, count, at_peak)
  local gate = ctx:event()
  local buffers = harness.list_of(count, function() return ctx:buffer("int", { 0 }) end)
  for _, buffer in ipairs(buffers) do
    on:fill(buffer, 1, { after = gate })
  end
  at_peak()
  gate:complete()
  on:finish()
end

-- name, usual size, function(size, at_peak). The job calls at_peak when it holds the most.
local jobs = {
  {
    "a list to a buffer and back",
    200000,
    function(count, at_peak)
      local buffer <close> = ctx:buffer("int", harness.list_of(count, math.abs))
      at_peak(buffer:read())
    end,
  },
  {
    "launches",
    5000,
    function(count, at_peak)
      for _ = 1, count do
        bump(1, counter)
      end
      at_peak()
      queue:finish()
    end,
  },
  {
    "live buffers",
    2000,
    function(count, at_peak)
      local buffers = harness.list_of(count, function() return ctx:buffer("int", 16) end)
      for _, buffer in ipairs(buffers) do
        queue:fill(buffer, 1)
      end
      at_peak()
      queue:finish()
    end,
  },
  {
    "buffers released behind a user event",
    1000,
    function(count, at_peak)
      local gate = ctx:event()
      for _ = 1, count do
        local buffer <close> = ctx:buffer("int", 16)
        queue:fill(buffer, 1, { after = gate })
      end
      at_peak()
      gate:complete()
      queue:finish()
    end,
  },
  { "commands behind a user event", 2000, function(...) behind_a_gate(queue, ...) end },
  {
    "the same, out of order",
    2000,
    function(...) behind_a_gate(ctx:queue { out_of_order = true }, ...) end,
  },
  {
    "the same, all on one buffer",
    2000,
    function(count, at_peak)
      local on, gate = ctx:queue { out_of_order = true }, ctx:event()
      for _ = 1, count do
        on:run(bump, { 1, after = gate }, counter)
      end
      at_peak()
      gate:complete()
      on:finish()
    end,
  },
  {
    "the same, each behind its own event",
    2000,
    function(count, at_peak)
      local on = ctx:queue { out_of_order = true }
      local gates = harness.list_of(count, function() return ctx:event() end)
      for _, gate in ipairs(gates) do
        on:fill(counter, 0, { after = gate })
      end
      at_peak()
      for i = count, 1, -1 do
        gates[i]:complete()
      end
      on:finish()
    end,
  },
  {
    "events in one after list",
    2000,
    function(count, at_peak)
      local gates = harness.list_of(count, function() return ctx:event() end)
      local marker = queue:marker { after = gates }
      at_peak()
      for _, gate in ipairs(gates) do
        gate:complete()
      end
      marker:wait()
    end,
  },
  {
    "events in wait_all, with callbacks",
    2000,
    function(count, at_peak)
      local events = harness.list_of(count, function() return queue:marker() end)
      for _, event in ipairs(events) do
        event:on_complete(type)
      end
      at_peak()
      cl.wait_all(events)
    end,
  },
  {
    "tasks that each read",
    500,
    function(count, at_peak)
      cl.run(function()
        local tasks = harness.list_of(count, function() return cl.spawn(counter.read, counter) end)
        at_peak()
        cl.wait_all(tasks)
      end)
    end,
  },
  {
    "steps of an array loop",
    1000,
    function(count, at_peak)
      local x = A.zeros(256)
      for _ = 1, count do
        x = x * 0.5 + 1
      end
      at_peak(x:sum())
    end,
  },
  {
    "elements of an array",
    1000000,
    function(count, at_peak)
      local x <close> = (A.range(count) * 0.5):eval()
      at_peak(x:sum())
    end,
  },
}

local function nothing() end

local function heap_of(job, size)
  collectgarbage()
  collectgarbage()
  local before, peak = usage.heap(), 0
  job(size, function() peak = usage.heap() end)
  -- Below this, what the allocators keep in hand is more than the job's share.
  return math.max(peak - before, 1 << 20)
end

local report = harness.report("Ten times the work", ctx.device)
for _, row in ipairs(jobs) do
  local name, size, job = table.unpack(row)
  local usual, tenfold = harness.medians({
    function() job(size, nothing) end,
    function() job(10 * size, nothing) end,
  }, { rounds = 3, before = collectgarbage })
  report:ratio(("%s, %d: time"):format(name, size), tenfold, usual, { at_most = 20 })
  local heap = heap_of(job, size)
  report:figure("  and host memory", heap_of(job, 10 * size) / heap, "x", { at_most = 20 })
end
