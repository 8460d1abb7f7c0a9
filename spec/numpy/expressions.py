"""Random arrays, and random expressions of them whose results IEEE 754 fixes to the bit."""

import numpy as np
from model import (BOOL, CHAR, DOUBLE, FLOAT, HALF, NAMES, Value, compare, floating,
                   is_rounded_first, math_type, promote, to_lua)

LENGTHS = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 16, 17, 31, 33, 64, 65, 127, 255, 256, 257, 1023, 4097]
SPECIALS = [np.nan, np.inf, -np.inf, 0.0, -0.0, 0.5, -0.5, 1.5, 2.5, 1.0, -1.0]

# Where float, double and long stop holding every integer.
LIMITS = [2**24, -(2**24), 2**53, -(2**53), 2**63]

ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "true_divide",
              "//": "floor_divide", "%": "remainder"}
BITWISE = {"&": "bitwise_and", "|": "bitwise_or", "~": "bitwise_xor"}
SHIFTS = {"<<": "left_shift", ">>": "right_shift"}
COMPARISONS = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal",
               "eq": "equal", "ne": "not_equal"}


class Case:
    """One Lua chunk in the making, and the arrays that it loads."""

    def __init__(self, random, dtypes, most):
        self.random, self.dtypes, self.most = random, dtypes, most
        self.numpy = np.random.RandomState(random.getrandbits(32))
        self.lines, self.inputs = [], []
        self.pick, self.between = random.choice, random.randint

    def chance(self, p):
        return self.random.random() < p

    def dtype(self, kinds="biuf"):
        return self.pick([dtype for dtype in self.dtypes if dtype.kind in kinds])

    def shape(self, least_rank=1, most_rank=4, empty=True):
        rank = self.between(least_rank, most_rank)
        if rank == 1 and self.chance(0.4):
            return (self.between(self.most // 8, self.most),)
        dims = [self.pick(LENGTHS) for _ in range(rank)]
        while np.prod(dims, dtype=float) > self.most:
            axis = self.random.randrange(rank)
            dims[axis] = self.pick([n for n in LENGTHS if n <= dims[axis]])
        if dims and empty and self.chance(0.06):
            dims[self.random.randrange(rank)] = 0
        return tuple(dims)

    def axis(self, rank):
        """For NumPy, and for Lua."""
        axis = self.random.randrange(rank)
        return axis, axis - rank if self.chance(0.3) else axis + 1

    def name(self, value):
        """Keeps the value in a local variable."""
        name = f"v{len(self.lines) + 1}"
        self.lines.append(f"local {name} = {value.lua}")
        return Value(name, value.data, value.slack)

    def load(self, data):
        """The file has either byte order and either layout."""
        data = stored = np.asarray(data)
        if self.chance(0.1):
            stored = stored.astype(stored.dtype.newbyteorder())
        if data.ndim and self.chance(0.1):
            stored = np.asfortranarray(stored)
        self.inputs.append((stored, self.pick([(1, 0), (2, 0), (3, 0)])))
        return self.name(Value(f"input({len(self.inputs)})", data))

    def data(self, shape, dtype, tame=False):
        """Tame values are small and finite."""
        if dtype == BOOL:
            return np.array(self.numpy.random_sample(shape) < self.pick([0.03, 0.5, 0.97]))
        if dtype.kind == "f":
            data = np.array(self.numpy.standard_normal(shape) * (1 if tame else self.pick([1, 90])))
            if not tame and self.chance(0.5):
                odd = self.numpy.random_sample(shape) < self.pick([0.002, 0.3])
                data = np.where(odd, self.numpy.choice(SPECIALS, shape), data)
            if not tame and dtype.itemsize > 2 and self.chance(0.15):
                data = data.round() + self.pick(LIMITS)
            return np.array(data, dtype)
        info = np.iinfo(dtype)
        limits = [n for n in LIMITS if info.min <= n <= info.max + 1]
        if not tame and limits and self.chance(0.3):
            near = self.pick(limits) + np.array(self.numpy.randint(-3, 4, shape), object)
            return np.array(np.minimum(near, np.array(info.max, object)), dtype)
        if tame or self.chance(0.5):
            return np.array(self.numpy.randint(max(info.min, -9), 10, shape), dtype)
        data = np.array(self.numpy.randint(info.min, info.max + 1, shape, dtype), dtype)
        ends = np.array([info.min, info.max, 0, 1, -1 if info.min else 2], dtype)
        odd = self.numpy.random_sample(shape) < 0.2
        return np.where(odd, ends[self.numpy.randint(0, 5, shape)], data).astype(dtype)

    def number(self, dtype, floats=True):
        """A Lua number that may meet an array of `dtype`."""
        if floats and self.chance(0.7 if dtype.kind == "f" else 0.2):
            value = self.pick([0.1, -2.5, 0.5, 3.0, 1e3, 0.0])
        else:
            value = self.between(0 if dtype.kind in "ub" else -9, 9)
        return Value(to_lua(value), value)

    def range(self, length):
        """A slice of an axis, for NumPy and for Lua, where it may reach past either end."""
        if self.chance(0.25):
            return slice(None), []
        step = self.pick([1, 1, 1, 2, 3, -1, -2])
        low, high = sorted(self.between(1, length + 2) for _ in range(2))
        if self.chance(0.05):
            low, high = high + 1, low
        first, last = (low, high) if step > 0 else (high, low)
        if step > 0:
            part = slice(first - 1, last, step)
        else:
            part = slice(first - 1, last - 2 if last > 1 else None, step)
        ends = [i - length - 1 if i <= length and self.chance(0.3) else i for i in (first, last)]
        return part, ends + [step] * (step != 1)

    def index(self, length):
        i = self.random.randrange(length)
        return i, i - length if self.chance(0.3) else i + 1

    def key(self, shape):
        """Plain indices and slices that leave at least one axis."""
        count = self.between(1, len(shape))
        kept = self.random.randrange(len(shape))
        items = [self.index(n) if n and axis != kept and self.chance(0.25) else self.range(n)
                 for axis, n in enumerate(shape[:count])]
        return tuple(item[0] for item in items), [item[1] for item in items]

    def leaf(self, shape, dtype, tame=False):
        """An array of this very shape, which may be a view of another."""
        how = self.pick(["plain", "plain", "transposed", "sliced", "flat"]) if shape else "plain"
        if how == "transposed":
            axes = self.random.sample(range(len(shape)), len(shape))
            source = self.load(self.data([shape[i] for i in np.argsort(axes)], dtype, tame))
            return Value(source.call("transpose", [i + 1 for i in axes]),
                         source.data.transpose(axes))
        if how == "sliced" and all(shape):
            steps = [self.pick([1, 1, 2, -1]) for _ in shape]
            whole = [n * abs(s) + 1 for n, s in zip(shape, steps)]
            source = self.load(self.data(whole, dtype, tame))
            key = [[2, -1, s] if s > 0 else [-1, 2, s] for s in steps]
            parts = tuple(slice(1, None, s) if s > 0 else slice(None, 0, s) for s in steps)
            return Value(f"{source.lua}[{to_lua(key)}]", source.data[parts])
        if how == "flat":
            source = self.load(self.data([int(np.prod(shape))], dtype, tame))
            return Value(source.call("reshape", shape), source.data.reshape(shape))
        return self.load(self.data(shape, dtype, tame))

    def smaller(self, shape):
        """A shape that broadcasts to this one."""
        if not shape or self.chance(0.5):
            return shape
        return tuple(1 if self.chance(0.4) else n for n in shape[self.between(0, len(shape) - 1):])

    def pair(self, shape, depth, kinds):
        a = self.expression(shape, depth, kinds)
        if self.chance(0.3):
            b = self.number(a.dtype, "f" in kinds)
        elif self.chance(0.15):
            a = b = self.name(a)
        else:
            b = self.expression(self.smaller(shape), depth - 1, kinds)
        return (a, b) if self.chance(0.6) else (b, a)

    def expression(self, shape, depth=2, kinds="biuf"):
        while depth > 0 and self.chance(0.85):
            mark = len(self.lines), len(self.inputs)
            value = self.pick(OPERATIONS)(self, shape, depth - 1, kinds)
            if value and value.dtype.kind in kinds:
                return value
            del self.lines[mark[0]:], self.inputs[mark[1]:]
        return self.leaf(shape, self.dtype(kinds))


def arithmetic(case, shape, depth, kinds):
    a, b = case.pair(shape, depth, kinds)
    sign = case.pick(list(ARITHMETIC))
    dtype = floating(promote(a, b)) if sign == "/" else promote(a, b)
    if dtype == BOOL and sign == "-":
        return None
    if dtype == BOOL and sign in ("//", "%"):
        dtype = CHAR
    if is_rounded_first(dtype, a, b):
        return None  # see the family `mixed`
    data = getattr(np, ARITHMETIC[sign])(a.cast(dtype), b.cast(dtype))
    return Value(f"({a.lua} {sign} {b.lua})", data)


def bitwise(case, shape, depth, _):
    a, b = case.pair(shape, depth, "biu")
    sign = case.pick([*BITWISE, *SHIFTS])
    dtype = promote(a, b)
    if dtype.kind == "f":
        return None
    if dtype == BOOL and sign in SHIFTS:
        dtype = CHAR
    data = getattr(np, {**BITWISE, **SHIFTS}[sign])(a.cast(dtype), b.cast(dtype))
    return Value(f"({a.lua} {sign} {b.lua})", data)


def comparison(case, shape, depth, _):
    a, b = case.pair(shape, depth, "biuf")
    name = case.pick(list(COMPARISONS))
    return Value(f"A.{name}({a.lua}, {b.lua})", compare(COMPARISONS[name], a, b))


def unsigned_zeros(value):
    """Which of 0.0 and -0.0 is the greater is left open, so this turns both into the first."""
    if value.dtype.kind != "f":
        return value
    return Value(f"({value.lua} + 0)", value.data + np.array(0, value.dtype))


def extreme(case, shape, depth, kinds):
    a, b = case.pair(shape, depth, kinds)
    name, dtype = case.pick(["minimum", "maximum"]), promote(a, b)
    data = getattr(np, name)(a.cast(dtype), b.cast(dtype))
    return unsigned_zeros(Value(f"A.{name}({a.lua}, {b.lua})", data))


def named(case, shape, depth, kinds):
    """The other exact functions of two operands."""
    a, b = case.pair(shape, depth, kinds)
    name = case.pick(["fmod", "fmin", "fmax", "nextafter",
                      "logical_and", "logical_or", "logical_xor"])
    dtype = BOOL if name.startswith("logical") else promote(a, b)
    if name == "nextafter" and dtype.kind != "f" or name == "fmod" and is_rounded_first(dtype, a, b):
        return None
    if name == "fmod" and dtype == BOOL:
        dtype = CHAR
    data = getattr(np, name)(a.cast(dtype), b.cast(dtype))
    return unsigned_zeros(Value(f"A.{name}({a.lua}, {b.lua})", data))


def clip(case, shape, depth, kinds):
    a = case.expression(shape, depth, kinds)
    low, high = (case.number(a.dtype) for _ in range(2))
    dtype = promote(a, low, high)
    data = np.minimum(np.maximum(a.cast(dtype), low.cast(dtype)), high.cast(dtype))
    return unsigned_zeros(Value(f"{a.lua}:clip({low.lua}, {high.lua})", data))


def where(case, shape, depth, kinds):
    condition = case.expression(case.smaller(shape), depth, case.pick(["b", "b", "biuf"]))
    a, b = case.pair(shape, depth, kinds)
    dtype = promote(a, b)
    data = np.where(condition.data, a.cast(dtype), b.cast(dtype))
    return Value(f"A.where({condition.lua}, {a.lua}, {b.lua})", data)


def unary(case, shape, depth, kinds):
    a = case.expression(shape, depth, kinds)
    names = {"b": ["~", "abs", "isnan", "logical_not"],
             "f": ["-", "abs", "sign", "isnan", "isinf", "isfinite", "floor", "ceil", "trunc",
                   "round", "rint", "sqrt", "square", "logical_not"]}
    name = case.pick(names.get(a.dtype.kind, ["-", "~", "abs", "sign", "isnan", "round", "sqrt"]))
    if name in "-~":
        return Value(f"({name}{a.lua})", np.negative(a.data) if name == "-" else np.invert(a.data))
    value = Value(a.call(name), getattr(np, name)(a.cast(math_type(a.dtype)) if name == "sqrt"
                                                  else a.data))
    return unsigned_zeros(value) if name == "sign" else value


def astype(case, shape, depth, kinds):
    a, dtype = case.expression(shape, depth), case.dtype(kinds)
    if a.dtype.kind == "f" and dtype.kind in "iu":
        info, wide = np.iinfo(dtype), a.cast(DOUBLE)
        if not np.all((wide > info.min - 1.0) & (wide < info.max)):
            return None  # C leaves it undefined
    name = NAMES[dtype] if case.chance(0.7) else dtype.name
    return Value(a.call("astype", f'"{name}"'), a.cast(dtype))


def mapped(case, shape, depth, kinds):
    """A.map, whose result is a float if its expression is."""
    a = case.expression(shape, depth, kinds)
    if a.dtype == HALF or a.dtype == BOOL:
        return None
    code, data = case.pick([
        ("x * 0.5f", lambda: a.cast(floating(a.dtype)) / np.array(2, floating(a.dtype))),
        ("(float)x - 0.25f", lambda: (a.cast(FLOAT) - np.float32(0.25)).astype(floating(a.dtype))),
        ("x > 2 ? x : 2", lambda: np.where(a.data > 2, a.data, np.array(2, a.dtype)))])
    return Value(f'A.map("{code}", {{ x = {a.lua} }})', data())


def broadcast(case, shape, depth, kinds):
    a = case.expression(case.smaller(shape), depth, kinds)
    return Value(a.call("broadcast_to", shape), np.broadcast_to(a.data, shape))


def reverse(case, shape, depth, kinds):
    a = case.expression(shape[::-1], depth, kinds)
    return Value(f"{a.lua}.T", a.data.T)


OPERATIONS = [arithmetic] * 5 + [unary] * 2 + [
    bitwise, comparison, extreme, named, clip, where, astype, mapped, broadcast, reverse]
