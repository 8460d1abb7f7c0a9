-- The memory that long loops hold, in both modes of the collector, each in a new process.
--
--   BENCH_ROWS=adam,probes  only these loops
--   BENCH_HEAP=200          beside a Lua heap of that many megabytes
local cl = require "clcore"
local harness = require "bench.harness"
local quote = harness.quote

local STEPS, ALLOWANCE = 2000, 64 << 20

local device = cl.devices()[1]
local scale, heap = device.type == "gpu" and 16 or 1, tonumber(os.getenv "BENCH_HEAP") or 0
local run = quote(os.getenv "CLCORE_LUA" or "lua5.4") .. " bench/memory/run.lua"

local lines = { { "Loop", "Mode", "Live MiB", "Held MiB", "Of the bound", "Last over second" } }
local fullest, slowdowns = 0, {}
for name in assert(io.popen(run)):lines() do
  for _, mode in
    ipairs(harness.listed("BENCH_ROWS", name) and { "generational", "incremental" } or {})
  do
    local command = ("%s %s %s %d %d %d"):format(run, name, mode, scale, STEPS, heap)
    local child = assert(io.popen(command))
    local held, live, slowdown = child:read("n", "n", "n")
    assert(child:close(), command)
    local share = held / (3 * live + ALLOWANCE)
    fullest, slowdowns[#slowdowns + 1] = math.max(fullest, share), slowdown
    lines[#lines + 1] = {
      name,
      mode,
      ("%.0f"):format(live / 2 ^ 20),
      ("%.0f"):format(held / 2 ^ 20),
      ("%.2fx"):format(share),
      ("%.2fx"):format(slowdown),
    }
  end
end
harness.print_table(("Loops of %d steps"):format(STEPS), device, lines)

local report = harness.report("Long loops", device)
report:figure(
  "held, over three times the live bytes and 64 MiB, at worst",
  fullest,
  "x",
  { at_most = 1 }
)
report:figure(
  "the last hundred steps over the second, median",
  harness.median(slowdowns),
  "x",
  { at_most = 1.05 }
)
