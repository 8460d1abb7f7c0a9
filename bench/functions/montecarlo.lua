-- What an Asian option pays on each of many random paths of a price.
local A = require "clcore.array"

local STEPS, SPOT, STRIKE, RATE, VOLATILITY = 64, 100, 95, 0.05, 0.2
local drift = (RATE - VOLATILITY ^ 2 / 2) / STEPS
local shock = VOLATILITY / math.sqrt(STEPS)

local function normal()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end

local function payoff()
  local price, total = SPOT, 0
  for _ = 1, STEPS do
    price = price * math.exp(drift + shock * normal())
    total = total + price
  end
  return math.max(total / STEPS - STRIKE, 0)
end

-- The generator is SplitMix64, as that of math.random is in a compiled function.
local SOURCE = [[
  ulong scramble(ulong z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9UL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebUL;
    return z ^ z >> 31;
  }

  real uniform(ulong *state) {
    ulong bits = scramble(*state += 0x9e3779b97f4a7c15UL);
    if (sizeof(real) == 4) return (int)(bits >> 40) * 0x1p-24f;
    return (real)(long)(bits >> 11) * 0x1p-53f;
  }

  kernel void payoff(ulong seed, int steps, real spot, real strike, real drift, real shock,
                     global real *out) {
    int i = get_global_id(0);
    ulong state = scramble(seed << 32 | i);
    real price = spot, total = 0;
    for (int k = 0; k < steps; k++) {
      real radius = sqrt(-2 * log(1 - uniform(&state)));
      price *= exp(drift + shock * radius * cos((real)(2 * M_PI) * uniform(&state)));
      total += price;
    }
    out[i] = max(total / steps - strike, (real)0);
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, real, kernel = setting.size, setting.real, setting.kernel(SOURCE)
  local out = A.zeros({ n }, real)
  return {
    lua = function() return A.fromfunction({ n }, payoff, { type = real, precision = real }) end,
    c = function()
      kernel({ n, group = 128 }, 1, STEPS, SPOT, STRIKE, drift, shock, out)
      return out
    end,
    is_random = true,
  }
end
