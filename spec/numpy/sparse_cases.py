"""Sparse matrices, for library.py."""

import numpy as np
import scipy.sparse as sp

from library_cases import COMPLEX, FLOATS

VALUES = f"int32 int64 {FLOATS} {COMPLEX}"


def entries(draw, shape, names, name="m"):
    """The inputs of a matrix with repeats and empty rows, and the Lua that makes it."""
    count = int(draw.rng.integers(0, 2 * shape[0] * shape[1] + 1)) // draw.pick(1, 4)
    rows, columns = (draw.rng.integers(1, max(length, 1) + 1, count) for length in shape)
    return named(name, draw.finite(count, names), rows, columns, shape)


def named(name, values, rows, columns, shape):
    lua = f"local {name} = sparse.coo({name}v, {name}r, {name}c, {{ {shape[0]}, {shape[1]} }}) "
    return {name + "v": values, name + "r": rows, name + "c": columns}, lua


def matrix(inputs, shape, name="m"):
    places = inputs[name + "r"] - 1, inputs[name + "c"] - 1
    return sp.coo_matrix((inputs[name + "v"], places), shape).tocsr()


def fields(m):
    m = m.tocsr()
    m.sum_duplicates()
    return m.data, m.indices.astype(np.int32) + 1, m.indptr.astype(np.int32) + 1


def returned(lua):
    return f"local r = {lua} return r.data, r.indices, r.indptr"


def sparse_making(draw):
    for _ in range(8):
        shape, kind = draw.shape(2), draw.type(VALUES)
        given, lua = entries(draw, shape, kind)
        yield draw.case(lua + returned("m"), lambda **i: fields(matrix(i, shape)), **given)
        yield draw.case(lua + returned("m.T"), lambda **i: fields(matrix(i, shape).T), **given)

        order = np.argsort(given["mr"], kind="stable")
        offsets = np.searchsorted(given["mr"][order], np.arange(1, shape[0] + 2)) + 1
        yield draw.case(
            returned(f"sparse.csr(v, c, o, {{ {shape[0]}, {shape[1]} }})"),
            lambda v, c, o: fields(sp.csr_matrix((v, c - 1, o - 1), shape)),
            v=given["mv"][order],
            c=given["mc"][order],
            o=offsets,
        )
        dense = draw.array(shape, kind, [0.0], 0.6)
        yield draw.case(
            returned("sparse.from_dense(a)"), lambda a: fields(sp.csr_matrix(a)), a=dense
        )

        other_shape = draw.shape(2)
        other, other_lua = entries(draw, other_shape, kind, "n")
        yield draw.case(
            lua + other_lua + "return sparse.kron(m, n):todense()",
            lambda **i: np.kron(matrix(i, shape).toarray(), matrix(i, other_shape, "n").toarray()),
            **given,
            **other,
        )

        n, m = draw.shape(2, False)
        offsets = [int(k) for k in draw.rng.permutation(np.arange(1 - n, m))[:3]]
        kind = draw.type(f"{FLOATS} {COMPLEX}")
        bands = {
            f"d{i}": draw.array(len(np.eye(n, m).diagonal(k)), kind, [0.0])
            for i, k in enumerate(offsets)
        }
        lists = f"{{ {', '.join(bands)} }}, {{ {str(offsets)[1:-1]} }}"
        yield draw.case(
            returned(f"sparse.diags({lists}, {{ {n}, {m} }})"),
            lambda **i: fields(sp.diags(list(i.values()), offsets, (n, m))),
            **bands,
        )
        k = int(draw.rng.integers(-7, 8))
        yield draw.case(f"sparse.eye({n}, {m}, {k}):todense()", lambda: np.eye(n, m, k))


def sparse_methods(draw):
    for _ in range(8):
        shape, kind = draw.shape(2), draw.type(VALUES)
        given, lua = entries(draw, shape, kind)

        def case(code, python, **more):
            def judge(**i):
                return python(matrix(i, shape), **{name: i[name] for name in more})

            return draw.case(lua + code, judge, scale=100, **given, **more)

        k = int(draw.rng.integers(-7, 8))
        yield case("return m:todense()", lambda m: m.toarray())
        yield case(f"return m:diagonal({k})", lambda m: m.toarray().diagonal(k))
        yield case(
            "return m:sum(), m:sum(1), m:sum(-1)",
            lambda m: [m.toarray().sum(axis) for axis in (None, 0, 1)],
        )
        x = draw.finite(draw.pick(shape[1:], (shape[1], 3), (shape[1], 0)), VALUES)
        yield case("return m:matmul(x)", lambda m, x: m.toarray() @ x, x=x)
        x = draw.finite(draw.pick(shape, shape[1:], (shape[0], 1)), kind)
        yield case("return m:multiply(x):todense()", lambda m, x: m.toarray() * x, x=x)

        other, other_lua = entries(draw, shape, kind, "n")
        for code, python in [
            ("m + n", lambda m, n: m + n),
            ("-m - 3 * n", lambda m, n: -m - 3 * n),
            ("m:matmul(n.T)", lambda m, n: m @ n.T),
        ]:
            yield case(
                other_lua + returned(code),
                lambda m, **i: fields(python(m, matrix(i, shape, "n"))),
                **other,
            )


def sparse_products(draw):
    """Too large for the host. Rows are empty, short, at each border of being cut, and longer than a group's part."""
    lengths = [0, 1, 32, 33, 0, 255, 256, 257, 8192, 8193, *[0] * 1900, *draw.rng.integers(0, 30, 300), 0]
    shape = (len(lengths), 9000)
    rows = np.repeat(np.arange(1, shape[0] + 1), lengths)
    columns = np.concatenate([np.sort(draw.rng.permutation(shape[1])[:n]) + 1 for n in lengths])
    given, lua = named("m", draw.finite(len(rows), "float32"), rows, columns, shape)
    code = lua + "return m:matmul(x)"
    for more in (), (2,):
        x = draw.finite((shape[1], *more), "float32")
        yield draw.case(code, lambda x, **i: matrix(i, shape) @ x, x=x, **given)

    # These have more digits than a float. Short rows will do, and need only one kernel.
    kind = draw.type("int64 float64")
    given, lua = named("m", draw.finite(33, kind) * 1000003, rows[:33], columns[:33], shape)
    x = draw.finite(shape[1], kind) * 1000003
    yield draw.case(lua + "return m:matmul(x)", lambda x, **i: matrix(i, shape) @ x, x=x, **given)


def sparse_solvers(draw):
    for _ in range(6):
        n, kind = int(draw.rng.integers(1, 30)), draw.type(f"{FLOATS} {COMPLEX}")
        a, b = draw.array((n, n), kind, [0.0], 0.8), draw.finite(n, kind)
        rtol = 100 * float(np.finfo(kind).eps)
        start = draw.pick("", "x0 = b", "M = sparse.diags(1 / m:diagonal())")
        for name, part in ("cg", a + a.conj().T), ("bicgstab", a):
            yield draw.case(
                "local m = sparse.from_dense(a) "
                f"return (sparse.{name}(m, b, {{ rtol = {rtol}, {start} }}))",
                lambda a, b: np.linalg.solve(a, b),
                ulps=1e4,
                a=part + np.diag(np.abs(part).sum(1) + 1),
                b=b,
            )


def sparse(draw):
    for group in sparse_making, sparse_methods, sparse_products, sparse_solvers:
        yield from group(draw)


GROUPS = {"sparse": sparse}
