-- Connected components, by union-find over the runs of elements along the last axis. Every
-- element joins its run to those that it touches, all at once, so the number of passes does not
-- depend on the components' shapes.
--
-- A run's parent is never later than the run, and only ever decreases. So a component's root is its
-- first run, whatever the order of the work-items, and a stale parent is still in the component.
local A, internal, use = ...

local common, filters = use "common", use "science/ndimage_filters"
local device = require "clcore.device"
local add_at, min_at = device.add_at, device.min_at

---@class clcore.ndimage
local ndimage = {}

local MOST_ELEMENTS, MOST_COUNTED_WIDE, CPU_SPAN = (1 << 31) - 1, 1 << 17, 64

---Other work-items may be changing it, so it is read atomically.
---@param parents integer[]
---@param run integer
---@return integer
local function parent_of(parents, run) return add_at(parents, run, 0) end

---Halves the path on its way, so that long chains do not last.
---@param parents integer[]
---@param run integer
---@return integer
local function find_root(parents, run)
  local parent = parent_of(parents, run)
  while parent ~= run do
    local grandparent = parent_of(parents, parent)
    if grandparent == parent then return parent end
    min_at(parents, run, grandparent)
    run, parent = grandparent, parent_of(parents, grandparent)
  end
  return run
end

---@param parents integer[]
---@param a integer
---@param b integer
local function join(parents, a, b)
  while true do
    a, b = find_root(parents, a), find_root(parents, b)
    if a == b then return end
    local earlier, later = math.min(a, b), math.max(a, b)
    local replaced = min_at(parents, later, earlier)
    if replaced == later then return end
    -- Another work-item gave it a parent first, which must be joined too.
    a, b = earlier, replaced
  end
end

---A kernel: joins the runs of `span` elements to those of the elements `distance` before them.
---@param item integer
---@param runs integer[] 0 in the background
---@param distance integer
---@param span integer
---@param parents integer[]
local function join_neighbours(item, runs, distance, span, parents)
  local first, last_run, last_other = distance + (item - 1) * span + 1, 0, 0
  if item > 1 then
    last_run, last_other = runs[first - 1], runs[first - 1 - distance]
  end
  for i = first, math.min(first + span - 1, #runs) do
    local run, other = runs[i], runs[i - distance]
    -- Two runs are joined only where they begin to touch.
    local is_new = run ~= last_run or other ~= last_other
    if is_new and run ~= 0 and other ~= 0 then join(parents, run, other) end
    last_run, last_other = run, other
  end
end

---A kernel.
---@param run integer
---@param parents integer[]
local function point_to_root(run, parents) min_at(parents, run, find_root(parents, run)) end

---Which elements of a box of 3 along each axis touch the middle one.
---@param rank integer
---@param structure clcore.Array?
---@return boolean[] flattened
local function read_structure(rank, structure)
  local count, touches = math.tointeger(3 ^ rank), {}
  if structure then
    if table.concat(structure.shape, " ") ~= string.rep("3", rank, " ") then
      internal.refuse("the structure must have %d axes of length 3, got %s", rank, structure)
    end
    touches = structure:ne(0):flatten():totable()
  end
  for place = 1, count do
    local distance = math.abs(place - (count + 1) // 2)
    if not structure then touches[place] = distance > 0 and count % distance == 0 end
  end
  for place = 1, count do
    if touches[place] ~= touches[count + 1 - place] then
      internal.refuse "the structure must be symmetric about its middle"
    end
  end
  return touches
end

---How far back the neighbours that come before an element are, in a flattened array.
---@param touches boolean[]
---@param shape integer[]
---@return integer[]
local function distances_back(touches, shape)
  local box, middle, distances = {}, 0, {}
  for axis = 1, #shape do
    box[axis], middle = 3, middle + common.span(shape, axis + 1)
  end
  -- The one just before is left to the runs.
  local before = table.move(touches, 1, #touches // 2 - 1, 1, {})
  for k, offset in ipairs(filters.offsets(before, box, shape)) do
    distances[k] = middle - offset
  end
  return distances
end

---A running count, as `int`. The host counts only in 64 bits, and needs no build for that.
---@param mask clcore.Array
---@return clcore.Array
local function count_along(mask)
  if #mask <= MOST_COUNTED_WIDE then return mask:cumsum():astype "int" end
  return internal.ops.scan(mask, { type = "int", code = "a + b", identity = 0, axis = 1 })
end

---Numbers the connected parts of what is not 0, from 1, in the order of their first elements. It
---gives an `int` array, which is 0 elsewhere, and waits for the number of parts. Elements touch
---along the axes, or where `structure` says: `A.ones { 3, 3 }` adds a picture's diagonals.
---@param input clcore.ArrayLike
---@param structure? clcore.ArrayLike of length 3 along each axis, and symmetric
---@return clcore.Array labels
---@return integer count
function ndimage.label(input, structure)
  local mask = input:ne(0)
  local touches = read_structure(mask.ndim, structure)
  if mask.count == 0 or mask.ndim == 0 then return mask:astype "int", mask:sum() end

  -- With background after each axis but the first, no neighbour is reached across an edge.
  local widths, box = {}, {}
  for axis, length in ipairs(mask.shape) do
    widths[axis], box[axis] = { 0, axis > 1 and 1 or 0 }, { 1, length }
  end
  local padded = mask:pad(widths)
  if padded.count > MOST_ELEMENTS then
    internal.refuse("the shape %s has too many elements for labels of type int", mask)
  end
  local flat = padded:flatten():eval()
  local before = common.slice(flat:pad { 1, 0 }, 1, { 1, -2 })
  local begun = count_along(touches[#touches // 2] and flat & ~before or flat)
  local runs, context, run_count = A.where(flat, begun, 0), mask.context, begun[-1]
  if run_count == 0 then return mask:astype "int", 0 end

  local own = A.range(1, run_count, { type = "int", context = context })
  local parents, kernel = own:copy(), use("functions").kernel
  local span = context.devices[1].type == "cpu" and CPU_SPAN or 1
  for _, distance in ipairs(distances_back(touches, padded.shape)) do
    local items = (#runs - distance + span - 1) // span
    if items > 0 then
      kernel("label_join", join_neighbours, own)(items, runs, distance, span, parents)
    end
  end
  kernel("label_roots", point_to_root, own)(run_count, parents)
  -- What follows needs no builds if the host has its arrays.
  internal.fetch(parents, 1)
  internal.fetch(runs, 1)
  local roots = count_along(parents:eq(own))
  local numbers = internal.gather(roots, parents:astype "long" - 1):pad { 1, 0 }
  local places = internal.slice(runs:reshape(padded.shape), box):astype "long"
  return internal.gather(numbers:eval(), places), roots[-1]
end

return ndimage
