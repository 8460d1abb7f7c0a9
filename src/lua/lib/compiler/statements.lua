-- The OpenCL C for each instruction. Variables have Lua's names, and #line gives Lua's lines.
local use = ...

local expressions, views = use "expressions", use "views"
local as, type_of = expressions.as, expressions.type_of
local concat, format, gsub = table.concat, string.format, string.gsub

---@class (private) clcore.Writer
---@field real "double"|"float"
---@field facts clcore.Facts
---@field general clcore.Facts Those that hold for every call.
---@field cuts_loops boolean The driver silently ends long loops.
---@field finish fun(results: clcore.Value?): string Returns them, or with nil zeros.
---@field uses table<clcore.Value, integer>
---@field names table<any, string> Of values, memories and blocks.
---@field types table<clcore.Value, string>
---@field helpers table
---@field head string[] The declarations.
---@field lines string[]
---@field texts table Of the errors, with the offset of each and their `size`.
---@field position clcore.Position? Of the last line.
---@field count integer Of the names.
---@field bytes table<string, integer> Of private and of local memory.
---@field meetings string[]? Where to go on after each barrier, if those are not plain.
---@field has_barrier boolean?
---@field passed table<clcore.Block, boolean>? Those whose branch some jump goes past.
---@field lanes any A clcore.Variation, if it writes for 16 elements at once.
---@field block clcore.Block? The current one, and the name of its mask.
---@field mask string?
---@field checks boolean?
---@field has_floats boolean?

local M = {}

local LONGEST_TEXT, MOST_TEXT_BYTES, WIDTH, MOST_AMBIGUOUS = 479, 40000, 100, 4
M.BARRIER, M.LONGEST_TEXT = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);", LONGEST_TEXT

local CHEAP =
  " add sub mul band bor bxor shl shr unm bnot eq lt le not and select min max abs to_float phi \z
    branch floor ceil return chain "

---Whether an op takes about one instruction.
---@param op string
---@return boolean
function M.is_cheap(op) return string.find(CHEAP, " " .. op .. " ", 1, true) ~= nil end

---Gives something a name that no keyword, macro or other variable has.
---@param w clcore.Writer
---@param item table
---@param type string?
---@return string
function M.name(w, item, type)
  local own = string.match(item.name or "", "^[%a][%w_]*$") or "v"
  w.count = w.count + 1
  w.names[item] = format(
    string.find(own, "^%u") and "%s_v%d" or own == "v" and "%s%d" or "%s_%d",
    string.sub(own, 1, 40),
    w.count
  )
  w.types[item] = type
  return w.names[item]
end

---@param text string
---@return string
function M.quoted(text)
  return '"'
    .. gsub(
      text,
      '[%c"\\?\127-\255]',
      function(character) return format("\\%03o", string.byte(character)) end
    )
    .. '"'
end

---@param w clcore.Writer
---@param statement string
---@param position any
function M.put(w, statement, position)
  local last, lines = w.position, w.lines
  position = position and position.line and position or last
  if
    last
    and position.line == last.line
    and position.file == last.file
    and #lines[#lines] + #statement < WIDTH
  then
    lines[#lines] = lines[#lines] .. " " .. statement
    return
  end
  if position and not (last and position.file == last.file and position.line == last.line + 1) then
    local file = not (last and position.file == last.file)
      and ' "' .. gsub(position.file, "[^%w ./:_%[%]-]", "_") .. '"'
    lines[#lines + 1] = format("#line %d%s", position.line, file or "")
  end
  lines[#lines + 1], w.position = "  " .. statement, position
end

---The offset of an error's text among all of them.
---@param w clcore.Writer
---@param text string
---@return integer
function M.text_offset(w, text)
  local texts = w.texts
  text = string.sub(w.real == "float" and gsub(text, "\2", "\4") or text, 1, LONGEST_TEXT)
  if texts.size > MOST_TEXT_BYTES then
    text = string.match(text, texts.size > MOST_TEXT_BYTES * 3 // 2 and "^[^:]*" or "^[^\n]*")
  end
  if not texts[text] then
    texts[text], texts[#texts + 1], texts.size =
      texts.size, M.quoted(text .. "\0"), texts.size + #text + 1
  end
  w.checks = true
  return texts[text]
end

---@param w clcore.Writer
---@param instr clcore.Value
---@return string
function M.failure(w, instr)
  local parts = { tostring(M.text_offset(w, instr.site.text)), "0", "0", "0" }
  for i = 1, instr.site.count do
    local operand = instr[#instr - instr.site.count + i]
    parts[i + 1] = operand.type ~= "float" and as(w, operand)
      or format(w.real == "float" and "as_uint(%s)" or "as_long(%s)", as(w, operand, w.real))
  end
  return format("FAIL(%s);", concat(parts, ", "))
end

---@param w clcore.Writer
---@param list clcore.Value
function M.declare_list(w, list)
  local type = type_of(w, list, list.item)
  w.head[#w.head + 1] = format("%s %s[%d];", type, M.name(w, list, type), list.count)
  w.bytes.private = w.bytes.private
    + list.count * (type == "bool" and 1 or views.SCALARS[type].size)
end

---@param to string
---@param from string
---@param count integer?
---@return string
function M.assignment(to, from, count)
  if not count then return format("%s = %s;", to, from) end
  return format(
    "for (int k = 0; k < %d; k++) %s[k] = %s%s;",
    count,
    to,
    from,
    from == "0" and "" or "[k]"
  )
end

---The value that the jump at the end of `block` moves into an instruction of its target. There is
---none unless that is a phi which is used and changes.
---@param w clcore.Writer
---@param instr clcore.Value
---@param block clcore.Block
---@return clcore.Value?
function M.incoming(w, instr, block)
  if instr.op ~= "phi" or not w.uses[instr] then return nil end
  local source = instr[block.targets[1].sources[1] == block and 1 or 2]
  return source ~= instr and source or nil
end

---The calls of printf for a `print`. Lua writes a boolean as a word, and a whole float with ".0".
---@param w clcore.Writer
---@param instr clcore.Value
---@return string
local function print_calls(w, instr)
  local function from(place, used, choices, template, arguments)
    local piece = instr.pieces[place]
    if not piece then return format("printf(%s%s);", M.quoted(template .. "\n"), arguments) end
    if type(piece) == "string" then
      return from(
        place + 1,
        used,
        choices,
        template .. gsub(gsub(piece, "%%", "%%%%"), "%z", " "),
        arguments
      )
    end
    local value, flags, letter =
      instr[used + 1],
      string.match(piece.format or "", "^%%([-+ #]*%d?%d?%.?%d?%d?)([dixXoeEfgG])$")
    local is_float = letter and string.find(letter, "[eEfgG]")
      or not letter and value.type == "float"
    local function with(directive, made, is_argument)
      local argument = is_argument and ", " .. as(w, value, is_float and w.real or "long") or ""
      return from(place + 1, used + 1, choices + made, template .. directive, arguments .. argument)
    end
    if letter or value.type == "int" then
      return with("%" .. (flags or "") .. (is_float and "" or "l") .. (letter or "d"), 0, true)
    end
    local plain, x = w.real == "float" and "%.7g" or "%.14g", as(w, value)
    if choices == MOST_AMBIGUOUS then return with(is_float and plain or "%ld", 0, true) end
    if not is_float then
      return format("if (%s) { %s } else { %s }", x, with("true", 1), with("false", 1))
    end
    return format(
      "if (%s == floor(%s) && fabs(%s) < 1e14f) { %s } else { %s }",
      x,
      x,
      x,
      with("%.1f", 1, true),
      with(plain, 1, true)
    )
  end
  return from(1, 0, 0, "", "")
end

---The statements for the ops that give no value, or need more than an expression.
---@type table<string, fun(w: clcore.Writer, instr: clcore.Value): string?>
local STATEMENTS = {
  phi = function() end,
  check = function(w, instr) return format("if (!%s) %s", as(w, instr[1]), M.failure(w, instr)) end,
  to_int = function(w, instr)
    local x = as(w, instr[1], type_of(w, instr[1]))
    local is_whole = instr.is_rounded and "" or format(" && floor(%s) == %s", x, x)
    local test =
      format("if (!(%s >= -0x1p63f && %s < 0x1p63f%s)) %s", x, x, is_whole, M.failure(w, instr))
    return format("%s long %s = (long)%s;", test, M.name(w, instr, "long"), x)
  end,
  store = function(w, instr)
    local pointer, offset = expressions.address(w, instr)
    local value, scalar = instr[2], instr.scalar
    if not views.NARROW[scalar] then
      return format("%s[%s] = %s;", pointer, offset, as(w, value))
    end
    local text = "{ const float narrowed = %s; %s_STORE(narrowed, %s, %s); }"
    return format(text, expressions.for_narrowing(w, value, scalar), scalar, pointer, offset)
  end,
  clear = function(w, instr)
    local memory = instr.memory
    return M.assignment(w.names[memory], "0", memory.count)
  end,
  list = function(w, instr)
    local items = {}
    for i, item in ipairs(instr) do
      local last = items[#items]
      if
        last
        and as(w, item) == last.text
        and last.first + last.count == i - 1
        and not item.is_undefined
      then
        last.count = last.count + 1
      elseif not item.is_undefined then
        items[#items + 1] = { text = as(w, item), first = i - 1, count = 1 }
      end
    end
    for i, run in ipairs(items) do
      local name = w.names[instr]
      items[i] = run.count == 1 and format("%s[%d] = %s;", name, run.first, run.text)
        or format(
          "for (int k = 0; k < %d; k++) %s[%d + k] = %s;",
          run.count,
          name,
          run.first,
          run.text
        )
    end
    return concat(items, " ")
  end,
  convert_list = function(w, instr)
    return M.assignment(w.names[instr], w.names[instr[1]], instr.count)
  end,
  set = function(w, instr)
    return format("%s[%s] = %s;", w.names[instr[1]], as(w, instr[2]), as(w, instr[3]))
  end,
  print = print_calls,
  barrier = function(w, instr)
    if not w.meetings then return M.BARRIER end
    local number = #w.meetings + 1
    w.meetings[number] = format("if (place == %d) goto after_barrier%d;", number, number)
    return format(
      "site = %d, place = %d; goto meeting; after_barrier%d:;",
      M.text_offset(w, instr.site.text),
      number,
      number
    )
  end,
}

---@param w clcore.Writer
---@param instr clcore.Value
---@return string?
function M.of(w, instr)
  if STATEMENTS[instr.op] then return STATEMENTS[instr.op](w, instr) end
  local expression, type = expressions.of(w, instr), type_of(w, instr)
  return format("%s %s = %s;", type, M.name(w, instr, type), expression)
end

return M
