require("spec.support.gradient_cases").exempt(
  "it raises, since it takes gradients itself and its steps say nothing of the solution's slope",
  "optimize.minimize optimize.least_squares"
)
