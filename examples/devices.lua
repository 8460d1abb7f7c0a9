-- Lists every platform and device. With an argument, prints all that is known of the matching ones:
--   devices.lua gpu
local cl = require "clcore"

local available, reason = cl.available()
if not available then
  io.stderr:write(reason, "\n")
  os.exit(1)
end

if arg[1] then
  for _, device in ipairs(cl.devices(math.tointeger(tonumber(arg[1])) or arg[1])) do
    print(device:info(), "\n")
  end
  return
end

local default = cl.devices()[1]
for _, platform in ipairs(cl.platforms()) do
  print(platform)
  for _, device in ipairs(platform.devices) do
    print(
      ("  %d. %s%s"):format(device.index, device, device == default and "  <- the default" or "")
    )
    print(
      ("     groups of up to %d, %d KiB of local memory, %s"):format(
        device.max_work_group_size,
        device.local_mem_size // 1024,
        device.extensions.cl_khr_fp64 and "double precision" or "single precision only"
      )
    )
  end
end
