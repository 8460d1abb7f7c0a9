-- Trees: nested tables, whose leaves are any other values. lua/array/tree.c walks them.
local _, internal = ...

local build, is_array, leaves_of, parts =
  internal.build, internal.is_array, internal.leaves, internal.parts

---A tree without its arrays.
---@class (private) clcore.Outline
---@field branches table? Unless it is only a leaf.
---@field count integer Of its leaves.
---@field [integer] any Its leaves, with REAL or COMPLEX for each array.

local M = {}

local REAL, COMPLEX = {}, {}

---@param i integer
---@param list any[]?
---@param ... any[]
---@return any ... what each list has there
local function items_at(i, list, ...)
  if list then return list[i], items_at(i, ...) end
end

---@param fn function
---@param count integer
---@param branches table
---@param leaves any[]
---@param ... any[] those of the other trees
---@return any
local function map(fn, count, branches, leaves, ...)
  local second, third = ...
  for i = 1, count do
    if third then
      leaves[i] = fn(leaves[i], items_at(i, ...))
    elseif second then
      leaves[i] = fn(leaves[i], second[i])
    else
      leaves[i] = fn(leaves[i])
    end
  end
  return build(branches, leaves)
end

---A copy of the first tree, with `fn` of each leaf and of what the others have in its place.
---@param name string for errors
---@param fn function
---@param first any
---@param ... any
---@return any
function M.map(name, fn, first, ...)
  if type(first) ~= "table" then return (fn(first, ...)) end
  return map(fn, leaves_of(name, first, ...))
end

---The real arrays in a tree, of which a complex one has two, and its outline.
---@param name string
---@param tree any
---@return clcore.Array[] arrays, clcore.Outline outline
function M.flatten(name, tree)
  local arrays, count, branches = {}, 1, nil
  local outline
  if type(tree) == "table" then
    count, branches, outline = leaves_of(name, tree)
  else
    outline = { tree }
  end
  for i = 1, count do
    local leaf = outline[i]
    if type(leaf) == "userdata" and is_array(leaf) then
      local real, imaginary = parts(leaf)
      arrays[#arrays + 1] = real or leaf
      arrays[#arrays + 1] = imaginary
      outline[i] = real and COMPLEX or REAL
    end
  end
  outline.count, outline.branches = count, branches
  return arrays, outline
end

---@param outline clcore.Outline
---@return boolean
function M.has_complex(outline)
  for i = 1, outline.count do
    if rawequal(outline[i], COMPLEX) then return true end
  end
  return false
end

---The tree of an outline, with the arrays that `get` gives for each place. Where it gives none, the
---leaf is nil; but a complex array with one part has zeros for the other.
---@param outline clcore.Outline
---@param get fun(place: integer): clcore.Array?
---@return any
function M.rebuild(outline, get)
  local place, leaves = 0, {}
  for i = 1, outline.count do
    local leaf = outline[i]
    if rawequal(leaf, REAL) then
      place = place + 1
      leaf = get(place)
    elseif rawequal(leaf, COMPLEX) then
      local real, imaginary = get(place + 1), get(place + 2)
      local given = real or imaginary
      place = place + 2
      leaf = given and internal.join(real or given:zeros_like(), imaginary or given:zeros_like())
    end
    leaves[i] = leaf
  end
  if not outline.branches then return leaves[1] end
  return build(outline.branches, leaves)
end

return M
