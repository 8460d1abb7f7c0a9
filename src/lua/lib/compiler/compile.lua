-- From a function to blocks of instructions, and the cache of those. The passes are:
--
--   bytecode, decode   a function's ops
--   evaluate           instructions (ir), and the captured values that they depend on (guards)
--   simplify           fewer of them
--
-- bind.lua goes on from there:
--
--   ranges             which checks are needed, and which integers are narrow
--   signature, emit    OpenCL C
local use, internal = ...

local captured, errors, evaluate, guards =
  use "captured", use "errors", use "evaluate", use "guards"
local ir, merge = use "ir", use "merge"
local names, simplify, state, values, views =
  use "names", use "simplify", use "state", use "values", use "views"
local constant, format, pure = ir.constant, string.format, ir.pure

---What to compile. The function is the first of the call's arguments.
---@class (private) clcore.Request
---@field is_kernel boolean?
---@field dimensions integer How many indices it takes.
---@field operands (string|false)[] The element type of each array of A.map, else false.
---@field is_weak boolean[]? Whether each stands for a Lua number, and so decides no type.
---@field real "double"|"float"
---@field types table<integer|"all", string> Of the results, as far as they are given.
---@field is_pair boolean? All its operands are parameters, in their order.

---@class (private) clcore.Compilation
---@field state clcore.State
---@field frame clcore.Frame
---@field position clcore.Position
---@field origin string Where the function is defined.
---@field entry clcore.Block
---@field serial integer
---@field size integer The instructions so far.
---@field work integer The steps so far, also those that were undone.
---@field instrs table<string, clcore.Value> Those with no effect, by what they compute.
---@field inputs table<any, clcore.Value>
---@field views table<clcore.Node, clcore.Value>
---@field captures clcore.Captures
---@field data table The memory of the captured lists.
---@field unrolled table<clcore.CodeLoop, clcore.Refusal> Why each could not be rolled.
---@field hints table<clcore.CodeLoop, table<string, table>> What changed in each, by frame.
---@field repeats number How often the current op is unrolled.
---@field unrolls_all boolean Every loop of known length, which keeps more values constant.
---@field call fun(c: clcore.Compilation, fn: clcore.Value, arguments: table): clcore.Value ...
---@field [string] any The request's fields, and what evaluate.lua lends to the files that it uses.

---A function that has been compiled for some classes of values.
---@class (private) clcore.Variant: clcore.Request
---@field name string
---@field nodes clcore.Node[]
---@field arrays integer[] The places of those that are arrays or buffers.
---@field blocks clcore.Block[]
---@field required clcore.Value[] Inputs that it takes even if it does not use them.
---@field general clcore.Facts
---@field columns clcore.Value[] A load from each captured list.
---@field codes table<any, clcore.Code>
---@field uses_groups boolean?
---@field [string] any

local M = {}

local MOST_VARIANTS, MOST_RESTARTS, MOST_APART = 32, 64, 12
local SHORT_LIST, MOST_UNROLLED, MEMORY_SIZE = 128, 4000, 16
-- A try with every loop unrolled gets the steps that are left from here.
local LATE_WORK = evaluate.MOST_WORK * 3 // 4
local SECOND_RATIO = 0xd1342543de82ef95

---The function's arguments, and the inputs that are required.
---@param c clcore.Compilation
---@param proto clcore.Prototype?
---@return clcore.Value[], clcore.Value[]
local function make_arguments(c, proto)
  local arguments, required, element = {}, {}, ir.ZERO
  local function name()
    return proto
        and proto.locals[#arguments + 1]
        and #arguments < proto.parameters
        and proto.locals[#arguments + 1].name
      or nil
  end
  for axis = 1, c.dimensions do
    local index = ir.input(c, "index" .. axis, {
      type = "int",
      role = c.is_kernel and "index" or "position",
      axis = axis,
      scalar = not c.is_kernel and "long" or nil,
      name = name(),
    })
    arguments[axis] = c.is_kernel and index or pure(c, "add", "int", index, ir.ONE)
    if c.is_kernel then
      required[2 * axis - 1], required[2 * axis] =
        index,
        ir.input(c, "last" .. axis, { type = "int", role = "last", axis = axis, name = "last" })
      element = pure(c, "add", "int", pure(c, "mul", "int", element, required[2 * axis]), index)
    end
  end
  for i, scalar in ipairs(c.operands) do
    c.touches_double = c.touches_double or scalar == "double" and not (c.is_weak or {})[i]
    arguments[#arguments + 1] = scalar
        and ir.input(c, i, {
          type = views.type_of(scalar),
          role = "operand",
          axis = i,
          scalar = scalar,
          name = name(),
        })
      or captured.argument(c, i + 1, name())
    required[#required + 1] = c.is_pair and arguments[#arguments] or nil
  end
  element = c.is_kernel and element
    or ir.input(c, "element", { type = "int", role = "element", scalar = "long", name = "element" })
  local key = ir.input(c, "key", { type = "int", role = "key", name = "key" })
  c.state.stack[state.RANDOM] = pure(
    c,
    "scramble",
    "int",
    pure(c, "add", "int", pure(c, "mul", "int", element, constant(SECOND_RATIO)), key)
  )
  return arguments, required
end

---The type that a result is stored as, unless it is given.
---@param c clcore.Compilation
---@param result clcore.Value
---@return string
local function default_type(c, result)
  local found = {}
  for _, option in ipairs(values.options(result, c.state.block)) do
    found[option[2].type] = true
  end
  if found.float then return c.touches_double and "double" or "float" end
  if found.int or found.bool then return found.int and "long" or "bool" end
  local hint = found.table and ": return its items as several results" or ""
  return errors.refuse(
    c,
    format("a result must be a number or a boolean, got %s%s", next(found), hint)
  )
end

---Ends the last block with the results, as they are stored, and gives their types.
---@param c clcore.Compilation
---@param ... clcore.Value
---@return string[]
local function finish(c, ...)
  local exit, types = { op = "return", position = c.position }, {}
  if not c.is_kernel and not ... then errors.refuse(c, "the function gives no result") end
  for i, result in ipairs(c.is_kernel and {} or { ... }) do
    local natural = default_type(c, result)
    types[i] = c.types[i] or c.types.all or natural
    exit[i] = merge.each(
      c,
      result,
      function(option) return views.storable(c, option, types[i], "a result") end
    )
    -- The array rounds it to a narrow float.
    types[i] = views.NARROW[types[i]] and c.real or types[i]
  end
  c.state.block.exit = errors.with_site(c, exit, {
    "llvmpipe has cut the function's loops short: it allows a work-item 65,535 iterations in all",
  })
  return types
end

---Whether no array that a kernel writes is also another of its arrays, which it then tests at each
---launch. A buffer may overlap any other.
---@param c clcore.Compilation
---@return boolean
local function are_apart(c)
  local arrays, apart = {}, c.is_kernel
  for _, node in ipairs(c.captures.nodes) do
    arrays[#arrays + 1] = c.views[node] and { node = node, memory = c.views[node].layout.memory }
    apart = apart and (not c.views[node] or internal.is_array(c.captures.found[node.place]))
  end
  for i, a in ipairs(apart and #arrays <= MOST_APART and arrays or {}) do
    for k = 1, i - 1 do
      local may_matter = a.memory.is_written or arrays[k].memory.is_written
      apart = apart and not (may_matter and captured.are_same(c, a, arrays[k]).value)
    end
  end
  return apart and #arrays <= MOST_APART or false
end

---One start of compiling.
---@param c clcore.Compilation
---@param proto clcore.Prototype?
---@return clcore.Variant
local function translate(c, proto)
  c.entry = ir.new_block(c)
  c.state = { block = c.entry, stack = {}, top = state.RANDOM, heap = {}, owner = {} }
  local arguments, required = make_arguments(c, proto)
  local returns, types = pcall(
    function() return finish(c, evaluate.call(c, captured.argument(c, 1), arguments)) end
  )
  if not returns and types ~= errors.FAILED then error(types, 0) end
  local blocks, failures = simplify.run(c), {}
  simplify.each_instr(
    returns and {} or blocks,
    function(instr) failures[#failures + 1] = instr.op == "fail" and instr.site or nil end
  )
  -- A mistake that no element can get past is raised at once.
  if #failures == 1 and failures[1].count == 0 and not c.raises then
    error { message = failures[1].text }
  end
  types = returns and types
    or c.is_kernel and {}
    or { not views.NARROW[c.types.all] and c.types.all or "float" }
  return {
    blocks = blocks,
    required = c.uses_groups and {} or required,
    types = types,
    uses_groups = c.uses_groups,
    are_apart = are_apart(c),
  }
end

---@param fn function
---@return clcore.Position
local function position_of(fn)
  local proto = guards.prototype(fn)
  return proto and errors.position(proto, proto.line) or { file = names.of(fn) or "?" }
end

---@param position clcore.Position
---@return string
local function origin_of(position)
  return position.line and position.file .. ":" .. position.line or position.file
end

---A name for profiles, such as "render_lua_12" for the function on line 12 of render.lua.
---@param fn function
---@return string
function M.name_of(fn)
  local position = position_of(fn)
  local base = string.gsub(string.match(position.file, "([^/\\]*)$"), "%W+", "_")
  return format(
    "%s%s_%d",
    string.find(base, "^%l") and "" or "lua_",
    string.sub(base, 1, 32),
    position.line or 0
  )
end

---One try at compiling. It gives the variant, or nil and what was thrown; and the steps so far.
---@param request clcore.Request
---@param captures clcore.Captures
---@param work integer
---@param unrolls_all boolean
---@return clcore.Variant?, any, integer
local function attempt(request, captures, work, unrolls_all)
  local fn = captures.found[0][1]
  local position = position_of(fn)
  local c = setmetatable({
    position = position,
    origin = origin_of(position),
    captures = captures,
    serial = 0,
    size = 0,
    work = work,
    instrs = {},
    inputs = {},
    views = {},
    unrolled = {},
    hints = {},
    repeats = 1,
    unrolls_all = unrolls_all,
    data = { space = "global" },
    call = evaluate.call,
    sweep = evaluate.sweep,
    arrive = evaluate.arrive,
    upvalue = internal.upvalue,
  }, { __index = request })
  local has_compiled, variant = pcall(translate, c, guards.prototype(fn))
  if not has_compiled then return nil, variant, c.work end
  variant.name, variant.origin, variant.codes, variant.columns = M.name_of(fn), c.origin, {}, {}
  variant.nodes = table.move(captures.nodes, 1, #captures.nodes, 1, {})
  variant.arrays = {}
  for place, node in ipairs(variant.nodes) do
    variant.arrays[#variant.arrays + 1] = c.views[node] and place or nil
  end
  for key, value in next, request do
    variant[key] = variant[key] or value
  end
  return variant, nil, c.work
end

---Its size, in which a use of memory counts for more; and the length of the longest list that has
---computed indices.
---@param variant clcore.Variant
---@return integer, integer?
local function measure(variant)
  local size, longest = 0, nil
  simplify.each_instr(variant.blocks, function(instr)
    size = size + (instr.memory and MEMORY_SIZE or 1)
    if instr.type == "list" then longest = math.max(longest or 0, instr.count) end
  end)
  return size, longest
end

---A list stays in registers only if its indices are constants. So a function with short lists is
---compiled again with its loops unrolled, which is kept if it does away with them.
---@param variant clcore.Variant
---@param request clcore.Request
---@param captures clcore.Captures
---@return clcore.Variant
local function without_lists(variant, request, captures)
  local _, longest = measure(variant)
  local unrolled = longest and longest <= SHORT_LIST and attempt(request, captures, LATE_WORK, true)
  if not unrolled then return variant end
  local size, left = measure(unrolled)
  return size <= MOST_UNROLLED and not left and unrolled or variant
end

---@param request clcore.Request
---@param arguments any[]
---@return clcore.Variant|string or why not
local function compile(request, arguments)
  local captures = { nodes = {}, found = { [0] = arguments }, children = {}, seen = {} }
  local origin, work, refusal = origin_of(position_of(arguments[1])), 0, nil
  for _ = 1, MOST_RESTARTS do
    local variant, thrown
    variant, thrown, work = attempt(request, captures, work, refusal ~= nil)
    if variant then return refusal and variant or without_lists(variant, request, captures) end
    if type(thrown) == "string" then
      return string.find(thrown, "stack overflow")
          and origin .. ": the function's calls and loops are nested too deeply"
        or error(thrown, 0)
    end
    -- A captured number may decide that the code is never reached.
    if thrown ~= errors.RESTART and not errors.fix_conditions(thrown.block) then
      if refusal or not thrown.may_unroll then return (refusal or thrown).message end
      refusal, work = thrown, math.max(work, LATE_WORK)
    end
  end
  return format(
    "%s: more than %d captured numbers must be known when the function is compiled",
    origin,
    MOST_RESTARTS
  )
end

---The variant for a call, which is added to a list if it has none; and the values of its nodes.
---@param variants clcore.Variant[]
---@param arguments any[]
---@param make_request fun(...: any): clcore.Request
---@param ... any for that
---@return clcore.Variant?, any[]|string
function M.find(variants, arguments, make_request, ...)
  for i = 1, #variants do
    local found = guards.match(variants[i].nodes, arguments)
    if found then return variants[i], found end
  end
  local variant = compile(make_request(...), arguments)
  if type(variant) == "string" then return nil, variant end
  local seen = {}
  simplify.each_instr(variant.blocks, function(instr)
    if instr.op == "load" and instr.column and not seen[instr.column] then
      seen[instr.column] = true
      table.insert(variant.columns, instr)
    end
  end)
  table.insert(variants, 1, variant)
  variants[MOST_VARIANTS + 1] = nil
  local found = guards.match(variant.nodes, arguments)
  if found then return variant, found end
  return nil, "a finaliser changed a captured value during the call"
end

return M
