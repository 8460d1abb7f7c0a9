/* A built program. It holds its context, and owns its kernels' signatures. */
#pragma once

#include "core/context.h"
#include "core/signature.h"

typedef struct clc_program {
  clc_object object;
  cl_program handle;
  clc_context *context;
} clc_program;

/* Builds clcore's own OpenCL C on another thread, through the disk cache, without the context's
 * build options. The event's result is the program, hidden from the statistics. */
clc_status clc_program_build_internal(clc_context *context, const char *source, const char *options,
                                      clc_event **out);

/* The signature of the kernel `name`, valid as long as the program. An unknown name is an error
 * that lists the known ones. */
clc_status clc_program_signature(clc_program *program, const char *name, const clc_signature **out);
