-- Returns a kernel that keeps the device busy, and a count of rounds that takes a while:
--   spin(1, buffer_of_uint, rounds)
return function(ctx)
  local spin = ctx:kernel [[
    kernel void spin(global uint *x, uint rounds) {
      uint value = x[0];
      for (uint i = 0; i < rounds; i++) value = value * value + i;
      x[0] = value;
    }]]
  local simulated, gpu = ctx.device.platform.name:find "Oclgrind", ctx.device.type == "gpu"
  return spin, simulated and 1000 or gpu and 30000000 or 100000000
end
