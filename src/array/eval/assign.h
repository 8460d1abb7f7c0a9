/* Changing arrays. A value never changes while anything else refers to it, so each of these takes
 * the place where its caller keeps a reference, and may put another value there. None waits. */
#pragma once

#include "array/graph/primitive.h"
#include "array/graph/view.h"

/* Whether a write would first have to copy all the stored elements. Garbage may be the cause. */
bool clc_array_is_shared(const clc_array *array);

/* Makes `*array` stored, and the caller's alone. */
clc_status clc_array_own(clc_array **array);

/* (*target)[slices] = value, which broadcasts. */
clc_status clc_array_assign(clc_array **target, const clc_slice *slices, unsigned count,
                            clc_array *value);

/* Whether that would write in place, given how many elements it writes. */
bool clc_array_is_written_in_place(const clc_array *target, const clc_slice *slices,
                                   unsigned count);

/* Runs a primitive whose output is `*target`, with the elements that it has. */
clc_status clc_array_update(const clc_primitive *primitive, const clc_request *request,
                            clc_array **target);
