-- A ray tracer in plain Lua, with shadows and reflections. The chunk takes the side of the picture,
-- and returns the function that gives a pixel's red, green and blue.
local side = ...

local Vector = {}
Vector.__index = Vector

local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end

function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k, a.z * k) end
function Vector:dot(other) return self.x * other.x + self.y * other.y + self.z * other.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end

local Sphere = {}
Sphere.__index = Sphere

local function sphere(centre, radius, colour, mirror)
  return setmetatable(
    { centre = centre, radius = radius, colour = colour, mirror = mirror },
    Sphere
  )
end

-- How far along a ray the sphere is, or nil if the ray misses it.
function Sphere:distance(origin, direction)
  local offset = self.centre - origin
  local along = offset:dot(direction)
  local square = along * along - offset:dot(offset) + self.radius * self.radius
  if square < 0 then return nil end
  local distance = along - math.sqrt(square)
  if distance > 0.01 then return distance end
end

local spheres = {
  sphere(vector(0, -51, 5), 50, vector(0.7, 0.7, 0.7), 0.2),
  sphere(vector(0, 0, 5), 1, vector(1, 0.2, 0.2), 0.5),
  sphere(vector(-2, -0.2, 4.5), 0.8, vector(0.2, 1, 0.2), 0.3),
  sphere(vector(2, -0.2, 4.5), 0.8, vector(0.2, 0.2, 1), 0.3),
  sphere(vector(-0.8, -0.7, 3), 0.3, vector(1, 1, 0.2), 0),
  sphere(vector(0.8, -0.7, 3), 0.3, vector(0.2, 1, 1), 0),
  sphere(vector(-2, 1.5, 8), 2, vector(0.9, 0.9, 0.9), 0.8),
  sphere(vector(2.5, 1, 8), 1.5, vector(1, 0.2, 1), 0.4),
}
local light, sky = vector(-0.48, 0.8, -0.36), vector(0.4, 0.6, 0.9)
local BOUNCES = 4

local function nearest(origin, direction)
  local hit, least = nil, math.huge
  for _, candidate in ipairs(spheres) do
    local distance = candidate:distance(origin, direction)
    if distance and distance < least then
      hit, least = candidate, distance
    end
  end
  return hit, least
end

local function in_shadow(point)
  for _, candidate in ipairs(spheres) do
    if candidate:distance(point, light) then return true end
  end
  return false
end

local function trace(origin, direction)
  local colour, weight = vector(0, 0, 0), 1
  for _ = 1, BOUNCES do
    local hit, distance = nearest(origin, direction)
    if not hit then return colour + sky * weight end
    origin = origin + direction * distance
    local normal = (origin - hit.centre):unit()
    local lit = in_shadow(origin) and 0 or math.max(normal:dot(light), 0)
    colour = colour + hit.colour * (weight * (1 - hit.mirror) * (0.1 + 0.9 * lit))
    weight = weight * hit.mirror
    if weight == 0 then break end
    direction = direction - normal * (2 * direction:dot(normal))
  end
  return colour
end

return function(i, j)
  local direction = vector((j - 0.5) / side - 0.5, 0.5 - (i - 0.5) / side, 0.8):unit()
  local colour = trace(vector(0, 0, 0), direction)
  return colour.x, colour.y, colour.z
end
