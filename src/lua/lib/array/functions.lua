-- Arrays from functions in Lua, which lib/compiler compiles.
local _, internal, use = ...

local common, random = use "common", use "random"
local concat, move, unpack = table.concat, table.move, table.unpack

---@class clcore.FunctionOptions
---@field type? clcore.ArrayType|clcore.ArrayType[] Of all the results, or of each.
---@field precision? "double"|"float" What floats are computed in; by default doubles, as in Lua.
---@field context? clcore.Context By default that of the arrays, or else the default one.

---@class clcore.array
local A = {}
local P, M = {}, {}

local files = {}

---What a file of the compiler returns.
---@param name string
---@return any
function M.compiler(name)
  files[name] = files[name] or internal.load("compiler/" .. name, _ENV)(M.compiler, internal)
  return files[name]
end

local binder, compile, guards = M.compiler "bind", M.compiler "compile", M.compiler "guards"

---For each function's code, lists of its variants.
---@type table<any, table<string, clcore.Variant[]>>
local compiled = setmetatable({}, { __mode = "k" })

---@param precision any
---@return "double"|"float"
function M.real(precision)
  return common.choice(precision, "the precision", "double float") --[[@as any]]
end

---@param given any a type, options or nil
---@return { types: table, real: string, context: clcore.Context? }
local function read_options(given)
  if type(given) == "table" then internal.options(given, "type precision context") end
  local options, types = type(given) == "table" and given or { type = given }, {}
  local wanted = rawget(options, "type")
  local count = type(wanted) == "table" and internal.list(wanted, "the types")
  for i = 1, count or wanted ~= nil and 1 or 0 do
    local name, kind = internal.type_info(type(wanted) == "table" and rawget(wanted, i) or wanted)
    if kind == "c" then
      internal.refuse "a function cannot give complex numbers: return their two parts"
    end
    types[type(wanted) == "table" and i or "all"] = name
  end
  return {
    types = types,
    real = M.real(rawget(options, "precision")),
    context = rawget(options, "context"),
  }
end

---@param request clcore.Request
---@return clcore.Request
local function itself(request) return request end

---@param request clcore.Request
---@param arguments any[] the function, and its operands
---@return clcore.Variant, any[]
local function find_variant(request, arguments)
  local types, operands, is_weak = request.types, request.operands, request.is_weak
  local key = string.char(request.dimensions)
    .. request.real
    .. (request.is_pair and "&" or ">")
    .. (types.all or concat(types, ",") .. ",")
  for i = 1, #operands do
    key = key .. (is_weak and is_weak[i] and "?" or " ") .. (operands[i] or "")
  end
  local code = guards.prototype(arguments[1]) or arguments[1]
  compiled[code] = compiled[code] or {}
  compiled[code][key] = compiled[code][key] or {}
  local variant, found = compile.find(compiled[code][key], arguments, itself, request)
  return variant or internal.raise(found), found
end

---@param variant clcore.Variant
---@param found any[]
---@param like clcore.Array
---@param draw fun(): integer gives the key of its random streams
---@return clcore.Code, any[]
local function bind(variant, found, like, draw)
  local code, arguments =
    binder.call(variant, { found = found, sizes = like.shape }, like.context, draw)
  if not code then internal.raise(arguments) end
  if not code.snippet then
    local unused = code.has_lanes and "(uchar16 unused" or "(uchar unused"
    local has_operand = code.operands[1] ~= nil
    code.snippet = internal.snippet {
      name = variant.name,
      head = code.head,
      cost = code.cost,
      checks = code.checks or false,
      is_call = code.is_call,
      may_loop = code.may_loop,
      vector_count = code.has_lanes and math.max(#code.operands, 1) or 0,
      tail = has_operand and code.tail
        or string.gsub(code.tail, "^%((%)?)", { [")"] = unused .. ")", [""] = unused .. ", " }),
      whole_count = #code.memories + (code.has_data and 1 or 0),
      unpack(variant.types),
    }
  end
  return code, arguments
end

---The results of a variant, which may lack axes that they do not depend on.
---@param variant clcore.Variant
---@param found any[]
---@param operands any[]
---@param like clcore.Array in the shape and the context of the call
---@param draw fun(): integer
---@return clcore.Array[]
function M.run(variant, found, operands, like, draw)
  local code, arguments = bind(variant, found, like, draw)
  local inputs, shape = { not code.operands[1] and like or nil }, like.shape
  for i, input in ipairs(code.operands) do
    inputs[i] = input.role == "operand" and operands[input.axis]
      or input.role == "position" and common.count_up(like, shape[input.axis], #shape - input.axis)
      or internal.positions(like)
  end
  for i = #code.numbers + 1, #arguments do
    if arguments[i].shape == nil then
      internal.refuse "only a kernel's function can use a buffer: make an array of it"
    end
    if arguments[i].count == 0 then arguments[i] = common.zeros(arguments[i], 1) end
  end
  return {
    internal.call(
      code.snippet,
      like.context,
      variant.real,
      unpack(move(arguments, 1, #arguments, #inputs + 1, inputs))
    ),
  }
end

---@param variant clcore.Variant
---@param found any[]
---@param operands any[]
---@param like clcore.Array in the shape and the context of the results
---@param types table those that were asked for
---@return clcore.Array ...
local function call(variant, found, operands, like, types)
  local run = next(internal.taping.open) and use("gradients/compiled_rule").run or M.run
  local results, shape = run(variant, found, operands, like, random.draw_key), like.shape
  for i, result in ipairs(results) do
    local wanted = types[i] or types.all
    result = common.widened(wanted) ~= wanted and result:astype(wanted) or result
    -- The function may not depend on every axis.
    results[i] = (result.count ~= like.count or result.ndim ~= #shape)
        and result:broadcast_to(shape):copy()
      or result
  end
  return unpack(results)
end

---Zeros of a shape, in the context that is given, or else in that of a captured array.
---@param variant clcore.Variant
---@param found any[]
---@param shape any
---@param context clcore.Context?
---@return clcore.Array
local function zeros_for(variant, found, shape, context)
  for i = 1, context and 0 or #variant.arrays do
    local captured = found[variant.arrays[i]]
    context = context or internal.is_array(captured) and captured.context or nil
  end
  return internal.like(shape, context and { context = context }, "bool")
end

---@param fn function
---@param operands any[] arrays, numbers and booleans
---@param options table as read_options gives them
---@return clcore.Array ...
function M.map(fn, operands, options)
  local request, shape, context =
    { dimensions = 0, operands = {}, is_weak = {}, real = options.real, types = options.types },
    {},
    options.context
  for i, operand in ipairs(operands) do
    local is_array = internal.is_array(operand)
    if is_array and common.kind(operand) == "c" then
      internal.refuse "a function cannot take complex numbers: give it their two parts"
    end
    request.operands[i], request.is_weak[i] = is_array and operand.type, internal.is_weak(operand)
    if is_array then
      shape, context = internal.broadcast(shape, operand), context or operand.context
    end
  end
  local variant, found = find_variant(request, { fn, unpack(operands) })
  return call(variant, found, operands, zeros_for(variant, found, shape, context), options.types)
end

---@param fn function
---@param ... any
---@return clcore.Array ...
function P.map_function(fn, ...)
  local operands, count = { ... }, select("#", ...)
  while count > 0 and operands[count] == nil do
    count = count - 1
  end
  local last, given = operands[count], nil
  if
    type(last) == "string"
    or type(last) == "table" and rawlen(last) == 0 and (next(last) or count > 1)
  then
    given, operands[count], count = last, nil, count - 1
  end
  if count == 0 then internal.refuse "needs at least one operand" end
  local arrays = {}
  for i = 1, count do
    arrays[#arrays + 1] = internal.is_array(operands[i]) and operands[i] or nil
  end
  for i = 1, count do
    local kind = type(operands[i])
    if kind ~= "number" and kind ~= "boolean" and not internal.is_array(operands[i]) then
      operands[i] = internal.operand(operands[i], unpack(arrays))
    end
  end
  return M.map(fn, operands, read_options(given))
end

---The code of a function of two elements of an array, if it is simple enough for the kernels that
---reduce and scan; and the type that it gives.
---@param fn function
---@param a clcore.Array
---@param real string
---@return userdata?
function M.pair_code(fn, a, real)
  local name = a.type
  local request =
    { dimensions = 0, operands = { name, name }, real = real, types = { name }, is_pair = true }
  local variant, found = find_variant(request, { fn })
  local code = #variant.types == 1 and bind(variant, found, a, random.draw_key)
  return code and not code.is_call and not code.numbers[1] and not code.operands[3] and code.snippet
    or nil
end

---@type table<clcore.Context, table<string, clcore.Kernel>>
local kernels = setmetatable({}, { __mode = "k" })

---The kernel of one of the library's functions, in the context and the precision of an array.
---@param name string that no other has
---@param fn function
---@param like clcore.Array
---@return clcore.Kernel
function M.kernel(name, fn, like)
  local context, precision = like.context, like.type == "double" and "double" or "float"
  local known, key = kernels[context] or {}, name .. precision
  kernels[context] = known
  known[key] = known[key] or context:kernel(fn, { name = name, precision = precision })
  return known[key]
end

---An array of `fn(i, j, ...)` at each index, from 1. The function is compiled, and may read any
---array. Several results give several arrays.
---@param shape clcore.Shape
---@param fn function
---@param options? string|clcore.FunctionOptions a type, or the options
---@return clcore.Array ...
function A.fromfunction(shape, fn, options)
  if type(fn) ~= "function" then
    internal.refuse("needs a function after the shape, got %s", internal.describe(fn))
  end
  local read = read_options(options)
  local request = {
    dimensions = type(shape) == "table" and rawlen(shape) or 1,
    operands = {},
    real = read.real,
    types = read.types,
  }
  if request.dimensions > internal.MAX_RANK then internal.like(shape, nil, "bool") end
  local variant, found = find_variant(request, { fn })
  return call(variant, found, {}, zeros_for(variant, found, shape, read.context), read.types)
end

return A, P, M
