local A = require "clcore.array"
local cl = require "clcore"
local gradients = require "spec.support.gradients"
local listed = require "spec.support.gradient_cases"
local support = require "spec.support"

-- In the cases, A.nn is clcore.nn, and so on.
local all, groups = setmetatable({}, { __index = A }), { [""] = A, ["fft."] = A.fft }
groups["linalg."] = A.linalg
require "spec.gradients.cases.array"
for _, module in ipairs(support.MODULES) do
  all[module] = require("clcore." .. module)
  groups[module .. "."] = all[module]
  require("spec.gradients.cases." .. module)
end

local names = {}
for prefix, functions in pairs(groups) do
  for name, value in pairs(functions) do
    names[#names + 1] = type(value) == "function" and prefix .. name or nil
  end
end
table.sort(names)

-- Factors are known only up to their signs.
local function sizes(...) return A.tree_map(A.abs, { ... }) end

local function compile(text, other)
  local source = [[
    local A, sizes, other = ...
    return function(p)
      local x, y, z, v, w = p.x, p.y, p.z, p.v, p.w
      local m = p.m + A.array { { 2, 0, 0 }, { 0, 3, 0 }, { 0, 0, 5 } }
      local c, d, k = A.complex(x, y), A.complex(z, x), A.complex(m, p.m.T:tril(-1) / 2)
      return %s
    end]]
  return assert(load(source:format((text:gsub("A%.repeat%(", 'A["repeat"](')))))(all, sizes, other)
end

describe("the derivative of", function()
  local other
  setup(function() other = cl.context() end)

  for _, name in ipairs(names) do
    it(name .. " agrees with central differences, unless it is said why it has none", function()
      local texts = listed.cases[name]
      assert(not texts ~= not listed.reasons[name], "list it once in spec/gradients/cases")
      if not support.has_double() then return pending "the device has no doubles" end
      for _, text in ipairs(texts or {}) do
        math.randomseed(math.tointeger(os.getenv "CLCORE_SEED" or 1))
        local at = {}
        for i, shape in ipairs { { 2, 3 }, { 2, 3 }, { 2, 3 }, { 3 }, { 3 }, { 3, 3 } } do
          at[("xyzvwm"):sub(i, i)] = gradients.random(shape)
        end
        local size = gradients.check(compile(text, other), at, text)
        assert(size > 1e-7, text .. " is constant")
      end
    end)
  end
end)
