local A = require "clcore.array"
local cl = require "clcore"
local library = require "spec.support.library"
local support = require "spec.support"

describe("A.fft", function()
  it("agrees with NumPy", function() library.agrees "transforms" end)

  it("agrees with NumPy on long and prime lengths", function() library.agrees "long_transforms" end)

  it("lets other tasks run while it plans, and keeps the plan #threads", function()
    local x, turns = A.array { 1.0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }, {}
    for i = 1, 2 do
      cl.run(function()
        local other_ran = false
        local task = cl.spawn(function()
          local z = A.fft.fft(x)
          turns[i] = other_ran
          assert.near(1, z[7].re, 1e-5)
        end)
        cl.spawn(function() other_ran = true end)
        task:wait()
      end)
    end
    assert.same({ true, false }, turns)
  end)

  it("refuses what it cannot transform", function()
    support.raises("cannot transform 0 points", A.fft.fft, A.zeros(0))
    support.raises("at least one axis", A.fft.fft, 1)
    support.raises("needs real numbers", A.fft.rfft, A.zeros(4, "cfloat"))
    support.raises("norm must be one of", A.fft.fft, { 1, 2 }, { norm = "none" })
    support.raises("cannot transform 2 axes", A.fft.fft2, { 1, 2 })
  end)
end)
