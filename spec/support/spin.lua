-- Returns a kernel that keeps the device busy, and a count of rounds that takes a while:
--   spin(1, buffer_of_uint, rounds)
return function(ctx)
  -- A round is long, since llvmpipe leaves a loop after 65,535.
  local spin = ctx:kernel [[
    #define FOUR(step) step step step step
    kernel void spin(global uint *x, uint rounds) {
      uint value = x[0];
      for (uint i = 0; i < rounds; i++) { FOUR(FOUR(FOUR(FOUR(value = value * value + i;)))) }
      x[0] = value;
    }]]
  local simulated, gpu = ctx.device.platform.name:find "Oclgrind", ctx.device.type == "gpu"
  return spin, simulated and 4 or gpu and 120000 or 400000
end
