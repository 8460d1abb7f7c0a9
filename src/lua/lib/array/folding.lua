-- Reductions and scans by a function in Lua.
--
-- A simple function of one array goes into the usual kernels. Any other, and any that is
-- differentiated, is mapped over neighbouring pairs, level by level, which keeps their order.
local A, internal, use = ...

local common, functions = use "common", use "functions"
local move, unpack = table.move, table.unpack

local P, M = {}, {}

---@class (private) clcore.Fold
---@field fn function
---@field arrays clcore.Array[] In the types that the function gives.
---@field identities any[]
---@field options table For functions.map.
---@field code userdata? If it is simple.

---@param fold clcore.Fold
---@param left clcore.Array[]
---@param right clcore.Array[]
---@return clcore.Array[]
local function combine(fold, left, right)
  local results =
    { functions.map(fold.fn, move(right, 1, #right, #left + 1, { unpack(left) }), fold.options) }
  if #results == #left then return results end
  return internal.refuse(
    "the function must give %d result%s, got %d",
    #left,
    #left > 1 and "s" or "",
    #results
  )
end

---@param arrays clcore.Array[]
---@param fn fun(a: clcore.Array, i: integer): clcore.Array
---@return clcore.Array[]
local function each(arrays, fn)
  local results = {}
  for i, a in ipairs(arrays) do
    results[i] = fn(a, i)
  end
  return results
end

---@param given any an array, or a list of them
---@param fn function
---@param identity any
---@param precision any
---@return clcore.Fold
local function read_fold(given, fn, identity, precision)
  local fold = {
    fn = fn,
    arrays = { given },
    identities = { identity },
    options = { real = functions.real(precision), types = {} },
  }
  if type(given) == "table" then
    local count = internal.list(given, "the arrays")
    if count == 0 or type(identity) ~= "table" or rawlen(identity) ~= count then
      internal.refuse("needs a list of arrays, and a list with an identity for each")
    end
    for i = 1, count do
      fold.arrays[i], fold.identities[i] = rawget(given, i), rawget(identity, i)
    end
  end
  local shape = {}
  for _, a in ipairs(fold.arrays) do
    internal.array(a)
    shape = internal.broadcast(shape, a)
  end
  -- An integer that becomes a float may make another one so.
  local samples = each(fold.arrays, function(a) return common.zeros(a, {}) end)
  for _ = 0, #samples do
    local results = combine(fold, samples, samples)
    samples = each(samples, function(a, i)
      local is_kept = common.FLOATS[a.type] and common.is_whole(results[i])
        or a.type == "ulong" and results[i].type == "long"
      return is_kept and a:astype(common.widened(a.type)) or results[i]
    end)
  end
  fold.arrays = each(fold.arrays, function(a, i)
    fold.options.types[i] = samples[i].type
    internal.element(fold.identities[i], samples[i].type, "the identity")
    return a:astype(samples[i].type):broadcast_to(shape)
  end)
  local is_simple = not fold.arrays[2] and not internal.is_differentiated(fold.arrays[1])
  fold.code = is_simple and functions.pair_code(fn, fold.arrays[1], fold.options.real) or nil
  return fold
end

---A column of identities for each matrix.
---@param fold clcore.Fold
---@param rows clcore.Array[]
---@return clcore.Array[]
local function identities(fold, rows)
  return each(
    rows,
    function(a, i)
      return A.full({ #a, 1 }, fold.identities[i], { type = a.type, context = a.context })
    end
  )
end

---The first of each pair in the rows of some matrices, and each pair combined.
---@param fold clcore.Fold
---@param rows clcore.Array[]
---@return clcore.Array[], clcore.Array[]
local function pair_up(fold, rows)
  local length, padding = rows[1].shape[2], identities(fold, rows)
  local even = length % 2 == 0 and rows
    or each(rows, function(a, i) return A.concatenate({ a, padding[i] }, 2) end)
  local firsts = each(even, function(a) return common.slice(a, 2, { 1, length, 2 }) end)
  local seconds = each(
    even,
    function(a) return common.slice(a, 2, { 2, length + length % 2, 2 }) end
  )
  return firsts, { A.eval(unpack(combine(fold, firsts, seconds))) }
end

---@param given any
---@param fn function
---@param identity any
---@param axes any
---@param options any
---@return any ...
function P.reduce_function(given, fn, identity, axes, options)
  if type(axes) == "table" and rawlen(axes) == 0 and options == nil then
    axes, options = nil, axes
  end
  if options ~= nil then internal.options(options, "axis keepdims timeout precision") end
  local function option(name) return options and rawget(options, name) end
  if axes ~= nil and option "axis" ~= nil then internal.refuse "the axis is given twice" end
  local fold, rest =
    read_fold(given, fn, identity, option "precision"),
    { keepdims = option "keepdims", timeout = option "timeout" }
  axes = axes or option "axis"
  if fold.code then
    return internal.reduce(fold.arrays[1], fold.code, fold.identities[1], axes, rest)
  end

  axes = axes and internal.axes(axes, fold.arrays[1].ndim)
  local _, kept = common.rows(fold.arrays[1], axes)
  local rows = each(fold.arrays, function(a) return (common.rows(a, axes)) end)
  rows = rows[1].shape[2] == 0 and identities(fold, rows) or rows
  while rows[1].shape[2] > 1 do
    _, rows = pair_up(fold, rows)
  end
  local results = {}
  for i, a in ipairs(rows) do
    results[i] = common.deliver(a:reshape(kept):copy(), axes, rest)
    if results[i] == nil then return nil, "timeout" end
  end
  return unpack(results)
end

---@param fold clcore.Fold
---@param rows clcore.Array[]
---@return clcore.Array[]
local function scan_rows(fold, rows)
  local height, length = unpack(rows[1].shape)
  if length < 2 then return rows end
  local firsts, pairs = pair_up(fold, rows)
  local totals, padding = scan_rows(fold, pairs), identities(fold, rows)
  local before = each(
    totals,
    function(a, i) return common.slice(A.concatenate({ padding[i], a }, 2), 2, { 1, -2 }) end
  )
  return {
    A.eval(
      unpack(
        each(
          combine(fold, before, firsts),
          function(a, i)
            return common.slice(
              A.stack({ a, totals[i] }, 3):reshape { height, length + length % 2 },
              2,
              { 1, length }
            )
          end
        )
      )
    ),
  }
end

---@param given any
---@param fn function
---@param identity any
---@param axis any
---@param precision any
---@return clcore.Array ...
function M.scan(given, fn, identity, axis, precision)
  local fold = read_fold(given, fn, identity, precision)
  local arrays = axis and fold.arrays or each(fold.arrays, function(a) return a:flatten() end)
  axis = internal.axis(axis or 1, arrays[1].ndim)
  if fold.code then
    return internal.ops.scan(
      arrays[1],
      { type = arrays[1].type, code = fold.code, identity = fold.identities[1], axis = axis }
    )
  end
  local shape = arrays[1]:moveaxis(axis, -1).shape
  local rows = scan_rows(fold, each(arrays, function(a) return (common.rows(a, axis)) end))
  return unpack(each(rows, function(a) return a:reshape(shape):moveaxis(-1, axis):copy() end))
end

return P, M
