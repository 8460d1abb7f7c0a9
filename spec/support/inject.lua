-- usage: LUA_INIT='require "shim"' scripts/run spec/support/inject.lua FAULT [ROLE [SCENE...]]
--
-- Runs each of scenes.lua again and again, with its first call or allocation failing, then its
-- second, and so on until there is none left. Each run must raise or give the right result. Then
-- its context must still work, and once that is dropped, no reference to the driver may be left.
--
-- FAULT is "driver", "memory" (a failure after which clcore tries again) or "lua". ROLE is "real"
-- or "NVIDIA". The scene "start" is that of a new Lua state, from `require` to its first context.
package.path = "./?.lua;" .. package.path
local shim = require "shim"

local cl = require "clcore"
local embedder = require "embedder"
local scenes = require "spec.support.scenes"

shim.play "contexts that cost nothing"
if arg[2] == "NVIDIA" then shim.play "NVIDIA" end

-- Each runs fn with its nth step failing, and returns what failed, if anything, and as pcall does.
local injectors = [[
  local embedder, shim = require "embedder", require "shim"
  local function in_driver(code)
    return function(n, fn)
      shim.fail(n, code)
      local ok, result = pcall(fn)
      return shim.stop(), ok, result
    end
  end
  local function in_lua(n, fn)
    -- Lua drops a finaliser that it has no memory to call, and no module can mend that.
    collectgarbage "stop"
    local failed, ok, result = embedder.starve(n, fn)
    collectgarbage "restart"
    return failed and "an allocation" or nil, ok, result
  end
  local faults = { driver = in_driver(-5), memory = in_driver(-6), lua = in_lua }
]]
local inject = assert(load(injectors .. "return faults")()[arg[1]], "unknown fault")

local function check_error(message)
  local cause = arg[1] == "lua" and "not enough memory" or "CL_[A-Z_]+"
  assert(type(message) == "string" and message:find(cause), message)
end

local function check_nothing_left()
  local deadline = cl.clock() + 60
  repeat
    collectgarbage()
    cl.dispatch()
    local left = shim.held()
    for kind, count in pairs(cl.stats()) do
      if count ~= 0 then left = left .. kind .. " " end
    end
    if left == "" then return end
    assert(cl.clock() < deadline, "left over: " .. left)
    cl.sleep(0.001)
  until false
end

local function check_works(ctx)
  pcall(ctx:default_queue().finish, ctx:default_queue()) -- it may have a failure yet to report
  assert(ctx:buffer("int", { 1, 2, 3 }):read()[3] == 3)
end

local function trial(scene, n, expected)
  local ctx <close> = cl.context()
  local failed, ok, result = inject(n, function() return scene(ctx) end)
  local _, problem = pcall(function()
    if ok then
      assert(result == expected, result)
    else
      check_error(result)
    end
    check_works(ctx)
  end)
  return failed, ok, problem
end

-- After the fault, the same state starts again.
local start = injectors
  .. [[
  local fault, n = (...):match "(%a+) (%d+)"
  local function start()
    require "clcore.array"
    local device = require("clcore").context().device
    return device.name .. device.type
  end
  local failed, ok, result = faults[fault](tonumber(n), start)
  local expected = start()
  assert(not ok and type(result) == "string" or result == expected, result)
  assert(require("clcore").context():buffer("int", { 7 }):read()[1] == 7)
  return (failed or "") .. (ok and "" or "!")
]]

local function trial_of_start(n)
  local ran, result = pcall(embedder.run, start, arg[1] .. " " .. n)
  if not ran then return "something", false, result end
  return result:match "%a[^!]*", not result:find "!"
end

local function sweep(name)
  local scene, expected = scenes[name], nil
  if scene then
    local ctx <close> = cl.context()
    expected = scene(ctx)
  end
  local raised = 0
  for n = 1, math.huge do
    local failed, ok, problem
    if scene then
      failed, ok, problem = trial(scene, n, expected)
    else
      failed, ok, problem = trial_of_start(n)
    end
    problem = problem or select(2, pcall(check_nothing_left))
    if problem then
      error(("%s, with step %d (%s) failing: %s"):format(name, n, failed, problem))
    end
    assert(failed or n > 1 or arg[1] == "lua", "no call failed: load the shim before clcore")
    if not failed then return n - 1, raised end
    raised = raised + (ok and 0 or 1)
  end
end

local names = { table.unpack(arg, 3) }
if not names[1] then
  for name in pairs(scenes) do
    names[#names + 1] = name
  end
  table.sort(names)
  names[#names + 1] = "start"
end
for _, name in ipairs(names) do
  print(("%s: %d faults, %d raised"):format(name, sweep(name)))
end
