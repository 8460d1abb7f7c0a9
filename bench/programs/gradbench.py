"""The twins of gradbench.lua, for JAX. peers.py gives them their names."""
import jax

jax.config.update("jax_enable_x64", True)
doubles = lambda shape, seed: cast(noise(shape, seed), "float64")


def gradient_of(objective, x):
    return [xp.zeros_like(x), x], lambda _, at: (jax.grad(objective)(at), at)


def logsumexp(z):
    most = top(z, -1)
    return xp.log(xp.exp(z - most).sum(-1, keepdims=True)) + most


def llsq():
    t, powers = xp.linspace(-1, 1, 65536 // shrink), xp.arange(128.0)
    return gradient_of(lambda x: xp.square(xp.sign(t) - (t[:, None] ** powers * x).sum(1)).sum() / 2, doubles((128,), 1))


def lse():
    return gradient_of(lambda x: logsumexp(x)[0], doubles((1280000 // shrink,), 2))


def gmm():
    n, d, k, gamma, m = 10000 // shrink, 20, 25, 1, 1
    points = doubles((n, d), 3)
    def objective(rows):
        weights, means, given = rows[:, 0], rows[:, 1:d + 1], rows[:, d + 1:].reshape(k, d, d)
        logs = xp.diagonal(given, 0, 1, 2)
        factors = xp.tril(given, -1) + xp.exp(logs)[:, None] * xp.eye(d)
        distances = xp.square((points - means[:, None]) @ factors.mT).sum(2)
        likelihood = logsumexp(weights + logs.sum(1) - distances.T / 2).sum() - n * logsumexp(weights).sum()
        return likelihood + m * logs.sum() - gamma**2 / 2 * xp.square(factors).sum()
    return gradient_of(objective, doubles((k, 1 + d + d * d), 4) / 4)


def ode():
    steps = 100
    h = 2 / steps
    def objective(x):
        slope = lambda y: x * xp.concatenate([xp.ones(1), y[:-1]])
        def step(_, y):
            k1 = slope(y)
            k2 = slope(y + h / 2 * k1)
            k3 = slope(y + h / 2 * k2)
            return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(y + h * k3))
        return jax.lax.fori_loop(0, steps, step, xp.zeros_like(x)).sum()
    return gradient_of(objective, 1 + doubles((100000 // shrink**2,), 5))


def det():
    side = 6
    def by_minors(a, row, columns):
        if row == side - 1:
            return a[row, columns[0]]
        return sum((-1) ** i * a[row, column] * by_minors(a, row + 1, columns[:i] + columns[i + 1:])
                   for i, column in enumerate(columns))
    return gradient_of(lambda a: by_minors(a, 0, list(range(side))), xp.square(doubles((side, side), 6)))


PROGRAMS = (("llsq", 10, llsq), ("lse", 20, lse), ("gmm", 10, gmm), ("ode", 2, ode), ("det", 2, det))
