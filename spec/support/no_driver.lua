-- All that works with a loader that finds no platform. scripts/check-ports runs it on musl.
local cl = require "clcore"
local private = require "clcore.private"
require "clcore.array"

assert(#cl.devices() == 0 and not cl.available())
assert(table.concat(cl.host("int", { 1, 2, 3 }):read(), " ") == "1 2 3")
assert(#cl.host("char", 64 << 20) == 64 << 20 and not pcall(cl.host, "char", 1 << 50))
assert(math.type(cl.fd()) == "integer" and cl.dispatch() == 0)

local woken = {}
cl.run(function()
  for _, delay in ipairs { 0.2, 0.01 } do
    cl.spawn(function()
      cl.sleep(delay)
      woken[#woken + 1] = delay
    end)
  end
end)
assert(woken[1] == 0.01 and woken[2] == 0.2)

local input, output = private.temporary(), private.temporary()
private.save(input, "größe")
assert(private.start({ "cat", input }, output, input):wait() == 0)
assert(private.read(output) == "größe")
private.remove(input)
private.remove(output)
