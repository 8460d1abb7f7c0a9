local listed = require "spec.support.gradient_cases"

listed.each("special.erfinv special.ndtr special.ndtri", "$(x)")
listed.each("special.j0 special.j1 special.i0 special.i1", "$(x / 100)", "$(9 * x - 6)")
listed.exempt(
  "its second derivative is slow to build, so spec/science/special_spec.lua checks the first",
  "special.digamma special.gammainc special.gammaincc special.betainc"
)
