---@meta

---@class clcore
local cl = {}

---Gives the object for other code's OpenCL handle or host memory, with a reference of its own. A
---buffer, pipe or host array takes its type, a host array also its count, and a kernel a signature.
---@param kind "platform"|"device"|"context"|"queue"|"buffer"|"image"|"pipe"|"sampler"|"program"|"kernel"|"event"|"host"
---@param pointer lightuserdata
---@param type? string|clcore.Struct|string[]
---@param count? integer
---@return any
function cl.adopt(kind, pointer, type, count) end

---@class clcore.Platform
local Platform = {}

---The `cl_platform_id`, for other code to borrow while this handle lives.
---@return lightuserdata
function Platform:pointer() end

---@class clcore.Device
local Device = {}

---The `cl_device_id`, for other code to borrow while this handle lives.
---@return lightuserdata
function Device:pointer() end

---@class clcore.Context
local Context = {}

---The `cl_context`, for other code to borrow while this handle lives.
---@return lightuserdata
function Context:pointer() end

---@class clcore.Queue
local Queue = {}

---The `cl_command_queue`, for other code to borrow while this handle lives.
---@return lightuserdata
function Queue:pointer() end

---@class clcore.Buffer
local Buffer = {}

---The `cl_mem`, for other code to borrow while this handle lives.
---@return lightuserdata
function Buffer:pointer() end

---@class clcore.Image
local Image = {}

---The `cl_mem`, for other code to borrow while this handle lives.
---@return lightuserdata
function Image:pointer() end

---@class clcore.Pipe
local Pipe = {}

---The `cl_mem`, for other code to borrow while this handle lives.
---@return lightuserdata
function Pipe:pointer() end

---@class clcore.Sampler
local Sampler = {}

---The `cl_sampler`, for other code to borrow while this handle lives.
---@return lightuserdata
function Sampler:pointer() end

---@class clcore.Program
local Program = {}

---The `cl_program`, for other code to borrow while this handle lives.
---@return lightuserdata
function Program:pointer() end

---@class clcore.Kernel
local Kernel = {}

---The `cl_kernel`, for other code to borrow while this handle lives.
---@return lightuserdata
function Kernel:pointer() end

---@class clcore.Event
local Event = {}

---The `cl_event`, for other code to borrow while this handle lives.
---@return lightuserdata
function Event:pointer() end

---@class clcore.Host
local Host = {}

---The address of its first element, for other code to borrow while this handle lives.
---@return lightuserdata
function Host:pointer() end
