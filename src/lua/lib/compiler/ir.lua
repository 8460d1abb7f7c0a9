-- The compiler's one representation: a graph of blocks, whose instructions are in SSA form.
--
-- It has only what a device has: integers, floats, booleans, memory and jumps. evaluate.lua makes
-- it from a Lua function, and the passes after that see nothing else. An instruction is also its
-- value, and its operands are its list items. Arithmetic has Lua's meaning; emit.lua lists the ops.
--
-- A block ends in a jump, a branch, a failure or the return. Only a block that is jumped to has
-- two predecessors, and its phis have an operand for each.
local concat, format, math_type = table.concat, string.format, math.type

---A constant or an instruction. values.lua has more kinds, which exist only while compiling.
---@class (private) clcore.Value
---@field kind string "const" or "instr"
---@field type string "int", "float" or "bool"; "list" for a list in private memory
---@field value any Of a constant.
---@field op string
---@field id integer|string
---@field block clcore.Block
---@field position clcore.Position
---@field name string? That of the Lua variable that first held it.
---@field site clcore.Site? What is reported if its check fails.
---@field has_effect boolean?
---@field [integer] clcore.Value
---@field [string] any What its op or its kind needs besides.

---@class (private) clcore.Block
---@field id integer Greater than that of its dominator.
---@field dominator clcore.Block?
---@field sources clcore.Block[] Its predecessors.
---@field targets clcore.Block[] Its successors: for a branch, where it goes if true and if false.
---@field exit clcore.Value? Its last instruction, unless that is a jump: a branch, fail or return.
---@field condition clcore.Value? Of the branch that leads here.
---@field is_loop boolean? Its second predecessor comes after it.
---@field [integer] clcore.Value
---@field [string] any What the passes know of it.

---@class (private) clcore.Position
---@field file string
---@field line integer?

---An error that the device may report. Each of the bytes 1 to 3 in its text stands for the next of
---the instruction's last operands, as an integer, a float or a boolean.
---@class (private) clcore.Site
---@field text string
---@field count integer Of those operands.

local ir = {}

local TYPES = { integer = "int", float = "float", boolean = "bool" }

---@param value any
---@return clcore.Value
function ir.constant(value)
  local kind = math_type(value) or type(value)
  return { kind = "const", type = TYPES[kind] or kind, value = value }
end

local constant = ir.constant
ir.NIL, ir.TRUE, ir.FALSE, ir.ZERO, ir.ONE =
  constant(nil), constant(true), constant(false), constant(0), constant(1)

---A key that two scalars share only if they are the same.
---@param value clcore.Value
---@return integer|string
function ir.key(value)
  value.id = value.id
    or value.type == "float" and format("%a", value.value)
    or "=" .. tostring(value.value)
  return value.id
end

---@param a clcore.Value
---@param b clcore.Value
---@return boolean
function ir.same(a, b)
  if a == b or a.kind ~= "const" or b.kind ~= "const" or a.type ~= b.type then return a == b end
  return a.type == "float" and ir.key(a) == ir.key(b) or a.type ~= "float" and a.value == b.value
end

---@param c clcore.Compilation
---@param dominator clcore.Block?
---@param ... clcore.Block its predecessors, which go on to it
---@return clcore.Block
function ir.new_block(c, dominator, ...)
  c.serial = c.serial + 1
  local block = { id = c.serial, dominator = dominator, sources = { ... }, targets = {} }
  block.known = dominator and dominator.known or {}
  for _, source in ipairs(block.sources) do
    source.targets[#source.targets + 1] = block
  end
  return block
end

---@param a clcore.Block
---@param b clcore.Block
---@return clcore.Block
function ir.common_dominator(a, b)
  while a ~= b do
    if a.id > b.id then
      a = a.dominator --[[@as clcore.Block]]
    else
      b = b.dominator --[[@as clcore.Block]]
    end
  end
  return a
end

---Adds an instruction, which has its op, its type and its operands, to a block or else the current
---one.
---@param c clcore.Compilation
---@param instr table
---@param block clcore.Block?
---@return clcore.Value
function ir.add(c, instr, block)
  block, c.serial, c.size = block or c.state.block, c.serial + 1, c.size + 1
  instr.kind, instr.id, instr.block, instr.position = "instr", c.serial, block, c.position
  block[#block + 1] = instr
  return instr
end

---A value that the call gives. There is one for each key.
---@param c clcore.Compilation
---@param key any
---@param input table its type, and what compile.lua needs to find it
---@return clcore.Value
function ir.input(c, key, input)
  if not c.inputs[key] then
    c.serial = c.serial + 1
    input.kind, input.op, input.id, input.block = "instr", "input", c.serial, c.entry
    c.inputs[key] = input
  end
  return c.inputs[key]
end

---@type table<string, function>
local FOLDS = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  div = function(a, b) return a / b end,
  idiv = function(a, b) return a // b end,
  mod = function(a, b) return a % b end,
  pow = function(a, b) return a ^ b end,
  band = function(a, b) return a & b end,
  bor = function(a, b) return a | b end,
  bxor = function(a, b) return a ~ b end,
  shl = function(a, b) return a << b end,
  shr = function(a, b) return a >> b end,
  unm = function(a) return -a end,
  bnot = function(a) return ~a end,
  eq = function(a, b) return a == b end,
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
  inside = function(a, first, last) return first <= a and a <= last end,
  ["not"] = function(a) return not a end,
  ["and"] = function(a, b) return a and b end,
  to_float = function(a) return a + 0.0 end,
  floor = function(a) return a // 1 end,
  ceil = function(a) return -(-a // 1) end,
  saturate = function(a)
    return math.tointeger(a // 1) or a > 0 and math.maxinteger or a < 0 and math.mininteger or 0
  end,
  abs = math.abs,
  min = math.min,
  max = math.max,
  ult = math.ult,
}

---@param value clcore.Value
---@param number integer|boolean
---@return boolean
local function is(value, number) return value.kind == "const" and value.value == number end

---@param op string
---@param type string
---@param a clcore.Value
---@param b clcore.Value
---@param third clcore.Value
---@return clcore.Value?
local function simplified(op, type, a, b, third)
  if op == "select" then
    if a.kind == "const" or ir.same(b, third) then return is(a, false) and third or b end
    return is(b, true) and is(third, false) and a or nil
  elseif op == "not" or op == "and" then
    return op == "not" and a.op == "not" and a[1]
      or op == "and" and (is(a, true) and b or is(b, true) and a)
      or nil
  elseif type == "int" and op == "sub" and b.kind == "const" then
    -- An index from 1 is often made from one from 0.
    return is(b, 0) and a or a.op == "add" and ir.same(a[2], b) and a[1] or nil
  elseif type == "int" and (op == "add" or op == "mul") then
    local identity = op == "add" and 0 or 1
    if op == "mul" and (is(a, 0) or is(b, 0)) then return ir.ZERO end
    return is(a, identity) and b or is(b, identity) and a or nil
  end
end

---An instruction with no effect, which may be a constant or an earlier one instead.
---@param c clcore.Compilation
---@param op string
---@param type string
---@param a clcore.Value
---@param b clcore.Value?
---@param third clcore.Value?
---@return clcore.Value
function ir.pure(c, op, type, a, b, third)
  if
    FOLDS[op]
    and a.kind == "const"
    and (b or a).kind == "const"
    and (third or a).kind == "const"
  then
    if not b then return constant(FOLDS[op](a.value)) end
    return constant(FOLDS[op](a.value, b.value, third and third.value or b.value))
  end
  local simple = simplified(op, type, a, b or a, third or a)
  if simple then return simple end
  if op == "select" and is(b or a, false) and is(third or a, true) then
    return ir.pure(c, "not", "bool", a)
  end
  local key = op
    .. " "
    .. ir.key(a)
    .. " "
    .. (b and ir.key(b) or "")
    .. " "
    .. (third and ir.key(third) or "")
  local earlier, block = c.instrs[key], c.state.block
  while earlier and block.id > earlier.block.id do
    block = block.dominator --[[@as clcore.Block]]
  end
  if earlier and block == earlier.block then return earlier end
  c.instrs[key] = ir.add(c, { op = op, type = type, a, b, third })
  return c.instrs[key]
end

---@param c clcore.Compilation
---@param value clcore.Value a number
---@return clcore.Value
function ir.to_float(c, value)
  if value.type == "float" then return value end
  -- What math.floor gives may be too large for an integer, and is then a float in Lua too.
  if value.op == "to_int" and value.is_rounded then
    return ir.pure(c, "add", "float", value[1], constant(0.0))
  end
  return ir.pure(c, "to_float", "float", value)
end

---@param c clcore.Compilation
---@param tag clcore.Value
---@param number integer
---@return clcore.Value
function ir.equals(c, tag, number)
  if tag.op == "select" and tag[2].kind == "const" and tag[3].kind == "const" then
    if is(tag[2], number) then return tag[1] end
    return is(tag[3], number) and ir.pure(c, "not", "bool", tag[1]) or ir.FALSE
  end
  return ir.pure(c, "eq", "bool", tag, constant(number))
end

---The one of several scalars of one type that `tag` picks. It picks none that is absent.
---@param c clcore.Compilation
---@param tag clcore.Value
---@param options table<integer, clcore.Value> from 0
---@param count integer
---@return clcore.Value
function ir.choose(c, tag, options, count)
  local last, others, is_tag = nil, {}, true
  for i = count - 1, 0, -1 do
    last = last or options[i]
    if options[i] and not ir.same(options[i], last) then others[#others + 1] = i end
    is_tag = is_tag and (not options[i] or options[i].type == "int" and is(options[i], i))
  end
  if is_tag and others[1] then return tag end
  for _, i in ipairs(others) do
    last = ir.pure(c, "select", last.type, ir.equals(c, tag, i), options[i], last)
  end
  return last --[[@as clcore.Value]]
end

---The blocks that can be reached, each after its dominator and, but for loops, its predecessors.
---@param entry clcore.Block
---@return clcore.Block[]
function ir.order(entry)
  local backwards, left, stack, blocks = {}, { [entry] = #entry.targets }, { entry }, {}
  while stack[1] do
    local block = stack[#stack]
    local target = block.targets[left[block]]
    left[block] = left[block] - 1
    if not target then
      backwards[#backwards + 1] = table.remove(stack)
    elseif not left[target] then
      stack[#stack + 1], left[target] = target, #target.targets
    end
  end
  for i, block in ipairs(backwards) do
    blocks[#backwards + 1 - i] = block
  end
  return blocks
end

---@param entry clcore.Block
---@return string
function ir.print(entry)
  local lines, numbers, count = {}, {}, 0
  local function name(item)
    if item.kind == "const" then return tostring(item.value) end
    if not numbers[item] then
      count = count + 1
      numbers[item] = (item.kind and "v" or "b") .. count
    end
    return numbers[item]
  end
  local function add(head, ...)
    local words = {}
    for _, list in ipairs { ... } do
      for _, item in ipairs(list) do
        words[#words + 1] = name(item)
      end
    end
    lines[#lines + 1] = "  " .. head .. (words[1] and " " or "") .. concat(words, ", ")
  end
  for _, block in ipairs(ir.order(entry)) do
    lines[#lines + 1] = name(block) .. ":"
    for _, instr in ipairs(block) do
      add(
        instr.type and format("%s: %s = %s", name(instr), instr.type, instr.op) or instr.op,
        instr
      )
    end
    add(block.exit and block.exit.op or "jump", block.exit or {}, block.targets)
  end
  return concat(lines, "\n")
end

return ir
