-- The range of each integer, which shows the checks that cannot fail and the arithmetic that fits
-- in 32 bits.
--
-- Little can be shown for all calls. So the analysis is also run with the sizes and the numbers of
-- the first call, and what it then shows are the assumptions of a faster form of the code. Each
-- later call whose numbers differ runs it again, to see whether those still hold.
local use = ...

local simplify = use "simplify"
local dominates, max, min = simplify.dominates, math.max, math.min
local LEAST, MOST = math.mininteger, math.maxinteger

---@class (private) clcore.Facts
---@field proved table<clcore.Value, boolean> Checks that pass, and selects whose condition is true.
---@field narrow table<clcore.Value, boolean> Instructions that fit in an int, as do their operands.
---@field fixed table<clcore.Value, integer> The lengths of short rows, such as those of points.
---@field lows table<clcore.Value, integer>
---@field highs table<clcore.Value, integer>

---A comparison that is known to hold after a place: `side` 1 for an upper bound, 2 for a lower one.
---@class (private) clcore.Bound
---@field block clcore.Block
---@field place integer
---@field side 1|2|3 The last is for a value that it is not.
---@field other clcore.Value
---@field gap integer

---@alias clcore.Inputs fun(input: clcore.Value): integer?, integer?

local M = {}

local MOST_BOUNDS, END = 24, MOST
local LONGEST_FIXED_ROW, FEWEST_FIXED_ROWS = 4, 256
local FOLLOWING =
  { add = true, sub = true, min = true, max = true, lt = true, le = true, eq = true }

---@param value clcore.Value
---@param bound clcore.Bound
local function add_bound(value, bound)
  value.limits = value.limits or {}
  if value.kind == "instr" and #value.limits < MOST_BOUNDS then
    table.insert(value.limits, bound)
  end
end

---@param condition clcore.Value
---@param truth boolean
---@param block clcore.Block
---@param place integer
local function note(condition, truth, block, place)
  local op, a, b = condition.op, condition[1], condition[2]
  local function order(low, high, gap)
    add_bound(low, { block = block, place = place, side = 1, other = high, gap = gap })
    add_bound(high, { block = block, place = place, side = 2, other = low, gap = gap })
  end
  if op == "not" or op == "and" and truth then
    for _, part in ipairs(condition) do
      note(part, truth ~= (op == "not"), block, place)
    end
  elseif not b or a.type ~= "int" or b.type ~= "int" then
    return
  elseif op == "lt" or op == "le" then
    order(truth and a or b, truth and b or a, (op == "lt") == truth and 1 or 0)
  elseif (op == "eq" or op == "inside") and truth then
    order(b, a, 0)
    order(a, condition[3] or b, 0)
  elseif op == "eq" then
    add_bound(a, { block = block, place = place, side = 3, other = b, gap = 0 })
  end
end

---Gives each value the bounds that branches and checks put on it.
---@param blocks clcore.Block[]
function M.prepare(blocks)
  simplify.each_instr(blocks, function(instr, block)
    if instr.op == "check" then note(instr[1], true, block, instr.place) end
    for side = 1, instr.op == "branch" and 2 or 0 do
      note(instr[1], side == 1, block.targets[side], 0)
    end
  end)
end

---@param a integer
---@param b integer
---@return integer? nil if it overflows
local function sum(a, b) return (a + b < a) == (b < 0) and a + b or nil end

---@param value integer not negative
---@return integer
local function all_ones(value)
  for shift = 0, 5 do
    value = value | value >> (1 << shift)
  end
  return value
end

---Each takes the ranges of the operands. No result stands for all integers.
---@type table<string, fun(a: integer, b: integer, x: integer, y: integer): integer?, integer?>
local RULES = {
  add = function(a, b, x, y) return sum(a, x), sum(b, y) end,
  sub = function(a, b, x, y)
    if x > LEAST then return sum(a, -y), sum(b, -x) end
  end,
  mul = function(a, b, x, y)
    if max(-(a + 0.0), b) * max(-(x + 0.0), y + 0.0) >= 2 ^ 62 then return end
    return min(a * x, a * y, b * x, b * y), max(a * x, a * y, b * x, b * y)
  end,
  idiv = function(a, b, x, y)
    if x > 0 then return min(a // x, a // y), max(b // x, b // y) end
  end,
  mod = function(a, b, x, y)
    if x >= 0 then return 0, min(a >= 0 and b or MOST, max(y - 1, 0)) end
  end,
  fmod = function(a, b, x, y)
    if x >= 0 then return max(min(a, 0), min(1 - y, 0)), min(max(b, 0), max(y - 1, 0)) end
  end,
  band = function(a, b, x, y)
    if a >= 0 or x >= 0 then return 0, min(a >= 0 and b or MOST, x >= 0 and y or MOST) end
  end,
  bor = function(a, b, x, y)
    if a >= 0 and x >= 0 then return 0, all_ones(max(b, y)) end
  end,
  shl = function(a, b, x, y)
    if a >= 0 and x >= 0 and y < 63 and b <= MOST >> y then return a << x, b << y end
  end,
  shr = function(a, b, x, y)
    if x >= 0 and a >= 0 then return a >> y, b >> x end
    if x > 0 then return 0, -1 >> x end
  end,
  unm = function(a, b)
    if a > LEAST then return -b, -a end
  end,
  bnot = function(a, b) return ~b, ~a end,
  abs = function(a, b)
    if a > LEAST then return max(a, -b, 0), max(-a, b) end
  end,
  min = function(a, b, x, y) return min(a, x), min(b, y) end,
  max = function(a, b, x, y) return max(a, x), max(b, y) end,
  popcount = function() return 0, 64 end,
  high_product = function(_, _, x, y)
    if x >= 0 then return 0, max(y - 1, 0) end
  end,
}
RULES.bxor, RULES.clz = RULES.bor, RULES.popcount

---The range of a value at a place. Nil if no value has come there yet.
---@param facts clcore.Facts
---@param value clcore.Value
---@param block clcore.Block
---@param place integer
---@param depth integer
---@return any, any
local function range(facts, value, block, place, depth)
  if value.kind == "const" then return value.value or 0, value.value or 0 end
  local low, high = facts.lows[value], facts.highs[value]
  if not low or depth == 0 then return low, high end
  -- More may be known of its operands here than where it was computed.
  if (value.op == "add" or value.op == "sub") and value[2].kind == "const" and value[1].limits then
    local a, b = range(facts, value[1], block, place, depth - 1)
    a, b = RULES[value.op](a or LEAST, b or MOST, value[2].value or 0, value[2].value or 0)
    if a and b then
      low, high = max(low, a), min(high, b)
    end
  end
  for _, bound in ipairs(value.limits or {}) do
    if
      bound.block == block and bound.place < place
      or bound.block ~= block and dominates(bound.block, block)
    then
      local x, y = range(facts, bound.other, block, place, depth - 1)
      if x and bound.side == 1 then high = min(high, sum(y, -bound.gap) or LEAST) end
      if x and bound.side == 2 then low = max(low, sum(x, bound.gap) or MOST) end
      if x and bound.side == 3 and x == y and low < high then
        low, high = low == x and low + 1 or low, high == x and high - 1 or high
      end
    end
  end
  if low <= high then return low, high end
end

---@param facts clcore.Facts
---@param instr clcore.Value
---@param i integer
---@return any, any
local function operand(facts, instr, i)
  if instr.op == "phi" then return range(facts, instr[i], instr.block.sources[i], END, 2) end
  return range(facts, instr[i], instr.block, instr.place, 2)
end
M.operand = operand

---@param facts clcore.Facts
---@param instr clcore.Value
---@param inputs clcore.Inputs
---@return integer?, integer?
local function compute(facts, instr, inputs)
  local low, high
  if instr.op == "phi" or instr.op == "select" then
    for i = #instr - 1, #instr do
      local a, b = operand(facts, instr, i)
      low, high = a and min(low or a, a) or low, b and max(high or b, b) or high
    end
    return low, high
  elseif RULES[instr.op] then
    local a, b = operand(facts, instr, 1)
    local x, y = operand(facts, instr, #instr)
    if not a or not x then return end
    low, high = RULES[instr.op](a, b, x, y)
  else
    low, high = inputs(instr)
  end
  if low and high then return low, high end
  return LEAST, MOST
end

---@param facts clcore.Facts
---@param instr clcore.Value where it is used
---@param condition clcore.Value
---@return boolean
local function is_true(facts, instr, condition)
  local op, ranges = condition.op, {}
  local is_negated = op == "not"
  if op == "and" then
    return is_true(facts, instr, condition[1]) and is_true(facts, instr, condition[2])
  end
  condition = is_negated and condition[1] or condition
  for i, part in ipairs(condition) do
    if part.type ~= "int" then return false end
    ranges[2 * i - 1], ranges[2 * i] = range(facts, part, instr.block, instr.place, 2)
    if not ranges[2 * i] then return true end -- nothing comes here
  end
  local a, b, x, y, last = table.unpack(ranges)
  op = condition.op
  if op == "inside" then return not is_negated and a >= y and b <= last end
  if op == "eq" then return is_negated and (b < x or a > y) end
  if op ~= "lt" and op ~= "le" then return false end
  if is_negated then return a > y or op == "lt" and a == y end
  return b < x or op == "le" and b == x
end

---Whether it gives only some of the low 31 bits of its operand, which may then have any size.
---@param instr clcore.Value
---@return boolean
local function takes_low_bits(instr)
  local number = instr.type == "int" and instr[2] and instr[2].value or -1
  if instr.op == "band" then return number >= 0 and number < 0x7fffffff end
  return instr.op == "mod" and number > 0 and number < 0x7fffffff and number & number - 1 == 0
end

---@param facts clcore.Facts
---@param instr clcore.Value
---@return boolean
local function fits(facts, instr)
  local function is_small(low, high) return not low or low >= -0x7fffffff and high <= 0x7fffffff end
  for i, part in ipairs((instr.op == "load" or takes_low_bits(instr)) and {} or instr) do
    if part.type == "float" or part.type == "int" and not is_small(operand(facts, instr, i)) then
      return false
    end
  end
  return instr.type ~= "int" or is_small(facts.lows[instr], facts.highs[instr])
end

---Finds the ranges of some integers, which are in the order of their blocks. A loop's phi that
---still grows in the third pass gets no bound on that side, and two more passes bring back what its
---tests show. One that only picks among other values would keep their lost bounds, so it is then
---found again.
---@param integers clcore.Value[]
---@param inputs clcore.Inputs
---@param earlier clcore.Facts?
---@return clcore.Facts
local function analyse(integers, inputs, earlier)
  local lows, highs = {}, {}
  local facts, pass, narrowing, has_loop, has_picks =
    { lows = lows, highs = highs }, 0, 0, false, false
  repeat
    local has_changed = false
    pass = pass + 1
    for _, instr in ipairs(integers) do
      local low, high = compute(facts, instr, inputs)
      local old_low, old_high = lows[instr], highs[instr]
      local is_head = instr.op == "phi" and instr.block.is_loop == true
      local picks = is_head and instr[2].op == "phi"
      has_loop, has_picks = has_loop or is_head, has_picks or picks
      if earlier and is_head and not picks then
        low, high = earlier.lows[instr], earlier.highs[instr]
      elseif old_low and narrowing == 0 then
        local widens = is_head and pass > (earlier and 4 or 2)
        low = (low or old_low) < old_low and (widens and LEAST or low) or old_low
        high = (high or old_high) > old_high and (widens and MOST or high) or old_high
      end
      has_changed = has_changed or low ~= old_low or high ~= old_high
      lows[instr], highs[instr] = low or old_low, high or old_high
    end
    narrowing = (narrowing > 0 or not has_changed) and narrowing + 1 or 0
  until narrowing == 3 or not has_loop
  return has_picks and not earlier and analyse(integers, inputs, facts) or facts
end

---The integers that the ranges of some instructions depend on, or all; in their order.
---@param blocks clcore.Block[]
---@param roots table<clcore.Value, any>?
---@return clcore.Value[]
local function integers_under(blocks, roots)
  local seen, work, integers = {}, {}, {}
  local function add(value)
    if value.kind == "const" or seen[value] then return end
    seen[value], work[#work + 1] = true, value
    integers[#integers + 1] = value.op == "input" and value.type == "int" and value or nil
  end
  simplify.each_instr(roots and {} or blocks, add)
  for root in next, roots or {} do
    add(root)
  end
  for _, instr in ipairs(work) do
    for i, part in ipairs(instr) do
      if
        not roots
        or part.type ~= "float" and instr.op ~= "load" and (instr.op ~= "check" or i == 1)
      then
        add(part)
      end
    end
    for _, bound in ipairs(instr.limits or {}) do
      add(bound.other)
    end
  end
  simplify.each_instr(blocks, function(instr)
    if seen[instr] and instr.type == "int" then integers[#integers + 1] = instr end
  end)
  return integers
end

---The instructions that compute an offset or count a loop. Those fit if the arrays are small, while
---others may fit only by chance.
---@param blocks clcore.Block[]
---@return table<clcore.Value, boolean>
local function find_counting(blocks)
  local found = {}
  local function add(value, is_wrapped)
    if
      value.kind == "const"
      or found[value]
      or is_wrapped and (value.op == "mul" or value.op == "shl")
    then
      return
    end
    found[value] = true
    for _, part in ipairs(value.op == "load" and {} or value) do
      if part.type ~= "float" then
        add(part, is_wrapped or value.op == "mod" or value.op == "band" or value.op == "shr")
      end
    end
  end
  simplify.each_instr(blocks, function(instr)
    if instr.memory and instr[1] or instr.op == "check" and instr[1].op == "inside" then
      add(instr[1])
    end
    if instr.op == "get" or instr.op == "set" then add(instr[2]) end
    for _, part in ipairs(instr.bounds and { instr, instr.bounds[2] } or {}) do
      add(part)
    end
    for _, part in ipairs(instr) do
      if part.role == "position" or part.role == "index" then add(part) end
    end
  end)
  simplify.each_instr(blocks, function(instr)
    local counts, follows = false, FOLLOWING[instr.op]
    for _, part in ipairs(follows and instr or {}) do
      local is_counter = found[part]
        or part.role ~= nil and part.role ~= "operand" and part.role ~= "key"
        or part.is_length
      counts = counts or is_counter
      follows = follows
        and (is_counter or part.kind == "const" or instr.type == "bool" and part.op == "input")
    end
    if counts and follows or takes_low_bits(instr) then found[instr] = true end
    if takes_low_bits(instr) and instr[1].column then found[instr[1]] = true end
    for _, part in ipairs(counts and follows and instr or {}) do
      found[part] = part.op == "input" or found[part]
    end
  end)
  return found
end

---What holds with these inputs. With `general`, which holds for all, only the facts that are likely
---to last.
---@param blocks clcore.Block[]
---@param inputs clcore.Inputs
---@param general clcore.Facts?
---@return clcore.Facts
function M.find(blocks, inputs, general)
  local integers, checked = integers_under(blocks), {}
  local facts, counting = analyse(integers, inputs), general and find_counting(blocks) or {}
  facts.proved, facts.narrow, facts.fixed = {}, {}, {}
  local function decide(instr)
    if instr.op == "check" and is_true(facts, instr, instr[1]) then
      facts.proved[instr], checked[instr[1]] = true, true
    end
    local may_narrow = instr.type == "int"
      or instr.type == "bool" and instr[2] and instr[1].type == "int"
    facts.narrow[instr] = may_narrow
        and (not general or general.narrow[instr] or counting[instr])
        and fits(facts, instr)
      or nil
  end
  for _, input in ipairs(integers) do
    if input.op == "input" then decide(input) end
    local is_short = input.rows and facts.highs[input] <= LONGEST_FIXED_ROW
    if is_short and inputs(input.rows) >= FEWEST_FIXED_ROWS then
      facts.fixed[input] = facts.highs[input]
    end
  end
  simplify.each_instr(blocks, decide)
  simplify.each_instr(
    blocks,
    function(instr)
      facts.proved[instr] = facts.proved[instr]
        or instr.op == "select" and checked[instr[1]] and is_true(facts, instr, instr[1])
        or nil
    end
  )
  return facts
end

---A test of whether `facts` hold for other inputs. It does nothing while their ranges stay the
---same.
---@param blocks clcore.Block[]
---@param facts clcore.Facts
---@param general clcore.Facts
---@return function, clcore.Value[] the inputs that it looks at
function M.test_of(blocks, facts, general)
  local assumed, tests, sources, latest, holds = {}, {}, {}, {}, true
  local kinds = {
    proved = function(new, instr) return is_true(new, instr, instr[1]) end,
    narrow = fits,
    fixed = function(new, instr) return new.highs[instr] == facts.fixed[instr] end,
  }
  for kind, test in next, kinds do
    for instr in next, facts[kind] do
      if not general[kind][instr] then
        assumed[instr], tests[#tests + 1] = true, { test, instr }
      end
    end
  end
  local integers = integers_under(blocks, assumed)
  for _, instr in ipairs(integers) do
    sources[#sources + 1] = (instr.op == "input" or instr.column) and instr or nil
  end
  return function(inputs)
    local has_changed = false
    for i = 1, #sources do
      local low, high = inputs(sources[i])
      if low ~= latest[i] or high ~= latest[-i] then
        has_changed, latest[i], latest[-i] = true, low, high
      end
    end
    if not has_changed then return holds end
    local new = analyse(integers, inputs)
    holds = true
    for _, test in ipairs(tests) do
      holds = holds and test[1](new, test[2])
    end
    return holds
  end,
    sources
end

return M
