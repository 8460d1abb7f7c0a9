"""The twins of others.lua. peers.py gives them their names."""


def reaction():
    n = 2048 // shrink
    def spread(a):
        return xp.roll(a, 1, 0) + xp.roll(a, -1, 0) + xp.roll(a, 1, 1) + xp.roll(a, -1, 1) - 4 * a
    def step(u, v):
        reacted = u * v * v
        return u + 0.16 * spread(u) - reacted + 0.035 * (1 - u), v + 0.08 * spread(v) + reacted - 0.1 * v
    return [1 - 0.5 * noise((n, n), 1), 0.25 * noise((n, n), 2)], step


def jacobi():
    c, lo, hi = slice(1, -1), slice(0, -2), slice(2, None)
    def step(u):
        sides = u[lo, c, c] + u[hi, c, c] + u[c, lo, c] + u[c, hi, c]
        new = (sides + u[c, c, lo] + u[c, c, hi]) / 6
        if peer == "jax":
            return (u.at[c, c, c].set(new),)
        u[c, c, c] = new
        return (u,)
    return [noise((256 // shrink,) * 3, 3)], step


def blocks():
    up, down = (noise((256, 1024), 4) - 0.5) * 0.1, (noise((1024, 256), 5) - 0.5) * 0.1
    def step(x):
        centred = x - x.mean(1, keepdims=True)
        h = (centred / xp.sqrt((centred * centred).mean(1, keepdims=True) + 1e-5)) @ up
        return (x + (0.5 * h * (1 + xp.tanh(0.79788456 * (h + 0.044715 * h * h * h)))) @ down,)
    return [noise((8192 // shrink // shrink, 256), 6)], step


def logistic():
    n = (1 << 19) // shrink // shrink
    x, y = noise((n, 64), 7) - 0.5, cast(noise((n,), 8) > 0.3, "float32")
    def step(w):
        p = 1 / (1 + xp.exp(-(x @ w)))
        return (w - ((p - y) @ x) * (0.5 / n),)
    return [noise((64,), 9)], step


def meanshift():
    def step(p):
        d = p[:, None] - p
        near = xp.exp(-50 * (d * d).sum(2, keepdims=True))
        return ((near * p).sum(1) / near.sum(1),)
    return [noise((8192 // shrink, 2), 10)], step


def pagerank():
    n = (1 << 20) // shrink // shrink
    links = (cast(noise((n, 16), 11) * 10000, "int64") * 7 + put(np.arange(1, n + 1))[:, None]) % n
    def step(rank):
        passed = 0.85 * rank[links].mean(1) + 0.15
        return (passed / passed.mean(),)
    return [noise((n,), 12)], step


def pendulums():
    n = (1 << 22) // shrink // shrink
    def step(angle, speed):
        speed = speed - 0.01 * (xp.sin(angle) + 0.1 * speed)
        return angle + 0.01 * speed, speed
    return [noise((n,), 13) + 0.5, zeros(n)], step


PROGRAMS = (("reaction", 50, reaction), ("jacobi", 20, jacobi), ("blocks", 20, blocks),
            ("logistic", 20, logistic), ("meanshift", 10, meanshift), ("pagerank", 20, pagerank),
            ("pendulums", 100, pendulums))
