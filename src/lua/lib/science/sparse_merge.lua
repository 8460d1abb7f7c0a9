-- A sparse matrix times a vector on a GPU, by Merrill and Garland's merge path.
--
-- The entries and the ends of the rows make one sequence, of which each work-group takes an equal
-- part. It reads its entries side by side, keeps their terms in local memory, and sums the rows
-- that end there. What is left of a row that ends later is its carry, which a second kernel adds.
--
-- Indices are clamped, though none is outside, so that they fit in 32 bits and need no checks.
local _, internal, use = ...

local common, functions, patterns = use "common", use "functions", use "science/sparse_pattern"
local device = require "clcore.device"
local clamp, max, min = device.clamp, math.max, math.min

---@class (private) clcore.MergePlan
---@field group integer The work-items of a group.
---@field run integer The terms for each of them.
---@field ended clcore.Array How many rows end before each group's part, and then all.

local M = {}

-- A run is odd, so that neighbouring work-items begin theirs in different banks.
local LARGEST_GROUP, LONG_RUN, SHORT_RUN = 256, 7, 1

---@param list any
---@param i integer
---@return any
local function at(list, i) return list[clamp(i, 1, #list)] end

---@param list any
---@param first integer
---@param last integer
---@return number
local function total(list, first, last)
  local sum = 0
  for k = max(first, 1), min(last, #list) do
    sum = sum + list[k]
  end
  return sum
end

---@param plan clcore.MergePlan
---@param matrix { values: clcore.Array, columns: clcore.Array, offsets: clcore.Array }
---@param x clcore.Array
---@param type string of those two
---@param sums clcore.Array
---@param carries clcore.Array
local function sum_parts(_, plan, matrix, x, type, sums, carries)
  local group, run, me, part = plan.group, plan.run, device.local_id(), device.group_id()
  local terms, runs = device.shared(type, group * run), device.shared(type, group)
  local ended, ending = at(plan.ended, part), at(plan.ended, part + 1)
  local before = clamp((part - 1) * #terms - ended, 0, #matrix.values)
  local last_entry = clamp(part * #terms - ending, 0, #matrix.values)
  local count = clamp(last_entry - before, 0, #terms)
  for round = 0, run - 1 do
    local entry = min(before + me + round * group, max(last_entry, 1))
    terms[me + round * group] = matrix.values[entry] * at(x, matrix.columns[entry])
  end
  device.barrier()
  local own = 0
  for k = 1, run do
    own = own + terms[(me - 1) * run + k]
  end
  runs[me] = own
  device.barrier()

  for row = clamp(ended, 0, #sums) + me, min(ending + 1, #sums), group do
    local first = clamp(matrix.offsets[row] - before, 1, #terms + 1)
    local last = clamp(matrix.offsets[row + 1] - 1 - before, 0, count)
    local sum, skipped, whole = 0, (first + run - 2) // run, last // run
    if whole > skipped + 1 then
      sum = total(terms, first, skipped * run) + total(runs, skipped + 1, whole)
      first = whole * run + 1
    end
    sum = sum + total(terms, first, last)
    if row <= ending then
      sums[row] = sum
    else
      carries[part] = sum
    end
  end
end

---@param part integer
---@param plan clcore.MergePlan
---@param offsets clcore.Array
---@param sums clcore.Array
---@param carries clcore.Array
local function add_carries(part, plan, offsets, sums, carries)
  local row = clamp(plan.ended[part] + 1, 1, #sums)
  if plan.ended[part] == plan.ended[part + 1] then return end
  local first_part = (at(offsets, row) + row - 2) // (plan.group * plan.run) + 1
  sums[row] = sums[row] + total(carries, first_part, part - 1)
end

---@param pattern clcore.Pattern
---@return clcore.MergePlan
local function make_plan(pattern)
  local offsets = pattern.offsets
  local limits = offsets.context.device
  local group = min(LARGEST_GROUP, limits.max_work_group_size)
  local run = limits.local_mem_size > 16 * group * LONG_RUN and LONG_RUN or SHORT_RUN
  local parts = (pattern.count + pattern.height - 1) // (group * run) + 1
  local ends = offsets[{ { 2, -1 } }]:astype "long" + common.count_up(offsets, pattern.height)
  local ended = ends:searchsorted(common.count_up(offsets, parts + 1) * (group * run), "right") - 1
  return { group = group, run = run, ended = patterns.stored(ended, offsets.type) }
end

---@param pattern clcore.Pattern with entries
---@param values clcore.Array
---@param x clcore.Array a vector of their type
---@return clcore.Array
function M.multiply(pattern, values, x)
  local plan, offsets = pattern.merge_plan or make_plan(pattern), pattern.offsets
  pattern.merge_plan = plan
  local parts, matrix =
    #plan.ended - 1, { values = values, columns = pattern.columns, offsets = offsets }
  local sums, carries = internal.empty(x, pattern.height), internal.empty(x, parts)
  local range = { parts * plan.group, group = plan.group }
  functions.kernel("sparse_parts", sum_parts, x)(range, plan, matrix, x, x.type, sums, carries)
  functions.kernel("sparse_carries", add_carries, x)(parts, plan, offsets, sums, carries)
  return sums
end

return M
