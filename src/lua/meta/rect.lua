---@meta

---@class clcore.RectOptions
---@field region integer[] The block's columns, rows and slices.
---@field origin? integer[] Its first column, row and slice in the buffer, counted from 0.
---@field row_pitch? integer Elements from one row of the buffer to the next.
---@field slice_pitch? integer Elements from one slice of the buffer to the next.
---@field host_origin? integer[] Its first column, row and slice in the host's data.
---@field host_row_pitch? integer Elements from one row of the host's data to the next.
---@field host_slice_pitch? integer Elements from one slice of the host's data to the next.
---@field after? clcore.After Events that must end first.

---@class clcore.ReadRectOptions: clcore.RectOptions
---@field as? "table"|"string"|"host" The form of the result.
---@field into? clcore.Host A host array to read into.

---@class clcore.CopyRectOptions
---@field region integer[] The block's columns, rows and slices.
---@field src_origin? integer[] Its first column, row and slice in the source, counted from 0.
---@field src_row_pitch? integer Elements from one row of the source to the next.
---@field src_slice_pitch? integer Elements from one slice of the source to the next.
---@field dst_origin? integer[] Its first column, row and slice in the destination.
---@field dst_row_pitch? integer Elements from one row of the destination to the next.
---@field dst_slice_pitch? integer Elements from one slice of the destination to the next.
---@field after? clcore.After Events that must end first.

---@class clcore.MigrateOptions
---@field host? boolean Move the memory to the host, and not to the queue's device.
---@field content_undefined? boolean Let the driver drop the content.
---@field after? clcore.After Events that must end first.

---@class clcore.Queue
local Queue = {}

---Reads a 2-D or 3-D block of a buffer. The event's value is the data.
---@param buffer clcore.Buffer
---@param options clcore.ReadRectOptions
---@return clcore.Event
function Queue:read_rect(buffer, options) end

---Writes a 2-D or 3-D block of a buffer.
---@param buffer clcore.Buffer
---@param data table|string|clcore.Host
---@param options clcore.RectOptions
---@return clcore.Event
function Queue:write_rect(buffer, data, options) end

---Copies a 2-D or 3-D block between buffers. The two sides may overlap.
---@param source clcore.Buffer
---@param destination clcore.Buffer
---@param options clcore.CopyRectOptions
---@return clcore.Event
function Queue:copy_rect(source, destination, options) end

---Moves buffers and images to the queue's device ahead of their use.
---@param memory clcore.Buffer|clcore.Image|(clcore.Buffer|clcore.Image)[]
---@param options? clcore.MigrateOptions
---@return clcore.Event
function Queue:migrate(memory, options) end
