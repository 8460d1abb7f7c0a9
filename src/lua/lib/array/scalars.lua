-- Arrays of no axes in the places of Lua numbers, which is what a differentiated function has.
local A, internal, use = ...

local common = use "common"

local P = {}

---Gathers what decides the type of a nested list, for `result_type`, and an array in it as `near`.
---@param list table
---@param found table
---@param depth integer
---@return table found
local function find_items(list, found, depth)
  for i = 1, depth <= internal.MAX_RANK and rawlen(list) or 0 do
    local item = rawget(list, i)
    local kind = math.type(item) and math.type(item) .. " number"
    if type(item) == "table" then
      find_items(item, found, depth + 1)
    elseif internal.is_array(item) then
      found.near, kind = found.near or item, item.type
      item = internal.is_weak(item) and common.FLOATS[kind] and 0.0 or kind
      kind = tostring(item)
    end
    if kind and not found[kind] then
      found[kind], found[#found + 1] = true, item
    end
  end
  return found
end

---@param value any
---@param placement clcore.ArrayOptions
---@return clcore.Array
local function stacked(value, placement)
  if internal.is_array(value) and value.ndim > 0 then
    internal.refuse "an element is an array: join arrays with stack"
  end
  if type(value) ~= "table" or not find_items(value, {}, 1).near then
    return A.array(value, placement)
  end
  local items = {}
  for i = 1, internal.list(value, "a list") do
    items[i] = stacked(rawget(value, i), placement)
  end
  return A.stack(items)
end

---@param options any a constructor's last argument
---@param name string
---@param near clcore.Array
---@return clcore.ArrayOptions
local function read_placement(options, name, near)
  if type(options) ~= "table" then return { type = options or name, context = near.context } end
  internal.options(options, "type context")
  return {
    type = rawget(options, "type") or name,
    context = rawget(options, "context") or near.context,
  }
end

---@param list table
---@param options any
---@return clcore.Array
function P.array_(list, options)
  local found = find_items(list, {}, 1)
  return stacked(list, read_placement(options, A.result_type(table.unpack(found)), found.near))
end

---The same for an operand, whose floats are at least of a type. A list with no array stays a list.
---@param list table
---@param name string
---@return any
function P.join_list(list, name)
  local found = find_items(list, {}, 1)
  if not found.near then return list end
  local own = A.result_type(table.unpack(found))
  own = common.FLOATS[own] and common.FLOATS[name] and common.promote(own, name) or own
  return stacked(list, { type = own, context = found.near.context })
end

---@param shape any
---@param value clcore.Array
---@param options any
---@return clcore.Array
function P.full_(shape, value, options)
  local name = (internal.is_weak(value) or common.is_whole(value)) and "float" or value.type
  return A.array(value, read_placement(options, name, value)):broadcast_to(shape):copy()
end

---@param a any
---@param b any
---@return boolean
function P.is_less(a, b) return A.lt(a, b):item() end

---@param a any
---@param b any
---@return boolean
function P.is_at_most(a, b) return A.le(a, b):item() end

return P
