-- Has examples/server.lua resize a picture in several ways at once, and checks the answers.
-- Meanwhile it pings the server, to show that this keeps answering.
--
--   scripts/run examples/client.lua [PORT [WIDTH]]
local A = require "clcore.array"
local cl = require "clcore"
local spawn = require("clcore.luv").spawn
local uv = require "luv"

local port, width = math.tointeger(arg[1] or 7654), math.tointeger(arg[2] or 4000)
if not port or not width or width < 16 then
  io.stderr:write "usage: client.lua [PORT [WIDTH, from 16]]\n"
  os.exit(2)
end

---Sends a request on a connection of its own, and suspends. Gives the status and the body.
local function ask(request, body)
  local co, socket, parts = coroutine.running(), assert(uv.new_tcp()), {}
  local function finish(problem)
    socket:close()
    assert(coroutine.resume(co, problem))
  end
  assert(socket:connect("127.0.0.1", port, function(refusal)
    if refusal then return finish(refusal .. " (is server.lua running?)") end
    local head = "%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    socket:write { head:format(request, #body), body }
    socket:read_start(function(problem, data)
      if not data then return finish(problem) end
      parts[#parts + 1] = data
    end)
  end))
  local problem = coroutine.yield()
  local status, content = table.concat(parts):match "^HTTP/1.1 (%d+).-\r\n\r\n(.*)"
  return status or problem or "no answer", content
end

---Red grows to the right, and green downwards. So it looks the same at any size.
local function ramps(columns, rows)
  local x = ((A.range(columns):astype "float" - 0.5) / columns):reshape { 1, columns, 1 }
  local y = ((A.range(rows):astype "float" - 0.5) / rows):reshape { rows, 1, 1 }
  return x * A.array { 1, 0, 0 } + y * A.array { 0, 1, 0 }
end

local file = assert(ramps(width, width * 3 // 4):encode "png")
local asked, answered, right = 0, 0, 0

local function check(query, body, is_right)
  asked = asked + 1
  spawn(function()
    local status, content = ask("POST /resize?" .. query, body)
    local verdict = is_right(status, content)
    answered, right = answered + 1, right + (verdict and 1 or 0)
    print(("%-26s %s  %s"):format(query, status, verdict and "right" or "WRONG"))
  end)
end

local function is_ramps(status, content)
  if status ~= "200" then return false end
  local picture = A.decode(content)
  return (picture / 255 - ramps(picture.shape[2], #picture)):abs():max() < 0.1
end

check("width=" .. width // 2, file, is_ramps)
check("width=" .. width // 3 .. "&format=jpg", file, is_ramps)
check("width=16", file, is_ramps)
check("width=16&timeout=0", file, function(status) return status == "503" end)
check("width=20", file:sub(1, #file // 2), function(status) return status == "400" end)

local slowest = 0
spawn(function()
  while answered < asked do
    local start = cl.clock()
    ask("GET /ping", "")
    slowest = math.max(slowest, cl.clock() - start)
    cl.sleep(0.01)
  end
end)
uv.run()

print(
  ("%d of %d answers are right; the slowest ping took %.0f ms"):format(right, asked, slowest * 1000)
)
os.exit(right == asked)
