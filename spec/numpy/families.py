"""The kinds of case. Each takes a Case, and returns the values that its chunk should return."""

import operator
from fractions import Fraction

import numpy as np
from expressions import unsigned_zeros
from graphs import empty_graph, empty_loop, generational_loop, graph, incremental_loop, loop
from readings import one_value
from model import (BOOL, DOUBLE, FLOAT, HALF, LONG, NAMES, Value, floating, math_type,
                   promote, sum_type, to_lua, ulps)

# OpenCL's name, NumPy's, and the error in ulps that OpenCL allows.
MATH = [
    ("exp", "exp", 3), ("exp2", "exp2", 3), ("expm1", "expm1", 3), ("log", "log", 3),
    ("log2", "log2", 3), ("log10", "log10", 3), ("log1p", "log1p", 2), ("cbrt", "cbrt", 2),
    ("sin", "sin", 4), ("cos", "cos", 4), ("tan", "tan", 5), ("asin", "arcsin", 4),
    ("acos", "arccos", 4), ("atan", "arctan", 5), ("sinh", "sinh", 4), ("cosh", "cosh", 4),
    ("tanh", "tanh", 5), ("asinh", "arcsinh", 4), ("acosh", "arccosh", 4), ("atanh", "arctanh", 5),
    ("atan2", "arctan2", 6), ("hypot", "hypot", 4),
]


def quoted(dtype):
    return f'"{NAMES[dtype]}"'


def rounded(lua, exact, dtype, count, size=None):
    """A result within `count` roundings of one that was worked out with more digits."""
    return Value(lua, np.asarray(exact).astype(dtype),
                 ulps(count, exact if size is None else size, dtype))


def wide(value):
    return value.cast(np.longdouble)


def elementwise(case):
    return [case.expression(case.shape(), 3)]


def math(case):
    shape = case.shape()
    a = case.expression(shape, 1)
    if case.chance(0.2):
        b = case.number(a.dtype) if case.chance(0.5) else case.leaf(shape, case.dtype(), True)
        dtype = floating(promote(a, b))
        base, power = wide(a), b.cast(dtype).astype(np.longdouble)
        if b.weak and b.data == 0.5:  # NumPy's versions differ on whether this is sqrt
            a, base = Value(a.call("astype", quoted(dtype)) + ":abs()", a.data), np.abs(base)
        return [rounded(f"({a.lua} ^ {b.lua})", np.power(base, power), dtype, 17)]
    name, theirs, error = case.pick(MATH)
    function = getattr(np, theirs)
    operands = [a] + [case.leaf(shape, a.dtype) for _ in range(function.nin - 1)]
    dtype = math_type(a.dtype)
    exact = function(*map(wide, operands))
    return [rounded(f"A.{name}({', '.join(x.lua for x in operands)})", exact, dtype, error + 1)]


def mixed(case):
    """Arithmetic of integers with floats, which rounds only its result."""
    shape = tuple(min(n, 17) for n in case.shape(most_rank=2))
    a = case.expression(shape, 1, "iu")
    b = case.leaf(case.smaller(shape), case.dtype("f"))
    if case.chance(0.4):
        number = case.pick([0.1, 2.0**24 - 0.25, 2.0**53 + 2, 2.0**63])
        b = Value(to_lua(number), number)
    a, b = case.random.sample([a, b], 2)
    sign, function = case.pick([("+", operator.add), ("-", operator.sub), ("*", operator.mul),
                                ("/", operator.truediv), ("%", operator.mod)])
    result = np.array(function(a.cast(DOUBLE), b.cast(DOUBLE)))
    operands = np.broadcast_arrays(*(np.array(x.data, object) for x in (a, b)))
    for at in np.ndindex(result.shape):
        x, y = (operand[at] for operand in operands)
        if np.isfinite([float(x), float(y)]).all() and y:
            result[at] = function(Fraction(x), Fraction(y))
    return [rounded(f"({a.lua} {sign} {b.lua})", result, promote(a, b), 1)]


def constructors(case):
    shape, dtype, n = case.shape(), case.dtype(), case.between(0, 40)
    fill = case.data((), dtype, True).item()
    first, last, step = case.between(-9, 9), case.between(-40, 40), case.pick([1, 2, 7, -1, -3])
    small = case.data(case.shape(most_rank=3, empty=False), dtype)
    small = small[tuple(slice(5) for _ in small.shape)]
    return case.random.sample([
        Value(f"A.zeros({to_lua(shape)})", np.zeros(shape, FLOAT)),
        Value(f"A.ones({to_lua(shape)}, {quoted(dtype)})", np.ones(shape, dtype)),
        Value(f"A.full({to_lua(shape)}, {to_lua(fill)}, {quoted(dtype)})",
              np.full(shape, fill, dtype)),
        Value(f"A.eye({n}, {quoted(dtype)})", np.eye(n, dtype=dtype)),
        Value(f"A.range({n})", np.arange(1, n + 1, dtype=LONG)),
        Value(f"A.range({first}, {last}, {step})",
              np.arange(first, last + np.sign(step), step, dtype=LONG)),
        rounded(f"A.linspace({first}, {last}, {n})", np.linspace(first, last, n), FLOAT, 2,
                max(abs(first), abs(last))),
        Value(f"A.array({to_lua(small.tolist())}, {quoted(dtype)})", small),
        Value(f"A.array({case.load(small).lua}:totable(), {quoted(dtype)})", small),
    ], 2)


def rearrange(case, a):
    rank = a.data.ndim
    axis, lua_axis = case.axis(rank)
    how = case.pick(["index", "index", "transpose", "reshape", "flatten", "expand_dims", "squeeze",
                     "roll"])
    if how == "index":
        key, lua_key = case.key(a.shape)
        return Value(f"{a.lua}[{to_lua(lua_key)}]", a.data[key])
    if how == "transpose":
        axes = case.random.sample(range(rank), rank)
        return Value(a.call(how, [i + 1 for i in axes]), a.data.transpose(axes))
    if how == "reshape" and a.data.size:
        shape = case.random.sample([a.shape[axis], -1, 1], 3)
        return Value(a.call(how, shape), a.data.reshape(shape))
    if how == "expand_dims":
        axis, lua_axis = case.axis(rank + 1)
        return Value(a.call(how, lua_axis), np.expand_dims(a.data, axis))
    if how == "squeeze" and a.data.size != 1:
        return Value(a.call(how), a.data.squeeze())
    if how == "roll":
        shift = case.between(-70, 70)
        if case.chance(0.3):
            return Value(a.call(how, shift), np.roll(a.data, shift))
        return Value(a.call(how, shift, lua_axis), np.roll(a.data, shift, axis))
    return Value(a.call("flatten"), a.data.flatten())


def views(case):
    a = case.expression(case.shape(), 1)
    for _ in range(case.between(1, 4)):
        a = rearrange(case, a)
    return [a]


def joins(case):
    shape = case.shape(most_rank=3)
    name = case.pick(["concatenate", "stack"])
    axis, lua_axis = case.axis(len(shape) + (name == "stack"))
    shapes = [list(shape) for _ in range(case.between(1, 2) + 1)]
    if name == "concatenate":
        shapes[-1][axis] = case.between(0, 5)
    parts = [case.expression(tuple(shapes[0]), 1)]
    other = case.dtype()
    parts += [case.leaf(tuple(shape), other) for shape in shapes[1:]]
    data = getattr(np, name)([part.cast(promote(*parts)) for part in parts], axis)
    return [Value(f"A.{name}({to_lua([part.lua for part in parts])}, {lua_axis})", data)]


def assigned(case, shape, dtype):
    """Something that may be stored in elements of this shape and type."""
    if dtype != BOOL and case.chance(0.3):
        return case.number(dtype, dtype.kind == "f")
    return case.leaf(case.smaller(shape), dtype)


def assignment(case):
    """What was made from the array before it is written must keep its value."""
    source = case.expression(case.shape(), 1)
    a = case.name(Value(source.call("copy"), source.data.copy()))
    earlier = [case.name(Value(view.lua, view.data.copy()))
               for view in (rearrange(case, a), Value(a.call("ne", a.lua), a.data != a.data))]
    for _ in range(case.between(1, 2)):
        key, lua_key = case.key(a.shape)
        value = assigned(case, a.data[key].shape, a.dtype)
        if case.chance(0.3):  # it overlaps what it replaces
            value = Value(f"{a.lua}[{to_lua(lua_key)}][{{ {{ -1, 1, -1 }} }}]", a.data[key][::-1])
        case.lines.append(f"{a.lua}[{to_lua(lua_key)}] = {value.lua}")
        a.data[key] = value.cast(a.dtype)
    return [a, case.pick(earlier), source]


def updates(case):
    """Parts that are replaced by work on themselves. Each old part must keep its value."""
    source = case.expression(case.shape(), 1, "iu")
    a = case.name(Value(source.call("copy") + ":eval()", source.data.copy()))
    kept = []
    for _ in range(case.between(1, 3)):
        key, lua_key = case.key(a.shape)
        place, back = f"{a.lua}[{to_lua(lua_key)}]", "[{ { -1, 1, -1 } }]"
        old = case.name(Value(place, a.data[key].copy()))
        square = Value(f"({old.lua} * {place})", old.data * old.data)
        other = case.pick([
            case.leaf(case.smaller(old.shape), a.dtype), square,
            Value(place + back, old.data[::-1]), Value(square.lua + back, square.data[::-1]),
            Value(square.call("roll", 1, 1), np.roll(square.data, 1, 0)),
        ])
        new = case.name(Value(f"({old.lua} - {other.lua})", old.data - other.data))
        case.lines.append(f"{place} = {new.lua}")
        a.data[key] = new.data
        kept += [old, new]
    return [a] + case.random.sample(kept, 2)


def along(case, a):
    """NumPy's options for a reduction, and Lua's arguments."""
    if case.chance(0.3):
        return {}, []
    axis, lua_axis = case.axis(a.data.ndim)
    if case.chance(0.3) or a.data.ndim == 1:
        return {"axis": axis, "keepdims": True}, [lua_axis, "{ keepdims = true }"]
    return {"axis": axis}, [lua_axis]


def reduced(case, names):
    name = case.pick(names)
    a = case.expression(case.shape(empty=name in ("sum", "prod", "any", "all")), 2)
    inexact = name in ("mean", "var", "std") or (name in ("sum", "prod") and a.dtype.kind == "f")
    if inexact and (name == "prod" or np.any(np.isfinite(a.data) & (np.abs(wide(a)) > 99))):
        shape, dtype = a.shape, a.dtype
        a = near_one(case, shape, dtype) if name == "prod" else case.leaf(shape, dtype, True)
    if name in ("min", "max"):
        a = unsigned_zeros(a)
    options, arguments = along(case, a)
    lua, function = a.call(name, *arguments), getattr(np, name)
    if not inexact:
        data = function(a.cast(sum_type(a.dtype)) if name in ("sum", "prod") else a.data, **options)
        return Value(lua, data + 1 if name.startswith("arg") else data)
    dtype, exact = floating(a.dtype), function(wide(a), **options)
    if name == "prod":
        return rounded(lua, exact, dtype, 2 + (0 if dtype == HALF else a.data.size))
    size = function(np.abs(wide(a)), **options)
    if name in ("var", "std"):
        size = exact + 1e-3 * np.abs(wide(a)).max(**options) ** (2 if name == "var" else 1)
    return rounded(lua, exact, dtype, 2 if dtype == HALF else 16, size)


def near_one(case, shape, dtype):
    """Factors whose products stay in range in any order."""
    return case.load((1 + case.data(shape, DOUBLE, True) / 300).astype(dtype))


def sums(case):
    return [reduced(case, ["sum", "sum", "prod", "mean", "var", "std"])]


def extremes(case):
    return [reduced(case, ["min", "max", "argmin", "argmax", "any", "all"])]


def centred(case):
    """A reduction inside an expression."""
    a = case.name(case.expression(case.shape(2, empty=False), 1, "iu"))
    axis, lua_axis = case.axis(a.data.ndim)
    top = f"{a.lua}:max({lua_axis}, {{ keepdims = true }})"
    data = (a.data - a.data.max(axis, keepdims=True)).astype(sum_type(a.dtype)).sum(0)
    return [Value(f"({a.lua} - {top}):sum(1)", data)]


def own_code(case):
    shape, dtype = case.shape(2), case.dtype("iu")
    a, b = case.leaf(shape, dtype), case.leaf(case.smaller(shape), dtype)
    axis, lua_axis = case.axis(len(shape))
    mapped = Value(f'A.map("x > y ? x ^ y : y", {{ x = {a.lua}, y = {b.lua} }})',
                   np.where(a.data > b.data, a.data ^ b.data, b.data))
    # The latest value that is not 0: associative, but not commutative.
    places = np.arange(shape[axis]).reshape([-1 if i == axis else 1 for i in range(len(shape))])
    latest = np.maximum.accumulate(np.where(a.data != 0, places, 0), axis)
    return [case.pick([
        mapped,
        Value(mapped.call("reduce", '"a ^ b"', 0, lua_axis),
              np.bitwise_xor.reduce(mapped.data, axis)),
        Value(a.call("scan", '"b ? b : a"', 0, lua_axis), np.take_along_axis(a.data, latest, axis)),
    ])]


def scans(case):
    name, shape, dtype = case.pick(["cumsum", "cumsum", "cumprod"]), case.shape(), case.dtype()
    axis, lua_axis = case.axis(len(shape)) if case.chance(0.7) else (None, "nil")
    function = getattr(np, name)
    if dtype.kind != "f":
        a = case.expression(shape, 1, "biu")
        return [Value(a.call(name, lua_axis), function(a.cast(sum_type(a.dtype)), axis))]
    a = near_one(case, shape, dtype) if name == "cumprod" else case.leaf(shape, dtype, True)
    error = 2 if dtype == HALF else 2 + a.data.size**0.5
    return [rounded(a.call(name, lua_axis), function(wide(a), axis), dtype, error,
                    function(np.abs(wide(a)), axis))]


def sorts(case):
    a = case.expression(case.shape(most_rank=3), 1)
    axis, lua_axis = case.axis(a.data.ndim) if case.chance(0.7) else (-1, "nil")
    if case.chance(0.5):
        return [Value(a.call("sort", lua_axis), np.sort(a.data, axis, "stable"))]
    return [Value(a.call("argsort", lua_axis), np.argsort(a.data, axis, "stable") + 1)]


def nonzero(case):
    a = case.expression(case.shape(most_rank=3), 1)
    found = np.nonzero(a.data)
    case.lines.append(f"local found = {{ {a.call('nonzero')} }}")
    return [Value(f"found[{i + 1}]", indices + 1) for i, indices in enumerate(found)]


def indices(case, length, shape):
    dtype = case.pick([t for t in case.dtypes if t.kind in "iu" and np.iinfo(t).max >= length])
    data = case.numpy.randint(0, length, shape)
    back = case.numpy.random_sample(shape) < (0.3 if dtype.kind == "i" else 0)
    return data, case.load(np.where(back, data - length, data + 1).astype(dtype)).lua


def array_key(case, shape):
    """A key with a mask or with index arrays in it, for NumPy and for Lua."""
    first = case.random.randrange(len(shape)) if case.chance(0.4) else 0
    items = [case.index(n) if case.chance(0.3) else case.range(n) for n in shape[:first]]
    if case.chance(0.5):
        mask = case.expression(shape[first:case.between(first + 1, len(shape))], 1, "b")
        items.append((mask.data, mask.lua))
    else:
        common = case.pick([(0,), (1,), (9,), (3, 4), (700,) if np.prod(shape) < 2000 else (30,)])
        items.append(indices(case, shape[first], common))
        for n in shape[first + 1:case.between(first + 1, len(shape))]:
            listed = case.chance(0.5)
            items.append(indices(case, n, case.smaller(common)) if listed else case.range(n))
    lua = items[0][1] if len(items) == 1 else to_lua([item[1] for item in items])
    return tuple(item[0] for item in items), lua


def gather(case):
    a = case.expression(case.shape(empty=False), 1)
    key, lua = array_key(case, a.shape)
    return [Value(f"{a.lua}[{lua}]", a.data[key])]


def scatter(case):
    source = case.leaf(case.shape(empty=False), case.dtype())
    a = case.name(Value(source.call("copy"), source.data.copy()))
    key, lua = array_key(case, a.shape)
    value = assigned(case, a.data[key].shape, a.dtype)
    case.lines.append(f"{a.lua}[{lua}] = {value.lua}")
    # NumPy does not promise that the last of repeated indices wins, so this works out which it is.
    positions = np.arange(a.data.size).reshape(a.shape)[key]
    values = np.broadcast_to(value.cast(a.dtype), positions.shape).ravel()
    unique, last = np.unique(positions.ravel()[::-1], return_index=True)
    a.data.flat[unique] = values[::-1][last]
    return [a, source]


def add_at(case):
    """Whole numbers add up exactly in any order."""
    dtype, shape = case.dtype(), case.shape(empty=False)
    a = case.load(case.data(shape, LONG, True).astype(dtype))
    key, lua = array_key(case, shape)
    values = case.load(case.data(case.smaller(a.data[key].shape), BOOL).astype(dtype))
    case.lines.append(f"{a.lua}:add_at({lua}, {values.lua})")
    total = a.cast(DOUBLE if dtype.kind == "f" else dtype)
    np.add.at(total, key, values.cast(total.dtype))
    return [Value(a.lua, total.astype(dtype), 0)]


def bincount(case):
    dtype, least = case.dtype("biu"), case.between(0, 20)
    top = 2 if dtype == BOOL else min(np.iinfo(dtype).max, case.pick([3, 300, 30000]))
    a = case.load(case.numpy.randint(0, top, case.shape(most_rank=1)).astype(dtype))
    if case.chance(0.6):
        return [Value(a.call("bincount", f"{{ minlength = {least} }}"),
                      np.bincount(a.cast(LONG), minlength=least).astype(LONG))]
    weights = case.leaf(a.shape, case.dtype("iu"), True)
    return [Value(a.call("bincount", f"{{ weights = {weights.lua} }}"),
                  np.bincount(a.cast(LONG), weights.cast(DOUBLE)).astype(FLOAT))]


def histogram(case):
    how, bins = case.pick(["found", "given", "edges"]), case.pick([1, 3, 10, 257, 5000])
    a = case.leaf(case.shape(empty=False), case.dtype(), how == "found")
    dtype = DOUBLE if a.dtype == DOUBLE else FLOAT
    values = a.cast(dtype if a.dtype.kind == "f" else DOUBLE)
    low, high = (float(values.min()), float(values.max())) if how == "found" else (-2.5, 7)
    if low == high:
        low, high = low - 0.5, high + 0.5
    # Floats meet the edges as their type rounds them, and integers as they are.
    edges = np.linspace(low, high, bins + 1).astype(values.dtype)
    arguments = [bins] if how == "found" else [bins, low, high]
    if how == "edges":
        edges = np.sort(case.data((bins + 1,), dtype, True)).round(1) + np.array(0, dtype)
        arguments = [case.load(edges).lua]
    case.lines.append(f"local counts, edges = {a.call('histogram', *arguments)}")
    return [Value("counts", np.histogram(values[np.isfinite(values)], edges)[0].astype(LONG)),
            Value("edges", edges.astype(dtype), 0)]


def product(case, kinds):
    m, k, n = (case.pick([0] + [1, 2, 3, 8, 9, 17, 40] * 4) for _ in range(3))
    batch = case.pick([(), (), (3,), (2, 3)])
    shapes = case.pick([((k,), (*batch, k, n)), ((*batch, m, k), (k,)), ((k,), (k,)),
                        ((*batch, m, k), (*case.smaller(batch), k, n)),
                        ((*case.smaller(batch), m, k), (*batch, k, n))])
    a, b = (case.leaf(shape, case.dtype(kinds), kinds == "f") for shape in shapes)
    dtype = promote(a, b)
    ranks = {len(shape) for shape in shapes}
    name = "dot" if ranks == {1} or (max(ranks) == 2 and case.chance(0.3)) else "matmul"
    if dtype.kind != "f":
        return [Value(a.call(name, b.lua), np.matmul(a.cast(dtype), b.cast(dtype)))]
    return [rounded(a.call(name, b.lua), np.matmul(wide(a), wide(b)), dtype, k + 2,
                    np.matmul(np.abs(wide(a)), np.abs(wide(b))))]


def integer_product(case):
    return product(case, "biu")


def float_product(case):
    return product(case, "f")


# In the order in which they are tried.
FAMILIES = [
    elementwise, sums, views, assignment, extremes, sorts, scans, gather, scatter, math, joins,
    constructors, add_at, nonzero, histogram, bincount, own_code, centred, integer_product,
    float_product, graph, loop, graph, elementwise, graph, sums, extremes, loop, views, elementwise,
    mixed, empty_graph, empty_loop, incremental_loop, generational_loop, one_value, updates,
]
