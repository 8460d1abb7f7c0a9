-- Running a function's ops on what is known when compiling, which leaves the instructions for the
-- rest.
--
-- Calls are followed, so functions, tables and metatables disappear. The ops are taken in their
-- order. A jump leaves its state pending at the target, where all that arrive are merged. loops.lua
-- deals with the jumps back.
local use = ...

local captured, decode, errors, guards = use "captured", use "decode", use "errors", use "guards"
local ir, loops, merge, numbers = use "ir", use "loops", use "merge", use "numbers"
local operators, state, tables, values = use "operators", use "state", use "tables", use "values"
local builtins, names = use "builtins", use "names"
local constant, each, format, math_type, move, unpack =
  ir.constant, merge.each, string.format, math.type, table.move, table.unpack

---@class (private) clcore.Frame
---@field proto clcore.Prototype
---@field base integer The slot of register 0.
---@field caller clcore.Frame?
---@field depth integer
---@field calls string The ops that led here.
---@field is_prelude boolean
---@field pc integer?
---@field position clcore.Position
---@field open clcore.Value[] The results of the op before, if it gives all that there are.
---@field pending clcore.Pending?

---The states that wait at each op. At 0 are those that have returned, each with its `results`.
---@alias clcore.Pending table<integer, clcore.State[]>

local M = {}

local DEEPEST, MOST_WORK, MOST_INSTRS = 48, 250000, 40000
M.MOST_WORK = MOST_WORK

---@param c clcore.Compilation
---@param operand integer|clcore.Value
---@return clcore.Value
local function read(c, operand)
  if not math_type(operand) then
    return operand --[[@as clcore.Value]]
  end
  local value = c.state.stack[c.frame.base + operand] or ir.NIL
  return value.type == "cell" and state.get(c, value, 1) or value
end

---@param c clcore.Compilation
---@param register integer
---@param value clcore.Value
local function write(c, register, value)
  local frame, stack = c.frame, c.state.stack
  if value.kind == "instr" and value.name == nil and register >= 0 and not frame.is_prelude then
    value.name = decode.local_name(frame.proto, frame.proto.code[frame.pc].word + 1, register)
  end
  local old = stack[frame.base + register]
  if old and old.type == "cell" then return state.set(c, old, 1, value) end
  stack[frame.base + register] = value
end

---@param c clcore.Compilation
---@param op clcore.Op
---@param first integer
---@return clcore.Value[]
local function operands(c, op, first)
  local list = {}
  for i = first, #op do
    list[#list + 1] = read(c, op[i])
  end
  return op.is_open and move(c.frame.open, 1, #c.frame.open, #list + 1, list) or list
end

---@param c clcore.Compilation
---@param op clcore.Op
---@param results clcore.Value[]
local function write_all(c, op, results)
  c.frame.open = results
  for i = 1, op.count or 1 do
    write(c, op.to + i - 1, results[i] or ir.NIL)
  end
end

---Empties the registers that are not read again from an op on. A closure may still read a cell.
---@param frame clcore.Frame
---@param path clcore.State
---@param pc integer
local function forget_dead(frame, path, pc)
  local live, stack = frame.proto.live, path.stack
  for register = -frame.proto.hidden, frame.proto.size - 1 do
    local value = stack[frame.base + register]
    if
      value
      and register ~= decode.CLOSURE
      and value.type ~= "cell"
      and not (live[register] and live[register][pc])
    then
      stack[frame.base + register] = nil
    end
  end
end

---@param pending clcore.Pending
---@param pc integer
---@param path clcore.State?
local function wait_at(pending, pc, path)
  if not path then return end
  pending[pc] = pending[pc] or {}
  table.insert(pending[pc], path)
end

---Goes on with one state, and leaves the other at the op's target.
---@param c clcore.Compilation
---@param op clcore.Op
---@param jumping clcore.State?
---@param staying clcore.State?
local function jump(c, op, jumping, staying)
  wait_at(c.frame.pending, op.target, jumping)
  c.state = staying --[[@as clcore.State]]
end

---@param c clcore.Compilation
---@param op clcore.Op
---@param yes clcore.State?
---@param no clcore.State?
local function jump_when(c, op, yes, no)
  if op.when then return jump(c, op, yes, no) end
  return jump(c, op, no, yes)
end

---The cell of an upvalue; or its value, if that is the script's.
---@param c clcore.Compilation
---@param number integer
---@return clcore.Value
local function upvalue_or_cell(c, number)
  local closure = read(c, decode.CLOSURE)
  if closure.kind == "ref" then return state.get(c, closure, number) end
  if closure.kind == "const" then return constant(c.upvalue(closure.value, number)) end
  return captured.read(c, closure, "upvalue", number, c.frame.proto.upvalues[number].name)
end

---@param c clcore.Compilation
---@param number integer
---@return clcore.Value
local function upvalue(c, number)
  local value = upvalue_or_cell(c, number)
  return value.type == "cell" and state.get(c, value, 1) or value
end

---@param c clcore.Compilation
---@param name string?
local function refuse_outer(c, name)
  errors.refuse(
    c,
    format(
      "a function cannot assign to %s outside it",
      name and "'" .. name .. "', which is" or "a variable"
    )
  )
end

---@type table<string, fun(c: clcore.Compilation, op: clcore.Op): any>
local OPS = {
  move = function(c, op)
    local value = read(c, op[1])
    for register = op.to, op.to + (op.count or 1) - 1 do
      write(c, register, value)
    end
  end,
  move_tested = function(c, op)
    local value = read(c, op[1])
    write(
      c,
      op.to,
      values.map(
        c,
        value,
        function(option) return option.type == "bool" and constant(op.key) or option end
      )
    )
  end,
  get_upvalue = function(c, op) write(c, op.to, upvalue(c, op.key)) end,
  set_upvalue = function(c, op)
    local cell = upvalue_or_cell(c, op.key)
    if cell.type ~= "cell" then refuse_outer(c, c.frame.proto.upvalues[op.key].name) end
    state.set(c, cell, 1, read(c, op[1]))
  end,
  get_global = function(c, op) write(c, op.to, operators.index(c, upvalue(c, op.key), op[1])) end,
  set_global = function(c, op)
    local target = upvalue(c, op.key)
    if target.kind == "captured" and (c.frame.proto.upvalues[op.key].name or "_ENV") == "_ENV" then
      refuse_outer(c, op[1].value)
    end
    operators.set_index(c, target, op[1], read(c, op[2]))
  end,
  declare_global = function(c) refuse_outer(c) end,
  get = function(c, op) write(c, op.to, operators.index(c, read(c, op[1]), read(c, op[2]))) end,
  set = function(c, op) operators.set_index(c, read(c, op[1]), read(c, op[2]), read(c, op[3])) end,
  new_table = function(c, op) write(c, op.to, state.allocate(c, "table")) end,
  set_list = function(c, op)
    local list = read(c, op[1])
    for i, value in ipairs(operands(c, op, 2)) do
      tables.set(c, list, constant(op.key + i), operators.as_item(c, value))
    end
  end,
  method = function(c, op)
    local method = operators.index(c, read(c, op[1]), read(c, op[2]))
    write(c, op.to + 1, read(c, op[1]))
    write(c, op.to, method)
  end,
  binary = function(c, op)
    write(c, op.to, operators.arithmetic(c, op.key, read(c, op[1]), read(c, op[2])))
  end,
  -- Lua adds the negated constant, which shows in the sign of a zero.
  subtract_zero = function(c, op)
    write(c, op.to, operators.arithmetic(c, "add", read(c, op[1]), ir.ZERO, "sub"))
  end,
  unary = function(c, op)
    local value = read(c, op[1])
    if op.key == "not" then
      return write(c, op.to, ir.pure(c, "not", "bool", values.map(c, value, values.truth)))
    end
    write(
      c,
      op.to,
      op.key == "len" and operators.length(c, value) or operators.arithmetic(c, op.key, value)
    )
  end,
  concat = function(c, op)
    for i = #op - 1, 1, -1 do
      write(c, op[i] --[[@as integer]], operators.concat(c, read(c, op[i]), read(c, op[i + 1])))
    end
  end,
  close = function(c, op)
    for register = op.key, c.frame.proto.size - 1 do
      c.state.stack[c.frame.base + register] = c.state.stack[c.frame.base + register]
        and read(c, register)
    end
  end,
  to_close = function(c, op)
    local value = read(c, op[1])
    if value.kind ~= "const" or value.value then
      errors.refuse(c, "a to-be-closed variable cannot be used on a device")
    end
  end,
  jump = function(c, op) jump(c, op, c.state, nil) end,
  compare = function(c, op)
    local a, b = read(c, op[1]), read(c, op[2])
    if op.key == "eq" and a.kind == "union" and b.kind == "const" then
      return jump_when(
        c,
        op,
        state.branch_on(c, a, function(option) return operators.raw_equal(c, option, b) end)
      )
    end
    jump_when(c, op, state.branch(c, operators.compare(c, op.key, a, b)))
  end,
  test = function(c, op) jump_when(c, op, state.branch_on(c, read(c, op[1]), values.truth)) end,
  call = function(c, op)
    forget_dead(c.frame, c.state, c.frame.pc)
    local callee, arguments = read(c, op[1]), operands(c, op, 2)
    -- If only the callee has a table, a loop there can replace it by a new one at no cost.
    for i = 1, callee.type == "function" and callee.kind ~= "const" and #op or 0 do
      c.state.stack[c.frame.base + op[i]] = nil
    end
    write_all(c, op, { M.call(c, callee, arguments) })
  end,
  ["return"] = function(c, op)
    c.state.results = operands(c, op, 1)
    wait_at(c.frame.pending, 0, c.state)
    c.state = nil
  end,
  begin_for = function(c, op)
    local enters, index, stop, step = loops.begin(c, read(c, op[1]), read(c, op[2]), read(c, op[3]))
    write_all(c, op, { index, stop, step })
    jump_when(c, op, state.branch(c, enters))
  end,
  next_for = function(c, op)
    local index, step = read(c, op[1]), read(c, op[3])
    local again, done = state.branch(c, loops.goes_on(c, index, read(c, op[2]), step))
    c.state = again or c.state
    if again then write(c, op.to, numbers.arithmetic(c, "add", index, step)) end
    jump(c, op, again, done)
  end,
  begin_each = function(c, op)
    if read(c, op[2]).type ~= "nil" then
      errors.refuse(c, "a loop with a to-be-closed value cannot run on a device")
    end
    write(c, op.to, read(c, op[1]))
  end,
  next_each = function(c, op)
    local list, control = read(c, op[2]), read(c, op[3])
    if
      names.of(read(c, op[1]).value) == "next_item"
      and control.type == "int"
      and list.type == "table"
      and list.kind ~= "view"
    then
      local index = ir.pure(c, "add", "int", control, ir.ONE)
      local item = operators.index(c, list, index)
      local more, done = state.branch_on(c, item, values.is_present)
      jump(c, op, done, more)
      if not more then return end
      write(c, op[3], index)
      return write_all(c, op, { index, values.map(c, item, function(option) return option end) })
    end
    write_all(c, op, { M.call(c, read(c, op[1]), { read(c, op[2]), read(c, op[3]) }) })
    local more, done = state.branch_on(c, read(c, op.to), values.is_present)
    jump(c, op, done, more)
    if more then
      write(
        c,
        op[3] --[[@as integer]],
        values.map(c, read(c, op.to), function(option) return option end)
      )
    end
  end,
  closure = function(c, op)
    local closure, stack, base = state.allocate(c, "function", op.key), c.state.stack, c.frame.base
    for number = 0, #op.key.upvalues - (op.key.upvalues[0] and 0 or 1) do
      local source = op.key.upvalues[number]
      local cell = source.in_stack and (stack[base + source.index] or ir.NIL)
        or upvalue_or_cell(c, source.index)
      if source.in_stack and cell.type ~= "cell" then
        stack[base + source.index] = state.allocate(c, "cell")
        state.set(c, stack[base + source.index], 1, cell)
      end
      state.set(c, closure, number, source.in_stack and stack[base + source.index] or cell)
    end
    write(c, op.to, closure)
  end,
  varargs = function(c, op)
    local list, results = read(c, op[1]), {}
    for i = 1, errors.constant(c, tables.field(c, list, "n"), "the number of values in '...'") do
      results[i] = tables.field(c, list, i)
    end
    write_all(c, op, results)
  end,
}

---Makes the current state that of all the paths that have come to an op.
---@param c clcore.Compilation
---@param pc integer
---@param paths clcore.State[]
function M.arrive(c, pc, paths)
  for i, path in ipairs(paths) do
    forget_dead(c.frame, path, pc)
    c.state = i == 1 and path or merge.join(c, c.state, path)
  end
end

---@param c clcore.Compilation
---@param frame clcore.Frame
---@param op clcore.Op
local function execute(c, frame, op)
  c.work = c.work + 1
  if c.work > MOST_WORK or c.size > MOST_INSTRS then
    local text =
      "the function is too large once its calls are inlined and its loops unrolled: the limit \z
        is %d %s"
    errors.refuse(
      c,
      c.work > MOST_WORK and format(text, MOST_WORK, "steps of compiling")
        or format(text, MOST_INSTRS, "instructions")
    )
  end
  if not frame.is_prelude then
    op.position = op.position or errors.position(frame.proto, frame.proto.lines[op.word])
    frame.position, c.position = op.position, op.position
  end
  OPS[op.name](c, op)
end

---Runs the ops from `first` to `last`. Gives the states that have left those, by where they went.
---@param c clcore.Compilation
---@param first integer
---@param last integer
---@param pending clcore.Pending those that wait at the start
---@param is_iteration boolean? of the loop that begins at `first`
---@return clcore.Pending
function M.sweep(c, first, last, pending, is_iteration)
  local frame, pc = c.frame, first - 1
  local all_loops = frame.proto.loops
  local function run()
    while pc < last do
      pc = pc + 1
      local loop = (pc > first or not is_iteration) and all_loops[pc]
      frame.pc, frame.pending = pc, pending
      if pending[pc] or loop and c.state then
        wait_at(pending, pc, c.state)
        M.arrive(c, pc, pending[pc])
        pending[pc] = nil
      end
      if loop then
        pc = loop.last
        loops.run(c, loop, pending)
      elseif c.state then
        execute(c, frame, frame.proto.code[pc])
      end
    end
  end
  repeat
    local has_ended, thrown = pcall(run)
    if not has_ended and thrown ~= errors.FAILED then error(thrown, 0) end
    c.frame = frame
    if not has_ended then c.state = nil end
  until has_ended
  wait_at(pending, last + 1, c.state)
  c.state = nil
  return pending
end

---@param c clcore.Compilation
---@param closure clcore.Value
---@param proto clcore.Prototype
---@param arguments clcore.Value[]
---@return clcore.Value ...
local function run_closure(c, closure, proto, arguments)
  local caller, position, top, stack = c.frame, c.position, c.state.top, c.state.stack
  local depth = caller and caller.depth + 1 or 1
  if depth > DEEPEST then
    errors.refuse(
      c,
      format("recursion must end within %d calls, by what is known when compiling", DEEPEST),
      true
    )
  end
  decode.decode(proto)
  local base = top + proto.hidden + 1
  local is_prelude = closure.kind == "const"
    or closure.kind == "ref" and proto.source == builtins.PRELUDE
  c.frame = {
    proto = proto,
    base = base,
    caller = caller,
    depth = depth,
    calls = caller and caller.calls .. " " .. caller.pc or "",
    is_prelude = is_prelude,
    position = position,
    open = {},
  }
  c.state.top = base + proto.size - 1
  for slot = top + 1, c.state.top do
    stack[slot] = nil
  end
  stack[base + decode.CLOSURE] = closure
  for i = 1, proto.parameters do
    local argument = arguments[i] or ir.NIL
    argument.name = argument.name
      or argument.kind == "instr" and not is_prelude and decode.local_name(proto, 2, i - 1)
      or nil
    stack[base + i - 1] = argument
  end
  if proto.is_vararg then
    stack[base + decode.VARARGS] = state.pack(c, arguments, proto.parameters + 1)
    stack[base + proto.parameters] = proto.has_vararg_table and stack[base + decode.VARARGS] or nil
  end
  local outcomes = {}
  for i, path in ipairs(M.sweep(c, 1, #proto.code, {})[0] or {}) do
    outcomes[i], path.top = { state = path, results = path.results }, top
  end
  c.frame, c.position = caller, position
  return merge.outcomes(c, outcomes)
end

---@param c clcore.Compilation
---@param callee clcore.Value
---@param arguments clcore.Value[]
---@return clcore.Value ...
function M.call(c, callee, arguments)
  return each(c, callee, function(fn)
    if fn.type ~= "function" then
      local handler = operators.metamethod(c, fn, "__call")
      if handler.type == "nil" or #arguments > 255 then
        errors.fail_type(c, "call", fn, values.type_name(fn), 1)
      end
      return M.call(c, handler, { fn, unpack(arguments) })
    end
    local name = fn.kind == "const" and names.of(fn.value)
    local builtin = builtins.find(name)
    if type(builtin) == "table" then
      return builtins.apply(c, name --[[@as string]], builtin, arguments)
    end
    fn = builtin and constant(builtin) or fn
    local proto = fn.proto
      or fn.node and fn.node.proto
      or (builtin or not name) and guards.prototype(fn.value)
    if not proto then
      errors.refuse(
        c,
        format(
          "%s cannot run on a device",
          name and "'" .. name .. "'" or "a function of C" .. errors.variable(c, 1)
        )
      )
    end
    return run_closure(c, fn, proto --[[@as clcore.Prototype]], arguments)
  end)
end

return M
