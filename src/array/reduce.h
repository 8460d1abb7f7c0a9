/* Reductions. They are lazy too, and the expression under one fuses into it. */
#pragma once

#include "array/array.h"

#define CLC_REDUCTIONS(X)                                                                          \
  X(sum) X(prod) X(min) X(max) X(mean) X(var) X(std) X(argmin) X(argmax) X(any) X(all)

typedef enum {
#define X(name) CLC_REDUCE_##name,
  CLC_REDUCTIONS(X)
#undef X
  CLC_REDUCE_code /* the script's own */
} clc_reduction;

enum { CLC_ALL_AXES = -1 };

/* argmin and argmax count from 1. */
clc_status clc_array_reduce(clc_reduction reduction, clc_array *array, int axis, bool keepdims,
                            clc_array **out);

/* `code` is an OpenCL C expression of a and b, and `identity` is of the array's type. The code is
 * compiled now, so that its errors are raised here. May wait. */
clc_status clc_array_reduce_with(const char *code, clc_number identity, clc_array *array, int axis,
                                 bool keepdims, clc_array **out);
