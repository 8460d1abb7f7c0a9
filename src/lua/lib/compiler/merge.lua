-- Where two paths meet. Scalars that differ become phis, and values of different classes a union.
--
-- The two heaps are matched up by walking them from the registers, which also drops what is dead.
-- Any one-to-one matching is right, since it only renames. So two vectors that different paths have
-- made become one whose fields are phis, and cost no memory.
local use = ...

local errors, ir, lists, state, values =
  use "errors", use "ir", use "lists", use "state", use "values"
local LIST, META, unpack = state.LIST, state.META, table.unpack

---@class (private) clcore.Join
---@field c clcore.Compilation
---@field sides table<integer, clcore.State> 0 and 1
---@field block clcore.Block
---@field head clcore.Block? Of the loop that side 1 goes back to.
---@field names table<integer, table<clcore.Value, clcore.Value>> Each side's new refs.
---@field matches table[] The refs of each side that become one.
---@field phis table<string, clcore.Value>
---@field selector clcore.Selector
---@field has_grown boolean? Some list is longer on side 1.
---@field has_widened boolean? Some value has an option that side 0 lacks.

local M = {}

local NOTHING = {}

---@param join clcore.Join
---@param a clcore.Value?
---@param b clcore.Value?
---@return clcore.Value
local function phi(join, a, b)
  local some = a or b --[[@as clcore.Value]]
  if not (a and a.op == "phi" and a.block == join.head) then
    if a and b and ir.same(a, b) then return a end
    if not (a and b) and (some.kind == "const" or some.block.id <= join.block.dominator.id) then
      return some
    end
  end
  local key = (a and ir.key(a) or "") .. " " .. (b and ir.key(b) or "")
  if not join.phis[key] then
    local nothing = { kind = "const", type = some.type, is_undefined = true }
    local new = { op = "phi", type = some.type, is_unknown = true, a or nothing, b or nothing }
    new.name, new.item, new.first, new.count =
      some.name or b and b.name, some.item, some.first, some.count
    join.phis[key] = ir.add(join.c, new, join.block)
  end
  return join.phis[key]
end

---@param join clcore.Join
---@param a clcore.Value?
---@param b clcore.Value?
---@return clcore.Value
local function match(join, a, b)
  local name = a or b --[[@as clcore.Value]]
  if not a and join.sides[0].heap[name] then
    ---@type any
    local new = { kind = "ref", type = name.type, proto = name.proto, serial = name.serial }
    name = new
  end
  if a then join.names[0][a] = name end
  if b then join.names[1][b] = name end
  join.matches[#join.matches + 1] = { [0] = a, b, name = name }
  return name
end

---The refs among a value's options that have no match yet.
---@param join clcore.Join
---@param value clcore.Value?
---@param side integer
---@return clcore.Value[]
local function unmatched(join, value, side)
  local refs = {}
  for _, option in
    ipairs(value and (value.kind == "ref" or value.kind == "union") and values.options(value) or {})
  do
    refs[#refs + 1] = option[2].kind == "ref" and not join.names[side][option[2]] and option[2]
      or nil
  end
  return refs
end

---An object that is in the same place on both sides is matched with itself, before any other is
---matched.
---@param join clcore.Join
---@param a clcore.Value?
---@param b clcore.Value?
local function match_same(join, a, b)
  if not a or not b or a.kind ~= "ref" and a.kind ~= "union" then return end
  for i = 1, a.options and #a.options or 1 do
    local ref, is_in_both = a.options and a.options[i][2] or a, a == b
    for _, option in ipairs(not is_in_both and values.options(b) or NOTHING) do
      is_in_both = is_in_both or option[2] == ref
    end
    if is_in_both and ref.kind == "ref" and not join.names[0][ref] and not join.names[1][ref] then
      local own, other = join.sides[0].heap[ref], join.sides[1].heap[ref]
      match(join, ref, ref)
      for _, key in ipairs(own.has_refs and own.keys or NOTHING) do
        match_same(join, own.fields[key], other.fields[key])
      end
    end
  end
end

---@param a clcore.Value
---@param b clcore.Value
---@param heap_a table
---@param heap_b table
---@return boolean
local function are_alike(a, b, heap_a, heap_b)
  local meta_a, meta_b = heap_a[a].fields[META] or ir.NIL, heap_b[b].fields[META] or ir.NIL
  return a.type == b.type
    and a.proto == b.proto
    and meta_a.kind == meta_b.kind
    and meta_a.node == meta_b.node
end

---Whether a value that both sides have needs no new name and no phi.
---@param join clcore.Join
---@param value clcore.Value
---@return boolean
local function is_unchanged(join, value)
  if value.kind == "ref" then
    return join.names[0][value] == value and join.names[1][value] == value
  end
  if value.kind ~= "union" then
    local payload = value.index or value.offset or value
    return not join.head or payload.block ~= join.head
  end
  for _, option in ipairs(value.options) do
    if not is_unchanged(join, option[2]) then return false end
  end
  return is_unchanged(join, value.tag)
end

---@param join clcore.Join
---@param a clcore.Value?
---@param b clcore.Value?
---@return clcore.Value
local function join_values(join, a, b)
  local some = a or b --[[@as clcore.Value]]
  if a == b and is_unchanged(join, some) then return some end
  if (not a or not b or a.type == b.type) and (values.is_scalar(some) or some.type == "list") then
    return phi(join, a, b)
  end
  for _, ref in ipairs(unmatched(join, b, 1)) do
    for _, other in ipairs(unmatched(join, a, 0)) do
      if
        not join.names[1][ref] and are_alike(other, ref, join.sides[0].heap, join.sides[1].heap)
      then
        match(join, other, ref)
      end
    end
  end
  -- What the two paths have learnt about one union is forgotten, so that it keeps its tag.
  join.selector.forgets = a == b
  local result = values.combine(join.c, { [0] = a, b }, 2, join.selector)
  if join.head and (not a or #values.options(result) > #values.options(a)) then
    join.has_widened = true
  end
  return result
end

---If either side has a table's list in memory, both have; or else neither.
---@param join clcore.Join
---@param refs table<integer, clcore.Value>
local function align_lists(join, refs)
  local c, found = join.c, {}
  for side = 0, 1 do
    join.selector.enter(side)
    found[side] = { lists.bounds(c, refs[side]) }
    found[side].is_spilt = lists.memory(c, refs[side])
  end
  local a, b = found[0], found[1]
  if refs[0] == refs[1] and b[2] - b[1] > a[2] - a[1] then join.has_grown = true end
  if not a.is_spilt and not b.is_spilt then return end
  local item = a[1] == b[1] and a[2] == b[2] and lists.item_type(c, refs[1]) or nil
  join.selector.enter(0)
  item = item and lists.common_type(lists.item_type(c, refs[0]), item)
  for side = 0, 1 do
    join.selector.enter(side);
    (item and lists.spill or lists.unspill)(c, refs[side], item --[[@as string]])
  end
end

---@param join clcore.Join
---@param refs table<integer, clcore.Value>
---@return clcore.Contents
local function join_contents(join, refs)
  local a, b = join.sides[0].heap[refs[0]], join.sides[1].heap[refs[1]]
  if a == b and not a.has_refs and not join.head then return a end
  if a and b and a ~= b and refs[0].type == "table" then
    align_lists(join, refs)
    a, b = join.sides[0].heap[refs[0]], join.sides[1].heap[refs[1]]
  end
  local keys, fields, has_refs = {}, {}, false
  for _, contents in ipairs { a or b, a and b } do
    for _, key in ipairs(contents.keys) do
      if not fields[key] then
        local own, other = a and (a.fields[key] or ir.NIL), b and (b.fields[key] or ir.NIL)
        local value = key == LIST and (own or other).type == "nil" and ir.NIL
          or join_values(join, own, other)
        keys[#keys + 1], fields[key] = key, value
        has_refs = has_refs or value.kind == "ref" or value.kind == "union"
      end
    end
  end
  return { keys = keys, fields = fields, has_refs = has_refs }
end

---A register is a cell once a closure has captured it, which may have happened on only one side.
---@param join clcore.Join
---@param slot integer
local function align_cells(join, slot)
  for side = 0, 1 do
    local own, other = join.sides[side].stack[slot], join.sides[1 - side].stack[slot]
    if other and other.type == "cell" and not (own and own.type == "cell") then
      join.selector.enter(side)
      local cell = state.allocate(join.c, "cell")
      state.set(join.c, cell, 1, own or ir.NIL)
      join.sides[side].stack[slot] = cell
    end
  end
end

---With `head`, `a` is the state at the head of a loop, and `b` goes back to it.
---@param c clcore.Compilation
---@param a clcore.State
---@param b clcore.State
---@param head clcore.Block?
---@return clcore.State, clcore.Join
function M.join(c, a, b, head)
  local block = ir.new_block(c, ir.common_dominator(a.block, b.block), a.block, b.block)
  local join = {
    c = c,
    sides = { [0] = a, b },
    block = block,
    head = head,
    names = { [0] = {}, {} },
    matches = {},
    phis = {},
  }
  join.selector = {
    pick = function(scalars) return phi(join, scalars[0], scalars[1]) end,
    enter = function(side)
      c.state = join.sides[side]
      return not join.selector.forgets and c.state.block or nil
    end,
    rename = function(value, side)
      if value.kind ~= "ref" then return value end
      return join.names[side][value]
        or match(join, side == 0 and value or nil, side == 1 and value or nil)
    end,
  }
  local stack, heap = {}, {}
  for slot = 1, a.top do
    if a.stack[slot] ~= b.stack[slot] then align_cells(join, slot) end
    if a.stack[slot] then match_same(join, a.stack[slot], b.stack[slot]) end
  end
  for slot = 1, a.top do
    if a.stack[slot] or b.stack[slot] then
      stack[slot] = join_values(join, a.stack[slot], b.stack[slot])
    end
  end
  -- More matches are added on the way.
  for _, refs in ipairs(join.matches) do
    heap[refs.name] = join_contents(join, refs)
    c.work = c.work + 1 + (heap[refs.name] == a.heap[refs[0]] and 0 or #heap[refs.name].keys // 4)
  end
  c.state = { block = block, stack = stack, top = a.top, heap = heap, owner = {} }
  return c.state, join
end

---Makes one current state of several, each with a list of `results`, and gives those.
---@param c clcore.Compilation
---@param outcomes { state: clcore.State, results: clcore.Value[] }[]
---@return clcore.Value ...
function M.outcomes(c, outcomes)
  if not outcomes[1] then error(errors.FAILED) end
  local merged, count = outcomes[1].state, 0
  c.state = merged
  if not outcomes[2] then return unpack(outcomes[1].results) end
  for _, outcome in ipairs(outcomes) do
    count = math.max(count, #outcome.results)
  end
  local top = merged.top
  for i, outcome in ipairs(outcomes) do
    for k = 1, count do
      outcome.state.stack[top + k] = outcome.results[k] or values.NONE
    end
    outcome.state.top = top + count
    if i > 1 then merged = M.join(c, merged, outcome.state) end
  end
  merged.top = top
  return unpack(merged.stack, top + 1, top + count)
end

---Adds the outcome of a function, unless its path fails.
---@param c clcore.Compilation
---@param outcomes table[]
---@param fn function
---@param ... any
local function try(c, outcomes, fn, ...)
  local frame, position, hints = c.frame, c.position, c.hints
  c.hints = {}
  local results = { pcall(fn, ...) }
  c.frame, c.position, c.hints = frame, position, hints
  if table.remove(results, 1) then
    outcomes[#outcomes + 1] = { state = c.state, results = results }
  elseif results[1] ~= errors.FAILED then
    error(results[1], 0)
  end
end

---Calls `fn` with a value, or on a path of its own with each option of a union, and gives its
---results. Merging renames refs, so after this only those that it gives or that are in registers
---may be used.
---@param c clcore.Compilation
---@param value clcore.Value
---@param fn fun(option: clcore.Value): ...
---@return clcore.Value ...
function M.each(c, value, fn)
  if value.kind ~= "union" then return fn(value) end
  local options, outcomes = values.options(value, c.state.block), {}
  if not options[2] then return fn(options[1][2]) end
  for i, option in ipairs(options) do
    local yes, no =
      state.branch(c, options[i + 1] and ir.equals(c, value.tag, option[1]) or ir.TRUE)
    if yes then
      c.state = yes
      values.narrow(yes.block, value, { option })
      try(c, outcomes, fn, option[2])
    end
    if not no then break end
    c.state = no
  end
  return M.outcomes(c, outcomes)
end

---The same for the two sides of a condition.
---@param c clcore.Compilation
---@param condition clcore.Value
---@param fn fun(truth: boolean): clcore.Value ...
---@return clcore.Value ...
function M.either(c, condition, fn)
  return M.each(
    c,
    values.select(c, condition, ir.constant "yes", ir.NIL),
    function(option) return fn(option.type ~= "nil") end
  )
end

---Replaces each value in the registers and in what they reach.
---@param c clcore.Compilation
---@param fn fun(value: clcore.Value): clcore.Value
function M.rewrite(c, fn)
  local stack, seen, work = c.state.stack, {}, {}
  local function visit(value)
    value = fn(value)
    for _, option in ipairs(values.options(value)) do
      if option[2].kind == "ref" and not seen[option[2]] then
        seen[option[2]], work[#work + 1] = true, option[2]
      end
    end
    return value
  end
  for slot = 1, c.state.top do
    stack[slot] = stack[slot] and visit(stack[slot])
  end
  for _, ref in ipairs(work) do
    local contents = c.state.heap[ref]
    for _, key in ipairs(contents.has_refs and contents.keys or {}) do
      local value = visit(contents.fields[key])
      if value ~= contents.fields[key] then state.set(c, ref, key, value) end
    end
  end
end

---Makes one table of the options of a union that are alike, and that nothing else refers to.
---Otherwise a loop that keeps the best of its tables would gain an option in each iteration.
---@param c clcore.Compilation
function M.fold_options(c)
  local uses, has_union, heap = {}, false, c.state.heap
  M.rewrite(c, function(value)
    has_union = has_union or value.kind == "union"
    for _, option in ipairs(values.options(value)) do
      uses[option[2]] = (uses[option[2]] or 0) + 1
    end
    return value
  end)
  if not has_union then return end
  M.rewrite(c, function(value)
    if value.kind ~= "union" then return value end
    local kept, moved = {}, {}
    for _, option in ipairs(values.options(value, c.state.block)) do
      local ref = option[2]
      for _, other in ipairs(ref.kind == "ref" and uses[ref] == 1 and kept or {}) do
        if not moved[ref] and are_alike(other, ref, heap, heap) then moved[ref] = other end
      end
      if moved[ref] then
        local is_it = ir.equals(c, value.tag, option[1])
        for _, each in ipairs { ref, moved[ref] } do
          lists.unspill(c, each)
        end
        local keys, seen = { unpack(heap[ref].keys) }, {}
        for _, key in
          ipairs(table.move(heap[moved[ref]].keys, 1, #heap[moved[ref]].keys, #keys + 1, keys))
        do
          if not seen[key] then
            state.set(
              c,
              moved[ref],
              key,
              values.select(c, is_it, state.get(c, ref, key), state.get(c, moved[ref], key))
            )
          end
          seen[key] = true
        end
      elseif ref.kind == "ref" and uses[ref] == 1 then
        kept[#kept + 1] = ref
      end
    end
    return next(moved) and values.map(c, value, function(option) return moved[option] or option end)
      or value
  end)
end

return M
