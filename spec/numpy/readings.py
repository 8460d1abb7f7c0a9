"""Random graphs of floats whose sums depend on their order. Nothing here says what a value should be,
only that each way to read it gives the same bits; see spec/support/random_readings.lua."""

import numpy as np
from graphs import Graph
from model import DOUBLE, FLOAT, Value, to_lua

WAYS = "totable evaluated element slice largest compared doubled transposed rolled gathered".split()


class Inexact(Graph):
    def add_bounded(self, lua, function, *inputs):
        return self.add(f"({lua}):astype(v[1].type)", function, *inputs)

    add_product = add_bounded

    def centre(self, a):
        axis = self.case.random.randrange(self.values[a].ndim)
        return self.add("%s - %s * 0.01", np.subtract, a, self.total(a, axis))

    def sum(self, a):
        return self.total(a, self.case.random.randrange(self.values[a].ndim))


def one_value(case):
    dtype = case.pick([dtype for dtype in case.dtypes if dtype in (FLOAT, DOUBLE)])
    shape = case.pick([(1000, 8), (70, 1100), (9, 300, 5), case.shape(2, 3, empty=False)])
    shape = shape if np.prod(shape) <= case.most else case.shape(2, 3, empty=False)
    inputs = [case.load(case.data(shape, dtype, True)) for _ in range(2)]
    made = Inexact(case, dtype, [value.data for value in inputs])
    made.grow(case.between(0, 4), made.kinds() + [made.centre] * 4)
    watched = [made.sum(made.pick())]
    made.grow(case.between(0, 3), made.kinds() + [made.centre] * 4)
    watched = sorted({*watched, len(made.values) - 1})

    # The arrays take turns, so that one may be computed on the way to another.
    reads = [[i + 1, f'"{way}"'] for i in watched for way in case.random.sample(WAYS, 3)]
    case.random.shuffle(reads)
    case.lines += ["local function patched(a, key, value) a = a:copy() a[key] = value return a end",
                   "local function made(a) return a end",
                   f"local v = {{ {', '.join(value.lua for value in inputs)} }}", *made.lua()]
    return [Value(f"readings.agree(v, {to_lua(reads)})", np.array(True))]
