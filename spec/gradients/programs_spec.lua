-- Seeded programs of views, broadcasts, repeated indices and assignments. CLCORE_SEED and
-- CLCORE_SEEDS choose the first and how many.
local A = require "clcore.array"
local gradients = require "spec.support.gradients"
local support = require "spec.support"

local random = math.random

-- Capitals stand for variables, all 3 by 4; I for an index, K for a list of them, N for a number.
local VALUES = {
  "V + V",
  "V * V",
  "(V - N):sin()",
  "V / (1 + V:square())",
  "V:tanh() * N",
  "V + V[I]",
  "V * V[{ {}, { I, I } }]:sum(2, keep)",
  "V - V:mean()",
  "V * V[{ I, I }]",
  "V[{ { -1, 1, -1 } }]:copy()",
  "V.T:reshape({ 3, 4 }):copy()",
  "V:roll(I, 2)",
  "V[K]:copy()",
  "V[{ K:expand_dims(2), A.array { 4, 1, 1, 2 } }]:copy()",
  "A.where(mask, V, V * N)",
  "(V:matmul(V.T) / 4):matmul(V):tanh()",
  "V:cumsum(1) / 2",
  "A.concatenate { V[{ { 2, 3 } }], V[{ { 1, 1 } }] }",
  "V[I]:broadcast_to({ 3, 4 }):copy()",
  "A.checkpoint(function(a) return a:cos() * a end)(V)",
}
local WRITES = {
  "V[I] = V[I] * N",
  "V[{ {}, I }] = V[{ {}, I }]",
  "V[{ I, I }] = V:sum() / 9",
  "V[{ I, { 1, 2 } }] = N",
  "V[{ {}, { 1, 3 } }] = V[{ {}, { 2, 4 } }]",
  "V[K] = V",
  "V:add_at(K, V)",
  "V[mask] = N",
  "V[mask] = V[mask] * V[mask]",
  "V[mask] = V[{ I, I }]",
  "V[{ { 1, 3, 2 } }] = V[I]",
  "for i = 2, 3 do V[i] = V[i - 1]:sin() end",
}

local function fill(text)
  return (
    text:gsub("%f[%w][VIKN]%f[%W]", function(letter)
      if letter == "V" then return "v" .. random(3) end
      if letter == "K" then
        return ("A.array({ %d, %d, %d })"):format(random(3), random(3), random(3))
      end
      return letter == "I" and random(3) or random(1, 9) / 8
    end)
  )
end

local function new_program()
  local lines = {
    "local A, keep = ..., { keepdims = true }",
    "local mask = (A.range(12):reshape { 3, 4 } % 3):gt(0)",
    "return function(p) local v1, v2, v3 = p[1], p[2], p[1] - p[2]",
  }
  for _ = 1, 12 do
    lines[#lines + 1] = fill(
      random(2) == 1 and "V = " .. VALUES[random(#VALUES)] or WRITES[random(#WRITES)]
    ) .. ";"
  end
  return table.concat(lines, "\n") .. "\nreturn v1, v2, v3 end"
end

local function check(first, count)
  if not support.has_double() then return pending "the device has no doubles" end
  for seed = first, first + count - 1 do
    math.randomseed(seed)
    local source = new_program()
    local fn = assert(load(source))(A)
    local at = { gradients.random { 3, 4 }, gradients.random { 3, 4 } }
    gradients.check(
      function(p) return fn(A.tree_map(A.copy, p)) end,
      at,
      ("seed %d:\n%s\n"):format(seed, source)
    )
  end
end

describe("a random program", function()
  local first = math.tointeger(os.getenv "CLCORE_SEED" or 1)

  it(
    "has the derivatives of central differences",
    function() check(first, math.tointeger(os.getenv "CLCORE_SEEDS" or 150)) end
  )

  it("has them on the device too #kernels", function() check(first, 1) end)
end)
