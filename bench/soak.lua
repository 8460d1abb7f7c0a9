-- usage: scripts/run bench/soak.lua [SECONDS [STATES]]
--
-- Whether memory, descriptors and threads stay flat: through SECONDS of launches, reads, tasks and
-- dropped handles, and through opening and closing STATES Lua states that each run a kernel.
package.path = "./?.lua;" .. package.path
local A = require "clcore.array"
local cl = require "clcore"
local embedder = require "embedder"
local harness = require "bench.harness"
local usage = require "spec.support.usage"

local seconds, states = tonumber(arg[1]) or 10, math.tointeger(arg[2]) or 100

local ctx = cl.default()
local source = "kernel void bump(global int *x) { x[get_global_id(0)]++; }"
local bump = ctx:kernel(source)
cl.fd()

local function work()
  local queue, buffer, gate = ctx:queue(), ctx:buffer("int", 1024), ctx:event()
  queue:fill(buffer, 1, { after = gate }):on_complete(type)
  for _ = 1, 10 do
    bump(1024, buffer)
  end
  gate:complete()
  assert(buffer:region(0, 4):read()[4] == 11 and buffer:map { access = "read" }[1024] == 11)
  assert((A.array(cl.host("int", { 1, 2, 3 })) * 2):sum() == 12)
  assert(ctx:image({ width = 8, height = 8 }):read()[1] == 0)
  assert(not pcall(bump:clone(), 4, 7))
end

local function round()
  cl.run(function()
    for _ = 1, 4 do
      cl.spawn(work)
    end
    cl.spawn(cl.sleep, 100):cancel()
  end)
end

local function sample()
  A.finish()
  cl.sleep(0.05)
  collectgarbage()
  collectgarbage()
  local figures = {}
  for _, name in ipairs { "heap", "resident", "descriptors", "threads" } do
    figures[name] = usage[name]()
  end
  return figures
end

-- Runs `step` until progress(steps) reaches 1. The first fifth lets caches and pools fill.
local function soak(title, step, progress)
  local steps, before = 0, nil
  step()
  while progress(steps) < 1 do
    step()
    steps = steps + 1
    before = before or progress(steps) >= 0.2 and sample()
  end
  local after = sample()
  local report = harness.report(title:format(steps), ctx.device)
  report:figure("growth of the heap", (after.heap - before.heap) / 2 ^ 20, " MiB", { at_most = 1 })
  report:figure(
    "growth of resident memory",
    (after.resident - before.resident) / 2 ^ 20,
    " MiB",
    { at_most = 8 }
  )
  report:figure("more descriptors", after.descriptors - before.descriptors, "", { at_most = 0 })
  report:figure("more threads", after.threads - before.threads, "", { at_most = 0 })
end

round()
local start = cl.clock()
soak(
  "A soak of " .. seconds .. " s and %d rounds",
  round,
  function() return (cl.clock() - start) / seconds end
)

local guest = [[
  local cl = require "clcore"
  local ctx = cl.context()
  local buffer = ctx:buffer("int", 1024)
  ctx:kernel(...)(1024, buffer)
  cl.fd()
  assert(buffer:read()[1] == 1)
  ctx:queue():read(buffer):on_complete(type)
]]
soak(
  "%d Lua states",
  function() embedder.run(guest, source) end,
  function(steps) return steps / states end
)
