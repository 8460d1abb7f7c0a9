-- cl.profile: the report and the trace, from the core's records.
local internal = ...

local concat, pack, sort, unpack = table.concat, table.pack, table.sort, table.unpack
local byte, format, gsub, rep, sub = string.byte, string.format, string.gsub, string.rep, string.sub
local max, min, utf8_len = math.max, math.min, utf8.len
local gmatch, match, ipairs, next, setmetatable, tonumber =
  string.gmatch, string.match, ipairs, next, setmetatable, tonumber
local wall_time = internal.wall_time

---@class (private) clcore.ProfileRecord
---@field name string
---@field kind string
---@field device string
---@field lines string Each is "file:line:", and ends with a newline unless it is the last.
---@field queue integer
---@field bytes integer
---@field start number Seconds, on the host's clock.
---@field duration number
---@field compiling number The seconds before `start` in which the driver compiled it.

---@param first integer
---@param last integer
---@return clcore.ProfileRecord[]
local function read_records(first, last)
  local records, origins = {}, {}
  for i = first, last do
    local name, kind, device, queue, bytes, sent, queued, started, ended, lines, compiling =
      internal.profile_record(i)
    if name then
      -- Each device has a clock of its own. Its first command ties that to the host's.
      local origin = origins[device] or { host = sent, device = queued }
      origins[device] = origin
      records[#records + 1] = {
        name = name,
        kind = kind == "launch" and "kernel" or "transfer",
        device = device,
        lines = lines,
        queue = queue,
        bytes = bytes,
        start = origin.host + (started - origin.device) * 1e-9,
        duration = max(ended - started, 0) * 1e-9,
        compiling = compiling,
      }
    end
  end
  return records
end

---@param seconds number
---@return string
local function show_time(seconds)
  if seconds >= 1 then return format("%.3f s", seconds) end
  return seconds >= 1e-3 and format("%.3f ms", seconds * 1e3) or format("%.1f us", seconds * 1e6)
end

---"a.lua:3-5,9 b.lua:2"
---@param lines string[]
---@return string
local function show_lines(lines)
  local text, last_file, last_number = "", nil, nil
  for _, line in ipairs(lines) do
    local file, number = match(line, "^(.*):(%d+)$")
    if file ~= last_file then
      text = text .. (last_file and " " or "") .. match(file, "[^/]*$") .. ":" .. number
    elseif tonumber(number) == last_number + 1 then
      text = gsub(text, "%-%d+$", "") .. "-" .. number
    else
      text = text .. "," .. number
    end
    last_file, last_number = file, tonumber(number)
  end
  return text
end

---@param row clcore.ProfileRow
---@return boolean
local function has_heavy_doubles(row)
  for name in next, internal.heavy_doubles do
    if row.name == name or sub(row.name, -#name - 1) == "_" .. name then return true end
  end
  return false
end

---Adds a table to `lines`, with columns of text aligned on the left and the others on the right.
---@param lines string[]
---@param rows string[][]
local function add_table(lines, rows)
  local widths, is_text = {}, { name = true, kind = true, device = true, line = true, lines = true }
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = max(widths[column] or 0, utf8_len(cell) or #cell)
    end
  end
  for _, row in ipairs(rows) do
    local cells = {}
    for column, cell in ipairs(row) do
      local padding = rep(" ", widths[column] - (utf8_len(cell) or #cell))
      cells[column] = is_text[rows[1][column]] and cell .. padding or padding .. cell
    end
    lines[#lines + 1] = gsub(concat(cells, "  "), " +$", "")
  end
end

---@param report clcore.Profile
---@return string[][]
local function command_rows(report)
  local rows = { { "name", "kind", "calls", "total", "mean", "share", "GB/s", "lines" } }
  local has_several = false
  for _, row in ipairs(report) do
    rows[#rows + 1] = {
      row.name,
      row.kind,
      format("%d", row.calls),
      show_time(row.time),
      show_time(row.time / row.calls),
      format("%.1f%%", report.time > 0 and 100 * row.time / report.time or 0),
      row.bytes > 0 and row.time > 0 and format("%.1f", row.bytes / row.time / 1e9) or "",
      show_lines(row.lines),
    }
    has_several = has_several or row.device ~= report[1].device
  end
  for i = 1, has_several and #rows or 0 do
    rows[i][9] = i == 1 and "device" or report[i - 1].device
  end
  rows[#rows + 1] = { "total", "", "", show_time(report.time) }
  if report.compile_time > 0 then
    rows[#rows + 1] = { "compiling", "", "", show_time(report.compile_time) }
  end
  return rows
end

local MOST_SHOWN_LINES = 15

---@param report clcore.Profile
---@return string[][]
local function wall_rows(report)
  local wall, columns, rest = report.wall, { "time" }, {}
  for _, activity in ipairs(wall_time.activities) do
    if wall[activity] >= wall.time / 2000 then columns[#columns + 1] = activity end
  end
  local rows = { { "line", unpack(columns) } }
  local function add(name, seconds)
    rows[#rows + 1] = { name }
    for i, column in ipairs(columns) do
      rows[#rows][i + 1] = seconds[column] >= wall.time / 2000 and show_time(seconds[column]) or ""
    end
  end
  for i, line in ipairs(report.lines) do
    if i <= MOST_SHOWN_LINES and line.time >= wall.time / 200 then
      add(match(line.line, "[^/]*$"), line)
    else
      for _, column in ipairs(columns) do
        rest[column] = (rest[column] or 0) + line[column]
      end
    end
  end
  if rest.time and rest.time >= wall.time / 2000 then add("other lines", rest) end
  add("wall time", wall)
  return rows
end

---@param report clcore.Profile
---@return string
local function show_report(report)
  local lines = {}
  add_table(lines, command_rows(report))
  lines[#lines + 1] = ""
  add_table(lines, wall_rows(report))
  for _, row in ipairs(report) do
    if row.time >= report.time / 10 and has_heavy_doubles(row) then
      lines[#lines + 1] = row.name
        .. ' computes in doubles. If 7 digits will do, precision = "float" is faster.'
    end
  end
  return concat(lines, "\n")
end

local Report = { __tostring = show_report }

---@param a string
---@param b string
---@return boolean
local function in_reading_order(a, b)
  local a_file, a_number = match(a, "^(.*):(%d+)$")
  local b_file, b_number = match(b, "^(.*):(%d+)$")
  if a_file ~= b_file then return a_file < b_file end
  return tonumber(a_number) < tonumber(b_number)
end

---@param records clcore.ProfileRecord[]
---@param wall clcore.ProfileLine
---@param lines clcore.ProfileLine[]
---@return clcore.Profile
local function summarise(records, wall, lines)
  ---@type clcore.Profile, table<string, clcore.ProfileRow>
  local report, rows = { time = 0.0, compile_time = 0.0, wall = wall, lines = lines }, {}
  local seen = {}
  for _, record in ipairs(records) do
    local key = record.kind .. " " .. record.device .. " " .. record.name
    if not rows[key] then
      rows[key] = {
        name = record.name,
        kind = record.kind,
        device = record.device,
        calls = 0,
        time = 0.0,
        bytes = 0,
        lines = {},
      }
      report[#report + 1] = rows[key]
    end
    local row = rows[key]
    row.calls, row.time, row.bytes =
      row.calls + 1, row.time + record.duration, row.bytes + record.bytes
    report.time = report.time + record.duration
    for line in gmatch(record.lines, "([^\n]*:%d+):") do
      if not seen[key .. " " .. line] then row.lines[#row.lines + 1] = line end
      seen[key .. " " .. line] = true
    end
  end
  for _, row in ipairs(report) do
    sort(row.lines, in_reading_order)
  end
  sort(report, function(a, b) return a.time > b.time end)
  return setmetatable(report, Report)
end

---A JSON string. A byte that is not UTF-8 becomes the replacement character.
---@param text string
---@return string
local function quote(text)
  local _, bad = utf8_len(text)
  while bad do
    text = sub(text, 1, bad - 1) .. "\u{FFFD}" .. sub(text, bad + 1)
    _, bad = utf8_len(text)
  end
  return '"'
    .. gsub(text, '[\0-\31"\\]', function(character) return format("\\u%04x", byte(character)) end)
    .. '"'
end

---Not %f, whose decimal point follows the locale.
---@param seconds number
---@return string
local function microseconds(seconds)
  local nanoseconds = (seconds * 1e9 + 0.5) // 1
  return format("%d.%03d", nanoseconds // 1000, nanoseconds % 1000)
end

---Chrome's trace format, with a track for each queue.
---@param records clcore.ProfileRecord[]
---@return string
local function trace_of(records)
  local origin, events, tracks, track_count = 1 / 0, {}, {}, 0
  for _, record in ipairs(records) do
    origin = min(origin, record.start)
  end
  for _, record in ipairs(records) do
    if not tracks[record.queue] then
      track_count = track_count + 1
      tracks[record.queue] = track_count
      events[#events + 1] = format(
        '{"ph":"M","pid":1,"tid":%d,"name":"thread_name","args":{"name":%s}}',
        track_count,
        quote(record.queue == 0 and "host" or format("queue %d on %s", track_count, record.device))
      )
    end
    events[#events + 1] = format(
      '{"ph":"X","pid":1,"tid":%d,"name":%s,"cat":"%s","ts":%s,"dur":%s,"args":{"bytes":%d}}',
      tracks[record.queue],
      quote(record.name),
      record.kind,
      microseconds(record.start - origin),
      microseconds(record.duration),
      record.bytes
    )
  end
  return '{"traceEvents":[\n' .. concat(events, ",\n") .. "\n]}\n"
end

---A command gets its record when it goes to the driver, which may be after a build.
local function send_held()
  for event in internal.profile_held, internal.profile_held() do
    internal.wait(event)
    event:release()
  end
end

local Running = {
  __close = function() internal.profile_end() end,
}

---@param fn function
---@param trace string?
---@return clcore.Profile, any ...
function internal.profile(fn, trace)
  send_held()
  local running = setmetatable({}, Running)
  local before, compiled_before = internal.profile_begin()
  local _ <close> = running
  local start = wall_time.mark()
  local results = pack(fn())
  send_held()
  local last = internal.profile_count()
  for event in internal.profile_pending, last do
    internal.wait(event)
    event:release()
  end
  local stop = wall_time.mark()
  local records = read_records(before + 1, last)
  if trace then internal.save(trace, trace_of(records)) end
  local report = summarise(records, wall_time.between(start, stop, records))
  local _, compiled = internal.profile_count()
  report.compile_time = compiled - compiled_before
  return report, unpack(results, 1, results.n)
end
