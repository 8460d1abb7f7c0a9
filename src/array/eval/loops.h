/* A loop that reads nothing would grow its graph without end. So a graph that is too deep is cut in
 * two, and what the newer part needs of the older is evaluated. The cut goes where that is least,
 * which in a loop is between two iterations.
 *
 * A loop of element-wise work runs many iterations in one kernel. Any other that repeats itself is
 * a regular loop, and is evaluated one iteration at a time, so that one schedule and the same few
 * kernels serve all the way. Finalisers may run inside these. */
#pragma once

#include "array/base/thresholds.h"
#include "array/graph/record.h"

static inline bool clc_array_is_too_deep(const clc_array *array) {
  return clc_record_of(array)->depth > CLC_MOST_DEPTH &&
         clc_record_of(array)->place == CLC_ON_DEVICE;
}

/* For a new array that is too deep: evaluates the older part of its graph. */
clc_status clc_array_cut(clc_array *array);

/* Before arrays are evaluated: if they end a regular loop, evaluates its last iterations one by
 * one. */
clc_status clc_finish_loops(clc_array *const *arrays, size_t count);
