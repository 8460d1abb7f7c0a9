-- What a compiled function raises: at the call if no device can do it, and else where its result is
-- used.
local A = require "clcore.array"
local cl = require "clcore"
local device = require "clcore.device"
local support = require "spec.support"

local function compiled(source)
  local globals = setmetatable({ device = device }, { __index = _G })
  return assert(load(source, "@user.lua", "t", globals))()
end

describe("a kernel with many variables does not overflow a CPU's stack", function()
  local ctx = cl.default()

  local function reads(count)
    local all = {}
    for k = 1, count do
      all[k] = ("a[i * %d %% #a + 1]"):format(k + 1)
    end
    return all
  end

  it("in the groups that clcore chooses", function()
    local source = "return function(i, a, out) out[i] = %s end"
    local kernel = ctx:kernel(compiled(source:format(table.concat(reads(48), " + "))))
    local out = A.zeros(support.simulated() and 64 or 1 << 17, "int")
    kernel(#out, A.ones(5, "int"), out)
    assert.same({ 48, 48 }, { out:min(), out:max() })
  end)

  it("in a group that is too large for what it keeps across a barrier", function()
    local group = ctx.device.max_work_group_size
    if ctx.device.type ~= "cpu" or group < 4096 then
      return pending "the device has no such group"
    end
    local source = "return function(i, a) local t = { %s } device.barrier() a[i] = 0%s end"
    local terms = ""
    for k = 1, 200 do
      terms = ("%s + t[%d]"):format(terms, k)
    end
    local kernel = ctx:kernel(compiled(source:format(table.concat(reads(200), ", "), terms)))
    support.raises("a group this large", kernel, { 4096, group = 4096 }, A.ones(4096, "long"))
  end)
end)

describe("a wrong index", function()
  local ctx = cl.default()
  -- Each access has a line of its own, and takes its index from `at`.
  local kernel = ctx:kernel(compiled [[return function(i, at, input, output)
    local tile, scratch, here = device.shared("int", 4), device.array("int", 3), device.local_id()
    local sum, list = input[at[i][1] ][2], { 1, 2, 3, 4, 5, 6 }
    sum = sum + input[1][at[i][2] ]
    tile[here] = 0; device.barrier(); device.add_at(tile, at[i][3], 1)
    for _ = 1, 2 do device.barrier(); sum = sum + tile[at[i][4] ] end
    scratch[at[i][5] ] = sum
    list[at[i][6] ] = scratch[1]
    device.barrier(); sum = sum + list[at[i][7] ]
    output[i][at[i][8] ] = sum
  end]])
  local LENGTHS = { 5, 2, 4, 4, 3, 6, 6, 7 }

  it("raises at its line, writes nothing outside, and leaves the context working", function()
    math.randomseed(23)
    local input, whole = A.ones({ 5, 2 }, "int"), A.zeros({ 8, 7 }, "int")
    for round = 1, support.simulated() and 16 or 80 do
      local at, access = {}, (round - 1) % #LENGTHS + 1
      for i = 1, 8 do
        at[i] = {}
        for k, length in ipairs(LENGTHS) do
          at[i][k] = math.random(length)
        end
      end
      local length, item = LENGTHS[access], math.random(8)
      local wrong = ({
        0,
        -1,
        length + 1,
        1 << 31,
        (1 << 32) + 1,
        math.mininteger,
        math.maxinteger,
        math.random(0) | 1 << 40,
      })[math.random(8)]
      local right = at[item][access]
      at[item][access] = wrong
      kernel({ 8, group = 4 }, A.array(at, "long"), input, whole)
      local message = support.raises(("user.lua:%d: "):format(access + 2), whole.totable, whole)
      assert.matches(("index %d is outside 1 to %d"):format(wrong, length), message, 1, true)
      at[item][access] = right
      kernel({ 8, group = 4 }, A.array(at, "long"), input, whole)
      assert.is_true(whole[{ item, at[item][8] }] > 0)
    end
  end)

  it("is found when sizes that were right have changed", function()
    local shift = ctx:kernel(compiled "return function(i, by, x, y) y[i] = x[i + by] end")
    local x, y = ctx:buffer("int", { 1, 2, 3, 4 }), ctx:buffer("int", 3)
    shift(3, 1, x, y)
    assert.not_matches("FAIL", shift.source)
    for _, launch in ipairs {
      { 3, 2, "index 5 is outside 1 to 4 (local 'x')" },
      { 4, 0, "index 4 is outside 1 to 3 (local 'y')" },
      { 1, 1 << 32, "4294967297" },
    } do
      shift(launch[1], launch[2], x, y)
      support.raises(launch[3], y.read, y)
    end
    shift(3, 0, x, y)
    assert.same({ 1, 2, 3 }, y:read())

    -- It is the event's error, and that of the queue if nobody has waited for the event.
    local queue = ctx:queue()
    local event = queue:run(shift, 3, 2, x, y)
    support.raises("index 5", event.wait, event)
    assert.equal("failed", event.status)
    queue:run(shift, 3, 3, x, y)
    support.raises("is outside 1 to 4", queue.finish, queue)
    queue:run(shift, 3, 1, x, y):wait()
    assert.same({ 2, 3, 4 }, y:read())
  end)

  it("fails only its own event, in a queue that is out of order", function()
    if not ctx.device.queue_properties.out_of_order_exec_mode_enable then
      return pending "the device has no out-of-order queues"
    end
    local queue, zeros, out =
      ctx:queue { out_of_order = true }, ctx:buffer("int", 4), ctx:buffer("int", 4)
    local look_up = ctx:kernel(function(i, by) out[i] = zeros[zeros[i] + by] end)
    local first = queue:run(look_up, 4, 1)
    local second = queue:run(look_up, { 4, after = first }, 9)
    local third = queue:run(look_up, 4, 2)
    support.raises("index 9 is outside 1 to 4", queue.finish, queue)
    assert.same({ "complete", "failed", "complete" }, { first.status, second.status, third.status })
  end)

  it("belongs to its array, and to all that is made of that", function()
    local table_of_three = A.array { 10, 20, 30 }
    local function look_up(i) return table_of_three[i] end
    local bad, good =
      A.map(look_up, A.array { 1, 4 }):eval(), A.map(look_up, A.array { 3, 1 }):eval()
    assert.same({ 30, 10 }, good:totable())
    for _ = 1, 2 do
      support.raises("index 4 is outside 1 to 3", bad.totable, bad)
    end
    local derived = bad:sort()
    support.raises("index 4 is outside 1 to 3", derived.totable, derived)
    support.raises(
      "index 4 is outside 1 to 3",
      ctx:kernel "kernel void k(global const long *a) {}",
      1,
      bad
    )
  end)
end)

describe("an error in a function", function()
  it("leaves nothing for a later function to loop on", function()
    local function checked(n) return n > 0 and n or error "not positive" end
    local function halvings(n)
      local count = 0
      while n ~= 1 do
        n, count = n // 2, count + 1
      end
      return count
    end
    for _, is_apart in ipairs { false, true } do
      local first = A.map(checked, A.array { 8, -1 })
      local second = A.map(halvings, is_apart and first:eval() or first)
      support.raises("not positive", second.totable, second)
    end
    assert.same({ 3, 0 }, A.map(halvings, A.map(checked, A.array { 8, 1 })):totable())
  end)

  it("has Lua's words, its line and its callers", function()
    local fn = compiled [[local zero_based = { [0] = 1, 2 }
      local function check(n) if n == 4 then error(("bad %d \"*/\\\n"):format(n) .. n / 8) end end
      return function(n)
        local a = 10 // (n - 1)
        a = a + 10 % (n - 2)
        assert(n ~= 3, "three")
        check(n)
        a = a + zero_based[n == 5 and 2 or 0]
        a = a + (n == 6 and n / 4 or 1.0) | 0
        for _ = 1, 2, n - 7 do a = a + 1 end
        if n ~= 8 then return a end
      end]]
    for n, text in ipairs {
      "user.lua:4: attempt to perform 'n//0'",
      "user.lua:5: attempt to perform 'n%%0'",
      "user.lua:6: three",
      'user.lua:2: bad 4 "*/\\\n0.5\n\tcalled from user.lua:7',
      "user.lua:8: attempt to perform arithmetic on a nil value (upvalue 'zero_based'): index 2 \z
        is outside 0 to 1",
      "user.lua:9: number has no integer representation",
      "user.lua:10: 'for' step is zero",
      "a result must be a number or a boolean, got nil",
    } do
      local result = A.map(fn, A.array { 9, n }, { precision = "float" })
      support.raises(text, result.totable, result)
    end
  end)

  it("is raised for a barrier that only a part of a group reaches", function()
    local ctx, out = cl.default(), A.zeros(4, "int")
    local kernel = ctx:kernel(compiled [[return function(i, out, count)
      for _ = 1, i <= count and 2 or 1 do
        device.barrier()
      end
      out[i] = count
    end]])
    kernel({ 4, group = 4 }, out, 2)
    support.raises(
      "user.lua:3: only a part of the work-group has reached this barrier",
      out.totable,
      out
    )
    kernel({ 4, group = 2 }, out, 2)
    assert.same({ 2, 2, 2, 2 }, out:totable())
  end)

  it("is raised if the driver cuts its loops short", function()
    local function mix(n)
      local x = 1
      for i = 1, n do
        x = x * 3 + i ~ x >> 7
      end
      return x
    end
    local count = support.simulated() and 70 or 700000
    local result = A.map(mix, A.array { count })
    local is_read, found = pcall(result.totable, result)
    -- Not every build of Mesa cuts them.
    if not is_read and cl.default().device.name:find "llvmpipe" then
      return assert.matches("llvmpipe has cut", found)
    end
    assert.same({ true, { mix(count) } }, { is_read, found })
  end)
end)

describe("what no device can do", function()
  local function refused(text, source)
    return support.raises(text, A.map, compiled(source), A.range(3), { precision = "float" })
  end

  it("is refused at the call, by name and line", function()
    for text, body in pairs {
      ["'pcall' cannot run"] = "return pcall(math.abs, n)",
      ["'coroutine.wrap' cannot run"] = "return coroutine.wrap(math.abs)(n)",
      ["'os.time' cannot run"] = "return os.time()",
      ["a string that is built"] = "return #('x' .. n)",
      ["a function cannot assign to 'total'"] = "total = total + n return n",
      ["a function may assign only into tables that it has made, and not into \z
        'shared'"] = "shared[1] = n return n",
      ["only a kernel's function may write to an array"] = "array[1] = n return n",
      ["an array's 'sum' cannot be used"] = "return array:sum()",
      ["a function works on the elements of an array"] = "return array + n",
      ["only a kernel's function may call 'barrier'"] = "device.barrier() return n",
      ["this loop adds to a table"] = "local t = {} while n > 0 do t[#t + 1], n = n, n - 1 end \z
        return #t",
      ["the size of a table must be known"] = "local t = {} t[n] = 1 return 1",
      ["recursion must end within 48 calls"] = "local function f(k) return k < 2 and 1 or f(k - \z
        1) + f(k - 2) end return f(n)",
      ["attempt to call a nil value (global 'missing')"] = "return missing(n)",
    } do
      local source =
        "local total, shared, array = 0, {}, require('clcore.array').ones(2)\nlocal function \z
          inner(n)\n%s\nend\nreturn function(n) return (inner(n)) end"
      assert.matches("called from user.lua:5", refused("user.lua:3: " .. text, source:format(body)))
    end
  end)

  it("is located by its function in stripped code", function()
    local fn = load(string.dump(compiled "\n\nreturn function(n) return os.time() + n end", true))
    support.raises("(in the function of line 3): 'os.time' cannot run", A.map, fn, A.range(3))
  end)

  it("includes a function past a limit", function()
    refused(
      "unrolled at most 4096 times",
      "return function(n) local t = {} for i = 1, 1e9 do t[i] = n end return t[n] end"
    )
    refused(
      "unrolled at most 4096 times",
      "return function(n) local t = {} while true do t[#t + 1] = n end end"
    )
    refused(
      "the limit is 40000 instructions",
      "local function f(n, d) if d == 0 then return n * n + 1 ~ n // 3 end return f(f(n, d - \z
        1), d - 1) end return function(n) return f(n, 30) end"
    )
    refused(
      "steps of compiling",
      "local function f(d) return d == 0 and 1 or f(d - 1) + f(d - 1) end return function(n) \z
        return f(40) + n end"
    )
    refused("the limit is 32768", "return function(n) return device.array('long', 5000)[n] end")
    refused("at most 16 results", "return function(n) return " .. ("n, "):rep(16) .. "n end")
  end)

  it("includes doubles, on a device that has none", function()
    local output = support.script [[
      require "shim".play "no double"
      local A = require "clcore.array"
      print(select(2, pcall(A.map, function(n) return n * 0.5 end, A.range(2))))
      print(A.map(function(n) return n * 0.5 end, A.range(2), { precision = "float" })[1],
        A.map(function(n) return n // 2 end, A.range(2))[2])]]
    assert.matches('give the option precision = "float"\n0.5\t1\n', output, 1, true)
  end)
end)
