-- The attention of clcore.nn. Where the scores are few it is array code, and else it is the kernel
-- of array/networks/attention.c, which never stores them.
local A, internal, use = ...

local common, operands = use "common", use "nn/operands"
local ending, span, KEEP = common.ending, common.span, common.KEEP

-- The scores of so few are linear in the length, and would not fill the kernel's tiles.
local FEW_QUERIES = 8
local MOST_HOST_SCORES = 1 << 14

---@class clcore.nn
local nn = {}

---@class clcore.AttentionOptions
---@field causal? boolean The last query sees every key, and each before it sees one fewer.
---@field mask? clcore.ArrayLike Bools for what each query may see, or floats to add to its scores.
---@field scale? number Multiplies the scores; one over the root of the width by default.

---Here `q`, `k` and `v` have the same type, and the same axes before their heads.
---@param q clcore.Array
---@param k clcore.Array
---@param v clcore.Array
---@param options clcore.AttentionOptions with a scale, and a mask of floats if any
---@return clcore.Array
local function by_scores(q, k, v, options)
  local result, mask = q.type, options.mask
  q, k, v = operands.converted(common.widened(result), q, k, v)
  local own, shared, rank = q.shape, k.shape, q.ndim
  local queries, width, keys = own[rank - 1], own[rank], shared[rank - 1]
  -- The queries of the heads that share their keys make one matrix.
  local rows = own[rank - 2] // math.max(shared[rank - 2], 1) * queries
  local is_same = rows == queries
  local function by_keys(a, n) return is_same and a or a:reshape(ending(shared, 2, rows, n)) end
  local function by_heads(a, n) return is_same and a or a:reshape(ending(own, 1, n)) end
  local scores = by_heads(by_keys(q * options.scale, width):matmul(k.mT), keys)
  scores = mask and scores + mask or scores
  if options.causal and queries > 1 then
    local is_seen = common.count_up(q, keys):le(common.count_up(q, queries, 1) + (keys - queries))
    scores = A.where(is_seen, scores, -math.huge)
  end
  local most = scores.count > 0 and A.stop_gradient(scores):max(-1, KEEP)
  local weights = (most and scores - A.where(most:eq(-math.huge), 0, most) or scores):exp()
  local total = weights:sum(-1, KEEP)
  weights = by_keys(weights / A.where(total:eq(0), 1, total), keys)
  return (operands.converted(result, by_heads(weights:matmul(v), v.shape[rank])))
end

---@param a clcore.Array
---@return clcore.Array { heads, length, width }, with those of the whole batch
local function stacked(a)
  local shape = a.shape
  return a:reshape { span(shape, 1, #shape - 2), shape[#shape - 1], shape[#shape] }
end

---@param gives string
---@param inputs any[]
---@param q clcore.Array
---@param options clcore.AttentionOptions
---@return clcore.Array { heads, own, n }, and the kernel's other results
---@return clcore.Array
---@return clcore.Array
local function run(gives, inputs, q, options)
  local mask = options.mask
  if mask then
    local planes = common.count_up(q, span(mask.shape, 1, mask.ndim - 2))
    local owns_queries = gives == "output" or gives == "queries"
    inputs[#inputs + 1] = owns_queries and stacked(mask).mT or stacked(mask)
    inputs[#inputs + 1] = planes:reshape(ending(mask.shape, 2)):broadcast_to(ending(q.shape, 2))
  end
  inputs[#inputs + 1] = {
    gives = gives,
    is_causal = options.causal,
    type = common.widened(q.type),
    scale = options.scale,
  }
  local sums, most, total = internal.ops.attention(table.unpack(inputs))
  return sums.mT, most, total
end

---@param call clcore.Call
---@param g clcore.Array
---@return any ...
local function backward(call, g)
  local q, k, v, options = table.unpack(call, 1, 4)
  if internal.is_differentiated(q, k, v, g) then
    local function plain(a, b, c) return by_scores(a, b, c, options) end
    return select(2, A.vjp(plain, q, k, v))(g)
  end
  local y, most, share = table.unpack(call.results)
  local queries, keys, values = stacked(q), stacked(k), stacked(v)
  g = stacked(g):astype(q.type)
  local delta = (g:astype(share.type) * stacked(y)):sum(-1)
  local function gradient(gives, of, own, other, mixed, ...)
    local sums, shape =
      run(gives, { own.mT, other, mixed, most, share, ... }, q, options), stacked(of).shape
    table.insert(shape, 2, #sums // shape[1])
    sums = shape[2] > 1 and sums:reshape(shape):sum(2) or sums
    return (gives == "values" and sums or sums * options.scale):astype(of.type):reshape(of.shape)
  end
  local wants = call.wants
  return wants[1] and gradient("queries", q, queries, keys, keys, g.mT, values, delta),
    wants[2] and gradient("keys", k, keys, queries, queries, values.mT, g, delta),
    wants[3] and gradient("values", v, keys, queries, g)
end

-- The greatest score and the total stay apart. Their joint logarithm would lose the total beside a
-- score such as -1e9.
local by_tiles = operands.with_rule("attention", function(q, k, v, options)
  local sums, most, total = run("output", { stacked(q).mT, stacked(k), stacked(v) }, q, options)
  total = A.where(total:eq(0), 1, total)
  local y = (sums / total:expand_dims(-1)):astype(q.type)
  return y:reshape(ending(q.shape, 1, v.shape[v.ndim])), most, 1 / total
end, backward)

---@param q clcore.Array
---@param k clcore.Array
---@param v clcore.Array
---@return boolean
local function are_aligned(q, k, v)
  local own, keys, values, rank = q.shape, k.shape, v.shape, q.ndim
  if rank < 3 or #keys ~= rank or #values ~= rank then return false end
  for axis = 1, rank - 1 do
    if keys[axis] ~= values[axis] or axis < rank - 1 and own[axis] ~= keys[axis] then
      return false
    end
  end
  return own[rank] == keys[rank]
end

---Gives them the same axes before their heads.
---@param ... clcore.Array q, k and v
---@return clcore.Array, clcore.Array, clcore.Array
local function aligned(...)
  if are_aligned(...) then return ... end
  local all, ends, batches = { ... }, {}, {}
  for i, a in ipairs(all) do
    local shape = a.shape
    ends[i] = { shape[#shape - 2] or 1, shape[#shape - 1], shape[#shape] }
    batches[i] = { table.unpack(shape, 1, #shape - 3) }
  end
  local q, k, v = table.unpack(ends)
  q[1] = q[1] == 1 and k[1] or q[1]
  local has_heads = k[1] == v[1] and (k[1] == q[1] or k[1] > 0 and q[1] % k[1] == 0)
  if not (q[2] and k[2] and v[2] and has_heads and q[3] == k[3] and k[2] == v[2]) then
    internal.refuse(
      "needs the shapes {..., heads, queries, width}, {..., h, keys, width} and {..., h, keys, n}, "
        .. "where h divides the heads; got %s, %s and %s",
      ...
    )
  end
  local batch = A.broadcast_shapes(table.unpack(batches))
  for i, a in ipairs(all) do
    all[i] = a:broadcast_to(ending(batch, 0, table.unpack(ends[i])))
  end
  return all[1], all[2], all[3]
end

---For each query, the mean of the values, weighted by the softmax of its products with the keys.
---The shapes are `{ ..., heads, length, width }`, and `k` and `v` may have fewer heads. A query
---that may see no key gives zeros.
---@param q clcore.ArrayLike
---@param k clcore.ArrayLike
---@param v clcore.ArrayLike
---@param options? clcore.AttentionOptions
---@return clcore.Array
function nn.attention(q, k, v, options)
  options = options or {}
  local result, has_heads = operands.result_type(q, k, v), math.max(q.ndim, k.ndim, v.ndim) > 2
  local mask = options.mask
  q, k, v = aligned(operands.converted(result, q, k, v))
  local queries, width = table.unpack(q.shape, q.ndim - 1)
  local keys = k.shape[k.ndim - 1]
  if mask then
    local scores = common.zeros(q, ending(q.shape, 1, keys), "bool")
    local shape, fits = {}, mask.ndim <= q.ndim and string.find("bf", common.kind(mask))
    for axis, length in ipairs(scores.shape) do
      shape[axis] = mask.shape[axis - q.ndim + mask.ndim] or 1
      fits = fits and (shape[axis] == 1 or shape[axis] == length)
    end
    if not fits then
      local message = "the mask needs bools or floats that broadcast to %s, got %s of %s"
      internal.refuse(message, scores, mask, mask.type)
    end
    mask = mask.type == "bool" and A.where(mask, 0.0, -math.huge) or mask
    mask = mask:astype(common.widened(result)):reshape(shape)
  end
  local scale = options.scale or (1 / math.sqrt(math.max(width, 1)))
  local has_few = queries <= FEW_QUERIES
    or math.min(q.count, v.count) == 0
    or q.count // width * keys <= MOST_HOST_SCORES and internal.is_for_host(A.stop_gradient(q))
  local attend = (has_few or internal.is_differentiated(mask)) and by_scores or by_tiles
  local y = attend(q, k, v, { mask = mask, causal = options.causal, scale = scale })
  return has_heads and y or y:squeeze(1)
end

return nn
