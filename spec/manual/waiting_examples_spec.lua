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
    assert.equal("bye\n", converse(port, "stop\n"))
    assert.same({ "", 0 }, { server:finish() })
  end

  it("gives examples/client.lua the right answers", function()
    with_server(function(port)
      local output, status = waiting.start("examples/client.lua", port, 1000):finish()
      assert.matches("primes 1000 120 +ok 168 +right.*7 of 7 answers are right", output)
      assert.equal(0, status)
    end)
  end)

  it("answers requests in order, and bad ones with an error", function()
    with_server(function(port)
      local reply = converse(port, "primes 10 120\r\nprimes\nprimes 9 -1\n\nping\n")
      assert.matches(
        "^ok 4\nerror N must.*\nerror SECONDS must.*\nerror the comm.*\npong\n$",
        reply
      )
      assert.equal("error the line is too long\n", converse(port, ("x"):rep(300)))
    end)
  end)
end)
