-- What each call does with a variant: it chooses the form of the code that its numbers allow, and
-- gathers the arguments.
local use, internal = ...

local ranges, signature, views = use "ranges", use "signature", use "views"
local format = string.format

local M = {}

local MOST_PRIVATE_BYTES, LONGEST = 32 << 10, 1 << 48

---The range of an input or a load at any call.
---@param instr clcore.Value
---@return integer?, integer?
local function general_range(instr)
  local scalar = views.SCALARS[instr.scalar]
  if scalar and scalar.least then return scalar.least, scalar.most end
  if instr.role == "local_id" or instr.role == "group_size" then return 1, 1 << 20 end
  if instr.role == "index" or instr.role == "group_id" then return 1, LONGEST end
  if instr.is_length or instr.role == "position" or instr.role == "last" then return 0, LONGEST end
end

---What one call gives to the compiled code.
---@class (private) clcore.Launch
---@field found any[]
---@field sizes integer[] The last index along each dimension.
---@field firsts integer[]? The first, if not 1.
---@field groups integer[]? The size of a work-group.
---@field after any
---@field columns table<clcore.Node, clcore.Packed>?
---@field starts table<clcore.Node, integer>? The longs before each list's records.

---A column as `internal.pack` takes it. That adds the least and the greatest of its longs.
---@class (private) clcore.Packed
---@field rows any[]
---@field type "long"|"double"|"float"
---@field offset integer
---@field least integer?
---@field most integer?

---The same at one call.
---@param launch any
---@param instr clcore.Value
---@return integer?, integer?
local function range_at(launch, instr)
  local role, node = instr.role, instr.node
  if node then
    local number = launch.found[node.place]
    return number, number
  elseif instr.column then
    local column = launch.columns[instr.column]
    return column.least, column.most
  elseif not role or role == "operand" or role == "element" or role == "key" then
    return general_range(instr)
  end
  local last, group = launch.sizes[instr.axis], launch.groups and launch.groups[instr.axis]
  if role == "index" then return launch.firsts and launch.firsts[instr.axis] or 1, last end
  if role == "position" then return 0, last - 1 end
  if role == "last" then return last, last end
  if role == "group_id" then
    return 1, (last - (launch.firsts and launch.firsts[instr.axis] or 1)) // group + 1
  end
  return role == "local_id" and 1 or group, group
end

---@param variant clcore.Variant
---@param launch clcore.Launch
---@return string[] the packed lists
local function pack_columns(variant, launch)
  local lists, by_list, packed, start = {}, {}, {}, 0
  launch.columns, launch.starts = {}, {}
  for _, load in ipairs(variant.columns) do
    local node, type = load.column, load.type == "int" and "long" or variant.real
    if not by_list[node.list] then
      by_list[node.list], lists[#lists + 1] = {}, node.list
    end
    launch.columns[node] = { rows = launch.found[node.place], type = type, offset = node.offset }
    table.insert(by_list[node.list], launch.columns[node])
  end
  for i, list in ipairs(lists) do
    packed[i] = internal.pack(by_list[list], launch.found[list.place].n, list.words)
    launch.starts[list], start = start, start + #packed[i] // 8
  end
  return packed
end

---@param variant clcore.Variant
---@param code clcore.Code
---@param has_doubles boolean
---@return string?
local function find_obstacle(variant, code, has_doubles)
  if code.bytes.private > MOST_PRIVATE_BYTES and not code.has_lanes then
    return format(
      "its tables and arrays take %d bytes for each element, and the limit is %d",
      code.bytes.private,
      MOST_PRIVATE_BYTES
    )
  elseif code.has_floats and variant.real == "double" and not has_doubles then
    return 'its floats are doubles, as in Lua, and the device has none: give the option \z
      precision = "float"'
  elseif not variant.is_kernel and #code.operands + #code.memories >= internal.MAX_OPERANDS then
    return format("it may use at most %d arrays and indices", internal.MAX_OPERANDS - 1)
  end
end

---The code for a call, and its arguments after the operands.
---@param variant clcore.Variant
---@param launch clcore.Launch
---@param context clcore.Context
---@param draw fun(): integer gives a new key for random streams
---@return clcore.Code?, any[]|string or why not
function M.call(variant, launch, context, draw)
  local packed, found = variant.columns[1] and pack_columns(variant, launch), launch.found
  -- What is assigned to an old upvalue becomes old too. If the launch were kept in one, only a full
  -- collection could free its arrays.
  local function current_range(instr) return range_at(launch, instr) end
  if not variant.facts then
    variant.has_long_rows = not (variant.is_kernel and launch.sizes[2])
      or launch.sizes[#launch.sizes] >= 8
    ranges.prepare(variant.blocks)
    variant.general = ranges.find(variant.blocks, general_range)
    variant.facts = ranges.find(variant.blocks, current_range, variant.general)
    variant.holds, variant.watched = ranges.test_of(variant.blocks, variant.facts, variant.general)
    variant.contexts = setmetatable({}, { __mode = "k" })
  end
  local facts = variant.holds(current_range) and variant.facts or variant.general
  local codes = variant.contexts[context]
  local code = codes and codes[facts]
  if not code then
    local has_doubles, has_vectors, cuts_loops, is_simulated = internal.traits(context)
    local key =
      format("%s %s %s %s", facts == variant.general, has_vectors, cuts_loops, is_simulated)
    code = variant.codes[key]
      or signature.write(variant, facts, cuts_loops, has_vectors and variant.has_long_rows)
    -- Oclgrind cannot run all that its optimiser writes.
    if is_simulated and not variant.codes[key] then
      code.head = "#define CLC_LUA_SIMULATED\n#pragma clang optimize off\n" .. code.head
      code.tail = code.tail .. "#pragma clang optimize on\n"
    end
    variant.codes[key] = code
    local obstacle = find_obstacle(variant, code, has_doubles)
    if obstacle then
      return nil, format("%s: the function cannot run: %s", variant.origin, obstacle)
    end
    variant.contexts[context] = codes or {}
    variant.contexts[context][facts] = code
    internal.heavy_doubles[variant.name] = code.has_floats
        and variant.real == "double"
        and code.cost >= 64
      or nil
  end

  local function number(input)
    if input.node then return found[input.node.place] end
    if input.list then return (#code.stored + 1) // 2 * 2 + launch.starts[input.list] end
    return input.role == "key" and draw() or launch.sizes[input.axis]
  end
  local arguments, numbers, memories = {}, code.numbers, code.memories
  for i = 1, #numbers do
    arguments[i] = number(numbers[i])
  end
  for i = 1, #memories do
    arguments[#numbers + i] = found[memories[i].node.place]
  end
  if not code.has_data then return code, arguments end
  local head = {}
  for i, input in ipairs(code.stored) do
    local type = input.type == "int" and "long" or variant.real
    head[i] = { rows = { number(input) }, type = type, offset = 8 * (i - 1) }
  end
  local bytes = internal.pack(head, 1, #head) .. table.concat(packed or {})
  arguments[#arguments + 1] = internal.upload(bytes, context)
  return code, arguments
end

return M
