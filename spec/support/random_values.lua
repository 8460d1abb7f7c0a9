-- The values that random programs pass: handles that earlier calls made, and everything else.
local cl = require "clcore"

local values = {}
local random = math.random

local function pick(list) return list[random(#list)] end
values.pick = pick

function values.chance(odds) return random() < odds end

-- "buffer", "host array" and so on, or nil for what is not a handle.
function values.kind(value)
  local name = getmetatable(value)
  if type(name) == "table" and name.__name == "clcore.Task" then return "task" end
  return type(name) == "string" and name:match "^clcore (.+)" or nil
end

-- A few handles of each kind. A new one pushes out an old one, which the collector then finds.
local pools, kinds = {}, {}

function values.keep(value)
  local kind = values.kind(value)
  if not kind then return end
  -- A lazy array can be of any size at no cost, until some later call evaluates it.
  if kind == "array" and not pcall(function() assert(value.count <= 4096) end) then return end
  if not pools[kind] then
    pools[kind] = {}
    kinds[#kinds + 1] = kind
  end
  local pool = pools[kind]
  pool[random(math.min(#pool + 1, kind == "context" and 2 or 6))] = value
end

function values.kept(kind) return pools[kind] and pick(pools[kind]) end

function values.any_handle() return kinds[1] and values.kept(pick(kinds)) end

function values.forget()
  pools, kinds = {}, {}
end

local function refuse() error "a metamethod of the script" end

-- Sizes are either small or beyond every machine, so that no call takes long.
-- stylua: ignore
local constants = {
  -1, 0, 1, 2, 3, 7, 255, 256, 1.5, -0.0, 2.0, 0 / 0, math.huge, -math.huge, 1e300, 2 ^ 53, 2 ^ 63,
  1 << 44, 1 << 61, 1 << 62, (1 << 62) + 1, math.maxinteger, math.mininteger, true, false,
  "", "3", "int", "float3", "host", "a\0b", "%s%n", "\255\254", ("x"):rep(5000),
  cl.null, io.stderr, print, refuse, coroutine.create(print),
}

-- stylua: ignore
local keys = {
  "after", "offset", "count", "as", "into", "origin", "region", "type", "context", "device", "n",
  "access", "share", "width", "buffer", "keepdims", "row_pitch", "types", "bogus", 0, -1, 1.5, true,
}

local wrong

local tables = {
  function() return {} end,
  function() return { wrong() } end,
  function() return { 1, wrong(), 3 } end,
  function() return { { 1, 2 }, { wrong(), 4 } } end,
  function() return { [1] = 1, [3] = 3 } end,
  function() return { [pick(keys)] = wrong() } end,
  function() return setmetatable({}, { __index = refuse, __len = refuse, __tostring = refuse }) end,
  function()
    local cycle = {}
    cycle[1] = cycle
    return cycle
  end,
}

-- Any value at all. Handles among them may be released, or of another context.
function wrong()
  local roll = random(20)
  if roll <= 10 then return pick(constants) end
  if roll <= 15 then return values.any_handle() end
  if roll <= 19 then return pick(tables)() end
  return nil
end
values.wrong = wrong

-- The value with one part, at any depth, made wrong. Tables are changed in place.
function values.spoil(value)
  if type(value) ~= "table" or getmetatable(value) or random(4) == 1 then return wrong() end
  local own = {}
  for key in pairs(value) do
    own[#own + 1] = key
  end
  table.sort(own, function(a, b) return tostring(a) < tostring(b) end)
  local key = own[1] and random(4) > 1 and pick(own) or pick(keys)
  value[key] = values.spoil(value[key])
  return value
end

return values
