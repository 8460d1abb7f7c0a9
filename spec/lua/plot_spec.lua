local A = require "clcore.array"
local cl = require "clcore"
local host = require "spec.support.host"
local plot = require "clcore.plot"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises, quote = support.raises, support.quote
local NAN = 0 / 0
local BLUE, ORANGE = "31, 119, 180", "255, 127,  14"

local large = support.simulated()
    and function(name) pending(name .. ": the simulator is too slow") end
  or it

local folder
setup(function() folder = sources.folder() end)
teardown(function() local _ <close> = folder end)

-- Draws to a file with that ending, and gives its path. The last argument is the options.
local function draw(ending, fn, ...)
  local options = select(-1, ...)
  options.file = folder.path .. "/plot." .. ending
  fn(...)
  return options.file
end

local function svg(...) return sources.read(draw("svg", ...)) end

local function texts(picture)
  local entities = { lt = "<", amp = "&", ["#x26"] = "&", ["#x3e"] = ">" }
  local found = {}
  for text in picture:gmatch "<text[^>]*>(.-)</text>" do
    found[#found + 1] = text:gsub("&([#%w]+);", entities)
  end
  return found
end

local function shows(picture, wanted)
  for _, text in ipairs(texts(picture)) do
    if text == wanted then return true end
  end
  return false
end

-- The part of an SVG that is a layer, from 1.
local function layer(picture, index)
  local from = assert(picture:find('<g id="gnuplot_plot_' .. index .. '"', 1, true))
  local to = picture:find('<g id="gnuplot_plot_', from + 1, true)
  return picture:sub(from, to or picture:find("\n\t</g>\n<g fill", from, true))
end

-- The strokes of a layer, each a list of points in pixels. y grows downwards.
local function strokes(picture, index)
  local all, last = {}, {}
  for path in layer(picture, index):gmatch " d='([^']*)'" do
    for verb, x, y in path:gmatch "([ML])([%d.]+),([%d.]+)" do
      local point = { x = tonumber(x), y = tonumber(y) }
      -- gnuplot goes on with a long stroke in a new path.
      if verb == "M" and (point.x ~= last.x or point.y ~= last.y) then all[#all + 1] = { point } end
      if verb == "L" and (point.x ~= last.x or point.y ~= last.y) then
        table.insert(all[#all], point)
      end
      last = point
    end
  end
  return all
end

local function dots(picture, index)
  local all = {}
  for x, y in layer(picture, index):gmatch "#gpPt6' transform='translate%(([%d.]+),([%d.]+)%)" do
    all[#all + 1] = { x = tonumber(x), y = tonumber(y) }
  end
  return all
end

-- Asserts that points lie at these parts of the way to the right, or up.
local function spaced(parts, points, axis)
  local low, high = math.huge, -math.huge
  for _, point in ipairs(points) do
    low, high = math.min(low, point[axis]), math.max(high, point[axis])
  end
  assert.equal(#parts, #points)
  for i, part in ipairs(parts) do
    local found = (points[i][axis] - low) / (high - low)
    assert.near(part, axis == "y" and 1 - found or found, 0.002)
  end
end

-- The heights of the bars of a layer, in units of the lowest.
local function bars(picture, index)
  local heights = {}
  for corners in layer(picture, index):gmatch "points = '([^']*)'" do
    local ys = {}
    for y in corners:gmatch ",([%d.]+)" do
      ys[#ys + 1] = tonumber(y)
    end
    heights[#heights + 1] = math.max(table.unpack(ys)) - math.min(table.unpack(ys))
  end
  local unit = math.min(table.unpack(heights))
  for i, height in ipairs(heights) do
    heights[i] = math.floor(height / unit + 0.5)
  end
  return heights
end

-- Gives a function for the colour of a PNG's pixel. It reads on the host, so no kernel is built.
local function png(...)
  local picture = A.load(draw("png", ...))
  local height, width, channels = table.unpack(picture.shape)
  assert.same({ 750, 1200 }, { height, width })
  local bytes = picture:buffer():read()
  return function(x, y)
    local at = ((y - 1) * width + x - 1) * channels
    return ("%02x%02x%02x"):format(bytes[at + 1], bytes[at + 2], bytes[at + 3])
  end
end

-- Runs Lua with `plot` and `cl` at hand, and with no display unless one is given.
local function child(source, variables)
  local all = { DISPLAY = "", WAYLAND_DISPLAY = "" }
  for name, value in pairs(variables or {}) do
    all[name] = value
  end
  return support.script('local plot, cl = require "clcore.plot", require "clcore" ' .. source, all)
end

-- Variables that put a shell script in gnuplot's place. It says that it has these terminals.
local function stand_in(terminals, commands)
  local answer = ('grep -q GPVAL_TERMINALS "$2" && exec echo " %s "\n'):format(terminals)
  host.execute(
    "chmod +x " .. quote(folder:write("bin/gnuplot", "#!/bin/sh\n" .. answer .. commands))
  )
  return { PATH = folder.path .. "/bin:" .. support.shell 'printf %s "$PATH"', HERE = folder.path }
end

describe("a line", function()
  it("joins its points, against their indices or x", function()
    local line = strokes(svg(plot.line, { 0, 4, 1 }, {}), 1)[1]
    spaced({ 0, 0.5, 1 }, line, "x")
    spaced({ 0, 1, 0.25 }, line, "y")
    spaced({ 0, 0.1, 1 }, strokes(svg(plot.line, { 0, 1, 10 }, A.array { 0, 4, 1 }, {}), 1)[1], "x")
  end)

  it("is one of several, from a list or the columns of a matrix", function()
    local listed = svg(plot.line, { { 0, 4, 1 }, A.array { 2, 0, 4 } }, { labels = { "a", "b" } })
    assert.is_true(shows(listed, "a") and shows(listed, "b"))
    assert.matches(BLUE, layer(listed, 1), 1, true)
    assert.matches(ORANGE, layer(listed, 2), 1, true)
    spaced({ 0.5, 0, 1 }, strokes(listed, 2)[2], "y")
    local matrix = A.array { { 0, 2 }, { 4, 0 }, { 1, 4 } }
    assert.equal(listed, svg(plot.line, { 1, 2, 3 }, matrix, { labels = { "a", "b" } }))
  end)

  it("has a gap at NaN and infinity, and a dot for a point alone", function()
    local picture = svg(plot.line, { 1, 2, NAN, 3, 4, 5, math.huge, 6 }, {})
    local parts = strokes(picture, 1)
    assert.same({ 2, 2, 3 }, { #parts, #parts[1], #parts[2] })
    assert.equal(1, #dots(picture, 2))
  end)

  it("takes logarithmic axes, which leave out 0 and below", function()
    local x, y = { 1, 10, 100, 1000 }, { 1, 100, 10, 0 }
    local line = strokes(svg(plot.line, x, y, { log = true }), 1)[1]
    spaced({ 0, 9 / 99, 1 }, line, "x")
    spaced({ 0, 1, 0.5 }, line, "y")
    spaced({ 0, 0.5, 1 }, strokes(svg(plot.line, x, y, { log = "xy" }), 1)[1], "x")
    assert.is_true(shows(svg(plot.line, { 3, 5 }, { log = "y" }), "4"))
  end)

  it("takes every type", function()
    local expected = svg(plot.line, { 0, 1, 1, 0 }, {})
    local types = "bool char uchar short ushort int uint long ulong half float"
    if cl.default().device.extensions.cl_khr_fp64 then types = types .. " double" end
    for type in types:gmatch "%a+" do
      assert.equal(expected, svg(plot.line, A.array({ 0, 1, 1, 0 }, type), {}), type)
    end
    assert.equal(expected, svg(plot.line, { false, true, true, false }, {}))
    spaced({ 0, 1 }, strokes(svg(plot.line, A.array({ 1, -1 }, "ulong"), {}), 1)[1], "y")
  end)

  it("keeps all the digits of a list", function()
    local picture = svg(plot.line, { 1.7e9, 1.7e9 + 0.5, 1.7e9 + 2 }, { 1, 3, 2 }, {})
    spaced({ 0, 0.25, 1 }, strokes(picture, 1)[1], "x")
    assert.is_true(shows(picture, "1700000001"))
  end)

  large("is thinned, and keeps its spikes and gaps", function()
    local y = {}
    for i = 1, 100001 do
      y[i] = i > 70000 and i < 80000 and NAN or 0
    end
    y[12346], y[50001] = 3, -1
    local parts = strokes(svg(plot.line, A.array(y, "float"), {}), 1)
    assert.equal(2, #parts)
    assert.is_true(#parts[1] + #parts[2] < 10000)
    local marks = { parts[1][1] }
    for _, point in ipairs(parts[1]) do
      if point.y ~= marks[1].y then marks[#marks + 1] = point end
    end
    marks[#marks + 1] = parts[2][#parts[2]]
    spaced({ 0, 0.12345, 0.5, 1 }, marks, "x")
    spaced({ 0.25, 1, 0, 0.25 }, marks, "y")
  end)

  large("keeps its first points when it is thinned on a logarithmic axis", function()
    local y = {}
    for i = 1, 100001 do
      y[i] = i % 2
    end
    local line = strokes(svg(plot.line, A.array(y, "float"), { log = "x" }), 1)[1]
    spaced({ 1, 0, 1, 0, 1, 0, 1, 0 }, table.move(line, 1, 8, 1, {}), "y")
    assert.is_true(#line < 20000)
  end)
end)

describe("a scatter", function()
  it("has a dot for each point that is a number", function()
    local points = dots(svg(plot.scatter, { 4, 0, NAN, 1 }, { 0, 1, 5, 2 }, {}), 1)
    spaced({ 1, 0, 0.25 }, points, "x")
    spaced({ 0, 0.5, 1 }, points, "y")
  end)

  large("is thinned, and keeps each point that stands alone", function()
    local x, y = {}, {}
    for i = 1, 20000 do
      x[i], y[i] = 0, 0
    end
    x[77], y[77], x[9999], y[9999], x[15000] = 5, 1, 10, 4, NAN
    local points = dots(svg(plot.scatter, A.array(x, "float"), A.array(y, "float"), {}), 1)
    assert.is_true(#points < 10)
    spaced({ 0, 0.5, 1 }, { table.unpack(points, 1, 3) }, "x")
    spaced({ 0, 0.25, 1 }, { table.unpack(points, 1, 3) }, "y")
  end)
end)

describe("a histogram", function()
  local data = { 1, 2, 2, 3, 3, 3, NAN, 6, math.huge }

  it(
    "gives each whole number a bar, and leaves out NaN and infinity",
    function() assert.same({ 1, 2, 3, 1 }, bars(svg(plot.histogram, data, {}), 1)) end
  )

  it("takes a number of bins, or their edges", function()
    assert.same({ 6, 1 }, bars(svg(plot.histogram, data, { bins = 2 }), 1))
    assert.same({ 1, 5 }, bars(svg(plot.histogram, data, { bins = { 0, 2, 4 } }), 1))
    local decades = { 1, 20, 30, 200, 300, 1000 }
    assert.same({ 1, 2, 3 }, bars(svg(plot.histogram, decades, { bins = 3, log = "x" }), 1))
  end)

  it("counts several series into the same bins", function()
    local picture = svg(plot.histogram, { data, { 1, 10, 11 } }, { bins = 2 })
    assert.same({ 6, 1 }, bars(picture, 1))
    assert.same({ 1, 2 }, bars(picture, 2))
  end)
end)

describe("an image", function()
  local LOW, MIDDLE, HIGH, WHITE = "440154", "21918c", "fde725", "ffffff"
  local function quarters(at) return { at(450, 200), at(750, 200), at(450, 550), at(750, 550) } end

  it("has row 1 at the top, a blank for NaN, and a colour scale", function()
    local m = { { 10, 20 }, { 30, NAN } }
    assert.same({ LOW, MIDDLE, HIGH, WHITE }, quarters(png(plot.image, m, {})))
    local picture = svg(plot.image, m, { labels = "height" })
    assert.is_true(shows(picture, "height") and shows(picture, "10") and shows(picture, "30"))
  end)

  it("takes a logarithmic scale", function()
    local at = png(plot.image, { { 1, 10 }, { 100, 0.0 } }, { log = true })
    assert.same({ LOW, MIDDLE, HIGH, WHITE }, quarters(at))
  end)

  it("may be a single row", function()
    local at = png(plot.image, { { 1.0, 2 } }, {})
    assert.same({ LOW, HIGH }, { at(300, 375), at(800, 375) })
  end)

  it("shows a picture in its own colours", function()
    local rgb =
      A.array({ { { 255, 0, 0 }, { 0, 255, 0 } }, { { 0, 0, 255 }, { 1, 2, 3 } } }, "uchar")
    assert.same({ "ff0000", "00ff00", "0000ff", "010203" }, quarters(png(plot.image, rgb, {})))
    local rgba = { { { 1, 0, 0, 1 }, { 0, 0, 0, 0 } }, { { 0.2, 7, -1, 1 }, { NAN, 0, 0, 1 } } }
    assert.same({ "ff0000", WHITE, "33ff00", WHITE }, quarters(png(plot.image, rgba, {})))
  end)

  large("is thinned, and keeps a bright and a dark pixel", function()
    local values = {}
    for i = 1, 2 * 5000 do
      values[i] = 0
    end
    values[1251], values[3752] = 1, -1
    local at = png(plot.image, A.array(values, "float"):reshape { 2, 5000 }, {})
    local seen = {}
    for x = 100, 1000 do
      if at(x, 200) ~= seen[#seen] then seen[#seen + 1] = at(x, 200) end
    end
    assert.same({ MIDDLE, HIGH, MIDDLE, LOW, MIDDLE }, seen)
  end)
end)

describe("on a device without double, times stay apart", function()
  local function drawn(call)
    local path = folder.path .. "/times.svg"
    local source = [[
      local A, t, options = require "clcore.array", 1700000000, { file = %q }
      local times = { t + 1, t + 2, t + 2, t + 4, t + 4, t + 4 }
      %s]]
    local variables = { LUA_INIT = 'require "shim".play "no double"' }
    assert.same({ "", 0 }, { child(source:format(path, call), variables) })
    return sources.read(path)
  end

  it("in a histogram", function()
    assert.same({ 1, 2, 3 }, bars(drawn "plot.histogram(A.array(times), options)", 1))
    local edges = "times[7], options.bins = 0, { t, t + 1.5, t + 5 } plot.histogram(times, options)"
    assert.same({ 1, 5 }, bars(drawn(edges), 1))
  end)

  it(
    "in an image's colour scale",
    function()
      assert.is_true(shows(drawn "plot.image({ { t + 1, t + 11 } }, options)", "1700000006"))
    end
  )

  large("in a line that is thinned", function()
    local line = "local y = A.range(20000):eq(7777):astype 'long' + t plot.line(y, options)"
    local heights = {}
    for _, point in ipairs(strokes(drawn(line), 1)[1]) do
      heights[point.y] = true
    end
    assert.is_not_nil(next(heights, (next(heights))))
  end)
end)

describe("a plot", function()
  it("of nothing, or of one value, still has axes", function()
    for _, data in ipairs { {}, { NAN }, { 0.0, 0 }, { 1, 1 + 2e-16 }, { 5e-324, 1e-323 } } do
      for name, picture in pairs {
        line = svg(plot.line, data, { title = "T" }),
        scatter = svg(plot.scatter, data, data, { title = "T", log = "xy" }),
        histogram = svg(plot.histogram, data, { title = "T" }),
        image = svg(plot.image, { data }, { title = "T" }),
      } do
        assert.is_true(shows(picture, "T") and #texts(picture) >= 3, name)
      end
    end
    assert.is_true(shows(svg(plot.line, { 7, 7 }, {}), "7"))
  end)

  it("shows text as it is, and runs none of it", function()
    local marker = folder.path .. "/marker"
    local touch = "touch " .. marker
    for _, text in ipairs {
      "`" .. touch .. "`",
      "'; system '" .. touch .. "'; #",
      '"; system "' .. touch .. '"; #',
      "$(" .. touch .. ")",
      "@GPVAL_TERM x_1^2 {/:Bold b} \\n \\101 %s é \\",
      "<b>&amp; &#x41; ]]>",
    } do
      local options =
        { title = text .. "1", xlabel = text .. "2", ylabel = text, labels = "4" .. text }
      local picture = svg(plot.line, { 1, 2 }, options)
      for _, name in ipairs { "title", "xlabel", "ylabel", "labels" } do
        assert.is_true(shows(picture, options[name]), options[name])
      end
    end
    local picture = svg(plot.line, { 1, 2 }, { title = "a\0\27b\n!" .. touch })
    assert.is_true(shows(picture, "a  b") and shows(picture, "!" .. touch))
    assert.is_true(shows(svg(plot.line, { 1 }, { title = "\\U+0041" }), "\\\u{200B}U+0041"))
    assert.is_nil((io.open(marker)))
  end)

  it("takes long texts and many series, though gnuplot 6.0.5 cuts a long line", function()
    local path = folder.path .. "/long.svg"
    local real = support.shell("command -v gnuplot"):match "[^\n]+"
    local variables =
      stand_in("svg", ('cut -b -2040 "$2" >"$HERE/cut" && exec %s -d "$HERE/cut"'):format(real))
    local source = [[
      local all, labels = {}, {}
      for i = 1, 40 do
        all[i], labels[i] = { i, 2 * i }, "series " .. i
      end
      plot.line(all, { labels = labels, title = ("\u{E9}\\#"):rep(200), file = %q })]]
    assert.same({ "", 0 }, { child(source:format(path), variables) })
    local picture = sources.read(path)
    assert.is_true(shows(picture, ("é\\#"):rep(200)) and shows(picture, "series 40"))
  end)

  it("gives each kind of window options that it takes", function()
    for terminal, ending in pairs {
      aqua = 'size 1200 750 font "Helvetica,14"\n',
      windows = 'size 1200,750 font "Arial,12"\npause mouse close\n',
    } do
      local variables = stand_in(terminal, 'grep -aE "^(set terminal|pause)" "$2" >"$HERE/log"')
      variables.DISPLAY = "stand-in"
      assert.same({ "", 0 }, { child("plot.line { 1 }", variables) })
      local expected = ("set terminal %s noenhanced %s"):format(terminal, ending)
      assert.equal(expected, sources.read(folder.path .. "/log"))
    end
  end)

  it("goes to a file of any name, and makes no other", function()
    local here <close> = sources.folder()
    local names = { "|touch m #.svg", "`touch m`$(touch m)'\".SVG", "-a\n;touch m;.Svg", "~.svg" }
    -- Windows allows fewer characters.
    if host.is_wine then names = { "&echo a^b %PATH%'.svg", "-a;b.Svg", "~.svg" } end
    local lines = { ("cd %s && %s -e"):format(quote(here.path), support.lua) }
    for _, name in ipairs(names) do
      local source = ("require('clcore.plot').line({ 1 }, { file = %q })"):format(name)
      lines[#lines + 1] = (#lines > 1 and "-e " or "") .. quote(source)
    end
    assert.same({ "", 0 }, { support.shell(table.concat(lines, " ")) })
    for _, name in ipairs(names) do
      assert.matches("</svg>", sources.read(here.path .. "/" .. name))
      os.remove(here.path .. "/" .. name)
    end
    assert.equal("", (support.shell("ls -A " .. quote(here.path))))
  end)

  it("keeps a link, and the permissions of the file", function()
    local path, link = folder:write("private.png", "old"), folder.path .. "/link.PNG"
    host.execute(("chmod 600 %s; ln -s private.png %s"):format(quote(path), quote(link)))
    plot.line({ 1, 2 }, { file = link })
    assert.equal("\x89PNG", sources.read(path):sub(1, 4))
    if host.lacks.modes then return pending(host.lacks.modes) end
    assert.equal("600\n", (support.shell("stat -c %a " .. quote(path))))
  end)

  it("says why a file cannot be written", function()
    local path = folder.path .. "/no/such.png"
    raises("cannot write '" .. path .. "': ", plot.line, { 1 }, { file = path })
    folder:write("folder.png/inside", "old")
    raises("cannot write", plot.line, { 1 }, { file = folder.path .. "/folder.png" })
    assert.equal("inside\n", (support.shell("ls -A " .. quote(folder.path .. "/folder.png"))))
  end)

  it("is text where there is no display", function()
    local output = child 'plot.line({ 1, 1 }, { title = "Flat", labels = "one" }) print "next"'
    assert.matches("^ +Flat\n.* 1 |%*%*%*%*+.*one\nnext\n$", output)
    output = child "plot.image { { 10, 20 }, { 30, 0 / 0 } }"
    assert.matches("|" .. ("."):rep(26) .. ("+"):rep(26) .. "| @ 30", output, 1, true)
    assert.matches("|" .. ("@"):rep(26) .. (" "):rep(26) .. "|", output, 1, true)
  end)

  it("goes to a window where there is a display, and gnuplot has one", function()
    local function terminals(known, name, commands)
      local variables =
        stand_in(known, 'grep -o "^set terminal [a-z0-9]*" "$2" >>"$HERE/log"\n' .. commands)
      variables[name] = "stand-in"
      local log = folder:write("log", "")
      assert.equal(0, select(2, child("plot.line { 1 }", variables)))
      return (sources.read(log):gsub("set terminal (%w+)\n", "%1 "))
    end
    assert.equal("qt ", terminals("dumb qt x11", "DISPLAY", ""))
    assert.equal("x11 ", terminals("dumb x11", "DISPLAY", ""))
    assert.equal("wxt ", terminals("dumb wxt x11", "WAYLAND_DISPLAY", ""))
    assert.equal("dumb ", terminals("dumb x11", "WAYLAND_DISPLAY", ""))
    assert.equal(
      host.is_wine and "windows " or "dumb ",
      terminals("dumb windows", "NO_DISPLAY", "")
    )
    assert.equal("dumb ", terminals("dumb", "DISPLAY", ""))
    -- A display that is not there gives text, however gnuplot reports it.
    local text = 'grep -q "terminal dumb" "$2" && exit; '
    assert.equal("wxt dumb ", terminals("wxt", "DISPLAY", text .. "exit 1"))
    assert.equal(
      "x11 dumb ",
      terminals("x11", "DISPLAY", text .. "echo unable to open display >&2")
    )
    local stuck = text .. "echo no Qt platform plugin >&2; exec sleep 600"
    assert.equal("qt dumb ", terminals("qt", "DISPLAY", stuck))
  end)

  it("leaves the old file whole if gnuplot fails", function()
    local path = folder:write("old.svg", "old")
    local source = ("plot.line({ 1 }, { file = %q })"):format(path)
    for commands, message in pairs {
      ["echo '<svg'; echo 'out of ink' >&2; exit 1"] = "gnuplot failed with status 1: out of ink",
      ["echo '<svg'"] = "gnuplot left the picture unfinished",
      ["kill -KILL $$"] = "gnuplot failed with status 137",
    } do
      assert.matches(
        "(command line):1: line: " .. message,
        child(source, stand_in("svg", commands)),
        1,
        true
      )
      assert.equal("old", sources.read(path))
    end
  end)

  it("leaves the old file whole if the new one cannot take its place", function()
    local here <close> = sources.folder()
    local path = here:write("old.svg", "old")
    -- Once gnuplot has drawn, the script may write no more than a few bytes to a file.
    local variables =
      stand_in("svg", [[printf '<svg>%2000s</svg>'; prlimit --fsize=300 --pid $(cat "$HERE/lua")]])
    local source = [[
      io.open(os.getenv "HERE" .. "/lua", "wb"):write(require("spec.support.host").pid()):close()
      print(select(2, pcall(require("clcore.plot").line, { 1 }, { file = %q })))]]
    local command = "trap '' XFSZ; PATH=%s HERE=%s %s -e %s"
    local output = support.shell(
      command:format(
        quote(variables.PATH),
        quote(variables.HERE),
        support.lua,
        quote(source:format(path))
      )
    )
    assert.matches("cannot write '" .. path .. "': ", output, 1, true)
    assert.equal("old", sources.read(path))
    assert.equal("old.svg\n", (support.shell("ls -A " .. quote(here.path))))
  end)

  it("names the package if gnuplot is absent", function()
    -- The interpreter is found before PATH is emptied.
    local lua = support.shell("command -v " .. support.lua):match "[^\n]+"
    local source = quote 'require("clcore.plot").line { 1 }'
    local output =
      support.shell(("PATH=%s %s -e %s"):format(quote(folder.path), quote(lua), source))
    local package = host.is_wine and "" or "; install Debian's gnuplot-nox"
    assert.matches("line: needs gnuplot on PATH" .. package, output, 1, true)
  end)

  it("lets other tasks run, and stops gnuplot if it is cancelled", function()
    -- It never ends by itself, so only another task can end the plot.
    local variables =
      stand_in("svg", 'echo "$$ $2" >"$HERE/a"; mv "$HERE/a" "$HERE/pid"; exec sleep 600')
    local output = child(
      [[cl.run(function()
        local here = os.getenv "HERE"
        local task = cl.spawn(plot.line, { 1 }, { file = here .. "/never.svg" })
        repeat cl.sleep(0.01) until io.open(here .. "/pid")
        local pid, script = io.open(here .. "/pid"):read("a"):match "(%d+) (%S+)"
        local read = require("spec.support.host").read
        local function exists(path) return read(path) ~= nil end
        local function runs() return (read(("/proc/%s/stat"):format(pid)) or ""):find "%) [RSD]" end
        print(runs() ~= nil, exists(script))
        task:cancel()
        for _ = 1, 1000 do if runs() then cl.sleep(0.01) end end
        print(runs() ~= nil, exists(script), exists(here .. "/never.svg"))
      end)]],
      variables
    )
    assert.equal("true\ttrue\nfalse\tfalse\tfalse\n", output)
  end)

  it("refuses bad arguments, at the caller's line", function()
    local one, cube = { 1 }, A.zeros { 2, 2, 5 }
    for message, call in pairs {
      ["line: y needs an array or a list, got nil"] = { plot.line },
      ["line: y[2] needs a number, got a string"] = { plot.line, { 1, "2" } },
      ["line: y[2] is nil"] = { plot.line, { 1, nil, 3 } },
      ["line: y needs to be a list, but has the key title"] = { plot.line, { 1, title = "T" } },
      ["line: y needs 1 or 2 axes, got 3"] = { plot.line, cube },
      ["line: y has 300 columns"] = { plot.line, A.zeros { 2, 300 } },
      ["line: x has 2 values and y has 1"] = { plot.line, { 1, 2 }, one },
      ["line: x has 2 series and y has 3"] = { plot.line, { one, one }, { one, one, one } },
      ["line: unknown option bins; the options are title,"] = { plot.line, one, { bins = 3 } },
      ["line: unknown option label;"] = { plot.line, one, { label = "a" } },
      ["line: got too many arguments"] = { plot.line, one, one, {}, 1 },
      ["line: title needs a string, got a table"] = { plot.line, one, { title = {} } },
      ["line: xlabel is not UTF-8"] = { plot.line, one, { xlabel = "\xff" } },
      ["line: labels needs a name for each of 1"] = { plot.line, one, { labels = { 1, 2 } } },
      ["line: log needs a boolean,"] = { plot.line, one, { log = "z" } },
      ["line: file needs to end in .png or .svg"] = { plot.line, one, { file = "a.pdf" } },
      ["line: file has a zero byte"] = { plot.line, one, { file = "a\0.png" } },
      ["scatter: y needs an array or a list, got nil"] = { plot.scatter, one },
      ["histogram: bins needs a count from 1"] = { plot.histogram, one, { bins = 0 } },
      ["histogram: the edges in bins must"] = { plot.histogram, one, { bins = { 2, 1 } } },
      ["histogram: the options need a table, got a number"] = { plot.histogram, one, 20 },
      ["image: m needs the shape { rows, columns }"] = { plot.image, cube },
      ["image: the list is ragged"] = { plot.image, { { 1, 2 }, one } },
      ["image: log needs a boolean"] = { plot.image, { one }, { log = "x" } },
    } do
      local raised = raises(message, function() call[1](table.unpack(call, 2)) end)
      assert.matches(
        "^[^:]*plot_spec%.lua:%d+: $",
        raised:sub(1, raised:find(message, 1, true) - 1)
      )
    end
  end)

  it(
    "refuses a value that no axis can hold",
    function() raises("an axis that reaches 1e+308", svg, plot.line, { 0, 1e308 }, {}) end
  )
end)
