-- Windows, each as a function of places from -1 to 1.
local A, internal, use = ...

local common = use "common"

---@class clcore.WindowOptions
---@field type? clcore.ArrayType That of the result; `float` by default.
---@field context? clcore.Context Where the array lives; by default, `cl.default()`.

---@class clcore.signal
local signal = {}
local M = {}

local MOST_BETA = 700

---@param ... number the weight of each harmonic, from 0
---@return fun(x: clcore.Array): clcore.Array
local function cosines(...)
  local weights = { ... }
  return function(x)
    local sum = x:full_like(weights[1])
    for k = 2, #weights do
      sum = sum + weights[k] * ((k - 1) * x):cospi()
    end
    return sum
  end
end

---I0(beta sqrt(1 - x^2)) / I0(beta), by the power series. Its terms are divided by their sum before
---the arrays get them, so that no float overflows.
---@param x clcore.Array
---@param _ integer
---@param beta number
---@return clcore.Array
local function kaiser(x, _, beta)
  if math.abs(beta) > MOST_BETA then
    internal.refuse("beta must be at most %d, got %g", MOST_BETA, beta)
  end
  local terms, total = { 1.0 }, 1.0
  repeat
    terms[#terms + 1] = terms[#terms] * (beta / (2 * #terms)) ^ 2
    total = total + terms[#terms]
  until terms[#terms] < total * 2 ^ -56
  local square, sum = (1 - x) * (1 + x), x:zeros_like()
  for k = #terms, 1, -1 do
    sum = sum * square + terms[k] / total
  end
  return sum
end

---Each gets the distances from the middle, which are 1 at the ends, the number of points, and its
---parameter.
---@type table<string, fun(x: clcore.Array, n: integer, parameter: number): clcore.Array>
local WINDOWS = {
  boxcar = cosines(1),
  hann = cosines(0.5, 0.5),
  hamming = cosines(0.54, 0.46),
  blackman = cosines(0.42, 0.5, 0.08),
  blackmanharris = cosines(0.35875, 0.48829, 0.14128, 0.01168),
  nuttall = cosines(0.3635819, 0.4891775, 0.1365995, 0.0106411),
  flattop = cosines(0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
  general_hamming = function(x, _, alpha) return cosines(alpha, 1 - alpha)(x) end,
  bartlett = function(x) return 1 - x end,
  triang = function(x, n) return 1 - x * ((n - 1) / (n + n % 2)) end,
  barthann = function(x) return 0.62 - 0.24 * x + 0.38 * x:cospi() end,
  bohman = function(x) return (1 - x) * x:cospi() + x:sinpi() / math.pi end,
  cosine = function(x, n) return (x * ((n - 1) / (2 * n))):cospi() end,
  lanczos = function(x) return A.where(x:eq(0), 1, x:sinpi() / (math.pi * x)) end,
  parzen = function(x, n)
    x = x * ((n - 1) / n)
    return A.where(x:le(0.5), 1 - 6 * x * x * (1 - x), 2 * (1 - x) ^ 3)
  end,
  tukey = function(x, _, alpha)
    if alpha <= 0 then return x:ones_like() end
    return 0.5 - 0.5 * ((1 - x) / math.min(alpha, 1)):minimum(1):cospi()
  end,
  gaussian = function(x, n, std) return (-0.5 * (x * ((n - 1) / 2) / std):square()):exp() end,
  kaiser = kaiser,
}

---The windows that have a parameter: its default, or else its name.
local PARAMETERS = { tukey = 0.5, general_hamming = "alpha", gaussian = "std", kaiser = "beta" }

---@param window any
---@return string name, number parameter
local function read_window(window)
  local given = type(window) == "table" and window
    or type(window) == "number" and { "kaiser", window }
    or { window }
  local name, parameter = rawget(given, 1), rawget(given, 2)
  if not WINDOWS[name] then
    local names = {}
    for known in next, WINDOWS do
      names[#names + 1] = known
    end
    table.sort(names)
    common.choice(tostring(name), "the window", table.concat(names, " "))
  end
  local expected = PARAMETERS[name]
  if rawlen(given) > (expected and 2 or 1) then
    internal.refuse("the window '%s' takes %s parameter", name, expected and "one" or "no")
  end
  parameter = parameter == nil and tonumber(expected) or parameter
  if expected and not (type(parameter) == "number" and math.abs(parameter) < math.huge) then
    local word = tonumber(expected) and "alpha" or expected
    internal.refuse('the window needs a finite number, as in { "%s", %s }', name, word)
  end
  return name, parameter
end

---@param window any
---@param like clcore.Array a list of floats, as long as the window
---@param is_periodic boolean
---@return clcore.Array
function M.window(window, like, is_periodic)
  local name, parameter = read_window(window)
  if #like < 2 then return like:ones_like() end
  local steps = is_periodic and #like or #like - 1
  local x = (2 * internal.positions(like) - steps):abs():astype(common.widened(like.type)) / steps
  return WINDOWS[name](x, steps + 1, parameter):astype(like.type)
end

---A window of `n` points. It is periodic, for spectra, unless `fftbins` is false, which makes it
---symmetric. The names are `boxcar`, `hann`, `hamming`, `blackman`, `blackmanharris`, `nuttall`,
---`flattop`, `bartlett`, `triang`, `barthann`, `bohman`, `cosine`, `lanczos` and `parzen`; and with
---a parameter, `{ "tukey", alpha }`, `{ "gaussian", std }`, `{ "kaiser", beta }` and
---`{ "general_hamming", alpha }`. A number alone is Kaiser's beta.
---@param window string|number|table
---@param n integer
---@param fftbins? boolean
---@param options? clcore.WindowOptions
---@return clcore.Array
function signal.get_window(window, n, fftbins, options)
  local like = internal.like(internal.count(n, "the length"), options, "float")
  if common.kind(like) ~= "f" then internal.refuse("needs a float type, got %s", like.type) end
  return M.window(window, like, fftbins ~= false)
end

return signal, M
