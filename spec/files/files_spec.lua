local A = require "clcore.array"
local cl = require "clcore"
local helpers = require "spec.support.algorithms"
local host = require "spec.support.host"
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

  local function python(code)
    local start = "import io, zipfile, numpy as np\nfrom PIL import Image\n"
    scratch:python(start .. code:gsub("\n        ", "\n"):gsub("^ +", ""))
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

    it("load under the endings of other formats", function()
      for _, name in ipairs { "a.dat", "a.npz", "a.csv", "a.jpg" } do
        local path = sources.write(folder .. "/" .. name, npy(header("'|u1'", "(1,)"), "\7"))
        assert.same({ 7 }, A.load(path):totable())
      end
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
        [npy(header("'<c32'", "(0,)"))] = "complex long doubles",
        [npy(header("'<c8'", "(2,)"), ("\0"):rep(15))] = "needs 16 bytes",
        [npy(header("'<c8'", "(0,1,1,1,1,1,1,1)"))] = "more than 7 dimensions",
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

  describe("in .npz", function()
    local function contents(name, ...)
      local found = {}
      for key, a in pairs(A.load(folder .. "/" .. name, ...)) do
        found[key] = { a.type, a.ndim == 0 and a:item() or a:totable() }
      end
      return found
    end

    it("load as NumPy saves them, compressed or not", function()
      python [[
        arrays = {"m": np.asfortranarray(np.array([ [1, 2, 3], [4, 5, -6] ], ">i2")),
                  "größe/x": np.float32(1.5), "none": np.zeros(0, bool)}
        np.savez("plain.npz", **arrays)
        np.savez_compressed("packed.npz", **arrays)
        np.savez_compressed("long.npz", np.arange(40000, dtype="i4"))
        zipfile.ZIP64_LIMIT = 0
        np.savez("zip64.npz", **arrays)
        with zipfile.ZipFile("plain.npz", "a") as z:
            z.writestr("größe/", "")
            z.writestr("__MACOSX/._m.npy", "other")]]
      for _, name in ipairs { "plain.npz", "packed.npz", "zip64.npz" } do
        assert.same({
          m = { "short", { { 1, 2, 3 }, { 4, 5, -6 } } },
          ["größe/x"] = { "float", 1.5 },
          none = { "bool", {} },
        }, contents(name))
      end
      helpers.same_list(support.ramp(40000, 0), A.load(folder .. "/long.npz").arr_0:totable())
      assert.same({ "int", { { 1, 2, 3 }, { 4, 5, -6 } } }, contents("plain.npz", "int").m)
    end)

    it("give strings as lists, beside the arrays", function()
      python [[
        grid = np.array([ ["a", "bc", ""], ["größe", "\U0001F600", "x\0y"] ])
        np.savez_compressed("text.npz", x=np.float32([1]), names=["a"], one="word",
                            raw=[b"\xff", b"ab"],
                            rows=grid, columns=np.asfortranarray(grid.astype(">U7")),
                            none=np.zeros((2, 0), "U3"), many=np.arange(9000).astype("U"))]]
      local found = A.load(folder .. "/text.npz", "int")
      assert.same({ "int", { 1 } }, { found.x.type, found.x:totable() })
      assert.same({ 9000, "8999" }, { #found.many, found.many[9000] })
      found.x, found.many = nil, nil
      local grid = { { "a", "bc", "" }, { "größe", "\u{1F600}", "x\0y" } }
      assert.same({
        names = { "a" },
        one = "word",
        raw = { "\xFF", "ab" },
        rows = grid,
        columns = grid,
        none = { {}, {} },
      }, found)
    end)

    it("raise for what arrays cannot hold only when it is asked for", function()
      python [[
        np.savez("mixed.npz", x=np.int8([7]), settings={"a": 1}, days=np.zeros(1, "M8[D]"),
                 records=np.zeros(1, [("a", "f4")]), deep=np.zeros([1] * 9))
        for name in "mixed.npz", "other.npz":
            with zipfile.ZipFile(name, "a") as z:
                z.writestr("notes.txt", "text")]]
      assert.same({ x = { "char", { 7 } } }, contents "mixed.npz")
      local found = A.load(folder .. "/mixed.npz")
      assert.is_nil(found.absent)
      for name, cause in pairs {
        settings = "mixed.npz': it holds Python objects",
        days = "dates",
        records = "named fields",
        deep = "more than 8 dimensions",
        ["notes.txt"] = "not a .npy file",
      } do
        assert.matches(name, raises(cause, function() return found[name] end), 1, true)
      end
      raises("no .npy file in it", A.load, folder .. "/other.npz")
    end)

    it("are saved as NumPy loads them", function()
      local arrays = {
        m = A.array({ { 1, 2 }, { 3, 4 } }, "short"):transpose(),
        ["größe"] = A.ones(1000),
        none = A.zeros { 2, 0 },
      }
      A.save(folder .. "/up.NPZ", arrays)
      A.save(folder .. "/b.npz", arrays, { compress = true })
      A.save(folder .. "/c.npz", {})
      python [[
        for name in "up.NPZ", "b.npz":
            z = np.load(name)
            assert z.files == ["größe", "m", "none"] and z.zip.testzip() is None
            assert z["m"].dtype == "i2" and z["m"].tolist() == [ [1, 3], [2, 4] ]
            assert z["größe"].sum() == 1000 and z["none"].shape == (2, 0)
        assert np.load("c.npz").files == [] ]]
      assert.is_true(#sources.read(folder .. "/b.npz") < 1000)
      assert.same(contents "up.NPZ", contents "b.npz")
      assert.same({}, contents "c.npz")
    end)

    it("hold the values at the call, whatever other tasks do", function()
      local a, b = A.zeros(2, "int"), A.zeros(2, "int")
      cl.run(function()
        local other = cl.spawn(function()
          cl.sleep(0)
          a[1], b[1] = 7, 7
        end)
        A.save(folder .. "/a.npz", { a = a, b = b })
        other:wait()
      end)
      assert.same({ a = { "int", { 0, 0 } }, b = { "int", { 0, 0 } } }, contents "a.npz")
    end)

    it("are refused by cause", function()
      local path = folder .. "/bad.npz"
      A.save(path, { x = A.array({ 65, 66, 67 }, "uchar") })
      local good = sources.read(path)
      for bytes, cause in pairs {
        [good:sub(1, -30)] = "cut short",
        [good:gsub("ABC", "ABD")] = 'in "x.npy": it is damaged',
        [good:gsub("|u1", "|O8")] = 'in "x.npy": it is damaged',
        [good:gsub("|u1", "|S1")] = 'in "x.npy": it is damaged',
        ["text"] = "not a zip archive",
        [""] = "not a zip archive",
      } do
        sources.write(path, bytes)
        assert.matches("bad.npz", raises(cause, A.load, path), 1, true)
      end
      raises("No such file", A.load, folder .. "/missing.npz")
    end)

    it("are refused if they would unpack past the device's limits", function()
      local device = cl.default().device
      python(
        ([[
        for name, count, size in ("one.npz", 1, %d + 2**20), ("many.npz", 64, %d // 63):
            with zipfile.ZipFile(name, "w") as z:
                for i in range(count):
                    entry = zipfile.ZipInfo(f"{i}.npy")
                    entry.compress_type = zipfile.ZIP_DEFLATED
                    with z.open(entry, "w", force_zip64=True) as file:
                        file._file_size = size]]):format(
          device.max_mem_alloc_size,
          device.global_mem_size
        )
      )
      raises("limit for an array", A.load, folder .. "/one.npz")
      raises("in all", A.load, folder .. "/many.npz")
    end)

    it("hold Lua strings too", function()
      local back = A.decode(A.encode({ format = "csr", none = "", x = A.array { 1 } }, "npz"))
      assert.same({ "csr", "", 1 }, { back.format, back.none, back.x[1] })
    end)

    it("need arrays by name, and else leave the old file", function()
      local path, a = sources.write(folder .. "/old.npz", "old"), A.zeros(1)
      raises("A.save(path, { name = array })", A.save, a, path)
      raises("table of arrays by name", A.save, path, a)
      raises("name must be a string", A.save, path, { a })
      raises("must be UTF-8", A.save, path, { ["\255"] = a })
      raises("'x' must be an array", A.save, path, { x = 1 })
      raises("unknown option", A.save, path, { x = a }, { quality = 1 })
      raises("must end in .npz", A.save, folder .. "/a.npy", { x = a })
      assert.equal("old", sources.read(path))
    end)
  end)

  describe("in .jpg", function()
    setup(
      function()
        python [[
        y, x = np.mgrid[:19, :21]
        pixels = np.dstack([x * 12, y * 13, x * y % 256, x + y]).astype("u1")
        rgb = Image.fromarray(pixels[..., :3])
        np.save("rgb.npy", rgb)
        rgb.save("colour.jpg")
        rgb.save("progressive.jpg", progressive=True)
        rgb.convert("L").save("grey.jpg")
        Image.fromarray(pixels, "CMYK").save("cmyk.jpg")
        for name in "colour", "progressive", "grey", "cmyk":
            picture = Image.open(name + ".jpg")
            np.save(name + ".npy", picture.convert("L" if name == "grey" else "RGB"))]]
      end
    )

    it("load as Pillow loads them", function()
      for _, name in ipairs { "colour", "progressive", "grey", "cmyk" } do
        local a = A.load(("%s/%s.jpg"):format(folder, name))
        assert.equal("uchar", a.type)
        assert.same(A.load(("%s/%s.npy"):format(folder, name)):totable(), a:totable())
      end
    end)

    it("are saved as Pillow saves them, at any quality", function()
      local rgb = A.load(folder .. "/rgb.npy")
      rgb:save(folder .. "/90.JPEG")
      rgb:save(folder .. "/20.jpg", { quality = 20 })
      A.full({ 8, 8 }, 0.2):save(folder .. "/floats.jpg")
      python [[
        for name in "90.JPEG", "20.jpg":
            theirs = io.BytesIO()
            Image.fromarray(np.load("rgb.npy")).save(theirs, "JPEG", quality=int(name[:2]))
            assert np.array_equal(Image.open(name), Image.open(theirs))
        assert np.array_equal(Image.open("floats.jpg"), np.full((8, 8), 51))]]
      assert.same({ 19, 21, 3 }, A.load(folder .. "/90.JPEG").shape)
    end)

    it("raise if they are cut short or damaged", function()
      local path = folder .. "/bad.jpg"
      for _, name in ipairs { "colour", "progressive" } do
        local good = sources.read(("%s/%s.jpg"):format(folder, name))
        for length = 2, #good - 1, 7 do
          raises("bad.jpg': it is cut short", A.load, sources.write(path, good:sub(1, length)))
        end
        raises("Corrupt", A.load, sources.write(path, good:sub(1, -20) .. "\xFF\xD9"))
      end
      raises("not a JPEG file", A.load, sources.write(path, "text"))
      raises("No such file", A.load, folder .. "/missing.jpg")
    end)

    it("are refused past the device's limit", function()
      if cl.default().device.max_mem_alloc_size >= 65500 * 65500 * 3 then
        return pending "the device holds the largest JPEG picture"
      end
      local size = string.pack(">I2I2", 19, 21)
      local huge = sources.read(folder .. "/colour.jpg"):gsub(size, "\xFF\xDC\xFF\xDC")
      raises("more than the limit", A.load, sources.write(folder .. "/huge.jpg", huge))
    end)

    it("are refused by cause, which leaves the old file", function()
      local path = sources.write(folder .. "/old.jpg", "old")
      raises("no alpha", A.save, A.zeros { 2, 2, 4 }, path)
      raises("ushort", A.save, A.zeros({ 2, 2 }, "ushort"), path)
      raises("65500", A.save, A.zeros({ 1, 65501 }, "uchar"), path)
      raises("from 1 to 100", A.save, A.zeros { 2, 2 }, path, { quality = 0 })
      raises("unknown option", A.save, A.zeros { 2, 2 }, folder .. "/a.png", { quality = 50 })
      assert.equal("old", sources.read(path))
    end)
  end)

  it("leave the old file whole when the disk takes no more", function()
    local here <close> = sources.folder()
    local source = [[
      local A = require "clcore.array"
      local a = A.load(%q)
      a:totable()
      require("spec.support.usage").limit "--fsize=300"
      for _, name in ipairs { "old.jpg", "old.csv" } do print(pcall(A.save, a, %q .. name)) end
      print(pcall(A.save, %q .. "old.npz", { a = a }))]]
    local input, prefix = folder .. "/input.npy", here.path .. "/"
    sources.write(input, npy(header("'|u1'", "(100, 100)"), ("some pixels"):rep(1000)))
    for _, name in ipairs { "old.jpg", "old.csv", "old.npz" } do
      here:write(name, "old")
    end
    local code = support.quote(source:format(input, prefix, prefix))
    local output = support.shell(("trap '' XFSZ; %s -e %s"):format(support.lua, code))
    local cause = host.is_wine and "Invalid argument" or "File too large"
    assert.equal(3, select(2, output:gsub(cause, "")), output)
    assert.equal("oldoldold", (support.shell("cat " .. support.quote(here.path) .. "/*")))
  end)

  it("may have the longest name that the system allows", function()
    local here <close> = sources.folder()
    local a = A.array({ { 7 } }, "uchar")
    for _, stem in ipairs { ("n"):rep(240), ("n"):rep(251), "n" .. ("é"):rep(125) } do
      local path = here.path .. "/" .. stem
      for _, ending in ipairs { ".npy", ".csv", ".png", ".npy" } do
        a:save(path .. ending)
        assert.same({ { 7 } }, A.load(path .. ending):totable())
      end
      A.save(path .. ".npz", { a = a })
      assert.same({ { 7 } }, A.load(path .. ".npz").a:totable())
    end
    assert.equal(12, tonumber((support.shell("ls -A " .. support.quote(here.path) .. " | wc -l"))))
  end)

  it("need a known ending and a folder that exists", function()
    raises("must end in .npy, .npz, .png", A.save, A.array { 1 }, folder .. "/a.gif")
    raises("No such file", A.save, A.array { 1 }, folder .. "/missing/a.npy")
  end)
end)
