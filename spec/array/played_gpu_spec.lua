-- The arrays on GPUs that few machines have, played by spec/native/shim.c over the real driver.
local child = require "spec.support.child"
local cl = require "clcore"
local support = require "spec.support"

-- Gives the script's output, without the compiler's count of its errors.
local function playing(role, source)
  local prelude = [[
    require "shim".play %q
    local A, cl = require "clcore.array", require "clcore"
    local launches = require("spec.support.arrays").launches
    A.seed(1)]]
  local variables = { CLCORE_ARRAY_SHAPE = "gpu" }
  -- An H100 has none of the limits that the matrix's row `small` plays.
  if role:find "H100" and os.getenv "LUA_INIT" then variables.LUA_INIT = "" end
  -- PoCL 7's usual way to run a group gets barriers in loops wrong.
  if cl.default().device.platform:info().version:find "PoCL 7" then
    variables.POCL_WORK_GROUP_METHOD = "cbs"
  end
  return (child.run(prelude:format(role) .. source, variables):gsub("[^\n]* generated%.\n", ""))
end

describe(
  "where NVIDIA's instructions fail to build, portable kernels take over #kernels",
  function()
    local function run(source) return playing("an H100 whose driver builds no PTX", source) end

    it("for products, on the tiles that were launched", function()
      local output = run [[
      local function draw(rows, columns, type)
        local values = {}
        for i = 1, rows * columns do
          values[i] = math.random(-2, 2)
        end
        return A.array(values, type):reshape { rows, columns }, values
      end
      local function check(m, k, n, type)
        local a, left = draw(m, k, type)
        local b, right = draw(k, n, type)
        local got
        local calls = launches(function() got = (a:matmul(b) + 1):totable() end)
        assert(calls.matmul_tiled == 1 and not calls.matmul_nvidia)
        for row = 0, m - 1 do
          for column = 1, n do
            local sum = 1
            for i = 0, k - 1 do
              sum = sum + left[row * k + i + 1] * right[i * n + column]
            end
            assert(got[row + 1][column] == sum, ("%d by %d by %d"):format(m, k, n))
          end
        end
      end
      check(130, 37, 70, "float")
      check(130, 20, 135, "half")
      check(20, 40, 140, "float")
      check(9, 1100, 17, "float")
      if cl.default().device.extensions.cl_khr_fp64 then check(70, 17, 130, "double") end
      print "right"]]
      assert.equal("right\n", output)
    end)

    it("for reductions, which then need a second launch", function()
      local output = run [[
      local a = A.range(300000, "long"):eval()
      local columns = a:reshape({ 100000, 3 }):sum(1)
      print(a:sum(), a:sum(), table.concat(columns:totable(), " "))]]
      assert.equal("45000150000\t45000150000\t14999950000 15000050000 15000150000\n", output)
    end)

    it("for scans and sorts", function()
      if support.simulated() then return pending "Oclgrind lets no group wait for another" end
      local output = run [[
      local n = 30011
      local ramp = A.range(n, "long")
      print(ramp:cumsum():eq(ramp * (ramp + 1) // 2):all(), A.ones({ 2, n }):cumsum(2)[2][n])
      print(A.ones({ 300, 50 }, "int"):cumsum(2):eq(A.range(50)):all())
      local mixed = (ramp * 7919 % n + 1):astype "int"
      print(mixed[mixed:argsort()]:eq(ramp):all())]]
      assert.equal("true\t30011.0\ntrue\ntrue\n", output)
    end)

    it("but a mistake in the script's own code is still an error", function()
      local output =
        run [[print(pcall(function() return A.map("nowhere(x)", { x = A.ones(3) }):sum() end))]]
      assert.matches("^false.*nowhere", output)
    end)
  end
)

describe("on a GPU whose native_sin is coarse #kernels", function()
  it("a transform keeps its digits", function()
    local output = playing(
      "a GPU with a coarse native_sin",
      [[
      for _, n in ipairs { 64, 67 } do
        local pulse, angles = A.range(n):eq(2):astype "float", (A.range(n) - 1) * (2 * math.pi / n)
        print(A.abs(A.fft.fft(pulse) - A.complex(angles:cos(), -angles:sin())):max() < 1e-5)
      end]]
    )
    assert.equal("true\ntrue\n", output)
  end)
end)
