/* Keeping lazy graphs from growing without end. Finalisers may run inside. */
#pragma once

#include "array/graph/array.h"

enum { CLC_MOST_DEPTH = 48 };

/* If the graph under a new array has grown too deep, as a loop's does, evaluates its older part. */
clc_status clc_array_trim(clc_array *array);

/* Before arrays are evaluated: if they end a loop that has been going turn by turn, does the same
 * with its last turns. */
clc_status clc_arrays_finish_turns(clc_array *const *arrays, size_t count);
