-- Integers beside floats, against Python's exact numbers; see spec/numpy/exact_cases.py.
local library = require "spec.support.library"

describe("agrees with exact arithmetic", function()
  it("on element-wise functions", function() library.agrees "mixed_arithmetic" end)
  it(
    "on searches, histograms and sums of products",
    function() library.agrees "mixed_searching" end
  )
end)
