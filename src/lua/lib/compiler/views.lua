-- Arrays, buffers, and local and private memory. A view is a layout and an offset, and each index
-- leads to a view of the layout inside, until that is a scalar.
local use, internal = ...

local errors, ir, numbers, values = use "errors", use "ir", use "numbers", use "values"
local constant, pure = ir.constant, ir.pure

---@class (private) clcore.Memory
---@field space "global"|"local"|"private"
---@field node clcore.Node? That of an array or a buffer.
---@field name string?
---@field element string|clcore.Struct
---@field scalar string? Its offsets count these; or bytes, if it has structs.
---@field count integer? Of those, in local or private memory.
---@field is_written boolean?
---@field is_weak boolean? It stands for a Lua number, and so decides no type.
---@field [string] any

---An axis has a `length` and the layout `inner`. A struct has `fields`. Else it is a `scalar`.
---@class (private) clcore.Layout
---@field memory clcore.Memory
---@field length clcore.Value?
---@field inner clcore.Layout
---@field fields table<string, { offset: integer, layout: clcore.Layout }>?
---@field scalar string?
---@field size integer? In units of its memory, unless it is an array's axis.
---@field lanes integer? Of a vector, with its padding.
---@field is_element boolean? A vector or a struct.

local M = {}

---The bytes of each scalar type, and its least and greatest value if it is narrower than Lua's
---integers.
---@type table<string, { size: integer, is_float: boolean?, least: integer?, most: integer? }>
M.SCALARS = {
  bool = { size = 1 },
  long = { size = 8 },
  ulong = { size = 8 },
}
for name, size in next, { char = 1, short = 2, int = 4 } do
  local half = 1 << 8 * size - 1
  M.SCALARS[name] = { size = size, least = -half, most = half - 1 }
  M.SCALARS["u" .. name] = { size = size, least = 0, most = 2 * half - 1 }
end

---The floats that are only stored, and are computed in a wider type. Each has its macros.
---@type table<string, string>
M.NARROW = {}

---The type that OpenCL C has in memory, where it has none of the name.
M.STORED = { bool = "uchar" }

for name, float in next, internal.float_types() do
  M.SCALARS[name], M.NARROW[name] = { size = float.size, is_float = true }, float.code
  M.STORED[name] = float.stored ~= name and float.stored or nil
end

local LANES = { x = 1, y = 2, z = 3, w = 4, re = 1, im = 2 }

---The type of Lua's that an element is read as.
---@param scalar string
---@return "int"|"float"|"bool"
function M.type_of(scalar)
  return scalar == "bool" and "bool" or M.SCALARS[scalar].is_float and "float" or "int"
end

---@param element string
---@return string scalar, integer? lanes
local function split(element)
  if M.SCALARS[element] then return element end
  local scalar, lanes = string.match(element, "^(%a+)(%d*)$")
  if M.SCALARS[scalar] then return scalar, math.tointeger(tonumber(lanes)) end
  return string.sub(scalar, 2), 2
end

---@param memory clcore.Memory
---@param element any
---@param lengths (clcore.Value|integer)[]
---@return clcore.Layout
local function layout_of(memory, element, lengths)
  local layout = { memory = memory }
  if type(element) == "string" then
    local scalar, lanes = split(element)
    layout.scalar, layout.size = scalar, memory.scalar and 1 or M.SCALARS[scalar].size
    if lanes then
      local padded = lanes == 3 and 4 or lanes
      layout = {
        memory = memory,
        length = constant(lanes),
        inner = layout,
        lanes = padded,
        size = padded * layout.size,
        is_element = true,
      }
    end
  else
    layout.fields, layout.size, layout.is_element = {}, element.size, true
    for i, field in ipairs(element.fields) do
      layout.fields[field.name] =
        { offset = field.offset, layout = layout_of(memory, field.type, field.shape or {}) }
      layout[i] = field.name
    end
  end
  for axis = #lengths, 1, -1 do
    local length = lengths[axis]
    layout =
      { memory = memory, length = math.type(length) and constant(length) or length, inner = layout }
  end
  return layout
end

---@param c clcore.Compilation
---@param memory table its space, and its node or its count
---@param element any
---@param lengths (clcore.Value|integer)[]
---@return clcore.Value
function M.new(c, memory, element, lengths)
  memory.element, memory.scalar = element, type(element) == "string" and split(element) or nil
  c.touches_double = c.touches_double
    or memory.node and memory.scalar == "double" and not memory.is_weak
  return {
    kind = "view",
    type = "userdata",
    layout = layout_of(memory, element, lengths),
    offset = ir.ZERO,
  }
end

---@param c clcore.Compilation
---@param layout clcore.Layout
---@return clcore.Value
local function size_of(c, layout)
  return layout.size and constant(layout.size)
    or pure(c, "mul", "int", layout.length --[[@as clcore.Value]], size_of(c, layout.inner))
end

---The part of a view that one key picks; nil for a name that it lacks.
---@param c clcore.Compilation
---@param view clcore.Value
---@param key clcore.Value not a union
---@return clcore.Value?
function M.part(c, view, key)
  local layout, name = view.layout, key.type == "string" and errors.constant(c, key, "a key")
  local field = layout.fields and layout.fields[name]
  if field then
    return {
      kind = "view",
      type = "table",
      layout = field.layout,
      offset = pure(c, "add", "int", view.offset, constant(field.offset)),
    }
  end
  key = layout.lanes and LANES[name] and constant(LANES[name]) or key
  if key.type == "string" then return nil end
  if not layout.length then
    errors.fail(c, { "an array has more indices than axes", errors.variable(c, 1) })
  end
  if not values.is_number(key) then
    errors.fail(c, {
      "an index must be a number, got ",
      values.type_name(key),
      errors.variable(c, 2),
      table.unpack(key.missing or {}),
    })
  end
  local index = numbers.to_integer(c, key, { "the index ", key, " is not a whole number" })
  local message = { "index ", index, " is outside 1 to ", layout.length, errors.variable(c, 1) }
  errors.check(c, pure(c, "inside", "bool", index, ir.ONE, layout.length), message)
  local skipped =
    pure(c, "mul", "int", pure(c, "sub", "int", index, ir.ONE), size_of(c, layout.inner))
  return {
    kind = "view",
    type = (layout.is_element or layout.inner.is_element) and "table" or view.type,
    layout = layout.inner,
    offset = pure(c, "add", "int", view.offset, skipped),
    vector = (layout.lanes or layout.inner.scalar and not layout.is_element)
        and index.kind == "const"
        and { lanes = layout.lanes, length = layout.length, lane = index.value - 1 }
      or nil,
  }
end

---The element, if a view is one scalar, and else the view.
---@param c clcore.Compilation
---@param view clcore.Value
---@return clcore.Value
function M.read(c, view)
  local scalar = view.layout.scalar
  if not scalar then return view end
  local load = {
    op = "load",
    type = M.type_of(scalar),
    memory = view.layout.memory,
    scalar = scalar,
    is_unknown = true,
    view.offset,
  }
  load.vector = view.vector
  return ir.add(c, load)
end

---A value as it is stored in an element of a type. A float that is not whole is no integer.
---@param c clcore.Compilation
---@param value clcore.Value not a union
---@param scalar string
---@param what string
---@return clcore.Value
function M.storable(c, value, scalar, what)
  if not values.is_scalar(value) then
    errors.fail(c, {
      what,
      " must be a number or a boolean, got ",
      values.type_name(value),
      table.unpack(value.missing or {}),
    })
  end
  local wanted = M.type_of(scalar)
  if value.type == wanted then return value end
  if value.type == "bool" then return pure(c, "select", "int", value, ir.ONE, ir.ZERO) end
  if wanted == "bool" then
    return pure(c, "not", "bool", numbers.compare(c, "eq", value, ir.ZERO))
  end
  if wanted == "float" then return value.is_rounded and ir.to_float(c, value) or value end
  return numbers.to_integer(c, value, { "the float ", value, " does not fit an array of ", scalar })
end

---@param c clcore.Compilation
---@param view clcore.Value one scalar
---@param op string "store", or an atomic one, which gives the old value
---@param value clcore.Value not a union
---@return clcore.Value
function M.write(c, view, op, value)
  local memory, scalar = view.layout.memory, view.layout.scalar
  if memory.space ~= "private" and not c.is_kernel then
    errors.refuse(c, "only a kernel's function may write to an array" .. errors.variable(c, 1))
  end
  memory.is_written = true
  local stored = M.storable(c, value, scalar, "an element")
  local type = op ~= "store" and M.type_of(scalar) or nil
  return ir.add(c, {
    op = op,
    type = type,
    memory = memory,
    scalar = scalar,
    has_effect = true,
    is_unknown = true,
    view.offset,
    stored,
  })
end

---The lengths of a view's axes.
---@param view clcore.Value
---@return clcore.Value[]
function M.shape(view)
  local lengths, layout = {}, view.layout
  while layout.length and not layout.is_element do
    lengths[#lengths + 1], layout = layout.length, layout.inner
  end
  return lengths
end

return M
