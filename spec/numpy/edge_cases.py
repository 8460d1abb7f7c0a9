"""More cases of library.py: floats so large or so small that their squares overflow or vanish."""

import numpy as np
from library_cases import COMPLEX, FLOATS, INEXACT, Judged


def extreme(d, shape, dtype):
    """Near either end of the type's range, or where the squares are."""
    info = np.finfo(dtype)
    top, least = float(info.max), float(info.tiny)
    sizes = d.rng.choice([top, top, top**0.55, least**0.55, least * 64, 1], shape)
    return sizes * d.rng.uniform(0.5, 1, shape) * d.rng.choice([-1, 1], shape)


def by_size(wanted, dtype):
    """Each part is judged beside the size of the number, and one that overflows must be infinite."""
    top = np.finfo(dtype).max
    parts = np.stack([wanted.real, wanted.imag])
    unit = np.abs(parts).max(0).clip(np.finfo(dtype).tiny * 2**10, top)

    def convert(got):
        return [(np.stack([got.real, got.imag]).clip(-top, top) / unit + 2).astype(top.dtype)]

    return Judged(convert=convert, wanted=convert(wanted))


def complex_edges(d):
    dtype = np.dtype(d.type(COMPLEX))
    limit = float(np.log(np.finfo(dtype).max))

    def numbers(real, imaginary):
        z = np.array(real, dtype)
        z.imag = imaginary
        return z

    def case(lua, function, **inputs):
        wanted = function(*(z.astype(np.clongdouble) for z in inputs.values()))
        return d.case(lua, lambda **_: by_size(wanted, dtype), 16, **inputs)

    z, w = (numbers(*extreme(d, (2, 200), dtype)) for _ in range(2))
    yield case("z / w", np.divide, z=z, w=w)
    yield case("z:sign()", lambda z: z / abs(z), z=z)
    yield case("z:log()", np.log, z=z)
    for name in d.rng.choice("sqrt log10 arcsin arccos arctan arcsinh arccosh arctanh".split(), 2, False):
        yield case(f"z:{name}()", getattr(np, name), z=z)
    grown = limit + d.rng.uniform(-1, 2, 200)
    angles = d.rng.choice([0.7854, 1.5, 1e-3, -3.1], 200)
    yield case("z:exp()", np.exp, z=numbers(grown, angles))
    name = d.pick("sinh", "cosh", "sin", "cos")
    parts = grown * d.rng.choice([-1, 1], 200), angles
    yield case(f"z:{name}()", getattr(np, name), z=numbers(*parts[:: 1 if "h" in name else -1]))


def size_edges(d):
    def rows(dtype):
        """Each row has numbers of one size."""
        units = np.abs(extreme(d, (12, 1), dtype)) / 8
        values = d.rng.uniform(0.2, 1, (2, 12, 5)) * d.rng.choice([-1, 1], (2, 12, 5))
        unscaled = values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]
        return (unscaled * units).astype(dtype), units

    (a, units), order = rows(d.type(INEXACT)), d.pick(3, 40, -2)
    near_one = a / units

    def scaled(values):
        return values * units[:, 0]

    norms, spreads = scaled(np.linalg.norm(near_one, axis=1)), scaled(near_one.std(1))
    yield d.case(
        f"L.norm(a, 2, 2), L.vector_norm(a, 2, {order}), a:std(2), L.norm(a[1]), a[2]:std()",
        lambda a: (norms, scaled(np.linalg.norm(near_one, order, 1)), spreads, norms[0], spreads[1]),
        each=True,
        a=a,
    )
    dtype = d.type(FLOATS)
    shares = d.rng.uniform(0.6, 1, (3, 6))
    top = float(np.finfo(dtype).max)
    yield d.case(
        "b:mean(2), b:nanmean(), b:median(2), b:std(2)",
        lambda b: [top * f(b / top) for f in (
            lambda b: b.mean(1), np.mean, lambda b: np.median(b, 1), lambda b: b.std(1))],
        each=True,
        b=(shares * top).astype(dtype),
    )


GROUPS = {group.__name__: group for group in (complex_edges, size_edges)}
