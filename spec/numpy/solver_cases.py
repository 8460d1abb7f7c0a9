"""Minimisers and differential equations, for library.py."""

import numpy as np
import scipy.integrate
import scipy.optimize

from library_cases import COMPLEX, FLOATS


def ulps(error, kind):
    return error / np.finfo(kind).eps


def fits(draw):
    tight = dict(ftol=1e-15, xtol=1e-15, gtol=1e-15)
    for _ in range(3):
        kind = draw.type(FLOATS)
        t, unit = np.linspace(0, 4, 40), draw.pick(1e-4, 1, 1e5)
        truth = draw.rng.uniform(0.5, 2, 3)
        y = truth[0] * np.exp(-truth[1] * t) + truth[2] + draw.rng.normal(0, 0.02, 40)

        def fit(t, y, x0):
            def residuals(p):
                return p[0] * np.exp(-p[1] * t) + p[2] - y

            found = scipy.optimize.least_squares(residuals, x0, "3-point", **tight)
            return found.x, found.jac, True

        yield draw.case(
            "local x, report = optimize.least_squares(function(p) "
            f"return {unit} * (p[1] * (-p[2] * t):exp() + p[3] - y) end, x0) "
            f"return x, report.jac / {unit}, report.success",
            fit,
            ulps=ulps(1e-3 if kind == "float32" else 1e-5, kind),
            t=t.astype(kind),
            y=y.astype(kind),
            x0=np.ones(3, kind),
        )

        def regression(a, x0):
            def loss(w):
                return np.logaddexp(0, a @ w).sum() + w @ w

            return scipy.optimize.minimize(loss, x0, jac="3-point", tol=1e-9).x, True

        yield draw.case(
            "local x, report = optimize.minimize(function(w) "
            "return a:matmul(w):logaddexp(0):sum() + w:dot(w) end, x0) "
            "return x, report.success",
            regression,
            ulps=ulps(1e-3, kind),
            scale=1,
            a=draw.finite((50, 8), kind),
            x0=draw.finite(8, kind),
        )


def initial_values(draw):
    """In doubles the steps are SciPy's own, so the results agree far within the tolerances."""
    for _ in range(6):
        kind = draw.type(f"{FLOATS} float64 {COMPLEX}")
        is_double = np.finfo(kind).bits == 64
        span, rtol = draw.pick((0, 3), (1, -1)), draw.pick(1e-3, 1e-6) if is_double else 1e-6
        times = np.linspace(*span, draw.pick(2, 5, 33)).astype(np.finfo(kind).dtype)
        asked = draw.pick("t_eval = times", "") if is_double else "t_eval = times"

        def solve(m, y0, times):
            def slope(t, y):
                return m @ y / (1 + np.abs(y) ** 2) + np.cos(3 * t)

            found = scipy.integrate.solve_ivp(
                slope, span, y0, t_eval=times if asked else None, rtol=rtol
            )
            return found.t, found.y.T

        yield draw.case(
            "return integrate.solve_ivp(function(t, y) "
            "return m:matmul(y) / (1 + y:abs():square()) + math.cos(3 * t) end, "
            f"{{ {span[0]}, {span[1]} }}, y0, {{ rtol = {rtol}, {asked} }})",
            solve,
            ulps=ulps(1e-7 if is_double else 3e-4, kind),
            m=draw.finite((3, 3), kind) / 4,
            y0=draw.finite(3, kind),
            times=times,
        )


GROUPS = {"fits": fits, "initial_values": initial_values}
