-- Asks examples/server.lua several questions at once, and checks the answers against a sieve.
--
--   scripts/run examples/client.lua [PORT [LARGEST N]]
local uv = require "luv"

local port, largest = math.tointeger(arg[1] or 7654), math.tointeger(arg[2] or 1000000)
if not port or not largest or largest < 0 then
  io.stderr:write "usage: client.lua [PORT [LARGEST N]]\n"
  os.exit(2)
end

local function count_primes(limit)
  local composite, count = {}, 0
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, limit, n do
        composite[multiple] = true
      end
    end
  end
  return count
end

local asked, right = 0, 0

---Sends a request on a connection of its own. Any of the other arguments is a right answer.
local function ask(request, ...)
  local socket, reply, expected = assert(uv.new_tcp()), "", { ... }
  asked = asked + 1

  local function judge(answer)
    socket:close()
    local verdict = "WRONG: expected " .. table.concat(expected, " or ")
    for _, candidate in ipairs(expected) do
      if answer == candidate then
        right, verdict = right + 1, "right"
      end
    end
    print(("%-22s %-12s %s"):format(request, answer, verdict))
  end

  assert(socket:connect("127.0.0.1", port, function(refusal)
    if refusal then return judge(refusal .. " (is server.lua running?)") end
    socket:write(request .. "\n")
    socket:read_start(function(problem, data)
      if not data then return judge(problem or "no answer") end
      reply = reply .. data
      if reply:find "\n" then judge(reply:match "^[^\n]*") end
    end)
  end))
end

for _, limit in ipairs { largest, largest // 10, largest // 100, 2, 1 } do
  ask(("primes %d 120"):format(limit), "ok " .. count_primes(limit))
end
-- Given no time, only a device that works inside the caller's thread has an answer.
ask(("primes %d 0"):format(largest), "timeout", "ok " .. count_primes(largest))
ask("ping", "pong")
uv.run()

print(("%d of %d answers are right"):format(right, asked))
os.exit(right == asked)
