-- What the compiler knows about a Lua value. Beside ir.lua's scalars, its kind may be:
--
--   const     also nil, a string, or a function of C or of prelude.lua
--   ref       a table, a closure or a variable that closures share, in the state's heap
--   captured  a table or a function of the script's: `node`, and its `index` if the node has many
--   view      an array or a part of one: `layout` and `offset`
--   text      a string that is built, which only a message may be: `pieces` of { value, format = }
--   union     the one of its `options` that the integer `tag` picks when the kernel runs
--
-- No option is itself a union, and no two are of one class.
local use = ...

local ir = use "ir"

local M = {}

---What a function gives in place of a result that it has only on other paths.
M.NONE = { kind = "const", type = "nil" }

---@param value clcore.Value
---@return boolean
function M.is_number(value) return value.type == "int" or value.type == "float" end

---@param value clcore.Value
---@return boolean
function M.is_scalar(value)
  return value.type == "int" or value.type == "float" or value.type == "bool"
end

---@param value clcore.Value not a union
---@return string
function M.type_name(value)
  return M.is_number(value) and "number" or value.type == "bool" and "boolean" or value.type
end

---A value's options as { tag, value }, without those that the way to `block` has ruled out.
---@param value clcore.Value
---@param block clcore.Block?
---@return { [1]: integer, [2]: clcore.Value }[]
function M.options(value, block)
  if value.kind ~= "union" then return { { 0, value } } end
  local allowed = block and block.known[value.tag]
  if not allowed then return value.options end
  local left = {}
  for _, option in ipairs(value.options) do
    left[#left + 1] = allowed[option[1]] and option or nil
  end
  return left[1] and left or value.options
end

---Notes that in a block, and in all that it dominates, a union is one of these options.
---@param block clcore.Block
---@param union clcore.Value
---@param options { [1]: integer }[]
function M.narrow(block, union, options)
  local allowed, known, count = {}, {}, 0
  for _, option in ipairs(options) do
    allowed[option[1]] = true
  end
  for tag, others in next, block.known do
    known[tag], count = others, count + 1
  end
  -- Forgetting costs only a check when the kernel runs, and keeps a long function quick to compile.
  block.known = count < 64 and known or {}
  block.known[union.tag] = allowed
end

local NUMBER, BOOLEAN, TEXT =
  {}, {}, { kind = "text", type = "string", pieces = { { ir.constant "?" } } }
local MISSING = { kind = "const", type = "nil", missing = {} }
M.TEXT = TEXT -- a string of which nothing is known
local PAYLOADS = { captured = "index", view = "offset" }

---Values of one class differ at most in one scalar, their payload.
---@param value clcore.Value
---@return any class, clcore.Value? payload
local function class_of(value)
  if M.is_scalar(value) then return value.type == "bool" and BOOLEAN or NUMBER, value end
  if value.kind == "const" then return value.value or value == M.NONE and value or ir.NIL end
  if value.kind == "captured" then return value.node, value.index end
  return value.layout or value.kind == "text" and TEXT or value, value.offset
end

---How `combine` picks among its inputs.
---@class (private) clcore.Selector
---@field pick fun(scalars: table): clcore.Value Of one type, by input; some are absent.
---@field enter fun(input: integer): clcore.Block Makes it current for what only that input needs.
---@field forgets? boolean What each input knows of a union.
---@field rename? fun(value: clcore.Value, input: integer): clcore.Value

---@param c clcore.Compilation
---@param group table the values of one class, by input
---@param selector clcore.Selector
---@return clcore.Value
local function combine_class(c, group, selector)
  local first, has_float = group.first, false
  for _, input in ipairs(group.inputs) do
    has_float = has_float or group.payloads[input].type == "float"
  end
  if not group.inputs[1] then
    if not group.differs or first.kind == "const" and not first.missing then return first end
    return first.kind == "text" and TEXT
      or group.is_missing and MISSING
      or first.missing and ir.NIL
      or first
  end
  for _, input in ipairs(has_float and group.inputs or {}) do
    selector.enter(input)
    group.payloads[input] = ir.to_float(c, group.payloads[input])
  end
  local payload = selector.pick(group.payloads)
  if M.is_scalar(first) then return payload end
  return {
    kind = first.kind,
    type = first.type,
    node = first.node,
    layout = first.layout,
    [PAYLOADS[first.kind]] = payload,
  }
end

---The value that is one of `inputs`. An integer beside a float becomes a float.
---@param c clcore.Compilation
---@param inputs table<integer, clcore.Value> from 0; some may be absent
---@param count integer
---@param selector clcore.Selector
---@return clcore.Value
function M.combine(c, inputs, count, selector)
  local groups, by_class, numbers = {}, {}, {}
  for input = 0, count - 1 do
    numbers[input] = {}
    local given = inputs[input]
    for _, option in ipairs(given and M.options(given, selector.enter(input)) or {}) do
      local value = selector.rename and selector.rename(option[2], input) or option[2]
      local class, payload = class_of(value)
      local group = by_class[class]
        or { first = value, inputs = {}, payloads = {}, number = #groups }
      by_class[class], groups[group.number + 1] = group, group
      group.differs = group.differs or value ~= group.first
      group.is_missing = group.is_missing ~= false and value.missing ~= nil
      group.payloads[input], group.inputs[#group.inputs + 1] = payload, payload and input
      numbers[input][option[1]], numbers[input].count = ir.constant(group.number), option[1] + 1
    end
  end
  if #groups == 1 then return combine_class(c, groups[1], selector) end
  local tags, options = {}, {}
  for input = 0, count - 1 do
    if inputs[input] then
      selector.enter(input)
      tags[input] = ir.choose(c, inputs[input].tag or ir.ZERO, numbers[input], numbers[input].count)
    end
  end
  for i, group in ipairs(groups) do
    options[i] = { i - 1, combine_class(c, group, selector) }
  end
  return { kind = "union", tag = selector.pick(tags), options = options }
end

---The one of `inputs` that an integer picks.
---@param c clcore.Compilation
---@param tag clcore.Value
---@param inputs table<integer, clcore.Value> from 0; it picks none that is absent
---@param count integer
---@return clcore.Value
function M.choose(c, tag, inputs, count)
  if tag.kind == "const" then return inputs[tag.value] end
  return M.combine(c, inputs, count, {
    pick = function(scalars) return ir.choose(c, tag, scalars, count) end,
    enter = function() return c.state.block end,
  })
end

---@param c clcore.Compilation
---@param condition clcore.Value
---@param yes clcore.Value
---@param no clcore.Value
---@return clcore.Value
function M.select(c, condition, yes, no)
  return M.choose(c, ir.pure(c, "select", "int", condition, ir.ZERO, ir.ONE), { [0] = yes, no }, 2)
end

---Applies a function that makes no branch to whichever option a value is.
---@param c clcore.Compilation
---@param value clcore.Value
---@param fn fun(option: clcore.Value): clcore.Value
---@return clcore.Value
function M.map(c, value, fn)
  if value.kind ~= "union" then return fn(value) end
  local results, count = {}, 0
  for _, option in ipairs(M.options(value, c.state.block)) do
    results[option[1]], count = fn(option[2]), option[1] + 1
  end
  return M.choose(c, value.tag, results, count)
end

---@param value clcore.Value not a union
---@return clcore.Value
function M.truth(value)
  return value.type == "bool" and value or value.type == "nil" and ir.FALSE or ir.TRUE
end

---@param value clcore.Value not a union
---@return clcore.Value
function M.is_present(value) return value.type == "nil" and ir.FALSE or ir.TRUE end

return M
