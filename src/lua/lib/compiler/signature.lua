-- The two forms of compiled code: a kernel, and a function that the arrays' kernels call.
--
-- The parameters are an element's operands, the numbers, the arrays and then the call's data. The
-- data has the lists, and the numbers that there is no room for among the parameters.
local use, internal = ...

local emit, expressions, simplify = use "emit", use "expressions", use "simplify"
local statements, templates = use "statements", use "lanes/templates"
local variation, vectors = use "lanes/variation", use "lanes/vectors"
local views = use "views"
local as, concat, format, type_of = expressions.as, table.concat, string.format, expressions.type_of

---@class (private) clcore.Code
---@field head string The helpers.
---@field tail string The parameters and the body.
---@field operands clcore.Value[]
---@field numbers clcore.Value[]
---@field memories clcore.Memory[]
---@field stored clcore.Value[] The numbers at the start of the data.
---@field has_data boolean
---@field checks boolean?
---@field has_floats boolean?
---@field is_call boolean See array/graph/snippet.h.
---@field may_loop boolean? Likewise.
---@field has_loop boolean?
---@field has_math boolean? It calls a function of floats that is far faster in lanes.
---@field has_lanes boolean It takes 16 elements at once.
---@field cost integer
---@field bytes table<string, integer> By space; and `temporary`, which a CPU's driver adds for each
---work-item.
---@field [string] any What its user keeps of it.

local M = {}

local MOST_NUMBERS, CHEAP_COST, LOOP_COST, MOST_COST = 48, 40, 16, 4096
local FIRST_LANE = "(16 * get_global_id(0) - 15 * get_global_offset(0) + 1)"
local IDS = {
  index = "get_global_id(%d) + 1",
  local_id = "get_local_id(%d) + 1",
  group_id = "get_group_id(%d) + 1",
  group_size = "get_local_size(%d)",
}
---@param scalar string
---@return string
local function stored_as(scalar) return views.STORED[scalar] or scalar end

---Sorts what the code needs from its call into the lists of `code`.
---@param variant clcore.Variant
---@param w clcore.Writer
---@return clcore.Code, clcore.Value[] inputs
local function gather(variant, w)
  local code, inputs, seen =
    { operands = {}, numbers = {}, memories = {}, stored = {}, cost = 0, has_data = false }, {}, {}
  local function add(input)
    if input.op ~= "input" or seen[input] then return end
    seen[input], inputs[#inputs + 1] = true, input
    if not IDS[input.role] then
      table.insert(input.scalar and code.operands or code.numbers, input)
    end
  end
  for _, input in ipairs(variant.required) do
    add(input)
  end
  simplify.each_instr(variant.blocks, function(instr, block)
    if not w.uses[instr] then return end
    for _, operand in ipairs(instr) do
      if w.uses[operand] then add(operand) end
    end
    local memory, op = instr.memory, instr.op
    if memory and memory.node and not seen[memory] then
      seen[memory], code.memories[#code.memories + 1] = true, memory
    end
    local divides = instr.type == "int"
      and (op == "idiv" or op == "mod" or op == "fmod")
      and instr[2].kind ~= "const"
    code.has_data, code.has_loop =
      code.has_data or instr.column ~= nil, code.has_loop or block.is_loop
    code.is_call = code.is_call
      or instr.has_effect
      or memory ~= nil
      or instr.type == "list"
      or divides
    code.has_math = code.has_math or templates.is_math(instr)
    code.cost = code.cost + (statements.is_cheap(op) and 1 or (memory or op == "check") and 2 or 12)
  end)
  -- A loop with a count is short for the zeros that a fault leaves.
  for _, block in ipairs(variant.blocks) do
    local has_count = not block.is_loop
    for _, instr in ipairs(block) do
      has_count = has_count or instr.bounds ~= nil
    end
    code.may_loop = code.may_loop or not has_count
  end
  code.cost = math.min(code.has_loop and LOOP_COST * code.cost or code.cost, MOST_COST)
  local room = variant.is_kernel and MOST_NUMBERS
    or internal.MAX_OPERANDS - #code.operands - #code.memories - 1
  while #code.numbers > math.max(room, 0) do
    code.has_data, code.stored[#code.stored + 1] = true, table.remove(code.numbers)
  end
  return code, inputs
end

---@param variant clcore.Variant
---@param w clcore.Writer
---@param code clcore.Code
---@param inputs clcore.Value[]
---@return string[] parameters, string[] prologue
local function declare(variant, w, code, inputs)
  local parameters, prologue, sources = {}, {}, {}
  for _, input in ipairs(inputs) do
    statements.name(w, input, type_of(w, input))
    sources[input] = IDS[input.role]
      and format("(%s)" .. IDS[input.role], w.types[input], variant.dimensions - input.axis)
  end
  for _, list in ipairs { code.operands, code.numbers } do
    for _, input in ipairs(list) do
      local given = views.NARROW[input.scalar] and "float"
        or input.scalar and stored_as(input.scalar)
        or input.type == "int" and "long"
        or w.real
      local name = given == w.types[input] and w.names[input] or "given_" .. w.names[input]
      if w.lanes and input.scalar then
        w.lanes.varies[input], given = true, given .. "16"
      end
      parameters[#parameters + 1], sources[input] =
        given .. " " .. name, name ~= w.names[input] and name
    end
  end
  for _, memory in ipairs(code.memories) do
    local element = memory.element == memory.scalar and stored_as(memory.scalar) or "void"
    parameters[#parameters + 1] = format(
      "global %s%s *%s%s",
      memory.is_written and "" or "const ",
      element,
      variant.are_apart and "restrict " or "",
      statements.name(w, memory)
    )
  end
  parameters[#parameters + 1] = code.has_data and "global const long *data" or nil
  for i, input in ipairs(code.stored) do
    sources[input] = expressions.data(w, input, i - 1)
  end
  for _, input in ipairs(inputs) do
    local source, type = sources[input], w.types[input]
    source = source and w.facts.fixed[input] or source
    if source and w.lanes and w.lanes.varies[input] then
      source = not input.scalar
          and format(
            "(%s)FIRST_INDEX + __builtin_convertvector(%s, %s16)",
            type,
            vectors.LANES,
            type
          )
        or format(
          type == "bool" and "__builtin_convertvector(%s != (uchar16)0, int16)"
            or "__builtin_convertvector(%s, %s16)",
          source,
          type
        )
      source, type =
        string.gsub(source, "FIRST_INDEX", FIRST_LANE), type == "bool" and "int16" or type .. "16"
    end
    prologue[#prologue + 1] = source and format("const %s %s = %s;", type, w.names[input], source)
      or nil
  end
  -- The range is rounded up to whole groups.
  for axis = 1, variant.is_kernel and #variant.required // 2 or 0 do
    local last, has_lanes =
      w.names[variant.required[2 * axis]], w.lanes and axis == variant.dimensions
    local first = has_lanes and FIRST_LANE
      or format("get_global_id(%d) + 1", variant.dimensions - axis)
    prologue[#prologue + 1] = format("if (%s > %s) return;", first, last)
    prologue[#prologue + 1] = has_lanes
        and format("const int last_lane = min(%s - (long)%s, 15L);", last, first)
      or nil
  end
  prologue[#prologue + 1] = w.lanes
    and format("const int16 mask0 = %s <= last_lane;", vectors.LANES)
  return parameters, prologue
end

---@param w clcore.Writer
---@param types string[]
---@param results any the return, or nil
---@return string
local function finish(w, types, results)
  local parts = {}
  for i, type in ipairs(types) do
    local result = not results and "0"
      or not w.lanes and as(w, results[i])
      or vectors.as(w, results[i], stored_as(type)) .. (type == "bool" and " & (uchar16)1" or "")
    parts[i] = i == 1 and format("return %s;", result) or format("*result%d = %s;", i, result)
  end
  return format("%s %s", concat(parts, " ", 2), parts[1] or "return;")
end

---@param variant clcore.Variant
---@param facts clcore.Facts
---@param cuts_loops boolean
---@param may_have_lanes boolean
---@return clcore.Code
function M.write(variant, facts, cuts_loops, may_have_lanes)
  local types = variant.types
  ---@type clcore.Writer
  local w
  w = {
    real = variant.real,
    facts = facts,
    general = variant.general,
    cuts_loops = cuts_loops,
    uses = simplify.count_uses(variant.blocks, facts.proved),
    names = {},
    types = {},
    helpers = {},
    head = {},
    lines = {},
    texts = { size = 0 },
    count = 0,
    bytes = { private = 0, ["local"] = 0, temporary = 0 },
    finish = function(results) return finish(w, types, results) end,
  }
  local code, inputs = gather(variant, w)
  code.is_call = code.is_call
    or code.has_loop
    or code.has_data
    or #types > 1
    or (code.cost > CHEAP_COST or may_have_lanes and code.has_math == true)
      and not variant.is_pair
  w.lanes = may_have_lanes
      and (code.is_call or variant.is_kernel)
      and not variant.is_pair
      and not variant.uses_groups
      and variation.find(
        variant.blocks,
        w.uses,
        function(input)
          return input.scalar ~= nil or input.role == "index" and input.axis == variant.dimensions
        end
      )
    or nil
  if w.lanes and variant.is_kernel then
    w.lanes.varies[variant.required[2 * variant.dimensions - 1]] = true
  end
  local parameters, prologue = declare(variant, w, code, inputs)
  local body = emit.body(w, variant.blocks, prologue)
  for i = 2, #types do
    parameters[#parameters + 1] =
      format("private %s%s *result%d", stored_as(types[i]), w.lanes and "16" or "", i)
  end
  parameters[#parameters + 1] = w.lanes and not variant.is_kernel and "int last_lane" or nil
  if w.checks then
    table.insert(parameters, variant.is_kernel and 1 or #parameters + 1, "global uint *faults")
  end
  code.head, code.tail = concat(w.helpers), format("(%s) %s", concat(parameters, ", "), body)
  code.checks, code.has_floats, code.bytes = w.checks, w.has_floats, w.bytes
  code.is_call, code.has_lanes = code.is_call or w.checks or false, w.lanes ~= nil
  return code
end

return M
