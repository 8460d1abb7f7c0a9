-- The list part of a table that the function has made. Its items are values in registers, until a
-- computed index needs them in private memory. They are then one instruction of the type "list",
-- with `first`, `count` and the `item` type, which `set` changes in place.
local use = ...

local errors, ir, state, values = use "errors", use "ir", use "state", use "values"
local LIST, math_type = state.LIST, math.type

local M = {}

---The least and the greatest integer key of a table, or 1 and 0.
---@param c clcore.Compilation
---@param ref clcore.Value
---@return integer, integer
function M.bounds(c, ref)
  local contents, first, last = c.state.heap[ref], nil, nil
  local list = M.memory(c, ref)
  if list then return list.first, list.first + list.count - 1 end
  for _, key in ipairs(contents.keys) do
    if math_type(key) == "integer" and contents.fields[key].type ~= "nil" then
      first, last = math.min(first or key, key), math.max(last or key, key)
    end
  end
  return first or 1, last or 0
end

---@param c clcore.Compilation
---@param ref clcore.Value
---@return clcore.Value?
function M.memory(c, ref)
  local list = c.state.heap[ref].fields[LIST]
  return list and list.type == "list" and list or nil
end

---The type that all the items could have in memory, if there is one and there is no hole.
---@param c clcore.Compilation
---@param ref clcore.Value
---@return string?
function M.item_type(c, ref)
  local list, fields, found = M.memory(c, ref), c.state.heap[ref].fields, nil
  if list then return list.item end
  local first, last = M.bounds(c, ref)
  for key = first, last do
    local item = fields[key]
    if not item or not values.is_scalar(item) then return nil end
    found = M.common_type(found or item.type, item.type)
    if not found then return nil end
  end
  return found
end

---@param a string?
---@param b string?
---@return string?
function M.common_type(a, b)
  if a == b then return a end
  return (a == "int" or a == "float") and (b == "int" or b == "float") and "float" or nil
end

---Puts the items in memory, as a type that they all fit.
---@param c clcore.Compilation
---@param ref clcore.Value
---@param item string
---@return clcore.Value
function M.spill(c, ref, item)
  local old = M.memory(c, ref)
  if old and old.item == item then return old end
  local first, last = M.bounds(c, ref)
  local list = {
    op = old and "convert_list" or "list",
    type = "list",
    item = item,
    first = first,
    count = last - first + 1,
    old,
  }
  for key = first, old and first - 1 or last do
    local value = state.get(c, ref, key)
    list[#list + 1] = item == "float" and ir.to_float(c, value) or value
    state.set(c, ref, key, ir.NIL)
  end
  list.is_unknown = true
  state.set(c, ref, LIST, ir.add(c, list))
  return list
end

---@param c clcore.Compilation
---@param list clcore.Value
---@param place clcore.Value from 0, and inside it
---@return clcore.Value
function M.load(c, list, place)
  return ir.add(c, { op = "get", type = list.item, is_unknown = true, list, place })
end

---@param c clcore.Compilation
---@param list clcore.Value
---@param place clcore.Value
---@param value clcore.Value
function M.store(c, list, place, value)
  ir.add(c, {
    op = "set",
    has_effect = true,
    list,
    place,
    list.item == "float" and ir.to_float(c, value) or value,
  })
end

---A value as another one and a constant that is added to it.
---@param value clcore.Value
---@return clcore.Value, integer
local function split(value)
  if (value.op ~= "add" and value.op ~= "sub") or value[2].kind ~= "const" then return value, 0 end
  local base, offset = split(value[1])
  return base, value.op == "add" and offset + value[2].value or offset - value[2].value
end

---While a loop fills a list, that has room for all its items, and ends at the loop's index and an
---offset. This gives those two, and how far a key is past the end, if that is known.
---@param c clcore.Compilation
---@param ref clcore.Value
---@param key clcore.Value?
---@return clcore.Value? index, integer offset, integer? distance
function M.filling(c, ref, key)
  local index, offset = state.get(c, ref, state.FILLER), state.get(c, ref, state.FILLED)
  if index.type == "nil" then return nil, 0 end
  if offset.kind ~= "const" then M.refuse_filling(c) end
  local base, added = split(key or ir.NIL)
  return index, offset.value, base == index and added - offset.value or nil
end

---Gives up filling lists in a rolled loop.
---@param c clcore.Compilation
function M.refuse_filling(c)
  errors.refuse(
    c,
    "a loop adds to a table, whose size must be known when the function is compiled",
    true
  )
end

---Makes room in memory for more items.
---@param c clcore.Compilation
---@param ref clcore.Value
---@param item string
---@param first integer
---@param last integer
function M.reserve(c, ref, item, first, last)
  M.unspill(c, ref)
  for key = first, last do
    if state.get(c, ref, key).type == "nil" then
      state.set(c, ref, key, { kind = "const", type = item, is_undefined = true } --[[@as any]])
    end
  end
  M.spill(c, ref, item)
end

---Brings the items back into registers, if they are in memory.
---@param c clcore.Compilation
---@param ref clcore.Value
function M.unspill(c, ref)
  local list = M.memory(c, ref)
  if not list then return end
  if M.filling(c, ref) then M.refuse_filling(c) end
  for place = 0, list.count - 1 do
    state.set(c, ref, list.first + place, M.load(c, list, ir.constant(place)))
  end
  state.set(c, ref, LIST, ir.NIL)
end

return M
