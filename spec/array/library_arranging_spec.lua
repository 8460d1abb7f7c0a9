local library = require "spec.support.library"

describe("the library agrees with NumPy and SciPy", function()
  it("in rearranging", function() library.agrees "arranging" end)
  it("in element-wise functions and reductions", function() library.agrees "numeric" end)
  it("in products, diagonals and norms", function() library.agrees "matrices" end)
end)
