/* Turning lazy arrays into stored ones. Nothing here waits. Finalisers may run inside. */
#pragma once

#include "array/graph/array.h"

/* Issues the work that some arrays of one engine stand for, together. A view may stay one. */
clc_status clc_arrays_compute(clc_array *const *arrays, size_t count);

/* The same, so that clc_array_stored gives its elements. */
clc_status clc_array_evaluate(clc_array *array);

/* Starts a read, whose event's result is a host array, and sets `*source` to the stored array that
 * it reads. If a build has to end first, gives that event alone, and is to be called again. So a
 * build that fails leaves the array as it was. */
clc_status clc_array_read(clc_array *array, clc_event **event, clc_array **source);
