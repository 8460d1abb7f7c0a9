-- The part of LuaFileSystem that busted and the specs use, for a Lua that has no build of it.
local lfs = {}

local function run(command, path)
  local quoted = path and " '" .. path:gsub("'", [['\'']]) .. "'" or ""
  local process = assert(io.popen(command .. quoted .. " 2>&1"))
  local output = process:read("a"):gsub("\n$", "")
  if process:close() then return output end
  return nil, output
end

local modes = { d = "directory", l = "link", ["-"] = "file" }

local function attributes_by(command)
  return function(path, name)
    local output, problem = run(command .. " -c '%A %s %Y' --", path)
    if not output then return nil, problem end
    local mode, permissions, size, time = output:match "^(.)(%S+) (%d+) (%d+)"
    local all = {
      mode = modes[mode] or "other",
      permissions = permissions,
      size = tonumber(size),
      modification = tonumber(time),
    }
    return name and all[name] or all
  end
end

lfs.attributes = attributes_by "stat -L"
lfs.symlinkattributes = attributes_by "stat"

function lfs.dir(path) return assert(run("ls -a --", path)):gmatch "[^\n]+" end
function lfs.mkdir(path) return run("mkdir --", path) end
function lfs.rmdir(path) return run("rmdir --", path) end
function lfs.currentdir() return run "pwd" end

function lfs.chdir(path)
  assert(run("realpath --", path) == run "pwd -P", "this stand-in cannot change the folder")
  return true
end

return lfs
