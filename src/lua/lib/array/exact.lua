-- Integers beside floats, or longs beside ulongs, with neither rounded to the other's type. The
-- element-wise functions see to that themselves (see array/graph/mixed.h); this is for the others.
local A, internal, use = ...

local common = use "common"
local huge = math.huge
local FLOATS = common.FLOATS

---An operand with all its digits.
---@class (private) clcore.Exact
---@field array clcore.Array
---@field rest? clcore.Array What Lua's floats lost when they became `array`.
---@field list? table With a rest, those floats.

local P, M = {}, {}

---Raises for a negative Lua integer beside an array of `ulong`.
---@param a any
---@param number any
function M.check_sign(a, number)
  if internal.is_array(a) and a.type == "ulong" and type(number) == "number" then a:lt(number) end
end

---Whether an array is of integers that may be rounded when it is combined with another.
---@param a clcore.Array
---@param other clcore.Array
---@return boolean
function M.is_rounded(a, other)
  local both = common.real_type(common.promote(a.type, other.type))
  return FLOATS[both] and internal.rounds(a, both) or false
end

---@param value any
---@param array clcore.Array
---@param other clcore.Array
---@return clcore.Exact
local function with_rest(value, array, other)
  local list = type(value) == "number" and { value } or value
  local is_lossy = array.type == "float" and type(list) == "table" and common.is_whole(other)
  local rest = is_lossy and internal.rests(list, array)
  return { array = array, rest = rest and rest:reshape(array.shape) or nil, list = list }
end

---Two operands that are to be compared. A Lua number takes a float type that holds it.
---@param a any
---@param b any
---@param third any another array that their types also depend on
---@return clcore.Exact, clcore.Exact
function M.pair(a, b, third)
  local x = internal.operand(a, b, third)
  local y = internal.operand(b, x, third)
  M.check_sign(x, b)
  M.check_sign(y, a)
  if type(b) == "number" and FLOATS[x.type] and not third then
    y = internal.rounds(b, x.type) and y or common.zeros(x, {}) + b
  end
  return with_rest(a, x, y), with_rest(b, y, x)
end

---An element-wise function of two of them, of which at most one has a rest.
---@param name string
---@param x clcore.Exact
---@param y clcore.Exact
---@param real string? a float type to compute in
---@return clcore.Array
function M.apply(name, x, y, real)
  return internal.apply(x.array, y.array, name, real, x.rest, y.rest)
end

---The same rearrangement of an operand and of its rest.
---@param x clcore.Exact
---@param fn fun(a: clcore.Array, ...): clcore.Array
---@param ... any
---@return clcore.Exact
function M.rearranged(x, fn, ...)
  return { array = fn(x.array, ...), rest = x.rest and fn(x.rest, ...) }
end

---A type of at least 32 bits that holds the elements, and is of their kind.
---@param a clcore.Array
---@return clcore.ArrayType
function M.wide_type(a)
  local _, _, size = internal.type_info(a.type)
  return size >= 4 and a.type or FLOATS[a.type] and "float" or "int"
end

---The least and the greatest value of an integer type.
---@param near clcore.Array
---@param name clcore.ArrayType
---@return clcore.Array, clcore.Array
function M.limits(near, name)
  local range = A.iinfo(name)
  return common.constant(near, range.min, name), common.constant(near, range.max, name)
end

---For each element, a value of such a type with no other between the two. NaN gives the greatest
---integer.
---@param x clcore.Exact
---@param name clcore.ArrayType
---@return clcore.Array
function M.adjacent(x, name)
  local a = x.array
  if x.rest then return internal.beside(x.list, a, name):reshape(a.shape) end
  if FLOATS[name] then return a:astype(name) end
  local least, most = M.limits(a, name)
  return A.where(a:le(most), A.where(a:ge(least), a:astype(name), least), most)
end

---Whether an array has an integer that may be rounded beside another. It may wait to find out, and
---"no" is kept with the value.
---@param a clcore.Array
---@param other clcore.Array
---@return boolean
function M.has_large(a, other)
  if a.count == 0 or not M.is_rounded(a, other) then return false end
  if (a:gt(2 ^ 24) | a:lt(-2 ^ 24)):any() then return true end
  internal.fits_float(a)
  return false
end

---Arrays of a float type whose sum is exactly `a`, from the largest.
---@param a clcore.Array
---@param real clcore.ArrayType
---@return clcore.Array[]
local function pieces(a, real)
  local list, step = {}, real == "double" and 32 or 22
  for shift = internal.rounds(a, real) and (A.iinfo(a).bits - 1) // step * step or 0, 1, -step do
    local low = a:fmod(1 << shift)
    list[#list + 1], a = (a - low):astype(real), low
  end
  list[#list + 1] = a:astype(real)
  return list
end

---A function of two real arrays that is linear in each, such as a product of matrices. If one has
---large integers, it is summed over their pieces, in `double` where there is that.
---@param fn fun(a: clcore.Array, b: clcore.Array): clcore.Array
---@param a clcore.Array
---@param b clcore.Array
---@return clcore.Array
function M.bilinear(fn, a, b)
  local result = common.promote(a.type, b.type)
  a, b = a:copy(), b:copy()
  if not (M.has_large(a, b) or M.has_large(b, a)) then
    return fn(a:astype(result), b:astype(result))
  end
  local real = internal.has_double(a) and "double" or "float"
  local terms, sum = 0, nil
  for _, left in ipairs(pieces(a, real)) do
    for _, right in ipairs(pieces(b, real)) do
      terms, sum = terms + 1, sum and sum + fn(left, right) or fn(left, right)
    end
  end
  ---@cast sum -?
  -- A piece that is 0 gives NaN beside an infinity.
  if terms > 1 then sum = A.where(sum:abs():lt(huge), sum, fn(a:astype(real), b:astype(real))) end
  return sum:astype(result)
end

---@param a clcore.ArrayLike
---@param b clcore.ArrayLike
---@return clcore.Array
function P.mixed_matmul(a, b) return M.bilinear(A.matmul, a, b) end

return P, M
