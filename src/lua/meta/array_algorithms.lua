---@meta

---@class clcore.array
local A = {}

---@class clcore.ArrayFunctions
local F = {}

---Uniform random floats from 0 up to, but not including, 1. One seed gives the same on every device.
---@param shape clcore.Shape
---@param options? clcore.Placement `float` by default
---@return clcore.Array
function A.random(shape, options) end

---Normal random floats, with mean 0 and variance 1.
---@param shape clcore.Shape
---@param options? clcore.Placement `float` by default
---@return clcore.Array
function A.normal(shape, options) end

---Uniform random integers from `low` to `high`, both included.
---@param shape clcore.Shape
---@param low integer
---@param high integer
---@param options? clcore.Placement `long` by default
---@return clcore.Array
function A.integers(shape, low, high, options) end

---Makes the random arrays that follow in this Lua state the same on every run.
---@param seed integer
function A.seed(seed) end

---Reads a `.npy` or `.png` file. A picture has shape `{ height, width }` if it is grey, and else
---`{ height, width, channels }`.
---@param path string
---@param options? clcore.Placement the file's own type by default
---@return clcore.Array
function A.load(path, options) end

---Writes a `.npy` or `.png` file, as the name says. A picture takes `uchar`, `ushort`, `bool`, or
---floats from 0 to 1.
---@param a clcore.Array
---@param path string
function F.save(a, path) end

---The running sums along an axis, or over all the elements. Integers give 64 bits.
---@param a clcore.Array
---@param axis? integer
---@return clcore.Array
function F.cumsum(a, axis) end

---The running products along an axis, or over all the elements. Integers give 64 bits.
---@param a clcore.Array
---@param axis? integer
---@return clcore.Array
function F.cumprod(a, axis) end

---The running results of an associative OpenCL C expression of `a` and `b`, where `a` comes earlier.
---@param a clcore.Array
---@param code string
---@param identity number|boolean the value that changes nothing on either side
---@param axis? integer all the elements by default
---@return clcore.Array
function F.scan(a, code, identity, axis) end

---A sorted copy. The sort is stable, and puts NaN last.
---@param a clcore.Array
---@param axis? integer the last by default
---@return clcore.Array
function F.sort(a, axis) end

---The indices, from 1, that sort the array stably.
---@param a clcore.Array
---@param axis? integer the last by default
---@return clcore.Array
function F.argsort(a, axis) end

---The indices, from 1, of the elements that are not zero: one list for each axis.
---@param a clcore.Array
---@return clcore.Array ...
function F.nonzero(a) end

---Adds `values` to the elements that `indices` picks, once for each time that an index occurs.
---@param a clcore.Array
---@param indices clcore.Array|table|integer indices along the first axis, or any key with an array in it
---@param values clcore.Operand
---@return clcore.Array a
function F.add_at(a, indices, values) end

---How often each of 0, 1, 2... occurs, so element 1 counts the zeros. With `weights`, their sums.
---@param a clcore.Array
---@param options? { weights?: clcore.Array|number[], minlength?: integer }
---@return clcore.Array
function F.bincount(a, options) end

---Counts the elements into bins, each of which holds its left edge; the last holds both.
---@param a clcore.Array
---@param bins? integer|number[]|clcore.Array how many of equal width (10 by default), or the edges
---@param low? number the least element by default
---@param high? number the greatest element by default
---@return clcore.Array counts
---@return clcore.Array edges
function F.histogram(a, bins, low, high) end

---The matrix product. Axes before the last two broadcast. Floats need the CLBlast library.
---@param a clcore.Operand
---@param b clcore.Operand
---@return clcore.Array
function F.matmul(a, b) end
