-- Blurs a PNG file with a Gaussian, in one pass along the rows and one down the columns.
-- usage: blur.lua IN.png OUT.png [SIGMA]
local cl = require "clcore"

local input, output, sigma = arg[1], arg[2], tonumber(arg[3] or 3)
if not (input and output and sigma and sigma > 0 and sigma <= 1000) then
  io.stderr:write "usage: blur.lua IN.png OUT.png [SIGMA, above 0 and up to 1000 pixels]\n"
  os.exit(2)
end

local ctx = cl.context()
local blur = ctx:kernel [[
  kernel void blur(read_only image2d_t from, write_only image2d_t to, sampler_t edge, int2 step,
                   global const float *weights, int radius) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int i = -radius; i <= radius; i++) {
      float4 pixel = read_imagef(from, edge, at + i * step);
      pixel.xyz *= pixel.w; // so that a transparent pixel lends no colour
      sum += weights[i + radius] * pixel;
    }
    if (sum.w > 0) sum.xyz /= sum.w;
    write_imagef(to, at, sum);
  }]]

local radius, curve, total = math.ceil(3 * sigma), {}, 0
for i = -radius, radius do
  curve[#curve + 1] = math.exp(-0.5 * (i / sigma) ^ 2)
  total = total + curve[#curve]
end
for i = 1, #curve do
  curve[i] = curve[i] / total
end

local picture = ctx:image { file = input }
local between = ctx:image { width = picture.width, height = picture.height, type = "float" }
local edge = ctx:sampler { addressing = "clamp_to_edge" }
local weights, range = ctx:buffer("float", curve), { picture.width, picture.height }

blur(range, picture, between, edge, { 1, 0 }, weights, radius)
blur(range, between, picture, edge, { 0, 1 }, weights, radius)
picture:save(output)
print(("saved %s: %d x %d pixels, sigma %g"):format(output, picture.width, picture.height, sigma))
