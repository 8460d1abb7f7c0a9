-- The one rule, under each scheduler in its real loop.
local cl = require "clcore"
local host = require "spec.support.host"
local support = require "spec.support"
local waiting = require "spec.support.waiting"

local error_of = waiting.error_of

local ctx, log
local function note(word) log[#log + 1] = word end
setup(function() ctx = cl.context() end)
before_each(function() log = {} end)

--- `run(fn...)` runs the functions as coroutines of the loop until all have ended.
local function follows_the_rule(run)
  --- Runs `wait` while its context's default queue is held up, and expects a neighbour to free it.
  local function suspends(wait)
    local gate, result = ctx:event(), nil
    ctx:default_queue():barrier { after = gate }
    run(function()
      note "waiting"
      result = wait(ctx:default_queue())
      note "resumed"
    end, function()
      cl.sleep(0.002)
      note "neighbour"
      gate:complete()
    end)
    assert.same({ "waiting", "neighbour", "resumed" }, log)
    return result
  end

  for name, case in pairs {
    ["event:wait"] = { { 1, 2 }, function(buf, q) return q:read(buf):wait() end },
    ["event:await"] = { { 1, 2 }, function(buf, q) return q:read(buf):await() end },
    ["buf:read"] = { { 1, 2 }, function(buf) return buf:read() end },
    ["buf:write"] = { true, function(buf) return buf:write { 3, 4 } ~= nil end },
    ["buf:fill"] = { true, function(buf) return buf:fill(3) ~= nil end },
    ["buf:map"] = { 2, function(buf) return buf:map()[2] end },
    ["q:finish"] = { true, function(_, q) return q:finish() ~= nil end },
    ["cl.wait_all"] = { { true }, function(_, q) return cl.wait_all { q:marker() } end },
    ["cl.wait_any"] = { 1, function(_, q) return select(2, cl.wait_any { q:marker() }) end },
    ["a wait in pcall"] = { { 1, 2 }, function(buf) return select(2, pcall(buf.read, buf)) end },
    ["a wait in cl.run"] = { { 1, 2 }, function(buf) return cl.run(buf.read, buf) end },
  } do
    it("suspends only the coroutine in " .. name, function()
      local buffer = ctx:buffer("int", { 1, 2 })
      assert.same(case[1], suspends(function(q) return case[2](buffer, q) end))
    end)
  end

  it("goes on while a program builds #threads", function()
    local source = ("kernel void k(global int *x) { *x = %d; }"):format(math.random(1 << 30))
    run(function()
      note "building"
      note(ctx:kernel(source, { cache = false }).name)
    end, function() note "neighbour" end)
    assert.same({ "building", "neighbour", "k" }, log)
  end)

  it("keeps a timer ticking while a kernel runs", function()
    if support.simulated() then return pending "the device runs kernels in the caller" end
    local launch, ticks, event = waiting.slow_launcher(ctx), 0, nil
    run(function()
      event = launch(ctx:default_queue(), 0.3)
      event:wait()
      note(ticks)
    end, function()
      while ticks < 3 do
        cl.sleep(0.01)
        ticks = ticks + 1
      end
    end)
    assert.same({ 3 }, log)
  end)

  it("times out, leaves no callback behind, and can wait again", function()
    local event = ctx:event()
    run(function()
      local start = cl.clock()
      log = { event:wait(0.005) }
      log[3] = cl.clock() - start >= 0.005
    end)
    assert.same({ nil, "timeout", true }, log)
    cl.dispatch()
    event:complete()
    assert.equal(0, cl.dispatch())
    run(function() log = { event:wait() } end)
    assert.same({ true }, log)
  end)

  it("raises a failure in the coroutine that waits", function()
    local gate = ctx:event()
    local marker = ctx:queue():marker { after = gate }
    run(function() note(error_of(marker.wait, marker)) end, function() gate:fail() end)
    assert.matches("fail", log[1])
  end)

  it("wakes every one of many waiters", function()
    local gate, q, tasks = ctx:event(), ctx:queue(), {}
    for i = 1, 200 do
      tasks[i] = function() note((i % 2 == 0 and gate or q:marker { after = gate }):wait()) end
    end
    tasks[#tasks + 1] = function() gate:complete() end
    run(table.unpack(tasks))
    assert.equal(200, #log)
  end)

  it("gives the others a turn in a loop of cl.sleep(0)", function()
    run(function()
      while not log[1] do
        cl.sleep(0)
      end
      note "sleeper"
    end, function() note "neighbour" end)
    assert.same({ "neighbour", "sleeper" }, log)
  end)

  it("blocks in a generator, whose consumer sees only its values", function()
    local buffer = ctx:buffer("int", { 1, 2, 3 })
    local function values()
      for offset = 0, 2 do
        cl.sleep(0.002)
        coroutine.yield(buffer:read({ offset = offset, count = 1 })[1])
      end
    end
    run(function()
      for value in coroutine.wrap(values) do
        note(value)
      end
    end, function() note "neighbour" end)
    assert.same({ 1, 2, 3, "neighbour" }, log)
  end)

  it("blocks in a sort comparator, and resumes nobody there", function()
    local buffers = { ctx:buffer("int", { 3 }), ctx:buffer("int", { 1 }), ctx:buffer("int", { 2 }) }
    local gate = ctx:event()
    run(function() note(gate:wait() and "neighbour") end, function()
      gate:complete()
      table.sort(buffers, function(a, b)
        cl.sleep(0.002)
        return a:read()[1] < b:read()[1]
      end)
      note "sorted"
    end)
    assert.same({ "sorted", "neighbour" }, log)
    assert.same(
      { { 1 }, { 2 }, { 3 } },
      { buffers[1]:read(), buffers[2]:read(), buffers[3]:read() }
    )
  end)

  it("blocks inside require", function()
    package.preload.reads_the_device = function()
      cl.sleep(0.002)
      return ctx:buffer("int", { 6 }):read()[1]
    end
    finally(function()
      package.preload.reads_the_device, package.loaded.reads_the_device = nil, nil
    end)
    run(function() note((require "reads_the_device")) end, function() note "neighbour" end)
    assert.same({ 6, "neighbour" }, log)
  end)
end

describe("the built-in scheduler", function()
  follows_the_rule(function(...)
    cl.run(function(...)
      for _, fn in ipairs { ... } do
        cl.spawn(fn)
      end
    end, ...)
  end)
end)

describe("luv #luv #threads", function()
  local uv, spawn
  lazy_setup(function()
    uv, spawn = require "luv", require("clcore.luv").spawn
  end)

  -- An error in a luv callback would end the process.
  local function run(...)
    local problems = {}
    for _, fn in ipairs { ... } do
      spawn(function()
        local ok, problem = pcall(fn)
        if not ok then problems[#problems + 1] = problem end
      end)
    end
    uv.run()
    assert.same({}, problems)
  end
  follows_the_rule(run)

  it("passes arguments, and shares the loop with luv's own handles", function()
    local event, timer = ctx:event(), uv.new_timer()
    timer:start(2, 0, function()
      timer:close()
      event:complete()
    end)
    spawn(function(a, b) note(event:wait() and a + b) end, 1, 2)
    uv.run()
    assert.same({ 3 }, log)
  end)

  it("lets uv.run return once a waiting coroutine is closed", function()
    local event = ctx:event()
    assert.is_true(coroutine.close(spawn(event.wait, event, 1000)))
    assert.is_false(uv.run "nowait")
  end)

  it("works again after the script has closed every handle", function()
    run(function() cl.sleep(0.002) end)
    uv.walk(function(handle)
      if not handle:is_closing() then handle:close() end
    end)
    uv.run()
    run(function() note(cl.sleep(0.002) or "slept") end)
    assert.same({ "slept" }, log)
  end)

  it("reports a coroutine's error with its traceback", function()
    local child = waiting.script [[
      local function deep_inside() error "boom" end
      require("clcore.luv").spawn(function() cl.sleep(0.002) deep_inside() end)
      require("luv").run()]]
    local output, status = child:finish()
    assert.matches("boom\nstack traceback:.*deep_inside", output)
    assert.equal(255, status)
  end)

  it("is interrupted by Ctrl-C", function()
    local output = waiting.interrupted [[
      local event = cl.context():event()
      require("clcore.luv").spawn(event.wait, event)
      print "waiting"
      require("luv").run()]]
    assert.matches("interrupted!", output)
  end)
end)

describe("cqueues #cqueues #threads", function()
  local cqueues
  lazy_setup(function()
    cqueues = require "cqueues"
    require "clcore.cqueues"
  end)

  -- cqueues promises no order, so each coroutine starts the next.
  local function run(...)
    local controller = cqueues.new()
    local function start(fn, ...)
      if ... then controller:wrap(start, ...) end
      fn()
    end
    assert(controller:wrap(start, ...):loop())
  end
  follows_the_rule(run)

  it("serves several controllers, one inside another", function()
    local buffer, gate = ctx:buffer("int", { 4 }), ctx:event()
    local function read() note(ctx:queue():read(buffer, { after = gate }):wait()[1]) end
    run(read, function() assert(cqueues.new():wrap(read):loop()) end, function()
      cqueues.sleep(0.005)
      gate:complete()
    end)
    assert.same({ 4, 4 }, log)
  end)

  it("is interrupted by Ctrl-C", function()
    local output, status = waiting.interrupted [[
      require "clcore.cqueues"
      local event, controller = cl.context():event(), require("cqueues").new()
      controller:wrap(event.wait, event)
      print "waiting"
      assert(controller:loop())]]
    assert.matches("interrupted!", output)
    assert.equal(1, status)
  end)
end)

describe("a scheduler of one's own", function()
  it("is given the event and the time left, and is called again if it returns early", function()
    local event, calls, co = ctx:event(), {}, nil
    cl.scheduler {
      owns = function(candidate) return candidate == co end,
      suspend = function(...)
        calls[#calls + 1] = { ... }
        coroutine.yield "suspended"
      end,
    }
    co = coroutine.create(function() return event:wait(100) end)
    assert.same({ true, "suspended" }, { coroutine.resume(co) })
    assert.same({ true, "suspended" }, { coroutine.resume(co, "ignored") })
    event:complete()
    assert.same({ true, true }, { coroutine.resume(co) })
    assert.equal(2, #calls)
    assert.equal(event, calls[1][1])
    assert.is_true(calls[2][2] <= calls[1][2] and calls[1][2] <= 100)
  end)

  it("is asked before those registered earlier", function()
    local event = ctx:event()
    local co = coroutine.create(event.wait)
    for _, name in ipairs { "earlier", "later" } do
      cl.scheduler {
        owns = function(candidate) return candidate == co end,
        suspend = function(_, timeout) coroutine.yield(name, timeout) end,
      }
    end
    assert.same({ true, "later" }, { coroutine.resume(co, event) })
  end)

  it("needs both functions and nothing else", function()
    assert.matches("suspend", error_of(cl.scheduler, { owns = print }))
    assert.matches("owns", error_of(cl.scheduler, { owns = true, suspend = print }))
    assert.matches("extra", error_of(cl.scheduler, { owns = print, suspend = print, extra = 1 }))
  end)
end)

describe("cl.fd #luv #threads", function()
  local function readable(milliseconds)
    local uv, result = require "luv", false
    local poll, timer =
      (host.is_wine and uv.new_socket_poll or uv.new_poll)(cl.fd()), uv.new_timer()
    local function stop()
      poll:stop()
      timer:stop()
    end
    poll:start("r", function()
      result = true
      stop()
    end)
    uv.update_time()
    timer:start(milliseconds, 0, stop)
    uv.run()
    poll:close()
    timer:close()
    uv.run()
    return result
  end

  --- Serves the descriptor as a loop would, until a callback has run.
  local function serve(event)
    local called = false
    event:on_complete(function() called = true end)
    while not called do
      assert.is_true(readable(60000))
      cl.dispatch()
    end
  end

  it("is one descriptor, readable only until the callbacks have run", function()
    local event = ctx:event()
    assert.equal(cl.fd(), cl.fd())
    event:on_complete(note)
    cl.dispatch()
    assert.is_false(readable(10))
    event:complete()
    assert.is_true(readable(60000))
    assert.equal(1, cl.dispatch())
    assert.is_false(readable(10))
  end)

  it("becomes readable for a command, a failed command and a build", function()
    local q, gate = ctx:queue(), ctx:event()
    serve(waiting.slow_launcher(ctx)(q, 0.02))
    local failing = q:marker { after = gate }
    gate:fail()
    serve(failing)
    local build = ctx:build("kernel void k(global int *x) { *x = 1; }", { cache = false })
    serve(build)
    assert.same({ "failed", "complete" }, { failing.status, build.status })
  end)

  it("becomes readable for a command that waits behind others", function()
    local first, second, gate = ctx:queue(), ctx:queue(), ctx:event()
    local slow = waiting.slow_launcher(ctx)(first, 0.02)
    local last = second:marker { after = first:marker { after = { slow, gate } } }
    gate:complete()
    serve(last)
  end)
end)
