"""Random graphs in which values are shared, shifted, joined and reduced, and loops over them.

All values are small whole numbers, so every order of summing gives the same. Each graph is computed
twice: as it is written, and with every value evaluated at once.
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
        return self.add_bounded(lua, function, a, b)

    def roll(self, a):
        axis, shift = self.case.axis(self.values[a].ndim), self.case.pick([1, -1, 2, 5, -17])
        return self.add(f"%s:roll({shift}, {axis[1]})", lambda x: np.roll(x, shift, axis[0]), a)

    def box(self, shape, steps=(1,)):
        slices, words = [], []
        for length in shape:
            low, high = (self.case.between(0, min(2, (length - 1) // 2)) for _ in range(2))
            step = self.case.pick(steps)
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
        if self.case.chance(0.15) and name != "argmax":
            axis = None, "nil"
        return self.add_bounded(f"%s:{name}({axis[1]}, {{ keepdims = true }})",
                                lambda x: getattr(x, name)(axis[0], keepdims=True) + (name == "argmax"), a)

    def gather(self, a):
        length = len(self.values[a])
        rows = [self.case.between(1, length) for _ in range(min(length, 40))]
        return self.add(f"%s[A.array {to_lua(rows)}]", lambda x: x[np.array(rows) - 1], a)

    def primitive(self, a):
        data, axis = self.values[a], self.case.axis(self.values[a].ndim)
        if data.ndim > 1 and data.shape[-2] <= 2 * data.shape[-1] and data.shape[-2] < 300 and self.case.chance(0.6):
            swap = [*range(1, data.ndim - 1), data.ndim, data.ndim - 1]
            return self.add_bounded(f"%s:matmul(%s:transpose {to_lua(swap)})", lambda x, y: x @ y.swapaxes(-1, -2),
                                    a, self.pick(lambda x: x.shape == data.shape))
        name = self.case.pick(["cumsum", "sort"])
        return self.add_bounded(f"%s:{name}({axis[1]})", lambda x: getattr(np, name)(x, axis[0]), a)

    def grow(self, count, kinds):
        for _ in range(count):
            self.case.pick(kinds)(self.pick())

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
    inputs = [case.load(case.numpy.randint(-BOUND, BOUND + 1, shape).astype(dtype)) for _ in range(count)]
    return Graph(case, dtype, [value.data for value in inputs]), ", ".join(value.lua for value in inputs)


def both_ways(case, inputs, body, wanted, expected):
    case.lines += [
        "local function patched(a, key, value) a = a:copy() a[key] = value return a end",
        "local function compute(made)", f"local v = {{ {inputs} }}", *body,
        f"return {{ A.eval({', '.join(f'v[{i + 1}]' for i in wanted)}) }}", "end",
        "local fused, unfused = compute(function(a) return a end), compute(A.eval)"]
    return [Value(f"{way}[{place}]", expected[i], np.zeros(()))
            for way in ("fused", "unfused") for place, i in enumerate(wanted, 1)]


def graph(case):
    made, inputs = start(case, 2)
    made.grow(case.between(4, 16), [made.combine] * 5 + [made.roll, made.slice, made.patch, made.rearrange, made.join,
                                                         made.reduce, made.reduce, made.gather, made.primitive])
    wanted = sorted({len(made.values) - 1, *(made.pick() for _ in range(2))})
    return both_ways(case, inputs, made.lua(), wanted, made.values)


def loop(case):
    count = case.between(1, 3)
    made, inputs = start(case, count)
    values, shape = list(made.values), made.values[0].shape
    others = [made.roll, made.patch, made.reduce] if case.chance(0.6) else []
    made.grow(case.between(2, 7), [made.combine] * 3 + others)
    carried = [made.add_bounded("%s - %s", np.subtract, i, made.pick(made.broadcasts(shape))) for i in range(count)]
    turns = case.between(5, 30)
    for _ in range(turns):
        after = made.run(values)
        values = [after[i] for i in carried]
    body = [f"for _ = 1, {turns} do", *made.lua(), f"v = {{ {', '.join(f'v[{i + 1}]' for i in carried)} }}", "end"]
    return both_ways(case, inputs, body, range(count), values)
