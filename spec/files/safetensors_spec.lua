local A = require "clcore.array"
local cl = require "clcore"
local host = require "spec.support.host"
local json = require "dkjson"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises = support.raises

local scratch
setup(function() scratch = sources.folder() end)
teardown(function() local _ <close> = scratch end)

local function file(header, elements) return ("<s8"):pack(header) .. (elements or "") end

local function entry(name, code, shape, from, to)
  local text = '"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%s,%s]}'
  return text:format(name, code, shape, from, to)
end

local function object(...) return "{" .. table.concat({ ... }, ",") .. "}" end

local function parse(bytes)
  local header, start = ("<s8"):unpack(bytes)
  return json.decode(header), bytes:sub(start), start - 1
end

local function encode(tree, options) return A.encode(tree, "safetensors", options) end

-- The tree with words for its leaves, so that 1 differs from 1.0, and NaN equals itself.
local function described(tree)
  if type(tree) == "userdata" then
    return ("%s {%s} %q"):format(tree.type, table.concat(tree.shape, " "), tree:tobytes())
  end
  if type(tree) ~= "table" then return ("%q"):format(tree) end
  local result = {}
  for key, value in pairs(tree) do
    result[key] = described(value)
  end
  return result
end

-- Each is too large to share a part of the file with another.
local function large_arrays()
  local bytes = A.range(251):astype("uchar"):tobytes():rep(12000)
  local function from(first) return A.frombuffer(bytes:sub(first), "uchar") end
  return { a = from(1), b = from(2), c = from(3), small = A.array { 1.5 } }
end

describe("a .safetensors file", function()
  local SAMPLES = {
    { "BOOL", "bool", "\0\1", { false, true } },
    { "I8", "char", "\255\2", { -1, 2 } },
    { "U8", "uchar", "\255\2", { 255, 2 } },
    { "I16", "short", ("<i2i2"):pack(-300, 2), { -300, 2 } },
    { "U16", "ushort", ("<I2I2"):pack(65535, 2), { 65535, 2 } },
    { "I32", "int", ("<i4i4"):pack(-70000, 2), { -70000, 2 } },
    { "U32", "uint", ("<I4I4"):pack(1 << 31, 2), { 1 << 31, 2 } },
    { "I64", "long", ("<i8i8"):pack(-1 << 40, 2), { -1 << 40, 2 } },
    { "U64", "ulong", ("<I8I8"):pack(1 << 40, 2), { 1 << 40, 2 } },
    { "F16", "half", "\0\x3c\0\xc0", { 1, -2 } },
    { "BF16", "bfloat16", "\x80\x3f\0\xc0", { 1, -2 } },
    { "F32", "float", ("<ff"):pack(1.5, -2), { 1.5, -2 } },
    { "C64", "cfloat", ("<ffff"):pack(1, 2, 3, 4) },
    support.has_double() and { "F64", "double", ("<dd"):pack(0.1, -2), { 0.1, -2 } } or nil,
  }

  it("has each type under the format's name for it", function()
    for _, sample in ipairs(SAMPLES) do
      local code, type, elements, values = table.unpack(sample)
      local x = A.decode(file(object(entry("x", code, "2", 0, #elements)), elements)).x
      assert.same({ type, { 2 }, elements }, { x.type, x.shape, x:tobytes() })
      assert.same(values, values and x:totable())
      local header, written = parse(encode { x = x })
      assert.same({ x = { dtype = code, shape = { 2 }, data_offsets = { 0, #elements } } }, header)
      assert.equal(elements, written)
    end
  end)

  it("loads by its dotted names, in any order, with its metadata", function()
    local header = object(
      entry("layers.0.bias", "U8", "", 4, 5),
      '"__metadata__":{"format":"pt"}',
      entry("none", "F32", "0,3", 4, 4),
      entry("layers.0.w\\u00e9", "U8", "2,2", 0, 4)
    )
    local path = scratch:write("model.safetensors", file(header .. "  ", "\1\2\3\4\5"))
    local tensors, metadata = A.load(path)
    assert.same({ { 1, 2 }, { 3, 4 } }, tensors["layers.0.wé"]:totable())
    assert.same({ {}, 5 }, { tensors["layers.0.bias"].shape, tensors["layers.0.bias"]:item() })
    assert.same({ { 0, 3 }, { format = "pt" } }, { tensors.none.shape, metadata })
    assert.equal("half", A.load(path, "half")["layers.0.bias"].type)
  end)

  it("is written with every tensor aligned, and with the metadata that is given", function()
    local tensors = { a = A.ones(3, "uchar"), b = A.ones(1, "long"), c = A.ones(1, "half") }
    local header, _, start = parse(encode(tensors, { metadata = { format = "pt" } }))
    assert.same({ 0, { format = "pt" } }, { start % 8, header.__metadata__ })
    for name, a in pairs(tensors) do
      assert.equal(0, header[name].data_offsets[1] % (a.nbytes // a.count))
    end
  end)

  it("raises for a tensor that arrays cannot hold only when it is asked for", function()
    local header = object(
      entry("narrow", "F8_E4M3", "2", 0, 2),
      entry("deep", "U8", ("1,"):rep(8) .. "1", 2, 3),
      entry("x", "U8", "1", 3, 4)
    )
    local tensors = A.load(scratch:write("odd.safetensors", file(header, "\1\2\3\4")))
    assert.equal(4, tensors.x[1])
    raises("F8_E4M3", function() return tensors.narrow end)
    raises("more than 8 dimensions", function() return tensors.deep end)
  end)

  it("is refused with the cause if its header lies", function()
    local a, four = entry("a", "U8", "4", 0, 4), "\1\2\3\4"
    local huge = 1 << 40
    for cause, bytes in pairs {
      ["it is empty"] = "",
      ["cut short, in its header"] = "\2\0\0",
      ["the format allows 100000000"] = ("<i8"):pack(-1) .. "{}",
      ["its header needs 99999999 bytes, and 2 are there"] = ("<i8"):pack(99999999) .. "{}",
      ["Git LFS"] = "version https://git-lfs.github.com/spec/v1\n",
      ["damaged at byte"] = file(object(a) .. "x", four),
      ["duplicate object key"] = file(object(a, a), four),
      ["is a list"] = file "[]",
      ["is no string"] = file '{"__metadata__":{"step":1}}',
      ["has no dtype"] = file '{"a":1}',
      ["overlap"] = file(object(a, entry("b", "U8", "2", 2, 4)), four),
      ["a hole of 1 bytes"] = file(object(entry("a", "U8", "3", 1, 4)), four),
      ["1 bytes after its last tensor"] = file(object(a), four .. "\5"),
      ["need 1099511627776 bytes, and 4"] = file(object(entry("a", "U8", huge, 0, huge)), four),
      ["needs 16 bytes for its shape"] = file(object(entry("a", "F32", "4", 0, 4)), four),
      ["too large"] = file(object(entry("a", "U8", huge .. "," .. huge, 0, 0))),
      ["too big integer"] = file(object(entry("a", "U8", "4", 0, "18446744073709551620")), four),
      ["no count"] = file(object(entry("a", "U8", "-2,-2", 0, 4)), four),
      ["two counts"] = file(object(entry("a", "U8", "4", 0, 4.5)), four),
      ["ends before it begins"] = file(object(entry("a", "U8", "4", 4, 0)), four),
    } do
      raises(cause, A.decode, bytes, { format = "safetensors" })
    end
    raises("the limit is 3 in all", A.decode, file(object(a), four), { max_bytes = 3 })
    raises("cannot load", A.load, scratch.path .. "/absent.safetensors")
  end)

  it("goes to and from a file or bytes in parts", function()
    local arrays, path = large_arrays(), scratch.path .. "/large.safetensors"
    local bytes = cl.run(function() return A.save(path, arrays) and encode(arrays) end)
    assert.is_true(bytes == sources.read(path))
    for _, loaded in ipairs { A.load(path), (cl.run(function() return A.decode(bytes) end)) } do
      for name, a in pairs(arrays) do
        assert.is_true(a:tobytes() == loaded[name]:tobytes(), name)
      end
    end
    assert.same({ nil, "timeout" }, { A.load(path, { timeout = 0 }) })
  end)

  it("stays as it was if a later part of a save fails", function()
    local arrays, path = large_arrays(), scratch:write("out/kept.safetensors", "old")
    local list = A.array({ 1 }, "uchar")
    arrays.last = A.fromfunction(2, function(i) return list[i] end, "uchar")
    raises("index", A.save, path, arrays)
    assert.same({ nil, "timeout" }, { A.save(path, large_arrays(), { timeout = 0 }) })
    assert.equal("old", sources.read(path))
    assert.equal(
      "kept.safetensors\n",
      (support.shell("ls -A " .. support.quote(scratch.path .. "/out")))
    )
  end)

  it("passes through a pipe #threads", function()
    if host.lacks.fork then return pending(host.lacks.fork) end
    local path = scratch.path .. "/pipe.safetensors"
    host.execute("mkfifo " .. support.quote(path))
    local loaded = cl.run(function()
      cl.spawn(function() A.save(path, large_arrays()) end)
      return A.load(path, { timeout = 60 })
    end)
    assert.same({ 3, 1.5 }, { loaded.c[1], loaded.small[1] })
  end)
end)

describe("a tree", function()
  local w = A.array { { 1.5, 2 }, { 3, 4 } }

  it("comes back from a .safetensors file with its structure and values", function()
    for _, tree in ipairs {
      { step = 12, m = { layers = { { w = w }, { w = w.T, b = A.ones(2, "bfloat16") } } } },
      { 1, 1.0, -0.0, 0.1 + 0.2, 1e300, math.mininteger, math.huge, -math.huge, 0 / 0 },
      { empty = {}, nested = { {}, { {} } }, name = "a 'b'\n", on = true, off = false },
      { ["a.b"] = w, a = { b = w.T }, ["%41[1]"] = 1, [""] = { [""] = w } },
      { w, ["0"] = w.T, [-3] = 1, [7] = w },
      { __metadata__ = w },
      { w, w },
      {},
      w,
      7,
    } do
      local loaded, metadata = A.decode(encode(tree))
      assert.same(described(tree), described(loaded))
      assert.is_nil(metadata)
    end
  end)

  it("has its tensors named as PyTorch names them", function()
    local header = parse(encode { layers = { { w = w }, { w = w } }, step = 3 })
    assert.same({ 2, 2 }, header["layers.0.w"].shape)
    assert.same({
      ["clcore.tree.layers[1].w"] = "tensor layers.0.w",
      ["clcore.tree.layers[2].w"] = "tensor layers.1.w",
      ["clcore.tree.step"] = "number 3",
    }, header.__metadata__)
  end)

  it("is refused if a file cannot hold it", function()
    local circle = {}
    circle.next = circle
    raises("holds itself", encode, circle)
    raises("tree.a[1] must be an array", encode, { a = { print } })
    raises("keys must be strings or integers", encode, { [1.5] = w })
    raises("not in UTF-8", encode, { ["\255"] = w })
    raises("strings by name", encode, {}, { metadata = { step = 1 } })
    raises("clcore's own", encode, {}, { metadata = { ["clcore.tree"] = "table" } })
    if support.has_double() then raises("no cdouble", encode, { A.ones(1, "cdouble") }) end
  end)

  it("keeps tensors that another program has added, and raises if its own are damaged", function()
    local function with(metadata)
      return file(
        object('"__metadata__":' .. json.encode(metadata), entry("x", "U8", "", 0, 1)),
        "\9"
      )
    end
    local tree = A.decode(with { ["clcore.tree.step"] = "number 2" })
    assert.same({ 2, 9 }, { tree.step, tree.x:item() })
    raises("no place", A.decode, with { ["clcore.tree"] = "number 2" })
    for _, metadata in ipairs {
      { ["clcore.tree.a"] = "tensor y" },
      { ["clcore.tree.a"] = "number x" },
      { ["clcore.tree[x]"] = "table" },
      { ["clcore.tree.a"] = "tensor x", ["clcore.tree.a.b"] = "number 1" },
      { ["clcore.tree" .. (".a"):rep(200)] = "table" },
    } do
      raises("its tree is damaged", A.decode, with(metadata))
    end
  end)
end)
