/* Writing arrays into parts of others. All of these may wait. */
#pragma once

#include "array/view.h"

/* `value` as elements of `type`, for storing. Floats into integers, and a Lua number that does not
 * fit, are errors. Never waits. */
clc_status clc_array_assignable(clc_array *value, clc_dtype type, clc_array **out);

/* The same, broadcast to `shape`. As in NumPy, it may have extra leading axes of length 1. */
clc_status clc_array_fit(clc_array *value, clc_dtype type, const clc_shape *shape, clc_array **out);

/* (*target)[slices] = value, which broadcasts. `*target` may be replaced, as by clc_array_own. */
clc_status clc_array_assign(clc_array **target, const clc_slice *slices, unsigned count,
                            clc_array *value);

clc_status clc_array_concatenate(clc_array *const *parts, size_t count, unsigned axis,
                                 clc_array **out);
clc_status clc_array_roll(clc_array *array, int64_t shift, unsigned axis, clc_array **out);
