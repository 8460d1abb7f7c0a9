"""Cases of library.py for clcore.special."""

import itertools

import numpy as np
from scipy import special

from library_cases import Judged

EDGES = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 2.0, -3.0]
IN_LUA = """local function call(fn, a, b, c)
  local y = {}
  for i = 1, #a do y[i] = c and fn(a[i], b[i], c[i]) or b and fn(a[i], b[i]) or fn(a[i]) end
  return A.array(y, "double")
end"""


def errors_over(ulps, kind, got, wanted, scale):
    """Each result is judged by its own scale, so that the tails count."""
    info = np.finfo(kind)
    is_same = (got == wanted.astype(kind)) | np.isnan(got) & np.isnan(wanted)
    errors = np.abs(got - wanted) / (scale * float(info.eps) + float(info.tiny) * 1e3)
    return np.flatnonzero(~is_same & ~(errors <= ulps))


def betainc(a, b, x):
    """SciPy 1.10 does not converge near 1 if b is tiny, unless it is given the other tail."""
    is_upper = (b < 1) & (x > (a + 1) / (a + b + 2))
    return np.where(is_upper, 1 - special.betainc(b, a, 1 - x), special.betainc(a, b, x))


def comparison(d, kind, ulps, calls):
    """The calls are (name, scale, points), all with as many points. Floats go through one kernel.
    Doubles go through plain Lua, which runs the same code, and needs no build."""
    inputs, texts = {}, []
    for name, _, points in calls:
        own = {f"{name}_{place}": np.asarray(each, kind) for place, each in enumerate(points)}
        inputs.update(own)
        texts.append(f"call(special.{name}, {', '.join(own)})")

    def convert(results):
        assert results.dtype == kind, f"type {results.dtype}"
        for got, (name, scale, points) in zip(results, calls):
            wide = [np.asarray(each, kind).astype(float) for each in points]
            wanted = (betainc if name == "betainc" else getattr(special, name))(*wide)
            for i in errors_over(ulps, kind, got, wanted, scale(np.abs(wanted), *wide)):
                raise AssertionError(f"{name}{[x[i] for x in wide]} is {got[i]}, not {wanted[i]}")
        return [True]

    call = "local function call(fn, ...) return fn(...) end" if kind == np.float32 else IN_LUA
    lua = f"{call} return A.stack {{ {', '.join(texts)} }}"
    return d.case(lua, lambda **_: Judged(convert=convert, wanted=True), **inputs)


def kinds(d):
    return [np.float32] + [np.float64] * d.has_double


def own(size, *_):
    return size


def of_one_number(d):
    count = d.size // 150
    uniform = lambda low, high: d.rng.uniform(low, high, count)
    powers = lambda low, high: 10 ** uniform(low, high)
    for kind in kinds(d):
        info = np.finfo(kind)
        most, digits = np.log10(info.max) - 1, info.precision
        wave = lambda size, x: size + np.minimum(np.abs(x), np.abs(x) ** -0.5)
        # SciPy's own error grows where it rounds x / sqrt(2), or x - pi / 4.
        loss = float(kind == np.float64)
        calls = []
        for name, scale, *points in [
            ("ndtr", lambda y, x: y * (1 + loss * x * x / 8), uniform(-3, 3), uniform(-2, 1) * most**0.5),
            ("ndtri", own, uniform(0, 1), powers(-most, 0), 1 - powers(-digits, 0), [0.5]),
            ("erfinv", own, uniform(-1, 1), powers(-most, 0), powers(-digits, 0) - 1),
            ("digamma", lambda y, x: y + np.where(x < 0, 1 - loss * x * y * y, 0), uniform(-9, 20), powers(-most, most), uniform(1.46, 1.463)),
            ("j0", lambda y, x: wave(y, np.abs(x) + 1) * (1 + loss * np.abs(x)), uniform(-12, 12), powers(-9, 7)),
            ("j1", lambda y, x: wave(y, x) * (1 + loss * np.abs(x)), uniform(-12, 12), powers(-9, 7)),
            ("i0", own, uniform(-12, 12), powers(-9, 1), uniform(0, 2.3 * most), [91.5]),
            ("i1", own, uniform(-12, 12), powers(-9, 1), uniform(-2.3 * most, 0), [91.5]),
        ]:
            calls.append((name, scale, [np.resize(np.concatenate([EDGES, *points]), 3 * count + 10)]))
        yield comparison(d, kind, 16, calls)


def in_tail(size, *_):
    """A small tail is the exponential of a large number, whose last digit counts for more."""
    return size * (1 + np.abs(np.log(size + 1e-308)))


def incomplete(d):
    count = max(d.size // 100, 80)

    def one_of(*choices):
        return np.choose(d.rng.integers(len(choices), size=count), choices)

    def parameter(most):
        powers = [d.rng.uniform(*ends, count) for ends in ((-12, 0), (-1, 2), (1, most))]
        return one_of(*10 ** np.array(powers), d.rng.integers(1, 40, count))

    def around(a):
        near = np.abs(a + np.sqrt(a) * d.rng.uniform(-4, 4, count))
        return one_of(near, near, a * d.rng.uniform(0, 3, count), 10 ** d.rng.uniform(-3, 2, count))

    for kind in kinds(d):
        ulps = 32 if kind == np.float32 else 4096  # SciPy is no nearer
        edges = np.array(list(itertools.product([0, 2, np.inf, -1], repeat=2)) + [(np.nan, 1)])
        a = parameter(9)
        points = np.concatenate([edges[edges.sum(1) != -1], np.stack([a, around(a)], 1)]).T
        yield comparison(d, kind, ulps, [(name, in_tail, points) for name in ("gammainc", "gammaincc")])
        # SciPy 1.10 loses digits in proportion to the parameters, and in 1 less a tail.
        a, b = parameter(5), parameter(5)
        x = np.clip(one_of(around(a) / (a + b), 1 - around(b) / (a + b), d.rng.random(count)), 0, 1)
        edges = [(2, 3, -0.1), (2, 3, 1.1), (-1, 3, 0.5), (2, -1, 0.5), (2, 3, np.nan)]
        points = np.concatenate([edges, np.stack([a, b, x], 1)]).T
        share = 2.0**-52 / float(np.finfo(kind).eps)
        scale = lambda y, a, b, _: in_tail(y) + share * (a + b + 1) * (y + (b < 1))
        yield comparison(d, kind, ulps, [("betainc", scale, points)])


def special_functions(d):
    """One group, since each costs two starts of Python."""
    for part in of_one_number, incomplete:
        yield from part(d)


GROUPS = {"special_functions": special_functions}
