-- A checkpoint is recorded like any other code, and its entries are then replaced by one that keeps
-- only its arguments and results. The backward pass opens the tape again and repeats the call, so
-- the new entries lead to the same arguments, and to whatever the function captures.
local A, internal, use = ...

local backward, common, random = use "gradients/backward", use "common", use "random"
local tapes, trees = use "gradients/tape", use "gradients/tree"

---@class (private) clcore.Replay
---@field fn function
---@field arguments any Their outline.
---@field random_state integer[]
---@field fingerprint integer
---@field constants table<integer, integer> See `summarise`.

local M = {}

local NAME = "checkpoint"

---@param hash integer
---@param value any
---@return integer
local function mix(hash, value)
  if type(value) == "table" then
    for _, item in ipairs(value) do
      hash = mix(hash, item)
    end
    return mix(hash, value.fingerprint or value.shift)
  end
  local bytes = type(value) == "number" and string.pack("n", value)
    or (type(value) == "string" and value or "") .. "        "
  for at = 1, #bytes - 7, 8 do
    hash = (hash ~ string.unpack("j", bytes, at)) * 0x9e3779b97f4a7c15
    hash = hash ~ hash >> 29
  end
  return hash
end

---What two runs must have in common: a hash of the operations, their Lua numbers and the earlier
---values that they use; and the arrays that their rules need and that are not differentiated.
---@param run clcore.Tape
---@param start integer an id from before the run
---@return integer fingerprint, clcore.Array[] constants
local function summarise(run, start)
  local hash, constants = internal.taping.summarise(run.in_c, start)
  for _, entry in ipairs(run.entries) do
    hash = mix(mix(hash, entry.rule.name), entry.attributes)
    for place, source in ipairs(entry.sources) do
      local kept = entry.kept[place]
      hash = mix(hash, source and source.id < start and source.id or kept)
      constants[#constants + 1] = not source and type(kept) == "userdata" and kept or nil
    end
  end
  return hash, constants
end

---Whether a result is not what it was, beyond rounding.
---@param new clcore.Array
---@param old clcore.Array
---@return clcore.Array
local function differs(new, old)
  new, old = tapes.detached(new), tapes.detached(old)
  local size = A.where(old:isfinite(), old:abs(), 0):max(nil, common.KEEP)
  local is_far = (new - old):abs():gt(size * A.finfo(old).eps ^ (2 / 3))
  return (is_far | new:isnan():ne(old:isnan())):any(nil, common.KEEP):reshape {}
end

---@param entry clcore.Entry
---@param pass clcore.Pass
---@return clcore.Array[] results, (clcore.Taped|false)[] outputs
local function run_again(entry, pass)
  local tape, replay = pass.tape, entry.attributes
  local state = random.exchange_state(replay.random_state)
  local _ <close> = setmetatable({}, {
    __close = function()
      tapes.set_open(tape, false)
      random.exchange_state(state)
    end,
  })
  tapes.set_open(tape, true)
  local arguments = trees.rebuild(
    replay.arguments,
    function(place) return entry.kept[place]:copy() end
  )
  local results = table.pack(replay.fn(table.unpack(arguments, 1, arguments.n)))
  local arrays, outputs = trees.flatten(NAME, results), {}
  for i, a in ipairs(arrays) do
    outputs[i] = tapes.source_on(tape, a)
  end
  return arrays, outputs
end

---@type clcore.Rule
local RULE = { name = NAME }

function RULE.all(entry, cotangents, pass)
  local replay, start = entry.attributes, tapes.new_id()
  local results, outputs = run_again(entry, pass)
  local run <close> = tapes.split(pass.tape, start)
  local fingerprint, constants = summarise(run, start)
  local is_same = fingerprint == replay.fingerprint and #outputs == #entry.outputs
  for i, age in next, replay.constants do
    is_same = is_same and constants[i] and internal.age(constants[i]) == age
  end
  for i = 1, #outputs do
    local g = cotangents[i]
    local output, name, shape = outputs[i], internal.form(g or results[i])
    if not is_same or g and not (output and output.type == name and output.shape == shape) then
      break
    end
    if g and g.count > 0 then
      pass.differs = differs(results[i], entry.kept[-i]) | (pass.differs or false)
    end
    backward.add(pass, outputs[i], g)
    cotangents[i] = nil
  end
  if not is_same or next(cotangents) then backward.refuse_replay(pass) end
  if pass.differs then pass.differs:eval() end
  backward.sweep(pass, run, true)
  internal.taping.evaluate(pass.totals)
end

---Replaces what a tape has recorded since `start` by one entry.
---@param tape clcore.Tape
---@param call table
---@param results clcore.Array[]
local function collapse(tape, call, results)
  local run <close> = tapes.split(tape, call.start)
  local fingerprint, constants = summarise(run, call.start)
  ---@type clcore.Replay
  local replay = {
    fn = call.fn,
    arguments = call.arguments,
    random_state = call.random_state,
    fingerprint = fingerprint,
    constants = {},
  }
  local kept, sources, outputs, is_kept = {}, {}, {}, {}
  for i, input in ipairs(call.inputs) do
    kept[i], sources[i] = internal.keep(input), tapes.source_on(tape, input)
  end
  -- A captured array is kept too, so that a write to it gives a value of another age.
  for i, constant in ipairs(constants) do
    local age = internal.age(constant)
    if age < call.age then
      kept[#kept + 1] = not is_kept[age] and internal.keep(constant) or nil
      replay.constants[i], is_kept[age] = age, true
    end
  end
  for i, result in ipairs(results) do
    local output = tapes.source_on(tape, result)
    outputs[i] = output and output.id > call.start and output.id or false
    kept[-i] = outputs[i] and internal.keep(result) or nil
  end
  tape.entries[#tape.entries + 1] = {
    id = tapes.new_id(),
    rule = RULE,
    attributes = replay,
    sources = sources,
    outputs = outputs,
    kept = kept,
  }
end

---@param fn function
---@param ... any
---@return any ...
function M.call(fn, ...)
  local inputs, arguments = trees.flatten(NAME, table.pack(...))
  local call = { fn = fn, inputs = {}, arguments = arguments, start = tapes.new_id() }
  for i, input in ipairs(inputs) do
    call.inputs[i] = input:copy()
  end
  call.age = inputs[1] and internal.age(common.zeros(inputs[1], {})) or 0
  call.random_state = random.exchange_state()
  local results = table.pack(fn(...))
  local arrays, is_done = trees.flatten(NAME, results), {}
  for _, a in ipairs(arrays) do
    for _, tape in ipairs((tapes.of { a })) do
      if not is_done[tape] and tapes.source_on(tape, a).id > call.start then
        collapse(tape, call, arrays)
        is_done[tape] = true
      end
    end
  end
  for _, input in ipairs(call.inputs) do
    input:release()
  end
  -- A lazy result would hold on to all that it is computed from.
  if next(is_done) then A.eval(table.unpack(arrays)) end
  return table.unpack(results, 1, results.n)
end

return M
