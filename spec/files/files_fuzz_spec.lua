-- Seeded damage to the files that clcore parses itself. For a longer run, set CLCORE_FUZZ_CASES
-- and, for other cases, CLCORE_FUZZ_SEED.
local A = require "clcore.array"
local sources = require "spec.support.sources"

local cases = math.tointeger(os.getenv "CLCORE_FUZZ_CASES" or 1500)
local random = math.random

local function any(list) return list[random(#list)] end

local function damage(bytes, pieces)
  for _ = 1, random(3) do
    local at = random(#bytes + 1)
    local piece = random(8) == 1 and string.char(random(0, 255)) or any(pieces)
    bytes = bytes:sub(1, at - 1) .. piece .. bytes:sub(at + any { 0, 1, #piece })
  end
  return random(20) == 1 and bytes:sub(1, random(0, #bytes)) or bytes
end

-- An archive with one entry that is not compressed.
local function zip(name, bytes)
  local facts = ("<I2I2I2I4I4I4I4I2I2"):pack(
    20,
    0,
    0,
    0,
    sources.crc32(bytes),
    #bytes,
    #bytes,
    #name,
    0
  )
  local entry = "PK\3\4" .. facts .. name .. bytes
  local index = "PK\1\2\20\0" .. facts .. ("\0"):rep(14) .. name
  return entry .. index .. ("<c4I4I2I2I4I4I2"):pack("PK\5\6", 0, 1, 1, #index, #entry, 0)
end

describe("a random file", function()
  local scratch
  setup(function() scratch = sources.folder() end)
  teardown(function() local _ <close> = scratch end)
  before_each(function() math.randomseed(math.tointeger(os.getenv "CLCORE_FUZZ_SEED" or 1)) end)

  -- Gives nothing if it raises, which has to be one clear line.
  local function try(name, bytes, options)
    local ok, result, names = pcall(A.load, sources.write(scratch.path .. name, bytes), options)
    os.remove(scratch.path .. name) -- writing over a file is far slower than making one
    if ok then return result, names end
    assert(result:find "cannot load '[^']*': %a[^%c]+$" and utf8.len(result), result)
  end

  local pieces =
    { "", ",", ";", "\t", "\n", "\r", '"', '""', " ", ".", "-", "e", "0", "7", "x", "'" }
  for piece in ("sep= nan 000 e308 e-400 = # NA ____ : \u{A0} \u{2212} \u{FEFF}"):gmatch "[^ ]+" do
    table.insert(pieces, piece)
  end

  it("loads as a table or raises", function()
    local samples = {
      "1,2,3\n4,5,6\n",
      'Title\n\nname,x,y\n"a, ""b""",1.5,-2e3\r\nc,,"1,234.5"\n',
      "# a note\n# x y\n 1  2.5\n3\tNA\n\nSource: office\n",
      "sep=;\nx;y;\n1,5;1.234,5;\n;;\n",
      "x\ty\n18446744073709551615\t0." .. ("123456789"):rep(90),
      "\xFF\xFEx\0,\0y\0\n\0001\0,\0002\0",
    }
    local loaded = 0
    for _ = 1, cases do
      local options = any {
        {},
        {},
        { columns = { -1, 2 } },
        { columns = { "x" }, decimal = "," },
        { header = any { false, 1, 3 }, type = any { "float", "half", "ulong", "char" } },
        { encoding = "windows-1252" },
        { missing = { "x", 1 }, separator = any { " ", "," } },
      }
      local bytes = damage(any(samples), pieces)
      local a, names = try(any { "/a.csv", "/a.tsv", "/a.txt" }, bytes, options)
      if a then
        loaded = loaded + 1
        assert(a.ndim == 2 and a.count <= 2 * #bytes and (not names or #names == a.shape[2]), bytes)
      end
    end
    assert.is_true(loaded > cases / 20 and loaded < cases * 0.9)
  end)

  it("gives back the names and numbers of a saved table", function()
    for _ = 1, cases // 10 do
      local names, rows = {}, { {} }
      for column = 1, random(3) do
        names[column] = any(pieces) .. any(pieces) .. any(pieces) .. any(pieces)
        rows[1][column] = random(-9999, 9999) / 8
      end
      local path = scratch.path .. any { "/b.csv", "/b.tsv", "/b.txt" }
      A.array(rows):save(path, { names = names })
      local a, back = A.load(path)
      assert.same({ names, rows }, { back, a:totable() })
    end
  end)

  it("loads as a .npz file or raises", function()
    local path = scratch.path .. "/a.npy"
    A.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "short"):save(path)
    local npy, loaded = sources.read(path), 0
    local words = {
      "",
      "'",
      "(",
      ")",
      ",",
      "}",
      "0",
      "7",
      ">",
      "c8",
      "U",
      "S",
      "True",
      ("9"):rep(19),
      "\255\255",
    }
    for _ = 1, cases do
      local arrays = try("/a.npz", zip("x.npy", damage(npy, words)))
      local x = arrays and rawget(arrays, "x")
      if x then
        loaded = loaded + 1
        assert(type(x) ~= "userdata" or x.nbytes <= #npy)
      end
      -- The checksum leaves no way to other numbers.
      arrays = try("/a.npz", damage(zip("x.npy", npy), words))
      for _, a in pairs(arrays or {}) do
        assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, a:totable())
      end
    end
    assert.is_true(loaded > 0 and loaded < cases / 2)
  end)

  it("loads as a .safetensors file or raises", function()
    local tree = { step = 3, layers = { { w = A.ones({ 2, 3 }, "half") }, {} }, b = A.range(2) }
    local bytes = A.encode(tree, "safetensors")
    local header, start = ("<s8"):unpack(bytes)
    local words, loaded = { "", " ", "\\u0000", "\\ud800", "F8_E5M2", ("9"):rep(18) }, 0
    for word in ('" [ ] { } , : . - % 0 1 7 e9 U8 null table'):gmatch "%S+" do
      table.insert(words, word)
    end
    local function size(value)
      local total = type(value) == "userdata" and value.nbytes or 0
      for _, item in pairs(type(value) == "table" and value or {}) do
        total = total + size(item)
      end
      return total
    end
    for i = 1, cases do
      local damaged = i % 4 == 0 and damage(bytes, words)
        or ("<s8"):pack(damage(header, words)) .. bytes:sub(start)
      local ok, result = pcall(A.decode, damaged, { format = "safetensors" })
      loaded = loaded + (ok and 1 or 0)
      assert(ok or result:find "cannot load the data: %a[^%c]+$" and utf8.len(result), result)
      assert(size(result) <= size(tree), damaged)
    end
    assert.is_true(loaded > 0 and loaded < cases / 2)
  end)
end)
