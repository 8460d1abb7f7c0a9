/* Keeping lazy graphs from growing without end, and from keeping much memory alive. */
#pragma once

#include "array/graph/array.h"

enum { CLC_MOST_DEPTH = 48 };

/* If the graph under a new array has grown too deep, as a loop's does, evaluates its older part. */
clc_status clc_array_trim(clc_array *array);

/* Before arrays are evaluated: if they end a loop that has been going turn by turn, does the same
 * with its last turns. */
clc_status clc_arrays_finish_turns(clc_array *const *arrays, size_t count);

/* Whether a small lazy array has long kept a large one alive, as a row or a sum that a loop logs at
 * each step does. It may be garbage. */
bool clc_engine_has_old_holder(const clc_engine *engine);

/* Evaluates those. One that cannot be evaluated is left for its reader to hear of. */
void clc_engine_store_holders(clc_engine *engine);
