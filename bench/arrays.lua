-- Arrays, beside hand-written OpenCL and beside PyTorch, CuPy, NumPy and PyOpenCL where those are
-- installed. Every result is checked against NumPy's before it is timed.
--
--   BENCH_ROWS=fused,sum   only these rows; `memory`, `growth` and `startup` name the other parts
--   BENCH_PEERS=torch      only these peers: plain, torch, compiled, cupy, numpy, pyopencl
--   BENCH_CHART=PATH       where the chart of growth goes; by default, in the build folder
--   PYTHON=PATH            the Python that has the peers
local chart = require "bench.arrays.chart"
local cl = require "clcore"
local harness = require "bench.harness"
local make_inputs = require "bench.arrays.inputs"
local measure = require "bench.arrays.measure"
local peers = require "bench.arrays.peers"

local listed = harness.listed

local all_rows = {}
for _, file in ipairs { "rows_fused", "rows_algorithms" } do
  local rows = require("bench.arrays." .. file)
  table.move(rows, 1, #rows, #all_rows + 1, all_rows)
end

local context = cl.default()
local device = context.device
local on_gpu = device.type == "gpu"
local power = on_gpu and 26 or 24
local rival = on_gpu and "torch" or "numpy"

local versions, available = peers.open(device), {}
versions.plain = "OpenCL"
for _, peer in ipairs(measure.peer_order) do
  available[peer] = listed("BENCH_PEERS", peer) and versions[peer] or nil
end
if available.plain then require("arrays_c").build(context:pointer(), device:pointer()) end

local function report_target(report, row, seconds)
  local target = row[on_gpu and "gpu" or "cpu"]
  if not target or not seconds[target.peer] then return end
  local title = ("%s, %s"):format(row.title, peers.titles[target.peer])
  report[target.at_most and "ratio" or "speedup"](
    report,
    title,
    seconds.clcore,
    seconds[target.peer],
    target
  )
end

local function time_rows(rows)
  local inputs = make_inputs(1 << power)
  local copy = measure.copy(inputs)
  local report = harness.report(("Arrays of 2^%d elements"):format(power), device)
  report:figure("a copy on the device", 2 * inputs.a.nbytes / copy / 1e9, " GB/s")

  local columns, lines = {}, { { "Work", "clcore", "Share of a copy's rate" } }
  for _, peer in ipairs(measure.peer_order) do
    if available[peer] then
      table.insert(columns, peer)
      table.insert(lines[1], peers.titles[peer] .. " " .. versions[peer])
    end
  end
  for _, row in ipairs(rows) do
    local seconds = measure.row(row, inputs, available)
    report_target(report, row, seconds)
    local share = row.passes and ("%.0f%%"):format(50 * row.passes * copy / seconds.clcore)
    local cells = { row.title, harness.time(seconds.clcore), share or "" }
    for i, peer in ipairs(columns) do
      local time = seconds[peer]
      cells[3 + i] = time and ("%s, %.2fx"):format(harness.time(time), time / seconds.clcore) or ""
    end
    lines[#lines + 1] = cells
  end
  harness.print_table("Each library's time, and how many times clcore's that is", device, lines)
end

-- Storage that a row has let go of is still in the pool, which in a new context starts empty.
local function peak_memory(rows)
  local function taken()
    local stats = cl.stats()
    return stats.device_bytes + stats.pooled_bytes
  end
  local lines = { { "Work", "Inputs", "Result", "Peak" } }
  for _, row in ipairs(rows) do
    collectgarbage()
    local own <close> = cl.context(device)
    cl.default(own)
    local inputs, before = make_inputs(1 << power), taken()
    local result = measure.run(row, inputs)
    local peak, given = taken() - before, 0
    for _, name in ipairs { "a", "b", "c", "x", "y", "keys" } do
      given = given + (rawget(inputs, name) and inputs[name].nbytes or 0)
    end
    local function size(bytes) return ("%.2f MiB"):format(bytes / 2 ^ 20) end
    lines[#lines + 1] =
      { row.title, size(given), size(type(result) == "number" and 0 or result.nbytes), size(peak) }
    cl.default(context)
  end
  harness.print_table("Device memory", device, lines)
end

local function growth(rows)
  local powers, series, lines = {}, {}, { { "Elements" } }
  local against = { [rival] = available[rival] }
  for size = 10, 28, 2 do
    if 4 << size > device.max_mem_alloc_size or 24 << size > device.global_mem_size then break end
    collectgarbage()
    local inputs, cells = make_inputs(1 << size), { "2^" .. size }
    for color, row in ipairs(rows) do
      local seconds = measure.row(row, inputs, against)
      for _, who in ipairs { "clcore", against[rival] and rival } do
        local column, name = #cells + 1, (peers.titles[who] or who) .. ": " .. row.title
        series[#cells] = series[#cells]
          or { name = name, color = color, dashed = who == rival, seconds = {} }
        table.insert(series[#cells].seconds, seconds[who])
        lines[1][column], cells[column] = name, harness.time(seconds[who])
      end
    end
    powers[#powers + 1], lines[#lines + 1] = size, cells
  end
  harness.print_table("Growth", device, lines)

  local path = os.getenv "BENCH_CHART" or (os.getenv "CLCORE_BUILD" or ".") .. "/growth.svg"
  local file <close> = assert(io.open(path, "w"))
  assert(file:write(chart("Time of one expression on " .. device.name, powers, series)))
  print("\nThe chart is " .. path)
end

local chosen, growing = {}, {}
for _, row in ipairs(all_rows) do
  if listed("BENCH_ROWS", row.name) then table.insert(chosen, row) end
  if row.growth then table.insert(growing, row) end
end
if #chosen > 0 then time_rows(chosen) end
if listed("BENCH_ROWS", "memory") then peak_memory(#chosen > 0 and chosen or all_rows) end
if listed("BENCH_ROWS", "growth") then growth(growing) end
peers.close()
if listed("BENCH_ROWS", "startup") then require "bench.arrays.startup"(device) end
