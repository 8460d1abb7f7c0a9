local cl = require "clcore"
local support = require "spec.support"
local waiting = require "spec.support.waiting"

local error_of, on_close = waiting.error_of, waiting.on_close
local FOREVER = math.huge

local log
local function note(word) log[#log + 1] = word end
before_each(function() log = {} end)

describe("cl.run", function()
  it("passes arguments in and results out, nils included", function()
    local function echo(...) return select("#", ...), ... end
    assert.same({ n = 4, 3, nil, "b", nil }, table.pack(cl.run(echo, nil, "b", nil)))
    assert.equal(0, select("#", cl.run(function() end)))
  end)

  it("returns only once all tasks have ended", function()
    local result = cl.run(function()
      cl.spawn(function()
        cl.sleep(0.005)
        cl.spawn(note, "grandchild")
        note "child"
      end)
      return "main"
    end)
    assert.equal("main", result)
    assert.same({ "child", "grandchild" }, log)
  end)

  it("raises a task's error with that task's traceback, and cancels the rest", function()
    local function deep_inside() error "boom" end
    local problem = error_of(cl.run, function()
      local _ <close> = on_close(function() note "main closed" end)
      cl.spawn(function()
        local _ <close> = on_close(function() note "sleeper closed" end)
        cl.sleep(FOREVER)
      end)
      cl.spawn(function()
        local _ <close> = on_close(function() note "culprit closed" end)
        deep_inside()
      end)
      cl.spawn(note, "never starts")
      cl.sleep(FOREVER)
    end)
    assert.matches("^spec/lua/tasks_spec.lua:%d+: boom\nstack traceback:.*deep_inside", problem)
    assert.same({ "culprit closed", "sleeper closed", "main closed" }, log)
  end)

  it("passes on an error that is not a string unchanged", function()
    local problem = { code = 7 }
    assert.equal(problem, error_of(cl.run, error, problem))
    assert.is_false(error_of(cl.run, error, false))
  end)

  it("can be nested in a task, whose neighbours go on", function()
    cl.run(function()
      local neighbour = cl.spawn(function()
        cl.sleep(0.002)
        return "neighbour"
      end)
      note(cl.run(function()
        cl.spawn(note, "inner")
        return neighbour:wait()
      end))
    end)
    assert.same({ "inner", "neighbour" }, log)
  end)

  it("lets the outer tasks run while nested tasks only take turns", function()
    cl.run(function()
      cl.spawn(note, "outer")
      cl.run(function()
        while not log[1] do
          cl.sleep(0)
        end
      end)
    end)
    assert.same({ "outer" }, log)
  end)

  it("works in a generator, which yields only its own values", function()
    local generator = coroutine.wrap(function()
      coroutine.yield(cl.run(function()
        cl.sleep(0.001)
        return "own"
      end))
    end)
    assert.equal("own", generator())
  end)

  it("reports a deadlock, and says where", function()
    local problem = error_of(cl.run, function()
      local a, b
      a = cl.spawn(function() b:wait() end)
      b = cl.spawn(function() cl.wait_any { a } end)
    end)
    assert.matches("deadlock: all 2 tasks.*tasks_spec.lua", problem)
  end)

  it("reports a deadlock that is left once an event has ended", function()
    local event = cl.default():event()
    local problem = error_of(cl.run, function()
      local a, b
      a = cl.spawn(function() cl.wait_all { event, b } end)
      b = cl.spawn(function() a:wait() end)
      cl.sleep(0.002)
      event:complete()
    end)
    assert.matches("deadlock", problem)
  end)

  it("sees no deadlock where a timeout will end a wait", function()
    cl.run(function()
      local a, b
      a = cl.spawn(function() return select(2, b:wait(0.002)) end)
      b = cl.spawn(function() note(a:wait()) end)
    end)
    assert.same({ "timeout" }, log)
  end)

  it("closes its tasks and passes Ctrl-C on, at whichever instruction that strikes", function()
    local open
    local function sleeper(seconds)
      open = open + 1
      local _ <close> = on_close(function() open = open - 1 end)
      repeat
        cl.sleep(seconds)
      until false
    end
    local function main()
      cl.spawn(sleeper, 1000)
      cl.spawn(sleeper, 0)
      cl.spawn(function() cl.spawn(os.time):wait() end)
      sleeper(0)
    end
    local function interrupt()
      debug.sethook()
      error "interrupted!"
    end
    for instructions = 1, 1500 do
      open = 0
      local problem = error_of(function()
        debug.sethook(interrupt, "", instructions)
        cl.run(main)
      end)
      assert.matches("interrupted!", problem)
      assert.equal(0, open)
    end
  end)

  it("needs no driver and no global", function()
    local output, status = waiting
      .script([[
        local print, next, globals = print, next, _G
        for _, library in next, { coroutine, table, math, debug, string, globals } do
          for name in next, library do library[name] = nil end
        end
        print(cl.run(function() return cl.wait_all({ cl.spawn(cl.sleep, 0.001) })[1] end))
        print(cl.stats().contexts)]])
      :finish()
    assert.same({ "true\n0\n", 0 }, { output, status })
  end)
end)

describe("cl.spawn", function()
  it("starts tasks in order, once the caller waits", function()
    cl.run(function()
      cl.spawn(note, "a")
      cl.spawn(note, "b")
      note "main"
      cl.sleep(0)
      note "again"
    end)
    assert.same({ "main", "a", "b", "again" }, log)
  end)

  it("raises outside cl.run, also after one has failed", function()
    pcall(cl.run, error)
    local problem = error_of(function() cl.spawn(print) end)
    assert.matches("^spec/lua/tasks_spec.lua:%d+: cl.spawn: .*inside cl.run", problem)
  end)

  it("works from a generator and from a callback", function()
    local event = cl.default():event()
    cl.run(function()
      coroutine.wrap(cl.spawn)(note, "generator")
      event:on_complete(function() cl.spawn(note, "callback") end)
      event:complete()
      while #log < 2 do
        cl.sleep(0.001)
      end
    end)
    assert.same({ "generator", "callback" }, log)
  end)
end)

describe("cl.sleep", function()
  it("never returns early, in a task or outside", function()
    local function nap()
      local start = cl.clock()
      cl.sleep(0.0123)
      return cl.clock() - start
    end
    assert.is_true(nap() >= 0.0123)
    assert.is_true(cl.run(nap) >= 0.0123)
  end)

  it("wakes tasks in the order of their times, whichever were cancelled", function()
    math.randomseed(3)
    local earliest, latest = {}, {}
    cl.run(function()
      local tasks, closing = {}, nil
      for i = 1, 300 do
        tasks[i] = cl.spawn(function()
          local seconds = math.random() * 0.03
          if closing then latest[closing] = latest[closing] + cl.clock() end
          earliest[i], latest[i], closing = cl.clock() + seconds, seconds, i
          cl.sleep(seconds)
          note(i)
        end)
      end
      coroutine.yield()
      latest[closing] = latest[closing] + cl.clock()
      for i = 1, 300, 3 do
        tasks[i]:cancel()
      end
    end)
    assert.equal(200, #log)
    for i = 2, #log do
      assert.is_true(earliest[log[i - 1]] <= latest[log[i]])
    end
  end)

  it("takes turns with 0, as a bare yield does", function()
    local function twice(name, pause)
      note(name)
      pause(0)
      note(name)
    end
    for _, pause in ipairs { cl.sleep, coroutine.yield } do
      log = {}
      cl.run(function()
        cl.spawn(twice, "a", pause)
        cl.spawn(twice, "b", pause)
      end)
      assert.same({ "a", "b", "a", "b" }, log)
    end
  end)
end)

describe("a task", function()
  it("gives its results to every wait, also after cl.run", function()
    local task = cl.run(function()
      local task = cl.spawn(function() return 1, nil, 3 end)
      assert.is_false(task:done())
      assert.equal("task (running)", tostring(task))
      assert.same({ 1, nil, 3 }, { task:wait() })
      return task
    end)
    assert.is_true(task:done())
    assert.same({ 1, nil, 3 }, { task:wait() })
  end)

  it("gives true if it returned nothing, and false if it returned that", function()
    cl.run(function()
      assert.is_true(cl.spawn(function() end):wait())
      assert.is_false(cl.spawn(function() return false end):wait())
    end)
  end)

  it("goes on after a wait for it has timed out", function()
    local event = cl.default():event()
    cl.run(function()
      local task = cl.spawn(function() return event:wait() and "late" end)
      assert.same({ nil, "timeout" }, { task:wait(0) })
      assert.same({ nil, "timeout" }, { task:wait(0.002) })
      event:complete()
      assert.equal("late", task:wait())
    end)
  end)

  it("gets its turns while it is polled with a timeout of 0", function()
    cl.run(function()
      local task = cl.spawn(cl.sleep, 0.002)
      repeat
      until task:wait(0)
      assert.is_true(task:done())
    end)
  end)

  it("raises its error in whoever waits, and the rest go on", function()
    cl.run(function()
      local task = cl.spawn(function() error "boom" end)
      cl.spawn(note, "bystander")
      assert.matches("boom\nstack traceback", error_of(task.wait, task))
      assert.matches("boom", error_of(task.wait, task))
    end)
    assert.same({ "bystander" }, log)
  end)

  it("does not lose its error when its waiter is cancelled", function()
    local problem = error_of(cl.run, function()
      local failing, waiter
      waiter = cl.spawn(function() failing:wait() end)
      failing = cl.spawn(error, "boom")
      cl.spawn(function() waiter:cancel() end)
    end)
    assert.matches("boom", problem)
  end)

  it("fails cl.run once the wait for it has timed out", function()
    local event = cl.default():event()
    local problem = error_of(cl.run, function()
      cl.spawn(function() error(event:wait() and "boom") end):wait(0.001)
      event:complete()
      cl.sleep(FOREVER)
    end)
    assert.matches("boom", problem)
  end)

  it("cannot wait for itself, or block the task it waits for", function()
    cl.run(function()
      local task
      task = cl.spawn(function() return error_of(task.wait, task) end)
      assert.matches("cannot wait for itself", task:wait())

      local other = cl.spawn(note, "other")
      local generator = coroutine.wrap(function() other:wait() end)
      assert.matches("deadlock.*generator", error_of(generator))
      assert.is_true(other:wait())
    end)
  end)
end)

describe("cancelling a task", function()
  it("closes its variables at once, and makes waits for it raise", function()
    cl.run(function()
      local task = cl.spawn(function()
        local _ <close> = on_close(function() note "closed" end)
        pcall(cl.sleep, FOREVER)
        note "went on"
      end)
      local waiter = cl.spawn(error_of, task.wait, task)
      cl.sleep(0)
      task:cancel()
      assert.same({ "closed" }, log)
      assert.is_true(task:done())
      assert.matches("cancelled", waiter:wait())
      task:cancel()
    end)
    assert.same({ "closed" }, log)
  end)

  it("keeps it from starting, and leaves an ended one alone", function()
    cl.run(function()
      cl.spawn(note, "started"):cancel()
      local ended = cl.spawn(math.abs, -4)
      ended:wait()
      ended:cancel()
      assert.equal(4, ended:wait())
    end)
    assert.same({}, log)
  end)

  it("happens at the end of a <close> variable's block", function()
    local task = cl.run(function()
      local task <close> = cl.spawn(cl.sleep, FOREVER)
      cl.sleep(0)
      return task
    end)
    assert.equal("task (cancelled)", tostring(task))
  end)

  it("stops a task that cancels itself, even from its closer", function()
    cl.run(function()
      local task
      task = cl.spawn(function()
        local _ <close> = on_close(function()
          task:cancel()
          note "closed"
        end)
        task:cancel()
        note "went on"
      end)
    end)
    assert.same({ "closed" }, log)
  end)

  it("waits for its next suspension if it is inside a generator", function()
    cl.run(function()
      local task
      task = cl.spawn(function()
        coroutine.wrap(function() task:cancel() end)()
        note "generator returned"
        cl.sleep(FOREVER)
      end)
    end)
    assert.same({ "generator returned" }, log)
  end)

  it("cancels the tasks of a cl.run inside it", function()
    cl.run(function()
      local outer = cl.spawn(cl.run, function()
        local _ <close> = on_close(function() note "inner closed" end)
        note "inner started"
        cl.sleep(FOREVER)
      end)
      cl.sleep(0)
      outer:cancel()
    end)
    assert.same({ "inner started", "inner closed" }, log)
  end)

  it("lets a closer wait for the device", function()
    local buffer = cl.default():buffer("int", { 5 })
    cl.run(function()
      local _ <close> = cl.spawn(function()
        local _ <close> = on_close(function() note(buffer:read()[1]) end)
        cl.sleep(FOREVER)
      end)
      cl.sleep(0)
    end)
    assert.same({ 5 }, log)
  end)

  it("makes an error in a closer the task's error", function()
    local problem = error_of(cl.run, function()
      local _ <close> = cl.spawn(function()
        local _ <close> = on_close(function() error "bad closer" end)
        cl.sleep(FOREVER)
      end)
      cl.sleep(0)
    end)
    assert.matches("bad closer", problem)
  end)

  it("leaves nothing behind on the event that it waited for", function()
    local event, coroutines = cl.default():event(), setmetatable({}, { __mode = "k" })
    cl.run(function()
      for _, wait in ipairs { event.wait, function(e, t) cl.wait_any({ e }, t) end } do
        local _ <close> = cl.spawn(function()
          coroutines[coroutine.running()] = true
          wait(event, 1000)
        end)
        cl.sleep(0.002)
      end
    end)
    support.settled_stats()
    assert.is_nil(next(coroutines))
    cl.dispatch()
    event:complete()
    assert.equal(0, cl.dispatch())
  end)
end)

describe("cl.wait_all", function()
  it("gives the values of events of several contexts, and of tasks, in order", function()
    local function read(ctx, n) return ctx:default_queue():read(ctx:buffer("int", { n })) end
    local one, two = cl.default(), cl.context()
    assert.same({ { 1 }, { 2 } }, cl.wait_all { read(one, 1), read(two, 2) })
    cl.run(function()
      local gate = one:event()
      local slow = cl.spawn(function() return gate:wait() and "slow", "dropped" end)
      local list = { slow, read(two, 2), gate, cl.spawn(gate.complete, gate), slow }
      assert.same({ "slow", { 2 }, true, true, "slow" }, cl.wait_all(list))
    end)
  end)

  it("gives an empty list for an empty list", function() assert.same({}, cl.wait_all {}) end)

  it("times out, and can be repeated", function()
    local a, b = cl.default():event(), cl.default():event()
    a:complete()
    assert.same({ nil, "timeout" }, { cl.wait_all({ a, b }, 0.002) })
    b:complete()
    assert.equal(0, cl.dispatch())
    assert.same({ true, true }, cl.wait_all({ a, b }, 0))
  end)

  it("raises at the caller's line as soon as one fails", function()
    local never, failing = cl.default():event(), cl.default():event()
    cl.run(function()
      cl.spawn(failing.fail, failing)
      local problem = error_of(function() cl.wait_all { never, failing } end)
      assert.matches("^spec/lua/tasks_spec.lua:%d+: .*fail", problem)
    end)
  end)

  it("raises one error for tasks that fail together", function()
    cl.run(function()
      local tasks = { cl.spawn(error, "first"), cl.spawn(error, "second") }
      assert.matches("^first", error_of(cl.wait_all, tasks))
    end)
  end)
end)

describe("cl.wait_any", function()
  it("gives the first to end and its index", function()
    local ctx = cl.default()
    local events = { ctx:event(), ctx:event(), ctx:event() }
    assert.same({ nil, "timeout" }, { cl.wait_any(events, 0.002) })
    cl.run(function()
      cl.spawn(function()
        events[3]:complete()
        events[2]:complete()
      end)
      local first, index = cl.wait_any(events)
      assert.equal(events[3], first)
      assert.equal(3, index)
    end)
    assert.equal(2, select(2, cl.wait_any(events)))
  end)

  it("blocks outside a scheduler until the device is done", function()
    local ctx = cl.default()
    local read = ctx:default_queue():read(ctx:buffer("int", { 8 }))
    assert.same({ 8 }, cl.wait_any({ ctx:event(), read }):wait())
  end)

  it("gives a failed task without raising", function()
    cl.run(function()
      local sleeper <close> = cl.spawn(cl.sleep, FOREVER)
      local failing = cl.spawn(error, "boom")
      assert.equal(failing, cl.wait_any { sleeper, failing })
    end)
  end)
end)

describe("misuse of tasks", function()
  local task = cl.run(cl.spawn, os.time)
  for expected, misuse in pairs {
    ["cl.run: needs a function, got nil"] = function() cl.run() end,
    ["cl.sleep: the time needs .* got a string"] = function() cl.sleep "1" end,
    ["cl.sleep: .* got the number %-1"] = function() cl.sleep(-1) end,
    ["cl.sleep: .*nan"] = function() cl.sleep(0 / 0) end,
    ["cl.sleep: too many arguments"] = function() cl.sleep(0, 0) end,
    ["cl.wait_all: needs a list .* got a task"] = function() cl.wait_all(task) end,
    ["cl.wait_all: item 2 needs an event or a task"] = function() cl.wait_all { task, 3 } end,
    ["cl.wait_all: .*other keys"] = function() cl.wait_all { task, timeout = 1 } end,
    ["cl.wait_all: the timeout needs"] = function() cl.wait_all({}, {}) end,
    ["cl.wait_any: the list is empty"] = function() cl.wait_any {} end,
    ["cl.wait_any: too many arguments"] = function() cl.wait_any({ task }, 1, 2) end,
    ["task:wait: needs a task.*colon"] = function() task.wait() end,
    ["task:cancel: too many arguments"] = function() task:cancel(1) end,
  } do
    it(
      "raises at the caller's line: " .. expected,
      function() assert.matches("^spec/lua/tasks_spec.lua:%d+: " .. expected, error_of(misuse)) end
    )
  end
end)

describe("Ctrl-C", function()
  it("stops a task whose array loop never waits", function()
    local output, status = waiting.interrupted [[
      local x = require("clcore.array").zeros(4)
      cl.run(function()
        print "waiting"
        local give_up = os.time() + 10
        while os.time() < give_up do local _ = x + 1 end
        print "not stopped"
      end)]]
    assert.matches("interrupted!", output)
    assert.not_matches("not stopped", output)
    assert.equal(1, status)
  end)
end)
