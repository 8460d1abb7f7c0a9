"""Seeded comparisons of the library's functions with NumPy and SciPy.

usage: library.py write|check FOLDER GROUP SEED ROUNDS SIZE HAS_DOUBLE

`write` leaves N.lua and N.npz for each case of a group of one of the files of cases. The
spec runs those, and leaves N-outK.npy, or N-outK.txt for a Lua value, or N.error. `check`
then judges them.
"""

import importlib
import itertools
import os
import pathlib
import sys
import warnings

import numpy as np

from library_cases import Draw, Judged

GROUPS = {}
for path in pathlib.Path(__file__).parent.glob("*_cases.py"):
    GROUPS.update(importlib.import_module(path.stem).GROUPS)


def cases(group, seed, rounds, size, has_double):
    """Each case is dealt with before the next is drawn, so its function may use the group's variables."""
    for turn in range(rounds):
        draw = Draw(np.random.default_rng([seed + turn, *group.encode()]), size, has_double)
        yield from GROUPS[group](draw)


def stored_as_view(name, array, way):
    """What to store, and the Lua that makes the array a view of that."""
    if way == 1 and array.ndim > 1:
        return array.T.copy(), f"{name}.T"
    if way == 2 and array.ndim and array.size:
        return np.repeat(array, 2, 0)[::-1].copy(), f"{name}[{{ {{ -1, 1, -2 }} }}]"
    return array, name


def write(stem, case):
    stored, lines = {}, []
    for name, array in case.inputs.items():
        stored[name], view = stored_as_view(name, array, case.views[name])
        lines.append(f"local {name} = {view}")
    np.savez(stem + ".npz", **stored)
    code = case.lua if "return " in case.lua else "return " + case.lua
    with open(stem + ".lua", "w") as file:
        file.write("\n".join(lines + [code]))


def results(stem):
    for place in itertools.count(1):
        path = f"{stem}-out{place}"
        if os.path.exists(path + ".npy"):
            yield np.load(path + ".npy")
            continue
        if not os.path.exists(path + ".txt"):
            return
        kind, *words = open(path + ".txt").read().split()
        if kind == "boolean":
            yield words[0] == "true"
        elif kind == "integer":
            yield int(words[0])
        else:
            parts = [float.fromhex(word) for word in words]
            yield complex(*parts) if kind == "complex" else parts[0]


def widened(array):
    return array.astype({"f": np.float64, "c": np.complex128}.get(array.dtype.kind, array.dtype))


def check_type(got, wanted, case):
    """Floats are as wide as the widest input, and `float` stands in for NumPy's default."""
    if wanted.dtype.kind not in "fc":
        assert got.dtype == wanted.dtype, f"type {got.dtype}, not {wanted.dtype}"
        return
    assert got.dtype.kind == wanted.dtype.kind, f"type {got.dtype}, not like {wanted.dtype}"
    bits = [np.finfo(a.dtype).bits for a in case.inputs.values() if a.dtype.kind in "fc"]
    allowed = {max(bits + [32])} | ({16} if 16 in bits else set())
    assert np.finfo(got.dtype).bits in allowed, f"type {got.dtype}"


def compare(got, wanted, case):
    wanted = np.asarray(wanted)
    if isinstance(got, np.ndarray):
        check_type(got, wanted, case)
    got = np.asarray(got)
    assert got.shape == wanted.shape, f"shape {got.shape}, not {wanted.shape}"
    if wanted.dtype.kind not in "fc":
        right = got.astype(wanted.dtype) == wanted
    else:
        kinds = [a.dtype for a in case.inputs.values() if a.dtype.kind in "fc"] or [np.float32]
        info = max((np.finfo(kind) for kind in kinds), key=lambda each: each.eps)
        finite = np.abs(wanted[np.isfinite(wanted)])
        sizes = np.abs(np.nan_to_num(wanted, posinf=0, neginf=0))
        scale = sizes if case.each else finite.max(initial=case.scale)
        room = case.ulps * (float(info.eps) * scale + float(info.tiny))
        right = np.ones(got.shape, bool)
        for part in np.real, np.imag:
            x, y = part(got).astype(np.float64), part(wanted)
            is_equal = (x == y.astype(info.dtype)) | (np.isnan(x) & np.isnan(y))
            right &= is_equal | (np.abs(x - y) <= room)
    if not right.all():
        at = tuple(np.argwhere(~right)[0])
        given = {name: a[at] for name, a in case.inputs.items() if a.shape == got.shape}
        raise AssertionError(
            f"{(~right).sum()} differ; at {at} {given}: {got[at]}, not {wanted[at]}"
        )


def check(stem, case):
    if os.path.exists(stem + ".error"):
        raise AssertionError(open(stem + ".error").read())
    got = list(results(stem))
    wanted = case.python(**{name: widened(a) for name, a in case.inputs.items()})
    if isinstance(wanted, Judged):
        got, wanted = wanted.convert(*got), wanted.wanted
    wanted = list(wanted) if isinstance(wanted, (tuple, list)) else [wanted]
    assert len(got) == len(wanted), f"{len(got)} results, not {len(wanted)}"
    for each, expected in zip(got, wanted):
        compare(each, expected, case)


def main(action, folder, group, *numbers):
    warnings.simplefilter("ignore")
    failures = 0
    for number, case in enumerate(cases(group, *map(int, numbers)), 1):
        try:
            {"write": write, "check": check}[action](f"{folder}/{number}", case)
        except AssertionError as problem:
            inputs = ", ".join(
                f"{name} {a.dtype}{list(a.shape)}" for name, a in case.inputs.items()
            )
            print(f"{case.lua}\n    with {inputs}: {problem}")
            failures += 1
    sys.exit(failures > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
