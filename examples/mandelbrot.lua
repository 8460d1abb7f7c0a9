-- Draws the Mandelbrot set into an image, and saves it.
-- usage: mandelbrot.lua [OUT.png [WIDTH [HEIGHT]]]
local cl = require "clcore"

local path = arg[1] or "mandelbrot.png"
local width = tonumber(arg[2] or 960)
local height = tonumber(arg[3] or width // 2)

local ctx = cl.context()
local draw = ctx:kernel [[
  float3 shade(float2 c, int limit) {
    float2 z = c;
    for (int n = 0; n < limit; n++) {
      float r2 = dot(z, z);
      if (r2 > 256) {
        float smooth = n + 4 - log2(log2(r2)); // a step count with no bands
        float t = log2(smooth);
        float3 colour = mix((float3)(0.03f, 0.05f, 0.13f), (float3)(0.1f, 0.45f, 0.85f),
                            smoothstep(2.7f, 4.2f, t));
        colour = mix(colour, (float3)(0.95f, 0.98f, 1), smoothstep(3.8f, 5.0f, t));
        return mix(colour, (float3)(1, 0.55f, 0.05f), smoothstep(4.8f, 6.2f, t));
      }
      z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    }
    return 0;
  }

  kernel void draw(write_only image2d_t picture, float2 centre, float span, int limit) {
    int2 at = (int2)(get_global_id(0), get_global_id(1)), size = get_image_dim(picture);
    float3 sum = 0;
    for (int i = 0; i < 9; i++) { // 3 x 3 samples smooth the edges
      float2 p = convert_float2(at) + ((float2)(i % 3, i / 3) + 0.5f) / 3;
      sum += shade(centre + (p - 0.5f * convert_float2(size)) * (span / size.x), limit);
    }
    write_imagef(picture, at, (float4)(sum / 9, 1));
  }]]

local picture = ctx:image { width = width, height = height }
draw({ width, height }, picture, { -0.7, 0 }, 4.8, 400)
picture:save(path)
print(("saved %s: %d x %d pixels, drawn on %s"):format(path, width, height, ctx.device.name))
