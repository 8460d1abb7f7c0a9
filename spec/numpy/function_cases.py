"""Cases of library.py for einsum, windows, fits, slopes and their like."""

import numpy as np
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view

from library_cases import ANY, FLOATS, INEXACT, REAL, listed

trapezoid = getattr(np, "trapezoid", None) or np.trapz

EINSUMS = """ij,jk->ik ij,jk ji ii ii->i iij->ji ij-> i,i i,j Ba,aA bij,bjk->bik ij,ij->j ijk,kjl->li
    ...ij,...jk ...ii->...i i...->... i...j,j...->...i ,ij ij,jk,kl,lm->im ia,ib,ic->abc i,ij,j
    ab,cd,bc,da iji,jk->ik ij,kl->""".split()


def random_subscripts(d):
    terms = ["".join(d.rng.choice(list("abcd"), d.pick(0, 1, 2, 3))) for _ in range(d.pick(2, 4))]
    letters = d.rng.permutation(sorted(set("".join(terms))))
    return ",".join(terms) + "->" + "".join(letters[: d.pick(0, 1, 2, 3)])


def einsum(d):
    for text in EINSUMS + [random_subscripts(d) for _ in range(12)]:
        lengths = {letter: d.pick(0, 1, 1, *range(2, 6), *range(2, 6)) for letter in text}
        kind, operands = d.type(f"bool int32 uint8 int64 {INEXACT}"), {}
        for place, term in enumerate(text.split("->")[0].split(",")):
            shape = []
            for letter in term.replace("...", "."):
                shape += d.pick([], [3], [2, 1], [2, 3]) if letter == "." else [lengths[letter]]
            operands[f"a{place}"] = d.finite(tuple(shape), kind)
        yield d.case(
            f'A.einsum("{text}", {", ".join(operands)})',
            lambda **given: np.einsum(text, *given.values()),
            64,
            scale=2.0 ** len(operands),
            **operands,
        )
    a, b = d.finite((4, 1), "int32"), d.finite((3, 5), "float32")
    yield d.case('A.einsum(" i j, j k -> k i", a, b)', lambda a, b: b.sum(0)[:, None] * a.T, a=a, b=b)


def rearranging(d):
    a, case = d.array(d.shape(3), ANY), d.case
    yield case("a:swapaxes(1, -1), a:swapaxes(2, 2)", lambda a: (a.swapaxes(0, -1), a), a=a)
    b = d.array((6, 5), ANY)
    yield case("b:split(3)", lambda b: np.split(b, 3), b=b)
    cuts = d.rng.integers(-7, 8, 4)
    yield case("b:split(i, 2)", lambda b, i: np.split(b, cuts, 1), b=b, i=cuts + (cuts >= 0))
    k = d.pick(-7, -2, 0, 1, 3)
    yield case(f"b:diag({k}), b[1]:diag({k})", lambda b: (np.diag(b, k), np.diag(b[0], k)), b=b)
    for window, axes in ((2, 3), (0, 1)), ((d.pick(0, 1, 6),), (0,)), ((2, 3), (1, 1)):
        yield case(
            f"b:sliding_window_view({listed(window)}, {listed([axis + 1 for axis in axes])})",
            lambda b: sliding_window_view(b, window, axes),
            b=b,
        )
    yield case("b:sliding_window_view { 6, 2 }", lambda b: sliding_window_view(b, (6, 2)), b=b)
    keys = {name: d.array((3, 40), f"bool {REAL}", share=0.8) for name in "xyz"}
    yield case(
        "A.lexsort { x, y, z }, A.lexsort({ x, y }, 1), z:lexsort()",
        lambda x, y, z: (np.lexsort((x, y, z)) + 1, np.lexsort((x, y), 0) + 1, np.lexsort(z) + 1),
        **keys,
    )
    for length, k in (9, 9), (3000, d.pick(5, 2900)):
        c = d.array((2, length), f"bool {REAL}", share=0.5)
        yield case(
            f"c:topk({k}, {{ largest = false }})",
            lambda c: (np.sort(c)[:, :k], np.argsort(c, kind="stable")[:, :k] + 1),
            c=c,
        )


def samples(d):
    case, kind = d.case, d.type(FLOATS)
    a = d.array(d.shape(3, False), kind) * d.pick(1, 300)
    yield case(
        "a:logsumexp(), a:logsumexp(2), a:logsumexp({ 1, 3 }, { keepdims = true })",
        lambda a: [scipy.special.logsumexp(a, *rest) for rest in ([], [1], [(0, 2), None, True])],
        scale=1,
        a=a,
    )
    values, weights = d.array(300, f"int16 uint8 {kind}"), d.finite(300, f"int64 {kind}")
    yield case(
        "(v:histogram(8, -4, 4, { weights = w })), (v:histogram({ -1e9, 0, 1, 1e9 }, { weights = w }))",
        lambda v, w: [
            np.histogram(v[np.isfinite(v)], bins, weights=w[np.isfinite(v)])[0]
            for bins in (np.linspace(-4, 4, 9), [-1e9, 0, 1, 1e9])
        ],
        64,
        v=values,
        w=weights,
    )
    edges = np.linspace(0.1, 0.8, 8).astype(np.float32)
    yield case(
        "(v:histogram(7, 0.1, 0.8, { weights = w }))",
        lambda v, w: np.histogram(v, edges.astype(float), weights=w)[0],
        v=np.concatenate([np.nextafter(edges, np.float32(to)) for to in (0, 1)] + [edges]),
        w=1 << np.arange(24),
    )
    f = d.finite((4, 5), f"uint8 {INEXACT}")
    x = np.cumsum(d.rng.integers(1, 9, 5)).astype(d.pick(f.real.dtype, np.int64))
    for order in 1, 2:
        yield case(
            f"f:gradient(0.5, x, {{ edge_order = {order} }})",
            lambda f, x: np.gradient(f, 0.5, x, edge_order=order),
            f=f,
            x=x,
        )
    yield case("f:gradient()", lambda f: np.gradient(f), f=f)
    yield case("f:gradient(2, { axis = -1 })", lambda f: np.gradient(f, 2, axis=-1), f=f)
    yield case(
        "f:trapezoid(x), f:trapezoid { dx = 0.25, axis = 1 }, f[1]:trapezoid(), f:trapezoid(f)",
        lambda f, x: [
            trapezoid(*rest) for rest in ([f, x], [f, None, 0.25, 0], [f[0]], [f * 1.0, f * 1.0])
        ],
        scale=100,
        f=f,
        x=x,
    )


def fitting(d):
    case, kind = d.case, d.type(f"int64 {INEXACT}")
    m, v = d.finite((3, 30), kind), d.finite(30, kind)
    yield case(
        "m:cov(), v:cov(), A.cov(m.T, v, { rowvar = false, bias = true }), m:corrcoef(v)",
        lambda m, v: (np.cov(m), np.cov(v), np.cov(m.T, v, False, True), np.corrcoef(m, v)),
        m=m,
        v=v,
    )
    often, shares = d.rng.integers(0, 4, 30), d.rng.integers(1, 9, 30)
    yield case(
        "m:cov { fweights = f }, m:cov { fweights = f, aweights = w, ddof = 2 }",
        lambda m, f, w: (np.cov(m, fweights=f), np.cov(m, fweights=f, aweights=w, ddof=2)),
        m=m,
        f=often,
        w=shares,
    )
    yield case(
        "m[1][{ { 1, 4 } }]:polyval(v), A.polyval({ 1, 0, 2 }, v), A.polyval({}, v * 1.0)",
        lambda m, v: (np.polyval(m[0, :4], v), np.polyval([1, 0, 2], v), v * 0.0),
        m=m,
        v=v,
    )
    degree = d.pick(0, 1, 2, 4)
    yield case(
        f"v:polyfit(m[1], {degree}), v:polyfit(m.T, {degree}, {{ w = w }})",
        lambda m, v, w: (np.polyfit(v, m[0], degree), np.polyfit(v, m.T, degree, w=w)),
        256,
        scale=1,
        m=m,
        v=v,
        w=shares,
    )
    few = np.array([1, 2, 2, 1], np.float32)
    yield case("x:polyfit(x * x, 2)", lambda x: np.polyfit(x, x * x, 2), 64, x=few)
    # The powers of years are too nearly parallel for floats.
    years = np.arange(1990, 2030)
    heights = ((years - 2000.0) ** 3 / 99 + d.rng.normal(size=40)).astype(np.float32)
    yield case("x:polyfit(y, 3)", lambda x, y: np.polyfit(x, y, 3), 64, True, x=years, y=heights)


def functions(d):
    """One group, since each costs two starts of Python."""
    for part in einsum, rearranging, samples, fitting:
        yield from part(d)


GROUPS = {"functions": functions}
