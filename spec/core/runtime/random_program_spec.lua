local child = require "spec.support.child"

describe("a random program", function()
  for seed, role in ipairs { "real", "NVIDIA" } do
    it("gives right results or errors, and leaks nothing, with the driver as " .. role, function()
      local output = child.program("random_program", seed, 8000, role)
      local calls, refused, nested, compared =
        output:match "(%d+) calls, (%d+) refused, (%d+) nested, (%d+) reads compared"
      assert.is_true(tonumber(calls) >= 8000)
      -- A program whose calls nearly all fail, or all succeed, would prove little.
      assert.near(0.4, refused / calls, 0.25)
      assert.is_true(tonumber(nested) > 100 and tonumber(compared) > 100)
    end)
  end
end)
