-- What waiting costs: CPU time and lateness, many tasks at once, and a timer beside busy tasks.
local cl = require "clcore"
local harness = require "bench.harness"
local loops = require "bench.support.loops"
local plain_c = require "plain_c"
local spin = require "bench.support.spin"

local ctx = cl.context()
local on_gpu = ctx.device.type == "gpu"
local q, kernel, cell = ctx:default_queue(), ctx:kernel(spin.source), ctx:buffer("float", 1)
local steps_per_second = spin.calibrate(q, kernel, cell, 0.2) / 0.2
local report = harness.report("Waiting", ctx.device)

local function steps_for(seconds) return math.ceil(seconds * steps_per_second) end

---The CPU seconds of all threads since `before`. A CPU device's kernel is not the wait's cost, so
---there the busiest thread is left out.
local function cpu_since(before)
  local total, busiest = 0, 0
  for id, seconds in pairs(plain_c.thread_times()) do
    local used = seconds - (before[id] or 0)
    total, busiest = total + used, math.max(busiest, used)
  end
  return on_gpu and total or total - busiest
end

---Lateness is all the time that the caller saw and the device did not spend on the kernel. The
---lengths differ a little, so that they do not all end at one moment between two polls.
local function long_wait(name, run)
  local timed <close> = ctx:queue { profiling = true }
  local shares, delays = {}, {}
  run(function()
    for i = 1, 7 do
      local before, start = plain_c.thread_times(), cl.clock()
      local event = timed:run(kernel, 1, steps_for(0.2 + (i - 4) * 0.0013), cell)
      event:wait()
      local seconds = cl.clock() - start
      shares[i], delays[i] = cpu_since(before) / seconds, seconds / event.duration - 1
    end
  end)
  name = "200 ms kernel, " .. name
  report:figure(name .. ": share of a core", harness.median(shares) * 100, "%", { at_most = 5 })
  report:figure(name .. ": late by", harness.median(delays) * 100, "%", { at_most = 1 })
end

---Every task launches behind one user event, which ends only once all of them are waiting.
local function crowd(loop, count)
  local gate, started, ended = ctx:event(), 0, 0
  local function task()
    started = started + 1
    q:run(kernel, { 1, after = gate }, 1, cell):wait()
    ended = ended + 1
  end
  loop.run(function()
    for _ = 1, count do
      loop.spawn(task)
    end
    while started < count do
      cl.sleep(0.001)
    end
    gate:complete()
  end)
  assert(ended == count)
end

local function many_tasks(loop)
  local many, few = harness.medians({
    function() crowd(loop, 10000) end,
    function() crowd(loop, 1000) end,
  }, { rounds = 5, before = collectgarbage })
  local name = "Each of 10,000 against 1,000, " .. loop.name
  report:ratio(name, many / 10000, few / 1000, { at_most = 2 })
end

local builds = 0
local chores = {
  launch = function() q:run(kernel, 1, steps_for(0.03), cell):wait() end,
  read = function(buffer) buffer:read() end,
  build = function()
    -- The constant keeps the driver's own cache from answering.
    builds = builds + 1
    local source = spin.source:gsub("0%.5f", ("%d.%df"):format(builds, os.time()))
    ctx:kernel(source, { cache = false })(1, 1, cell)
  end,
  drop = function()
    ctx:buffer("float", 4 << 20):fill(1)
    local released <close> = ctx:buffer("float", 1 << 20)
    released:fill(2)
  end,
}

local function timer_beside_work(loop)
  local worst, ticking, rounds = 0, true, {}
  local buffer <close> = ctx:buffer("float", 16384)
  collectgarbage()
  loop.run(function()
    for name, chore in pairs(chores) do
      loop.spawn(function()
        while ticking do
          chore(buffer)
          rounds[name] = (rounds[name] or 0) + 1
        end
      end)
    end
    for _ = 1, 200 do
      local due = cl.clock() + 0.01
      cl.sleep(0.01)
      worst = math.max(worst, cl.clock() - due)
    end
    ticking = false
  end)
  for name in pairs(chores) do
    assert(rounds[name], name .. " never ran")
  end
  local name = "10 ms timer at its latest, " .. loop.name
  report:figure(name, worst * 1000, " ms", on_gpu and { at_most = 5 } or nil)
end

long_wait("blocking", function(fn) fn() end)
for _, measure in ipairs {
  function(loop) long_wait(loop.name, loop.run) end,
  many_tasks,
  timer_beside_work,
} do
  for _, loop in ipairs(loops) do
    measure(loop)
  end
end
