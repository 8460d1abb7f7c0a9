-- Building from the disk cache, beside a fresh build. It needs the cache to be on.
local cl = require "clcore"
local harness = require "bench.harness"

local ctx = cl.context()
local report = harness.report("The disk cache", ctx.device)

local sources = {
  {
    name = "built-in types",
    text = "kernel void k(float a, global float *x) { x[get_global_id(0)] = a + %d; }",
  },
  {
    name = "a typedef and a struct",
    text = [[
      typedef float real;
      typedef struct { float3 at; real a; } Body;
      kernel void k(real a, global real *x) { x[get_global_id(0)] = a + %d; }
      kernel void weigh(global Body *bodies) { bodies[get_global_id(0)].a = 1; }]],
  },
}

-- Each fresh source is new to the driver's own cache too.
local serial = math.random(1 << 22)
local function new(source)
  serial = serial + 1
  return source.text:format(serial)
end

local function check(text)
  local program, x = ctx:program(text), ctx:buffer("float", 1)
  program.kernels.k(1, 0.5, x)
  assert(program.cached, "the disk cache is off, or cannot be written")
  assert(x:read()[1] == tonumber(text:match "%+ (%d+)") + 0.5, "a cached kernel is wrong")
end

for _, source in ipairs(sources) do
  local known = new(source)
  ctx:program(known)
  check(known)

  local unsaved
  local cached, first, uncached = harness.medians({
    function() ctx:kernel(known, { name = "k" }) end,
    function()
      unsaved = new(source)
      ctx:kernel(unsaved, { name = "k" })
    end,
    function() ctx:kernel(new(source), { name = "k", cache = false }) end,
  }, {
    rounds = 7,
    before = function() -- so that no timing shares the machine with the saving of the last
      if unsaved then ctx:program(unsaved) end
      unsaved = nil
    end,
  })
  report:ratio("From the cache, " .. source.name, cached, uncached, { at_most = 0.1 })
  report:ratio("First build, " .. source.name, first, uncached, { at_most = 1.1 })
end
