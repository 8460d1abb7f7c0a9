-- Indexing with arrays of indices and with masks, by NumPy's rules. The index arrays, and plain
-- indices beside them, broadcast to one shape. Its axes take the place of theirs if those are
-- neighbours, and else come first.
--
-- Counting a mask and checking indices wait, and other tasks may change arrays meanwhile. So each
-- array that is used after a wait is first copied, which costs nothing.
local A, internal, use = ...

local common = use "common"
local span = common.span
local move, unpack = table.move, table.unpack

---@class clcore.ArrayFunctions
local F = {}
local P, M = {}, {}

local MOST_AXES, WHOLE = internal.MAX_RANK, common.WHOLE
local ops = internal.ops

local MOST_READ_COUNTS = 4096
local RUNNING_SUM = { type = "ulong", code = "a+b", identity = 0, axis = 1, is_sum = true }

---Counts a mask, which only the caller has, unless its value has been counted before.
---@param mask clcore.Array
local function count_picks(mask)
  if internal.tally(mask) then return end
  local counts = ops.count_picks(mask):eval()
  -- Reading one brings a few back whole. The host then sums them, which spares a launch.
  if counts.count <= MOST_READ_COUNTS then local _ = counts[1] end
  local sums = ops.scan(counts, RUNNING_SUM)
  internal.tally(mask, sums[-1] or 0, sums)
end

---The row-major positions, from 1, at which a mask is true.
---@param mask clcore.Array
---@return clcore.Array
local function pick(mask)
  mask = mask:copy()
  count_picks(mask)
  return ops.pick(mask, internal.sums(mask), nil, { count = internal.tally(mask) })
end

---For a mask of the array's own shape.
---@param a any
---@param mask any
---@return clcore.Array
function P.count_and_index(a, mask)
  a, mask = a:copy(), mask:copy()
  count_picks(mask)
  if not internal.is_differentiated(a) then return a[mask] end
  return internal.read_only(
    ops.pick(mask, internal.sums(mask), a, { count = internal.tally(mask) })
  )
end

---Raises for an index outside its axis. Gives them as longs from 0.
---@param indices clcore.Array
---@param a clcore.Array
---@param axis integer
---@return clcore.Array
function M.resolve(indices, a, axis)
  local length, bound = a.shape[axis], internal.bound(indices)
  -- What is found is kept with the value, for a loop that indexes with the same array again.
  if bound and bound <= length or not (indices:lt(1) | indices:gt(length)):any() then
    internal.bound(indices, math.min(bound or length, length))
    return indices:astype "long" - 1
  end
  local is_signed = not indices.type:find "^u"
  local outside = indices:eq(0) | indices:gt(length)
  if is_signed then outside = outside | indices:lt(-length) end
  if outside:any() then
    local index = indices:flatten()[outside:argmax()]
    local text = internal.integer_text(index, is_signed)
    local hint = index == 0 and " (indices start at 1)" or ""
    internal.refuse("index %s is outside axis %d of an array of shape %s%s", text, axis, a, hint)
  end
  local long = indices:astype "long"
  return A.where(long:lt(0), long + length, long - 1)
end

---@class (private) clcore.Key
---@field array clcore.Array
---@field axis integer The first that it applies to.
---@field last integer And the last.
---@field place integer Of its axis, once plain keys are applied and a mask's axes are one.

---@class (private) clcore.Selection
---@field keys clcore.Key[] Those that are arrays.
---@field plain table? The others, for the same axes.
---@field ahead integer How many other axes come before those of the indices.

---@param item clcore.Array
---@param a clcore.Array
---@param axis integer
---@return integer axes
function M.check_array_key(item, a, axis)
  if common.FLOATS[item.type] then
    internal.refuse("an index array needs integers or bools, got an array of %s", item.type)
  end
  if item.type ~= "bool" then return 1 end
  local shape = a.shape
  for i, length in ipairs(item.shape) do
    if length ~= shape[axis + i - 1] then
      local message = "a mask of shape %s does not match an array of shape %s from axis %d on"
      internal.refuse(message, item, a, axis)
    end
  end
  return item.ndim
end

---@param a clcore.Array
---@param key any
---@return clcore.Selection
local function read_key(a, key)
  local items = type(key) == "table" and key or { key }
  local keys, plain, has_plain = {}, {}, false
  local axis, place, runs, ahead, in_run = 1, 1, 0, 0, false
  for i = 1, internal.list(items, "the index") do
    local item = rawget(items, i)
    local is_array, is_range = internal.is_array(item), type(item) == "table"
    local axes = is_array and M.check_array_key(item, a, axis) or 1
    if axis + axes - 1 > a.ndim or i > MOST_AXES then
      internal.refuse("too many indices for an array of shape %s", a)
    end
    if is_array then
      keys[#keys + 1] =
        { array = internal.operand(item, a), axis = axis, last = axis + axes - 1, place = place }
    end
    for covered = axis, axis + axes - 1 do
      plain[covered] = is_array and WHOLE or item
    end
    if not is_range and not in_run then
      runs, ahead = runs + 1, place - 1
    end
    in_run, has_plain = not is_range, has_plain or not is_array
    axis, place = axis + axes, (is_array or is_range) and place + 1 or place
  end
  return { keys = keys, plain = has_plain and plain or nil, ahead = runs == 1 and ahead or 0 }
end

---Applies the plain keys, and brings the axes of the others to the front, one for each.
---@param source clcore.Array
---@param selection clcore.Selection
---@return clcore.Array
local function arrange(source, selection)
  local view = selection.plain and internal.slice(source, selection.plain) or source
  local given, shape, axes, rest, axis = view.shape, {}, {}, {}, 1
  while axis <= #given or #axes < #selection.keys do
    local key = selection.keys[#axes + 1]
    local is_indexed = key and key.place == #shape + 1
    local count = is_indexed and key.last - key.axis + 1 or 1
    local list = is_indexed and axes or rest
    shape[#shape + 1], axis = span(given, axis, axis + count - 1), axis + count
    list[#list + 1] = #shape
  end
  return view:reshape(shape):transpose(move(rest, 1, #rest, #axes + 1, axes))
end

---Each key as longs from 0, all of one shape.
---@param a clcore.Array
---@param selection clcore.Selection
---@return clcore.Array[]
local function find_indices(a, selection)
  local all = {}
  for i, key in ipairs(selection.keys) do
    all[i] = key.array.type == "bool" and pick(key.array) - 1 or M.resolve(key.array, a, key.axis)
  end
  return common.broadcast_indices(all)
end

---For `transpose`: the axes of a selection with those of the indices first, in the script's order.
---@param rank integer
---@param indexed integer
---@param ahead integer
---@return integer[]
local function seen_order(rank, indexed, ahead)
  local axes = {}
  for axis = 1, rank do
    axes[axis] = axis <= ahead and indexed + axis
      or axis <= ahead + indexed and axis - ahead
      or axis
  end
  return axes
end

---@param selection clcore.Selection
---@return clcore.Array?
local function only_mask(selection)
  local first = selection.keys[1].array
  return #selection.keys == 1 and not selection.plain and first.type == "bool" and first or nil
end

---@param a any
---@param key any
---@return clcore.Array
function P.index(a, key)
  local selection = read_key(a, key)
  local mask = only_mask(selection)
  if mask and mask.ndim == a.ndim and a.ndim > 0 then return a[mask] end
  local source = arrange(a, selection)
  local indices = find_indices(a, selection)
  local dense = internal.gather(source, unpack(indices))
  return dense:transpose(seen_order(dense.ndim, indices[1].ndim, selection.ahead))
end

---What primitives/scatter.c takes.
---@param a clcore.Array
---@param selection clcore.Selection
---@param value clcore.Operand
---@return clcore.Array values, clcore.Array places, clcore.Array? columns
local function scatter_arguments(a, selection, value)
  local positions = arrange(internal.positions(a), selection)
  local indices = find_indices(a, selection)
  local dense = internal.gather(positions, unpack(indices))
  local seen, back = seen_order(dense.ndim, indices[1].ndim, selection.ahead), {}
  for axis, from in ipairs(seen) do
    back[from] = axis
  end
  local values = internal.fit(value, a, dense:transpose(seen).shape):transpose(back)

  local shape, places, firsts = a.shape, nil, {}
  for i, key in ipairs(selection.keys) do
    local stride = span(shape, key.last + 1)
    local step = stride == 1 and indices[i] or indices[i] * stride
    places, firsts[i] = places and places + step or step, 1
  end
  local has_columns = selection.plain and values.count > 0
  return values, places:flatten(), has_columns and internal.slice(positions, firsts) or nil
end

---@param attributes table
---@param a clcore.Array
---@param values clcore.Array
---@param places clcore.Array
---@param columns clcore.Array?
local function scatter(attributes, a, values, places, columns)
  if values.count > 0 then ops.scatter(a, values, places, columns, attributes) end
end

---@param value any
---@param a clcore.Array
---@return clcore.Operand
local function as_assigned(value, a)
  if type(value) == "number" then return value end
  return internal.typed(value, a, a.type)
end

---Where every pick gets the same value, nothing need be counted, and the write fuses.
---@param a clcore.Array
---@param mask clcore.Array
---@param value clcore.Operand
local function assign_where(a, mask, value)
  local shape, padded = a.shape, mask.shape
  local rest = move(shape, #padded + 1, #shape, 1, {})
  for axis = #padded + 1, #shape do
    padded[axis] = 1
  end
  a[WHOLE] = A.where(mask:reshape(padded), internal.fit(value, a, rest), a)
end

---@param a any
---@param key any
---@param value any
function P.assign(a, key, value)
  local selection = read_key(a, key)
  local mask = only_mask(selection)
  internal.writable(a)
  value = as_assigned(value, a)
  if not mask then return scatter({}, a, scatter_arguments(a, selection, value)) end
  if mask.ndim + (type(value) == "number" and 0 or value.ndim) <= a.ndim then
    return assign_where(a, mask, value)
  end
  scatter({ is_distinct = true }, a, scatter_arguments(a, selection, value))
end

---@param how "sum"|"min"|"max"
---@param a clcore.Array
---@param indices any
---@param values clcore.Operand
---@return clcore.Array
local function combine_at(how, a, indices, values)
  if how ~= "sum" then use("exact").check_sign(a, values) end
  local has_array = false
  for i = 1, type(indices) == "table" and MOST_AXES or 0 do
    has_array = has_array or internal.is_array(rawget(indices --[[@as table]], i))
  end
  local selection = read_key(a, has_array and indices or internal.typed(indices, a, "long"))
  internal.writable(a)
  local dense, places, columns = scatter_arguments(a, selection, as_assigned(values, a))
  if common.widened(a.type) == a.type then
    scatter({ combine = how }, a, dense, places, columns)
    return a
  end
  local floats = a:astype "float"
  scatter({ combine = how }, floats, dense:astype "float", places, columns)
  a[WHOLE] = floats
  return a
end

---Adds `values` to the elements that `indices` picks, once for each time that an index occurs.
---@param a clcore.Array
---@param indices clcore.Array|table|integer along the first axis, or any key with an array in it
---@param values clcore.Operand
---@return clcore.Array a
function F.add_at(a, indices, values)
  local real, imaginary = internal.parts(a)
  if not real then return combine_at("sum", a, indices, values) end
  internal.writable(a)
  local added = common.constant(a, values)
  combine_at("sum", real, indices, added:real())
  combine_at("sum", imaginary, indices, added:imag())
  return a
end

---Lowers each element that `indices` picks to the least of it and its `values`.
---@param a clcore.Array
---@param indices clcore.Array|table|integer along the first axis, or any key with an array in it
---@param values clcore.Operand
---@return clcore.Array a
function F.min_at(a, indices, values) return combine_at("min", a, indices, values) end

---Raises each element that `indices` picks to the greatest of it and its `values`.
---@param a clcore.Array
---@param indices clcore.Array|table|integer along the first axis, or any key with an array in it
---@param values clcore.Operand
---@return clcore.Array a
function F.max_at(a, indices, values) return combine_at("max", a, indices, values) end

---The indices, from 1, of the elements that are not zero: one list for each axis.
---@param a clcore.Array
---@return clcore.Array ...
function F.nonzero(a)
  local shape, lists, rank = a.shape, {}, common.axis_or_last(a)
  local positions = pick(a:astype "bool")
  if rank == 1 then return positions end
  for axis, length in ipairs(shape) do
    lists[axis] = (positions - 1) // span(shape, axis + 1) % length + 1
    internal.bound(lists[axis], length)
  end
  return unpack(lists)
end

return F, P, M
