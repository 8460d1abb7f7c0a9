-- Rearranging the elements of arrays.
local library, internal, use = ...

local common = use "common"
local max = math.max
local pack, unpack = table.pack, table.unpack

---@class clcore.ArrayFunctions
local F = {}

---@class clcore.array
local A = {}
local P = {}

---Reverses the order along some axes, or along all.
---@param a clcore.ArrayLike
---@param axis? clcore.Axes
---@return clcore.Array
function F.flip(a, axis)
  for _, each in ipairs(common.list_axes(a, axis)) do
    a = common.slice(a, each, { -1, 1, -1 })
  end
  return a:copy()
end

---Moves axes to other places. The rest keep their order.
---@param a clcore.ArrayLike
---@param source clcore.Axes
---@param destination clcore.Axes
---@return clcore.Array
function F.moveaxis(a, source, destination)
  local from, to = common.list_axes(a, source), common.list_axes(a, destination)
  if #from ~= #to then internal.refuse "needs as many destinations as sources" end
  local order, is_moved, place = {}, {}, 1
  for i, axis in ipairs(from) do
    order[to[i]], is_moved[axis] = axis, true
  end
  for axis = 1, a.ndim do
    while order[place] do
      place = place + 1
    end
    order[place] = not is_moved[axis] and axis or nil
  end
  return a:transpose(order):copy()
end

---Exchanges two axes.
---@param a clcore.ArrayLike
---@param axis1 clcore.Axis
---@param axis2 clcore.Axis
---@return clcore.Array
function F.swapaxes(a, axis1, axis2)
  local order = common.list_axes(a)
  order[axis1], order[axis2] = axis2, axis1
  return a:transpose(order):copy()
end

---Exchanges the last two axes, as `a.mT` does.
---@param a clcore.ArrayLike
---@return clcore.Array
function F.matrix_transpose(a)
  common.check_matrices(a)
  return a.mT:copy()
end

---@param a any
---@param shift any
---@param axis any
---@return clcore.Array
function P.roll_each(a, shift, axis)
  local shifts = common.numbers(shift, "a shift", internal.integer)
  local axes = axis ~= nil and common.numbers(axis, "an axis", internal.integer) or {}
  if #shifts ~= #axes and #shifts ~= 1 and #axes > 1 or #shifts == 0 then
    internal.refuse("has %d shifts for %d axes", #shifts, #axes)
  end
  for i = 1, max(#shifts, #axes) do
    a = a:roll(shifts[i] or shifts[1], axes[i] or axes[1])
  end
  return a
end

---Repeats each run of elements from `axis` on, so that axis `grown` is `times` as long.
---@param a clcore.Array
---@param axis integer
---@param grown integer
---@param times integer
---@return clcore.Array
local function repeat_runs(a, axis, grown, times)
  if times == 1 then return a:copy() end
  local shape = a.shape
  local outer, inner = common.span(shape, 1, axis - 1), common.span(shape, axis)
  local repeated = a:reshape({ outer, 1, inner }):broadcast_to { outer, times, inner }
  shape[grown] = shape[grown] * times
  return repeated:reshape(shape)
end

---Repeats the whole array, so many times along each of its last axes.
---@param a clcore.ArrayLike
---@param repetitions clcore.Shape
---@return clcore.Array
function F.tile(a, repetitions)
  local times = common.numbers(repetitions, "a number of repetitions", internal.count)
  while a.ndim < #times do
    a = a:expand_dims(1)
  end
  for i, count in ipairs(times) do
    local axis = a.ndim - #times + i
    a = repeat_runs(a, axis, axis, count)
  end
  return a
end

---Repeats each element, of the flattened array or along an axis. `repeat` is a keyword of Lua's.
---@param a clcore.ArrayLike
---@param repeats integer|integer[]|clcore.Array one count, or one for each element
---@param axis? clcore.Axis
---@return clcore.Array
function F.repeat_(a, repeats, axis)
  if not axis then
    a, axis = a:flatten(), 1
  end
  if type(repeats) == "number" then
    return repeat_runs(a, axis + 1, axis, internal.count(repeats, "the repeats"))
  end
  local counts, length = internal.typed(repeats, a, "long"), a.shape[axis]
  if
    common.kind(counts) == "f"
    or counts.ndim > 1
    or counts.count ~= 1 and counts.count ~= length
  then
    internal.refuse("needs one whole count or %d, got %s of shape %s", length, counts.type, counts)
  end
  counts = counts:astype("long"):broadcast_to(length)
  if counts:lt(0):any() then internal.refuse "a count is negative" end
  local ends = counts:cumsum()
  return common.gather(a, ends:searchsorted(common.count_up(a, ends[-1] or 0), "right") - 1, axis)
end

---@param count integer
local function check_result_count(count)
  if count > 100000 then internal.refuse("cannot give %d arrays at once", count) end
end

---The arrays along an axis, the first by default.
---@param a clcore.ArrayLike
---@param axis? clcore.Axis
---@return clcore.Array ...
function F.unstack(a, axis)
  local along, parts = common.axis_or_last(a, axis or 1), {}
  local count = a.shape[along]
  check_result_count(count)
  for i = 1, count do
    parts[i] = common.slice(a, along, i)
  end
  return unpack(parts)
end

---Cuts an array along an axis, the first by default: into so many equal parts, or before each of a
---list of indices.
---@param a clcore.ArrayLike
---@param sections any a count; or the indices, as a list or an array
---@param axis? clcore.Axis
---@return clcore.Array ...
function F.split(a, sections, axis)
  local along, parts = common.axis_or_last(a, axis or 1), {}
  local length, given =
    a.shape[along], internal.is_array(sections) and sections:totable() or sections
  local starts = type(given) == "table" and common.numbers(given, "an index", internal.integer)
  local count = starts and #starts + 1 or internal.count(given, "the number of parts")
  if not starts and (count == 0 or length % count ~= 0) then
    internal.refuse("cannot cut a length of %d into %d equal parts", length, count)
  end
  check_result_count(count)
  local first = 1
  for i = 1, count do
    local after = starts and (starts[i] or length + 1) or first + length // count
    if after == 0 then internal.refuse "indices start at 1, got 0" end
    after = after < 0 and max(length + 1 + after, 1) or after
    parts[i], first =
      common.slice(a, along, after > first and { first, after - 1 } or { 1, 0 }), after
  end
  return unpack(parts)
end

---Each run of neighbours along some axes, or along all. Those axes then say where a window starts,
---and new last ones run through it. It is lazy, so a sum over the windows never stores them.
---@param a clcore.ArrayLike
---@param window_shape clcore.Shape a length for each of the axes
---@param axis? clcore.Lengths
---@return clcore.Array
function F.sliding_window_view(a, window_shape, axis)
  local lengths = common.numbers(window_shape, "a window's length", internal.count)
  local function check_axis(each) return internal.axis(each, a.ndim) end
  local axes = axis ~= nil and common.numbers(axis, "the axes", check_axis) or common.list_axes(a)
  if #lengths ~= #axes then internal.refuse("has %d lengths for %d axes", #lengths, #axes) end
  local shape, indices = a.shape, {}
  local rank = #shape + #axes
  for i, along in ipairs(axes) do
    if lengths[i] > shape[along] then
      internal.refuse("a window of %d does not fit axis %d of the shape %s", lengths[i], along, a)
    end
    shape[along] = shape[along] - lengths[i] + 1
  end
  for along, starts in ipairs(shape) do
    indices[along] = common.count_up(a, starts, rank - along)
  end
  for i, along in ipairs(axes) do
    indices[along] = indices[along] + common.count_up(a, lengths[i], #axes - i)
  end
  return a.ndim == 0 and a or internal.gather(a, unpack(common.broadcast_indices(indices)))
end

---Picks by indices, of the flattened array or along an axis.
---@param a clcore.ArrayLike
---@param indices integer|any[]|clcore.Array
---@param axis? clcore.Axis
---@return clcore.Array
function F.take(a, indices, axis)
  local picks = internal.typed(indices, a, "long")
  if picks.type == "bool" then internal.refuse "needs indices, got a mask: use a[mask]" end
  return (axis and a or a:flatten())[common.key_at(axis or 1, picks)]:copy()
end

---Picks along an axis, the last by default, with other indices in each row, as `argsort` gives
---them.
---@param a clcore.ArrayLike
---@param indices clcore.ArrayLike
---@param axis? clcore.Axis
---@return clcore.Array
function F.take_along_axis(a, indices, axis)
  if indices.ndim ~= a.ndim or indices.type == "bool" then
    local message = "needs integers with as many axes as the shape %s, got %s of shape %s"
    internal.refuse(message, a, indices.type, indices)
  end
  local indexing, along = use "indexing", common.axis_or_last(a, axis)
  indexing.check_array_key(indices, a, along)
  return common.gather_along(a, indexing.resolve(indices, a, along), along)
end

---How far each element of a matrix is above the main diagonal.
---@param a clcore.Array
---@return clcore.Array
local function diagonal_numbers(a)
  local rows, columns = common.check_matrices(a)
  return common.count_up(a, columns) - common.count_up(a, rows, 1)
end

---Each matrix with zeros above its diagonal, or above the one `k` higher.
---@param a clcore.ArrayLike
---@param k? integer
---@return clcore.Array
function F.tril(a, k)
  local is_kept = diagonal_numbers(a):le(k or 0)
  return library.where(is_kept, a, common.zeros(a, {}))
end

---Each matrix with zeros below its diagonal, or below the one `k` higher.
---@param a clcore.ArrayLike
---@param k? integer
---@return clcore.Array
function F.triu(a, k)
  local is_kept = diagonal_numbers(a):ge(k or 0)
  return library.where(is_kept, a, common.zeros(a, {}))
end

---The shape that all of these broadcast to.
---@param ... clcore.Shape
---@return integer[]
function A.broadcast_shapes(...)
  local shapes, all = pack(...), library.zeros({}, "bool")
  for i = 1, shapes.n do
    all = all | internal.like(shapes[i], nil, "bool")
  end
  return all.shape
end

---The arrays, read-only, in the shape that they broadcast to.
---@param ... clcore.Operand
---@return clcore.Array ...
function F.broadcast_arrays(...)
  local arrays, all = common.all_as_arrays(pack(...)), nil
  for _, a in ipairs(arrays) do
    all = common.zeros(a, a.shape, "bool") | (all or false)
  end
  for i, a in ipairs(arrays) do
    arrays[i] = a:broadcast_to(all.shape)
  end
  return unpack(arrays)
end

---The coordinates of a grid, from those along each axis. The first runs along the rows, unless a
---last table says `indexing = "ij"`.
---@param ... clcore.Operand|{ indexing: "xy"|"ij" }
---@return clcore.Array ...
function F.meshgrid(...)
  local given, indexing = pack(...), nil
  if type(given[given.n]) == "table" and rawlen(given[given.n]) == 0 then
    internal.options(given[given.n], "indexing")
    indexing, given.n = rawget(given[given.n], "indexing"), given.n - 1
  end
  local swaps = common.choice(indexing, "indexing", "xy ij") == "xy" and given.n > 1
  local arrays, shape = common.all_as_arrays(given), {}
  for i, a in ipairs(arrays) do
    local axis, own = swaps and i <= 2 and 3 - i or i, { a.count }
    for after = 2, #arrays - axis + 1 do
      own[after] = 1
    end
    shape[axis], arrays[i] = a.count, a:reshape(own)
  end
  for i, a in ipairs(arrays) do
    arrays[i] = a:broadcast_to(shape):copy()
  end
  return unpack(arrays)
end

return F, A, P
