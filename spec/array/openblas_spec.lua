-- OpenBLAS has threads of its own, and comes in two builds. Each case gets a process of its own.
local A = require "clcore.array"
local arrays = require "spec.support.arrays"
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"

-- Gives the script's output. One that hangs is stopped.
local function run(script, variables)
  local prelude = 'local A, cl = require "clcore.array", require "clcore" local L = A.linalg '
  local command = "env OPENBLAS_NUM_THREADS=2 %s timeout 120 %s -e %s"
  local output, status =
    support.shell(command:format(variables or "", support.lua, support.quote(prelude .. script)))
  assert.equal(0, status, output)
  return output
end

-- The path of a library, looked for in the loader's order.
local function find_library(name)
  for folder in (os.getenv "LD_LIBRARY_PATH" or ""):gmatch "[^:]+" do
    local file <close> = io.open(folder .. "/" .. name)
    if file then return folder .. "/" .. name end
  end
  return support.shell("/sbin/ldconfig -p"):match(name:gsub("%.", "%%.") .. " [^\n]*=> ([^\n]+)")
end

local NO_PRODUCTS = "the device does not multiply with OpenBLAS"

local function has_products()
  local a = A.ones { 32, 32 }
  return arrays.launches(function() a:matmul(a):sum() end).matmul_openblas
end

-- Defines fork(), which gives whether the child ended as it was told to. Intel's driver makes a
-- child's `exit` wait for any command that the parent had pending, so there it kills itself. So it
-- does under a sanitizer, whose allocator may have been locked by another thread at the fork.
local FORK = [[
  local function fork()
    local embedder = require "embedder"
    if cl.default().device.platform.name:find "Intel" or os.getenv "CLCORE_SANITIZE" then
      return (embedder.fork() or embedder.raise(9)) == 128 + 9
    end
    return (embedder.fork() or os.exit(7)) == 7
  end
]]

describe("a long product #kernels", function()
  local started = [[
    local a = A.ones({ 4096, 4096 }):eval()
    a:sum()
    local product = a:matmul(a):eval()
    cl.sleep(0.05)]]

  it("lets the process fork before it ends #threads", function()
    if host.lacks.fork then return pending(host.lacks.fork) end
    if not has_products() then return pending(NO_PRODUCTS) end
    local output = run(FORK .. started .. [[
      print(fork(), cl.default():default_queue():done(), product:eq(4096):all())]])
    assert.equal("true\tfalse\ttrue\n", output)
  end)

  it("lets the process exit #threads", function()
    if not has_products() then return pending(NO_PRODUCTS) end
    assert.equal("", run(started .. "os.exit(0)"))
  end)

  it("is right whichever of its sides is cut", function()
    if not has_products() then return pending(NO_PRODUCTS) end
    -- Multiplying by a vector in two orders checks every element, and small integers stay exact.
    local script = [[
      local function draw(shape) return A.integers(shape, -2, 2, "char"):astype("float"):eval() end
      local function check(a, b)
        local product, x = a:matmul(b):astype "long", draw({ b.shape[2], 1 }):astype "long"
        local function times(m, v) return (m:astype "long" * v.T):sum(2, { keepdims = true }) end
        print(times(product, x):eq(times(a, times(b, x))):all())
      end
      check(draw { 2100, 2050 }, draw { 2050, 2075 })
      check(draw({ 2050, 2100 }).T, draw({ 2075, 2050 }).T)
      check(draw { 5000, 9000 }, draw { 9000, 1 })
      check(draw { 1, 5000 }, draw { 5000, 9000 })]]
    assert.equal(("true\n"):rep(4), run(script))
  end)
end)

describe("a factorisation", function()
  it("lets the process fork #threads", function()
    if host.lacks.fork then return pending(host.lacks.fork) end
    -- The kernels are built first: a child of a fork during a build may hang in NVIDIA's `exit`.
    local output = run(FORK .. [[
      local a = (A.eye(1000) * 2):eval()
      L.inv(a):sum()
      cl.run(function()
        local task = cl.spawn(L.inv, a)
        repeat
          fork()
          cl.sleep(0.005)
        until task:done()
        print(task:wait():sum())
      end)]])
    assert.equal("500.0\n", output)
  end)
end)

describe("an OpenBLAS with 64-bit integers under the usual name", function()
  it("multiplies and factorises as the usual one does", function()
    if host.is_wine then return pending "Wine has only a stand-in for OpenBLAS" end
    local wide = find_library "libopenblas64.so.0"
    local folder <close> = sources.folder()
    host.execute(
      ("ln -s %s %s/%s"):format(assert(wide, "install libopenblas64-0"), folder.path, host.openblas)
    )
    local script = [[
      A.seed(1)
      local a = A.integers({ 2, 70, 70 }, -3, 3):astype "float" / 4
      local z = A.complex(a[1], a[2])
      local function check(name, x, y) assert(A.abs(x - y):max() < 1e-2, name) end
      local function plain(x, y) return (x:expand_dims(3) * y):sum(2) end
      check("matmul", a[1]:matmul(a[2]), plain(a[1], a[2]))
      local tall = A.ones({ 1024, 70 }):eval()
      check("a column", tall:matmul(a[1][1]), a[1][1]:sum())
      local turned = A.eye(10):roll(1, 1)
      print(table.concat(L.det(A.stack { turned, 2 * turned:matmul(turned) }):totable(), " "))
      for _, m in ipairs { a[1], z } do
        local square = m:matmul(m:conj().T) + A.eye(70)
        check("inv", L.inv(square):matmul(square), A.eye(70))
        local root = L.cholesky(square)
        check("cholesky", root:matmul(root:conj().T), square)
        check("qr", A.matmul(L.qr(m)), m)
        local u, s, vh = L.svd(m)
        check("svd", (u * s):matmul(vh), m)
        local values, vectors = L.eigh(square)
        check("eigh", square:matmul(vectors), vectors * values)
        values, vectors = L.eig(m)
        check("eig", m:matmul(vectors), vectors * values)
      end
      print(select(2, pcall(L.inv, A.stack { A.eye(9), A.ones { 9, 9 } })):match "matrix.*")]]
    local path = support.quote(folder.path .. ":" .. (os.getenv "LD_LIBRARY_PATH" or ""))
    assert.equal(
      "-1.0 1024.0\nmatrix 2 of the stack is singular\n",
      run(script, "LD_LIBRARY_PATH=" .. path)
    )
  end)
end)
