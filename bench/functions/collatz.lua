-- The steps that each number takes to reach 1.
local A = require "clcore.array"

local function collatz(n)
  local steps = 0
  while n ~= 1 do
    n = n % 2 == 0 and n // 2 or 3 * n + 1
    steps = steps + 1
  end
  return steps
end

local SOURCE = [[
  kernel void collatz(int count, global const long *starts, global int *out) {
    int i = get_global_id(0);
    if (i >= count) return;
    ulong n = starts[i];
    int steps = 0;
    for (; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    out[i] = steps;
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, kernel = setting.size, setting.kernel(SOURCE)
  local starts, out = A.range(n):astype("long"):eval(), A.zeros({ n }, "int")
  return {
    lua = function() return A.map(collatz, starts, { type = "int", precision = setting.real }) end,
    c = function()
      kernel({ n, group = 128, round = true }, n, starts, out)
      return out
    end,
  }
end
