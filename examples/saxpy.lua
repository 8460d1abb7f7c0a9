-- y = a * x + y on the best device of this machine.
local cl = require "clcore"

local ctx = cl.context()
local saxpy = ctx:kernel [[
  kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
  }]]
local x, y = ctx:buffer("float", { 1, 2, 3, 4 }), ctx:buffer("float", 4)
saxpy(#y, 2, x, y)
print(table.concat(y:read(), " "))
