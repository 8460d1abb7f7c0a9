/* Views: lazy arrays that show the elements of another in a new arrangement. */
#pragma once

#include "array/graph/array.h"

/* Along one axis: `count` elements from `start`, which the caller has checked. */
typedef struct {
  size_t start, count;
  int64_t step;
  bool drop; /* a plain index: the axis goes away */
} clc_slice;

/* One slice for each of the first `count` axes; the others stay whole. */
clc_status clc_array_slice(clc_array *array, const clc_slice *slices, unsigned count,
                           clc_array **out);

clc_status clc_array_reshape(clc_array *array, const clc_shape *shape, clc_array **out);

/* Axis i of the result is axis axes[i], a permutation. NULL reverses them. */
clc_status clc_array_transpose(clc_array *array, const unsigned *axes, clc_array **out);

clc_status clc_array_broadcast(clc_array *array, const clc_shape *shape, clc_array **out);

/* The shape of what such slices select, and where it lies in a row-major array of shape `whole`. */
void clc_slice_region(const clc_shape *whole, const clc_slice *slices, unsigned count,
                      clc_shape *shape, clc_layout *layout);

/* `value` as it is assigned to elements of `type` in `shape`. It broadcasts, and as in NumPy it may
 * have extra leading axes of length 1. */
clc_status clc_array_fit(clc_array *value, clc_dtype type, const clc_shape *shape, clc_array **out);
