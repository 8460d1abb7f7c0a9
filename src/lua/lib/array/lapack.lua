-- Calling LAPACK on each matrix of a stack. It works on the host, on matrices stored by columns.
local _, internal, use = ...

local common = use "common"
local format, ipairs, type = string.format, ipairs, type

---Host memory for an array. A matrix is there as its transpose.
---@class (private) clcore.Block
---@field memory any
---@field like clcore.Array

local M = { WORK = true }

local PREFIXES = { float = "s", double = "d", cfloat = "c", cdouble = "z" }

---@param a clcore.Array
---@return clcore.Array
local function as_words(a) return internal.is_complex(a) and internal.pairs(a) or a end

---An array in a type that LAPACK has.
---@param a clcore.Array
---@param other clcore.Array? which it is to be combined with
---@return clcore.Array
function M.typed(a, other)
  return a:astype(common.promote(common.promote(a.type, (other or a).type), "float"))
end

---Zeros, for a result.
---@param near clcore.Array
---@param shape integer[]
---@param name string? the type; that of `near` by default
---@return clcore.Block
function M.room(near, shape, name)
  local like = common.zeros(near, shape, name)
  return { memory = internal.host(as_words(like)), like = like }
end

---The elements of an array, in their order.
---@param a clcore.Array
---@return clcore.Block
function M.fetch(a)
  if a.count == 0 then return M.room(a, a.shape) end
  return { memory = internal.download(as_words(a)), like = common.zeros(a, a.shape) }
end

---Sends a block to the device, and lets go of it.
---@param block clcore.Block
---@return clcore.Array
function M.array(block)
  local memory <close>, like = block.memory, block.like
  local words = internal.upload(memory, as_words(like))
  return internal.is_complex(like) and internal.from_pairs(words, like.shape) or words
end

---Calls a routine once for each matrix of `a`, with the arguments before INFO: letters, integers,
---blocks, WORK, and `{ nbytes = }` for scratch memory. Raises `problem` if INFO is not 0.
---@param a clcore.Array
---@param routine string without the letter of its type
---@param problem string?
---@param ... any
function M.call(a, routine, problem, ...)
  local arguments, shape = { ... }, a.shape
  for i, argument in ipairs(arguments) do
    arguments[i] = type(argument) == "table" and argument.memory or argument
  end
  if a.count == 0 then return end
  local calls = common.span(shape, 1, #shape - 2)
  local failed = internal.lapack(a, PREFIXES[a.type] .. routine, calls, table.unpack(arguments))
  if failed and problem then M.refuse(a, failed, problem) end
end

---@param a clcore.Array
---@param place integer of the matrix in the stack
---@param problem string
function M.refuse(a, place, problem)
  internal.refuse(
    (a.ndim > 2 and format("matrix %d of the stack ", place) or "the matrix ") .. problem
  )
end

---LAPACK's iterations may not end on others, and it prints its complaints.
---@param a clcore.Array
function M.check_finite(a)
  if not a:isfinite():all() then internal.refuse "the matrix must have no NaN and no infinity" end
end

return M
