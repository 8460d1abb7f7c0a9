-- The pull of every body on every other. A row of `bodies` has x, y, z and the mass.
local A = require "clcore.array"

local SOFTENING = 0.01

local SOURCE = [[
  kernel void forces(int n, real softening, global const real *restrict bodies,
                     global real *restrict ax, global real *restrict ay, global real *restrict az) {
    int i = get_global_id(0);
    real x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2], fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; j++) {
      global const real *other = bodies + 4 * j;
      real dx = other[0] - x, dy = other[1] - y, dz = other[2] - z;
      real square = dx * dx + dy * dy + dz * dz + softening;
      real pull = other[3] / (square * sqrt(square));
      fx += pull * dx, fy += pull * dy, fz += pull * dz;
    }
    ax[i] = fx, ay[i] = fy, az[i] = fz;
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, real, kernel = setting.size, setting.real, setting.kernel(SOURCE)
  local bodies = setting.noise({ n, 4 }, 1)

  local function acceleration(i)
    local body, ax, ay, az = bodies[i], 0, 0, 0
    for j = 1, #bodies do
      local other = bodies[j]
      local dx, dy, dz = other[1] - body[1], other[2] - body[2], other[3] - body[3]
      local square = dx * dx + dy * dy + dz * dz + SOFTENING
      local pull = other[4] / (square * math.sqrt(square))
      ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
    end
    return ax, ay, az
  end

  local x, y, z = A.zeros({ n }, real), A.zeros({ n }, real), A.zeros({ n }, real)
  return {
    lua = function() return A.fromfunction({ n }, acceleration, { precision = real }) end,
    c = function()
      kernel({ n, group = 128 }, n, SOFTENING, bodies, x, y, z)
      return x, y, z
    end,
    tolerance = real == "float" and 1e-4 or 1e-12,
  }
end
