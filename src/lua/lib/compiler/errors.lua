-- The ways in which compiling a path ends early. Each is thrown, as a table.
--
-- A failure is an error that Lua would raise too, so the kernel reports it if it gets there. A
-- refusal is of something that no device can do, and is raised at the call. A restart compiles
-- again from the beginning, with some captured numbers as constants.
local use = ...

local decode, ir = use "decode", use "ir"
local concat, format, gsub, match = table.concat, string.format, string.gsub, string.match

---@class (private) clcore.Refusal
---@field message string
---@field block clcore.Block Where it was met.
---@field may_unroll boolean? It may go away if a loop around it is unrolled.

local M = { FAILED = {}, RESTART = {} }

local MOST_CALLERS, MOST_OPERANDS, LONGEST_FILE = 8, 3, 120
local MARKS = { int = "\1", float = "\2", bool = "\3" }

---@param proto clcore.Prototype
---@param line integer?
---@return clcore.Position
function M.position(proto, line)
  if not proto.file then
    local source = proto.source or "=?"
    local file = match(source, "^[@=](.*)")
      or format('[string "%s"]', match(string.sub(source, 1, 40), "^[^\r\n]*"))
    proto.file =
      gsub(#file > LONGEST_FILE and "..." .. string.sub(file, -LONGEST_FILE) or file, "%c", "?")
  end
  return { file = proto.file, line = line }
end

---"file:line: " before the text, and after it the calls that led there.
---@param c clcore.Compilation
---@param text string
---@param level integer? as for `error`
---@return string
local function located(c, text, level)
  local places, frame = {}, c.frame
  while frame do
    local proto, position = frame.proto, frame.position
    if not frame.is_prelude then
      places[#places + 1] = position.line and position.file .. ":" .. position.line
        or format("%s (in the function of line %d)", position.file, proto.line)
    end
    frame = frame.caller
  end
  places[1] = places[1] or c.origin
  local first = math.min(math.max(level or 1, 1), #places)
  local lines = { places[first] .. ": " .. text }
  local seen = {}
  for i = first + 1, #places do
    lines[#lines + 1], seen[places[i]] =
      not seen[places[i]] and #lines <= MOST_CALLERS and places[i] or nil, true
  end
  return concat(lines, "\n\tcalled from ")
end

---" (local 'x')" for an operand of the current op, or nothing.
---@param c clcore.Compilation
---@param operand integer
---@return string
function M.variable(c, operand)
  local frame = c.frame
  if not frame or frame.is_prelude then return "" end
  local op = frame.proto.code[frame.pc]
  local kind, name
  if op.name == "get_global" or op.name == "set_global" then
    kind, name = "upvalue", frame.proto.upvalues[op.key].name
    if (name or "_ENV") == "_ENV" then
      kind, name = "global", op[1].value
    end
  else
    kind, name = decode.describe(frame.proto, frame.pc, op[operand])
  end
  return name and format(" (%s '%s')", kind, name) or ""
end

---Makes an instruction report a message, whose pieces are strings and values.
---@param c clcore.Compilation
---@param instr table
---@param pieces (string|clcore.Value)[]
---@param level integer?
---@return clcore.Value
function M.with_site(c, instr, pieces, level)
  local words, count = {}, 0
  for i, piece in ipairs(pieces) do
    if type(piece) == "string" or piece.kind == "const" then
      words[i] = gsub(type(piece) == "string" and piece or tostring(piece.value), "[\0-\4]", "?")
    elseif MARKS[piece.type] and count < MOST_OPERANDS then
      words[i], instr[#instr + 1], count = MARKS[piece.type], piece, count + 1
    else
      words[i] = "?"
    end
  end
  instr.site = { text = located(c, concat(words), level), count = count }
  return instr
end

---Ends the current path with an error.
---@param c clcore.Compilation
---@param pieces (string|clcore.Value)[]
---@param level integer?
function M.fail(c, pieces, level)
  local exit = M.with_site(c, { op = "fail", position = c.position }, pieces, level)
  c.state.block.exit = exit
  error(M.FAILED)
end

---The same for a value of the wrong type, which is an operand of the current op.
---@param c clcore.Compilation
---@param action string
---@param value clcore.Value
---@param type_name string
---@param operand integer
function M.fail_type(c, action, value, type_name, operand)
  local text = format("attempt to %s a %s value%s", action, type_name, M.variable(c, operand))
  M.fail(c, { text, table.unpack(value.missing or {}) })
end

---Fails unless a condition is true.
---@param c clcore.Compilation
---@param condition clcore.Value
---@param pieces (string|clcore.Value)[]
function M.check(c, condition, pieces)
  if condition.kind == "const" and condition.value then return end
  if condition.kind == "const" then M.fail(c, pieces) end
  ir.add(c, M.with_site(c, { op = "check", has_effect = true, condition }, pieces))
end

---@param c clcore.Compilation
---@param text string
---@param may_unroll boolean?
function M.refuse(c, text, may_unroll)
  error { message = located(c, text), block = c.state.block, may_unroll = may_unroll }
end

---Gathers the captured numbers that a value is computed from. False if it depends on anything else.
---@param value clcore.Value
---@param nodes table<any, boolean>
---@return boolean
local function find_captured(value, nodes)
  if value.kind == "const" or nodes[value] then return true end
  if value.op == "input" then nodes[value.node or value] = true end
  if value.op == "input" then return value.node ~= nil and value.node.may_fix end
  if value.kind ~= "instr" or not value[1] or value.is_unknown then return false end
  for _, operand in ipairs(value) do
    if not find_captured(operand, nodes) then return false end
  end
  nodes[value] = true
  return true
end

---If a value depends on captured numbers alone, makes those constants from the next start on.
---@param value clcore.Value
---@return boolean
function M.fix(value)
  local nodes = {}
  if value.kind == "const" or not find_captured(value, nodes) then return false end
  for node in next, nodes do
    node.is_fixed = true
  end
  return true
end

---The same for the conditions that lead to a block, after `start`.
---@param block clcore.Block?
---@param start clcore.Block?
---@return boolean
function M.fix_conditions(block, start)
  local any = false
  while block and block ~= start do
    any, block = block.condition and M.fix(block.condition) or any, block.dominator
  end
  return any
end

---The Lua value of what has to be known when compiling.
---@param c clcore.Compilation
---@param value clcore.Value
---@param what string
---@return any
function M.constant(c, value, what)
  if M.fix(value) then error(M.RESTART) end
  if value.kind ~= "const" then
    M.refuse(c, what .. " must be known when the function is compiled", true)
  end
  return value.value
end

return M
