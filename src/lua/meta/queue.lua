---@meta

---A command queue. Its commands return an event at once, and are ordered only by the queue and by
---`after`.
---@class clcore.Queue: clcore.Handle
---@field device clcore.Device Where its commands run.
---@field profiling boolean Whether its events have times.
---@field out_of_order boolean Whether its commands may pass each other.
local Queue = {}

---Reads a buffer or an image. The event's value is the data.
---@param memory clcore.Buffer|clcore.Image
---@param options? clcore.TransferOptions
---@return clcore.Event
function Queue:read(memory, options) end

---Writes a buffer or an image. A list or a string may change at once; a host array is read in place.
---@param memory clcore.Buffer|clcore.Image
---@param data clcore.Data
---@param options? clcore.TransferOptions
---@return clcore.Event
function Queue:write(memory, data, options) end

---Sets elements or pixels to one value.
---@param memory clcore.Buffer|clcore.Image
---@param value any
---@param options? clcore.TransferOptions
---@return clcore.Event
function Queue:fill(memory, value, options) end

---Maps a buffer or an image. The event's value is a host array, and releasing that unmaps it.
---@param memory clcore.Buffer|clcore.Image
---@param options? clcore.TransferOptions
---@return clcore.Event
function Queue:map(memory, options) end

---@class clcore.CopyOptions: clcore.CommandOptions
---@field count? integer How many of the source's elements; by default the rest.
---@field src_offset? integer The elements to skip in a source buffer.
---@field dst_offset? integer The elements to skip in a destination buffer.
---@field src_origin? integer[] The first pixel of a source image, from 0.
---@field dst_origin? integer[] The first pixel of a destination image, from 0.
---@field region? integer[] With an image, the size in pixels.

---Copies between buffers and images. An overlap gives what `table.move` gives.
---@param source clcore.Buffer|clcore.Image
---@param destination clcore.Buffer|clcore.Image
---@param options? clcore.CopyOptions
---@return clcore.Event
function Queue:copy(source, destination, options) end

---The work-items of a launch: one to three sizes, and options.
---@class clcore.Range
---@field [integer] number
---@field group? integer|integer[] The size of a work-group.
---@field round? boolean Rounds each size up to whole groups.
---@field offset? integer|integer[] The first global id.
---@field after? clcore.After Events that must end first.

---Launches a kernel. The arguments are checked and converted by its signature.
---@param kernel clcore.Kernel
---@param range number|clcore.Range
---@param ... any
---@return clcore.Event
function Queue:run(kernel, range, ...) end

---An event that ends after `after`, or else after all earlier commands.
---@param options? clcore.CommandOptions
---@return clcore.Event
function Queue:marker(options) end

---A marker that all later commands of the queue wait for.
---@param options? clcore.CommandOptions
---@return clcore.Event
function Queue:barrier(options) end

---Has the driver start what was enqueued.
function Queue:flush() end

---Whether all that was enqueued has ended. It never waits.
---@return boolean
function Queue:done() end

---Waits until all that was enqueued has ended.
---@param timeout? number
---@return true?, "timeout"?
function Queue:finish(timeout) end

---One parameter of a kernel.
---@class clcore.Argument
---@field name? string Its name, unless the kernel came with a given signature.
---@field type string Its type as the source spells it, such as `"float4*"`.
---@field address "private"|"global"|"constant"|"local" Its address space.
---@field const boolean Whether it points to constant data.
---@field access? "read_only"|"write_only"|"read_write" For an image or a pipe.

---A kernel. `kernel(range, ...)` launches it on the default queue, after every earlier command on
---its arguments, with no event and no wait.
---@class clcore.Kernel: clcore.Handle
---@field name string Its name in the source.
---@field args clcore.Argument[] Its parameters. A kernel in Lua has `nil`.
---@field program clcore.Program The program that it is from. A kernel in Lua has that of its latest launch.
---@field source? string For a kernel in Lua, the OpenCL C of its latest launch.
---@overload fun(range: number|clcore.Range, ...: any)
local Kernel = {}

---Another kernel for the same function.
---@return clcore.Kernel
function Kernel:clone() end

---A new kernel that has these arguments already, and takes only the others, in their order.
---@param arguments table<string, any> by the names of the parameters
---@return clcore.Kernel
function Kernel:bind(arguments) end
