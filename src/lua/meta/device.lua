---@meta clcore.device

---For functions in Lua that are compiled: `local device = require "clcore.device"`. It also works on
---the host, where a call is a work-group of one. Its fields are conversions and math functions.
---@class clcore.device
---@field bool fun(x: number|boolean): boolean Whether it is not 0.
---@field char fun(x: number|boolean): integer Truncated, and wrapped into 8 bits with a sign.
---@field uchar fun(x: number|boolean): integer Truncated, and wrapped into 8 bits with no sign.
---@field short fun(x: number|boolean): integer Truncated, and wrapped into 16 bits with a sign.
---@field ushort fun(x: number|boolean): integer Truncated, and wrapped into 16 bits with no sign.
---@field int fun(x: number|boolean): integer Truncated, and wrapped into 32 bits with a sign.
---@field uint fun(x: number|boolean): integer Truncated, and wrapped into 32 bits with no sign.
---@field long fun(x: number|boolean): integer Truncated, and wrapped into 64 bits with a sign.
---@field ulong fun(x: number|boolean): integer The same bits as `long` gives.
---@field half fun(x: number|boolean): number Rounded to a float of 16 bits.
---@field bfloat16 fun(x: number|boolean): number Rounded to the upper 16 bits of a `float`.
---@field float fun(x: number|boolean): number Rounded to a float of 32 bits.
---@field double fun(x: number|boolean): number As a Lua float.
---@field clz fun(x: integer): integer How many of its 64 bits are 0 before the first 1.
---@field popcount fun(x: integer): integer How many of its 64 bits are set.
---@field acos fun(x: number): number The arc cosine, as `math.acos`.
---@field acosh fun(x: number): number The inverse hyperbolic cosine.
---@field asin fun(x: number): number The arc sine, as `math.asin`.
---@field asinh fun(x: number): number The inverse hyperbolic sine.
---@field atan fun(x: number): number The arc tangent, as `math.atan`.
---@field atan2 fun(y: number, x: number): number The angle of the point (x, y).
---@field atanh fun(x: number): number The inverse hyperbolic tangent.
---@field cbrt fun(x: number): number The cube root.
---@field ceil fun(x: number): number Rounded up, as `math.ceil`.
---@field clamp fun(x: number, low: number, high: number): number `x`, or the nearer end if it is outside the two.
---@field copysign fun(x: number, y: number): number `x` with the sign of `y`.
---@field cos fun(x: number): number The cosine, as `math.cos`.
---@field cosh fun(x: number): number The hyperbolic cosine.
---@field cospi fun(x: number): number The cosine of pi times `x`.
---@field degrees fun(x: number): number Radians as degrees.
---@field erf fun(x: number): number The error function.
---@field erfc fun(x: number): number 1 less the error function.
---@field exp fun(x: number): number e to the power `x`, as `math.exp`.
---@field exp10 fun(x: number): number 10 to the power `x`.
---@field exp2 fun(x: number): number 2 to the power `x`.
---@field expm1 fun(x: number): number `exp(x) - 1`, accurate near 0.
---@field fabs fun(x: number): number The absolute value, as a float.
---@field fdim fun(x: number, y: number): number `x - y`, or 0 if that is negative.
---@field floor fun(x: number): number Rounded down, as `math.floor`.
---@field fma fun(a: number, b: number, c: number): number `a * b + c`, rounded once.
---@field fmax fun(x: number, y: number): number The greater, ignoring a NaN.
---@field fmin fun(x: number, y: number): number The lesser, ignoring a NaN.
---@field fmod fun(x: number, y: number): number The remainder with the sign of `x`, as `math.fmod`.
---@field fract fun(x: number): number `x` less its floor.
---@field hypot fun(x: number, y: number): number The length of the vector (x, y).
---@field lgamma fun(x: number): number The logarithm of the gamma function's absolute value.
---@field log fun(x: number): number The natural logarithm, as `math.log`.
---@field log10 fun(x: number): number The logarithm to base 10.
---@field log1p fun(x: number): number `log(1 + x)`, accurate near 0.
---@field log2 fun(x: number): number The logarithm to base 2.
---@field logb fun(x: number): number The binary exponent, as a float.
---@field mad fun(a: number, b: number, c: number): number `a * b + c`.
---@field max fun(x: number, y: number): number The greater, as `math.max`.
---@field min fun(x: number, y: number): number The lesser, as `math.min`.
---@field mix fun(a: number, b: number, t: number): number `a + (b - a) * t`.
---@field nextafter fun(x: number, y: number): number The next float after `x`, towards `y`.
---@field pow fun(x: number, y: number): number `x ^ y`.
---@field radians fun(x: number): number Degrees as radians.
---@field remainder fun(x: number, y: number): number `x` less the nearest multiple of `y`.
---@field rint fun(x: number): number The nearest whole float, with halves to even.
---@field round fun(x: number): number The nearest whole float, with halves away from 0.
---@field rsqrt fun(x: number): number 1 over the square root.
---@field sign fun(x: number): number -1.0, 0.0 or 1.0.
---@field sin fun(x: number): number The sine, as `math.sin`.
---@field sinh fun(x: number): number The hyperbolic sine.
---@field sinpi fun(x: number): number The sine of pi times `x`.
---@field smoothstep fun(low: number, high: number, x: number): number A smooth rise from 0 at `low` to 1 at `high`.
---@field sqrt fun(x: number): number The square root, as `math.sqrt`.
---@field step fun(edge: number, x: number): number 0.0 below the edge, and otherwise 1.0.
---@field tan fun(x: number): number The tangent, as `math.tan`.
---@field tanh fun(x: number): number The hyperbolic tangent.
---@field tanpi fun(x: number): number The tangent of pi times `x`.
---@field tgamma fun(x: number): number The gamma function.
---@field trunc fun(x: number): number Rounded towards 0, as a float.
local device = {}

---Scratch memory for one element or work-item, which begins as zeros.
---@param type string a scalar or a vector
---@param shape integer|integer[] known when compiling
---@return table
function device.array(type, shape) end

---Local memory, which the work-items of a kernel's group share. It begins with any values.
---@param type string a scalar or a vector
---@param shape integer|integer[] known when compiling
---@return table
function device.shared(type, shape) end

---Waits for a kernel's whole work-group, which then sees all that it has written.
function device.barrier() end

---This work-item's place in its group, from 1: along one dimension, or else along each.
---@param dimension? integer
---@return integer ...
function device.local_id(dimension) end

---Its group's place in the range, from 1: along one dimension, or else along each.
---@param dimension? integer
---@return integer ...
function device.group_id(dimension) end

---The size of its group: along one dimension, or else along each.
---@param dimension? integer
---@return integer ...
function device.group_size(dimension) end

---Adds to an element atomically, and gives what the element was.
---@param a any an array, a buffer or shared memory, with elements of 32 or 64 bits
---@param index integer|integer[]
---@param value number
---@return number
function device.add_at(a, index, value) end

---Keeps the lesser of an element and a value atomically, and gives what the element was.
---@param a any an array, a buffer or shared memory, with elements of 32 or 64 bits
---@param index integer|integer[]
---@param value number
---@return number
function device.min_at(a, index, value) end

---Keeps the greater of an element and a value atomically, and gives what the element was.
---@param a any an array, a buffer or shared memory, with elements of 32 or 64 bits
---@param index integer|integer[]
---@param value number
---@return number
function device.max_at(a, index, value) end
