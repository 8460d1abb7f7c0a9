/* Stable sorts, with NaN last. All of these may wait. */
#pragma once

#include "array/array.h"

clc_status clc_array_sort(clc_array *array, unsigned axis, clc_array **out);

/* Longs, from 1. */
clc_status clc_array_argsort(clc_array *array, unsigned axis, clc_array **out);

/* Both at once, for an evaluated list of longs from 0 to `limit`. */
clc_status clc_array_sort_places(clc_array *places, size_t limit, clc_array **sorted,
                                 clc_array **order);
