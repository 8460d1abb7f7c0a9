local A = require "clcore.array"
local helpers = require "spec.support.algorithms"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises = support.raises

local real = helpers.has_double() and "double" or "float"

local function utf16(text, order)
  return (
    text:gsub(utf8.charpattern, function(c) return (order .. "I2"):pack(utf8.codepoint(c)) end)
  )
end

describe("a table", function()
  local scratch, path
  setup(function()
    scratch = sources.folder()
    path = scratch.path .. "/t.csv"
  end)
  teardown(function() local _ <close> = scratch end)

  -- The rows, the names and the type. NaN is given as "nan", so that it compares.
  local function load(text, options)
    local a, names = A.load(text and sources.write(path, text) or path, options)
    local rows = a:totable()
    for _, row in ipairs(rows) do
      for i, value in ipairs(row) do
        row[i] = value ~= value and "nan" or value
      end
    end
    return { rows, names }, a.type
  end

  it("gives longs if all its numbers are whole, and names if it has a header", function()
    assert.same({ { { { 1, -2 }, { 3, 4 } } }, "long" }, { load "1,-2\n+3,4" })
    assert.same({ { { { 1 }, { 2.5 } }, { "x" } }, real }, { load "x\n1\n2.5\n" })
    local ends = "9223372036854775807,-9223372036854775808"
    assert.same({ { { math.maxinteger, math.mininteger } } }, (load(ends)))
    assert.same({ 0, 2 }, A.load(sources.write(path, "x,y\n")).shape)
    assert.equal(1, select("#", A.load(sources.write(path, "1\n"))))
  end)

  it("may be long, and have its first fraction at the end", function()
    local rows = table.concat(support.ramp(300000, 1), "\n")
    for last, type in pairs { ["7"] = "long", ["0.5"] = real } do
      local a = A.load(sources.write(path, rows .. "\n" .. last))
      assert.same({ type, 300001, tonumber(last) }, { a.type, #a, a[{ -1, 1 }] })
      for row = 1, 300000, 29999 do
        assert.equal(row, a[{ row, 1 }])
      end
    end
  end)

  it("has NaN for an empty cell", function()
    assert.same({ { { 1, "nan", 3 }, { "nan", 5, "nan" } } }, (load "1,,3\n,5,\n"))
    assert.same({ { { 1, "nan" } }, { "x", "y" } }, (load "x,y\n1,\n"))
    assert.same({ { { 1 }, { "nan" } } }, (load '1\n""\n'))
    assert.same({ { { "nan", math.huge, -math.huge } } }, (load "NaN,inf,-Infinity"))
  end)

  it("loads the same however people save it", function()
    local clean = "id,größe\n1,-1.5\n2,1234.25\n"
    for _, text in ipairs {
      clean,
      clean:gsub("\n", "\r\n") .. "",
      clean:gsub("\n", "\r") .. "",
      clean:gsub(",", "\t") .. "",
      clean:gsub(",", ";") .. "",
      clean:gsub(",", " , ") .. "",
      clean:gsub(",", ",\t") .. "",
      clean:gsub("\n", ",\n") .. ",,\n,,\n",
      clean:gsub("\n", "\n\n  \n,\n") .. "",
      clean:gsub("[^,\n]+", '"%0"') .. "",
      "\u{FEFF}" .. clean,
      utf16("\u{FEFF}" .. clean, "<"),
      utf16("\u{FEFF}" .. clean, ">"),
      "sep=|\n" .. clean:gsub(",", "|"),
      "Sizes\n" .. clean,
      "Sizes,\n,\n" .. clean,
      "Sizes, by id, in mm\n\n" .. clean,
      "Sizes\nCount,2,rows\n\n" .. clean,
      '"Sizes" of 5" disks\n' .. clean,
      "id;größe\n1;-1,5\n2;1234,25\n",
      "Sizes, 2024\nid;größe\n1;\u{2212}1,5\n2;1.234,25\n",
      "id\tgröße\n1\t-1,5\n2\t1\u{A0}234,25\n",
      'id,größe\n1,"-1,5"\n2,"1234,25"\n',
      'id,größe\n1,-15E-1\n2,"1,234.25"\n',
    } do
      assert.same({ { { 1, -1.5 }, { 2, 1234.25 } }, { "id", "größe" } }, load(text), text)
    end
  end)

  it("may have its encoding, decimal mark and header given", function()
    assert.same(
      { { { 1 } }, { "größe" } },
      (load("gr\xF6\xDFe\n1", { encoding = "windows-1252" }))
    )
    for encoding, name in pairs {
      ["ISO-8859-15"] = { "\xA4", "€" },
      latin1 = { "\xA4", "¤" },
      CP850 = { "\x81", "ü" },
      ["koi8-r"] = { "\xD1", "я" },
      Shift_JIS = { "\x95\x5C", "表" },
    } do
      assert.same({ { { 1 } }, { name[2] } }, (load(name[1] .. "\n1", { encoding = encoding })))
    end
    assert.same({ { { 1 } }, { "я" } }, (load("\4\x4F\0\n\0\x31", { encoding = "UTF-16BE" })))
    raises("is cut short or is not in UTF-16LE", load, "1\0\n", { encoding = "UTF-16LE" })
    assert.same({ { { 1200, 2.5 } } }, (load("1.200;2,5", { decimal = "," })))
    assert.same({ { { 1.125, 2 } } }, (load("1.125;2", { decimal = "." })))
    assert.same({ { { 1.5 }, { 2 } }, { "x" } }, (load("x\n1,5\n2\n", { decimal = "," })))
    assert.same({ { { 1.5, 2 } } }, (load('"1,5",2', { decimal = "," })))
    assert.same({ { { 3, 4 } }, { "1", "2" } }, (load("5\n\n1,2\n3,4", { header = 3 })))
    assert.same({ { { 1, 5 } } }, (load("Title\n1,5\n", { header = false })))
    raises("is unknown", load, "1", { encoding = "no such" })
    raises("nothing in it", load, "1\n\n2", { header = 2 })
    raises("header must be a row", load, "1", { header = true })
    raises("unknown option 'column'", load, "1", { column = 1 })
  end)

  it("gives the columns that are picked, in that order", function()
    local text = 'name,x,note,y\nAnn,1,"a, ""b""\nc",2.5\nBob,3,,4\n'
    local picked = { { { 2.5, 1, 2.5 }, { 4, 3, 4 } }, { "y", "x", "y" } }
    assert.same(picked, (load(text, { columns = { "y", 2, -1 } })))
    assert.same({ { { { 1 }, { 3 } }, { "x" } }, "long" }, { load(text, { columns = { "x" } }) })
    assert.same({ { { 1 }, { 2 } } }, (load("Ann,1\nBob,2", { columns = { 2 } })))
    assert.same({ { { 7 } }, { "id" } }, (load("id,tags\n7,1;2;3", { columns = { 1 } })))
    raises('no column "z"; it has "name", "x"', load, text, { columns = { "z" } })
    raises("no column 5", load, text, { columns = { 5 } })
    raises("no column 0", load, text, { columns = { 0 } })
    raises("at least one", load, text, { columns = {} })
    raises("no header", load, "1,2", { columns = { "x" } })
    raises("both called", load, "x,x\n1,2", { columns = { "x" } })
  end)

  it("can be loaded as any type that holds its numbers", function()
    assert.same({ { { { 1, 255 } } }, "uchar" }, { load("1.0,255", "uchar") })
    assert.same({ { { -1 } } }, (load("18446744073709551615", "ulong")))
    for text, type in pairs {
      ["256"] = "uchar",
      ["-1"] = "ulong",
      ["18446744073709551616"] = "ulong",
      ["1.5"] = "int",
      [",1"] = "int",
      ["2"] = "bool",
      ["1e39"] = "float",
    } do
      raises("does not fit the type " .. type, load, text, type)
    end
  end)

  it("is refused by cause, rather than give a wrong number or lose a row", function()
    for text, cause in pairs {
      [""] = "it is empty",
      ["x,y\n\n1,few\n"] = 'row 3, column 2 ("y"): "few" is not a number',
      ["1,abc\n2,3\n"] = "with `columns`",
      ["x,y\nm,s\n1,2\n"] = 'row 2, column 1 ("x")',
      ["x\nabc\n1\n"] = '"abc" is not a number',
      ["x\n1 234\n"] = "is not a number",
      ["x\n0x10\n"] = "is not a number",
      ["x\n1e\n"] = "is not a number",
      ["x,y\n1,2\n3"] = "row 3 has 1 cell, and row 1 has 2",
      ["x,y\n1,234,5\n"] = "row 1 has 2 cells, and row 2 has 3",
      ['x,y\n1,"2'] = "row 2, column 2: its quote is not closed",
      ["x\n1,5\n2,5\n"] = 'decimal = ","',
      ["1.200;3\n"] = "a mark for thousands",
      ['"1,200",3\n'] = "a mark for thousands",
      ["1.200;2,5\n"] = '"1.200" may have',
      ["2,5;1.200\n"] = '"1.200" may have',
      ["2,5;1.25\n"] = "another decimal mark",
      ["-9223372036854775809"] = "does not fit the type long",
      ["1e999"] = "does not fit",
      [",0,1\n0,5,6\n"] = "header = 1",
      ["gr\xF6\xDFe\n1"] = 'encoding = "windows-1252"',
      ["1,2\n\0\0\0"] = "zero bytes",
      ["\xFF\xFE1\0002"] = "cut short",
      ["PK\3\4"] = "workbook",
    } do
      assert.matches("t.csv", raises(cause, load, text), 1, true)
    end
    for text, cause in pairs {
      ["land,2023,2024\nPeru,1,2\n"] = "header = 1",
      ["Ann,\nBob,2\n"] = "header = false",
      ["name,7,total\nAnn,1,2\n"] = "header = 1",
      ["name,x\nAnn,1\nBob,few\nCy,3\n"] = '"few" is not a number',
      ["name,x\nAnn,1\n\nOthers\n\nBob,2\n"] = "row 4 has 1 cell",
      ['name,x\n"Ann,1\n"Bob",2\n'] = "not closed",
    } do
      raises(cause, load, text, { columns = { 2 } })
    end
  end)

  it("is saved plainly", function()
    A.array({ { 1, -2 }, { 3, 4 } }):save(path, { names = { "x", "a, b" } })
    assert.equal('x,"a, b"\n1,-2\n3,4\n', sources.read(path))
    A.array({ { 1, 0.25, 0 / 0, -math.huge } }):save(scratch.path .. "/t.TSV")
    assert.equal("1.0\t0.25\tnan\t-inf\n", sources.read(scratch.path .. "/t.TSV"))
    A.array({ true, false }):save(path)
    raises("one for each of the 1 columns", A.save, A.zeros(2), path, { names = { "x", "y" } })
    raises("not in UTF-8", A.save, A.zeros(2), path, { names = { "\255" } })
    raises("{2, 2, 2}", A.save, A.zeros { 2, 2, 2 }, path)
    assert.equal("1\n0\n", sources.read(path))
  end)

  it("keeps its names as text in a spreadsheet, and gives them back", function()
    local names = { "=1+1", "+x", "-x", "@x", "\t=x", " =x", "2024", "1/2", "nan", "'=x", "" }
    A.zeros({ 1, #names }, "long"):save(path, { names = names })
    scratch:python [[
import csv
assert all(name[0] == "'" for name in next(csv.reader(open("t.csv"))))]]
    assert.same(names, load()[2])
    for _, name in ipairs { "'x", ' a "b" ', "a;1;b", "a\n1,2\r", "sep=;", "\u{FEFF}", "", "7" } do
      for _, list in ipairs { { name }, { name, "x" }, { "x", name } } do
        A.zeros({ 1, #list }, "long"):save(path, { names = list })
        assert.same(list, load()[2])
      end
    end
  end)

  it("has exactly the numbers that NumPy reads and writes", function()
    scratch:python(([[
import numpy as np
from decimal import Decimal, getcontext
real, random = "%s" == "double" and "f8" or "f4", np.random.default_rng(1)
x = np.frombuffer(random.bytes(4000), real)
x = np.concatenate([x[np.isfinite(x)], random.normal(size=500), [-0.0, 5e-324, 1e23] ]).astype(real)
getcontext().prec = 1000
halves = [(Decimal(float(v)) + Decimal(float(np.nextafter(v, 0)))) / 2 for v in x[:50] ]
cells = [form %% v for v in x for form in ("%%.18e", "%%.17g", "%%.6g", "%%.3f")]
cells += [str(h * scale) for h in halves for scale in (1, 1 + Decimal("1e-900"))]
open("t.csv", "w").write("\n".join(cells))]]):format(real))
    local a = A.load(path)
    a:save(scratch.path .. "/loaded.npy")
    a:save(scratch.path .. "/saved.csv")
    A.load(scratch.path .. "/saved.csv"):save(scratch.path .. "/again.npy")
    scratch:python [[
import numpy as np
ours = np.load("loaded.npy")
read = lambda name: np.loadtxt(name).astype(ours.dtype)
for other in read("t.csv"), read("saved.csv"), np.load("again.npy"):
    assert other.tobytes() == ours.tobytes()]]
    local floats = A.array { { 0.1, 7.038531e-26, 3e38 } }
    floats:save(path)
    assert.same(floats:totable(), load()[1])
  end)

  it("gives floats on a device without doubles", function()
    local output = support.script(([[
      require("shim").play "no double"
      print(require("clcore.array").load(%q).type)]]):format(sources.write(path, "1,2.5")))
    assert.equal("float\n", output)
  end)

  it("is the same in a locale with a decimal comma", function()
    scratch:write(
      "comma",
      'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    support.shell(("cd %s && localedef -c -i ./comma ./xx"):format(support.quote(scratch.path)))
    local text = "0.5,0.30000001192092896\n"
    local source = [[
      local A, path = require "clcore.array", %q
      local name = os.setlocale("xx", "numeric") or os.setlocale("German", "numeric")
      if not name then os.exit(77) end
      A.load(path):save(path)
      io.write(("%%.1f"):format(0.5))]]
    local output, status =
      support.script(source:format(sources.write(path, text)), { LOCPATH = scratch.path })
    if status == 77 then return pending "localedef cannot make a locale" end
    assert.same({ "0,5", text }, { output, sources.read(path) })
  end)
end)
