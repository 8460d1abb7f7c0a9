-- A tree as the tensors and the metadata of a .safetensors file.
--
-- A tensor's name is its keys with dots between them, and a list's counted from 0, as PyTorch has
-- it. That does not tell a list from keys like "0", or a key with a dot from two keys. So unless
-- the tree is only arrays by name, the metadata has an entry for each leaf and empty table:
--
--   clcore.tree.layers[1].w   tensor layers.0.w
--   clcore.tree.step          number 12
--   clcore.tree.a%2Eb         table
--
-- Both functions give nil and a message if they fail, which the binding raises.
local _, internal = ...

local find, format, gsub, match = string.find, string.format, string.gsub, string.match

local P = {}

local ROOT, MOST_DEPTH = "clcore.tree", 100
local NOT_FINITE = { inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0 }
local TRUTHS = { ["true"] = true, ["false"] = false }

---@param key string
---@return boolean
local function is_of_tree(key) return key == ROOT or find(key, "^clcore%.tree[.[]") ~= nil end

---@param character string
---@return string
local function escape(character) return format("%%%02X", string.byte(character)) end

---@param digits string
---@return string
local function unescape(digits) return string.char(tonumber(digits, 16)) end

---@param number number
---@return string
local function number_text(number)
  if math.type(number) == "integer" then return format("%d", number) end
  if number ~= number then return "nan" end
  if math.abs(number) == math.huge then return number > 0 and "inf" or "-inf" end
  local text = format("%.15g", number)
  -- The decimal point follows the locale.
  text = gsub(tonumber(text) == number and text or format("%.17g", number), "[^%w+-]+", ".")
  return find(text, "[.e]") and text or text .. ".0"
end

---@param a string|integer
---@param b string|integer
---@return boolean
local function is_before(a, b)
  if type(a) ~= type(b) then return type(a) == "number" end
  return a < b
end

---@class (private) clcore.FlatTree
---@field tensors table<string, clcore.Array>
---@field leaves table<string, string>
---@field is_plain boolean The tensors' names say it all.

---@param flat clcore.FlatTree
---@param wanted string
---@param array clcore.Array
---@return string name
local function add_tensor(flat, wanted, array)
  local name, count = wanted, 1
  while flat.tensors[name] or name == "__metadata__" do
    count, flat.is_plain = count + 1, false
    name = format("%s~%d", wanted, count)
  end
  flat.tensors[name] = array
  return name
end

---@param flat clcore.FlatTree
---@param value any
---@param path string its key in the metadata
---@param name string? as a tensor, unless it is the root
---@param depth integer
---@return string? failure
local function flatten(flat, value, path, name, depth)
  local kind, is_array = type(value), internal.is_array(value)
  flat.is_plain = flat.is_plain and (depth == 0 and kind == "table" or depth == 1 and is_array)
  if is_array then
    flat.leaves[path] = "tensor " .. add_tensor(flat, name or "array", value)
  elseif kind == "number" then
    flat.leaves[path] = "number " .. number_text(value)
  elseif kind == "string" or kind == "boolean" then
    flat.leaves[path] = kind .. " " .. tostring(value)
  elseif kind ~= "table" then
    local message = "%s must be an array, a number, a string, a boolean or a table, got %s"
    return format(message, "tree" .. string.sub(path, #ROOT + 1), internal.describe(value))
  elseif rawget(internal.metatable(value) or {}, "__name") == "sparse matrix" then
    return "a sparse matrix needs a file of its own, from sparse.save"
  elseif depth == MOST_DEPTH then
    return "a table holds itself, or is nested too deeply"
  elseif next(value) == nil then
    flat.leaves[path] = "table"
  end
  if kind ~= "table" then return end

  local keys = {}
  for key in next, value do
    if type(key) ~= "string" and math.type(key) ~= "integer" then
      return format("a tree's keys must be strings or integers, got %s", internal.describe(key))
    end
    keys[#keys + 1] = key
  end
  table.sort(keys, is_before)
  for _, key in ipairs(keys) do
    local is_text = type(key) == "string"
    local step = is_text and "." .. gsub(key, "[.[%%]", escape) or format("[%d]", key)
    local own = is_text and key or format("%d", key - 1)
    flat.is_plain = flat.is_plain and is_text
    local failure =
      flatten(flat, rawget(value, key), path .. step, name and name .. "." .. own or own, depth + 1)
    if failure then return failure end
  end
end

---@param tree any
---@param metadata table<any, any>? the script's own
---@return table<string, clcore.Array>? tensors
---@return table<string, string>|string metadata
function P.tree_to_tensors(tree, metadata)
  local flat = { tensors = {}, leaves = {}, is_plain = true }
  local failure = flatten(flat, tree, ROOT, nil, 0)
  if failure then return nil, failure end
  local all = flat.is_plain and {} or flat.leaves
  for key, text in next, metadata or {} do
    if type(key) ~= "string" or type(text) ~= "string" then
      return nil, "metadata must be a table of strings by name"
    end
    if is_of_tree(key) then return nil, format("the metadata's key '%s' is clcore's own", key) end
    all[key] = text
  end
  return flat.tensors, all
end

---@param text string
---@param tensors table<string, clcore.Array>
---@param unused table<string, boolean>
---@return any value nil if the text is damaged
local function read_leaf(text, tensors, unused)
  local kind, rest = match(text, "^(%l+) (.*)$")
  if kind == "tensor" then
    unused[rest] = nil
    return rawget(tensors, rest)
  end
  if kind == "boolean" then return TRUTHS[rest] end
  return text == "table" and {}
    or kind == "string" and rest
    or kind == "number" and (NOT_FINITE[rest] or tonumber(rest))
    or nil
end

---Sets the place that a key of the metadata names, in the tree that is the first item of `top`.
---@param top table
---@param path string
---@param value any
---@return boolean was_free
local function place(top, path, value)
  local parent, at = top, #ROOT + 1
  local key = 1 ---@type any
  for _ = 0, MOST_DEPTH do
    if at > #path then
      local was_free = parent[key] == nil
      parent[key] = value
      return was_free
    end
    if parent[key] == nil then parent[key] = {} end
    parent = parent[key]
    local text, after_text = match(path, "^%.([^.[]*)()", at)
    local digits, after_digits = match(path, "^%[(%-?%d+)%]()", at)
    key = text and gsub(text, "%%(%x%x)", unescape) or digits and math.tointeger(tonumber(digits))
    at = after_text or after_digits
    if not key or type(parent) ~= "table" then return false end
  end
  return false
end

---Takes the tree's entries out of the metadata.
---@param tensors table<string, clcore.Array>
---@param metadata table<string, string>
---@return any tree
---@return string? failure
function P.tensors_to_tree(tensors, metadata)
  local top, unused = {}, {}
  for name in next, tensors do
    unused[name] = true
  end
  for path, text in next, metadata do
    if is_of_tree(path) then
      local value = read_leaf(text, tensors, unused)
      if value == nil or not place(top, path, value) then
        local shown = gsub(string.sub(path, 1, 80), "[^ -~]", "?")
        return nil, format("its tree is damaged, or lacks a tensor, at '%s'", shown)
      end
      metadata[path] = nil
    end
  end
  if top[1] == nil then return tensors end
  -- Another program may have added tensors, and kept the metadata.
  for name in next, unused do
    if type(top[1]) ~= "table" or top[1][name] ~= nil then
      return nil, "it has a tensor that its tree has no place for"
    end
    top[1][name] = tensors[name]
  end
  return top[1]
end

return P
