"""The twins of gradients.lua, for JAX. peers.py gives them their names."""
import jax
from jax.scipy.special import logsumexp


def descent(rate, loss):
    gradient = jax.grad(lambda values: loss(*values))
    return lambda *values: tuple(value - rate * slope for value, slope in zip(values, gradient(values)))


def network():
    x, y = noise((256, 784), 13), cast(noise((256, 10), 14) > 0.9, "float32")
    def loss(w1, b1, w2):
        z = xp.maximum(x @ w1 + b1, 0) @ w2
        return (logsumexp(z, -1).sum() - (y * z).sum()) / 256
    return [(noise((784, 256), 15) - 0.5) * 0.1, zeros(256), (noise((256, 10), 16) - 0.5) * 0.1], descent(0.01, loss)


def mixture():
    points = noise((262144 // shrink**2, 1, 8), 1)
    def loss(means, scales, weights):
        distances = xp.square((points - means) * xp.exp(scales)).sum(2)
        return logsumexp(weights) - logsumexp(weights + scales.sum(1) - distances / 2, -1).mean()
    return [noise((16, 8), 2), noise((16, 8), 3), noise((16,), 4)], descent(0.01, loss)


def heat():
    n = 512 // shrink
    seen = noise((n, n), 5)
    def spread(_, u):
        return u.at[1:-1, 1:-1].set(0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]))
    return [noise((n, n), 6)], descent(0.1, lambda u: xp.square(jax.lax.fori_loop(0, 200, spread, u) - seen).sum())


def curve():
    n = (1 << 22) // shrink**2
    times, seen = 4 * noise((n,), 7), noise((n,), 8)
    loss = lambda p: xp.square(p[0] * xp.exp(-p[1] * times) * xp.cos(p[2] * times) - seen).mean()
    return [1 + noise((3,), 9)], descent(0.1, loss)


PROGRAMS = (("network", 100, network), ("mixture", 20, mixture), ("heat", 2, heat), ("curve", 20, curve))
