"""More cases of library.py: integers beside floats, judged by Python's exact numbers.

The integers lie around 2^24, 2^53, 2^63 and the like, and the floats lie around the same integers, so
that rounding an operand first gives another answer.
"""

import bisect
import math
import operator
from fractions import Fraction

import numpy as np
from model import to_lua

WIDE = "int32 uint32 int64 int64 uint64"
CENTRES = [0, 2**24, 1700000000, 2**31, 2**32, 2**44, 2**53, 1700000000 * 10**9, 2**63, 2**64]
COUNT = 48


class Sample:
    """Operands near one centre. Each is an array, or for Lua's own values a list or a number."""

    def __init__(self, d, names=WIDE):
        self.d, self.type = d, np.dtype(d.type(names))
        info = np.iinfo(self.type)
        inside = [c * sign for c in CENTRES for sign in (1, -1) if info.min <= c * sign <= info.max + 1]
        self.centre = d.pick(*inside[2:] or inside)
        self.inputs = {}

    def near(self, low, high, count):
        spreads = [self.d.pick(3, 3, 200, 1 + abs(self.centre) // 2**22) for _ in range(count)]
        values = [self.centre + int(self.d.rng.integers(-s, s + 1)) for s in spreads]
        return [min(max(value, low), high) for value in values]

    def integers(self, count=COUNT, dtype=None, strays=True):
        info = np.iinfo(dtype or self.type)
        values = self.near(info.min, info.max, count)
        for i in range(0, count if strays else 0, 5):
            values[i] = self.d.pick(info.min, info.max, 0, 7, max(info.min, -5))
        return np.array(values, info.dtype)

    def lua_floats(self, count):
        return [n + self.d.pick(0.0, 0.5, 0.1, -0.25) for n in self.near(-(2**65), 2**65, count)]

    def other(self, count, kinds):
        kind = self.d.pick(*kinds.split())
        if kind == "floats":
            return np.array(self.lua_floats(count), self.d.type("float32 float32 float64"))
        if kind == "signs":
            return self.integers(count, "int64" if self.type == np.uint64 else "uint64")
        return self.lua_floats(count) if kind == "list" else self.lua_floats(1)[0]

    def lua(self, value):
        if not isinstance(value, np.ndarray):
            return to_lua(value)
        name = "abcdef"[len(self.inputs)]
        self.inputs[name] = value
        return name

    def case(self, lua, wanted, ulps=1):
        return self.d.case(lua, lambda **_: wanted, ulps, True, **self.inputs)


def plain(value):
    """Python's own numbers, which compare exactly."""
    return value.tolist() if isinstance(value, np.ndarray) else value


def each(function, *operands, dtype=float):
    columns = np.broadcast_arrays(*(np.array(plain(operand), object) for operand in operands))
    return np.array([function(*map(Fraction, row)) for row in zip(*columns)], dtype)


def rising(values):
    return np.sort(values) if isinstance(values, np.ndarray) else sorted(values)


def never_zero(values):
    if isinstance(values, np.ndarray):
        return np.where(values == 0, values.dtype.type(3), values)
    return [never_zero(value) for value in values] if isinstance(values, list) else values or 3.0


def pair(d, kinds="floats floats list number signs"):
    s = Sample(d)
    x, y = s.integers(), s.other(COUNT, kinds)
    return (s, x, y) if d.pick(True, False) else (s, y, x)


def truncated(x, y):
    return x - y * int(x / y)


def mixed_arithmetic(d):
    def stays_whole(x, y):
        return all(isinstance(v, np.ndarray) and v.dtype.kind == "u" for v in (x, y))

    for functions in (
        {"add": operator.add, "subtract": operator.sub, "fdim": lambda x, y: max(x - y, 0)},
        {"multiply": operator.mul, "divide": operator.truediv},
        {"floor_divide": operator.floordiv, "remainder": operator.mod, "fmod": truncated},
    ):
        s, x, y = pair(d)
        while stays_whole(x, y):
            s, x, y = pair(d)
        if "add" not in functions and d.pick(True, False):
            x, y = s.integers(), d.pick(0.1, -60.0, 1e-9, 86400.5, 7.0)
        if "multiply" in functions and abs(s.centre) >= 2**63:
            x, y = s.integers(), d.finite(COUNT, "float32")
        y = never_zero(y)
        a, b = s.lua(x), s.lua(y)
        calls = ", ".join(f"A.{name}({a}, {b})" for name in functions)
        yield s.case(f"A.eval({calls})", [each(f, x, y) for f in functions.values()])

    s, x, y = pair(d, "floats floats list signs")
    a, b, names = s.lua(x), s.lua(y), "lt le gt ge eq ne".split()
    calls = ", ".join(f"A.{name}({a}, {b})" for name in names)
    wanted = [each(getattr(operator, name), x, y, dtype=bool) for name in names]
    yield s.case(f"A.eval({calls})", wanted)

    s = Sample(d, "int32 int64")
    x, n = s.other(COUNT, "floats"), s.integers(1, strays=False).item()
    a, b = s.lua(x), s.lua(n)
    yield s.case(
        f"A.eval({a} - {b}, {a}:lt({b}), A.eq({b}, {a}))",
        [each(operator.sub, x, n), *(each(f, x, n, dtype=bool) for f in (operator.lt, operator.eq))],
    )

    s, x, y = pair(d)
    a, b = s.lua(x), s.lua(y)
    yield s.case(
        f"A.isclose({a}, {b}, {{ rtol = 0, atol = 2.3 }})",
        each(lambda x, y: abs(x - y) <= 2.3, x, y, dtype=bool),
    )

    # The sine of a sum of two doubles.
    def turned(x, quarters):
        high, low = float(x), float(x - int(float(x)))
        sine = [math.sin, math.cos, lambda t: -math.sin(t)]
        return sine[quarters](high) * math.cos(low) + sine[quarters + 1](high) * math.sin(low)

    s = Sample(d)
    x = s.integers()
    sines, cosines = (each(lambda x, q=q: turned(x, q), x) for q in (0, 1))
    yield s.case(
        "A.eval({0}:sin(), {0}:cos(), {0}:tan(), {0}:cospi(), (-1.0) ^ {0}, {0} ^ -1.0)"
        .format(s.lua(x)),
        [sines, cosines, sines / cosines, *[each(lambda x: 1 - 2 * (x % 2), x)] * 2,
         each(lambda x: 1 / x if x else math.inf, x)],
        5,
    )


def mixed_searching(d):
    for _ in range(2):
        s, x, y = pair(d, "floats list signs")
        x, side = rising(x), d.pick("left", "right")
        search = getattr(bisect, "bisect_" + side)
        a, b = s.lua(x), s.lua(y)
        yield s.case(
            f'A.searchsorted({a}, {b}, "{side}"), A.isin({b}, {a})',
            [np.array([search(plain(x), value) + 1 for value in plain(y)]),
             np.array([value in plain(x) for value in plain(y)])],
        )

    def counts(values, edges):
        found = [min(bisect.bisect_right(edges, v), len(edges) - 1) - 1
                 for v in values if edges[0] <= v <= edges[-1]]
        return np.bincount(np.array(found, int), minlength=len(edges) - 1)

    s, x, y = pair(d, "floats list signs")
    x, y = (y, x) if isinstance(x, list) else (x, y)
    edges = rising(y[:9])
    yield s.case(f"({s.lua(x)}:histogram({s.lua(edges)}))", counts(plain(x), plain(edges)))

    s, bins = Sample(d), d.pick(1, 4, 8)
    x = s.integers(strays=False)
    low, high = min(plain(x)), max(plain(x))
    edges = [low + Fraction(i * (high - low), bins) for i in range(bins + 1)]
    yield s.case(f"({s.lua(x)}:histogram({bins}))", counts(plain(x), edges))

    s, x, y = pair(d, "floats list signs")
    points = rising(y[:9])
    heights = np.cumsum(d.rng.integers(1, 9, 9)).tolist()

    def line(value):
        xp = [Fraction(point) for point in plain(points)]
        i = bisect.bisect_right(xp, value)
        if i in (0, len(xp)):
            return heights[max(i - 1, 0)]
        return heights[i - 1] + (value - xp[i - 1]) / (xp[i] - xp[i - 1]) * (heights[i] - heights[i - 1])

    yield s.case(f"A.interp({s.lua(x)}, {s.lua(points)}, {to_lua(heights)})", each(line, x), 4)

    s = Sample(d)
    x, first = s.integers(), s.other(1, "floats list number")
    joined = np.ravel(np.array(plain(first), object)).tolist() + plain(x)
    yield s.case(f"{s.lua(x)}:diff {{ prepend = {s.lua(first)} }}",
                 each(operator.sub, joined[1:], joined[:-1]))

    s = Sample(d, "int32 int64")
    x, weights = s.integers(strays=False), [1.0, -2.0, 1.0]
    seconds = each(lambda x, y, z: x - 2 * y + z, x[:-2], x[1:-1], x[2:])
    a = s.lua(x)
    yield s.case(
        f'{a}:convolve({to_lua(weights)}, "valid"), {a}:reshape({{ -1, 3 }}):matmul {to_lua(weights)}',
        [seconds, seconds[::3]],
    )

    s = Sample(d, "int32 int64")
    x = s.integers(strays=False)
    rows = np.stack([x, ~s.integers(strays=False)], 1)
    yield s.case(f"{s.lua(rows)}:median(2)", each(lambda x, y: (x + y) / 2, *rows.T))


GROUPS = {group.__name__: group for group in (mixed_arithmetic, mixed_searching)}
