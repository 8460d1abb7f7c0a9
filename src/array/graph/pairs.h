/* A complex array is two real ones, its parts, so that the engine need not know of it. Kernels,
 * files and libraries want each real part beside its imaginary one: a list of pairs. */
#pragma once

#include "array/graph/array.h"

/* The list for two arrays of one shape and type. Parts that were taken from a list give it back. */
clc_status clc_array_pair_up(clc_array *const parts[2], clc_array **out);

/* A view of the real (0) or the imaginary (1) parts in a list, which has twice the shape's count.
 */
clc_status clc_array_part(clc_array *pairs, const clc_shape *shape, int which, clc_array **out);

/* The array that the parts are such views of, borrowed; or NULL. */
clc_array *clc_array_pairs_under(clc_array *const parts[2]);
