-- The iterations that each point takes to escape.
local A = require "clcore.array"

local LIMIT = 256

local function escape(cx, cy)
  local x, y = 0, 0
  for count = 0, LIMIT - 1 do
    if x * x + y * y > 4 then return count end
    x, y = x * x - y * y + cx, 2 * x * y + cy
  end
  return LIMIT
end

local SOURCE = [[
  kernel void mandelbrot(int n, real step, int limit, global int *out) {
    int j = get_global_id(0), i = get_global_id(1), count = 0;
    real cx = j * step - 2, cy = i * step - 1.5f, x = 0, y = 0;
    for (; count < limit && x * x + y * y <= 4; count++) {
      real next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    out[i * n + j] = count;
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, kernel = setting.size, setting.kernel(SOURCE)
  local step, out = 3 / n, A.zeros({ n, n }, "int")
  local function pixel(i, j) return escape((j - 1) * step - 2, (i - 1) * step - 1.5) end
  return {
    lua = function()
      return A.fromfunction({ n, n }, pixel, { type = "int", precision = setting.real })
    end,
    c = function()
      kernel({ n, n, group = { 16, 8 } }, n, step, LIMIT, out)
      return out
    end,
    outliers = 0.005,
  }
end
