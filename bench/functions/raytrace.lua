-- The picture of tracer.lua.
local A = require "clcore.array"

-- As in Lua, the scene is data that the kernel is given.
local SOURCE = [[
  typedef struct { float x, y, z, radius, red, green, blue, mirror; } Sphere;

  float3 centre(constant Sphere *s) { return (float3)(s->x, s->y, s->z); }
  float3 unit(float3 v) { return v * (1 / sqrt(dot(v, v))); }

  float distance_to(constant Sphere *s, float3 origin, float3 direction) {
    float3 offset = centre(s) - origin;
    float along = dot(offset, direction);
    float square = along * along - dot(offset, offset) + s->radius * s->radius;
    if (square < 0) return INFINITY;
    float t = along - sqrt(square);
    return t > 0.01f ? t : INFINITY;
  }

  kernel void raytrace(int n, int bounces, int count, constant float *scene, global float *red,
                       global float *green, global float *blue) {
    constant Sphere *spheres = (constant Sphere *)scene;
    const float3 light = (float3)(-0.48f, 0.8f, -0.36f), sky = (float3)(0.4f, 0.6f, 0.9f);
    int j = get_global_id(0), i = get_global_id(1);
    float3 direction = unit((float3)((j + 0.5f) / n - 0.5f, 0.5f - (i + 0.5f) / n, 0.8f));
    float3 origin = 0, colour = 0;
    float weight = 1;
    for (int bounce = 0; bounce < bounces; bounce++) {
      int nearest = -1;
      float least = INFINITY;
      for (int k = 0; k < count; k++) {
        float t = distance_to(spheres + k, origin, direction);
        if (t < least) nearest = k, least = t;
      }
      if (nearest < 0) {
        colour += sky * weight;
        break;
      }
      constant Sphere *hit = spheres + nearest;
      origin += direction * least;
      float3 normal = unit(origin - centre(hit));
      float lit = max(dot(normal, light), 0.0f);
      for (int k = 0; k < count; k++)
        if (distance_to(spheres + k, origin, light) < INFINITY) {
          lit = 0;
          break;
        }
      float share = weight * (1 - hit->mirror) * (0.1f + 0.9f * lit);
      colour += (float3)(hit->red, hit->green, hit->blue) * share;
      weight *= hit->mirror;
      if (weight == 0) break;
      direction -= normal * (2 * dot(direction, normal));
    }
    red[i * n + j] = colour.x, green[i * n + j] = colour.y, blue[i * n + j] = colour.z;
  }]]

local SCENE = {
  { 0, -51, 5, 50, 0.7, 0.7, 0.7, 0.2 },
  { 0, 0, 5, 1, 1, 0.2, 0.2, 0.5 },
  { -2, -0.2, 4.5, 0.8, 0.2, 1, 0.2, 0.3 },
  { 2, -0.2, 4.5, 0.8, 0.2, 0.2, 1, 0.3 },
  { -0.8, -0.7, 3, 0.3, 1, 1, 0.2, 0 },
  { 0.8, -0.7, 3, 0.3, 0.2, 1, 1, 0 },
  { -2, 1.5, 8, 2, 0.9, 0.9, 0.9, 0.8 },
  { 2.5, 1, 8, 1.5, 1, 0.2, 1, 0.4 },
}

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, kernel, scene = setting.size, setting.kernel(SOURCE), A.array(SCENE, "float")
  local pixel = assert(loadfile "bench/functions/tracer.lua")(n)
  local red, green, blue = A.zeros { n, n }, A.zeros { n, n }, A.zeros { n, n }
  return {
    lua = function() return A.fromfunction({ n, n }, pixel, { precision = setting.real }) end,
    c = function()
      kernel({ n, n, group = { 16, 8 } }, n, 4, #SCENE, scene, red, green, blue)
      return red, green, blue
    end,
    tolerance = 2e-3,
    outliers = 0.005,
  }
end
