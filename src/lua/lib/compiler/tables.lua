-- Tables, with no regard to metatables. No value here but an item is a union, and nothing branches.
local use = ...

local captured, errors, ir, lists = use "captured", use "errors", use "ir", use "lists"
local numbers, state, values = use "numbers", use "state", use "values"
local constant, math_type, pure = ir.constant, math.type, ir.pure

local M = {}

-- Up to the first, items are picked by comparisons. More numbers than that go to private memory.
local FEW_ITEMS, MOST_PICKED = 4, 64

---A nil that says why it is one, if it is used.
---@param key clcore.Value
---@param first clcore.Value
---@param last clcore.Value
---@return clcore.Value
local function outside(key, first, last)
  return {
    kind = "const",
    type = "nil",
    missing = { ": index ", key, " is outside ", first, " to ", last },
  }
end

---@param c clcore.Compilation
---@param key clcore.Value
---@return any
local function constant_key(c, key)
  if key.kind ~= "const" then
    errors.refuse(c, "a key must be a number, a boolean or a constant string")
  end
  return math_type(key.value) == "float" and math.tointeger(key.value) or key.value
end

---@param c clcore.Compilation
---@param source clcore.Value
---@param key any
---@return clcore.Value
function M.field(c, source, key)
  if key == nil or key ~= key then return ir.NIL end
  if source.kind == "const" then return constant(source.value[key]) end
  local list = source.kind == "ref" and math_type(key) == "integer" and lists.memory(c, source)
  local value
  if list and lists.filling(c, source) then
    return M.get(c, source, ir.add(c, { op = "add", type = "int", constant(key), ir.ZERO }))
  elseif list and key >= list.first and key < list.first + list.count then
    return lists.load(c, list, constant(key - list.first))
  elseif source.kind == "ref" then
    value = state.get(c, source, key)
  else
    value = captured.read(c, source, "field", key, type(key) == "string" and key or nil)
  end
  if value.type ~= "nil" or math_type(key) ~= "integer" then return value end
  local last = source.kind == "ref" and constant((select(2, lists.bounds(c, source))))
    or captured.read(c, source, "length")
  return {
    kind = "const",
    type = "nil",
    missing = { ": index ", constant(key), " is not in a table of length ", last },
  }
end

---@param c clcore.Compilation
---@param count integer
local function check_pickable(c, count)
  if count <= MOST_PICKED then return end
  local text =
    "a table of more than %d items that are not all numbers cannot be indexed by a computed number"
  errors.refuse(c, string.format(text, MOST_PICKED), true)
end

---The type for a table's items in private memory, if that is the better place for them.
---@param c clcore.Compilation
---@param ref clcore.Value
---@param count number
---@return string?
local function type_in_memory(c, ref, count)
  return (count > FEW_ITEMS or lists.memory(c, ref)) and lists.item_type(c, ref) or nil
end

---@param c clcore.Compilation
---@param ref clcore.Value
---@param key clcore.Value an integer
---@return clcore.Value?, clcore.Value, clcore.Value, clcore.Value as captured.item
local function own_item(c, ref, key)
  local first, last = lists.bounds(c, ref)
  local count, item = last + 1.0 - first, nil
  local least, most = numbers.span(key)
  local index, offset, distance = lists.filling(c, ref, key)
  local limit = constant(last)
  if index and not (distance and distance <= 0) then
    limit, least = pure(c, "add", "int", index, constant(offset)), nil
  end
  local is_inside = least and least >= first and most <= last and ir.TRUE
    or pure(c, "inside", "bool", key, constant(first), limit)
  local place =
    pure(c, "select", "int", is_inside, pure(c, "sub", "int", key, constant(first)), ir.ZERO)
  local type = type_in_memory(c, ref, count)
  if type then
    item = lists.load(c, lists.spill(c, ref, type), place)
  elseif count > 0 then
    check_pickable(c, count)
    local items = {}
    for each = first, last do
      items[each - first] = state.get(c, ref, each)
    end
    item = values.choose(c, place, items, last + 1 - first)
  end
  return item, constant(first), limit, is_inside
end

---@param c clcore.Compilation
---@param source clcore.Value
---@param key clcore.Value
---@return clcore.Value
function M.get(c, source, key)
  if source.kind == "captured" and key.kind == "ref" then return ir.NIL end
  if
    source.kind == "captured"
    and key.kind == "captured"
    and not source.index
    and not key.index
  then
    return captured.read(c, source, "by_key", key.node.place)
  end
  if key.kind ~= "instr" then return M.field(c, source, constant_key(c, key)) end
  if key.type == "bool" then
    return values.select(c, key, M.field(c, source, true), M.field(c, source, false))
  end
  local index, is_whole = key, ir.TRUE
  if key.type == "float" then
    for _, each in ipairs(source.kind == "ref" and c.state.heap[source].keys or {}) do
      if math_type(each) == "float" then errors.constant(c, key, "a key that may not be whole") end
    end
    index = pure(c, "saturate", "int", key)
    is_whole = pure(c, "eq", "bool", index, key)
  end
  local item, first, last, is_inside = (source.kind == "ref" and own_item or captured.item)(
    c,
    source,
    index
  )
  local absent = outside(key, first, last)
  return item and values.select(c, pure(c, "and", "bool", is_whole, is_inside), item, absent)
    or absent
end

---@param c clcore.Compilation
---@param ref clcore.Value
---@param key clcore.Value an integer
---@param value clcore.Value
local function set_item(c, ref, key, value)
  local first, last = lists.bounds(c, ref)
  local least, most = numbers.span(key, c.captures.found)
  local index, offset, distance = lists.filling(c, ref, key)
  if index and not (distance and distance <= 1) then lists.refuse_filling(c) end
  if distance == 1 then state.set(c, ref, state.FILLED, constant(offset + 1)) end
  if last < first or least and (least < first or most > last) then
    errors.constant(c, key, "the size of a table")
  end
  local message = {
    "index ",
    key,
    " is outside ",
    constant(first),
    " to ",
    constant(last),
    ", and the table cannot grow here",
    errors.variable(c, 1),
  }
  errors.check(c, pure(c, "inside", "bool", key, constant(first), constant(last)), message)
  local type = values.is_scalar(value)
    and lists.common_type(type_in_memory(c, ref, last + 1.0 - first), value.type)
  if type then
    return lists.store(
      c,
      lists.spill(c, ref, type),
      pure(c, "sub", "int", key, constant(first)),
      value
    )
  end
  check_pickable(c, last + 1.0 - first)
  lists.unspill(c, ref)
  for each = first, last do
    state.set(
      c,
      ref,
      each,
      values.select(c, ir.equals(c, key, each), value, state.get(c, ref, each))
    )
  end
end

---@param c clcore.Compilation
---@param ref clcore.Value
---@param key clcore.Value
---@param value clcore.Value
function M.set(c, ref, key, value)
  if ref.kind ~= "ref" then
    local name = ref.node and ref.node.name
    errors.refuse(
      c,
      "a function may assign only into tables that it has made"
        .. (name and ", and not into '" .. name .. "'" or errors.variable(c, 1))
    )
  elseif state.get(c, ref, state.COPY).type ~= "nil" then
    errors.refuse(
      c,
      "an element cannot be changed after its buffer has had a whole one assigned"
        .. errors.variable(c, 1)
    )
  elseif key.kind == "instr" and key.type ~= "bool" then
    return set_item(
      c,
      ref,
      numbers.to_integer(c, key, { "the index ", key, " is not a whole number" }),
      value
    )
  elseif key.kind == "instr" then
    state.set(c, ref, true, values.select(c, key, value, state.get(c, ref, true)))
    return state.set(c, ref, false, values.select(c, key, state.get(c, ref, false), value))
  end
  local place, list = constant_key(c, key), lists.memory(c, ref)
  if place == nil or place ~= place then
    errors.fail(c, { place and "table index is NaN" or "table index is nil" })
  end
  if list and math_type(place) == "integer" then
    if lists.filling(c, ref) then lists.refuse_filling(c) end
    local type = place >= list.first
      and place < list.first + list.count
      and lists.common_type(list.item, value.type)
    if type then
      return lists.store(c, lists.spill(c, ref, type), constant(place - list.first), value)
    end
    lists.unspill(c, ref)
  end
  state.set(c, ref, place, value)
end

---@param c clcore.Compilation
---@param ref clcore.Value
---@param key integer
---@return boolean
local function has(c, ref, key)
  local is_present = values.map(c, state.get(c, ref, key), values.is_present)
  if is_present.kind == "const" then return is_present.value end
  return errors.constant(c, is_present, "the length of a table")
end

---@param c clcore.Compilation
---@param source clcore.Value
---@return clcore.Value
function M.length(c, source)
  if source.kind ~= "ref" then return captured.read(c, source, "length", nil, "length") end
  local list, index, offset = lists.memory(c, source), lists.filling(c, source)
  if index then return pure(c, "add", "int", index, constant(offset)) end
  if list then
    return constant(list.first <= 1 and math.max(list.first + list.count - 1, 0) or 0)
  end
  -- The search begins where the last one ended, so that appending takes a constant time.
  local length = source.length or 0
  while length > 0 and not has(c, source, length) do
    length = length - 1
  end
  while has(c, source, length + 1) do
    length = length + 1
  end
  source.length = length
  return constant(length)
end

---@param c clcore.Compilation
---@param value clcore.Value
---@return clcore.Value
function M.metatable(c, value)
  if value.kind == "ref" and value.type == "table" then return state.get(c, value, state.META) end
  if value.kind ~= "captured" or value.type == "function" then return ir.NIL end
  if value.type == "table" then return captured.read(c, value, "metatable") end
  local what = captured.describe(c, value)
  return errors.refuse(c, what .. " cannot be used on a device" .. errors.variable(c, 1))
end

---The list comes first, and then the other keys as they were added. Some may have the value nil.
---@param c clcore.Compilation
---@param ref clcore.Value
---@return any[]
local function own_keys(c, ref)
  lists.unspill(c, ref)
  local whole, others = {}, {}
  for _, key in ipairs(c.state.heap[ref].keys) do
    if type(key) ~= "table" then
      table.insert(math_type(key) == "integer" and key > 0 and whole or others, key)
    end
  end
  table.sort(whole)
  return table.move(others, 1, #others, #whole + 1, whole)
end

---@param c clcore.Compilation
---@param source clcore.Value
---@param key clcore.Value
---@return clcore.Value
function M.next_key(c, source, key)
  local keys = (source.kind == "ref" and own_keys or captured.keys)(c, source)
  local previous, place = errors.constant(c, key, "the key of next"), 0
  c.work = c.work + #keys // 16
  while previous ~= nil and not rawequal(keys[place], previous) do
    if place > #keys then errors.fail(c, { "invalid key to 'next'" }) end
    place = place + 1
  end
  local found = constant(keys[place + 1])
  if not (values.is_scalar(found) or found.type == "string" or found.type == "nil") then
    errors.refuse(c, "a key must be a number, a boolean or a constant string")
  end
  return found
end

return M
