-- From Lua values, such as a table's column of text, to numbers.
local library, internal = ...

---@class clcore.array
local A = {}

---A code from 1 for each item of a list, and the distinct items in order of appearance. So
---`distinct[codes[i]]` is item `i`. NaN, which equals nothing, gets the code 0.
---@param list any[]
---@param options? clcore.Placement the codes are `long` by default
---@return clcore.Array codes
---@return any[] distinct
function A.factorize(list, options)
  local codes, distinct, code_of = {}, {}, {}
  for i = 1, internal.list(list, "the first argument") do
    local item = rawget(list, i)
    local code = code_of[item]
    if not code and item == item then
      if item == nil then internal.refuse("item %d of the list is nil", i) end
      code = #distinct + 1
      distinct[code], code_of[item] = item, code
    end
    codes[i] = code or 0
  end
  local like = internal.like(0, options, "long")
  return library.array(codes, { type = like.type, context = like.context }), distinct
end

return A
