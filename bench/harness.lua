-- What the benchmark suites share: timing by interleaved medians, and a table of results beside
-- their targets. A suite is a script in this folder, which `bench/run` runs:
--
--   local report = harness.report("Launches", ctx.device)
--   local ours, plain = harness.medians { launch, launch_in_c }
--   report:ratio("kernel(...)", ours, plain, { at_most = 1.05 })
local cl = require "clcore"

local harness = {}

---@param values number[]
---@return number
function harness.median(values)
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2
end

---@generic T
---@param count integer
---@param make fun(i: integer): T
---@return T[]
function harness.list_of(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

---@class bench.Timing
---@field rounds? integer how often each is timed; 15 by default
---@field per? integer operations in one call; times are given for one
---@field before? fun() runs before every call, untimed

---Times the functions in turn, round after round, so that a change in the machine's load falls on
---all alike. The first round warms up and is not counted. Each must wait for its own device work.
---@param contenders fun()[]
---@param options? bench.Timing
---@return number ... the median seconds of each
function harness.medians(contenders, options)
  options = options or {}
  local samples = {}
  for round = 0, options.rounds or 15 do
    for turn = 1, #contenders do
      local i = (turn + round) % #contenders + 1 -- none always goes first
      if options.before then options.before() end
      local start = cl.clock()
      contenders[i]()
      local seconds = (cl.clock() - start) / (options.per or 1)
      samples[i] = samples[i] or {}
      if round > 0 then samples[i][round] = seconds end
    end
  end
  for i = 1, #contenders do
    samples[i] = harness.median(samples[i])
  end
  return table.unpack(samples)
end

---@param seconds number
---@return string
function harness.time(seconds)
  if math.abs(seconds) < 1e-3 then return ("%.2f us"):format(seconds * 1e6) end
  if math.abs(seconds) < 1 then return ("%.2f ms"):format(seconds * 1e3) end
  return ("%.2f s"):format(seconds)
end

---Whether a variable, a list with commas, has the name or is not set.
---@param variable string
---@param name string
---@return boolean
function harness.listed(variable, name)
  local list = os.getenv(variable)
  return not list or ("," .. list .. ","):find("," .. name .. ",", 1, true) ~= nil
end

---@param text string
---@return string word for the shell
function harness.quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

---@param command string
---@return string
function harness.output_of(command)
  local pipe <close> = assert(io.popen(command))
  return pipe:read "a"
end

---@return string path of a new folder
---@return table remover of the folder, for a to-be-closed variable
function harness.temporary_folder()
  local folder = harness.output_of("mktemp -d"):match "[^\n]+"
  local function remove() os.execute("rm -r " .. harness.quote(folder)) end
  return folder, setmetatable({}, { __close = remove })
end

---Goes before a shell command, so that clcore's cache and the drivers' start empty for it.
harness.EMPTY_CACHES = 'd=$(mktemp -d); trap "rm -r $d" EXIT; '
  .. "CLCORE_CACHE=$d/a POCL_CACHE_DIR=$d/b CUDA_CACHE_PATH=$d/c "

---Prints a Markdown table, whose first line has the headings.
---@param title string
---@param device clcore.Device
---@param lines string[][]
function harness.print_table(title, device, lines)
  print(("\n%s, on %s\n"):format(title, device.name))
  local widths = {}
  table.insert(lines, 2, {})
  for _, cells in ipairs(lines) do
    for i in ipairs(lines[1]) do
      cells[i] = cells[i] or (i == 1 and "---" or "---:")
      widths[i] = math.max(widths[i] or 0, #cells[i])
    end
  end
  for _, cells in ipairs(lines) do
    for i, cell in ipairs(cells) do
      cells[i] = ("%" .. (i == 1 and -widths[i] or widths[i]) .. "s"):format(cell)
    end
    print("| " .. table.concat(cells, " | ") .. " |")
  end
end

---A bound on a ratio or a figure. With neither field, or no target at all, the row only informs.
---@class bench.Target
---@field at_most? number
---@field at_least? number

---@class bench.Report
local Report = {}
Report.__index = Report

local function print_row(...)
  print(("| %-46s | %10s | %10s | %10s | %-11s | %-7s |"):format(...))
  io.stdout:flush()
end

---@param target? bench.Target
---@return string bound, string verdict
local function judge(value, unit, target)
  local most, least = target and target.at_most, target and target.at_least
  local unmet = value == value and "MISSED" or "unknown" -- NaN stands for a side that was not timed
  if most then return ("<= %g%s"):format(most, unit), value <= most and "met" or unmet end
  if least then return (">= %g%s"):format(least, unit), value >= least and "met" or unmet end
  return "", ""
end

---Prints the heading of a Markdown table. Rows are printed as they are measured.
---@param title string
---@param device clcore.Device
---@return bench.Report
function harness.report(title, device)
  print(("\n%s, on %s (%s)\n"):format(title, device.name, device.platform.name))
  print_row("Work", "clcore", "Baseline", "Result", "Target", "")
  print_row("---", "---:", "---:", "---:", "---", "---")
  return setmetatable({}, Report)
end

---A row whose result is clcore's time over the baseline's.
---@param target? bench.Target
function Report.ratio(_, name, seconds, baseline, target)
  local ratio = seconds / baseline
  local time = harness.time
  print_row(name, time(seconds), time(baseline), ("%.3fx"):format(ratio), judge(ratio, "x", target))
end

---A row whose result is how many times faster clcore is: the baseline's time over clcore's.
---@param target? bench.Target
function Report.speedup(_, name, seconds, baseline, target)
  local ratio = baseline / seconds
  local time = harness.time
  local result = ("%.3fx"):format(ratio)
  print_row(name .. ", speed-up", time(seconds), time(baseline), result, judge(ratio, "x", target))
end

---A row with one figure, such as a share of a core.
---@param unit string
---@param target? bench.Target
function Report.figure(_, name, value, unit, target)
  print_row(name, "", "", ("%.2f%s"):format(value, unit), judge(value, unit, target))
end

return harness
