local listed = require "spec.support.gradient_cases"
local each, exempt = listed.each, listed.exempt

exempt("it takes no array of floats", "sparse.eye sparse.load")
exempt("it raises, since the bits leave the arrays", "sparse.save")

-- With a repeat and an empty row. The methods and the operators of a matrix are listed here too.
local MATRIX = "$(x:flatten(), { 3, 1, 3, 4, 1, 3 }, { 2, 3, 1, 1, 1, 2 }, { 4, 3 })"
for _, text in ipairs {
  "M:todense()",
  "M:matmul(v), M:matmul(m), M:matmul(c.T)",
  "M.T:matmul(M):todense()",
  "M:sum(), M:sum(1), M:sum(2), M:diagonal(-2), M:multiply(v).data",
  "(v[1] * M - M / w[2] + A.sparse.eye(4, 3)):todense()",
} do
  each("sparse.coo", (text:gsub("M", MATRIX)))
end
each("sparse.csr", "$(c[1], { 3, 1, 2 }, { 1, 3, 4 }):matmul(d.T)")
each("sparse.from_dense", "$(x):matmul(v)")
each("sparse.diags", "$({ v, w[1] }, { 0, -1 }):todense()")
each("sparse.kron", "$(A.sparse.from_dense(x), y):todense()")

local EXACT = "{ rtol = 1e-13 }"
each(
  "sparse.cg",
  ("($(A.sparse.from_dense(m + m.T), v, %s))"):format(EXACT),
  ("($(function(u) return u * (1 + x) + u:sum() end, y, %s))"):format(EXACT)
)
each(
  "sparse.bicgstab",
  ("($(A.sparse.from_dense(m), v, %s))"):format(EXACT),
  ("($(k, c[1], %s))"):format(EXACT)
)
