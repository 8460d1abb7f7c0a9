/* What to wait for, and what to free, when too much is pending or memory has run out. */
#pragma once

#include "core/runtime/progress.h"

/* If too many commands or bytes are pending, an event to wait for before asking again; borrowed.
 * `queue` (or NULL) has just taken a command; `allocated` bytes have just been taken. */
clc_event *clc_pressure_backlog(clc_runtime *runtime, clc_queue *queue, size_t allocated);

/* Empties the pools, and frees all that was deferred and can go now. */
void clc_pressure_free_unused(clc_runtime *runtime);

/* Gives the status of `call`. If memory runs out, it tries twice more: after freeing garbage and
 * pools, and after waiting for what pending commands keep alive. Finalisers run in between, so the
 * caller's objects must be in a consistent state. */
#define CLC_RECLAIMING(runtime, call)                                                              \
  __extension__({                                                                                  \
    clc_status status_;                                                                            \
    int stage_ = 0;                                                                                \
    do                                                                                             \
      status_ = (call);                                                                            \
    while (status_ && clc_pressure_reclaim(runtime, status_, &stage_));                            \
    status_;                                                                                       \
  })
bool clc_pressure_reclaim(clc_runtime *runtime, clc_status status, int *stage);
