/* Each context's pool of unreferenced storage that was made for arrays, by size class. */
#pragma once

#include "core/runtime/storage.h"

/* Takes over storage whose last reference is gone. What cannot be pooled is discarded. */
void clc_pool_put(clc_storage *storage);

/* Like clc_retain, but also for storage that has been taken over and not yet freed. */
clc_storage *clc_storage_reuse(clc_storage *storage);

/* Rounds up to a size class. */
size_t clc_pool_round(size_t nbytes);

/* A reference to pooled storage of that class, or NULL. */
clc_storage *clc_pool_take(clc_context *context, size_t nbytes);

/* Leaves all of it to clc_discard_deferred. */
void clc_pool_empty(clc_context *context);
