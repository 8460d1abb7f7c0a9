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

---@param name string
---@param fn function
---@param trees { n: integer }
---@param path any[] the keys that lead here
---@return any
local function map(name, fn, trees, path)
  local first, keys, result = trees[1], {}, {}
  if not is_branch(first) then return (fn(table.unpack(trees, 1, trees.n))) end
  if #path == MOST_DEPTH then
    internal.fail(name, "a table holds itself, or is nested too deeply")
  end
  for key in next, first do
    keys[#keys + 1] = key
  end
  -- In one order on every run, so that the kernels are the same.
  table.sort(keys, is_before)
  for i = 2, trees.n do
    local other, count = trees[i], 0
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
  for _, key in ipairs(keys) do
    local items = { n = trees.n }
    for i = 1, trees.n do
      items[i] = rawget(trees[i], key)
    end
    path[#path + 1] = key
    result[key] = map(name, fn, items, path)
    path[#path] = nil
  end
  return setmetatable(result, internal.metatable(first))
end

---A copy of the first tree, with `fn` of each leaf and of what the others have in its place.
---@param name string for errors
---@param fn function
---@param ... any
---@return any
function M.map(name, fn, ...) return map(name, fn, table.pack(...), {}) end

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
