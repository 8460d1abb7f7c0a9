/* Runs an expression over its shape, a block of rows at a time, so that what passes between its
 * loops stays in the cache. The nodes under `value` are as expression.h says. */
#pragma once

#include "array/graph/operation.h"

/* Writes `value`, which broadcasts to `shape`, to `layout` in `to`. If that is all of a new array,
 * it `may_overrun` its rows. */
clc_status clc_sweep_into(const clc_array *value, const clc_shape *shape, char *to,
                          const clc_layout *layout, bool may_overrun);

/* Writes the elements of a reduction that finds no index. */
clc_status clc_sweep_reduction(const clc_array *node, char *to);
