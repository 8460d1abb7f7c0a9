-- What other people's sources do, and clBuildProgram takes.
local child = require "spec.support.child"
local cl = require "clcore"
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"

local ctx, raises = cl.default(), support.raises

local function result(program, ...)
  local out = ctx:buffer("int", 1)
  program.kernels.k(1, out, ...)
  return out:read()[1]
end

local function build(files, options)
  local folder <close> = sources.folder()
  for name, text in pairs(files) do
    folder:write(name, text)
  end
  return ctx:program({ file = folder.path .. "/main.cl" }, options)
end

local function giving(value)
  local text = "kernel void k(global int *out) { *out = %s; }"
  return text:format(value)
end

describe("a source builds with", function()
  for _, guard in ipairs { "#if !defined(%s)", "#if !defined(%s) || defined(NEVER)" } do
    it("headers that include each other under " .. guard, function()
      local files = { ["main.cl"] = '#include "a.h"\n#include "c.h"\n' .. giving "a + b + c" }
      for i, name in ipairs { "a", "b", "c" } do
        local macro = name:upper() .. "_H"
        local includes = '#include "a.h"\n#include "b.h"\n#include "c.h"\n'
        files[name .. ".h"] = ("%s\n#define %s\n%senum { %s = %d };\n#endif\n"):format(
          guard:format(macro),
          macro,
          includes,
          name,
          i
        )
      end
      assert.equal(6, result(build(files)))
    end)
  end

  it("a file that includes itself for each type", function()
    local text = "#ifndef T\n#define PASTE(a, b) a##b\n#define NAME(a, b) PASTE(a, b)\n"
    for type in ("char short int"):gmatch "%a+" do
      text = text .. ('#define T %s\n#include "main.cl"\n#undef T\n'):format(type)
    end
    text = text .. giving "size_char() + size_short() + size_int()"
    text = text .. "\n#else\nint NAME(size_, T)(void) { return sizeof(T); }\n#endif\n"
    assert.equal(7, result(build { ["main.cl"] = text }))
    local headers = { ["main.cl"] = text }
    assert.equal(7, result(ctx:program('#include "main.cl"', { headers = headers })))
  end)

  it("a UTF-16 header that is not used, and a NUL at its end", function()
    local text = '#ifdef WIDE\n#include "wide.h"\n#endif\n' .. giving "5" .. "\0"
    local files = { ["main.cl"] = text, ["wide.h"] = "\xFF\xFE/\0/\0\n\0x\0" }
    assert.equal(5, result(build(files)))
    assert.matches("wide.h", raises("UTF-16", build, files, { defines = { WIDE = true } }), 1, true)
  end)

  it("__FILE__, which is the file's name", function()
    local text = "constant char name[] = __FILE__;\n" .. giving "name[sizeof name - 8]"
    assert.equal(("m"):byte(), result(build { ["main.cl"] = text }))
  end)
end)

describe("a parameter's type is known", function()
  local function takes(prefix, options)
    local program = ctx:program(prefix .. [[
      typedef uint count;
      typedef enum { OFF, ON } mode;
      typedef struct { float weight; count sizes[2]; } Item;
      kernel void k(global int *out, count n, Item item, mode m) {
        *out = n + item.weight + item.sizes[1] + m;
      }]], options)
    assert.equal(10, result(program, 3, { weight = 2, sizes = { 0, 4 } }, 1))
  end

  it(
    "after macros that replace built-in types",
    function() takes "#define uint unsigned int\n#define double float\n" end
  )

  it("in C++", function()
    if not ctx.device.platform.name:find "Intel" then
      return pending "the driver has no C++ for OpenCL"
    end
    takes("", { options = "-cl-std=CLC++" })
  end)

  it(
    'inside extern "C", and after branches that each open a function',
    function()
      takes [[
      #ifdef __cplusplus
      extern "C" {
      #endif
      #ifdef WIDE
      int one(long x) {
      #else
      int one(int x) {
      #endif
        #define uint unsigned int
        return 1;
      }
    ]]
    end
  )

  it("where a macro hides the end of a function", function()
    local program = ctx:program [[
      #define END }
      int one(void) { return 1; END
      typedef short small;
      kernel void k(global int *out, small n) { *out = n + one(); }]]
    assert.equal(4, result(program, 3))
  end)
end)

describe("program.types", function()
  local program = ctx:program [[
    typedef float4 colour;
    typedef float matrix[16];
    struct __attribute__((packed)) Tight { char tag; int value; };
    typedef struct { colour tint; int children[2]; } Node;
    typedef union { int whole; float real; } Either;
    kernel void k(global int *out, global const Node *nodes) { *out = nodes[1].children[1]; }]]

  it("has the source's types, with the compiler's layout", function()
    local Node = program.types.Node
    assert.same({ 32, 16 }, { Node.size, Node.fields[2].offset })
    local node = { tint = { 0, 0, 0, 0 }, children = { 4, 9 } }
    assert.equal(9, result(program, ctx:buffer(Node, { node, node })))
    assert.same({ "float4", 4 }, { program.types.colour, program.types.Either.size })
    assert.equal(program.types.Tight, program.types.Tight)
  end)

  it("can be declared for another source", function()
    local Tight = program.types.Tight
    local other = ctx:program(
      "kernel void k(global int *out, global Tight *t) { *out = t[1].value + sizeof *t; }",
      { types = { Tight } }
    )
    local items = ctx:buffer(Tight, { { tag = 1, value = 2 }, { tag = 3, value = 40 } })
    assert.equal(45, result(other, items))
  end)

  it("serves a linked program, and one from a binary for its parameters", function()
    if host.lacks.linking then return pending(host.lacks.linking) end

    local part =
      ctx:compile "typedef struct { short a, b; } Two; int f(void); int g(void) { return f(); }"
    local main = ctx:compile("int f(void) { return 1; }" .. giving "f()")
    assert.equal(4, ctx:link({ main, part }).types.Two.size)
    local loaded = ctx:program { binary = program.binary }
    assert.equal(32, loaded.types.Node.size)
    raises("no source", function() return loaded.types.Tight end)
  end)

  it("raises for what is no such type", function()
    for _, name in ipairs { "Missing", "matrix", "nodes" } do
      raises("no struct called " .. name, function() return program.types[name] end)
    end
    raises("not the name of a type", function() return program.types["a; b"] end)
  end)
end)

describe("the cache", function()
  it("keeps a source whose header is named by a macro, and sees any change to it", function()
    local folder <close> = sources.folder()
    support.shell(("cd %s; mkdir -p kernels/parts common"):format(support.quote(folder.path)))
    folder:write("kernels/main.cl", [[
      #define TEXT(x) #x
      #define PART(n) TEXT(parts/part_##n.h)
      #include PART(1)
    ]] .. giving "VALUE + MORE")
    folder:write("kernels/parts/part_1.h", '#include "../../common/more.inc"\n#define VALUE 10')
    folder:write("common/more.inc", "#define MORE 1")
    local script = [[
      local ctx = require("clcore").context()
      local program, out = ctx:program { file = "kernels/main.cl" }, ctx:buffer("int", 1)
      program.kernels.k(1, out)
      print(out:read()[1], program.cached)]]
    folder:write("run.lua", script)
    local function run()
      local command =
        "cd %s; CLCORE_CACHE=cache $CLCORE_LUA run.lua 2>&1; echo 1 >> kernels/out.txt"
      return (support.shell(command:format(support.quote(folder.path))))
    end
    assert.same({ "11\tfalse\n", "11\ttrue\n" }, { run(), run() })
    folder:write("common/more.inc", "#define MORE 2")
    assert.equal("12\tfalse\n", run())
    folder:write("kernels/parts/part_1.h", '#include "../../common/more.inc"\n#define VALUE 20')
    assert.same({ "22\tfalse\n", "22\ttrue\n" }, { run(), run() })
  end)

  it("keeps a large source with its types", function()
    local folder <close> = sources.folder()
    local script = [[
      local ctx = require("clcore").context()
      local text = "typedef struct { int a; } One;"
      for i = 1, 6 do
        text = text .. ("kernel void k%d(global int *out, One x) { *out = x.a + %d; }"):format(i, i)
      end
      local program, out = ctx:program(text), ctx:buffer("int", 1)
      program.kernels.k6(1, out, { a = 1 })
      print(out:read()[1], program.cached)]]
    for _, expected in ipairs { "7\tfalse\n", "7\ttrue\n" } do
      assert.equal(expected, child.run(script, { CLCORE_CACHE = folder.path }))
    end
  end)
end)
