-- What this process uses of the machine.
local embedder = require "embedder"
local host = require "spec.support.host"

local usage = { heap = embedder.heap, descriptors = embedder.descriptors }

local here = "/proc/" .. host.pid()

local function status(field)
  return math.tointeger(host.read(here .. "/status"):match("\n" .. field .. ":%s*(%d+)"))
end

function usage.resident() return status "VmRSS" * 1024 end

function usage.address_space() return status "VmSize" * 1024 end

function usage.threads() return status "Threads" end

-- Of the processor. On Windows, os.clock gives the time of day instead.
function usage.seconds()
  local user, system =
    host.read(here .. "/stat"):match(".*%)" .. (" %S+"):rep(11) .. " (%d+) (%d+)")
  return (user + system) / 100
end

function usage.maps() return host.read(here .. "/maps") end

-- Limits this process from now on, as prlimit's options say.
function usage.limit(options)
  assert(host.execute(("prlimit --pid %d %s"):format(host.pid(), options)))
end

return usage
