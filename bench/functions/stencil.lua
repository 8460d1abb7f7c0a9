-- A step of the heat equation with five points. The edges keep their values.
local A = require "clcore.array"
local cl = require "clcore"

local function heat(i, j, u, out, rate)
  if i == 1 or j == 1 or i == #u or j == #u[i] then
    out[i][j] = u[i][j]
  else
    local around = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]
    out[i][j] = u[i][j] + rate * (around - 4 * u[i][j])
  end
end

local SOURCE = [[
  kernel void heat(int n, global const float *restrict u, global float *restrict out, float rate) {
    int j = get_global_id(0), i = get_global_id(1), at = i * n + j;
    if (i == 0 || j == 0 || i == n - 1 || j == n - 1) out[at] = u[at];
    else out[at] = u[at] + rate * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1] - 4 * u[at]);
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, in_c = setting.size, setting.kernel(SOURCE)
  local in_lua = cl.default():kernel(heat, { precision = setting.real })
  local u, ours, theirs = setting.noise({ n, n }, 2), A.zeros { n, n }, A.zeros { n, n }
  return {
    lua = function()
      in_lua({ n, n }, u, ours, 0.2)
      return ours
    end,
    c = function()
      in_c({ n, n, group = { 128, 2 } }, n, u, theirs, 0.2)
      return theirs
    end,
    tolerance = 1e-6,
  }
end
