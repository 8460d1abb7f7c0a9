/* Moving elements between a dense array and scattered parts of another. All of these may wait. */
#pragma once

#include "array/array.h"

/* Element [j][c] of the dense array belongs at row-major position places[j] + columns[c]. Both are
 * evaluated longs, and the caller has checked that the sums lie inside the array. */
typedef struct {
  clc_array *places;
  clc_array *columns; /* NULL for 0, 1, 2... */
  size_t inner;       /* the number of columns */
  bool ascending;     /* the places are known to be in order, with none twice */
} clc_scatter;

/* Evaluated places for `indices`, which count from 1 or from the end, along an axis. An index
 * outside it fills in `fault`, three zeros: with 1, that index, and `key`. */
clc_status clc_scatter_resolve(clc_array *indices, size_t length, size_t stride, clc_array *fault,
                               unsigned key, clc_array **out);

clc_status clc_scatter_take(const clc_scatter *where, clc_array *array, const clc_shape *shape,
                            clc_array **out);

/* `values` is the dense array, of the target's type. `*target` may be replaced, as by
 * clc_array_own. Of equal places, the last wins in a put, and all count in an add. */
clc_status clc_scatter_put(const clc_scatter *where, clc_array **target, clc_array *values);
clc_status clc_scatter_add(const clc_scatter *where, clc_array **target, clc_array *values);
