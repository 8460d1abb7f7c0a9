-- Writes a plot as a script for gnuplot, with its data inside. Internal to clcore.plot.
local huge = math.huge

local WIDTH, HEIGHT = 1200, 750
local TERMINALS = {
  pngcairo = ('size %d,%d font "sans,14" rounded'):format(WIDTH, HEIGHT),
  png = ('truecolor size %d,%d font "sans,14" rounded'):format(WIDTH, HEIGHT),
  svg = ('size %d,%d dynamic font "sans-serif,18" rounded background "white"'):format(
    WIDTH,
    HEIGHT
  ),
  qt = ('size %d,%d font "sans,12" persist'):format(WIDTH, HEIGHT),
  wxt = ('size %d,%d font "sans,12" persist'):format(WIDTH, HEIGHT),
  x11 = ("size %d,%d persist"):format(WIDTH, HEIGHT),
  aqua = ('size %d %d font "Helvetica,14"'):format(WIDTH, HEIGHT),
  windows = ('size %d,%d font "Arial,12"'):format(WIDTH, HEIGHT),
  dumb = "size 79,24 nofeed",
}
-- The pixels, or the characters, that are left for an image inside the axes.
local IMAGE_ROWS, IMAGE_COLUMNS, TEXT_ROWS, TEXT_COLUMNS = 540, 840, 16, 52
-- An image that is longer than this for its width is stretched to fill the plot.
local LONGEST_SHAPE = 4
-- gnuplot 6.0.5 cuts a line at about 2,048 bytes.
local LONGEST_LINE = 1000
-- Beyond these, the margins and the ticks of an axis overflow or vanish.
local LARGEST, SMALLEST = 1e305, 1e-300

-- The colours that matplotlib's users know: its ten for series, and points along viridis.
local COLOURS = "1f77b4 ff7f0e 2ca02c d62728 9467bd 8c564b e377c2 7f7f7f bcbd22 17becf"
local SCALE = "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725"
local MARKS, SHADES = "*#$%@&=o", ".:-=+*#%@"

---@class (private) clcore.plot.Points
---@field x number[]
---@field y number[]

---@class (private) clcore.plot.Figure
---@field target clcore.plot.Target
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field labels string[]
---@field log clcore.plot.Log

---@class (private) clcore.plot.Image
---@field height integer before it was thinned
---@field width integer
---@field rows number[][] the channels of each pixel follow one another
---@field channels integer 1, or 4 from 0 to 255 for red, green, blue and alpha
---@field low number the ends of the colour scale
---@field high number

local M = {}

---@param value number
---@param format? string
---@return string
local function number(value, format)
  -- os.setlocale may have made the point a comma.
  return ((format or "%.17e"):format(value):gsub(",", "."))
end

---@param value number
---@param log? boolean
---@return boolean
local function drawable(value, log) return value > (log and 0 or -huge) and value < huge end

local Script = {}
Script.__index = Script

---Adds a command, which may be of any length. gnuplot joins a line that ends in a backslash to the
---next before it reads either.
---@param format string
function Script:add(format, ...)
  local command = format:format(...)
  for at = 1, #command, LONGEST_LINE do
    local piece = command:sub(at, at + LONGEST_LINE - 1)
    table.insert(self.lines, at + LONGEST_LINE <= #command and piece .. "\\" or piece)
  end
end

---A string constant in which every byte is an octal escape. gnuplot expands macros and backquotes,
---and finds the end of the line and of the string, before it decodes those. Single quotes cannot
---hold a newline, and gnuplot misreads them if the text begins with one.
---@param text string
---@return string
function Script:quote(text)
  -- Control characters would be commands to a terminal, and XML forbids them and the last two.
  text = text:gsub("[\0-\9\11-\31\127]", " "):gsub("\xC2[\x80-\x9F]", " ")
  text = text:gsub("\xEF\xBF[\xBE\xBF]", " ")
  -- gnuplot 6 decodes \U+001B even in plain text. A space of no width keeps it from that.
  text = text:gsub("\\U%+", "\\\u{200B}U+")
  if self.figure.target.kind == "svg" then
    -- gnuplot escapes neither of these.
    text = text:gsub("&#x", "&#x26;#x"):gsub("]]>", "]]&#x3e;")
  end
  return '"' .. text:gsub(".", function(byte) return ("\\%03o"):format(byte:byte()) end) .. '"'
end

---@param figure clcore.plot.Figure
local function begin(figure)
  local target = figure.target
  local self = { figure = figure, lines = {}, plots = {}, is_text = target.kind == "text" }
  setmetatable(self, Script)
  self:add "set encoding utf8"
  self:add("set terminal %s noenhanced %s", target.terminal, TERMINALS[target.terminal])
  self:add("set tics nomirror %s", self.is_text and "scale 0" or "out scale 0.6,0.3")
  self:add "set key noautotitle noenhanced Left reverse samplen 2"
  if #figure.labels > 0 then
    self:add(self.is_text and "set key below width 2" or "set key outside")
  else
    -- gnuplot leaves no room for the half of the last tick that overhangs.
    self:add "set rmargin 5"
  end
  if not self.is_text then
    self:add 'set border 3 front linecolor rgb "#444444"'
    self:add 'set tics textcolor rgb "#333333"'
    self:add 'set grid back linetype 1 linecolor rgb "#e4e4e4"'
    self:add('set title font ",%d"', target.kind == "svg" and 22 or 17)
    self:add "set key spacing 1.3"
  end
  for _, name in ipairs { "title", "xlabel", "ylabel" } do
    if figure[name] then self:add("set %s %s noenhanced", name, self:quote(figure[name])) end
  end
  return self
end

---Widens a range that gnuplot could not divide into ticks, and makes one up if there is none.
---@param low number
---@param high number
---@param log? boolean
---@return number, number
local function usable(low, high, log)
  if low > high then return log and 1 or 0, log and 10 or 1 end
  local size = math.max(math.abs(low), math.abs(high))
  if size > LARGEST then error(("cannot draw an axis that reaches %g"):format(size), 0) end
  if log then
    low, high = math.max(low, SMALLEST), math.max(high, SMALLEST)
  end
  if high - low > math.max(size * 1e-13, SMALLEST) then return low, high end
  if log then return low / 2, high * 2 end
  local half = size > SMALLEST and size / 20 or 1
  return low - half, high + half
end

---The next of 1, 2, 5, 10, 20...
---@param least number
---@return number
local function round_step(least)
  local power = 10 ^ math.floor(math.log(least, 10))
  for _, times in ipairs { 1, 2, 5 } do
    if times * power >= least then return times * power end
  end
  return 10 * power
end

---@param name string
---@param low number
---@param high number
---@param step number
function Script:ticks(name, low, high, step)
  local ticks = {}
  for i = math.ceil(low / step), math.floor(high / step) do
    ticks[#ticks + 1] = number(i * step)
  end
  self:add("set %stics (%s)", name, table.concat(ticks, ","))
end

---@param name string
---@param low number
---@param high number
---@param log? boolean
---@param margin? number the part of the range that is added at each end
function Script:axis(name, low, high, log, margin)
  low, high = usable(low, high, log)
  if log then
    local factor = math.min(high ^ (margin or 0) / low ^ (margin or 0), 100)
    low, high = low / factor, high * factor
    self:add("set logscale %s", name)
  else
    local extra = (high - low) * (margin or 0)
    low, high = low - extra, high + extra
  end
  self:add("set %srange [%s:%s]", name, number(low), number(high))
  -- Ticks that differ only in their later digits, as times do, need those digits.
  local size = math.max(math.abs(low), math.abs(high))
  local digits = math.ceil(math.log(size / (high - low), 10) + 3)
  if not log and size < 1e12 and high - low > 100 then
    digits = math.ceil(math.log(size, 10)) + 1
  end
  self:add('set format %s "%%.%dg"', name, math.max(6, digits))
  if log and high / low >= 200 then return end
  if log and high / low >= 8 then
    -- gnuplot marks only the powers of ten, and a short range has few or none.
    local ticks = {}
    for power = math.floor(math.log(low, 10)), math.log(high, 10) do
      for _, times in ipairs { 1, 2, 5 } do
        ticks[#ticks + 1] = number(times * 10.0 ^ power)
      end
    end
    self:add("set %stics (%s)", name, table.concat(ticks, ","))
  elseif log or digits > 8 and name == "x" then
    -- Long numbers side by side have room only if they are few.
    self:ticks(name, low, high, round_step((high - low) / (digits > 8 and 6 or 8)))
  end
end

---Adds a layer to the plot.
---@param rows string[]
---@param style string
---@param label? string
function Script:layer(rows, style, label)
  local source = "keyentry"
  if #rows > 0 then
    source = "$data" .. #self.plots
    table.insert(self.lines, ("%s << END\n%s\nEND"):format(source, table.concat(rows, "\n")))
  end
  -- A label of the key is one line high.
  local title = label and "title " .. self:quote((label:gsub("\n", " "))) or "notitle"
  table.insert(self.plots, ("%s %s %s"):format(source, style, title))
  self.has_data = self.has_data or #rows > 0
end

---@param data string what the last command reads from the script
---@return string
function Script:text(data)
  local text = table.concat(self.lines, "\n") .. "\n" .. data
  -- This terminal's window would close when gnuplot ends.
  return self.figure.target.terminal == "windows" and text .. "\npause mouse close\n" or text
end

---@return string
function Script:finish()
  -- With nothing else to draw, gnuplot would not draw the axes.
  if not self.has_data then table.insert(self.plots, "NaN notitle") end
  self:add("plot %s", table.concat(self.plots, ", "))
  return self:text ""
end

---@param index integer
---@return string
local function colour(index)
  local at = (index - 1) % 10 * 7
  return ('linecolor rgb "#%s"'):format(COLOURS:sub(at + 1, at + 6))
end

---@param index integer
---@param size number
---@return string
function Script:dots(index, size)
  local at = (index - 1) % #MARKS + 1
  if self.is_text then return "with points pointtype " .. self:quote(MARKS:sub(at, at)) end
  return ("with points pointtype 7 pointsize %s %s"):format(number(size), colour(index))
end

---@param index integer
---@return string
function Script:stroke(index)
  if self.is_text then return "with lines linetype " .. index end
  return "with lines linewidth 2 " .. colour(index)
end

---@param figure clcore.plot.Figure
---@param all clcore.plot.Points[]
---@param joined boolean whether they are lines
---@return string
function M.points(figure, all, joined)
  local script, log = begin(figure), figure.log
  local left, right, bottom, top = huge, -huge, huge, -huge
  for index, points in ipairs(all) do
    local xs, ys, rows, alone = points.x, points.y, {}, {}
    local function shown(i) return xs[i] and drawable(xs[i], log.x) and drawable(ys[i], log.y) end
    for i, x in ipairs(xs) do
      if shown(i) then
        left, right = math.min(left, x), math.max(right, x)
        bottom, top = math.min(bottom, ys[i]), math.max(top, ys[i])
        local linked = joined and (shown(i - 1) or shown(i + 1))
        table.insert(linked and rows or alone, number(x) .. " " .. number(ys[i]))
        -- An empty row breaks the line.
        if linked and not shown(i + 1) then rows[#rows + 1] = "" end
      end
    end
    if joined then
      script:layer(rows, script:stroke(index), figure.labels[index])
      if #alone > 0 then script:layer(alone, script:dots(index, 0.6)) end
    else
      script:layer(alone, script:dots(index, #alone > 500 and 0.95 or 1.2), figure.labels[index])
    end
  end
  script:axis("x", left, right, log.x, joined and 0.01 or 0.04)
  script:axis("y", bottom, top, log.y, 0.04)
  return script:finish()
end

---@param figure clcore.plot.Figure
---@param edges number[]
---@param all number[][] the counts of each series
---@return string
function M.histogram(figure, edges, all)
  local script, log = begin(figure), figure.log
  local base, top = log.y and 0.5 or 0, 1
  for index, counts in ipairs(all) do
    local rows = {}
    for i, count in ipairs(counts) do
      top = math.max(top, count)
      local left, right, height = number(edges[i]), number(edges[i + 1]), number(count)
      if count > 0 then
        rows[#rows + 1] = table.concat({ left, height, left, right, number(base), height }, " ")
      end
    end
    local style = "linetype " .. index .. " fillstyle empty"
    if not script.is_text then
      local fill = #all == 1 and "solid 0.7" or "transparent solid 0.5"
      style = ("%s fillstyle %s border"):format(colour(index), fill)
    end
    script:layer(rows, "with boxxyerror " .. style, figure.labels[index])
  end
  script:axis("x", edges[1] or huge, edges[#edges] or -huge, log.x, 0.02)
  script:axis("y", base, log.y and top * 1.5 or top * 1.05, log.y)
  if top < 6 and not log.y then script:add "set ytics 1" end
  return script:finish()
end

---@param height integer
---@param width integer
---@return boolean
local function keeps_shape(height, width)
  return height <= width * LONGEST_SHAPE and width <= height * LONGEST_SHAPE
end

---How many rows and columns of an image the plot has room for.
---@param target clcore.plot.Target
---@param height integer
---@param width integer
---@return integer, integer
function M.room(target, height, width)
  if target.kind == "text" then return TEXT_ROWS, TEXT_COLUMNS end
  if not keeps_shape(height, width) then return IMAGE_ROWS, IMAGE_COLUMNS end
  local scale = math.min(IMAGE_ROWS / height, IMAGE_COLUMNS / width)
  return math.ceil(height * scale), math.ceil(width * scale)
end

---gnuplot's text terminal has no shades, so each row is a label, and so is the scale.
---@param image clcore.plot.Image
function Script:shades(image)
  local log, low, high = self.figure.log.y, 0, 255
  if image.channels == 1 then
    low, high = usable(image.low, image.high, log)
  end
  local place = log and math.log or function(value) return value end
  local function label(text, column, row)
    local format = "set label %s at graph 0,1 offset character %d,%d left front noenhanced"
    self:add(format, self:quote(text), column, -row)
  end
  self:add("set terminal dumb noenhanced size 79,%d nofeed", TEXT_ROWS + 9)
  self:add("set margins 10,%d,4,3", 79 - 10 - TEXT_COLUMNS - 2)
  for row = 1, TEXT_ROWS do
    local values, text = image.rows[(row - 1) * #image.rows // TEXT_ROWS + 1], {}
    for column = 1, TEXT_COLUMNS do
      local at = (column - 1) * (#values // image.channels) // TEXT_COLUMNS * image.channels
      local value = values[at + 1]
      if image.channels > 1 then
        value = values[at + 4] > 0 and (value + values[at + 2] + values[at + 3]) / 3 or 0 / 0
      end
      local part = (place(value) - place(low)) / (place(high) - place(low))
      local shade = value == value and math.max(1, math.min(#SHADES, math.ceil(part * #SHADES)))
      text[column] = shade and SHADES:sub(shade, shade) or " "
    end
    label(table.concat(text), 1, row)
  end
  if image.channels > 1 then return end
  label(self.figure.labels[1] or "", TEXT_COLUMNS + 3, 1)
  for shade = 1, #SHADES do
    local part = (shade - 1) / (#SHADES - 1)
    local value = log and low ^ (1 - part) * high ^ part or low * (1 - part) + high * part
    local text = SHADES:sub(shade, shade) .. " " .. number(value, "%.4g")
    label(text, TEXT_COLUMNS + 3, #SHADES + 2 - shade)
  end
end

---@param image clcore.plot.Image
function Script:colour_scale(image)
  local stops = {}
  for stop in SCALE:gmatch "%x+" do
    stops[#stops + 1] = ('%d "#%s"'):format(#stops, stop)
  end
  self:add("set palette defined (%s)", table.concat(stops, ", "))
  self:axis("cb", image.low, image.high, self.figure.log.y)
  local label = self.figure.labels[1]
  if label then self:add("set cblabel %s noenhanced offset 1", self:quote(label)) end
end

---@param image clcore.plot.Image
---@return string
function Script:pixels(image)
  local channels, rows = image.channels, image.rows
  -- gnuplot needs two rows and two columns.
  local height, width, data = math.max(#rows, 2), math.max(#rows[1] // channels, 2), {}
  for i = 1, height do
    local row = rows[i] or rows[1]
    local bytes = string.pack((channels == 1 and "d" or "B"):rep(#row), table.unpack(row))
    data[i] = #row == channels and bytes:rep(2) or bytes
  end
  local dx, dy = image.width / width, image.height / height
  self:add(
    'plot "-" binary array=(%d,%d) dx=%s dy=%s origin=(%s,%s) format="%s" with %s notitle',
    width,
    height,
    number(dx),
    number(dy),
    number(0.5 + dx / 2),
    number(0.5 + dy / 2),
    channels == 1 and "%float64" or ("%uchar"):rep(4),
    channels == 1 and "image" or "rgbalpha"
  )
  return self:text(table.concat(data))
end

---@param figure clcore.plot.Figure
---@param image clcore.plot.Image
---@return string
function M.image(figure, image)
  local script = begin(figure)
  local height, width = math.max(image.height, 1), math.max(image.width, 1)
  script:add "unset grid\nunset key\nunset rmargin\nset border 15 front"
  -- Row 1 is at the top, as a matrix is printed.
  script:add("set xrange [0.5:%d.5]\nset yrange [%d.5:0.5]", width, height)
  script:add 'set format xy "%%.0f"'
  local is_narrow = not script.is_text and keeps_shape(height, width) and width < height
  script:ticks("x", 1, width, round_step(math.max(1, (is_narrow and height or width) / 8)))
  script:ticks("y", 1, height, round_step(math.max(1, height / 10)))
  if #image.rows == 0 then return script:finish() end
  if script.is_text then
    script:shades(image)
    return script:finish()
  end
  if keeps_shape(height, width) then script:add("set size ratio %s", number(height / width)) end
  if image.channels == 1 then script:colour_scale(image) end
  return script:pixels(image)
end

return M
