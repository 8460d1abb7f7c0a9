/* Making host arrays. */
#pragma once

#include "core/runtime/host.h"

/* An array with no memory yet. */
clc_status clc_host_new(clc_runtime *runtime, const clc_type *type, size_t count, clc_host **out);

/* Uninitialised, and aligned for sharing. With a context, pinned if that speeds up transfers. */
clc_status clc_host_create(clc_runtime *runtime, clc_context *pin_for, const clc_type *type,
                           size_t count, clc_host **out);

/* Uninitialised memory for one transfer. Small ones are pinned, which halves a round trip. */
clc_status clc_host_staging(clc_context *context, const clc_type *type, size_t count,
                            clc_host **out);
