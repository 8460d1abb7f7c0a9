/* Getting an array's elements to the host. A small array keeps them there for as long as it is
 * unchanged, and a large one keeps a window around the last few that were read. Nothing here waits.
 * Finalisers may run inside. */
#pragma once

#include "array/graph/array.h"

/* Where the host has `count` elements of a stored array from `first` on; or NULL. */
static inline char *clc_array_window(const clc_array *stored, size_t first, size_t count) {
  clc_elements *host = stored->host;
  return host && first >= host->first && first + count <= host->first + host->count
             ? host->data + (first - host->first) * clc_dtypes[stored->type].size
             : NULL;
}

/* Gives the elements of an array that is not empty, or NULL if the device has to be asked. They
 * last while it is held, unless clc_read_keep is called. */
clc_status clc_array_find_on_host(clc_array *array, const void **elements);

typedef struct {
  bool is_widened;   /* set by the caller, if more may be read than the array has */
  clc_array *source; /* the stored array that is being read, and what it is read into */
  clc_host *host;
  size_t first, offset; /* in `source`, of what is read and of the array */
} clc_read;

/* Starts a read from the device. If a build has to end first, gives that event alone, and is to be
 * called again. So a build that fails leaves the array as it was. */
clc_status clc_array_read(clc_array *array, clc_read *read, clc_event **event);

/* These two are for a read that has ended well. */
const void *clc_read_elements(const clc_read *read);
void clc_read_keep(const clc_read *read, clc_array *array);

void clc_read_free(clc_read *read);
