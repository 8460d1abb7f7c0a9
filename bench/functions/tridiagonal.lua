-- A tridiagonal system for each column, by Thomas's algorithm.
local A = require "clcore.array"
local cl = require "clcore"

local LEVELS = 64

local function solve(j, lower, diagonal, upper, rhs, x)
  local c, d = { upper[1][j] / diagonal[1][j] }, { rhs[1][j] / diagonal[1][j] }
  for k = 2, LEVELS do
    local pivot = diagonal[k][j] - lower[k][j] * c[k - 1]
    c[k] = upper[k][j] / pivot
    d[k] = (rhs[k][j] - lower[k][j] * d[k - 1]) / pivot
  end
  x[LEVELS][j] = d[LEVELS]
  for k = LEVELS - 1, 1, -1 do
    x[k][j] = d[k] - c[k] * x[k + 1][j]
  end
end

local SOURCE = ("#define LEVELS %d\n"):format(LEVELS)
  .. [[
  kernel void solve(int n, global const float *restrict lower,
                    global const float *restrict diagonal, global const float *restrict upper,
                    global const float *restrict rhs, global float *restrict x) {
    int j = get_global_id(0);
    if (j >= n) return;
    float c[LEVELS], d[LEVELS];
    c[0] = upper[j] / diagonal[j], d[0] = rhs[j] / diagonal[j];
    for (int k = 1; k < LEVELS; k++) {
      int at = k * n + j;
      float pivot = diagonal[at] - lower[at] * c[k - 1];
      c[k] = upper[at] / pivot;
      d[k] = (rhs[at] - lower[at] * d[k - 1]) / pivot;
    }
    float last = x[(LEVELS - 1) * n + j] = d[LEVELS - 1];
    for (int k = LEVELS - 2; k >= 0; k--) x[k * n + j] = last = d[k] - c[k] * last;
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, in_c = setting.size, setting.kernel(SOURCE)
  local in_lua = cl.default():kernel(solve, { precision = setting.real })
  local shape, noise = { LEVELS, n }, setting.noise
  local lower, upper, rhs = noise(shape, 4), noise(shape, 5), noise(shape, 6)
  local diagonal, ours, theirs = (noise(shape, 7) + 3):eval(), A.zeros(shape), A.zeros(shape)
  return {
    lua = function()
      in_lua(n, lower, diagonal, upper, rhs, ours)
      return ours
    end,
    c = function()
      in_c({ n, group = 128, round = true }, n, lower, diagonal, upper, rhs, theirs)
      return theirs
    end,
    tolerance = 1e-5,
  }
end
