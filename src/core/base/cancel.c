#include "core/base/cancel.h"

#include "core/base/system.h"

enum { RUNNING, CANCELLED, COMMITTED };

static _Thread_local clc_cancellation *current;

/* Gives whether the state is now `wanted`. */
static bool settle(clc_cancellation *self, int wanted) {
  int found = RUNNING;
  return atomic_compare_exchange_strong(&self->state, &found, wanted) || found == wanted;
}

bool clc_cancel(clc_cancellation *self) {
  if (!settle(self, CANCELLED)) return false;
  while (self->is_copying)
    clc_system_yield();
  return true;
}

void clc_cancel_follow(clc_cancellation *self) {
  current = self;
}

clc_status clc_cancel_check(void) {
  return current && current->state == CANCELLED ? CLC_FAIL("it was cancelled") : CLC_OK;
}

clc_status clc_cancel_commit(void) {
  if (current) settle(current, COMMITTED);
  return clc_cancel_check();
}

/* Each side writes its own flag before it reads the other's, so at least one of them sees both. */
clc_status clc_cancel_copy(void *to, const void *from, size_t size) {
  clc_status status = CLC_OK;
  for (size_t done = 0; done < size && !status; done += CLC_CANCEL_STEP) {
    if (current) current->is_copying = true;
    status = clc_cancel_check();
    if (!status) memcpy((char *)to + done, (const char *)from + done, clc_cancel_step(size - done));
    if (current) current->is_copying = false;
  }
  return status;
}
