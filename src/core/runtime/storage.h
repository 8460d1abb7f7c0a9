/* Device memory, and the record of which commands use it. memory/allocate.h makes it.
 *
 * Buffers, their regions, images and pipes are views of a storage, which they retain. A command in
 * flight retains nothing: unreferenced storage is kept until its uses have ended (see discard.h).
 */
#pragma once

#include "core/runtime/queue.h"

/* OpenCL fills with a pattern of a power of two bytes. NVIDIA counts the patterns in an int. */
enum { CLC_LARGEST_PATTERN = 128, CLC_MOST_PATTERNS = 1 << 30 };

/* The latest command of an in-order queue, or one command of an out-of-order queue. */
typedef struct {
  uint64_t queue, number; /* the queue's id, and the command's number there */
  uint64_t barrier; /* the number of the latest that is a `storage_barrier` (command.h), or 0 */
} clc_use;

struct clc_storage {
  clc_object object;
  cl_mem handle; /* NULL if it has no bytes */
  clc_context *context;
  uint64_t serial; /* greater than that of any made before it */
  size_t nbytes;
  cl_mem_flags flags;
  cl_mem_flags added_flags; /* for the driver alone */
  size_t room;              /* taken of the process's memory; see room.h */
  void *svm;                /* the shared virtual memory under `handle` */
  clc_host *shared;         /* the host array under `handle` */
  bool needs_zero;          /* is filled before its first use */
  bool poolable;
  bool used;     /* by some command, at any time */
  bool in_place; /* the device is known to work on `shared` itself, not on a copy */
  bool sharing_tested;
  clc_list mappings; /* host arrays; not owned */
  clc_use *uses;
  size_t use_count, use_capacity;
  size_t barrier_end; /* no use from here on is a barrier */
  clc_list *kept_in;  /* once it is unreferenced: a class of the pool, or the deferred storage */
  clc_link link, age_link; /* the latter in runtime->pooled */
};

/* What buffers, images and pipes begin with. */
typedef struct {
  clc_object object;
  cl_mem handle; /* what a kernel is given */
  clc_context *context;
  clc_storage *storage;
  uint64_t id;
} clc_memory;

/* Counts the storage's bytes as live, or as no longer so. */
void clc_storage_count(clc_storage *storage, bool live);

/* The storage of a buffer, image or pipe, or a storage itself; NULL for any other object. */
static inline clc_storage *clc_storage_of(void *object) {
  if (!object) return NULL;
  clc_kind kind = ((clc_object *)object)->cls->kind;
  bool view = kind == CLC_BUFFER || kind == CLC_IMAGE || kind == CLC_PIPE;
  return view ? ((clc_memory *)object)->storage : kind == CLC_STORAGE ? object : NULL;
}

/* Makes room, so that the next clc_storage_use cannot fail. */
clc_status clc_storage_reserve(clc_storage *storage);

/* The use to record the queue's command with this number in, which is added if need be. */
clc_use *clc_storage_use(clc_storage *storage, const clc_queue *queue, uint64_t number);

/* For a command that all later ones must follow. It leaves no need for the first zeros. */
void clc_storage_make_barrier(clc_storage *storage, clc_use *use);

/* Forgets uses that the next to be recorded is sure to come after. Barriers stay. */
void clc_storage_supersede(clc_storage *storage);

/* Whether any use has not ended. If so, the last one has not. */
bool clc_storage_in_use(clc_storage *storage);
