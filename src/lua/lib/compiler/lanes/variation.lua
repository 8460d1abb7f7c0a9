-- For lanes.lua: which values differ between the elements that run side by side, and an order of
-- the blocks in which each loop is in one piece.
local use = ...

local simplify, statements, views = use "simplify", use "statements", use "views"

---@class (private) clcore.Variation
---@field order clcore.Block[]
---@field varies table<any, boolean> Values, and the loops that lanes leave at different times.
---@field kept table<clcore.Value, boolean> Values from such a loop that are used after it.

local M = {}

local MOST_BLOCKS, MOST_INSTRS, MOST_PRIVATE = 800, 3000, 512
local GATHER_COST = 6 -- in simple instructions

---@param loop clcore.Block
---@param block clcore.Block
---@return boolean
function M.contains(loop, block)
  local inner = block.loop
  while inner and inner ~= loop do
    inner = inner.outer
  end
  return inner ~= nil
end

---Whether a block sees a value as it was when each lane left a loop.
---@param found clcore.Variation
---@param value clcore.Value
---@param block clcore.Block
---@return boolean
function M.is_kept(found, value, block)
  local loop = value.kind == "instr" and value.type ~= "list" and value.block.loop
  while loop and not M.contains(loop, block) do
    if found.varies[loop] then return true end
    loop = loop.outer
  end
  return false
end

---@param found clcore.Variation
---@param value clcore.Value
---@param block clcore.Block where it is used
---@return boolean
function M.varies(found, value, block)
  local is_kept = M.is_kept(found, value, block)
  return found.varies[value] or is_kept
end

---@param blocks clcore.Block[]
---@param loop clcore.Block?
---@param order clcore.Block[]
---@return clcore.Block[]
local function add_in_order(blocks, loop, order)
  for _, block in ipairs(blocks) do
    if block.loop == loop then
      order[#order + 1] = block
    elseif block.is_loop and block.outer == loop then
      add_in_order(blocks, block, order)
    end
  end
  return order
end

---Whether lanes may come to a join from both sides.
---@param found clcore.Variation
---@param join clcore.Block
---@return boolean
local function is_mixed(found, join)
  local work, seen = { table.unpack(join.sources) }, {}
  for _, block in ipairs(work) do
    if block.targets[2] and M.varies(found, block.exit[1], block) then return true end
    if block.loop and found.varies[block.loop] and not M.contains(block.loop, join) then
      return true
    end
    if block ~= join.dominator and not seen[block] then
      table.move(block.sources, 1, 2, #work + 1, work)
    end
    seen[block] = true
  end
  return false
end

---Marks the loops that a block's branch lets only some lanes leave.
---@param found clcore.Variation
---@param block clcore.Block
---@param mark fun(item: any, varies: any)
local function mark_loops(found, block, mark)
  for _, target in ipairs(block.targets[2] and block.targets or {}) do
    local loop, varies = block.loop, M.varies(found, block.exit[1], block)
    while loop and not M.contains(loop, target) do
      varies = varies or found.varies[loop] or not simplify.dominates(block, loop.sources[2])
      mark(loop, varies)
      loop = loop.outer
    end
  end
end

---@param blocks clcore.Block[]
---@param uses table<clcore.Value, integer>
---@return boolean
local function can_have_lanes(blocks, uses)
  local count, private, can = 0, 0, #blocks <= MOST_BLOCKS
  simplify.each_instr(blocks, function(instr)
    local memory = uses[instr] and instr.memory
    local is_plain = not memory
      or memory.space == "global"
      or memory.element == memory.scalar and views.SCALARS[memory.scalar].size >= 4
    can = can and is_plain and instr.op ~= "print" and not string.find(instr.op, "^atomic")
    count = count + 1
    private = private
      + (instr.type == "list" and instr.count or instr.op == "clear" and instr.memory.count or 0)
  end)
  return can and count <= MOST_INSTRS and private <= MOST_PRIVATE
end

---Whether its loops do little but walk over a range of an array that is each lane's own, as in a
---sparse product. In lanes each such load becomes 16, and all wait for the longest range.
---@param found clcore.Variation
---@param uses table<clcore.Value, integer>
---@return boolean
local function mostly_gathers(found, uses)
  local gathers, others, has_count = 0, 0, {}
  simplify.each_instr(found.order, function(instr, block)
    if not block.loop or not uses[instr] then return end
    has_count[block] = has_count[block] or instr.bounds ~= nil
    local is_own_range = has_count[block.loop] and found.varies[block.loop]
    if is_own_range and instr.memory and instr.memory.space == "global" and found.varies[instr] then
      gathers = gathers + 1
    elseif instr.op ~= "phi" and instr.op ~= "check" and instr.op ~= "inside" then
      others = others + (statements.is_cheap(instr.op) and 1 or 2 * GATHER_COST)
    end
  end)
  return GATHER_COST * gathers > others
end

---Nil if the code is not fit to run in lanes.
---@param blocks clcore.Block[]
---@param uses table<clcore.Value, integer>
---@param input_varies fun(input: clcore.Value): boolean
---@return clcore.Variation?
function M.find(blocks, uses, input_varies)
  if not can_have_lanes(blocks, uses) then return nil end
  local found, has_changed = { order = add_in_order(blocks, nil, {}), varies = {}, kept = {} }, true
  local function mark(item, varies)
    if varies and not found.varies[item] then
      found.varies[item], has_changed = true, true
    end
  end
  while has_changed do
    has_changed = false
    simplify.each_instr(blocks, function(instr, block)
      if not uses[instr] then return end
      for i, operand in ipairs(instr) do
        local place = instr.op == "phi" and block.sources[i] or block
        mark(operand, operand.op == "input" and input_varies(operand))
        mark(instr, M.varies(found, operand, place))
        found.kept[operand] = found.kept[operand]
          or uses[operand] and M.is_kept(found, operand, place)
          or nil
      end
      local is_private = instr.type == "list" or instr.memory and instr.memory.space == "private"
      mark(
        instr,
        is_private
          or instr.op == "phi"
            and not block.is_loop
            and not found.varies[instr]
            and is_mixed(found, block)
      )
      if instr == block.exit then mark_loops(found, block, mark) end
    end)
  end
  return not mostly_gathers(found, uses) and found or nil
end

return M
