-- What a launch costs, and a launch with its wait, beside the same calls in plain C.
local cl = require "clcore"
local harness = require "bench.harness"
local plain_c = require "plain_c"

local COUNT, LAUNCHES, TRIPS = 64, 5000, 500
local SOURCE = [[
  kernel void saxpy(float a, int n, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
  }]]

local ctx = cl.context()
local q, saxpy = ctx:default_queue(), ctx:kernel(SOURCE)
local x, y = ctx:buffer("float", COUNT), ctx:buffer("float", COUNT)
plain_c.open(ctx:pointer(), ctx.device:pointer(), SOURCE)
plain_c.allocate(COUNT)

local report = harness.report("Launches", ctx.device)

local function compare(name, ours, baseline, times, at_most)
  local seconds, plain = harness.medians({
    function() ours(times) end,
    function() baseline(times) end,
  }, { per = times, rounds = 31 })
  report:ratio(name, seconds, plain, { at_most = at_most })
end

local function launch(times)
  for _ = 1, times do
    saxpy(COUNT, 2, COUNT, x, y)
  end
  q:finish()
end

local function launch_with_event(times)
  for _ = 1, times do
    q:run(saxpy, COUNT, 2, COUNT, x, y)
  end
  q:finish()
end

local function launch_and_wait(times)
  for _ = 1, times do
    q:run(saxpy, COUNT, 2, COUNT, x, y):wait()
  end
end

local function garbage_of(times)
  collectgarbage()
  collectgarbage "stop"
  local before = collectgarbage "count"
  launch(times)
  local bytes = (collectgarbage "count" - before) * 1024
  collectgarbage "restart"
  return bytes
end

local limit = ctx.device.type == "gpu" and 1.05 or 1.15
compare("kernel(...), 5,000 in a row", launch, plain_c.launch, LAUNCHES, limit)
-- The final wait makes a little garbage, however many launches come before it.
local garbage = (garbage_of(LAUNCHES + 1) - garbage_of(1)) / LAUNCHES
report:figure("Lua garbage for each kernel(...)", garbage, " B", { at_most = 0 })
compare("q:run(...), 5,000 in a row", launch_with_event, plain_c.launch_with_event, LAUNCHES, 1.15)
compare("Launch and wait", launch_and_wait, plain_c.launch_and_wait, TRIPS, 1.3)

for _, loop in ipairs(require "bench.support.loops") do
  local function in_task(times) loop.run(launch_and_wait, times) end
  compare("Launch and wait, " .. loop.name, in_task, plain_c.launch_and_wait, TRIPS, 2)
end

-- Both get one buffer at each launch, and the others are bound.
local function with_bound(count)
  local parameters, sum, arguments = {}, {}, {}
  for i = 1, count - 1 do
    parameters[i], sum[i], arguments["a" .. i] = "float a" .. i, "a" .. i, i
  end
  local source = "kernel void sum(global float *y, %s) { y[get_global_id(0)] = %s; }"
  local text = source:format(table.concat(parameters, ", "), table.concat(sum, " + "))
  local bound = ctx:kernel(text):bind(arguments)
  return function(times)
    for _ = 1, times do
      bound(COUNT, y)
    end
    q:finish()
  end,
    text
end
local few, many, text = with_bound(4), with_bound(100)
compare("100 parameters, all but one bound, over 4", many, few, LAUNCHES, 1.2)
plain_c.open(ctx:pointer(), ctx.device:pointer(), text)
compare("The same 100, over plain C", many, plain_c.launch_with_one, LAUNCHES, limit)
