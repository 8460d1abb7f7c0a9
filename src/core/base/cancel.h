/* Telling work on another thread to stop. The work asks between its steps, so it stops within a
 * millisecond or so. On a thread that has no cancellation, nothing is ever cancelled. */
#pragma once

#include "core/base/error.h"

#include <stdatomic.h>

/* Start from {0}. It has to outlast the work. */
typedef struct {
  atomic_int state;
  atomic_bool is_copying;
} clc_cancellation;

/* For the thread that wants the work. Gives false if it is too late, since the work has committed.
 * Once this has returned true, clc_cancel_copy touches no memory any more. */
bool clc_cancel(clc_cancellation *self);

/* The rest are for the thread that works. This one makes the others go by `self`. */
void clc_cancel_follow(clc_cancellation *self);

/* An error if the work has been cancelled. */
clc_status clc_cancel_check(void);

/* The same before a step that cannot be undone. After it, the work cannot be cancelled. */
clc_status clc_cancel_commit(void);

/* As memcpy, for memory that is only lent until the work is cancelled. */
clc_status clc_cancel_copy(void *to, const void *from, size_t size);

/* How many bytes to handle between two checks. */
enum { CLC_CANCEL_STEP = 1 << 20 };
static inline size_t clc_cancel_step(size_t left) {
  return left < CLC_CANCEL_STEP ? left : CLC_CANCEL_STEP;
}
