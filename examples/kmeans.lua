-- Finds clusters in a cloud of points by k-means, and draws them.
--
--   clcore examples/kmeans.lua [POINTS [PICTURE]]
local A = require "clcore.array"

local count = math.tointeger(tonumber(arg[1]) or 200000)
local path = arg[2] or "kmeans.png"
assert(count and count >= 100, "the number of points must be a whole number, 100 or more")

-- The points lie in blobs around these places, which the search is not told.
local truth = A.array { { 0.2, 0.2 }, { 0.8, 0.25 }, { 0.5, 0.5 }, { 0.2, 0.8 }, { 0.75, 0.8 } }
local k = #truth
A.seed(1)
local points = truth[A.integers(count, 1, k)] + 0.03 * A.normal { count, 2 }

---@param centres clcore.Array
---@return clcore.Array squares of the distance from each point to each centre
local function distances(centres)
  local offsets = points:expand_dims(2) - centres
  return (offsets * offsets):sum(3)
end

-- Start each centre at the point that is farthest from those chosen so far.
local centres = points[{ { 1, 1 } }]:broadcast_to({ k, 2 }):copy()
for i = 2, k do
  centres[i] = points[distances(centres):min(2):argmax()]
end

local labels = distances(centres):argmin(2)
for step = 1, 100 do
  local sums = A.zeros({ k, 2 }):add_at(labels, points)
  local sizes = (labels - 1):bincount { minlength = k }
  centres = sums / sizes:maximum(1):expand_dims(2)
  local before = labels
  labels = distances(centres):argmin(2)
  local moved = labels:ne(before):sum()
  print(("step %d: %d points changed cluster"):format(step, moved))
  if moved == 0 then break end
end

print(centres[centres[{ {}, 1 }]:argsort()])
local misses = (truth:expand_dims(2) - centres):abs():max(3):min(2)
print(("every true centre has one within %.4f"):format(misses:max()))

local size = 512
local palette =
  { { 230, 90, 70 }, { 240, 190, 60 }, { 90, 190, 120 }, { 80, 150, 230 }, { 190, 120, 220 } }
local pixels = (points * size):clip(1, size):astype "long"
local picture = A.zeros({ size, size, 3 }, "uchar")
picture[{ pixels[{ {}, 2 }], pixels[{ {}, 1 }] }] = A.array(palette, "uchar")[labels]
picture:save(path)
print("wrote " .. path)
