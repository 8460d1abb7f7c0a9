"""usage: judge.py write|check FOLDER SEED FIRST LAST MOST FAMILIES TYPE...

`write` makes cases FIRST to LAST in FOLDER: N.lua, and the N-inK.npy that it loads. They use arrays
of the named types, of about MOST elements at most. FAMILIES is `all`, or names with commas between.
Whoever runs them saves result K as N-outK.npy, or as N-outK.txt if it is a Lua value. `check` prints
each case whose results are not NumPy's.
"""

import random
import sys
import warnings
from pathlib import Path

import numpy as np
from expressions import Case
from families import FAMILIES
from model import DOUBLE, TYPES, ULONG


def make(seed, number, dtypes, most, only):
    case = Case(random.Random(f"{seed} {number}"), dtypes, most)
    families = [family for family in FAMILIES if only == "all" or family.__name__ in only.split(",")]
    family = families[(number - 1) % len(families)]
    results = family(case)
    returned = "return " + ", ".join(result.lua for result in results)
    return case, results, "\n".join([f"-- {family.__name__}", *case.lines, returned, ""])


def read(stem, expected):
    if stem.with_suffix(".npy").exists():
        return np.load(stem.with_suffix(".npy"))
    kind, text = stem.with_suffix(".txt").read_text().split()
    if kind != {"b": "boolean", "f": "float"}.get(expected.dtype.kind, "integer"):
        return np.array(f"{kind} {text}")
    if kind == "integer":
        number, info = int(text), np.iinfo(expected.dtype)
        number += 2**64 * (number < 0 and expected.dtype == ULONG)
        return np.array(number, expected.dtype if info.min <= number <= info.max else None)
    return np.array(text == "true" if kind == "boolean" else float.fromhex(text), expected.dtype)


def difference(got, result):
    """What is wrong, or None."""
    want = result.data
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype} {got.shape}, expected {want.dtype} {want.shape}"
    same = got == want
    if want.dtype.kind == "f":
        if result.slack is None:
            same &= np.signbit(got) == np.signbit(want)
        else:
            # Within the slack of the largest finite number, either side may overflow.
            top = float(np.finfo(want.dtype).max)
            error = np.abs(got.astype(DOUBLE).clip(-top, top) - want.astype(DOUBLE).clip(-top, top))
            same |= (error <= result.slack) & np.isfinite(result.slack)
        same |= np.isnan(got) & np.isnan(want)
    if np.all(same):
        return None
    at = tuple(np.argwhere(~np.asarray(same))[0])
    return (f"{np.size(same) - np.count_nonzero(same)} of {np.size(same)} differ; at "
            f"{[int(i) + 1 for i in at]} got {got[at]!r}, expected {want[at]!r}")


def main(action, folder, seed, first, last, most, only, *types):
    dtypes, folder, failed = [np.dtype(TYPES[name]) for name in types], Path(folder), False
    for number in range(int(first), int(last) + 1):
        case, results, source = make(seed, number, dtypes, int(most), only)
        if action == "write":
            (folder / f"{number}.lua").write_text(source)
            for i, (data, version) in enumerate(case.inputs, 1):
                with open(folder / f"{number}-in{i}.npy", "wb") as file:
                    np.lib.format.write_array(file, data, version)
            continue
        for i, result in enumerate(results, 1):
            try:
                problem = difference(read(folder / f"{number}-out{i}", result.data), result)
            except FileNotFoundError:
                error = folder / f"{number}.error"
                problem = error.read_text() if error.exists() else "it is missing"
            if problem:
                inputs = ", ".join(f"{data.dtype.name} {data.shape}" for data, _ in case.inputs)
                print(f"seed {seed}, case {number}, result {i}: {problem}\n"
                      f"-- inputs: {inputs}\n{source}")
                failed = True
                break
    return failed


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # overflows and NaNs are on purpose
    sys.exit(main(*sys.argv[1:]))
