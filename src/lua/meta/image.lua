---@meta

---@alias clcore.ImageKind "1d"|"1d_buffer"|"1d_array"|"2d"|"2d_array"|"3d"
---@alias clcore.ChannelOrder "r"|"a"|"rg"|"ra"|"rgb"|"rgbx"|"rgba"|"bgra"|"argb"|"abgr"|"intensity"|"luminance"|"depth"|"srgba"|"sbgra"
---@alias clcore.ChannelType "unorm_int8"|"unorm_int16"|"snorm_int8"|"snorm_int16"|"unsigned_int8"|"unsigned_int16"|"unsigned_int32"|"signed_int8"|"signed_int16"|"signed_int32"|"half_float"|"float"|"unorm_short_565"|"unorm_short_555"|"unorm_int_101010"|"unorm_int_101010_2"
---@alias clcore.Addressing "none"|"clamp_to_edge"|"clamp"|"repeat"|"mirrored_repeat"

---Device memory that kernels read and write by position. Its data is stored channel values.
---@class clcore.Image
---@field kind clcore.ImageKind Its number of dimensions, and whether it is an array.
---@field width integer In pixels.
---@field height integer? In pixels; nil for a 1-D image.
---@field depth integer? In pixels; nil unless it is a 3-D image.
---@field layers integer? The number of images in an array; nil for any other.
---@field order clcore.ChannelOrder The channels of a pixel.
---@field type clcore.ChannelType How a channel is stored.
---@field channels integer The number of stored values in a pixel.
---@field value_type string The scalar type of a stored value, such as "uchar".
---@field nbytes integer The size of all its pixels.
---@field context clcore.Context The context that it belongs to.
---@field buffer clcore.Buffer? The buffer that it was made over.
local Image = {}

---@class clcore.ImageCommandOptions
---@field origin? integer[] The first pixel, counted from 0.
---@field region? integer[] The size in pixels. By default it reaches to the far corner.
---@field after? clcore.After Events that must end first.
---@field timeout? number Seconds to wait before giving nil and "timeout".

---@class clcore.ImageReadOptions: clcore.ImageCommandOptions
---@field as? "table"|"string"|"host" The form of the result.
---@field into? clcore.Host A host array to read into.

---@class clcore.ImageMapOptions: clcore.ImageCommandOptions
---@field access? clcore.Access What the host will do with the mapping.

---Reads a region as a flat list of stored values, after every earlier command on the image.
---@param options? clcore.ImageReadOptions
---@return any data
---@return "timeout"?
function Image:read(options) end

---Writes a region, after every earlier command on the image. The data must fill it exactly.
---@param data number[]|string|clcore.Host
---@param options? clcore.ImageCommandOptions
---@return true?
---@return "timeout"?
function Image:write(data, options) end

---Fills a region with one pixel: a list of its stored values, or a number for all of them.
---@param pixel number|number[]
---@param options? clcore.ImageCommandOptions
---@return true?
---@return "timeout"?
function Image:fill(pixel, options) end

---Maps a region as a host array with a `row_pitch` and a `slice_pitch`. Releasing that unmaps it.
---@param options? clcore.ImageMapOptions
---@return clcore.Host mapping
---@return "timeout"?
function Image:map(options) end

---Saves a 1-D or 2-D image as a PNG file, after every earlier command on the image.
---@param path string
---@param options? { after?: clcore.After, timeout?: number }
---@return true?
---@return "timeout"?
function Image:save(path, options) end

---The bytes of the file that `save` would write.
---@param format "png"
---@param options? { after?: clcore.After, timeout?: number }
---@return string?
---@return "timeout"?
function Image:encode(format, options) end

---How a kernel reads an image: the argument for a `sampler_t` parameter.
---@class clcore.Sampler
---@field normalized boolean Whether coordinates run from 0 to 1, and not in pixels.
---@field addressing clcore.Addressing What a position outside the image gives.
---@field filter "nearest"|"linear" Whether it interpolates between pixels.
---@field context clcore.Context The context that it belongs to.

---@class clcore.Host
---@field row_pitch integer? In the mapping of an image, the values from one row to the next.
---@field slice_pitch integer? In the mapping of an image, the values from one slice to the next.

---@class clcore.ImageOptions
---@field width? integer In pixels.
---@field height? integer In pixels; makes it a 2-D image.
---@field depth? integer In pixels; makes it a 3-D image.
---@field layers? integer Makes it an array of this many images.
---@field order? clcore.ChannelOrder By default "rgba".
---@field type? clcore.ChannelType By default "unorm_int8", or "unorm_int16" for a 16-bit file.
---@field data? number[]|string|clcore.Host The first content, as stored values.
---@field file? string A PNG file that gives the sizes and the content.
---@field encoded? string The bytes of such a file.
---@field max_bytes? integer The most that it may unpack to.
---@field timeout? number
---@field orient? boolean False for the stored pixels of a file with an Exif orientation; by default they are turned upright.
---@field buffer? clcore.Buffer A buffer whose memory the image uses.
---@field kernel_access? clcore.Access What kernels may do with it.

---@class clcore.Context
local Context = {}

---Makes an image, which is zero-filled unless it is given data, a file or a buffer.
---@param options clcore.ImageOptions
---@return clcore.Image
function Context:image(options) end

---Lists the image formats that the context supports, by default for 2-D images.
---@param options? { kind?: clcore.ImageKind, kernel_access?: clcore.Access }
---@return { order: clcore.ChannelOrder, type: clcore.ChannelType }[]
function Context:image_formats(options) end

---Makes a sampler. By default it takes the nearest pixel, in pixel coordinates, clamped to the edge.
---@param options? { normalized?: boolean, addressing?: clcore.Addressing, filter?: "nearest"|"linear" }
---@return clcore.Sampler
function Context:sampler(options) end
