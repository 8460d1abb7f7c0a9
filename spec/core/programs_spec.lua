local lfs = require "lfs"

describe("the core's C test #threads", function()
  local build = os.getenv "CLCORE_BUILD" or "build"
  for file in lfs.dir "spec/core" do
    local name = file:match "^(.*_test)%.c$"
    if name then
      it(name .. " passes", function()
        local process = assert(io.popen(("'%s/%s' 2>&1"):format(build, name)))
        local output = process:read "a"
        local passed, how, code = process:close()
        assert(passed, ("%s %d\n%s"):format(how, code, output))
      end)
    end
  end
end)
