-- What is made of Fourier transforms: spectrograms, and convolutions with many taps.
local A, internal, use = ...

local common, windows = use "common", use "science/signal_windows"
local KEEP, max, min, pi, slice = common.KEEP, math.max, math.min, math.pi, common.slice

---@class clcore.SpectrogramOptions
---@field window? string|number|table|clcore.Array As for `get_window`, or its points.
---@field nperseg? integer The samples in a segment: 256 by default, and at most all of them.
---@field noverlap? integer Those that it shares with the next; an eighth by default.
---@field nfft? integer The length that zeros pad it to.
---@field detrend? string|false What it loses first: `constant` (the default), `linear` or `false`.
---@field return_onesided? boolean `false` keeps the negative frequencies of a real signal.
---@field scaling? string `density` (the default), which is power for each hertz, or `spectrum`.
---@field axis? clcore.Axis That of time; the last by default.
---@field mode? string `psd` (the default), `complex`, `magnitude`, `angle` or `phase`.

---@class clcore.signal
local signal = {}

local SHORTEST_BLOCK = 256

---@param like clcore.Array of no axes, in the window's type
---@param n integer the signal's length
---@param options clcore.SpectrogramOptions
---@return clcore.Array
local function read_window(like, n, options)
  local given, length = options.window or { "tukey", 0.25 }, options.nperseg
  if length and length < 1 then internal.refuse("nperseg must be 1 or more, got %d", length) end
  local first = type(given) == "table" and rawget(given, 1)
  if not internal.is_array(given) and (not first or type(first) == "string") then
    return windows.window(given, common.zeros(like, min(length or 256, n)), true)
  end
  local window = internal.operand(given, like)
  if window.ndim ~= 1 or #window == 0 or #window > n or internal.is_complex(window) then
    internal.refuse(
      "the window must be a list of 1 to %d real numbers, got the shape %s",
      n,
      window
    )
  end
  if length and length ~= #window then
    internal.refuse("nperseg is %d, but the window has %d points", length, #window)
  end
  return window:astype(like.type)
end

---@param segments clcore.Array along the last axis
---@param trend any
---@return clcore.Array
local function detrend(segments, trend)
  if trend == false then return segments end
  local n = segments.shape[segments.ndim]
  segments = segments - segments:mean(-1, KEEP)
  if common.choice(trend, "detrend", "constant linear") == "constant" or n == 1 then
    return segments
  end
  local ramp = common.count_up(segments, n):astype(common.real_type(segments.type)) - (n - 1) / 2
  return segments - ramp * ((segments * ramp):sum(-1, KEEP) / ((n ^ 3 - n) / 12))
end

---Adds whole turns to angles, so that none is more than half a turn from the one before.
---@param angles clcore.Array along the last axis
---@return clcore.Array
local function unwrap(angles)
  local turns = (angles:diff() / (2 * pi)):rint():cumsum(-1)
  local first = common.zeros(angles, common.ending(angles.shape, 1, 1))
  return angles - 2 * pi * A.concatenate({ first, turns }, -1)
end

---The spectra of a signal's segments. It gives the frequencies, the times of the segments' middles,
---and the spectra, in which frequency replaces the signal's `axis` and time is a new last one.
---The window is `{ "tukey", 0.25 }` by default.
---@param x clcore.ArrayLike
---@param fs? number the sampling rate; 1 by default
---@param options? clcore.SpectrogramOptions
---@return clcore.Array frequencies
---@return clcore.Array times
---@return clcore.Array spectra
function signal.spectrogram(x, fs, options)
  ---@cast options -?
  local mode = common.choice(options.mode, "the mode", "psd complex magnitude angle phase")
  local scaling = common.choice(options.scaling, "the scaling", "density spectrum")
  local axis = common.axis_or_last(x, options.axis)
  local n, name = x.shape[axis], common.real_type(common.promote(x.type, "float"))
  fs = fs or 1
  if not (fs > 0 and fs < math.huge) then internal.refuse("fs must be above 0, got %g", fs) end
  if n == 0 then internal.refuse("axis %d of the shape %s has no samples", axis, x) end
  local window = read_window(common.zeros(x, {}, name), n, options)
  local length = #window
  local overlap, nfft = options.noverlap or length // 8, options.nfft or length
  if overlap >= length then
    internal.refuse("noverlap is %d, and must be less than nperseg, %d", overlap, length)
  elseif nfft < length then
    internal.refuse("nfft is %d, and must be at least nperseg, %d", nfft, length)
  end

  local step = length - max(overlap, -n)
  local starts = common.count_up(x, (n - length) // step + 1) * step
  local places = starts:expand_dims(2) + common.count_up(x, length)
  local segments = internal.gather(common.at_least_float(x):moveaxis(axis, 1), places)
  segments = detrend(common.to_end(segments, { 1, 2 }), options.detrend)

  local is_half = options.return_onesided ~= false and not internal.is_complex(x)
  local norm = scaling == "density" and (fs * window:square():sum(1, KEEP)):sqrt()
    or window:sum(1, KEEP):abs()
  local spectra = A.fft[is_half and "rfft" or "fft"](segments * (window / norm), nfft)
  if mode == "psd" then
    -- Each frequency but the two ends also stands for its negative.
    local bins = common.count_up(x, spectra.shape[spectra.ndim])
    local sides = is_half and (bins:gt(0) & (2 * bins):lt(nfft)):astype(name) + 1 or 1
    spectra = (spectra:real():square() + spectra:imag():square()) * sides
  elseif mode ~= "complex" then
    spectra = mode == "magnitude" and spectra:abs() or spectra:angle()
    spectra = mode == "phase" and unwrap(spectra) or spectra
  end
  local frequencies = A.fft[is_half and "rfftfreq" or "fftfreq"]
  return frequencies(nfft, 1 / fs, { type = name, context = x.context }),
    (starts:astype(name) + length / 2) / fs,
    spectra:moveaxis(-1, axis):copy()
end

---The least length from `n` up that is one of a few small factors times a power of two. Those are
---fast, and few, which matters since each needs a plan of its own.
---@param n integer
---@return integer
local function fast_length(n)
  local unit = 1
  while 16 * unit < n do
    unit = 2 * unit
  end
  local count = (n + unit - 1) // unit
  return unit * (count > 12 and 16 or count == 11 and 12 or count)
end

---The full convolution, with some zeros after it.
---@param a clcore.Array
---@param b clcore.Array
---@param axes integer[]
---@return clcore.Array
local function convolve_whole(a, b, axes)
  local lengths = {}
  for i, axis in ipairs(axes) do
    lengths[i] = fast_length(a.shape[axis] + b.shape[axis] - 1)
  end
  return A.fft.ifftn(A.fft.fftn(a, lengths, axes) * A.fft.fftn(b, lengths, axes), nil, axes)
end

---@param a clcore.Array
---@param axis integer
---@param before integer
---@param length integer of the result
---@return clcore.Array
local function pad_along(a, axis, before, length)
  local widths = {}
  for each, own in ipairs(a.shape) do
    widths[each] = each == axis and { before, length - before - own } or { 0 }
  end
  return a:pad(widths)
end

---The same by overlap-add along the first of the axes, so that the taps need only a short
---transform. Real blocks go in pairs, as the two parts of a complex one.
---@param a clcore.Array
---@param taps clcore.Array
---@param axes integer[]
---@return clcore.Array
local function convolve_blocks(a, taps, axes)
  local axis, is_real, moved = axes[1], not internal.is_complex(a), {}
  local n, k, together = a.shape[axis], taps.shape[axis], is_real and 2 or 1
  local longest = fast_length(max(6 * k, SHORTEST_BLOCK)) - k + 1
  local count = (n + together * longest - 1) // (together * longest) * together
  local step = (n + count - 1) // count
  local shape = a.shape
  shape[axis] = step
  table.insert(shape, axis, count)
  for i, each in ipairs(axes) do
    moved[i] = each >= axis and each + 1 or each
  end

  local blocks = pad_along(a, axis, 0, count * step):reshape(shape)
  if is_real then
    blocks =
      A.complex(slice(blocks, axis, { 1, count // 2 }), slice(blocks, axis, { count // 2 + 1, -1 }))
  end
  blocks = convolve_whole(blocks, taps:expand_dims(axis), moved)
  blocks = is_real and A.concatenate({ blocks:real(), blocks:imag() }, axis) or blocks

  local parts, sum = (2 * step + k - 2) // step, nil
  shape = blocks.shape
  shape[axis] = count * step
  table.remove(shape, axis + 1)
  for before = 0, (parts - 1) * step, step do
    local part =
      pad_along(slice(blocks, axis + 1, { before + 1, before + step }), axis + 1, 0, step)
    part = pad_along(part:reshape(shape), axis, before, (count + parts - 1) * step)
    sum = sum and sum + part or part
  end
  return sum --[[@as clcore.Array]]
end

---Convolves two arrays of as many axes by their Fourier transforms, which for many taps is faster
---than `A.convolve`. `mode` is `full` (the default), `same` or `valid`. Any axes that are not among
---`axes` broadcast.
---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@param mode? string
---@param axes? clcore.Axes
---@return clcore.Array
function signal.fftconvolve(a, b, mode, axes)
  mode = common.choice(mode, "the mode", "full same valid")
  if a.ndim ~= b.ndim then
    internal.refuse("needs two arrays with as many axes, got the shapes %s and %s", a, b)
  end
  local name = common.promote(common.promote(a.type, b.type), "float")
  if a.count == 0 or b.count == 0 then return common.zeros(a, 0, name) end
  local is_chosen, spread, kept, is_longer, is_shorter = {}, {}, {}, false, false
  for _, axis in ipairs(common.list_axes(a, axes)) do
    is_chosen[axis] = true
  end
  for axis, n in ipairs(a.shape) do
    local k = b.shape[axis]
    local is_spread = is_chosen[axis] and n > 1 and k > 1
    if not is_spread and n ~= k and n > 1 and k > 1 then
      internal.refuse("the shapes %s and %s do not broadcast along axis %d", a, b, axis)
    end
    local full = is_spread and n + k - 1 or max(n, k)
    local count = mode == "same" and n
      or mode == "valid" and is_spread and math.abs(n - k) + 1
      or full
    local skipped = (full - count) // 2
    kept[axis] = { skipped + 1, skipped + count }
    if is_spread then
      spread[#spread + 1] = axis
      is_longer, is_shorter = is_longer or k > n, is_shorter or k < n
    end
  end
  if mode == "valid" and is_longer and is_shorter then
    local message = "in the mode 'valid', one must fit inside the other; got the shapes %s and %s"
    internal.refuse(message, a, b)
  end

  a, b = a:astype(name), b:astype(name)
  if not spread[1] then return internal.slice(a * b, kept):copy() end
  if b.shape[spread[1]] > a.shape[spread[1]] then
    a, b = b, a
  end
  local convolve = a.ndim < internal.MAX_RANK and convolve_blocks or convolve_whole
  local result = internal.slice(convolve(a, b, spread), kept)
  return (internal.is_complex(a) and result or result:real()):copy()
end

return signal
