-- A kernel that takes as long as it is asked to.
local cl = require "clcore"
local harness = require "bench.harness"

local spin = {}

spin.source = [[
  kernel void spin(int steps, global float *data) {
    size_t i = get_global_id(0);
    float x = data[i];
    for (int step = 0; step < steps; step++) x = x * 0.999f + 0.5f;
    data[i] = x;
  }]]

---The number of steps with which a launch over all of `data` takes about `seconds`.
---@param q clcore.Queue
---@param kernel clcore.Kernel
---@param data clcore.Buffer
---@return integer
function spin.calibrate(q, kernel, data, seconds)
  local steps, took = 1, 0
  local function launch() q:run(kernel, #data, steps, data):wait() end
  launch()
  while took < seconds / 4 do
    local start = cl.clock()
    steps = steps * 2
    launch()
    took = cl.clock() - start
  end
  for _ = 1, 2 do
    steps = math.ceil(steps * seconds / harness.medians({ launch }, { rounds = 1 }))
  end
  return steps
end

return spin
