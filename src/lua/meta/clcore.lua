---@meta clcore

---OpenCL for Lua: `local cl = require "clcore"`.
---@class clcore
---@field version string The version of clcore, such as `"0.1.0"`.
---@field null userdata The argument for a null pointer.
local cl = {}

---The name of a scalar or vector type of OpenCL C, such as `"uchar"` or `"float4"`, or a struct.
---@alias clcore.Type string|clcore.Struct

---A set of names: `set.name` is true for each member.
---@alias clcore.Set table<string, boolean>

---One event, or a list of them.
---@alias clcore.After clcore.Event|clcore.Event[]

---A table of conditions, the place in the list of all devices, or a string: a type, a UUID, or part
---of a name, vendor or platform name in any letter case.
---@alias clcore.Filter clcore.Conditions|integer|string

---What a device must be. Names match in part, and in any letter case.
---@class clcore.Conditions
---@field type? "gpu"|"cpu"|"accelerator"|"custom" Its type.
---@field name? string Part of its name.
---@field vendor? string Part of its vendor's name.
---@field platform? string|clcore.Platform Its platform, or part of that one's name.
---@field uuid? string Its UUID.
---@field extension? string An extension that it has.

---What every object has. A handle is released when it is collected or goes out of `<close>` scope.
---@class clcore.Handle
local Handle = {}

---Lets go of the object now. Its children and pending commands are not disturbed. It never waits,
---and may be called twice.
function Handle:release() end

---All its properties, as a table that prints as aligned text.
---@return table<string, any>
function Handle:info() end

---One OpenCL driver.
---@class clcore.Platform: clcore.Handle
---@field devices clcore.Device[] Its usable devices, best first.
local Platform = {}

---The address of an extension function, or `nil`.
---@param name string
---@return lightuserdata?
function Platform:extension(name) end

---A GPU, CPU or accelerator.
---@class clcore.Device: clcore.Handle
---@field type "gpu"|"cpu"|"accelerator"|"custom" What kind of device it is.
---@field uuid? string Its UUID, if the driver has one.
---@field index? integer Its place in the list of all devices, `cl.devices {}`. A sub-device has none.
local Device = {}

---How to divide a device. Exactly one field is given.
---@class clcore.Partition
---@field equally? integer As many parts as there can be, of this many compute units each.
---@field counts? integer[] A part for each of these numbers of compute units.
---@field affinity? "numa"|"l4_cache"|"l3_cache"|"l2_cache"|"l1_cache"|"next_partitionable" A part for each such domain.

---Divides the device into sub-devices.
---@param how clcore.Partition
---@return clcore.Device[]
function Device:partition(how) end

---One or more devices of a platform, with the memory and the programs that they share.
---@class clcore.Context: clcore.Handle
---@field devices clcore.Device[] All its devices.
---@field device clcore.Device The first, on which the short forms run.
local Context = {}

---@class clcore.QueueOptions
---@field device? clcore.Device One of the context's devices; the first by default.
---@field profiling? boolean Gives its events `duration` and `profile`.
---@field out_of_order? boolean Orders its commands only by `after` and by barriers.

---A new queue.
---@param options? clcore.QueueOptions
---@return clcore.Queue
function Context:queue(options) end

---The in-order queue of a device, the first by default. It is made on first use.
---@param device? clcore.Device
---@return clcore.Queue
function Context:default_queue(device) end

---Makes a queue the default one of its device.
---@param queue clcore.Queue
function Context:set_default_queue(queue) end

---A user event, which the script ends with `complete` or `fail`. Dropped unfinished, it fails.
---@return clcore.Event
function Context:event() end

---@class clcore.ContextOptions
---@field profiling? boolean Gives its default queues profiling.
---@field build_options? string Compiler options for all its programs.
---@field on_error? fun(message: string) Receives the driver's own messages, from `cl.dispatch` or a wait.
---@field timeout? number For starting the drivers and opening the device.

---The installed drivers. The list is empty if there is none.
---@return clcore.Platform[]
function cl.platforms() end

---The usable devices that match, best first: discrete GPU, other GPU, accelerator, CPU, simulator.
---With no filter, the variable `CLCORE_DEVICE` is the filter.
---@param filter? clcore.Filter
---@return clcore.Device[]
function cl.devices(filter) end

---A new context on a device, on a list of devices, or on the best match of a filter.
---@param what? clcore.Device|clcore.Device[]|clcore.Filter
---@param options? clcore.ContextOptions
---@return clcore.Context
function cl.context(what, options) end

---The shared context, which is made on first use. With an argument, sets it.
---@param context? clcore.Context
---@return clcore.Context
function cl.default(context) end

---Whether `cl.context()` has a device to choose, and if not, why.
---@return boolean
---@return string? reason
function cl.available() end

---Monotonic seconds.
---@return number
function cl.clock() end

---The name of an OpenCL error code, such as `"CL_OUT_OF_RESOURCES"` for -5, or `nil`.
---@param code integer
---@return string?
function cl.error_name(code) end

---The live objects of this Lua state. It prints as aligned text.
---@class clcore.Stats
---@field contexts integer Live contexts.
---@field queues integer Live queues.
---@field buffers integer Live buffers and regions.
---@field images integer Live images.
---@field pipes integer Live pipes.
---@field hosts integer Live host arrays.
---@field samplers integer Live samplers.
---@field programs integer Live programs, with those that arrays have built and keep.
---@field kernels integer Live kernels.
---@field events integer Live events.
---@field arrays integer Live arrays.
---@field device_bytes integer Device memory in use.
---@field host_bytes integer Memory in host arrays and pending transfers.
---@field pooled_bytes integer Device memory that is free, and kept for arrays.
---@field origins? string[] With `CLCORE_DEBUG=1`, each object with the line that made it.

---Counts what is alive.
---@return clcore.Stats
function cl.stats() end

---For `for i in cl.progress(n) do`: counts from 1 to `n`, and shows on a terminal how far the device
---has come.
---@param n integer
---@return function
---@return any ...
function cl.progress(n) end

---The commands of one name.
---@class clcore.ProfileRow
---@field name string The name of the kernel or of the command.
---@field kind "kernel"|"transfer" Which of the two it is.
---@field device string The name of the device, or `"host"` for small arrays.
---@field calls integer How often it ran.
---@field time number Its seconds on the device, in all.
---@field bytes integer The bytes that it moved.
---@field lines string[] The script's lines that it came from, as `"file:line"`.

---Wall time, in seconds. A wait counts as what it was waiting for.
---@class clcore.ProfileLine
---@field line? string The script's line, as `"file:line"`.
---@field time number All of it, which is the sum of the fields below.
---@field kernels number Waiting for kernels, and computing small arrays.
---@field transfers number Waiting for transfers.
---@field compiling number Compiling, or loading from the cache.
---@field libraries number In the host's libraries, such as LAPACK.
---@field files number Loading and saving files.
---@field waiting number Waiting while none of those ran, as in `cl.sleep`.
---@field clcore number In clcore's own code, such as recording expressions and opening a device.
---@field lua number In the script's own Lua, and the other modules that it calls.

---A list of rows, longest first. It prints as two tables.
---@class clcore.Profile
---@field [integer] clcore.ProfileRow
---@field time number Seconds on the devices, in all.
---@field compile_time number Seconds in which a kernel was being compiled, or loaded from the cache.
---@field wall clcore.ProfileLine Where the wall time went, in all.
---@field lines clcore.ProfileLine[] The same for each line of the script, longest first.

---@class clcore.ProfileOptions
---@field trace? string A file to write a Chrome trace to, which Perfetto opens.

---Runs `fn`, waits for what it enqueued on any queue, and returns where the time went, followed by
---the results of `fn`.
---@param fn function
---@param options? clcore.ProfileOptions
---@return clcore.Profile
---@return any ...
function cl.profile(fn, options) end

return cl
