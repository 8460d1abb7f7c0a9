-- A stream of chunks that go up, through a kernel and back: one lane against two, with the kernel
-- tuned to take as long as the two transfers. The lanes are those of examples/stream.lua.
local cl = require "clcore"
local harness = require "bench.harness"
local spin = require "bench.support.spin"

local CHUNKS, COUNT = 16, 8 << 20

local ctx = cl.context()
local kernel, lanes = ctx:kernel(spin.source), {}
for i = 1, 2 do
  lanes[i] = { q = ctx:queue(), host = ctx:host("float", COUNT), data = ctx:buffer("float", COUNT) }
end

local first = lanes[1]
local function transfer()
  first.q:write(first.data, first.host)
  first.q:read(first.data, { into = first.host }):wait()
end
local steps = spin.calibrate(first.q, kernel, first.data, harness.medians { transfer })

local function stream(width)
  local next_chunk = 1
  local function work(lane)
    while next_chunk <= CHUNKS do
      next_chunk = next_chunk + 1
      lane.q:write(lane.data, lane.host)
      lane.q:run(kernel, COUNT, steps, lane.data)
      lane.q:read(lane.data, { into = lane.host }):wait()
    end
  end
  cl.run(function()
    for i = 1, width do
      cl.spawn(work, lanes[i])
    end
  end)
end

local report = harness.report("A stream of 32 MiB chunks", ctx.device)
local computing, moving = harness.medians {
  function() first.q:run(kernel, COUNT, steps, first.data):wait() end,
  transfer,
}
report:ratio("A chunk's kernel against its transfers", computing, moving)
local double, serial = harness.medians({
  function() stream(2) end,
  function() stream(1) end,
}, { rounds = 5 })
-- A CPU copies with the cores that compute, so it has little to overlap.
report:speedup("Two queues", double, serial, ctx.device.type == "gpu" and { at_least = 1.4 } or nil)
