-- A tape lists the operations on differentiated arrays, for backward.lua. Those with rules in C are
-- in a list there (lua/array/tape_entries.h), and the others are here. Ids give their order.
--
-- Such an array carries an id for its value, and the set of tapes that it is on. So it is recorded
-- in whichever coroutine it is used, and by each of several nested calls of `grad`. An assignment
-- gives the array a new id. Only real arrays are on tapes; a complex one has two.
local _, internal = ...

local drop, keep, taping = internal.drop, internal.keep, internal.taping
local mark, source_on, tapes_of = taping.mark, taping.source, taping.tapes_of

---@class (private) clcore.Tape
---@field number integer?
---@field in_c userdata
---@field entries clcore.Entry[]

---What a tape knows of a value, which it need not keep.
---@class (private) clcore.Taped
---@field id integer
---@field type clcore.ArrayType
---@field shape integer[] Shared by all of that shape.

---@class (private) clcore.Entry
---@field id integer Greater than that of each value before it.
---@field rule clcore.Rule
---@field attributes any
---@field sources (clcore.Taped|false)[] For each input; false unless it is on this tape.
---@field outputs (integer|false)[] The same for the results, by their ids.
---@field kept table<integer, any> Inputs by their place, and results by minus theirs.

---How the cotangents of an operation's results give those of its inputs. It has one of the three
---functions. What they give may have axes that the input was broadcast along, and another type.
---@class (private) clcore.Rule
---@field name string
---@field keeps? integer[][]|"inputs"|"all" What the cotangent of each input needs in `kept`.
---@field each? fun(entry: clcore.Entry, i: integer, g: clcore.Array): any From the last input down.
---@field all? fun(entry: clcore.Entry, cotangents: table, pass: clcore.Pass): table?
---@field add? fun(entry: clcore.Entry, g: clcore.Array, total: clcore.Array) For the last source.

local M = { new_id = taping.new_id }

---The tapes that record, by their numbers. One does not while its own entries are gone through. It
---is weak, for the tape of a coroutine that is abandoned.
---@type table<integer, clcore.Tape>
local open = taping.open
local NONE = {}

---@param tape clcore.Tape
---@param is_open boolean
function M.set_open(tape, is_open)
  open[tape.number] = is_open and tape or nil
  taping.set_open(tape.in_c, is_open)
end

---@param tape clcore.Tape
---@param value any
---@return clcore.Taped|false
function M.source_on(tape, value)
  local id, name, shape = source_on(tape.in_c, value)
  return id and { id = id, type = name, shape = shape } or false
end

---The open tapes that any of some values is on, and the number of that set.
---@param values any[]
---@return clcore.Tape[], integer
function M.of(values)
  local numbers, tapes = { tapes_of(values) }, {}
  for i = 2, #numbers do
    tapes[#tapes + 1] = open[numbers[i]]
  end
  return tapes, numbers[1]
end

---@param value any
---@return { set: clcore.Tape[] }|false the open tapes that it is on
function M.source(value)
  local tapes = M.of { value }
  return tapes[1] and { set = tapes } or false
end

---@param kept table<integer, any>
---@param place integer
---@param value any
local function keep_at(kept, place, value)
  if kept[place] == nil then kept[place] = type(value) == "userdata" and keep(value) or value end
end

---@param entry clcore.Entry
---@param inputs any[]
---@param results clcore.Array[]
local function keep_needed(entry, inputs, results)
  local kept, keeps = entry.kept, entry.rule.keeps
  local keeps_inputs = type(keeps) == "string"
  for i = 1, #inputs do
    if keeps_inputs or type(inputs[i]) == "number" then keep_at(kept, i, inputs[i]) end
    local places = keeps and not keeps_inputs and entry.sources[i] and keeps[i] or NONE
    for k = 1, #places do
      keep_at(kept, places[k], inputs[places[k]] or results[-places[k]])
    end
  end
  for i = 1, keeps == "all" and #results or 0 do
    keep_at(kept, -i, results[i])
  end
end

---Records an operation if an input is differentiated, which its results of floats then are too.
---@param rule clcore.Rule
---@param inputs any[] real arrays and numbers
---@param attributes any
---@param results clcore.Array[]
function M.record(rule, inputs, attributes, results)
  local tapes, set = M.of(inputs)
  if not tapes[1] then return end
  local id, outputs = M.new_id(), {}
  for _, tape in ipairs(tapes) do
    local sources = {}
    for i = 1, #inputs do
      sources[i] = M.source_on(tape, inputs[i])
    end
    tape.entries[#tape.entries + 1] = {
      id = id,
      rule = rule,
      attributes = attributes,
      sources = sources,
      outputs = outputs,
      kept = {},
    }
  end
  for i = 1, #results do
    outputs[i] = mark(results[i], set)
  end
  for _, tape in ipairs(tapes) do
    keep_needed(tape.entries[#tape.entries], inputs, results)
  end
end

---Takes the last entry off a list, and releases what it has kept.
---@param entries clcore.Entry[]
function M.pop(entries)
  for _, value in next, table.remove(entries).kept do
    if type(value) == "userdata" then drop(value) end
  end
end

---A copy that is on no tape; any other value as it is.
---@generic T
---@param value T
---@return T
function M.detached(value)
  if type(value) ~= "userdata" or not internal.is_array(value) then return value end
  local real, imaginary = internal.parts(value)
  if not real then return internal.detached(value) end
  return internal.join(internal.detached(real), internal.detached(imaginary))
end

---Ends a tape, and releases what it has kept.
---@param tape clcore.Tape
function M.close(tape)
  if tape.number then open[tape.number] = nil end
  taping.close(tape.in_c)
  while tape.entries[1] do
    M.pop(tape.entries)
  end
end

local Tape = { __close = M.close }

---An open tape. As a to-be-closed variable, it is emptied at the end of its scope.
---@return clcore.Tape
function M.new()
  local in_c, number = taping.new_tape()
  local tape = setmetatable({ number = number, in_c = in_c, entries = {} }, Tape)
  M.set_open(tape, true)
  return tape
end

---Takes the entries after an id off a tape, and gives them as one that never records.
---@param tape clcore.Tape
---@param id integer
---@return clcore.Tape
function M.split(tape, id)
  local entries, first = tape.entries, #tape.entries + 1
  while first > 1 and entries[first - 1].id > id do
    first = first - 1
  end
  local later = setmetatable({ in_c = taping.split(tape.in_c, id), entries = {} }, Tape)
  table.move(entries, first, #entries, 1, later.entries)
  table.move(NONE, 1, #later.entries, first, entries)
  return later
end

return M
