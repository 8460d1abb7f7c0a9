-- A matrix product in tiles of local memory, checked against plain Lua.
--   matmul.lua [SIZE]
local cl = require "clcore"

local n = math.tointeger(tonumber(arg[1] or 200)) or error "the size must be a whole number"
local ctx = cl.context(nil, { profiling = true })
local tile = ctx.device.max_work_group_size >= 256 and 16 or 4

local multiply = ctx:kernel(
  [[
  kernel void multiply(int n, global const float *a, global const float *b, global float *c,
                       local float *a_tile, local float *b_tile) {
    int column = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
      a_tile[y * TILE + x] = row < n && start + x < n ? a[row * n + start + x] : 0;
      b_tile[y * TILE + x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = 0; k < TILE; k++) sum += a_tile[y * TILE + k] * b_tile[k * TILE + x];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < n && column < n) c[row * n + column] = sum;
  }]],
  { defines = { TILE = tile } }
)

---@return number[]
local function random_matrix()
  local values = {}
  for i = 1, n * n do
    values[i] = math.random(-8, 8) / 8 -- eighths, so that float sums are exact
  end
  return values
end

local a, b = random_matrix(), random_matrix()
local product = ctx:buffer("float", n * n)
local side = (n + tile - 1) // tile * tile
local launch = ctx:default_queue():run(
  multiply,
  { side, side, group = { tile, tile } },
  n,
  ctx:buffer("float", a),
  ctx:buffer("float", b),
  product,
  tile * tile,
  tile * tile
)
local c = product:read()

local started = cl.clock()
for row = 0, n - 1 do
  for column = 1, n do
    local sum = 0
    for k = 1, n do
      sum = sum + a[row * n + k] * b[(k - 1) * n + column]
    end
    assert(c[row * n + column] == sum, "the device and Lua disagree")
  end
end
local in_lua = cl.clock() - started

print(("The %d by %d product matches Lua's."):format(n, n))
print(
  ("%.3f ms on %s, %.1f ms in Lua"):format(launch.duration * 1e3, ctx.device.name, in_lua * 1e3)
)
