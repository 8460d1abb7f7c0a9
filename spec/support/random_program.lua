-- usage: LUA_INIT='require "shim"' scripts/run spec/support/random_program.lua
--          SEED CALLS [real|NVIDIA [trace]]
--
-- Calls the public API at random, with right, wrong, released and foreign values, and also from
-- finalisers, callbacks, coroutines and tasks. Between those calls it works on memory whose
-- contents it knows. It fails on a wrong result, on an error that is not clcore's own, and if an
-- object outlives the program. NVIDIA has the shim play that driver, and `trace` prints each call
-- before it is made.
package.path = "./?.lua;" .. package.path
local shim = require "shim"
if arg[3] == "NVIDIA" then shim.play "NVIDIA" end

local A = require "clcore.array"
local cl = require "clcore"
local model = require "spec.support.random_model"
local values = require "spec.support.random_values"

local seed, wanted = assert(math.tointeger(arg[1])), assert(math.tointeger(tonumber(arg[2])))
local pick, chance, random = values.pick, values.chance, math.random
math.randomseed(seed)

local function trace(text)
  if arg[4] then io.stderr:write(text, "\n") end
end

-- A finaliser or a callback would swallow an error.
local function give_up(text)
  io.stderr:write(("seed %d: %s\n"):format(seed, debug.traceback(text)))
  os.exit(1)
end

local made, refused, nested = 0, 0, 0
local budget = 0 -- of calls that finalisers, callbacks and tasks may still make
local gates = {} -- user events that may not have ended
local step

local function body()
  for _ = 1, random(4) do
    if budget <= 0 then return end
    budget, nested = budget - 1, nested + 1
    step()
  end
  if chance(0.05) then error "a function of the script" end
end

local scratch = os.tmpname()
local function path(extension) return scratch .. extension end
local calls, get = require "spec.support.random_calls"(body, path)

-- Every function of the API by name, found in the modules and the metatables so that a new one is
-- called too; and the names of each kind's properties.
local functions, names, properties = {}, {}, {}

local function learn(owner, members)
  for name, member in pairs(members) do
    if type(name) ~= "string" or name == "__index" then
      if type(member) == "table" then learn(owner, member) end
    end
    if type(name) == "string" and type(member) == "function" then
      functions[owner .. "." .. name] = member
    end
    if type(name) == "string" and properties[owner] then table.insert(properties[owner], name) end
  end
end

learn("cl", cl)
learn("A", A)
-- stylua: ignore
local kinds = {
  "platform", "device", "context", "queue", "buffer", "host array", "image", "sampler", "struct",
  "program", "kernel", "event", "array", "task",
}
for _, kind in ipairs(kinds) do
  properties[kind] = {}
  learn(kind, debug.getmetatable(assert(get(kind), kind)))
  table.sort(properties[kind])
end

-- With any arguments at all, these could rightly wait for ever, write a file or compile for long.
local described_only = [[ adopt run __call __gc save sleep profile scheduler event wait await
  wait_all wait_any build program kernel compile link context binary binaries matmul ]]
for name in pairs(functions) do
  if not described_only:find("%s" .. name:match "[^.]*$" .. "%s") then names[#names + 1] = name end
end
table.sort(names)

-- The pointer is borrowed from a handle that a finaliser might release, so none may run between.
functions["cl.adopt"] = function(kind, handle, ...)
  collectgarbage "stop"
  local _ <close> = setmetatable({}, { __close = function() collectgarbage "restart" end })
  return cl.adopt(kind, handle:pointer(), ...)
end

local total_weight = 0
for _, call in ipairs(calls) do
  total_weight = total_weight + call.weight
  call.bound = total_weight
  assert(functions[call.name], call.name)
end

local function end_gates()
  model.pause()
  while gates[1] do
    local gate = gates[#gates]
    pcall(gate[pick { "complete", "complete", "fail", "release" }], gate)
    if gates[#gates] == gate then gates[#gates] = nil end
  end
end

local function set_collector(eager)
  collectgarbage "incremental"
  if _VERSION == "Lua 5.4" then
    collectgarbage("incremental", eager and 1 or 200, eager and 1000 or 100, eager and 30 or 13)
  else
    collectgarbage("param", "pause", eager and 0 or 200)
    collectgarbage("param", "stepsize", eager and 0 or 9600)
  end
  if eager then collectgarbage() end
end

-- Runs `fn` in a finaliser, `cycles` collections from now.
local function plant(cycles, fn)
  setmetatable({}, {
    __gc = function()
      if cycles > 1 then return plant(cycles - 1, fn) end
      fn()
    end,
  })
end

-- Takes away what a running call has already checked.
local function sabotage(value, depth)
  if values.kind(value) and value.release then pcall(value.release, value) end
  if type(value) ~= "table" or getmetatable(value) or depth == 0 then return end
  for key, item in pairs(value) do
    if chance(0.5) then sabotage(item, depth - 1) end
    if chance(0.3) then value[key] = nil end
  end
end

local function is_own_error(message)
  if type(message) ~= "string" then return false end
  if message:find "of the script" then return true end
  return message:find "^[./]*spec/support/random_%a+%.lua:%d+: "
    and not message:find ": attempt to "
end

local function finish(name, ok, ...)
  if not ok then
    refused = refused + 1
    trace("  " .. tostring((...)):sub(1, 200))
    if not is_own_error(...) then give_up(("%s raised: %s"):format(name, tostring((...)))) end
    return
  end
  local result = ...
  values.keep(result)
  if type(result) == "table" then values.keep(rawget(result, 1)) end
end

local function invoke(name, fn, arguments)
  made = made + 1
  trace(name)
  local eager = chance(0.004) and collectgarbage "isrunning"
  if eager then
    set_collector(true)
    plant(random(8), function()
      trace "sabotage"
      end_gates() -- the call may be about to lose its timeout
      for i = 1, arguments.n do
        if chance(0.6) then sabotage(arguments[i], 2) end
      end
      if chance(0.5) then pcall(body) end
    end)
  end
  finish(name, pcall(fn, table.unpack(arguments, 1, arguments.n)))
  if eager then set_collector(false) end
end

local function described_call()
  local roll, call = random() * total_weight, nil
  for i = 1, #calls do
    call = calls[i]
    if roll < call.bound then break end
  end
  if not call.prompt then end_gates() end
  local ok, arguments = pcall(function() return table.pack(call.arguments()) end)
  if not ok then return end
  if chance(0.3) then
    local place = random(arguments.n + 1)
    for _, fixed in ipairs(call.fixed) do
      if place == fixed then place = arguments.n + 1 end
    end
    arguments[place] = values.spoil(arguments[place])
    arguments.n = math.max(arguments.n, place)
  end
  invoke(call.name, functions[call.name], arguments)
end

local function blind_call()
  local name = pick(names)
  local owner = name:match "^[^.]*"
  local arguments = table.pack(values.wrong(), values.wrong(), values.wrong(), values.wrong())
  arguments.n = random(0, 4)
  end_gates()
  -- A call on an array that is accepted may compile a kernel, so few get a right one.
  local on_arrays = owner == "A" or owner == "array"
  if owner ~= "cl" and chance(on_arrays and 0.02 or 0.8) then
    arguments[1] = get(on_arrays and "array" or owner)
  elseif on_arrays and values.kind(arguments[1]) == "array" then
    arguments[1] = nil
  end
  invoke(name, functions[name], arguments)
end

local function use_handle()
  local handle = values.any_handle()
  local kind = values.kind(handle)
  if not properties[kind] then return end
  if chance(kind == "context" and 0.01 or 0.2) and kind ~= "task" then
    return invoke(kind .. ".release", handle.release, table.pack(handle))
  end
  local name = pick(properties[kind])
  if name:find "^binar" then end_gates() end
  invoke(kind .. " property " .. name, function() return handle[name] end, { n = 0 })
end

local function behind_a_gate()
  local ctx = get "context"
  local ok, gate = pcall(function() return ctx:event() end)
  if not ok then return end
  local _ <close> = setmetatable({}, { __close = end_gates })
  gates[#gates + 1] = gate
  for _ = 1, 3 do
    values.keep(gate)
  end
  for _ = 1, random(8) do
    described_call()
  end
end

-- It is abandoned, or closed, wherever `await` leaves it.
local function in_a_coroutine()
  local thread = coroutine.create(body)
  coroutine.resume(thread)
  if chance(0.5) then coroutine.resume(thread) end
  if chance(0.5) then coroutine.close(thread) end
end

function step()
  local roll = random(1000)
  if roll <= 700 then return described_call() end
  if roll <= 800 then return blind_call() end
  if roll <= 920 then return use_handle() end
  if roll <= 950 then return behind_a_gate() end
  if roll <= 960 then return in_a_coroutine() end
  if roll <= 980 then
    return plant(1, function() pcall(body) end)
  end
  if roll <= 997 then return collectgarbage "step" end
  if roll <= 999 then return collectgarbage() end
  collectgarbage "generational"
end

model.open()
if seed % 2 == 0 then cl.fd() end -- starts the thread that event loops need
while made < wanted do
  budget = 30
  step()
  budget = 0
  for _ = 1, chance(0.03) and random(16) or 0 do
    model.step(trace)
    made = made + 1
  end
end
model.close()

values.forget()
cl.default():release()
local deadline = cl.clock() + 60
repeat
  if cl.clock() > deadline then give_up("left: " .. shim.held() .. tostring(cl.stats())) end
  cl.sleep(0.001)
  cl.dispatch()
  collectgarbage()
  local left = #shim.held()
  for _, count in pairs(cl.stats()) do
    left = left + (math.tointeger(count) or 0)
  end
until left == 0

for _, extension in ipairs { "", ".json", ".png", ".npy" } do
  os.remove(path(extension))
end
print(
  ("seed %d: %d calls, %d refused, %d nested, %d reads compared"):format(
    seed,
    made,
    refused,
    nested,
    model.compared
  )
)
