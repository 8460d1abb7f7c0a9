-- Tidying the blocks: phis that choose nothing go, a branch to a bare failure becomes a check, and
-- so on. The last function finds the instructions that are needed.
local use = ...

local ir = use "ir"

local M = {}

---@param value clcore.Value
---@return clcore.Value
local function resolved(value)
  while value.replacement do
    value = value.replacement
  end
  return value
end

---@param blocks clcore.Block[]
---@param fn fun(instr: clcore.Value, block: clcore.Block)
function M.each_instr(blocks, fn)
  for _, block in ipairs(blocks) do
    for _, instr in ipairs(block) do
      fn(instr, block)
    end
    if block.exit then fn(block.exit, block) end
  end
end

---@param blocks clcore.Block[]
local function remove_trivial_phis(blocks)
  repeat
    local has_changed = false
    M.each_instr(blocks, function(phi)
      if phi.op ~= "phi" or phi.replacement then return end
      local a, b = resolved(phi[1]), resolved(phi[2] or phi)
      if b == phi or a == b or not (a.is_undefined or b.is_undefined) and ir.same(a, b) then
        phi.replacement, has_changed = a, true
      end
    end)
  until not has_changed
end

---@param c clcore.Compilation
---@param block clcore.Block
local function make_check(c, block)
  for side = 1, block.exit and block.exit.op == "branch" and 2 or 0 do
    local target = block.targets[side]
    while
      not target[1]
      and not target.exit
      and #target.targets == 1
      and not target.targets[1].sources[2]
    do
      target = target.targets[1]
    end
    local failure = not target[1] and target.exit
    if failure and failure.op == "fail" then
      c.state, c.position =
        { block = block, stack = {}, top = 0, heap = {}, owner = {} }, failure.position
      local condition = side == 1 and ir.pure(c, "not", "bool", block.exit[1]) or block.exit[1]
      ir.add(
        c,
        { op = "check", has_effect = true, site = failure.site, condition, table.unpack(failure) }
      )
      block.exit, block.targets = nil, { block.targets[3 - side] }
      return
    end
  end
end

---Numbers the tree of dominators, so that `dominates` takes a constant time.
---@param blocks clcore.Block[]
local function number_dominators(blocks)
  for _, block in ipairs(blocks) do
    block.weight = 1
  end
  for i = #blocks, 2, -1 do
    blocks[i].dominator.weight = blocks[i].dominator.weight + blocks[i].weight
  end
  for _, block in ipairs(blocks) do
    local parent = block.dominator
    block.first = parent and parent.next or 0
    block.next = block.first + 1
    if parent then parent.next = parent.next + block.weight end
  end
end

---@param a clcore.Block
---@param b clcore.Block
---@return boolean
function M.dominates(a, b) return a.first <= b.first and b.first < a.first + a.weight end

---Gives each block its innermost `loop`, which is that loop's head, and each head its `outer` one.
---@param blocks clcore.Block[]
local function find_loops(blocks)
  for _, head in ipairs(blocks) do
    local work = { head.is_loop and head.sources[2] or nil }
    if head.is_loop then
      head.outer, head.loop = head.loop, head
    end
    for _, block in ipairs(work) do
      if block.loop ~= head then table.move(block.sources, 1, 2, #work + 1, work) end
      block.loop = head
    end
  end
end

---Gives the blocks in their order.
---@param c clcore.Compilation
---@return clcore.Block[]
function M.run(c)
  local blocks = ir.order(c.entry)
  remove_trivial_phis(blocks)
  for _, block in ipairs(blocks) do
    make_check(c, block)
  end
  blocks = ir.order(c.entry)
  number_dominators(blocks)
  find_loops(blocks)
  local checked = {}
  M.each_instr(blocks, function(instr, block)
    for i, operand in ipairs(instr) do
      operand = resolved(operand)
      -- A message may have a value from an iteration that was undone, or from another path.
      local is_lost = operand.kind == "instr"
        and instr.op ~= "phi"
        and not (operand.block.first and M.dominates(operand.block, block))
      instr[i] = is_lost and { kind = "const", type = operand.type, is_undefined = true } or operand
    end
    local earlier = instr.op == "check" and checked[instr[1]]
    instr.is_repeated = earlier and M.dominates(earlier, block)
    if instr.op == "check" and not instr.is_repeated then checked[instr[1]] = block end
  end)
  local uses = M.count_uses(blocks, {})
  for _, block in ipairs(blocks) do
    local kept = 0
    for i, instr in ipairs(block) do
      block[i] = nil
      if uses[instr] then
        kept = kept + 1
        block[kept], instr.place = instr, kept
      end
    end
  end
  return blocks
end

---How often each instruction is used, if it is needed at all. A check that is `proved` is not
---needed, and such a select needs only its second operand.
---@param blocks clcore.Block[]
---@param proved table<clcore.Value, boolean>
---@return table<clcore.Value, integer>
function M.count_uses(blocks, proved)
  local uses, work = {}, {}
  M.each_instr(blocks, function(instr, block)
    if
      (instr.has_effect or instr == block.exit)
      and not instr.is_repeated
      and not proved[instr]
    then
      uses[instr], work[#work + 1] = 0, instr
    end
  end)
  for _, instr in ipairs(work) do
    for i, operand in ipairs(instr) do
      if operand.kind == "instr" and (i == 2 or not proved[instr]) then
        work[#work + 1] = not uses[operand] and operand or nil
        uses[operand] = (uses[operand] or 0) + 1
      end
    end
  end
  return uses
end

return M
