/* Building OpenCL C whose kernels the caller knows, such as clcore's own: through the disk cache,
 * but with no includes, signatures or probes. For a job's thread. */
#pragma once

#include "core/program/cache.h"

/* `where` is from clc_cache_locate. Appends the compiler's log to `log`. */
clc_status clc_plain_build(const clc_context *context, const clc_cache_slot *where,
                           const char *text, const char *options, clc_text *log, cl_program *out);
