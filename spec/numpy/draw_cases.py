"""Cases of library.py that test the distributions of random draws, with SciPy's as the judges."""

import numpy as np
from scipy import special, stats

from library_cases import Judged

# Each test would fail by chance for so few seeds.
LEAST_P_VALUE = 1e-5


def fits(counts, chances):
    """Pearson's test, with the rare outcomes as one."""
    assert counts[chances == 0].sum() == 0, "an impossible outcome"
    expected = chances * counts.sum()
    is_rare = expected < 5
    counts = np.append(counts[~is_rare], counts[is_rare].sum())
    expected = np.append(expected[~is_rare], expected[is_rare].sum())
    statistic = ((counts - expected) ** 2 / np.maximum(expected, 5)).sum()
    p_value = stats.chi2.sf(statistic, len(counts) - 1)
    assert p_value > LEAST_P_VALUE, f"a p-value of {p_value:.2g}"
    return [True]


def between(edges, cdf):
    """A test of how many draws are up to each edge. It holds though floats round, and underflow."""
    edges = np.unique(edges)
    chances = np.maximum(np.diff([0, *cdf(edges), 1]), 1e-12)

    def test(draws):
        assert np.isfinite(draws).all() and draws.min() >= 0, "a draw out of range"
        return fits(np.bincount(np.searchsorted(edges, draws), minlength=len(chances)), chances)

    return test


def seeded(d, lua, test, **inputs):
    seed = d.rng.integers(1 << 40)
    size = d.size if d.size > 10000 else 400  # for a simulator
    code = f"A.seed({seed}) local size = {size} return {lua}"
    return d.case(code, lambda **_: Judged(convert=test, wanted=True), **inputs)


def halfway(values, kind):
    """Edges between neighbouring floats, so that rounding takes no draw across one."""
    floats = np.clip(values, np.finfo(kind).tiny * 1e4, None).astype(kind)
    return (floats.astype(float) + np.nextafter(floats, kind(np.inf))) / 2


SHARES = np.concatenate([[0.003, 0.01], np.linspace(0.03, 0.97, 30), [0.99, 0.997]])


def continuous(d):
    for kind in [np.float32] + [np.float64] * d.has_double:
        name = f'"{kind.__name__}"'
        for k in 1e-30, 0.004, 0.3, 1, 1.01, 2.5, 100, 2.0**33:
            edges = halfway(special.gammaincinv(k, SHARES), kind)
            test = between(edges, lambda x: special.gammainc(k, x))
            yield seeded(d, f"A.gamma(size, {k}, {name})", test)
    test = between(stats.expon.ppf(SHARES), stats.expon.cdf)
    yield seeded(d, "A.exponential(size)", test)
    for a, b in (1, 1), (0.5, 0.5), (0.01, 0.03), (2, 0.2), (3, 7), (0.7, 1e12), (1e7, 3e7):
        edges = halfway(np.minimum(stats.beta.ppf(SHARES, a, b), 1 - 1e-6), np.float32)
        yield seeded(d, f"A.beta(size, {a}, {b})", between(edges, stats.beta(a, b).cdf))
    for a in 1e-30, 1e-300:
        yield seeded(d, f"A.beta(size, {a}, 3 * {a})", between([1e-9, 0.999], lambda _: [0.75] * 2))


def counts_of(distribution, mean, spread):
    edges = np.maximum(mean + np.round(spread * np.linspace(-4, 5, 60)).astype(np.int64), 0)
    if spread < 1e4:
        return between(np.append(edges, [0, 1]), distribution.cdf)
    # It is then as good as normal, where SciPy is not sure. The last bits must be random too.
    test = between(edges, lambda k: special.ndtr((k - mean) / spread))
    return lambda draws: test(draws) and fits(np.bincount(draws % 32), np.full(32, 1 / 32))


def discrete(d):
    for mean in 0, 0.002, 1, 9.9, 10, 13.7, 250, 1e6, 10**15 + 1, 4 * 10**18:
        test = counts_of(stats.poisson(float(mean)), int(mean), mean**0.5)
        yield seeded(d, f"A.poisson(size, {mean})", test)
    for n, p in [
        *((0, 0.5), (1, 0.3), (9, 0), (9, 1), (19, 0.5), (20, 0.5), (45, 0.77), (1000, 0.0101)),
        *((10**6, 0.4), (10**9, 2e-9), (10**9, 1 - 3e-8), (4 * 10**18, 0.3)),
    ]:
        test = counts_of(stats.binom(n, p), int(n * p), (n * p * (1 - p)) ** 0.5)
        yield seeded(d, f"A.binomial(size, {n}, {p})", test)


def choices(d):
    p = np.array([0, 0.5, 0.125, 0, 0.375, 0], np.float32)
    test = lambda draws: fits(np.bincount(draws - 1, minlength=6), p)
    yield seeded(d, "A.choice(6, size // 4, { p = p })", test, p=p)
    test = lambda draws: fits(np.bincount(draws // 10 - 1), np.full(3, 1 / 3))
    yield seeded(d, "A.choice({ 10, 20, 30 }, size // 4)", test)

    # Ordered pairs, by each of the three ways to choose without replacing.
    for n, weights in (6, p), (3, None), (8, None):
        first = np.full(n, 1 / n) if weights is None else weights.astype(float)
        chances = (np.outer(first / (1 - first), first) * (1 - np.eye(n))).ravel()
        test = lambda pairs: fits(np.bincount((pairs - 1) @ [n, 1], minlength=n * n), chances)
        options = "replace = false" + ("" if weights is None else ", p = p")
        loop = f"for i = 1, 800 do all[i] = A.choice({n}, 2, {{ {options} }}):totable() end"
        yield seeded(d, f"(function(all) {loop} return A.array(all) end) {{}}", test, p=p)


def draws(d):
    """One group, since each costs two starts of Python."""
    for part in continuous, discrete, choices:
        yield from part(d)


GROUPS = {"draws": draws}
