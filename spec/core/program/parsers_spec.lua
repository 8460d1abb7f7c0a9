-- Seeded fuzzing of the parsers that clcore has of its own. CLCORE_FUZZ multiplies the rounds, and
-- CLCORE_SEED picks other inputs.
local cl = require "clcore"
local sources = require "spec.support.sources"

local ctx = cl.context()
local seed = tonumber(os.getenv "CLCORE_SEED") or 1
local scale = tonumber(os.getenv "CLCORE_FUZZ") or 1

local function pick(list) return list[math.random(#list)] end

local function mutate(text, pieces)
  for _ = 1, math.random(3) do
    local at = math.random(0, #text)
    local piece = pick { "", string.char(math.random(255)), pick(pieces), pick(pieces) }
    text = text:sub(1, at) .. piece .. text:sub(at + 1 + pick { 0, 1, #piece, math.random(8) })
  end
  return text
end

local c_pieces = { "/*", "*/", "//", "\\\n", "\r", '"', "'", "\n#", "[", "]", "{", "}", "(", ")" }
for word in
  ([[; , * 0 9999999999999999999 unsigned struct union typedef long void const global
  pipe image2d_t float3 In __attribute__]]):gmatch "%S+"
do
  c_pieces[#c_pieces + 1] = " " .. word .. " "
end

describe("random input, from seed " .. seed, function()
  before_each(function() math.randomseed(seed) end)
  local In = cl.struct("In", "short2 v; char c;")

  it("gives a sound struct or an error", function()
    local sample = "float3 a, b[2][3]; In in; /* c */ unsigned char c; // d\n long int e[0x10];"
    local sound, refused = 0, 0
    for _ = 1, 3000 * scale do
      local fields = mutate(sample, c_pieces)
      local ok, struct = pcall(cl.struct, "T", fields, { types = { In } })
      if ok then
        local past = 0
        for _, field in ipairs(struct.fields) do
          assert(field.offset >= past, fields)
          past = field.offset + field.size
        end
        assert(past <= struct.size and struct.size % struct.alignment == 0, fields)
        local again = cl.struct("T", struct.source:match "struct T {(.*)}", { types = { In } })
        assert(tostring(again) == tostring(struct), fields)
        sound = sound + 1
      else
        assert(struct:find "^[^\n]*struct: ", struct)
        refused = refused + 1
      end
    end
    assert.is_true(sound > 100 and refused > 100)
  end)

  it("gives a kernel that fits the signature, or an error", function()
    local program = ctx:program(sources.add, { types = { In } })
    local made = 0
    for _ = 1, 3000 * scale do
      local sample = pick { "global const In *restrict x", "__global unsigned long int* x" }
      local ok, kernel =
        pcall(program.kernel, program, "add", { "float", mutate(sample, c_pieces) })
      if ok then
        assert.equal("global", kernel.args[2].address)
        made = made + 1
      else
        assert(kernel:find "item 2 of the signature", kernel)
      end
    end
    assert.is_true(made > 30)
  end)

  it("is refused as a binary, even with the right checksum", function()
    local program = ctx:program [[
      typedef struct { int a[2][2]; } A;
      typedef struct { A a; float4 b; } B;
      kernel void k(global B *b, A a, local int *c) {}]]
    -- Its code is for no device, so that none of this reaches the driver.
    local device = program.binary:find(ctx.device.name, 1, true)
    local body = program.binary:sub(25, device - 9) .. string.pack("<s8 s8", "Abacus", "code")
    local numbers = {}
    for i, number in ipairs { 0, 1, 8, 9, 66, 67, 68, 69, 1025, 4096, 1 << 30, 1 << 62, -1 } do
      numbers[i] = string.pack("<i8", number)
    end
    local whole = 0
    for _ = 1, 1000 * scale do
      local binary = sources.seal(mutate(body, numbers))
      local message = sources.raises(function() ctx:program { binary = binary } end, "the binary")
      whole = whole + (message:find "built for" and 1 or 0)
    end
    assert.is_true(whole > 10)
  end)

  it("is refused as SPIR-V if it has no end", function()
    local il = sources.spirv()
    local words = { "\0\0\0\0", "\255\255\255\255", "\54\0\1\0", "\57\0\4\0", "\15\0\2\0" }
    for _ = 1, 500 * scale do
      local damaged = mutate(il, words) .. "\0\0\255\255"
      local function build() ctx:program { il = damaged .. ("\0"):rep(-#damaged % 4 + 400) } end
      sources.raises(build, "SPIR-V")
    end
  end)

  it("gives a program or an error as a source with headers", function()
    local header = "#ifndef H\n#define H\n#pragma once\ntypedef struct { int a[2], b; } A;\n#endif"
    local source = '#if 1\n#include "h.h"\n#endif\n#include <h.h>\nkernel void k(global A *a) {}'
    for _ = 1, 3 * scale do
      local options = { headers = { ["h.h"] = mutate(header, c_pieces) }, cache = false }
      local ok, program = pcall(ctx.program, ctx, mutate(source, c_pieces), options)
      assert.matches(ok and "^program<" or "CL_%u", tostring(program))
    end
  end)
end)
