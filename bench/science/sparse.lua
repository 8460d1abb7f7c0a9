-- Sparse matrices. The inputs are those of sparse.py.
local A = require "clcore.array"
local sparse = require "clcore.sparse"

local HUBS = 8

---A function that calls `make` only once.
local function once(make)
  local made
  return function()
    made = made or { make() }
    return table.unpack(made)
  end
end

---@return bench.ScienceRow[]
return function(inputs, on_gpu)
  local n = inputs.n
  local side, nodes = math.floor(math.sqrt(n // 4)), n // 8
  local line = once(function() return sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { side, side }) end)
  local function poisson()
    return sparse.kron(line(), sparse.eye(side)) + sparse.kron(sparse.eye(side), line())
  end
  local grid = once(poisson)

  -- An eighth of the links go to a few rows, and the others to any.
  local links = once(function()
    local rows, columns = (inputs.b * nodes):astype "int", (inputs.keys & 0x7FFFFFFF) % nodes
    local hubs = (inputs.b * HUBS):astype "int" * (nodes // HUBS)
    return A.eval(inputs.a, A.where(inputs.c:lt(0.125), hubs, rows) + 1, columns + 1)
  end)
  local function assemble()
    local values, rows, columns = links()
    return sparse.coo(values, rows, columns, { nodes, nodes })
  end
  local graph = once(assemble)

  local function first(count)
    return once(function() return inputs.c[{ { 1, count } }]:copy():eval() end)
  end
  local on_grid, on_graph, block = first(side * side), first(nodes), first(n)
  local target = on_gpu and 1.1 or 0.7
  return {
    {
      name = "spmv_grid",
      title = "A grid's sparse matrix times a vector",
      run = function() return grid():matmul(on_grid()) end,
      python = "sparse_grid @ c[:sparse_grid.shape[1]]",
      calls = 10,
      at_most = target,
    },
    {
      name = "spmv_graph",
      title = "A graph's, with a few huge rows",
      run = function() return graph():matmul(on_graph()) end,
      python = "sparse_graph @ c[:n // 8]",
      calls = 10,
      at_most = target,
    },
    {
      name = "spmm",
      title = "The graph's times a matrix of 8 columns",
      run = function() return graph():matmul(block():reshape { nodes, 8 }) end,
      python = "sparse_graph @ c.reshape(-1, 8)",
    },
    {
      name = "coo",
      title = "Making the graph's from its links",
      run = function() return assemble().data end,
      python = "scipy.sparse.coo_matrix(sparse_links, (n // 8, n // 8)).tocsr().data",
    },
    {
      name = "kron",
      title = "Making the grid's, by kron and +",
      run = function() return poisson().data end,
      python = "sparse_poisson().data",
    },
  }
end
