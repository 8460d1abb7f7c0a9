-- A map of islands. One function in Lua adds octaves of noise into heights, and another colours
-- them and shades the hills.
-- usage: terrain.lua [OUT.png [WIDTH [SEED]]]
local A = require "clcore.array"

local path = arg[1] or "terrain.png"
local width = math.floor(tonumber(arg[2]) or 1280)
local height = width // 2
local seed = math.floor(tonumber(arg[3]) or 1)

local OCTAVES, HILLS_ACROSS = 8, 5

-- From the sea bed to the peaks. The sea's level is 0.
local BANDS = {
  { top = -0.45, colour = { 0.04, 0.13, 0.3 } },
  { top = -0.1, colour = { 0.08, 0.33, 0.54 } },
  { top = 0.0, colour = { 0.36, 0.72, 0.74 } },
  { top = 0.005, colour = { 0.9, 0.85, 0.64 } },
  { top = 0.04, colour = { 0.47, 0.64, 0.3 } },
  { top = 0.17, colour = { 0.2, 0.42, 0.2 } },
  { top = 0.33, colour = { 0.53, 0.47, 0.35 } },
  { top = 0.45, colour = { 0.56, 0.54, 0.53 } },
  { top = 0.52, colour = { 0.97, 0.97, 1.0 } },
}

local function mix(a, b, share) return a + (b - a) * share end
local function ease(t) return t * t * t * (t * (t * 6 - 15) + 10) end

-- The height at (dx, dy) from a corner of the grid, on a slope that its hash chooses.
local function slope(x, y, dx, dy)
  local hash = (x * 73856093 ~ y * 19349663 ~ seed * 83492791) * 0x9e3779b97f4a7c15
  hash = (hash ~ hash >> 32) * 0xd6e8feb86659fd93
  local angle = (hash >> 48) / 65536 * 2 * math.pi
  return math.cos(angle) * dx + math.sin(angle) * dy
end

-- Perlin's noise, which blends the slopes of the four nearest corners.
local function noise(x, y)
  local left, top = math.floor(x), math.floor(y)
  local dx, dy = x - left, y - top
  local upper = mix(slope(left, top, dx, dy), slope(left + 1, top, dx - 1, dy), ease(dx))
  local lower =
    mix(slope(left, top + 1, dx, dy - 1), slope(left + 1, top + 1, dx - 1, dy - 1), ease(dx))
  return mix(upper, lower, ease(dy))
end

local function elevation(row, column)
  local x, y = column / width * HILLS_ACROSS, row / width * HILLS_ACROSS
  local sum, strength = 0, 1
  for _ = 1, OCTAVES do
    sum = sum + strength * noise(x, y)
    -- The next octave is twice as fine, and is turned so that the grids do not line up.
    x, y = 1.6 * x - 1.2 * y + 0.3, 1.2 * x + 1.6 * y + 0.7
    strength = strength * 0.47
  end
  return sum
end

-- One more row and column, so that every pixel has neighbours for its slope.
local heights = A.fromfunction({ height + 1, width + 1 }, elevation, { precision = "float" })

local function colour_at(level)
  for i = 2, #BANDS do
    local below, above = BANDS[i - 1], BANDS[i]
    if level < above.top then
      local share = math.max((level - below.top) / (above.top - below.top), 0)
      local a, b = below.colour, above.colour
      return mix(a[1], b[1], share), mix(a[2], b[2], share), mix(a[3], b[3], share)
    end
  end
  return table.unpack(BANDS[#BANDS].colour)
end

-- How bright the ground is under a sun in the north-west, where flat ground has 1.
local function sunlight(row, column)
  local scale = 0.4 * width / HILLS_ACROSS
  local east = (heights[row][column + 1] - heights[row][column]) * scale
  local south = (heights[row + 1][column] - heights[row][column]) * scale
  local facing = (1 + 0.8 * (east + south)) / math.sqrt(1 + east ^ 2 + south ^ 2)
  return 0.4 + 0.6 * math.max(facing, 0)
end

local function pixel(row, column)
  local level = heights[row][column]
  local red, green, blue = colour_at(level)
  local light = level > 0 and sunlight(row, column) or 1
  return red * light, green * light, blue * light
end

local red, green, blue = A.fromfunction({ height, width }, pixel, { precision = "float" })
A.stack({ red, green, blue }, 3):save(path)
print(
  ("saved %s: %d x %d pixels, %.0f%% of them land"):format(
    path,
    width,
    height,
    100 * heights:gt(0):mean()
  )
)
