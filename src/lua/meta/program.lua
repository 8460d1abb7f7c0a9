---@meta

---Where a program comes from, if not from a string of OpenCL C. Exactly one field is given.
---@class clcore.Source
---@field file? string The path of a `.cl` file. Its headers are looked for beside it first.
---@field binary? string A string from `program.binary`. A damaged one is refused.
---@field binaries? string[] A driver's own binary for each device of the context, taken on trust.
---@field il? string A SPIR-V module.

---@class clcore.BuildOptions
---@field options? string Options for the compiler, such as `"-cl-fast-relaxed-math"`.
---@field defines? table<string, string|number|boolean> Macros. `true` is 1, and `false` leaves one undefined.
---@field include? string|string[] Folders to search for headers.
---@field headers? table<string, string> Headers by name, with their text.
---@field types? clcore.Struct[] Structs to declare before the source.
---@field cache? boolean With `false`, the disk cache is neither read nor written.

---@class clcore.ProgramOptions: clcore.BuildOptions
---@field timeout? number Seconds to wait, after which the call returns `nil, "timeout"`.

---@class clcore.KernelOptions: clcore.ProgramOptions
---@field name? string Which kernel, if the source has several.
---@field signature? string[] Its parameters, where the driver keeps no argument information.

---@class clcore.FunctionKernelOptions
---@field name? string For profiles and errors; by default it is made of the function's file and line.
---@field precision? "double"|"float" What floats are computed in; by default doubles, as in Lua.

---@class clcore.LinkOptions
---@field options? string Options for the linker, such as `"-create-library"`.
---@field timeout? number Seconds to wait, after which the call returns `nil, "timeout"`.

---@class clcore.Context
local Context = {}

---Starts a build on another thread. The event's value is the program; if the build fails, waiting
---raises the compiler's log.
---@param source string|clcore.Source
---@param options? clcore.BuildOptions
---@return clcore.Event
function Context:build(source, options) end

---Builds a program and waits for it. A failed build raises the compiler's log.
---@param source string|clcore.Source
---@param options? clcore.ProgramOptions
---@return clcore.Program
function Context:program(source, options) end

---Builds a program and gives its only kernel, or the one called `options.name`.
---@param source string|clcore.Source
---@param options? clcore.KernelOptions
---@return clcore.Kernel
function Context:kernel(source, options) end

---A kernel of a function in Lua, which gets an index from 1 for each size of the range, and then the
---arguments. It is compiled at its first launch with arguments of those types.
---@param fn function
---@param options? clcore.FunctionKernelOptions
---@return clcore.Kernel
function Context:kernel(fn, options) end

---Compiles a source without linking it. The result is for `ctx:link`.
---@param source string|clcore.Source
---@param options? clcore.ProgramOptions
---@return clcore.Program
function Context:compile(source, options) end

---Links compiled programs and libraries into one program.
---@param programs clcore.Program[]
---@param options? clcore.LinkOptions
---@return clcore.Program
function Context:link(programs, options) end

---Kernels that are built for every device of a context.
---@class clcore.Program
---@field kernels table<string, clcore.Kernel> Its kernels by name. An unknown name raises, and lists them.
---@field log string The compiler's warnings, with positions in the user's own files.
---@field binary string The program as one checksummed string, to store and to give to `ctx:program`. Reading it may wait.
---@field binaries string[] The driver's own binary for each device. Reading it may wait.
---@field types table<string, clcore.Struct|string> The source's structs and typedefs, by name.
---@field cached boolean Whether it came from the disk cache.
---@field context clcore.Context The context that it was built in.
local Program = {}

---Makes a new kernel. `signature`, such as `{ "float", "global float*" }`, is needed only where the
---driver keeps no argument information.
---@param name string
---@param signature? string[]
---@return clcore.Kernel
function Program:kernel(name, signature) end

---One field of a struct.
---@class clcore.Field
---@field name string Its name.
---@field type string|clcore.Struct Its type; of an array, that of an item.
---@field offset integer Bytes from the start of the struct.
---@field size integer Its bytes.
---@field shape? integer[] The lengths of a fixed array, outermost first.

---A struct type, laid out as OpenCL C lays it out. In Lua its values are tables with named fields.
---@class clcore.Struct
---@field name string Its name in OpenCL C.
---@field size integer The bytes of one value, with padding.
---@field alignment integer Its alignment in bytes.
---@field fields clcore.Field[] Its fields, in order.
---@field source string Its declaration in OpenCL C, after those of the structs in it.

---@class clcore.StructOptions
---@field types? clcore.Struct[] Other structs that its fields use.

---@class clcore
local cl = {}

---Declares a struct from its fields in OpenCL C, such as `"float3 pos; float mass;"`.
---@param name string
---@param fields string
---@param options? clcore.StructOptions
---@return clcore.Struct
function cl.struct(name, fields, options) end
