-- Sums of products in Einstein's notation. Operands are contracted two at a time, by `matmul`.
local _, internal, use = ...

local common = use "common"
local find, gsub, match = string.find, string.gsub, string.match
local move, remove, unpack = table.move, table.remove, table.unpack

---@class clcore.array
local A = {}

---A letter; or for an axis of the ellipsis, its place from the end of that.
---@alias clcore.Label string|integer

---An array, with a label for each axis.
---@class (private) clcore.Term
---@field array clcore.Array
---@field labels clcore.Label[]

---@param text string the subscripts of one operand, or of the result
---@param hidden integer how many axes an ellipsis stands for
---@return clcore.Label[]
local function read_labels(text, hidden)
  local before, after = match(text, "^(%a*)%.%.%.(%a*)$")
  if not before and find(text, "%A") then
    internal.refuse("the subscripts '%s' may have only letters and one '...'", text)
  end
  local labels = {}
  local function add(letter) labels[#labels + 1] = letter end
  gsub(before or text, ".", add)
  for place = before and hidden or 0, 1, -1 do
    add(place)
  end
  gsub(after or "", ".", add)
  return labels
end

---@param labels clcore.Label[]
---@return table<clcore.Label, integer> the last place of each
local function places_of(labels)
  local places = {}
  for place, label in ipairs(labels) do
    places[label] = place
  end
  return places
end

---@param ... clcore.Label[]
---@return clcore.Label[]
local function joined(...)
  local all = {}
  for _, labels in ipairs { ... } do
    move(labels, 1, #labels, #all + 1, all)
  end
  return all
end

---@param labels clcore.Label[]
---@param set table<clcore.Label, any>
---@return clcore.Label[] inside, clcore.Label[] outside
local function partition(labels, set)
  local inside, outside = {}, {}
  for _, label in ipairs(labels) do
    table.insert(set[label] and inside or outside, label)
  end
  return inside, outside
end

---@param labels clcore.Label[]
---@param values table<clcore.Label, integer>
---@return integer[]
local function look_up(labels, values)
  local found = {}
  for i, label in ipairs(labels) do
    found[i] = values[label]
  end
  return found
end

---@param term clcore.Term
---@param labels clcore.Label[]
---@return clcore.Array
local function arranged(term, labels)
  return #labels > 1 and term.array:transpose(look_up(labels, places_of(term.labels))) or term.array
end

---An operand with the diagonal taken for each repeated letter. Axes of length 1 are dropped, which
---is how they broadcast.
---@param a clcore.Array
---@param labels clcore.Label[]
---@param lengths table<clcore.Label, integer> gets those of the operand
---@return clcore.Term
local function new_term(a, labels, lengths)
  local own, kept, indices = {}, {}, {}
  for axis, length in ipairs(a.shape) do
    local label = labels[axis]
    local known = own[label] or length ~= 1 and lengths[label] ~= 1 and lengths[label] or length
    if known ~= length then
      local name = type(label) == "string" and label or "..."
      internal.refuse("the subscript '%s' has the lengths %d and %d", name, known, length)
    end
    kept[#kept + 1] = length ~= 1 and not own[label] and label or nil
    own[label], lengths[label] = length, length == 1 and lengths[label] or length
  end
  local shape, places = look_up(kept, own), places_of(kept)
  if common.span(shape) == a.count then return { array = a:reshape(shape), labels = kept } end
  for axis, label in ipairs(labels) do
    indices[axis] = common.count_up(a, own[label], #kept - (places[label] or #kept))
  end
  return { array = internal.gather(a, unpack(common.broadcast_indices(indices))), labels = kept }
end

---@param text string?
---@param counts table<clcore.Label, integer> how often each occurs in the operands
---@param hidden integer
---@return clcore.Label[]
local function result_labels(text, counts, hidden)
  if not text then
    local once = {}
    for label, count in next, counts do
      once[#once + 1] = type(label) == "string" and count == 1 and string.byte(label) or nil
    end
    table.sort(once)
    text = "..." .. string.char(unpack(once))
  end
  local labels = read_labels(text, hidden)
  local places = places_of(labels)
  if hidden > 0 and not places[1] then
    internal.refuse "the result needs '...' for the axes that have no letter"
  end
  for place, label in ipairs(labels) do
    if places[label] ~= place then internal.refuse("the result has '%s' twice", label) end
    if not counts[label] then internal.refuse("the result has '%s', but no operand does", label) end
  end
  return labels
end

---@param term clcore.Term
---@param uses table<clcore.Label, integer> how many terms have each label, with the result as one
---@return clcore.Term
local function summed_alone(term, uses)
  local is_alone = {}
  for _, label in ipairs(term.labels) do
    is_alone[label] = uses[label] == 1
  end
  local summed, kept = partition(term.labels, is_alone)
  if #summed == 0 then return term end
  local sums = term.array:sum(look_up(summed, places_of(term.labels)))
  return { array = sums:astype(term.array.type), labels = kept }
end

---The labels of a pair of terms, by their part in a stack of matrix products.
---@param left clcore.Term
---@param right clcore.Term
---@param uses table<clcore.Label, integer>
---@return clcore.Label[] stack, clcore.Label[] rows, clcore.Label[] inner, clcore.Label[] columns
local function roles(left, right, uses)
  local shared, rows = partition(left.labels, places_of(right.labels))
  local _, columns = partition(right.labels, places_of(left.labels))
  local is_needed = {}
  for _, label in ipairs(shared) do
    is_needed[label] = uses[label] > 2
  end
  local stack, inner = partition(shared, is_needed)
  return stack, rows, inner, columns
end

---Replaces two terms by their contraction: those that need the fewest multiplications. Pairs that
---share no label come last, since their product only grows.
---@param terms clcore.Term[]
---@param uses table<clcore.Label, integer>
---@param lengths table<clcore.Label, integer>
local function contract_best_pair(terms, uses, lengths)
  local function size(labels) return common.span(look_up(labels, lengths)) end
  local least, has_link, first, second = math.huge, false, 1, 2
  for j = 2, #terms do
    for i = 1, j - 1 do
      local stack, rows, inner, columns = roles(terms[i], terms[j], uses)
      local is_linked = #stack + #inner > 0
      local cost = 1.0 * size(stack) * size(rows) * size(inner) * size(columns)
      if is_linked and not has_link or is_linked == has_link and cost < least then
        least, has_link, first, second = cost, is_linked, i, j
      end
    end
  end
  local left, right = terms[first], remove(terms, second)
  local stack, rows, inner, columns = roles(left, right, uses)
  local x = arranged(left, joined(stack, rows, inner))
  local y = arranged(right, joined(stack, inner, columns))
  x = x:reshape { size(stack), size(rows), size(inner) }
  y = y:reshape { size(stack), size(inner), size(columns) }
  local labels, product = joined(stack, rows, columns), #inner == 0 and x * y or x:matmul(y)
  terms[first] = { array = product:reshape(look_up(labels, lengths)), labels = labels }
  for _, label in ipairs(stack) do
    uses[label] = uses[label] - 1
  end
end

---Sums of products, with a letter for each axis: `"ij,jk->ik"` is a matrix product, and `"ii"` a
---trace. Letters that the result lacks are summed over. With no `->`, it has those that occur once,
---in the alphabet's order. `...` stands for other axes, which broadcast. A result of no axes is a
---Lua value.
---@param subscripts string
---@param ... clcore.ArrayLike
---@return any
function A.einsum(subscripts, ...)
  if type(subscripts) ~= "string" then
    internal.refuse("the subscripts need a string, got %s", internal.describe(subscripts))
  end
  subscripts = gsub(subscripts, " ", "")
  local inputs, output = match(subscripts, "^(.-)%->(.*)$")
  local texts, arrays = {}, common.all_as_arrays(table.pack(...))
  for text in string.gmatch((inputs or subscripts) .. ",", "(.-),") do
    texts[#texts + 1] = text
  end
  if #texts ~= #arrays then
    internal.refuse("has subscripts for %d operands, but got %d", #texts, #arrays)
  end

  local name, terms, lengths, counts, most_hidden = "bool", {}, {}, {}, 0
  for _, a in ipairs(arrays) do
    name = common.promote(name, a.type)
  end
  for i, a in ipairs(arrays) do
    local hidden = a.ndim - #read_labels(texts[i], 0)
    local labels = read_labels(texts[i], hidden)
    if #labels ~= a.ndim then
      internal.refuse("the subscripts '%s' do not fit operand %d, of shape %s", texts[i], i, a)
    end
    for _, label in ipairs(labels) do
      counts[label] = (counts[label] or 0) + 1
    end
    terms[i] = new_term(a:astype(common.widened(name)), labels, lengths)
    most_hidden = math.max(most_hidden, hidden)
  end

  local wanted, uses = result_labels(output, counts, most_hidden), {}
  for i = 0, #terms do
    for _, label in ipairs(i == 0 and wanted or terms[i].labels) do
      uses[label] = (uses[label] or 0) + 1
    end
  end
  for i, term in ipairs(terms) do
    terms[i] = summed_alone(term, uses)
  end
  while terms[2] do
    contract_best_pair(terms, uses, lengths)
  end
  local result = arranged(terms[1], (partition(wanted, places_of(terms[1].labels))))
  return common.value_if_single(result:reshape(look_up(wanted, lengths)):astype(name):copy())
end

return A
