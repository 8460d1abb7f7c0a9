-- The unknowns of a search. The script has them as a tree, and a method as one vector.
local A, internal, use = ...

local common, trees = use "common", use "gradients/tree"
local format = string.format

---@class (private) clcore.Unknowns
---@field name string Of the function that the script has called.
---@field model any The first tree, whose structure, shapes and types the others have.
---@field start clcore.Array That as a vector.
---@field eps number The rounding of the least exact of its leaves.

local M = {}

---@param value any
---@return boolean
local function is_list_of_numbers(value)
  local first = type(value) == "table" and rawget(value, 1)
  return type(first) == "number" or first and is_list_of_numbers(first) or false
end

---The leaves of a tree, in one vector of the type and the context of `near`.
---@param name string
---@param tree any
---@param near clcore.Array
---@return clcore.Array
function M.flatten(name, tree, near)
  local pieces = {}
  trees.map(name, function(leaf)
    local piece = internal.is_array(leaf) and leaf:astype(near.type) or common.constant(near, leaf)
    pieces[#pieces + 1] = piece:flatten()
  end, tree)
  return pieces[2] and A.concatenate(pieces) or pieces[1]
end

---A vector as the script's tree.
---@param self clcore.Unknowns
---@param vector clcore.Array
---@return any
function M.tree(self, vector)
  local used = 0
  return trees.map(self.name, function(leaf)
    local first = used + 1
    used = used + (type(leaf) == "number" and 1 or leaf.count)
    if type(leaf) == "number" then return vector[first] end
    return common.slice(vector, 1, { first, used }):reshape(leaf.shape):astype(leaf.type):copy()
  end, self.model)
end

---Raises if a gradient is being taken through the search, since it would be lost.
---@param name string
---@param a any
function M.check_constant(name, a)
  if not internal.is_differentiated(a) then return end
  internal.fail(name, "cannot be differentiated: give what it uses to stop_gradient")
end

---@param name string
---@param fn any
---@param x0 any
---@return clcore.Unknowns
function M.read(name, fn, x0)
  if type(fn) ~= "function" then
    internal.fail(name, "needs a function, got " .. internal.describe(fn))
  end
  local near, widest, eps, count = nil, "float", 0, 0
  local model = trees.map(name, function(leaf)
    if type(leaf) == "number" then
      widest, count = "double", count + 1
      return leaf
    end
    if not internal.is_array(leaf) or internal.is_complex(leaf) then
      local got = internal.is_array(leaf) and "complex numbers" or internal.describe(leaf)
      internal.fail(
        name,
        format("x0 must be a real array, a number or a table of those, got %s", got)
      )
    end
    M.check_constant(name, leaf)
    leaf = common.at_least_float(leaf)
    near, widest, count = near or leaf, common.promote(widest, leaf.type), count + leaf.count
    eps = math.max(eps, A.finfo(leaf).eps)
    return leaf
  end, is_list_of_numbers(x0) and A.array(x0) or x0)
  if count == 0 then internal.fail(name, "x0 has no unknowns") end
  near = near or A.zeros {}
  local start =
    M.flatten(name, model, common.zeros(near, {}, internal.has_double(near) and widest or "float"))
  return { name = name, model = model, start = start, eps = math.max(eps, A.finfo(start).eps) }
end

---Raises unless these options are absent, or not negative.
---@param name string
---@param options table<string, number>
function M.check_options(name, options)
  for key, value in next, options do
    if value < 0 or value ~= value then
      internal.fail(name, format("%s must not be negative, got %s", key, value))
    end
  end
end

return M
