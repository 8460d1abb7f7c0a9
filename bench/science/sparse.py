"""The inputs of sparse.lua."""

import math


def poisson(known):
    sparse, side = known["scipy"].sparse, math.isqrt(known["n"] // 4)
    bands = [known["xp"].full(side - abs(k), -1 if k else 2, "float32") for k in (-1, 0, 1)]
    line, eye = sparse.diags(bands, (-1, 0, 1), format="csr"), sparse.eye(side, dtype="float32")
    return lambda: sparse.kron(line, eye, "csr") + sparse.kron(eye, line, "csr")


def links(known):
    nodes, b = known["n"] // 8, known["b"]
    hubs = (b * 8).astype("int32") * (nodes // 8)
    rows = known["xp"].where(known["c"] < 0.125, hubs, (b * nodes).astype("int32"))
    return known["a"], (rows, (known["keys"] & 0x7FFFFFFF) % nodes)


def graph(known):
    shape = (known["n"] // 8,) * 2
    return known["scipy"].sparse.coo_matrix(known["sparse_links"], shape).tocsr()


MAKERS = {
    "sparse_poisson": poisson,
    "sparse_grid": lambda known: known["sparse_poisson"](),
    "sparse_links": links,
    "sparse_graph": graph,
}
