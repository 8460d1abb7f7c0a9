/* A typed array in host memory: the user's own, a mapping, or the staging area of one transfer.
 * A pending transfer holds it, and counts as a reader or a writer. */
#pragma once

#include "core/command.h"
#include "core/storage.h"
#include "core/type.h"

struct clc_host {
  clc_object object;
  void *data; /* of a mapping: NULL until the command has gone to the driver */
  const clc_type *type;
  size_t count, nbytes;
  size_t readers, writers;
  bool pinned, read_only;
  bool staging; /* no script has it */

  void (*free)(clc_host *host); /* gives `data` back */
  clc_context *context;         /* of pinned memory or a mapping */
  void *block;                  /* what `free` frees */

  clc_memory *mapped; /* what it maps; see mapping.h */
  clc_queue *map_queue;
  bool unmap_wanted;             /* once the transfers that use it have ended */
  size_t row_pitch, slice_pitch; /* of a mapped image, in bytes */

  /* The storage that uses this memory in place; not owned. A device with memory of its own works
   * on a copy, and these say which side is newer. */
  clc_storage *sharer;
  bool host_newer, device_newer;
};

/* An array with no memory yet. */
clc_status clc_host_new(clc_runtime *runtime, const clc_type *type, size_t count, clc_host **out);

/* Uninitialised, and aligned for sharing. With a context, pinned if that speeds up transfers. */
clc_status clc_host_create(clc_runtime *runtime, clc_context *pin_for, const clc_type *type,
                           size_t count, clc_host **out);

/* Uninitialised memory for one transfer. Small ones are pinned, which halves a round trip. */
clc_status clc_host_staging(clc_context *context, const clc_type *type, size_t count,
                            clc_host **out);

/* An error if a pending command forbids reading, or changing, the array now. */
clc_status clc_host_access(clc_host *host, bool change);

/* Brings a shared array up to date with its idle storage. */
clc_status clc_host_refresh(clc_host *host);

void clc_slab_free(clc_context *context);
