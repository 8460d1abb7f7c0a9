/* Counting values into bins. All of these may wait. */
#pragma once

#include "array/array.h"

/* How often each of 0, 1, 2... occurs, as at least `least` longs; or with `weights`, their sums. */
clc_status clc_array_bincount(clc_array *array, clc_array *weights, size_t least, clc_memo *memo,
                              clc_array **out);

/* Bins with the given edges or, if that is NULL, `count` of equal width. */
typedef struct {
  clc_array *edges;
  size_t count;
  bool has_range; /* else it is from the least value to the greatest */
  double low, high;
} clc_bins;

/* Longs, and one more edge: doubles if the array or the given edges are, else floats. */
clc_status clc_array_histogram(clc_array *array, const clc_bins *bins, clc_memo *memo,
                               clc_array **counts, clc_array **edges);
