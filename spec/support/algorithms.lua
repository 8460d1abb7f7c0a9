-- What the specs of the array algorithms share.
local assert = require "luassert"
local cl = require "clcore"
local support = require "spec.support"

local helpers = {}

local function device() return cl.default().device end

-- `count`, or `few` on Oclgrind, a slow simulator.
function helpers.size(count, few) return support.simulated() and few or count end

function helpers.has_double() return device().extensions.cl_khr_fp64 end

-- Whether the device holds arrays of `largest` bytes, and `total` at once.
function helpers.holds(largest, total)
  return device().max_mem_alloc_size >= largest and device().global_mem_size >= total
end

-- A list of `count` integers from `low` to `high`, the same on every run.
function helpers.integers(count, low, high)
  local list, state = {}, count
  for i = 1, count do
    state = state * 6364136223846793005 + 1442695040888963407
    list[i] = low + (state >> 16) % (high - low + 1)
  end
  return list
end

-- As assert.same, but quick on long lists, and with a short message.
function helpers.same_list(expected, got)
  assert.equal(#expected, #got)
  for i = 1, #expected do
    if expected[i] ~= got[i] then assert.same({ [i] = expected[i] }, { [i] = got[i] }) end
  end
end

return helpers
