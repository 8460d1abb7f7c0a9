/* The driver's objects for parts of a storage, which the context keeps. NVIDIA crashes when it
 * releases a sub-buffer equal to another, or that a newer one cuts by beginning or ending inside
 * it. So equal parts share one, and a part that is cut waits for the newer one to go. */
#pragma once

#include "core/runtime/storage.h"

typedef struct clc_sub_buffer {
  cl_mem parent, handle;
  size_t origin, nbytes;
  clc_context *context;
  size_t users;
  bool is_dropped;  /* its release is waiting, and may find it in use again */
  clc_list waiting; /* the parts that wait for this one to go */
  clc_link link, age_link;
} clc_sub_buffer;

/* A use of the sub-buffer for this part. If there is none, it is `adopted`, unless that is NULL. */
clc_status clc_sub_buffer_get(clc_storage *storage, size_t origin, size_t nbytes, cl_mem adopted,
                              clc_sub_buffer **out);
void clc_sub_buffer_drop(clc_sub_buffer *part);
