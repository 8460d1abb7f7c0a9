-- usage: scripts/run spec/support/exits.lua RUNS warm|cold
--
-- Ends a process in each way there is, RUNS times, with live handles and work pending. With `cold`
-- no cache has the kernel, so the driver is still compiling. Fails unless every status is 0.
local host = dofile "spec/support/host.lua"

local runs, cold = assert(math.tointeger(arg[1])), arg[2] == "cold"

local script = [[
  local cl = require "clcore"
  local ctx = cl.context()
  local spin, rounds = dofile "spec/support/spin.lua"(ctx)
  local x, gate = ctx:buffer("uint", 1), ctx:event()
  spin(1, x, rounds // 4)
  ctx:default_queue():read(x):on_complete(print)
  ctx:queue():fill(ctx:buffer("int", 4), 1, { after = gate })
  ctx:build "kernel void later(global int *x) { x[0] = 1; }"
  cl.fd()
  cl.dispatch()
]]

local failures = 0
for _, ending in ipairs { "", "os.exit(0)", "os.exit(0, true)" } do
  local command = ("%s -e '%s %s' >/dev/null"):format(
    os.getenv "CLCORE_LUA" or arg[-1],
    script,
    ending
  )
  if cold then
    command = "d=$(mktemp -d); CLCORE_CACHE=$d POCL_CACHE_DIR=$d CUDA_CACHE_PATH=$d "
      .. command
      .. '; s=$?; rm -r "$d"; exit $s'
  end
  local clean = 0
  for _ = 1, runs do
    clean = clean + (host.execute(command) and 1 or 0)
  end
  print(("%s: %d of %d"):format(ending == "" and "the end of the script" or ending, clean, runs))
  failures = failures + runs - clean
end
os.exit(failures == 0)
