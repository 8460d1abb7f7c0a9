local A = require "clcore.array"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises = support.raises

local function columns(text, options)
  options = options or {}
  options.as = "columns"
  return A.decode(text, options)
end

local function only(cells, options)
  local column = columns("x;y\n" .. table.concat(cells, ";0\n") .. ";0\n", options).x
  return type(column) == "table" and column or column:totable()
end

local MAY_1 = 1714521600

describe("a table's columns", function()
  it("have pandas' names and values, also as spreadsheets save them", function()
    if not support.has_double() then return pending "the device has no doubles" end
    local folder <close> = sources.folder()
    folder:python [[
import numpy as np, pandas as pd
table = pd.DataFrame({"when": pd.to_datetime(["2024-05-01 00:00:00", "1969-12-31 23:59:30", None]),
                      "who": ['Zoë, "Z"', "two\nlines", ""], "n": [1, -2, 2**53 + 1],
                      "x": [0.1, np.nan, -2.5e-7], "ok": [True, False, True]})
table.to_csv("plain.csv")
table.to_csv("excel.csv", encoding="utf-8-sig", lineterminator="\r\n",
             date_format="%m/%d/%Y %I:%M:%S %p")
table.to_csv("german.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S")
table.to_csv("unicode.txt", sep="\t", encoding="utf-16", date_format="%d-%b-%y %H:%M:%S")]]
    for _, name in ipairs { "plain.csv", "excel.csv", "german.csv", "unicode.txt" } do
      local rows, names = A.load(folder.path .. "/" .. name, { as = "columns" })
      assert.same({ "Unnamed: 0", "when", "who", "n", "x", "ok" }, names)
      assert.same({ MAY_1, -30, true }, { rows.when[1], rows.when[2], rows.when:isnan()[3] })
      assert.same({ 'Zoë, "Z"', "two\nlines", "" }, rows.who)
      assert.same({ "long", (1 << 53) + 1 }, { rows.n.type, rows.n[3] })
      assert.same({ 0.1, true, -2.5e-7 }, { rows.x[1], rows.x:isnan()[2], rows.x[3] })
      assert.same({ true, false, true }, rows.ok:totable())
    end
  end)

  it("take dates and times in mixed forms, as seconds in UTC", function()
    local forms = {
      "2024-05-01",
      "2024/5/1",
      "2024-05",
      "1 May 2024",
      '"Wed, May 1, 2024"',
      "2024-05-01T02:00:00+02:00",
      "2024-05-01 12:00 AM",
    }
    for i, seconds in ipairs(only(forms)) do
      assert.equal(MAY_1, seconds, forms[i])
    end
    assert.same({ 3900 }, only { "1:05" })
    assert.same({ "2023-02-29" }, only { "2023-02-29" })
  end)

  it("ask for dayfirst only if no date shows the order", function()
    raises("dayfirst", only, { "01/05/2024" })
    assert.same({ MAY_1 }, only({ "01/05/2024" }, { dayfirst = true }))
    assert.same({ MAY_1 }, only({ "05/01/2024" }, { dayfirst = false }))
    assert.equal(MAY_1, only({ "01/05/2024", "13/05/2024" })[1])
    raises("no value of dayfirst fits", only, { "05/13/2024", "13/05/2024" })
  end)

  it("keep a row of separators between rows, but not at the end", function()
    local rows = columns "x,y\n1,a\n,\n\n,\n2,b\n,\n,\nSource: office,\n"
    assert.same({ { "a", "", "", "b" }, 2 }, { rows.y, rows.x:isnan():sum() })
  end)

  it("are text if any cell is, or if asked", function()
    assert.same({ "007", "1.50", "B" }, only { "007", "1.50", "B" })
    assert.same({ "00501" }, only({ "00501" }, { text = { "x" } }))
    assert.same({ "x", "x.1", "y" }, select(2, columns "x,x,y\n1,2,3\n"))
    raises("windows-1252", only, { "Zo\xEB" })
    assert.same({ "Zoë" }, only({ "Zo\xEB" }, { encoding = "windows-1252" }))
  end)

  it("are saved so that a spreadsheet runs none, and load back unchanged", function()
    local texts = {
      "=1+1",
      "+A1",
      "-x",
      "@SUM(A1)",
      "\tq",
      " =2",
      "'=3",
      "'",
      "",
      "NA",
      "12",
      'a,"b"',
      "plain",
    }
    local bytes = A.encode(
      { text = texts, n = A.range(#texts) },
      "csv",
      { names = { "text", "n" } }
    )
    assert.is_nil(bytes:find '\n"?[=+@\t-]')
    local rows, names = columns(bytes)
    assert.same(
      { { "text", "n" }, texts, support.ramp(#texts) },
      { names, rows.text, rows.n:totable() }
    )
    for _, alone in ipairs { { "1", "2" }, { "", "a", "" }, { "2024-05-01" }, { "true" } } do
      assert.same(alone, columns(A.encode({ x = alone }, "csv")).x)
    end
  end)

  it("are refused if they cannot be saved whole", function()
    raises("'b' has 2", A.encode, { a = { 1 }, b = { 1, 2 } }, "csv")
    raises("all strings or all numbers", A.encode, { a = { 1, "b" } }, "csv")
    raises("needs one axis", A.encode, { a = A.zeros { 1, 1 } }, "csv")
    raises("not in UTF-8", A.encode, { a = { "\xEB" } }, "csv")
  end)
end)

describe("A.factorize", function()
  it("gives codes from 1, and the values in order of appearance", function()
    local codes, values = A.factorize { "b", "a", "b", 0 / 0 }
    assert.same({ { 1, 2, 1, 0 }, { "b", "a" } }, { codes:totable(), values })
    assert.same({ 0 }, A.factorize({}).shape)
  end)
end)
