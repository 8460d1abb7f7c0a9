-- Launches that another thread hands to a GPU's driver. spec/native/shim.c plays the GPU.
local child = require "spec.support.child"
local support = require "spec.support"

-- `steps` are launches, copies and fills that each need those before them. How soon the thread
-- takes some depends on the machine's load.
local PRELUDE = [[
  local shim = require "shim"
  shim.play "a device of the type GPU"
  local A, cl = require "clcore.array", require "clcore"
  local a, done = A.zeros({ 3, 64 }, "int"):eval(), 0
  local function steps(count)
    for _ = 1, count do
      a[2] = a[1] + 1
      a[1] = 7
      a[3] = a[3] + a[1]
      a[1] = a[2]
    end
    done = done + count
  end
  local function check()
    assert(a[{ 1, 64 }] == done and a[{ 3, 1 }] == 7 * done)
  end
  local function until_shared(run)
    local before, deadline = shim.other_launches(), cl.clock() + 60
    repeat
      steps(50)
      run()
      assert(cl.clock() < deadline, "no launch came from another thread")
    until shim.other_launches() > before
  end
  until_shared(check)
]]

local function run(source) return child.run(PRELUDE .. source, { CLCORE_HOST_ELEMENTS = "0" }) end

describe("launches in quick succession on a GPU #threads", function()
  if support.simulated() then return pending "Oclgrind takes launches from one thread at a time" end

  it("keep their order among reads, profiles and the script's own kernels", function()
    local output = run [[
      local halve = cl.default():kernel "kernel void f(global int *a) { a[get_global_id(0)] /= 2; }"
      until_shared(function()
        local twice = (a * 2):eval()
        steps(20)
        halve(twice.count, twice)
        assert(twice[{ 1, 1 }] == done - 20)
        assert(#cl.profile(function() steps(2) end) > 0)
        check()
      end)
      print "right"]]
    assert.equal("right\n", output)
  end)

  it("stay on the script's thread if it waits for each", function()
    local output = run [[
      local function launch_and_wait(count)
        for _ = 1, count do
          (a + 1):eval()
          A.finish()
        end
        return shim.other_launches()
      end
      local before = launch_and_wait(10)
      print(launch_and_wait(500) - before)]]
    assert.equal("0\n", output)
  end)

  it("raise at the next read if the driver refuses one", function()
    local output = run [[
      shim.play "a driver that refuses other threads' launches"
      print(pcall(until_shared, function() a:totable() end))]]
    assert.matches("^false\t.*an earlier command.*cannot launch.*CL_OUT_OF_RESOURCES", output)
  end)

  for _, ending in ipairs { "", "os.exit(0)", "os.exit(0, true)", "cl.default():release()" } do
    it(
      ("may be pending at the end of a script: %q"):format(ending),
      function() assert.equal("ended\n", run('steps(100) print "ended" ' .. ending)) end
    )
  end
end)
