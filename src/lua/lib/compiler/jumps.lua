-- Jump threading. A branch on the tag of a union often tests only which way its block was reached,
-- as after a function that gives a value or nil. A jump that decides it goes straight to its side.
local use = ...

local ir, statements = use "ir", use "statements"

local M = {}

local MOST_BLOCKS = 8

---The side that a block's branch takes, if the block does nothing but test a known phi.
---@param w clcore.Writer
---@param block clcore.Block
---@param known table<clcore.Value, clcore.Value>
---@return clcore.Block?
local function decided_side(w, block, known)
  local condition = block.exit[1]
  for _, instr in ipairs(block) do
    local is_test = instr == condition and w.uses[instr] == 1
    if w.uses[instr] and instr.op ~= "phi" and not is_test then return nil end
  end
  local is_test = condition.op == "eq" and condition[2].kind == "const"
  local value = known[is_test and condition[1] or condition]
  if not value or value.type == "float" then return nil end
  return block.targets[ir.same(value, is_test and condition[2] or ir.TRUE) and 1 or 2]
end

---The blocks whose jumps are taken from this one on, up to a branch that they decide; and the block
---of that branch, and its side.
---@param w clcore.Writer
---@param block clcore.Block that ends in a jump
---@return clcore.Block[]?, clcore.Block?, clcore.Block?
function M.thread(w, block)
  local path, known = {}, {}
  while #path < MOST_BLOCKS do
    local target, has_work = block.targets[1], false
    if not target or target.is_loop then return end
    path[#path + 1] = block
    for _, instr in ipairs(target) do
      local source = statements.incoming(w, instr, block)
      known[instr] = source
        and (source.kind == "const" and not source.is_undefined and source or known[source])
      has_work = has_work or w.uses[instr] ~= nil and instr.op ~= "phi"
    end
    if target.exit then
      local side = target.exit.op == "branch" and decided_side(w, target, known) or nil
      return side and path, target, side
    end
    if has_work then return end
    block = target
  end
end

return M
