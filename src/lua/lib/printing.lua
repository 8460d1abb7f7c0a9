-- Makes the tables of info() and cl.stats() print as aligned text.
local internal = ...

local concat, sort = table.concat, table.sort
local format, gsub, rep = string.format, string.gsub, string.rep
local ipairs, pairs, tostring, type = ipairs, pairs, tostring, type

local WIDTH = 100

---@param values table
---@return any[]
local function sorted_keys(values)
  local keys = {}
  for key in pairs(values) do
    keys[#keys + 1] = key
  end
  sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  return keys
end

local words_of

---A value within a line.
---@param value any
---@return string
local function show(value)
  if type(value) == "table" then return "{ " .. concat(words_of(value), ", ") .. " }" end
  return tostring(value)
end

---The items of a list, the members of a set, or the pairs of any other table.
---@param values table
---@return string[]
function words_of(values)
  local words = {}
  for i, key in ipairs(#values > 0 and values or sorted_keys(values)) do
    if #values > 0 then
      words[i] = show(key)
    else
      words[i] = values[key] == true and tostring(key) or format("%s = %s", key, show(values[key]))
    end
  end
  return words
end

---@param words string[]
---@param room integer
---@return string
local function wrap(words, room)
  local lines = {}
  for _, word in ipairs(words) do
    local last = lines[#lines]
    if last and #last + #word + 3 <= room then
      lines[#lines] = last .. ", " .. word
    else
      lines[#lines + 1] = word
    end
  end
  return #lines > 0 and concat(lines, ",\n") or "(none)"
end

---@param values table
---@return string
local function aligned(values)
  local keys, widest = sorted_keys(values), 0
  for _, key in ipairs(keys) do
    widest = #tostring(key) > widest and #tostring(key) or widest
  end
  local lines = {}
  for i, key in ipairs(keys) do
    local name, value = tostring(key), values[key]
    local text = type(value) == "table" and wrap(words_of(value), WIDTH - widest - 2)
      or tostring(value)
    lines[i] = name
      .. rep(" ", widest + 2 - #name)
      .. gsub(text, "\n", "\n" .. rep(" ", widest + 2))
  end
  return concat(lines, "\n")
end

internal.printable = { __tostring = aligned }
