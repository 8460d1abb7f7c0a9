-- What a function in Lua costs on the host: translating it, and launching it again.
local A = require "clcore.array"
local harness = require "bench.harness"

local host = {}

local SIDE, COPIES = 64, 10
local COUNT, LAUNCHES = 64, 5000

---A source with copies of the ray tracer, whose function adds a sample from each.
---@param tracer string
---@return string
local function lengthen(tracer)
  local parts, calls = { "local side = ..." }, {}
  for i = 1, COPIES do
    parts[i + 1] = ("local pixel%d = (function(...)\n%s\nend)(side)"):format(i, tracer)
    calls[i] = ("r, g, b = add(r, g, b, pixel%d(i + %d, j - %d))"):format(i, i, i)
  end
  return ([[
    %s
    local function add(r, g, b, x, y, z) return r + x, g + y, b + z end
    return function(i, j)
      local r, g, b = 0.0, 0.0, 0.0
      %s
      return r, g, b
    end]]):format(table.concat(parts, "\n"), table.concat(calls, "\n"))
end

---@param ctx clcore.Context
function host.translate(ctx)
  local file <close> = assert(io.open "bench/functions/tracer.lua")
  local tracer, loads = file:read "a", 0
  local sources, fresh = { tracer, lengthen(tracer) }, {}
  -- Under a new name a function is new to the compiler.
  local function reload()
    for i, source in ipairs(sources) do
      loads = loads + 1
      fresh[i] = assert(load(source, ("@tracer%d.lua"):format(loads)))(SIDE)
    end
    collectgarbage()
  end
  -- The result is lazy, so the driver builds nothing.
  local function translate(i)
    return function() A.fromfunction({ SIDE, SIDE }, fresh[i], { precision = "float" }) end
  end
  local one, ten = harness.medians({ translate(1), translate(2) }, { before = reload, rounds = 5 })
  local report = harness.report("Translating Lua to OpenCL C", ctx.device)
  report:figure("the ray tracer", one * 1e3, " ms", { at_most = 50 })
  report:ratio("a source ten times as long", ten, one, { at_most = 15 })
end

---@param ctx clcore.Context
function host.launch(ctx)
  local function saxpy(i, a, x, y) y[i] = y[i] + a * x[i] end
  local in_lua = ctx:kernel(saxpy, { precision = "float" })
  local in_c = ctx:kernel [[
    kernel void saxpy(float a, global const float *x, global float *y) {
      int i = get_global_id(0);
      y[i] += a * x[i];
    }]]
  local x = ctx:buffer("float", harness.list_of(COUNT, function(i) return i end))
  local function launches(kernel, y)
    return function()
      for _ = 1, LAUNCHES do
        kernel(COUNT, 0.5, x, y)
      end
      ctx:default_queue():finish()
    end
  end
  local ours, expected = ctx:buffer("float", COUNT), ctx:buffer("float", COUNT)
  local lua, c = harness.medians(
    { launches(in_lua, ours), launches(in_c, expected) },
    { per = LAUNCHES }
  )
  assert(ours:read()[COUNT] == expected:read()[COUNT], "saxpy: the results differ")
  local report = harness.report("A launch in Lua over one in OpenCL C", ctx.device)
  report:ratio("saxpy, 5,000 in a row", lua, c, { at_most = 1.3 })
end

return host
