-- Finds two tones in a noisy signal, and draws its spectrum.
--
--   clcore examples/spectrum.lua [PICTURE [SAMPLES]]
local A = require "clcore.array"
local plot = require "clcore.plot"

local path, rate = arg[1] or "spectrum.png", 1024
local n = math.tointeger(tonumber(arg[2]) or 16384)
assert(n and n >= rate, "the number of samples must be a whole number, 1024 or more")

A.seed(1)
local t = A.range(0, n - 1) / rate
local signal = (2 * 50 * t):sinpi() + 0.5 * (2 * 120 * t):sinpi() + A.normal(n)

local amplitudes = A.fft.rfft(signal):abs() * 2 / n
local frequencies = A.fft.rfftfreq(n, 1 / rate)
local peaks, places = amplitudes:topk(2)
for i = 1, 2 do
  print(("%g Hz, amplitude %.1f"):format(frequencies[places[i]], peaks[i]))
end

plot.line(frequencies, amplitudes, { xlabel = "Hz", ylabel = "amplitude", file = path })
print("wrote " .. path)
