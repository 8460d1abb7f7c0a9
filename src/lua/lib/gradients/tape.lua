-- A tape lists the operations on differentiated arrays, in their order, for backward.lua.
--
-- Such an array carries a number for its value, and the set of tapes that it is on. So it is
-- recorded in whichever coroutine it is used, and by each of several nested calls of `grad`. An
-- assignment gives the array a new number. Only real arrays are on tapes; a complex one has two.
local _, internal = ...

local drop, keep, mark, source_of = internal.drop, internal.keep, internal.mark, internal.source

---@class (private) clcore.Tape
---@field number integer
---@field is_open boolean Whether it records. It does not while its own entries are gone through.
---@field entries clcore.Entry[]
---@field sets table<string, clcore.TapeSet> Those that it is in, by their tapes' numbers.

---@class (private) clcore.TapeSet
---@field number integer
---@field has table<clcore.Tape, boolean>
---@field is_all_open boolean
---@field [integer] clcore.Tape

---What a tape knows of a value, which it need not keep.
---@class (private) clcore.Taped
---@field id integer
---@field set clcore.TapeSet
---@field type clcore.ArrayType
---@field shape integer[] Shared by all of that shape.

---@class (private) clcore.Entry
---@field id integer Greater than that of each value before it.
---@field rule clcore.Rule
---@field attributes any
---@field sources (clcore.Taped|false)[] For each input; false unless it is differentiated.
---@field outputs (integer|false)[] The same for the results, by their ids.
---@field kept table<integer, any> Inputs by their place, and results by minus theirs.
---@field users integer The tapes that have it.

---@alias clcore.InputRule fun(e: clcore.Entry, i: integer, g: clcore.Array, p: clcore.Pass): any

---How the cotangents of an operation's results give those of its inputs. It has one of the three
---functions. What they give may have axes that the input was broadcast along, and another type.
---@class (private) clcore.Rule
---@field name string
---@field keeps? integer[][]|"inputs"|"all" What the cotangent of each input needs in `kept`.
---@field each? clcore.InputRule From the last input down.
---@field passes? boolean[] The inputs for which that would give `g` as it is.
---@field all? fun(entry: clcore.Entry, cotangents: table, pass: clcore.Pass): table?
---@field add? fun(entry: clcore.Entry, g: clcore.Array, total: clcore.Array) For the last source.
---@field updates? boolean It changes `g` in place, to give the cotangent of its first input.

local M = {}

---The sets that have an open tape. It is weak, for the tape of a coroutine that is abandoned.
---@type table<integer, clcore.TapeSet>
local open = internal.taping.open
local serial, NONE = 0, {}

---@return integer
function M.new_id()
  serial = serial + 1
  return serial
end

---@param set clcore.TapeSet
local function update(set)
  local count = 0
  for _, tape in ipairs(set) do
    count = count + (tape.is_open and 1 or 0)
  end
  open[set.number], set.is_all_open = count > 0 and set or nil, count == #set
end

---@param tape clcore.Tape
---@param is_open boolean
function M.set_open(tape, is_open)
  tape.is_open = is_open
  for _, set in next, tape.sets do
    update(set)
  end
end

---The set of the open tapes of some sources, and of one more.
---@param sources (clcore.Taped|false)[]
---@param more clcore.Tape?
---@return clcore.TapeSet
local function union(sources, more)
  local tapes, has, numbers = { more }, more and { [more] = true } or {}, {}
  for _, source in ipairs(sources) do
    for _, tape in ipairs(source and source.set or numbers) do
      if tape.is_open and not has[tape] then
        tapes[#tapes + 1], has[tape] = tape, true
      end
    end
  end
  table.sort(tapes, function(a, b) return a.number < b.number end)
  for i, tape in ipairs(tapes) do
    numbers[i] = tape.number
  end
  local key = table.concat(numbers, " ")
  if tapes[1].sets[key] then return tapes[1].sets[key] end
  local set = table.move(tapes, 1, #tapes, 1, { number = M.new_id(), has = has })
  for _, tape in ipairs(tapes) do
    tape.sets[key] = set
  end
  update(set)
  return set
end

---@param value any
---@return clcore.Taped|false
function M.source(value)
  local id, number, name, shape = source_of(value)
  local set = open[number]
  return set and { id = id, set = set, type = name, shape = shape } or false
end

---@param kept table<integer, any>
---@param place integer
---@param value any
---@return table<integer, any> kept
local function keep_at(kept, place, value)
  kept = kept == NONE and { nil, nil } or kept
  if kept[place] == nil then kept[place] = type(value) == "userdata" and keep(value) or value end
  return kept
end

---Records an operation if an input is differentiated, which its results of floats then are too.
---@param rule clcore.Rule
---@param inputs any[] real arrays and numbers
---@param attributes any
---@param results clcore.Array[]
function M.record(rule, inputs, attributes, results)
  -- Tables with room for the usual counts need not grow.
  ---@type (clcore.Taped|false)[], (integer|false)[]
  local sources, outputs = { false, nil }, { false }
  local kept, keeps, set, is_one = NONE, rule.keeps, nil, true
  for i = 1, #inputs do
    local source = M.source(inputs[i])
    sources[i] = source
    if source then
      set, is_one = source.set, is_one and (not set or set == source.set)
    end
  end
  if not set then return end
  set = is_one and set.is_all_open and set or union(sources)
  local id, keeps_inputs = serial + 1, type(keeps) == "string"
  for i = 1, #results do
    local own = M.new_id()
    outputs[i] = mark(results[i], own, set.number) and own
  end
  for i = 1, #inputs do
    if keeps_inputs or type(inputs[i]) == "number" then kept = keep_at(kept, i, inputs[i]) end
    local places = keeps and not keeps_inputs and sources[i] and keeps[i] or NONE
    for k = 1, #places do
      kept = keep_at(kept, places[k], inputs[places[k]] or results[-places[k]])
    end
  end
  for i = 1, keeps == "all" and #results or 0 do
    kept = keep_at(kept, -i, results[i])
  end
  local entry = {
    id = id,
    rule = rule,
    attributes = attributes,
    sources = sources,
    outputs = outputs,
    kept = kept,
    users = #set,
  }
  for i = 1, #set do
    local entries = set[i].entries
    entries[#entries + 1] = entry
  end
end

---Takes the last entry off a list. What it kept is released, unless another tape has it too.
---@param entries clcore.Entry[]
function M.pop(entries)
  local entry = entries[#entries]
  entries[#entries], entry.users = nil, entry.users - 1
  if entry.users > 0 or entry.kept == NONE then return end
  for _, value in next, entry.kept do
    if type(value) == "userdata" then drop(value) end
  end
end

---The rule of an operation that only changes its input's type, or broadcasts it.
---@type clcore.Rule
M.IDENTITY = { name = "identity", passes = { true }, each = function(_, _, g) return g end }

---Puts a real array of floats on a tape, as a value that nothing before it there has led to.
---@param tape clcore.Tape
---@param a clcore.Array
---@return clcore.Taped
function M.watch(tape, a)
  M.record(M.IDENTITY, { a }, nil, { a })
  local outer = M.source(a)
  mark(a, outer and outer.id or M.new_id(), union({ outer }, tape).number)
  return M.source(a) --[[@as clcore.Taped]]
end

---A copy that is on no tape; any other value as it is.
---@generic T
---@param value T
---@return T
function M.detached(value)
  if not internal.is_array(value) then return value end
  local copy = value --[[@as clcore.Array]]:copy()
  local real, imaginary = internal.parts(copy)
  mark(real or copy, 0, 0)
  if imaginary then mark(imaginary, 0, 0) end
  return copy
end

---Ends a tape, and releases what it has kept.
---@param tape clcore.Tape
function M.close(tape)
  M.set_open(tape, false)
  while tape.entries[1] do
    M.pop(tape.entries)
  end
end

local Tape = { __close = M.close }

---An open tape. As a to-be-closed variable, it is emptied at the end of its scope.
---@return clcore.Tape
function M.new()
  return setmetatable({ number = M.new_id(), is_open = true, entries = {}, sets = {} }, Tape)
end

return M
