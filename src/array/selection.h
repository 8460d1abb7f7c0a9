/* Indexing with arrays of indices and with masks, by NumPy's rules. The index arrays, and plain
 * indices beside them, broadcast to one shape. Its axes take the place of theirs if those are
 * neighbours, and else come first.
 *
 * A selection lasts for one operation, and keeps its progress across that operation's waits. It
 * owns the arrays in it. */
#pragma once

#include "array/select.h"
#include "array/view.h"

typedef struct {
  unsigned axis;      /* the first that it applies to */
  clc_array *indices; /* with no mask and no indices, `slice` applies */
  clc_picks picks;
  clc_slice slice;
} clc_key;

typedef struct {
  clc_object object;
  clc_shape shape; /* of the array that is indexed */
  clc_key keys[CLC_MAX_RANK];
  unsigned key_count, axis_count;
  clc_array *source;         /* the array that is read, as it was at first */
  clc_array *places, *fault; /* see scatter.h */
  clc_event *checking;
} clc_selection;

clc_status clc_selection_create(const clc_array *array, clc_selection **out);

/* Adds the key for the next axis, or axes: `array`, or `slice` if that is NULL. */
clc_status clc_selection_add(clc_selection *selection, clc_array *array, clc_slice slice);

/* These may wait. An index outside its axis is an error, and then nothing is written. */
clc_status clc_selection_read(clc_selection *selection, clc_array *array, clc_array **out);
clc_status clc_selection_write(clc_selection *selection, clc_array **target, clc_array *value);
clc_status clc_selection_accumulate(clc_selection *selection, clc_array **target, clc_array *value);
