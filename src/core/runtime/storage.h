/* Device memory, and the record of which commands use it.
 *
 * Buffers, their regions, images and pipes are views of a storage, which they hold. A command in
 * flight holds nothing: unreferenced storage lingers until its uses have ended (see sweep.h). */
#pragma once

#include "core/runtime/context.h"

/* OpenCL fills with a pattern of a power of two bytes. NVIDIA counts the patterns in an int. */
enum { CLC_LARGEST_PATTERN = 128, CLC_MOST_PATTERNS = 1 << 30 };

/* The latest command of an in-order queue, or one command of an out-of-order queue. */
typedef struct {
  uint64_t queue, place;
  uint64_t gate; /* the place of the latest gate, or 0 */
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
  bool poolable, used;
  bool in_place; /* the device is known to work on `shared` itself, not on a copy */
  bool sharing_tested;
  clc_list mappings; /* host arrays; not owned */
  clc_use *uses;
  size_t use_count, use_capacity;
  size_t gate_end; /* no use from here on is a gate */
  clc_list *lingers_in;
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

/* Makes the driver's object for clc_storage_create, and may set storage->svm. */
typedef cl_mem clc_allocator(clc_storage *storage, const void *data, cl_int *code);

/* An error if the context cannot have that much in one piece. */
clc_status clc_storage_check_size(const clc_context *context, size_t nbytes);

/* Checks the limits and calls `allocate`, freeing memory and trying again if it runs out. */
clc_status clc_storage_create(clc_context *context, size_t nbytes, cl_mem_flags flags,
                              clc_allocator *allocate, const void *data, clc_storage **out);

/* Readies the storage for other code. If `*ready` is set, that is so once the event has ended. */
clc_status clc_storage_export(clc_storage *storage, clc_event **ready);

/* Issues what must come before a command on `queue`: the first zeros, a shared array's changes. */
clc_status clc_storage_prepare(clc_storage *storage, clc_queue *queue);

/* Counts the storage's bytes as live, or as no longer so. */
void clc_storage_count(clc_storage *storage, bool live);

/* Fills in a new view, which takes references of its own, and undoes that. */
void clc_memory_init(clc_memory *memory, clc_storage *storage);
void clc_memory_clear(clc_memory *memory);

extern const clc_class clc_storage_class;

/* The storage of a buffer, image or pipe, or a storage itself; NULL for any other object. */
static inline clc_storage *clc_storage_of(void *object) {
  if (!object || ((clc_object *)object)->cls == &clc_storage_class) return object;
  clc_kind kind = ((clc_object *)object)->cls->kind;
  bool view = kind == CLC_BUFFER || kind == CLC_IMAGE || kind == CLC_PIPE;
  return view ? ((clc_memory *)object)->storage : NULL;
}

/* The storage's use by the queue with that id, if it has no other and needs no check or preparing;
 * or NULL. */
static inline clc_use *clc_storage_sole_use(const clc_storage *storage, uint64_t queue) {
  bool is_ready = !storage->needs_zero && !storage->shared && !storage->mappings.count;
  return is_ready && storage->use_count == 1 && storage->uses->queue == queue ? storage->uses
                                                                              : NULL;
}

/* Makes room, so that the next clc_storage_record cannot fail. */
clc_status clc_storage_reserve(clc_storage *storage);
void clc_storage_record(clc_storage *storage, const clc_queue *queue, uint64_t place, bool gate);

/* Forgets uses that the next to be recorded is sure to come after. Gates stay. */
void clc_storage_supersede(clc_storage *storage);

/* Whether any use has not ended. If so, the last one has not. */
bool clc_storage_in_use(clc_storage *storage);
