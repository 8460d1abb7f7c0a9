-- Runs a function with a tape, and gives derivatives in the structure of its arguments and results.
--
-- Forward mode has no rules of its own. The backward pass is linear in the cotangents, so the
-- backward pass of that gives the tangents.
local A, internal, use = ...

local backward, common, rules = use "gradients/backward", use "common", use "gradients/rules"
local tapes, trees = use "gradients/tape", use "gradients/tree"
local filled, watch = internal.filled, internal.taping.watch
local format, pack, unpack = string.format, table.pack, table.unpack

---A call that has been recorded.
---@class (private) clcore.Trace
---@field name string Of the function that the script has called.
---@field tape clcore.Tape
---@field arguments clcore.Outline Of a list of those that are differentiated.
---@field inputs integer[] The id of each real array in them.
---@field zeros clcore.Array[] In the place of each of those.
---@field results any The list of all.
---@field result clcore.Outline Of the first.
---@field arrays clcore.Array[] The real arrays of that.
---@field outputs (clcore.Taped|false)[] For each of those.

local M = {}

---An array of no axes that stands for a Lua number, and has all its digits if the device can.
---@param number number
---@param near clcore.Array?
---@return clcore.Array
local function weak(number, near)
  near = near or A.zeros {}
  return internal.weaken(
    common.constant(near, number, internal.has_double(near) and "double" or "float")
  )
end

---@param name string
---@param tree any
---@param what string
---@param near fun(): clcore.Array?
---@return any a copy whose leaves are all arrays
local function as_arrays(name, tree, what, near)
  return trees.map(name, function(leaf)
    if type(leaf) == "number" then return weak(leaf, near()) end
    if internal.is_array(leaf) then return leaf:copy() end
    local message = "%s must be an array, a number or a table of those, got %s"
    internal.fail(name, format(message, what, internal.describe(leaf)))
  end, tree)
end

---Calls `fn`, and closes the tape.
---@param name string
---@param tape clcore.Tape
---@param fn function
---@param arguments { n: integer }
---@param argnums integer[]
---@return clcore.Trace
local function record(name, tape, fn, arguments, argnums)
  local self, chosen = { name = name, tape = tape, inputs = {}, zeros = {}, outputs = {} }, {}
  for i, place in ipairs(argnums) do
    chosen[i] = arguments[place]
  end
  local first = nil
  local function near()
    first = self.zeros[1] or first or trees.flatten(name, chosen)[1]
    for i = 1, arguments.n do
      first = first or internal.is_array(arguments[i]) and arguments[i] or nil
    end
    first = first or A.zeros {}
    return first
  end
  for i, place in ipairs(argnums) do
    chosen[i] = as_arrays(name, chosen[i], "argument " .. place, near)
    arguments[place] = chosen[i]
  end
  local leaves
  leaves, self.arguments = trees.flatten(name, chosen)
  for i, leaf in ipairs(leaves) do
    self.inputs[i], self.zeros[i] = watch(leaf, tape.in_c), filled(leaf, 0)
    if not self.inputs[i] then
      local message = 'cannot differentiate by an array of %s: convert it with astype "float"'
      internal.fail(name, format(message, leaf.type))
    end
  end
  self.results = pack(fn(unpack(arguments, 1, arguments.n)))
  self.results[1] = as_arrays(name, self.results[1], "the function's result", near)
  self.arrays, self.result = trees.flatten(name, self.results[1])
  for i, a in ipairs(self.arrays) do
    self.outputs[i], self.arrays[i] = tapes.source_on(tape, a), a:copy()
  end
  tapes.set_open(tape, false)
  return self
end

---The same for a tape that outlasts the call, unless that fails.
---@param name string
---@param fn function
---@param arguments { n: integer }
---@param count integer of the first arguments that are differentiated
---@return clcore.Trace
local function record_lasting(name, fn, arguments, count)
  local tape, argnums, self = tapes.new(), {}, nil
  local _ <close> = setmetatable({}, { __close = function() return self or tapes.close(tape) end })
  for i = 1, count do
    argnums[i] = i
  end
  self = record(name, tape, fn, arguments, argnums)
  return self
end

---The gradient for each real array of the arguments.
---@param self clcore.Trace
---@param cotangents table<integer, clcore.Array>
---@param is_last boolean
---@return clcore.Array[]
local function pull_back(self, cotangents, is_last)
  local found = backward.run(self.name, self.tape, self.outputs, cotangents, self.inputs, is_last)
  for i, zeros in ipairs(self.zeros) do
    found[i] = found[i] or zeros:copy()
    if internal.is_weak(zeros) then internal.weaken(found[i]) end
  end
  return found
end

---@param outline clcore.Outline
---@param arrays clcore.Array[]
---@return any
local function rebuild(outline, arrays)
  return trees.rebuild(outline, function(place) return arrays[place] end)
end

---A tangent or a cotangent, in the type of the array that it belongs to.
---@param name string
---@param a clcore.Array
---@param value any an array or a list of that shape, or a number for every element
---@param what string
---@return clcore.Array
local function read_one(name, a, value, what)
  if type(value) == "number" then return a:full_like(value) end
  if not internal.is_array(value) and type(value) ~= "table" then
    internal.fail(name, format("%s needs an array, got %s", what, internal.describe(value)))
  end
  value = common.constant(a, value)
  local wanted, shape = internal.shape_text(a), internal.shape_text(value)
  if shape ~= wanted then
    internal.fail(name, format("%s needs the shape %s, got %s", what, wanted, shape))
  end
  return value
end

---The same for a tree, as its real arrays.
---@param name string
---@param model any
---@param given any
---@param what string
---@return clcore.Array[]
local function read_like(name, model, given, what)
  local function read(a, value) return read_one(name, a, value, what) end
  return (trees.flatten(name, trees.map(name, read, model, given)))
end

---@param name string
---@param fn function
---@param argnums integer[]
---@param ... any
---@return any ... the value, the gradients, and the other results
function M.value_and_grad(name, fn, argnums, ...)
  local tape <close> = tapes.new()
  local self = record(name, tape, fn, pack(...), argnums)
  local value = self.results[1]
  if not internal.is_array(value) or value.count ~= 1 or internal.is_complex(value) then
    local is_array = internal.is_array(value)
    local got = is_array and format("%s of shape %s", value.type, internal.shape_text(value))
    internal.fail(name, "the function's result must be one real number, got " .. (got or "a table"))
  end
  local all = rebuild(self.arguments, pull_back(self, { filled(value, 1) }, true))
  table.move(self.results, 2, self.results.n, #argnums + 1, all)
  return value.ndim == 0 and value or value:reshape {},
    unpack(all, 1, #argnums + math.max(self.results.n - 1, 0))
end

---@param fn function
---@param ... any
---@return any result, function pull_back, any ...
function M.vjp(fn, ...)
  local count = select("#", ...)
  local self = record_lasting("vjp", fn, pack(...), count)
  local function of_cotangent(cotangent)
    local given = read_like("vjp", rebuild(self.result, self.arrays), cotangent, "the cotangent")
    return unpack(rebuild(self.arguments, pull_back(self, given, false)), 1, count)
  end
  return self.results[1], of_cotangent, unpack(self.results, 2, self.results.n)
end

---Records the backward pass on a second tape, and gives a function from tangents to tangents.
---@param self clcore.Trace
---@param tape clcore.Tape
---@return fun(tangents: table<integer, clcore.Array>, is_last: boolean): clcore.Array[]
local function linearise(self, tape)
  local cotangents, inputs, outputs, places = {}, {}, {}, {}
  for i, a in ipairs(self.arrays) do
    if self.outputs[i] then
      cotangents[i], places[i] = a:zeros_like(), #inputs + 1
      inputs[#inputs + 1] = watch(cotangents[i], tape.in_c)
    end
  end
  for i, gradient in ipairs(pull_back(self, cotangents, true)) do
    outputs[i] = tapes.source_on(tape, gradient)
  end
  tapes.set_open(tape, false)
  return function(tangents, is_last)
    local found, results = backward.run(self.name, tape, outputs, tangents, inputs, is_last), {}
    for i, a in ipairs(self.arrays) do
      results[i] = found[places[i]] or a:zeros_like()
    end
    return results
  end
end

---@param fn function
---@param primals any[]
---@param tangents any[]
---@return any result, any tangent, any ...
function M.jvp(fn, primals, tangents)
  local count = rawlen(primals)
  local self = record_lasting("jvp", fn, pack(unpack(primals, 1, count)), count)
  local _ <close> = self.tape
  local tape <close> = tapes.new()
  local given = read_like("jvp", rebuild(self.arguments, self.zeros), tangents, "a tangent")
  local tangent = rebuild(self.result, linearise(self, tape)(given, true))
  return self.results[1], tangent, unpack(self.results, 2, self.results.n)
end

---Applies a linear function to each array of zeros with one element 1.
---@param from clcore.Array[] like its inputs
---@param to clcore.Array[] like its results
---@param fn fun(inputs: table<integer, clcore.Array>, is_last: boolean): clcore.Array[]
---@return clcore.Array[][] by input and result, with a row for each element of the input
local function rows_of(from, to, fn)
  local blocks = {}
  for i, a in ipairs(from) do
    local rows = {}
    for element = 1, a.count do
      local unit = internal.positions(a):eq(element - 1):astype(a.type)
      rows[element] = to[1] and { A.eval(unpack(fn({ [i] = unit }, false))) }
    end
    blocks[i] = {}
    for k, b in ipairs(to) do
      local own = {}
      for element, row in ipairs(rows) do
        own[element] = row[k]:flatten()
      end
      blocks[i][k] = own[1] and A.stack(own) or common.zeros(b, { 0, b.count })
    end
  end
  return blocks
end

---@param name string
---@param fn function
---@param ... any
---@return any
function M.jacobian(name, fn, ...)
  local self = record_lasting(name, fn, pack(...), 1)
  local _ <close> = self.tape
  local inputs, excess = self.zeros, 0
  for side, outline in ipairs { self.arguments, self.result } do
    if trees.has_complex(outline) then
      internal.fail(name, "needs real arguments and results: use the real and imaginary parts")
    end
    for _, a in ipairs(side == 1 and inputs or self.arrays) do
      excess = excess + (side == 1 and -a.count or a.count)
    end
  end
  -- One pass for each result or for each input, whichever are fewer.
  local tape <close> = tapes.new()
  local blocks = excess > 0 and rows_of(inputs, self.arrays, linearise(self, tape))
    or rows_of(self.arrays, inputs, function(units) return pull_back(self, units, false) end)
  local output = 0
  return trees.map(name, function(result)
    output = output + 1
    return trees.rebuild(self.arguments, function(input)
      local block = excess > 0 and blocks[input][output].T or blocks[output][input]
      local type = common.is_whole(result) and inputs[input].type or result.type
      return block:reshape(common.ending(result.shape, 0, unpack(inputs[input].shape))):astype(type)
    end)[1]
  end, self.results[1])
end

---@param fn function
---@param rule function
---@param ... any
---@return any ...
function M.call_custom(fn, rule, ...)
  local name = "custom_gradient"
  local arrays = trees.flatten(name, pack(...))
  local function forward(...)
    local results = pack(fn(...))
    for i = 1, results.n do
      results[i] = trees.map(
        name,
        function(leaf) return type(leaf) == "number" and weak(leaf, arrays[1]) or leaf end,
        results[i]
      )
    end
    return unpack(results, 1, results.n)
  end
  local function list_or_one(list, count)
    return count == 1 and list[1] or { unpack(list, 1, count) }
  end
  local function of_cotangents(call)
    local results = call.results
    local cotangents = list_or_one(call.cotangents(), results.n)
    local found = pack(rule(list_or_one(call, call.n), cotangents, list_or_one(results, results.n)))
    for i = 1, call.n do
      found[i] = call.wants[i]
          and trees.map(name, function(a, g)
            if not internal.is_array(a) or common.is_whole(a) then return a end
            return read_one(name, a, g, "the gradient for argument " .. i)
          end, call[i], found[i])
        or nil
    end
    return unpack(found, 1, call.n)
  end
  for _, a in ipairs(arrays) do
    if internal.is_differentiated(a) then
      return rules.call_with(name, forward, of_cotangents, ...)
    end
  end
  return fn(...)
end

return M
