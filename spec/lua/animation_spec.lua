local A = require "clcore.array"
local cl = require "clcore"
local host = require "spec.support.host"
local plot = require "clcore.plot"
local sources = require "spec.support.sources"
local support = require "spec.support"

describe("an animation #threads", function()
  local scratch
  before_each(function() scratch = sources.folder() end)
  after_each(function() local _ <close> = scratch end)
  local function files() return (support.shell("ls -A " .. support.quote(scratch.path))) end

  it("has its frames in order, under a name that stays text", function()
    for _, ending in ipairs { "gif", "mp4", "webm" } do
      local path = scratch.path .. "/-y $(a) %d;b." .. ending
      cl.run(function()
        local movie <close> = plot.animation(path, { fps = 10 })
        for i = 0, 4 do
          movie:add(A.full({ 15, 16, 3 }, i / 4))
        end
      end)
      local command =
        "ffmpeg -v error -i %s -vf crop=2:2:4:4 -f rawvideo -pix_fmt gray - | od -An -v -tu1 -w4"
      local levels = {}
      for level in support.shell(command:format(support.quote("file:" .. path))):gmatch "(%d+)\n" do
        levels[#levels + 1] = math.floor(level / 63.75 + 0.5)
      end
      assert.same({ 0, 1, 2, 3, 4 }, levels, ending)
    end
  end)

  it("leaves the old file, and no other, if its block ends by an error", function()
    local path = scratch:write("a.gif", "old")
    support.raises("first frame has the shape { 4, 4 }", function()
      local movie <close> = plot.animation(path)
      movie:add(A.zeros { 4, 4 })
      movie:add(A.zeros { 4, 5 })
    end)
    assert.same({ "a.gif\n", "old" }, { files(), sources.read(path) })
  end)

  it("refuses what it cannot write, by cause", function()
    support.raises(".gif, .mp4 or .webm", plot.animation, "a.avi")
    support.raises("fps needs", plot.animation, "a.gif", { fps = 0 })
    local movie = plot.animation(scratch.path .. "/none/a.gif")
    support.raises("has no frames", movie.close, movie)
    support.raises("a picture needs the shape", movie.add, movie, A.zeros(3))
    support.raises("cannot write", movie.add, movie, A.zeros { 2, 2 })
  end)
end)

describe("cl.progress", function()
  local script = [[
    local cl = require "clcore"
    local sum = 0
    for i in cl.progress(4) do sum = sum + i end
    print(sum)]]

  it("only counts where there is no terminal", function()
    assert.same({ "10\n", 0 }, { support.script(script) })
    support.raises("whole number", cl.progress, -1)
  end)

  it("draws a bar on a terminal, which ends when the device has", function()
    if host.lacks.signals then return pending "Wine has no POSIX terminals" end
    local on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    local source = script
      :gsub(
        "local sum = 0",
        [[
      local ctx, sum = cl.default(), 0
      local buffer, last = ctx:buffer("int", 1 << 20)]]
      )
      :gsub("sum = sum %+ i", "%0; last = ctx:default_queue():fill(buffer, i)")
    local output = support.shell(
      ("%s -c %s %s -e %s </dev/null"):format(
        support.python(),
        support.quote(on_terminal),
        support.lua,
        support.quote(source .. " print(last:done())")
      )
    )
    assert.matches(
      "\r  0%% %[%.+%] 0/4.*\r100%% %[#+%] 4/4 +[%d.e+]+/s +in 0:%d+%s+10%s+true",
      output
    )
  end)
end)
