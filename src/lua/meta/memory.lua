---@meta

---@class clcore
local cl = {}

---@class clcore.Context
local Context = {}

---A list of elements, a string of their bytes, or a host array.
---@alias clcore.Data any[]|string|clcore.Host

---What a kernel or a mapping may do with memory.
---@alias clcore.Access "read"|"write"|"read_write"

---The bytes of one element.
---@param type clcore.Type
---@return integer
function cl.sizeof(type) end

---@class clcore.SvmOptions
---@field kernel_access? clcore.Access What kernels may do with it.
---@field uninitialized? boolean Skips the zeros.

---@class clcore.BufferOptions: clcore.SvmOptions
---@field pinned? boolean Puts it in memory that the host reaches quickly.
---@field share? boolean Uses the memory of the host array that it is made from, with no copy.

---A new buffer, from a count of zeros or from data. It is ready for every queue.
---@param type clcore.Type
---@param init number|clcore.Data
---@param options? clcore.BufferOptions
---@return clcore.Buffer
function Context:buffer(type, init, options) end

---A new buffer in shared virtual memory, where pointers stay valid between launches.
---@param type clcore.Type
---@param init number|clcore.Data
---@param options? clcore.SvmOptions
---@return clcore.Buffer
function Context:svm(type, init, options) end

---A new host array that is pinned, for fast transfers.
---@param type clcore.Type
---@param init number|clcore.Data
---@return clcore.Host
function Context:host(type, init) end

---A new host array, aligned so that a buffer can share it.
---@param type clcore.Type
---@param init number|clcore.Data
---@return clcore.Host
function cl.host(type, init) end

---@class clcore.CommandOptions
---@field after? clcore.After Events that must end first, from any queue of the context.

---The options of read, write, fill and map. A call refuses those that it has no use for.
---@class clcore.TransferOptions: clcore.CommandOptions
---@field offset? integer The elements to skip.
---@field count? integer How many elements; by default the rest.
---@field as? "table"|"string"|"host" What a read gives.
---@field into? clcore.Host A host array for a read to fill.
---@field access? clcore.Access What a mapping is for.
---@field origin? integer[] In an image, the first pixel, from 0.
---@field region? integer[] In an image, the size in pixels.
---@field timeout? number In a short form, the seconds after which it returns `nil, "timeout"`.

---Typed memory on the device. `#buffer` is its number of elements. Its commands are short forms:
---they come after every earlier command on the same storage, and wait.
---@class clcore.Buffer: clcore.Handle
---@field count integer Its elements.
---@field nbytes integer Its bytes.
---@field type clcore.Type The type of its elements.
---@field alignment integer A region's offset must be a multiple of this many elements.
---@field context clcore.Context The context that it belongs to.
---@operator len: integer
local Buffer = {}

---Its elements, as a list unless `as` or `into` is given.
---@param options? clcore.TransferOptions
---@return any
function Buffer:read(options) end

---Writes data, from `offset` on.
---@param data clcore.Data
---@param options? clcore.TransferOptions
---@return true?, "timeout"?
function Buffer:write(data, options) end

---Sets its elements to one value.
---@param value any
---@param options? clcore.TransferOptions
---@return true?, "timeout"?
function Buffer:fill(value, options) end

---A host array over its elements. Releasing that unmaps it.
---@param options? clcore.TransferOptions
---@return clcore.Host
function Buffer:map(options) end

---A part of the same storage.
---@param offset integer
---@param count integer
---@return clcore.Buffer
function Buffer:region(offset, count) end

---The same bytes as another type.
---@param type clcore.Type
---@return clcore.Buffer
function Buffer:as(type) end

---Typed memory on the host, indexed from 1. An element that is a vector or a struct is a copy.
---@class clcore.Host: clcore.Handle
---@field [integer] any
---@field count integer Its elements.
---@field nbytes integer Its bytes.
---@field type clcore.Type The type of its elements.
---@operator len: integer
local Host = {}

---A copy of its elements. Takes `offset`, `count` and `as`.
---@param options? clcore.TransferOptions
---@return any
function Host:read(options) end

---Writes data, from `offset` on.
---@param data clcore.Data
---@param options? clcore.TransferOptions
---@return true
function Host:write(data, options) end

---Sets its elements to one value. Takes `offset` and `count`.
---@param value any
---@param options? clcore.TransferOptions
---@return true
function Host:fill(value, options) end
