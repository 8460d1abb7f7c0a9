-- The backward pass: it goes through a tape from its end, and applies each entry's rule. The rules
-- are array code like any other, so they fuse, and the tapes that are still open record them.
local A, internal, use = ...

local common, tapes = use "common", use "gradients/tape"

---@class (private) clcore.Pass
---@field name string Of the function that the script has called.
---@field tape clcore.Tape
---@field totals table<integer, clcore.Array> The cotangent so far of each value, by its id.
---@field is_own table<integer, boolean> Whether nothing else has that total's handle.
---@field pieces table<integer, table> Cotangents of small slices, not yet in the total.
---@field differs clcore.Array? Whether a checkpoint has given other results the second time.

local M = {}

local MOST_PIECES = 32
local form = internal.form

---A cotangent in the type and the shape of its value.
---@param g clcore.Array
---@param source clcore.Taped
---@return clcore.Array
local function conform(g, source)
  local name, own = form(g)
  if own == source.shape and name == source.type then return g end
  local shape, axes = source.shape, {}
  for axis, length in ipairs(own) do
    axes[#axes + 1] = length ~= 1 and (shape[#shape - #own + axis] or 1) == 1 and axis or nil
  end
  if axes[1] then g = g:sum(axes, common.KEEP) end
  g = g.count == common.span(shape) and g:reshape(shape) or g:broadcast_to(shape)
  return g:astype(source.type)
end

---The total of a value, as an array that may be changed in place.
---@param pass clcore.Pass
---@param source clcore.Taped
---@param near clcore.Array
---@return clcore.Array
local function own_total(pass, source, near)
  local id = source.id
  local total = pass.totals[id]
  if not pass.is_own[id] then
    total = total and total:copy() or common.zeros(near, source.shape, source.type)
    pass.totals[id], pass.is_own[id] = total, true
  end
  return total
end

---@param pass clcore.Pass
---@param id integer
local function write_pieces(pass, id)
  local pieces, arrays = pass.pieces[id], {}
  pass.pieces[id] = nil
  for i, piece in ipairs(pieces) do
    arrays[i] = piece.g
  end
  -- Together, so that they share their work.
  if arrays[2] then A.eval(table.unpack(arrays)) end
  local is_new, total = not pass.totals[id], own_total(pass, pieces.source, arrays[1])
  for i, piece in ipairs(pieces) do
    local sum = is_new and i == 1 and piece.g or internal.slice_packed(total, piece.key) + piece.g
    internal.assign_packed(total, piece.key, sum)
  end
end

---Adds to a slice of a total, later. A loop that reads the same slice each time writes it once.
---@param pass clcore.Pass
---@param source clcore.Taped
---@param key string packed
---@param g clcore.Array
function M.add_piece(pass, source, key, g)
  local pieces = pass.pieces[source.id] or { source = source }
  local piece = pieces[key] or { key = key }
  pieces[#pieces + 1] = not piece.g and piece or nil
  pass.pieces[source.id], pieces[key], piece.g = pieces, piece, piece.g and piece.g + g or g
  if #pieces == MOST_PIECES then write_pieces(pass, source.id) end
end

---Adds to the cotangent of a value, if that is on the tape.
---@param pass clcore.Pass
---@param source clcore.Taped|false
---@param g clcore.Array?
---@param is_own boolean?
function M.add(pass, source, g, is_own)
  if not (g and source and source.set.has[pass.tape]) then return end
  local id = source.id
  local total = pass.totals[id]
  g = conform(g, source)
  pass.totals[id], pass.is_own[id] = total and total + g or g, total ~= nil or is_own
end

---The whole cotangent of a value, which the pass then forgets; or nil if nothing has led to it.
---@param pass clcore.Pass
---@param id integer
---@return clcore.Array?, boolean? is_own
local function take(pass, id)
  if pass.pieces[id] then write_pieces(pass, id) end
  local total, is_own = pass.totals[id], pass.is_own[id]
  pass.totals[id], pass.is_own[id] = nil, nil
  return total, is_own
end

---@param pass clcore.Pass
---@param entry clcore.Entry
local function apply(pass, entry)
  local rule, sources, tape = entry.rule, entry.sources, pass.tape
  if rule.all then
    local cotangents = {}
    for i, output in ipairs(entry.outputs) do
      cotangents[i] = output and take(pass, output) or nil
    end
    local gradients = next(cotangents) and rule.all(entry, cotangents, pass) or {}
    for i = 1, #sources do
      M.add(pass, sources[i], gradients[i])
    end
    return
  end
  local g, is_own = take(pass, entry.outputs[1] --[[@as integer]])
  if not g then return end
  if rule.updates and not is_own then g = g:copy() end
  for i = #sources, 1, -1 do
    local source = sources[i]
    if source and source.set.has[tape] then
      if rule.add then return rule.add(entry, g, own_total(pass, source, g)) end
      local share = rule.passes and rule.passes[i] and g or rule.each(entry, i, g, pass)
      M.add(pass, source, share, rule.updates and i == 1)
    end
  end
end

---@param pass clcore.Pass
---@param entries clcore.Entry[]
---@param is_last boolean whether to release each entry once it has been used
function M.sweep(pass, entries, is_last)
  for i = #entries, 1, -1 do
    apply(pass, entries[i])
    if is_last then tapes.pop(entries) end
  end
end

---Evaluates the totals, so that what they were computed from can go.
---@param pass clcore.Pass
function M.evaluate(pass)
  local ids, arrays = {}, {}
  for id in next, pass.totals do
    ids[#ids + 1] = id
  end
  table.sort(ids)
  for i, id in ipairs(ids) do
    arrays[i] = pass.totals[id]
  end
  if arrays[1] then A.eval(table.unpack(arrays)) end
end

---The cotangents of some values on a closed tape, from those of later ones. Nil stands for zeros.
---@param name string
---@param tape clcore.Tape
---@param outputs (clcore.Taped|false)[]
---@param cotangents clcore.Array[]
---@param inputs clcore.Taped[]
---@param is_last boolean
---@return table<integer, clcore.Array>
function M.run(name, tape, outputs, cotangents, inputs, is_last)
  ---@type clcore.Pass
  local pass, gradients = { name = name, tape = tape, totals = {}, is_own = {}, pieces = {} }, {}
  for i, output in ipairs(outputs) do
    M.add(pass, output, cotangents[i])
  end
  M.sweep(pass, tape.entries, is_last)
  for i, input in ipairs(inputs) do
    gradients[i] = take(pass, input.id)
  end
  if next(pass.totals) or next(pass.pieces) then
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
