-- Lua's operators on any values, with their metamethods.
local use = ...

local captured, errors, ir, merge = use "captured", use "errors", use "ir", use "merge"
local numbers, state, tables, values, views =
  use "numbers", use "state", use "tables", use "values", use "views"
local constant, each, format, is_number = ir.constant, merge.each, string.format, values.is_number

local M = {}

local LONGEST_CHAIN = 16
local ORDERED = setmetatable({}, { __lt = rawequal })
-- It does in a Lua 5.4 that was built to be compatible with 5.3.
local LT_STANDS_FOR_LE = pcall(function() return ORDERED <= ORDERED end)
local TEXT = "a string that is built can only be the message of error, assert or print"

---@param c clcore.Compilation
---@param value clcore.Value not a union
---@param name string
---@return clcore.Value
function M.metamethod(c, value, name)
  return values.map(
    c,
    tables.metatable(c, value),
    function(metatable)
      return metatable.type == "table" and tables.field(c, metatable, name) or ir.NIL
    end
  )
end

---@param c clcore.Compilation
---@param fn clcore.Value
---@param ... clcore.Value
---@return clcore.Value
local function first_result(c, fn, ...) return c.call(c, fn, { ... }) or ir.NIL end

---The metamethod of a union's options, if they all have the same one. One call then serves them
---all.
---@param c clcore.Compilation
---@param union clcore.Value
---@param name string
---@return clcore.Value?
local function common_metamethod(c, union, name)
  local found
  for _, option in ipairs(values.options(union, c.state.block)) do
    local method = option[2].type == "table" and M.metamethod(c, option[2], name) or ir.NIL
    if method.kind ~= "captured" or method.index or found and found.node ~= method.node then
      return nil
    end
    found = method
  end
  return found
end

---Calls the metamethod of either operand, or else `otherwise`.
---@param c clcore.Compilation
---@param name string
---@param a clcore.Value
---@param b clcore.Value
---@param otherwise fun(): clcore.Value
---@return clcore.Value
local function by_metamethod(c, name, a, b, otherwise)
  return each(c, M.metamethod(c, a, name), function(own)
    return each(c, own.type == "nil" and M.metamethod(c, b, name) or own, function(method)
      if method.type == "nil" then return otherwise() end
      return first_result(c, method, a, b)
    end)
  end)
end

---@param c clcore.Compilation
---@param a clcore.Value
---@param b clcore.Value
---@param fn fun(a: clcore.Value, b: clcore.Value): any
---@return clcore.Value
local function each_pair(c, a, b, fn)
  if a.kind ~= "union" and b.kind ~= "union" then return fn(a, b) end
  return each(c, a, function(x)
    return each(c, b, function(y) return fn(x, y) end)
  end)
end

---@param c clcore.Compilation
---@param value clcore.Value
---@param operand integer
local function refuse_opaque(c, value, operand)
  if value.kind == "text" then errors.refuse(c, TEXT) end
  if value.kind ~= "view" or value.type == "table" then return end
  errors.refuse(
    c,
    "a function works on the elements of an array, and not on the whole"
      .. errors.variable(c, operand)
  )
end

---The number that a constant string stands for, and any other value as it is.
---@param value clcore.Value
---@return clcore.Value
function M.coerced(value)
  local number = value.kind == "const" and value.type == "string" and tonumber(value.value)
  return number and constant(number) or value
end

---@param c clcore.Compilation
---@param op string
---@param left clcore.Value
---@param right clcore.Value? absent for a unary operator
---@param event string? the metamethod's name, if not the op's
---@return clcore.Value
function M.arithmetic(c, op, left, right, event)
  if is_number(left) and is_number(right or left) then
    return numbers.arithmetic(c, op, left, right)
  end
  local method = common_metamethod(c, left, "__" .. (event or op))
  if method then return first_result(c, method, left, right or left) end
  return each_pair(c, left, right or left, function(a, b)
    local x, y = M.coerced(a), M.coerced(b)
    if is_number(x) and is_number(y) then return numbers.arithmetic(c, op, x, right and y) end
    return by_metamethod(c, "__" .. (event or op), a, b, function()
      local operand = is_number(x) and 2 or 1
      local bad = operand == 1 and a or b
      refuse_opaque(c, bad, operand)
      local action = numbers.BITWISE[op] and "perform bitwise operation on"
        or "perform arithmetic on"
      return errors.fail_type(c, action, bad, values.type_name(bad), operand)
    end)
  end)
end

---@param c clcore.Compilation
---@param a clcore.Value not a union
---@param b clcore.Value likewise
---@return clcore.Value
function M.raw_equal(c, a, b)
  if is_number(a) and is_number(b) then return numbers.compare(c, "eq", a, b) end
  if a.type ~= b.type then return ir.FALSE end
  if a.type == "bool" then return ir.pure(c, "eq", "bool", a, b) end
  if a.kind == "text" or b.kind == "text" then errors.refuse(c, TEXT) end
  if a.kind ~= b.kind then return ir.FALSE end
  if a.kind == "captured" then return captured.are_same(c, a, b) end
  if a.kind ~= "view" then return constant(a == b or a.kind == "const" and a.value == b.value) end
  if a.layout ~= b.layout then errors.refuse(c, "two arrays cannot be compared") end
  return ir.pure(c, "eq", "bool", a.offset, b.offset)
end

---@param c clcore.Compilation
---@param value clcore.Value
---@return boolean
local function may_have_eq(c, value)
  for _, option in ipairs(values.options(value, c.state.block)) do
    if option[2].type == "table" and M.metamethod(c, option[2], "__eq").type ~= "nil" then
      return true
    end
  end
  return false
end

---@param c clcore.Compilation
---@param op "eq"|"lt"|"le"
---@param left clcore.Value
---@param right clcore.Value
---@return clcore.Value a boolean
function M.compare(c, op, left, right)
  if is_number(left) and is_number(right) then return numbers.compare(c, op, left, right) end
  if op == "eq" and not (may_have_eq(c, left) or may_have_eq(c, right)) then
    return values.map(c, left, function(a)
      return values.map(c, right, function(b) return M.raw_equal(c, a, b) end)
    end)
  end
  return each_pair(c, left, right, function(a, b)
    local function by(name, x, y, otherwise)
      return values.map(c, by_metamethod(c, name, x, y, otherwise), values.truth)
    end
    if op == "eq" then
      return merge.either(c, M.raw_equal(c, a, b), function(is_same)
        if is_same or a.type ~= "table" or b.type ~= "table" then return constant(is_same) end
        return by("__eq", a, b, function() return ir.FALSE end)
      end)
    end
    if is_number(a) and is_number(b) then return numbers.compare(c, op, a, b) end
    if a.kind == "const" and b.kind == "const" and a.type == "string" and b.type == "string" then
      return ir.pure(c, op, "bool", a, b)
    end
    local function fail()
      refuse_opaque(c, a, 1)
      refuse_opaque(c, b, 2)
      local x, y = values.type_name(a), values.type_name(b)
      local text = x == y and format("attempt to compare two %s values", x)
        or format("attempt to compare %s with %s", x, y)
      return errors.fail(c, { text, table.unpack(a.missing or b.missing or {}) })
    end
    return by(
      "__" .. op,
      a,
      b,
      op == "le"
          and LT_STANDS_FOR_LE
          and function() return ir.pure(c, "not", "bool", by("__lt", b, a, fail)) end
        or fail
    )
  end)
end

---@param value clcore.Value a string or a scalar
---@return { [1]: clcore.Value, format: string? }[]
function M.pieces(value) return value.pieces or { { value } } end

---@param c clcore.Compilation
---@param left clcore.Value
---@param right clcore.Value
---@return clcore.Value
function M.concat(c, left, right)
  return each_pair(c, left, right, function(a, b)
    local is_a_text, is_b_text =
      is_number(a) or a.type == "string", is_number(b) or b.type == "string"
    if not (is_a_text and is_b_text) then
      local bad = is_a_text and b or a
      return by_metamethod(
        c,
        "__concat",
        a,
        b,
        function() return errors.fail_type(c, "concatenate", bad, values.type_name(bad), 0) end
      )
    end
    if a.kind == "const" and b.kind == "const" and #(a.value .. b.value) < 4096 then
      return constant(a.value .. b.value)
    end
    local x, y = M.pieces(a), M.pieces(b)
    if #x + #y > 64 then errors.refuse(c, TEXT) end
    return {
      kind = "text",
      type = "string",
      pieces = table.move(y, 1, #y, #x + 1, table.move(x, 1, #x, 1, {})),
    }
  end)
end

---@param c clcore.Compilation
---@param operand clcore.Value
---@return clcore.Value
function M.length(c, operand)
  return each(c, operand, function(value)
    if value.kind == "view" and value.layout.length then return value.layout.length end
    if value.kind == "const" and value.type == "string" then return constant(#value.value) end
    return by_metamethod(c, "__len", value, value, function()
      if value.kind == "text" then errors.refuse(c, TEXT) end
      if value.type == "table" and value.kind ~= "view" then return tables.length(c, value) end
      return errors.fail_type(c, "get length of", value, values.type_name(value), 1)
    end)
  end)
end

---The part of a view for a key, which may be a list of indices. Nil for a name that it lacks.
---@param c clcore.Compilation
---@param view clcore.Value
---@param key clcore.Value not a union
---@param fn fun(part: clcore.Value?): any
---@return clcore.Value ...
function M.with_part(c, view, key, fn)
  if key.type ~= "table" or key.kind == "view" then return fn(views.part(c, view, key)) end
  local count = errors.constant(c, tables.length(c, key), "the number of indices")
  local function from(part, axis)
    if axis > count then return fn(part) end
    return each(c, tables.field(c, key, axis), function(index)
      if index.type == "table" then errors.refuse(c, "an array cannot be sliced in a function") end
      return from(views.part(c, part, index.type == "string" and ir.NIL or index), axis + 1)
    end)
  end
  return from(view, 1)
end

---@param c clcore.Compilation
---@param view clcore.Value
---@param name string
---@return clcore.Value
local function property(c, view, name)
  local shape, count = views.shape(view), ir.ONE
  if view.type == "table" then return ir.NIL end
  if name == "ndim" then return constant(#shape) end
  if name == "type" and view.layout.memory.scalar then
    return constant(view.layout.memory.element)
  end
  if name ~= "shape" and name ~= "count" then
    errors.refuse(c, format("an array's '%s' cannot be used in a function", name))
  end
  local list = state.allocate(c, "table")
  for axis, length in ipairs(shape) do
    state.set(c, list, axis, length)
    count = name == "count" and ir.pure(c, "mul", "int", count, length) or count
  end
  return name == "shape" and list or count
end

---A field of whichever table a union is, with no branch. Nil unless each is sure to have it.
---@param c clcore.Compilation
---@param union clcore.Value
---@param key clcore.Value
---@return clcore.Value?
local function common_field(c, union, key)
  local fields, count = {}, 0
  for _, option in ipairs(values.options(union, c.state.block)) do
    local source, field = option[2], ir.NIL
    for _ = 1, LONGEST_CHAIN do
      if source.type ~= "table" or source.kind == "view" then return nil end
      field = tables.get(c, source, key)
      if field.type ~= "nil" then break end
      source = M.metamethod(c, source, "__index")
    end
    if field.type == "nil" or field.kind == "union" then return nil end
    fields[option[1]], count = field, option[1] + 1
  end
  return values.choose(c, union.tag, fields, count)
end

---@param c clcore.Compilation
---@param object clcore.Value
---@param index clcore.Value
---@param depth integer?
---@return clcore.Value
function M.index(c, object, index, depth)
  if depth == LONGEST_CHAIN then errors.refuse(c, "a chain of __index is too long") end
  local field = object.kind == "union" and index.kind == "const" and common_field(c, object, index)
  if field then return field end
  return each_pair(c, object, index, function(source, key)
    if source.kind == "view" then
      return M.with_part(
        c,
        source,
        key,
        function(part) return part and views.read(c, part) or property(c, source, key.value) end
      )
    end
    if source.type == "string" then return tables.get(c, constant(string), key) end
    local raw = source.type == "table" and tables.get(c, source, key) or ir.NIL
    if raw.type and raw.type ~= "nil" then return raw end
    local handler = M.metamethod(c, source, "__index")
    if source.type ~= "table" then
      errors.fail_type(c, "index", source, values.type_name(source), 1)
    end
    if handler.type == "nil" then return raw end
    return each_pair(c, raw, handler, function(value, method)
      if value.type ~= "nil" or method.type == "nil" then return value end
      if method.type == "function" then return first_result(c, method, source, key) end
      return M.index(c, method, key, (depth or 0) + 1)
    end)
  end)
end

---A table with what a vector or a struct has now.
---@param c clcore.Compilation
---@param view clcore.Value
---@return clcore.Value
local function copy_of(c, view)
  local layout = view.layout
  if layout.scalar then return views.read(c, view) end
  local copy = state.allocate(c, "table")
  for i = 1, layout.fields and #layout or layout.length.value do
    local key = layout[i] or i
    state.set(c, copy, key, copy_of(c, views.part(c, view, constant(key)) --[[@as clcore.Value]]))
    if layout.lanes and i <= 4 then
      state.set(c, copy, string.sub("xyzw", i, i), state.get(c, copy, i))
    end
  end
  state.set(c, copy, state.COPY, ir.TRUE)
  return copy
end

---@param c clcore.Compilation
---@param view clcore.Value
---@param value clcore.Value
local function assign(c, view, value)
  local layout = view.layout
  each(c, value, function(source)
    if layout.scalar then return views.write(c, view, "store", source) and nil end
    if view.type ~= "table" then
      errors.refuse(c, "only single elements of an array can be assigned in a function")
    end
    if source.type ~= "table" then
      errors.fail(c, { "a vector or a struct needs a table, got ", values.type_name(source) })
    end
    source = source.kind == "view" and copy_of(c, source) or source
    for i = 1, layout.fields and #layout or layout.length.value do
      local key = layout[i] or i
      local item = tables.field(c, source, key)
      if item.type == "nil" and layout.lanes and i <= 4 then
        item = tables.field(c, source, string.sub("xyzw", i, i))
      end
      assign(c, views.part(c, view, constant(key)) --[[@as clcore.Value]], item)
    end
  end)
end

---A value for a list. To put there what was read with a key that its table lacks is to use that
---key, and fails. Otherwise no list would have a known length after a swap.
---@param c clcore.Compilation
---@param value clcore.Value
---@return clcore.Value
function M.as_item(c, value)
  for _, option in ipairs(value.kind == "union" and values.options(value, c.state.block) or {}) do
    if option[2].missing then
      local is_missing, is_there = state.branch_on(
        c,
        value,
        function(one) return constant(one.missing ~= nil) end
      )
      c.state = is_missing or is_there
      if is_missing then
        pcall(
          errors.fail,
          c,
          { "attempt to put a nil value into a list", table.unpack(option[2].missing) }
        )
      end
      c.state = is_there or error(errors.FAILED)
    end
  end
  return values.map(c, value, function(option) return option end)
end

---@param c clcore.Compilation
---@param object clcore.Value
---@param index clcore.Value
---@param value clcore.Value
---@param depth integer?
function M.set_index(c, object, index, value, depth)
  if depth == LONGEST_CHAIN then errors.refuse(c, "a chain of __newindex is too long") end
  each_pair(c, object, index, function(target, key)
    if target.kind == "view" then
      return M.with_part(c, target, key, function(part)
        if not part then
          return errors.fail(c, { "there is no field ", key, errors.variable(c, 1) })
        end
        -- In a list of tables, a variable would keep the old element, as a swap needs.
        if part.type == "table" and not part.layout.scalar then
          local function copied(one) return one.layout == part.layout and copy_of(c, one) or one end
          merge.rewrite(c, function(other) return values.map(c, other, copied) end)
        end
        assign(c, part, value)
      end)
    end
    local handler = M.metamethod(c, target, "__newindex")
    if target.type ~= "table" then
      errors.fail_type(c, "index", target, values.type_name(target), 1)
    end
    return each_pair(
      c,
      handler.type == "nil" and ir.TRUE or tables.get(c, target, key),
      handler,
      function(old, method)
        if old.type ~= "nil" or method.type == "nil" then
          return tables.set(c, target, key, is_number(key) and M.as_item(c, value) or value)
        end
        if method.type ~= "function" then
          return M.set_index(c, method, key, value, (depth or 0) + 1)
        end
        c.call(c, method, { target, key, value })
      end
    )
  end)
end

return M
