-- For the specs of the kernels with NVIDIA's matrix instructions. With no such card,
-- `scripts/matrix nvidia` emulates one.
local A = require "clcore.array"
local assert = require "luassert"
local cl = require "clcore"
local launches = require("spec.support.arrays").launches

local device = cl.default().device
local M = { units = device.max_compute_units }

local is_hopper = device.platform:info().vendor:find "NVIDIA"
  and (device.name:find "H[12]00" or (os.getenv "LUA_INIT" or ""):find "emulated_gpu")

-- Gives an `it` for tests that need the card.
function M.on_hopper(it, pending)
  return function(name, test)
    if not is_hopper then
      return it(name, function() pending "the device is no H100 or H200" end)
    end
    it(name, function()
      A.seed(1)
      test()
    end)
  end
end

-- Whole numbers, whose products and sums are exact.
function M.draw(shape, type) return A.integers(shape, -2, 3, "int"):astype(type):eval() end

function M.assert_exact(expected, found)
  assert.same(expected.shape, found.shape)
  assert.equal(0, expected:astype(found.type):ne(found):sum())
end

-- Gives the kernel's launches.
function M.count(kernel, ...)
  local all = { ... }
  return launches(function() A.eval(table.unpack(all)) end)[kernel]
end

return M
