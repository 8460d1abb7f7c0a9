local A = require "clcore.array"
local cl = require "clcore"
local library = require "spec.support.library"
local sources = require "spec.support.sources"
local sparse = require "clcore.sparse"
local support = require "spec.support"

local raises = support.raises

local function small() return sparse.coo({ 2.0, 3, 5 }, { 1, 1, 3 }, { 3, 1, 2 }, { 3, 4 }) end

local function poisson(side)
  local line, eye = sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { side, side }), sparse.eye(side)
  return sparse.kron(line, eye) + sparse.kron(eye, line)
end

local function misfit(m, x, b) return A.linalg.norm(m:matmul(x) - b) / A.linalg.norm(b) end

describe("a sparse matrix", function()
  it("is made, multiplied and solved as SciPy's is", function() library.agrees "sparse" end)

  it("describes itself, with indices from 1", function()
    local m = small()
    assert.same({ { 3, 4 }, 3, "float" }, { m.shape, m.nnz, m.type })
    assert.same({ 3, 2, 5 }, m.data:totable())
    assert.same({ 1, 3, 2 }, m.indices:totable())
    assert.same({ 1, 3, 3, 4 }, m.indptr:totable())
    assert.equal("sparse<float>[3, 4] with 3 entries", tostring(m))
    assert.same({ 2, 5 }, sparse.coo({ 1 }, { 2 }, { 5 }).shape)
  end)

  it("never changes", function()
    local values = A.array { 1, 2 }
    local m = sparse.csr(values, { 1, 2 }, { 1, 3 })
    values[1] = 7
    m.data:release()
    assert.same({ { 1, 2 } }, m:todense():totable())
    raises("cannot be changed", function() m.data = values end)
    raises("read-only", function() m.indices[1] = 9 end)
  end)

  it("stays in the context of its values", function()
    local context = cl.context()
    local m = sparse.coo(A.ones(2, { context = context }), { 1, 2 }, { 2, 1 })
    local sum = sparse.kron(m, { { 2 } }) + sparse.eye(2, { context = context })
    assert.equal(context, sum.context)
    assert.same({ 5, 4 }, sum:matmul({ 1, 2 }):totable())
  end)

  it("may have more columns than an int counts", function()
    local m = sparse.coo({ 1, 2, 3 }, { 2, 1, 2 }, { 1 << 40, 1, 2 })
    assert.same({ 1, 2, 1 << 40 }, (m + m).indices:totable())
    assert.same({ 2, 3 }, m:diagonal():totable())
  end)

  it("may be either operand of A.matmul", function()
    assert.same({ 3, 15, 2, 0 }, A.matmul({ 1, 2, 3 }, small()):totable())
    assert.same({ 5, 0, 5 }, A.matmul(small(), { 1, 1, 1, 1 }):totable())
    local x = A.range(6, "float"):reshape { 2, 3 }
    assert.same(x:matmul(small():todense()):totable(), x:matmul(small()):totable())
    raises("of 3 columns, got the shape {3, 2}", A.matmul, x.T, small())
  end)

  it("is either operand of an array's operator", function()
    local m, ones = sparse.eye(2), A.ones { 2, 2 }
    assert.same({ { 0, 1 }, { 1, 0 } }, (ones - m):totable())
    assert.same({ { 0, -1 }, { -1, 0 } }, (m - ones):totable())
    assert.same({ 3, 3 }, (A.array(3) * m).data:totable())
    assert.same({ 2, 2 }, (m * { re = 0, im = 2 }).data:imag():totable())
  end)

  it(
    "multiplies only what it stores, so that an infinity does not spread",
    function()
      assert.same({ 5, 0, math.huge }, small():matmul({ 1, math.huge, 1, 0 / 0 }):totable())
    end
  )

  it("raises for a bad index, and says which", function()
    local ones, shape = { 1, 1 }, { 2, 3 }
    local message = "coo: row 0, at place 2, is outside 1 to 2 (indices start at 1)"
    raises(message, sparse.coo, ones, { 1, 0 }, ones, shape)
    raises("column 4, at place 1, is outside 1 to 3", sparse.coo, ones, ones, { 4, 1 }, shape)
    raises("the rows must be integers", sparse.coo, ones, { 1.5, 1 }, ones, shape)
    raises("needs 2 columns, got 1", sparse.coo, ones, ones, { 1 }, shape)
    raises("the shape needs two lengths", sparse.coo, ones, ones, ones, { 2 })
    raises("is too large", sparse.coo, ones, ones, ones, { 1 << 40, 1 << 40 })
    raises("offset 0, at place 1", sparse.csr, ones, ones, { 0, 1, 2 }, shape)
    raises("the offsets must go from 1 to 3", sparse.csr, ones, ones, { 1, 2, 2 }, shape)
    raises("the offsets fall after place 2", sparse.csr, ones, ones, { 1, 3, 2, 3 })
    raises("needs 3 offsets, got 2", sparse.csr, ones, ones, { 1, 3 }, shape)
    raises("the offset 1 is given twice", sparse.diags, ones, ones, shape)
    raises("the offset 4 is outside", sparse.diags, 1, 4, shape)
    raises("at offset -1 needs 1 values", sparse.diags, ones, -1, shape)
    raises("needs a shape", sparse.diags, ones, { 0, 1 })
  end)

  it("raises for an operand that does not suit it", function()
    local m = small()
    raises("needs a vector or a matrix of 4 rows, got the shape {3}", m.matmul, m, { 1, 2, 3 })
    raises("cannot multiply the shapes {3, 4} and {3, 4}", m.matmul, m, m)
    raises("call its methods with a colon", m.matmul, A.ones(4))
    raises("the shapes {3, 4} and {4, 3} differ", function() return m + m.T end)
    raises("needs another matrix", function() return m + 1 end)
    raises("use matmul or multiply", function() return m * A.ones(4) end)
    raises("use todense", function() return m[1] end)
  end)

  it("is a tree of its values, with a gradient of the same pattern", function()
    local function total(m) return m:matmul({ 1, 2, 3, 4 }):sum() end
    local slopes = A.grad(total)(small())
    assert.same({ { 1, 0, 3, 0 }, { 0, 0, 0, 0 }, { 0, 2, 0, 0 } }, slopes:todense():totable())
    assert.equal(0, A.grad(function(m) return total(A.stop_gradient(m)) end)(small()):sum())
  end)

  it("may be transposed inside a checkpoint", function()
    local slope = A.grad(function(k)
      local m = k * small()
      return A.checkpoint(function(x) return m.T:matmul(x) end)(k * A.ones(3)):sum()
    end)
    assert.equal(60, slope(3):item())
  end)

  it("keeps the slope of an element that is zero", function()
    local function total(a) return (sparse.from_dense(a) + sparse.diags(a[1])):sum() end
    assert.same({ { 2, 2 }, { 1, 1 } }, A.grad(total)(A.zeros { 2, 2 }):totable())
  end)

  it("has the gradients of a product that is too large for the host", function()
    local n = 8200
    local x = (A.range(n) % 7):astype "float"
    local function total(values, vector)
      return sparse.coo(values, { 1, 1, 2 }, { 3, n, 3 }):matmul(vector):dot(A.array { 1.0, 10 })
    end
    local of_values, of_x = A.grad(total, { argnums = { 1, 2 } })(A.array { 1.0, 2, 3 }, x)
    assert.same({ 3, n % 7, 30 }, of_values:totable())
    assert.same({ 31, 2, 0 }, { of_x[3], of_x[n], of_x[1] })
  end)
end)

describe("an iterative solver", function()
  it("solves Poisson's equation, in as many rounds as SciPy", function()
    local m, b = poisson(30), A.ones(900)
    local x, rounds = sparse.cg(m, b, { rtol = 1e-4 })
    assert.is_true(misfit(m, x, b) < 1.5e-4)
    assert.equal(40, rounds)
    assert.is_true(misfit(m, sparse.bicgstab(m, b, { rtol = 1e-4 }), b) < 2e-4)
  end)

  it("gives the result of the first round that is good enough, whenever it looks", function()
    local m, b = poisson(30), A.ones(900)
    for _, solve in ipairs { sparse.cg, sparse.bicgstab } do
      local x, rounds = solve(m, b)
      assert.same(x:totable(), solve(m, b, { maxiter = rounds }):totable())
      local message = ("did not converge in %d rounds"):format(rounds - 1)
      raises(message, solve, m, b, { maxiter = rounds - 1 })
    end
  end)

  it("takes a function, which may wait, and unknowns of any shape", function()
    local function blur(u)
      cl.sleep(0)
      return 3 * u - u:roll(1, 2) - u:roll(-1, 2)
    end
    local b = A.range(12):reshape { 3, 4 }
    assert.is_true(blur(sparse.cg(blur, b)):allclose(b, { atol = 1e-3 }))
  end)

  it("needs one round with the inverse as M, and none from the solution or for zeros", function()
    local m, b = sparse.diags { 1, 2, 4 }, { 1, 1, 1 }
    for _, solve in ipairs { sparse.cg, sparse.bicgstab } do
      assert.equal(1, select(2, solve(m, b, { M = sparse.diags { 1, 0.5, 0.25 } })))
      assert.equal(0, select(2, solve(m, b, { x0 = { 1, 0.5, 0.25 } })))
      assert.equal(0, select(2, solve(m, b, { atol = 2 })))
      assert.same({ 0, 0, 0 }, solve(m, { 0, 0, 0 }, { x0 = b }):totable())
    end
  end)

  it("takes a right side whose squares are outside the type", function()
    for _, size in ipairs { 2 ^ 100, 2 ^ -100 } do
      assert.same({ size, 0 }, sparse.cg(sparse.eye(2), { size, 0 }):totable())
    end
  end)

  it("does not break down on a single 1 beside a triangular matrix", function()
    local m = sparse.diags({ -1, 2 }, { -1, 0 }, { 4, 4 })
    local x = sparse.bicgstab(m, { 16, 0, 0, 0 })
    assert.is_true(x:allclose({ 8, 4, 2, 1 }, { atol = 1e-3 }))
  end)

  it("has the exact solution's gradient, even if it took no round", function()
    local slopes = A.grad(function(b) return sparse.cg(sparse.diags { 2, 4 }, b):sum() end)
    assert.is_true(slopes(A.zeros(2)):allclose { 0.5, 0.25 })
  end)

  it("has derivatives of any order, by what its function uses", function()
    local function inverse(k)
      return (sparse.cg(function(x) return k * x end, 1))
    end
    assert.near(-6 / 2 ^ 4, A.grad(A.grad(A.grad(inverse)))(2):item(), 1e-5)
  end)

  it("raises for a problem that it cannot solve", function()
    local m, b = sparse.eye(2), { 1, 2 }
    raises("cg: the residual is not finite", sparse.cg, m * 0, b)
    raises("bicgstab: the residual is not finite", sparse.bicgstab, m, { 1, 0 / 0 })
    raises("m must be square, and b a vector of its size", sparse.cg, small(), b)
    raises("M must be a matrix or a function", sparse.cg, m, b, { M = 2 })
    raises("m must give an array of shape {2}", sparse.cg, function() end, b)
    raises("x0 needs the shape {2}", sparse.cg, m, b, { x0 = { 1 } })
    raises("must not be negative", sparse.cg, m, b, { maxiter = -1 })
  end)
end)

describe("the example pagerank", function()
  it("gives the ranks that solve its equations", function()
    local folder <close> = sources.folder()
    folder:write("links.csv", "from,to\n1,2\n1,3\n2,3\n3,1\n4,3\n3,5\n")
    local output = support.example("pagerank", folder.path .. "/links.csv")
    local follow = sparse.coo(
      { 0.5, 0.5, 1, 0.5, 1, 0.5 },
      { 2, 3, 3, 1, 3, 5 },
      { 1, 1, 2, 3, 4, 3 },
      { 5, 5 }
    )
    local ranks, count = sparse.bicgstab(sparse.eye(5) - 0.85 * follow, A.ones(5)), 0
    for page, share in output:gmatch "page (%d): ([%d.]+)%%" do
      assert.near(100 * ranks[tonumber(page)] / ranks:sum(), tonumber(share), 0.01)
      count = count + 1
    end
    assert.equal(5, count)
    assert.matches("^page 3", output)
  end)
end)
