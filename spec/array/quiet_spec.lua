-- A compiler prints the count of its errors itself, so a build that is tried again would show.
local child = require "spec.support.child"

describe("the arrays' own kernels", function()
  it("build without a word on stderr", function()
    local script = [[
      local A, cl = require "clcore.array", require "clcore"
      local type = cl.default().device.extensions.cl_khr_fp64 and "double" or "float"
      print(#A.random(4, type):totable(), #A.normal(4, type):totable())]]
    assert.equal("4\t4\n", child.run(script, { CLCORE_CACHE = "off" }))
  end)

  it("do so for attention too #kernels", function()
    local script = [[
      local q = require("clcore.array").ones { 1, 16, 8 }
      print(require("clcore.nn").attention(q, q, q, { causal = true }):totable()[1][16][8])]]
    assert.equal("1.0\n", child.run(script, { CLCORE_HOST_ELEMENTS = "0" }))
  end)
end)
