local cl = require "clcore"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises = sources.raises

local ctx = cl.context()

local S = cl.struct("S", "float a; float3 b;")
local Nest = cl.struct(
  "Nest",
  [[
    uchar tag;          // a comment
    S inner[2];         /* and another */
    unsigned short grid[2][0x3], last;
    long int big]],
  { types = { S } }
)
local nest = {
  tag = 1,
  inner = { { a = 2, b = { 3, 4, 5 } }, { a = 6, b = { 7, 8, 9 } } },
  grid = { { 10, 11, 12 }, { 13, 14, 15 } },
  last = 16,
  big = 1 << 40,
}

local function offsets(struct)
  local list = {}
  for i, field in ipairs(struct.fields) do
    list[i] = field.offset
  end
  return list
end

describe("a struct", function()
  it("is laid out as OpenCL C lays it out", function()
    assert.same({ "S", 32, 16, { 0, 16 } }, { S.name, S.size, S.alignment, offsets(S) })
    assert.same({ 0, 16, 80, 92, 96 }, offsets(Nest))
    assert.equal(112, cl.sizeof(Nest))
    assert.same(
      { name = "grid", type = "ushort", offset = 80, size = 12, shape = { 2, 3 } },
      Nest.fields[3]
    )
    assert.equal(S, Nest.fields[2].type)
  end)

  it(
    "prints its layout",
    function()
      assert.equal("struct S (32 bytes, aligned to 16)\n   0  float a\n  16  float3 b", tostring(S))
    end
  )

  it("goes to a kernel in a buffer and by value", function()
    local source = [[
      kernel void k(global Nest *out, Nest given, global int *sizes) {
        out[1] = given;
        out[1].inner[1].b.z += out[0].grid[1][2];
        sizes[0] = sizeof(S);
        sizes[1] = sizeof(Nest);
      }]]
    local out, sizes = ctx:buffer(Nest, { nest, nest }), ctx:buffer("int", 2)
    local kernel = ctx:kernel(source, { types = { Nest, S } })
    kernel(1, out, nest, sizes)
    local got = out:read()[2]
    assert.equal(24, got.inner[2].b[3])
    got.inner[2].b[3] = 9
    assert.same(nest, got)
    assert.same({ 32, 112 }, sizes:read())
    raises(function() kernel(1, ctx:buffer(S, 7), nest, sizes) end, "Nest")
  end)

  it("has a source that may be pasted, more than once", function()
    local source = S.source .. Nest.source .. "kernel void k(global Nest *x, Nest y) { *x = y; }"
    local out = ctx:buffer(Nest, 1)
    ctx:kernel(source)(1, out, nest)
    assert.same({ nest }, out:read())
  end)

  it("says what is wrong with a declaration", function()
    for fields, message in pairs {
      [""] = "at least one field",
      ["flaot x;"] = "unknown type 'flaot'",
      ["S s;"] = "option 'types'",
      ["float x float y;"] = "expected ';', got 'float'",
      ["float x; int x;"] = "two fields called 'x'",
      ["float *p;"] = "pointer",
      ["bool on;"] = "depends on the device",
      ["float local;"] = "reserved",
      ["float x[0];"] = "array length",
      ["float x[N];"] = "array length",
      ["float x[2;"] = "expected ']'",
      ["int x : 3;"] = "got ':'",
      ["float é;"] = "not ASCII",
      ["float x; /* "] = "not closed",
    } do
      raises(function() cl.struct("T", fields) end, message)
    end
    raises(function() cl.struct("my type", "int x;") end, "identifier")
    raises(function() cl.struct("float4", "int x;") end, "reserved")
    local other = cl.struct("S", "int a;")
    raises(function() cl.struct("T", "S s;", { types = { S, other } }) end, "two different")
    raises(function() ctx:program(sources.add, { types = { Nest, other } }) end, "two different")
  end)

  it("is refused past its limits", function()
    local struct = cl.struct("L1", "char x;")
    local function deepen(level)
      struct = cl.struct("L" .. level, struct.name .. " x;", { types = { struct } })
    end
    for level = 2, 32 do
      deepen(level)
    end
    raises(function() deepen(33) end, "limit of 32")
    local many = {}
    for i = 1, 100000 do
      many[i] = "int x" .. i .. ";"
    end
    for fields, message in pairs {
      [table.concat(many)] = "limit of 1024 fields",
      ["int " .. ("x"):rep(1e6)] = "limit of 255",
      ["int x" .. ("[1]"):rep(1e5)] = "limit of 8",
      ["long x[4294967296][4294967296];"] = "limit of 1 GiB",
      ["char x[99999999999999999999999];"] = "limit of 1 GiB",
      ["char x[1073741824], y;"] = "limit of 1 GiB",
    } do
      raises(function() cl.struct("T", fields) end, message)
    end
  end)
end)

describe("a type that the source declares", function()
  local kernels
  setup(
    function()
      kernels = ctx:program(
        [[
      #include "types.h"
      typedef real real_too;
      typedef float4 quad;
      typedef global short *shorts;
      typedef void nothing;
      enum mode { OFF, ON };
      kernel void typedefs(global real_too *out, real x, quad q, shorts s, enum mode mode,
                           local quad *scratch, global nothing *any) {
        scratch[1] = q;
        *out = x + scratch[1].w + *s + mode;
      }

      #define N 3
      struct point { int x, y; };
      typedef struct point Point;
      #ifdef WIDE
      typedef struct { long path; } Shape;
      #else
      typedef struct {
        char kind;
      #if N > 5
        int extra;
      #endif
        Point path[N];
        real weight;
      } Shape;
      #endif
      kernel void structs(global Shape *out, Shape shape) { *out = shape; }

      typedef struct __attribute__((packed)) { char c; int i; } Packed;
      kernel void packed(global int *out, global Packed *in) { *out = in->i; }

      #define HIDDEN float a;
      typedef struct { HIDDEN float b; } Masked;
      typedef union { int i; float f; } Either;
      kernel void opaque(global Masked *masked, global Either *either) { either->f = masked->b; }
    ]],
        { headers = { ["types.h"] = "typedef float real;" } }
      ).kernels
    end
  )

  it("is checked through typedefs", function()
    local out, s = ctx:buffer("float", 1), ctx:buffer("short", { 300 })
    kernels.typedefs(1, out, 0.5, { 0, 0, 0, 20 }, s, 1, 2, s)
    assert.same({ 321.5 }, out:read())
    local int = ctx:buffer("int", 1)
    raises(function() kernels.typedefs(1, int, 0, { 0, 0, 0, 0 }, s, 1, 2, s) end, "argument 1")
    raises(function() kernels.typedefs(1, out, 0, 1, s, 1, 2, s) end, "argument 3")
    raises(function() kernels.typedefs(1, out, 0, { 0, 0, 0, 0 }, int, 1, 2, s) end, "argument 4")
    raises(function() kernels.typedefs(1, out, 0, { 0, 0, 0, 0 }, s, 0.5, 2, s) end, "argument 5")
  end)

  local Point = cl.struct("Point", "int x, y;")
  local function shapes(fields)
    return ctx:buffer(cl.struct("Mine", fields, { types = { Point } }), 1)
  end
  local shape = {
    kind = 1,
    path = { { x = 2, y = 3 }, { x = 4, y = 5 }, { x = 6, y = 7 } },
    weight = 0.5,
  }

  it("takes a plain table, and a buffer of the same layout", function()
    local out = shapes "char kind; Point path[3]; float weight;"
    kernels.structs(1, out, shape)
    assert.same({ shape }, out:read())
    raises(function() kernels.structs(1, out, { kind = 1, path = shape.path }) end, "weight")
  end)

  it("refuses a struct of another size, or with other offsets", function()
    for _, fields in ipairs {
      "char kind; Point path[2]; float weight;",
      "char kind; float weight; Point path[3];",
    } do
      raises(function() kernels.structs(1, shapes(fields), shape) end, "argument 1")
    end
    local unpacked = shapes "char c; int i;"
    raises(function() kernels.packed(1, ctx:buffer("int", 1), unpacked) end, "argument 2")
  end)

  it("is checked by size where its fields cannot be made out", function()
    local masked, either = shapes "float a, b;", shapes "float f;"
    masked:write { { a = 1, b = 2 } }
    kernels.opaque(1, masked, either)
    assert.same({ { f = 2 } }, either:read())
    raises(function() kernels.opaque(1, either, either) end, "argument 1")
    raises(function() kernels.opaque(1, masked, masked) end, "argument 2")
  end)

  it("may be large, or incomplete", function()
    local kernel = ctx:kernel [[
      typedef struct { char pad[70000]; int last; } Big;
      kernel void k(global Big *big, global struct never *any) { big->last = 9; }]]
    local big = shapes "char pad[70000]; int last;"
    kernel(1, big, big)
    assert.equal(9, big:as("int"):read({ offset = 17500 })[1])
    raises(function() kernel(1, shapes "int last; char pad[70000];", big) end, "argument 1")
  end)

  it("may be an array, whose items a buffer holds", function()
    local kernel = ctx:kernel [[
      typedef float Matrix[2][2];
      kernel void k(global Matrix *m, global int (*rows)[2]) { m[0][1][0] = rows[1][1]; }]]
    local m, rows = ctx:buffer("float", 4), ctx:buffer("int", { 1, 2, 3, 4 })
    kernel(1, m, rows)
    assert.same({ 0, 0, 4, 0 }, m:read())
    raises(function() kernel(1, rows, rows) end, "argument 1")
  end)

  it("may be an image or a sampler", function()
    if not ctx.device.image_support then return pending "the device has no images" end
    local kernel = ctx:kernel [[
      typedef read_only image2d_t Picture;
      typedef sampler_t Lens;
      kernel void k(Picture picture, Lens lens, global float4 *out) {
        *out = read_imagef(picture, lens, (float2)(0.5f, 0.5f));
      }]]
    local out, lens = ctx:buffer("float4", 1), ctx:sampler {}
    local data = { 1, 2, 3, 4 }
    local image = ctx:image { width = 1, height = 1, type = "float", data = data }
    if ctx.device.platform.name:find "Portable" then -- which would crash
      raises(function() kernel(1, image, lens, out) end, "argument 1 (Picture picture)")
      return
    end
    kernel(1, image, lens, out)
    assert.same({ data }, out:read())
    raises(function() kernel(1, ctx:image { width = 1 }, lens, out) end, "argument 1")
  end)
end)

describe("the n-body example", function()
  it(
    "keeps its planets in their orbits",
    function() assert.matches("3 planets on .*: all within 0.00", support.example("nbody", 3)) end
  )
end)
