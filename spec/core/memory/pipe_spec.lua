local cl = require "clcore"
local host = require "spec.support.host"
local support = require "spec.support"
local raises = support.raises

describe("a pipe", function()
  local ctx = cl.context()

  if host.lacks.newer_calls then
    it(
      "is refused by a loader that has none",
      function() raises("lacks clCreatePipe, so pipes", ctx.pipe, ctx, "int", 4) end
    )
    return pending(host.lacks.newer_calls)
  end
  if (ctx.device.pipe_max_packet_size or 0) == 0 then
    it(
      "is refused by a device that has none",
      function() raises(ctx.device.name .. " does not support pipes", ctx.pipe, ctx, "int", 4) end
    )
    return pending("the device has no pipes")
  end

  local Pair = cl.struct("Pair", "int key; float value;")
  local kernels
  setup(function()
    local source = [[
      kernel void produce(write_only pipe int to) {
        int square = get_global_id(0) * get_global_id(0);
        write_pipe(to, &square);
      }
      kernel void consume(read_only pipe int from, global int *out) {
        int packet;
        out[get_global_id(0)] = read_pipe(from, &packet) ? -1 : packet;
      }
      kernel void send(write_only pipe Pair to, Pair pair) { write_pipe(to, &pair); }
      kernel void receive(read_only pipe Pair from, global Pair *out) { read_pipe(from, out); }]]
    kernels = ctx:program(source, { options = "-cl-std=CL2.0", types = { Pair } }).kernels
  end)

  it("carries packets from one kernel to another", function()
    local pipe, out = ctx:pipe("int", 8), ctx:buffer("int", 5)
    kernels.produce(4, pipe)
    kernels.consume(5, pipe, out)
    local packets = out:read()
    table.sort(packets)
    assert.same({ -1, 0, 1, 4, 9 }, packets)
  end)

  it("carries structs", function()
    local pipe, out = ctx:pipe(Pair, 2), ctx:buffer(Pair, 1)
    kernels.send(1, pipe, { key = 3, value = 0.5 })
    kernels.receive(1, pipe, out)
    assert.same({ { key = 3, value = 0.5 } }, out:read())
  end)

  it("describes itself", function()
    local pipe = ctx:pipe("float2", 8)
    assert.same({ "float2", 8, 8 }, { pipe.type, pipe.count, pipe.packet_size })
    assert.equal(ctx, pipe.context)
    assert.equal("pipe<float2>[8] on " .. ctx.device.name, tostring(pipe))
  end)

  it("is checked against the parameter", function()
    raises("needs a pipe of int, got a pipe of float", kernels.produce, 1, ctx:pipe("float", 1))
    raises("needs a pipe of int, got a pipe of int2", kernels.produce, 1, ctx:pipe("int2", 1))
    raises("argument 1", kernels.produce, 1, ctx:buffer("int", 1))
    raises("argument 2", kernels.consume, 1, ctx:pipe("int", 1), ctx:pipe("int", 1))
  end)

  it("has limits, and no way in from the host", function()
    raises("holds from 1 to", ctx.pipe, ctx, "int", 0)
    raises("holds from 1 to", ctx.pipe, ctx, "int", 1 << 32)
    local Large =
      cl.struct("Large", ("char bytes[%d];"):format(ctx.device.pipe_max_packet_size + 1))
    raises("pipe_max_packet_size", ctx.pipe, ctx, Large, 1)
    local q = ctx:default_queue()
    raises("pipe", q.read, q, ctx:pipe("int", 1))
  end)
end)
