-- Plots of arrays and lists, which gnuplot draws: `require("clcore.plot").line(y)`.
--
-- This file checks the arguments. The modules in plot/ are its parts, and are not for scripts:
-- `series` reads the data, `thin` and `bins` reduce it on the device, `script` writes gnuplot's
-- commands, `gnuplot` runs them, and `animation` feeds ffmpeg.
local A = require "clcore.array"
local animation = require "clcore.plot.animation"
local bins = require "clcore.plot.bins"
local gnuplot = require "clcore.plot.gnuplot"
local script = require "clcore.plot.script"
local series = require "clcore.plot.series"
local thin = require "clcore.plot.thin"

local OPTIONS = "title, xlabel, ylabel, labels, log, file"
local LOGS = {
  [false] = {},
  [true] = { y = true },
  x = { x = true },
  y = { y = true },
  xy = { x = true, y = true },
}

---One series of numbers, or a list of several.
---@alias clcore.PlotData clcore.Array|number[]|(clcore.Array|number[])[]

---@class clcore.PlotOptions
---@field title? string The text above the plot.
---@field xlabel? string The text below the x axis.
---@field ylabel? string The text beside the y axis.
---@field labels? string|string[] A name for each series, or for an image's colour scale.
---@field log? boolean|"x"|"y"|"xy" The logarithmic axes. `true` is y, or an image's colour scale.
---@field file? string A `.png` or `.svg` file to draw to, in place of a window or the terminal.

---@class clcore.HistogramPlotOptions: clcore.PlotOptions
---@field bins? integer|number[]|clcore.Array How many bins of equal width, or their edges.

---Plots of arrays and lists, which gnuplot draws to a file, in a window or as text.
---@class clcore.plot
local M = {}

---@param value any
---@param what string
---@return string
local function text(value, what)
  if type(value) ~= "string" and type(value) ~= "number" then
    error(("%s needs a string, got %s"):format(what, series.describe(value)), 0)
  end
  value = tostring(value)
  if not utf8.len(value) then error(what .. " is not UTF-8", 0) end
  return value
end

---@param options any
---@param names string
---@return table
local function known(options, names, ...)
  if select("#", ...) > 0 then error("got too many arguments", 0) end
  if options == nil then return {} end
  if type(options) ~= "table" then
    error("the options need a table, got " .. series.describe(options), 0)
  end
  for key in pairs(options) do
    local is_name = type(key) == "string" and key:find "^%l+$"
    if not (is_name and names:find("%f[%l]" .. key .. "%f[%L]")) then
      error(("unknown option %s; the options are %s"):format(tostring(key), names), 0)
    end
  end
  return options
end

---Checks the options that all plots have. This is the first thing that may wait.
---@param options table
---@param count integer how many series there are
---@return clcore.plot.Figure
local function new_figure(options, count)
  local figure = { labels = {} } ---@type table<string, any>
  local labels, file = options.labels, options.file
  for _, name in ipairs { "title", "xlabel", "ylabel" } do
    if options[name] ~= nil then figure[name] = text(options[name], name) end
  end
  if labels ~= nil then
    if type(labels) ~= "table" then labels = { text(labels, "labels") } end
    if series.length(labels, "labels") ~= count then
      error(("labels needs a name for each of %d series, got %d"):format(count, #labels), 0)
    end
    for i, label in ipairs(labels) do
      figure.labels[i] = text(label, ("labels[%d]"):format(i))
    end
  end
  figure.log = LOGS[options.log or false] or error('log needs a boolean, "x", "y" or "xy"', 0)
  if file ~= nil and type(file) ~= "string" then
    error("file needs a string, got " .. series.describe(file), 0)
  end
  if file and file:find "\0" then error("file has a zero byte in it", 0) end
  figure.target = gnuplot.target(file)
  return figure
end

---@param xs clcore.plot.Series[]? with none, a point's x is its index
---@param ys clcore.plot.Series[]
---@param options table
---@param joined boolean whether they are lines
local function draw_points(xs, ys, options, joined)
  if xs and #xs ~= #ys and #xs ~= 1 and #ys ~= 1 then
    error(("x has %d series and y has %d"):format(#xs, #ys), 0)
  end
  local all = {}
  for i = 1, xs and #ys == 1 and #xs or #ys do
    local x, y = xs and (xs[i] or xs[1]), ys[i] or ys[1]
    if x and #x ~= #y then error(("x has %d values and y has %d"):format(#x, #y), 0) end
    all[i] = { x = x, y = y }
  end
  local figure = new_figure(options, #all)
  for i, points in ipairs(all) do
    all[i] = (joined and thin.line or thin.scatter)(points.x, points.y, figure.log)
  end
  gnuplot.draw(figure, script.points, all, joined)
end

local function line(x, y, options, ...)
  local xs
  if options == nil and (y == nil or type(y) == "table" and y[1] == nil) then
    y, options = x, y
  else
    xs = series.vectors(x, "x")
  end
  draw_points(xs, series.vectors(y, "y"), known(options, OPTIONS, ...), true)
end

local function scatter(x, y, options, ...)
  draw_points(series.vectors(x, "x"), series.vectors(y, "y"), known(options, OPTIONS, ...), false)
end

local function histogram(a, options, ...)
  options = known(options, OPTIONS .. ", bins", ...)
  local all, wanted = series.several(a, "a"), bins.check(options.bins)
  local figure = new_figure(options, #all)
  gnuplot.draw(figure, script.histogram, bins.count(all, wanted, figure.log.x))
end

---Red, green, blue and alpha from 0 to 255. A pixel with a NaN is clear.
---@param picture clcore.Array grey and alpha, RGB or RGBA
---@param of clcore.Array the picture in its own type
---@return clcore.Array
local function as_rgba(picture, of)
  local is_fraction = A.isdtype(of, { "bool", "real floating" })
  local brightest = is_fraction and 1 or of.type == "ushort" and 65535 or 255
  local channels = picture.shape[3]
  local order = channels == 2 and { 1, 1, 1, 2 } or { 1, 2, 3, channels }
  local place = { type = "long", context = picture.context }
  local rgba = picture[{ {}, {}, A.array(order, place) }] * (255 / brightest)
  if channels == 3 then rgba = A.where(A.array({ 0, 0, 0, 1 }, place), 255, rgba) end
  local clear = picture:isnan():any(3, { keepdims = true })
  return A.where(clear, 0, rgba:clip(0, 255):round()):astype "uchar"
end

---@param figure clcore.plot.Figure
---@param m clcore.Array `{ rows, columns, channels }`
---@return string
local function image_script(figure, m)
  local height, width, channels = table.unpack(m.shape)
  local drawn = { height = height, width = width, rows = {}, channels = channels > 1 and 4 or 1 }
  if m.count > 0 then
    local origin = channels == 1 and series.origin({ m }, figure.log.y) or 0
    local real, rows, columns = series.real(m, origin), script.room(figure.target, height, width)
    local thinned = thin.image(real, rows, columns, figure.log.y)
    if channels == 1 then
      local low, high = thin.extent(real, figure.log.y)
      drawn.low, drawn.high = low + origin, high + origin
    else
      thinned = as_rgba(thinned, m)
    end
    for i, row in ipairs(thinned:reshape({ #thinned, -1 }):totable()) do
      drawn.rows[i] = series.moved(row, origin)
    end
  end
  return script.image(figure, drawn)
end

local function image(m, options, ...)
  options, m = known(options, OPTIONS, ...), series.array(m, "m")
  local shape = m.shape
  if m.ndim == 1 and m.count == 0 then shape = { 0, 0 } end
  local height, width, channels = shape[1], shape[2], shape[3] or 1
  if not width or #shape > 3 or channels < 1 or channels > 4 then
    local message =
      "m needs the shape { rows, columns }, or 1 to 4 channels after those, got { %s }"
    error(message:format(table.concat(shape, ", ")), 0)
  end
  if channels > 1 and (options.log or options.labels) then
    error("a picture with channels has no colour scale for log or labels", 0)
  end
  if options.log and options.log ~= true then
    error("log needs a boolean, as only an image's colour scale can be logarithmic", 0)
  end
  gnuplot.draw(new_figure(options, 1), image_script, m:reshape { height, width, channels })
end

---Calls `fn`, and raises its error at the line that called the plot, whichever part it came from.
---@param name string
---@param fn function
---@return any
---@return any
local function call(name, fn, ...)
  local ok, result, reason = pcall(fn, ...)
  if ok then return result, reason end
  if type(result) ~= "string" then error(result, 0) end
  local message = result:gsub("^[^\n]-plot[/\\]?%l*%.lua:%d+: ", "")
  error(name .. ": " .. message:gsub("^array: ", ""):gsub("^feed: ", ""), 3)
end

---Draws `y` against `x`, or against its indices. Each column of a matrix is a line, and so is each
---item of a list of arrays or lists. NaN leaves a gap.
---@param x clcore.PlotData
---@param y clcore.PlotData
---@param options? clcore.PlotOptions
---@overload fun(y: clcore.PlotData, options?: clcore.PlotOptions)
function M.line(x, y, options, ...) call("line", line, x, y, options, ...) end

---Draws a dot at each point. It takes several series as `line` does.
---@param x clcore.PlotData
---@param y clcore.PlotData
---@param options? clcore.PlotOptions
function M.scatter(x, y, options, ...) call("scatter", scatter, x, y, options, ...) end

---Draws how many elements are in each bin. The items of a list of arrays or lists share the bins.
---@param a clcore.PlotData
---@param options? clcore.HistogramPlotOptions
function M.histogram(a, options, ...) call("histogram", histogram, a, options, ...) end

---Draws a matrix with a colour scale, or a picture in its own colours. Row 1 is at the top.
---@param m clcore.Array|number[][]|number[][][]
---@param options? clcore.PlotOptions
function M.image(m, options, ...) call("image", image, m, options, ...) end

---An animation that is being written. In a `<close>` variable it is closed at the end of the block,
---or dropped if that ends by an error or a cancellation.
---@class clcore.Animation
local Animation = {}

---@type table<clcore.Animation, clcore.plot.Movie>
local movies = setmetatable({}, { __mode = "k" })

---@param self any
---@return clcore.plot.Movie
local function movie_of(self)
  return movies[self] or error("needs an animation (a method is called with a colon)", 0)
end

---@param options any
---@return number?
local function timeout_of(options, ...)
  local timeout = known(options, "timeout", ...).timeout
  if timeout == nil or type(timeout) == "number" and timeout >= 0 then return timeout end
  error("timeout needs a number of seconds, 0 or more", 0)
end

local function add(self, picture, ...)
  return animation.add(movie_of(self), picture, timeout_of(...))
end

local function close(self, ...) return animation.close(movie_of(self), timeout_of(...)) end

---Adds a frame: a picture as `save` takes it, of the first one's shape.
---@param picture clcore.Array
---@param options? { timeout?: number }
---@return true?
---@return "timeout"?
function Animation:add(picture, options, ...)
  local added, reason = call("add", add, self, picture, options, ...)
  return added, reason
end

---Finishes the file, which only now replaces any that was there.
---@param options? { timeout?: number }
---@return true?
---@return "timeout"?
function Animation:close(options, ...)
  local closed, reason = call("close", close, self, options, ...)
  return closed, reason
end

local ANIMATION = { __name = "clcore.Animation", __index = Animation }

function ANIMATION:__close(problem)
  local movie = movies[self]
  -- A coroutine that is being closed, as a cancelled task is, has no function left to return to.
  local is_cancelled = not debug.getinfo(2, "")
  if problem ~= nil or is_cancelled or movie.ended then return animation.drop(movie, "broken") end
  call("close", close, self)
end

local function new_animation(path, options, ...)
  local self = setmetatable({}, ANIMATION)
  movies[self] = animation.new(path, known(options, "fps", ...).fps or 25)
  return self
end

---Begins a `.gif`, `.mp4` or `.webm` file, which ffmpeg writes.
---@param path string
---@param options? { fps?: number } frames a second; 25 by default
---@return clcore.Animation
function M.animation(path, options, ...)
  return (call("animation", new_animation, path, options, ...))
end

return M
