-- Paths as users of each system write them.
local A = require "clcore.array"
local cl = require "clcore"
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"

local ctx = cl.default()

local function on_windows(path) return "Z:" .. path:gsub("/", "\\") end

-- Each is a folder's name on the host, and how a script spells a path that has it.
local spellings = {
  ["spaces and letters of any script"] = { "Zoë's données 数据", tostring },
  ["more than 260 characters"] = { ("long name "):rep(15) .. "a/" .. ("b"):rep(150), tostring },
}
if host.is_wine then
  spellings["a drive letter and backslashes"] = { "Zoë's données 数据", on_windows }
  spellings["both kinds of slash"] =
    { "a b", function(path) return (on_windows(path):gsub("\\", "/", 2)) end }
  spellings["the ANSI code page, as in Lua's arg"] =
    { "Zoë", function(path) return (on_windows(path):gsub("ë", "\xEB")) end }
end

for name, spelling in pairs(spellings) do
  describe("a path with " .. name, function()
    local scratch
    before_each(function() scratch = sources.folder() end)
    after_each(function() local _ <close> = scratch end)

    local function path(file)
      return spelling[2](("%s/%s/%s"):format(scratch.path, spelling[1], file))
    end

    local function write(file, text)
      local plain = scratch:write("plain", text)
      local target = ("%s/%s/%s"):format(scratch.path, spelling[1], file)
      local command = "mkdir -p %s && mv %s %s"
      assert(
        host.execute(command:format(host.quote(target:match ".*/"), plain, host.quote(target)))
      )
    end

    local function listing(folder)
      local whole = ("%s/%s/%s"):format(scratch.path, spelling[1], folder)
      return (support.shell("ls " .. host.quote(whole)))
    end

    it("names a source, its headers and their folders", function()
      write(
        "src/k.cl",
        '#include "größe.h"\n#include <far.h>\nkernel void k(global int *x) { *x = A + B; }'
      )
      write("src/größe.h", '#include "../parts/a.h"')
      write("parts/a.h", "#define A 40")
      write("far away/far.h", "#define B 2")
      local kernel = ctx:kernel({ file = path "src/k.cl" }, { include = { path "far away" } })
      assert.equal(42, sources.result(ctx, kernel))
      write("whole.h", "#define C 7")
      local text = '#include "%s"\nkernel void k(global int *x) { *x = C; }'
      assert.equal(7, sources.result(ctx, ctx:kernel(text:format(path "whole.h"))))
    end)

    it("names data files, which replace old ones and leave no others", function()
      write("data/a.npy", "old")
      local a = A.array({ { 1, 2 }, { 3, 250 } }, "uchar")
      for _, file in ipairs { "a.csv", "a.npy", "a.png" } do
        a:save(path("data/" .. file))
        assert.same(a:totable(), A.load(path("data/" .. file)):reshape({ 2, 2 }):totable())
      end
      A.save(path "data/a.npz", { a = a })
      assert.same(a:totable(), A.load(path "data/a.npz").a:totable())
      a:save(path "data/a.jpg")
      assert.equal(2, #A.load(path "data/a.jpg"))
      assert.equal("a.csv\na.jpg\na.npy\na.npz\na.png\n", listing "data")
      support.raises("No such file", A.load, path "data/none.npy")
    end)

    it("names the cache", function()
      local script = [[
        local ctx = require("clcore").context()
        local program = ctx:program "kernel void k(global int *x) { *x = 1; }"
        io.write(tostring(program.cached))]]
      -- A variable is in no code page.
      local variables = { CLCORE_CACHE = path("my/cache"):gsub("\xEB", "ë") }
      assert.equal("false", (support.script(script, variables)))
      assert.equal("true", (support.script(script, variables)))
      assert.matches("^%x+%.clcore\n$", listing "my/cache")
    end)
  end)
end

describe("a header that a macro names", function()
  it("is found beside a source that has the system's kind of path, and is followed", function()
    local folder <close> = sources.folder()
    local main = folder:write(
      "données/k.cl",
      '#define H "h.h"\n#include H\nkernel void k(global int *x) { *x = V; }'
    )
    for value = 1, 2 do
      folder:write("données/h.h", "#define V " .. value)
      local kernel = ctx:kernel { file = host.is_wine and on_windows(main) or main }
      assert.equal(value, sources.result(ctx, kernel))
    end
  end)
end)
