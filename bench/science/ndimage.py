"""The inputs of ndimage.lua."""

import numpy as np


def turned(known):
    i, j = np.indices(known["m"].shape, np.float32)
    return known.upload(np.stack([0.96875 * i + 0.25 * j - 100, 0.96875 * j - 0.25 * i + 100]))


MAKERS = {
    "turned": turned,
    "blobs": lambda known: (known["k"][::16, ::16] < 0.5).repeat(16, 0).repeat(16, 1),
}
