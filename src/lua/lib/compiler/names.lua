-- The functions that the compiler knows by name: those of Lua's libraries, as "math.sin", and those
-- of clcore.device, as "device.barrier".
local _, internal = ...

local M = {}

local LIBRARIES = { "_G", "coroutine", "debug", "io", "math", "os", "string", "table", "utf8" }

---@type table<function, string>
local names = {}

-- A function that the script has put there is compiled like any other.
for _, library in ipairs(LIBRARIES) do
  local functions = rawget(internal.loaded, library)
  for key, fn in next, type(functions) == "table" and functions or {} do
    local own = math[key] or table[key] or string[key]
    if
      type(fn) == "function"
      and type(key) == "string"
      and not internal.dump(fn)
      and (not names[fn] or own)
    then
      names[fn] = library == "_G" and key or library .. "." .. key
    end
  end
end
for library, functions in next, { math = math, string = string, table = table } do
  for key, fn in next, functions do
    if type(fn) == "function" and not names[fn] and not internal.dump(fn) then
      names[fn] = library .. "." .. key
    end
  end
end

---@param fn function
---@param name string
function M.add(fn, name) names[fn] = name end

---@param fn any
---@return string?
function M.of(fn)
  local device = internal.metatable(rawget(internal.loaded, "clcore.device"))
  return names[fn] or device and device.names[fn]
end

return M
