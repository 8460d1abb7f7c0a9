-- An animation that ffmpeg writes. Internal to clcore.plot, which annotates its methods.
local A = require "clcore.array"
local cl = require "clcore"
local private = require "clcore.private"
local series = require "clcore.plot.series"

-- ffmpeg's options for each ending. A GIF gets a palette for each frame, so that none is kept.
-- Players need H.264 with even sides, and with its index first.
local OUTPUTS = {
  gif = "-filter_complex split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1",
  mp4 = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p -movflags +faststart",
  webm = "-pix_fmt yuv420p -crf 30 -b:v 0",
}
local INPUT = "-nostdin -loglevel error -y -f rawvideo -pixel_format %s -video_size %dx%d "
  .. "-framerate %d/1000 -i pipe:0 %s -f %s"
local PIXEL_FORMATS = { "gray", "ya8", "rgb24", "rgba" }
-- A GIF counts hundredths of a second, and browsers slow down a frame that lasts only one.
local LEAST_FPS, MOST_FPS, MOST_GIF_FPS = 0.01, 1000, 50

---@class (private) clcore.plot.Movie
---@field path string
---@field kind string
---@field fps number
---@field shape? string of the first frame
---@field handle? any
---@field is_busy? boolean
---@field ended? "closed"|"broken"

local M = {}

---@param path any
---@param fps any
---@return clcore.plot.Movie
function M.new(path, fps)
  if type(path) ~= "string" then
    error("the path needs a string, got " .. series.describe(path), 0)
  end
  if path:find "\0" then error("the path has a zero byte in it", 0) end
  local kind = path:lower():match "%.(%w+)$"
  if not OUTPUTS[kind] then
    error(("the path needs to end in .gif, .mp4 or .webm, got %q"):format(path), 0)
  end
  local most = kind == "gif" and MOST_GIF_FPS or MOST_FPS
  if type(fps) ~= "number" or not (LEAST_FPS <= fps and fps <= most) then
    local got = type(fps) == "number" and fps or series.describe(fps)
    error(
      ("fps needs a number from %s to %d for .%s, got %s"):format(LEAST_FPS, most, kind, got),
      0
    )
  end
  return { path = path, kind = kind, fps = fps }
end

---Stops ffmpeg, and removes what it has written unless that is finished.
---@param movie clcore.plot.Movie
---@param how "closed"|"broken"
function M.drop(movie, how)
  local _ <close> = movie.handle
  movie.handle, movie.ended = nil, movie.ended or how
end

---@param movie clcore.plot.Movie
local function check_open(movie)
  if movie.ended == "closed" then error("the animation is closed", 0) end
  if movie.ended then error("the animation was dropped when an earlier call did not finish", 0) end
  if movie.is_busy then error("another task is writing to the animation", 0) end
end

---ffmpeg cannot take back part of a frame, so a call that does not finish drops the animation.
---@param movie clcore.plot.Movie
---@param bytes? string none for the end
---@param timeout? number
---@return true?
---@return "timeout"?
local function feed(movie, bytes, timeout)
  local fed, problem
  local _ <close> = setmetatable({}, {
    __close = function()
      movie.is_busy = false
      if not fed or not bytes then M.drop(movie, fed and "closed" or "broken") end
    end,
  })
  movie.is_busy = true
  fed, problem = private.feed(movie.handle, bytes, timeout)
  return fed, problem
end

---@param picture clcore.Array
---@return clcore.Array
local function as_bytes(picture)
  if picture.type == "uchar" then return picture end
  if picture.type == "ushort" then return (picture // 256):astype "uchar" end
  if not A.isdtype(picture, { "bool", "real floating" }) then
    error("a picture has uchar, ushort, bool or floats from 0 to 1, got " .. picture.type, 0)
  end
  local shares = picture:astype "float"
  return (A.where(shares:isnan(), 0, shares):clip(0, 1) * 255):round():astype "uchar"
end

---@param movie clcore.plot.Movie
---@param picture any
---@param timeout? number
---@return true?
---@return "timeout"?
function M.add(movie, picture, timeout)
  check_open(movie)
  local deadline = type(timeout) == "number" and cl.clock() + timeout
  picture = series.array(picture, "the picture")
  local height, width, channels = table.unpack(picture.shape)
  local pixels, shape = PIXEL_FORMATS[channels or 1], table.concat(picture.shape, ", ")
  if not width or picture.ndim > 3 or not pixels or picture.count == 0 then
    local message = "a picture needs the shape { height, width }, or 1 to 4 channels after those"
    error(("%s, got { %s }"):format(message, shape), 0)
  end
  local bytes = as_bytes(picture):tobytes { timeout = timeout }
  if not bytes then return nil, "timeout" end
  check_open(movie)
  if not movie.handle then
    local rate, words = math.floor(movie.fps * 1000 + 0.5), {}
    local options = INPUT:format(pixels, width, height, rate, OUTPUTS[movie.kind], movie.kind)
    for word in options:gmatch "%S+" do
      words[#words + 1] = word
    end
    movie.handle, movie.shape = private.movie(movie.path, words), shape
  elseif shape ~= movie.shape then
    error(
      ("the first frame has the shape { %s }, and this has { %s }"):format(movie.shape, shape),
      0
    )
  end
  return feed(movie, bytes, deadline and math.max(deadline - cl.clock(), 0) or nil)
end

---@param movie clcore.plot.Movie
---@param timeout? number
---@return true?
---@return "timeout"?
function M.close(movie, timeout)
  if movie.ended == "closed" then return true end
  check_open(movie)
  if not movie.handle then error("the animation has no frames", 0) end
  return feed(movie, nil, timeout)
end

return M
