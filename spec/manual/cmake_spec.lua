local sources = require "spec.support.sources"
local support = require "spec.support"

describe("CMake", function()
  for _, place in ipairs { "include", "include/lua", "include/lua5.5" } do
    it("finds Lua 5.5's headers in " .. place, function()
      local prefix <close> = sources.folder()
      prefix:write(place .. "/lua.h", "#define LUA_VERSION_MINOR_N\t5\n")
      local script = prefix:write(
        "find.cmake",
        'include(cmake/lua.cmake)\nmessage("${lua_version} ${LUA_INCDIR}")\n'
      )
      local command = ("cmake -DCMAKE_PREFIX_PATH=%s -P %s"):format(prefix.path, script)
      assert.equal(("5.5 %s/%s\n"):format(prefix.path, place), (support.shell(command)))
    end)
  end
end)
