-- What this process uses of the machine.
local embedder = require "embedder"

local usage = { heap = embedder.heap, descriptors = embedder.descriptors }

local function status(field)
  local file <close> = assert(io.open "/proc/self/status")
  return math.tointeger(file:read("a"):match("\n" .. field .. ":%s*(%d+)"))
end

function usage.resident() return status "VmRSS" * 1024 end

function usage.address_space() return status "VmSize" * 1024 end

function usage.threads() return status "Threads" end

return usage
