/* A context, with its default queues and the memory that waits to be freed. It holds its devices.
 * Every object made in it holds it, so it is destroyed only when nothing in it is running. */
#pragma once

#include "core/runtime/device.h"

enum { CLC_SIZE_CLASSES = 512 };

struct clc_context {
  clc_object object;
  cl_context handle;
  clc_device **devices;
  size_t device_count;
  clc_quirks quirks;
  bool profiling;          /* of its default queues */
  char *build_options;     /* for all its programs; may be NULL */
  struct clc_inbox *inbox; /* the driver's messages, if they were asked for */

  /* What holds on every one of its devices. */
  int version;
  bool unified_memory, on_cpu; /* the latter: it is the process's own memory */
  size_t alignment, max_alloc_size;

  size_t memory_size, memory_used;
  clc_queue **default_queues;      /* one for each device, NULL until it is used */
  clc_queue *setup_queue;          /* for work that must not queue behind the user's */
  size_t active_queues;            /* with commands in the driver */
  size_t running_jobs, quiet_jobs; /* see job.h */

  clc_list doomed, discarded, pool[CLC_SIZE_CLASSES]; /* see sweep.h */
  size_t doomed_bytes, pooled_bytes;
  bool untidy;
  clc_link untidy_link;
  double sweep_window, sweep_spent;

  void *sub_buffers; /* a tree; see sub_buffer.h */
  clc_list sub_buffers_by_age;

  cl_command_queue pin_queue; /* these two are host.c's */
  struct clc_slab *slab;
};

typedef struct {
  bool profiling, messages;
  const char *build_options;
} clc_context_options;

clc_status clc_context_create(clc_device *const *devices, size_t count,
                              const clc_context_options *options, clc_context **out);

/* For clc_adopt: a new object for other code's context, with a reference of its own. */
clc_status clc_context_adopt(clc_runtime *runtime, cl_context handle, clc_context **out);

/* The default queue of a device (NULL for the first), borrowed, and made on first use. */
clc_status clc_context_queue(clc_context *context, clc_device *device, clc_queue **out);
clc_status clc_context_setup_queue(clc_context *context, clc_queue **out);
void clc_context_set_queue(clc_context *context, clc_queue *queue);

/* If `queue` is a default queue, the next use makes a new one. */
void clc_context_forget_queue(clc_context *context, clc_queue *queue);

/* The index of a device, or an error that says it is not in this context. */
clc_status clc_context_find_device(const clc_context *context, const clc_device *device,
                                   size_t *index);

/* An error unless `other`, the context of a `what` ("buffer"), is `context`. */
clc_status clc_context_same(const clc_context *context, const clc_context *other, const char *what);
