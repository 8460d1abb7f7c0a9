local signal = require "clcore.signal"

return function(inputs)
  local sos = signal.butter(8, 0.1)
  local function first(a, count) return a[{ { 1, count } }] end
  return {
    {
      name = "butter",
      title = "butter, a band of order 8",
      run = function() return signal.butter(8, { 0.1, 0.3 }, "bandpass") end,
      python = "scipy.signal.butter(8, [0.1, 0.3], 'bandpass', output='sos')",
    },
    {
      name = "sosfilt",
      title = "sosfilt, 4 sections along one signal",
      run = function() return signal.sosfilt(sos, inputs.a) end,
      python = "scipy.signal.sosfilt(sos, a)",
    },
    {
      name = "sosfilt_rows",
      title = "sosfilt, along each row of a matrix",
      run = function() return signal.sosfilt(sos, inputs.m) end,
      python = "scipy.signal.sosfilt(sos, m)",
    },
    {
      name = "sosfiltfilt",
      title = "sosfiltfilt, 4 sections",
      run = function() return signal.sosfiltfilt(sos, inputs.a) end,
      python = "scipy.signal.sosfiltfilt(sos, a)",
    },
    {
      name = "get_window",
      title = "get_window, Hann's",
      run = function() return signal.get_window("hann", inputs.n) end,
      python = "scipy.signal.get_window('hann', n)",
    },
    {
      name = "spectrogram",
      title = "spectrogram, segments of 256",
      run = function() return (select(3, signal.spectrogram(inputs.a))) end,
      python = "scipy.signal.spectrogram(a)[2]",
    },
    {
      name = "fftconvolve",
      title = "fftconvolve, a signal and 4,001 taps",
      run = function() return signal.fftconvolve(inputs.a, first(inputs.b, 4001)) end,
      python = "scipy.signal.fftconvolve(a, b[:4001])",
    },
    {
      name = "fftconvolve_long",
      title = "fftconvolve, two long signals",
      run = function() return signal.fftconvolve(inputs.a, inputs.b) end,
      python = "scipy.signal.fftconvolve(a, b)",
    },
    {
      name = "fftconvolve_2d",
      title = "fftconvolve, a picture and 63 by 63 taps",
      run = function()
        return signal.fftconvolve(inputs.m, inputs.k[{ { 1, 63 }, { 1, 63 } }], "same")
      end,
      python = "scipy.signal.fftconvolve(m, k[:63, :63], 'same')",
    },
  }
end
