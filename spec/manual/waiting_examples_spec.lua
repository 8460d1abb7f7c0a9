local waiting = require "spec.support.waiting"

describe("examples/stream.lua", function()
  it("finds the same answer with one queue and with two", function()
    local output, status = waiting.start("examples/stream.lua", 5, 200):finish()
    assert.matches("one queue +871 takes 178 steps.*two queues +871 takes 178 steps", output)
    assert.equal(0, status)
  end)

  it("explains itself when given nonsense", function()
    local output, status = waiting.start("examples/stream.lua", "many"):finish()
    assert.matches("^usage", output)
    assert.equal(2, status)
  end)
end)

describe("examples/server.lua #luv #threads", function()
  --- Sends `text`, and gives all that comes back before the server hangs up.
  local function converse(port, text)
    local uv = require "luv"
    local socket, reply = uv.new_tcp(), ""
    socket:connect("127.0.0.1", port, function()
      socket:write(text)
      socket:shutdown()
      socket:read_start(function(_, data)
        if not data then return socket:close() end
        reply = reply .. data
      end)
    end)
    uv.run()
    return reply
  end

  local function with_server(fn)
    local server <close> = waiting.start("examples/server.lua", 0)
    local line = server:line()
    local port = assert(tonumber(line:match "^listening on port (%d+)"), line)
    fn(port)
    assert.matches("\r\n\r\nbye\n$", converse(port, "POST /stop HTTP/1.1\r\n\r\n"))
    assert.same({ "", 0 }, { server:finish() })
  end

  it("gives examples/client.lua the right answers", function()
    with_server(function(port)
      local output, status = waiting.start("examples/client.lua", port, 96):finish()
      assert.matches("5 of 5 answers are right", output)
      assert.equal(0, status)
    end)
  end)

  it("answers bad requests with their cause", function()
    with_server(function(port)
      local causes = {
        ["GET /ping HTTP/1.1\r\n\r\n"] = "200 OK.*pong",
        ["GET /other HTTP/1.1\r\n\r\n"] = "404",
        ["GET /ping"] = "400.*cut short",
        ["POST /resize?width=0 HTTP/1.1\r\n\r\n"] = "400.*width must",
        ["POST /resize?width=9 HTTP/1.1\r\nContent-Length: 2\r\n\r\nab"] = "400.*PNG",
        ["POST /resize HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"] = "413",
      }
      for request, cause in pairs(causes) do
        assert.matches(cause, converse(port, request))
      end
    end)
  end)
end)
