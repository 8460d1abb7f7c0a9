-- Where the entries of a sparse matrix are, as compressed rows. The columns of each row rise, and
-- none is there twice. A pattern never changes, so matrices share it and what follows from it.
local A, internal, use = ...

local common = use "common"

---@class (private) clcore.Pattern
---@field height integer
---@field width integer
---@field count integer Of the entries.
---@field columns clcore.Array Of each entry, from 1.
---@field offsets clcore.Array The first entry of each row, from 1, and then `count + 1`.
---@field rows clcore.Array? Of each entry, once they have been needed.
---@field transposed clcore.Pattern? Likewise, with `order`.
---@field order clcore.Array? Which of these entries each one of the transpose is.
---@field plan clcore.RowPlan?
---@field merge_plan clcore.MergePlan?
---@field metatable table? Of its matrices.

local M = {}

local LARGEST_INT = 0x7FFFFFFF

---A copy that is computed now, and stays after the call.
---@param a clcore.Array
---@param name clcore.ArrayType? that of `a` by default
---@return clcore.Array
function M.stored(a, name) return internal.outlast(a:astype(name or a.type):copy():eval()) end

---The longs 1 to `length`.
---@param near clcore.Array
---@param length integer
---@return clcore.Array
function M.range(near, length) return common.count_up(near, length) + 1 end

---The rows of an array at indices from 1, which are known to be inside it.
---@param a clcore.Array
---@param indices clcore.Array
---@return clcore.Array
function M.pick(a, indices)
  if #indices == 0 then return common.slice(a, 1, { 1, 0 }) end
  return internal.gather(a, indices:astype "long" - 1)
end

---How often each of 1 to `most` is among some indices.
---@param indices clcore.Array
---@param most integer
---@return clcore.Array
local function tally(indices, most)
  if indices.count == 0 then return common.zeros(indices, most, "long") end
  return internal.ops.count_values(indices - 1, { bins = most })
end

---For each of `count` items in runs that begin at `offsets`, the run that it is in.
---@param offsets clcore.Array
---@param count integer
---@return clcore.Array
function M.runs(offsets, count)
  return common.slice(tally(offsets, count + 1), 1, { 1, count }):cumsum()
end

---The offsets of runs that have these lengths.
---@param lengths clcore.Array
---@return clcore.Array
function M.offsets_of(lengths) return lengths:cumsum(1, { include_initial = true }) + 1 end

---@param columns clcore.Array
---@param offsets clcore.Array
---@param width integer
---@return clcore.Pattern
function M.new(columns, offsets, width)
  local height, count = #offsets - 1, #columns
  local index_type = math.max(height, width, count) < LARGEST_INT and "int" or "long"
  return {
    height = height,
    width = width,
    count = count,
    columns = M.stored(columns, index_type),
    offsets = M.stored(offsets, index_type),
  }
end

---The pattern of entries that are in order, and distinct.
---@param rows clcore.Array
---@param columns clcore.Array
---@param height integer
---@param width integer
---@return clcore.Pattern
function M.of_sorted(rows, columns, height, width)
  return M.new(columns, M.offsets_of(tally(rows, height)), width)
end

---@param self clcore.Pattern
---@return clcore.Array
function M.rows(self)
  self.rows = self.rows or M.stored(M.runs(self.offsets, self.count), self.columns.type)
  return self.rows
end

---The places of entries in the flattened dense matrix, from 1.
---@param rows clcore.Array
---@param columns clcore.Array
---@param width integer
---@return clcore.Array
function M.places(rows, columns, width)
  return (rows:astype "long" - 1) * width + columns:astype "long"
end

---The pattern of the transpose, and values in its order.
---@param self clcore.Pattern
---@param values clcore.Array
---@return clcore.Pattern, clcore.Array
function M.transpose(self, values)
  if not self.transposed then
    -- The sort is stable, so the rows of each column stay in order.
    local order = M.stored(self.columns:argsort(), self.columns.type)
    local offsets = M.offsets_of(tally(self.columns, self.width))
    self.transposed, self.order = M.new(M.pick(M.rows(self), order), offsets, self.height), order
  end
  return self.transposed, M.pick(values, self.order)
end

---The pattern of entries in any order, and their values in its order, with repeats summed.
---@param values clcore.Array
---@param rows clcore.Array
---@param columns clcore.Array
---@param height integer
---@param width integer
---@return clcore.Pattern, clcore.Array
function M.assemble(values, rows, columns, height, width)
  local places = M.places(rows, columns, width)
  if #places < 2 or places:diff():gt(0):all() then
    return M.of_sorted(rows, columns, height, width), values
  end
  local order, offsets = places:argsort(), M.offsets_of(tally(rows, height))
  local is_first = M.pick(places, order):eval():diff(1, 1, { prepend = 0 }):gt(0):eval()
  local firsts, numbers = order[is_first], is_first:cumsum(1, { include_initial = true })
  local pattern = M.new(M.pick(columns, firsts), M.pick(numbers, offsets) + 1, width)
  if #firsts == #places then return pattern, M.pick(values, order) end
  local sums = common.zeros(values, #firsts)
  return pattern, sums:add_at(common.slice(numbers, 1, { 2, -1 }), M.pick(values, order))
end

---Looks for entries by bisecting their rows.
---@param self clcore.Pattern
---@param rows clcore.Array
---@param columns clcore.Array
---@return clcore.Array at the entry that each is, or would come before
---@return clcore.Array is_stored
function M.find(self, rows, columns)
  local at, ends = M.pick(self.offsets, rows):astype "long", M.pick(self.offsets, rows + 1):eval()
  if self.count == 0 then return at, common.zeros(at, #at, "bool") end
  local function column_at(entries) return M.pick(self.columns, entries:minimum(self.count)) end
  local longest, step = self.offsets:diff():max(), 1
  while 2 * step <= longest do
    step = 2 * step
  end
  while step > 0 do
    local probe = at + (step - 1)
    at, step =
      A.where(probe:lt(ends) & column_at(probe):lt(columns), probe + 1, at):eval(), step // 2
  end
  return at, at:lt(ends) & column_at(at):eq(columns)
end

---A vector with values at distinct indices from 1, and zeros elsewhere.
---@param values clcore.Array
---@param indices clcore.Array longs, in their shape
---@param length integer
---@return clcore.Array
function M.spread(values, indices, length)
  local real, imaginary = internal.parts(values)
  if real then
    return A.complex(M.spread(real, indices, length), M.spread(imaginary, indices, length))
  end
  local result = common.zeros(values, length)
  if values.count == 0 then return result end
  internal.ops.scatter(result, values:flatten(), indices:flatten() - 1, { is_distinct = true })
  return result
end

---The values at indices from 1, and zero for each 0.
---@param values clcore.Array
---@param indices clcore.Array
---@return clcore.Array
function M.pick_or_zero(values, indices)
  if #values == 0 then return common.zeros(values, #indices) end
  return A.where(indices:gt(0), M.pick(values, indices:maximum(1)), common.zeros(values, {}))
end

---The entries that are in either of two patterns of one shape. Both are in order, so it needs no
---sort.
---@param left clcore.Pattern
---@param right clcore.Pattern
---@return clcore.Pattern
---@return clcore.Array of_left for each entry, which one of `left` it is, or 0
---@return clcore.Array of_right
function M.merge(left, right)
  local at, is_stored = M.find(left, M.rows(right), right.columns)
  local is_new = (~is_stored):eval()
  local added = is_new:cumsum(1, { include_initial = true }):eval()
  local offsets = left.offsets + M.pick(added, right.offsets)
  local slots = at + common.slice(added, 1, { 1, -2 })
  local of_right = M.spread(M.range(at, right.count), slots, left.count + added[-1])
  local is_left = (~M.pick_or_zero(is_new, of_right)):eval()
  local of_left = is_left:cumsum() * is_left
  local columns = M.pick_or_zero(left.columns, of_left)
    :maximum(M.pick_or_zero(right.columns, of_right))
  return M.new(columns, offsets, left.width), of_left, of_right
end

---The same entries, less those that are zero. Differentiated ones all stay, since a zero may have a
---slope.
---@param self clcore.Pattern
---@param values clcore.Array
---@return clcore.Pattern, clcore.Array
function M.without_zeros(self, values)
  if internal.is_differentiated(values) then return self, values end
  local is_kept = values:ne(0)
  if is_kept:all() then return self, values end
  local offsets = M.pick(M.offsets_of(is_kept), self.offsets)
  return M.new(self.columns[is_kept], offsets, self.width), values[is_kept]
end

return M
