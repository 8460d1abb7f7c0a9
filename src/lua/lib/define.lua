-- How the library's functions are written in Lua. A file of them gets the module's functions,
-- `internal`, and `use`, which gives what another file returns. It returns its tables of functions,
-- whose names say where they go; see `destinations`. It is compiled when one is first called.
--
-- A function's annotation is also its check. Each argument is checked by the type of its @param, as
-- CHECKS lists them, and an options table by the @field lines of its class. That table may be given
-- in place of the optional arguments before it, and is empty if it is absent. It may also give
-- those of them that have a check, by name; so may a last table where there is no class of options.
-- The arrays that a call has made are released at its end, but for its results and those that
-- `internal.outlast` was given.
-- cmake/array_library.cmake reads the annotations when building, and makes `declarations` of them.
local library, internal, private, core, declarations = ...

local concat, format, sub, unpack = table.concat, string.format, string.sub, table.unpack
local ipairs, next, rawget, rawlen, type = ipairs, next, rawget, rawlen, type

---@class (private) clcore.Parameter
---@field name string
---@field type string
---@field optional boolean

---Raises at the script's line. It formats as `string.format`, and an array stands for its shape.
---@param message string
---@param ... any
function internal.refuse(message, ...)
  local values = { ... }
  for i, value in next, values do
    if internal.is_array(value) then values[i] = internal.shape_text(value) end
  end
  internal.raise(format(message, unpack(values)))
end

---@param kind type
---@return fun(value: any, what: string): any
local function of_kind(kind)
  return function(value, what)
    if type(value) == kind then return value end
    internal.refuse("%s needs a %s, got %s", what, kind, internal.describe(value))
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
    if seen[axes[i]] then internal.refuse("the axes name axis %d twice", axes[i]) end
    seen[axes[i]] = true
  end
  return axes
end

internal.axes = check_axes

---@param value any
---@param values any[]
---@return clcore.Array
local function check_array_like(value, _, values)
  if internal.is_array(value) then return internal.operand(value) end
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

---@param value any
---@return boolean
local function is_options(value)
  return type(value) == "table" and rawlen(value) == 0 and not rawget(value, "im")
end

---@param fn function
---@param parameters { [integer]: clcore.Parameter, fields: clcore.Parameter[]? }
---@return function
local function with_checks(fn, parameters)
  local count, fields, names, named, words = #parameters, parameters.fields, {}, {}, {}
  for i, parameter in ipairs(parameters) do
    words[i] = "the " .. parameter.name
    if parameter.optional and CHECKS[parameter.type] then
      named[i], names[#names + 1] = parameter.name, parameter.name
    end
  end
  for _, field in ipairs(fields or {}) do
    names[#names + 1] = field.name
  end
  local allowed, checks = concat(names, " "), {}
  for i, parameter in ipairs(parameters) do
    checks[i] = CHECKS[parameter.type]
  end

  return function(...)
    local values, last, given = { ... }, count, nil
    while last > 1 and values[last] == nil and parameters[last - 1].optional do
      last = last - 1
    end
    if fields and last == count or (fields or named[last]) and is_options(values[last]) then
      given, values[last] = values[last], nil
    end
    if given ~= nil then internal.options(given, allowed) end
    for i = 1, count do
      local value, check = values[i], checks[i]
      if given and named[i] and rawget(given, named[i]) ~= nil then
        if value ~= nil then internal.refuse("the %s is given twice", named[i]) end
        value = rawget(given, named[i])
      end
      if check and (value ~= nil or not parameters[i].optional) then
        values[i] = check(value, words[i], values)
      end
    end
    if fields then
      local options = {}
      for i = 1, given and #fields or 0 do
        local field = fields[i]
        local value, check = rawget(given or options, field.name), CHECKS[field.type]
        if check and (value ~= nil or not field.optional) then
          value = check(value, field.name, values)
        end
        options[field.name] = value
      end
      values[count] = options
    end
    return fn(unpack(values, 1, count))
  end
end

-- The script may change its module, so the library works with a copy.
local functions = core.copy(library)
library.fft, functions.fft, library.linalg, functions.linalg = {}, {}, {}, {}

---Where the functions of each table go: for scripts or for the binding, and for the library. Those
---of F are also methods. Those of H call a function of the script's, so the arrays that are made in
---them are not released. Those of M are for other files, and their arguments are not checked.
local destinations = {
  F = { library, functions },
  A = { library, functions },
  H = { library, functions },
  P = { private, functions },
  fft = { library.fft, functions.fft },
  linalg = { library.linalg, functions.linalg },
}

---@param ... any
---@return any ... the same, whose arrays are not released at the end of the call
local function outlasting(...)
  for _, value in next, { ... } do
    if internal.is_array(value) then internal.outlast(value) end
    if type(value) == "table" and not internal.metatable(value) then
      for _, field in next, value do
        if internal.is_array(field) then internal.outlast(field) end
      end
    end
  end
  return ...
end

---A module's function that takes a function of the script's. It is called as those of H are, and
---only its checks have a name to put in their errors.
---@param name string
---@param fn function
---@param parameters clcore.Parameter[]
---@return function
local function with_checks_first(name, fn, parameters)
  local check = internal.define(name, #parameters, with_checks(outlasting, parameters), false)
  return function(...) return fn(check(...)) end
end

---@type table<string, table<string, function>>
local loaded = {}

---@param file string
---@return table<string, function>
local function use(file)
  if loaded[file] then return loaded[file] end
  local all, chunk, parameters = {}, internal.load(file, core.globals)
  for _, group in ipairs { chunk(functions, internal, use) } do
    for key, value in next, group do
      local list = parameters[key]
      all[key] = list and list.calls_back and with_checks_first(key, value, list)
        or list and with_checks(value, list)
        or value
    end
  end
  loaded[file] = all
  return all
end

---All the library's functions share this, since a closure for each would slow the collector.
---@param file string
---@param name string
---@param ... any
---@return any ...
local function call(file, name, ...) return (loaded[file] or use(file))[name](...) end

---@param file string
---@param name string
---@return function
local function without_scope(file, name)
  return function(...) return call(file, name, ...) end
end

for _, declaration in ipairs(declarations) do
  local file, owner, name, arity = unpack(declaration)
  local outside, inside = unpack(destinations[owner])
  -- The binding hands "map" over to "map_function" if it is given one.
  local shown = sub(name, -9) == "_function" and sub(name, 1, -10) or name
  outside[name] = owner == "H" and without_scope(file, name)
    or internal.define(shown, arity, call, owner == "F", file, name)
  inside[name] = outside[name]
  -- A keyword of Lua's has a mark after it, and is also there without.
  local bare = sub(name, -1) == "_" and sub(name, 1, -2)
  if bare then outside[bare] = internal.define(bare, arity, call, owner == "F", file, name) end
end

---What `require` gives for one of the modules in lib/nn and lib/science. A function's table has the
---module's name.
---@param module string
---@return table<string, function>
function private.open(module)
  local all = {}
  for _, declaration in ipairs(internal.modules()[module]) do
    local file, _, name, arity, calls_back = unpack(declaration)
    all[name] = calls_back and without_scope(file, name)
      or internal.define(name, arity, call, false, file, name)
  end
  return all
end

private.float_types = internal.float_types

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
