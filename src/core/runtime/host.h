/* A typed array in host memory: the user's own, a mapping, or the staging area of one transfer.
 * A pending transfer retains it, and counts as a reader or a writer.
 * memory/host_memory.h and memory/map.h make them. */
#pragma once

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

  void (*free)(clc_host *host); /* gives `data` back; for a mapping, by issuing an unmap */
  clc_context *context;         /* of pinned memory or a mapping */
  void *block;                  /* what `free` frees */

  clc_memory *mapped;                  /* what it maps; see memory/map.h */
  clc_link map_link;                   /* in the storage's mappings */
  size_t map_offset;                   /* of a buffer's mapping in the storage, in bytes */
  size_t map_origin[3], map_region[3]; /* of an image's */
  uint64_t written_back;               /* the id of the latest call of clc_mapping_write_back */
  clc_queue *map_queue;
  bool unmap_wanted;             /* once the transfers that use it have ended */
  size_t row_pitch, slice_pitch; /* of a mapped image, in bytes */

  /* The storage that uses this memory in place; not owned. The device may work on a copy, and
   * these say which side is newer. */
  clc_storage *shared_by;
  bool host_newer, device_newer;
};
