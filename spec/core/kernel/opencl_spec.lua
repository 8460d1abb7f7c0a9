local cl = require "clcore"
local support = require "spec.support"

describe("docs/opencl.md", function()
  local rows, order = {}, {}
  for line in io.lines "docs/opencl.md" do
    local name, answer = line:match "^| `(cl%w+)` | (.*) |$"
    if name then
      rows[name], order[#order + 1] = answer, name
    end
  end

  it("has one row for each function of CL/cl.h, and no other", function()
    -- The header that the build used, wherever CMake found it.
    local cache <close> = assert(io.open(support.build .. "/CMakeCache.txt"))
    local folder = cache:read("a"):match "\nOpenCL_INCLUDE_DIR:%u+=([^\n]+)"
    local header <close> = assert(io.open(folder .. "/CL/cl.h"))
    local declared = {}
    for name in header:read("a"):gmatch "CL_API_CALL%s+(cl%w+)%s*%(" do
      declared[#declared + 1] = name
    end
    table.sort(declared)
    table.sort(order)
    assert.is_true(#declared > 100)
    assert.same(declared, order)
  end)

  it("names a call in each row, or says why there is none", function()
    for name, answer in pairs(rows) do
      assert.truthy(answer:find "^`%a+[.:]" or answer:find "^None: %a+ .+", name)
    end
  end)

  it("names only calls and properties that exist", function()
    local ctx = cl.context()
    local device, queue = ctx.device, ctx:queue { profiling = true }
    local program, buffer = ctx:program "kernel void k(int x) {}", ctx:buffer("int", 1)
    local event = queue:fill(buffer, 1)
    event:wait()
    local objects = {
      cl = cl,
      platform = device.platform,
      device = device,
      ctx = ctx,
      q = queue,
      buf = buffer,
      host = cl.host("int", 1),
      program = program,
      kernel = program.kernels.k,
      event = event,
      -- These are false on a device that lacks them.
      img = device.image_support and ctx:image { width = 1 },
      sampler = device.image_support and ctx:sampler(),
      pipe = (device.pipe_max_packet_size or 0) > 0 and ctx:pipe("int", 1),
    }
    local checked = 0
    for _, answer in pairs(rows) do
      for owner, mark, member, rest in answer:gmatch "`(%a+)([.:])([%a_]+)([^`]*)`" do
        local name = owner .. mark .. member
        assert.is_not_nil(objects[owner], name)
        if objects[owner] then
          local value = objects[owner][member]
          assert.is_not_nil(value, name)
          assert.equal(rest ~= "", type(value) == "function", name)
          checked = checked + 1
        end
      end
    end
    assert.is_true(checked > 100)
  end)
end)
