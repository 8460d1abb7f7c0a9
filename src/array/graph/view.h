/* Views: lazy arrays that show the elements of another in a new arrangement. The attribute of
 * `slice` is a clc_slices, that of `transpose` a clc_permutation, and that of `reshape` and
 * `broadcast` a shape. */
#pragma once

#include "array/graph/table.h"

/* Along one axis: `count` elements from `start`, which the caller has checked. */
typedef struct {
  size_t start, count;
  int64_t stride;
  bool drop; /* a plain index: the axis goes away */
} clc_slice;

/* One for each of the first `count` axes; the others stay whole. */
typedef struct {
  unsigned count;
  clc_slice each[CLC_MAX_RANK];
} clc_slices;

/* Axis i of the result is axis from[i]. */
typedef struct {
  unsigned from[CLC_MAX_RANK];
} clc_permutation;

clc_status clc_array_reshape(clc_array *array, const clc_shape *shape, clc_array **out);
clc_status clc_array_broadcast(clc_array *array, const clc_shape *shape, clc_array **out);

/* The shape of what slices select, and where it lies in a row-major array of shape `whole`. */
void clc_slice_region(const clc_shape *whole, const clc_slices *slices, clc_shape *shape,
                      clc_layout *layout);

/* The attributes of `fit`, which gives a value as it is assigned to such elements. It broadcasts,
 * and as in NumPy it may have extra leading axes of length 1. */
typedef struct {
  clc_dtype type;
  clc_shape shape;
} clc_fit;
