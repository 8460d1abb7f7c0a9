-- The product of a sparse matrix and a dense array. sparse_merge.lua has that of a vector on a GPU.
--
-- One work-item sums a short row. A long row would hold up all the others, so it is first cut into
-- pieces that are summed side by side, and so are their sums, until few enough are left. The cuts
-- depend only on the pattern, and nothing is added atomically, so each run gives the same bits.
local A, internal, use = ...

local common, patterns = use "common", use "science/sparse_pattern"
local device = require "clcore.device"
local min, pick, stored = math.min, patterns.pick, patterns.stored

---How the long rows of a pattern are summed. Each item has the pieces of one round of sums.
---@class (private) clcore.RowPlan
---@field [integer] { firsts: clcore.Array, lasts: clcore.Array }
---@field longest_row integer That is not cut.
---@field offsets clcore.Array? Of each row's sums in the last round; a short row has none.

local M = {}

-- A row is long if it has more entries than this. On a CPU, it is if it has more than a piece.
local LONGEST_ON_GPU, PIECE = 32, 256

-- A dense matrix with this many columns fills the vectors of a CPU.
local CPU_LANES = 16

-- About how many terms one work-item of a CPU sums.
local BLOCK_TERMS = 16384

-- Up to this size the host does the work, with no build.
local MOST_FOR_HOST = 8192

---@param pattern clcore.Pattern
---@param longest_row integer
---@return clcore.RowPlan
local function make_plan(pattern, longest_row)
  local plan, offsets, index_type =
    { longest_row = longest_row }, pattern.offsets, pattern.offsets.type
  local lengths = offsets:diff():astype "long"
  local longest = lengths:max() --[[@as integer]]
  lengths = A.where(lengths:gt(longest_row), lengths, 0)
  while longest > longest_row do
    lengths = (lengths + PIECE - 1) // PIECE --[[@as clcore.Array]]
    longest = (longest + PIECE - 1) // PIECE
    local next_offsets = stored(patterns.offsets_of(lengths), index_type)
    local count = next_offsets[-1] - 1
    local rows = patterns.runs(next_offsets, count)
    local firsts = pick(offsets, rows)
      + (patterns.range(rows, count) - pick(next_offsets, rows)) * PIECE
    local lasts = (firsts + PIECE):minimum(pick(offsets, rows + 1)) - 1
    plan[#plan + 1] = { firsts = stored(firsts, index_type), lasts = stored(lasts, index_type) }
    offsets, plan.offsets = next_offsets, next_offsets
  end
  return plan
end

---What a kernel sums: the entries of a matrix times their elements of `x`, or else earlier sums.
---@class (private) clcore.Terms
---@field values clcore.Array? Of the entries.
---@field columns clcore.Array?
---@field x clcore.Array A vector, or a matrix of which the kernel takes column `j`.

---Which terms make each sum: those of a piece, or those of a row.
---@class (private) clcore.Spans
---@field firsts clcore.Array? Of the pieces.
---@field lasts clcore.Array?
---@field offsets clcore.Array? Of the rows.
---@field longest_row integer? A longer one has the terms `cut`, from `cut_offsets`, for its own.
---@field cut clcore.Terms?
---@field cut_offsets clcore.Array?

---@param terms clcore.Terms
---@param first integer
---@param last integer
---@param j integer?
---@return number
local function sum_of(terms, first, last, j)
  local values, columns, x, sum = terms.values, terms.columns, terms.x, 0
  for k = first, last do
    local at = columns and columns[k] or k
    local element = j and x[at][j] or x[at]
    sum = sum + (values and values[k] * element or element)
  end
  return sum
end

---@param terms clcore.Terms
---@param spans clcore.Spans
---@param i integer
---@param j integer?
---@return number
local function span_sum(terms, spans, i, j)
  if spans.firsts then return sum_of(terms, spans.firsts[i], spans.lasts[i], j) end
  local first, last = spans.offsets[i], spans.offsets[i + 1] - 1
  if spans.cut and last - first >= spans.longest_row then
    return sum_of(spans.cut, spans.cut_offsets[i], spans.cut_offsets[i + 1] - 1, j)
  end
  return sum_of(terms, first, last, j)
end

---On a CPU each work-group is one work-item with a block of sums, which saves a sixth of the time.
---@param terms clcore.Terms
---@param spans clcore.Spans
---@param block integer
---@param sums clcore.Array
local function sum_block(_, terms, spans, block, sums)
  local last = device.group_id() * block
  for i = last - block + 1, min(last, #sums) do
    if sums.ndim == 1 then
      sums[i] = span_sum(terms, spans, i)
    else
      for j = 1, #sums[i] do
        sums[i][j] = span_sum(terms, spans, i, j)
      end
    end
  end
end

---@param context clcore.Context
---@return boolean
local function is_cpu(context) return (select(2, internal.traits(context))) end

---@param terms clcore.Terms
---@param spans clcore.Spans
---@param count integer of the spans
---@param length integer of a usual one
---@return clcore.Array
local function sum_spans(terms, spans, count, length)
  local x, width = terms.x, terms.x.shape[2]
  local options = { type = x.type, precision = x.type == "double" and "double" or "float" }
  if is_cpu(x.context) and (width or 1) < CPU_LANES then
    local sums, block = internal.empty(x, { count, width }), BLOCK_TERMS // (length + 1) + 1
    local range = { (count + block - 1) // block, group = 1 }
    use("functions").kernel("sparse_rows", sum_block, x)(range, terms, spans, block, sums)
    return sums
  end
  local function of_span(i, j) return span_sum(terms, spans, i, j) end
  return A.fromfunction({ count, width }, of_span, options)
end

---@param pattern clcore.Pattern
---@param values clcore.Array
---@param x clcore.Array
---@return clcore.Array
local function multiply_on_device(pattern, values, x)
  if x.ndim == 1 and not is_cpu(x.context) then
    return use("science/sparse_merge").multiply(pattern, values, x)
  end
  local plan = pattern.plan or make_plan(pattern, is_cpu(x.context) and PIECE or LONGEST_ON_GPU)
  pattern.plan = plan
  local entries = { values = values, columns = pattern.columns, x = x }
  local rows =
    { offsets = pattern.offsets, longest_row = plan.longest_row, cut_offsets = plan.offsets }
  for _, pieces in ipairs(plan) do
    rows.cut = { x = sum_spans(rows.cut or entries, pieces, #pieces.firsts, PIECE) }
  end
  return sum_spans(entries, rows, pattern.height, pattern.count // pattern.height)
end

---@param pattern clcore.Pattern
---@param values clcore.Array real
---@param x clcore.Array of their type
---@return clcore.Array
local function multiply(pattern, values, x)
  local width = x.shape[2]
  if math.max(pattern.count, pattern.height, pattern.width) * (width or 1) > MOST_FOR_HOST then
    if pattern.count > 0 then return multiply_on_device(pattern, values, x) end
  end
  local sums = common.zeros(x, { pattern.height, width })
  if pattern.count == 0 or width == 0 then return sums end
  local terms = (width and values:expand_dims(2) or values) * pick(x, pattern.columns)
  return sums:add_at(patterns.rows(pattern), terms)
end

---The same with its rule, which is made of such products and so has derivatives of any order.
---@param pattern clcore.Pattern
---@param values clcore.Array
---@param x clcore.Array
---@return clcore.Array
local function real_product(pattern, values, x)
  if not internal.is_differentiated(values, x) then return multiply(pattern, values, x) end
  local function forward(...) return multiply(pattern, ...) end
  local function backward(call, g)
    local of_values, of_x
    if call.wants[1] then
      local terms = pick(g, patterns.rows(pattern)) * pick(call[2], pattern.columns)
      of_values = g.ndim == 2 and terms:sum(2) or terms
    end
    if call.wants[2] then
      local transposed, moved = patterns.transpose(pattern, call[1])
      of_x = real_product(transposed, moved, g)
    end
    return of_values, of_x
  end
  return use("gradients/rules").call_with("matmul", forward, backward, values, x)
end

---@param pattern clcore.Pattern
---@param values clcore.Array
---@param x clcore.Array a vector or a matrix, with a row for each of the pattern's columns
---@return clcore.Array
function M.product(pattern, values, x)
  local name = common.promote(values.type, x.type)
  local summed = name == "bool" and "long" or common.widened(common.real_type(name))
  local function times(a, b) return real_product(pattern, a:astype(summed), b:astype(summed)) end
  local a, b = internal.parts(values)
  local c, d = internal.parts(x)
  if a and c then return A.complex(times(a, c) - times(b, d), times(a, d) + times(b, c)) end
  if a then return A.complex(times(a, x), times(b, x)) end
  if c then return A.complex(times(values, c), times(values, d)) end
  return times(values, x):astype(name)
end

return M
