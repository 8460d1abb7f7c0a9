-- Branches around a little arithmetic are written with no jumps: every side is computed, and the
-- phis become selects. Lua's `a and b or c` gives such branches. A driver's compiler often keeps
-- them, and a GPU's lanes then take turns.
local use = ...

local expressions, statements = use "expressions", use "statements"
local as, format = expressions.as, string.format

local M = {}

local MOST_BLOCKS, MOST_INSTRS = 16, 24

-- Off their own path these may overflow an int, and must then not decide a condition.
local MAY_OVERFLOW = { add = true, sub = true, mul = true }

---Where all paths from a block's branch have met again, if the blocks before that may all be run.
---@param w clcore.Writer
---@param blocks clcore.Block[]
---@param first integer
---@return integer?
function M.find_join(w, blocks, first)
  local exit = blocks[first].exit
  if not (exit and exit.op == "branch") or w.passed[blocks[first]] then return nil end
  local is_inside, open_edges, count = { [blocks[first]] = true }, 2, 0
  for at = first + 1, math.min(first + MOST_BLOCKS, #blocks) do
    local block = blocks[at]
    for _, source in ipairs(block.sources) do
      if not is_inside[source] then return nil end
    end
    open_edges = open_edges - #block.sources
    for _, instr in ipairs(block) do
      if w.uses[instr] and (instr.op == "phi" or open_edges > 0) then
        count = count + 1
        if instr.type == "list" or not statements.is_cheap(instr.op) then return nil end
      end
    end
    if count > MOST_INSTRS then return nil end
    if open_edges == 0 then return at end
    if block.exit and block.exit.op ~= "branch" then return nil end
    is_inside[block], open_edges = true, open_edges + #block.targets
  end
end

---The condition under which a path from `top` comes to a block; nil for always.
---@param w clcore.Writer
---@param block clcore.Block
---@param top clcore.Block
---@param both string the operator
---@return string?
local function comes_to(w, block, top, both)
  if block == top then return nil end
  local source, other = block.sources[1], block.sources[2]
  local before = comes_to(w, source, top, both)
  if other then
    return format("(%s %s %s)", before, string.rep("|", #both), comes_to(w, other, top, both))
  end
  if not source.exit then return before end
  local test = (source.targets[1] == block and "" or "!") .. as(w, source.exit[1])
  return before and format("(%s %s %s)", before, both, test) or test
end

---@param w clcore.Writer
---@param phi clcore.Value
---@param both string
---@return string
local function choice(w, phi, both)
  local block = phi.block
  local a, b =
    expressions.in_block(block.sources[1], phi[1]), expressions.in_block(block.sources[2], phi[2])
  if a.is_undefined or b.is_undefined then return as(w, a.is_undefined and b or a) end
  local top = block.dominator --[[@as clcore.Block]]
  local first, second =
    comes_to(w, block.sources[1], top, both), comes_to(w, block.sources[2], top, both)
  if #second < #first then
    first, a, b = second, b, a
  end
  return format("%s ? %s : %s", first, as(w, a), as(w, b))
end

---Writes the blocks after `first` and before its join, and sets the phis of that.
---@param w clcore.Writer
---@param blocks clcore.Block[]
---@param first integer
---@param join integer
function M.write(w, blocks, first, join)
  local both = "&"
  for at = first + 1, join do
    for _, instr in ipairs(blocks[at]) do
      if w.uses[instr] and instr.op == "phi" then
        statements.put(w, statements.assignment(w.names[instr], choice(w, instr, both)))
      elseif w.uses[instr] and at < join then
        statements.put(w, statements.of(w, instr) --[[@as string]], instr.position)
        both = instr.type == "int" and MAY_OVERFLOW[instr.op] and "&&" or both
      end
    end
  end
end

return M
