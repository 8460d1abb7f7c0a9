-- Random arrays from distributions with parameters, and random choices. samplers.lua has the
-- methods. Parameters are copied before the wait that checks them.
local library, internal, use = ...

local common = use "common"
local format, huge, unpack = string.format, math.huge, table.unpack

---@class clcore.ChoiceOptions
---@field p? clcore.Array|number[] The chance of each, with a sum of 1; by default all are equal.
---@field replace? boolean If false, none is chosen twice.

---@class clcore.array
local A = {}

local MOST_COUNT = 1 << 62

---A call of one of the distributions.
---@class (private) clcore.Draw
---@field like clcore.Array Zeros in the shape, the type and the context of the result.
---@field precision clcore.Precision
---@field [integer] any The parameters: arrays and numbers.

---@param shape clcore.Shape
---@param options clcore.Placement?
---@param gives_floats boolean
---@param ... any the parameters
---@return clcore.Draw
local function new_draw(shape, options, gives_floats, ...)
  local draw, placement, real = table.pack(...), {}, "float"
  for i = 1, draw.n do
    if internal.is_array(draw[i]) then
      placement.context = placement.context or draw[i].context
      real = draw[i].type == "double" and "double" or real
    end
  end
  local like = internal.like(shape, options, gives_floats and real or "long")
  if placement.context and not (type(options) == "table" and rawget(options, "context")) then
    like = internal.like(shape, placement, like.type)
  end
  if not string.find(gives_floats and "f" or "iu", common.kind(like)) then
    internal.refuse("needs %s type, got %s", gives_floats and "a float" or "an integer", like.type)
  end
  for i = 1, draw.n do
    local a = type(draw[i]) ~= "number" and internal.operand(draw[i], like, ...)
    if a and internal.is_complex(a) then internal.refuse("needs real numbers, got %s", a.type) end
    if a and internal.is_differentiated(a) then
      internal.refuse "a random draw has no gradient by its parameters: use stop_gradient"
    end
    draw[i] = a and a:broadcast_to(like.shape) and a or draw[i]
  end
  draw.like, draw.precision = like, like.type == "double" and "double" or real
  return draw --[[@as clcore.Draw]]
end

---Raises unless a parameter is in a range. NaN is in none.
---@param value clcore.Array|number
---@param what string
---@param most number
---@param may_be_zero boolean
local function check_range(value, what, most, may_be_zero)
  local ends = { value }
  if type(value) ~= "number" then
    local list = value:astype(value.type == "bool" and "uchar" or value.type):flatten()
    ends = list.count > 0 and library.stack({ list:min(1), list:max(1) }):totable() or {}
  end
  for _, x in ipairs(ends) do
    if not ((x > 0 or x == 0 and may_be_zero) and x <= most) then
      local least = may_be_zero and "from 0 to" or "above 0, and at most"
      internal.refuse(
        "%s must be %s %g, got %s",
        what,
        least,
        most,
        x == x and format("%g", x) or "NaN"
      )
    end
  end
end

---@param draw clcore.Draw
---@param value any an array or a number
---@return any
local function as_real(draw, value)
  return type(value) == "number" and value + 0.0 or value:astype(draw.precision)
end

---@param draw clcore.Draw
---@param name string of its sampler
---@param ... any arrays and numbers
---@return clcore.Array
local function sample(draw, name, ...)
  local like, operands = draw.like, { ... }
  local computed = common.is_whole(like) and "long" or draw.precision
  operands[#operands + 1] = { precision = draw.precision, type = computed }
  local sampler = use("samplers")[name](draw.precision)
  return library.map(sampler, like:astype "bool", unpack(operands)):astype(like.type)
end

---@param draw clcore.Draw
---@return integer the greatest count that the result may hold
local function most_count(draw)
  local range = library.iinfo(draw.like)
  return range.bits == 64 and MOST_COUNT or range.max
end

---Exponential random floats, with mean 1.
---@param shape clcore.Shape
---@param options? clcore.Placement `float` by default
---@return clcore.Array
function A.exponential(shape, options)
  local draw = new_draw(shape, options, true)
  return sample(draw, "exponential")
end

---Random floats from the gamma distribution, with mean and variance `k`. Multiply them for a scale.
---@param shape clcore.Shape
---@param k clcore.Operand
---@param options? clcore.Placement `float` by default, unless `k` is `double`
---@return clcore.Array
function A.gamma(shape, k, options)
  local draw = new_draw(shape, options, true, k)
  check_range(draw[1], "k", library.finfo(draw.precision).max, true)
  return sample(draw, "gamma", as_real(draw, draw[1]))
end

---Random floats from the beta distribution, from 0 to 1 with mean `a / (a + b)`.
---@param shape clcore.Shape
---@param a clcore.Operand
---@param b clcore.Operand
---@param options? clcore.Placement `float` by default, unless a parameter is `double`
---@return clcore.Array
function A.beta(shape, a, b, options)
  local draw = new_draw(shape, options, true, a, b)
  local most, unit = library.finfo(draw.precision).max, 1
  a, b = draw[1], draw[2]
  check_range(a, "a", most, false)
  check_range(b, "b", most, false)
  -- Numbers that floats may not hold give only 0 and 1, and just their ratio counts.
  if type(a) == "number" and type(b) == "number" then unit = math.min(math.max(a, b) * 1e20, 1) end
  return sample(draw, "beta", as_real(draw, a) / unit, as_real(draw, b) / unit)
end

---Random counts from Poisson's distribution.
---@param shape clcore.Shape
---@param mean clcore.Operand
---@param options? clcore.Placement `long` by default
---@return clcore.Array
function A.poisson(shape, mean, options)
  local draw = new_draw(shape, options, false, mean)
  local most = most_count(draw)
  mean = draw[1]
  check_range(mean, "the mean", most - 10 * math.sqrt(most), true)
  if type(mean) == "number" then return sample(draw, "poisson", math.floor(mean), mean % 1.0) end
  local fraction = common.is_whole(mean) and 0.0 or mean - mean:floor()
  return sample(draw, "poisson", mean:astype "long", as_real(draw, fraction))
end

---Random counts of the successes in `n` trials, each with the chance `p`.
---@param shape clcore.Shape
---@param n clcore.Operand
---@param p clcore.Operand
---@param options? clcore.Placement `long` by default
---@return clcore.Array
function A.binomial(shape, n, p, options)
  local draw = new_draw(shape, options, false, n, p)
  n, p = draw[1], draw[2]
  check_range(n, "n", most_count(draw), true)
  check_range(p, "p", 1, true)
  if type(n) ~= "number" and not common.is_whole(n) then
    internal.refuse("n needs integers, got an array of %s", n.type)
  end
  local trials = type(n) == "number" and internal.integer(n, "n") or draw[1]:astype "long"
  if type(p) ~= "number" or draw.precision == "double" then
    return sample(draw, "binomial", trials, as_real(draw, p), 0.0)
  end
  -- Many trials need more digits of p than one float has.
  local high = string.unpack("f", string.pack("f", p))
  return sample(draw, "binomial", trials, high, p - high)
end

---@param given any
---@param near clcore.Array
---@param n integer
---@return clcore.Array
local function read_chances(given, near, n)
  local typed = internal.typed(given, near, "float")
  local p = common.at_least_float(typed)
  if p.ndim ~= 1 or #p ~= n then internal.refuse("p needs a list of %d, got the shape %s", n, p) end
  if internal.is_differentiated(p) then
    internal.refuse "a random choice has no gradient by p: use stop_gradient"
  end
  check_range(p, "p", huge, true)
  local total = p:sum()
  if math.abs(total - 1) > math.sqrt(library.finfo(common.is_whole(typed) and p or typed).eps) then
    internal.refuse("p must have a sum of 1, got %g", total)
  end
  return p
end

---Places from 0, with these chances. The running sums are of integers, so they rise exactly.
---@param like clcore.Array
---@param p clcore.Array
---@return clcore.Array
local function weighted_places(like, p)
  local ends = (p * 2 ^ 62):astype("long"):cumsum()
  local points = library.integers(like.shape, 0, ends[-1] - 1, { context = like.context })
  return internal.ops.search(ends, points, { right = true })
end

---Different places from 0, in the order of drawing them one by one.
---@param like clcore.Array
---@param n integer
---@param p clcore.Array?
---@return clcore.Array
local function distinct_places(like, n, p)
  local count, placement = like.count, { context = like.context }
  local available = p and p:count_nonzero() or n
  if count > available then
    internal.refuse("cannot choose %d of %d without replacing them", count, available)
  end
  if p then
    -- Each arrives after an exponential wait at the rate p, and the first are chosen. The waits are
    -- made as in samplers.lua, but of array functions, so that a few need no kernel.
    local bits = library.integers(n, 0, math.maxinteger, placement) | 1
    local waits = (bits:astype(p.type) / (-bits & math.maxinteger):astype(p.type)):log1p()
    return select(2, (p:log() - waits:log()):topk(count)) - 1
  end
  if count > n // 4 then return library.permutation(n, placement)[{ { 1, count } }] - 1 end
  local places = common.zeros(like, 0)
  while #places < count do
    local more = library.integers(count + count // 4, 0, n - 1, placement)
    local all = library.concatenate { places, more }
    local _, firsts = all:unique { index = true }
    places = internal.gather(all, firsts:sort() - 1)
  end
  return places[{ { 1, count } }]
end

---Random elements of an array, or rows if it has more axes; or for a number, integers from 1 to it.
---@param a integer|clcore.ArrayLike
---@param count clcore.Shape
---@param options? clcore.ChoiceOptions
---@return clcore.Array
function A.choice(a, count, options)
  ---@cast options -?
  local items = type(a) ~= "number" and internal.operand(a, options.p) or nil
  local n = items and items.shape[common.axis_or_last(items, 1)] or internal.count(a, "a")
  local near = items or internal.is_array(options.p) and options.p or nil
  local like = internal.like(count, { context = near and near.context }, "long")
  local p, places = options.p ~= nil and read_chances(options.p, like, n) or nil, like
  if like.count > 0 then
    if n == 0 then internal.refuse "has nothing to choose from" end
    places = options.replace == false and distinct_places(like, n, p):reshape(like.shape)
      or p and weighted_places(like, p)
      or library.integers(like.shape, 0, n - 1, { context = like.context })
  end
  return items and internal.gather(items, places) or places + 1
end

return A
