-- A quick way to launch a kernel again: a function of Lua's that is written for one form of its
-- code. It tests the nodes of guards.lua in a straight line, and makes no garbage. If the range or
-- an integer that a proof rests on has changed, it goes the usual way. None of the script's text is
-- in it.
local _, internal = ...

local concat, format = table.concat, string.format

local M = {}

local MOST_LOCALS = 180
local Parameter = {}

local TEMPLATE = [[
local reads, keys, tests, classes, given, latest, rawequal, is_same, usual, draw, compiled = ...
return function(%s)
  do
    if surplus ~= nil then goto other end
    if range ~= latest.count and not is_same(range, latest.range) then goto other end
    %s
    return %s
  end
  ::other::
  if surplus ~= nil then return usual(%s, surplus, ...) end
  return usual(%s)
end]]

---Stand-ins for the arguments of a launch.
---@param count integer
---@return table ...
function M.parameters(count)
  local all = {}
  for i = 1, count do
    all[i] = setmetatable({ name = "a" .. i }, Parameter)
  end
  return table.unpack(all)
end

---@param range any
---@param copy any
---@return boolean
local function is_same_range(range, copy)
  if type(range) ~= "table" or type(copy) ~= "table" then
    return range ~= nil and rawequal(range, copy)
  end
  local count = 0
  for key, value in next, range do
    if not rawequal(value, copy[key]) and not is_same_range(value, copy[key]) then return false end
    count = count + 1
  end
  return count == copy[copy]
end

---@param range any
---@return any
local function copy_of(range)
  if type(range) ~= "table" then return range end
  local copy, count = {}, 0
  for key, value in next, range do
    copy[key], count = copy_of(value), count + 1
  end
  copy[copy] = count
  return copy
end

---The statements that read and test the nodes, into v1, v2 and so on.
---@param variant clcore.Variant
---@param given any[]
---@param lists table[] of the reads, the keys, the tests and the classes, which it fills
---@return string
local function write_tests(variant, given, lists)
  local lines, is_watched = {}, {}
  for _, input in ipairs(variant.watched) do
    is_watched[input.node or input] = true
  end
  for i, node in ipairs(variant.nodes) do
    local read, argument = format("reads[%d](v%d, keys[%d])", i, node.from, i), given[node.key]
    if node.how == "by_key" or node.how == "is_same" then
      read = format(node.how == "by_key" and "v%d, 1, { v%d }" or "v%d, v%d", node.from, node.key)
      read = node.how == "by_key" and format("reads[%d](%s)", i, read)
        or format("rawequal(%s)", read)
    elseif node.from == 0 then
      read = internal.metatable(argument) == Parameter and argument.name
        or format("given[%d]", node.key)
    end
    lists[1][i], lists[2][i], lists[3][i], lists[4][i] =
      node.read, node.key, node.class_of, node.class
    lines[i] = format("local v%d = %s", i, read)
    -- The function itself never changes, and a length is always an integer.
    if
      node.class_of
      and not (node.from == 0 and node.key == 1)
      and (node.how ~= "axis" or node.is_fixed)
    then
      lines[i] =
        format("%s if tests[%d](v%d) ~= classes[%d] then goto other end", lines[i], i, i, i)
    end
    if is_watched[node] then
      lines[i] = format("%s if v%d ~= latest[%d] then goto other end", lines[i], i, i)
    end
  end
  return concat(lines, "\n")
end

---Gives a function that is told of each launch that went the usual way, and the kernel's __call and
---__run.
---@param variant clcore.Variant
---@param code clcore.Code
---@param given any[] the function and its arguments, of which `count` are stand-ins
---@param count integer
---@param usual fun(queue: clcore.Queue?, kernel: table, range: any, ...: any): any
---@param draw fun(): integer
---@return fun(range: any, opencl_range: any, launch: clcore.Launch), function, function
function M.make(variant, code, given, count, usual, draw)
  if code.has_data or #variant.nodes + count > MOST_LOCALS then
    return function() end, function(...) return usual(nil, ...) end, usual
  end
  local lists, latest, names, passed =
    { {}, {}, {}, {} }, {}, { "kernel", "range" }, { "latest.opencl_range" }
  local tests = write_tests(variant, given, lists)
  for i = 1, count do
    names[2 + i] = "a" .. i
  end
  for _, input in ipairs(code.numbers) do
    passed[#passed + 1] = input.node and "v" .. input.node.place
      or input.role == "key" and "draw()"
      or format("latest.sizes[%d]", input.axis)
  end
  for _, memory in ipairs(code.memories) do
    passed[#passed + 1] = "v" .. memory.node.place
  end
  local function make(queue, call)
    local all = (queue or "nil") .. ", " .. concat(names, ", ")
    local head = (queue and all or concat(names, ", ")) .. ", surplus, ..."
    local source = format(TEMPLATE, head, tests, format(call, concat(passed, ", ")), all, all)
    return load(source, "=[clcore] launch", "t", {})(
      lists[1],
      lists[2],
      lists[3],
      lists[4],
      given,
      latest,
      rawequal,
      is_same_range,
      usual,
      draw,
      code.kernel
    )
  end
  local function remember(range, opencl_range, launch)
    latest.count = math.type(range) and range or latest
    latest.range, latest.opencl_range, latest.sizes =
      not launch.after and copy_of(range) or nil, not launch.after and opencl_range, launch.sizes
    for _, input in ipairs(variant.watched) do
      if input.node then latest[input.node.place] = launch.found[input.node.place] end
    end
  end
  return remember, make(nil, "compiled(%s)"), make("queue", "queue:run(compiled, %s)")
end

return M
