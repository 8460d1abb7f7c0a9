-- Sharpens a photograph, by adding what a blur would take away, and saves it at half the size.
--
--   clcore examples/sharpen.lua PHOTO [PICTURE]
local A = require "clcore.array"

local source = assert(arg[1], "usage: sharpen.lua PHOTO [PICTURE], each a .jpg or .png file")
local path = arg[2] or "sharpened.jpg"

local samples = A.load(source)
local photo = samples / A.iinfo(samples).max
if photo.ndim == 2 then photo = photo:expand_dims(3) end
photo = photo[{ {}, {}, { 1, photo.shape[3] < 3 and 1 or 3 } }] -- without any transparency
photo = photo:resample { (photo.shape[1] + 1) // 2, (photo.shape[2] + 1) // 2 }

local bell = (-A.range(-3, 3):square() / 4):exp()
local taps = A.linalg.outer(bell, bell):expand_dims(3)
local blurred = photo:convolve(taps / taps:sum(), { mode = "same", boundary = "reflect" })

local sharp = photo + 1.5 * (photo - blurred)
sharp:save(path)
print("wrote " .. path)
