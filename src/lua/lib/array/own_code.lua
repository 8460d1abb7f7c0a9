-- A script's own code over integers, where it is not plain whether the expression is a float.
local A, internal, use = ...

local common = use "common"
local concat, sort = table.concat, table.sort

local P, M = {}, {}

local MOST_REMEMBERED = 1000

---@type table<string, boolean>
local answers, remembered = {}, 0

---Asks the device: beside the expression, 1 takes its type, and only a float has a half.
---@param code string
---@param operands table<string, any>
---@param near clcore.Array
---@return boolean
local function is_float(code, operands, near)
  local samples, words = {}, {}
  for name, value in next, operands do
    local is_number = type(value) == "number"
    samples[name] = is_number and value
      or common.zeros(near, {}, internal.operand(value, near).type)
    words[#words + 1] = name .. (is_number and "" or " " .. samples[name].type)
  end
  sort(words)
  local key = concat(words, ",") .. ";" .. code
  local answer = answers[key]
  if answer ~= nil then return answer end
  answer = A.map("(1 ? 1 : (" .. code .. "\n)) / 2", samples, "bool"):item()
  if remembered == MOST_REMEMBERED then
    answers, remembered = {}, 0
  end
  answers[key], remembered = answer, remembered + 1
  return answer
end

---@param code string
---@param operands table<string, any>
---@param name string the operands' promotion
---@return clcore.Array
function P.map_of_integers(code, operands, name)
  -- Other tasks may change them during a wait.
  local copies = {}
  for key, value in next, operands do
    copies[key] = internal.is_array(value) and value:copy() or value
  end
  local result = A.map(code, copies, name)
  return is_float(code, copies, result) and A.map(code, copies, "float") or result
end

---The array in the type that an expression of two of its elements has.
---@param a clcore.Array
---@param code string
---@return clcore.Array
function M.as_combined(a, code)
  if not common.is_whole(a) then return a end
  local copy, element = a:copy(), common.zeros(a, {})
  return copy:astype(A.map(code, { a = element, b = element }).type)
end

---@param a any
---@param code string
---@param identity any
---@param axis any
---@param options any
---@return any
function P.reduce_integers(a, code, identity, axis, options)
  return internal.reduce(M.as_combined(a, code), code, identity, axis, options)
end

return P, M
