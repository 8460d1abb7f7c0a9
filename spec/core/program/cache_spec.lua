-- The cache follows the environment, so each build here is made by a process of its own.
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"
local quote, shell = support.quote, support.shell

local script = [[
  local ctx = require("clcore").context()
  local folder, how = ...
  local options = load("return " .. (how or "{}"))()
  local function try()
    local program = ctx:program({ file = folder .. "/k.cl" }, options)
    local out = ctx:buffer("int", 1)
    program.kernels.k(1, out, 0)
    io.write(out:read()[1], program.cached and " cached" or " fresh")
  end
  try()
  if os.getenv "TWICE" then io.write ", "; try() end
  if os.getenv "QUIT" then os.exit(0) end
]]

describe("the disk cache", function()
  local folder, cache
  before_each(function()
    folder = sources.folder()
    cache = folder.path .. "/cache/of mine"
    folder:write("build.lua", script)
    folder:write("value.h", "#define VALUE 1")
    folder:write(
      "k.cl",
      [[
      #include "value.h"
      #ifndef MORE
      #define MORE 0
      #endif
      kernel void k(global int *out, int zero) { *out = VALUE + MORE + zero; }]]
    )
  end)
  after_each(function() local _ <close> = folder end)

  -- The drivers' own caches stay where they are, whatever HOME is.
  local pocl_cache = os.getenv "POCL_CACHE_DIR" or shell "printf %s ~/.cache/pocl/kcache"

  local function command(environment, options)
    return ("env %s POCL_CACHE_DIR=%s %s %s/build.lua %s %s"):format(
      environment or "CLCORE_CACHE=" .. quote(cache),
      quote(pocl_cache),
      support.lua,
      folder.path,
      folder.path,
      quote(options or "{}")
    )
  end

  local function build(environment, options)
    local output, status = shell(command(environment, options))
    assert.equal(0, status, output)
    return output
  end

  local function entries(path)
    local list = {}
    for name in shell("find " .. quote(path or cache) .. " -name '*.clcore*'"):gmatch "[^\n]+" do
      list[#list + 1] = name
    end
    return list
  end

  it("keeps a short script's build, for this user alone", function()
    assert.equal("1 fresh", build("QUIT=1 CLCORE_CACHE=" .. quote(cache)))
    assert.equal("1 cached", build())
    if host.lacks.modes then return pending(host.lacks.modes) end
    assert.equal("700\n600\n", (shell("stat -c %a " .. quote(cache) .. " " .. quote(entries()[1]))))
    host.execute("chmod a+w " .. quote(entries()[1]))
    assert.equal("1 fresh, 1 cached", build("TWICE=1 CLCORE_CACHE=" .. quote(cache)))
  end)

  it("compiles nothing for itself while the script may still launch #threads #kernels", function()
    -- On PoCL that would hold up the launch. Here it would fail, and leave no entry.
    local pausing = [[
      local shim, cl, A = require "shim", require "clcore", require "clcore.array"
      cl.default():program "kernel void k(global int *x) { *x = 1; }"
      A.range(3):totable()
      shim.refuse_builds(true)
      cl.sleep(1.3)
      require("embedder").threads(1, 'require("clcore").context():buffer("int", 1):read()')
      shim.refuse_builds(false)]]
    assert.same({ "", 0 }, { support.script(pausing, { CLCORE_CACHE = cache }) })
    assert.equal(2, #entries())
  end)

  it("keeps no dropped context alive until it has saved its builds", function()
    local dropping = [[
      local shim, cl = require "shim", require "clcore"
      cl.context():program "kernel void k(global int *x) { *x = 1; }"
      local deadline = cl.clock() + 30
      repeat
        collectgarbage()
        cl.sleep(0.01)
      until shim.held() == "" or cl.clock() > deadline
      io.write(shim.held())]]
    assert.same({ "", 0 }, { support.script(dropping, { CLCORE_CACHE = cache }) })
    assert.equal(1, #entries())
  end)

  it("follows a header, a define and an option", function()
    build()
    folder:write("value.h", "#define VALUE 2")
    assert.equal("2 fresh", build())
    assert.equal("12 fresh", build(nil, "{ defines = { MORE = 10 } }"))
    assert.equal("22 fresh", build(nil, "{ options = '-DMORE=20' }"))
    assert.equal(4, #entries())
  end)

  it("follows what the device says it can do", function()
    folder:write("value.h", "#ifdef cl_khr_fp64\n#define VALUE 64\n#else\n#define VALUE 32\n#endif")
    local environment = "CLCORE_CACHE=" .. quote(cache)
    local without = quote [[require("shim").play "no double"]]
    assert.equal("32 fresh", build(environment .. " LUA_INIT=" .. without))
    assert.equal("64 fresh", build(environment .. " RUSTICL_FEATURES=fp64"))
  end)

  it("builds afresh over a damaged entry, and mends it", function()
    build()
    local path = entries()[1]
    local whole = sources.read(path)
    for _, damaged in ipairs {
      whole:sub(1, -100),
      whole:sub(1, -100) .. ("x"):rep(99),
      (whole:gsub("VALUE 1", "VALUE 3", 1)), -- another key with this name
    } do
      sources.write(path, damaged)
      assert.equal("1 fresh", build())
    end
    assert.equal("1 cached", build())
  end)

  it("writes nothing when it is off", function()
    local home = "-u XDG_CACHE_HOME HOME=" .. folder.path
    assert.equal("1 fresh", build(home .. " CLCORE_CACHE=off"))
    assert.equal("1 fresh", build(nil, "{ cache = false }"))
    assert.same({}, entries(folder.path))
    assert.is_nil(io.open(cache))
  end)

  it("lives under XDG_CACHE_HOME, or else HOME; on Windows, under LOCALAPPDATA", function()
    if host.is_wine then
      local place = "%s/drive_c/users/%s/AppData/Local/clcore"
      place = place:format(shell "printf %s $WINEPREFIX", os.getenv "USERNAME")
      host.execute("rm -rf " .. quote(place))
      build "-u CLCORE_CACHE"
      assert.equal(1, #entries(place))
      return
    end
    build("-u CLCORE_CACHE XDG_CACHE_HOME=" .. folder.path .. "/xdg")
    assert.equal(1, #entries(folder.path .. "/xdg/clcore"))
    build("-u CLCORE_CACHE -u XDG_CACHE_HOME HOME=" .. folder.path)
    assert.equal(1, #entries(folder.path .. "/.cache/clcore"))
  end)

  it("is done without where it cannot be written", function()
    if not host.is_wine then
      assert.equal("1 fresh", build "-u CLCORE_CACHE -u XDG_CACHE_HOME -u HOME")
    end
    assert.equal("1 fresh", build("CLCORE_CACHE=" .. folder.path .. "/k.cl/cache"))
  end)

  it("serves eight processes at once", function()
    local outputs = shell("(" .. (command() .. " & "):rep(8) .. "wait) | cat")
    assert.equal(("1 "):rep(8), (outputs:gsub("%a", "")))
    assert.equal(1, #entries())
    assert.equal("1 cached", build())
  end)

  local function old(name, size, days)
    local path = quote(cache .. "/" .. name)
    host.execute(("truncate -s %s %s && touch -d '-%d days' %s"):format(size, path, days, path))
  end

  it("leaves room for more entries when it is full", function()
    local fill = "mkdir -p %s && cd %s && seq -f %%016g.clcore 4096 | xargs touch -d yesterday"
    host.execute(fill:format(quote(cache), quote(cache)))
    assert.equal("1 fresh", build())
    assert.equal(4096 - 256, #entries())
    assert.equal("1 cached", build())
  end)

  it("stays within its size while one process keeps building", function()
    host.execute("mkdir -p " .. quote(cache))
    old("0000000000000001.clcore", "230M", 1)
    -- An entry holds its source, so these three take the cache past 256 MiB.
    local builds = [[
      local ctx, comment = require("clcore").context(), ("x"):rep(9 << 20)
      for i = 1, 3 do
        ctx:program(("kernel void k(global int *x) { *x = %d; } // %s"):format(i, comment))
      end]]
    assert.same({ "", 0 }, { support.script(builds, { CLCORE_CACHE = cache }) })
    assert.equal(3, #entries())
    assert.not_matches("0000000000000001", table.concat(entries()))
  end)

  it("drops what was used longest ago, and only what is its own", function()
    host.execute("mkdir -p " .. quote(cache))
    old("0000000000000001.clcore", "200M", 1)
    old("0000000000000002.clcore", "200M", 2)
    old("0000000000000003.clcore.tmp", "1", 3) -- from a process that was killed
    old("notes.txt", "300M", 4)
    assert.equal("1 fresh", build())
    local left = shell("ls " .. quote(cache))
    assert.matches("^0+1%.clcore\n%x+%.clcore\nnotes%.txt\n$", left)
  end)
end)
