-- What loading and saving cost the other tasks, and a table of dates and text beside pandas. It
-- needs 1.5 GB of temporary files and 6 GB of memory. PYTHON names an interpreter that has pandas.
-- BENCH_FILES may list some of the parts: timer, columns and growth.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local loops = require "bench.support.loops"
local quote = harness.quote

local ROUNDS, TICK = 3, 0.001

local report = harness.report("Files", cl.default().device)

local folder, _ <close> = harness.temporary_folder()

---Shading with some noise, which packs about as well as a photograph.
local function photo(height, width)
  local shade = A.linspace(0, 200, width):reshape { 1, width, 1 }
  return (shade + 24 * A.random { height, width, 3 }):astype("uchar"):eval()
end

---The four calls on one array, by name.
local function calls(array, format)
  local path, bytes = folder .. "/array." .. format, array:encode(format)
  array:save(path)
  local function arrived(loaded)
    assert(loaded.count == array.count)
    A.finish()
    loaded:release()
  end
  return {
    load = function() arrived(A.load(path)) end,
    save = function() array:save(path) end,
    decode = function() arrived(A.decode(bytes)) end,
    encode = function() assert(#array:encode(format) == #bytes) end,
  }
end

---The most that a timer is late while another task makes the call.
local function lateness(loop, call)
  local worst, is_working = 0, true
  collectgarbage()
  loop.run(function()
    loop.spawn(function()
      cl.sleep(TICK)
      call()
      is_working = false
    end)
    while is_working do
      local due = cl.clock() + TICK
      cl.sleep(TICK)
      worst = math.max(worst, cl.clock() - due)
    end
  end)
  return worst
end

local function time_timer(name, work, target)
  for _, loop in ipairs(loops) do
    local worst = 0
    for _, call in pairs(work) do
      local rounds = harness.list_of(ROUNDS, function() return lateness(loop, call) end)
      worst = math.max(worst, harness.median(rounds))
    end
    report:figure(("Timer late, %s, %s"):format(name, loop.name), worst * 1000, " ms", target)
  end
end

if harness.listed("BENCH_FILES", "timer") then
  time_timer("no work", { function() cl.sleep(0.5) end })
  time_timer("12-megapixel PNG", calls(photo(3000, 4000), "png"), { at_most = 10 })
  time_timer("200 MB .npy", calls(A.random({ 50000000 }):eval(), "npy"), { at_most = 10 })
end

---Writes about `size` bytes of taxi trips, and returns the path and the number of rows. The times
---and the riders all differ, and the other texts repeat.
local function write_trips(size)
  local path = ("%s/%d.csv"):format(folder, size)
  local file <close> = assert(io.open(path, "wb"))
  local zones = { "Midtown East", "Upper West Side South", '"Flatiron, North"', "SoHo", "Harlem" }
  local random, rows, written = math.random, 0, 0
  math.randomseed(1)
  file:write "pickup,rider,passengers,distance,fare,payment,zone\n"
  while written < size do
    rows = rows + 1
    local line = ("%s,rider %d,%d,%.2f,%.1f,%s,%s\n"):format(
      os.date("!%Y-%m-%d %H:%M:%S", 1500000000 + 7 * rows),
      rows,
      random(6),
      random() * 20,
      random() * 90,
      random(3) == 1 and "cash" or "credit card",
      zones[random(#zones)]
    )
    written = written + #line
    assert(file:write(line))
  end
  return path, rows
end

-- Each of these is a process of its own, which prints its seconds, its peak memory and a result.
local function in_lua(before, timed, result)
  local source = [[
    local A, cl = require "clcore.array", require "clcore"
    local function peak() return io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)" end
    A.array({ 1 }):totable()
    local least = peak()
    %s
    local start = cl.clock()
    %s
    A.finish()
    print(cl.clock() - start, peak() - least, %s)]]
  return ("%s -e %s"):format(quote(arg[-1]), quote(source:format(before, timed, result)))
end

local function columns_in_lua(path)
  local load = ('local trips = A.load(%q, { as = "columns" })'):format(path)
  return in_lua("", load, "trips.pickup[#trips.rider]")
end

local function columns_in_pandas(path)
  local source = [[
import pandas, sys
from time import perf_counter as clock
start = clock()
trips = pandas.read_csv(sys.argv[1], parse_dates=["pickup"])
print(clock() - start, 0, trips.pickup.iloc[-1].timestamp())]]
  local python = os.getenv "PYTHON" or "/usr/bin/python3"
  return ("%s -c %s %s"):format(quote(python), quote(source), quote(path))
end

---Runs the commands in turn, and gives for each what it printed, with the median of its seconds.
local function medians(...)
  local results, seconds = {}, {}
  for round = 1, ROUNDS do
    for i, command in ipairs { ... } do
      local time, memory, result = harness.output_of(command):match "(%S+)%s+(%S+)%s+(%S+)"
      seconds[i] = seconds[i] or {}
      seconds[i][round] = assert(tonumber(time), command)
      results[i] =
        { time = harness.median(seconds[i]), memory = tonumber(memory), result = tonumber(result) }
    end
  end
  return table.unpack(results)
end

if harness.listed("BENCH_FILES", "columns") then
  local path, rows = write_trips(100000000)
  local ours, pandas = medians(columns_in_lua(path), columns_in_pandas(path))
  assert(ours.result == 1500000000 + 7 * rows and pandas.result == ours.result, "the tables differ")
  report:ratio("Load 100 MB of dates and text", ours.time, pandas.time, { at_most = 1 })
  time_timer("that table", { function() A.load(path, { as = "columns" }) end })
end

local function growth(name, small, large)
  small, large = medians(small, large)
  report:ratio(name .. ", beside 10 tenths", large.time, 10 * small.time, { at_most = 1.25 })
  report:figure("Its peak memory", large.memory / small.memory / 10, "x", { at_most = 1.25 })
end

if harness.listed("BENCH_FILES", "growth") then
  local small, large = write_trips(100000000), write_trips(1000000000)
  os.execute("sync " .. quote(large)) -- so that no timing shares the machine with its writing
  growth("1 GB of dates and text", columns_in_lua(small), columns_in_lua(large))
  os.remove(large)
  for _, kind in ipairs { { "120-megapixel PNG", "png", 3000 }, { "1 GB .npy", "npy", 8000 } } do
    local name, format, height = table.unpack(kind)
    local function round_trip(rows)
      local make = 'local a = A.full({ %d, 4000, 3 }, 7, "uchar"):eval() A.finish()'
      return in_lua(make:format(rows), ("a = A.decode(a:encode %q)"):format(format), "#a")
    end
    growth(name .. " and back", round_trip(height), round_trip(10 * height))
  end
end
