-- The state of one path through a function: its place, its registers and the tables that it has
-- made.
local use = ...

local ir, values = use "ir", use "values"
local move = table.move

---@class (private) clcore.State
---@field block clcore.Block Which has no end yet.
---@field stack table<integer, clcore.Value> The live registers of every frame.
---@field top integer
---@field results clcore.Value[]? Once it has returned.
---@field heap table<clcore.Value, clcore.Contents> By ref.
---@field owner table Contents that have this owner are in no other state, and may be changed.

---@class (private) clcore.Contents
---@field keys any[] In their order, so that each run writes the same kernel.
---@field fields table<any, clcore.Value> One that is absent is nil.
---@field has_refs boolean? False if no field is a ref or a union.
---@field owner table?

local M = {}

-- The keys of a table's metatable, of its list part once that is in private memory, and of a mark
-- on one that is a copy of an element of a buffer.
M.META, M.LIST, M.COPY = {}, {}, {}
-- Those of a list that a loop is filling; see lists.lua.
M.FILLER, M.FILLED = {}, {}
-- The slot of the stack that has the state of math.random.
M.RANDOM = 1

---@param state clcore.State
---@param block clcore.Block
---@return clcore.State
function M.fork(state, block)
  local heap = {}
  for ref, contents in next, state.heap do
    heap[ref] = contents
  end
  state.owner = {}
  return {
    block = block,
    stack = move(state.stack, 1, state.top, 1, {}),
    top = state.top,
    heap = heap,
    owner = {},
  }
end

---The states in which a condition is true and false. One that cannot happen is nil.
---@param c clcore.Compilation
---@param condition clcore.Value
---@return clcore.State?, clcore.State?
function M.branch(c, condition)
  local state, block = c.state, c.state.block
  if condition.kind == "const" then
    return condition.value and state or nil, not condition.value and state or nil
  end
  block.exit = { op = "branch", position = c.position, condition } --[[@as any]]
  local yes, no = ir.new_block(c, block, block), ir.new_block(c, block, block)
  yes.condition, no.condition, state.block = condition, condition, no
  return M.fork(state, yes), state
end

---The same for a test of a value that may be a union. Each side then knows the options that are
---left.
---@param c clcore.Compilation
---@param value clcore.Value
---@param test fun(option: clcore.Value): clcore.Value
---@return clcore.State?, clcore.State?
function M.branch_on(c, value, test)
  local options = values.options(value, c.state.block)
  local yes, no = M.branch(c, values.map(c, value, test))
  for truth, state in
    next,
    value.kind == "union" and yes and no and { [true] = yes, [false] = no } or {}
  do
    local left = {}
    c.state = state
    for _, option in ipairs(options) do
      local result = test(option[2])
      left[#left + 1] = (result.kind ~= "const" or result.value == truth) and option or nil
    end
    values.narrow(state.block, value, left)
  end
  return yes, no
end

---@param c clcore.Compilation
---@param type string "table", "function" or "cell"
---@param proto clcore.Prototype?
---@return clcore.Value
function M.allocate(c, type, proto)
  c.serial = c.serial + 1
  local ref = { kind = "ref", type = type, proto = proto, serial = c.serial }
  c.state.heap[ref] = { keys = {}, fields = {}, owner = c.state.owner }
  return ref
end

---@param c clcore.Compilation
---@param ref clcore.Value
---@param key any
---@return clcore.Value
function M.get(c, ref, key) return c.state.heap[ref].fields[key] or ir.NIL end

---@param c clcore.Compilation
---@param ref clcore.Value
---@param key any
---@param value clcore.Value
function M.set(c, ref, key, value)
  local state = c.state
  local contents = state.heap[ref]
  if contents.owner ~= state.owner then
    local keys, fields = move(contents.keys, 1, #contents.keys, 1, {}), {}
    for _, each in ipairs(keys) do
      fields[each] = contents.fields[each]
    end
    contents = { keys = keys, fields = fields, has_refs = contents.has_refs, owner = state.owner }
    state.heap[ref] = contents
  end
  -- A key keeps its place when it is set to nil, as `next` needs.
  if not contents.fields[key] then contents.keys[#contents.keys + 1] = key end
  contents.fields[key] = value
  contents.has_refs = contents.has_refs or value.kind == "ref" or value.kind == "union"
end

---A table of these values, and their number as `n`.
---@param c clcore.Compilation
---@param list clcore.Value[]
---@param first integer
---@return clcore.Value
function M.pack(c, list, first)
  local ref = M.allocate(c, "table")
  for i = first, #list do
    M.set(c, ref, i - first + 1, list[i])
  end
  M.set(c, ref, "n", ir.constant(math.max(#list - first + 1, 0)))
  return ref
end

return M
