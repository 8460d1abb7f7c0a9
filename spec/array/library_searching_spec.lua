local library = require "spec.support.library"

describe("the library agrees with NumPy and SciPy", function()
  it("in searches and ranks", function() library.agrees "searching" end)
  it("in convolving and resampling", function() library.agrees "filtering" end)
end)
