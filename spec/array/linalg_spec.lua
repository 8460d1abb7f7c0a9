local A = require "clcore.array"
local arrays = require "spec.support.arrays"
local host = require "spec.support.host"
local library = require "spec.support.library"
local sources = require "spec.support.sources"
local support = require "spec.support"

local L = A.linalg

describe("A.linalg", function()
  it("solves as NumPy does", function() library.agrees "solving" end)

  it("factorises as NumPy does", function() library.agrees "factoring" end)

  it("solves a stack of small matrices on the device #kernels", function()
    local stack, x = A.array { { { 0.0, 2 }, { 4, 0 } }, { { 1, 0 }, { 0, -8 } } }, nil
    local calls = arrays.launches(function() x = L.solve(stack, { 2.0, 8 }):totable() end)
    assert.equal(1, calls.eliminate)
    assert.same({ { 2, 1 }, { 2, -1 } }, x)
  end)

  it("says which matrix is singular, whose determinant is 0", function()
    for _, n in ipairs { 2, 9 } do
      local stack = A.stack { A.eye(n), A.ones { n, n } }
      support.raises("inv: matrix 2 of the stack is singular", L.inv, stack)
      support.raises("solve: the matrix is singular", L.solve, stack[2], A.ones(n))
      assert.same({ 1, 0 }, L.det(stack):totable())
    end
  end)

  it("refuses what has no such factors", function()
    support.raises("is not positive definite", L.cholesky, { { 1, 2 }, { 2, 1 } })
    support.raises("no NaN", L.svd, { { 1, 0 / 0 }, { 2, 1 } })
    support.raises("needs a square matrix", L.eig, A.zeros { 2, 3 })
    support.raises("needs 2 rows on the right", L.solve, A.eye(2), A.ones(3))
  end)

  local function run_with(folder, script)
    local path = folder.path .. ":" .. (os.getenv "LD_LIBRARY_PATH" or "")
    folder:write("script.lua", 'local A, cl = require "clcore.array", require "clcore"\n' .. script)
    local command = "cd %s && LD_LIBRARY_PATH=%s %s script.lua"
    return (
      support.shell(command:format(support.quote(folder.path), support.quote(path), support.lua))
    )
  end

  it("lets other tasks use the device during a factorisation #threads", function()
    local folder <close> = sources.folder()
    folder:write(host.openblas, sources.read(support.module "waiting_lapack"))
    local script = [[
      cl.run(function()
        local task = cl.spawn(A.linalg.cholesky, { { 4.0 } })
        repeat cl.sleep(0.001) until io.open "started"
        print((A.array { 1, 2 } + 1):sum())
        io.open("go", "w"):close()
        print(task:wait():item())
      end)]]
    assert.equal("5\n4.0\n", run_with(folder, script))
  end)

  it("names the package if LAPACK is absent, which small matrices do not need", function()
    local folder <close> = sources.folder()
    folder:write(host.openblas, "")
    local output = run_with(folder, "print(A.linalg.det(A.eye(2))) A.linalg.det(A.eye(9))")
    assert.matches("^1%.0\n.*det: needs LAPACK from OpenBLAS: install libopenblas0", output)
  end)
end)
