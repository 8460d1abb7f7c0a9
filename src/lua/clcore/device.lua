-- What a function that is compiled for a device may want, and plain Lua lacks. What makes sense on
-- the host works there too, where a call is a work-group of one.
require "clcore.array"
local private = require "clcore.private"

local c_math, FLOATS = private.math, private.array.float_types()
local abs, max, min, pi = math.abs, math.max, math.min, math.pi
local pack, unpack = string.pack, string.unpack

local device = {}

---@param shape integer|integer[]
---@param axis integer
---@param zero any
---@return table
local function zeros(shape, axis, zero)
  local lengths, list = type(shape) == "table" and shape or { shape }, {}
  for i = 1, lengths[axis] do
    list[i] = lengths[axis + 1] and zeros(lengths, axis + 1, zero) or zero
  end
  return list
end

---An array for one element or work-item, which begins as zeros. Its shape must be known when
---compiling.
---@param type string
---@param shape integer|integer[]
---@return table
function device.array(type, shape)
  local scalar, lanes = string.match(type, "^(%a+)(%d*)$")
  if FLOATS[type] then
    scalar, lanes = type, ""
  end
  local lengths = {
    table.unpack(math.type(shape) and { shape } or shape --[[@as table]]),
  }
  lengths[#lengths + 1] = tonumber(lanes)
  return zeros(lengths, 1, scalar ~= "bool" and (FLOATS[scalar] and 0.0 or 0))
end

---An array in local memory, which the work-items of a group share. It begins with any values.
---@param type string
---@param shape integer|integer[]
---@return table
function device.shared(type, shape) return device.array(type, shape) end

---Waits for the whole work-group, which then sees all that it has written.
function device.barrier() end

---This work-item's place in its group, from 1: along one dimension, or else along each.
---@param dimension? integer
---@return integer ...
function device.local_id(dimension) return table.unpack({ 1, 1, 1 }, 1, dimension and 1 or 3) end

---Its group's place in the range, likewise.
---@param dimension? integer
---@return integer ...
function device.group_id(dimension) return device.local_id(dimension) end

---The size of its group, likewise.
---@param dimension? integer
---@return integer ...
function device.group_size(dimension) return device.local_id(dimension) end

---@param a any
---@param index integer|integer[]
---@param update fun(old: number): number
---@return number
local function update_at(a, index, update)
  local indices = type(index) == "table" and index or { index }
  for axis = 1, type(a) == "table" and #indices - 1 or 0 do
    a, index = a[indices[axis]], indices[axis + 1]
  end
  index = type(a) == "table" and indices[#indices] or index
  local old = a[index]
  a[index] = update(old)
  return old
end

---Adds to an element atomically, and gives what it was.
---@param a any an array, a buffer or shared memory, of 32 or 64 bits
---@param index integer|integer[]
---@param value number
---@return number
function device.add_at(a, index, value)
  return update_at(a, index, function(old) return old + value end)
end

---Keeps the lesser of an element and a value, likewise.
---@param a any
---@param index integer|integer[]
---@param value number
---@return number
function device.min_at(a, index, value)
  return update_at(a, index, function(old) return value ~= value and value or min(old, value) end)
end

---Keeps the greater, likewise.
---@param a any
---@param index integer|integer[]
---@param value number
---@return number
function device.max_at(a, index, value)
  return update_at(a, index, function(old) return value ~= value and value or max(old, value) end)
end

---The number of an integer's 64 bits that are set.
---@param x integer
---@return integer
function device.popcount(x) return x | 0 ~= 0 and 1 + device.popcount(x & x - 1) or 0 end

---The number of those that are 0 before the first 1.
---@param x integer
---@return integer
function device.clz(x) return x | 0 ~= 0 and device.clz(x >> 1) - 1 or 64 end

---@param x any a number or a boolean
---@return number
local function as_number(x) return x == true and 1 or x or 0 end

for name, bits in pairs { char = 8, short = 16, int = 32, long = 64 } do
  local half = 1 << bits - 1
  device["u" .. name] = function(x) return math.modf(as_number(x)) & 2 * half - 1 end
  device[name] = function(x) return (math.modf(as_number(x)) + half & 2 * half - 1) - half end
end

device.bool = function(x) return as_number(x) ~= 0 end
device.double = function(x) return as_number(x) + 0.0 end
device.float = function(x) return (unpack("f", pack("f", as_number(x)))) end
for name, float in pairs(FLOATS) do
  local fraction_bits, max_exponent = float.fraction_bits, float.max_exponent
  device[name] = device[name]
    or function(x)
      local unit = 2 ^ (max(c_math.logb(as_number(x)), 1 - max_exponent) - fraction_bits)
      local rounded = abs(as_number(x)) < math.huge and c_math.rint(as_number(x) / unit) * unit or x
      return abs(rounded) >= 2 ^ (max_exponent + 1) and rounded * math.huge or rounded
    end
end

for name, fn in pairs(c_math) do
  device[name] = fn
end

-- The compiler knows those so far by name. The rest it compiles like any function.
local names = {}
for name, fn in pairs(device) do
  names[fn] = "device." .. name
end
setmetatable(device, { names = names })

local OF_LUA = "acos asin atan ceil cos exp floor fmod log max min sin sqrt tan"
for name in string.gmatch(OF_LUA, "%S+") do
  device[name] = math[name]
end
device.degrees, device.radians = math.deg, math.rad
device.fabs = function(x) return abs(x + 0.0) end
device.pow = function(x, y) return x ^ y end
device.exp10 = function(x) return 10 ^ x end
device.rsqrt = function(x) return 1 / math.sqrt(x) end
device.mad = function(a, b, c) return a * b + c end
device.fract = function(x) return x - x // 1 end
device.sinpi = function(x) return math.sin(pi * math.fmod(x, 2)) end
device.cospi = function(x) return math.cos(pi * math.fmod(x, 2)) end
device.tanpi = function(x) return math.tan(pi * math.fmod(x, 1)) end
device.clamp = function(x, low, high) return min(max(x, low), high) end
device.mix = function(a, b, t) return a + (b - a) * t end
device.step = function(edge, x) return x < edge and 0.0 or 1.0 end
device.sign = function(x) return x > 0 and 1.0 or x < 0 and -1.0 or 0.0 end
device.smoothstep = function(low, high, x)
  local t = min(max((x - low) / (high - low), 0.0), 1.0)
  return t * t * (3 - 2 * t)
end

return device
