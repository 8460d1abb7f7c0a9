/* Making and ending runtimes and contexts. They own all else in this folder, so the code that ends
 * them stands above it, apart from their structs. */
#pragma once

#include "core/runtime/context.h"

clc_status clc_runtime_open(clc_runtime **out);

/* Gives pending work a moment to end. What still runs then is freed by a later open or close. */
void clc_runtime_close(clc_runtime *runtime);

typedef struct {
  bool profiling, messages;
  const char *build_options;
} clc_context_options;

/* A context is made in three steps. Any thread may take the second, which is slow. There is at
 * least one device. */
clc_status clc_context_prepare(clc_device *const *devices, size_t count,
                               const clc_context_options *options, clc_context **out);
clc_status clc_context_open(const clc_context *context, cl_context *out);
void clc_context_set_handle(clc_context *context, cl_context handle);

/* For clc_adopt: a new object for other code's context, with a reference of its own. */
clc_status clc_context_adopt(clc_runtime *runtime, cl_context handle, clc_context **out);
