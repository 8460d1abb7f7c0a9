-- Files as bytes, sound, and how loading and saving wait.
local A = require "clcore.array"
local cl = require "clcore"
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises = support.raises

local scratch
setup(function() scratch = sources.folder() end)
teardown(function() local _ <close> = scratch end)

local function picture() return A.array(support.ramp(72), "uchar"):reshape { 4, 6, 3 } end
local function tone(frames) return (A.range(frames) / 9):sin() / 2 end

local function samples()
  return {
    npy = picture():encode "npy",
    npz = A.encode({ x = picture() }, "npz", { compress = true }),
    png = picture():encode "png",
    jpg = picture():encode "jpg",
    wav = tone(500):encode("wav", { rate = 8000 }),
    flac = tone(500):encode("flac", { rate = 8000 }),
    ogg = tone(500):encode("ogg", { rate = 8000 }),
  }
end

describe("a file's bytes", function()
  it("are what save writes, and decode as it loads", function()
    for _, format in ipairs { "npy", "png", "jpg", "csv" } do
      local a, path = picture()[{ {}, {}, 1 }], scratch.path .. "/a." .. format
      a:save(path)
      local bytes = a:encode(format)
      assert.equal(sources.read(path), bytes)
      local decoded = A.decode(bytes, { format = format == "csv" and format or nil })
      assert.same(A.load(path):totable(), decoded:totable())
    end
    assert.same(picture():totable(), A.decode(samples().npz).x:totable())
  end)

  it("are refused by cause if they are cut short, or of no known format", function()
    for format, bytes in pairs(samples()) do
      local ok, cause = pcall(A.decode, bytes:sub(1, #bytes * 3 // 4), { format = format })
      assert.is_false(ok, format)
      assert.matches("cannot load the data: %a", cause)
    end
    raises('give format = "csv"', A.decode, "1,2\n")
    raises("it is empty", A.decode, "")
    raises("must be a string", A.decode, 1)
  end)

  it("are refused if they unpack past max_bytes", function()
    for format, bytes in pairs(samples()) do
      raises("limit", A.decode, bytes, { format = format, max_bytes = 50 })
    end
    raises("limit", A.decode, ("1,2\n"):rep(20), { format = "csv", max_bytes = 50 })
  end)

  it("decode or raise after any seeded damage", function()
    math.randomseed(math.tointeger(os.getenv "CLCORE_FUZZ_SEED" or 1))
    local all, refused = samples(), 0
    all.csv = 'day,x,"who"\n2024-05-01 10:00:00+02:00,1.5,Ann\n13/01/2024 1:05 PM,NA,\'=B\n'
    for _, format in ipairs { "npy", "npz", "png", "jpg", "wav", "flac", "ogg", "csv" } do
      for _ = 1, math.tointeger(os.getenv "CLCORE_FUZZ_CASES" or 150) do
        local bytes = all[format]
        for _ = 1, math.random(3) do
          local at = math.random(math.random(#bytes))
          bytes = bytes:sub(1, at - 1)
            .. string.char(math.random(0, 255))
            .. bytes:sub(at + math.random(0, 2))
        end
        local as = format == "csv" and "columns" or nil
        local ok, result = pcall(A.decode, bytes, { format = format, as = as, max_bytes = 1 << 20 })
        refused = refused + (ok and 0 or 1)
        assert(ok or result:find "cannot load the data: [^%c]+$", result)
      end
    end
    assert.is_true(refused > 0)
  end)

  it("make an image, and come from one", function()
    local ctx = cl.default()
    if not ctx.device.image_support then return pending "the device has no images" end
    local image = ctx:image { encoded = samples().png }
    assert.same({ 1, 2, 3, 255 }, A.decode(image:encode "png")[{ 1, 1 }]:totable())
    raises("limit", ctx.image, ctx, { encoded = samples().png, max_bytes = 50 })
  end)
end)

describe("raw elements", function()
  it("go to a string row by row, and back", function()
    local a = A.array({ { 1, 2 }, { 3, -4 } }, "short")
    assert.equal(("i2i2i2i2"):pack(1, 3, 2, -4), a.T:tobytes())
    assert.same({ 1, 2, 3, -4 }, A.frombuffer(a:tobytes(), "short"):totable())
    assert.same({ { re = 1, im = 2 } }, A.frombuffer(("ff"):pack(1, 2), "cfloat"):totable())
    assert.same({ 0 }, A.frombuffer("", "int").shape)
    raises("3 bytes", A.frombuffer, "abc", "short")
    raises("needs the type", A.frombuffer, "ab")
  end)

  it("make a long string in a task, with no change #threads", function()
    local bytes = ("0123456789abcdef"):rep(200000)
    assert.is_true(cl.run(function() return A.frombuffer(bytes, "uchar"):tobytes() end) == bytes)
  end)

  it("go to another context", function()
    local other = cl.context()
    for _, count in ipairs { 3, 300000 } do
      local a = A.array(support.ramp(count), "int")
      local moved = a:to(other)
      a[1] = 0
      assert.equal(other, moved.context)
      assert.same({ "int", 1, count }, { moved.type, moved[1], moved[count] })
    end
  end)
end)

describe("a sound", function()
  it("keeps its frames, channels and rate", function()
    local stereo = A.stack({ tone(4000), -tone(4000) }, 2)
    for format, most_error in pairs { wav = 0, flac = 2 ^ -22, ogg = 0.1 } do
      local path = scratch.path .. "/a." .. format
      stereo:save(path, { rate = 22050 })
      local sound, rate = A.load(path)
      assert.same({ { 4000, 2 }, "float", 22050 }, { sound.shape, sound.type, rate })
      assert.is_true((sound - stereo):abs():max() <= most_error, format)
    end
  end)

  it("may have no frames", function()
    for _, format in ipairs { "wav", "flac", "ogg" } do
      assert.same({ 0 }, A.decode(A.zeros(0):encode(format, { rate = 8000 })).shape, format)
    end
  end)

  it("is read and written as Python's wave module does", function()
    A.array({ -32768, 0, 16384 }, "short"):save(scratch.path .. "/ours.wav", { rate = 8000 })
    scratch:python [[
import struct, wave
ours, theirs = wave.open("ours.wav"), wave.open("theirs.wav", "w")
assert ours.getframerate() == 8000 and ours.readframes(9) == struct.pack("<3h", -32768, 0, 16384)
theirs.setparams((1, 1, 11025, 0, "NONE", ""))
theirs.writeframes(bytes([0, 128, 192]))
theirs.close()]]
    local sound, rate = A.load(scratch.path .. "/theirs.wav")
    assert.same({ { -1, 0, 0.5 }, 11025 }, { sound:totable(), rate })
  end)

  it("is refused with no rate, or with what no sound has", function()
    raises("rate = 44100", A.encode, tone(9), "wav")
    raises("NaN", A.encode, A.array { 0 / 0 }, "flac", { rate = 8000 })
    raises("floats from -1 to 1", A.encode, A.range(3), "wav", { rate = 8000 })
    raises("at most 8 channels", A.encode, A.zeros { 2, 99 }, "flac", { rate = 8000 })
  end)
end)

describe("loading and saving #threads", function()
  local function files()
    local listing = support.shell("ls -A " .. support.quote(scratch.path .. "/out"))
    return listing
  end
  -- Noise, which takes a PNG's encoder far longer than these waits.
  local function large()
    return A.frombuffer(A.random(1 << 14):tobytes():rep(400), "uchar"):reshape { 5120, -1 }
  end

  it("let another task fill the pipe that is being read", function()
    if host.lacks.fork then return pending(host.lacks.fork) end
    local path = scratch.path .. "/pipe.csv"
    host.execute("mkfifo " .. support.quote(path))
    local loaded = cl.run(function()
      cl.spawn(function()
        cl.sleep(0.01)
        A.array({ 1, 2 }):save(path)
      end)
      return A.load(path, { timeout = 60 })
    end)
    assert.same({ { 1 }, { 2 } }, loaded:totable())
  end)

  it("leave the old file, and no other, after a timeout or a cancellation", function()
    local a, path = large():eval(), scratch:write("out/a.png", "old")
    assert.same({ nil, "timeout" }, { a:save(path, { timeout = 0.02 }) })
    cl.run(function()
      local task = cl.spawn(function() a:save(path) end)
      cl.sleep(0.02)
      task:cancel()
    end)
    local deadline = cl.clock() + 30
    while files() ~= "a.png\n" and cl.clock() < deadline do
      cl.sleep(0.01)
    end
    assert.same({ "a.png\n", "old" }, { files(), sources.read(path) })
  end)

  it("time out in decoding and encoding", function()
    assert.same({ nil, "timeout" }, { large():encode("png", { timeout = 0.001 }) })
    assert.same(
      { nil, "timeout" },
      { A.decode(("1,2\n"):rep(1 << 22), { format = "csv", timeout = 0 }) }
    )
  end)

  it("save the array as it was when they were called", function()
    local a = A.array { 1, 2 }
    local bytes = cl.run(function()
      cl.spawn(function() a[1] = 9 end)
      return a:encode "npy"
    end)
    assert.same({ 1, 2 }, A.decode(bytes):totable())
  end)
end)

describe("the first context #threads", function()
  it("is opened while other tasks run, by whichever call needs it", function()
    local calls = { "cl.context()", "assert(A.array({ 1, 2 }):sum() == 3)", "cl.devices()" }
    for _, call in ipairs(calls) do
      local script = [[
        local cl, A = require "clcore", require "clcore.array"
        cl.run(function()
          cl.spawn(function() io.write "other " end)
          %s
          io.write "opened"
        end)]]
      assert.same({ "other opened", 0 }, { support.script(script:format(call)) })
    end
  end)

  it("is one default for tasks that ask at once", function()
    local script = [[
      local cl, A = require "clcore", require "clcore.array"
      cl.run(function()
        local task = cl.spawn(A.ones, 2)
        io.write(math.tointeger((A.ones(2) + task:wait()):sum()))
      end)]]
    assert.same({ "4", 0 }, { support.script(script) })
  end)

  it("can time out, and be opened afterwards", function()
    local script = [[
      local cl = require "clcore"
      print(cl.context(nil, { timeout = 0 }))
      print(cl.context():buffer("int", { 7 }):read()[1])]]
    assert.same({ "nil\ttimeout\n7\n", 0 }, { support.script(script) })
  end)
end)
