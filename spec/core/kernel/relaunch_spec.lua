-- A launch like the one before it takes a short way to the driver, and keeps every rule there.
local cl = require "clcore"
local spinner = require "spec.support.spin"
local support = require "spec.support"

describe("a launch that repeats the last", function()
  local ctx, queue, bump, x
  local function warm_up(buffer)
    for _ = 1, 3 do
      bump(2, buffer)
    end
    queue:finish()
  end
  setup(function()
    ctx = cl.context()
    queue = ctx:default_queue()
    bump = ctx:kernel "kernel void bump(global int *x) { x[get_global_id(0)]++; }"
  end)
  before_each(function()
    x = ctx:buffer("int", 2)
    warm_up(x)
  end)

  local function after_a_late_fill(on, buffer)
    local gate = ctx:event()
    on:fill(buffer, 100, { after = gate })
    bump(2, buffer)
    gate:complete()
    return buffer:read()
  end

  it(
    "waits behind its queue's earlier commands",
    function() assert.same({ 101, 101 }, after_a_late_fill(queue, x)) end
  )

  it("waits for another queue's commands on its buffer", function()
    assert.same({ 101, 101 }, after_a_late_fill(ctx:queue(), x))
    local other, new = ctx:queue(), ctx:buffer("int", 2)
    other:fill(new, 1):wait()
    assert.same({ 101, 101 }, after_a_late_fill(other, new))
  end)

  it("is waited for by a short form on another queue", function()
    local spin, rounds = spinner(ctx)
    local early, late = ctx:buffer("uint", 1), ctx:buffer("uint", 1)
    for _, buffer in ipairs { early, late } do
      spin(1, buffer, 0)
      queue:finish()
      spin(1, buffer, rounds // 2)
    end
    ctx:set_default_queue(ctx:queue())
    finally(function() ctx:set_default_queue(queue) end)
    local seen = late:read()
    queue:finish()
    assert.same(early:read(), seen)
    assert.not_equal(0, seen[1])
  end)

  it("is refused while its buffer is mapped", function()
    local mapped <close> = x:map()
    support.raises("mapped", bump, 2, x)
    assert.equal(3, mapped[1])
  end)
end)
