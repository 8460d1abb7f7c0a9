local cl = require "clcore"
local host = require "spec.support.host"
local json = require "dkjson"
local sources = require "spec.support.sources"
local support = require "spec.support"

describe("the clcore command", function()
  local lua, quote = support.lua, support.quote
  local folder

  local read = sources.read
  local function write(name, text) return sources.write(folder .. "/" .. name, text) end

  -- `words` may also hold `env` and `input`. Returns the status, the output and the error output.
  local function clcore(words)
    local command = { words.env or "", quote(lua), "bin/clcore" }
    for _, word in ipairs(words) do
      table.insert(command, quote(word))
    end
    local input, out, err = write("in", words.input or ""), folder .. "/out", folder .. "/err"
    table.insert(command, ("<%s >%s 2>%s"):format(quote(input), quote(out), quote(err)))
    local _, _, status = host.execute(table.concat(command, " "))
    return status, read(out):gsub("\r\n", "\n"), (read(err):gsub("\r\n", "\n"))
  end

  local function assert_has(part, text) assert.matches(part, text, 1, true) end

  local fill = [=[
    local ctx = require("clcore").context()
    local buffer = ctx:buffer("int", 8)
    local source = "kernel void number(global int *a) { a[get_global_id(0)] = get_global_id(0); }"
    ctx:kernel(source)(8, buffer)
    print(buffer:read()[8], ...)
  ]=]

  setup(function()
    local process <close> = assert(host.popen [[mktemp -d --suffix=" it's"]])
    folder = process:read "l"
  end)

  teardown(function() host.execute("rm -r " .. quote(folder)) end)

  it("gives its version and its usage", function()
    assert.same({ 0, "clcore " .. cl.version .. "\n", "" }, { clcore { "--version" } })
    local status, out = clcore { "--help" }
    assert.equal(0, status)
    assert_has("clcore check FILE", out)
  end)

  for message, words in pairs {
    ["unknown option --nope"] = { "--nope" },
    ["devices takes no arguments"] = { "devices", "gpu" },
    ["profile needs a script"] = { "profile" },
    ["--trace needs a file"] = { "profile", "a.lua", "--trace" },
    ["check needs a script"] = { "check" },
  } do
    it("refuses `" .. table.concat(words, " ") .. "`", function()
      local status, out, err = clcore(words)
      assert.same({ 2, "" }, { status, out })
      assert_has(message, err)
    end)
  end

  describe("with a file", function()
    it("passes the arguments as lua does", function()
      local path = write("args.lua", "#!/bin/lua\nprint(arg[0], #arg, ...)")
      local expected = path .. "\t3\ta b\t--help\t$HOME\n"
      assert.same({ 0, expected, "" }, { clcore { path, "a b", "--help", "$HOME" } })
    end)

    it(
      "exits with the script's status",
      function() assert.equal(7, (clcore { write("exit.lua", "os.exit(7)") })) end
    )

    it("prints an error with the script's traceback alone", function()
      local status, _, err = clcore { write("bad.lua", "local function f() error 'oops' end\nf()") }
      assert.equal(1, status)
      assert_has("bad.lua:1: oops", err)
      assert_has("bad.lua:2: in main chunk", err)
      assert.not_matches("bin/clcore", err)
    end)

    it("names a file that is not there", function()
      local status, _, err = clcore { "absent.lua" }
      assert.equal(1, status)
      assert_has("cannot open absent.lua", err)
    end)
  end)

  it("opens a REPL that has cl and A, and outlives a mistake", function()
    local input = 'cl.sizeof "flaot"\n"size " .. cl.sizeof "float4"\n"length " .. #A.range(5)\n'
    local status, out, err = clcore { input = input }
    assert.equal(0, status)
    assert_has("flaot", err)
    assert_has("size 16\n", out)
    assert_has("length 5\n", out)
  end)

  it("shows what is in a plain table at the prompt", function()
    local lines = {
      'cl.host("int2", { { 1, 2 }, { 3, 4 } }):read()',
      'cl.host("int", 103):read()',
      "t = { name = 'x' } t.t = t",
      "t",
      "cl.devices()",
    }
    local _, out = clcore { input = table.concat(lines, "\n") .. "\n" }
    assert_has("{ { 1, 2 }, { 3, 4 } }\n", out)
    assert_has(" 0, 0, ... 3 more }\n", out)
    assert_has('{ name = "x", t = { ... } }', out)
    assert_has(tostring(cl.devices()[1]), out)
  end)

  describe("devices", function()
    it("lists every device and marks the default", function()
      local status, out = clcore { "devices" }
      assert.equal(0, status)
      for _, device in ipairs(cl.devices {}) do
        assert_has(device.index .. "  " .. device.name, out)
      end
      assert_has("\n*  " .. cl.context().device.index .. "  ", out)
      assert.equal(1, select(2, out:gsub("\n%*", "")))
    end)

    it("says so when CLCORE_DEVICE matches none of them", function()
      local _, out, err = clcore { "devices", env = "CLCORE_DEVICE=nonesuch" }
      assert_has(cl.devices({})[1].name, out)
      assert_has("CLCORE_DEVICE=nonesuch", err)
    end)

    it("says what to install when there is no driver", function()
      local env = "OCL_ICD_FILENAMES= OCL_ICD_VENDORS=" .. quote(folder)
      local status, _, err = clcore { "devices", env = env }
      assert.equal(1, status)
      assert_has("install", err)
    end)
  end)

  describe("profile", function()
    it("prints the script's output, then the report, and writes the trace", function()
      local trace = folder .. "/trace.json"
      local status, out = clcore { "profile", write("fill.lua", fill), "--trace", trace, "word" }
      assert.equal(0, status)
      assert.matches("^7\tword\n.*number", out)
      assert_has('"name":"number"', json.encode((assert(json.decode(read(trace))))))
    end)

    it("names a Lua function by its file and line, and gives the line of its launch", function()
      local script = [[
        local ctx = require("clcore").context()
        local number = ctx:kernel(function(i, a) a[i] = i end)
        number(8, ctx:buffer("int", 8))
      ]]
      local status, out = clcore { "profile", write("count.lua", script) }
      assert.equal(0, status)
      assert.matches("\ncount_lua_2 +kernel[^\n]*count%.lua:3\n", out)
    end)

    it("reports on a script that calls os.exit", function()
      local status, out, err = clcore { "profile", write("exit.lua", fill .. "os.exit(3)") }
      assert.same({ 3, "" }, { status, err })
      assert_has("number", out)
    end)

    it("reports on a script that fails", function()
      local status, out, err = clcore { "profile", write("bad.lua", fill .. "error 'oops'") }
      assert.equal(1, status)
      assert_has("number", out)
      assert_has("oops", err)
    end)
  end)

  it("check says what to install when Oclgrind is missing", function()
    local env = ('ln -sf "$(command -v %s)" %s; PATH=%s'):format(
      quote(lua),
      quote(folder),
      quote(folder)
    )
    local status, _, err = clcore { "check", "a.lua", env = env }
    assert.equal(1, status)
    assert_has(host.is_wine and "does not run on Windows" or "install the package oclgrind", err)
  end)

  describe("check", function()
    local function check(...)
      if host.is_wine then pending "Wine has no Oclgrind" end
      if not host.execute "command -v oclgrind >/dev/null" then
        pending "the Oclgrind device is not installed"
      end
      return clcore { "check", ... }
    end

    it("passes a sound script, with its arguments and output", function()
      local result = { check(write("fill.lua", fill), "it's") }
      assert.same({ 0, "7\tit's\n", "clcore: no faults found\n" }, result)
    end)

    it("finds an out-of-bounds write, at its line of the Lua file", function()
      local path = write(
        "past.lua",
        [=[
        local cl = require "clcore"
        local ctx = cl.context()
        local shift = ctx:kernel [[
          kernel void shift(global int *a) {
            a[get_global_id(0) + 3] = 1;
          }]]
        shift(8, ctx:buffer("int", 8))
        ctx:default_queue():finish()
        cl.context():buffer("int", 1):read()
      ]=]
      )
      local status, _, err = check(path)
      assert.equal(1, status)
      assert_has(path .. ":5:", err)
      assert_has("shift: invalid write of size 4 in global memory", err)
      assert_has("(3 times)\nclcore: 1 fault found\n", err)
    end)

    it("finds a race, at both its lines of the .cl file", function()
      local source = write(
        "race.cl",
        [[
        kernel void flip(global int *a, local int *t) {
          int i = get_local_id(0);
          t[i] = a[i];
          a[i] = t[3 - i];
        }]]
      )
      local script = [[
        local ctx = require("clcore").context()
        local a = ctx:buffer("int", 4)
        ctx:kernel { file = ... }({ 4, group = { 4 } }, a, 4)
      ]]
      local status, _, err = check(write("race.lua", script), source)
      assert.equal(1, status)
      assert_has("flip: read-write data race in local memory", err)
      assert_has(source .. ":3:", err)
      assert_has(source .. ":4:", err)
    end)

    it("finds a race in a Lua function, once, at both its lines and with no columns", function()
      local script = [[
        local ctx, device = require("clcore").context(), require "clcore.device"
        local a = ctx:buffer("int", 4)
        ctx:kernel(function(i)
          local t = device.shared("int", 4)
          t[i] = a[i]
          a[i] = t[5 - i]
        end) { 4, group = 4 }
        a:read()
      ]]
      local status, _, err = check(write("flip.lua", script))
      assert.equal(1, status)
      assert_has("flip_lua_3: read-write data race in local memory", err)
      assert.matches("flip%.lua:5[:,] ", err)
      assert.matches("flip%.lua:6[:,] ", err)
      assert_has("clcore: 1 fault found\n", err)
    end)

    it("fails when the script does", function()
      local status, _, err = check(write("bad.lua", "error 'oops'"))
      assert.equal(1, status)
      assert_has("oops", err)
    end)
  end)
end)
