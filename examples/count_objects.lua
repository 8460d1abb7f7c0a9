-- Counts the objects in a picture, and paints each in a colour of its own. Without a picture, or
-- with "-" for it, it makes one of twelve discs in noise.
--
--   clcore examples/count_objects.lua [PICTURE [RESULT]]
local A = require "clcore.array"
local ndimage = require "clcore.ndimage"

local source, path = arg[1] or "-", arg[2] or "objects.png"
A.seed(1)

local function discs()
  local y, x = A.range(0, 119):expand_dims(2), A.range(0, 159)
  local radius = 8 + (y // 40 * 3 + x // 40 * 5) % 9
  return A.hypot(y % 40 - 20, x % 40 - 20):lt(radius) + 0.3 * A.normal { 120, 160 }
end

local picture = source ~= "-" and A.load(source):astype "float" or discs()
if picture.ndim == 3 then
  picture = picture[{ {}, {}, { 1, picture.shape[3] < 3 and 1 or 3 } }]:mean(3) -- as grey
end

-- The objects are whichever of light and dark there is less of, once the noise is smoothed away.
local smooth = ndimage.gaussian_filter(picture, 2)
local is_light = smooth:gt((smooth:min() + smooth:max()) / 2)
local labels, count =
  ndimage.label(is_light:mean() < 0.5 and is_light or ~is_light, A.ones { 3, 3 })

print(("%d objects"):format(count))
if count > 0 then
  local areas = labels:flatten():bincount()[{ { 2, -1 } }]
  print(("their areas are from %d to %d pixels"):format(areas:min(), areas:max()))
end

local colours = A.integers({ count + 1, 3 }, 64, 255):astype "uchar"
colours[1] = 0
colours[labels + 1]:save(path)
print("wrote " .. path)
