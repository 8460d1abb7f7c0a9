-- Brings the rules together, and tells the binding (lua/array/tape.h) which functions have one.
local _, internal, use = ...

local array_rules, element_rules = use "gradients/array_rules", use "gradients/element_rules"
local matrix_rules, tapes, trees =
  use "gradients/matrix_rules", use "gradients/tape", use "gradients/tree"

---A call of a function that has a rule of its own. The rule gets it, and then the cotangent of each
---result or nil. It gives the gradient for each argument, or nil for zeros.
---@class (private) clcore.Call
---@field [integer] any The arguments.
---@field n integer
---@field results any[]
---@field cotangents fun(): any[] Gives them all, with zeros in place of nil.
---@field wants table<integer, boolean> The arguments that are differentiated.

local M = {}

local detached, renew = internal.detached, internal.renew

local function set_of(words)
  local set = {}
  for word in string.gmatch(words, "%S+") do
    set[word] = true
  end
  return set
end

-- The functions of C that may get a differentiated array, beside the element-wise ones of floats.
-- Each records what it does, or refuses it, or gives no floats. Any other raises.
local accepted = set_of [[
  __add __sub __mul __div __idiv __mod __pow __unm __band __bor __bxor __bnot __shl __shr __lt __le
  arcsin arccos arctan arctan2 arcsinh arccosh arctanh power apply astype
  lt le gt ge eq ne isnan isinf isfinite signbit logical_and logical_or logical_xor logical_not
  bitwise_and bitwise_or bitwise_xor invert left_shift right_shift
  sum prod min max argmin argmax any all reduce matmul dot to fetch
  __index __newindex slice fit gather reshape flatten expand_dims squeeze transpose T mT
  broadcast_to roll concatenate stack array full operand typed copy eval
  type nbytes is_complex join parts pairs from_pairs __tostring
]]
for _, names in ipairs { element_rules.COMPOSITE, internal.ops } do
  for name in next, names do
    accepted[name] = true
  end
end
internal.taping.accepted, internal.taping.readers = accepted, set_of "item totable"

---@param name string of an operation
---@param is_float boolean whether its first result is
---@param inputs any[]
---@param attributes any
---@param results clcore.Array[]
function internal.taping.record(name, is_float, inputs, attributes, results)
  local rule = array_rules.RULES[name]
  rule = rule or array_rules.CHOICES[name] and array_rules.CHOICES[name](attributes, inputs)
  if not rule and (name == "reinterpret" or is_float) then internal.no_rule "it" end
  if rule and is_float then tapes.record(rule, inputs, attributes, results) end
end

---@param entry clcore.Entry
---@param cotangents table<integer, clcore.Array>
---@return table<integer, clcore.Array>
local function apply_composite(entry, cotangents)
  local kept, outlines, gradients = entry.kept, entry.attributes, {}
  local firsts, call = outlines.firsts, { n = #outlines, wants = {} }
  for i, outline in ipairs(outlines) do
    call[i] = trees.rebuild(outline, function(place) return renew(kept[firsts[i] + place - 1]) end)
    for place = firsts[i], firsts[i + 1] - 1 do
      call.wants[i] = call.wants[i] or entry.sources[place] ~= false
    end
  end
  call.results = trees.rebuild(outlines.results, function(place) return renew(kept[-place]) end)
  function call.cotangents()
    return trees.rebuild(
      outlines.results,
      function(place) return cotangents[place] or kept[-place]:zeros_like() end
    )
  end
  local given = trees.rebuild(outlines.results, function(place) return cotangents[place] end)
  local found = table.pack(outlines.backward(call, table.unpack(given, 1, given.n)))
  for i = 1, call.n do
    local place = firsts[i]
    trees.map(entry.rule.name, function(argument, g)
      if not internal.is_array(argument) then return end
      local real, imaginary = internal.parts(g)
      local is_complex = internal.is_complex(argument)
      gradients[place], gradients[place + 1] = real or g, is_complex and imaginary or nil
      place = place + (is_complex and 2 or 1)
    end, found[i] and call[i] or nil, found[i])
  end
  return gradients
end

---Calls a function with no tape, and records the call as one operation. Arguments and results are
---trees, and so are their cotangents.
---@param name string
---@param fn function
---@param backward fun(call: clcore.Call, ...: any): ...: any
---@param ... any
---@return any ...
function M.call_with(name, fn, backward, ...)
  local arguments, inputs = table.pack(...), {}
  local outlines = { firsts = { 1 }, backward = backward }
  for i = 1, arguments.n do
    local arrays, outline = trees.flatten(name, arguments[i])
    for _, a in ipairs(arrays) do
      inputs[#inputs + 1] = a:copy()
    end
    outlines[i], outlines.firsts[i + 1] = outline, #inputs + 1
    arguments[i] = trees.rebuild(outline, function(place) return detached(arrays[place]) end)
  end
  local outputs, outline =
    trees.flatten(name, table.pack(fn(table.unpack(arguments, 1, arguments.n))))
  for i, output in ipairs(outputs) do
    if internal.is_differentiated(output) then
      internal.fail(
        name,
        "the function uses a differentiated array that is not among its arguments"
      )
    end
    outputs[i] = detached(output)
  end
  outlines.results = outline
  tapes.record({ name = name, keeps = "all", all = apply_composite }, inputs, outlines, outputs)
  local results = trees.rebuild(outline, function(place) return outputs[place] end)
  return table.unpack(results, 1, results.n)
end

---The same for a function of the library's, by the name of its rule.
---@param name string
---@param fn function
---@param ... any
---@return any ...
function M.call(name, fn, ...)
  local backward = matrix_rules[name]
    or array_rules.COMPOSITE[name]
    or element_rules.COMPOSITE[name]
  return M.call_with(name, fn, backward, ...)
end

---@param value clcore.Array
---@param plain clcore.Array
---@return clcore.Array
function M.with_derivative_of(value, plain)
  local real, imaginary = internal.parts(value)
  if real then
    return internal.join(
      M.with_derivative_of(real, plain:real()),
      M.with_derivative_of(imaginary, plain:imag())
    )
  end
  return internal.taping.with_derivative_of(value, plain)
end

return M
