-- Whether all the work-items of a group are sure to reach the same barriers. If they are not,
-- emit.lua makes them meet at one barrier and compare where they came from.
local M = {}

---Each block's nearest post-dominator, or nil if some block never comes to the return.
---@param blocks clcore.Block[]
---@return table<clcore.Block, clcore.Block>?
local function post_dominators(blocks)
  local last, order, numbers, after = nil, {}, {}, {}
  for _, block in ipairs(blocks) do
    last = block.exit and block.exit.op == "return" and block or last
  end
  if not last then return nil end
  local left, stack = { [last] = 0 }, { last }
  while stack[1] do
    local block = stack[#stack]
    left[block] = left[block] + 1
    local source = block.sources[left[block]]
    if not source then
      order[#order + 1], numbers[block], stack[#stack] = block, #order + 1, nil
    elseif not left[source] then
      stack[#stack + 1], left[source] = source, 0
    end
  end
  if #order < #blocks then return nil end
  after[last] = last
  repeat
    local has_changed = false
    for i = #order - 1, 1, -1 do
      local common
      for _, target in ipairs(order[i].targets) do
        while after[target] and common and common ~= target do
          if numbers[common] < numbers[target] then
            common = after[common]
          else
            target = after[target]
          end
        end
        common = after[target] and target or common
      end
      has_changed, after[order[i]] = has_changed or after[order[i]] ~= common, common
    end
  until not has_changed
  return after
end

---Whether work-items may get different values from an instruction with the same operands.
---@param instr clcore.Value
---@return boolean
local function varies_by_itself(instr)
  if instr.op == "input" then return instr.role == "index" or instr.role == "local_id" end
  return instr.op == "get"
    or instr.memory ~= nil and (instr.memory.is_written or instr.memory.space ~= "global")
end

---@param blocks clcore.Block[] with no failures
---@return boolean
function M.are_uniform(blocks)
  local after, varies = post_dominators(blocks), {}
  if not after then return false end
  local function has_varying_operand(instr)
    for _, operand in ipairs(instr) do
      if varies[operand] or operand.op == "input" and varies_by_itself(operand) then return true end
    end
  end
  repeat
    local has_changed = false
    for _, block in ipairs(blocks) do
      for _, instr in ipairs(block) do
        if varies[block] and instr.op == "barrier" then return false end
        if
          not varies[instr]
          and (varies[block] or varies_by_itself(instr) or has_varying_operand(instr))
        then
          varies[instr], has_changed = true, true
        end
      end
      -- Only some run the blocks from a branch that varies up to where its paths meet.
      if block.targets[2] and not varies[block.exit] and has_varying_operand(block.exit) then
        local work, seen = { table.unpack(block.targets) }, { [after[block]] = true }
        varies[block.exit], has_changed = true, true
        for _, inside in ipairs(work) do
          if not seen[inside] then table.move(inside.targets, 1, 2, #work + 1, work) end
          varies[inside], seen[inside] = varies[inside] or not seen[inside], true
        end
        for _, instr in ipairs(after[block]) do
          varies[instr] = varies[instr] or instr.op == "phi"
        end
      end
    end
  until not has_changed
  return true
end

---At most how many values a work-item keeps across a barrier. Any loop may have one.
---@param blocks clcore.Block[]
---@return integer
function M.count_kept(blocks)
  local regions, region, count = {}, 0, 0
  for _, block in ipairs(blocks) do
    region = region + (block.is_loop and 1 or 0)
    for _, instr in ipairs(block) do
      region = region + (instr.op == "barrier" and 1 or 0)
      for _, operand in ipairs(instr) do
        if regions[operand] and regions[operand] < region then
          regions[operand], count = nil, count + 1
        end
      end
      regions[instr] = region
    end
  end
  return count
end

return M
