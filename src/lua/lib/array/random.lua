-- Random arrays. Each Lua state has one generator: a seed, and a count of the arrays since then.
local _, internal, use = ...

local common = use "common"
local ult = math.ult

---@class clcore.array
local A = {}
local M = {}

-- Like math.random, it starts from a seed of its own.
local current_seed, draws = nil, 0

---@param like clcore.Array
---@param distribution "uniform"|"normal"|"integers"
---@param low integer?
---@param high integer?
---@return clcore.Array
local function draw(like, distribution, low, high)
  current_seed = current_seed or internal.entropy()
  draws = draws + 1
  local attributes =
    { distribution = distribution, seed = current_seed, draw = draws - 1, low = low, high = high }
  return internal.ops.random(like, attributes)
end

---The key of the streams of math.random in one call of a compiled function.
---@return integer
function M.draw_key()
  current_seed = current_seed or internal.entropy()
  draws = draws + 1
  local bits = (current_seed ~ current_seed >> 32) * 0x9e3779b97f4a7c15 + draws
  bits = (bits ~ bits >> 30) * 0xbf58476d1ce4e5b9
  bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
  return bits ~ bits >> 31
end

---Gives the generator's state, and replaces it if one is given.
---@param state integer[]?
---@return integer[]
function M.exchange_state(state)
  local old = { current_seed or internal.entropy(), draws }
  current_seed, draws = table.unpack(state or old)
  return old
end

---@param shape clcore.Shape
---@param options clcore.Placement?
---@return clcore.Array
local function floats_like(shape, options)
  local like = internal.like(shape, options, "float")
  if common.FLOATS[like.type] then return like end
  return internal.refuse("needs a float type, got %s (see integers)", like.type)
end

---Uniform random floats from 0 up to, but not including, 1. A seed gives the same on every device.
---@param shape clcore.Shape
---@param options? clcore.Placement `float` by default
---@return clcore.Array
function A.random(shape, options) return draw(floats_like(shape, options), "uniform") end

---Normal random floats, with mean 0 and variance 1.
---@param shape clcore.Shape
---@param options? clcore.Placement `float` by default
---@return clcore.Array
function A.normal(shape, options) return draw(floats_like(shape, options), "normal") end

---Uniform random integers from `low` to `high`, both included.
---@param shape clcore.Shape
---@param low integer|boolean
---@param high integer|boolean
---@param options? clcore.Placement `long` by default
---@return clcore.Array
function A.integers(shape, low, high, options)
  local like = internal.like(shape, options, "long")
  if like.type == "bool" or common.FLOATS[like.type] then
    internal.refuse("needs an integer type, got %s", like.type)
  end
  local least, most =
    internal.element(low, like.type, "low"), internal.element(high, like.type, "high")
  if like.type == "ulong" and ult(most, least) or like.type ~= "ulong" and least > most then
    internal.refuse("low is %d, above high, %d", least, most)
  end
  return draw(like, "integers", least, most)
end

---The numbers from 1 to `n`, shuffled.
---@param n number
---@param options? clcore.Placement `long` by default
---@return clcore.Array
function A.permutation(n, options)
  local like = internal.like(internal.count(n, "n"), options, "long")
  if n > 0 then internal.element(n, like.type, "n") end
  return draw(like:astype "long", "integers", math.mininteger, math.maxinteger)
    :argsort()
    :astype(like.type)
end

---Makes the random arrays that follow in this Lua state the same on every run.
---@param seed integer|boolean
function A.seed(seed)
  current_seed, draws = internal.element(seed, "long", "the seed"), 0
end

return A, M
