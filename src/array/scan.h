/* Inclusive scans. With CLC_ALL_AXES the array is taken as one list. All of these may wait. */
#pragma once

#include "array/reduce.h"

/* Integers and bools give 64 bits. */
clc_status clc_array_cumsum(clc_array *array, int axis, clc_array **out);
clc_status clc_array_cumprod(clc_array *array, int axis, clc_array **out);

/* `code` is an associative OpenCL C expression of a and b, and `identity` is of the array's type.
 */
clc_status clc_array_scan(const char *code, clc_number identity, clc_array *array, int axis,
                          clc_array **out);
