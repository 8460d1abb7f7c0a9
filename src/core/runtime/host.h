/* A typed array in host memory: the user's own, a mapping, or the staging area of one transfer.
 * A pending transfer holds it, and counts as a reader or a writer. */
#pragma once

#include "core/runtime/command.h"
#include "core/runtime/storage.h"
#include "core/runtime/type.h"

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

  clc_memory *mapped;                  /* what it maps; see mapping.h */
  clc_link map_link;                   /* in the storage's mappings */
  size_t map_offset;                   /* of a buffer's mapping in the storage, in bytes */
  size_t map_origin[3], map_region[3]; /* of an image's */
  uint64_t written_back;               /* the latest turn of clc_mapping_write_back */
  clc_queue *map_queue;
  bool unmap_wanted;             /* once the transfers that use it have ended */
  size_t row_pitch, slice_pitch; /* of a mapped image, in bytes */

  /* The storage that uses this memory in place; not owned. The device may work on a copy, and
   * these say which side is newer. */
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

/* Finds out, if that can be done at once, whether the device works on a shared array itself. A
 * driver may copy it, whatever memory the device has. */
void clc_host_test_sharing(clc_host *host);

/* Brings a shared array up to date with its idle storage. */
clc_status clc_host_refresh(clc_host *host);

void clc_slab_free(clc_context *context);
