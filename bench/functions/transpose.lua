-- A transpose through tiles in local memory, so that both reads and writes go along rows.
local A = require "clcore.array"
local cl = require "clcore"
local device = require "clcore.device"

local TILE = 16

local function transpose(i, j, m, out)
  local tile = device.shared("float", { TILE, TILE + 1 })
  local row, column = device.local_id()
  local tile_row, tile_column = device.group_id()
  tile[row][column] = m[i][j]
  device.barrier()
  out[(tile_column - 1) * TILE + row][(tile_row - 1) * TILE + column] = tile[column][row]
end

local SOURCE = ("#define TILE %d\n"):format(TILE)
  .. [[
  kernel void transpose(int n, global const float *restrict m, global float *restrict out) {
    local float tile[TILE][TILE + 1];
    int column = get_local_id(0), row = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[row][column] = m[(top + row) * n + left + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + row) * n + top + column] = tile[column][row];
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, in_c = setting.size, setting.kernel(SOURCE)
  local in_lua = cl.default():kernel(transpose, { precision = setting.real })
  local m, ours, theirs = setting.noise({ n, n }, 8), A.zeros { n, n }, A.zeros { n, n }
  local range = { n, n, group = { TILE, TILE } }
  return {
    lua = function()
      in_lua(range, m, ours)
      return ours
    end,
    c = function()
      in_c(range, n, m, theirs)
      return theirs
    end,
  }
end
