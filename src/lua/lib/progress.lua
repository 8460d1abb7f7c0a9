-- cl.progress. A loop may run far ahead of the device. So now and then it leaves a checkpoint
-- behind what it has enqueued, and the bar shows the latest one that the device has passed.
local internal = ...

local ipairs, select, setmetatable, type = ipairs, select, setmetatable, type
local format, rep, remove = string.format, string.rep, table.remove
local max, tointeger = math.max, math.tointeger
local clock, wait, stderr = internal.clock, internal.wait, io and io.stderr

local WIDTH, REDRAW_S = 24, 0.1
-- The loop stays within a twelfth or so of the device, so that it is here to draw the bar.
local CHECKPOINTS, MOST_PENDING = 100, 8

---@class (private) clcore.Bar
---@field total integer
---@field done integer the iterations that the device has finished
---@field pending { [integer]: clcore.Event, iteration: integer }[] checkpoints, oldest first
---@field marked integer the iteration of the latest checkpoint
---@field started number
---@field done_at number when `done` was reached
---@field drawn_at number
---@field length integer of the line on the terminal
local Bar = {}

---@param seconds number
---@return string
local function duration(seconds)
  seconds = (seconds + 0.5) // 1
  if seconds < 3600 then return format("%.0f:%02.0f", seconds // 60, seconds % 60) end
  return format("%.0f:%02.0f:%02.0f", seconds // 3600, seconds // 60 % 60, seconds % 60)
end

---@param bar clcore.Bar
local function draw(bar)
  local done, total = bar.done, bar.total
  local share = total > 0 and done / total or 1.0
  local filled = tointeger(share * WIDTH // 1) or 0
  local cells = rep("#", filled) .. rep(".", WIDTH - filled)
  local line = format("%3.0f%% [%s] %d/%d", share * 100 // 1, cells, done, total)
  if done > 0 then
    local spent = max(bar.done_at - bar.started, 1e-6)
    local rate = done / spent
    local time = done < total and duration((total - done) / rate) .. " left"
      or "in " .. duration(spent)
    line = format(rate < 100 and "%s  %.3g/s  %s" or "%s  %.0f/s  %s", line, rate, time)
  end
  stderr:write("\r", line, rep(" ", bar.length - #line))
  stderr:flush()
  bar.length, bar.drawn_at = #line, clock()
end

---Waits until no more than `most` checkpoints are pending, and keeps the bar up to date.
---@param bar clcore.Bar
---@param most integer
local function follow(bar, most)
  local pending = bar.pending
  while pending[1] do
    local is_passed = true
    for _, event in ipairs(pending[1]) do
      is_passed = is_passed and (event:done() or #pending > most and wait(event, REDRAW_S))
    end
    if is_passed then
      bar.done, bar.done_at = remove(pending, 1).iteration, clock()
    end
    if clock() - bar.drawn_at >= REDRAW_S then draw(bar) end
    if not is_passed and #pending <= most then return end
  end
end

---@param bar clcore.Bar
---@param iteration integer the one that has just ended
---@return integer?
local function advance(bar, iteration)
  local is_last = iteration == bar.total
  if
    is_last
    or iteration - bar.marked >= bar.total / CHECKPOINTS
    or clock() - bar.drawn_at >= REDRAW_S
  then
    bar.marked = iteration
    bar.pending[#bar.pending + 1] = { iteration = iteration, internal.tails() }
    follow(bar, is_last and 0 or MOST_PENDING)
  end
  return not is_last and iteration + 1 or nil
end

---However the loop is left, the line is ended.
---@param bar clcore.Bar
function Bar.__close(bar)
  draw(bar)
  stderr:write "\n"
end

---@param total integer
---@param iteration integer
---@return integer?
local function count(total, iteration) return iteration < total and iteration + 1 or nil end

function internal.progress(n, ...)
  local total = type(n) == "number" and tointeger(n)
  if not total or total < 0 then
    local got = type(n) == "number" and n or type(n)
    internal.fail(format("cl.progress: needs a whole number, 0 or more, got %s", got))
  end
  if select("#", ...) > 0 then internal.fail "cl.progress: too many arguments" end
  if not stderr or not internal.is_watched() then return count, total, 0 end
  local bar = { total = total, done = 0, pending = {}, marked = 0, started = clock(), length = 0 }
  draw(bar)
  return advance, bar, 0, setmetatable(bar, Bar)
end
