"""Cases of library.py for clcore.ndimage."""

import numpy as np
import scipy.ndimage as ni

from library_cases import FLOATS, Judged, listed
from signal_cases import lua_options

MODES = "reflect", "constant", "nearest", "mirror", "wrap"


def sampling(d):
    for mode in *MODES, "grid-constant", "grid-wrap", "grid-mirror":
        for order in 0, 1:
            # Quarters reach the edges and the ties, and lose nothing in any type.
            for shape in (d.pick(1, 2, 5),), d.shape(d.pick(2, 3), False):
                # SciPy's reflection is off by 1e-15 at some places, which rounds a half down.
                whole = "" if order and mode in ("reflect", "grid-mirror") else "uint8 int16"
                a = d.finite(shape, f"{FLOATS} complex64 {whole}")
                reach = d.pick(8, 80) if len(shape) > 1 else 80
                places = d.rng.integers(-reach, 20 + reach, (len(shape), 20, 15)) / 4
                options = dict(order=order, mode=mode, cval=3)
                yield d.case(
                    f"ndimage.map_coordinates(a, places, {lua_options(options)})",
                    lambda a, places: ni.map_coordinates(a, places - 1, **options),
                    a=a,
                    places=places.astype(d.pick("float32", "float32", "int32")),
                )
    yield d.case(
        'ndimage.map_coordinates(a, { rows, columns }, { output = "float" })',
        lambda a, rows, columns: ni.map_coordinates(
            a, np.array(np.broadcast_arrays(rows, columns)) - 1, float, order=1
        ),
        a=d.finite((30, 40), "uint8"),
        rows=d.rng.uniform(0, 31, (50, 1)).astype("float32"),
        columns=d.rng.uniform(0, 41, 60).astype("float32"),
    )


def blurring(d):
    for mode in MODES:
        rank = d.pick(1, 2, 3)
        a = d.finite(d.shape(rank, False) if d.pick(0, 1) else (20, 17, 3)[:rank], f"{FLOATS} complex64")
        sigma = tuple(d.pick(0, 0.7, 1.5, 3) for _ in a.shape)
        options = dict(mode=mode, cval=1.5, order=tuple(d.pick(0, 0, 1, 2, 3) for _ in a.shape))
        options.update(d.pick({}, dict(truncate=2.5), dict(radius=3)))
        yield d.case(
            f"ndimage.gaussian_filter(a, {listed(sigma)}, {lua_options(options)})",
            lambda a: ni.gaussian_filter(a, sigma, **options),
            scale=4,
            a=a,
        )
    picture = d.rng.integers(0, 256, (20, 30, 3)).astype("uint8")
    yield d.case(
        'ndimage.gaussian_filter(a, 2, { axes = { 1, 2 }, mode = { "wrap", "nearest" }, output = "float" })',
        lambda a: ni.gaussian_filter(a, (2, 2, 0), output=float, mode=("wrap", "nearest", "wrap")),
        a=picture,
    )
    # A sum that is very near to a whole number may fall on its other side.
    wanted = ni.gaussian_filter(picture, 1.3)
    yield d.case(
        "ndimage.gaussian_filter(a, 1.3)",
        lambda a: Judged(
            convert=lambda got: [got.dtype == a.dtype, np.abs(got - 1.0 * wanted).max() <= 1, np.mean(got != wanted) < 0.01],
            wanted=[True] * 3,
        ),
        a=picture,
    )


def medians(d):
    """The first three are large enough for kernels, each of which is a build."""
    for kind, shape, size in (
        ("float32", (19, 37), (3, 3)),
        ("float32", (7, 21), (d.pick(5, 6), d.pick(6, 7))),
        ("uint64", (30, 37), (2, 2)),
        ("float32", (40,), (d.pick(1, 8, 9),)),
        ("int16", (2, 3, 2), (3, 1, 3)),
        ("bool", (9, 11), (2, 3)),
    ):
        a = d.array(shape, kind, [np.inf, -np.inf, 0, 1e30])
        a = a << np.uint64(59) if kind == "uint64" else a
        origin = tuple(int(d.rng.integers(-(n // 2), (n + 1) // 2)) for n in size)
        options = dict(mode=d.pick(*MODES), cval=1, origin=origin)
        yield d.case(
            f"ndimage.median_filter(a, {listed(size)}, {lua_options(options)})",
            lambda a: ni.median_filter(a, size, **options),
            0,
            a=a,
        )
    footprint = d.rng.permutation(np.arange(12) < 9).reshape(3, 4)
    yield d.case(
        "ndimage.median_filter(a, { footprint = f, axes = { 3, 1 } })",
        lambda a, f: ni.median_filter(a, footprint=f.T[:, None]),
        0,
        a=d.finite((8, 2, 9), "float32"),
        f=footprint,
    )


def spiral(side):
    picture = np.zeros((side, side), bool)
    for edge in range(0, side // 2 - 1, 2):
        far = side - 1 - edge
        picture[edge, max(edge - 2, 0) : far + 1] = picture[edge : far + 1, far] = True
        picture[far, edge : far + 1] = picture[edge + 2 : far + 1, edge] = True
    return picture


def labelling(d):
    side = int(d.size**0.5) // 2
    comb = np.indices((side, side))[1] % 2 == 0
    comb[-1] = True
    pictures = spiral(side), comb, np.ones((side, side), bool), np.ones((d.size // 16, 1), bool)
    for a in *pictures, d.rng.random((side, side)) < 0.6, np.zeros((3, 4)), np.ones((0, 3)):
        yield d.case("ndimage.label(a)", lambda a: ni.label(a), a=a.astype("float32"))
    for rank in 1, 2, 2, 2, 3, 3, 4:
        shape = d.rng.integers(1, 2 + int(900 ** (1 / rank)), rank)
        a = d.finite(shape, "int8 float32") * (d.rng.random(shape) < d.pick(0.3, 0.6))
        half = d.rng.random((3,) * rank) < d.pick(0.15, 0.4, 1)
        yield d.case("ndimage.label(a)", lambda a: ni.label(a), a=a)
        yield d.case("ndimage.label(a, s)", lambda a, s: ni.label(a, s), a=a, s=half | np.flip(half))


def everything(d):
    for part in sampling, blurring, medians, labelling:
        yield from part(d)


GROUPS = {"ndimage": everything}
