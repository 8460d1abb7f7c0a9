-- A small path tracer, whose kernels and headers are in tracer/. It saves a picture.
-- usage: tracer.lua [OUT.png [WIDTH [PASSES]]]
local A = require "clcore.array"
local cl = require "clcore"

local path = arg[1] or "tracer.png"
local width, passes = math.floor(tonumber(arg[2]) or 640), tonumber(arg[3]) or 128
local height = width * 9 // 16
local folder = debug.getinfo(1).source:match "^@(.*)%.lua$"

local ctx = cl.default()
local program = ctx:program { file = folder .. "/trace.cl" }

local MATTE, METAL, LAMP = 0, 1, 2
local spheres = {
  { centre = { 0, -100, 0 }, radius = 100, colour = { 0.6, 0.6, 0.55 }, finish = MATTE },
  { centre = { -2.1, 1, 0 }, radius = 1, colour = { 0.8, 0.2, 0.15 }, finish = MATTE },
  { centre = { 0, 1, -0.5 }, radius = 1, colour = { 0.9, 0.9, 0.9 }, finish = METAL },
  { centre = { 2.1, 1, 0 }, radius = 1, colour = { 0.9, 0.7, 0.3 }, finish = METAL },
  { centre = { 0.9, 0.35, 1.6 }, radius = 0.35, colour = { 6, 4.5, 2.5 }, finish = LAMP },
}

local light = A.zeros { height, width, 3 }
local trace = program.kernels.trace:bind {
  light = light,
  size = { width, height },
  camera = { eye = { 0, 2, 7 }, target = { 0, 0.8, 0 }, zoom = 1.6 },
  spheres = ctx:buffer(program.types.Sphere, spheres),
  count = #spheres,
}
for pass = 1, passes do
  trace({ width, height, group = { 8, 8 }, round = true }, pass)
end

local picture = (light / passes) ^ (1 / 2.2)
picture:save(path)
print(("saved %s: %d x %d pixels, traced on %s"):format(path, width, height, ctx.device.name))
