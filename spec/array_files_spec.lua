local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises = support.raises

local function npy(header, data, version)
  version = version or 1
  local length = string.pack(version == 1 and "<I2" or "<I4", #header)
  return "\x93NUMPY" .. string.char(version, 0) .. length .. header .. (data or "")
end

local function header(descr, shape, fortran)
  local text = "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n"
  return text:format(descr, fortran and "True" or "False", shape)
end

describe("array files", function()
  local scratch, folder
  setup(function()
    scratch = sources.folder()
    folder = scratch.path
  end)
  teardown(function() local _ <close> = scratch end)

  local function load(bytes, ...)
    sources.write(folder .. "/in.npy", bytes)
    return A.load(folder .. "/in.npy", ...)
  end

  describe("in .npy", function()
    it("are written as NumPy writes them", function()
      A.array({ { 1, 2, 3 }, { 4, 5, -6 } }, "short"):save(folder .. "/a b.npy")
      local text = header("'<i2'", "(2, 3)"):sub(1, -2)
      local data = string.pack("<hhhhhh", 1, 2, 3, 4, 5, -6)
      assert.equal(
        npy(text .. (" "):rep(117 - #text) .. "\n", data),
        sources.read(folder .. "/a b.npy")
      )
    end)

    it("keep every type, and empty shapes", function()
      for name in ("char uchar short ushort int uint long ulong half float"):gmatch "%a+" do
        A.array({ 1, 127 }, name):save(folder .. "/a.npy")
        local back = A.load(folder .. "/a.npy")
        assert.same({ name, { 1, 127 } }, { back.type, back:totable() })
      end
      A.zeros({ 2, 0 }):save(folder .. "/a.NPY")
      assert.same({ 2, 0 }, A.load(folder .. "/a.NPY").shape)
    end)

    it("may have any version, byte order and layout", function()
      local data = string.pack(">i4i4i4i4i4i4", 1, 2, 3, 4, 5, -6)
      for version = 1, 3 do
        local a = load(npy(header("'>i4'", "(2, 3)", true), data, version))
        assert.same({ { 1, 3, 5 }, { 2, 4, -6 } }, a:totable())
      end
      assert.equal(1.5, load(npy(header("'<f4'", "()"), string.pack("<f", 1.5))):item())
      assert.equal(2, load(npy(header("'|b1'", "(3,)"), "\0\1\255")):sum())
    end)

    it("may come from Python 2 or from other programs", function()
      local text = '{ "shape":(1L,2L),"fortran_order":False,\n"descr":"u1"}'
      assert.same({ { 7, 8 } }, load(npy(text, "\7\8 and more")):totable())
    end)

    it("can be loaded as another type", function()
      local a = load(npy(header("'|u1'", "(1,)"), "\7"), "float")
      assert.same({ "float", { 7 } }, { a.type, a:totable() })
    end)

    it("are refused by cause", function()
      local good = npy(header("'<i2'", "(2,)"), "\0\0\0\0")
      for bytes, cause in pairs {
        [""] = "it is empty",
        ["1,2,3\n"] = "not a .npy file",
        ["PK\3\4"] = ".npz",
        [good:sub(1, 20)] = "cut short, in its header",
        [good:sub(1, -2)] = "needs 4 bytes, and 3 are there",
        [npy("{}  ", "", 4)] = "version 4.0",
        [npy(header("'<c8'", "(0,)"))] = "complex numbers",
        [npy(header("'|O'", "(0,)"))] = "Python objects",
        [npy(header("'<U12'", "(0,)"))] = "strings",
        [npy(header("'<M8[ns]'", "(0,)"))] = "dates",
        [npy(header("'<f16'", "(0,)"))] = "long doubles",
        [npy(header("[('x', '<f4')]", "(0,)"))] = "named fields",
        [npy(header("'<f4'", "(-1,)"))] = "a length in the shape",
        [npy(header("'<f4'", "(1,1,1,1,1,1,1,1,1)"))] = "more than 8 dimensions",
        [npy(header("'<f4'", "(4294967296, 4294967296)"))] = "too large",
        [npy(header("'<f4'", "(99999999999999999999,)"))] = "too large",
        [npy "{'descr': '<f4', 'shape': ()}"] = "no 'fortran_order'",
      } do
        raises(cause, load, bytes)
        raises("in.npy", load, bytes)
      end
      raises("No such file", A.load, folder .. "/missing.npy")
    end)

    it("load or raise, however their headers are damaged", function()
      local good = npy(header("'<i2'", "(2, 3)"), ("\1\0"):rep(6))
      local pieces =
        { "", "'", '"', "(", ")", ",", "{", "}", ":", "\0", "\255", "0", "7", "L", " " }
      table.insert(pieces, ("9"):rep(19))
      local dice, loaded = helpers.integers(4000 * 3, 1, 1 << 30), 0
      for i = 1, #dice, 3 do
        local at, piece = dice[i] % (#good - 12) + 1, pieces[dice[i + 1] % #pieces + 1]
        local bytes = good:sub(1, at - 1) .. piece .. good:sub(at + dice[i + 2] % 3)
        if at > 10 and i % 2 == 0 then bytes = npy(bytes:sub(11, -13), bytes:sub(-12)) end
        local ok, result = pcall(load, dice[i + 2] % 50 == 0 and bytes:sub(1, at) or bytes)
        if ok then
          loaded = loaded + 1
          assert.is_true(result.nbytes <= 14)
        else
          assert.matches("cannot load .*in%.npy': %a[ -~]+$", result)
        end
      end
      assert.is_true(loaded > 20 and loaded < 2000)
    end)
  end)

  describe("in .png", function()
    local function round_trip(a)
      a:save(folder .. "/a.png")
      local back = A.load(folder .. "/a.png")
      return { back.type, back:totable() }
    end

    it("keep grey, colour, alpha and 16 bits", function()
      for name, pixels in pairs {
        uchar = { { { 1, 2, 3 }, { 4, 5, 255 } } },
        ushort = { { 1, 256, 65535 }, { 4, 5, 6 } },
      } do
        assert.same({ name, pixels }, round_trip(A.array(pixels, name)))
      end
      local clear = { { { 9, 8, 7, 0 } }, { { 1, 2, 3, 128 } } }
      assert.same({ "uchar", clear }, round_trip(A.array(clear, "uchar")))
    end)

    it("take floats from 0 to 1, and bools", function()
      local floats = A.array { { -1, 0, 0.2, 1, 7, 0 / 0 } }
      assert.same({ "uchar", { { 0, 0, 51, 255, 255, 0 } } }, round_trip(floats))
      assert.same({ "uchar", { { 255, 0 } } }, round_trip(A.array { { true, false } }))
    end)

    it("are refused by cause, which leaves the old file", function()
      local path = folder .. "/old.png"
      sources.write(path, "old")
      raises("{5}", A.save, A.zeros(5), path)
      raises("{2, 2, 5}", A.save, A.zeros { 2, 2, 5 }, path)
      raises("astype", A.save, A.array { { 1 } }, path)
      raises("old.png", A.load, path)
      assert.equal("old", sources.read(path))
    end)
  end)

  it("need a known ending and a folder that exists", function()
    raises("must end in .npy or .png", A.save, A.array { 1 }, folder .. "/a.csv")
    raises("No such file", A.save, A.array { 1 }, folder .. "/missing/a.npy")
  end)
end)
