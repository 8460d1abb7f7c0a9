/* Picking elements by a mask. How many there are must be read before they can be stored, so each
 * of these may wait, and keeps its progress in a clc_picks. */
#pragma once

#include "array/array.h"

/* Owns its members, and starts zeroed. */
typedef struct {
  clc_array *mask; /* of bools */
  clc_array *sums; /* the picks up to the end of each chunk */
  clc_event *reading;
} clc_picks;

void clc_picks_clear(clc_picks *picks);

/* A list of the picked elements of `array`, which has the mask's shape; or, if that is NULL, of
 * their row-major positions, as longs from 1. */
clc_status clc_picks_pack(clc_picks *picks, clc_array *array, clc_array **out);

/* For each axis of `array`, the indices from 1 of the elements that are not zero. On failure some
 * of `out` may have been set. */
clc_status clc_array_nonzero(clc_array *array, clc_memo *memo, clc_array *out[CLC_MAX_RANK]);
