local cl = require "clcore"
local support = require "spec.support"
local waiting = require "spec.support.waiting"

local error_of = waiting.error_of

local ctx, store, q, log
local function note(word) log[#log + 1] = word end
setup(function()
  ctx = cl.context()
  store = ctx:kernel "kernel void store(global int *x, int value) { x[get_global_id(0)] = value; }"
end)
before_each(function()
  q, log = ctx:queue(), {}
end)

describe("an event", function()
  it("gives its value to every wait, or true if it has none", function()
    local buffer = ctx:buffer("int", { 1, 2 })
    local read = q:read(buffer)
    assert.same({ 1, 2 }, read:wait())
    assert.same({ 1, 2 }, read:wait(0))
    assert.is_true(q:fill(buffer, 3):wait())
    assert.same({ "complete" }, { read.status, read.error })
  end)

  it("times out, and its command still runs", function()
    local buffer, gate = ctx:buffer("int", 1), ctx:event()
    local fill, start = q:fill(buffer, 3, { after = gate }), cl.clock()
    assert.same({ nil, "timeout" }, { fill:wait(0.01) })
    assert.is_true(cl.clock() - start >= 0.01)
    assert.same({ nil, "timeout" }, { fill:wait(0) })
    assert.same({ nil, "timeout" }, { buffer:read { timeout = 0.002 } })
    assert.same({ nil, "timeout" }, { q:finish(0.002) })
    assert.same({ false, false, "queued" }, { fill:done(), q:done(), fill.status })
    gate:complete()
    assert.same({ 3 }, buffer:read())
  end)

  for name, ended in pairs {
    ["event:done"] = function(event) return event:done() end,
    ["event.status"] = function(event) return event.status == "complete" end,
    ["event:wait(0)"] = function(event) return event:wait(0) end,
    ["q:done"] = function() return q:done() end,
  } do
    it("makes progress when polled with " .. name, function()
      local buffer, gate = ctx:buffer("int", 1), ctx:event()
      local event = q:run(store, { 1, after = gate }, buffer, 4)
      gate:complete()
      repeat
      until ended(event)
      assert.same({ 4 }, buffer:read())
    end)
  end

  it("has times on a profiling queue only", function()
    local buffer = ctx:buffer("int", 64)
    local timed = ctx:queue({ profiling = true }):run(store, 64, buffer, 1)
    timed:wait()
    local plain = q:run(store, 64, buffer, 1)
    plain:wait()
    local times = timed.profile
    assert.is_true(times.queued <= times.submitted and times.submitted <= times.started)
    assert.near((times.ended - times.started) * 1e-9, timed.duration, 1e-12)
    assert.same({}, { plain.duration, plain.profile })
  end)

  it("refuses a timeout that is no time", function()
    local event = q:marker()
    for _, timeout in ipairs { "1", -1, 0 / 0, {} } do
      local problem = error_of(function() event:wait(timeout) end)
      assert.matches("^spec/core/runtime/events_spec.lua:%d+: .*timeout", problem)
    end
    assert.is_true(event:wait(math.huge))
  end)

  it("says so when it is used after release", function()
    local event = q:marker()
    event:release()
    assert.matches("released", error_of(event.wait, event))
    assert.matches("released", error_of(cl.wait_all, { event }))
  end)

  it("ends a task's wait even if another task releases it meanwhile", function()
    local gate = ctx:event()
    local marker = q:marker { after = gate }
    cl.run(function()
      local waiter = cl.spawn(pcall, marker.wait, marker)
      cl.sleep(0.002)
      marker:release()
      gate:complete()
      local ok, result = waiter:wait()
      assert.truthy(ok and result or result:find "released")
    end)
  end)
end)

describe("event:await", function()
  it("yields the event to a hand-made coroutine until it is done", function()
    local gate = ctx:event()
    local read = q:read(ctx:buffer("int", { 5 }), { after = gate })
    local step = coroutine.wrap(function() return "value", read:await() end)
    assert.equal(read, step())
    assert.equal(read, step "ignored")
    gate:complete()
    local first, value
    repeat
      first, value = step()
    until first ~= read
    assert.same({ "value", { 5 } }, { first, value })
  end)

  it("times out, and raises a failure", function()
    local event = ctx:event()
    local step = coroutine.wrap(function()
      coroutine.yield(event:await(0.05))
      event:await()
    end)
    local first, reason
    repeat
      first, reason = step()
    until first ~= event
    assert.same({ nil, "timeout" }, { first, reason })
    assert.equal(event, step())
    event:fail()
    assert.matches("fail", error_of(step))
  end)

  it("blocks where Lua cannot yield, as event:wait does in that coroutine", function()
    local buffer = ctx:buffer("int", { 5 })
    assert.same({ 5 }, q:read(buffer):await())
    local step = coroutine.wrap(function()
      return ("x"):gsub("x", function() return q:read(buffer):await()[1] end), q:read(buffer):wait()
    end)
    assert.same({ "5", { 5 } }, { step() })
  end)
end)

describe("event:on_complete", function()
  before_each(cl.dispatch)

  it("calls each function once, in order, and only from cl.dispatch or a wait", function()
    local event = ctx:event()
    event:on_complete(function(given) note(given == event and "first") end)
    event:on_complete(function() note "second" end)
    assert.equal(0, cl.dispatch())
    event:complete()
    event:on_complete(function() note "after the end" end)
    assert.is_true(event:done())
    assert.same({}, log)
    assert.equal(3, cl.dispatch())
    assert.equal(0, cl.dispatch())
    assert.same({ "first", "second", "after the end" }, log)
  end)

  it("has run by the end of a wait for its event", function()
    local event = q:fill(ctx:buffer("int", 1), 1)
    event:on_complete(function(given) note(given.status) end)
    event:wait()
    assert.same({ "complete" }, log)
  end)

  it("is called for a failed event, and for one that the script has dropped", function()
    local gate = ctx:event()
    q:marker({ after = gate }):on_complete(function(event) note(event.status) end)
    support.settled_stats()
    gate:fail()
    while not log[1] do
      cl.sleep(0.001)
    end
    assert.same({ "failed" }, log)
  end)

  it("can be withdrawn, also by an earlier callback", function()
    local event, withdraw_later = ctx:event(), nil
    local withdraw = event:on_complete(function() note "withdrawn" end)
    event:on_complete(function() withdraw_later() end)
    withdraw_later = event:on_complete(function() note "later" end)
    withdraw()
    withdraw()
    event:complete()
    assert.equal(1, cl.dispatch())
    assert.same({}, log)
  end)

  it("may end the wait that it runs in", function()
    local gate = ctx:event()
    q:marker():on_complete(function() gate:complete() end)
    assert.is_true(gate:wait())
  end)

  it("may itself wait", function()
    local event, buffer = ctx:event(), ctx:buffer("int", { 5 })
    event:on_complete(function()
      local gate = ctx:event()
      gate:complete()
      note(buffer:read()[1])
      note(cl.wait_all({ q:read(buffer, { after = gate }) })[1][1])
      note(cl.run(function() return cl.spawn(buffer.read, buffer):wait()[1] end))
    end)
    event:complete()
    cl.dispatch()
    assert.same({ 5, 5, 5 }, log)
  end)

  it("sends an error to warn, and not into the wait", function()
    local child = waiting.script [[
      local event = cl.context():event()
      event:on_complete(function() error "boom" end)
      event:on_complete(function() error {} end)
      event:on_complete(function() print "next callback" end)
      event:complete()
      cl.sleep(0.002)
      print "went on"]]
    local output, status = child:finish()
    assert.matches("^Lua warning: [^\n]*boom.*Lua warning: .*next callback\nwent on\n$", output)
    assert.equal(0, status)
  end)

  it(
    "needs a function",
    function() assert.matches("function", error_of(q:marker().on_complete, q:marker(), 3)) end
  )
end)

describe("a user event", function()
  it("holds back what comes after it, on any queue, until it completes", function()
    local buffer, gate = ctx:buffer("int", 2), ctx:event()
    local first = q:run(store, { 2, after = gate }, buffer, 7)
    local second = ctx:queue():read(buffer, { after = first })
    assert.same({ nil, "timeout" }, { second:wait(0.005) })
    assert.same({ 1 }, ctx:queue():read(ctx:buffer("int", { 1 })):wait())
    gate:complete()
    assert.same({ 7, 7 }, second:wait())
  end)

  it("ends once, and only a user event can be ended", function()
    local event, marker = ctx:event(), q:marker()
    event:complete()
    assert.matches("already", error_of(event.fail, event))
    assert.equal("complete", event.status)
    assert.matches("user event", error_of(marker.complete, marker))
  end)

  local commands = {
    launch = function(buf, after) return q:run(store, { 1, after = after }, buf, 9) end,
    write = function(buf, after) return q:write(buf, { 9 }, { after = after }) end,
    fill = function(buf, after) return q:fill(buf, 9, { after = after }) end,
    copy = function(buf, after) return q:copy(ctx:buffer("int", { 9 }), buf, { after = after }) end,
    read = function(buf, after) return q:read(buf, { after = after }) end,
    map = function(buf, after) return q:map(buf, { after = after }) end,
    marker = function(_, after) return q:marker { after = after } end,
    barrier = function(_, after) return q:barrier { after = after } end,
  }
  local failures = {
    ["fails later"] = function(enqueue)
      local gate = ctx:event()
      local event = enqueue(gate)
      gate:fail()
      return event
    end,
    ["has failed already"] = function(enqueue)
      local gate = ctx:event()
      gate:fail()
      return enqueue(gate)
    end,
    ["is released"] = function(enqueue)
      local gate <close> = ctx:event()
      return (enqueue(gate))
    end,
    ["is dropped"] = function(enqueue)
      local event = enqueue(ctx:event())
      support.settled_stats()
      return event
    end,
    ["fails two commands earlier, on another queue"] = function(enqueue)
      local gate = ctx:event()
      local event = enqueue { q:marker(), ctx:queue():marker { after = gate } }
      gate:fail()
      return event
    end,
  }
  for how, failing in pairs(failures) do
    it("that " .. how .. " fails what comes after it, and the queue stays usable", function()
      for name, command in pairs(commands) do
        local buffer = ctx:buffer("int", { 1 })
        local event = failing(function(after) return command(buffer, after) end)
        assert.matches(
          "^spec/core/runtime/events_spec.lua:%d+: ",
          error_of(function() event:wait() end),
          name
        )
        assert.same({ true, "failed", "string" }, { event:done(), event.status, type(event.error) })
        assert.same({ 1 }, q:read(buffer):wait(), name)
        q:run(store, 1, buffer, 2)
        assert.same({ 2 }, q:read(buffer):wait(), name)
      end
    end)
  end

  it("fails a launch that has no event, which the queue's next wait raises once", function()
    local buffer, gate, default = ctx:buffer("int", { 1 }), ctx:event(), ctx:default_queue()
    store({ 1, after = gate }, buffer, 9)
    gate:fail()
    assert.matches("fail", error_of(default.finish, default))
    assert.same({ 1 }, buffer:read())
  end)

  it("that is dropped ends a blocking wait for what comes after it", function()
    local marker = q:marker { after = ctx:event() }
    assert.matches("dropped", error_of(marker.wait, marker, 60))
  end)

  it("that is dropped calls its callbacks", function()
    ctx:event():on_complete(function(event) note(event.status) end)
    support.settled_stats()
    cl.dispatch()
    assert.same({ "failed" }, log)
  end)

  it("gives a host array back when the transfer after it fails", function()
    local host, gate = cl.host("int", { 1 }), ctx:event()
    local read = q:read(ctx:buffer("int", { 9 }), { into = host, after = gate })
    gate:fail()
    error_of(read.wait, read)
    assert.equal(1, host[1])
  end)
end)

describe("a barrier", function()
  it("orders an out-of-order queue, and a marker waits for all before it", function()
    local made, loose = pcall(ctx.queue, ctx, { out_of_order = true })
    if not made then return pending "the device has no out-of-order queues" end
    local buffer, gate = ctx:buffer("int", 1), ctx:event()
    loose:fill(buffer, 5, { after = gate })
    local marker = loose:marker()
    loose:barrier()
    local read = loose:read(buffer)
    assert.same({ nil, "timeout" }, { cl.wait_any({ marker, read }, 0.005) })
    gate:complete()
    assert.same({ true, { 5 } }, cl.wait_all { marker, read })
  end)
end)

describe("letting go", function()
  for how, let_go in pairs {
    release = function(handles)
      for _, handle in ipairs(handles) do
        handle:release()
      end
    end,
    collection = function(handles)
      table.move({}, 1, #handles, 1, handles)
      support.settled_stats()
    end,
  } do
    it("by " .. how .. " does not wait for a command that is held up", function()
      local own = cl.context()
      local gate = own:event()
      local handles = { own:queue(), own:buffer("int", { 1 }), own:host("int", { 6 }), own }
      handles[5] = handles[1]:write(handles[2], handles[3], { after = gate })
      local read = handles[1]:read(handles[2])
      let_go(handles)
      gate:complete()
      assert.same({ 6 }, read:wait())
    end)

    it("by " .. how .. " does not wait for a kernel that is running", function()
      if support.simulated() then return pending "the device runs kernels in the caller" end
      local launch = waiting.slow_launcher(ctx)
      local handles = { ctx:queue(), ctx:buffer("uint", 1), ctx:buffer("int", 1024) }
      handles[3]:fill(1)
      handles[4] = ctx:program "kernel void spare(global int *x) { *x = 1; }"
      support.settled_stats()
      local event = launch(handles[1], 0.6, handles[2])
      handles[1]:flush()
      cl.sleep(0.01)
      let_go(handles)
      assert.is_false(event:done())
      assert.is_true(event:wait())
    end)
  end
end)

describe("Ctrl-C", function()
  for name, wait in pairs {
    ["event:wait"] = "gate:wait()",
    ["a wait with a timeout"] = "marker:wait(1000)",
    ["a short form"] = "buffer:read()",
    ["q:finish"] = "ctx:default_queue():finish()",
    ["cl.sleep"] = "cl.sleep(1000)",
    ["cl.wait_any"] = "cl.wait_any { gate, marker }",
    ["a wait in a generator"] = "coroutine.wrap(gate.wait)(gate)",
    ["a wait in a task"] = "cl.run(gate.wait, gate)",
    ["a blocking wait in a task"] = "cl.run(string.gsub, 'x', 'x', hang)",
    ["a wait in a callback"] = "ctx:queue():marker():on_complete(hang); hang()",
    ["tasks that never idle"] = "cl.run(function() while true do cl.sleep(0) end end)",
  } do
    it("interrupts " .. name .. ", and the script can go on", function()
      local output, status = waiting.interrupted(([[
        local ctx = cl.context()
        local gate, buffer = ctx:event(), ctx:buffer("int", { 3 })
        local marker = ctx:default_queue():marker { after = gate }
        local function hang() gate:wait() end
        print(pcall(function() print "waiting"; %s end))
        gate:complete()
        print(cl.run(buffer.read, buffer)[1])]]):format(wait))
      assert.matches("^false\t[^\n]*interrupted!.*\n3\n$", output)
      assert.equal(0, status)
    end)
  end

  it("closes the variables of every task", function()
    local output, status = waiting.interrupted [[
      cl.run(function()
        local _ <close> = setmetatable({}, { __close = function() print "closed" end })
        print "waiting"
        cl.sleep(1000)
      end)]]
    assert.matches("^closed\n.*interrupted!", output)
    assert.equal(1, status)
  end)
end)
