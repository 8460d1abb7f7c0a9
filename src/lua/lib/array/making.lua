-- Arrays whose elements follow from their positions.
local library, internal, use = ...

local common = use "common"
local abs, floor, max, min, huge = math.abs, math.floor, math.max, math.min, math.huge
local math_type, pack, unpack = math.type, string.pack, string.unpack
local tointeger = math.tointeger

---@class clcore.LinspaceOptions: clcore.ArrayOptions
---@field endpoint? boolean Whether `to` is the last; true by default. If not, it would be the next.

---@class clcore.EyeOptions: clcore.ArrayOptions
---@field k? integer How far the ones are above the main diagonal.

---@class clcore.ArrayFunctions
local F = {}

---@class clcore.array
local A = {}

---@param value any
---@param what string
local function check_finite(value, what)
  if math_type(value) and abs(value + 0.0) < huge then return end
  internal.refuse("%s needs a finite number, got %s", what, internal.describe(value))
end

---Takes one more option out of a constructor's last argument.
---@param options any
---@param name string
---@return any value, any placement
local function take_option(options, name)
  if type(options) ~= "table" then return nil, options end
  internal.options(options, "type context " .. name)
  return rawget(options, name),
    { type = rawget(options, "type"), context = rawget(options, "context") }
end

---NumPy computes in double and then rounds. Float comes as close by counting from the element
---nearest to zero, with the step in two parts.
---@param index clcore.Array
---@param from number
---@param step number
---@return clcore.Array
local function spaced_floats(index, from, step)
  local origin = step ~= 0 and min(max(floor(-from / step + 0.5), 0), index.count - 1) or 0
  local high = unpack("f", pack("f", step))
  local distance = (index - origin):astype "float"
  return distance:fma(high, distance:fma(step - high, from + origin * step))
end

---Both ends are exact.
---@param like clcore.Array
---@param from number
---@param step number
---@param last number
---@return clcore.Array
local function spaced(like, from, step, last)
  local index = internal.positions(like)
  local values = like.type == "double" and index:astype "double" * step + from
    or spaced_floats(index, from, step)
  values = library.where(index:eq(0), common.constant(like, from), values)
  values = library.where(index:eq(like.count - 1), common.constant(like, last), values)
  return values:astype(like.type)
end

---Divides as if both had no sign.
---@param span integer
---@param step integer
---@return integer
local function count_steps(span, step)
  if step < 0 then return math.ult(span, step) and 0 or 1 end
  local steps = (span >> 1) // step << 1
  return math.ult(span - steps * step, step) and steps or steps + 1
end

---The floors of evenly spaced numbers between two integers, exactly.
---@param like clcore.Array
---@param from integer
---@param to integer
---@param steps integer
---@return clcore.Array
local function spaced_integers(like, from, to, steps)
  local index, span = internal.positions(like):astype "ulong", from < to and to - from or from - to
  local step = count_steps(span, steps)
  local gone = index * step
    + (index * (span - step * steps) + (from < to and 0 or steps - 1)) // steps
  return (from < to and from + gone or from - gone):astype(like.type)
end

---@param from integer
---@param to integer
---@param step integer
---@param options clcore.Placement?
---@return clcore.Array
local function integer_range(from, to, step, options)
  local steps = count_steps(step > 0 and to - from or from - to, abs(step))
  local is_empty = step > 0 and from > to or step < 0 and from < to
  if not is_empty and (steps < 0 or steps >= 1 << 62) then
    internal.refuse "the range has too many elements"
  end
  local like, last =
    internal.like(is_empty and 0 or steps + 1, options, "long"), from + steps * step
  if is_empty then return like end
  internal.element(from, like.type, "the start")
  internal.element(last, like.type, "the end")
  local range = internal.positions(like) * step + from
  if min(from, last) >= 1 then internal.bound(range, max(from, last)) end
  return range:astype(like.type)
end

---The numbers from `from` to `to`, both included, or with one number from 1 to it. Lua integers
---give `long`, and other numbers `float`.
---@param from number
---@param to? number|clcore.Placement
---@param step? number|clcore.Placement
---@param options? clcore.Placement
---@return clcore.Array
function A.range(from, to, step, options)
  if not math_type(to) or not math_type(step) and step ~= nil then
    if options ~= nil or not math_type(to) and step ~= nil then
      internal.refuse "the type or options must be the last argument"
    end
    if math_type(to) then
      step, options = 1, step --[[@as clcore.Placement]]
    else
      from, to, step, options = 1, from, 1, to --[[@as clcore.Placement]]
    end
  end
  step = step or 1
  ---@cast to number
  ---@cast step number
  ---@cast options clcore.Placement?
  check_finite(from, "the start")
  check_finite(to, "the end")
  check_finite(step, "the step")
  if step == 0 then internal.refuse "the step must not be 0" end
  if internal.is_complex(options) then
    local like = internal.like(0, options, "float")
    local placement = { type = like:real().type, context = like.context }
    return library.range(from, to, step, placement):astype(like.type)
  end
  if
    math_type(from + to + step) == "integer"
    or not common.FLOATS[internal.like(0, options, "float").type]
  then
    from, to = internal.integer(from, "the start"), internal.integer(to, "the end")
    return integer_range(from, to, internal.integer(step, "the step"), options)
  end

  -- The end is included even if rounding puts it slightly too far, as for 0.3 by 0.1.
  local is_exact = math_type(to - from) == "integer" and (to - from < 0) == (to < from)
  local span = is_exact and to - from or to + 0.0 - from
  from, to = from + 0.0, to + 0.0
  local slack = (is_exact and abs(span) or abs(from) + abs(to)) / abs(step) * 2 ^ -50
  local count = max((span / step + min(slack, 0.25)) // 1 + 1, 0)
  if count ~= count or count > 2 ^ 62 then internal.refuse "the range has too many elements" end
  local last = (step > 0 and min or max)(from + (count - 1) * step, to)
  return spaced(internal.like(count, options, "float"), from, step + 0.0, last)
end

---`n` evenly spaced numbers from `from` to `to`, `float` by default.
---@param from number
---@param to number
---@param n number
---@param options? clcore.ArrayType|clcore.LinspaceOptions
---@return clcore.Array
function A.linspace(from, to, n, options)
  check_finite(from, "the start")
  check_finite(to, "the end")
  local endpoint, placement = take_option(options, "endpoint")
  if endpoint ~= nil and type(endpoint) ~= "boolean" then
    internal.refuse("endpoint needs a boolean, got %s", internal.describe(endpoint))
  end
  local like = internal.like(internal.count(n, "the count"), placement, "float")
  local steps = endpoint == false and like.count or like.count - 1
  local has_double = internal.has_double(like)
  local size, first, final = max(abs(from + 0.0), abs(to + 0.0)), tointeger(from), tointeger(to)
  if common.is_whole(like) then
    if first and final and size >= (has_double and 2 ^ 53 or 2 ^ 24) then
      return spaced_integers(like, first, final, max(steps, 1))
    end
  elseif
    size > library.finfo(like).max / 4
    and size <= library.finfo(like).max
    and like.type ~= "half"
  then
    -- The distance between the ends may overflow.
    return library.linspace(from / 4, to / 4, n, options) * 4
  end
  local step = n > 1 and (to + 0.0 - from) / steps or 0.0
  local last = n > 1 and endpoint ~= false and to or from + (n - 1) * step
  if internal.is_complex(like) then
    return spaced(like:real(), from + 0.0, step, last):astype(like.type)
  end
  if common.FLOATS[like.type] then return spaced(like, from + 0.0, step, last) end
  if has_double then
    return spaced(like:astype "double", from + 0.0, step, last):floor():astype(like.type)
  end
  local origin = size >= 2 ^ 24 and tointeger(from // 1) or 0
  local offsets = spaced(like:astype "float", from - origin + 0.0, step, last - origin):floor()
  return (offsets:astype "long" + origin):astype(like.type)
end

---A matrix with ones on its diagonal, `float` by default.
---@param n number the rows
---@param m? number|clcore.ArrayType|clcore.EyeOptions the columns; `n` by default
---@param options? clcore.ArrayType|clcore.EyeOptions
---@return clcore.Array
function A.eye(n, m, options)
  if not math_type(m) and options == nil then
    m, options = nil, m --[[@as any]]
  end
  local k, placement = take_option(options, "k")
  n = internal.count(n, "the size")
  local like = library.zeros({ n, m == nil and n or internal.count(m, "the size") }, placement)
  local rows = common.count_up(like, n, 1)
  if k then rows = rows + internal.integer(k, "k") end
  return rows:eq(common.count_up(like, like.shape[2])):astype(like.type)
end

---An array whose elements are to be set. They are zeros, which take no time until they are needed.
---@param shape clcore.Shape
---@param options? clcore.Placement
---@return clcore.Array
function A.empty(shape, options) return library.zeros(shape, options) end

---@param a clcore.Array
---@param value any
---@param options any
---@return clcore.Array
local function filled_like(a, value, options)
  local placement = { type = a.type, context = a.context }
  if type(options) == "table" then
    internal.options(options, "type context")
    placement.type = rawget(options, "type") or a.type
    placement.context = rawget(options, "context") or a.context
  elseif options ~= nil then
    placement.type = options
  end
  return library.full(a.shape, value, placement)
end

---Zeros with the shape, type and context of `a`.
---@param a clcore.ArrayLike
---@param options? clcore.Placement
---@return clcore.Array
function F.zeros_like(a, options) return filled_like(a, 0, options) end

---Ones with the shape, type and context of `a`.
---@param a clcore.ArrayLike
---@param options? clcore.Placement
---@return clcore.Array
function F.ones_like(a, options) return filled_like(a, 1, options) end

---As `empty`, with the shape, type and context of `a`.
---@param a clcore.ArrayLike
---@param options? clcore.Placement
---@return clcore.Array
function F.empty_like(a, options) return filled_like(a, 0, options) end

---One value, with the shape, type and context of `a`.
---@param a clcore.ArrayLike
---@param value number|boolean|clcore.Complex
---@param options? clcore.Placement
---@return clcore.Array
function F.full_like(a, value, options) return filled_like(a, value, options) end

return F, A
