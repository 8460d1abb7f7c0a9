local listed = require "spec.support.gradient_cases"
local each, exempt = listed.each, listed.exempt

exempt("it takes no array of floats", "signal.butter signal.get_window")

-- Two stable sections, whose a0 is 1.
local SOS = "A.concatenate({ y, z:ones_like()[{ {}, { 1, 1 } }], z[{ {}, { 1, 2 } }] / 2 }, 2)"
each(
  "signal.sosfilt",
  ("$(%s, m)"):format(SOS),
  ("$(%s, v, { zi = x[{ {}, { 1, 2 } }] })"):format(SOS),
  ("$(%s, v[{ { 1, 1 } }], { zi = c[{ {}, { 1, 2 } }] })"):format(SOS)
)
each("signal.sosfilt_zi", ("$(%s)"):format(SOS))
each("signal.sosfiltfilt", ("$(%s, m, { axis = 1, padlen = 2 })"):format(SOS))
each(
  "signal.spectrogram",
  "$(m:flatten(), { nperseg = 4, detrend = 'linear' })",
  "$(c:flatten(), { window = v, noverlap = 2, mode = 'phase' })"
)
each("signal.fftconvolve", "$(x, m)", "$(c, y, 'same', 2)")
