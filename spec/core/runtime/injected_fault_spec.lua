local child = require "spec.support.child"

-- spec/support/inject.lua fails at the first fault that is mishandled.
local function survives(fault, role, scenes)
  local output = child.program("inject", fault, role, scenes)
  for scene in scenes:gmatch "%S+" do
    local faults, raised = output:match(scene .. ": (%d+) faults, (%d+) raised")
    assert.is_true(tonumber(faults) > 0, scene)
    assert.is_true(tonumber(raised) > 0 or fault == "memory", scene)
  end
end

local memory = "buffers host_memory rectangles images optional_memory"
local work = "devices events other_code tasks profile"

describe(
  "when any one OpenCL call fails, a script raises or is right, and nothing leaks:",
  function()
    it("starting", function() survives("driver", "real", "start") end)
    it("memory", function() survives("driver", "real", memory) end)
    it("queues, events and tasks", function() survives("driver", "real", work) end)
    it("kernels", function() survives("driver", "real", "kernels") end)
    it("arrays", function() survives("driver", "real", "arrays") end)
    it("for want of memory", function() survives("memory", "real", memory .. " events") end)
    it("on NVIDIA's paths", function() survives("driver", "NVIDIA", memory .. " events") end)
  end
)

describe(
  "when any one allocation of Lua's fails, a script raises or is right, and nothing leaks:",
  function()
    it("memory", function() survives("lua", "real", memory) end)
    it("queues, events and tasks", function() survives("lua", "real", work) end)
    it("kernels and arrays", function() survives("lua", "real", "kernels binaries arrays") end)
  end
)
