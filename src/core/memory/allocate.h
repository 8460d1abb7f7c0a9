/* Making and destroying storage, and the part that all its views have in common. */
#pragma once

#include "core/runtime/storage.h"

/* Makes the driver's object for clc_storage_create, and may set storage->svm. */
typedef cl_mem clc_allocator(clc_storage *storage, const void *data, cl_int *code);

/* An error if the context cannot have that much in one piece. */
clc_status clc_storage_check_size(const clc_context *context, size_t nbytes);

/* Checks the limits and calls `allocate`, freeing memory and trying again if it runs out. */
clc_status clc_storage_create(clc_context *context, size_t nbytes, cl_mem_flags flags,
                              clc_allocator *allocate, const void *data, clc_storage **out);

/* Fills in a new view, which takes references of its own, and undoes that. */
void clc_memory_init(clc_memory *memory, clc_storage *storage);
void clc_memory_clear(clc_memory *memory);
