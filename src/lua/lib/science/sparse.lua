-- Making sparse matrices. Arrays are copied before a wait, in which other tasks may change them.
local A, internal, use = ...

local common, matrices = use "common", use "science/sparse_matrix"
local patterns = use "science/sparse_pattern"
local new, pick = matrices.new, patterns.pick

---@class clcore.SparseOptions
---@field type? clcore.ArrayType Of the values.
---@field context? clcore.Context

---Sparse matrices, as `scipy.sparse` has them. Rows, columns and offsets start at 1.
---@class clcore.sparse
local sparse = {}

---@param shape any
---@return integer height, integer width
local function read_shape(shape)
  if type(shape) ~= "table" or internal.list(shape, "the shape") ~= 2 then
    internal.refuse("the shape needs two lengths, got %s", internal.describe(shape))
  end
  local height = internal.count(rawget(shape, 1), "the number of rows")
  local width = internal.count(rawget(shape, 2), "the number of columns")
  matrices.check_size(height, width)
  return height, width
end

---@param a clcore.Array
---@param what string
---@param length integer?
local function check_list(a, what, length)
  if a.ndim ~= 1 then internal.refuse("the %s must have one axis, got the shape %s", what, a) end
  if length and #a ~= length then internal.refuse("needs %d %s, got %d", length, what, #a) end
end

---Raises unless a list has so many integers from 1 to `most`.
---@param indices clcore.Array
---@param what string
---@param length integer
---@param most integer?
---@return integer most that which is given, or else the greatest of them
local function check_indices(indices, what, length, most)
  check_list(indices, what .. "s", length)
  if length == 0 then return most or 0 end
  if common.kind(indices) ~= "i" and common.kind(indices) ~= "u" then
    internal.refuse("the %ss must be integers, got an array of %s", what, indices.type)
  end
  local longs = indices:astype "long"
  most = most or math.max(longs:max(), 1)
  local is_outside = longs:lt(1) | longs:gt(most)
  if not is_outside:any() then return most end
  local place = is_outside:argmax()
  local text = internal.integer_text(longs[place], indices.type ~= "ulong")
  local hint = text == "0" and " (indices start at 1)" or ""
  return internal.refuse("%s %s, at place %d, is outside 1 to %d%s", what, text, place, most, hint)
end

---A matrix of values at these rows and columns, in any order. Values at one place are summed.
---@param values clcore.ArrayLike
---@param rows clcore.ArrayLike
---@param columns clcore.ArrayLike
---@param shape? integer[] by default, the least that holds them
---@return clcore.SparseMatrix
function sparse.coo(values, rows, columns, shape)
  check_list(values, "values")
  local height, width
  if shape ~= nil then height, width = read_shape(shape) end
  height = check_indices(rows, "row", #values, height)
  width = check_indices(columns, "column", #values, width)
  matrices.check_size(height, width)
  return new(patterns.assemble(values, rows, columns, height, width))
end

---A matrix of compressed rows: row `i` has the values and columns from `offsets[i]` to
---`offsets[i + 1] - 1`. The columns of a row may be in any order, and repeats are summed.
---@param values clcore.ArrayLike
---@param columns clcore.ArrayLike
---@param offsets clcore.ArrayLike the first is 1, and the last is `#values + 1`
---@param shape? integer[] by default, the least that holds them
---@return clcore.SparseMatrix
function sparse.csr(values, columns, offsets, shape)
  check_list(values, "values")
  local height, width, count = math.max(offsets.count - 1, 0), nil, #values
  if shape ~= nil then height, width = read_shape(shape) end
  width = check_indices(columns, "column", count, width)
  matrices.check_size(height, width)
  check_indices(offsets, "offset", height + 1, count + 1)
  if offsets[1] ~= 1 or offsets[-1] ~= count + 1 then
    local message = "the offsets must go from 1 to %d, one past the last value; got %d to %d"
    internal.refuse(message, count + 1, offsets[1], offsets[-1])
  end
  local falls = offsets:astype("long"):diff():lt(0)
  if falls:any() then internal.refuse("the offsets fall after place %d", falls:argmax()) end
  return new(patterns.assemble(values, patterns.runs(offsets, count):eval(), columns, height, width))
end

---A matrix of the elements that are not zero.
---@param a clcore.ArrayLike
---@return clcore.SparseMatrix
function sparse.from_dense(a)
  if a.ndim ~= 2 then internal.refuse("needs a matrix, got the shape %s", a) end
  -- A differentiated zero may have a slope.
  local is_kept = internal.is_differentiated(a) and a:ones_like "bool" or a:ne(0)
  local rows, columns = is_kept:nonzero()
  return new(patterns.of_sorted(rows, columns, a.shape[1], a.shape[2]), a[is_kept])
end

---The diagonals as arrays of one type, in the order of their offsets.
---@param diagonals any
---@param offsets any
---@param options clcore.SparseOptions
---@return { k: integer, values: clcore.Array, place: integer }[]
local function read_diagonals(diagonals, offsets, options)
  if internal.is_array(offsets) then offsets = offsets:totable() end
  local given, all = {}, {}
  if type(offsets) ~= "table" then
    given[1] = diagonals
  elseif internal.is_array(diagonals) then
    given = { diagonals:unstack() }
  else
    given = table.move(diagonals, 1, internal.list(diagonals, "the diagonals"), 1, {})
  end
  offsets = common.numbers(offsets == nil and 0 or offsets, "an offset", internal.integer)
  if #given ~= #offsets or #given == 0 then
    internal.refuse("needs an offset for each diagonal, got %d for %d", #offsets, #given)
  end
  local name, context = "bool", options.context
  for _, each in ipairs(given) do
    if internal.is_array(each) then context = context or each.context end
  end
  for _, each in ipairs(given) do
    name = common.promote(name, A.array(each, { context = context }).type)
  end
  name = options.type or common.promote(name, "float")
  for i, k in ipairs(offsets) do
    all[i] = { k = k, values = A.array(given[i], { type = name, context = context }), place = i }
  end
  table.sort(all, function(a, b) return a.k < b.k end)
  return all
end

---A matrix of some diagonals, each a vector or one number for all its elements:
---`diags({ -1, 2, -1 }, { -1, 0, 1 }, { n, n })`. Its type is a float unless one is given.
---@param diagonals any a list of them; or with one offset, that diagonal
---@param offsets? integer|integer[] how far each is above the main one; 0 by default
---@param shape? integer[] by default the square that the first diagonal fills
---@param options? clcore.SparseOptions
---@return clcore.SparseMatrix
function sparse.diags(diagonals, offsets, shape, options)
  ---@cast options -?
  local all, height, width = read_diagonals(diagonals, offsets, options), nil, nil
  for _, each in ipairs(all) do
    if shape == nil and each.place == 1 then
      if each.values.ndim == 0 then internal.refuse "needs a shape, if a diagonal is a number" end
      shape = { #each.values + math.abs(each.k), #each.values + math.abs(each.k) }
    end
  end
  height, width = read_shape(shape)
  local bands, offset_list = {}, {}
  for i, each in ipairs(all) do
    local k, values = each.k, each.values
    local length = matrices.diagonal_length(height, width, k)
    if k == offset_list[i - 1] then internal.refuse("the offset %d is given twice", k) end
    if length < 0 then
      internal.refuse("the offset %d is outside a matrix of shape {%d, %d}", k, height, width)
    end
    if values.ndim > 1 or values.count ~= 1 and values.count ~= length then
      internal.refuse("the diagonal at offset %d needs %d values, got the shape %s", k, length, values)
    end
    local before = math.max(-k, 0)
    offset_list[i] = k
    bands[i] = values:broadcast_to({ length }):pad { before, height - before - length }
  end
  -- Each row has a place for every diagonal, of which those outside the matrix are left out.
  local values = A.stack(bands, 2)
  local columns = common.count_up(values, height, 1) + common.constant(values, offset_list, "long") + 1
  local is_kept = columns:ge(1) & columns:le(width)
  if not internal.is_differentiated(values) then is_kept = is_kept & values:ne(0) end
  return new(patterns.new(columns[is_kept], patterns.offsets_of(is_kept:sum(2)), width), values[is_kept])
end

---A matrix with ones on a diagonal, as `float` by default.
---@param n integer the number of rows
---@param m? integer the number of columns; `n` by default
---@param k? integer how far the diagonal is above the main one
---@param options? clcore.SparseOptions
---@return clcore.SparseMatrix
function sparse.eye(n, m, k, options)
  ---@cast options -?
  local height, width = read_shape { n, m or n }
  k = math.max(-height, math.min(k or 0, width))
  local length = matrices.diagonal_length(height, width, k)
  local ones = A.ones(length, options)
  local offsets = (patterns.range(ones, height + 1) + math.min(k, 0)):clip(1, length + 1)
  return new(patterns.new(patterns.range(ones, length) + math.max(k, 0), offsets, width), ones)
end

---For each entry: how many there are in the rows before its own, in its row, and before it there.
---@param pattern clcore.Pattern
---@param shape integer[] of the results
---@return clcore.Array, clcore.Array, clcore.Array
local function in_rows(pattern, shape)
  local rows = patterns.rows(pattern)
  local before = pick(pattern.offsets, rows):astype("long"):reshape(shape) - 1
  local length = pick(pattern.offsets:diff(), rows):astype("long"):reshape(shape)
  return A.eval(before, length, internal.positions(before) - before)
end

---The Kronecker product: a block for each element of `a`, which is `b` times that element.
---@param a clcore.SparseMatrix|clcore.ArrayLike
---@param b clcore.SparseMatrix|clcore.ArrayLike
---@return clcore.SparseMatrix
function sparse.kron(a, b)
  local near = (matrices.is_matrix(a) and a or matrices.is_matrix(b) and b or {}) --[[@as table]].data
  local function read(m)
    if matrices.is_matrix(m) then return matrices.parts(m) end
    return matrices.parts(sparse.from_dense(internal.operand(m, near or a, near or b)))
  end
  local outer, outer_values = read(a)
  local inner, inner_values = read(b)
  matrices.check_size((outer.height + 0.0) * inner.height, (outer.width + 0.0) * inner.width)
  -- Each row pairs one of `a` with one of `b`, so the place of each product is known with no sort.
  local before_a, length_a, rank_a = in_rows(outer, { outer.count, 1 })
  local before_b, length_b, rank_b = in_rows(inner, { inner.count })
  local slots = before_a * inner.count + length_a * before_b + rank_a * length_b + rank_b + 1
  local count, lengths = slots.count, outer.offsets:diff():astype "long":expand_dims(2) * inner.offsets:diff()
  local columns = patterns.places(outer.columns:expand_dims(2), inner.columns, inner.width)
  local offsets = patterns.offsets_of(lengths:flatten())
  return new(
    patterns.new(patterns.spread(columns, slots, count), offsets, outer.width * inner.width),
    patterns.spread(outer_values:expand_dims(2) * inner_values, slots, count)
  )
end

return sparse
