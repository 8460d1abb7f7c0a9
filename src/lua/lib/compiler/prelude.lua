-- The functions of Lua's library that are simplest to write in Lua. They never run on the host: the
-- compiler takes them in place of those of the same name. `own` has what only it can do.
local own = ...

local error, math_type, rawget, select, type = error, math.type, rawget, select, type
local is_view, metatable, next_key, random_bits =
  own.is_view, own.metatable, own.next_key, own.random_bits

---@type table<string, function>
local M = {}

---@param ... any
---@return any ...
function M.assert(...)
  local value, message = ...
  if value then return ... end
  error(message == nil and "assertion failed!" or message)
end

---@param value any
---@return any
function M.getmetatable(value)
  local found = metatable(value)
  return found and rawget(found, "__metatable") or found
end

---@param list any
---@param i integer
---@return integer?, any
function M.next_item(list, i)
  if is_view(list) and i >= #list then return nil end
  local item = list[i + 1]
  if item == nil then return nil end
  return i + 1, item
end

local next_item = own.next_item

---@param list any
---@return function, any, integer
function M.ipairs(list) return next_item, list, 0 end

---@param source table
---@param key any
---@return any, any
function M.next(source, key)
  key = next_key(source, key)
  if key == nil then return nil end
  local value = rawget(source, key)
  if value == nil then return M.next(source, key) end
  return key, value
end

---@param source any
---@return function, any, any
function M.pairs(source)
  local found = metatable(source)
  if found and rawget(found, "__pairs") then return found.__pairs(source) end
  if is_view(source) then return next_item, source, 0 end
  return next, source, nil
end

---@param value any
---@return string
function M.tostring(value)
  local found = metatable(value)
  if found and rawget(found, "__tostring") then return found.__tostring(value) end
  return own.text(value)
end

---@param list table
---@param ... any
M["table.insert"] = function(list, ...)
  local last, place, value = #list + 1, ...
  if select("#", ...) == 1 then
    list[last] = place
    return
  end
  if select("#", ...) ~= 2 then error "wrong number of arguments to 'insert'" end
  if place < 1 or place > last then error "bad argument #2 to 'insert' (position out of bounds)" end
  list[last] = value
  for i = last, place + 1, -1 do
    list[i] = list[i - 1]
  end
  list[place] = value
end

---@param list table
---@param place integer?
---@return any
M["table.remove"] = function(list, place)
  local last = #list
  place = place or last
  if place ~= last and (place < 1 or place > last + 1) then
    error "bad argument #2 to 'remove' (position out of bounds)"
  end
  local value = list[place]
  for i = place, last - 1 do
    list[i] = list[i + 1]
  end
  if place <= last then list[last] = nil end
  return value
end

---@param source table
---@param first integer
---@param last integer
---@param to integer
---@param target table?
---@return table
M["table.move"] = function(source, first, last, to, target)
  target = target or source
  if to > first and to <= last and rawequal(source, target) then
    for i = last - first, 0, -1 do
      target[to + i] = source[first + i]
    end
  else
    for i = 0, last - first do
      target[to + i] = source[first + i]
    end
  end
  return target
end

---By insertion. A short list takes every step, so that it stays in registers.
---@param list table
---@param less? fun(a: any, b: any): boolean
M["table.sort"] = function(list, less)
  for i = 2, #list do
    for k = i, 2, -1 do
      local a, b = list[k - 1], list[k]
      if less and less(b, a) or not less and b < a then
        a, b = b, a
      elseif not own.is_short(#list) then
        break
      end
      list[k - 1], list[k] = a, b
    end
  end
end

---@param list table
---@param separator string?
---@param first integer?
---@param last integer?
---@return string
M["table.concat"] = function(list, separator, first, last)
  local text = ""
  first = first or 1
  for i = first, last or #list do
    text = text .. (i > first and separator or "") .. list[own.known(i)]
  end
  return text
end

---@param x number
---@return number, number
M["math.modf"] = function(x)
  if math_type(x) == "integer" then return x, 0.0 end
  local whole = own.truncate(x)
  return whole, x == whole + 0.0 and 0.0 or x - whole
end

---@param x any
---@return integer?
M["math.tointeger"] = function(x)
  if type(x) ~= "number" then return nil end
  local whole = own.saturate(x)
  return whole == x and whole or nil
end

---@param x number
---@param base number?
---@return number
M["math.log"] = function(x, base)
  if base == 2 then return own.log2(x) end
  if base == 10 then return own.log10(x) end
  return base and own.log(x) / own.log(base) or own.log(x)
end

local DEGREES, RADIANS = 180 / math.pi, math.pi / 180

---@param x number
---@return number
M["math.deg"] = function(x) return x * DEGREES end

---@param x number
---@return number
M["math.rad"] = function(x) return x * RADIANS end

---@param low integer?
---@param high integer?
---@return number
M["math.random"] = function(low, high)
  local bits = random_bits()
  if not low then return own.fraction(bits) end
  if not high and low == 0 then return bits end
  low, high = high and low | 0 or 1, (high or low) | 0
  if low > high then error "bad argument to 'random' (interval is empty)" end
  return high - low == -1 and bits or low + own.high_product(bits, high - low + 1)
end

return M
