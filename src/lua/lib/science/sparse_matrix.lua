-- The sparse matrix that scripts see: a table that holds its values, with its pattern in its
-- metatable. So it is a tree of one array, and a gradient by it is a matrix of the same pattern.
local A, internal, use = ...

local common, patterns = use "common", use "science/sparse_pattern"
local product, pick = use("science/sparse_product").product, patterns.pick

---A matrix that stores only some entries, as compressed rows. It never changes. It has `+` and `-`
---with another or with a dense matrix, and `*` and `/` with a number.
---@class clcore.SparseMatrix
---@field shape integer[] The numbers of rows and of columns.
---@field nnz integer How many entries are stored.
---@field type clcore.ArrayType
---@field context clcore.Context
---@field T clcore.SparseMatrix The transpose.
---@field data clcore.Array The stored values, row by row.
---@field indices clcore.Array The column of each, from 1. They rise within a row.
---@field indptr clcore.Array Where each row begins in those two, from 1, and then `nnz + 1`.
---@operator add(clcore.SparseMatrix|clcore.Array): any
---@operator sub(clcore.SparseMatrix|clcore.Array): any
---@operator mul(number|clcore.Array): clcore.SparseMatrix
---@operator div(number|clcore.Array): clcore.SparseMatrix
---@operator unm: clcore.SparseMatrix
local Matrix = {}

local M, metamethods, format = {}, {}, string.format

local PATTERN = {} -- its key in a metatable

---@param value any
---@return clcore.Pattern?
local function pattern_of(value)
  local metatable = type(value) == "table" and internal.metatable(value)
  return metatable and rawget(metatable, PATTERN) or nil
end

---@param value any
---@return boolean
function M.is_matrix(value) return pattern_of(value) ~= nil end

---@param m any
---@return clcore.Pattern, clcore.Array values
function M.parts(m)
  local pattern = pattern_of(m)
  if not pattern then
    local message = "needs a sparse matrix, got %s; call its methods with a colon"
    return internal.refuse(message, internal.describe(m))
  end
  local values = rawget(m, "_values")
  if not (internal.is_array(values) and values.ndim == 1 and #values == pattern.count) then
    local got = internal.is_array(values) and values or internal.describe(values)
    internal.refuse(
      "a sparse matrix of %d entries needs as many values, got %s",
      pattern.count,
      got
    )
  end
  return pattern, values
end
local parts = M.parts

---@param pattern clcore.Pattern
---@param values clcore.Array
---@return clcore.SparseMatrix
function M.new(pattern, values)
  if not pattern.metatable then
    pattern.metatable = { [PATTERN] = pattern, __name = "sparse matrix" }
    for name, fn in next, metamethods do
      pattern.metatable[name] = fn
    end
  end
  return setmetatable({ _values = patterns.stored(values) }, pattern.metatable)
end
local new = M.new

---@param pattern clcore.Pattern
---@return string
local function shape_text(pattern) return format("{%d, %d}", pattern.height, pattern.width) end

---Raises unless the place of each element of the dense matrix fits in a `long`.
---@param height number
---@param width number
function M.check_size(height, width)
  if (height + 1.0) * (width + 1.0) >= 2 ^ 62 then
    internal.refuse("a matrix of %.0f rows and %.0f columns is too large", height, width)
  end
end

---@param height integer
---@param width integer
---@param k integer
---@return integer negative if the diagonal is outside the matrix
function M.diagonal_length(height, width, k)
  return math.min(height + math.min(k, 0), width - math.max(k, 0))
end

---Each entry of the first, times each entry in the row of the second that its column names.
---@param a clcore.SparseMatrix
---@param b clcore.SparseMatrix
---@return clcore.SparseMatrix
local function sparse_product(a, b)
  local left, left_values = parts(a)
  local right, right_values = parts(b)
  if left.width ~= right.height then
    internal.refuse("cannot multiply the shapes %s and %s", shape_text(left), shape_text(right))
  end
  M.check_size(left.height, right.width)
  local offsets = patterns.offsets_of(pick(right.offsets:diff(), left.columns)):eval()
  local count = offsets[-1] - 1
  local own = patterns.runs(offsets, count):eval()
  local other = pick(right.offsets, pick(left.columns, own))
    + (patterns.range(own, count) - pick(offsets, own))
  local values = pick(left_values, own) * pick(right_values, other)
  local rows, columns = pick(patterns.rows(left), own), pick(right.columns, other)
  return new(
    patterns.without_zeros(patterns.assemble(values, rows, columns, left.height, right.width))
  )
end

---The product with a vector or a dense matrix, which is dense, or with another sparse matrix.
---@param x clcore.ArrayLike|clcore.SparseMatrix
---@return any
function Matrix:matmul(x)
  if M.is_matrix(x) then
    return sparse_product(self, x --[[@as clcore.SparseMatrix]])
  end
  local pattern, values = parts(self)
  local dense = internal.operand(x, values)
  if dense.ndim < 1 or dense.ndim > 2 or #dense ~= pattern.width then
    local message = "a matrix of shape %s needs a vector or a matrix of %d rows, got the shape %s"
    internal.refuse(message, shape_text(pattern), pattern.width, dense)
  end
  return product(pattern, values, dense)
end

---The product, element by element, with a dense array that broadcasts to the matrix's shape. So a
---vector scales the columns, and a matrix of one column scales the rows.
---@param factors clcore.Operand
---@return clcore.SparseMatrix
function Matrix:multiply(factors)
  local pattern, values = parts(self)
  if M.is_matrix(factors) then internal.refuse "needs a dense array, got a sparse matrix" end
  if type(factors) == "number" then return new(pattern, values * factors) end
  local dense = internal.operand(factors, values):broadcast_to { pattern.height, pattern.width }
  local rows, columns = patterns.rows(pattern), pattern.columns
  return new(pattern, values * dense[{ rows, columns }])
end

---The sum of all the entries, as a Lua value; or along an axis, as a dense vector.
---@param axis? clcore.Axis
---@return any
function Matrix:sum(axis)
  local pattern, values = parts(self)
  if type(axis) == "table" then
    internal.options(axis, "axis")
    axis = rawget(axis, "axis")
  end
  if axis == nil then return values:sum() end
  if internal.axis(axis, 2) == 1 then
    pattern, values = patterns.transpose(pattern, values)
  end
  local ones = common.zeros(values, pattern.width, common.real_type(values:sum(1).type)) + 1
  return product(pattern, values, ones)
end

---A diagonal, as a dense vector.
---@param k? integer how far above the main one, or below it if negative
---@return clcore.Array
function Matrix:diagonal(k)
  local pattern, values = parts(self)
  k = k == nil and 0 or internal.integer(k, "k")
  k = math.max(-pattern.height, math.min(k, pattern.width))
  local length = M.diagonal_length(pattern.height, pattern.width, k)
  local rows = patterns.range(values, length) - math.min(k, 0)
  local at, is_stored = patterns.find(pattern, rows, rows + k)
  return patterns.pick_or_zero(values, at * is_stored)
end

---The matrix as an array, with its zeros.
---@return clcore.Array
function Matrix:todense()
  local pattern, values = parts(self)
  local height, width = pattern.height, pattern.width
  local places = patterns.places(patterns.rows(pattern), pattern.columns, width)
  return patterns.spread(values, places, height * width):reshape({ height, width }):copy()
end

---The matrix with values of another type.
---@param type clcore.ArrayType
---@return clcore.SparseMatrix
function Matrix:astype(type)
  local pattern, values = parts(self)
  return new(pattern, values:astype(type))
end

local methods = {}
for name, arity in
  next,
  { matmul = 2, multiply = 2, sum = 2, diagonal = 2, todense = 1, astype = 2 }
do
  methods[name] = internal.define(name, arity, Matrix[name], false)
end

---Each matrix's, so that a loop may write `m.T` in every round.
---@type table<clcore.SparseMatrix, clcore.SparseMatrix>
local transposes = setmetatable({}, { __mode = "k" })

---@type table<string, fun(pattern: clcore.Pattern, values: clcore.Array, m: table): any>
local FIELDS = {
  shape = function(pattern) return { pattern.height, pattern.width } end,
  nnz = function(pattern) return pattern.count end,
  type = function(_, values) return values.type end,
  context = function(_, values) return values.context end,
  data = function(_, values) return internal.read_only(values:copy()) end,
  indices = function(pattern) return internal.read_only(pattern.columns:copy()) end,
  indptr = function(pattern) return internal.read_only(pattern.offsets:copy()) end,
  T = function(pattern, values, m)
    -- A checkpoint must record the same operations each time that it runs.
    if internal.is_differentiated(values) then return new(patterns.transpose(pattern, values)) end
    transposes[m] = transposes[m] or new(patterns.transpose(pattern, values))
    return transposes[m]
  end,
}

local read_field = internal.define("index", 2, function(m, key)
  if type(key) ~= "string" then internal.refuse "a sparse matrix cannot be indexed: use todense" end
  if not FIELDS[key] then return nil end
  local pattern, values = parts(m)
  return FIELDS[key](pattern, values, m)
end, false)

---@param m clcore.SparseMatrix
---@param key any
---@return any
function metamethods.__index(m, key) return methods[key] or read_field(m, key) end

---@param a any
---@param b any
---@param operator fun(x: clcore.Array, y: clcore.Array): clcore.Array
---@return clcore.SparseMatrix|clcore.Array
local function combine(a, b, operator)
  if not (M.is_matrix(a) and M.is_matrix(b)) then
    local other = M.is_matrix(a) and b or a
    if not internal.is_array(other) then
      internal.refuse("needs another matrix, got %s", internal.describe(other))
    end
    return operator(a == other and a or a:todense(), b == other and b or b:todense())
  end
  local left, left_values = parts(a)
  local right, right_values = parts(b)
  if left.height ~= right.height or left.width ~= right.width then
    internal.refuse("the shapes %s and %s differ", shape_text(left), shape_text(right))
  end
  local both = left
  if left ~= right then
    local of_left, of_right
    both, of_left, of_right = patterns.merge(left, right)
    left_values = patterns.pick_or_zero(left_values, of_left)
    right_values = patterns.pick_or_zero(right_values, of_right)
  end
  return new(patterns.without_zeros(both, operator(left_values, right_values):eval()))
end

---@param m clcore.SparseMatrix
---@param number any
---@param operator fun(x: clcore.Array, y: any): clcore.Array
---@return clcore.SparseMatrix
local function scale(m, number, operator)
  local is_number = type(number) == "number"
    or type(number) == "table" and rawget(number, "im")
    or internal.is_array(number) and number.ndim == 0
  if not (M.is_matrix(m) and is_number) then
    internal.refuse "scales a sparse matrix by a number: for other products, use matmul or multiply"
  end
  local pattern, values = parts(m)
  return new(pattern, operator(values, number))
end

---@param key string
---@param name string for errors
---@param fn function
local function define(key, name, fn) metamethods[key] = internal.define(name, -1, fn, false) end

define("__add", "+", function(a, b) return combine(a, b, A.add) end)
define("__sub", "-", function(a, b) return combine(a, b, A.subtract) end)
define("__unm", "-", function(m)
  return scale(m, 0, function(values) return -values end)
end)
define("__div", "/", function(a, b) return scale(a, b, A.divide) end)
define("__mul", "*", function(a, b)
  if M.is_matrix(a) then return scale(a, b, A.multiply) end
  return scale(b, a, A.multiply)
end)
define("__matmul", "matmul", function(x, m)
  if M.is_matrix(x) then return x:matmul(m) end
  local pattern, values = parts(m)
  local dense = internal.operand(x, values)
  if dense.ndim > 2 or dense.shape[dense.ndim] ~= pattern.height then
    local message =
      "a matrix of shape %s needs a vector or a matrix of %d columns, got the shape %s"
    internal.refuse(message, shape_text(pattern), pattern.height, dense)
  end
  return m.T:matmul(dense.T).T:copy()
end)
define("__newindex", "index", function() internal.refuse "a sparse matrix cannot be changed" end)

---@param m clcore.SparseMatrix
---@return integer
function metamethods.__len(m) return m.shape[1] end

---@param m clcore.SparseMatrix
---@return string
function metamethods.__tostring(m)
  local shape, count = m.shape, m.nnz
  local entries = count == 1 and "entry" or "entries"
  return format("sparse<%s>[%d, %d] with %d %s", m.type, shape[1], shape[2], count, entries)
end

return M
