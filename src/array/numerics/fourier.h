/* Fourier transforms on the host, computed in double. Any thread may call it. */
#pragma once

#include "array/numerics/vkfft.h"

/* Transforms complex numbers in place. They are pairs of floats or of doubles. */
clc_status clc_fourier(const clc_transform_kind *kind, void *pairs);

/* About how long that takes, in the units of array/base/thresholds.h. */
double clc_fourier_work(const clc_transform_kind *kind);
