-- The median of each 3 by 3 window of a picture, whose edges are repeated.
local A = require "clcore.array"

local function clamp(x, low, high) return math.max(low, math.min(x, high)) end

-- Sorts as far as the middle.
local function median(values)
  local middle = (#values + 1) // 2
  for a = 1, middle do
    for b = a + 1, #values do
      if values[b] < values[a] then
        values[a], values[b] = values[b], values[a]
      end
    end
  end
  return values[middle]
end

local SOURCE = [=[
  kernel void median(int n, global const float *restrict picture, global float *restrict out) {
    int j = get_global_id(0), i = get_global_id(1);
    int rows[3] = { max(i - 1, 0), i, min(i + 1, n - 1) };
    int columns[3] = { max(j - 1, 0), j, min(j + 1, n - 1) };
    float w[9];
    #pragma unroll
    for (int k = 0; k < 9; k++) w[k] = picture[rows[k / 3] * n + columns[k % 3]];
    #pragma unroll
    for (int a = 0; a < 5; a++) {
      #pragma unroll
      for (int b = a + 1; b < 9; b++) {
        float x = w[a], y = w[b];
        w[a] = min(x, y), w[b] = max(x, y);
      }
    }
    out[i * n + j] = w[4];
  }]=]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, kernel = setting.size, setting.kernel(SOURCE)
  local picture, out = setting.noise({ n, n }, 3), A.zeros { n, n }

  local function filtered(i, j)
    local window = {}
    for di = -1, 1 do
      for dj = -1, 1 do
        window[#window + 1] = picture[clamp(i + di, 1, n)][clamp(j + dj, 1, n)]
      end
    end
    return median(window)
  end

  return {
    lua = function() return A.fromfunction({ n, n }, filtered, { precision = setting.real }) end,
    c = function()
      kernel({ n, n, group = { 64, 4 } }, n, picture, out)
      return out
    end,
  }
end
