/* A context, with its default queues and the memory that waits to be freed. It retains its devices.
 * Every object made in it retains it, so it is destroyed only when nothing in it is running.
 * lifecycle.h makes it. */
#pragma once

#include "core/runtime/device.h"

enum { CLC_SIZE_CLASSES = 512 };

/* The raw handles that a compiler needs, which last as long as their context. */
typedef struct {
  cl_context context;
  cl_device_id *devices;
  cl_uint count;
} clc_target;

struct clc_context {
  clc_object object;
  cl_context handle;
  clc_device **devices;
  size_t device_count;
  clc_target target;
  clc_quirks quirks;
  bool profiling;                /* of its default queues */
  char *build_options;           /* for all its programs; may be NULL */
  struct clc_messages *messages; /* the driver's messages, if they were asked for */

  /* What is true of every one of its devices. */
  int version;
  bool unified_memory, on_cpu; /* the latter: it is the process's own memory */
  size_t alignment, max_alloc_size;

  size_t memory_size, memory_used;
  clc_queue **default_queues;          /* one for each device, NULL until it is used */
  clc_queue *setup_queue;              /* for work that must not queue behind the user's */
  size_t active_queues;                /* with commands in the driver */
  size_t running_jobs, exclusive_jobs; /* see job.h */

  /* discard.h */
  clc_list deferred_releases, deferred_storage;
  size_t deferred_bytes;
  bool is_deferring; /* and so in runtime->deferring */
  clc_link deferring_link;
  double release_window, release_time; /* when the window began, and the seconds of it spent */

  /* pool.h */
  clc_list pool[CLC_SIZE_CLASSES];
  unsigned evicted[CLC_SIZE_CLASSES]; /* from there, for lack of room */
  size_t pooled_bytes;

  void *sub_buffers; /* a tree; see memory/sub_buffer.h */
  clc_list sub_buffers_by_age;

  cl_command_queue pin_queue; /* see memory/pinned.h */
  struct clc_slab *slab;      /* an object; likewise */
};

/* The index of a device, or an error that says it is not in this context. */
static inline clc_status clc_context_find_device(const clc_context *context,
                                                 const clc_device *device, size_t *index) {
  for (*index = 0; *index < context->device_count; ++*index)
    if (context->devices[*index] == device) return CLC_OK;
  return CLC_FAIL("the device %s is not in this context", device->name);
}

/* An error unless `other`, the context of a `what` ("buffer"), is `context`. */
static inline clc_status clc_context_same(const clc_context *context, const clc_context *other,
                                          const char *what) {
  return context == other ? CLC_OK : CLC_FAIL("the %s belongs to another context", what);
}
