---@meta clcore.array

---N-dimensional arrays on the device. An expression of them compiles to one kernel. Each function
---whose first argument is an array is also a method: `A.sqrt(a)` is `a:sqrt()`.
---@class clcore.array: clcore.ArrayFunctions
---@field fft clcore.fft Fourier transforms.
---@field linalg clcore.linalg Linear algebra.
local A = {}

---An array. Changing it never changes another array, nor an expression made earlier. It is indexed
---by `a[i]`, `a[{ i, j }]`, `a[{ { from, to, step }, {} }]`, a mask or an array of indices.
---@class clcore.Array: clcore.ArrayFunctions
---@field shape integer[] The length of each axis, in a new list.
---@field type clcore.ArrayType The type of its elements, by OpenCL's name.
---@field ndim integer The number of axes.
---@field count integer The number of elements.
---@field nbytes integer The bytes that its elements take once stored.
---@field context clcore.Context The context that it lives in, on that context's first device.
---@field T clcore.Array The read-only transpose.
---@field mT clcore.Array Read-only, with the last two axes exchanged, if it has two.
---@field [integer|table|clcore.Array] any
---@operator add(clcore.Operand): clcore.Array
---@operator sub(clcore.Operand): clcore.Array
---@operator mul(clcore.Operand): clcore.Array
---@operator div(clcore.Operand): clcore.Array
---@operator idiv(clcore.Operand): clcore.Array
---@operator mod(clcore.Operand): clcore.Array
---@operator pow(clcore.Operand): clcore.Array
---@operator band(clcore.Operand): clcore.Array
---@operator bor(clcore.Operand): clcore.Array
---@operator bxor(clcore.Operand): clcore.Array
---@operator shl(clcore.Operand): clcore.Array
---@operator shr(clcore.Operand): clcore.Array
---@operator unm: clcore.Array
---@operator bnot: clcore.Array
---@operator len: integer
local Array = {}

---Lets go of the array now. Expressions made from it are not disturbed.
function Array:release() end

---Gives the array's properties as a table.
---@return table<string, any>
function Array:info() end

---The functions that are both in the module and methods of arrays.
---@class clcore.ArrayFunctions
---@field repeat function `repeat_`, by NumPy's name: `A["repeat"](a, 2)`.
local F = {}

---@alias clcore.ArrayType "bool"|"char"|"uchar"|"short"|"ushort"|"int"|"uint"|"long"|"ulong"|"half"|"bfloat16"|"float"|"double"|"cfloat"|"cdouble"|"int8"|"uint8"|"int16"|"uint16"|"int32"|"uint32"|"int64"|"uint64"|"float16"|"float32"|"float64"|"complex64"|"complex128"

---An array, or what stands for one. A number takes its type from the other operands.
---@alias clcore.Operand number|boolean|clcore.Complex|any[]|clcore.Array

---An array. A list or a number in its place is made one first, as `A.array` does it.
---@alias clcore.ArrayLike clcore.Array|table

---An axis from 1, or from the end if it is negative.
---@alias clcore.Axis integer

---An axis, or a list of different ones.
---@alias clcore.Axes integer|integer[]

---A whole number or a list, which the function explains.
---@alias clcore.Lengths integer|table

---Which norm to take.
---@alias clcore.Order number|"fro"|"nuc"

---A count, or a list of up to 8 lengths.
---@alias clcore.Shape number|number[]

---@class clcore.ArrayOptions
---@field type? clcore.ArrayType The type of the elements.
---@field context? clcore.Context Where the array lives; by default, `cl.default()`.

---@alias clcore.Placement clcore.ArrayType|clcore.ArrayOptions

---Copies a nested list, a host array or a buffer. A list of integers gives `long`, of booleans
---`bool`, and of other numbers `float`.
---@param data clcore.Operand|clcore.Host|clcore.Buffer
---@param options? clcore.Placement
---@return clcore.Array
function A.array(data, options) end

---An array of zeros, `float` by default.
---@param shape clcore.Shape
---@param options? clcore.Placement
---@return clcore.Array
function A.zeros(shape, options) end

---An array of ones, `float` by default.
---@param shape clcore.Shape
---@param options? clcore.Placement
---@return clcore.Array
function A.ones(shape, options) end

---An array with one value everywhere, `float` by default.
---@param shape clcore.Shape
---@param value number|boolean|clcore.Complex
---@param options? clcore.Placement
---@return clcore.Array
function A.full(shape, value, options) end

---Joins arrays along an axis that they have, by default the first.
---@param arrays clcore.Operand[]
---@param axis? integer
---@return clcore.Array
function A.concatenate(arrays, axis) end

---Joins arrays of one shape along a new axis, by default the first.
---@param arrays clcore.Operand[]
---@param axis? integer
---@return clcore.Array
function A.stack(arrays, axis) end

---Applies an OpenCL C expression of up to 16 named operands to each element; it fuses like any
---other operation. The type is by default the operands' promotion, or `float` if they are integers
---and the expression is a float.
---@param code string
---@param operands table<string, clcore.Operand>
---@param type? clcore.ArrayType
---@return clcore.Array
function A.map(code, operands, type) end

---Compiles a function in Lua, and applies it to each element; it fuses like any other operation. The
---operands broadcast, and a type or the options may follow them. Several results give several arrays.
---@param fn function
---@param a clcore.Operand
---@param ... clcore.Operand|clcore.ArrayType|clcore.FunctionOptions
---@return clcore.Array ...
function A.map(fn, a, ...) end

---@class clcore.LoadOptions: clcore.ArrayOptions
---@field columns? (string|integer)[] The columns of a table to load, by name or place.
---@field header? integer|false The row that has a table's names, or false for none; by default it is found.
---@field missing? (string|number)[] What stands for a missing value in a table, beside the usual marks such as `NA`.
---@field separator? string What sets a table's columns apart: a comma, semicolon, tab, space, bar or colon; by default its rows show it.
---@field decimal? "."|"," A table's decimal mark; by default its numbers show it.
---@field encoding? string That of a table with no byte-order mark, as `iconv` names it; by default UTF-8.
---@field orient? boolean False for the stored pixels of a picture with an Exif orientation; by default they are turned upright.
---@field as? "matrix"|"columns" With `columns`, a table gives its columns by name, which may be dates and text.
---@field text? (string|integer)[] Columns that are to stay text, whatever they look like.
---@field dayfirst? boolean Whether a date such as `01/02/2024` has its day first; by default its column has to show it.
---@field format? string An ending such as `"csv"`; by default the path's, or the bytes show it.
---@field max_bytes? integer The most that it may unpack to; by default, what the device can hold.
---@field timeout? number

---@class clcore.SaveOptions
---@field names? string[] The header of a matrix; or which columns to save, in order.
---@field rate? integer A sound's frames a second.
---@field timeout? number
---@field quality? integer Of a JPEG file, from 1 to 100; by default 90.
---@field compress? boolean Whether to compress a `.npz` file; by default it is not.
---@field metadata? table<string, string> For the header of a `.safetensors` file.

---Reads a `.npy`, `.npz`, `.safetensors`, `.png`, `.jpg`, `.jpeg`, `.csv`, `.tsv`, `.txt`, `.dat`, `.wav`,
---`.flac` or `.ogg` file. A `.npz` file gives a table of arrays by name, with lists for those of strings.
---A `.safetensors` file gives its arrays by name, or the tree that was saved, and its metadata. A
---picture has shape `{ height, width }` if it is grey, and else `{ height, width, channels }`. A table
---of text gives a matrix or its columns, and their names. A sound gives its frames and its rate.
---@param path string
---@param options? clcore.ArrayType|clcore.LoadOptions the file's own type by default
---@return clcore.Array|table<string, any> loaded
---@return any names_or_rate
function A.load(path, options) end

---What `load` gives for a file with these bytes. A table of text needs `format` or `as`.
---@param bytes string
---@param options? clcore.ArrayType|clcore.LoadOptions
---@return clcore.Array|table<string, any> decoded
---@return any names_or_rate
function A.decode(bytes, options) end

---A list of the elements that lie in a string, in this machine's byte order.
---@param bytes string
---@param options clcore.ArrayType|{ type: clcore.ArrayType, context?: clcore.Context, timeout?: number }
---@return clcore.Array
---@return "timeout"?
function A.frombuffer(bytes, options) end

---Writes a file in the format that its name ends in. A picture takes `uchar`, `bool`, floats from 0
---to 1, or in a `.png` file `ushort`. A `.npz` file, or a table of columns, is written by
---`A.save(path, { name = array })`, and a `.safetensors` file by `A.save(path, tree)`.
---@param a clcore.Array
---@param path string
---@param options? clcore.SaveOptions
---@return true?
---@return "timeout"?
---@overload fun(path: string, values: any, options?: clcore.SaveOptions): true?, "timeout"?
function F.save(a, path, options) end

---The bytes of the file that `save` would write.
---@param a clcore.Array|table|number an array, values by name, or a tree
---@param format string an ending, such as `"png"`
---@param options? clcore.SaveOptions
---@return string?
---@return "timeout"?
function F.encode(a, format, options) end

---Its elements, row by row, in this machine's byte order.
---@param a clcore.Array
---@param options? { timeout?: number }
---@return string?
---@return "timeout"?
function F.tobytes(a, options) end

---A copy in another context.
---@param a clcore.Array
---@param context clcore.Context
---@param options? { timeout?: number }
---@return clcore.Array?
---@return "timeout"?
function F.to(a, context, options) end

---Waits for all the array work that has been enqueued.
---@param timeout? number
---@return true? finished
---@return "timeout"? reason
function A.finish(timeout) end

---Reads the elements, as nested lists.
---@param a clcore.Array
---@param options? { timeout: number? }
---@return any
function F.totable(a, options) end

---Reads the value of an array of one element.
---@param a clcore.Array
---@param options? { timeout: number? }
---@return any
function F.item(a, options) end

---Enqueues the work that the arrays stand for, and returns them. What they share is done once.
---@param a clcore.Array
---@param ... clcore.Array
---@return clcore.Array a
---@return clcore.Array ...
function F.eval(a, ...) end

---Another array with the same value, which may be assigned to. Storage is copied only when one of
---the two is written.
---@param a clcore.Array
---@return clcore.Array
function F.copy(a) end

---A new buffer with a copy of the elements, in row-major order. `bool` becomes `uchar`.
---@param a clcore.Array
---@return clcore.Buffer
function F.buffer(a) end

---Converts the elements. Floats are truncated to integers, and integers wrap.
---@param a clcore.Array
---@param type clcore.ArrayType
---@return clcore.Array
function F.astype(a, type) end

---The same elements in another shape. One length may be -1, for what is left.
---@param a clcore.Array
---@param shape clcore.Shape
---@return clcore.Array
function F.reshape(a, shape) end

---The elements along one axis, in row-major order.
---@param a clcore.Array
---@return clcore.Array
function F.flatten(a) end

---Inserts axes of length 1, at these places in the result.
---@param a clcore.Array
---@param axis clcore.Axes
---@return clcore.Array
function F.expand_dims(a, axis) end

---Removes some axes of length 1, or all of them.
---@param a clcore.Array
---@param axis? clcore.Axes
---@return clcore.Array
function F.squeeze(a, axis) end

---A read-only view with the axes in the given order, or reversed.
---@param a clcore.Array
---@param axes? integer[]
---@return clcore.Array
function F.transpose(a, axes) end

---A read-only view that repeats the array to fill a shape.
---@param a clcore.Array
---@param shape clcore.Shape
---@return clcore.Array
function F.broadcast_to(a, shape) end

---Moves the elements along some axes, wrapping around; with no axis, as if flattened.
---@param a clcore.Array
---@param shift integer|integer[]
---@param axis? clcore.Axes
---@return clcore.Array
function F.roll(a, shift, axis) end

---The sum; of integers, in 64 bits. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.SumOptions
---@return any
function F.sum(a, axis, options) end

---The product; of integers, in 64 bits. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.SumOptions
---@return any
function F.prod(a, axis, options) end

---The least element, or NaN if there is one. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
function F.min(a, axis, options) end

---The greatest element, or NaN if there is one. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
function F.max(a, axis, options) end

---The index, from 1, of the first least element. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
function F.argmin(a, axis, options) end

---The index, from 1, of the first greatest element. It is a Lua value with no axis, and else an
---array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
function F.argmax(a, axis, options) end

---Whether any element is not zero. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
function F.any(a, axis, options) end

---Whether every element is not zero. It is a Lua value with no axis, and else an array.
---@param a clcore.Array
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
function F.all(a, axis, options) end

---Reduces by an OpenCL C expression of `a` and `b`, which must be associative and commutative.
---Integers are reduced as `float` if the expression is a float.
---@param a clcore.Array
---@param code string
---@param identity number|boolean
---@param axis? clcore.Axes
---@param options? clcore.ReduceOptions
---@return any
function F.reduce(a, code, identity, axis, options) end

---@class clcore.ReduceFunctionOptions: clcore.ReduceOptions
---@field precision? "double"|"float" What floats are computed in; by default doubles, as in Lua.

---Reduces by a function in Lua of two elements, which must be associative and commutative. With lists
---of arrays and of identities, it takes an element of each array, twice, and gives a result for each.
---@param a clcore.Array|clcore.Array[]
---@param fn function
---@param identity number|boolean|(number|boolean)[]
---@param axis? clcore.Axes|clcore.ReduceFunctionOptions
---@param options? clcore.ReduceFunctionOptions
---@return any ...
function F.reduce(a, fn, identity, axis, options) end

---The matrix product. Axes before the last two broadcast.
---@param a clcore.Operand
---@param b clcore.Operand
---@return clcore.Array
function F.matmul(a, b) end

---The inner product of two vectors, as a number. With a matrix, it is `matmul`.
---@param a clcore.Operand
---@param b clcore.Operand
---@return any
function F.dot(a, b) end

---`a` where the condition is not zero, and else `b`.
---@param condition clcore.Array|table
---@param a clcore.Operand
---@param b clcore.Operand
---@return clcore.Array
function F.where(condition, a, b) end

return A
