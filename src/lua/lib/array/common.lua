-- What the files of the library share.
local A, internal, use = ...

local abs = math.abs
local move = table.move

---@class clcore.ReduceOptions
---@field keepdims? boolean Keeps the reduced axes, with length 1, so that the result broadcasts.
---@field timeout? number Seconds to wait for a Lua value, after which it gives `nil, "timeout"`.

local M = { KEEP = { keepdims = true }, WHOLE = {} }

---@class (private) clcore.FloatType
---@field fraction_bits integer
---@field max_exponent integer
---@field computed clcore.ArrayType
---@field stored string
---@field size integer
---@field code string? The macros of a narrow one; see array/base/half.cl.

---@type table<string, clcore.FloatType>
M.FLOATS = internal.float_types()

---`float` for a narrower float type, and any other type as it is.
---@param name clcore.ArrayType
---@return clcore.ArrayType
function M.widened(name) return M.FLOATS[name] and M.FLOATS[name].computed or name end

---NumPy's letter for the kind of an array's type: b, i, u, f or c.
---@param a clcore.Array
---@return string
function M.kind(a) return (select(2, internal.type_info(a.type))) end

---Whether an array is of integers or bools.
---@param a clcore.Array
---@return boolean
function M.is_whole(a) return not M.FLOATS[M.real_type(a.type)] end

---The type of the parts of a complex type; any other as it is.
---@param name string
---@return clcore.ArrayType
function M.real_type(name)
  return (name == "cfloat" and "float" or name == "cdouble" and "double" or name) --[[@as any]]
end

---The type in which two others are combined.
---@param first string
---@param second string
---@return clcore.ArrayType
function M.promote(first, second)
  if first == second then
    return first --[[@as clcore.ArrayType]]
  end
  local real = internal.promote(M.real_type(first), M.real_type(second))
  if M.real_type(first) == first and M.real_type(second) == second then return real end
  return real == "double" and "cdouble" or "cfloat"
end

---Converts to `float`, unless the type is `double` or complex.
---@param a clcore.Array
---@return clcore.Array
function M.at_least_float(a) return a:astype(M.promote(a.type, "float")) end

---An array of a Lua value, in the context of another.
---@param near clcore.Array
---@param value any
---@param name string? its type; that of `near` by default
---@return clcore.Array
function M.constant(near, value, name)
  return A.array(value, { type = name or near.type, context = near.context })
end

---@param near clcore.Array
---@param shape clcore.Shape
---@param name string? that of `near` by default
---@return clcore.Array
function M.zeros(near, shape, name)
  name = name or near.type
  if M.real_type(name) == name then return internal.zeros(near, shape, name) end
  return internal.like(shape, { context = near.context }, name)
end

---Packed operands as arrays, each in the context and the precision of the others.
---@param given { n: integer }
---@return clcore.Array[]
function M.all_as_arrays(given)
  local arrays, model = {}, nil
  for i = 1, given.n do
    if internal.is_array(given[i]) and (not model or given[i].type == "double") then
      model = given[i]
    end
  end
  for i = 1, given.n do
    arrays[i] = internal.operand(given[i], model)
  end
  return arrays
end

---The longs 0, 1, 2... along one axis, with axes of length 1 after it for broadcasting.
---@param near clcore.Array
---@param length integer
---@param after integer?
---@return clcore.Array
function M.count_up(near, length, after)
  local shape = { length }
  for axis = 2, 1 + (after or 0) do
    shape[axis] = 1
  end
  return internal.positions(near, shape)
end

---@param shape integer[]
---@param from integer?
---@param to integer?
---@return integer
function M.span(shape, from, to)
  local count = 1
  for axis = from or 1, to or #shape do
    count = count * shape[axis]
  end
  return count
end

---The first lengths of a shape, and then some others.
---@param shape integer[]
---@param dropped integer from its end
---@param ... integer
---@return integer[]
function M.ending(shape, dropped, ...)
  local kept = #shape - dropped
  return move({ ... }, 1, select("#", ...), kept + 1, move(shape, 1, kept, 1, {}))
end

---@param a clcore.Array
---@param axes clcore.Axes?
---@return integer[]
function M.list_axes(a, axes)
  if type(axes) == "table" then return axes end
  local all = { axes }
  for axis = 1, axes and 0 or a.ndim do
    all[axis] = axis
  end
  return all
end

---@param a clcore.Array
---@param axes clcore.Axes?
---@return integer
function M.count_along(a, axes)
  if not axes then return a.count end
  local shape, count = a.shape, 1
  if type(axes) ~= "table" then return shape[axes] end
  for _, axis in ipairs(axes) do
    count = count * shape[axis]
  end
  return count
end

---@param a clcore.Array
---@param axis integer?
---@return integer
function M.axis_or_last(a, axis)
  if a.ndim == 0 then internal.refuse "needs an array with at least one axis" end
  return axis or a.ndim
end

---The key of an index that applies to one axis alone.
---@param axis integer
---@param key any
---@return table
function M.key_at(axis, key)
  local keys = {}
  for before = 1, axis - 1 do
    keys[before] = M.WHOLE
  end
  keys[axis] = key
  return keys
end

---@param a clcore.Array
---@param axis integer
---@param key integer|table an index or a range
---@return clcore.Array
function M.slice(a, axis, key) return internal.slice(a, M.key_at(axis, key)) end

---The array with some axes moved to the end, in their order.
---@param a clcore.Array
---@param axes integer[]
---@return clcore.Array
function M.to_end(a, axes)
  local is_moved, order = {}, {}
  for _, axis in ipairs(axes) do
    is_moved[axis] = true
  end
  for axis = 1, a.ndim do
    order[#order + 1] = not is_moved[axis] and axis or nil
  end
  return a:transpose(move(axes, 1, #axes, #order + 1, order))
end

---A matrix with a row for each result of a reduction, and the shape of those with their axes kept.
---@param a clcore.Array
---@param axes clcore.Axes?
---@return clcore.Array, integer[]
function M.rows(a, axes)
  local list, kept = M.list_axes(a, axes), a.shape
  for _, axis in ipairs(list) do
    kept[axis] = 1
  end
  return M.to_end(a, list):reshape { M.span(kept), M.count_along(a, axes) }, kept
end

---The element of an array as a Lua value; or if it is differentiated, as an array of no axes.
---@param a clcore.Array
---@param timeout number?
---@return any, "timeout"?
function M.single(a, timeout)
  if internal.is_differentiated(a) then return a:reshape {} end
  return a:item { timeout = timeout }
end

---The same elements, which a gradient takes as constants.
---@param a clcore.Array
---@return clcore.Array
function M.undifferentiated(a)
  return internal.is_differentiated(a) and use("gradients/tape").detached(a) or a
end

---A function that is differentiated by the rule of this name, and not by way of its parts.
---@generic T: function
---@param name string in lib/gradients/rules.lua
---@param fn T
---@return T
function M.with_rule(name, fn)
  return function(...)
    if not internal.is_differentiated(...) then return fn(...) end
    return use("gradients/rules").call(name, fn, ...)
  end
end

---The first of two arrays of one shape, with the derivative of the second. That is the same
---function in a plain form, without the special cases that would hide its slope.
---@param value clcore.Array
---@param plain clcore.Array
---@return clcore.Array
function M.with_derivative_of(value, plain)
  if not internal.is_differentiated(value) then return value end
  return use("gradients/rules").with_derivative_of(value, plain)
end

---A result that has kept its axes, in the shape that the caller asked for.
---@param result clcore.Array
---@param axes clcore.Axes?
---@param options clcore.ReduceOptions
---@return any, "timeout"?
function M.deliver(result, axes, options)
  if options.keepdims then return result end
  if axes then return result:squeeze(axes) end
  return M.single(result, options.timeout)
end

---The same for a result that plain arithmetic may lose to overflow or underflow on its way.
---`compute(true)` guards against that, at a cost. A Lua value needs it only if the plain one is not
---finite, or is below `least`.
---@param compute fun(is_careful: boolean): clcore.Array
---@param least number
---@param axes clcore.Axes?
---@param options clcore.ReduceOptions
---@return any, "timeout"?
function M.deliver_in_range(compute, least, axes, options)
  if not axes and not options.keepdims then
    local value = M.deliver(compute(false), nil, options)
    if not value then return nil, "timeout" end
    if internal.is_array(value) then return M.deliver(compute(true), nil, options) end
    local size = type(value) == "table" and abs(value.re) + abs(value.im) or abs(value)
    if size >= least and size < math.huge then return value end
  end
  return M.deliver(compute(true), axes, options)
end

---The power of two at or below the size of each float, such that it and its reciprocal are normal.
---Dividing by it is exact, and brings the float near to 1.
---@param a clcore.Array
---@return clcore.Array
function M.binade(a) return internal.apply(a, nil, "binade") end

---The least that a mean or a sum of powers may be for its terms not to have lost digits to
---underflow.
---@param a clcore.Array
---@return number
function M.least_sum(a) return M.real_type(a.type) == "double" and 2 ^ -900 or 2 ^ -64 end

---An array with no axes as a Lua value, and any other as it is.
---@param result clcore.Array
---@return any
function M.value_if_single(result)
  if result.ndim == 0 then return M.single(result) end
  return result
end

---Picks along an axis by a list of longs from 0, which are known to be inside it.
---@param a clcore.Array
---@param indices clcore.Array
---@param axis integer
---@return clcore.Array
function M.gather(a, indices, axis)
  return internal.gather(a:moveaxis(axis, 1), indices):moveaxis(1, axis)
end

---Broadcasts a list of index arrays to one shape, in place.
---@param all clcore.Array[]
---@return clcore.Array[] all
function M.broadcast_indices(all)
  local sum = all[1]
  for i = 2, #all do
    sum = M.zeros(sum, (sum + all[i]).shape, "long")
  end
  for i = 1, #all > 1 and #all or 0 do
    all[i] = all[i]:broadcast_to(sum.shape)
  end
  return all
end

---As `gather`, but with other indices in each row. They have as many axes as `a`.
---@param a clcore.Array
---@param indices clcore.Array
---@param axis integer
---@return clcore.Array
function M.gather_along(a, indices, axis)
  local all = {}
  for each, length in ipairs(a.shape) do
    all[each] = each == axis and indices or M.count_up(a, length, a.ndim - each)
  end
  return internal.gather(a, table.unpack(M.broadcast_indices(all)))
end

---@param value any
---@param what string
---@param choices string the first is the default
---@return string
function M.choice(value, what, choices)
  for choice in string.gmatch(choices, "[%w_]+") do
    if value == nil or value == choice then return choice end
  end
  local list = string.gsub(choices, " ", ", ")
  return internal.refuse("%s must be one of %s; got '%s'", what, list, tostring(value))
end

---One number or a list of them, each checked, as a list.
---@generic T: number
---@param value any
---@param what string
---@param check fun(value: any, what: string): T
---@return T[]
function M.numbers(value, what, check)
  if type(value) ~= "table" then return { check(value, what) } end
  local list = {}
  for i = 1, internal.list(value, what) do
    list[i] = check(rawget(value, i), what)
  end
  return list
end

---@param a clcore.Array
---@param square boolean?
---@return integer rows, integer columns
function M.check_matrices(a, square)
  local shape = a.shape
  local rows, columns = shape[#shape - 1], shape[#shape]
  if not rows or square and rows ~= columns then
    local message = "needs a %smatrix or a stack of them, got the shape %s"
    internal.refuse(message, square and "square " or "", a)
  end
  return rows, columns
end

---Where a float or a complex number is finite, and large enough to have all its digits.
---@param a clcore.Array
---@return clcore.Array
function M.is_normal(a) return a:isfinite() & a:abs():ge(A.finfo(a).smallest_normal) end

---The product of `n` factors, by squaring; nil if `n` is 0.
---@param factor clcore.Array
---@param n integer
---@param times fun(a: clcore.Array, b: clcore.Array): clcore.Array
---@return any
function M.power(factor, n, times)
  local product
  while n ~= 0 do
    if n & 1 == 1 then product = product and times(product, factor) or factor end
    n = n >> 1
    if n ~= 0 then factor = times(factor, factor) end
  end
  return product
end

---The value of a `ulong`, whose upper half Lua shows as negative.
---@param bits integer
---@return number
function M.unsigned_value(bits) return (bits >> 11) * 2048.0 + (bits & 2047) end

return M
