local A = require "clcore.array"
local sources = require "spec.support.sources"
local support = require "spec.support"

describe("the example", function()
  it("spectrum finds both tones, and draws them", function()
    local folder <close> = sources.folder()
    local output = support.example("spectrum", folder.path .. "/s.png", 1024)
    assert.matches("^50 Hz, amplitude [01]%.%d\n120 Hz, amplitude 0%.[456]\n", output)
    assert.same({ 750, 1200, 3 }, A.load(folder.path .. "/s.png").shape)
  end)

  it("fit finds half of gravity in its table", function()
    local folder <close> = sources.folder()
    local output = support.example("fit", "examples/fit.csv", folder.path .. "/f.svg")
    assert.near(-4.905, tonumber(output:match "time%^2: (%S+)"), 0.1)
    local picture <close> = assert(io.open(folder.path .. "/f.svg"))
    assert.matches("fitted", picture:read "a")
  end)

  it("pendulum recovers its length and friction", function()
    local folder <close> = sources.folder()
    local output = support.example("pendulum", folder.path .. "/p.svg")
    assert.near(1.3, tonumber(output:match "length ([%d.]+)"), 0.03)
    assert.near(0.4, tonumber(output:match "friction ([%d.]+)"), 0.03)
    assert.matches("fitted", sources.read(folder.path .. "/p.svg"))
  end)

  it("sharpen makes an edge overshoot, and leaves what is flat", function()
    local folder <close> = sources.folder()
    local source, result = folder.path .. "/edge.jpg", folder.path .. "/sharp.png"
    A.where(A.range(32):le(16), 100, 150):astype("uchar"):tile({ 8, 1 }):save(source)
    support.example("sharpen", source, result)
    local row = A.load(result)[2]:totable()
    assert.equal(16, #row)
    assert.near(100, row[1], 1)
    assert.is_true(row[8] < 85 and row[9] > 165)
  end)
end)
