-- The backward pass: it goes through a tape from its end, and applies each entry's rule. The rules
-- are array code like any other, so they fuse, and the tapes that are still open record them.
local _, internal, use = ...

local tapes, taping = use "gradients/tape", internal.taping
local apply_in_c, take = taping.backward, taping.take

---@class (private) clcore.Pass
---@field name string Of the function that the script has called.
---@field tape clcore.Tape
---@field totals userdata The cotangent so far of each value; see lua/array/tape_pass.h.
---@field differs clcore.Array? Whether a checkpoint has given other results the second time.

local M = {}

---Adds to the cotangent of a value, if that is on the tape.
---@param pass clcore.Pass
---@param source clcore.Taped|false
---@param g clcore.Array?
function M.add(pass, source, g)
  if g and source then taping.add(pass.totals, g, source.id, source.type, source.shape) end
end

---@param pass clcore.Pass
---@param entry clcore.Entry
local function apply(pass, entry)
  local rule, sources, totals = entry.rule, entry.sources, pass.totals
  if rule.all then
    local cotangents = {}
    for i, output in ipairs(entry.outputs) do
      cotangents[i] = output and take(totals, output) or nil
    end
    local gradients = next(cotangents) and rule.all(entry, cotangents, pass) or {}
    for i = 1, #sources do
      M.add(pass, sources[i], gradients[i])
    end
    return
  end
  -- As garbage, these handles would make a later write to a cotangent copy it.
  local g <close> = take(totals, entry.outputs[1])
  for i = g and #sources or 0, 1, -1 do
    local source = sources[i]
    if source and rule.add then
      local total <close> = take(totals, source.id) or internal.zeros(g, source.shape, source.type)
      rule.add(entry, g, total)
      return M.add(pass, source, total)
    end
    M.add(pass, source, source and rule.each(entry, i, g))
  end
end

---@param pass clcore.Pass
---@param tape clcore.Tape
---@param is_last boolean whether to release each entry once it has been used
function M.sweep(pass, tape, is_last)
  local entries, left = tape.entries, nil
  for i = #entries, 0, -1 do
    -- It is gone if it was of a checkpoint that another task was running again.
    local entry = entries[i]
    local is_there = i > 0 and not entry
    while not is_there do
      left, is_there = apply_in_c(pass.totals, tape.in_c, left, entry and entry.id or 0, is_last)
    end
    if entry then apply(pass, entry) end
    if entry and is_last then tapes.pop(entries) end
  end
end

---The cotangents of some values on a closed tape, from those of later ones. Nil stands for zeros.
---@param name string
---@param tape clcore.Tape
---@param outputs (clcore.Taped|false)[]
---@param cotangents clcore.Array[]
---@param inputs integer[] their ids
---@param is_last boolean
---@return table<integer, clcore.Array>
function M.run(name, tape, outputs, cotangents, inputs, is_last)
  local totals <close> = taping.new_pass()
  ---@type clcore.Pass
  local pass, gradients = { name = name, tape = tape, totals = totals }, {}
  for i, output in ipairs(outputs) do
    M.add(pass, output, cotangents[i])
  end
  M.sweep(pass, tape, is_last)
  for i, input in ipairs(inputs) do
    gradients[i] = take(totals, input)
  end
  if not taping.is_empty(totals) then
    internal.fail(name, "a value has left a checkpoint in another way than as its result")
  end
  if pass.differs and pass.differs:item() then M.refuse_replay(pass) end
  return gradients
end

---@param pass clcore.Pass
function M.refuse_replay(pass)
  internal.fail(
    pass.name,
    "a checkpoint's function did something else when it was run again: give it what changes as \z
      an argument"
  )
end

return M
