-- Trees: nested tables, whose leaves are any other values.
local _, internal = ...

local format = string.format

local M = {}

local MOST_DEPTH = 100
local REAL, COMPLEX = {}, {} -- stand for the arrays of a tree

---A table that hides its metatable, as a kernel does, cannot be copied.
---@param value any
---@return boolean
local function is_branch(value)
  if type(value) ~= "table" or rawequal(value, REAL) or rawequal(value, COMPLEX) then
    return false
  end
  return rawget(internal.metatable(value) or REAL, "__metatable") == nil
end

---@param a any
---@param b any
---@return boolean
local function is_before(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" then return a < b end
  return tostring(a) < tostring(b)
end

---In one order on every run, so that the kernels are the same.
---@param branch table
---@return any[]
local function keys_of(branch)
  local keys, count, is_list, has_only_names = {}, 0, true, true
  for key in next, branch do
    count = count + 1
    keys[count], is_list = key, is_list and key == count
    has_only_names = has_only_names and type(key) == "string"
  end
  if not is_list then table.sort(keys, not has_only_names and is_before or nil) end
  return keys
end

---@param key any
---@param ... table
---@return any ... what each has there
local function items_at(key, ...)
  if ... then return rawget(..., key), items_at(key, select(2, ...)) end
end

---@param name string
---@param fn function
---@param path any[] the keys that lead here
---@param first any
---@param ... any the other trees
---@return any
local function map(name, fn, path, first, ...)
  if not is_branch(first) then return (fn(first, ...)) end
  if #path == MOST_DEPTH then
    internal.fail(name, "a table holds itself, or is nested too deeply")
  end
  local keys, result, depth = keys_of(first), {}, #path + 1
  for i = 1, select("#", ...) do
    local other, count = select(i, ...), 0
    for key in next, is_branch(other) and other or REAL do
      count = count + (rawget(first, key) ~= nil and 1 or math.huge)
    end
    if not is_branch(other) or count ~= #keys then
      local place = ""
      for _, key in ipairs(path) do
        place = format(type(key) == "string" and "%s.%s" or "%s[%s]", place, tostring(key))
      end
      internal.fail(
        name,
        format("the trees differ in structure%s%s", path[1] and " at " or "", place)
      )
    end
  end
  for i = 1, #keys do
    local key = keys[i]
    path[depth] = key
    result[key] = map(name, fn, path, rawget(first, key), items_at(key, ...))
  end
  path[depth] = nil
  return setmetatable(result, internal.metatable(first))
end

---A copy of the first tree, with `fn` of each leaf and of what the others have in its place.
---@param name string for errors
---@param fn function
---@param ... any
---@return any
function M.map(name, fn, ...) return map(name, fn, {}, ...) end

---The real arrays in a tree, of which a complex one has two, and a tree with their places.
---@param name string
---@param tree any
---@return clcore.Array[] arrays, any outline
function M.flatten(name, tree)
  local arrays = {}
  return arrays,
    M.map(name, function(leaf)
      if not internal.is_array(leaf) then return leaf end
      local real, imaginary = internal.parts(leaf)
      arrays[#arrays + 1] = real or leaf
      arrays[#arrays + 1] = imaginary
      return real and COMPLEX or REAL
    end, tree)
end

---@param outline any
---@return boolean
function M.has_complex(outline)
  local found = false
  M.map("", function(leaf) found = found or rawequal(leaf, COMPLEX) end, outline)
  return found
end

---The tree of an outline, with copies of the arrays that `get` gives for each place. Where it gives
---none, the leaf is nil; but a complex array with one part has zeros for the other.
---@param outline any
---@param get fun(place: integer): clcore.Array?
---@return any
function M.rebuild(outline, get)
  local place = 0
  return M.map("", function(leaf)
    if not rawequal(leaf, REAL) and not rawequal(leaf, COMPLEX) then return leaf end
    place = place + 1
    local real = get(place)
    if leaf == REAL then return real and real:copy() end
    place = place + 1
    local imaginary = get(place)
    local given = real or imaginary
    return given and internal.join(real or given:zeros_like(), imaginary or given:zeros_like())
  end, outline)
end

return M
