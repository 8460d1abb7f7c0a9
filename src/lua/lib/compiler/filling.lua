-- A long loop that adds one number to a list in each iteration stays a loop. The list gets all its
-- room at the start, and lists.lua keeps track of its end meanwhile.
local use = ...

local ir, lists, state = use "ir", use "lists", use "state"

local M = {}

---@class (private) clcore.Fill
---@field ref clcore.Value
---@field offset integer From the loop's index to the list's last key, as an iteration begins.

---Gives room to the lists that one iteration has made longer by an item. Nil if any has grown
---otherwise.
---@param c clcore.Compilation
---@param entry clcore.State which it changes
---@param back clcore.State
---@param index integer the loop's first
---@param count integer of its iterations
---@return clcore.Fill[]?
function M.begin(c, entry, back, index, count)
  local fills = {}
  for ref, contents in next, entry.heap do
    if ref.type == "table" and back.heap[ref] and back.heap[ref] ~= contents then
      c.state = back
      local item, first, last = lists.item_type(c, ref), lists.bounds(c, ref)
      c.state = entry
      local old_first, old_last = lists.bounds(c, ref)
      local is_empty = old_last < old_first
      local growth = last - first - (old_last - old_first)
      local is_regular = growth == 1
        and item
        and (first == 0 or first == 1)
        and not lists.filling(c, ref)
        and (is_empty or old_first == first and lists.item_type(c, ref))
      if growth ~= 0 and not is_regular then return nil end
      if growth ~= 0 then
        fills[#fills + 1] = { ref = ref, offset = last - 1 - index, item = item, first = first }
      end
    end
  end
  table.sort(fills, function(a, b) return a.ref.serial < b.ref.serial end)
  for _, side in ipairs { entry, back } do
    c.state = side
    for _, fill in ipairs(fills) do
      lists.reserve(c, fill.ref, fill.item, fill.first, index + fill.offset + count)
    end
  end
  return fills[1] and fills
end

---Marks the lists in the current state, which is at the start of an iteration.
---@param c clcore.Compilation
---@param fills clcore.Fill[]
---@param index clcore.Value
function M.enter(c, fills, index)
  for _, fill in ipairs(fills) do
    if not c.state.heap[fill.ref] then lists.refuse_filling(c) end
    state.set(c, fill.ref, state.FILLER, index)
    state.set(c, fill.ref, state.FILLED, ir.constant(fill.offset))
  end
end

---Takes the marks away at its end, where each list must have got its item.
---@param c clcore.Compilation
---@param fills clcore.Fill[]
---@param path clcore.State
function M.leave(c, fills, path)
  c.state = path
  for _, fill in ipairs(fills) do
    local index, offset = nil, nil
    if path.heap[fill.ref] then
      index, offset = lists.filling(c, fill.ref)
    end
    if not index or offset ~= fill.offset + 1 then lists.refuse_filling(c) end
    state.set(c, fill.ref, state.FILLER, ir.NIL)
    state.set(c, fill.ref, state.FILLED, ir.NIL)
  end
end

return M
