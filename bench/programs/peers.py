"""usage: peers.py PROGRAMS.py SHRINK PEER,PEER... NAME...

Runs the programs with numpy, torch, compiled (torch.compile) or jax, and prints lines of the peer, the
program, a finding and its numbers. The peer `check` gives samples of NumPy's state after two steps, and
`check_jax` and `check_torch` those of JAX's and PyTorch's.

Each pair has a process of its own, so that they compile side by side. They are timed one at a time.
"""

import math
import multiprocessing
import os
import statistics
import sys
import time

import numpy as np

CHECKED_STEPS, SAMPLES, ROUNDS = 2, 31, 5
DEVICE = "cpu" if os.environ.get("BENCH_DEVICE_TYPE") == "cpu" else "cuda"


def library(peer):
    """The names that the programs use."""
    names = {"wrap": lambda step: step, "finish": lambda state: None, "put": lambda a: a,
             "cast": lambda a, name: a.astype(name)}
    if peer in ("jax", "check_jax"):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax
        import jax.scipy.special

        jax.config.update("jax_default_matmul_precision", "highest")
        names.update(jax=jax, xp=jax.numpy, erf=jax.scipy.special.erf, put=jax.numpy.asarray, wrap=jax.jit,
                     finish=jax.block_until_ready)
    elif peer in ("torch", "compiled", "check_torch"):
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        import torch

        names.update(xp=torch, erf=torch.erf, put=lambda a: torch.from_numpy(a).to(DEVICE),
                     finish=lambda state: getattr(torch, DEVICE).synchronize(),
                     cast=lambda a, name: a.to(getattr(torch, name)))
        if peer == "compiled":
            names["wrap"] = torch.compile
    else:
        # NumPy has no erf. It is timed with tanh, which costs no more.
        names.update(xp=np, erf=exact_erf if peer == "check" else np.tanh)
    xp, put = names["xp"], names["put"]
    return dict(names, peer=peer, np=np, top=lambda a, axis: xp.amax(a, axis, keepdims=True),
                floats=lambda values: put(np.asarray(values, np.float32)),
                zeros=lambda *shape: put(np.zeros(shape, np.float32)),
                noise=lambda shape, seed: put(noise(shape, seed)))


def exact_erf(x):
    knots = np.linspace(-6, 6, 1 << 16)
    return np.interp(x, knots, [math.erf(knot) for knot in knots]).astype(x.dtype)


def noise(shape, seed):
    values = (np.arange(math.prod(shape)) * 7919 + seed * 104729) % 10007
    return (values.astype(np.float32) / 10007).reshape(shape)


def prepare(path, shrink, peer, name):
    """Returns a function that runs the program, the number of its steps, and the library."""
    names = dict(library(peer), shrink=shrink)
    with open(path) as file:
        exec(compile(file.read(), path, "exec"), names)
    steps, make = next(program[1:] for program in names["PROGRAMS"] if program[0] == name)
    first, step = make()
    # A step that has state of its own also sees to its own compiling.
    restart, finish = getattr(step, "restart", None), names["finish"]
    step = step if restart else names["wrap"](step)

    def run(count):
        state = [a + 0 for a in first]
        if restart:
            restart()
        finish(state)
        start = time.perf_counter()
        for _ in range(count):
            state = step(*state)
        finish(state)
        return state, time.perf_counter() - start

    return run, steps, names


def report(peer, run, steps, names, state):
    if peer.startswith("check"):
        places = np.arange(SAMPLES)
        state = [a.float().cpu().numpy() for a in state] if peer == "check_torch" else state
        return {"samples": [x for a in state for x in np.asarray(a).ravel()[places * (a.size - 1) // (SAMPLES - 1)]]}
    times = []
    while len(times) < ROUNDS and sum(times) < 3:
        state.clear()
        last, seconds = run(steps)
        state.extend(last)
        del last
        times.append(seconds)
    found = {"time": [statistics.median(times) / steps],
             "checksum": [float(names["cast"](state[0], "float32").mean())]}
    if peer == "torch" and DEVICE == "cuda":
        found["memory"] = [names["xp"].cuda.max_memory_allocated()]
    return found


def work(path, shrink, peer, name, everyone, turn):
    """Nobody is timed while another is starting or ending."""
    prepared = None
    try:
        run, steps, names = prepare(path, shrink, peer, name)
        prepared = run, steps, names, list(run(CHECKED_STEPS)[0])
    except Exception as error:
        print(f"without {peer} for {name}: {error!r}", file=sys.stderr)
    everyone.wait()
    try:
        with turn:
            for finding, numbers in report(peer, *prepared).items() if prepared else ():
                print(peer, name, finding, *numbers, flush=True)
    finally:
        everyone.wait()


def main(path, shrink, peers, *programs):
    pairs = [(peer, name) for peer in peers.split(",") for name in programs]
    everyone, turn = multiprocessing.Barrier(len(pairs)), multiprocessing.Lock()
    workers = [multiprocessing.Process(target=work, args=(path, int(shrink), *pair, everyone, turn))
               for pair in pairs]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
