local A = require "clcore.array"
local child = require "spec.support.child"
local library = require "spec.support.library"
local support = require "spec.support"

describe("A.fft", function()
  it("agrees with NumPy", function() library.agrees "transforms" end)

  it("agrees with NumPy on long and prime lengths", function() library.agrees "long_transforms" end)

  it("lets other tasks run while it plans, and keeps the plan #threads #kernels", function()
    -- With its kernel in the cache, a plan could be ready before the task starts to wait.
    local output = child.run [[
      local shim, cl, A = require "shim", require "clcore", require "clcore.array"
      local x = A.array { 1.0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }
      shim.hold_builds(true)
      for _ = 1, 2 do
        local other_ran = false
        cl.run(function()
          cl.spawn(function()
            local z = A.fft.fft(x)
            print(other_ran, math.abs(z[7].re - 1) < 1e-5)
          end)
          cl.spawn(function()
            other_ran = true
            shim.hold_builds(false)
          end)
        end)
      end]]
    assert.equal("true\ttrue\nfalse\ttrue\n", output)
  end)

  it("keeps its passes in order on a queue that is out of order", function()
    local script = [[
      local cl, A = require "clcore", require "clcore.array"
      local x = A.random { 256, 192 }
      local expected = A.fft.fft2(x):eval()
      if cl.default().device.queue_properties.out_of_order_exec_mode_enable then
        cl.default():set_default_queue(cl.default():queue { out_of_order = true })
      end
      for _ = 1, %d do
        assert(A.fft.fft2(x):eq(expected):all())
      end
      print "same"]]
    -- A race needs many tries, but the simulator orders its commands in the same way each time.
    local output = child.run(script:format(support.simulated() and 1 or 20))
    assert.equal("same\n", output)
  end)

  it("refuses what it cannot transform", function()
    support.raises("cannot transform 0 points", A.fft.fft, A.zeros(0))
    support.raises("at least one axis", A.fft.fft, 1)
    support.raises("needs real numbers", A.fft.rfft, A.zeros(4, "cfloat"))
    support.raises("norm must be one of", A.fft.fft, { 1, 2 }, { norm = "none" })
    support.raises("cannot transform 2 axes", A.fft.fft2, { 1, 2 })
  end)
end)
