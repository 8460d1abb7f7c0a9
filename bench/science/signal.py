"""The inputs of signal.lua."""

import scipy.signal

MAKERS = {"sos": lambda known: known.upload(scipy.signal.butter(8, 0.1, output="sos"))}
