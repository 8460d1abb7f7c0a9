-- Between complex operands and their parts, which are real arrays of one float type.
local A, internal, use = ...

local common = use "common"

local M = {}

---@param value any
---@return boolean
function M.is_number(value)
  return type(value) == "table" and rawlen(value) == 0 and internal.is_complex(value)
end

---Where the parts of some operands go, and their type: `double` only if an array needs it.
---@param ... any
---@return clcore.ArrayOptions
function M.placement(...)
  local placement = { type = "float" }
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    if internal.is_array(value) then
      placement.context = placement.context or value.context
      local is_double = common.real_type(value.type) == "double" and not internal.is_weak(value)
      if is_double then placement.type = "double" end
    end
  end
  return placement
end

---One part of a complex number, or of each in a nested list. What is wrong is left for `array` to
---name.
---@param value any
---@param part "re"|"im"
---@param depth integer
---@return any
local function part_of(value, part, depth)
  if type(value) == "number" or type(value) == "boolean" then return part == "re" and value or 0 end
  if internal.is_array(value) then
    if value.ndim > 0 then internal.refuse "an element is an array: join arrays with stack" end
    return part == "re" and value:real() or value:imag()
  end
  if type(value) ~= "table" then return value end
  if depth > internal.MAX_RANK then
    internal.refuse("an array has at most %d dimensions", internal.MAX_RANK)
  end
  if M.is_number(value) then
    internal.options(value, "re im")
    local number = rawget(value, part) or 0
    if type(number) == "number" or internal.is_array(number) then return number end
    internal.refuse("%s needs a number, got %s", part, internal.describe(number))
  end
  local list = {}
  for i = 1, internal.list(value, "a list") do
    list[i] = part_of(rawget(value, i), part, depth + 1)
  end
  return list
end

---@param value any
---@param placement clcore.ArrayOptions
---@return clcore.Array real, clcore.Array imaginary
function M.split(value, placement)
  local real, imaginary = internal.parts(value)
  if real then return A.array(real, placement), A.array(imaginary, placement) end
  if type(value) == "table" then
    return A.array(part_of(value, "re", 0), placement), A.array(part_of(value, "im", 0), placement)
  end
  real = A.array(value, placement)
  return real, common.zeros(real, {})
end

---The parts of two complex arrays of one type, which need no converting; else nothing.
---@param a any
---@param b any
---@return clcore.Array? x, clcore.Array y, clcore.Array u, clcore.Array v
function M.of_alike(a, b)
  local x, y = internal.parts(a)
  local u, v = internal.parts(b)
  return x and u and x.type == u.type and x or nil, y, u, v
end

---As `split`, but the real part of what is no complex array stays as it was given.
---@param value any
---@param placement clcore.ArrayOptions
---@return any real, clcore.Array imaginary
function M.split_exactly(value, placement)
  local real, imaginary = M.split(value, placement)
  if internal.parts(value) then return real, imaginary end
  return type(value) == "table" and part_of(value, "re", 0) or value, imaginary
end

---@param real clcore.Array
---@param imaginary clcore.Array
---@return clcore.Array
function M.join(real, imaginary)
  return internal.join(real, imaginary) or internal.join(A.broadcast_arrays(real, imaginary))
end

return M
