-- The script's values, as the compiler sees them. Each that it looks at becomes a node of
-- guards.lua.
local use, internal = ...

local errors, guards, ir, values = use "errors", use "guards", use "ir", use "values"
local names, views = use "names", use "views"
local constant, format, math_type = ir.constant, string.format, math.type

---The nodes of one function, which last from one start of compiling to the next.
---@class (private) clcore.Captures
---@field nodes clcore.Node[]
---@field found any[] The value of each; at 0, the arguments.
---@field children table<string, table<any, clcore.Node>>
---@field seen table<any, clcore.Node> The first node of each table and function.

local M = {}

local MOST_CLASSES = 64
local LIMITS = { pi = true, huge = true, maxinteger = true, mininteger = true }

---@param value any
---@return any
local function itself(value) return value end

---@type table<string, fun(source: any, key: any, found: any[]): any>
local READS = {
  field = rawget,
  upvalue = internal.upvalue,
  metatable = internal.metatable,
  length = rawlen,
  axis = internal.length,
  id = guards.id,
  itself = itself,
  is_same = function(value, place, found) return rawequal(value, found[place]) end,
  by_key = function(source, place, found) return rawget(source, found[place]) end,
  as_column = function(value) return { value, n = 1 } end,
  fields = guards.fields,
  items = guards.items,
  are_the_same = guards.are_the_same,
  first_row = function(rows)
    local first = guards.first_row(rows)
    if not rawequal(first, guards.NOTHING) then return first end
  end,
  of_class = function(rows, class)
    local kept = { n = rows.n }
    for i = 1, rows.n do
      kept[i] = rows[i] ~= nil and guards.row_class(rows[i], i) == class and rows[i] or nil
    end
    return kept
  end,
  tags = function(rows, numbers)
    local tags = { n = rows.n }
    for i = 1, rows.n do
      tags[i] = rows[i] ~= nil and numbers[guards.row_class(rows[i], i)] or 0
    end
    return tags
  end,
  keys = function(source)
    local keys = {}
    for key in next, source do
      keys[#keys + 1] = key
    end
    return keys
  end,
}
for _, name in ipairs { "upvalue", "metatable", "length", "id" } do
  READS[name .. "s"] = guards.of_rows(READS[name])
end

---@param c clcore.Compilation
---@param parent clcore.Node? nil for the arguments
---@param how string
---@param key any
---@return clcore.Node, any value
local function child(c, parent, how, key)
  local captures, from = c.captures, parent and parent.place or 0
  local siblings = captures.children[how .. from] or {}
  captures.children[how .. from], key = siblings, key == nil and 0 or key
  if not siblings[key] then
    local node =
      { place = #captures.nodes + 1, from = from, how = how, read = READS[how], key = key }
    captures.nodes[node.place], siblings[key] = node, node
    captures.found[node.place] = node.read(captures.found[from], key, captures.found)
  end
  return siblings[key], captures.found[siblings[key].place]
end

---Makes the compiled code depend on the class of a node's value, and gives that.
---@param c clcore.Compilation
---@param node clcore.Node
---@param class_of fun(value: any): any
---@return any
local function guard(c, node, class_of)
  node.class_of, node.class = class_of, class_of(c.captures.found[node.place])
  return node.class
end

---Tells 1 from 1.0 and 0.0 from -0.0, and finds NaN equal to itself.
---@param value any
---@return any
local function exactly(value)
  return math_type(value) == "float" and format("%a", value) or math_type(value) and value
end

---@param c clcore.Compilation
---@param node clcore.Node
---@param name string?
---@return clcore.Value
local function number(c, node, name)
  node.may_fix = true
  local kind = guard(c, node, node.is_fixed and exactly or math_type)
  if node.is_fixed then return constant(c.captures.found[node.place]) end
  return ir.input(
    c,
    node,
    { type = kind == "integer" and "int" or "float", node = node, name = name }
  )
end

---@param c clcore.Compilation
---@param node clcore.Node
---@param name string?
---@return clcore.Value
local function view(c, node, name)
  local element, rank, is_weak = internal.layout(c.captures.found[node.place])
  guard(c, node, function(value)
    local its_element, its_rank, its_weakness = internal.layout(value)
    return its_element == element and its_rank == rank and its_weakness == is_weak
  end)
  local lengths = {}
  for axis = 1, rank or 1 do
    lengths[axis] = number(c, child(c, node, "axis", axis), (name or "array") .. "_length")
    lengths[axis].is_length = true
    lengths[axis].rows = axis > 1 and axis == rank and lengths[1] or nil
  end
  c.views[node] = c.views[node]
    or views.new(
      c,
      { space = "global", node = node, name = name, is_weak = is_weak },
      element,
      lengths
    )
  -- An array of no axes is a number, unless a kernel may write to it.
  return c.is_kernel and not is_weak and c.views[node] or views.read(c, c.views[node])
end

---@param c clcore.Compilation
---@param node clcore.Node not a column
---@param name string? of the variable that has it
---@return clcore.Value
local function value_of(c, node, name)
  local value, seen = c.captures.found[node.place], c.captures.seen
  local kind = type(value)
  if kind == "number" then return number(c, node, name) end
  if kind == "userdata" and internal.layout(value) then return view(c, node, name) end
  if
    kind == "nil"
    or kind == "boolean"
    or kind == "string"
    or kind == "function" and names.of(value)
  then
    return constant(guard(c, node, itself))
  end
  if seen[value] and seen[value] ~= node then
    guard(c, child(c, node, "is_same", seen[value].place), itself)
    return { kind = "captured", type = kind, node = seen[value] }
  end
  seen[value], node.proto, node.name = node, guards.prototype(value), node.name or name
  guard(
    c,
    node,
    node.proto and guards.prototype
      or function(each)
        return not (guards.prototype(each) or names.of(each) or internal.layout(each))
          and type(each)
      end
  )
  if kind == "table" then node.class_of = type end
  return { kind = "captured", type = kind, node = node }
end

---The node whose rows a column has.
---@param c clcore.Compilation
---@param column clcore.Node
---@return clcore.Node
local function list_of(c, column)
  local nodes = c.captures.nodes
  while column.how ~= "items" and column.how ~= "as_column" do
    -- A field of the items is a span, of which there is one for each of their tables.
    column = nodes[column.how == "field" and nodes[column.from].from or column.from]
  end
  return column
end

---Reads the column's copy in the call's data. That has a record for each row of a list, so one
---address serves for all its columns.
---@param c clcore.Compilation
---@param column clcore.Node
---@param type "int"|"float"
---@param row clcore.Value from 0
---@return clcore.Value
local function load(c, column, type, row)
  local node, list = child(c, column, "itself", type), list_of(c, column)
  if not node.list then
    local size = type == "float" and c.real == "float" and 4 or 8
    node.list, node.offset = list, ((list.bytes or 0) + size - 1) // size * size
    list.bytes = node.offset + size
    list.words = list.bytes <= 8 and 1 or (list.bytes + 15) // 16 * 2
  end
  local start = ir.input(c, "start" .. list.place, { type = "int", list = list, name = "start" })
  return ir.add(
    c,
    { op = "load", type = type, memory = c.data, column = node, is_unknown = true, row, start }
  )
end

---@param c clcore.Compilation
---@param column clcore.Node
---@param row clcore.Value
---@return clcore.Value? nil if the column is empty
local function row_of(c, column, row)
  local rows = c.captures.found[column.place]
  local classes, firsts = guards.classes(rows)
  if #classes > MOST_CLASSES then
    errors.refuse(
      c,
      format(
        "a list that is indexed by a computed number may have at most %d kinds of item",
        MOST_CLASSES
      ),
      true
    )
  end
  column.numbers = column.numbers or {}
  local numbers, options = column.numbers, {}
  for i, class in ipairs(classes) do
    local first = rows[firsts[class]]
    numbers[class] = i - 1
    if class == "integer" or class == "float" then
      options[i - 1] = load(c, column, class == "float" and "float" or "int", row)
    elseif class == "boolean" then
      options[i - 1] = ir.pure(c, "eq", "bool", load(c, column, "int", row), ir.ONE)
    elseif class == "nil" or type(first) == "string" or type(class) == "function" then
      options[i - 1] = class == "nil" and ir.NIL or constant(first)
    elseif math_type(class) and class < 0 then
      options[i - 1] = value_of(c, (child(c, column, "field", -class)))
    else
      local node = classes[2] and child(c, column, "of_class", class) or column
      node.is_column, node.proto = true, guards.prototype(first)
      options[i - 1] = { kind = "captured", type = type(first), node = node, index = row }
    end
  end
  numbers.integer = numbers.integer or numbers.float
  local count, has_floats = #classes, numbers.float ~= nil
  column.class = true
  column.class_of = guards.class_test(numbers, count, has_floats)
  if count < 2 then return options[0] end
  return values.choose(c, load(c, child(c, column, "tags", numbers), "int", row), options, count)
end

---The same, but one value if all the rows have it.
---@param c clcore.Compilation
---@param column clcore.Node
---@param row clcore.Value
---@param is_fixed boolean?
---@return clcore.Value
local function common_row(c, column, row, is_fixed)
  local test, are_the_same = child(c, column, "are_the_same")
  if not are_the_same then
    return row_of(c, column, row) --[[@as clcore.Value]]
  end
  guard(c, test, itself)
  local node = child(c, column, "first_row")
  node.is_fixed = node.is_fixed or is_fixed
  return value_of(c, node)
end

---@param c clcore.Compilation
---@param source clcore.Value
---@param how "field"|"upvalue"|"metatable"|"length"|"id"|"by_key"
---@param key any
---@param name string?
---@return clcore.Value
function M.read(c, source, how, key, name)
  if not source.index then
    local node, value = child(c, source.node, how, key)
    node.is_fixed = node.is_fixed or LIMITS[key] and rawequal(value, math[key])
    return value_of(c, node, name)
  end
  local column, rows = child(c, source.node, how .. "s", key)
  local may_differ = how == "field"
    or how == "id"
    or how == "upvalue" and math_type(guards.first_row(rows))
  return (may_differ and row_of or common_row)(c, column, source.index) --[[@as clcore.Value]]
end

---@param c clcore.Compilation
---@param place integer
---@param name string?
---@return clcore.Value
function M.argument(c, place, name) return value_of(c, child(c, nil, "field", place), name) end

---A table's item for a key that is known only when the kernel runs.
---@param c clcore.Compilation
---@param source clcore.Value
---@param key clcore.Value
---@return clcore.Value? item nil if there are none; any other where the key is outside the span
---@return clcore.Value first, clcore.Value last, clcore.Value is_inside
function M.item(c, source, key)
  local items, rows =
    child(c, source.index and source.node or child(c, source.node, "as_column"), "items")
  if not rows then
    errors.refuse(
      c,
      "a table whose keys are sparse or not whole cannot be indexed by a computed number",
      true
    )
  end
  local row = source.index or ir.ZERO
  local first = common_row(c, child(c, items, "field", "firsts"), row, true)
  local last = common_row(c, child(c, items, "field", "lasts"), row)
  local start = source.index and row_of(c, child(c, items, "field", "starts"), row) or ir.ZERO
  local is_inside = ir.pure(c, "inside", "bool", key, first, last)
  local place = ir.pure(c, "add", "int", start, ir.pure(c, "sub", "int", key, first))
  return row_of(c, items, ir.pure(c, "select", "int", is_inside, place, ir.ZERO)),
    first,
    last,
    is_inside
end

---A value's words in an error, such as "a released array".
---@param c clcore.Compilation
---@param value clcore.Value
---@return string
function M.describe(c, value) return internal.describe(c.captures.found[value.node.place]) end

---Whether two tables or functions are one.
---@param c clcore.Compilation
---@param a clcore.Value
---@param b clcore.Value
---@return clcore.Value
function M.are_same(c, a, b)
  if a.node == b.node and a.index == b.index then return ir.TRUE end
  if a.index or b.index then
    return ir.pure(c, "eq", "bool", M.read(c, a, "id"), M.read(c, b, "id"))
  end
  if a.node.place < b.node.place then
    a, b = b, a
  end
  return constant(guard(c, child(c, a.node, "is_same", b.node.place), itself))
end

---A table's keys, in the order of `next`.
---@param c clcore.Compilation
---@param source clcore.Value
---@return any[]
function M.keys(c, source)
  if source.index then
    errors.refuse(c, "the table of pairs must be known when the function is compiled", true)
  end
  local node, keys = child(c, source.node, "keys")
  guard(c, node, function(others)
    for i = 1, math.max(#keys, #others) do
      if not rawequal(keys[i], others[i]) then return false end
    end
    return true
  end)
  return keys
end

return M
