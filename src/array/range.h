/* Lazy arrays of evenly spaced values. None of these waits. */
#pragma once

#include "array/array.h"

/* The longs from, from + step... */
clc_status clc_array_range(clc_engine *engine, int64_t from, int64_t step, size_t count,
                           clc_array **out);

/* `count` values of a float type from `from` by `step`, the last of which is exactly `last`. */
clc_status clc_array_spaced(clc_engine *engine, clc_dtype type, double from, double step,
                            double last, size_t count, clc_array **out);

/* The identity matrix, of bool. */
clc_status clc_array_eye(clc_engine *engine, size_t size, clc_array **out);
