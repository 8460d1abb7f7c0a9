/* A typed view of storage. Offsets and counts are in elements. */
#pragma once

#include "core/memory/allocate.h"
#include "core/memory/host_memory.h"
#include "core/runtime/host_access.h"
#include "core/runtime/issue.h"

typedef struct {
  clc_memory memory; /* its handle is a sub-buffer if the view is a part; NULL if it is empty */
  const clc_type *type;
  size_t count, nbytes;
  size_t origin; /* in the storage, in bytes */
  struct clc_sub_buffer *part;
} clc_buffer;

typedef struct {
  cl_mem_flags access; /* for kernels; 0 allows reading and writing */
  bool uninitialized, pinned, svm;
  bool share;        /* use the memory of `initial` in place */
  clc_host *initial; /* NULL for zeros. Callers go through clc_buffer_from_host to give one */
} clc_buffer_options;

clc_status clc_buffer_create(clc_context *context, const clc_type *type, size_t count,
                             const clc_buffer_options *options, clc_buffer **out);

/* Uninitialised, from the context's pool, and hidden from the statistics. Earlier commands may
 * still use the storage, so every command on it must be `safe`. Its handle is the whole storage,
 * which is at least as long as asked, and never NULL. */
clc_status clc_buffer_pooled(clc_context *context, const clc_type *type, size_t count,
                             clc_buffer **out);

/* Whether a kernel may read a vector that begins at any element of a pooled buffer of this size. */
bool clc_buffer_has_slack(const clc_context *context, size_t nbytes);

/* A few elements for clcore's own use, uninitialised, which the statistics leave out. */
clc_status clc_buffer_uncounted(clc_context *context, const clc_type *type, size_t count,
                                clc_buffer **out);

/* A view of `count` elements from byte `origin` of the storage. `adopted` is other code's
 * object for just those bytes, or NULL. */
clc_status clc_buffer_view(clc_storage *storage, const clc_type *type, size_t origin, size_t count,
                           cl_mem adopted, clc_buffer **out);

clc_status clc_buffer_region(clc_buffer *buffer, size_t offset, size_t count, clc_buffer **out);
clc_status clc_buffer_as(clc_buffer *buffer, const clc_type *type, clc_buffer **out);

/* A region's offset must be a multiple of this many elements. */
size_t clc_buffer_alignment(const clc_buffer *buffer);

/* An error unless `count` elements from `offset` lie within `total`. */
clc_status clc_check_span(size_t offset, size_t count, size_t total, const char *what);

/* The memory of a command's i-th object. PoCL 3 crashes in a copy with a sub-buffer, so a buffer is
 * addressed through its storage. */
static inline cl_mem clc_storage_handle(const clc_command *command, size_t i) {
  return clc_storage_of(command->objects[i])->handle;
}
