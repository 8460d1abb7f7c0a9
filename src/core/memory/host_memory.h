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

/* Staging memory that is filled already. It has `count` elements at `data`, and `give_back` frees
 * its `block` once they have been used. After a failure, that is still the caller's. */
clc_status clc_host_take_over(clc_runtime *runtime, const clc_type *type, size_t count, void *data,
                              void *block, void (*give_back)(clc_host *host), clc_host **out);

/* A `give_back` for a block from malloc. */
void clc_host_free_block(clc_host *host);
