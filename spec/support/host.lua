-- The machine that the specs run on, which is Linux even for the build for Windows. Under Wine
-- these reach the host's shell and /proc, where Lua's own functions would reach Wine's.
local host = { is_wine = package.config:sub(1, 1) == "\\" }

-- Reasons to skip a spec. Each is nil except under Wine.
host.lacks = not host.is_wine and {}
  or {
    linking = "Wine's OpenCL has no separate compilation",
    newer_calls = "Wine's loader has only the functions of OpenCL 1.2",
    fork = "Wine has no fork",
    signals = "Wine has no POSIX signals",
    modes = "Wine has no POSIX permissions",
  }

host.openblas = host.is_wine and "libopenblas.dll" or "libopenblas.so.0"

function host.quote(text) return "'" .. tostring(text):gsub("'", [['\'']]) .. "'" end

function host.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

if not host.is_wine then
  host.execute, host.popen, host.tmpname = os.execute, io.popen, os.tmpname
  function host.pid() return math.tointeger(host.read("/proc/self/stat"):match "%d+") end
  return host
end

local wine = require "wine_host"

function host.tmpname()
  local random <close> = assert(io.open("/dev/urandom", "rb"))
  local path = ("/tmp/clcore-spec-%08x%08x"):format(string.unpack("I4I4", random:read(8)))
  assert(io.open(path, "w")):close()
  return path
end

function host.execute(command)
  io.stdout:flush()
  local status = wine.run(command)
  return status == 0 or nil, "exit", status
end

function host.pid()
  local path = host.tmpname()
  wine.run("echo $PPID >" .. path)
  local pid = math.tointeger(host.read(path):match "%d+")
  os.remove(path)
  return pid
end

-- A command's output goes to a file, and its status then to another.
local Pipe = {}
Pipe.__index = Pipe

function Pipe:status()
  local text = host.read(self.path .. ".status") or ""
  return tonumber(text:match "(%d+)\n")
end

function Pipe:read(what)
  while true do
    local has_ended = self:status()
    local rest = (has_ended or what == "l") and host.read(self.path):sub(self.taken + 1) or ""
    local text = what == "l" and rest:match "^[^\n]*\n" or has_ended and rest
    if text then
      self.taken = self.taken + #text
      text = text:gsub("\r\n", "\n")
      return what == "a" and text or text ~= "" and text:match "[^\n]*" or nil
    end
    wine.nap()
  end
end

function Pipe:close()
  self:read "a"
  local status = self:status()
  os.remove(self.path)
  os.remove(self.path .. ".status")
  return status == 0 or nil, "exit", status
end

Pipe.__close = Pipe.close

function host.popen(command)
  local path = host.tmpname()
  -- With `&`, the command would ignore Ctrl-C.
  local inner = ("sh -c %s >%s; echo $? >%s.status"):format(host.quote(command), path, path)
  wine.run("setsid -f sh -c " .. host.quote(inner))
  return setmetatable({ path = path, taken = 0 }, Pipe)
end

return host
