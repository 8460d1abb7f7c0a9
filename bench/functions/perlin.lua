-- Four octaves of Perlin's improved noise, on a slice through three dimensions.
local A = require "clcore.array"

local OCTAVES = 4

local p = {}
for i = 0, 511 do
  p[i] = (i * (2 * i + 1) * 31 + 17) % 256 -- a permutation of 0 to 255, twice
end

local function fade(t) return t * t * t * (t * (t * 6 - 15) + 10) end
local function lerp(t, a, b) return a + t * (b - a) end

local function grad(hash, x, y, z)
  local h = hash % 16
  local u = h < 8 and x or y
  local v = h < 4 and y or (h == 12 or h == 14) and x or z
  return (h & 1 == 0 and u or -u) + (h & 2 == 0 and v or -v)
end

local function noise(x, y, z)
  local X, Y, Z = math.floor(x) % 256, math.floor(y) % 256, math.floor(z) % 256
  x, y, z = x - math.floor(x), y - math.floor(y), z - math.floor(z)
  local u, v, w = fade(x), fade(y), fade(z)
  local a, b = p[X] + Y, p[X + 1] + Y
  local aa, ab, ba, bb = p[a] + Z, p[a + 1] + Z, p[b] + Z, p[b + 1] + Z
  local near = lerp(
    v,
    lerp(u, grad(p[aa], x, y, z), grad(p[ba], x - 1, y, z)),
    lerp(u, grad(p[ab], x, y - 1, z), grad(p[bb], x - 1, y - 1, z))
  )
  local far = lerp(
    v,
    lerp(u, grad(p[aa + 1], x, y, z - 1), grad(p[ba + 1], x - 1, y, z - 1)),
    lerp(u, grad(p[ab + 1], x, y - 1, z - 1), grad(p[bb + 1], x - 1, y - 1, z - 1))
  )
  return lerp(w, near, far)
end

local function clouds(i, j)
  local sum, frequency, amplitude = 0, 0.02, 1
  for _ = 1, OCTAVES do
    sum = sum + amplitude * noise(j * frequency, i * frequency, (i + j) * frequency * 0.25)
    frequency, amplitude = frequency * 2, amplitude / 2
  end
  return sum
end

local SOURCE = [[
  float fade(float t) { return t * t * t * (t * (t * 6 - 15) + 10); }
  float lerp(float t, float a, float b) { return a + t * (b - a); }

  float grad(int hash, float x, float y, float z) {
    int h = hash & 15;
    float u = h < 8 ? x : y, v = h < 4 ? y : h == 12 || h == 14 ? x : z;
    return (h & 1 ? -u : u) + (h & 2 ? -v : v);
  }

  float perlin(global const int *p, float x, float y, float z) {
    float fx = floor(x), fy = floor(y), fz = floor(z);
    int X = (int)fx & 255, Y = (int)fy & 255, Z = (int)fz & 255;
    x -= fx, y -= fy, z -= fz;
    float u = fade(x), v = fade(y), w = fade(z);
    int a = p[X] + Y, b = p[X + 1] + Y;
    int aa = p[a] + Z, ab = p[a + 1] + Z, ba = p[b] + Z, bb = p[b + 1] + Z;
    return lerp(w,
      lerp(v, lerp(u, grad(p[aa], x, y, z), grad(p[ba], x - 1, y, z)),
              lerp(u, grad(p[ab], x, y - 1, z), grad(p[bb], x - 1, y - 1, z))),
      lerp(v, lerp(u, grad(p[aa + 1], x, y, z - 1), grad(p[ba + 1], x - 1, y, z - 1)),
              lerp(u, grad(p[ab + 1], x, y - 1, z - 1), grad(p[bb + 1], x - 1, y - 1, z - 1))));
  }

  kernel void clouds(int n, int octaves, global const int *restrict p, global float *restrict out) {
    int j = get_global_id(0), i = get_global_id(1);
    float sum = 0, frequency = 0.02f, amplitude = 1;
    for (int k = 0; k < octaves; k++, frequency *= 2, amplitude /= 2)
      sum += amplitude
        * perlin(p, (j + 1) * frequency, (i + 1) * frequency, (i + j + 2) * frequency * 0.25f);
    out[i * n + j] = sum;
  }]]

---@param setting bench.Setting
---@return bench.Program
return function(setting)
  local n, kernel = setting.size, setting.kernel(SOURCE)
  local permutation, out = A.array(table.move(p, 0, 511, 1, {}), "int"), A.zeros { n, n }
  return {
    lua = function() return A.fromfunction({ n, n }, clouds, { precision = setting.real }) end,
    c = function()
      kernel({ n, n, group = { 32, 4 } }, n, OCTAVES, permutation, out)
      return out
    end,
    tolerance = 1e-3,
  }
end
