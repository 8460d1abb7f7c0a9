"""Random graphs in which values are shared, shifted, joined and reduced, and loops over them.

All values are small whole numbers, or for floats quarters, so every order of summing gives the same.
Each graph is computed twice: as it is written, and with every value evaluated at once.
"""

import numpy as np
from model import NAMES, Value, to_lua

BOUND = 9


class Graph:
    """Steps that make new values of earlier ones: Lua source, and the same as a function."""

    def __init__(self, case, dtype, values):
        self.case, self.dtype, self.values, self.steps = case, dtype, list(values), []

    def add(self, lua, function, *inputs):
        """`lua` has a %s for each input. Returns the new value's place."""
        self.values.append(np.asarray(function(*(self.values[i] for i in inputs)), self.dtype))
        self.steps.append((lua % tuple(f"v[{i + 1}]" for i in inputs), function, inputs))
        return len(self.values) - 1

    def add_bounded(self, lua, function, *inputs):
        bounded = f'({lua}):clip(-{BOUND}, {BOUND}):astype "{NAMES[self.dtype]}"'
        return self.add(bounded, lambda *given: np.clip(function(*given), -BOUND, BOUND), *inputs)

    def add_product(self, lua, function, *inputs):
        """A product of quarters is cut back to quarters."""
        if self.dtype.kind != "f":
            return self.add_bounded(lua, function, *inputs)
        return self.add_bounded(f"(({lua}) * 4):floor() / 4",
                                lambda *given: np.floor(function(*given) * 4) / 4, *inputs)

    def pick(self, fits=lambda data: True):
        places = [i for i, data in enumerate(self.values) if fits(data)]
        return self.case.pick(places[-3:] if self.case.chance(0.7) else places)

    def broadcasts(self, shape):
        def fits(data):
            try:
                return np.prod(np.broadcast_shapes(data.shape, shape)) <= self.case.most
            except ValueError:
                return False

        return fits

    def combine(self, a):
        b = self.pick(self.broadcasts(self.values[a].shape))
        number = self.case.between(-2, 2)
        lua, function = self.case.pick([
            ("%s + %s", np.add), ("%s - %s", np.subtract), ("%s * %s", np.multiply),
            (f"%s * {to_lua(number)} - %s", lambda x, y: x * number - y),
            ("A.where(%s:gt(0), %s, 1)", lambda x, y: np.where(x > 0, y, 1))])
        return (self.add_product if function is np.multiply else self.add_bounded)(lua, function, a, b)

    def map(self, a):
        b, number = self.pick(self.broadcasts(self.values[a].shape)), self.case.between(-9, 9)
        return self.add_bounded(f'A.map("x < y ? x + {number} : y - x", {{ x = %s, y = %s }})',
                                lambda x, y: np.where(x < y, x + number, y - x), a, b)

    def nothing(self, a):
        """None of the elements along an axis, by a range or by a mask."""
        axis = self.case.random.randrange(self.values[a].ndim)
        if axis == 0 and self.case.chance(0.4):
            key = to_lua([[]] + [1] * (self.values[a].ndim - 1))
            if all(self.values[a].shape[1:]):
                return self.add(f"%s[%s[{key}]:gt({BOUND})]", lambda x, _: x[:0], a, a)
        key = to_lua([[]] * axis + [[2, 1]])
        return self.add(f"%s[{key}]", lambda x: x[(slice(None),) * axis + (slice(0),)], a)

    def beside_nothing(self, a):
        """An empty array, with a value that is not empty under it."""
        none, shape = self.nothing(a), self.values[a].shape
        axes = [i for i, n in enumerate(self.values[none].shape) if n != shape[i]]
        total = self.total(a, axes[0]) if axes else a
        return self.add_bounded("%s - %s", np.subtract, none, total)

    def total(self, a, axis):
        return self.add_bounded(f"%s:sum({axis + 1}, {{ keepdims = true }})",
                                lambda x: x.sum(axis, keepdims=True), a)

    def roll(self, a):
        axis, shift = self.case.axis(self.values[a].ndim), self.case.pick([1, -1, 2, 5, -17])
        return self.add(f"%s:roll({shift}, {axis[1]})", lambda x: np.roll(x, shift, axis[0]), a)

    def box(self, shape, steps=(1,)):
        slices, words = [], []
        for length in shape:
            low, high = (self.case.between(0, min(2, max(length - 1, 0) // 2)) for _ in range(2))
            step = self.case.pick(steps)
            if not length:
                slices.append(slice(None))
                words.append("{}")
                continue
            ends = (low + 1, length - high)[:: 1 if step > 0 else -1]
            slices.append(slice(low, length - high, step) if step > 0
                          else slice(length - high - 1, low - 1 if low else None, step))
            words.append(to_lua([*ends, step]))
        return tuple(slices), "{ " + ", ".join(words) + " }"

    def slice(self, a):
        slices, key = self.box(self.values[a].shape, (1, 1, 1, -1, 2))
        return self.add(f"%s[{key}]", lambda x: x[slices], a)

    def patch(self, a):
        (slices, key), source = self.box(self.values[a].shape), self.pick(lambda x: x.shape == self.values[a].shape)
        if self.case.chance(0.4):
            slices, key = (slice(0, 1),), "{ { 1, 1 } }"
        constant = self.case.chance(0.3)

        def patched(x, y):
            x = x.copy()
            x[slices] = 3 if constant else -y[slices]
            return x

        return self.add(f"patched(%s, {key}, {'3, ' if constant else '-'}%s[{key}])", patched, a, source)

    def rearrange(self, a):
        data = self.values[a]
        axes = self.case.random.sample(range(data.ndim), data.ndim)
        if self.case.chance(0.5):
            return self.add(f"%s:transpose {to_lua([axis + 1 for axis in axes])}", lambda x: x.transpose(axes), a)
        shape = [data.shape[axis] for axis in axes]
        if data.ndim < 4 and self.case.chance(0.5):
            shape.insert(self.case.between(0, data.ndim), 1)
        return self.add(f"%s:reshape {to_lua(shape)}", lambda x: x.reshape(shape), a)

    def join(self, a):
        data, count = self.values[a], self.case.pick([2, 2, 3, 6])
        if data.size * count > self.case.most:
            return a
        parts = [a] + [self.pick(lambda x: x.shape == data.shape) for _ in range(count - 1)]
        name = "stack" if data.ndim < 4 and self.case.chance(0.5) else "concatenate"
        axis = self.case.axis(data.ndim + (name == "stack"))
        return self.add(f"A.{name}({{ {', '.join(['%s'] * count)} }}, {axis[1]})",
                        lambda *given: getattr(np, name)(given, axis[0]), *parts)

    def reduce(self, a):
        name, axis = self.case.pick(["sum", "sum", "max", "min", "argmax"]), self.case.axis(self.values[a].ndim)
        if not self.values[a].size:
            name = "sum"
        if self.case.chance(0.15) and name != "argmax":
            axis = None, "nil"
        return self.add_bounded(f"%s:{name}({axis[1]}, {{ keepdims = true }})",
                                lambda x: getattr(x, name)(axis[0], keepdims=True) + (name == "argmax"), a)

    def gather(self, a):
        length = len(self.values[a])
        if not length:
            return a
        rows = [self.case.between(1, length) for _ in range(min(length, 40))]
        return self.add(f"%s[A.array {to_lua(rows)}]", lambda x: x[np.array(rows) - 1], a)

    def primitive(self, a):
        data, axis = self.values[a], self.case.axis(self.values[a].ndim)
        if data.ndim > 1 and data.shape[-2] <= 2 * data.shape[-1] and data.shape[-2] < 300 and self.case.chance(0.6):
            swap = [*range(1, data.ndim - 1), data.ndim, data.ndim - 1]
            return self.add_product(f"%s:matmul(%s:transpose {to_lua(swap)})", lambda x, y: x @ y.swapaxes(-1, -2),
                                    a, self.pick(lambda x: x.shape == data.shape))
        name = self.case.pick(["cumsum", "sort"])
        return self.add_bounded(f"%s:{name}({axis[1]})", lambda x: getattr(np, name)(x, axis[0]), a)

    def grow(self, count, kinds):
        for _ in range(count):
            self.case.pick(kinds)(self.pick())

    def kinds(self):
        return [self.combine] * 5 + [self.map, self.roll, self.slice, self.patch, self.rearrange, self.join,
                                     self.reduce, self.reduce, self.gather, self.primitive]

    def lua(self):
        first = len(self.values) - len(self.steps) + 1
        return [f"v[{first + i}] = made({step[0]})" for i, step in enumerate(self.steps)]

    def run(self, values):
        values = list(values)
        for _, function, inputs in self.steps:
            values.append(np.asarray(function(*(values[i] for i in inputs)), self.dtype))
        return values


def start(case, count):
    dtype = case.pick([dtype for dtype in case.dtypes if dtype.name in ("float32", "int32", "float64")])
    shape = case.shape(1, 3, empty=False)
    parts = 4 if dtype.kind == "f" else 1
    inputs = [case.load((case.numpy.randint(-BOUND * parts, BOUND * parts + 1, shape) / parts).astype(dtype))
              for _ in range(count)]
    return Graph(case, dtype, [value.data for value in inputs]), ", ".join(value.lua for value in inputs)


def both_ways(case, inputs, body, wanted, expected):
    case.lines += [
        "local function patched(a, key, value) a = a:copy() a[key] = value return a end",
        "local function compute(made)", f"local v = {{ {inputs} }}", *body,
        f"return {{ A.eval({', '.join(f'v[{i + 1}]' for i in wanted)}) }}", "end",
        "local fused, unfused = compute(function(a) return a end), compute(A.eval)"]
    return [Value(f"{way}[{place}]", expected[i], np.zeros(()))
            for way in ("fused", "unfused") for place, i in enumerate(wanted, 1)]


def graph(case, has_empty=False):
    made, inputs = start(case, 2)
    made.grow(case.between(4, 16), made.kinds() + [made.nothing, made.beside_nothing] * 2 * has_empty)
    wanted = sorted({len(made.values) - 1, *(made.pick() for _ in range(2))})
    return both_ways(case, inputs, made.lua(), wanted, made.values)


def loop(case, turns=None, has_empty=False):
    count = case.between(1, 3)
    made, inputs = start(case, count)
    values, shape = list(made.values), made.values[0].shape
    others = [made.roll, made.patch, made.reduce, made.map] if case.chance(0.6) else []
    made.grow(case.between(2, 7), [made.combine] * 3 + others)
    carried = [made.add_bounded("%s - %s", np.subtract, i, made.pick(made.broadcasts(shape))) for i in range(count)]
    wanted, before, beside = list(range(count)), [], []
    if has_empty:
        # One empty array is carried from turn to turn, and another is dropped in each.
        empty_shape = (0, *shape)
        before = [f'local none = A.zeros({to_lua(empty_shape)}, "{NAMES[made.dtype]}")']
        beside = [f"none = made(none + v[{case.pick(carried) + 1}])"]
        if case.chance(0.5):
            made.beside_nothing(made.pick())
    turns = turns or case.between(5, 30)
    for _ in range(turns):
        after = made.run(values)
        values = [after[i] for i in carried]
    body = [*before, f"for _ = 1, {turns} do", *made.lua(), *beside,
            f"v = {{ {', '.join(f'v[{i + 1}]' for i in carried)} }}", "end"]
    if has_empty:
        body.append(f"v[{count + 1}] = none")
        wanted, values = wanted + [count], values + [np.zeros(empty_shape, made.dtype)]
    return both_ways(case, inputs, body, wanted, values)


def empty_graph(case):
    return graph(case, True)


def empty_loop(case):
    return loop(case, case.between(40, 150), True)


def long_loop(case, mode):
    """What is stored must not depend on when the collector runs."""
    case.lines.append(f'collectgarbage "{mode}"')
    case.most = min(case.most, 4000)
    return loop(case, case.between(200, 500) if case.most == 4000 else 60, case.chance(0.3))


def incremental_loop(case):
    return long_loop(case, "incremental")


def generational_loop(case):
    return long_loop(case, "generational")
