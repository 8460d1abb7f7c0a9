/* The rows of the reductions. The node of argmin or argmax has a second input: the index, from 1,
 * of each element. */
#pragma once

#include "array/graph/table.h"

/* name, type rule, and the op that combines two terms, or for an index says that the first is
 * better */
// clang-format off
#define CLC_REDUCTIONS(X)                                                                          \
  X(sum, SUM, add) X(prod, SUM, multiply) X(min, SAME, minimum) X(max, SAME, maximum)              \
  X(argmin, INDEX, lt) X(argmax, INDEX, gt) X(any, LOGICAL, maximum) X(all, LOGICAL, minimum)
// clang-format on

#define X(name, ...) extern const clc_operation clc_##name##_operation;
CLC_REDUCTIONS(X)
X(reduce) /* with the script's code */
#undef X

typedef struct {
  unsigned axes; /* a bit for each */
  bool keepdims;
  clc_number identity; /* these two are for `reduce` alone */
  clc_snippet *code;
} clc_reduction;

/* Of an array of float or double that is not empty. Where the sum overflows, it is taken again in
 * a larger unit, as lib/array/statistics.lua does for the other types. */
clc_status clc_array_mean(clc_array *array, const clc_reduction *how, clc_array **out);
