/* Lazy arrays whose elements come from others, at places that strides cannot express. */
#pragma once

#include "array/graph/array.h"

clc_status clc_array_roll(clc_array *array, int64_t shift, unsigned axis, clc_array **out);

/* The parts have one rank, or are all taken in the shape `each`. They are promoted to one type. */
clc_status clc_array_concatenate(clc_array *const *parts, size_t count, const clc_shape *each,
                                 unsigned axis, clc_array **out);

/* `array` with `patch`, of its type and rank, over the box that begins at `corner`. */
clc_status clc_array_patch(clc_array *array, clc_array *patch, const size_t *corner,
                           clc_array **out);

/* operands[0], indexed along its first axes by the others: longs from 0, all of one shape. The axes
 * of that shape take the place of the indexed ones. An index outside its axis gives some element.
 */
clc_status clc_array_gather(clc_array *const *operands, unsigned count, clc_array **out);
