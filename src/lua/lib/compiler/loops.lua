-- Loops. Each is first run once as it is. A short one of known length is then unrolled.
--
-- Any other is rolled. The state that goes back is merged with that at the head, which makes phis
-- of what has changed, and the body is run again from there until nothing new changes. If that
-- fails, say because a table grows, the loop is unrolled after all.
local use = ...

local errors, ir, merge, numbers = use "errors", use "ir", use "merge", use "numbers"
local filling, lists = use "filling", use "lists"
local names, operators, state, values = use "names", use "operators", use "state", use "values"
local constant, format, pure = ir.constant, string.format, ir.pure

local M = {}

local FEW_ITERATIONS, FEW_INSTRS = 32, 768
local MOST_ITERATIONS, MOST_UNDECIDED, MOST_ROUNDS, MOST_PEELED = 4096, 64, 12, 2

---@param c clcore.Compilation
---@param value clcore.Value
---@param what string
---@return clcore.Value
local function check_number(c, value, what)
  return merge.each(c, value, function(option)
    if values.is_number(operators.coerced(option)) then return operators.coerced(option) end
    return errors.fail(
      c,
      { format("'for' %s must be a number", what), table.unpack(option.missing or {}) }
    )
  end)
end

---@param c clcore.Compilation
---@param step clcore.Value
---@param fn fun(is_up: boolean): clcore.Value
---@return clcore.Value
local function by_direction(c, step, fn)
  local is_up = numbers.compare(c, "lt", ir.ZERO, step)
  if is_up.kind == "const" then return fn(is_up.value) end
  return values.select(c, is_up, fn(true), fn(false))
end

---Whether a numeric loop is entered, and its state. A loop of integers goes on while its index is
---before `stop`, so that nothing overflows.
---@param c clcore.Compilation
---@param first clcore.Value
---@param last clcore.Value
---@param step clcore.Value
---@return clcore.Value enters, clcore.Value index, clcore.Value stop, clcore.Value step
function M.begin(c, first, last, step)
  last, step, first =
    check_number(c, last, "limit"),
    check_number(c, step, "step"),
    check_number(c, first, "initial value")
  errors.check(
    c,
    pure(c, "not", "bool", numbers.compare(c, "eq", step, ir.ZERO)),
    { "'for' step is zero" }
  )
  if first.type == "float" or step.type == "float" then
    first, last, step = ir.to_float(c, first), ir.to_float(c, last), ir.to_float(c, step)
    local skips = by_direction(
      c,
      step,
      function(up) return pure(c, "lt", "bool", up and last or first, up and first or last) end
    )
    return pure(c, "not", "bool", skips), first, last, step
  end
  local function limit(is_up)
    if last.type == "int" then return last end
    return pure(c, "saturate", "int", pure(c, is_up and "floor" or "ceil", "float", last))
  end
  -- Lua takes NaN for a limit below all integers.
  if last.type == "float" then
    last = values.select(c, pure(c, "eq", "bool", last, last), last, constant(-math.huge))
  end
  local enters = by_direction(
    c,
    step,
    function(is_up)
      return numbers.compare(c, "le", is_up and first or last, is_up and last or first)
    end
  )
  local stop = by_direction(c, step, function(is_up)
    local spare = pure(c, "sub", "int", step, constant(is_up and 1 or -1))
    if ir.same(spare, ir.ZERO) then return limit(is_up) end
    local edge =
      pure(c, "add", "int", constant(is_up and math.mininteger or math.maxinteger), spare)
    return pure(
      c,
      "sub",
      "int",
      pure(c, is_up and "max" or "min", "int", limit(is_up), edge),
      spare
    )
  end)
  return enters, first, stop, step
end

---@param c clcore.Compilation
---@param index clcore.Value
---@param stop clcore.Value
---@param step clcore.Value
---@return clcore.Value
function M.goes_on(c, index, stop, step)
  local op = index.type == "int" and "lt" or "le"
  index = op == "le" and pure(c, "add", "float", index, step) or index
  return by_direction(
    c,
    step,
    function(is_up) return pure(c, op, "bool", is_up and index or stop, is_up and stop or index) end
  )
end

---The index, the stop and the step of a numeric loop. One of ipairs over a table that the function
---has made counts as such.
---@param c clcore.Compilation
---@param loop clcore.CodeLoop
---@param path clcore.State
---@return any ...
local function counters(c, loop, path)
  local stack, base, head = path.stack, c.frame.base, c.frame.proto.code[loop.first]
  if loop.op.name == "next_for" then
    return table.unpack(stack, base + loop.op.to, base + loop.op.to + 2)
  end
  local iterator, list =
    head.name == "next_each" and stack[base + head[1]],
    head.name == "next_each" and stack[base + head[2]]
  if not iterator or not list or list.kind ~= "ref" or names.of(iterator.value) ~= "next_item" then
    return
  end
  return ir.ZERO, constant(#path.heap[list].keys), ir.ONE
end

---@param index clcore.Value?
---@param stop clcore.Value
---@param step clcore.Value
---@return number? nil if it is not known
local function count_iterations(index, stop, step)
  if not index or index.kind ~= "const" or stop.kind ~= "const" or step.kind ~= "const" then
    return nil
  end
  return (stop.value + 0.0 - index.value) / step.value + 1
end

---Runs the body from the current state. Gives the paths that have left it, and the one that goes
---back.
---@param c clcore.Compilation
---@param loop clcore.CodeLoop
---@param waiting clcore.Pending?
---@return clcore.Pending, clcore.State?
local function iterate(c, loop, waiting)
  local left = c.sweep(c, loop.first, loop.last, waiting or {}, true)
  if not left[loop.first] then return left, nil end
  c.arrive(c, loop.first, left[loop.first])
  left[loop.first] = nil
  merge.fold_options(c)
  return left, c.state
end

---Begins an iteration that may be undone, by beginning another from the same state.
---@param c clcore.Compilation
---@param head clcore.State
local function try_from(c, head)
  head.block.targets = {}
  c.state = state.fork(head, ir.new_block(c, head.block, head.block))
end

---@param pending clcore.Pending
---@param left clcore.Pending
local function accept(pending, left)
  for pc, paths in next, left do
    pending[pc] = table.move(paths, 1, #paths, #(pending[pc] or {}) + 1, pending[pc] or {})
  end
end

---Closes the loop, if merging its head with what goes back has made nothing but one phi for each of
---the head's.
---@param join clcore.Join
---@param back clcore.State
---@return boolean
local function close(join, back)
  local head = join.head --[[@as clcore.Block]]
  local seen = {}
  for _, phi in ipairs(join.block) do
    if phi[1].op ~= "phi" or phi[1].block ~= head or seen[phi[1]] then return false end
    seen[phi[1]] = true
  end
  if join.has_widened then return false end
  for _, phi in ipairs(head) do
    if phi.op == "phi" then phi[2] = phi end
  end
  for _, phi in ipairs(join.block) do
    phi[1][2] = phi[2]
  end
  head.sources[2], head.is_loop, back.block.targets = back.block, true, { head }
  return true
end

---Where a loop's head has phis, under a table of the frame's registers or of some contents: the
---type, or the same for a table that is there.
---@param head clcore.State
---@param fields table<any, clcore.Value>
---@param keys any[]
---@param seen table<clcore.Value, boolean>
---@return table
local function find_phis(head, fields, keys, seen)
  local found = {}
  for _, key in ipairs(keys) do
    local value = fields[key] or ir.NIL
    if value.kind == "ref" and not seen[value] then
      seen[value] = true
      found[key] = find_phis(head, head.heap[value].fields, head.heap[value].keys, seen)
    elseif value.op == "phi" and value.block == head.block and value.type ~= "list" then
      found[key] = value.type
    end
  end
  return found
end

---Puts new scalars in those places of the current state, as an iteration would.
---@param c clcore.Compilation
---@param phis table
---@param ref clcore.Value?
local function change(c, phis, ref)
  for key, type in next, phis do
    local value = ref and state.get(c, ref, key) or c.state.stack[key] or ir.NIL
    local new = values.is_scalar(value) and lists.common_type(value.type, type)
    new = new and ir.add(c, { op = "changed", type = new, is_unknown = true })
    if new and ref then
      state.set(c, ref, key, new)
    elseif new then
      c.state.stack[key] = new
    elseif value.kind == "ref" and not lists.common_type(type, "int") and type ~= "bool" then
      change(c, type, value)
    end
  end
end

---@param c clcore.Compilation
---@param loop clcore.CodeLoop
---@param head clcore.State at the entry
---@param back clcore.State? after one iteration from there
---@param size integer before that
---@return any a clcore.Pending
local function roll(c, loop, head, back, size)
  local first, stop, step = counters(c, loop, head)
  local count, left = count_iterations(first, stop, step), nil
  local may_fill = loop.op.name == "next_for"
    and count
    and count > FEW_ITERATIONS
    and count <= MOST_ITERATIONS
    and first.type == "int"
    and step.value == 1
  local fills = may_fill and filling.begin(c, head, back, first.value, math.tointeger(count))
  for round = 1, MOST_ROUNDS do
    if not back then return left end
    local body = head.block.targets
    head.block.targets, c.frame.pc = {}, loop.last
    local merged, join = merge.join(c, head, back, round > 1 and head.block or nil)
    if join.has_grown then
      local text =
        "this loop adds to a table, whose size must be known when the function is compiled"
      local _, refusal = pcall(errors.refuse, c, text, true)
      refusal.grows = loop
      error(refusal)
    end
    if round > 1 and close(join, back) then
      local slots = {}
      for slot = c.frame.base - c.frame.proto.hidden, head.top do
        slots[#slots + 1] = slot
      end
      head.block.targets, c.hints[loop] = body, c.hints[loop] or {}
      c.hints[loop][c.frame.calls] = not fills and find_phis(head, head.stack, slots, {}) or nil
      return left
    end
    head, c.size, merged.block.sources[2] = merged, size + #merged.block, nil
    for _, phi in ipairs(head.block) do
      phi[2] = nil
    end
    local index = loop.op.name == "next_for" and counters(c, loop, head)
    if index and index.op == "phi" then index.bounds = { first, stop, step } end
    try_from(c, head)
    if fills then filling.enter(c, fills, index) end
    left, back = iterate(c, loop)
    for pc, paths in next, fills and left or {} do
      -- Only the last iteration may leave, when the lists are whole.
      if
        pc ~= loop.last + 1
        or paths[2]
        or not back
        or paths[1].block.dominator ~= back.block.dominator
      then
        lists.refuse_filling(c)
      end
      filling.leave(c, fills, paths[1])
      filling.leave(c, fills, back)
    end
  end
  return errors.refuse(
    c,
    "a variable has a new kind of value in each iteration of this loop, so its length must be \z
      known when the function is compiled",
    true
  )
end

---Goes on from the current state. `refusal` is why the loop cannot be rolled.
---@param c clcore.Compilation
---@param loop clcore.CodeLoop
---@param pending clcore.Pending
---@param refusal clcore.Refusal?
local function unroll(c, loop, pending, refusal)
  local start, undecided = c.state.block, 0
  local index, stop, step = counters(c, loop, c.state)
  local count = count_iterations(index, stop, step)
  if index and not count then
    local fixed = { errors.fix(index), errors.fix(stop), errors.fix(step) }
    error((fixed[1] or fixed[2] or fixed[3]) and errors.RESTART or refusal, 0)
  end
  for _ = 1, (count or 0) > MOST_ITERATIONS and 1 or MOST_ITERATIONS + 1 do
    local hints, repeats = c.hints, c.repeats
    c.hints, c.repeats = {}, repeats * (count or FEW_ITERATIONS)
    local left, back = iterate(c, loop)
    c.hints, c.repeats, c.state = hints, repeats, back --[[@as clcore.State]]
    accept(pending, left)
    if not back then return end
    undecided = undecided + (not count and next(left) and 1 or 0)
    if undecided > MOST_UNDECIDED then
      error(errors.fix_conditions(back.block, start) and errors.RESTART or refusal, 0)
    end
  end
  local why = refusal and "\n\tIt has to be, because of " .. refusal.message or ""
  c.frame.pc = loop.last
  errors.refuse(c, format("a loop may be unrolled at most %d times%s", MOST_ITERATIONS, why))
end

---Leaves no current state, unless it has only run the first iteration, in which a table has grown.
---@param c clcore.Compilation
---@param loop clcore.CodeLoop
---@param pending clcore.Pending
---@param may_peel boolean
local function roll_or_unroll(c, loop, pending, may_peel)
  local entry, frame, size, hints, repeats = c.state, c.frame, c.size, c.hints, c.repeats
  local count = count_iterations(counters(c, loop, entry))
  try_from(c, entry)
  -- A loop inside another is met again in each round, when at least as much changes as before.
  -- Starting from there keeps the time from growing exponentially with the depth.
  local phis = hints[loop] and hints[loop][frame.calls]
  ---@type clcore.Pending?, clcore.State?
  local left, back = nil, c.state
  if phis then
    change(c, phis)
  else
    left, back = iterate(c, loop)
  end
  local refusal, instrs = count and c.unrolled[loop], (count or math.huge) * (c.size - size + 1)
  local is_short = count
    and count <= FEW_ITERATIONS
    and instrs <= FEW_INSTRS
    and instrs * repeats <= 8 * FEW_INSTRS
  if
    left
    and (not back or refusal or is_short or c.unrolls_all and count and count <= MOST_ITERATIONS)
  then
    accept(pending, left)
    return back and unroll(c, loop, pending, refusal or nil)
  end
  -- Merging changes a state, and the entry may be needed again.
  local has_rolled, result = pcall(roll, c, loop, state.fork(entry, entry.block), back, size)
  if has_rolled then
    c.state = nil
    return accept(pending, result)
  end
  if type(result) ~= "table" or not result.may_unroll then error(result, 0) end
  c.frame, c.size, c.hints, c.repeats = frame, size, hints, repeats
  try_from(c, entry)
  if may_peel and result.grows == loop then
    c.hints = {}
    left, back = iterate(c, loop)
    c.hints, c.state = hints, back --[[@as clcore.State]]
    return accept(pending, left)
  end
  c.unrolled[loop] = result
  unroll(c, loop, pending, result)
end

---Runs a loop from the current state, which may be nil, and adds the paths that leave it to
---`pending`.
---@param c clcore.Compilation
---@param loop clcore.CodeLoop
---@param pending clcore.Pending
function M.run(c, loop, pending)
  -- A goto may enter in the middle. That iteration stays apart.
  local inside = {}
  for pc in next, pending do
    if pc > loop.first and pc <= loop.last then
      inside[pc], pending[pc] = pending[pc], nil
    end
  end
  if next(inside) then
    local left, back = iterate(c, loop, inside)
    accept(pending, left)
    c.state = back --[[@as clcore.State]]
  end
  if not c.state then return end

  merge.fold_options(c)
  for peeled = 0, MOST_PEELED do
    if not c.state then break end
    roll_or_unroll(c, loop, pending, peeled < MOST_PEELED)
  end
end

return M
