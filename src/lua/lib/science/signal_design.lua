-- The design of filters. It is a little arithmetic on poles and zeros, in Lua's own doubles.
local A, internal, use = ...

local common = use "common"
local abs, cos, pi, sin, sqrt = math.abs, math.cos, math.pi, math.sin, math.sqrt

---@class clcore.ButterOptions
---@field fs? number The sampling rate. It is 2 by default, which makes the highest frequency 1.
---@field output? string Only `sos`, which SciPy needs to be told.
---@field type? clcore.ArrayType `double` by default, or `float` on a device with no doubles.
---@field context? clcore.Context Where the array lives; by default, `cl.default()`.

---Filters, windows and spectra, as `scipy.signal` has them.
---@class clcore.signal
local signal = {}

local MOST_ORDER, LEAST_FLOAT_GAIN = 200, 2 ^ -64

local BANDS = { low = "lowpass", high = "highpass", band = "bandpass", stop = "bandstop" }

---@class (private) clcore.Root
---@field re number
---@field im number

---@param re number
---@param im number?
---@return clcore.Root
local function root(re, im) return { re = re, im = im or 0.0 } end

---@param z clcore.Root
---@return clcore.Root
local function conjugate(z) return root(z.re, -z.im) end

---@param z clcore.Root
---@param from clcore.Root?
---@return number
local function distance(z, from)
  return sqrt((z.re - (from and from.re or 0)) ^ 2 + (z.im - (from and from.im or 0)) ^ 2)
end

---The bilinear transform, (1 + s) / (1 - s), from an analog root to a digital one.
---@param s clcore.Root
---@return clcore.Root
local function to_digital(s)
  local divisor = (1 - s.re) ^ 2 + s.im ^ 2
  return root((1 - s.re ^ 2 - s.im ^ 2) / divisor, 2 * s.im / divisor)
end

---The two poles that a band makes of one: the roots of s^2 - 2 half s + centre^2.
---@param half clcore.Root
---@param centre number
---@return clcore.Root, clcore.Root
local function split(half, centre)
  local square = root(half.re ^ 2 - half.im ^ 2 - centre ^ 2, 2 * half.re * half.im)
  local angle, size = math.atan(square.im, square.re) / 2, sqrt(distance(square))
  local re, im = size * cos(angle), size * sin(angle)
  return root(half.re + re, half.im + im), root(half.re - re, half.im - im)
end

---The digital poles of each section, with its share of the gain.
---@param order integer
---@param band string
---@param low number
---@param high number?
---@return { [1]: clcore.Root, [2]: clcore.Root, gain: number }[]
local function pole_pairs(order, band, low, high)
  local centre, pairs = high and sqrt(low * high), {}
  local scale = band == "lowpass" and low
    or band == "highpass" and 1
    or band == "bandpass" and sqrt(high - low)
    or sqrt(1 + centre ^ 2)
  local function add(first, second)
    local gain = scale / distance(first, root(1))
    pairs[#pairs + 1] = {
      to_digital(first),
      second and to_digital(second) or root(0),
      gain = second and gain * scale / distance(second, root(1)) or gain,
    }
  end
  -- The prototype's poles are on a circle, where inverting them only exchanges conjugates. So a
  -- highpass has the poles of a lowpass, and a bandstop those of a bandpass.
  for k = order - 1, 0, -2 do
    local angle, radius = pi * k / (2 * order), high and (high - low) / 2 or low
    local pole = root(-radius * cos(angle), radius * sin(angle))
    if not centre then
      add(pole, k > 0 and conjugate(pole) or nil)
    elseif k == 0 then
      add(split(pole, centre))
    else
      for _, each in ipairs { split(pole, centre) } do
        add(each, conjugate(each))
      end
    end
  end
  return pairs
end

---Removes the item of a list that has the least cost, and gives it.
---@generic T
---@param list T[]
---@param cost fun(item: T): number
---@return T
local function take_least(list, cost)
  local best, least = 1, math.huge
  for i, item in ipairs(list) do
    local own = cost(item)
    if own < least then
      best, least = i, own
    end
  end
  return table.remove(list, best)
end

---As in SciPy, the poles nearest to the unit circle get the zeros nearest to them, and come last.
---@param order integer
---@param band string
---@param low number
---@param high number?
---@return number[][] sections each with a leading 1
---@return number[] gains
local function design(order, band, low, high)
  local poles, zeros, sections, gains = pole_pairs(order, band, low, high), {}, {}, {}
  for i = 1, 2 * #poles do
    local is_above = band == "highpass" or band == "bandpass" and i > order
    zeros[i] = root(not high and i > order and 0 or is_above and 1 or -1)
  end
  local notch = band == "bandstop" and to_digital(root(0, sqrt(low * high)))
  for i = #poles, 1, -1 do
    local pair = take_least(poles, function(p) return -math.max(distance(p[1]), distance(p[2])) end)
    local p, q = pair[1], pair[2]
    local function from_pole(zero) return distance(zero, distance(p) > distance(q) and p or q) end
    local y = notch or take_least(zeros, from_pole)
    local z = notch and conjugate(notch) or take_least(zeros, from_pole)
    sections[i] =
      { 1, -y.re - z.re, y.re * z.re - y.im * z.im, 1, -p.re - q.re, p.re * q.re - p.im * q.im }
    gains[i] = pair.gain
  end
  return sections, gains
end

---The edges of the analog filter whose transform has these.
---@param given any
---@param band string
---@param fs number
---@return number low, number? high
local function read_edges(given, band, fs)
  if not (fs > 0 and fs < math.huge) then internal.refuse("fs must be above 0, got %g", fs) end
  local function check(edge)
    if type(edge) == "number" and edge > 0 and edge < fs / 2 then
      return math.tan(pi * edge / fs)
    end
    local message = "a frequency must be above 0 and below fs / 2, which is %g; got %s"
    return internal.refuse(message, fs / 2, internal.describe(edge))
  end
  if internal.is_differentiated(given) then
    internal.refuse "has no derivative by its frequencies"
  end
  given = internal.is_array(given) and given:totable() or given
  local edges = common.numbers(given, "the frequencies", check)
  local is_band = band == "bandpass" or band == "bandstop"
  if #edges ~= (is_band and 2 or 1) or is_band and edges[1] >= edges[2] then
    local wanted = is_band and "two frequencies, the lower first" or "one frequency"
    internal.refuse("a %s filter needs %s", band, wanted)
  end
  return edges[1], edges[2]
end

---A digital Butterworth filter, as second-order sections for `sosfilt`: a row of
---`b0, b1, b2, 1, a1, a2` for each. `btype` is `lowpass` (the default), `highpass`, `bandpass` or
---`bandstop`.
---@param order integer
---@param frequencies number|number[] where the gain is 3 dB down; a band has two
---@param btype? string
---@param options? clcore.ButterOptions
---@return clcore.Array
function signal.butter(order, frequencies, btype, options)
  ---@cast options -?
  local band = BANDS[btype] or common.choice(btype, "btype", "lowpass highpass bandpass bandstop")
  common.choice(options.output, "the output", "sos")
  if order < 1 or order > MOST_ORDER then
    internal.refuse("the order must be from 1 to %d, got %d", MOST_ORDER, order)
  end
  local near = internal.like({}, { context = options.context }, "float")
  local name = options.type or internal.has_double(near) and "double" or "float"
  common.choice(name, "the type", "float double")

  local sections, gains = design(order, band, read_edges(frequencies, band, options.fs or 2))
  local total = 1
  for _, gain in ipairs(gains) do
    total = total * gain
  end
  -- The first section has all the gain, unless that would come near to underflow.
  local fits = abs(total) > (name == "float" and LEAST_FLOAT_GAIN or LEAST_FLOAT_GAIN ^ 14)
  for i, section in ipairs(sections) do
    local gain = not fits and gains[i] or i == 1 and total or 1
    section[1], section[2], section[3] = gain, gain * section[2], gain * section[3]
  end
  return A.array(sections, { type = name, context = near.context })
end

return signal
