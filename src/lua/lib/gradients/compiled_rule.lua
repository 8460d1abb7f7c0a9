-- The rule of a compiled Lua function. compiler/tangents.lua makes another that gives its partial
-- derivatives at each element, and that is called and recorded as the first one was.
--
-- Operands and the elements of small captured arrays are a few directions, which one call gives
-- together. For a larger array the call gets a new first axis, with a place for each element of the
-- array or for each time that the function reads it, whichever are fewer.
local A, internal, use = ...

local array_rules, common = use "gradients/array_rules", use "common"
local functions, tapes = use "functions", use "gradients/tape"
local chain, tangents = internal.chain, functions.compiler "tangents"
local derive = tangents.with_formulas(use "gradients/partials")
local move = table.move

---@class (private) clcore.CompiledCall
---@field variant clcore.Variant
---@field found any[] What it has captured, as it was at the call.
---@field like clcore.Array
---@field key integer? Of its random streams.
---@field targets clcore.Direction[] What each of its input arrays is to the function.

local M = {}

local MOST_DIRECTIONS, MOST_ELEMENTS = 8, 1 << 24

---@type clcore.Rule
local RULE = { name = "function", keeps = "inputs" }

---Calls a function, and records that. The results have the whole shape.
---@param call clcore.CompiledCall
---@param inputs clcore.Array[]
---@param draw (fun(): integer)?
---@return clcore.Array[]
local function run(call, inputs, draw)
  local found, operands, shape =
    move(call.found, 1, #call.variant.nodes, 1, {}), {}, call.like.shape
  for i, target in ipairs(call.targets) do
    if target.memory then
      found[target.memory.node.place] = tapes.detached(inputs[i])
    else
      operands[target.operand] = tapes.detached(inputs[i])
      shape = internal.broadcast(shape, inputs[i])
    end
  end
  local results = functions.run(call.variant, found, operands, call.like, function()
    call.key = call.key or draw and draw()
    return call.key
  end)
  for i, result in ipairs(results) do
    results[i] = result:broadcast_to(shape):copy()
  end
  tapes.record(RULE, inputs, call, results)
  return results
end

---Calls the derivative of an entry's function.
---@param entry clcore.Entry
---@param directions clcore.Direction[]
---@param which clcore.Array? the element or the read, from 0, of a direction that has `by`
---@return clcore.Array[]
local function run_derivative(entry, directions, which)
  local call = entry.attributes ---@type clcore.CompiledCall
  local variant, count = derive(call.variant, directions), #call.targets
  local targets, inputs = move(call.targets, 1, count, 1, {}), move(entry.kept, 1, count, 1, {})
  targets[count + 1], inputs[count + 1] = which and { operand = #variant.operands }, which
  local again =
    { variant = variant, found = call.found, like = call.like, key = call.key, targets = targets }
  return run(again, inputs)
end

---The sum over the results of each one's cotangent times its derivative in one direction.
---@param entry clcore.Entry
---@param cotangents table<integer, clcore.Array>
---@param partials clcore.Array[]
---@param direction integer
---@return clcore.Array
local function contract(entry, cotangents, partials, direction)
  local floats, sum = tangents.float_results(entry.attributes.variant), nil
  for k, result in ipairs(floats) do
    local term = cotangents[result]
      and chain(cotangents[result], partials[(direction - 1) * #floats + k])
    sum = sum and term and sum + term or sum or term
  end
  return sum --[[@as clcore.Array]]
end

---The gradient for a large captured array.
---@param entry clcore.Entry
---@param cotangents table<integer, clcore.Array>
---@param memory clcore.Memory
---@param a clcore.Array
---@return clcore.Array
local function of_large(entry, cotangents, memory, a)
  local g = select(2, next(cotangents)) --[[@as clcore.Array]]
  local by_read = { { memory = memory, by = "read" } }
  local reads = tangents.count_reads(entry.attributes.variant, memory)
  if not reads then
    local results = run_derivative(entry, by_read, common.zeros(a, {}, "long"))
    reads = results[#results]:max()
  end
  if a.count <= 2 * reads then
    local which = common.count_up(a, a.count, g.ndim)
    local partials = run_derivative(entry, { { memory = memory, by = "element" } }, which)
    return contract(entry, cotangents, partials, 1):reshape({ a.count, -1 }):sum(2):reshape(a.shape)
  end
  local total, step = common.zeros(a, a.shape), math.max(MOST_ELEMENTS // g.count, 1)
  for first = 0, reads - 1, step do
    local which = common.count_up(a, math.min(step, reads - first), g.ndim) + first
    local results = run_derivative(entry, by_read, which)
    array_rules.add_at(total, contract(entry, cotangents, results, 1), results[#results - 1])
  end
  return total
end

function RULE.all(entry, cotangents)
  local call, directions, gradients = entry.attributes, {}, {}
  if select(2, next(cotangents)).count == 0 then return end
  for i, target in ipairs(call.targets) do
    local is_wanted, a = entry.sources[i], entry.kept[i]
    if is_wanted and target.memory and a.count > MOST_DIRECTIONS then
      gradients[i] = of_large(entry, cotangents, target.memory, a)
    elseif is_wanted then
      for element = 0, target.memory and a.count - 1 or 0 do
        directions[#directions + 1] =
          { input = i, operand = target.operand, memory = target.memory, element = element }
      end
    end
  end
  local step, sums = math.min(tangents.most_directions(call.variant), MOST_DIRECTIONS), {}
  for first = 1, #directions, step do
    local some = move(directions, first, math.min(first + step - 1, #directions), 1, {})
    local partials = run_derivative(entry, some)
    for k, direction in ipairs(some) do
      local i, term = direction.input, contract(entry, cotangents, partials, k)
      sums[direction.element + 1] = direction.memory and term:sum(nil, common.KEEP)
      if direction.operand then
        gradients[i] = term
      elseif direction.element + 1 == entry.kept[i].count then
        local elements = move(sums, 1, direction.element + 1, 1, {})
        gradients[i] = A.stack(elements):reshape(entry.sources[i].shape)
      end
    end
  end
  return gradients
end

---As `run` of array/functions.lua, while a tape is open.
---@param variant clcore.Variant
---@param found any[]
---@param operands any[]
---@param like clcore.Array
---@param draw fun(): integer
---@return clcore.Array[]
function M.run(variant, found, operands, like, draw)
  local targets, inputs = {}, {}
  for i, operand in ipairs(operands) do
    if internal.is_array(operand) then
      targets[#targets + 1], inputs[#inputs + 1] = { operand = i }, operand
    end
  end
  for _, memory in ipairs(tangents.memories(variant)) do
    local a = found[memory.node.place]
    if internal.is_array(a) and not internal.is_complex(a) then
      targets[#targets + 1], inputs[#inputs + 1] = { memory = memory }, a
    end
  end
  if not internal.is_differentiated(table.unpack(inputs)) then
    return functions.run(variant, found, operands, like, draw)
  end
  local call =
    { variant = variant, found = found, like = internal.outlast(like), targets = targets }
  return run(call, inputs, draw)
end

return M
