-- For lanes.lua: the OpenCL C for an instruction on 16 elements at once. A boolean is a mask of
-- ints. What has no form for vectors is done lane by lane.
local use = ...

local expressions, helpers, statements = use "expressions", use "helpers", use "statements"
local templates, variation, views = use "lanes/templates", use "lanes/variation", use "views"
local concat, format, gsub = table.concat, string.format, string.gsub

local M = { LANES = "(int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)" }

---@param w clcore.Writer
---@param value clcore.Value
---@return boolean
function M.varies(w, value) return variation.varies(w.lanes, value, w.block) end

---The type of one lane.
---@param w clcore.Writer
---@param value clcore.Value
---@param type string?
---@return string
function M.type_of(w, value, type)
  return (type or value.type) == "bool" and "int" or expressions.type_of(w, value, type)
end

---A value as a vector of that type, or else of its own.
---@param w clcore.Writer
---@param value clcore.Value
---@param type string?
---@return string
function M.as(w, value, type)
  local own = value.type == "bool" and "int" or w.types[value] or M.type_of(w, value)
  type = type or own
  if not M.varies(w, value) then
    return format(
      "(%s16)(%s%s)",
      type,
      value.type == "bool" and "-" or "",
      expressions.as(w, value, type)
    )
  end
  local name = (variation.is_kept(w.lanes, value, w.block) and "kept_" or "") .. w.names[value]
  return type == own and name or format("__builtin_convertvector(%s, %s16)", name, type)
end

local as = M.as

---`new` in the current lanes, and `old` in the others.
---@param w clcore.Writer
---@param type string
---@param new string
---@param old string
---@return string
function M.blend(w, type, new, old)
  local is_wide = views.SCALARS[type].size == 8
  return format(
    is_wide and "__builtin_convertvector(%s, long16) ? %s : %s" or "%s ? %s : %s",
    w.mask,
    new,
    old
  )
end

---@param w clcore.Writer
---@param mask string
---@return string
function M.any(w, mask) return format("%s(%s)", helpers.need(w.helpers, "any", "int"), mask) end

---Writes with the scalar names of an instruction's operands that vary standing for `form` of them.
---@param w clcore.Writer
---@param instr clcore.Value
---@param form fun(vector: string, type: string, i: integer): string
---@param write fun(w: clcore.Writer, instr: clcore.Value): string?
---@return string
local function with_scalars(w, instr, form, write)
  local names, own = {}, w.names
  for i, operand in ipairs(instr) do
    local is_wanted = operand.type ~= "list" and w.uses[operand] and M.varies(w, operand)
    names[operand] = is_wanted
        and form(as(w, operand), operand.type == "bool" and "int" or w.types[operand], i)
      or nil
  end
  w.names = setmetatable(names, { __index = own })
  local text = write(w, instr)
  w.names = own
  return text or ""
end

---@param w clcore.Writer
---@param instr clcore.Value
---@param write fun(w: clcore.Writer, instr: clcore.Value): string? for one lane
---@return string
local function each_lane(w, instr, write)
  local copies = { format("UNPACK(int, lanes, %s)", w.mask) }
  local text = with_scalars(w, instr, function(vector, type, i)
    copies[#copies + 1] = format("UNPACK(%s, operand%d, %s)", type, i, vector)
    return format("operand%d.each[lane]", i)
  end, write)
  return format(
    '{ %s _Pragma("unroll 1") for (int lane = 0; lane < 16; lane++) if (lanes.each[lane]) { %s } }',
    concat(copies, " "),
    text
  )
end

---Reports the first of some lanes, if there is one.
---@param w clcore.Writer
---@param instr clcore.Value
---@param mask string
---@return string
function M.failure(w, instr, mask)
  local report = with_scalars(
    w,
    instr,
    function(vector, type)
      return format("%s(%s, %s)", helpers.need(w.helpers, "first", type), vector, mask)
    end,
    statements.failure
  )
  return format("if (%s) %s", M.any(w, mask), report)
end

---@param w clcore.Writer
---@param instr clcore.Value
---@param type string of its result
---@return string?
local function expression_of(w, instr, type)
  local product, sign, other_sign = expressions.fused(w, instr)
  if product then
    local other = as(w, instr[product == instr[1] and 2 or 1], type)
    return format(
      "mad(%s%s, %s, %s%s)",
      sign,
      as(w, product[1], type),
      as(w, product[2], type),
      other_sign,
      other
    )
  elseif instr.op == "select" then
    if w.facts.proved[instr] then return as(w, instr[2], type) end
    return format(
      "%s ? %s : %s",
      as(w, instr[1], views.SCALARS[type].size == 8 and "long" or "int"),
      as(w, instr[2], type),
      as(w, instr[3], type)
    )
  elseif instr.op == "fraction" then
    local bits = type == "float" and "__builtin_convertvector(as_ulong16(%s) >> 40, int16)"
      or "as_long16(as_ulong16(%s) >> 11)"
    return format(
      "__builtin_convertvector(%s, %s16) * %s",
      format(bits, as(w, instr[1], "long")),
      type,
      type == "float" and "0x1p-24f" or "0x1p-53"
    )
  end
  local template, own = templates.of(w, instr)
  if not template then return nil end
  local words = { T = own .. "16", U = "u" .. own .. "16", E = own }
  local text = gsub(
    template,
    "%$(%w)",
    function(word) return words[word] or as(w, instr[tonumber(word)], own) end
  )
  return (own ~= type or instr.type == "bool")
      and format("__builtin_convertvector(%s, %s16)", text, type)
    or text
end

---Whether an offset may go up by one from lane to lane.
---@param w clcore.Writer
---@param value clcore.Value
---@param depth integer
---@return boolean
local function may_be_a_run(w, value, depth)
  if not w.lanes.varies[value] or depth == 0 then return false end
  if value.op == "input" then return value.role ~= "operand" end
  if not string.find(" add sub min max mod phi select ", " " .. value.op .. " ", 1, true) then
    return false
  end
  return may_be_a_run(w, value[#value - 1], depth - 1) or may_be_a_run(w, value[#value], depth - 1)
end

---The test that all the lanes are wanted and are neighbours in memory, and those as one vector.
---@param w clcore.Writer
---@param instr clcore.Value
---@return string? test, string? vector
local function as_run(w, instr)
  local memory = instr.memory
  if
    instr.column
    or memory.element ~= instr.scalar
    or views.NARROW[instr.scalar]
    or not may_be_a_run(w, instr[1], 8)
  then
    return
  end
  local offset, type = as(w, instr[1]), w.types[instr[1]]
  local steps =
    format("%s - %s.s0 == __builtin_convertvector(%s, %s16)", offset, offset, M.LANES, type)
  local test = "!" .. M.any(w, format("~(%s & __builtin_convertvector(%s, int16))", w.mask, steps))
  local scalar = instr.scalar == "bool" and "uchar" or instr.scalar
  return test,
    format(
      "((global struct __attribute__((packed)) { %s16 all; } *)(%s + %s.s0))->all",
      scalar,
      w.names[memory],
      offset
    )
end

---Reads each lane. One that is not wanted reads the first element, which exists if any does.
---@param w clcore.Writer
---@param instr clcore.Value
---@param name string
---@param type string
---@return string
local function load(w, instr, name, type)
  local items, own, offset_type = {}, w.names, w.types[instr[1]]
  local offsets = M.blend(w, offset_type, as(w, instr[1]), format("(%s16)0", offset_type))
  for lane = 0, 15 do
    w.names = setmetatable({ [instr[1]] = format("at.s%x", lane) }, { __index = own })
    items[lane + 1] =
      format("(%s)%s(%s)", type, instr.type == "bool" and "-" or "", expressions.of(w, instr))
  end
  w.names = own
  local gather = format(
    "{ const %s16 at = %s; %s = (%s16)(%s); }",
    offset_type,
    offsets,
    name,
    type,
    concat(items, ", ")
  )
  local test, vector = as_run(w, instr)
  if not test then return gather end
  return format(
    "if (%s) %s = __builtin_convertvector(%s%s, %s16); else %s",
    test,
    name,
    vector,
    instr.type == "bool" and " != (uchar16)0" or "",
    type,
    gather
  )
end

---Reads or writes an item of a list or of scratch memory, which has a vector for each.
---@param w clcore.Writer
---@param instr clcore.Value
---@param name string? for the result
---@return string
local function access_private(w, instr, name)
  local list = instr.memory or instr[1]
  local place, value = instr[instr.memory and 1 or 2], instr[#instr]
  local type = instr.scalar or w.types[list]
  if not M.varies(w, place) then
    local item = format("%s[%s]", w.names[list], expressions.as(w, place))
    if name then
      return format("%s = __builtin_convertvector(%s, %s16);", name, item, M.type_of(w, instr))
    end
    return format("%s = %s;", item, M.blend(w, type, as(w, value, type), item))
  end
  local lanes = each_lane(w, instr, function()
    local item =
      format("((private %s *)%s)[16 * %s + lane]", type, w.names[list], expressions.as(w, place))
    if name then return format("result.each[lane] = %s;", item) end
    return format(
      value.type == "bool" and "%s = -(%s != 0);" or "%s = %s;",
      item,
      expressions.as(w, value)
    )
  end)
  return name
      and format(
        "{ UNPACK(%s, result, (%s16)0) %s %s = result.all; }",
        M.type_of(w, instr),
        M.type_of(w, instr),
        lanes,
        name
      )
    or lanes
end

---Sets the current lanes of each item of a list.
---@param w clcore.Writer
---@param name string
---@param type string
---@param count integer
---@param item string which may use k
---@return string
function M.fill(w, name, type, count, item)
  return format(
    "for (int k = 0; k < %d; k++) %s[k] = %s;",
    count,
    name,
    M.blend(w, type, item, name .. "[k]")
  )
end

---@type table<string, fun(w: clcore.Writer, instr: clcore.Value): string?>
local STATEMENTS = {
  phi = function() end,
  check = function(w, instr)
    return M.failure(w, instr, format("%s & ~%s", w.mask, as(w, instr[1])))
  end,
  set = access_private,
  clear = function(w, instr)
    local memory = instr.memory
    return M.fill(w, w.names[memory], memory.scalar, memory.count, format("(%s16)0", memory.scalar))
  end,
  convert_list = function(w, instr)
    local type = w.types[instr]
    return M.fill(
      w,
      w.names[instr],
      type,
      instr.count,
      format("__builtin_convertvector(%s[k], %s16)", w.names[instr[1]], type)
    )
  end,
  list = function(w, instr)
    local items, type = {}, w.types[instr]
    for i, value in ipairs(instr) do
      local item = format("%s[%d]", w.names[instr], i - 1)
      items[#items + 1] = not value.is_undefined
          and format("%s = %s;", item, M.blend(w, type, as(w, value, type), item))
        or nil
    end
    return concat(items, " ")
  end,
  store = function(w, instr)
    if instr.memory.space == "private" then return access_private(w, instr) end
    local lanes, test, vector =
      each_lane(w, instr, function(_, store)
        local text = statements.of(w, store)
        return store[2].type == "bool" and gsub(text or "", ";$", " != 0;") or text
      end), as_run(w, instr)
    if not test then return lanes end
    local is_bool = instr.scalar == "bool"
    return format(
      "if (%s) %s = %s%s; else %s",
      test,
      vector,
      as(w, instr[2], is_bool and "uchar" or instr.scalar),
      is_bool and " & (uchar16)1" or "",
      lanes
    )
  end,
}

---@param w clcore.Writer
---@param instr clcore.Value which varies
---@return string?
function M.statement(w, instr)
  if STATEMENTS[instr.op] then return STATEMENTS[instr.op](w, instr) end
  local type = instr.op == "to_int" and "long" or M.type_of(w, instr)
  local name = statements.name(w, instr, instr.type == "bool" and "bool" or type)
  local declaration = format("%s16 %s", type, name)
  if instr.op == "to_int" then
    local x = as(w, instr[1], M.type_of(w, instr[1]))
    local test = format(
      "%s >= -0x1p63f & %s < 0x1p63f%s",
      x,
      x,
      instr.is_rounded and "" or format(" & floor(%s) == %s", x, x)
    )
    local failure =
      M.failure(w, instr, format("%s & ~__builtin_convertvector(%s, int16)", w.mask, test))
    return format("%s %s = __builtin_convertvector(%s, long16);", failure, declaration, x)
  elseif instr.op == "get" or instr.op == "load" then
    local is_private = instr.op == "get" or instr.memory.space == "private"
    return format(
      "%s; %s",
      declaration,
      is_private and access_private(w, instr, name) or load(w, instr, name, type)
    )
  end
  local expression = expression_of(w, instr, type)
  if expression then return format("%s = %s;", declaration, expression) end
  local lanes = each_lane(
    w,
    instr,
    function()
      return format(
        "result.each[lane] = %s(%s);",
        instr.type == "bool" and "-" or "",
        expressions.of(w, instr)
      )
    end
  )
  return format(
    "%s; { UNPACK(%s, result, (%s16)0) %s %s = result.all; }",
    declaration,
    type,
    type,
    lanes,
    name
  )
end

return M
