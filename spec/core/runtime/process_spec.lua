local child = require "spec.support.child"
local cl = require "clcore"
local host = require "spec.support.host"
local support = require "spec.support"

-- Source that leaves 42 in `answer`, by way of a kernel.
local compute = [[
  local cl = require "clcore"
  local ctx = cl.context(cl.devices()[1])
  local x = ctx:buffer("int", { 6 })
  ctx:kernel "kernel void times(global int *x, int n) { x[0] *= n; }"(1, x, 7)
  local answer = x:read()[1]
]]

local function with_compute(source) return (source:gsub("COMPUTE", compute)) end

describe("a process with no driver", function()
  it("loads clcore, finds no device, and says what to install", function()
    local output = child.run(
      [[
      local cl = require "clcore"
      print(#cl.platforms(), #cl.devices(), (cl.available()))
      print(select(2, pcall(cl.context)))]],
      { OCL_ICD_VENDORS = "spec/support", OCL_ICD_FILENAMES = "" }
    )
    assert.matches("^0\t0\tfalse\n", output)
    assert.matches("pocl-opencl-icd", output, 1, true)
  end)
end)

describe("a process that exits with work pending", function()
  local function all_clean(runs) return (": %d of %d\n"):format(runs, runs):rep(3, ".-") end

  it(
    "ends with status 0",
    function() assert.matches(all_clean(2), child.program("exits", 2, "warm")) end
  )

  it(
    "ends with status 0 while the driver compiles",
    function() assert.matches(all_clean(1), child.program("exits", 1, "cold")) end
  )

  it(
    "keeps the status that the script gave",
    function()
      assert.equal(3, select(2, support.script(compute .. "x:fill(1, { timeout = 0 }) os.exit(3)")))
    end
  )
end)

describe("a fork", function()
  it("after require leaves clcore usable on both sides", function()
    if host.lacks.fork then return pending(host.lacks.fork) end

    local output = child.run(with_compute [[
      require "clcore.array"
      local status = require("embedder").fork()
      COMPUTE
      print(status, answer)]])
    assert.equal("nil\t42\n0\t42\n", output)
  end)

  for _, ending in ipairs { "os.exit(0)", "os.exit(0, true)" } do
    it("after use gives the child an error that names it, and lets it " .. ending, function()
      if host.lacks.fork then return pending(host.lacks.fork) end

      local script = with_compute [[
        COMPUTE
        cl.fd()
        local status = require("embedder").fork()
        if not status then
          for _, use in ipairs { cl.devices, cl.context, function() return x:read() end } do
            assert(select(2, pcall(use)):find "fork")
          end
          x:release()
          ]] .. ending .. [[
        end
        print(status, x:read()[1])]]
      -- The leak check of a forked child warns of the parent's threads.
      assert.equal("0\t42\n", child.run(script, { LSAN_OPTIONS = "detect_leaks=0" }))
    end)
  end

  it("by io.popen disturbs nothing, and passes on no descriptor of clcore's", function()
    if host.lacks.fork then return pending(host.lacks.fork) end

    local output = child.run(with_compute [[
      COMPUTE
      cl.fd()
      local inherited = io.popen("ls -l /proc/self/fd"):read "a"
      io.write(inherited:match "eventfd" or "none", " ", x:read()[1])]])
    assert.equal("none 42", output)
  end)
end)

describe("Lua states #threads", function()
  it("on eight threads list devices and run a kernel at once", function()
    local output = child.run(with_compute [=[
      print(require("embedder").threads(8, [[COMPUTE return answer]]))]=])
    assert.equal(("42"):rep(8, "\t") .. "\n", output)
  end)

  it("close with callbacks and commands pending, and give every reference back", function()
    local output = child.run [=[
      local shim, embedder = require "shim", require "embedder"
      for _ = 1, 3 do
        embedder.run [[
          local cl = require "clcore"
          local ctx = cl.context()
          local spin, rounds = require "spec.support.spin"(ctx)
          local x, queue = ctx:buffer("uint", 1), ctx:queue()
          kept = ctx:buffer("int", 4):map()
          cl.fd()
          queue:run(spin, 1, x, rounds // 4):on_complete(function() print "called" end)
          queue:read(x, { after = ctx:event() }):on_complete(function() print "called" end)]]
      end
      -- What a state had to leave running, the next one frees.
      for _ = 1, 600 do
        if shim.held() == "" then break end
        embedder.run "require('clcore').sleep(0.05)"
      end
      io.write("held: ", shim.held())]=]
    assert.equal("held: ", output)
  end)

  it("may unload clcore while a kernel and a build run, and load it again", function()
    local output = child.run(with_compute [=[
      local embedder = require "embedder"
      embedder.run [[
        local cl = require "clcore"
        local ctx = cl.context()
        local spin, rounds = require "spec.support.spin"(ctx)
        cl.fd()
        ctx:queue():run(spin, 1, ctx:buffer("uint", 1), 12 * rounds):on_complete(print)
        ctx:build("kernel void later() {}", { cache = false })]]
      assert(require("spec.support.usage").maps():find "/clcore%.[sd]")
      io.write(embedder.run [[COMPUTE return answer]])]=])
    assert.equal("42", output)
  end)

  it("refuse a finaliser that outlives clcore", function()
    local output = child.run [[
      local buffer
      first = setmetatable({}, { __gc = function() print(pcall(buffer.read, buffer)) end })
      buffer = require("clcore").context():buffer("int", 1)]]
    assert.matches("^false\t.*released", output)
  end)
end)

describe("the host", function()
  it("keeps its signal handlers and mask, but for SIGFPE", function()
    if host.lacks.signals then return pending(host.lacks.signals) end

    local output = child.run(with_compute [[
      local embedder, SIGFPE, SIGUSR1, SIGTERM = require "embedder", 8, 10, 15
      embedder.catch(SIGUSR1)
      embedder.catch(SIGTERM)
      local before = embedder.signals()
      COMPUTE
      cl.fd()
      ctx:kernel("kernel void fresh(global int *x) { x[0] = 1; }", { cache = false })(1, x)
      x:read()
      for signal, action in ipairs(embedder.signals()) do
        if action ~= before[signal] and signal ~= SIGFPE then print("changed", signal) end
      end
      print(embedder.raise(SIGUSR1), embedder.raise(SIGTERM))]])
    assert.equal("1\t2\n", output)
  end)

  for _, locale in ipairs { "C", host.is_wine and "German_Germany.1252" or "C.UTF-8" } do
    it("keeps its locale, " .. locale, function()
      local other = locale == "C" and "C.UTF-8" or "C"
      local source = ("assert(os.setlocale %q) %s io.write(os.setlocale())"):format(locale, compute)
      assert.equal(locale, child.run(source, { LC_ALL = other }))
    end)
  end

  it("sees no new global, and no driver before the first use", function()
    local output = child.run [[
      local usage = require "spec.support.usage"
      collectgarbage "stop" -- or it could close a file between the counts
      local threads, descriptors = usage.threads(), usage.descriptors()
      setmetatable(_G, { __newindex = function(_, name) error(name) end })
      require "clcore"
      require "clcore.array"
      print(usage.threads() - threads, usage.descriptors() - descriptors)]]
    assert.equal("0\t0\n", output)
  end)

  it("survives a kernel's division by zero, also after Ctrl-C", function()
    local output = child.run(with_compute [[
      COMPUTE
      local divide = ctx:kernel "kernel void divide(global int *x, int n) { x[0] = 7 / n; }"
      divide(1, x, 0)
      x:read()
      local _, message = pcall(function()
        require("embedder").raise(2)
        cl.sleep(60)
      end)
      divide(1, x, 0)
      divide(1, x, 7)
      print(message:match "interrupted!", x:read()[1])]])
    assert.matches("interrupted!\t1\n$", output)
  end)
end)

describe("a context that was released", function()
  it("leaves matmul working in the next", function()
    local A = require "clcore.array"
    for _ = 1, 2 do
      local ctx <close> = cl.context()
      local a <close> = A.array({ { 1.0, 2.0 }, { 3.0, 4.0 } }, { context = ctx })
      assert.same({ { 7, 10 }, { 15, 22 } }, a:matmul(a):totable())
      collectgarbage()
    end
  end)
end)
