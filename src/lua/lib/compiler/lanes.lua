-- On a CPU, one work-item runs 16 elements in the lanes of its vectors, through their branches and
-- loops too. The drivers' compilers do that only for the simplest kernels.
--
-- Every block runs in turn, with a mask of the lanes that have come to it, and a loop goes round
-- until none is left in it. A phi takes each side's value in that side's lanes.
local use = ...

local expressions, simplify, statements = use "expressions", use "simplify", use "statements"
local variation, vectors = use "lanes/variation", use "lanes/vectors"
local concat, format, put = table.concat, string.format, statements.put

local M = {}

local FEW_INSTRS = 10
local UNPACK = "#define UNPACK(T, name, value) union { T##16 all; T each[16]; } name = { value };"

---@param block clcore.Block
---@return string
local function mask_of(block) return "mask" .. block.first end

---@param w clcore.Writer
---@param blocks clcore.Block[]
local function declare(w, blocks)
  local function add(item, type, count)
    local is_vector = w.lanes.varies[item] or item.space
    local own = is_vector and type == "bool" and "int" or type
    local name = statements.name(w, item, count and own or type)
    w.head[#w.head + 1] = format(
      "%s%s %s%s;",
      own,
      is_vector and "16" or "",
      name,
      count and "[" .. count .. "]" or " = 0"
    )
    w.bytes.private = w.bytes.private + 16 * 8 * (count or 0)
  end
  for i = 2, #blocks do
    w.head[#w.head + 1] = format("int16 %s;", mask_of(blocks[i]))
  end
  simplify.each_instr(blocks, function(instr)
    if not w.uses[instr] then return end
    if instr.op == "phi" or instr.type == "list" then
      add(instr, expressions.type_of(w, instr, instr.item), instr.count)
    elseif instr.op == "clear" and not w.names[instr.memory] then
      add(instr.memory, instr.memory.scalar, instr.memory.count)
    end
  end)
end

---Sets the phis of the block that this one jumps to, all at once.
---@param w clcore.Writer
---@param block clcore.Block
local function write_moves(w, block)
  local target, reads, writes = block.targets[1], {}, {}
  for i, phi in ipairs(target) do
    local source = statements.incoming(w, phi, block)
    if source and not (source.is_undefined and phi.count) then
      local name, type = w.names[phi], vectors.type_of(w, phi, phi.item)
      if phi.count then
        reads[#reads + 1] = format(
          "%s16 new%d[%d]; %s",
          type,
          i,
          phi.count,
          statements.assignment("new" .. i, w.names[source], phi.count)
        )
        writes[#writes + 1] = vectors.fill(w, name, type, phi.count, format("new%d[k]", i))
      elseif w.lanes.varies[phi] then
        -- Nothing but a join's own lanes looks at a phi, unless it is read after a loop.
        local is_all = target.is_loop
          or target.sources[1].ordinal > block.ordinal
          or target.sources[2].ordinal > block.ordinal
        reads[#reads + 1] = format("const %s16 new%d = %s;", type, i, vectors.as(w, source, type))
        writes[#writes + 1] = format(
          "%s = %s;",
          name,
          is_all and "new" .. i or vectors.blend(w, type, "new" .. i, name)
        )
      else
        reads[#reads + 1] =
          format("const %s new%d = %s;", w.types[phi], i, expressions.as(w, source))
        writes[#writes + 1] = format("%s = new%d;", name, i)
      end
    end
  end
  if reads[1] then put(w, format("{ %s %s }", concat(reads, " "), concat(writes, " "))) end
end

---Whether a block must be skipped when no lane has come to it, or is long enough for that to pay.
---@param w clcore.Writer
---@param block clcore.Block
---@return boolean
local function needs_test(w, block)
  local count, head = 0, block.targets[1]
  if head and head.is_loop and head.sources[2] == block then return true end
  for _, instr in ipairs(block) do
    local op = w.uses[instr] and instr.op
    if op and (instr.has_effect or instr.memory or instr[1].type == "list" or op == "to_int") then
      return true
    end
    count = count
      + ((not op or op == "phi") and 0 or statements.is_cheap(op) and 1 or FEW_INSTRS + 1)
  end
  for _, phi in ipairs(not block.exit and block.targets[1] or {}) do
    if phi.op == "phi" and w.uses[phi] and (phi.count or not w.lanes.varies[phi]) then
      return true
    end
  end
  return count > FEW_INSTRS or block.exit ~= nil and block.exit.op == "fail"
end

---Whether going from one block to the next leaves a loop.
---@param block clcore.Block
---@param target clcore.Block
---@return clcore.Block? the outermost such loop
local function loop_left(block, target)
  local loop, left = block.loop, nil
  while loop and not variation.contains(loop, target) do
    loop, left = loop.outer, loop
  end
  return left
end

---@param w clcore.Writer
---@param block clcore.Block
local function write_exit(w, block)
  local exit = block.exit
  if not exit then return write_moves(w, block) end
  if exit.op == "fail" then return put(w, vectors.failure(w, exit, w.mask), exit.position) end
  if exit.op == "return" then return put(w, w.finish(exit)) end
  for side, target in ipairs(block.targets) do
    local lanes = format("%s & %s%s", w.mask, side == 1 and "" or "~", vectors.as(w, exit[1]))
    if not vectors.varies(w, exit[1]) then
      lanes =
        format("%s%s ? %s : (int16)0", side == 1 and "" or "!", expressions.as(w, exit[1]), w.mask)
    end
    put(
      w,
      format("%s %s %s;", mask_of(target), loop_left(block, target) and "|=" or "=", lanes),
      exit.position
    )
  end
end

---@param w clcore.Writer
---@param block clcore.Block
local function write_block(w, block)
  for _, instr in ipairs(block) do
    local statement = w.uses[instr]
      and instr.op ~= "phi"
      and (w.lanes.varies[instr] and vectors.statement or statements.of)(w, instr)
    if statement then put(w, statement, instr.position) end
    if w.lanes.kept[instr] then
      local name, type = "kept_" .. w.names[instr], instr.type == "bool" and "int" or w.types[instr]
      w.head[#w.head + 1] = format("%s16 %s = 0;", type, name)
      put(w, format("%s = %s;", name, vectors.blend(w, type, vectors.as(w, instr), name)))
    end
  end
  write_exit(w, block)
end

---The entry's mask is mask0, which the prologue sets.
---@param w clcore.Writer
---@param blocks clcore.Block[]
function M.write(w, blocks)
  local order, exits, last = w.lanes.order, {}, nil
  declare(w, blocks)
  w.head[#w.head + 1] = "\n" .. UNPACK
  for i, block in ipairs(order) do
    block.ordinal = i
    local left = block.sources[1] and loop_left(block.sources[1], block)
    if left then exits[left] = (exits[left] or "") .. format(" %s = 0;", mask_of(block)) end
  end
  for _, block in ipairs(order) do
    local a, b = table.unpack(block.sources)
    w.block, w.mask = block, mask_of(block)
    if a and not a.targets[2] then
      local other = b and not block.is_loop and " | " .. mask_of(b) or ""
      put(
        w,
        format(
          "%s = %s%s;%s",
          w.mask,
          mask_of(a),
          other,
          block.is_loop and format("%s loop%d:;", exits[block] or "", block.first) or ""
        )
      )
    end
    local is_tested = a and needs_test(w, block)
    for _, target in ipairs(is_tested and block.targets[2] and block.targets or {}) do
      if not loop_left(block, target) then put(w, format("%s = 0;", mask_of(target))) end
    end
    if block.exit and block.exit.op == "return" then
      last = block
    else
      if is_tested then
        put(w, format("if (!%s) goto after%d;", vectors.any(w, w.mask), block.first))
      end
      write_block(w, block)
      if is_tested then put(w, format("after%d:;", block.first)) end
    end
    local head = block.targets[1]
    if head and head.is_loop and head.sources[2] == block then
      put(
        w,
        format(
          "if (%s) { %s = %s; goto loop%d; }",
          vectors.any(w, w.mask),
          mask_of(head),
          w.mask,
          head.first
        )
      )
    end
  end
  -- A failure that comes later in the order must be looked at first.
  if not last then return end
  w.block, w.mask = last, mask_of(last)
  write_block(w, last)
end

return M
