/* Turning lazy arrays into stored ones. Nothing here waits. Finalisers may run inside. */
#pragma once

#include "array/graph/array.h"

/* Issues the work that some arrays of one engine stand for, together. A view may stay one. */
clc_status clc_arrays_compute(clc_array *const *arrays, size_t count);

/* The same, so that clc_array_stored gives its elements, in a buffer. */
clc_status clc_array_evaluate(clc_array *array);

/* Stores an array that has been placed on the device, unless a build has to end first. It then
 * gives that event alone, and is to be called again. */
clc_status clc_array_evaluate_when_built(clc_array *array, clc_event **build);
