-- From blocks to the body of a function in OpenCL C. Jumps are gotos, variables have Lua's names,
-- and #line gives Lua's lines. signature.lua puts the parameters before it.
local use = ...

local barriers, expressions, helpers, simplify =
  use "barriers", use "expressions", use "helpers", use "simplify"
local views = use "views"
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
---@field checks boolean?
---@field has_floats boolean?

local M = {}

local LONGEST_TEXT, MOST_TEXT_BYTES, WIDTH, MOST_AMBIGUOUS = 479, 40000, 100, 4
-- Once llvmpipe has cut one loop short, it ends each later one after its first round.
local PROBE =
  "{ int rounds = 0; while (rounds < 3 + ((volatile global int *)faults)[1]) rounds++; \z
  if (rounds < 3) FAIL(%d, 0, 0, 0); }"
local BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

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
local function quoted(text)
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
local function put(w, statement, position)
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
local function text_offset(w, text)
  local texts = w.texts
  text = string.sub(w.real == "float" and gsub(text, "\2", "\4") or text, 1, LONGEST_TEXT)
  if texts.size > MOST_TEXT_BYTES then
    text = string.match(text, texts.size > MOST_TEXT_BYTES * 3 // 2 and "^[^:]*" or "^[^\n]*")
  end
  if not texts[text] then
    texts[text], texts[#texts + 1], texts.size =
      texts.size, quoted(text .. "\0"), texts.size + #text + 1
  end
  w.checks = true
  return texts[text]
end

---@param w clcore.Writer
---@param instr clcore.Value
---@return string
local function failure(w, instr)
  local parts = { tostring(text_offset(w, instr.site.text)), "0", "0", "0" }
  for i = 1, instr.site.count do
    local operand = instr[#instr - instr.site.count + i]
    parts[i + 1] = operand.type ~= "float" and as(w, operand)
      or format(w.real == "float" and "as_uint(%s)" or "as_long(%s)", as(w, operand, w.real))
  end
  return format("FAIL(%s);", concat(parts, ", "))
end

---@param w clcore.Writer
---@param list clcore.Value
local function declare_list(w, list)
  local type = type_of(w, list, list.item)
  w.head[#w.head + 1] = format("%s %s[%d];", type, M.name(w, list, type), list.count)
  w.bytes.private = w.bytes.private
    + list.count * (type == "bool" and 1 or views.SCALARS[type].size)
end

---@param to string
---@param from string
---@param count integer?
---@return string
local function assignment(to, from, count)
  if not count then return format("%s = %s;", to, from) end
  return format(
    "for (int k = 0; k < %d; k++) %s[k] = %s%s;",
    count,
    to,
    from,
    from == "0" and "" or "[k]"
  )
end

---The calls of printf for a `print`. Lua writes a boolean as a word, and a whole float with ".0".
---@param w clcore.Writer
---@param instr clcore.Value
---@return string
local function print_calls(w, instr)
  local function from(place, used, choices, template, arguments)
    local piece = instr.pieces[place]
    if not piece then return format("printf(%s%s);", quoted(template .. "\n"), arguments) end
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
  check = function(w, instr) return format("if (!%s) %s", as(w, instr[1]), failure(w, instr)) end,
  to_int = function(w, instr)
    local x = as(w, instr[1], type_of(w, instr[1]))
    local is_whole = instr.is_rounded and "" or format(" && floor(%s) == %s", x, x)
    local test =
      format("if (!(%s >= -0x1p63f && %s < 0x1p63f%s)) %s", x, x, is_whole, failure(w, instr))
    return format("%s long %s = (long)%s;", test, M.name(w, instr, "long"), x)
  end,
  store = function(w, instr)
    local pointer, offset = expressions.address(w, instr)
    local value = instr[2]
    if instr.scalar ~= "half" then return format("%s[%s] = %s;", pointer, offset, as(w, value)) end
    return format(
      "vstore_half_rte(%s, %s, %s);",
      as(w, value, value.type == "float" and w.real or "float"),
      offset,
      pointer
    )
  end,
  clear = function(w, instr) return assignment(w.names[instr.memory], "0", instr.memory.count) end,
  list = function(w, instr)
    local items = {}
    for i, item in ipairs(instr) do
      local last = items[#items]
      if last and as(w, item) == last.text then
        last.count = last.count + 1
      else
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
    return assignment(w.names[instr], w.names[instr[1]], instr.count)
  end,
  set = function(w, instr)
    return format("%s[%s] = %s;", w.names[instr[1]], as(w, instr[2]), as(w, instr[3]))
  end,
  print = print_calls,
  barrier = function(w, instr)
    if not w.meetings then return BARRIER end
    local number = #w.meetings + 1
    w.meetings[number] = format("if (place == %d) goto after_barrier%d;", number, number)
    return format(
      "site = %d, place = %d; goto meeting; after_barrier%d:;",
      text_offset(w, instr.site.text),
      number,
      number
    )
  end,
}

---Sets the phis of the block that this one jumps to, all at once.
---@param w clcore.Writer
---@param block clcore.Block
local function write_moves(w, block)
  local target, saves, moves = block.targets[1], {}, {}
  for _, phi in ipairs(target) do
    local source = phi.op == "phi" and w.uses[phi] and phi[target.sources[1] == block and 1 or 2]
    if source and source ~= phi then
      local from = source.is_undefined and "0" or as(w, source)
      if source.op == "phi" and source.block == target and source.place < phi.place then
        local saved = "old_" .. w.names[phi]
        saves[#saves + 1] = format(
          "%s %s%s; %s",
          w.types[source],
          saved,
          phi.count and "[" .. phi.count .. "]" or "",
          assignment(saved, from, phi.count)
        )
        from = saved
      end
      moves[#moves + 1] = assignment(w.names[phi], from, phi.count)
    end
  end
  for _, move in
    ipairs(saves[1] and { format("{ %s %s }", concat(saves, " "), concat(moves, " ")) } or moves)
  do
    put(w, move)
  end
end

---@param w clcore.Writer
---@param block clcore.Block
---@param following clcore.Block?
local function write_exit(w, block, following)
  local exit, target = block.exit, block.targets[1]
  if not exit then
    write_moves(w, block)
  elseif exit.op == "branch" then
    local is_negated = target == following
    put(
      w,
      format(
        "if (%s%s) goto %s;",
        is_negated and "!" or "",
        as(w, exit[1]),
        w.names[block.targets[is_negated and 2 or 1]]
      ),
      exit.position
    )
    target = block.targets[is_negated and 1 or 2]
  elseif exit.op == "fail" then
    put(w, failure(w, exit), exit.position)
  else
    if w.cuts_loops then
      local text = text_offset(w, exit.site.text)
      put(w, format(PROBE, text))
    end
    put(w, w.meetings and "place = 0; goto meeting;" or w.finish(exit))
  end
  if target and target ~= following then put(w, format("goto %s;", w.names[target])) end
end

---Names what must be declared before the first statement, and gives the blocks that need a label.
---@param w clcore.Writer
---@param blocks clcore.Block[]
local function declare(w, blocks)
  local may_fail, has_barrier, has_loop = false, false, nil
  for i, block in ipairs(blocks) do
    local source = block.sources[1]
    local needs_label = source and (block.sources[2] or source ~= blocks[i - 1])
    w.names[block], has_loop =
      needs_label and (block.is_loop and "loop" or "label") .. i or nil, has_loop or block.is_loop
  end
  simplify.each_instr(blocks, function(instr)
    local memory = instr.memory
    if not w.uses[instr] then return end
    has_barrier = has_barrier or instr.op == "barrier"
    may_fail = may_fail or instr.op == "check" or instr.op == "fail" or instr.op == "to_int"
    has_loop = has_loop or instr.op == "pow" or memory and instr.type and instr.op ~= "load"
    if instr.type == "list" then
      declare_list(w, instr)
    elseif instr.op == "phi" then
      w.head[#w.head + 1] = format("%s %s;", type_of(w, instr), M.name(w, instr, type_of(w, instr)))
    elseif memory and memory.count and not w.names[memory] then
      local scalar = memory.scalar == "half" and "ushort"
        or memory.scalar == "bool" and "uchar"
        or memory.scalar
      w.head[#w.head + 1] =
        format("%s %s %s[%d];", memory.space, scalar, M.name(w, memory), memory.count)
      w.bytes[memory.space] = w.bytes[memory.space] + memory.count * views.SCALARS[scalar].size
    end
  end)
  w.cuts_loops = w.cuts_loops and (has_loop or w.bytes.private > 0)
  w.meetings = has_barrier and (may_fail or w.cuts_loops or not barriers.are_uniform(blocks)) and {}
    or nil
end

-- The body is one region between two barriers, which is all that PoCL can take. A work-item that
-- has ended or failed still comes to the meeting, with the place 0.
local RESUME = [[
  local int first_place, has_split;
  int place = 0;
resume:
  $BARRIER]]
local MEETING = [[
meeting:
  if (!(get_local_id(0) | get_local_id(1) | get_local_id(2))) first_place = place, has_split = 0;
  $BARRIER
  if (place != first_place) atomic_or(&has_split, 1);
  $BARRIER
  if (first_place && !has_split) goto resume;
  $BARRIER
  if (place) $REPORT(faults, TEXTS + site, 0, 0, 0);]]

---The text after the parameters, given the statements that it begins with.
---@param w clcore.Writer
---@param blocks clcore.Block[]
---@param prologue string[]
---@return string
function M.body(w, blocks, prologue)
  declare(w, blocks)
  for i, block in ipairs(blocks) do
    if w.names[block] then
      w.lines[#w.lines + 1], w.position =
        w.names[block] .. ":;",
        w.position and { file = w.position.file, line = w.position.line + 1 }
    end
    for _, instr in ipairs(block) do
      local statement = w.uses[instr] and STATEMENTS[instr.op] and STATEMENTS[instr.op](w, instr)
      if w.uses[instr] and not STATEMENTS[instr.op] then
        local expression, type = expressions.of(w, instr), type_of(w, instr)
        statement = format("%s %s = %s;", type, M.name(w, instr, type), expression)
      end
      if statement then put(w, statement, instr.position) end
    end
    write_exit(w, block, blocks[i + 1])
  end

  local before, after = { "{", "#pragma OPENCL FP_CONTRACT OFF" }, {}
  if w.checks then
    local report = helpers.need(w.helpers, "report", w.cuts_loops and "unrolled" or "looping")
    w.texts[#w.texts + 1] = w.cuts_loops and quoted(string.rep(" ", LONGEST_TEXT)) or nil
    before[3] =
      "#define FAIL(at, a, b, c) { site = at, first = a, second = b, third = c; goto failure; }"
    before[4] = "#define TEXTS (constant char *)\\\n  " .. concat(w.texts, " \\\n  ")
    w.head[#w.head + 1] = "int site; long first, second, third;"
    after[1] = format(
      "failure:\n  %s(faults, TEXTS + site, first, second, third);\n  %s",
      report,
      w.meetings and "place = 0;" or w.finish()
    )
    if w.meetings then
      local words = { BARRIER = BARRIER, REPORT = report }
      after[2] = gsub(MEETING, "%$(%u+)", words)
      table.insert(
        w.lines,
        1,
        gsub(RESUME, "%$(%u+)", words) .. "\n  " .. concat(w.meetings, "\n  ")
      )
    end
    after[#after + 1] = "#undef FAIL\n#undef TEXTS"
  end
  for _, part in ipairs { w.head, prologue } do
    for _, line in ipairs(part) do
      before[#before + 1] = "  " .. line
    end
  end
  return format(
    "%s\n%s\n%s%s}\n",
    concat(before, "\n"),
    concat(w.lines, "\n"),
    concat(after, "\n"),
    after[1] and "\n" or ""
  )
end

return M
