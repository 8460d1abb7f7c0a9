-- What is read from the script's values at each call: arguments, upvalues, and all that they lead
-- to.
--
-- Compiling leaves a list of nodes, each of which reads one value from an earlier one. The compiled
-- code serves for as long as each value keeps its class. A number's class is its type, so numbers
-- may change freely. Where a table is indexed by a computed number, a node stands for a column: the
-- value for each of the table's items, which are its rows.
local use, internal = ...

local undump = use "bytecode"
local math_type, type = math.type, type

---@class (private) clcore.Node
---@field place integer In the list.
---@field from integer The place of the node that it reads from, or 0 for the arguments.
---@field how string The name of its `read`.
---@field read fun(source: any, key: any, found: any[]): any
---@field key any
---@field class_of? fun(value: any): any
---@field class any
---@field is_column boolean?
---@field may_fix boolean? It is a number, which may become a constant of the compiled code.
---@field is_fixed boolean?
---@field proto clcore.Prototype? Of a function.
---@field list clcore.Node? Of a column that the device reads: whose records it is in.
---@field offset integer? Its bytes from the start of each.
---@field words integer? Of such a list: the longs that a record takes.
---@field [string] any

---@class (private) clcore.Rows
---@field n integer
---@field class string|false|nil "integer" or "float", if it is known that all are numbers.
---@field [integer] any Nil for a row that does not apply, and NOTHING for the value nil.
---@field [string] any

local M = { NOTHING = {} }

local MOST_PROTOTYPES = 512
local NOTHING, WEAK = M.NOTHING, { __mode = "k" }

local by_function, by_bytecode, prototype_count = setmetatable({}, WEAK), {}, 0

---One prototype for all the closures of a function. Nil for any other value, such as a function of
---C.
---@param fn any
---@return clcore.Prototype?
function M.prototype(fn)
  if by_function[fn] or type(fn) ~= "function" then return by_function[fn] end
  local text = internal.dump(fn)
  if text and not by_bytecode[text] then
    if prototype_count == MOST_PROTOTYPES then
      by_bytecode, prototype_count = {}, 0
    end
    by_bytecode[text], prototype_count = undump(text), prototype_count + 1
  end
  by_function[fn] = by_bytecode[text]
  return by_bytecode[text]
end

local ids, id_count = setmetatable({}, WEAK), 0

---A number that no other table or function has.
---@param object any
---@return integer
function M.id(object)
  if not ids[object] then
    ids[object], id_count = id_count + 1, id_count + 1
  end
  return ids[object]
end

---The values of some nodes, or nil if one has changed its class.
---@param nodes clcore.Node[]
---@param arguments any[]
---@return any[]?
function M.match(nodes, arguments)
  local found = { [0] = arguments }
  for i = 1, #nodes do
    local node = nodes[i]
    local value, class_of = node.read(found[node.from], node.key, found), node.class_of
    if class_of and class_of(value) ~= node.class then return nil end
    found[i] = value
  end
  return found
end

---Applies a function to each row.
---@param read fun(row: any, key: any): any
---@return fun(rows: clcore.Rows, key: any): clcore.Rows
function M.of_rows(read)
  return function(rows, key)
    local results = { n = rows.n }
    for i = 1, rows.n do
      local value = rows[i]
      if value ~= nil then value = read(value, key) end
      results[i] = value == nil and rows[i] ~= nil and NOTHING or value
    end
    return results
  end
end

---One field of each row.
---@param rows clcore.Rows
---@param key any
---@return clcore.Rows
function M.fields(rows, key)
  local fields, class = internal.read_fields(rows, rows.n, key, NOTHING)
  fields.n, fields.class = rows.n, class
  return fields
end

---What the compiler must know of a row. Tables are alike if their metatable is, and no two arrays
---are.
---@param value any
---@param row integer
---@return any
function M.row_class(value, row)
  local kind = math_type(value) or type(value)
  if kind == "string" then return "=" .. value end
  if kind == "function" then return M.prototype(value) or value end
  if kind == "userdata" or kind == "thread" then return -row end
  if kind ~= "table" then return kind end
  if rawequal(value, NOTHING) then return "nil" end
  local metatable = internal.metatable(value)
  return metatable and M.id(metatable) or kind
end

---The classes in a column as a list, each one's first row, and their number. Integers beside floats
---are floats.
---@param rows clcore.Rows
---@return any[], table<any, integer>
function M.classes(rows)
  local classes, firsts, row_class = {}, {}, M.row_class
  for i = 1, rows.n do
    local value = rows[i]
    local class = value ~= nil and (math_type(value) or row_class(value, i))
    if class and not firsts[class] then
      classes[#classes + 1], firsts[class] = class, i
    end
  end
  for i, class in ipairs(firsts.float and classes or {}) do
    if class == "integer" then table.remove(classes, i) end
  end
  return classes, firsts
end

---A test that a column has all of some classes, and no other.
---@param numbers table<any, integer> of those classes, from 0
---@param count integer
---@param has_floats boolean
---@return fun(rows: clcore.Rows?): boolean
function M.class_test(numbers, count, has_floats)
  local all, row_class = (1 << count) - 1, M.row_class
  return function(rows)
    if not rows then return false end
    if rows.class and count == 1 then
      return numbers[rows.class] ~= nil and (rows.class == "float") == has_floats
    end
    local seen = 0
    for i = 1, rows.n do
      local value = rows[i]
      local class = value ~= nil and (math_type(value) or row_class(value, i))
      if class and not numbers[class] then return false end
      if class and not (has_floats and class == "integer") then
        seen = seen | 1 << numbers[class]
      end
    end
    return seen == all
  end
end

---@param rows clcore.Rows
---@return any
function M.first_row(rows)
  for i = 1, rows.n do
    if rows[i] ~= nil then return rows[i] end
  end
end

---@param rows clcore.Rows
---@return boolean
function M.are_the_same(rows)
  local first = M.first_row(rows)
  for i = 1, rows.n do
    if rows[i] ~= nil and not rawequal(rows[i], first) then return false end
  end
  return first ~= nil
end

---The items of a column of tables, one table after another. For each table, the columns `firsts`
---and `lasts` have its span, and `starts` the place of its first item, from 0.
---@param tables clcore.Rows
---@return clcore.Rows?
function M.items(tables)
  local firsts, lasts, starts = { n = tables.n }, { n = tables.n }, { n = tables.n }
  local items = { n = 0, firsts = firsts, lasts = lasts, starts = starts }
  for i = 1, tables.n do
    if tables[i] ~= nil then
      local first, last, class = internal.append_items(tables[i], items, items.n, NOTHING)
      if not first then return nil end
      items.class = (items.n == 0 or items.class == class) and class
      firsts[i], lasts[i], starts[i], items.n = first, last, items.n, items.n + last + 1 - first
    end
  end
  return items
end

return M
