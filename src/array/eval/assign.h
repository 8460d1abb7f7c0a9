/* Changing arrays. A value never changes while anything else refers to it, so each of these takes
 * the place where its caller keeps a reference, and may put another value there. None waits.
 *
 * The operation `assign` updates its first input with the second, which broadcasts, at the
 * clc_slices that are its attribute. */
#pragma once

#include "array/graph/view.h"

/* Whether a write would first have to copy all the stored elements. Garbage may be the cause.
 * With NULL for `slices`, it may be a write to any element. */
bool clc_array_is_shared(const clc_array *array, const clc_slices *slices);

/* Makes `*array` stored in a buffer and nowhere else, and the caller's alone. */
clc_status clc_array_own(clc_array **array);

/* Whether `assign` would write in place, given how many elements it writes. */
bool clc_array_is_written_in_place(const clc_array *target, const clc_slices *slices);

/* The rule of a primitive that updates. It is evaluated at once, so that it can work in place,
 * unless its target is a constant and so has no storage to reuse. */
clc_status clc_update_rule(const clc_request *request, clc_array **target);
