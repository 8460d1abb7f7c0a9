-- The lengths of the steps count as constants, so these fix them.
local STEPS = "first_step = 0.5, max_step = 0.5, rtol = 1"

require("spec.support.gradient_cases").each(
  "integrate.solve_ivp",
  ("$(function(t, u) return (w * u + t):sin() end, { 0, 1 }, v, { %s })"):format(STEPS),
  ("$(function(_, u) return { u[2], -w[1] * u[1] } end, { 0, 1 }, x[{ {}, 1 }], %s)"):format(
    ("{ t_eval = v:sort(), %s }"):format(STEPS)
  )
)
