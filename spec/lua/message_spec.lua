-- Errors that have to say what to do.
local A = require "clcore.array"
local cl = require "clcore"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises = support.raises

local ctx = cl.default()

describe("an error points the way", function()
  it("from a buffer or an array of the wrong type", function()
    local bytes = ctx:kernel "kernel void bytes(global uchar *x) {}"
    raises("buf:as(type)", bytes, 1, ctx:buffer("float", 1))
    raises("a:astype(type)", bytes, 1, A.zeros(1))
  end)

  it("from a file of another format", function()
    local folder <close> = sources.folder()
    folder:write("x.gif", "GIF89a")
    local message = raises(".png", A.load, folder.path .. "/x.gif")
    assert.matches(".npy", message, 1, true)
  end)

  it("from a write to what a mask picked, which is no view", function()
    local a = A.array { 1, 2 }
    local message = raises(":copy()", function() a[a:gt(1)][1] = 0 end)
    assert.not_matches("view", message)
  end)

  it("from NumPy's names", function()
    local a = A.zeros(1)
    raises("a.type", function() return a.dtype end)
    raises("a.count", function() return a.size end)
    assert.is_nil(a.anything_else)
  end)

  it("from a Rusticl that is not enabled", function()
    if ctx.device.platform.name ~= "rusticl" then return pending "the driver is not Rusticl" end
    local output = support.script('require("clcore").context()', { RUSTICL_ENABLE = "" })
    assert.matches("RUSTICL_ENABLE", output)
  end)
end)
