-- Sparse matrices in SciPy's .npz files and Matrix Market's, whose text is read and written in C.
local A, internal, use = ...

local common, making, matrices = use "common", use "science/sparse", use "science/sparse_matrix"

---@class clcore.SparseLoadOptions
---@field type? clcore.ArrayType Of the values; by default the file's own.
---@field context? clcore.Context
---@field max_bytes? integer The most that it may unpack to; by default, what the device can hold.
---@field timeout? number For reading the file.

---@class clcore.SparseSaveOptions
---@field compress? boolean False for a `.npz` file that is larger, and quicker to write.
---@field timeout? number

---@class clcore.sparse
local sparse = {}

---@class (private) clcore.SparseFile
---@field path string
---@field members table<string, any>
---@field height integer
---@field width integer

---@param file clcore.SparseFile
---@param message string
---@param ... any
local function refuse(file, message, ...)
  internal.refuse("cannot load '%s': " .. message, file.path, ...)
end

---@param file clcore.SparseFile
---@param name string
---@param rank integer
---@return clcore.Array
local function member(file, name, rank)
  local a = rawget(file.members, name)
  if not internal.is_array(a) then refuse(file, "it has no array '%s'", name) end
  if a.ndim ~= rank then
    refuse(file, "its '%s' needs %d axes, and has the shape %s", name, rank, a)
  end
  return a
end

---@param file clcore.SparseFile
---@param name string
---@return clcore.Array longs
local function integers(file, name)
  local a = member(file, name, 1)
  if a.count > 0 and not common.is_whole(a) then refuse(file, "its '%s' are no integers", name) end
  return a:astype "long"
end

---SciPy's indices, which are from 0, as ours.
---@param file clcore.SparseFile
---@param name string
---@param count integer how many values they may have
---@return clcore.Array
local function indices(file, name, count)
  local a = integers(file, name)
  local is_outside = a:lt(0) | a:ge(count)
  if is_outside:any() then
    local message = "its '%s' has %d, which is outside 0 to %d"
    refuse(file, message, name, a[is_outside:argmax()], count - 1)
  end
  return a + 1
end

---@param file clcore.SparseFile
---@param values clcore.Array
---@param height integer
---@param width integer
---@return clcore.SparseMatrix
local function compressed_rows(file, values, height, width)
  local columns, offsets = indices(file, "indices", width), indices(file, "indptr", #values + 1)
  return making.csr(values, columns, offsets, { height, width })
end

---The axes of `data` in each of SciPy's layouts.
local RANKS = { csr = 1, csc = 1, coo = 1, dia = 2, bsr = 3 }

---@type table<string, fun(file: clcore.SparseFile, data: clcore.Array): clcore.SparseMatrix>
local read = {}

function read.csr(file, data) return compressed_rows(file, data, file.height, file.width) end

function read.csc(file, data) return compressed_rows(file, data, file.width, file.height).T end

function read.coo(file, data)
  local rows, columns = indices(file, "row", file.height), indices(file, "col", file.width)
  return making.coo(data, rows, columns, { file.height, file.width })
end

-- Each row of the data is a diagonal, with its elements under their columns.
function read.dia(file, data)
  local offsets = integers(file, "offsets")
  if #offsets ~= #data then refuse(file, "it has %d offsets for %d diagonals", #offsets, #data) end
  local columns = (common.count_up(data, data.shape[2]) + 1):broadcast_to(data.shape)
  local rows = columns - offsets:expand_dims(2)
  local is_kept = rows:ge(1) & rows:le(file.height) & columns:le(file.width) & data:ne(0)
  return making.coo(data[is_kept], rows[is_kept], columns[is_kept], { file.height, file.width })
end

-- Compressed rows whose entries are dense blocks.
function read.bsr(file, data)
  local count, tall, wide = table.unpack(data.shape)
  if tall * wide == 0 or file.height % tall ~= 0 or file.width % wide ~= 0 then
    refuse(file, "its blocks of %d by %d do not divide the matrix", tall, wide)
  end
  -- This is made only for its checks.
  compressed_rows(file, common.zeros(data, count, "int"), file.height // tall, file.width // wide)
  local lengths = integers(file, "indptr"):diff()
  local function places(blocks, size, axes_after)
    local all = blocks:reshape { count, 1, 1 } * size + common.count_up(data, size, axes_after) + 1
    return all:broadcast_to(data.shape):flatten()
  end
  local rows = places(common.count_up(data, #lengths):repeat_(lengths), tall, 1)
  local columns = places(integers(file, "indices"), wide, 0)
  return making.coo(data:flatten(), rows, columns, { file.height, file.width })
end

---@param path string
---@param ending string
---@return boolean
local function ends_in(path, ending) return string.lower(string.sub(path, -#ending)) == ending end

---Reads SciPy's `.npz` file in any of its layouts, or else a Matrix Market file, which may be
---packed by gzip.
---@param path string
---@param options? clcore.SparseLoadOptions
---@return clcore.SparseMatrix?
---@return "timeout"?
function sparse.load(path, options)
  ---@cast options -?
  local is_npz, most = ends_in(path, ".npz"), options.max_bytes
  local limits = { context = options.context, max_bytes = most, timeout = options.timeout }
  local members, late = internal.load_matrix(path, limits, is_npz)
  if not members then return nil, late end
  local file = { path = path, members = members }
  local name = type(members) == "table" and rawget(members, "format")
  if is_npz and not read[name] then
    refuse(file, "it has no sparse matrix as SciPy saves one; A.load reads arrays")
  end

  local shape = integers(file, "shape")
  if #shape ~= 2 or shape:min() < 0 then refuse(file, "its shape is not that of a matrix") end
  file.height, file.width = shape[1], shape[2]
  -- Even an empty row takes memory, and so does a column of a file that lists those.
  local lines = math.max(file.height, name == "csc" and file.width or 0)
  if most and lines > most // 8 then
    refuse(file, "its shape {%d, %d} is past the limit", file.height, file.width)
  end

  local values = is_npz and member(file, "data", RANKS[name]) or members.values
  values = values:astype(options.type or values.type)
  if is_npz then return read[name](file, values) end
  return making.coo(values, members.rows, members.columns, { file.height, file.width })
end

---Writes a file whose name ends in `.npz`, for SciPy's `load_npz`, or in `.mtx` or `.mtx.gz`.
---@param path string
---@param m clcore.SparseMatrix
---@param options? clcore.SparseSaveOptions
---@return true?
---@return "timeout"?
function sparse.save(path, m, options)
  ---@cast options -?
  if not matrices.is_matrix(m) then
    internal.refuse("needs a sparse matrix, got %s", internal.describe(m))
  end
  -- SciPy's matrices have no floats of 16 bits.
  local values, columns, offsets = m.data:astype(common.widened(m.type)), m.indices, m.indptr
  local shape = common.constant(values, m.shape, "long")
  if ends_in(path, ".npz") then
    local members =
      { format = "csr", shape = shape, data = values, indices = columns - 1, indptr = offsets - 1 }
    return A.save(
      path,
      members,
      { compress = options.compress ~= false, timeout = options.timeout }
    )
  end
  local is_packed = ends_in(path, ".mtx.gz")
  if not is_packed and not ends_in(path, ".mtx") then
    internal.refuse("the name must end in .npz, .mtx or .mtx.gz, got '%s'", path)
  end
  if options.compress ~= nil then internal.refuse "compress goes only with a .npz file" end
  local members = { columns = columns, offsets = offsets, shape = shape, values = values }
  return internal.save_matrix(members, path, { compress = is_packed, timeout = options.timeout })
end

return sparse
