-- Running results, and sorts.
local A, internal, use = ...

local common = use "common"
local gsub = string.gsub

---@class clcore.RunningOptions
---@field type? clcore.ArrayType That of the result, which the elements are converted to first.
---@field include_initial? boolean Begins with the result for no elements: 0, or 1 for a product.

---@class clcore.ScanOptions
---@field precision? string Of a function's floats: `"double"`, the default, or `"float"`.

---@class clcore.SortOptions
---@field descending? boolean Puts the greatest first, and NaN before those. It is still stable.

---@class clcore.ArrayFunctions
local F = {}

---Narrow floats are scanned as floats, and rounded once.
---@param a clcore.Array
---@param type clcore.ArrayType
---@param code string
---@param identity any
---@param axis integer?
---@return clcore.Array
local function scan(a, type, code, identity, axis)
  if common.widened(type) ~= type then
    return scan(a:astype "float", "float", code, identity, axis):astype(type)
  end
  local is_sum = gsub(code, "%s", "") == "a+b"
  local attributes =
    { type = type, code = code, identity = identity, axis = axis or 1, is_sum = is_sum }
  return internal.ops.scan(axis and a or a:flatten(), attributes)
end

---Integers go through ulong, where overflow is defined.
---@param a clcore.Array
---@param operator string
---@param identity number
---@param axis integer?
---@return clcore.Array
local function accumulate(a, operator, identity, axis)
  if common.FLOATS[a.type] then return scan(a, a.type, "a" .. operator .. "b", identity, axis) end
  local wide = common.kind(a) == "u" and "ulong" or "long"
  return scan(a, wide, "(ulong)a" .. operator .. "b", identity, axis)
end

---There is no scan of pairs, so each pass takes in the product of as many elements again.
---@param z clcore.Array
---@param axis integer
---@return clcore.Array
local function complex_products(z, axis)
  local n, done = z.shape[axis], 1
  local place = common.count_up(z, n, z.ndim - axis)
  while done < n do
    z, done = A.where(place:lt(done), z, z:roll(done, axis) * z):eval(), done * 2
  end
  return z
end

---@param a clcore.Array
---@param operator "+"|"*"
---@param axis integer?
---@param options clcore.RunningOptions
---@return clcore.Array
local function running(a, operator, axis, options)
  local values = a:astype(options.type or a.type)
  local result
  if not internal.is_complex(values) then
    result = accumulate(values, operator, operator == "+" and -0.0 or 1, axis)
  elseif operator == "+" then
    result = A.complex(values:real():cumsum(axis), values:imag():cumsum(axis))
  else
    result = complex_products(axis and values or values:flatten(), axis or 1)
  end
  if options.type then result = result:astype(options.type) end
  if not options.include_initial then return result end
  local shape = result.shape
  shape[axis or 1] = 1
  local first =
    A.full(shape, operator == "+" and 0 or 1, { type = result.type, context = a.context })
  return A.concatenate({ first, result }, axis or 1)
end

---The running sums along an axis, or over all the elements. Integers give 64 bits.
---@param a clcore.Array
---@param axis? clcore.Axis
---@param options? clcore.RunningOptions
---@return clcore.Array
function F.cumsum(a, axis, options) return running(a, "+", axis, options or {}) end

---The running products along an axis, or over all the elements. Integers give 64 bits.
---@param a clcore.Array
---@param axis? clcore.Axis
---@param options? clcore.RunningOptions
---@return clcore.Array
function F.cumprod(a, axis, options) return running(a, "*", axis, options or {}) end

---The running results of an associative function or OpenCL C expression of `a` and `b`, where `a`
---comes first. Integers give `float` if that is a float. With lists of arrays and of identities,
---the function takes an element of each, twice, and gives as many results.
---@param a clcore.Array|clcore.Array[]
---@param code string|function
---@param identity number|boolean|table the value that changes nothing on either side
---@param axis? integer|clcore.ScanOptions all the elements by default
---@param options? clcore.ScanOptions
---@return clcore.Array ...
function F.scan(a, code, identity, axis, options)
  if type(code) == "function" then
    return use("folding").scan(a, code, identity, axis, options and options.precision)
  end
  internal.array(a)
  if type(code) ~= "string" then
    internal.refuse("the code needs a string, got %s", internal.describe(code))
  end
  a = use("own_code").as_combined(a, code)
  return scan(a, a.type, code, identity, axis and internal.axis(axis, a.ndim))
end

---@param primitive fun(a: clcore.Array): clcore.Array
---@param a clcore.Array
---@param axis integer?
---@return clcore.Array
local function along_last(primitive, a, axis)
  local last, axes = a.ndim, {}
  if common.axis_or_last(a, axis) == last then return primitive(a) end
  for i = 1, last do
    axes[i] = i == axis and last or i == last and axis or i
  end
  return primitive(a:transpose(axes)):transpose(axes):copy()
end

---A sorted copy. The sort is stable, and puts NaN last.
---@param a clcore.Array
---@param axis? clcore.Axis the last by default
---@param options? clcore.SortOptions
---@return clcore.Array
function F.sort(a, axis, options)
  if not (options or {}).descending then return along_last(internal.ops.sort, a, axis) end
  return along_last(internal.ops.sort, a:flip(axis or -1), axis):flip(axis or -1)
end

---The indices, from 1, that sort the array stably.
---@param a clcore.Array
---@param axis? clcore.Axis the last by default
---@param options? clcore.SortOptions
---@return clcore.Array
function F.argsort(a, axis, options)
  if not (options or {}).descending then return along_last(internal.ops.argsort, a, axis) end
  axis = common.axis_or_last(a, axis)
  local indices = a.shape[axis]
    + 1
    - along_last(internal.ops.argsort, a:flip(axis), axis):flip(axis)
  internal.bound(indices, a.shape[axis])
  return indices
end

---The indices, from 1, that sort stably by several keys. The last key counts first.
---@param keys clcore.ArrayLike[]|clcore.Array arrays of one shape, or the rows of an array
---@param axis? integer the last by default
---@return clcore.Array
function F.lexsort(keys, axis)
  local given = internal.is_array(keys) and { A.unstack(keys) } or keys
  local count = internal.list(given, "the keys")
  if count == 0 then internal.refuse "needs at least one key" end
  local arrays = common.all_as_arrays(table.move(given, 1, count, 1, { n = count }))
  local first = arrays[1]
  local along = common.axis_or_last(first, axis and internal.axis(axis, first.ndim))
  local order = first:argsort(along)
  for i = 2, count do
    if internal.shape_text(arrays[i]) ~= internal.shape_text(first) then
      internal.refuse("the keys have the shapes %s and %s", first, arrays[i])
    end
    local next_order = common.gather_along(arrays[i], order - 1, along):argsort(along)
    order = common.gather_along(order, next_order - 1, along)
  end
  return order
end

return F
