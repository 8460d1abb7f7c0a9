-- From blocks to the body of a function in OpenCL C, whose jumps are gotos. signature.lua puts the
-- parameters before it.
local use = ...

local barriers, expressions, helpers = use "barriers", use "expressions", use "helpers"
local lanes, simplify, statements, views =
  use "lanes", use "simplify", use "statements", use "views"
local jumps, selects = use "jumps", use "selects"
local as, type_of = expressions.as, expressions.type_of
local assignment, put, BARRIER = statements.assignment, statements.put, statements.BARRIER
local concat, format, gsub = table.concat, string.format, string.gsub

local M = {}

-- Once llvmpipe has cut one loop short, it ends each later one after its first round.
local PROBE = '{ int rounds = 0; _Pragma("unroll 1") while (rounds < 3 + ((volatile global int \z
    *)faults)[1]) rounds++; \z
  if (rounds < 3) FAIL(%d, 0, 0, 0); }'

---Sets the phis of the block that this one jumps to, all at once.
---@param w clcore.Writer
---@param block clcore.Block
local function write_moves(w, block)
  local target, saves, moves = block.targets[1], {}, {}
  for _, phi in ipairs(target) do
    local source = statements.incoming(w, phi, block)
    if source then
      local from = source.is_undefined and "0" or as(w, expressions.in_block(block, source))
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
    local path, passed, side
    if not w.has_barrier then
      path, passed, side = jumps.thread(w, block)
    end
    for _, each in ipairs(path or { block }) do
      write_moves(w, each)
    end
    if passed and side then
      target, w.passed[passed] = side, true
      w.names[side] = w.names[side] or ("side" .. side.id)
    end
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
    put(w, statements.failure(w, exit), exit.position)
  else
    if w.cuts_loops then
      local text = statements.text_offset(w, exit.site.text)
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
      statements.declare_list(w, instr)
    elseif instr.op == "phi" then
      w.head[#w.head + 1] =
        format("%s %s;", type_of(w, instr), statements.name(w, instr, type_of(w, instr)))
    elseif memory and memory.count and not w.names[memory] then
      local scalar = memory.scalar == "half" and "ushort"
        or views.STORED[memory.scalar]
        or memory.scalar
      w.head[#w.head + 1] =
        format("%s %s %s[%d];", memory.space, scalar, statements.name(w, memory), memory.count)
      w.bytes[memory.space] = w.bytes[memory.space] + memory.count * views.SCALARS[scalar].size
    end
  end)
  w.has_barrier, w.passed = has_barrier, {}
  w.bytes.temporary = has_barrier and 8 * barriers.count_kept(blocks) or 0
  w.cuts_loops = w.cuts_loops and (has_loop or w.bytes.private > 0)
  w.meetings = has_barrier and (may_fail or w.cuts_loops or not barriers.are_uniform(blocks)) and {}
    or nil
end

---@param w clcore.Writer
---@param blocks clcore.Block[]
local function write_blocks(w, blocks)
  declare(w, blocks)
  local i = 1
  while blocks[i] do
    local block, join = blocks[i], selects.find_join(w, blocks, i)
    if w.names[block] then
      w.lines[#w.lines + 1], w.position =
        w.names[block] .. ":;",
        w.position and { file = w.position.file, line = w.position.line + 1 }
    end
    for _, instr in ipairs(block) do
      local statement = w.uses[instr] and statements.of(w, instr)
      if statement then put(w, statement, instr.position) end
    end
    if join then
      selects.write(w, blocks, i, join)
      w.names[blocks[join]] = nil
    else
      write_exit(w, block, blocks[i + 1])
    end
    i = join or i + 1
  end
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
  local write = w.lanes and lanes.write or write_blocks
  write(w, blocks)
  for scalar in string.gmatch(w.lanes and concat(w.lines) or "", "UNPACK%((%a+)") do
    w.bytes.temporary = w.bytes.temporary + 16 * views.SCALARS[scalar].size
  end

  local before, after = { "{", "#pragma OPENCL FP_CONTRACT OFF" }, {}
  if w.checks then
    local report = helpers.need(w.helpers, "report", w.cuts_loops and "unrolled" or "looping")
    w.texts[#w.texts + 1] = w.cuts_loops
        and statements.quoted(string.rep(" ", statements.LONGEST_TEXT))
      or nil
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
  after[#after + 1] = w.lanes and "#undef UNPACK"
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
