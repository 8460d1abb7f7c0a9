-- How the library's functions are written in Lua. A file of them gets the module's functions,
-- `internal`, and `use`, which gives what another file returns. It returns its tables of functions,
-- whose names say where they go; see `homes`. It is compiled when one of them is first called.
--
-- A function's annotation is also its check. Each argument is checked by the type of its @param, as
-- CHECKS lists them, and an options table by the @field lines of its class. That table may be given
-- in place of the optional arguments before it, and is empty if it is absent. It may also give
-- those of them that have a check, by name; so may a last table where there is no class of options.
local library, internal, private = ...

local concat, unpack = table.concat, table.unpack
local find, format, gmatch, gsub = string.find, string.format, string.gmatch, string.gsub
local match = string.match
local ipairs, next, rawget, rawlen, select, type = ipairs, next, rawget, rawlen, select, type

---@class (private) clcore.Parameter
---@field name string
---@field type string
---@field optional boolean

---@param kind type
---@return fun(value: any, what: string): any
local function of_kind(kind)
  return function(value, what)
    if type(value) == kind then return value end
    internal.refuse(format("%s needs a %s, got %s", what, kind, internal.describe(value)))
  end
end

---@param value any
---@param rank integer
---@return integer|integer[]
local function check_axes(value, rank)
  if type(value) ~= "table" then return internal.axis(value, rank) end
  local axes, seen = {}, {}
  for i = 1, internal.list(value, "the axes") do
    axes[i] = internal.axis(rawget(value, i), rank)
    if seen[axes[i]] then internal.refuse(format("the axes name axis %d twice", axes[i])) end
    seen[axes[i]] = true
  end
  return axes
end

---@param value any
---@param values any[]
---@return clcore.Array
local function check_array_like(value, _, values)
  local arrays = {}
  for _, other in next, values do
    arrays[#arrays + 1] = internal.is_array(other) and other or nil
  end
  return internal.operand(value, unpack(arrays))
end

---Each gives the value as the function gets it. An axis is one of the first argument's, from 1.
---@type table<string, fun(value: any, what: string, values: any[]): any>
local CHECKS = {
  ["clcore.Array"] = function(value) return internal.array(value) or value end,
  ["clcore.ArrayLike"] = check_array_like,
  ["clcore.Axis"] = function(value, _, values) return internal.axis(value, values[1].ndim) end,
  ["clcore.Axes"] = function(value, _, values) return check_axes(value, values[1].ndim) end,
  ["clcore.ArrayType"] = function(value) return (internal.type_info(value)) end,
  -- These are left to the function, but may be given by name.
  ["clcore.Order"] = function(value) return value end,
  ["clcore.Lengths"] = function(value) return value end,
  integer = function(value, what) return internal.integer(value, what) end,
  number = of_kind "number",
  string = of_kind "string",
  boolean = of_kind "boolean",
}

---@type table<string, clcore.Parameter[]>
local option_classes = {}

---@param parameter clcore.Parameter
---@param value any
---@param what string
---@param values any[]
---@return any
local function checked(parameter, value, what, values)
  local check = CHECKS[parameter.type]
  if not check or (value == nil and parameter.optional) then return value end
  return check(value, what, values)
end

---@param value any
---@return boolean
local function is_options(value)
  return type(value) == "table" and rawlen(value) == 0 and not rawget(value, "im")
end

---@param fn function
---@param parameters clcore.Parameter[]
---@return function
local function with_checks(fn, parameters)
  local count, names, named = #parameters, {}, {}
  if count > 0 and parameters[count].name == "..." then return fn end
  local fields = count > 0 and option_classes[parameters[count].type]
  for i, parameter in ipairs(parameters) do
    if parameter.optional and CHECKS[parameter.type] then
      named[i], names[#names + 1] = parameter.name, parameter.name
    end
  end
  for _, field in ipairs(fields or {}) do
    names[#names + 1] = field.name
  end
  local allowed = concat(names, " ")

  return function(...)
    local values, last, given = { ... }, count, nil
    while last > 1 and values[last] == nil and parameters[last - 1].optional do
      last = last - 1
    end
    if fields and last == count or (fields or named[last]) and is_options(values[last]) then
      given, values[last] = values[last], nil
    end
    if given ~= nil then internal.options(given, allowed) end
    for i, parameter in ipairs(parameters) do
      if given and named[i] and rawget(given, named[i]) ~= nil then
        if values[i] ~= nil then internal.refuse(format("the %s is given twice", named[i])) end
        values[i] = rawget(given, named[i])
      end
      values[i] = checked(parameter, values[i], "the " .. parameter.name, values)
    end
    if fields then
      local options = {}
      for _, field in ipairs(given and fields or options) do
        options[field.name] = checked(field, rawget(given or {}, field.name), field.name, values)
      end
      values[count] = options
    end
    return fn(unpack(values, 1, count))
  end
end

---@param source string
---@return table<string, clcore.Parameter[]>
local function read_annotations(source)
  local functions, list = {}, {}
  for start, name, rest in gmatch(source, "\n([-@%l]+) (%S+)([^\n]*)") do
    if start == "---@param" or start == "---@field" then
      local bare, mark = match(name, "^(.-)(%??)$")
      list[#list + 1] = { name = bare, optional = mark == "?", type = match(rest, "%S+") }
    elseif start == "---@class" then
      list = {}
      option_classes[name == "(private)" and match(rest, "%S+") or name] = list
    elseif start == "---@alias" then
      list = {}
    elseif start == "function" then
      local owner, key = match(name, "(%w+)%.([%w_]+)")
      functions[key], list = owner ~= "M" and list or nil, {}
    elseif start == "local" then
      list = {}
    end
  end
  return functions
end

---@generic T: table
---@param original T
---@return T
local function copy(original)
  local result = {}
  for name, value in next, original do
    result[name] = value
  end
  return result
end

-- The script may change its module and its globals, so the library works with copies.
local functions = copy(library)
local globals = {
  math = copy(math),
  string = copy(string),
  table = copy(table),
  ipairs = ipairs,
  next = next,
  rawget = rawget,
  rawlen = rawlen,
  select = select,
  type = type,
}
library.fft, functions.fft, library.linalg, functions.linalg = {}, {}, {}, {}

---Where the functions of each table go: for scripts or for the binding, and for the library. Those
---of F are also methods. Those of M are for other files, and their arguments are not checked.
local homes = {
  F = { library, functions },
  A = { library, functions },
  P = { private, functions },
  fft = { library.fft, functions.fft },
  linalg = { library.linalg, functions.linalg },
}

---@type table<string, integer>, table<string, table<string, function>>
local places, loaded = {}, {}

---@param file string
---@return table<string, function>
local function use(file)
  if loaded[file] then return loaded[file] end
  local name, source = internal.source(places[file])
  if file ~= "common" then use "common" end -- it has the classes of options that files share
  local annotations, all = read_annotations(source), {}
  for _, group in ipairs { internal.load(name, source, globals)(functions, internal, use) } do
    for key, value in next, group do
      all[key] = annotations[key] and with_checks(value, annotations[key]) or value
    end
  end
  loaded[file] = all
  return all
end

---@param file string
---@param source string
local function declare(file, source)
  local at = find(source, "\nfunction ", 1, true)
  while at do
    local owner, name, parameters = match(source, "^\nfunction (%w+)%.([%w_]+)(%b())", at)
    local home = homes[owner]
    if home then
      local arity = find(parameters, "...", 1, true) and -1
        or select(2, gsub(parameters, "[%w_]+", ""))
      local function call(...) return (loaded[file] or use(file))[name](...) end
      home[1][name] = internal.define(name, arity, call, owner == "F")
      home[2][name] = home[1][name]
      -- A keyword of Lua's has a mark after it, and is also there without.
      local bare = match(name, "^(.*)_$")
      if bare then home[1][bare] = internal.define(bare, arity, call, owner == "F") end
    end
    at = find(source, "\nfunction ", at + 1, true)
  end
end

for place = 1, math.maxinteger do
  local name, source = internal.source(place)
  if not name then break end
  places[match(name, "[%w_]+")] = place
  declare(match(name, "[%w_]+"), source)
end

-- The Array API standard has these in both places.
for _, name in ipairs { "matmul", "matrix_transpose", "tensordot", "vecdot" } do
  library.linalg[name] = library[name]
end

-- What the binding hands over when it meets a complex number.
private.complex = setmetatable({}, {
  __index = function(self, name)
    local fn = use("complex")[name] or use("complex_math")[name] or use("complex_reductions")[name]
    self[name] = fn and internal.define(name, -1, fn, false)
    return rawget(self, name)
  end,
})
