-- The time from starting Lua to a first array result, beside what plain C needs to open the device.
local harness = require "bench.harness"
local plain = require "arrays_c"
local quote = harness.quote

-- The array is too large for the host, so this needs a kernel.
local FIRST_RESULT = [[
  local A = require "clcore.array"
  assert((A.range(1 << 18, "float") * 2 + 1):max() == (1 << 19) + 1)]]

-- The child reports the time itself, so that ending the process does not count.
local function time_child(environment, code)
  local script = code .. [[ print(("%.9f"):format(require("arrays_c").clock()))]]
  local lua = quote(os.getenv "CLCORE_LUA" or "lua5.4")
  local start = plain.clock()
  local child = assert(io.popen(("%s %s -e %s"):format(environment, lua, quote(script))))
  local finish = child:read "n"
  assert(child:close())
  return finish - start
end

---@param device clcore.Device
return function(device)
  local folder = assert(io.popen "mktemp -d"):read()
  -- The drivers' own caches start empty too.
  local caches = ("CLCORE_CACHE=@/clcore POCL_CACHE_DIR=@/pocl CUDA_CACHE_PATH=@/cuda"):gsub(
    "@",
    function() return quote(folder) end
  )
  local open = ('require("arrays_c").open(%q)'):format(device.name)
  local cold, warm, opening = time_child(caches, FIRST_RESULT), {}, {}
  for round = 1, 7 do
    warm[round], opening[round] = time_child(caches, FIRST_RESULT), time_child(caches, open)
  end
  assert(os.execute("rm -rf " .. quote(folder)))

  local ours, least = harness.median(warm), harness.median(opening)
  local report = harness.report("From starting Lua to a first result", device)
  report:ratio("cold cache, beside opening the device in C", cold, least)
  report:ratio("warm cache, beside opening the device in C", ours, least)
  report:figure("warm cache, time added", (ours - least) * 1e3, " ms", { at_most = 20 })
end
