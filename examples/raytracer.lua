-- A ray tracer in plain Lua, with shadows and reflections. `pixel` is compiled for the device, and
-- with it the classes and the scene that it uses.
-- usage: raytracer.lua [OUT.png [WIDTH]]
local A = require "clcore.array"

local path = arg[1] or "raytracer.png"
local width = math.floor(tonumber(arg[2]) or 1280)
local height = width // 2

local Vector = {}
Vector.__index = Vector

local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end

function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, b)
  if type(b) == "number" then return vector(a.x * b, a.y * b, a.z * b) end
  return vector(a.x * b.x, a.y * b.y, a.z * b.z)
end
function Vector:dot(b) return self.x * b.x + self.y * b.y + self.z * b.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end
function Vector:mix(b, share) return self + (b - self) * share end

-- Each kind of object gives the distance along a ray, or nil; and its normal and colour at a point.
local Sphere, Floor = {}, {}
Sphere.__index, Floor.__index = Sphere, Floor

function Sphere:distance(origin, direction)
  local offset = self.centre - origin
  local along = offset:dot(direction)
  local inside = self.radius ^ 2 - offset:dot(offset) + along ^ 2
  if along > 0 and inside > 0 then return along - math.sqrt(inside) end
end

function Sphere:surface(point) return (point - self.centre):unit(), self.colour end

function Floor.distance(_, origin, direction)
  if direction.y < 0 then return -origin.y / direction.y end
end

function Floor:surface(point)
  local is_dark = (point.x // 1.5 + point.z // 1.5) % 2 == 0
  return vector(0, 1, 0), is_dark and self.dark or self.light
end

local function ball(x, z, radius, colour, mirror)
  local centre = vector(x, radius, z)
  return setmetatable(
    { centre = centre, radius = radius, colour = colour, mirror = mirror },
    Sphere
  )
end

local objects = {
  setmetatable(
    { dark = vector(0.1, 0.12, 0.16), light = vector(0.8, 0.76, 0.7), mirror = 0.15 },
    Floor
  ),
  ball(0.1, 0.8, 1.3, vector(0.6, 0.6, 0.6), 0.85),
  ball(-2.4, -0.2, 0.9, vector(0.85, 0.03, 0.02), 0.05),
  ball(2.5, -0.4, 0.8, vector(0.01, 0.16, 0.75), 0.05),
  ball(-0.9, -1.9, 0.4, vector(1.0, 0.5, 0.02), 0.05),
  ball(1.1, -2.2, 0.33, vector(0.02, 0.5, 0.15), 0.05),
}
local eye, sun = vector(0, 1.9, -8), vector(-0.7, 0.75, -0.4):unit()
local SUNLIGHT, SKYLIGHT = vector(1.05, 0.95, 0.8), vector(0.13, 0.16, 0.24)
local HORIZON, ZENITH = vector(0.95, 0.8, 0.66), vector(0.12, 0.32, 0.75)
local BOUNCES, SAMPLES = 4, 3

local function nearest(origin, direction)
  local found, least = nil, math.huge
  for _, object in ipairs(objects) do
    local distance = object:distance(origin, direction)
    if distance and distance < least then
      found, least = object, distance
    end
  end
  return found, least
end

local function trace(origin, direction)
  local seen, share = vector(0, 0, 0), 1
  for _ = 1, BOUNCES do
    local object, distance = nearest(origin, direction)
    if not object then return seen + ZENITH:mix(HORIZON, math.exp(-7 * direction.y)) * share end
    local point = origin + direction * distance
    local normal, colour = object:surface(point)
    origin = point + normal * 1e-3 -- or rounding would let the surface shade itself
    direction = direction - normal * (2 * direction:dot(normal))

    local lit = colour * SKYLIGHT
    if not nearest(origin, sun) then
      local highlight = 3 * math.max(direction:dot(sun), 0) ^ 90
      lit = lit + colour * SUNLIGHT * math.max(normal:dot(sun), 0) + SUNLIGHT * highlight
    end
    local clear = math.exp(-(distance / 34) ^ 3) -- haze hides what is far away
    seen = seen + HORIZON:mix(lit * (1 - object.mirror), clear) * share
    share = share * clear * object.mirror
  end
  return seen
end

local function pixel(row, column)
  local sum = vector(0, 0, 0)
  for i = 0, SAMPLES * SAMPLES - 1 do -- a grid of rays smooths the edges
    local x = (column - (i % SAMPLES + 0.5) / SAMPLES) / width - 0.5
    local y = 0.13 - (row - (i // SAMPLES + 0.5) / SAMPLES) / width
    sum = sum + trace(eye, vector(x, y, 1):unit())
  end
  local mean = sum * SAMPLES ^ -2
  return mean.x ^ (1 / 2.2), mean.y ^ (1 / 2.2), mean.z ^ (1 / 2.2)
end

local red, green, blue = A.fromfunction({ height, width }, pixel, { precision = "float" })
A.stack({ red, green, blue }, 3):save(path)
print(("saved %s: %d x %d pixels"):format(path, width, height))
