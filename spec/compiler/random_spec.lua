-- Seeded random functions give on the device what they give in Lua, bit for bit.
local A = require "clcore.array"
local functions = require "spec.support.random_functions"
local support = require "spec.support"

local FIRST, SEEDS = tonumber(os.getenv "CLCORE_SEED") or 1, tonumber(os.getenv "CLCORE_SEEDS") or 8

local function random_inputs(count)
  local inputs = { {}, {}, {}, {} }
  for i = 1, count do
    for k, list in ipairs(inputs) do
      local edges = k <= 2 and functions.INTEGERS or functions.FLOATS
      local ordinary = k <= 2 and math.random(-20, 20) or math.random() * 20 - 10
      list[i] = math.random(3) == 1 and edges[math.random(#edges)] or ordinary
    end
  end
  return inputs
end

local function bits(x) return x ~= x and "nan" or ("%q"):format(x) end

describe("a random function", function()
  for seed = FIRST, FIRST + SEEDS - 1 do
    it("does what Lua does, with the seed " .. seed, function()
      if not support.has_double() then return pending "the device has no doubles" end
      math.randomseed(seed)
      local source = functions.PREAMBLE .. "return " .. functions.source()
      local chunk = assert(load(source))
      -- Every other one has no names and no lines.
      local fn = assert(load(string.dump(chunk, seed % 2 == 0)))()
      local a, b, x, y = table.unpack(random_inputs(support.simulated() and 8 or 200))
      local results = {
        A.eval(
          A.map(
            fn,
            A.array(a, "long"),
            A.array(b, "long"),
            A.array(x, "double"),
            A.array(y, "double")
          )
        ),
      }
      for k, result in ipairs(results) do
        for i, value in ipairs(result:totable()) do
          local wanted = select(k, fn(a[i], b[i], x[i], y[i]))
          local message = ("result %d of %s, %s, %s, %s in\n%s"):format(
            k,
            a[i],
            b[i],
            bits(x[i]),
            bits(y[i]),
            source
          )
          assert.equal(bits(wanted), bits(value), message)
        end
      end
    end)
  end
end)
