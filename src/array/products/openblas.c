#include "array/products/openblas.h"

#include "core/base/process.h"

#include <stdatomic.h>

static const double poll_seconds = 200e-6;

static void *library;
static bool is_wide;
static atomic_size_t running_calls, pauses;
static _Atomic double exit_deadline;

/* A forked child has none of the threads that were counted. */
static void pause_calls(void) {
  pauses++;
  while (running_calls && !clc_process_forked)
    clc_sleep(poll_seconds);
}

static void pause_for_exit(void) {
  pause_calls();
  exit_deadline = clc_clock() + 1;
}

static void resume_calls(void) {
  pauses--;
}

static void load(void) {
  clc_process_enter_driver();
  for (const char *const *name = clc_system_openblas_names; *name && !library; name++)
    library = clc_system_library(*name);
  clc_process_leave_driver();
  if (!library) return;
  const char *(*get_config)(void) = clc_system_function(library, "openblas_get_config");
  is_wide = get_config && strstr(get_config(), "USE64BITINT");
  /* The latest handlers run first, so these come before OpenBLAS's own. */
  clc_system_at_fork(pause_calls, resume_calls, NULL);
  clc_system_at_exit(pause_for_exit);
}

static bool is_loaded(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return library;
}

void *clc_openblas_function(const char *name) {
  return is_loaded() ? clc_system_function(library, name) : NULL;
}

bool clc_openblas_is_wide(void) {
  return is_loaded() && is_wide;
}

/* The call is counted before it looks for a pause, so that one of the two always sees the other. */
bool clc_openblas_enter(void) {
  for (running_calls++; pauses; running_calls++) {
    running_calls--;
    for (; pauses; clc_sleep(poll_seconds))
      if (exit_deadline > 0 && clc_clock() > exit_deadline) return false;
  }
  return true;
}

void clc_openblas_leave(void) {
  running_calls--;
}
