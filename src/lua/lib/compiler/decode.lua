-- Lua's opcodes as a smaller set of ops that is the same for 5.4 and 5.5, with the loops and the
-- liveness of registers. A constant operand is a value of ir.lua, and any other is a register.
local use = ...

local ir = use "ir"
local constant, max = ir.constant, math.max

---@class (private) clcore.Op
---@field name string
---@field word integer? The place of its opcode.
---@field position clcore.Position?
---@field [integer] any Its operands, which it reads: registers, or values.
---@field to integer? The first register that it writes.
---@field count integer? How many it writes, if not one; -1 for all that there are.
---@field is_open boolean? It has more operands: all the results of the op before it.
---@field target integer? Where it may jump.
---@field when boolean? The truth for which it does.
---@field key any What else it needs: an operator, an upvalue's number, a prototype.
---@field is_label boolean?

---@class (private) clcore.CodeLoop
---@field first integer
---@field last integer
---@field op clcore.Op That jumps back last.

local M = { VARARGS = -1, CLOSURE = -2 } -- hidden registers; those of loops follow

local OPCODES = [[
  MOVE LOADI LOADF LOADK LOADKX LOADFALSE LFALSESKIP LOADTRUE LOADNIL GETUPVAL SETUPVAL GETTABUP
  GETTABLE GETI GETFIELD SETTABUP SETTABLE SETI SETFIELD NEWTABLE SELF ADDI ADDK SUBK MULK MODK
  POWK DIVK IDIVK BANDK BORK BXORK SHRI SHLI ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR
  MMBIN MMBINI MMBINK UNM BNOT NOT LEN CONCAT CLOSE TBC JMP EQ LT LE EQK EQI LTI LEI GTI GEI
  TEST TESTSET CALL TAILCALL RETURN RETURN0 RETURN1 FORLOOP FORPREP TFORPREP TFORCALL TFORLOOP
  SETLIST CLOSURE VARARG %s VARARGPREP EXTRAARG]]

---By Lua's version and then by number. 5.5 also exchanges SHRI and SHLI, which are decoded alike.
---@type table<integer, string[]>
M.opcodes = {}
for version, more in next, { [0x54] = "", [0x55] = "GETVARG ERRNNIL" } do
  local names, count = {}, 0
  for name in string.gmatch(string.format(OPCODES, more), "%w+") do
    names[count], count = name, count + 1
  end
  M.opcodes[version] = names
end

-- By the number of the metamethod, from 6.
local OPERATORS =
  { "add", "sub", "mul", "mod", "pow", "div", "idiv", "band", "bor", "bxor", "shl", "shr" }

---The fields of one opcode, and its neighbours.
---@class (private) clcore.Word
---@field proto clcore.Prototype
---@field pc integer
---@field a integer
---@field b integer
---@field c integer
---@field k boolean
---@field bx integer
---@field loops table<integer, integer> The hidden registers of each numeric loop, by its A.

---@param w clcore.Word
---@param index integer
---@return clcore.Value
local function K(w, index) return constant(w.proto.constants[index]) end

---@param w clcore.Word
---@return integer|clcore.Value
local function RKC(w) return w.k and K(w, w.c) or w.c end

---The immediate operand of a comparison.
---@param w clcore.Word
---@return clcore.Value
local function sB(w) return constant(w.c ~= 0 and w.b - 127.0 or w.b - 127) end

---@param w clcore.Word
---@return integer
local function extra(w) return w.proto.words[w.pc + 1] >> 7 end

---@param w clcore.Word
---@param value any
---@return clcore.Op
local function load(w, value) return { name = "move", to = w.a, constant(value) } end

---Adds the registers from `first` as operands: `count` of them, or with -1 up to those of the op
---before.
---@param w clcore.Word
---@param op clcore.Op
---@param first integer
---@param count integer
---@return clcore.Op
local function with_registers(w, op, first, count)
  op.is_open = count < 0
  local stop = op.is_open and w.proto.words[w.pc - 1] >> 7 & 0xff or first + count
  for register = first, stop - 1 do
    op[#op + 1] = register
  end
  return op
end

---An arithmetic opcode is followed by one for its metamethod, which has the operands as they were
---written.
---@param w clcore.Word
---@param other integer|clcore.Value
---@return clcore.Op
local function arithmetic(w, other)
  ---@type clcore.Op
  local op = {
    name = "binary",
    key = OPERATORS[w.c - 5],
    to = w.proto.words[w.pc - 1] >> 7 & 0xff,
    w.a,
    other,
  }
  if w.k then
    op[1], op[2] = other, w.a
  end
  return op
end

---A test is followed by the jump that it may skip.
---@param w clcore.Word
---@param op clcore.Op
---@return clcore.Op
local function test(w, op)
  op.when, op.target = not w.k, w.pc + 2
  return op
end

---@param operator string
---@param operands fun(w: clcore.Word): any, any
---@return fun(w: clcore.Word): clcore.Op
local function comparison(operator, operands)
  return function(w) return test(w, { name = "compare", key = operator, operands(w) }) end
end

---@param operator string
---@return fun(w: clcore.Word): clcore.Op
local function unary(operator)
  return function(w) return { name = "unary", key = operator, to = w.a, w.b } end
end

---The register of a loop's first variable. That of a generic loop is one further.
---@param w clcore.Word
---@return integer
local function variable(w) return w.a + (w.proto.version == 0x54 and 3 or 2) end

---Each gives the ops of an opcode.
---@type table<string, fun(w: clcore.Word): clcore.Op?, clcore.Op?>
local DECODERS = {
  MOVE = function(w) return { name = "move", to = w.a, w.b } end,
  LOADI = function(w) return load(w, w.bx - 0xffff) end,
  LOADF = function(w) return load(w, w.bx - 65535.0) end,
  LOADK = function(w) return load(w, w.proto.constants[w.bx]) end,
  LOADKX = function(w) return load(w, w.proto.constants[extra(w)]) end,
  LOADFALSE = function(w) return load(w, false) end,
  LFALSESKIP = function(w) return load(w, false), { name = "jump", target = w.pc + 2 } end,
  LOADTRUE = function(w) return load(w, true) end,
  LOADNIL = function(w) return { name = "move", to = w.a, count = w.b + 1, ir.NIL } end,
  GETUPVAL = function(w) return { name = "get_upvalue", to = w.a, key = w.b } end,
  SETUPVAL = function(w) return { name = "set_upvalue", key = w.b, w.a } end,
  GETTABUP = function(w) return { name = "get_global", to = w.a, key = w.b, K(w, w.c) } end,
  GETTABLE = function(w) return { name = "get", to = w.a, w.b, w.c } end,
  GETI = function(w) return { name = "get", to = w.a, w.b, constant(w.c) } end,
  GETFIELD = function(w) return { name = "get", to = w.a, w.b, K(w, w.c) } end,
  GETVARG = function(w) return { name = "get", to = w.a, M.VARARGS, w.c } end,
  SETTABUP = function(w) return { name = "set_global", key = w.a, K(w, w.b), RKC(w) } end,
  SETTABLE = function(w) return { name = "set", w.a, w.b, RKC(w) } end,
  SETI = function(w) return { name = "set", w.a, constant(w.b), RKC(w) } end,
  SETFIELD = function(w) return { name = "set", w.a, K(w, w.b), RKC(w) } end,
  NEWTABLE = function(w) return { name = "new_table", to = w.a } end,
  SELF = function(w)
    return {
      name = "method",
      to = w.a,
      count = 2,
      w.b,
      w.proto.version == 0x54 and RKC(w) or K(w, w.c),
    }
  end,
  MMBIN = function(w) return arithmetic(w, w.b) end,
  MMBINI = function(w)
    local op = arithmetic(w, constant(w.b - 127))
    if op.key == "sub" and w.b == 127 then op.name = "subtract_zero" end
    return op
  end,
  MMBINK = function(w) return arithmetic(w, K(w, w.b)) end,
  UNM = unary "unm",
  BNOT = unary "bnot",
  NOT = unary "not",
  LEN = unary "len",
  CONCAT = function(w) return with_registers(w, { name = "concat", to = w.a }, w.a, w.b) end,
  CLOSE = function(w) return { name = "close", key = w.a } end,
  TBC = function(w) return { name = "to_close", w.a } end,
  JMP = function(w)
    return { name = "jump", target = w.pc + 1 + (w.proto.words[w.pc] >> 7) - 0xffffff }
  end,
  EQ = comparison("eq", function(w) return w.a, w.b end),
  LT = comparison("lt", function(w) return w.a, w.b end),
  LE = comparison("le", function(w) return w.a, w.b end),
  EQK = comparison("eq", function(w) return w.a, K(w, w.b) end),
  EQI = comparison("eq", function(w) return w.a, sB(w) end),
  LTI = comparison("lt", function(w) return w.a, sB(w) end),
  LEI = comparison("le", function(w) return w.a, sB(w) end),
  GTI = comparison("lt", function(w) return sB(w), w.a end),
  GEI = comparison("le", function(w) return sB(w), w.a end),
  TEST = function(w) return test(w, { name = "test", w.a }) end,
  TESTSET = function(w)
    return test(w, { name = "test", w.b }), { name = "move_tested", to = w.a, key = w.k, w.b }
  end,
  CALL = function(w)
    return with_registers(w, { name = "call", to = w.a, count = w.c - 1, w.a }, w.a + 1, w.b - 1)
  end,
  -- The RETURN that follows it gives all the results.
  TAILCALL = function(w)
    return with_registers(
      w,
      { name = "call", to = w.a, count = -1, key = "tail", w.a },
      w.a + 1,
      w.b - 1
    )
  end,
  RETURN = function(w) return with_registers(w, { name = "return" }, w.a, w.b - 1) end,
  RETURN0 = function() return { name = "return" } end,
  RETURN1 = function(w) return { name = "return", w.a } end,
  -- Its hidden registers have the index, the limit and the step. The second op is the loop's head.
  FORPREP = function(w)
    w.proto.hidden = w.proto.hidden + 3
    local state = -w.proto.hidden
    w.loops[w.a] = state
    return {
      name = "begin_for",
      to = state,
      count = 3,
      target = w.pc + w.bx + 2,
      w.a,
      w.a + 1,
      w.a + 2,
    }, { name = "move", to = variable(w), state }
  end,
  FORLOOP = function(w)
    local state = w.loops[w.a]
    return {
      name = "next_for",
      to = state,
      target = w.pc - w.bx,
      key = "head",
      state,
      state + 1,
      state + 2,
    }
  end,
  -- Lua calls the iterator at the loop's end. Here that is its head, and the control value is
  -- hidden.
  TFORPREP = function(w)
    w.proto.hidden = w.proto.hidden + 1
    local control, call = -w.proto.hidden, w.pc + 1 + w.bx
    local count = w.proto.words[call] >> 24
    return { name = "begin_each", to = control, w.a + 2, w.a + 3 }, {
      name = "next_each",
      to = variable(w) + 1,
      count = count,
      target = call + 2,
      w.a,
      w.a + 1,
      control,
    }
  end,
  TFORLOOP = function(w) return { name = "jump", target = w.pc - w.bx, key = "head" } end,
  SETLIST = function(w)
    local word, is_old = w.proto.words[w.pc], w.proto.version == 0x54
    local count, first = is_old and w.b or word >> 16 & 0x3f, is_old and w.c or word >> 22
    if w.k then first = first + extra(w) * (is_old and 256 or 1024) end
    return with_registers(
      w,
      { name = "set_list", key = first, w.a },
      w.a + 1,
      count == 0 and -1 or count
    )
  end,
  CLOSURE = function(w)
    local op = { name = "closure", to = w.a, key = w.proto.children[w.bx] }
    for _, upvalue in next, op.key.upvalues do
      op[#op + 1] = upvalue.in_stack and upvalue.index ~= w.a and upvalue.index or nil
    end
    return op
  end,
  VARARG = function(w) return { name = "varargs", to = w.a, count = w.c - 1, M.VARARGS } end,
  ERRNNIL = function(w) return { name = "declare_global", w.a } end,
}

---@param proto clcore.Prototype
---@return clcore.Op[]
local function decode_words(proto)
  local code, firsts, lasts, names = {}, {}, {}, M.opcodes[proto.version]
  local w = { proto = proto, loops = {} }
  for pc, word in ipairs(proto.words) do
    w.pc, w.a, w.k, w.b, w.c, w.bx =
      pc, word >> 7 & 0xff, word & 0x8000 ~= 0, word >> 16 & 0xff, word >> 24, word >> 15
    firsts[pc] = #code + 1
    -- The opcodes with no decoder are covered by a neighbour's.
    local decoder = DECODERS[names[word & 0x7f]]
    for _, op in ipairs(decoder and { decoder(w) } or {}) do
      code[#code + 1], op.word = op, pc
    end
    lasts[pc] = #code
  end
  for _, op in ipairs(code) do
    op.target = op.target and (op.key == "head" and lasts or firsts)[op.target]
    if op.target then code[op.target].is_label = true end
  end
  return code
end

---A loop runs from the target of a jump back to the last such jump. With `goto` two may overlap,
---and the first then grows to hold the second.
---@param code clcore.Op[]
---@return table<integer, clcore.CodeLoop>
local function find_loops(code)
  local loops = {}
  for pc, op in ipairs(code) do
    if op.target and op.target <= pc then
      loops[op.target] = { first = op.target, last = pc, op = op }
    end
  end
  for first = #code, 1, -1 do
    local loop, pc = loops[first], first + 1
    while loop and pc <= loop.last do
      if loops[pc] then loop.last = max(loop.last, loops[pc].last) end
      pc = loops[pc] and loops[pc].last + 1 or pc + 1
    end
  end
  return loops
end

---@param op clcore.Op
---@param register integer
---@return boolean
local function writes(op, register)
  return op.to ~= nil and register >= op.to and register < op.to + (op.count or 1)
end

---For each register, the ops before which its value may still be read.
---@param code clcore.Op[]
---@return table<integer, table<integer, boolean>>
local function find_live(code)
  local sources, live = {}, {}
  for pc, op in ipairs(code) do
    if op.target then sources[op.target] = { pc, sources[op.target] } end
    if op.name ~= "jump" and op.name ~= "return" then sources[pc + 1] = { pc, sources[pc + 1] } end
  end
  for pc, op in ipairs(code) do
    for _, register in ipairs(op) do
      local work = math.type(register) and { pc } or {}
      local before = work[1] and (live[register] or {})
      live[register] = before
      while work[1] do
        local at = table.remove(work)
        local source = not before[at] and sources[at]
        before[at] = true
        while source do
          if not writes(code[source[1]], register) then work[#work + 1] = source[1] end
          source = source[2]
        end
      end
    end
  end
  return live
end

---Adds `code`, `hidden`, `loops` and `live` to a prototype, once.
---@param proto clcore.Prototype
function M.decode(proto)
  if proto.code then return end
  proto.hidden = 2
  local code = decode_words(proto)
  proto.loops, proto.live, proto.code = find_loops(code), find_live(code), code
end

---The local variable in a register at an opcode.
---@param proto clcore.Prototype
---@param word integer
---@param register integer
---@return string?
function M.local_name(proto, word, register)
  for _, each in ipairs(proto.locals) do
    if each.first > word then break end
    if word <= each.last and register == 0 then return string.match(each.name or "", "^[%w_]+$") end
    if word <= each.last then register = register - 1 end
  end
end

---What an operand of the op at `pc` is, in the words of Lua's own errors.
---@param proto clcore.Prototype
---@param pc integer
---@param register any
---@return string? kind, string? name
function M.describe(proto, pc, register)
  local code = proto.code --[=[@as clcore.Op[]]=]
  if not math.type(register) then return end
  local name = register >= 0 and M.local_name(proto, code[pc].word, register)
  if name then return "local", name end
  repeat
    pc = pc - 1
  until pc == 0 or code[pc].to == register
  local op = code[pc] or {}
  local key = op[op.name == "get_global" and 1 or 2]
  if op.name == "get_upvalue" then return "upvalue", proto.upvalues[op.key].name end
  if op.name == "move" or op.name == "get" and (math.type(key) or key.type ~= "string") then
    return M.describe(proto, pc, op[1])
  end
  if op.name == "get" or op.name == "method" then
    return op.name == "get" and "field" or "method", key.value
  end
  if op.name ~= "get_global" then return end
  return (proto.upvalues[op.key].name or "_ENV") == "_ENV" and "global" or "field", key.value
end

return M
