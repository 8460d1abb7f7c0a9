"""What clcore.array should compute, in NumPy's terms.

Every operation names its types itself, so NumPy 1 and NumPy 2, which promote differently, judge
alike.
"""

import numpy as np

TYPES = {
    "bool": "?", "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4",
    "uint": "u4", "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8",
}
NAMES = {np.dtype(code): name for name, code in TYPES.items()}
BOOL, CHAR, LONG, ULONG, HALF, FLOAT, DOUBLE = map(np.dtype, "? i1 i8 u8 f2 f4 f8".split())


def to_lua(value):
    """A number or a nested list as Lua source."""
    if isinstance(value, (list, tuple)):
        return "{ " + ", ".join(map(to_lua, value)) + " }"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and not -(2**63) < value < 2**63:
        return hex(value % 2**64)
    if isinstance(value, float) and not np.isfinite(value):
        return "(0 / 0)" if value != value else "math.huge" if value > 0 else "(-math.huge)"
    text = value if isinstance(value, str) else repr(value)
    return f"({text})" if text.startswith("-") else text


class Value:
    """Lua source and what it should give: an array, or a Python number for a Lua one.

    `slack` is the absolute error allowed in each element; None demands the very same value.
    """

    def __init__(self, lua, data, slack=None):
        self.lua, self.slack = lua, slack
        self.weak = type(data) in (bool, int, float)
        self.data = data if self.weak else np.asarray(data)
        self.shape = np.shape(data)
        self.dtype = None if self.weak else self.data.dtype

    def call(self, name, *arguments):
        return f"{self.lua}:{name}({', '.join(map(to_lua, arguments))})"

    def cast(self, dtype):
        return np.array(self.data, dtype) if self.weak else self.data.astype(dtype)


def promote(*values):
    """NumPy 2's rule, with float standing in for a double that no operand is."""
    strong = [value.dtype for value in values if not value.weak]
    dtype = strong[0]
    for other in strong[1:]:
        dtype = np.promote_types(dtype, other)
    if dtype == DOUBLE and DOUBLE not in strong:
        dtype = FLOAT
    weak = {type(value.data) for value in values if value.weak}
    if float in weak and dtype.kind != "f":
        return FLOAT
    return LONG if int in weak and dtype == BOOL else dtype


def floating(dtype):
    """The type of a quotient or a mean."""
    return dtype if dtype.kind == "f" else FLOAT


def math_type(dtype):
    """The type of sqrt and its like: the smallest float that holds the integers."""
    return HALF if dtype.itemsize == 1 else floating(dtype)


def sum_type(dtype):
    return {"f": dtype, "u": ULONG}.get(dtype.kind, LONG)


def ulps(count, size, dtype):
    """`count` roundings of numbers as large as `size`. Devices may flush what is subnormal."""
    info = np.finfo(dtype)
    return count * (np.abs(size).astype(DOUBLE) * float(info.eps) + float(info.tiny))


def is_whole(value):
    return type(value.data) in (bool, int) if value.weak else value.dtype.kind in "biu"


def is_rounded_first(dtype, *values):
    """Whether there are integers among the operands, and converting one to `dtype` would round it."""
    def exact(value):
        return np.array(value.data, object)

    def is_rounded(value):
        converted = value.cast(dtype)
        return np.any((converted.astype(object) != exact(value)) & (converted == converted))

    return dtype.kind == "f" and any(is_whole(x) and not x.weak for x in values) and any(map(is_rounded, values))


def compare(name, a, b):
    """Integers are compared by value, with each other and with floats, as Python's own numbers are."""
    function = getattr(np, name)
    if any(is_whole(x) and not x.weak for x in (a, b)):
        return np.array(function(*(np.array(x.data, object) for x in (a, b))), BOOL)
    dtype = promote(a, b)
    return function(a.cast(dtype), b.cast(dtype))
