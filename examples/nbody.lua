-- Planets circle a star for one year of the innermost. Bodies are structs in a buffer, and the
-- settings are a struct passed by value.
--
--   scripts/run examples/nbody.lua [PLANETS]
local cl = require "clcore"

local planets = math.tointeger(arg[1] or 15)
assert(planets and planets > 0, "the number of planets must be a whole number above 0")
local steps = 200

local Body = cl.struct("Body", "float3 pos; float3 vel; float mass;")
local World = cl.struct("World", "float gravity; float softening; float dt;")

local ctx = cl.context()
local program = ctx:program(
  [[
  kernel void drift(global Body *bodies, World world) {
    size_t i = get_global_id(0);
    bodies[i].pos += 0.5f * world.dt * bodies[i].vel;
  }

  kernel void kick(global Body *bodies, World world) {
    size_t i = get_global_id(0);
    float3 pull = 0;
    for (size_t j = 0; j < get_global_size(0); j++) {
      float3 way = bodies[j].pos - bodies[i].pos;
      float nearness = rsqrt(dot(way, way) + world.softening * world.softening);
      pull += bodies[j].mass * nearness * nearness * nearness * way;
    }
    bodies[i].vel += world.dt * world.gravity * pull;
  }]],
  { types = { Body, World } }
)
local drift, kick = program.kernels.drift, program.kernels.kick

local start = { { pos = { 0, 0, 0 }, vel = { 0, 0, 0 }, mass = 1 } }
for i = 1, planets do
  local radius, angle = 1 + (i - 1) / 4, i * 2.4
  local x, y, speed = math.cos(angle), math.sin(angle), radius ^ -0.5
  start[i + 1] = {
    pos = { radius * x, radius * y, 0 },
    vel = { -speed * y, speed * x, 0 },
    mass = 1e-6,
  }
end

local bodies = ctx:buffer(Body, start)
local world = { gravity = 1, softening = 1e-3, dt = 2 * math.pi / steps }
for _ = 1, steps do
  drift(#bodies, bodies, world)
  kick(#bodies, bodies, world)
  drift(#bodies, bodies, world)
end

-- By Kepler's third law, a planet at radius r has now gone r^-1.5 times round.
print(Body)
print(("\n%6s %8s %8s %8s"):format("planet", "radius", "turns", "error"))
local worst = 0
for i, body in ipairs(bodies:read { offset = 1 }) do
  local radius = 1 + (i - 1) / 4
  local turns = radius ^ -1.5
  local angle = i * 2.4 + 2 * math.pi * turns
  local dx, dy = body.pos[1] - radius * math.cos(angle), body.pos[2] - radius * math.sin(angle)
  local distance = math.sqrt(dx * dx + dy * dy)
  assert(distance < 0.01 * radius, ("planet %d has left its orbit"):format(i))
  worst = math.max(worst, distance)
  if i <= 8 then print(("%6d %8.2f %8.3f %8.5f"):format(i, radius, turns, distance)) end
end
print(("%d planets on %s: all within %.5f of Kepler"):format(planets, ctx.device.name, worst))
