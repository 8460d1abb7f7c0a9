-- Tables as offices, instruments and other programs write them. In the texts, | ends a line.
local A = require "clcore.array"
local sources = require "spec.support.sources"
local support = require "spec.support"
local raises = support.raises

local NaN = "nan" -- so that it compares
local second = { columns = { 2 } }

describe("a table", function()
  local scratch
  setup(function() scratch = sources.folder() end)
  teardown(function() local _ <close> = scratch end)

  local function read(name, options)
    local a, names = A.load(scratch.path .. "/" .. name, options)
    local rows = a:totable()
    for _, row in ipairs(rows) do
      for i, value in ipairs(row) do
        row[i] = value ~= value and NaN or value
      end
    end
    return { rows, names }
  end

  local function load(text, options, ending)
    local name = "t." .. (ending or "csv")
    os.remove(scratch.path .. "/" .. name) -- writing over a file is far slower than making one
    sources.write(scratch.path .. "/" .. name, (text:gsub("|", "\n")))
    return read(name, options)
  end

  describe("whose first row has numbers", function()
    it("raises if they may be names", function()
      for _, text in ipairs {
        "state,2022|A,-1.5|B,2.5",
        "State,2022|A,15",
        "State,2023,2022|A,15,7|B,25,8",
        "State,Code,2022|A,X,1|B,Y,2",
        "Size,10|A,1.5|B,2.5",
        "Team,1,2,3|A,7,9,4",
        "Dose,0.1,0.2,0.3|A,7,9,4",
        "state,5|Alabama,7|Alaska,9",
        "Day,5|2020-01-01,7|2020-01-02,9",
        "Name,Total,7|Ann,NA,1|Bob,3,2",
        ",0|0,5|1,7",
        "2022,2023|1.5,2",
        "0,1|0.5,1.5|2.5,3.5",
        "400,500,650" .. ("|0.5,0.25,0.75"):rep(4),
      } do
        local last = { columns = { -1 } }
        raises("give header = 1 or header = false", load, text, last)
        local lines = select(2, text:gsub("|", "")) + 1
        last.header = 1
        assert.equal(lines - 1, #load(text, last)[1], text)
        last.header = false
        assert.equal(lines, #load(text, last)[1], text)
      end
    end)

    it("loads it if it is like the others", function()
      for _, text in ipairs {
        "Ann,1985|Bob,1990|Cy,2001",
        "Ann,1|Bob,2.5|Cy,3",
        "Ann,1,2,3|Bob,4,5,6|Cy,7,8,9",
        "Ann,NA,1|Bob,2,3|Cy,4,5",
        "2022,1.5|2023,2.5|2024,3.5",
        "2022,2023|1,2|3,4",
        "0,1,2|3,4,5|6,7,8",
        "1,2|3.5,4.5|5.5,6.5",
      } do
        local rows, names = table.unpack(load(text, second))
        assert.same({ 3 }, { #rows, names }, text)
      end
    end)

    it("raises if it may be one column with decimal commas", function()
      raises("row 2 may be one number with a decimal comma", load, "1,5|2,0625")
      raises('decimal = ","', load, "-0,5|2,25")
      assert.same({ { { 1.5 }, { 2.0625 } } }, load("1,5|2,0625", { decimal = "," }))
      assert.same({ { { 1, 5 }, { 2, 625 } } }, load("1,5|2,0625", { decimal = "." }))
    end)
  end)

  describe("with missing values", function()
    it("has NaN for the usual marks", function()
      for mark in
        ("NA N/A n/a #N/A null NULL None <NA> - -- \u{2013} ? *** . .. \\N"):gmatch "[^ ]+"
      do
        for _, form in ipairs { "x,y|1,%s|2,3", 'x;y|1;" %s"|2;3', "x y|1 %s|2 3" } do
          assert.same({ { { 1, NaN }, { 2, 3 } }, { "x", "y" } }, load(form:format(mark)), mark)
        end
        assert.same({ { { NaN, 1 }, { 2, 3 } } }, load(mark .. " 1|2 3", nil, "txt"), mark)
      end
      raises("does not fit the type int", load, "1,NA", "int")
    end)

    it("has NaN for the marks that are listed", function()
      local text = "x,y|-999,M|-999.0,2|NA,999"
      raises("list it in `missing`", load, text)
      local rows = { { NaN, NaN }, { NaN, 2 }, { NaN, 999 } }
      assert.same({ rows, { "x", "y" } }, load(text, { missing = { "M", -999 } }))
      assert.same({ { { NaN, NaN, 1.5 } } }, load("-99,9;0;1,5", { missing = { -99.9, "0" } }))
      local near = { missing = { math.maxinteger } }
      assert.same({ { { math.maxinteger - 1 } } }, load("9223372036854775806", near))
      raises("missing", load, text, { missing = "M" })
      raises("item of missing", load, text, { missing = { true } })
    end)

    it("never takes a row of them for the header", function()
      for _, text in ipairs {
        "a,NA|b,2|c,4",
        "a,M|b,2|c,4",
        "a,x,|b,y,2|c,z,4",
        "NA|2|4",
        "Title||a,NA|b,2|c,4",
      } do
        local options = { columns = { -1 }, missing = { "M" } }
        raises("header = false", load, text, options)
        options.header = false
        assert.same({ { { NaN }, { 2 }, { 4 } } }, load(text, options), text)
      end
      for _, text in ipairs { ",x|a,NA|b,2", "name,x||a,NA||b,2" } do
        assert.same({ { { NaN }, { 2 } }, { "x" } }, load(text, second), text)
      end
      raises('"M" is not a number', load, "name,x||a,M||b,2", second)
      assert.same({ { { 1, 2 } }, { "EU", "NA" } }, load "EU,NA|1,2")
    end)

    it("raises if dashes below the names may be units", function()
      raises("row 2 may have units or missing values", load, "id,x|,-|1,2")
      assert.same({ { NaN, NaN }, { 1, 2 } }, load("id,x|,-|1,2", { header = 1 })[1])
      assert.same({ { NaN, NaN }, { 1, 2 } }, load("id,x|-,-|1,2")[1])
    end)

    it("keeps a saved name that is such a mark", function()
      A.array({ 1 }):save(scratch.path .. "/t.csv", { names = { "NA" } })
      assert.same({ { { 1 } }, { "NA" } }, read "t.csv")
    end)
  end)

  describe("with notes below it", function()
    it("leaves them out, after an empty line or a rule", function()
      for _, notes in ipairs {
        "|____|Source: office",
        "||Source: office|",
        "|;|Source: office;|* estimated;",
        "|---;---",
        '|"=========="|"Figures are rounded,|so sums may differ."||\u{A9} Office, 2024',
        "||Made by the office|Date: 2024-01-02; 12:00",
      } do
        assert.same({ { { 1, 2 }, { 3, 4 } }, { "x", "y" } }, load("x;y|1;2|3;4" .. notes), notes)
        assert.same({ { { 2 }, { 4 } }, { "y" } }, load("x;y|a;2|b;4" .. notes, second), notes)
      end
      assert.same({ { { 1, 2, 3 } } }, load "1,2,3||Notes|Source: office, 2024")
      assert.same({ { { 1 }, { 2 } } }, load "1|2||Source: office")
      assert.same({ { { 1, 2 } } }, load("1 2||Source: the office", nil, "txt"))
    end)

    it("raises rather than lose what could be a row", function()
      for _, text in ipairs {
        "x,y|1,2|Source: office",
        "x,y|1,2||3",
        "x,y|1,2||3e",
        "x,y|1,2||-",
        "x,y|1,2|____|3",
        "x,y|1,2||Source: office|3,4",
        "x,y|1,2||M,M",
        "x,y,z|1,2,3||Total,2",
        "x,y|Ann,2||Bo",
        "x,y|Ann,2||New York|Source: office",
        "x,y|Ann,2||Bob,M",
        "x,y,z|Ann,2,3||Bob,M",
        "x,y|2020-01-01 12:00,2||2020-01-02 12:",
        'x,y|1,2||"Source: office|3,4',
      } do
        raises("row ", load, text, second)
      end
      assert.same({ { { 2 }, { 7 } } }, load("1,2||Total,7", second))
      assert.same({ { { 2 }, { NaN } } }, load("Ann,2||Bob,", second))
    end)
  end)

  describe("that is refused", function()
    it("names a header that loses no row", function()
      for text, hint in pairs {
        ["# note|x,y|1,2,3|4,5,6"] = "false",
        ["x,y,z,t|1,2,3|4,5,6"] = "false",
        ["x,y,z|m,s,kg|1,2,3|4,5,6"] = "2",
        ["Sizes, by id, in mm, today|x,y,z|1,2,3|4,5,6"] = "2",
        ["Rate,100,Hz|x,y,z|1,2,3|4,5,6"] = "2",
      } do
        assert.equal(hint, raises("give header", load, text):match "give header = (%w+)")
        assert.same(
          { { 1, 2, 3 }, { 4, 5, 6 } },
          load(text, { header = tonumber(hint) or false })[1]
        )
      end
    end)

    it("names no header where each would lose a row", function()
      for _, text in ipairs {
        "x,y|1,2|3,4,5",
        "x,y|1,M|2,3",
        "x,y|1,2|M,M|3,4",
        "x,y|a,1|b,M|c,3",
      } do
        assert.is_nil(raises("row ", load, text, second):match "header", text)
      end
    end)
  end)

  it("may have comments with commas above it", function()
    assert.same({ { { 1, 2 } }, { "x", "y" } }, load "# by Ann, today|x,y|1,2")
    assert.same({ { { 1, 2 } } }, load "# by Ann, today, in Rome|1,2")
  end)

  it("has thousands where another number of the column shows them", function()
    for text, rows in pairs {
      ['x|"185,602"|"1,234,567"'] = { { 185602 }, { 1234567 } },
      ["1,234,567\t1.5|185,602\t2"] = { { 1234567, 1.5 }, { 185602, 2 } },
      ["1.200;1|1.234,5;2"] = { { 1200, 1 }, { 1234.5, 2 } },
    } do
      assert.same(rows, load(text)[1], text)
    end
    assert.same({ { { 1200 }, { 1234567 } } }, load('"1,200"|"1,234,567"', "int"))
    raises('"1.200" may have', load, "1.234.567;1.200")
    raises("another decimal mark", load, '"1,25"|"1,234,567"')
  end)

  describe("with spaces between its columns", function()
    it("loads as numpy.savetxt writes it, under any ending", function()
      scratch:python [[
import numpy as np
a = np.array([ [1, -2.5], [300, 4] ])
for ending in "txt", "DAT", "csv", "tsv":
    np.savetxt("plain." + ending, a)
    np.savetxt("wide." + ending, a, "%8.3f", newline="\r\n")
    np.savetxt("noted." + ending, a, header='Run 7, with a "quote\nx y', footer="the end, 2024")
    np.savetxt("named." + ending, a, header="x y", comments="")
np.savetxt("commas.txt", a, delimiter=",", header="x,y", footer="end")
np.savetxt("column.txt", a[0], header="Run 7, today\nx")]]
      local rows = { { 1, -2.5 }, { 300, 4 } }
      for _, ending in ipairs { "txt", "DAT", "csv", "tsv" } do
        assert.same({ rows }, read("plain." .. ending))
        assert.same({ rows }, read("wide." .. ending))
        assert.same({ rows, { "x", "y" } }, read("noted." .. ending))
        assert.same({ rows, { "x", "y" } }, read("named." .. ending))
      end
      assert.same({ rows, { "x", "y" } }, read "commas.txt")
      assert.same({ { { 1 }, { -2.5 } }, { "x" } }, read "column.txt")
    end)

    it("loads as people and instruments write it", function()
      local rows = { { 1, 2.5 }, { 3, 4 } }
      for text, names in pairs {
        ["  1   2.5 \t|\t3 \t 4|  |"] = false,
        ["1 2,5|3 4,0"] = false,
        ["#about|1 2.5|# 5 6||3 4"] = false,
        ["Time (s) Voltage (V)|1 2.5|3 4"] = false,
        ["Results of run 7|x y|1 2.5|3 4"] = { "x", "y" },
        ['"a b" "c"|1 2.5|3 4'] = { "a b", "c" },
        ["a b\tc|1\t2.5|3\t4"] = { "a b", "c" },
        ["a b;c|1;2,5|3;4"] = { "a b", "c" },
      } do
        assert.same({ rows, names or nil }, load(text, nil, "txt"), text)
      end
      assert.same({ { { 1 }, { 2 } }, { "x" } }, load("name x|Ann 1|Bob 2", { columns = { "x" } }))
      assert.same({ rows, { "1", "2" } }, load("# 1 2|1 2.5|3 4", { header = 1 }, "txt"))
      raises("row 2 has 1 cell", load, "1 2|3", nil, "txt")
      raises("header = 1", load, "state 2022|A 1.5|B 2.5", second, "txt")
    end)

    it("is not confused with spaces in names, text or numbers", function()
      assert.same({ { { 1 } }, { "Year 2024" } }, load "Year 2024|1")
      assert.same({ { { 5 }, { 6 } } }, load("Route 66 east,5|Route 7 west,6", second, "txt"))
      raises("is not a number", load, "1 234\t5|2 345\t6", nil, "txt")
      raises('"1 234" is not a number', load, "1 234|5|6")
      raises("`separator`", load, "1 234|2 345")
      local rows = { { 1, 234 }, { 2, 345 } }
      assert.same({ rows }, load("1 234|2 345", { separator = " " }))
      assert.same({ rows }, load("1 234|2 345", nil, "txt"))
    end)
  end)

  it("is saved with tabs as .txt and .dat", function()
    for _, name in ipairs { "t.txt", "t.dat" } do
      A.array({ { 1, 2 } }):save(scratch.path .. "/" .. name, { names = { "# a", "b c" } })
      assert.equal('"# a"\tb c\n1\t2\n', sources.read(scratch.path .. "/" .. name))
      assert.same({ { { 1, 2 } }, { "# a", "b c" } }, read(name))
    end
  end)

  it("gives back a ulong that no long holds", function()
    local path = scratch.path .. "/t.csv"
    A.array({ 1, math.mininteger, -1 }):astype("ulong"):save(path)
    local back = A.load(path)
    assert.same({ "ulong", { { 1 }, { math.mininteger }, { -1 } } }, { back.type, back:totable() })
    raises("does not fit the type long", load, "-1|9223372036854775808")
    raises("does not fit the type long", load, "18446744073709551616")
  end)

  it("finds each of many columns by name", function()
    local names, wanted = {}, {}
    for i = 1, 3000 do
      names[i], wanted[3001 - i] = "c" .. i, "c" .. i
    end
    local text = table.concat(names, ",") .. ",c7,c7|" .. table.concat(support.ramp(3002, 1), ",")
    raises('columns 7 and 3001 are both called "c7"', load, text, { columns = wanted })
    wanted[2994] = 7
    local rows, found = table.unpack(load(text, { columns = wanted }))
    for i = 1, 3000 do
      assert(rows[1][i] == 3001 - i and found[i] == names[3001 - i])
    end
    raises('no column "d"', load, text, { columns = { "d" } })
  end)
end)
