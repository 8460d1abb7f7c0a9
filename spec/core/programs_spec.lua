local lfs = require "lfs"
local support = require "spec.support"

describe("the core's C test #threads", function()
  for file in lfs.dir "spec/core" do
    local name = file:match "^(.*_test)%.c$"
    if name then
      it(name .. " passes", function()
        local output, status = support.shell(support.program(name))
        assert.equal(0, status, output)
      end)
    end
  end
end)
