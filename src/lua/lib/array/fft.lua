-- Fourier transforms. VkFFT or the host does those of complex numbers, and the rest are made
-- of them.
local A, internal, use = ...

local common = use "common"

---Discrete Fourier transforms, as `numpy.fft` has them. `n`, or `s` for several axes, cuts an axis
---or pads it with zeros first. `norm` is `backward` (the default), `ortho` or `forward`.
---@class clcore.fft
local fft = {}

---@class clcore.FrequencyOptions
---@field type? clcore.ArrayType That of the result; `float` by default.
---@field context? clcore.Context Where the array lives; by default, `cl.default()`.

local NORMS = "backward ortho forward"
local OPPOSITE = { backward = "forward", ortho = "ortho", forward = "backward" }

---@param a clcore.Array
---@param axis integer
---@param length integer
---@return clcore.Array
local function cut_or_pad(a, axis, length)
  local shape = a.shape
  if length < 1 then internal.refuse("cannot transform %d points", length) end
  if length == shape[axis] then return a end
  if length < shape[axis] then return common.slice(a, axis, { 1, length }) end
  shape[axis] = length - shape[axis]
  return A.concatenate({ a, common.zeros(a, shape) }, axis)
end

---The axes and their lengths, from the arguments of a transform along several.
---@param a clcore.Array
---@param s any
---@param axes clcore.Axes?
---@param count integer? of last axes to take by default; else all
---@return integer[] axes, integer[] lengths which may have holes
local function read_axes(a, s, axes, count)
  local function check(length) return internal.integer(length, "a length in s") end
  local lengths = s == nil and {} or common.numbers(s, "s", check)
  local list = common.list_axes(a, axes)
  count = axes and #list or count or s ~= nil and #lengths or #list
  if count > #list or count == 0 or s ~= nil and #lengths ~= count then
    internal.refuse("cannot transform %d axes of the shape %s with %d lengths", count, a, #lengths)
  end
  for i, length in ipairs(lengths) do
    lengths[i] = length ~= -1 and length or nil
  end
  return table.move(list, #list - count + 1, #list, 1, {}), lengths
end

---A plan takes up to three neighbouring axes, or two if there are others inside them.
---@param z clcore.Array
---@param is_chosen table<integer, boolean>
---@param is_inverse boolean
---@param divides boolean
---@return clcore.Array
local function run_plans(z, is_chosen, is_inverse, divides)
  local shape, pairs = z.shape, internal.pairs(z)
  local axis = #shape
  while axis > 0 and z.count > 0 do
    local inner = common.span(shape, axis + 1)
    local lengths = { inner > 1 and inner or nil }
    local skipped = #lengths
    while axis > 0 and #lengths < 3 and (is_chosen[axis] or shape[axis] == 1) do
      lengths[#lengths + 1], axis = shape[axis] > 1 and shape[axis] or nil, axis - 1
    end
    if #lengths > skipped then
      pairs = internal.ops.transform(
        pairs,
        { block = lengths, skips_first = skipped > 0, is_inverse = is_inverse, divides = divides }
      )
    else
      axis = axis - 1
    end
  end
  return internal.from_pairs(pairs, shape)
end

---@param a clcore.Array
---@param norm string?
---@param is_inverse boolean
---@param axes integer[]
---@param lengths integer[]
---@return clcore.Array
local function transform(a, norm, is_inverse, axes, lengths)
  norm = common.choice(norm, "norm", NORMS)
  -- A plan takes seconds to build on a CPU.
  local real, imaginary = internal.parts(a)
  internal.fetch(real or a, 2)
  if imaginary then internal.fetch(imaginary, 2) end
  local z = internal.is_complex(a) and a or a:astype(common.promote(a.type, "cfloat"))
  local is_chosen, terms = {}, 1
  for i, axis in ipairs(axes) do
    z = cut_or_pad(z, axis, lengths[i] or z.shape[axis])
    is_chosen[axis], terms = true, terms * z.shape[axis]
  end
  z = run_plans(z, is_chosen, is_inverse, is_inverse and norm == "backward")
  local divisor = norm == "ortho" and math.sqrt(terms)
    or norm == "forward" and not is_inverse and terms
  return divisor and A.complex(z:real() / divisor, z:imag() / divisor) or z
end

---Half of the transform of real numbers has all of it.
---@param a clcore.Array
---@param norm string?
---@param axes integer[]
---@param lengths integer[]
---@return clcore.Array
local function from_real(a, norm, axes, lengths)
  if internal.is_complex(a) then internal.refuse "needs real numbers; fft takes complex ones" end
  local z, last = transform(a, norm, false, axes, lengths), axes[#axes]
  return common.slice(z, last, { 1, z.shape[last] // 2 + 1 })
end

---@param z clcore.Array
---@param norm string?
---@param axes integer[]
---@param lengths integer[]
---@return clcore.Array
local function to_real(z, norm, axes, lengths)
  local last = axes[#axes]
  local n = lengths[#axes] or (2 * z.shape[last] - 2)
  if n < 1 then internal.refuse("cannot give %d points", n) end
  local half = cut_or_pad(z, last, n // 2 + 1)
  half = transform(half, norm, true, common.ending(axes, 1), lengths)
  local mirrored = common.slice(half, last, { 2, (n + 1) // 2 }):flip(last):conj()
  return transform(A.concatenate({ half, mirrored }, last), norm, true, { last }, {}):real()
end

---@param a clcore.Array
---@param n integer?
---@param axis integer?
---@return integer[], integer[]
local function one_axis(a, n, axis) return { common.axis_or_last(a, axis) }, { n } end

---@param norm string?
---@return string
local function opposite(norm) return OPPOSITE[common.choice(norm, "norm", NORMS)] end

---The transform along an axis, the last by default.
---@param a clcore.ArrayLike
---@param n? integer
---@param axis? clcore.Axis
---@param norm? string
---@return clcore.Array
function fft.fft(a, n, axis, norm) return transform(a, norm, false, one_axis(a, n, axis)) end

---The inverse of `fft`.
---@param a clcore.ArrayLike
---@param n? integer
---@param axis? clcore.Axis
---@param norm? string
---@return clcore.Array
function fft.ifft(a, n, axis, norm) return transform(a, norm, true, one_axis(a, n, axis)) end

---The first `n // 2 + 1` elements of the transform of real numbers.
---@param a clcore.ArrayLike
---@param n? integer
---@param axis? clcore.Axis
---@param norm? string
---@return clcore.Array
function fft.rfft(a, n, axis, norm) return from_real(a, norm, one_axis(a, n, axis)) end

---The inverse of `rfft`. `n` is the length of the result, which is even by default.
---@param a clcore.ArrayLike
---@param n? integer
---@param axis? clcore.Axis
---@param norm? string
---@return clcore.Array
function fft.irfft(a, n, axis, norm) return to_real(a, norm, one_axis(a, n, axis)) end

---The transform, which is real, of a signal whose second half mirrors this one.
---@param a clcore.ArrayLike
---@param n? integer
---@param axis? clcore.Axis
---@param norm? string
---@return clcore.Array
function fft.hfft(a, n, axis, norm)
  local axes, lengths = one_axis(a, n, axis)
  return to_real(a:conj(), opposite(norm), axes, lengths)
end

---The inverse of `hfft`.
---@param a clcore.ArrayLike
---@param n? integer
---@param axis? clcore.Axis
---@param norm? string
---@return clcore.Array
function fft.ihfft(a, n, axis, norm)
  return from_real(a, opposite(norm), one_axis(a, n, axis)):conj()
end

---As `fft`, along several axes, all by default.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.fftn(a, s, axes, norm) return transform(a, norm, false, read_axes(a, s, axes)) end

---As `ifft`, along several axes, all by default.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.ifftn(a, s, axes, norm) return transform(a, norm, true, read_axes(a, s, axes)) end

---As `rfft`, along several axes, all by default. Only the last is halved.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.rfftn(a, s, axes, norm) return from_real(a, norm, read_axes(a, s, axes)) end

---As `irfft`, along several axes, all by default.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.irfftn(a, s, axes, norm) return to_real(a, norm, read_axes(a, s, axes)) end

---As `fft`, along the last two axes.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.fft2(a, s, axes, norm) return transform(a, norm, false, read_axes(a, s, axes, 2)) end

---As `ifft`, along the last two axes.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.ifft2(a, s, axes, norm) return transform(a, norm, true, read_axes(a, s, axes, 2)) end

---As `rfft`, along the last two axes. Only the last is halved.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.rfft2(a, s, axes, norm) return from_real(a, norm, read_axes(a, s, axes, 2)) end

---As `irfft`, along the last two axes.
---@param a clcore.ArrayLike
---@param s? clcore.Lengths
---@param axes? clcore.Axes
---@param norm? string
---@return clcore.Array
function fft.irfft2(a, s, axes, norm) return to_real(a, norm, read_axes(a, s, axes, 2)) end

---@param n integer
---@param count integer
---@param first_negative integer
---@param d number?
---@param options clcore.FrequencyOptions
---@return clcore.Array
local function frequencies(n, count, first_negative, d, options)
  if n < 1 then internal.refuse("needs at least one point, got %d", n) end
  local like = internal.like(count, options, "float")
  if common.kind(like) ~= "f" then internal.refuse("needs a float type, got %s", like.type) end
  local place = internal.positions(like)
  local turns = A.where(place:lt(first_negative), place, place - n)
  return (turns:astype(common.promote(like.type, "float")) / (n * (d or 1))):astype(like.type)
end

---The frequency of each element of a transform of `n` samples that are `d` apart.
---@param n integer
---@param d? number
---@param options? clcore.FrequencyOptions
---@return clcore.Array
function fft.fftfreq(n, d, options) return frequencies(n, n, (n + 1) // 2, d, options or {}) end

---The same for `rfft`.
---@param n integer
---@param d? number
---@param options? clcore.FrequencyOptions
---@return clcore.Array
function fft.rfftfreq(n, d, options) return frequencies(n, n // 2 + 1, n, d, options or {}) end

---@param a clcore.Array
---@param axes clcore.Axes?
---@param sign integer
---@return clcore.Array
local function shift(a, axes, sign)
  for _, axis in ipairs(common.list_axes(a, axes)) do
    a = a:roll(sign * (a.shape[axis] // 2), axis)
  end
  return a
end

---Moves the frequency 0 to the middle of some axes, or of all.
---@param a clcore.ArrayLike
---@param axes? clcore.Axes
---@return clcore.Array
function fft.fftshift(a, axes) return shift(a, axes, 1) end

---The inverse of `fftshift`.
---@param a clcore.ArrayLike
---@param axes? clcore.Axes
---@return clcore.Array
function fft.ifftshift(a, axes) return shift(a, axes, -1) end

return fft
