-- Making, reading and rearranging complex arrays. The binding calls the functions of M in place of
-- its own of the same names, when it meets a complex array, number or type.
local A, internal, use = ...

local common, parts = use "common", use "parts"
local join, split = parts.join, parts.split

---@class clcore.Complex
---@field re? number The real part; 0 if it is absent.
---@field im? number The imaginary part; 0 if it is absent.

---@class clcore.ArrayFunctions
local F = {}
local M = {}

---The complex numbers with these parts, which broadcast: `cdouble` if one is `double`, else
---`cfloat`.
---@param re clcore.Operand
---@param im? clcore.Operand 0 by default
---@return clcore.Array
function F.complex(re, im)
  if internal.is_complex(re, im) then internal.refuse "the parts must be real" end
  local placement = parts.placement(re, im)
  return join(A.array(re, placement), A.array(im or 0, placement))
end

---The real parts.
---@param a clcore.ArrayLike
---@return clcore.Array
function F.real(a) return (internal.parts(a) or a):copy() end

---The imaginary parts, which are zeros in a real array.
---@param a clcore.ArrayLike
---@return clcore.Array
function F.imag(a)
  local _, imaginary = internal.parts(a)
  return imaginary and imaginary:copy() or common.zeros(a, a.shape)
end

---The complex conjugates.
---@param a clcore.ArrayLike
---@return clcore.Array
function F.conj(a)
  local real, imaginary = internal.parts(a)
  return real and join(real, -imaginary) or a
end

---The angles from the positive real axis, from -pi to pi.
---@param a clcore.ArrayLike
---@return clcore.Array
function F.angle(a) return A.atan2(a:imag(), a:real()) end

---Reads a constructor's last argument.
---@param options any
---@param value any
---@return clcore.ArrayOptions placement of the parts
---@return string? type as it was asked for
local function read_placement(options, value)
  local placement, name = parts.placement(value), options
  if type(options) == "table" then
    internal.options(options, "type context")
    name, placement.context =
      rawget(options, "type"), rawget(options, "context") or placement.context
  end
  if name == nil then return placement end
  name = internal.type_info(name)
  if common.real_type(name) ~= name then placement.type = common.real_type(name) end
  return placement, name
end

---@param value any
---@param options any
---@return clcore.Array
function M.array(value, options)
  local placement, name = read_placement(options, value)
  local real, imaginary = split(value, placement)
  if name == "bool" then return real:ne(0) | imaginary:ne(0) end
  if name and common.real_type(name) == name then
    internal.refuse("%s cannot hold complex numbers: take real, imag or abs of them", name)
  end
  return join(real, imaginary)
end

---@param z any
---@param name any
---@return clcore.Array
function M.astype(z, name)
  internal.array(z)
  return M.array(z, (internal.type_info(name)))
end

---@param shape any
---@param value any
---@param options any
---@return clcore.Array
function M.full(shape, value, options)
  if type(value) ~= "number" and type(value) ~= "boolean" and not parts.is_number(value) then
    internal.refuse("the value needs a number, got %s", internal.describe(value))
  end
  local element = M.array(value, options)
  return element:broadcast_to(A.zeros(shape, (read_placement(options))).shape):copy()
end

---@param shape any
---@param options any
---@param name string
---@return clcore.Array
function M.like(shape, options, name)
  local placement, given = read_placement(options)
  placement.type = common.real_type(given or name)
  local zeros = internal.like(shape, placement, placement.type)
  return placement.type == (given or name) and zeros or join(zeros, zeros)
end

---@param value any
---@param ... any
---@return clcore.Array
function M.operand(value, ...)
  if internal.is_array(value) then return value:copy() end
  local placement = parts.placement(value, ...)
  if internal.is_complex(value) then return join(split(value, placement)) end
  return internal.operand(value, A.zeros({}, placement))
end

---The same function of each part. Its other arguments are real.
---@param fn function
---@param is_read_only boolean?
---@return function
local function on_each_part(fn, is_read_only)
  return function(z, ...)
    local real, imaginary = internal.parts(z)
    local result = internal.join(fn(real, ...), fn(imaginary, ...))
    return is_read_only and internal.read_only(result) or result
  end
end

for _, name in ipairs { "copy", "reshape", "flatten", "expand_dims", "squeeze", "roll" } do
  M[name] = on_each_part(A[name])
end
M.transpose, M.broadcast_to = on_each_part(A.transpose, true), on_each_part(A.broadcast_to, true)
M.mT = on_each_part(function(part) return part.mT end, true)
M.gather, M.slice = on_each_part(internal.gather), on_each_part(internal.slice)

for _, name in ipairs { "concatenate", "stack" } do
  M[name] = function(list, axis)
    if internal.is_complex(axis) then internal.integer(axis, "the axis") end
    local placement, reals, imaginaries = { type = "float" }, {}, {}
    for i = 1, internal.list(list, "the arrays") do
      local own = parts.placement(rawget(list, i))
      placement.context = placement.context or own.context
      if own.type == "double" then placement.type = "double" end
    end
    for i = 1, rawlen(list) do
      reals[i], imaginaries[i] = internal.parts(join(split(rawget(list, i), placement)))
    end
    return join(A[name](reals, axis), A[name](imaginaries, axis))
  end
end

---@param z clcore.Array
---@param key any
---@return any
function M.index(z, key)
  -- Both are taken first, as another task may change `z` during a wait.
  local real, imaginary = z:real(), z:imag()
  real = real[key]
  if real == nil then return nil end
  imaginary = imaginary[key]
  if type(real) == "number" and type(imaginary) == "number" then
    return { re = real, im = imaginary }
  end
  -- One part of an element is still a number if only the other is differentiated.
  return internal.read_only(A.complex(real, imaginary))
end

---@param z clcore.Array
---@param key any
---@param value any
function M.assign(z, key, value)
  local real, imaginary = internal.parts(z)
  local new = join(split(value, parts.placement(z)))
  real[key] = new:real()
  imaginary[key] = new:imag()
end

---@param numbers number[]
---@param shape integer[]
---@param axis integer
---@param before integer the elements before this part
---@return table
local function nest(numbers, shape, axis, before)
  if axis > #shape then return { re = numbers[2 * before + 1], im = numbers[2 * before + 2] } end
  local list, each = {}, common.span(shape, axis + 1)
  for i = 1, shape[axis] do
    list[i] = nest(numbers, shape, axis + 1, before + (i - 1) * each)
  end
  return list
end

---@param z any
---@param options any
---@return table?, "timeout"?
function M.totable(z, options)
  internal.array(z)
  internal.options(options, "timeout")
  if z.count == 0 then return z:real():totable(options) end
  local shape, numbers = z.shape, internal.pairs(z):totable(options)
  if not numbers then return nil, "timeout" end
  return nest(numbers, shape, 1, 0)
end

---@param z any
---@param options any
---@return table?, "timeout"?
function M.item(z, options)
  internal.array(z)
  if z.count ~= 1 then z:real():item() end
  return M.totable(z:reshape {}, options)
end

return F, M
