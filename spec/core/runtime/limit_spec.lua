-- Each request is made in a process that has 64 MiB of address space to spare, and little time.
local child = require "spec.support.child"
local cl = require "clcore"
local host = require "spec.support.host"
local png = require "spec.support.png"

local template = [[
  local A, cl, usage = require "clcore.array", require "clcore", require "spec.support.usage"
  local ctx = cl.default()
  local most = ctx.device.max_mem_alloc_size
  ctx:buffer("int", { 1 }):read()
  %s
  local room = usage.address_space() + (64 << 20)
  if not os.getenv "CLCORE_SANITIZE" then usage.limit("--as=" .. room) end -- it maps as it goes
  usage.limit("--cpu=" .. math.ceil(usage.seconds()) + 2)
  for _, request in ipairs { %s } do
    local ok, message = pcall(request)
    print(ok and "accepted" or message)
  end
]]

local function refused(name, setup, ...)
  local requests = { ... }
  for i, request in ipairs(requests) do
    requests[i] = ("function() %s end"):format(request)
  end
  local count = 0
  for line in child.run(template:format(setup, table.concat(requests, ", "))):gmatch "[^\n]+" do
    count = count + 1
    assert.matches(name, line, 1, true, requests[count])
  end
  assert.equal(#requests, count)
end

describe("clcore refuses at once, and by name,", function()
  it(
    "an allocation above max_mem_alloc_size",
    function()
      refused(
        "max_mem_alloc_size",
        "",
        'ctx:buffer("char", most + 1)',
        'ctx:buffer("double16", most // 128 + 1, { pinned = true })',
        "A.zeros(most // 4 + 1):eval()",
        "A.range(1 << 44):eval()"
      )
    end
  )

  it(
    "a host array that the machine cannot hold",
    function() refused("not enough host memory", "", 'cl.host("char", 1 << 46)') end
  )

  it("a size that overflows", function()
    refused(
      "overflow",
      "",
      'ctx:buffer("int", 1 << 62)',
      'ctx:buffer("char", 2 ^ 64)',
      'cl.host("double16", math.maxinteger)'
    )
    refused("too many elements", "", "A.zeros { 1 << 32, 1 << 32 }")
  end)

  it("a table of more than 2^28 values", function()
    if cl.default().device.max_mem_alloc_size <= 1 << 29 then
      return pending "the device cannot hold 2^28 values"
    end
    refused(
      'as = "host"',
      'local bytes = ctx:buffer("char", (1 << 28) + 16, { uninitialized = true })',
      "bytes:read()",
      'ctx:default_queue():read(bytes:as "char16")',
      'bytes:as(cl.struct("Block", "char bytes[16];")):read()'
    )
  end)

  it(
    "an array's table of more than 2^28 values",
    function() refused("2^28", "", "A.zeros(1):broadcast_to({ 1 << 15, 1 << 14 }):totable()") end
  )

  it("structs nested deeper than 32", function()
    local nest = [[
      local inner = cl.struct("S1", "int x;")
      for i = 2, 32 do inner = cl.struct("S" .. i, inner.name .. " x;", { types = { inner } }) end]]
    refused("limit of 32", nest, 'cl.struct("S33", "S32 x;", { types = { inner } })')
  end)

  it(
    "a struct of more than 1 GiB",
    function() refused("limit of 1 GiB", "", 'cl.struct("S", "double16 x[65536][65536];")') end
  )

  it("an image, or a PNG file, larger than the device's largest", function()
    local path = host.tmpname()
    finally(function() os.remove(path) end)
    local file <close> = assert(io.open(path, "wb"))
    assert(file:write(png.encode { width = 900000, height = 900000, colour = png.RGBA }):flush())
    refused(
      "limit",
      "",
      ("ctx:image { file = %q }"):format(path),
      "ctx:image { width = 900000, height = 900000 }"
    )
  end)

  it(
    "an array of more than 8 dimensions",
    function()
      refused(
        "8 dimensions",
        "local cycle = {} cycle[1] = cycle",
        "A.zeros { 1, 1, 1, 1, 1, 1, 1, 1, 1 }",
        "A.zeros({ 1, 1, 1, 1, 1, 1, 1, 1 }):expand_dims(1)",
        "A.array(cycle)"
      )
    end
  )
end)
