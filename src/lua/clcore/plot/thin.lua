-- Reduces data on the device to as much as a plot can show. Internal to clcore.plot.
local A = require "clcore.array"
local series = require "clcore.plot.series"

local huge, NAN = math.huge, 0 / 0

-- A series of up to this many points is drawn whole.
local MOST_POINTS = 10000
-- A line is first cut into PIECES. Those wider than 1 / PIXELS of the axis are cut again.
local PIECES, MOST_PIECES, CUTS, PIXELS = 2000, 20000, 8, 1000
-- A cell of a scatter is smaller than its marker, so that dense points leave no gaps.
local CELLS_ACROSS, CELLS_UP = 256, 160
-- Assigning through indices takes many times the memory of the points, so they go in batches.
local BATCH = 1 << 21

---Which axes are logarithmic.
---@alias clcore.plot.Log { x: boolean?, y: boolean? }

local M = {}

---@param a clcore.Array
---@param log? boolean
---@return clcore.Array
local function drawable(a, log) return a:gt(log and 0 or -huge) & a:lt(huge) end

---@param list integer[]
---@param beside clcore.Array
---@return clcore.Array
local function indices(list, beside)
  return A.array(list, { type = "long", context = beside.context })
end

---@param from integer
---@param to integer
---@param beside clcore.Array
---@return clcore.Array
local function range(from, to, beside)
  return A.range(from, to, 1, { type = "long", context = beside.context })
end

---The least and the greatest element that can be drawn. With none, the first is above the second.
---@param a clcore.Array of floats or doubles
---@param log? boolean
---@param valid? clcore.Array which elements count
---@return number, number
function M.extent(a, log, valid)
  if a.count == 0 then return huge, -huge end
  valid = valid or drawable(a, log)
  local low, high = A.where(valid, a, huge):flatten(), A.where(valid, a, -huge):flatten()
  low, high = A.eval(low:min(1), high:max(1))
  return low:item(), high:item()
end

---@param x clcore.plot.Series?
---@param y clcore.plot.Series
---@param log clcore.plot.Log
---@return clcore.Array, clcore.Array # they may be shifted, which changes no choice of points
local function on_device(x, y, log)
  local context = type(x) == "userdata" and (x --[[@as clcore.Array]]).context or nil
  local ys = series.real(y, series.origin({ y }, log.y, context), context)
  if not x then return range(1, #ys, ys):astype "float", ys end
  return series.real(x, series.origin({ x }, log.x, ys.context), ys.context), ys
end

---Reads the points at some indices, or all of them. Without `x`, an index is its own x.
---@param x clcore.plot.Series?
---@param y clcore.plot.Series
---@param picks? integer[]
---@return clcore.plot.Points
local function points(x, y, picks)
  local ys = series.read(y, picks)
  local xs = x and series.read(x, picks) or {}
  for i = 1, x and 0 or #ys do
    xs[i] = picks and picks[i] or i
  end
  return { x = xs, y = ys }
end

---Finds the extremes of each piece of a line, and whether it has a gap.
---@param x clcore.Array
---@param y clcore.Array
---@param log clcore.plot.Log
---@param pieces table[] each has `first` and `last`, and gains the rest
---@param size integer the length of the longest
local function find_extremes(x, y, log, pieces, size)
  local firsts, lasts = {}, {}
  for i, piece in ipairs(pieces) do
    firsts[i], lasts[i] = piece.first, piece.last
  end
  local at = indices(firsts, y):expand_dims(2) + range(0, size - 1, y)
  at = at:minimum(indices(lasts, y):expand_dims(2))
  x, y = x[at], y[at]
  local valid = drawable(x, log.x) & drawable(y, log.y)
  local x_low, x_high = A.where(valid, x, huge), A.where(valid, x, -huge)
  local found = {
    A.eval(
      x_low:min(2),
      x_high:max(2),
      valid:all(2),
      x_low:argmin(2),
      x_high:argmax(2),
      A.where(valid, y, huge):argmin(2),
      A.where(valid, y, -huge):argmax(2)
    ),
  }
  for i, results in ipairs(found) do
    found[i] = results:totable()
  end
  local place = log.x and math.log or function(value) return value end
  for i, piece in ipairs(pieces) do
    local left, right = found[1][i], found[2][i]
    if left <= right then
      piece.left, piece.right = place(left), place(right)
    end
    piece.whole, piece.extremes = found[3][i], {}
    for k = 4, 7 do
      table.insert(piece.extremes, math.min(piece.first + found[k][i] - 1, piece.last))
    end
    table.sort(piece.extremes)
  end
end

---@param pieces table[]
---@param size integer
---@return table[]
local function cut(pieces, size)
  local parts = {}
  for _, piece in ipairs(pieces) do
    for first = piece.first, piece.last, size do
      parts[#parts + 1] = { first = first, last = math.min(first + size - 1, piece.last) }
    end
  end
  return parts
end

---Cuts a line into pieces that are each about a pixel wide. Pieces of one length would not do: on a
---logarithmic axis the first would fill half the plot.
---@param x clcore.Array
---@param y clcore.Array
---@param log clcore.plot.Log
---@return table[]
local function narrow_pieces(x, y, log)
  local done, wide, size = {}, { { first = 1, last = #y } }, math.ceil(#y / PIECES)
  local left, right = huge, -huge
  repeat
    local pieces = cut(wide, size)
    find_extremes(x, y, log, pieces, size)
    for _, piece in ipairs(pieces) do
      left, right = math.min(left, piece.left or huge), math.max(right, piece.right or -huge)
    end
    wide = {}
    for _, piece in ipairs(pieces) do
      local is_wide = size > 2 and piece.left and piece.right - piece.left > (right - left) / PIXELS
      table.insert(is_wide and wide or done, piece)
    end
    size = math.max(2, math.ceil(size / CUTS))
  until #wide == 0 or #done + #wide * CUTS > MOST_PIECES
  table.move(wide, 1, #wide, #done + 1, done)
  table.sort(done, function(a, b) return a.first < b.first end)
  return done
end

---The points of a line: of each piece, its ends and its extremes in both directions.
---@param x clcore.plot.Series?
---@param y clcore.plot.Series
---@param log clcore.plot.Log
---@return clcore.plot.Points
function M.line(x, y, log)
  if #y <= MOST_POINTS then return points(x, y) end
  local xs, ys = on_device(x, y, log)
  local picks, gaps = {}, {}
  local function pick(index)
    if picks[#picks] ~= index then picks[#picks + 1] = index end
  end
  for _, piece in ipairs(narrow_pieces(xs, ys, log)) do
    pick(piece.first)
    for _, index in ipairs(piece.extremes) do
      pick(index)
    end
    -- The gap comes after the extremes, so that the stroke between them is drawn.
    if not piece.whole then
      picks[#picks + 1] = piece.first
      gaps[#gaps + 1] = #picks
    end
    pick(piece.last)
  end
  local line = points(x, y, picks)
  for _, at in ipairs(gaps) do
    line.y[at] = NAN
  end
  return line
end

---Which of `count` equal cells each element is in, from 0.
---@param a clcore.Array
---@param log? boolean
---@param valid clcore.Array
---@param count integer
---@return clcore.Array
local function cell_of(a, log, valid, count)
  -- Halves cannot overflow when they are subtracted.
  a = log and a:log() or a / 2
  local low, high = M.extent(a, false, valid)
  local part = (a - low) / (high > low and high - low or 1)
  return A.where(valid, part * count, 0):clip(0, count - 1):astype "int"
end

---The points of a scatter: one from each cell of a grid that has any, and the four outermost.
---@param x clcore.plot.Series
---@param y clcore.plot.Series
---@param log clcore.plot.Log
---@return clcore.plot.Points
function M.scatter(x, y, log)
  if #y <= MOST_POINTS then return points(x, y) end
  local xs, ys = on_device(x, y, log)
  local valid, cells = drawable(xs, log.x) & drawable(ys, log.y), CELLS_ACROSS * CELLS_UP
  local cell = cell_of(xs, log.x, valid, CELLS_ACROSS) * CELLS_UP
    + cell_of(ys, log.y, valid, CELLS_UP)
  -- The points that cannot be drawn go to one more cell.
  local owners = A.zeros(cells + 1, { type = "long", context = ys.context })
  cell = A.where(valid, cell, cells) + 1
  for first = 1, #ys, BATCH do
    local last = math.min(first + BATCH - 1, #ys)
    owners[cell[{ { first, last } }]] = range(first, last, ys)
    owners:eval()
  end
  local picks = {}
  for i, index in ipairs(owners:totable()) do
    if index > 0 and i <= cells then picks[#picks + 1] = index end
  end
  for _, a in ipairs { xs, ys } do
    local low, high = A.where(valid, a, huge):argmin(1), A.where(valid, a, -huge):argmax(1)
    A.eval(low, high)
    table.insert(picks, low:item())
    table.insert(picks, high:item())
  end
  return points(x, y, picks)
end

---The indices of `count` blocks that cover an axis, a row for each. A short block repeats its last.
---@param length integer
---@param count integer
---@param beside clcore.Array
---@return clcore.Array
local function blocks(length, count, beside)
  local list = {}
  for i = 1, count do
    list[i] = { (i - 1) * length // count + 1, i * length // count }
  end
  local ends = indices(list, beside)
  local at = ends[{ {}, { 1, 1 } }] + range(0, math.ceil(length / count) - 1, beside)
  return at:minimum(ends[{ {}, { 2, 2 } }])
end

---The mean of the four neighbours of each pixel. The pixel stands in for one that is missing.
---@param m clcore.Array
---@return clcore.Array
local function surroundings(m)
  local sum = 0 ---@type any
  for axis = 1, 2 do
    for step = -1, 1, 2 do
      local key, length = { {}, {} }, m.shape[axis] ---@type any[], integer
      key[axis] = (range(1, length, m) + step):clip(1, length)
      local neighbour = m[key]
      sum = sum + A.where(neighbour:isnan(), m, neighbour) / 4
    end
  end
  return sum
end

---A picture with at most so many rows and columns. Each block of pixels gives its least or its
---greatest value, whichever stands out more from the blocks around it.
---@param m clcore.Array floats or doubles, `{ rows, columns, channels }`
---@param rows integer
---@param columns integer
---@param log? boolean
---@return clcore.Array thinned with NaN where there is nothing to draw
function M.image(m, rows, columns, log)
  local height, width = table.unpack(m.shape)
  rows, columns = math.min(rows, height), math.min(columns, width)
  if rows == height and columns == width then return A.where(drawable(m, log), m, NAN) end
  -- One axis at a time, since indexing both at once would store an index for every pixel.
  local bands, across = m[blocks(height, rows, m)], { {}, blocks(width, columns, m) }
  local valid = drawable(bands, log)
  local low, high = A.eval(A.where(valid, bands, huge):min(2), A.where(valid, bands, -huge):max(2))
  low, high = A.eval(low[across]:min(3), high[across]:max(3))
  local middle = log and (low:log() + high:log()) / 2 or low / 2 + high / 2
  return A.where(middle:isnan(), NAN, A.where(middle:lt(surroundings(middle)), low, high))
end

return M
