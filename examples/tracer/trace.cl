#include "rays.clh"

float3 sky(float3 direction) {
  return mix((float3)(0.55f, 0.5f, 0.45f), (float3)(0.12f, 0.2f, 0.42f), fabs(direction.y));
}

float3 follow(Ray ray, global const Sphere *spheres, int count, uint *state) {
  float3 filter = 1;
  for (int bounce = 0; bounce < 6; bounce++) {
    float nearest = INFINITY;
    int hit = -1;
    for (int i = 0; i < count; i++) {
      float length = distance_to(spheres[i], ray);
      if (length < nearest) nearest = length, hit = i;
    }
    if (hit < 0) return filter * sky(ray.direction);
    Sphere sphere = spheres[hit];
    filter *= sphere.colour;
    if (sphere.finish == LAMP) return filter;
    ray.from += nearest * ray.direction;
    float3 normal = (ray.from - sphere.centre) / sphere.radius;
    float3 mirrored = ray.direction - 2 * dot(ray.direction, normal) * normal;
    ray.direction = normalize(sphere.finish == METAL ? mirrored : normal + random_direction(state));
  }
  return 0;
}

/* Adds one path to each pixel of `light`, which is [height][width][3]. */
kernel void trace(global float *light, int2 size, Camera camera, global const Sphere *spheres,
                  int count, uint pass) {
  int2 pixel = (int2)(get_global_id(0), get_global_id(1));
  if (pixel.x >= size.x || pixel.y >= size.y) return;
  uint place = pixel.y * size.x + pixel.x, state = place * 9781 + pass * 0x9E3779B9u;
  float2 at = convert_float2(pixel) - 0.5f * convert_float2(size);
  at.x += next_random(&state);
  at.y += next_random(&state);
  float3 seen = follow(camera_ray(camera, at / size.y), spheres, count, &state);
  vstore3(vload3(place, light) + seen, place, light);
}
