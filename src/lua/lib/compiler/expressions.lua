-- The OpenCL C for each op that gives a value. An integer is a long, or an int where ranges.lua
-- shows that it fits.
local use = ...

local helpers, ranges, views = use "helpers", use "ranges", use "views"
local format, gsub = string.format, string.gsub

local M = {}

---The type in which an instruction is computed.
---@param w clcore.Writer
---@param value clcore.Value
---@param type string? in place of its own
---@return string
function M.type_of(w, value, type)
  type = type or value.type
  if type ~= "float" then
    return type == "bool" and "bool" or w.facts.narrow[value] and "int" or "long"
  end
  w.has_floats = true
  return w.real
end

---@param w clcore.Writer
---@param number number
---@return string
local function float_literal(w, number)
  local is_single = w.real == "float"
  if number ~= number then return "NAN" end
  if math.abs(number) >= (is_single and 0x1.ffffffp127 or math.huge) then
    return number < 0 and "-INFINITY" or "INFINITY"
  end
  if is_single and math.abs(number) < 0x1p-149 then number = number * 0 end
  local text = format("%.15g", number)
  -- The decimal point follows the locale.
  text = gsub(tonumber(text) == number and text or format("%.17g", number), "[^%w+-]+", ".")
  return text .. (string.find(text, "[.e]") and "" or ".0") .. (is_single and "f" or "")
end

---A value, as an operand of that type of C's.
---@param w clcore.Writer
---@param value clcore.Value
---@param type string?
---@return string
function M.as(w, value, type)
  if value.kind ~= "const" then
    local own = w.types[value]
    return (not type or type == own) and w.names[value] or format("(%s)%s", type, w.names[value])
  end
  local text, own = value.value == true and "true" or "false", "bool"
  if value.type == "float" then
    text, own = float_literal(w, value.value or 0.0), M.type_of(w, value)
    own = string.find(text, "N") and "float" or own
  elseif value.type == "int" then
    local number = value.value or 0
    own = type ~= "long" and number >= -0x7fffffff and number <= 0x7fffffff and "int" or "long"
    text = number == math.mininteger and "LONG_MIN"
      or format(own == "long" and "%dL" or "%d", number)
  end
  text = string.sub(text, 1, 1) == "-" and "(" .. text .. ")" or text
  return (not type or type == own) and text or format("(%s)%s", type, text)
end

local as = M.as

---A value as the float from which the macros of a narrow type are to round it.
---@param w clcore.Writer
---@param value clcore.Value
---@param scalar string
---@return string
function M.for_narrowing(w, value, scalar)
  local real = value.type == "float" and w.real or "float"
  helpers.need_narrow(w.helpers, scalar, views.NARROW[scalar])
  return format("%s(%s)", helpers.need(w.helpers, "round_to_odd", real), as(w, value, real))
end

---Fills in $1 to $3 with the operands as `type`, $T with that, and $name with a helper for it.
---@param w clcore.Writer
---@param instr clcore.Value
---@param template string
---@param type string
---@return string
local function fill(w, instr, template, type)
  return (
    gsub(template, "%$([%w_]+)", function(word)
      local operand = instr[tonumber(word)]
      if operand then return as(w, operand, operand.type ~= "bool" and type or nil) end
      return word == "T" and type or helpers.need(w.helpers, word, type)
    end)
  )
end

local SYMBOLS = {
  add = "+",
  sub = "-",
  mul = "*",
  div = "/",
  band = "&",
  bor = "|",
  bxor = "^",
  eq = "==",
  lt = "<",
  le = "<=",
}

local OF_FLOATS = {
  idiv = "floor($1 / $2)",
  mod = "$float_mod($1, $2)",
  fmod = "$fmod($1, $2)",
  pow = "$pow($1, $2)",
  unm = "-$1",
  chain = "$1 == 0 || $2 == 0 ? 0 : $1 * $2",
  abs = "fabs($1)",
  min = "$2 < $1 ? $2 : $1",
  max = "$1 < $2 ? $2 : $1",
  select = "$1 ? $2 : $3",
  to_float = "$1",
  mantissa = "$mantissa($1)",
  exponent = "$exponent($1)",
  saturate = "$saturate($1)",
}

local OF_INTEGERS = {
  idiv = "$floor_div($1, $2)",
  mod = "$floor_mod($1, $2)",
  fmod = "$2 == -1 ? 0 : $1 % $2",
  bnot = "~$1",
  unm = "($T)(0 - (u$T)$1)",
  abs = "$1 < 0 ? ($T)(0 - (u$T)$1) : $1",
  min = OF_FLOATS.min,
  max = OF_FLOATS.max,
  select = OF_FLOATS.select,
  inside = "$2 <= $1 && $1 <= $3",
  ["not"] = "!$1",
  ["and"] = "$1 && $2",
}

local OF_LONGS = {
  shl = "$shift_left($1, $2)",
  shr = "$shift_left($1, (long)(0 - (ulong)$2))",
  ult = "(ulong)$1 < (ulong)$2",
  popcount = "popcount($1)",
  clz = "clz($1)",
  scramble = "$scramble($1)",
  high_product = "(long)mul_hi((ulong)$1, (ulong)$2)",
}

---Whether an operand is known to be inside these bounds at every call.
---@param w clcore.Writer
---@param instr clcore.Value
---@param i integer
---@param least integer
---@param most integer?
---@return boolean
function M.is_within(w, instr, i, least, most)
  local low, high = ranges.operand(w.general, instr, i)
  return low ~= nil and low >= least and high <= (most or math.maxinteger)
end
local is_within = M.is_within

---@param w clcore.Writer
---@param instr clcore.Value
---@param type string
---@return string
local function of_integers(w, instr, type)
  local op, divisor = instr.op, instr[2] and instr[2].kind == "const" and instr[2].value
  if op == "idiv" or op == "mod" then
    if divisor and divisor > 0 and divisor & divisor - 1 == 0 then
      return op == "mod" and format("$1 & %d", divisor - 1)
        or format("$1 >> %d", math.floor(math.log(divisor, 2) + 0.5))
    end
    if is_within(w, instr, 1, 0) and is_within(w, instr, 2, 0) then
      return op == "mod" and "($T)((u$T)$1 % (u$T)$2)" or "($T)((u$T)$1 / (u$T)$2)"
    end
  elseif op == "add" or op == "sub" or op == "mul" then
    local may_wrap = type == "long"
      and (w.general.lows[instr] or math.mininteger) == math.mininteger
    return format(may_wrap and "(long)((ulong)$1 %s (ulong)$2)" or "$1 %s $2", SYMBOLS[op])
  elseif op == "inside" and divisor == 1 and is_within(w, instr, 3, 0) then
    return "(u$T)$1 - 1 < (u$T)$3"
  end
  return SYMBOLS[op] and format("$1 %s $2", SYMBOLS[op]) or OF_INTEGERS[op]
end

---Doubles round as Lua's do, but a sum of floats may skip the rounding of a product. This gives
---that operand, and the signs of it and of the other.
---@param w clcore.Writer
---@param instr clcore.Value
---@return clcore.Value?, string?, string?
function M.fused(w, instr)
  local a, b = instr[1], instr[2]
  if w.real ~= "float" or instr.type ~= "float" or instr.op ~= "add" and instr.op ~= "sub" then
    return
  end
  local minus = instr.op == "sub" and "-" or ""
  -- A product in an earlier loop is no longer at hand where lanes have left that at different
  -- times.
  local has_a, has_b =
    a.op == "mul" and a.block.loop == instr.block.loop,
    b.op == "mul" and b.block.loop == instr.block.loop
  if has_a and (not has_b or w.uses[a] <= w.uses[b]) then return a, "", minus end
  if has_b then return b, minus, "" end
end

---@param w clcore.Writer
---@param instr clcore.Value
---@return string
local function of_floats(w, instr)
  local op, real, a, b = instr.op, M.type_of(w, instr, "float"), instr[1], instr[2]
  if op == "ldexp" then return format("ldexp(%s, %s)", as(w, a, real), as(w, b, "int")) end
  if op == "round_to_float" then return format("(float)%s", as(w, a)) end
  local narrow = string.match(op, "^round_to_(.*)")
  if narrow then
    local value = M.for_narrowing(w, a, narrow)
    return format("%s(%s)", helpers.need(w.helpers, "round_to", narrow), value)
  end
  if op == "fraction" then
    return format(
      real == "float" and "(float)(int)((ulong)%s >> 40) * 0x1p-24f"
        or "(double)(long)((ulong)%s >> 11) * 0x1p-53",
      as(w, a, "long")
    )
  end
  local whole = instr.type == "bool" and a.type ~= b.type and (a.type == "int" and 1 or 2)
  if whole and real == "double" and not is_within(w, instr, whole, -(1 << 53), 1 << 53) then
    local sign = format(
      "%s(%s, %s)",
      helpers.need(w.helpers, "compare", real),
      as(w, instr[whole], "long"),
      as(w, instr[3 - whole], real)
    )
    return format("%s %s %s", whole == 1 and sign or 0, SYMBOLS[op], whole == 1 and 0 or sign)
  end
  local power = op == "pow" and b.kind == "const" and b.value
  if power == 2 or real == "float" and (power == 3 or power == 4 or power == 5) then
    return fill(w, instr, "$1" .. string.rep(" * $1", math.tointeger(power) - 1), real)
  end
  if
    op == "pow"
    and real == "float"
    and a.kind ~= "const"
    and power ~= 0.5
    and power
    and not math.tointeger(power)
  then
    return fill(w, instr, "pow($1, $2)", real)
  end
  local product, sign, other_sign = M.fused(w, instr)
  if product then
    local other = as(w, instr[product == a and 2 or 1], real)
    return format(
      "mad(%s%s, %s, %s%s)",
      sign,
      as(w, product[1], real),
      as(w, product[2], real),
      other_sign,
      other
    )
  end
  -- A quotient of integers may be meant to be whole, and so may one that is rounded.
  local is_exact = op == "div" and (b.kind == "const" or a.op == "to_float" and b.op == "to_float")
  if
    real == "float"
    and (op == "div" or op == "sqrt")
    and not is_exact
    and not instr.is_rounded_later
  then
    local root = op == "div" and a.value == 1 and b.op == "sqrt" and b.block == instr.block
    if root then return fill(w, b, "$rsqrt($1)", real) end
    return fill(w, instr, op == "div" and "$divide($1, $2)" or "$sqrt($1)", real)
  end
  local template = SYMBOLS[op] and format("$1 %s $2", SYMBOLS[op])
    or OF_FLOATS[op]
    or op .. "(" .. string.sub("$1, $2, $3", 1, 4 * #instr - 2) .. ")"
  return fill(w, instr, template, real)
end

---A pointer to the scalar that an instruction reads or writes.
---@param w clcore.Writer
---@param instr clcore.Value
---@return string pointer, string offset from that
function M.address(w, instr)
  local memory, offset = instr.memory, as(w, instr[1])
  local type = format(
    "(%s %s%s *)",
    memory.space,
    memory.is_written and "" or "const ",
    views.STORED[instr.scalar] or instr.scalar
  )
  if not memory.scalar then
    return format("(%s((%s char *)%s + %s))", type, memory.space, w.names[memory], offset), "0"
  end
  local is_plain = memory.element == memory.scalar
    and (memory.space == "global" or memory.scalar ~= "half")
  return is_plain and w.names[memory] or format("(%s%s)", type, w.names[memory]), offset
end

---A word of the call's data.
---@param w clcore.Writer
---@param value clcore.Value
---@param offset string|integer
---@return string
function M.data(w, value, offset)
  if value.type == "int" then return format("data[%s]", offset) end
  return format("*(global const %s *)(data + %s)", M.type_of(w, value), offset)
end

---A value as it is in a block. A row that is known there to be inside its list need not be made
---safe to read, which would hide a loop's steps from the driver's compiler.
---@param block clcore.Block
---@param value clcore.Value
---@return clcore.Value
function M.in_block(block, value)
  local condition = value.op == "select" and value[1]
  while condition and condition.op == "inside" and block.id > condition.block.id do
    local exit = not block.sources[2] and block.sources[1].exit
    if exit and exit[1] == condition then
      return block.sources[1].targets[1] == block and value[2] or value
    end
    block = block.dominator --[[@as clcore.Block]]
  end
  return value
end

---A field of a captured list's record.
---@param w clcore.Writer
---@param instr clcore.Value
---@return string
local function load_field(w, instr)
  local row, column = w.lanes and instr[1] or M.in_block(instr.block, instr[1]), instr.column
  local type, words = instr.type == "int" and "long" or M.type_of(w, instr), column.list.words
  local record = format("(data + %s + %s * %d)", as(w, instr[2]), as(w, row, "long"), words)
  local at = column.offset // views.SCALARS[type].size
  if type == "float" and words > 1 and not w.lanes then
    return format("((global const float4 *)%s)[%d].s%d", record, at // 4, at % 4)
  end
  return format("((global const %s *)%s)[%d]", type, record, at)
end

---@param w clcore.Writer
---@param instr clcore.Value
---@return string
local function load(w, instr)
  if instr.column then return load_field(w, instr) end
  local pointer, offset = M.address(w, instr)
  local vector, memory = instr.vector, instr.memory
  if views.NARROW[instr.scalar] then
    helpers.need_narrow(w.helpers, instr.scalar, views.NARROW[instr.scalar])
    return format("%s_LOAD(%s, %s)", instr.scalar, pointer, offset)
  end
  -- The lanes of a vector then come in one load, as does a row of two or four.
  local row = vector and not w.lanes and instr.scalar ~= "bool" and w.facts.fixed[vector.length]
  local lanes = vector and vector.lanes
    or (row == 2 or row == 4) and vector.lane >= 0 and vector.lane < row and row
  if
    lanes
    and not memory.is_written
    and memory.space == "global"
    and memory.element ~= "c" .. instr.scalar
  then
    return format(
      "(*(global const %s%d *)(%s + %s - %d)).s%x",
      instr.scalar,
      lanes,
      pointer,
      offset,
      vector.lane,
      vector.lane
    )
  end
  return format(instr.scalar == "bool" and "%s[%s] != 0" or "%s[%s]", pointer, offset)
end

---@param w clcore.Writer
---@param instr clcore.Value
---@return string
function M.of(w, instr)
  local op = instr.op
  if op == "load" then return load(w, instr) end
  if op == "get" then return format("%s[%s]", w.names[instr[1]], as(w, instr[2])) end
  if op == "select" and w.facts.proved[instr] then return as(w, instr[2]) end
  if instr.memory then
    local pointer, offset = M.address(w, instr)
    local is_read = op == "atomic_add" and instr[2].value == 0 and string.find(instr.scalar, "int$")
    local name = helpers.atomic(
      w.helpers,
      is_read and "read" or string.sub(op, 8),
      instr.memory.space,
      instr.scalar
    )
    if views.SCALARS[instr.scalar].is_float then M.type_of(w, instr) end
    return format("%s(%s + %s, %s)", name, pointer, offset, as(w, instr[2], instr.scalar))
  end
  local last = instr[#instr]
  if instr.type == "float" or instr[1].type == "float" or last.type == "float" then
    return of_floats(w, instr)
  end
  if (op == "shl" or op == "shr") and is_within(w, instr, 2, 0, 63) then
    local is_narrow = w.facts.narrow[instr]
      and is_within(w, instr, 2, 0, 31)
      and is_within(w, instr, 1, 0)
    return fill(
      w,
      instr,
      op == "shl" and "($T)((u$T)$1 << $2)" or "($T)((u$T)$1 >> $2)",
      is_narrow and "int" or "long"
    )
  end
  if OF_LONGS[op] then return fill(w, instr, OF_LONGS[op], "long") end
  local type = M.type_of(w, instr, "int")
  return fill(w, instr, of_integers(w, instr, type), type)
end

return M
