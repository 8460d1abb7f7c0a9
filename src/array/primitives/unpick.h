/* For `a[mask] = f(b[mask], ...)`, which is quicker as one pass over the whole arrays. */
#pragma once

#include "array/graph/array.h"

/* If `value` is lazy element-wise work on what `mask` has picked, gives the same work on all the
 * elements. Else leaves `*out` NULL. None of the script's code gets to run on those left out. */
clc_status clc_array_unpick(clc_array *value, const clc_array *mask, clc_array **out);
