"""The other libraries of the array suite. It answers tab-separated requests, one a line:

    peers                     name=version for each library that runs on the device
    check PEER N CODE         a digest of the result: its count, its total, and samples
    time PEER N CODE CALLS    median seconds of one call, in batches of CALLS
    error PEER N LEFT RIGHT   the relative error of the product of two inputs, beside that in double

CODE is an expression of the inputs, which are those of inputs.lua, and of `xp`, the library.
`scipy` is SciPy, or CuPy's. Each bench/science/NAME.py adds inputs: MAKERS has a function for each name.
usage: peers.py DEVICE_NAME DEVICE_TYPE
"""

import functools
import math
import os
import pathlib
import runpy
import statistics
import sys
import time
import types

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
import scipy.sparse.linalg
import scipy.special

DEVICE_NAME, DEVICE_TYPE = sys.argv[1:3]
PERIOD = 1000003
SAMPLES = 97
SECONDS = 0.03
MAKERS = {}
for path in pathlib.Path(__file__).parent.parent.glob("science/*.py"):
    MAKERS.update(runpy.run_path(str(path))["MAKERS"])


def hashes(count, salt):
    x = (np.arange(count, dtype=np.uint32) + np.uint32(salt)) * np.uint32(2654435761)
    x = (x ^ (x >> np.uint32(15))) * np.uint32(2246822519)
    return x ^ (x >> np.uint32(13))


@functools.lru_cache(maxsize=4)
def floats(count, salt):
    block = (hashes(PERIOD, salt * PERIOD) >> np.uint32(8)).astype(np.float32) / np.float32(2**24)
    return np.resize(block, count)


class Inputs(dict):
    """The names that CODE can use, each made on first use."""

    def __init__(self, peer, n):
        side = 2 ** ((n.bit_length() - 1) // 2)
        super().__init__(xp=peer.xp, np=np, scipy=peer.scipy, n=n)
        self.makers = {
            "a": lambda: peer.upload(floats(n, 1)),
            "b": lambda: peer.upload(floats(n, 2)),
            "c": lambda: peer.upload(floats(n, 3)),
            "x": lambda: peer.upload(floats(64, 1)),
            "y": lambda: peer.upload(floats(64, 2)),
            "keys": lambda: peer.upload(hashes(n, 0).view(np.int32)),
            "places": lambda: peer.upload((hashes(10**6, 0) % 1000 + 1).astype(np.int64)),
            "m": lambda: self["a"].reshape(side, -1),
            "k": lambda: self["b"].reshape(side, -1),
            "tall": lambda: self["a"].reshape(-1, 16),
            "wide": lambda: self["a"].reshape(16, -1),
        }
        self.makers.update({name: functools.partial(make, self) for name, make in MAKERS.items()})
        self.upload = peer.upload

    def factor(self, name):
        """`left_float32_2_3` has that type and shape, and elements around 0; so has `right_...`.
        `definite_...` is the former times its transpose, and the identity."""
        side, dtype, *shape = name.split("_")
        shape, is_complex = [int(length) for length in shape], dtype == "complex64"
        values = floats(math.prod(shape) << is_complex, 2 if side == "right" else 1) - np.float32(0.5)
        if dtype == "bfloat16":
            return self.upload(values.reshape(shape)).bfloat16()
        values = (values.view(dtype) if is_complex else values.astype(dtype)).reshape(shape)
        return self.upload(values @ values.T + np.eye(shape[0]) if side == "definite" else values)

    def has(self, name):
        return name in self.makers or name.startswith(("left_", "right_", "definite_"))

    def __missing__(self, name):
        self[name] = self.makers[name]() if name in self.makers else self.factor(name)
        return self[name]


def library(xp, version, upload, download, finish, wrap=lambda function: function, scipy=scipy):
    return types.SimpleNamespace(**locals())


def open_numpy():
    return library(np, np.__version__, np.asarray, np.asarray, lambda: None)


def open_pyopencl():
    import pyopencl as cl
    import pyopencl.array
    import pyopencl.clmath
    import pyopencl.tools

    devices = [d for p in cl.get_platforms() for d in p.get_devices() if DEVICE_NAME in d.name]
    queue = cl.CommandQueue(cl.Context(devices[:1]))
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    xp = types.SimpleNamespace(**{**vars(cl.clmath), **vars(cl.array), "queue": queue})
    upload = functools.partial(cl.array.to_device, queue, allocator=pool)
    return library(xp, cl.VERSION_TEXT, upload, lambda a: a.get(), queue.finish)


def open_cupy():
    import cupy
    import cupyx.scipy.ndimage
    import cupyx.scipy.signal
    import cupyx.scipy.sparse.linalg
    import cupyx.scipy.special

    finish = cupy.cuda.Device().synchronize
    return library(cupy, cupy.__version__, cupy.asarray, cupy.asnumpy, finish, scipy=cupyx.scipy)


def open_torch():
    import torch

    torch.cuda.init()
    torch.backends.cudnn.allow_tf32 = False  # or a convolution keeps only three digits
    return library(
        torch,
        torch.__version__,
        lambda a: torch.from_numpy(a).cuda(),
        lambda a: a.cpu().numpy(),
        torch.cuda.synchronize,
    )


def open_compiled():
    peer = open_torch()
    peer.wrap = peer.xp.compile
    return peer


OPENERS = {"numpy": open_numpy, "pyopencl": open_pyopencl}
if DEVICE_TYPE == "gpu":
    OPENERS.update(cupy=open_cupy, torch=open_torch, compiled=open_compiled)
PEERS = {}


def peers():
    wanted = os.environ.get("BENCH_PEERS", ",".join(OPENERS)).split(",") + ["numpy"]
    for name, opener in OPENERS.items():
        try:
            if name in wanted:
                PEERS[name] = opener()
        except Exception as error:
            print(f"without {name}: {error}", file=sys.stderr)
    return [f"{name}={peer.version}" for name, peer in PEERS.items()]


@functools.lru_cache(maxsize=len(OPENERS))
def inputs(name, n):
    return Inputs(PEERS[name], n)


@functools.lru_cache(maxsize=len(OPENERS))
def prepare(name, n, code):
    known = inputs(name, int(n))
    names = [word for word in compile(code, "", "eval").co_names if known.has(word)]
    function = eval(f"lambda {', '.join(names)}: {code}", dict(known))
    return functools.partial(PEERS[name].wrap(function), *[known[word] for word in names])


def check(name, n, code):
    result = PEERS[name].download(prepare(name, n, code)()).ravel()
    places = np.arange(SAMPLES) * (result.size - 1) // (SAMPLES - 1)
    return [result.size, float(result.sum(dtype=np.float64)), *map(float, result[places])]


def product_error(name, n, left, right):
    peer, known = PEERS[name], inputs(name, int(n))
    a, b = known[left], known[right]
    exact = (a.double() @ b.double()) if name == "torch" else a.astype(float) @ b.astype(float)
    return [math.sqrt(float(((a @ b - exact) ** 2).sum() / (exact**2).sum()))]


def measure(name, n, code, calls):
    function, finish, times = prepare(name, n, code), PEERS[name].finish, []
    while sum(times) < SECONDS:
        start = time.perf_counter()
        for _ in range(int(calls)):
            function()
        finish()
        times.append(time.perf_counter() - start)
    return [statistics.median(times) / int(calls)]


VERBS = {"peers": peers, "check": check, "time": measure, "error": product_error}

for line in sys.stdin:
    verb, *words = line.rstrip("\n").split("\t")
    try:
        answer = ["ok", *VERBS[verb](*words)]
    except Exception as error:
        answer = ["error", repr(error)]
    print(*answer, sep="\t", flush=True)
