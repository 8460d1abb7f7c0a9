-- Moving data to and from the device, beside the same work in plain C.
local cl = require "clcore"
local harness = require "bench.harness"
local plain_c = require "plain_c"

local ctx = cl.context()
plain_c.open(ctx:pointer(), ctx.device:pointer())
local report = harness.report("Transfers", ctx.device)

do
  local list = {}
  for i = 1, 1000000 do
    list[i] = math.random()
  end
  local buffer <close> = ctx:buffer("float", #list)
  plain_c.allocate(#list)
  local timing = { rounds = 31, before = collectgarbage }

  local ours, plain = harness.medians({
    function() buffer:write(list) end,
    function() plain_c.write_list(list) end,
  }, timing)
  report:ratio("1,000,000 numbers, list to device", ours, plain, { at_most = 1.25 })

  ours, plain = harness.medians({ function() buffer:read() end, plain_c.read_list }, timing)
  report:ratio("1,000,000 numbers, device to list", ours, plain, { at_most = 1.25 })
  assert(buffer:read()[#list] == plain_c.read_list()[#list], "the two transfers disagree")
end

do
  local count = (256 << 20) // cl.sizeof "float"
  local host, buffer = ctx:host("float", count), ctx:buffer("float", count)
  plain_c.allocate(count)
  local ours, plain = harness.medians { function() buffer:write(host) end, plain_c.write_pinned }
  report:speedup("256 MiB from a pinned host array", ours, plain, { at_least = 0.95 })
  report:figure("Its rate", host.nbytes / ours / 1e9, " GB/s")
end
