local support = require "spec.support"

describe("the example that splits a job", function()
  it("gives every device some pieces, and counts the primes", function()
    -- PoCL then shows two devices; other drivers ignore the variable.
    local variables = { POCL_DEVICES = "pthread pthread" }
    local devices = support.script('print(#require("clcore").devices())', variables)
    local output, status = support.script('arg = { "2000" } dofile "examples/split.lua"', variables)
    assert.equal(0, status, output)
    assert.equal(tonumber(devices), select(2, output:gsub("counted [1-9]%d* pieces", "")))
    assert.matches("\n303 primes below 2000; Lua agrees\n", output)
  end)
end)
