-- For cl.profile: the wall time by line of the script. The core has charged the time in which the
-- script ran. The time in which it waited is divided here, by what was going on meanwhile.
local internal = ...

local ipairs, match, max, min, sort = ipairs, string.match, math.max, math.min, table.sort

-- In the order of clc_activity.
local charged = { "kernels", "compiling", "libraries", "files", "clcore", "lua", "waiting" }
-- When several of these go on at once, the first gets the time.
local awaited = { "kernels", "transfers", "compiling", "libraries", "files" }
local activities =
  { "kernels", "transfers", "compiling", "libraries", "files", "waiting", "clcore", "lua" }

---@param name string?
---@return clcore.ProfileLine
local function new_line(name)
  local line = { line = name, time = 0.0 }
  for _, activity in ipairs(activities) do
    line[activity] = 0.0
  end
  return line
end

---@class (private) clcore.WallMark
---@field time number
---@field lines clcore.ProfileLine[] With what they had been charged by then.

---@return clcore.WallMark
local function mark()
  local lines, time = {}, internal.profile_now()
  while true do
    local values = { internal.profile_line(#lines + 1) }
    if not values[1] then return { time = time, lines = lines } end
    local line = new_line(match(values[1], "^(.*):$") or "?")
    for i = 2, #values do
      line[charged[i - 1]] = values[i]
    end
    lines[#lines + 1] = line
  end
end

---@param lines clcore.ProfileLine[]
---@param records clcore.ProfileRecord[]
---@param from number
---@param to number
local function divide_waits(lines, records, from, to)
  local edges = {}
  local function add(activity, start, stop, line)
    start, stop = max(start, from), min(stop, to)
    if start >= stop then return end
    edges[#edges + 1] = { start, activity, 1, line }
    edges[#edges + 1] = { stop, activity, -1 }
  end
  for _, record in ipairs(records) do
    add(record.kind .. "s", record.start, record.start + record.duration)
    add("compiling", record.start - record.compiling, record.start)
  end
  for i = 1, math.maxinteger do
    local activity, start, stop, line = internal.profile_span(i)
    if not activity then break end
    add(charged[activity], start, stop, charged[activity] == "waiting" and lines[line] or nil)
  end
  sort(edges, function(a, b) return a[1] < b[1] end)

  local open, waiting, time = new_line(), nil, from
  for _, edge in ipairs(edges) do
    if waiting and open.waiting > 0 then
      local cause = "waiting"
      for i = #awaited, 1, -1 do
        if open[awaited[i]] > 0 then cause = awaited[i] end
      end
      waiting[cause] = waiting[cause] + edge[1] - time
    end
    time, open[edge[2]], waiting = edge[1], open[edge[2]] + edge[3], edge[4] or waiting
  end
end

---@param first clcore.WallMark
---@param last clcore.WallMark
---@param records clcore.ProfileRecord[]
---@return clcore.ProfileLine total
---@return clcore.ProfileLine[] lines Longest first.
local function between(first, last, records)
  divide_waits(last.lines, records, first.time, last.time)
  local total, lines = new_line(), {}
  for i, line in ipairs(last.lines) do
    for _, activity in ipairs(activities) do
      local seconds = max(line[activity] - (first.lines[i] and first.lines[i][activity] or 0), 0.0)
      line[activity], line.time = seconds, line.time + seconds
      total[activity], total.time = total[activity] + seconds, total.time + seconds
    end
    if line.time > 0 then lines[#lines + 1] = line end
  end
  sort(lines, function(a, b) return a.time > b.time end)
  return total, lines
end

internal.wall_time = { activities = activities, mark = mark, between = between }
