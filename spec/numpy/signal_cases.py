"""Cases of library.py for clcore.signal."""

import numpy as np
import scipy.signal as ss

from library_cases import Judged, listed

BANDS = "lowpass", "highpass", "bandpass", "bandstop"


def widest(d):
    return "float64" if d.has_double else "float32"


def designs(d):
    kind = np.zeros(1, widest(d))
    for band in BANDS:
        for order in 1, 2, 3, int(d.rng.integers(4, 11)):
            fs = d.pick(2, 44100)
            edges = np.sort(d.rng.uniform(0.02, 0.49, 2) * fs).tolist()
            edges = edges if band.startswith("band") else d.pick(*edges)
            text = listed(edges) if band.startswith("band") else edges
            yield d.case(
                f'signal.butter({order}, {text}, "{band}", {{ fs = {fs} }})',
                lambda kind: ss.butter(order, edges, band, fs=fs, output="sos"),
                256,
                kind=kind,
            )
    # The gain is far smaller than the other coefficients.
    for order, edges, band in (6, 0.01, "lowpass"), (3, [0.2, 0.21], "bandpass"):
        text = listed(edges) if band == "bandpass" else edges
        yield d.case(
            f'signal.butter({order}, {text}, "{band}")[{{ 1, {{ 1, 1 }} }}]',
            lambda kind: ss.butter(order, edges, band, output="sos")[0, :1],
            1024,
            kind=kind,
        )
    plain = """boxcar hann hamming blackman blackmanharris nuttall flattop bartlett triang barthann
        bohman cosine lanczos parzen tukey"""
    shaped = [("tukey", alpha) for alpha in (0, 0.3, 2)] + [("kaiser", 8.6), ("kaiser", 100)]
    for window in *plain.split(), *shaped, ("gaussian", 2.5), ("general_hamming", 0.6), 4.0:
        n = d.pick(1, 2, 7, 16, 33)
        text = f'{{ "{window[0]}", {window[1]} }}' if type(window) is tuple else repr(window)
        yield d.case(
            f"signal.get_window({text}, {n}, {{ type = kind.type }}),"
            f"signal.get_window({text}, {n + 3}, false, {{ type = kind.type }})",
            lambda kind: (ss.get_window(window, n), ss.get_window(window, n + 3, False)),
            64,
            scale=1,
            kind=kind,
        )


def recursions(d):
    """Short signals run on the host. The others have one type and sections in fours, so that there
    is only one kernel to build."""
    name, case = widest(d), d.case

    def sections(count):
        band = d.pick(*BANDS)
        if band.startswith("band"):
            return ss.butter(count, [0.2, 0.6], band, output="sos").astype(name)
        order = 2 * count - d.pick(0, 1)
        return ss.butter(order, d.pick(0.05, 0.5, 0.9), band, output="sos").astype(name)

    for count, shape, axis in (
        (8, (d.size // 2 + 1,), 0),
        (4, (1100, 2), 0),
        (4, (70, 30), 1),
        (5, (2, 1, 3), 1),
        (d.pick(1, 2, 3), (3, 100), 1),
    ):
        sos, x = sections(count), d.finite(shape, name)
        zi = d.finite((len(sos), *shape[:axis], 2, *shape[axis + 1 :]), name)
        yield case(
            f"signal.sosfilt(sos, x, {{ axis = {axis + 1}, zi = zi }})",
            lambda sos, x, zi: ss.sosfilt(sos, x, axis, zi),
            1024,
            sos=sos,
            x=x,
            zi=zi,
        )
    for kind in "int16", "complex64":
        sos, x = sections(4), d.finite((2, 50), kind).astype(np.result_type(kind, name))
        x = x.astype(kind) if kind == "int16" else x
        yield case("signal.sosfilt(sos, x)", ss.sosfilt, 1024, sos=sos, x=x)
    yield case("signal.sosfilt_zi(sos)", ss.sosfilt_zi, 1024, sos=sections(4))
    for padtype, padlen in ("odd", None), ("even", 7), ("constant", None), ("none", None):
        sos, x = sections(d.pick(1, 4)), d.finite((d.pick(40, 300), 2), name)
        yield case(
            f'signal.sosfiltfilt(sos, x, 1, "{padtype}", {padlen or "nil"})',
            lambda sos, x: ss.sosfiltfilt(sos, x, 0, None if padtype == "none" else padtype, padlen),
            2048,
            sos=sos,
            x=x,
        )


def narrow_filters(d):
    """The error is at most that of SciPy's serial recurrence in the same type, within a factor that
    allows for chance. The exact result is taken in a wider type."""
    name = widest(d)
    wider, low = (np.longdouble, 1e-4) if d.has_double else (np.float64, 2e-3)
    if np.finfo(wider).eps >= np.finfo(name).eps:
        return
    for order, edges, band in (
        (8, 2 * low, "lowpass"),
        (4, [0.4, 0.4 + low], "bandpass"),
        (8, low, "highpass"),
        (8, 1 - low, "lowpass"),
        (4, [2 * low, 3 * low], "bandpass"),
    )[: d.size // 4000]:
        sos = ss.butter(order, edges, band, output="sos").astype(name)
        x = d.finite(d.size, name) + 1
        exact = ss.sosfilt(sos.astype(wider), x.astype(wider))
        allowed = 4 * np.abs(ss.sosfilt(sos, x) - exact).max()

        def excess(y):
            return [float(max(np.abs(y - exact).max() / allowed, 1))]

        yield d.case("signal.sosfilt(sos, x)", lambda sos, x: Judged(convert=excess, wanted=1.0), sos=sos, x=x)


def lua_options(options):
    def text(value):
        if isinstance(value, tuple):
            return "{ " + ", ".join(map(text, value)) + " }"
        return str(value).lower() if isinstance(value, bool) else repr(value)

    return "{ " + ", ".join(f"{key} = {text(value)}" for key, value in options.items()) + " }"


def spectra(d):
    case = d.case
    for kind, shape, axis, options in (
        ("float32", (1500,), 0, {}),
        ("float32", (100,), 0, {}),
        ("int16", (300, 2), 0, dict(window="hann", nperseg=32, noverlap=24, scaling="spectrum")),
        (widest(d), (2, 200, 3), 1, dict(nperseg=21, nfft=45, detrend="linear")),
        ("float32", (2, 200), 1, dict(window=("kaiser", 5), nperseg=16, mode="magnitude")),
        ("float32", (200,), 0, dict(nperseg=16, mode="complex", return_onesided=False)),
        ("complex64", (200,), 0, dict(nperseg=15, detrend=False)),
        ("complex64", (200,), 0, dict(nperseg=16, mode="angle", detrend=False)),
        ("complex64", (200, 2), 0, dict(nperseg=16, mode="phase", detrend=False)),
    ):
        yield case(
            f"signal.spectrogram(x, 8000, {lua_options(dict(options, axis=axis + 1))})",
            lambda x: ss.spectrogram(x * 1.0, 8000, axis=axis, **options),
            256,
            x=d.finite(shape, kind),
        )
    yield case(
        "signal.spectrogram(x, { window = w })",
        lambda x, w: ss.spectrogram(x, window=w),
        64,
        x=d.finite(99, "float32"),
        w=d.finite(10, "float32"),
    )
    for mode in "full", "same", "valid":
        for kinds, first, second, axes in (
            ("float32", (int(d.rng.integers(1, 300)),), (int(d.rng.integers(1, 300)),), None),
            ("float32", (int(d.rng.integers(2000, 9000)),), (int(d.rng.integers(2, 40)),), None),
            (f"{widest(d)} complex64 int16", (9, 12), d.shape(2, False), None),
            ("float32", (1, 3, 7), (4, 1, 8), None),
            ("float32", (3, 20, 1), (3, 6, 2), 1),
        ):
            yield case(
                f'signal.fftconvolve(a, b, "{mode}", {axes + 1 if axes else "nil"})',
                lambda a, b: ss.fftconvolve(a, b, mode, axes),
                64,
                a=d.finite(first, kinds),
                b=d.finite(second, kinds),
            )


def everything(d):
    for part in designs, recursions, narrow_filters, spectra:
        yield from part(d)


GROUPS = {"signal": everything}
