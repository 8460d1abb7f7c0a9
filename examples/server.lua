-- A picture service on luv. It uses no files, and keeps answering while pictures are decoded,
-- resized and encoded.
--
--   scripts/run examples/server.lua [PORT]      0 takes any free port
--   scripts/run examples/client.lua [PORT]
--   curl --data-binary @photo.png "localhost:7654/resize?width=320&format=jpg" -o small.jpg
--
-- It listens on this machine only, and takes one HTTP request on each connection:
--
--   POST /resize?width=N[&format=png|jpg][&timeout=SECONDS]   a PNG or JPEG file, at that width
--   GET /ping
--   POST /stop
local A = require "clcore.array"
local cl = require "clcore"
local spawn = require("clcore.luv").spawn
local uv = require "luv"

local LONGEST_HEAD, LARGEST_BODY, LARGEST_PICTURE, LONGEST_SIDE = 8192, 64 << 20, 256 << 20, 8192
local DEFAULT_TIMEOUT = 30
local MEDIA_TYPES = { png = "image/png", jpg = "image/jpeg" }

local port = math.tointeger(arg[1] or 7654)
if not port or port < 0 or port > 65535 then
  io.stderr:write "usage: server.lua [PORT]\n"
  os.exit(2)
end

local listener = assert(uv.new_tcp())
local idle = {} -- the sockets that are waiting for their clients

---Ends the request with this answer.
local function refuse(status, reason) error { status = status, reason = reason } end

---Makes the first axis `length` long. A new row is the mean of samples across those it replaces.
local function resample(picture, length)
  local step = #picture / length
  local samples = math.ceil(step)
  local places = (A.range(0, length * samples - 1):astype "float" + 0.5) * (step / samples)
  local rows = picture[(places:astype "long" + 1):clip(1, #picture)]
  local _, width, channels = table.unpack(picture.shape)
  return rows:reshape({ length, samples, width, channels }):astype("float"):mean(2)
end

---Gives `{ height, width, channels }` from 0 to 1.
local function resize(picture, width)
  local height = math.max(math.floor(#picture * width / picture.shape[2] + 0.5), 1)
  if height > LONGEST_SIDE then refuse("400 Bad Request", "the result would be too high") end
  local brightest = picture.type == "ushort" and 65535 or 255
  picture = picture:reshape { #picture, picture.shape[2], -1 }
  local turned = resample(picture, height):transpose { 2, 1, 3 }
  return resample(turned, width):transpose { 2, 1, 3 } / brightest
end

---JPEG has no alpha, so what is clear becomes white.
local function on_white(picture)
  if picture.shape[3] % 2 == 1 then return picture end
  local alpha = picture[{ {}, {}, { -1, -1 } }]
  return picture[{ {}, {}, { 1, -2 } }] * alpha + (1 - alpha)
end

local routes = {}

routes["GET /ping"] = function() return "pong\n" end

routes["POST /stop"] = function()
  if not listener:is_closing() then listener:close() end
  for socket in pairs(idle) do
    socket:close()
  end
  idle = {}
  return "bye\n"
end

routes["POST /resize"] = function(query, body)
  local width, format = math.tointeger(query.width or ""), query.format or "png"
  local seconds = tonumber(query.timeout or DEFAULT_TIMEOUT)
  if not width or width < 1 or width > LONGEST_SIDE then
    refuse("400 Bad Request", "width must be a whole number from 1 to " .. LONGEST_SIDE)
  end
  if not MEDIA_TYPES[format] then refuse("400 Bad Request", "format must be png or jpg") end
  if not seconds or seconds < 0 then refuse("400 Bad Request", "timeout must be 0 or more") end

  -- A client chooses the bytes, so the server chooses the formats and how much they may unpack to.
  local deadline = cl.clock() + seconds
  local ok, picture = pcall(A.decode, body, {
    format = body:sub(1, 2) == "\xFF\xD8" and "jpg" or "png",
    max_bytes = LARGEST_PICTURE,
    timeout = seconds,
  })
  if not ok then
    refuse("400 Bad Request", picture:match "cannot load the data: (.*)" or picture)
  end
  if not picture then refuse("503 Service Unavailable", "timeout") end
  picture = resize(picture, width)
  if format == "jpg" then picture = on_white(picture) end
  local bytes = picture:encode(format, { timeout = math.max(deadline - cl.clock(), 0) })
  return bytes or refuse("503 Service Unavailable", "timeout"), MEDIA_TYPES[format]
end

---Suspends until the socket has more to say.
local function receive(socket)
  local co = coroutine.running()
  idle[socket] = true
  socket:read_start(function(_, data)
    socket:read_stop()
    idle[socket] = nil
    assert(coroutine.resume(co, data))
  end)
  return coroutine.yield() or refuse("400 Bad Request", "the request is cut short")
end

---Gives the head, and the body.
local function read_request(socket)
  local text = ""
  local ending
  repeat
    text = text .. receive(socket)
    ending = text:find("\r\n\r\n", 1, true)
    if (ending or #text) > LONGEST_HEAD then refuse("400 Bad Request", "the head is too long") end
  until ending
  local head, parts = text:sub(1, ending + 1), { text:sub(ending + 4) }
  local length = tonumber(head:lower():match "\ncontent%-length:%s*(%d+)" or 0)
  if length > LARGEST_BODY then
    refuse("413 Content Too Large", ("a file may have at most %d bytes"):format(LARGEST_BODY))
  end
  if head:lower():find "\nexpect:%s*100" then socket:write "HTTP/1.1 100 Continue\r\n\r\n" end
  local size = #parts[1]
  while size < length do
    parts[#parts + 1] = receive(socket)
    size = size + #parts[#parts]
  end
  return head, table.concat(parts)
end

local function answer(socket)
  local head, body = read_request(socket)
  local route, parameters = head:match "^(%u+ [^ ?]+)(%S*)"
  if not routes[route] then
    refuse("404 Not Found", "the requests are POST /resize, GET /ping and POST /stop")
  end
  local query = {}
  for name, value in parameters:gmatch "[?&](%a+)=([^&]*)" do
    query[name] = value
  end
  return routes[route](query, body)
end

local function serve(socket)
  local ok, content, media_type = pcall(answer, socket)
  local status = ok and "200 OK" or content.status or "500 Internal Server Error"
  if not ok then content = (content.reason or content) .. "\n" end
  local head = "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
  socket:write { head:format(status, media_type or "text/plain", #content), content }
  if not socket:shutdown(function() socket:close() end) then socket:close() end
end

-- Writing to a client that has left must not end the process.
if uv.constants.SIGPIPE then
  local sigpipe = assert(uv.new_signal())
  sigpipe:start("sigpipe", function() end)
  sigpipe:unref()
end

assert(listener:bind("127.0.0.1", port))
assert(listener:listen(128, function()
  local socket = assert(uv.new_tcp())
  if listener:accept(socket) then
    spawn(serve, socket)
  else
    socket:close()
  end
end))
print(
  ("listening on port %d, with %s"):format(listener:getsockname().port, cl.default().device.name)
)
io.stdout:flush()
uv.run()
