"""The cases of library.py: each a line of Lua, and what NumPy or SciPy says that it gives."""

from types import SimpleNamespace

import numpy as np
import scipy.ndimage
import scipy.signal
from numpy import linalg as la

INTEGERS = "int8 uint8 int16 uint16 int32 uint32 int64"
FLOATS, COMPLEX = "float32 float64", "complex64 complex128"
REAL, INEXACT = f"{INTEGERS} float16 {FLOATS} {FLOATS}", f"{FLOATS} {COMPLEX}"
ANY = f"bool {REAL} {COMPLEX}"
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0]


class Judged(SimpleNamespace):
    """For results that are not unique: `convert` makes of them what is compared with `wanted`."""


class Draw:
    def __init__(self, rng, size, has_double):
        self.rng, self.size, self.has_double = rng, size, has_double

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def type(self, names):
        wide = ("float64", "complex128")
        return self.pick(*[name for name in names.split() if self.has_double or name not in wide])

    def shape(self, rank, may_be_empty=True):
        shape = [int(length) for length in self.rng.integers(1, 7, rank)]
        if may_be_empty and self.rng.random() < 0.15:
            shape[self.rng.integers(rank)] = 0
        return tuple(shape)

    def array(self, shape, names, special=SPECIAL, share=0.1):
        kind = np.dtype(self.type(names))
        if kind.kind in "biu":
            return self.rng.integers(
                -20 * (kind.kind == "i"), 2 if kind == bool else 20, shape
            ).astype(kind)
        parts = self.rng.normal(0, 2, (2, *np.empty(shape, bool).shape))
        if special:
            chosen = self.rng.random(parts.shape) < share
            parts[chosen] = self.rng.choice(special, chosen.sum())
        values = np.array(parts[0], kind)
        if kind.kind == "c":
            values.imag = parts[1]
        return values

    def finite(self, shape, names):
        return self.array(shape, names, None)

    def case(self, lua, python, ulps=16, each=False, scale=0, **inputs):
        views = {name: self.pick(0, 0, 1, 2) for name in inputs}
        return SimpleNamespace(**locals())


def listed(values):
    return (
        "{ "
        + ", ".join(listed(v) if isinstance(v, (list, tuple)) else str(v) for v in values)
        + " }"
    )


def arranging(d):
    a, case = d.array(d.shape(3), ANY), d.case
    yield case("a:flip(), a:flip { 1, -1 }", lambda a: (np.flip(a), np.flip(a, (0, -1))), a=a)
    yield case(
        "a:moveaxis({ 1, 2 }, { 3, 1 }), a.mT, a:expand_dims { 1, -1 }:squeeze { 1, 5 }",
        lambda a: (np.moveaxis(a, (0, 1), (2, 0)), a.swapaxes(-1, -2), a),
        a=a,
    )
    yield case("a:roll({ 1, -2 }, { 1, 3 })", lambda a: np.roll(a, (1, -2), (0, 2)), a=a)
    times = d.pick((2,), (2, 1, 3), (2, 0, 1, 2))
    yield case(f"a:tile {listed(times)}", lambda a: np.tile(a, times), a=a)
    counts = d.rng.integers(0, 4, a.shape[1])
    yield case(
        'a:repeat_(2), A["repeat"](a, n, { axis = 2 })',
        lambda a, n: (np.repeat(a, 2), np.repeat(a, n, 1)),
        a=a,
        n=counts,
    )
    yield case("a:unstack(2)", lambda a: list(a.swapaxes(0, 1)), a=a)
    k = d.pick(-2, 0, 1)
    yield case(f"a:tril({k}), a:triu {{ k = {k} }}", lambda a: (np.tril(a, k), np.triu(a, k)), a=a)
    b = d.array(d.shape(3, False), ANY)
    picks = d.rng.integers(0, b.shape[1], (b.shape[0], 4, 1))
    yield case(
        "b:take(i, 2), b:take_along_axis(i, 2), b:take { 1, -1 }",
        lambda b, i: (np.take(b, i - 1, 1), np.take_along_axis(b, i - 1, 1), np.take(b, [0, -1])),
        b=b,
        i=picks + 1,
    )
    x, y, order = d.array(4, "int32"), d.array(3, "int32"), d.pick("xy", "ij")
    yield case(
        f'A.meshgrid(x, y, {{ indexing = "{order}" }})',
        lambda x, y: np.meshgrid(x, y, indexing=order),
        x=x,
        y=y,
    )
    yield case(
        "A.broadcast_arrays(x, y:expand_dims(2))",
        lambda x, y: np.broadcast_arrays(x, y[:, None]),
        x=x,
        y=y,
    )
    yield case(
        "a:full_like(1), a:zeros_like 'int'",
        lambda a: (np.ones_like(a), np.zeros_like(a, np.int32)),
        a=a,
    )
    yield case(
        f"A.eye(3, 4, {{ k = {k} }}), A.linspace(1, 2, 5, {{ endpoint = false }})",
        lambda: (np.eye(3, 4, k), np.linspace(1, 2, 5, endpoint=False)),
    )
    c = d.finite((3, 4), ANY)
    yield case(
        'c:view "uchar", c:view("uchar"):view(c.type)',
        lambda c, t=c.dtype: (c.astype(t).view("u1"), c),
        c=c,
    )
    for mode in "constant", d.pick("edge", "reflect"), d.pick("symmetric", "wrap"):
        # Before 1.25, NumPy wraps wrongly past one period.
        widths = d.rng.integers(0, min(b.shape) + 1 if mode == "wrap" else 9, (3, 2)).tolist()
        yield case(
            f'b:pad({listed(widths)}, {{ mode = "{mode}" }})',
            lambda b, w=widths, m=mode: np.pad(b, w, m),
            b=b,
        )
    yield case(
        "x:pad({ 1, 2 }, { value = 7 })", lambda x: np.pad(x, (1, 2), constant_values=7), x=x
    )


def numeric(d):
    case, shape = d.case, d.shape(3)
    a = d.array(shape, FLOATS)
    b = d.array(shape, a.dtype.name)
    yield case("A.logaddexp(a, b)", lambda a, b: np.logaddexp(a, b), a=a, b=b)
    yield case("a:reciprocal(), a:positive()", lambda a: (1 / a, a), each=True, a=a)
    yield case(
        "a:round(1), i:round(-1)",
        lambda a, i, t=a.dtype: (a.astype(t).round(1), i.round(-1)),
        a=a,
        i=d.array(30, "int16 int32 int64") * 5,
    )
    yield case(
        "a:isclose(b, { rtol = 0.5, equal_nan = true }), a:allclose(a), i:isclose(j, { atol = 3 })",
        lambda a, b, i, j: (
            np.isclose(a, b, 0.5, equal_nan=True),
            np.allclose(a, a),
            np.isclose(i, j * 1.0, atol=3),
        ),
        a=a,
        b=b,
        i=d.array(30, "int8"),
        j=d.array(30, "uint8 int8 int64"),
    )
    z = d.array(shape, INEXACT)
    yield case(
        "z:nan_to_num { nan = 2, neginf = -3 }",
        lambda z, t=z.dtype: np.nan_to_num(z.astype(t), nan=2, neginf=-3),
        each=True,
        z=z,
    )
    c, n = d.array(shape, ANY), d.pick(1, 2)
    yield case(
        f"c:diff({n}, 2), c:diff {{ append = c }}",
        lambda c: (np.diff(c, n, 1), np.diff(c, append=c)),
        c=c,
    )
    yield case(
        "c:count_nonzero(), c:count_nonzero { 1, 3 }",
        lambda c: (np.count_nonzero(c), np.count_nonzero(c, (0, 2))),
        c=c,
    )
    r = d.array(shape, f"{REAL} {COMPLEX}", share=0.02)
    yield case(
        "r:sum { 1, 3 }, r:mean({ 2, 3 }, { keepdims = true }), r:var({ 1, 2 }, { ddof = 1 }), r:std { ddof = 1 }",
        lambda r: (
            r.sum((0, 2)),
            r.mean((1, 2), keepdims=True),
            r.var((0, 1), ddof=1),
            r.std(ddof=1),
        ),
        scale=10,
        r=r,
    )
    i = d.array(shape, "int8 int32")
    yield case(
        'i:sum(1, { type = "char" }), i:cumsum { axis = 2, type = "short", include_initial = true }',
        lambda i: (i.sum(0, "i1"), np.insert(i.cumsum(1, "i2"), 0, 0, 1)),
        i=i,
    )
    g = d.array(d.shape(3, False), f"int16 {FLOATS}", share=0.5)
    yield case(
        "g:nansum(2), g:nanmean { 1, 2 }, g:nanmin(3), g:nanmax(3), g:nanmax()",
        lambda g: (
            np.nansum(g, 1),
            np.nanmean(g, (0, 1)),
            np.nanmin(g, 2),
            np.nanmax(g, 2),
            np.nanmax(g),
        ),
        scale=10,
        g=g,
    )
    way, ufunc = d.pick(("min", np.minimum), ("max", np.maximum))

    def at(t, i, v):
        t = t.copy()
        ufunc.at(t, i - 1, v)
        return t

    t, count = d.array((5, 2), "bool " + REAL), d.size // 4
    yield case(
        f"t:copy():{way}_at(i, v)",
        at,
        t=t,
        i=d.rng.integers(1, 5, count),
        v=d.array((count, 2), t.dtype.name, share=0.001),
    )


def quantile(a, q):
    """Along the last axis. Beside an infinity NumPy gives NaN, and this gives the limit."""
    low, high = (np.quantile(a, q, -1, method=way) for way in ("lower", "higher"))
    weight = q * (a.shape[-1] - 1) % 1
    return low * (1 - weight) + high * weight if weight else low * 1.0


def searching(d):
    case = d.case
    a = d.array(d.shape(2), "bool " + REAL)
    line, side = np.sort(d.array(d.pick(0, 1, 50), a.dtype.name)), d.pick("left", "right")
    yield case(
        f's:searchsorted(a, "{side}")', lambda s, a: np.searchsorted(s, a, side) + 1, s=line, a=a
    )
    u = d.array(d.shape(2), ANY)

    def unique(u):
        values, index, inverse, counts = np.unique(u, True, True, True)
        return values, counts, index + 1, inverse.reshape(u.shape) + 1, values

    if u.dtype.kind == "c":
        u = d.finite(u.shape, u.dtype.name).round()
    yield case(
        "local v, n, i, r = u:unique { counts = true, index = true, inverse = true }; return v, n, i, r, u:unique()",
        unique,
        u=u,
    )
    yield case("u:isin(v)", lambda u, v: np.isin(u, v), u=u, v=u.ravel()[::3].copy())
    xp = np.sort(d.finite(d.pick(1, 2, 9), FLOATS))
    x = np.concatenate([d.array(30, xp.dtype.name), xp])
    yield case(
        "A.interp(x, xp, fp), A.interp(x, xp, fp, { left = 7, right = 8 })",
        lambda x, xp, fp: [
            np.where(np.isnan(x), x, np.interp(x, xp, fp, *ends)) for ends in [(), (7, 8)]
        ],
        x=x,
        xp=xp,
        fp=d.array(len(xp), xp.dtype.name, [np.inf]),
    )

    def falling(a):
        order = a.shape[-1] - 1 - np.argsort(a[..., ::-1], kind="stable")[..., ::-1]
        return np.take_along_axis(a, order, -1), order + 1

    yield case("a:sort { descending = true }, a:argsort { descending = true }", falling, a=a)
    # Long rows: with many ties, with the largest at their very end, and with a NaN or two.
    long = d.array((3, d.size + 3), "float32", [np.nan], 2 / d.size)
    long[0], long[1] = long[0].round(), np.sort(long[1])
    for k in 5, d.size // 20:
        yield case(f"r:topk({k})", lambda r, k=k: [x[:, :k] for x in falling(r)], r=long)
    for length in d.pick(1, 6, 7), d.size + d.pick(0, 1):
        r = d.array((2, length), REAL, d.pick(SPECIAL, SPECIAL[1:]), 0.3 / length + 0.001)
        k = int(d.rng.integers(0, min(length, 40) + 1))
        yield case(f"r.T:topk({k}, 1)", lambda r, k=k: [x[:, :k].T for x in falling(r)], r=r)
        yield case(
            "r:median(2), r:median()", lambda r: (np.median(r, 1), np.median(r)), scale=1, r=r
        )
        q = d.pick(0, 0.3, 0.77, 1)
        yield case(
            f"r:quantile({q}), r:quantile({{ {q}, 0.5 }}, 2, {{ keepdims = true }})",
            lambda r, q=float(q): (
                quantile(r.ravel(), q),
                np.stack([quantile(r, q), quantile(r, 0.5)])[..., None],
            ),
            scale=1,
            r=r,
        )
    yield case(
        "e:median(1), e:median(2)",
        lambda e: (np.full(3, np.nan), np.zeros(0)),
        e=np.zeros((0, 3), "f4"),
    )


def filtering(d):
    for rank in 1, 2, 3:
        shape = (
            [d.pick(3, 9, 21, 40) for _ in range(rank)] if rank > 1 else [d.pick(5, d.size // 2)]
        )
        lengths = [d.pick(1, 2, 3, 19 if rank < 3 else 2) for _ in range(rank)]
        a = d.array(shape, f"int16 uint8 int64 float16 {INEXACT}", share=0.002)
        taps = d.finite(lengths, d.pick(a.dtype.name, a.real.dtype.name))
        if a.dtype.kind == "c":
            a = np.nan_to_num(a, posinf=0, neginf=0)
        fits = all(k <= n for k, n in zip(lengths, shape)) or all(
            k >= n for k, n in zip(lengths, shape)
        )
        mode = d.pick("full", "same", "valid" if fits else "same")
        yield d.case(
            f'a:convolve(t, {{ mode = "{mode}" }})',
            lambda a, t, m=mode: scipy.signal.convolve(a, t, m, "direct"),
            a=a,
            t=taps,
        )
    edge = d.pick("edge", "reflect", "symmetric", "wrap")
    yield d.case(
        f'a:convolve(t, {{ mode = "same", boundary = "{edge}" }})',
        lambda a, t: scipy.signal.convolve(
            np.pad(a, ((1, 1), (2, 1), (0, 0)), edge), t, "valid", "direct"
        ),
        a=d.finite((11, 13, 3), "float32"),
        t=d.finite((3, 4, 1), "float32"),
    )
    size, order = (d.pick(3, 8, 17), d.pick(1, 7, 20)), d.pick(0, 1)

    def zoom(a):
        if a.dtype.kind == "c":
            return zoom(a.real) + 1j * zoom(a.imag)
        factors = (size[0] / 8, size[1] / 8, 1)
        return scipy.ndimage.zoom(a, factors, order=order, mode="nearest", grid_mode=True)

    # Where a new cell's middle is on the edge of an old one, SciPy's rounding decides.
    size = size if order else d.pick((16, 24), (8, 32))
    yield d.case(
        f'a:resample({listed(size)}, {{ method = "{["nearest", "linear"][order]}" }})',
        zoom,
        a=d.finite((8, 8, 3), INEXACT),
    )


def complex_function(name, z):
    """NumPy's builds differ beside a NaN. This takes C17's value, with + where the sign is open."""
    result = getattr(np, name)(z)
    if name == "arcsin":
        result.imag[np.isinf(z.real) & np.isnan(z.imag)] = np.inf
    elif name == "arcsinh":
        result.real[np.isnan(z.real) & np.isinf(z.imag)] = np.inf
    elif name == "arccosh":
        result.imag[(z.real == 0) & np.isnan(z.imag)] = np.pi / 2
    return result


def complex_numbers(d):
    case, kind = d.case, d.type(COMPLEX)
    z, w = d.array(200, kind, share=0.3), d.array(200, kind, share=0.3)
    lines = [
        (
            "z + w, z - 2, z * { re = 1, im = 2 }, -z, z:square()",
            lambda z, w: (z + w, z - 2, z * (1 + 2j), -z, z * z),
        ),
        (
            "z / w, z:conj(), z:abs(), z:angle()",
            lambda z, w: (z / w, z.conj(), abs(z), np.angle(z)),
        ),
        (
            "z:eq(w), z:isnan(), z:isinf(), z:isfinite(), A.where(z, w, 1), z:logical_and(w)",
            lambda z, w: (
                z == w,
                np.isnan(z),
                np.isinf(z),
                np.isfinite(z),
                np.where(z, w, 1),
                np.logical_and(z, w),
            ),
        ),
    ]
    for lua, python in lines:
        yield case(f"return A.eval({lua})", python, each=True, z=z, w=w)
    names = "sqrt exp log log2 log10 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh"
    for name in d.rng.choice(names.split(), 5, replace=False):
        yield case(f"z:{name}()", lambda z, name=name: complex_function(name, z), 64, True, z=z)
    z, w = d.finite((3, 5), kind), d.finite((3, 5), d.pick(kind, "float32", "int16"))
    yield case(
        "z ^ 3, z ^ -2, z:sign(), z:round()",
        lambda z: (z**3, z**-2, z / abs(z), z.round()),
        each=True,
        z=z,
    )
    name = d.pick("expm1", "log1p")
    yield case(
        f"z:{name}(), z ^ (w / 8)", lambda z, w: (getattr(np, name)(z), z ** (w / 8)), 64, z=z, w=w
    )
    yield case(
        "z:sum(), z:prod(2), z:cumsum(2), z:cumprod(1), z:any(), z[{ 2, 3 }]",
        lambda z: (z.sum(), z.prod(1), z.cumsum(1), z.cumprod(0), z.any(), z[1, 2]),
        scale=10,
        z=z,
    )
    yield case(
        "z:matmul(w.T), w:matmul(z.T), z[1]:dot(w[2])",
        lambda z, w: (z @ w.T, w @ z.T, z[0] @ w[1]),
        scale=50,
        z=z,
        w=w,
    )

    def assigned(z, w):
        z = z.copy()
        z[0] = w[1]
        z[:, 1] = 2j
        z[z.real > 1] = 5
        np.add.at(z, [1, 1], 1j)
        return z

    yield case(
        "local y = z:copy(); y[1] = w[2]; y[{ {}, 2 }] = { im = 2 }; y[y:real():gt(1)] = 5\n"
        "return y:add_at({ 2, 2 }, { im = 1 })",
        assigned,
        z=z,
        w=w,
    )


def transforms(d):
    def case(name, a, lua="", *arguments, **options):
        python = lambda a: getattr(np.fft, name)(a, *arguments, **options)
        return d.case(f"A.fft.{name}(a{lua})", python, 64, a=a)

    norm = d.pick("backward", "ortho", "forward")
    length = d.pick(2, 16, 30, 17, 97)
    name = d.pick("fft", "ifft")
    yield case(
        name,
        d.finite((d.pick(1, 3), length), f"int16 {INEXACT}"),
        f', {{ norm = "{norm}" }}',
        norm=norm,
    )
    n, axis = d.pick(4, 7, 12, 19), d.pick(1, 2)
    for name in d.pick("rfft", "ihfft"), d.pick("irfft", "hfft"):
        a = d.finite((5, 6, 3), COMPLEX if name in ("irfft", "hfft") else FLOATS)
        yield case(name, a, f', {n}, {axis}, "{norm}"', n, axis - 1, norm)
    name = d.pick("fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2")
    a = d.finite(
        [d.pick(1, 2, 4, 6, 17) for _ in range(3)] + [4], FLOATS if name[0] == "r" else COMPLEX
    )
    axes = d.pick(None, (1, 2), (4, 1), (2, 3, 4)) if name[-1] == "n" else None
    if axes:
        yield case(name, a, f", {{ axes = {listed(axes)} }}", axes=[axis - 1 for axis in axes])
    else:
        yield case(name, a)
    yield case("fft", d.finite((0, 4), COMPLEX))
    yield case("ifft", d.finite((3, 1), COMPLEX))
    yield d.case(
        f"A.fft.fftfreq({n}, 0.5), A.fft.rfftfreq({n}), A.fft.fftshift(a), A.fft.ifftshift(a, 2)",
        lambda a: (
            np.fft.fftfreq(n, 0.5),
            np.fft.rfftfreq(n),
            np.fft.fftshift(a),
            np.fft.ifftshift(a, 1),
        ),
        a=d.array((4, 5), "int32"),
    )


def long_transforms(d):
    """Those that take several kernels, and scratch memory."""
    for shape, axis in (
        ((d.pick(1 << 17, 100003, 3**11),), 1),
        ((d.pick(1 << 15, 10007), 3), 1),
        ((9, d.pick(1000, 1009, 8191)), 2),
    ):
        name = d.pick("fft", "ifft")
        yield d.case(
            f"A.fft.{name}(a, {{ axis = {axis} }})",
            lambda a, f=getattr(np.fft, name), axis=axis: f(a, axis=axis - 1),
            64,
            a=d.finite(shape, COMPLEX),
        )


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def solving(d):
    for n in d.pick(1, 2, 3, 8), d.pick(9, 20):
        stack = d.pick((), (3,), (2, 2), (0,))
        a = d.finite((*stack, n, n), INEXACT)
        a = (a + 8 * np.sqrt(n) * np.eye(n)[d.rng.permutation(n)]).astype(a.dtype)
        b, v = d.finite((*stack[1:], n, 11), a.real.dtype.name), d.finite(n, a.dtype.name)
        yield d.case(
            "L.solve(a, b), L.solve(a, v), L.inv(a), L.matrix_power(a, -3)",
            lambda a, b, v: (la.inv(a) @ b, la.inv(a) @ v, la.inv(a), la.matrix_power(a, -3)),
            64,
            a=a,
            b=b,
            v=v,
        )
        yield d.case(
            "L.det(a / 8), L.slogdet(a)", lambda a: (la.det(a / 8), *la.slogdet(a)), 256, a=a
        )


def factoring(d):
    m, n, stack = d.pick(1, 4, 7), d.pick(3, 4, 12), d.pick((), (2,))
    a, case = d.finite((*stack, m, n), INEXACT), d.case
    mode, full = d.pick("reduced", "complete"), d.pick(True, False)
    yield case(f'L.qr(a, "{mode}")', lambda a: la.qr(a, mode), 256, a=a)

    def singular(a):
        u, s, vh = la.svd(a, full)
        k = s.shape[-1]
        convert = lambda u, s, vh: (
            s,
            (u[..., :k] * s[..., None, :]) @ vh[..., :k, :],
            adjoint(u) @ u,
            vh @ adjoint(vh),
        )
        return Judged(convert=convert, wanted=convert(u, s, vh))

    yield case(f"L.svd(a, {{ full_matrices = {str(full).lower()} }})", singular, 64, a=a)
    yield case(
        "L.svdvals(a), L.pinv(a), L.matrix_rank(a)",
        lambda a: (la.svd(a)[1], la.pinv(a), la.matrix_rank(a)),
        1024,
        a=a,
    )
    tall = d.finite((d.pick(2, 30), 4), a.dtype.name)
    b = d.finite((len(tall), *d.pick((), (2,))), a.dtype.name)
    yield case("L.lstsq(t, b)", lambda t, b: la.lstsq(t, b, None), 256, t=tall, b=b)
    s = d.finite((*stack, n, n), a.dtype.name)
    h, upper = (s @ adjoint(s) + n * np.eye(n)).astype(s.dtype), d.pick(True, False)
    yield case(
        f"L.cholesky(h, {str(upper).lower()})",
        lambda h: adjoint(la.cholesky(h)) if upper else la.cholesky(h),
        64,
        h=h,
    )

    def hermitian(s):
        convert = lambda w, v, alone: (w, (v * w[..., None, :]) @ adjoint(v), alone)
        w, v = la.eigh(s, "LU"[upper])
        return Judged(convert=convert, wanted=convert(w, v, w))

    letter = "LU"[upper]
    yield case(
        f'local w, v = L.eigh(s, "{letter}"); return w, v, L.eigvalsh(s, {{ UPLO = "{letter}" }})',
        hermitian,
        128,
        s=s,
    )

    def general(s):
        def convert(w, v, alone):
            as_given = lambda x: x.astype(w.dtype)
            return (
                as_given((v * w[..., None, :]) @ la.inv(v)),
                np.sort(abs(alone)),
                la.norm(v, axis=-2),
            )

        w, v = la.eig(s)
        return Judged(convert=convert, wanted=convert(w + 0j, v, w))

    yield case("local w, v = L.eig(s); return w, v, L.eigvals(s)", general, 1024, s=s)


def matrices(d):
    kind, case = d.type(f"int32 {INEXACT}"), d.case
    a, b, k = d.finite((2, 4, 3), kind), d.finite((4, 3, 5), kind), d.pick(-5, -1, 0, 2)
    yield case(
        "a:tensordot(b), L.tensordot(a, b, { axes = { { 3 }, { 2 } } }), a[1]:tensordot(b[1], 0)",
        lambda a, b: (
            np.tensordot(a, b),
            np.tensordot(a, b, ([2], [1])),
            np.tensordot(a[0], b[0], 0),
        ),
        scale=30,
        a=a,
        b=b,
    )
    yield case(
        "a:vecdot(a[1]), L.cross(a, a[2]), L.outer(a[{ 1, 1 }], a[{ 2, {}, 1 }])",
        lambda a: (
            (a.conj() * a[0]).sum(-1, a.dtype),
            np.cross(a, a[1]),
            np.outer(a[0, 0], a[1, :, 0]),
        ),
        scale=30,
        a=a,
    )
    yield case(
        f"L.diagonal(a, {k}), L.trace(a, {k}), L.trace(a[1])",
        lambda a: (a.diagonal(k, -2, -1), a.trace(k, -2, -1), a[0].trace()),
        scale=10,
        a=a,
    )
    order = d.pick(0, 1, 2, 3, -1, np.inf, -np.inf)
    word = lambda order: repr(order).replace("inf", "math.huge")
    yield case(
        f"L.vector_norm(a, {{ axis = 2, ord = {word(order)} }}), L.norm(a)",
        lambda a: (la.norm(a, order, 1), la.norm(a)),
        64,
        a=a,
    )
    for order in d.pick("fro", "nuc", 2, -2), d.pick(1, -1, np.inf, -np.inf):
        yield case(
            f"L.matrix_norm(a, {word(order)}), L.norm(a, {word(order)}, {{ 3, 1 }}, {{ keepdims = true }})",
            lambda a, o=order: (la.norm(a, o, (1, 2)), la.norm(a, o, (2, 0), True)),
            256,
            a=a,
        )


GROUPS = {
    group.__name__: group
    for group in (
        arranging,
        numeric,
        searching,
        filtering,
        complex_numbers,
        transforms,
        long_transforms,
        solving,
        factoring,
        matrices,
    )
}
