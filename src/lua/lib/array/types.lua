-- Questions about types, and the same bytes as another.
local _, internal, use = ...

local common = use "common"
local find, math_type = string.find, math.type

---@class clcore.FloatInfo
---@field bits integer Its size.
---@field eps number The step from 1 to the next number.
---@field max number The greatest that is finite.
---@field min number The least that is finite.
---@field smallest_normal number The least above 0 that has all its digits.
---@field type clcore.ArrayType The real type that these are about.

---@class clcore.IntegerInfo
---@field bits integer Its size.
---@field max integer The greatest. That of `ulong` is its 64 bits, which Lua shows as -1.
---@field min integer The least.
---@field type clcore.ArrayType The type, by OpenCL's name.

---@class clcore.ArrayFunctions
local F = {}

---@class clcore.array
local A = {}

local KINDS = {
  bool = "b",
  ["signed integer"] = "i",
  ["unsigned integer"] = "u",
  integral = "iu",
  ["real floating"] = "f",
  ["complex floating"] = "c",
  numeric = "iufc",
}

---@param value any an array or a type
---@return clcore.ArrayType name, string kind, integer size
local function info(value)
  return internal.type_info(internal.is_array(value) and value.type or value)
end

---The limits of a float type, or of the parts of a complex one.
---@param of clcore.ArrayType|clcore.Array
---@return clcore.FloatInfo
function A.finfo(of)
  local name, _, size = info(common.real_type((info(of))))
  local float = common.FLOATS[name]
  if not float then internal.refuse("needs a float type, got %s", name) end
  local eps, exponent = 2.0 ^ -float.fraction_bits, float.max_exponent
  local most = (2 - eps) * 2.0 ^ exponent
  local least = 2.0 ^ (1 - exponent)
  return {
    bits = 8 * size,
    eps = eps,
    max = most,
    min = -most,
    smallest_normal = least,
    type = name,
  }
end

---The limits of an integer type.
---@param of clcore.ArrayType|clcore.Array
---@return clcore.IntegerInfo
function A.iinfo(of)
  local name, kind, size = info(of)
  if not find("iu", kind) then internal.refuse("needs an integer type, got %s", name) end
  local most = -1 >> 64 - 8 * size + (kind == "i" and 1 or 0)
  return { bits = 8 * size, max = most, min = kind == "i" and ~most or 0, type = name }
end

---Whether a type is of a kind, or of one in a list: another type, `bool`, `signed integer`,
---`unsigned integer`, `integral`, `real floating`, `complex floating` or `numeric`.
---@param of clcore.ArrayType|clcore.Array
---@param kind string|string[]
---@return boolean
function A.isdtype(of, kind)
  local name, letter = info(of)
  local kinds, found = type(kind) == "table" and kind or { kind }, false
  for i = 1, type(kind) == "table" and internal.list(kind, "the kinds") or 1 do
    local each = rawget(kinds, i)
    found = (
      KINDS[each] and find(KINDS[each], letter) ~= nil or not KINDS[each] and info(each) == name
    ) or found
  end
  return found
end

---Whether a conversion is safe, as NumPy judges it.
---@param from clcore.ArrayType|clcore.Array
---@param to clcore.ArrayType|clcore.Array
---@return boolean
function A.can_cast(from, to)
  local name, kind, size = info(from)
  local target = info(to)
  local loses_digits = find("iu", kind) and size >= 4 and common.real_type(target) == "float"
  return not loses_digits and common.promote(name, target) == target
end

---The type that arithmetic gives for these arrays, types and Lua numbers.
---@param ... clcore.ArrayType|clcore.Array|number|boolean|clcore.Complex
---@return clcore.ArrayType
function A.result_type(...)
  local given, result, weak = table.pack(...), "bool", "bool"
  if given.n == 0 then internal.refuse "needs at least one array or type" end
  for i = 1, given.n do
    local value = given[i]
    if math_type(value) or type(value) == "table" and internal.is_complex(value) then
      local own = math_type(value) == "integer" and "long"
        or math_type(value) and "float"
        or "cfloat"
      weak = common.promote(weak, own)
    elseif type(value) ~= "boolean" then
      result = common.promote(result, (info(value)))
    end
  end
  local _, kind = info(result)
  if weak == "cfloat" or kind == "b" then return common.promote(result, weak) end
  return weak == "float" and find("iu", kind) and "float" or result --[[@as clcore.ArrayType]]
end

---The same bytes as another type. If its size differs, so does the length of the last axis.
---@param a clcore.Array
---@param type clcore.ArrayType
---@return clcore.Array
function F.view(a, type)
  local shape, size, own_size = a.shape, select(3, info(type)), select(3, info(a))
  if size ~= own_size then
    if #shape == 0 or shape[#shape] * own_size % size ~= 0 then
      local message = "the rows of %s of shape %s do not divide into elements of %s"
      internal.refuse(message, a.type, a, type)
    end
    shape[#shape] = shape[#shape] * own_size // size
  end
  local real = common.real_type(type)
  local words = internal.is_complex(a) and internal.pairs(a) or a
  if words.type ~= real then
    words = internal.ops.reinterpret(words, { type = real == "bool" and "uchar" or real })
  end
  if real ~= type then return internal.from_pairs(words:flatten(), shape) end
  return words:reshape(shape):astype(type)
end

return F, A
