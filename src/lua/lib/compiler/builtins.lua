-- Lua's basic functions, and those for tables and strings. mathematics.lua and groups.lua add to
-- them.
local use, internal = ...

local errors, ir, merge, names = use "errors", use "ir", use "merge", use "names"
local operators, state, tables, values = use "operators", use "state", use "tables", use "values"
local constant, format, is_number, unpack =
  ir.constant, string.format, values.is_number, table.unpack

---@class (private) clcore.Builtin
---@field [1] function Takes the compilation and the arguments, and gives the results.
---@field takes? string[] Each argument's type, with "?" if optional. None is then a union.
---@field others? string The same for all after those.
---@field fold? function Is called in its place if all the arguments are constants.

local M = { PRELUDE = "=[clcore] compiler/prelude.lua" }

local MOST_VALUES = 250

---@type table<string, clcore.Builtin|function>
local all = {}

---@param c clcore.Compilation
---@param value clcore.Value
---@param what string
---@return integer
local function constant_integer(c, value, what)
  return math.tointeger(errors.constant(c, value, what))
    or errors.fail(c, { what, " must be a whole number" })
end

---@param c clcore.Compilation
---@param list clcore.Value[]
---@return clcore.Value
local function count_present(c, list)
  local count = constant(#list)
  for i = #list, 1, -1 do
    local is_absent = values.map(
      c,
      list[i],
      function(option) return constant(option == values.NONE) end
    )
    count = values.select(c, is_absent, constant(i - 1), count)
    if ir.same(is_absent, ir.FALSE) then break end
  end
  return count
end

all.select = {
  function(c, which, ...)
    local count = select("#", ...)
    if which.value == "#" then return count_present(c, { ... }) end
    local place = constant_integer(c, which, "the index of select")
    if place == 0 or place < -count then
      errors.fail(c, { "bad argument #1 to 'select' (index out of range)" })
    end
    return select(place, ...)
  end,
  takes = { "any" },
}

all.type = {
  function(c, value)
    return values.map(
      c,
      value or ir.NIL,
      function(option) return constant(values.type_name(option)) end
    )
  end,
}

all.tonumber = {
  function(c, value)
    if value.kind == "text" then errors.constant(c, value, "a string") end
    return is_number(value) and value or ir.NIL
  end,
  takes = { "any" },
  fold = tonumber,
}

all.rawequal = { operators.raw_equal, takes = { "any", "any" } }
all.rawget = { tables.get, takes = { "table", "any" } }
all.rawlen = { tables.length, takes = { "table" }, fold = rawlen }
all.next_key = {
  function(c, source, key) return tables.next_key(c, source, key or ir.NIL) end,
  takes = { "table", "any?" },
}
all.metatable = { tables.metatable, takes = { "any" } }
all.is_view = { function(_, value) return constant(value.kind == "view") end, takes = { "any" } }
all.is_short =
  { function(_, length) return constant(length.kind == "const" and length.value <= 16) end }
all.known =
  { function(c, value) return constant(errors.constant(c, value, "the length of a list")) end }

all.rawset = {
  function(c, target, key, value)
    tables.set(c, target, key, value or ir.NIL)
    return target
  end,
  takes = { "table", "any" },
}

all.setmetatable = {
  function(c, target, metatable)
    if target.kind ~= "ref" then
      errors.refuse(c, "a function may set the metatable only of a table that it has made")
    end
    state.set(c, target, state.META, metatable or ir.NIL)
    return target
  end,
  takes = { "table", "table?" },
}

all["table.pack"] = { function(c, ...) return state.pack(c, { ... }, 1) end }

all["table.unpack"] = {
  function(c, list, from, to)
    local first = from and from.type ~= "nil" and from or ir.ONE
    local last = to and to.type ~= "nil" and to or operators.length(c, list)
    local items, offset = {}, constant_integer(c, first, "the start of table.unpack") - 1
    local count = constant_integer(c, last, "the length of what is unpacked") - offset
    if count > MOST_VALUES then
      errors.refuse(c, format("table.unpack may give at most %d values", MOST_VALUES))
    end
    -- An __index may merge paths, so the items wait in the stack.
    local top = c.state.top
    for i = 1, count do
      local item = operators.index(c, list, constant(offset + i))
      c.state.stack[top + i], c.state.top = item, top + i
    end
    c.state.top = top
    return unpack(table.move(c.state.stack, top + 1, top + count, 1, items))
  end,
  takes = { "any", "number?", "number?" },
}

---@param value clcore.Value
---@return clcore.Value
local function text_of(value)
  if value.type == "string" then return value end
  if value.kind == "const" and value.type ~= "function" then
    return constant(tostring(value.value))
  end
  return {
    kind = "text",
    type = "string",
    pieces = { { values.is_scalar(value) and value or constant(value.type) } },
  }
end

all.text = { function(_, value) return text_of(value) end, takes = { "any" } }

all["string.format"] = {
  function(c, template, ...)
    local pieces, arguments, used = {}, { ... }, 0
    for plain, directive in
      string.gmatch(errors.constant(c, template, "a format"), "([^%%]*)(%%?[-+ #%d.]*.?)")
    do
      pieces[#pieces + 1] = { constant(directive == "%%" and plain .. "%" or plain) }
      used = used + (directive ~= "" and directive ~= "%%" and 1 or 0)
      for _, piece in
        ipairs(
          directive ~= ""
              and directive ~= "%%"
              and operators.pieces(text_of(arguments[used] or ir.NIL))
            or {}
        )
      do
        pieces[#pieces + 1] = {
          piece[1],
          format = piece.format or is_number(arguments[used] or ir.NIL) and directive or nil,
        }
        if arguments[used] and arguments[used].kind == "const" then
          pieces[#pieces] =
            { constant((select(2, pcall(format, directive, arguments[used].value)))) }
        end
      end
    end
    return { kind = "text", type = "string", pieces = pieces }
  end,
  others = "any",
  fold = format,
}

for _, name in ipairs { "byte", "find", "len", "match" } do
  all["string." .. name] = {
    function(c, ...)
      for _, argument in ipairs { ... } do
        errors.constant(c, argument, format("each argument of 'string.%s'", name))
      end
    end,
    others = "any",
    fold = string[name],
  }
end

-- These may go into the message of an error, as a question mark.
for _, name in ipairs { "char", "gsub", "lower", "rep", "reverse", "sub", "upper" } do
  all["string." .. name] = {
    function(c, ...)
      for _, argument in ipairs { ... } do
        if
          argument.type == "function"
          or name == "sub" and argument.kind == "instr" and (...).kind == "const"
        then
          errors.constant(c, argument, format("each argument of 'string.%s'", name))
        end
      end
      return values.TEXT
    end,
    others = "any",
    fold = name ~= "rep" and string[name] or nil,
  }
end

all.error = {
  function(c, message, level)
    local pieces = {}
    message = message or ir.NIL
    message = (message.type == "string" or is_number(message)) and message
      or constant(format("(error object is a %s value)", values.type_name(message)))
    for i, piece in ipairs(operators.pieces(message)) do
      pieces[i] = piece[1]
    end
    c.raises = true
    errors.fail(c, pieces, level and level.kind == "const" and math.tointeger(level.value) or nil)
  end,
  takes = { "any?", "number?" },
}

all.print = {
  function(c, ...)
    local print = { op = "print", has_effect = true, pieces = {} }
    for i, argument in ipairs { ... } do
      table.insert(print.pieces, i > 1 and "\t" or "")
      for _, piece in ipairs(operators.pieces(text_of(argument))) do
        if piece == values.TEXT.pieces[1] then
          errors.refuse(c, "print cannot write a string that is chosen or changed on the device")
        end
        print[#print + 1] = piece[1].kind ~= "const" and piece[1] or nil
        table.insert(
          print.pieces,
          piece[1].kind == "const" and tostring(piece[1].value) or { format = piece.format }
        )
      end
    end
    ir.add(c, print)
  end,
  others = "any",
}

use("mathematics")(all)
use("groups")(all)

-- What prelude.lua calls by a name of its own is a function that stands for that name.
local own = setmetatable({}, {
  __index = function(self, name)
    self[name] = function() return name end
    names.add(self[name], name)
    return self[name]
  end,
})
for _, name in ipairs {
  "text",
  "is_short",
  "known",
  "truncate",
  "saturate",
  "log",
  "log2",
  "log10",
  "fraction",
  "high_product",
} do
  local _ = own[name]
end
for name, fn in next, internal.load("compiler/prelude", _ENV)(own) do
  all[name] = fn
end

---What the compiler has for a function of this name: a builtin, or a function of prelude.lua.
---@param name string|false|nil
---@return clcore.Builtin|function|nil
function M.find(name) return all[name] end

---@param c clcore.Compilation
---@param builtin clcore.Builtin
---@param arguments clcore.Value[]
---@return clcore.Value ...
local function fold_or_call(c, builtin, arguments)
  local constants, folds = {}, builtin.fold ~= nil
  for i, argument in ipairs(arguments) do
    constants[i] = argument.value
    folds = folds and argument.kind == "const" and argument.type ~= "function"
  end
  if not folds then return builtin[1](c, unpack(arguments)) end
  local results = table.pack(pcall(builtin.fold, unpack(constants, 1, #arguments)))
  if not results[1] then errors.fail(c, { tostring(results[2]) }) end
  for i = 2, results.n do
    results[i] = constant(results[i])
  end
  return unpack(results, 2, results.n)
end

---Checks the arguments from `place` on, each option of a union on a path of its own, and calls a
---builtin.
---@param c clcore.Compilation
---@param name string
---@param builtin clcore.Builtin
---@param arguments clcore.Value[]
---@param place integer?
---@return clcore.Value ...
function M.apply(c, name, builtin, arguments, place)
  place = place or 1
  local wanted = builtin.takes and builtin.takes[place] or place <= #arguments and builtin.others
  if not wanted then return fold_or_call(c, builtin, arguments) end
  return merge.each(c, arguments[place] or values.NONE, function(argument)
    local kind, optional = string.match(wanted, "^(%a+)(%??)")
    argument = kind == "number" and operators.coerced(argument) or argument
    local found = argument.kind == "view" and "array" or values.type_name(argument)
    if
      not (found == kind or kind == "any" and arguments[place] or optional ~= "" and found == "nil")
    then
      local text = format(
        "bad argument #%d to '%s' (%s expected, got %s)",
        place,
        string.match(name, "[^.]*$"),
        kind == "any" and "value" or kind,
        arguments[place] and found or "no value"
      )
      errors.fail(c, { text, unpack(argument.missing or {}) })
    end
    local narrowed = table.move(arguments, 1, #arguments, 1, {})
    narrowed[place] = arguments[place] and argument
    return M.apply(c, name, builtin, narrowed, place + 1)
  end)
end

return M
