local A = require "clcore.array"
local cl = require "clcore"
local support = require "spec.support"

local generated, status = support.shell(
  support.lua
    .. " scripts/reference.lua src/lua/meta/*.lua src/lua/lib/array/*.lua src/lua/lib/nn/*.lua"
    .. " src/lua/lib/science/*.lua src/lua/clcore/plot.lua"
)
assert(status == 0, generated)

-- The names with a description in the section of a class, and all those in it.
local function section(class)
  local text = assert(generated:match("\n## " .. class:gsub("%.", "%%.") .. "\n(.-)\n## "), class)
  local described, listed = {}, {}
  for line in text:gmatch "\n| `([^\n]*)" do
    local name = line:match "^%w+[.:]([%w_]+)%(" or line:match "^[%w_]+"
    listed[name] = true
    described[name] = described[name] or not line:find "|  |$"
  end
  return described, listed
end

-- The metatable of each kind of handle keeps its methods and its properties in these slots.
local METHODS, PROPERTIES = 4, 5

local function public_tables()
  local found = { clcore = { cl }, ["clcore.array"] = { A } }
  found["clcore.fft"], found["clcore.linalg"] = { A.fft }, { A.linalg }
  for _, name in ipairs { "device", "plot", table.unpack(support.MODULES) } do
    found["clcore." .. name] = { (require("clcore." .. name)) }
  end
  for _, value in pairs(debug.getregistry()) do
    local kind = type(value) == "table" and tostring(rawget(value, "__name")):match "^clcore (%a+)"
    if kind and value[METHODS] then
      value.__index(nil, "unknown") -- the driver's properties are added when a name is missed
      found["clcore." .. kind:gsub("^.", string.upper)] = { value[METHODS], value[PROPERTIES] }
    end
  end
  table.insert(found["clcore.Kernel"], { source = true }) -- only a kernel in Lua has it
  found["clcore.Task"] = { debug.getmetatable(cl.run(cl.spawn, function() end)).__index }
  return found
end

describe("the API reference", function()
  it("is what the annotations give", function()
    local file <close> = assert(io.open "docs/reference.md")
    assert(
      file:read "a" == generated,
      "make it again, by the command at the top of scripts/reference.lua"
    )
  end)

  it("describes every public name, and no other", function()
    local common, methods, shared =
      section "clcore.Handle", section "clcore.Array", section "clcore.ArrayFunctions"
    local wrong, classes = {}, 0
    for class, tables in pairs(public_tables()) do
      local described, listed = section(class)
      for _, names in ipairs(tables) do
        for name in pairs(names) do
          -- Each method of arrays is also a function of the module.
          local of_arrays = class:lower() == "clcore.array" and (shared[name] or methods[name])
          local found = described[name] or common[name] or of_arrays
          if not found and not name:find "^__" then
            wrong[#wrong + 1] = class .. " lacks " .. name
          end
          listed[name] = nil
        end
      end
      for name in pairs(listed) do
        wrong[#wrong + 1] = class .. " has no " .. name
      end
      classes = classes + 1
    end
    table.sort(wrong)
    assert.equal("", table.concat(wrong, "\n"))
    assert.equal(28, classes)
  end)
end)
