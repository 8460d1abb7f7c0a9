#include "core/base/system.h"

#include "core/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/event.h>
#include <sys/sysctl.h>
#include <unistd.h>

const char clc_system_name[] = "macOS";
/* Homebrew keeps it off the search path. */
const char *const clc_system_openblas_names[] = {
    "libopenblas.0.dylib", "/opt/homebrew/opt/openblas/lib/libopenblas.0.dylib",
    "/usr/local/opt/openblas/lib/libopenblas.0.dylib", NULL};

/* Wake-ups. `poll` counts whole milliseconds, so the pipe is waited for through a kqueue. */

struct clc_wakeup {
  int ends[2], queue;
};

static bool connect_pipe(clc_wakeup *wakeup) {
  if (pipe(wakeup->ends) || (wakeup->queue = kqueue()) < 0) return false;
  for (int i = 0; i < 2; i++)
    if (fcntl(wakeup->ends[i], F_SETFD, FD_CLOEXEC) || fcntl(wakeup->ends[i], F_SETFL, O_NONBLOCK))
      return false;
  struct kevent readable = {(uintptr_t)wakeup->ends[0], EVFILT_READ, EV_ADD};
  return !kevent(wakeup->queue, &readable, 1, NULL, 0, NULL);
}

clc_status clc_wakeup_open(clc_wakeup **out) {
  clc_wakeup *wakeup = malloc(sizeof *wakeup);
  if (!wakeup) return CLC_FAIL_MEMORY();
  *wakeup = (clc_wakeup){{-1, -1}, -1};
  if (connect_pipe(wakeup)) {
    *out = wakeup;
    return CLC_OK;
  }
  clc_status status = CLC_FAIL("cannot make a descriptor: %s", strerror(errno));
  clc_wakeup_close(wakeup);
  return status;
}

void clc_wakeup_close(clc_wakeup *wakeup) {
  if (!wakeup) return;
  close(wakeup->queue);
  close(wakeup->ends[0]);
  close(wakeup->ends[1]);
  free(wakeup);
}

void clc_wakeup_signal(clc_wakeup *wakeup) {
  (void)write(wakeup->ends[1], "", 1); /* a full pipe is readable already */
}

bool clc_wakeup_wait(clc_wakeup *wakeup, double seconds) {
  struct kevent readable;
  struct timespec patience = {.tv_nsec = (long)(seconds * 1e9)};
  return kevent(wakeup->queue, NULL, 0, &readable, 1, &patience) > 0;
}

bool clc_wakeup_clear(clc_wakeup *wakeup) {
  char bytes[256];
  bool was_signalled = false;
  while (read(wakeup->ends[0], bytes, sizeof bytes) > 0)
    was_signalled = true;
  return was_signalled;
}

clc_status clc_wakeup_descriptor(clc_wakeup *wakeup, int64_t *out) {
  *out = wakeup->ends[0];
  return CLC_OK;
}

/* Exit */

void clc_system_stay_loaded(void) {
  Dl_info place;
  if (dladdr(clc_system_name, &place))
    dlopen(place.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE);
}

/* What C++'s thread-local variables use. `exit` runs these before the atexit handlers. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern void _tlv_atexit(void (*run)(void *), void *data);

static void call(void *run) {
  ((void (*)(void))run)();
}

void clc_system_before_exit(void (*run)(void)) {
  static _Thread_local bool watching;
  if (!watching) _tlv_atexit(call, (void *)run);
  watching = true;
}

/* Memory */

void *clc_system_allocate(size_t alignment, size_t nbytes) {
  void *block = NULL;
  return posix_memalign(&block, alignment, nbytes) ? NULL : block;
}

/* Swap grows until the disk is full, so what is free now says little. */
bool clc_system_has_memory(size_t nbytes, size_t taken) {
  uint64_t total = 0;
  return sysctlbyname("hw.memsize", &total, &(size_t){sizeof total}, NULL, 0) ||
         taken + nbytes <= total;
}
