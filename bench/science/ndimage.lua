local A = require "clcore.array"
local ndimage = require "clcore.ndimage"

return function(inputs)
  local made = {}
  local function once(name, make)
    made[name] = made[name] or make():eval()
    return made[name]
  end
  -- The sine and cosine are short in binary, so that both sides have the same coordinates.
  local function turned()
    local i, j = A.range(0, #inputs.m - 1):expand_dims(2), A.range(0, inputs.m.shape[2] - 1)
    return A.stack { 0.96875 * i + 0.25 * j - 99, 0.96875 * j - 0.25 * i + 101 }
  end
  local function blobs()
    return inputs.k[{ { 1, -1, 16 }, { 1, -1, 16 } }]:lt(0.5):repeat_(16, 1):repeat_(16, 2)
  end
  local function median(size)
    return {
      name = "median_filter_" .. size,
      title = ("median_filter, %d by %d"):format(size, size),
      run = function() return ndimage.median_filter(inputs.m[{ { 1, #inputs.m // 4 } }], size) end,
      python = ("scipy.ndimage.median_filter(m[: len(m) // 4], %d)"):format(size),
    }
  end
  return {
    {
      name = "map_coordinates",
      title = "map_coordinates, rotating a picture",
      run = function() return ndimage.map_coordinates(inputs.m, once("turned", turned)) end,
      python = "scipy.ndimage.map_coordinates(m, turned, order=1)",
    },
    {
      name = "gaussian_filter",
      title = "gaussian_filter, sigma 3",
      run = function() return ndimage.gaussian_filter(inputs.m, 3) end,
      python = "scipy.ndimage.gaussian_filter(m, 3)",
    },
    median(3),
    median(7),
    {
      name = "label_noise",
      title = "label, noise with one huge part",
      run = function() return (ndimage.label(inputs.m:lt(0.625))) end,
      python = "scipy.ndimage.label(m < 0.625)[0]",
    },
    {
      name = "label_blobs",
      title = "label, squares of 16",
      run = function() return (ndimage.label(once("blobs", blobs))) end,
      python = "scipy.ndimage.label(blobs)[0]",
    },
  }
end
