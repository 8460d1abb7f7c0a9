/* Reductions. They are lazy too, and the expression under one fuses into it. */
#pragma once

#include "array/array.h"
#include "array/ops.h"

#define CLC_REDUCTIONS(X)                                                                          \
  X(sum) X(prod) X(min) X(max) X(mean) X(var) X(std) X(argmin) X(argmax) X(any) X(all)

typedef enum {
#define X(name) CLC_REDUCE_##name,
  CLC_REDUCTIONS(X)
#undef X
      CLC_REDUCE_code /* the script's own */
} clc_reduction;

typedef struct {
  const char *name;
  clc_op op; /* that combines two values, or for an index says that the first is better */
} clc_reduction_info;

/* var and std are made of others, and have no entry. */
extern const clc_reduction_info clc_reductions[CLC_REDUCE_code + 1];

enum { CLC_ALL_AXES = -1 };

/* argmin and argmax count from 1. */
clc_status clc_array_reduce(clc_reduction reduction, clc_array *array, int axis, bool keepdims,
                            clc_array **out);

/* `code` is an OpenCL C expression of a and b, and `identity` is of the array's type. The code is
 * compiled now, so that its errors are raised here. May wait. */
clc_status clc_array_reduce_with(const char *code, clc_number identity, clc_array *array, int axis,
                                 bool keepdims, clc_array **out);

/* The inner product of two vectors, of rank 0. */
clc_status clc_array_dot(clc_array *a, clc_array *b, clc_array **out);
