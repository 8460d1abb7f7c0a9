local A = require "clcore.array"
local sources = require "spec.support.sources"
local sparse = require "clcore.sparse"
local support = require "spec.support"

local raises = support.raises

local scratch
setup(function() scratch = sources.folder() end)
teardown(function() local _ <close> = scratch end)

local REAL = support.has_double() and "double" or "float"

local function load(text, options)
  os.remove(scratch.path .. "/a.mtx") -- writing over a file is far slower than making one
  return sparse.load(sources.write(scratch.path .. "/a.mtx", text), options)
end

-- The lines after the first have semicolons between them.
local function market(kind, lines)
  return "%%MatrixMarket matrix " .. kind .. "\n" .. lines:gsub("; ?", "\n") .. "\n"
end

local function dense(m) return m:todense():totable() end

local function parts(m) return { m:todense():real():totable(), m:todense():imag():totable() } end

describe("a Matrix Market file", function()
  it("gives its entries, with repeats summed", function()
    local m = load(market("coordinate real general", "2 3 3; 2 3 -1.5e1; 1 1 .25; 2 3 1"))
    assert.same({ REAL, 2, { { 0.25, 0, 0 }, { 0, 0, -14 } } }, { m.type, m.nnz, dense(m) })
    m = load(market("coordinate integer general", "1 2 2; 1 1 9007199254740993; 1 2 -7"))
    assert.same({ "long", { { 9007199254740993, -7 } } }, { m.type, dense(m) })
    m = load(market("coordinate pattern general", "1 1 1; 1 1"), { type = "half" })
    assert.equal("half", m.type)
    assert.same({ 4, 0 }, load(market("coordinate real general", "4 0 0")).shape)
  end)

  it("gives both halves of a matrix that has a symmetry", function()
    local pattern = market("coordinate pattern symmetric", "2 2 2; 1 1; 2 1")
    assert.same({ { 1, 1 }, { 1, 0 } }, dense(load(pattern)))
    local skew = market("coordinate integer skew-symmetric", "2 2 1; 2 1 3")
    assert.same({ { 0, -3 }, { 3, 0 } }, dense(load(skew)))
    for symmetry, above in pairs {
      symmetric = { 3, 4 },
      hermitian = { 3, -4 },
      ["skew-symmetric"] = { -3, -4 },
    } do
      local m = load(market("coordinate complex " .. symmetry, "2 2 1; 2 1 3 4"))
      assert.same({ { { 0, above[1] }, { 3, 0 } }, { { 0, above[2] }, { 4, 0 } } }, parts(m))
    end
  end)

  it("lists an array by columns", function()
    local m = load(market("array real general", "2 3; 1; 2; 0; 4; 5; 0"))
    assert.same({ 4, { { 1, 0, 5 }, { 2, 4, 0 } } }, { m.nnz, dense(m) })
    m = load(market("array integer symmetric", "2 2; 1; 2; 3"))
    assert.same({ { 1, 2 }, { 2, 3 } }, dense(m))
    m = load(market("array real skew-symmetric", "3 3; 1; 2; 3"))
    assert.same({ { 0, -1, -2 }, { 1, 0, -3 }, { 2, 3, 0 } }, dense(m))
  end)

  it("may have comments, a byte-order mark, CRLF and Fortran's numbers", function()
    local text = "\u{FEFF}%%MatrixMarket MATRIX Coordinate Real General\r\n%\r\n\r\n  1  4  4\r\n"
      .. "   1\t1  +1.5D+01\r\n% a note\r\n   1   2  2. % two\r\n 1 3 -Inf\r\n\r\n 1 4 -0.5000E-00"
    assert.same({ { 15, 2, -math.huge, -0.5 } }, dense(load(text)))
  end)

  it("raises with the line of a bad index, a bad number or a cut", function()
    for cause, lines in pairs {
      ["line 4: row 3 is outside 1 to 2"] = "2 2 2; 1 1 1; 3 1 1",
      ["line 4: column 0 is outside 1 to 2"] = "% note; 2 2 1; 1 0 1",
      ['line 3: expected a row from 1, got "-1"'] = "2 2 1; -1 1 1",
      ['line 3: expected a column from 1, got "1.5"'] = "2 2 1; 1 1.5",
      ['line 3: expected a number, got "1,5"'] = "2 2 1; 1 1 1,5",
      ['line 3: expected the end of the line, got "2"'] = "2 2 1; 1 1 1 2",
      ["line 3: it is cut short, after 1 of 999999999999 entries"] = "2 2 999999999999; 1 1 1",
      ["line 4: it is cut short: expected a number"] = "2 2 2; 1 1 1; 2 2",
      ["line 4: it has more than the 1 entries"] = "2 2 1; 1 1 1; 2 2 1",
      ["line 2: it is cut short, before"] = "% note",
      ["line 2: expected the number of rows"] = "99999999999999999999 1 0",
    } do
      raises(cause, load, market("coordinate real general", lines):sub(1, -2))
    end
    raises("line 1: expected %%MatrixMarket", load, "1 1 1\n")
    raises("line 2: a symmetric matrix must be square", load, market("array real symmetric", "1 2"))
    raises("64 bits", load, market("array integer general", "1 1; 9223372036854775808"))
    raises("it is empty", load, "")
    local tall = market("coordinate real general", "9999 1 0")
    raises("past the limit", load, tall, { max_bytes = 999 })
  end)

  it("raises if it is packed and then cut, or unpacks past the limit", function()
    local path = scratch.path .. "/eye.mtx.gz"
    sparse.save(path, sparse.eye(40))
    local packed = sources.read(path)
    assert.equal(40, load(packed).nnz)
    raises("it is cut short", load, packed:sub(1, -9))
    raises("damaged", load, packed:sub(1, -9) .. ("\0"):rep(8))
    raises("more than the limit of 300", load, packed, { max_bytes = 300 })
  end)

  it("loads or raises with a line after random damage", function()
    math.randomseed(math.tointeger(os.getenv "CLCORE_FUZZ_SEED" or 1))
    local samples = {
      market("coordinate real general", "% note; 3 4 3; 1 1 1.5; 3 4 -2e3; 2 2 1D0"),
      market("coordinate pattern symmetric", "3 3 2; 2 1; 3 3"),
      market("array complex hermitian", "2 2; 1 0; 2 3; 4 0"),
      market("array integer skew-symmetric", "3 3; 1; 2; 3"),
    }
    local pieces =
      { "", " ", "\n", "\r", "%", "-", "+", ".", "e", "D", "0", "1", "7", "\0", "\255" }
    local cases, loaded = math.tointeger(os.getenv "CLCORE_FUZZ_CASES" or 300), 0
    for _ = 1, cases do
      local text = samples[math.random(#samples)]
      local at = math.random(40, #text)
      text = text:sub(1, at) .. pieces[math.random(#pieces)] .. text:sub(at + math.random(3))
      local ok, result = pcall(load, text)
      loaded = loaded + (ok and 1 or 0)
      assert(ok or result:find "': line %d+: %a[^%c]+$" and utf8.len(result), text)
      assert(not ok or result.nnz <= 9, text)
    end
    assert.is_true(loaded > 0 and loaded < cases)
  end)
end)

describe("sparse files, beside SciPy,", function()
  local ROWS =
    { { 1, 0, 0, 2, 0, 0 }, { 0, 0, 0, 0, 0, 0 }, { 0, 3, 4, 0, 0, 5 }, { 6, 0, 0, 0, 0, 7 } }

  local function python(code)
    local start = "import numpy as np, scipy.io as io, scipy.sparse as sp\n"
      .. "d = np.zeros((4, 6)); d.flat[np.array([0, 3, 13, 14, 17, 18, 23])] = range(1, 8)\n"
    scratch:python(start .. code:gsub("\n      ", "\n"):gsub("^ +", ""))
  end

  it("load in each of its layouts, and raise if they are not whole", function()
    python [[
      for name in "csr csc coo dia".split():
          sp.save_npz(name, sp.csr_matrix(d).asformat(name))
          sp.save_npz("empty_" + name, sp.csr_matrix((4, 6)).asformat(name))
      sp.save_npz("bsr", sp.bsr_matrix(d, blocksize=(2, 3)))
      sp.save_npz("empty_bsr", sp.bsr_matrix((4, 6), blocksize=(2, 3)))
      io.mmwrite("scipy.mtx", sp.coo_matrix(d))
      good = dict(np.load("csr.npz"))
      np.savez("outside", **{**good, "indices": good["indices"] + 1})
      np.savez("falling", **{**good, "indptr": np.array([0, 5, 2, 5, 7])})
      np.savez("lacking", **{**good, "format": "coo"})
      np.savez("arrays", x=d)]]
    for name in ("csr csc coo dia bsr"):gmatch "%S+" do
      local m = sparse.load(("%s/%s.npz"):format(scratch.path, name))
      assert.same({ REAL, ROWS }, { m.type, dense(m) }, name)
      m = sparse.load(("%s/empty_%s.npz"):format(scratch.path, name))
      assert.same({ 0, { 4, 6 } }, { m.nnz, m.shape }, name)
    end
    assert.same(ROWS, dense(sparse.load(scratch.path .. "/scipy.mtx")))
    for name, cause in pairs {
      outside = "its 'indices' has 6, which is outside 0 to 5",
      falling = "the offsets fall",
      lacking = "it has no array 'row'",
      arrays = "no sparse matrix",
    } do
      raises(cause, sparse.load, ("%s/%s.npz"):format(scratch.path, name))
    end
  end)

  it("are saved so that it loads them exactly", function()
    local a = A.array(ROWS, "float")
    local arrays = { real = a * 0.1, whole = a:astype "short", complex = A.complex(a, -a) }
    for name, values in pairs(arrays) do
      for _, ending in ipairs { ".npz", ".mtx", ".mtx.gz" } do
        local path = scratch.path .. "/" .. name .. ending
        assert.is_true(sparse.save(path, sparse.from_dense(values)))
        assert.is_true(sparse.load(path):todense():eq(values):all())
      end
    end
    python [[
      real, pairs = d.astype("f4") * np.float32(0.1), np.complex64(d - 1j * d)
      for name, want in {"real": real, "whole": d.astype("i2"), "complex": pairs}.items():
          assert sp.load_npz(name + ".npz").dtype == want.dtype
          texts = [io.mmread(name + ending) for ending in (".mtx", ".mtx.gz")]
          for m in texts + [sp.load_npz(name + ".npz")]:
              assert m.nnz == 7 and m.dtype.kind == want.dtype.kind
              assert (m.toarray() == want).all()]]
  end)
end)

describe("saving a sparse matrix", function()
  it("leaves the old file if it is refused or times out", function()
    local path, m = scratch:write("kept.mtx", "old"), sparse.eye(2)
    raises("from sparse.save", A.encode, m, "npz")
    raises("from sparse.save", A.encode, { graph = m }, "safetensors")
    raises("needs a sparse matrix", sparse.save, path, A.eye(2))
    raises("must end in .npz, .mtx or .mtx.gz", sparse.save, path .. ".txt", m)
    assert.same({ nil, "timeout" }, { sparse.save(path, m, { timeout = 0 }) })
    assert.same({ nil, "timeout" }, { sparse.load(path, { timeout = 0 }) })
    assert.equal("old", sources.read(path))
  end)
end)
