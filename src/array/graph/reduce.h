/* Reductions, along the axes that have their bit set in `axes`. */
#pragma once

#include "array/graph/array.h"
#include "array/graph/ops.h"

#define CLC_REDUCTIONS(X) X(sum) X(prod) X(min) X(max) X(argmin) X(argmax) X(any) X(all)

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

extern const clc_reduction_info clc_reductions[CLC_REDUCE_code + 1];

/* The node of argmin or argmax has a second input: the index, from 1, of each element. */
clc_status clc_array_reduce(clc_reduction reduction, clc_array *array, unsigned axes, bool keepdims,
                            clc_array **out);

/* `code` is an expression of a and b in the computed type, and `identity` is of the array's type.
 */
clc_status clc_array_reduce_with(struct clc_snippet *code, clc_number identity, clc_array *array,
                                 unsigned axes, bool keepdims, clc_array **out);
