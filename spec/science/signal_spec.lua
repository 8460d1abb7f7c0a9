local A = require "clcore.array"
local cl = require "clcore"
local library = require "spec.support.library"
local signal = require "clcore.signal"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises = support.raises

describe("clcore.signal", function()
  it(
    "agrees with SciPy, and is as accurate for narrow filters",
    function() library.agrees "signal" end
  )

  it("shows in a spectrogram which tone a filter has left in a WAV file", function()
    local folder <close> = sources.folder()
    local path, t = folder.path .. "/tones.wav", A.range(0, 1499) / 8000
    local hum = (2 * 250 * t):sinpi() / 2
    local channels = { hum + (2 * 2000 * t):sinpi() / 4, hum + (2 * 3000 * t):sinpi() / 4 }
    A.stack(channels, 2):save(path, { rate = 8000 })

    local sound, rate = A.load(path)
    local sos = signal.butter(8, 1000, "highpass", { fs = rate })
    local function loudest(x)
      local frequencies, times, power = signal.spectrogram(x, rate, { axis = 1 })
      assert.same({ #frequencies, 2, #times }, power.shape)
      return frequencies[power:mean(3):argmax(1)]:rint():totable()
    end
    assert.same({ 250, 250 }, loudest(sound))
    assert.same({ 2000, 3000 }, loudest(signal.sosfiltfilt(sos, sound, { axis = 1 })))
  end)

  it("filters a signal in pieces as it does whole, and leaves its arguments alone", function()
    local sos, x = signal.butter(2, 0.01), A.range(2500):sin()
    local zi = A.zeros({ 1, 2 }, sos.type)
    local first, state = signal.sosfilt(sos, x[{ { 1, 1200 } }], { zi = zi })
    local second = signal.sosfilt(sos, x[{ { 1201, -1 } }], { zi = state })
    assert.near(0, (A.concatenate { first, second } - signal.sosfilt(sos, x)):abs():max(), 1e-5)
    assert.same({ { 0, 0 } }, zi:totable())
  end)

  it("lets a NaN spoil only what follows it", function()
    local x = A.ones(2500)
    x[1500] = 0 / 0
    local is_nan = signal.sosfilt(signal.butter(8, 0.1), x):isnan()
    assert.same({ 1500, 1001 }, { is_nan:argmax(), is_nan:sum() })
  end)

  it("shares out a gain that is too small for a float", function()
    local sos = signal.butter(24, 0.005, { type = "float" }):totable()
    for _, row in ipairs(sos) do
      assert.near(1, (row[1] + row[2] + row[3]) / (1 + row[5] + row[6]), 1e-2)
    end
  end)

  it("works in the context of its arrays, and with empty ones", function()
    local context = cl.context()
    local sos, x = signal.butter(2, 0.5, { context = context }), A.ones(40, { context = context })
    assert.near(1, signal.sosfiltfilt(sos, x)[20], 1e-5)
    assert.equal(context, signal.spectrogram(x).context)
    assert.same({ 2, 0 }, signal.sosfilt(signal.butter(2, 0.5), A.zeros { 2, 0 }).shape)
    assert.same({ 0 }, signal.fftconvolve(A.zeros(0), A.ones(3)).shape)
  end)

  it("refuses bad filters", function()
    local sos, x = signal.butter(4, 0.2), A.ones(12)
    raises("order must be from 1", signal.butter, 0, 0.2)
    raises("below fs / 2, which is 50", signal.butter, 2, 50, { fs = 100 })
    raises("two frequencies, the lower first", signal.butter, 2, { 0.3, 0.2 }, "bandpass")
    raises("needs one frequency", signal.butter, 2, { 0.2, 0.3 })
    raises("btype must be one of", signal.butter, 2, 0.2, "notch")
    raises("output must be one of sos", signal.butter, 2, 0.2, { output = "ba" })
    raises("a row of 6", signal.sosfilt, A.ones { 2, 5 }, x)
    raises("a0 must be 1", signal.sosfilt, 2 * sos, x)
    raises("zi must have the shape", signal.sosfilt, sos, x, { zi = A.zeros { 1, 2 } })
    raises("more than padlen, 15", signal.sosfiltfilt, sos, x)
    raises("no steady state", signal.sosfilt_zi, { 1, 0, 0, 1, -1, 0 })
  end)

  it("refuses bad windows and segments", function()
    local x = A.ones(12)
    raises("window must be one of", signal.get_window, "han", 8)
    raises('{ "kaiser", beta }', signal.get_window, "kaiser", 8)
    raises("takes no parameter", signal.get_window, { "hann", 1 }, 8)
    raises("less than nperseg", signal.spectrogram, x, { nperseg = 4, noverlap = 4 })
    raises("at least nperseg", signal.spectrogram, x, { nperseg = 4, nfft = 3 })
    raises("1 to 12 real numbers", signal.spectrogram, x, { window = A.ones(13) })
    raises("as many axes", signal.fftconvolve, x, A.ones { 2, 2 })
    raises("fit inside", signal.fftconvolve, A.ones { 2, 3 }, A.ones { 3, 2 }, "valid")
    raises("do not broadcast", signal.fftconvolve, A.ones { 2, 3 }, A.ones { 3, 2 }, "full", 1)
  end)
end)
