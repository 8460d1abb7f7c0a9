local cl = require "clcore"
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises, result = sources.raises, sources.result

local ctx = cl.context()

local two = sources.add .. "kernel void seven(global int *out) { *out = 7; }"

describe("a program", function()
  local program
  setup(function() program = ctx:program(two) end)

  it("gives its kernels by name", function()
    local x = ctx:buffer("float", { 1, 2 })
    program.kernels.add(2, 0.5, x)
    assert.same({ 1.5, 2.5 }, x:read())
    assert.equal(7, result(ctx, program:kernel "seven"))
    assert.equal(program.kernels.add, program.kernels.add)
    local names = {}
    for name, kernel in pairs(program.kernels) do
      names[name] = kernel.name
    end
    assert.same({ add = "add", seven = "seven" }, names)
    assert.equal(ctx, program.context)
  end)

  it("makes a released kernel again", function()
    program.kernels.seven:release()
    assert.equal(7, result(ctx, program.kernels.seven))
  end)

  it("lists its kernels for a misspelt name", function()
    raises(function() return program.kernels.ad end, "no kernel 'ad'", "add", "seven")
    raises(function() program:kernel "sevn" end, "no kernel 'sevn'", "add", "seven")
  end)

  it("keeps names that a driver has for its own functions", function()
    local source = "kernel void step(global int *out, int length) { *out = length; }"
    for _ = 1, 2 do -- and from the cache
      local step, out = ctx:program(source).kernels.step, ctx:buffer("int", 1)
      step(1, out, 3)
      assert.same({ "step", "length", 3 }, { step.name, step.args[2].name, out:read()[1] })
    end
  end)

  it("may have a kernel with no parameters", function()
    local source = [[
      typedef int number;
      kernel void idle(void) {}
      kernel void seven(global number *out) { *out = 7; }]]
    for _ = 1, 2 do -- and from the cache
      local kernels = ctx:program(source).kernels
      assert.same({}, kernels.idle.args)
      kernels.idle(1)
      assert.equal(7, result(ctx, kernels.seven))
      raises(function() kernels.seven(1, ctx:buffer("float", 1)) end, "argument 1")
    end
  end)

  it("describes itself", function()
    assert.matches("^program<%a+, %a+> on ", tostring(program))
    assert.is_string(program.log)
  end)

  it("leaves its kernels working when it is released", function()
    local other = ctx:program(two)
    local seven = other.kernels.seven
    other:release()
    assert.equal(7, result(ctx, seven))
    raises(function() return other.kernels end, "released")
  end)

  it("is the value of a build's event", function()
    local event = ctx:build(two)
    assert.equal(7, result(ctx, event:wait().kernels.seven))
    assert.equal(event:wait(), event:wait())
  end)

  it("builds while other tasks run", function()
    -- A source that a driver has in its own cache may be built before the first turn ends.
    local turns, built, unseen =
      0, nil, ("%s constant int n = %d;"):format(two, math.random(1 << 30))
    cl.run(function()
      cl.spawn(function() built = ctx:program(unseen, { cache = false }) end)
      while not built do
        turns = turns + 1
        cl.sleep(0.001)
      end
    end)
    assert.is_true(turns > 1)
  end)

  it("gives ctx:kernel its only kernel, or the one that is named", function()
    assert.equal("seven", ctx:kernel(two, { name = "seven" }).name)
    raises(function() ctx:kernel(two) end, "several kernels", "add", "seven")
    raises(function() ctx:kernel "int f(void) { return 1; }" end, "no kernels")
  end)

  it("leaves to the driver an option of its own that has a separate value", function()
    for i, options in ipairs { "-idirafter .", "-cl-nv-arch sm_50", "-theirs 1" } do
      local built, problem = pcall(ctx.program, ctx, two, { options = options })
      -- Oclgrind would crash on the value of an option that it does not know.
      local ending = i > 1 and support.simulated() and "is no option" or "CL_[A-Z_]+$"
      assert(built or problem:find(ending), problem)
    end
    ctx:program(two, { options = "-D X" })
    for _, options in ipairs { "-DX 1", "-D X 1", "-cl-std=CL1.2 1", "-cl-mad-enable 1" } do
      raises(function() ctx:program(two, { options = options }) end, "'1' in the options")
    end
    raises(function() ctx:program(two, { options = "-cl-nv-arch" }) end, "needs a value")
  end)

  it("refuses a source or an option of the wrong kind", function()
    for message, arguments in pairs {
      ["must be a string or a table"] = { 5 },
      ["exactly one of"] = { { file = "a.cl", il = "x" } },
      ['{ file = "blur.cl" }'] = { "blur.cl" },
      ["no/such.cl"] = { { file = "no/such.cl" } },
      ["NUL"] = { "kernel\0" },
      ["defines"] = { two, { define = {} } },
      ["must be a struct"] = { two, { types = { "float" } } },
      ["must be a list"] = { two, { include = { "a", b = "c" } } },
      ["only for OpenCL C"] = { { il = "x" }, { defines = { A = 1 } } },
      ["needs a value"] = { two, { options = "-w -I" } },
      ["quote is not closed"] = { two, { options = '-I "a b' } },
      ["'fast' in the options"] = { two, { options = "-w fast" } },
      ["CL_"] = { two, { options = "-no-such-option" } },
    } do
      raises(function() ctx:program(table.unpack(arguments)) end, message)
    end
    local built, problem = pcall(ctx.program, ctx, two, { options = "-DUNUSED=\xE9" })
    assert(built or problem:find "UTF%-8", problem)
  end)
end)

describe("a build's options", function()
  it("define numbers, text and macros with parameters", function()
    local kernel = ctx:kernel(
      [[
      kernel void k(global float *out) {
      #ifdef OFF
        out[0] = -1;
      #else
        constant char *text = TEXT;
        out[0] = 10-NEGATIVE; out[1] = HALF; out[2] = WHOLE / 4; out[3] = TWICE(ON);
        out[4] = text[1]; out[5] = FROM_OPTIONS + FROM_CONTEXT; out[6] = __LINE__; out[7] = BIG;
      #endif
      }]],
      {
        options = "-DFROM_OPTIONS=3 -DFROM_CONTEXT=4",
        defines = {
          NEGATIVE = -3,
          HALF = 0.5,
          WHOLE = 1.0,
          BIG = math.huge,
          ON = true,
          OFF = false,
          TEXT = [["a -D \"b\" 'c'"]],
          ["TWICE(x)"] = "(2 * (x))",
        },
      }
    )
    local out = ctx:buffer("float", 8)
    kernel(1, out)
    assert.same({ 13, 0.5, 0.25, 2, 32, 7, 7, math.huge }, out:read())
  end)

  it("follow those of the context", function()
    local own <close> = cl.context(ctx.device, { build_options = "-DA=40" })
    local source = "kernel void k(global int *out) { *out = A + B; }"
    assert.equal(42, result(own, own:kernel(source, { options = "-DB=2" })))
  end)

  it("keep a define from spilling into the source", function()
    for _, defines in ipairs {
      { A = "1\n#define B" },
      { A = "1 /*" },
      { A = "1 \\ " },
      { A = {} },
      { ["A B"] = 1 },
      { ["1"] = 1 },
      { "A" },
    } do
      raises(function() ctx:program(two, { defines = defines }) end, "'defines'")
    end
  end)
end)

describe("headers", function()
  it("are found beside the file, in folders of any name, and among those given", function()
    local folder <close> = sources.folder()
    local main = folder:write(
      "my kernels/main.cl",
      [[
      #include "beside.h"
      #include <far.h>
      #include "given.h"
      #include "by_option.h"
      #ifdef ON_THE_HOST
      #include <nowhere.h>
      #endif
      // #include "commented.h"
      kernel void k(global int *out) { *out = BESIDE + FAR + NEAR_FAR + GIVEN + BY_OPTION; }]]
    )
    folder:write("my kernels/beside.h", "\xEF\xBB\xBF#define BESIDE 1 // no line end \\")
    local odd = host.is_wine and "a 'b' -Dc" or 'a "b" -Dc' -- Windows allows no " in a name
    folder:write(odd .. "/far.h", '#define FAR 20\r\n#include "sub/near.h"\r\n')
    folder:write(odd .. "/sub/near.h", "#define NEAR_FAR 300")
    folder:write("other/by_option.h", "#define BY_OPTION 50000")
    local kernel = ctx:kernel({ file = main }, {
      include = { folder.path .. "/" .. odd },
      headers = { ["given.h"] = "#define GIVEN 4000" },
      options = "-I " .. folder.path .. "/other",
    })
    assert.equal(54321, result(ctx, kernel))
  end)

  it("keep the meaning of guards, #pragma once and repetition", function()
    local headers = {
      ["once.h"] = '#pragma once\n#include "guard.h"\nint one(void) { return 1; }',
      ["guard.h"] = '#ifndef G\n#define G\n#include "once.h"\nint two(void) { return 2; }\n#endif',
      ["again.h"] = "#ifndef STEP\n#define STEP 10\n#endif\n*out += STEP;",
    }
    for i = 1, 40 do -- each includes all before it, which is 2^39 paths
      local lines = { "#pragma once" }
      for j = 1, i - 1 do
        lines[j + 1] = ('#include "web%d.h"'):format(j)
      end
      headers["web" .. i .. ".h"] = table.concat(lines, "\n")
    end
    local source = [[
      #if 0
      #include "once.h"
      #else
      #include "guard.h"
      #endif
      #include "once.h"
      #include "web40.h"
      kernel void k(global int *out) {
        *out = one() + two();
        #include "again.h"
        #include "again.h"
      }]]
    assert.equal(23, result(ctx, ctx:kernel(source, { headers = headers })))
  end)

  it("may be named by a macro", function()
    local folder <close> = sources.folder()
    local source = "#include WHICH\nkernel void k(global int *out) { *out = VALUE; }"
    local options = { include = folder.path, defines = { WHICH = '"value.h"' } }
    folder:write("value.h", "#define VALUE 5\n")
    assert.equal(5, result(ctx, ctx:kernel(source, options)))
    folder:write("value.h", "#define VALUE 6\n")
    assert.equal(6, result(ctx, ctx:kernel(source, options)))
  end)

  it("cannot include themselves without end", function()
    local headers = { ["loop.h"] = '#include "loop.h"' }
    raises(function() ctx:program('#include "loop.h"', { headers = headers }) end, "limit of 64")
    headers["loop.h"] = ('#include "loop.h"\n'):rep(2)
    raises(function() ctx:program('#include "loop.h"', { headers = headers }) end, "limit of 65536")
  end)
end)

describe("a compiler's log", function()
  local here = debug.getinfo(1, "S").source:sub(2)
  local function line() return debug.getinfo(2, "l").currentline end

  it("points into the Lua file that has the literal", function()
    local at = line()
    local source = [[
      kernel void k(global Pair *out) {
        out->a = N + oops;
      }]]
    local options = { defines = { N = 1 }, types = { cl.struct("Pair", "int a, b;") } }
    local message = raises(
      function() ctx:program(source, options) end,
      ("\n%s:%d:22: error: "):format(here, at + 3),
      "oops"
    )
    assert.matches("CL_BUILD_PROGRAM_FAILURE$", message)
  end)

  it("points into a quoted literal", function()
    local source, at = "kernel void k() {\n\toops; }", line()
    raises(function() ctx:program(source) end, ("%s:%d:46:"):format(here, at))
  end)

  it("counts the lines of a text that was put together", function()
    local event = ctx:build(("\n"):rep(4) .. "kernel void k() { oops; }")
    raises(function() event:wait() end, "<source>:5:19:")
    assert.equal("failed", event.status)
    assert.matches("oops", event.error)
  end)

  it("points into files as people save them, and into their headers", function()
    local folder <close> = sources.folder()
    local header = folder:write("a b/h.h", "/* ü\r */\rint f(void) { return first; }\r")
    local main = folder:write(
      "a b/ké.cl",
      '\xEF\xBB\xBF// naïve €\r\n#include "h.h"\r\n#if 0\r\n#include "h.h"\r\n#endif\r\n'
        .. "kernel void k() {\r\n  second;\r\n}"
    )
    raises(function() ctx:program { file = main } end, header .. ":3:22:", main .. ":7:3:")
  end)

  it("is whole, however long", function()
    local name = ("x"):rep(3000)
    local source = ("kernel void k() { %sa; %sb = 1; the_last; }"):format(name, name)
    raises(function() ctx:program(source) end, "the_last")
  end)

  it("has the warnings of a build that worked", function()
    local source, at = "#warning look here\nkernel void k(global int *out) {}", line()
    -- New to the driver's own cache, which may keep no warnings.
    local options = { defines = { UNIQUE = math.random(1 << 40) ~ os.time() } }
    local platform = ctx.device.platform.name
    for _ = 1, 2 do -- and from the cache
      local program = ctx:program(source, options)
      if
        (platform:find "NVIDIA" or platform == "rusticl") and not program.build_log:find "look here"
      then
        pending "the driver reports no warnings for a build that works"
      end
      assert.matches(("%s:%d:"):format(here, at), program.log, 1, true)
      assert.matches("look here", program.log)
    end
  end)

  it("is not needed for a file in UTF-16, which is named as such", function()
    local folder <close> = sources.folder()
    local path = folder:write("wide.cl", "\xFF\xFE" .. sources.add:gsub(".", "%0\0"))
    raises(function() ctx:program { file = path } end, path, "UTF-16")
  end)
end)

describe("separate compilation", function()
  if host.lacks.linking then
    it("is refused where there is none", function()
      raises(function() ctx:compile "int f(void);" end, "no separate compilation")
    end)
    return pending(host.lacks.linking)
  end

  local headers = { ["scale.h"] = "typedef float real;\nreal scale(real x);" }
  local main, helper
  setup(function()
    helper = ctx:compile('#include "scale.h"\nreal scale(real x) { return 3 * x; }', {
      headers = headers,
    })
    main = ctx:compile(
      '#include "scale.h"\nkernel void k(global real *x, real y) { *x = scale(y); }',
      { headers = headers }
    )
  end)

  it("links kernels whose typedefs are checked", function()
    local kernel, x = ctx:link({ helper, main }).kernels.k, ctx:buffer("float", 1)
    kernel(1, x, 2)
    assert.same({ 6 }, x:read())
    raises(function() kernel(1, ctx:buffer("int", 1), 2) end, "float", "int")
  end)

  it("links a library", function()
    local library = ctx:link({ helper }, { options = "-create-library" })
    local x = ctx:buffer("float", 1)
    ctx:link({ main, library }).kernels.k(1, x, 5)
    assert.same({ 15 }, x:read())
  end)

  it("refuses what cannot be linked or run", function()
    raises(function() main:kernel "k" end, "ctx:link")
    raises(function() ctx:link {} end, "at least one")
    raises(function() ctx:link { main, main } end, "twice")
    raises(function() ctx:link { ctx:program(two) } end, "ctx:compile")
    raises(function() cl.context(ctx.device):link { main, helper } end, "context")
    raises(function() ctx:compile "kernel void k() { oops; }" end, "oops")
  end)
end)

describe("a kernel with no parameters", function()
  it("can be compiled and linked, beside one that has some", function()
    if host.lacks.linking then return pending(host.lacks.linking) end

    local none = ctx:compile "kernel void none() {}"
    local some = ctx:compile "kernel void some(global int *x, int n) { *x = 2 * n; }"
    local kernels, x = ctx:link({ none, some }).kernels, ctx:buffer("int", 1)
    kernels.none(1)
    kernels.some(1, x, 21)
    assert.same({ 42 }, x:read())
    assert.equal("n", kernels.some.args[2].name)
  end)
end)
