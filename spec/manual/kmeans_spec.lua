local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local sources = require "spec.support.sources"
local support = require "spec.support"

describe("the k-means example", function()
  it("finds the blobs, and draws them", function()
    local folder <close> = sources.folder()
    local path, count = folder.path .. "/clusters.png", helpers.size(5000, 150)
    local output = support.example("kmeans", count, path)
    assert.is_true(tonumber(output:match "has one within ([%d.]+)") < 0.02)
    local picture = A.load(path)
    assert.same({ 512, 512, 3 }, picture.shape)
    assert.is_true(picture:any(3):sum() > count / 2)
  end)
end)
