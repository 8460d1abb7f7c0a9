"""The peers' ways for solvers.lua. Each input is a function that runs one."""

import math

import numpy as np
import scipy.integrate
import scipy.optimize


def side_of(known):
    return math.isqrt(known["n"] // 8)


def first(known, name):
    return known[name][: side_of(known) ** 2]


def linear(known):
    sparse, side, b = known["scipy"].sparse, side_of(known), first(known, "a")
    bands = [known["xp"].full(side - abs(k), -8 if k else 16.5, "float32") for k in (-1, 0, 1)]
    line, eye = sparse.diags(bands, (-1, 0, 1), format="csr"), sparse.eye(side, dtype="float32")
    grid = sparse.kron(line, eye, "csr") + sparse.kron(eye, line, "csr")
    return lambda method: getattr(sparse.linalg, method)(grid, b, atol=0)[0]


def logistic(known):
    y0, rates = first(known, "a"), first(known, "b")

    def slopes(t, y):
        return rates * y * (1 - y)

    return lambda: scipy.integrate.solve_ivp(slopes, (0, 10), y0, t_eval=[10]).y


def decay(known):
    t = 4 * first(known, "a").astype(float)
    y = 2.5 * np.exp(-1.3 * t) + 0.1 * first(known, "b")

    def residuals(p):
        return p[0] * np.exp(-p[1] * t) + p[2] - y

    return lambda: scipy.optimize.least_squares(residuals, [1, 1, 0], method="lm").x


def logarithms(known):
    goal = 1 + first(known, "a")

    def loss(x):
        powers = np.exp(x)
        misses = powers - goal
        return misses @ misses, 2 * misses * powers

    return lambda: scipy.optimize.minimize(loss, 0 * goal, method="L-BFGS-B", jac=True).x


MAKERS = {
    "solver_linear": linear,
    "solver_logistic": logistic,
    "solver_decay": decay,
    "solver_logarithms": logarithms,
}
