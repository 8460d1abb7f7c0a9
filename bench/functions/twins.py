"""The programs of this folder in Numba, for numba.lua.

A line "NAME REAL SIZE" compiles and runs a program, and is answered by the mean magnitude of its first
result. A line "run" runs it again, and is answered by the seconds.

Numba widens a float32 that meets a Python number, so constants are given their type.
"""

import math
import os
import sys
import time

# Threads that spin after a run would take the cores from whoever is timed next.
os.environ["OMP_WAIT_POLICY"] = "passive"

import numpy as np
from numba import njit, prange

f32 = np.float32
parallel = njit(parallel=True, error_model="numpy", cache=True)
helper = njit(error_model="numpy", cache=True)


@parallel
def collatz(out, starts):
    for i in prange(len(starts)):
        n, steps = starts[i], 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        out[i] = steps


@parallel
def mandelbrot(out, xs, ys, limit):
    zero, four = xs.dtype.type(0), xs.dtype.type(4)
    for i in prange(len(ys)):
        for j in range(len(xs)):
            x, y, count = zero, zero, 0
            while count < limit and x * x + y * y <= four:
                x, y = x * x - y * y + xs[j], (x + x) * y + ys[i]
                count += 1
            out[i, j] = count


SCENE = [[0, -51, 5, 50, 0.7, 0.7, 0.7, 0.2], [0, 0, 5, 1, 1, 0.2, 0.2, 0.5],
         [-2, -0.2, 4.5, 0.8, 0.2, 1, 0.2, 0.3], [2, -0.2, 4.5, 0.8, 0.2, 0.2, 1, 0.3],
         [-0.8, -0.7, 3, 0.3, 1, 1, 0.2, 0], [0.8, -0.7, 3, 0.3, 0.2, 1, 1, 0],
         [-2, 1.5, 8, 2, 0.9, 0.9, 0.9, 0.8], [2.5, 1, 8, 1.5, 1, 0.2, 1, 0.4]]
LIGHT, SKY = (f32(-0.48), f32(0.8), f32(-0.36)), (f32(0.4), f32(0.6), f32(0.9))
ZERO, HALF, ONE, FAR = f32(0), f32(0.5), f32(1), f32(np.inf)


@helper
def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def moved(a, b, k):
    return a[0] + b[0] * k, a[1] + b[1] * k, a[2] + b[2] * k


@helper
def unit(a):
    k = ONE / math.sqrt(dot(a, a))
    return a[0] * k, a[1] * k, a[2] * k


@helper
def distance(centre, radius, origin, direction):
    offset = moved(centre, origin, -ONE)
    along = dot(offset, direction)
    square = along * along - dot(offset, offset) + radius * radius
    if square < ZERO:
        return FAR
    t = along - math.sqrt(square)
    return t if t > f32(0.01) else FAR


@helper
def trace(s, direction, bounces):
    origin, colour, weight = (ZERO, ZERO, ZERO), (ZERO, ZERO, ZERO), ONE
    for _ in range(bounces):
        hit, least = -1, FAR
        for k in range(len(s)):
            t = distance((s[k, 0], s[k, 1], s[k, 2]), s[k, 3], origin, direction)
            if t < least:
                hit, least = k, t
        if hit < 0:
            return moved(colour, SKY, weight)
        origin = moved(origin, direction, least)
        normal = unit(moved(origin, (s[hit, 0], s[hit, 1], s[hit, 2]), -ONE))
        lit = max(dot(normal, LIGHT), ZERO)
        for k in range(len(s)):
            if distance((s[k, 0], s[k, 1], s[k, 2]), s[k, 3], origin, LIGHT) < FAR:
                lit = ZERO
                break
        share = weight * (ONE - s[hit, 7]) * (f32(0.1) + f32(0.9) * lit)
        colour = moved(colour, (s[hit, 4], s[hit, 5], s[hit, 6]), share)
        weight *= s[hit, 7]
        if weight == ZERO:
            break
        direction = moved(direction, normal, f32(-2) * dot(direction, normal))
    return colour


@parallel
def raytrace(red, green, blue, scene, bounces):
    n = len(red)
    for i in prange(n):
        for j in range(n):
            x, y = (f32(j) + HALF) / f32(n) - HALF, HALF - (f32(i) + HALF) / f32(n)
            red[i, j], green[i, j], blue[i, j] = trace(scene, unit((x, y, f32(0.8))), bounces)


@helper
def fade(t):
    return t * t * t * (t * (t * f32(6) - f32(15)) + f32(10))


@helper
def lerp(t, a, b):
    return a + t * (b - a)


@helper
def grad(code, x, y, z):
    h = code & 15
    u, v = x if h < 8 else y, y if h < 4 else x if h == 12 or h == 14 else z
    return (-u if h & 1 else u) + (-v if h & 2 else v)


@helper
def noise_at(p, x, y, z):
    fx, fy, fz = np.floor(x), np.floor(y), np.floor(z)
    X, Y, Z = int(fx) & 255, int(fy) & 255, int(fz) & 255
    x, y, z = x - fx, y - fy, z - fz
    u, v, w, x1, y1, z1 = fade(x), fade(y), fade(z), x - ONE, y - ONE, z - ONE
    a, b = p[X] + Y, p[X + 1] + Y
    aa, ab, ba, bb = p[a] + Z, p[a + 1] + Z, p[b] + Z, p[b + 1] + Z
    near = lerp(v, lerp(u, grad(p[aa], x, y, z), grad(p[ba], x1, y, z)),
                lerp(u, grad(p[ab], x, y1, z), grad(p[bb], x1, y1, z)))
    far = lerp(v, lerp(u, grad(p[aa + 1], x, y, z1), grad(p[ba + 1], x1, y, z1)),
               lerp(u, grad(p[ab + 1], x, y1, z1), grad(p[bb + 1], x1, y1, z1)))
    return lerp(w, near, far)


@parallel
def perlin(out, p, octaves):
    for i in prange(len(out)):
        for j in range(len(out)):
            x, y, total, frequency, amplitude = f32(j + 1), f32(i + 1), ZERO, f32(0.02), ONE
            for _ in range(octaves):
                z = (x + y) * frequency * f32(0.25)
                total += amplitude * noise_at(p, x * frequency, y * frequency, z)
                frequency, amplitude = frequency + frequency, amplitude * HALF
            out[i, j] = total


@parallel
def forces(ax, ay, az, bodies, softening):
    zero = bodies.dtype.type(0)
    for i in prange(len(bodies)):
        x, y, z, fx, fy, fz = bodies[i, 0], bodies[i, 1], bodies[i, 2], zero, zero, zero
        for j in range(len(bodies)):
            dx, dy, dz = bodies[j, 0] - x, bodies[j, 1] - y, bodies[j, 2] - z
            square = dx * dx + dy * dy + dz * dz + softening
            pull = bodies[j, 3] / (square * math.sqrt(square))
            fx, fy, fz = fx + pull * dx, fy + pull * dy, fz + pull * dz
        ax[i], ay[i], az[i] = fx, fy, fz


@parallel
def stencil(out, u, rate):
    n = len(u)
    for j in range(n):
        out[0, j], out[n - 1, j] = u[0, j], u[n - 1, j]
    for i in prange(1, n - 1):
        out[i, 0], out[i, n - 1] = u[i, 0], u[i, n - 1]
        for j in range(1, n - 1):
            around = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
            out[i, j] = u[i, j] + rate * (around - f32(4) * u[i, j])


@parallel
def median(out, picture):
    n = len(picture)
    for row in prange(n):
        i, w = np.int64(row), np.empty(9, f32)
        for j in range(n):
            for k in range(9):
                w[k] = picture[max(0, min(i + k // 3 - 1, n - 1)), max(0, min(j + k % 3 - 1, n - 1))]
            for a in range(5):
                for b in range(a + 1, 9):
                    w[a], w[b] = min(w[a], w[b]), max(w[a], w[b])
            out[i, j] = w[4]


@helper
def solve_column(x, lower, diagonal, upper, rhs, j, c, d):
    levels = len(x)
    c[0], d[0] = upper[0, j] / diagonal[0, j], rhs[0, j] / diagonal[0, j]
    for k in range(1, levels):
        pivot = diagonal[k, j] - lower[k, j] * c[k - 1]
        c[k], d[k] = upper[k, j] / pivot, (rhs[k, j] - lower[k, j] * d[k - 1]) / pivot
    last = x[levels - 1, j] = d[levels - 1]
    for k in range(levels - 2, -1, -1):
        last = x[k, j] = d[k] - c[k] * last


@parallel
def tridiagonal(x, lower, diagonal, upper, rhs):
    levels, n = x.shape
    for block in prange((n + 127) // 128):
        c, d = np.empty(levels, f32), np.empty(levels, f32)
        for j in range(block * 128, min(block * 128 + 128, n)):
            solve_column(x, lower, diagonal, upper, rhs, j, c, d)


@helper
def payoff(out, steps, spot, strike, drift, shock):
    real, price = out.dtype.type, spot
    total = real(0)
    for _ in range(steps):
        radius = math.sqrt(real(-2) * math.log(real(1 - np.random.random())))
        price *= math.exp(drift + shock * radius * math.cos(real(2 * math.pi * np.random.random())))
        total += price
    return max(total / real(steps) - strike, real(0))


@parallel
def montecarlo(out, steps, spot, strike, drift, shock):
    for i in prange(len(out)):
        out[i] = payoff(out, steps, spot, strike, drift, shock)


@parallel
def transpose(out, m):
    for tile in prange(len(m) // 16):
        for left in range(0, len(m), 16):
            for j in range(left, left + 16):
                for i in range(tile * 16, tile * 16 + 16):
                    out[j, i] = m[i, j]


def arguments(name, real, n):
    """Those of a program, with its results first."""
    def noise(shape, seed):
        values = (np.arange(math.prod(shape)) * 7919 + seed * 104729) % 10007
        return (values.astype(real) / real(10007)).reshape(shape)

    def zeros(*shape):
        return np.zeros(shape, real)

    line, index = np.arange(n, dtype=real) * real(3 / n), np.arange(512, dtype=np.int32)
    return {
        "collatz": lambda: (np.zeros(n, np.int32), np.arange(1, n + 1)),
        "mandelbrot": lambda: (np.zeros((n, n), np.int32), line - real(2), line - real(1.5), 256),
        "raytrace": lambda: (zeros(n, n), zeros(n, n), zeros(n, n), np.array(SCENE, f32), 4),
        "perlin": lambda: (zeros(n, n), (index * (2 * index + 1) * 31 + 17) % 256, 4),
        "forces": lambda: (zeros(n), zeros(n), zeros(n), noise((n, 4), 1), real(0.01)),
        "stencil": lambda: (zeros(n, n), noise((n, n), 2), real(0.2)),
        "median": lambda: (zeros(n, n), noise((n, n), 3)),
        "tridiagonal": lambda: (zeros(64, n), noise((64, n), 4), noise((64, n), 7) + real(3),
                                noise((64, n), 5), noise((64, n), 6)),
        "montecarlo": lambda: (zeros(n), 64, *map(real, (100, 95, 0.03 / 64, 0.2 / 8))),
        "transpose": lambda: (zeros(n, n), noise((n, n), 8)),
    }[name]()


def main():
    print("ready", flush=True)
    for request in sys.stdin:
        name, *words = request.split()
        if name != "run":
            program = globals()[name]
            given = arguments(name, f32 if words[0] == "float" else np.float64, int(words[1]))
        start = time.perf_counter()
        program(*given)
        seconds = time.perf_counter() - start
        print(seconds if name == "run" else np.abs(given[0]).mean(dtype=np.float64), flush=True)


if __name__ == "__main__":
    main()
