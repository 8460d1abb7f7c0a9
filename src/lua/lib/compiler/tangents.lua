-- From a compiled function to its derivative. Each float that depends on an input gets a second
-- instruction for its tangent, through the same branches and loops, and so do lists and scratch
-- memory. The result is a variant like any other, so it can be differentiated again.
local use, internal = ...

local ir, simplify, views = use "ir", use "simplify", use "views"
local constant, pure = ir.constant, ir.pure

---What a derivative is taken by: an operand, or an element of a captured array. With `by`, one more
---operand says which element, or which of the function's reads of the array. The latter adds two
---results: the element that was then read, and the number of reads.
---@class (private) clcore.Direction
---@field operand integer?
---@field memory clcore.Memory?
---@field element integer? From 0.
---@field by "element"|"read"|nil
---@field input integer? For its user.

local M = {}

local ZERO, ONE = constant(0.0), constant(1.0)

-- The names in gradients/partials.lua of the ops that have another there.
local FORMULA_NAMES = {
  sub = "subtract",
  mul = "multiply",
  div = "divide",
  idiv = "floor_divide",
  mod = "remainder",
  unm = "negative",
  min = "minimum",
  max = "maximum",
}
for name in next, views.SCALARS do
  FORMULA_NAMES["round_to_" .. name] = "round_to_type"
end

---@param variant clcore.Variant
---@return integer[] the places of the results that are floats
function M.float_results(variant)
  local places = {}
  for i, name in ipairs(variant.types) do
    places[#places + 1] = views.type_of(name) == "float" and i or nil
  end
  return places
end

---@param variant clcore.Variant
---@return clcore.Memory[] the captured arrays that it reads
function M.memories(variant)
  if variant.memories then return variant.memories end
  local memories, seen = {}, {}
  simplify.each_instr(variant.blocks, function(instr)
    local memory = instr.memory
    if memory and memory.node and not seen[memory] then
      memories[#memories + 1], seen[memory] = memory, true
    end
  end)
  variant.memories = memories
  return memories
end

---The most times that one element's call reads an array; nil if a loop reads it.
---@param variant clcore.Variant
---@param memory clcore.Memory
---@return integer?
function M.count_reads(variant, memory)
  local count = 0 ---@type integer?
  simplify.each_instr(variant.blocks, function(instr, block)
    if instr.memory == memory then count = count and not block.loop and count + 1 or nil end
  end)
  return count
end

---How many directions one derivative may have. Each takes results, and any private memory again.
---@param variant clcore.Variant
---@return integer
function M.most_directions(variant)
  if variant.most_directions then return variant.most_directions end
  local most = internal.MAX_OPERANDS // #M.float_results(variant)
  simplify.each_instr(variant.blocks, function(instr)
    if instr.item == "float" or instr.op == "clear" and instr.memory.scalar ~= "long" then
      most = 1
    end
  end)
  variant.most_directions = most
  return most
end

---A copy of a variant's blocks, without what later passes have noted in them.
---@param variant clcore.Variant
---@return clcore.Compilation, clcore.Block[]
local function copy_blocks(variant)
  local c, copies, work = { serial = 0, size = 0, instrs = {}, inputs = {} }, {}, {}
  local function copy(item)
    while item and item.replacement do
      item = item.replacement
    end
    if not item or item.kind == "const" then return item end
    if not copies[item] then
      copies[item], work[#work + 1] = {}, item
      c.serial = math.max(c.serial, item.id or 0)
    end
    return copies[item]
  end
  local function copy_all(list, into)
    for i, item in ipairs(list) do
      into[i] = copy(item)
    end
    return into
  end
  local blocks = copy_all(variant.blocks, {})
  for _, item in ipairs(work) do
    local new = copies[item]
    if item.targets then
      new.id, new.is_loop, new.dominator = item.id, item.is_loop, copy(item.dominator)
      new.sources, new.targets = copy_all(item.sources, {}), copy_all(item.targets, {})
      new.exit = copy(item.exit)
    else
      for key, value in next, item do
        new[key] = value
      end
      new.limits, new.block = nil, copy(item.block)
      new.bounds = item.bounds and copy_all(item.bounds, {})
    end
    copy_all(item, new)
  end
  c.entry = blocks[1]
  return c, blocks
end

---@param instr clcore.Value
---@param direction clcore.Direction
---@return boolean
local function is_seed(instr, direction)
  if direction.operand then return instr.role == "operand" and instr.axis == direction.operand end
  local offset = instr.memory == direction.memory and instr[1]
  return offset
    and (direction.by ~= nil or offset.kind ~= "const" or offset.value == direction.element)
end

---The floats, lists and private memories whose tangents in a direction may not be 0.
---@param blocks clcore.Block[]
---@param direction clcore.Direction
---@return table<any, boolean>
local function find_active(blocks, direction)
  local active, has_changed = {}, true
  local function mark(item, is_active)
    if is_active and not active[item] and item.kind ~= "const" then
      active[item], has_changed = true, true
    end
  end
  while has_changed do
    has_changed = false
    simplify.each_instr(blocks, function(instr)
      local is_active = is_seed(instr, direction) or active[instr.memory or instr]
      for _, operand in ipairs(instr) do
        mark(operand, operand.op == "input" and is_seed(operand, direction))
        is_active = is_active or active[operand]
      end
      mark(instr, is_active and (instr.type == "float" or instr.item == "float"))
      if instr.op == "set" then mark(instr[1], is_active) end
      if instr.op == "store" then mark(instr.memory, is_active) end
      for _, list in ipairs(instr.op == "phi" and instr.item and instr or {}) do
        mark(list, is_active)
      end
    end)
  end
  return active
end

-- The formulas compute with these boxes, each of which has one float or boolean of `current`.
local Box, current = {}, nil

---@param value clcore.Value
---@return any
local function box(value)
  if value.kind == "const" then return (value.value or 0) + 0.0 end
  return setmetatable({ value.type == "int" and ir.to_float(current, value) or value }, Box)
end

---@param value any
---@return clcore.Value
local function unbox(value) return type(value) == "table" and value[1] or constant(value + 0.0) end

---@param op string
---@param type string?
---@return function
local function boxed(op, type)
  return function(a, b, third)
    return setmetatable(
      { pure(current, op, type or "float", unbox(a), b and unbox(b), third and unbox(third)) },
      Box
    )
  end
end

local FUNCTIONS = { lt = boxed("lt", "bool"), eq = boxed("eq", "bool"), where = boxed "select" }
for name in string.gmatch("copysign cos cosh exp exp2 log rint sin sinh sqrt tan trunc", "%S+") do
  FUNCTIONS[name] = boxed(name)
end
for name in string.gmatch("add sub mul div pow", "%S+") do
  Box["__" .. name] = boxed(name)
end

function Box.__unm(a) return boxed "unm"(a) end

function FUNCTIONS.sign(a)
  local where, lt = FUNCTIONS.where, FUNCTIONS.lt
  return where(lt(0, a), 1, where(lt(a, 0), -1, 0))
end

function FUNCTIONS.chain(a, b)
  if type(a) == "number" then
    a, b = b, a
  end
  if type(b) ~= "number" or b - b ~= 0 then return boxed "chain"(a, b) end
  return b == 1 and a or b == 0 and 0.0 or a * b
end
FUNCTIONS.times = FUNCTIONS.chain

---The tangents of one direction, as they are being added.
---@class (private) clcore.Tangents
---@field direction clcore.Direction
---@field active table<any, boolean>
---@field of table<any, any> For each active value and memory.
---@field which clcore.Value?
---@field reads clcore.Memory? The count of reads so far, and the element that was read at `which`.

---@param t clcore.Tangents
---@param value clcore.Value
---@return clcore.Value
local function tangent_of(t, value)
  if value.is_undefined then return value end
  return t.of[value] or t.active[value] and value.op == "input" and ONE or ZERO
end

---@param c clcore.Compilation
---@param instr clcore.Value
---@param changes table
---@return clcore.Value
local function add_like(c, instr, changes)
  local new = {}
  for _, fields in ipairs { instr, changes } do
    for key, value in next, fields do
      new[key] = value
    end
  end
  return ir.add(c, new)
end

---@param c clcore.Compilation
---@param t clcore.Tangents
---@param place integer
---@param value clcore.Value? to store there
---@return clcore.Value
local function access_reads(c, t, place, value)
  local access = { memory = t.reads, scalar = "long", is_unknown = true, constant(place), value }
  access.op, access.type, access.has_effect =
    value and "store" or "load", not value and "int" or nil, value ~= nil
  return ir.add(c, access)
end

---The tangent of a read of the direction's array: 1 or 0.
---@param c clcore.Compilation
---@param t clcore.Tangents
---@param offset clcore.Value
---@return clcore.Value
local function seed(c, t, offset)
  local place = t.reads and access_reads(c, t, 0) or offset
  local is_chosen = pure(c, "eq", "bool", place, t.which or constant(t.direction.element))
  if t.reads then
    access_reads(c, t, 0, pure(c, "add", "int", place, ir.ONE))
    access_reads(c, t, 1, pure(c, "select", "int", is_chosen, offset, access_reads(c, t, 1)))
  end
  return pure(c, "select", "float", is_chosen, ONE, ZERO)
end

---@param t clcore.Tangents
---@param instr clcore.Value
---@param formulas fun(name: string, operand: integer): clcore.Formula?
---@return clcore.Value
local function by_formula(t, instr, formulas)
  local operands, sum = {}, nil
  for i, operand in ipairs(instr) do
    operands[i] = box(operand)
  end
  for i, operand in ipairs(instr) do
    local formula = t.active[operand] and formulas(FORMULA_NAMES[instr.op] or instr.op, i)
    local term = formula
      and formula(box(tangent_of(t, operand)), operands[1], operands[2], operands[3], box(instr))
    sum = sum and term and sum + term or sum or term
  end
  return unbox(sum or 0)
end

---Adds what an instruction does to tangents. A phi's operands are set later.
---@param c clcore.Compilation
---@param t clcore.Tangents
---@param instr clcore.Value
---@param formulas function
---@return clcore.Value?
local function differentiate(c, t, instr, formulas)
  local op, memory, of = instr.op, instr.memory, t.of
  if memory and t.active[memory] then
    of[memory] = of[memory]
      or {
        space = "private",
        element = memory.element,
        scalar = memory.scalar,
        count = memory.count,
        is_written = true,
      }
    return add_like(c, instr, { memory = of[memory], [2] = instr[2] and tangent_of(t, instr[2]) })
  elseif op == "set" and t.active[instr[1]] then
    return add_like(c, instr, { of[instr[1]], [3] = tangent_of(t, instr[3]) })
  elseif not t.active[instr] then
    return nil
  elseif op == "load" then
    return seed(c, t, instr[1])
  elseif op == "select" then
    return pure(c, op, "float", instr[1], tangent_of(t, instr[2]), tangent_of(t, instr[3]))
  elseif op == "get" then
    return add_like(c, instr, { of[instr[1]] })
  elseif op == "phi" then
    return add_like(c, instr, {})
  elseif instr.type == "list" then
    local changes = { op = "list" }
    for i = 1, instr.count do
      changes[i] = op == "list" and tangent_of(t, instr[i]) or ZERO
    end
    return add_like(c, instr, changes)
  end
  return by_formula(t, instr, formulas)
end

---@param c clcore.Compilation
---@param blocks clcore.Block[]
---@param all clcore.Tangents[]
---@param formulas function
local function add_tangents(c, blocks, all, formulas)
  local phis = {}
  for _, block in ipairs(blocks) do
    local instrs = table.move(block, 1, #block, 1, {})
    table.move({}, 1, #block, 1, block)
    c.state = { block = block } --[[@as any]]
    if block == c.entry and all[1].reads then
      ir.add(c, { op = "clear", memory = all[1].reads, has_effect = true })
    end
    for _, instr in ipairs(instrs) do
      block[#block + 1], c.position = instr.op ~= "print" and instr or nil, instr.position
      phis[#phis + 1] = instr.op == "phi" and instr or nil
      for _, t in ipairs(all) do
        t.of[instr] = differentiate(c, t, instr, formulas)
      end
    end
  end
  for _, t in ipairs(all) do
    for _, phi in ipairs(phis) do
      for i = 1, t.of[phi] and #phi or 0 do
        t.of[phi][i] = tangent_of(t, phi[i])
      end
    end
  end
end

---@param variant clcore.Variant
---@param directions clcore.Direction[]
---@param formulas function
---@return clcore.Variant
local function derive(variant, directions, formulas)
  local c, blocks = copy_blocks(variant)
  local derived = { blocks = blocks, required = {}, types = {}, codes = {} }
  for _, key in ipairs { "name", "origin", "nodes", "columns", "real", "dimensions" } do
    derived[key] = variant[key]
  end
  derived.operands = table.move(variant.operands, 1, #variant.operands, 1, {})
  local all, by = {}, directions[1].by
  for i, direction in ipairs(directions) do
    all[i] = { direction = direction, active = find_active(blocks, direction), of = {} }
  end
  if by then
    table.insert(derived.operands, "long")
    local which = { type = "int", role = "operand", axis = #derived.operands, scalar = "long" }
    all[1].which = ir.input(c, "which", which)
    all[1].reads = by == "read"
        and { space = "private", element = "long", scalar = "long", count = 2, is_written = true }
      or nil
  end
  current = c
  add_tangents(c, blocks, all, formulas)
  current = nil

  ---@type any, clcore.Value[]
  local exit, results = {}, {}
  for _, block in ipairs(blocks) do
    if block.exit and block.exit.op == "return" then
      exit, c.state = block.exit, { block = block } --[[@as any]]
    end
  end
  for _, t in ipairs(all) do
    for _, place in ipairs(M.float_results(variant)) do
      results[#results + 1] = tangent_of(t, exit[place] or ZERO)
      derived.types[#results] = variant.types[place]
    end
  end
  for place = 1, by == "read" and 0 or 2, -1 do
    results[#results + 1] = access_reads(c, all[1], place)
    derived.types[#results] = "long"
  end
  table.move(results, 1, math.max(#results, #exit), 1, exit)
  derived.blocks = simplify.run(c)
  return derived
end

---Gives the function for a variant's derivative in some directions. For each of those in turn, that
---has a result for each result of floats. Only a direction that is alone may have `by`.
---@param partials table what gradients/partials.lua gives
---@return fun(variant: clcore.Variant, directions: clcore.Direction[]): clcore.Variant
function M.with_formulas(partials)
  local formulas = partials.compile(FUNCTIONS)
  return function(variant, directions)
    local words = {}
    for i, direction in ipairs(directions) do
      words[i] = direction.operand
        or direction.memory.node.place .. ":" .. (direction.by or direction.element)
    end
    local key, derivatives = table.concat(words, " "), variant.derivatives or {}
    variant.derivatives = derivatives
    derivatives[key] = derivatives[key] or derive(variant, directions, formulas)
    return derivatives[key]
  end
end

return M
