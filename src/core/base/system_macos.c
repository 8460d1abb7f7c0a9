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

struct clc_bell {
  int ends[2], queue;
};

static bool connect_bell(clc_bell *bell) {
  if (pipe(bell->ends) || (bell->queue = kqueue()) < 0) return false;
  for (int i = 0; i < 2; i++)
    if (fcntl(bell->ends[i], F_SETFD, FD_CLOEXEC) || fcntl(bell->ends[i], F_SETFL, O_NONBLOCK))
      return false;
  struct kevent readable = {(uintptr_t)bell->ends[0], EVFILT_READ, EV_ADD};
  return !kevent(bell->queue, &readable, 1, NULL, 0, NULL);
}

clc_status clc_bell_open(clc_bell **out) {
  clc_bell *bell = malloc(sizeof *bell);
  if (!bell) return CLC_FAIL_MEMORY();
  *bell = (clc_bell){{-1, -1}, -1};
  if (connect_bell(bell)) {
    *out = bell;
    return CLC_OK;
  }
  clc_status status = CLC_FAIL("cannot make a descriptor: %s", strerror(errno));
  clc_bell_close(bell);
  return status;
}

void clc_bell_close(clc_bell *bell) {
  if (!bell) return;
  close(bell->queue);
  close(bell->ends[0]);
  close(bell->ends[1]);
  free(bell);
}

void clc_bell_ring(clc_bell *bell) {
  (void)write(bell->ends[1], "", 1); /* a full pipe is readable already */
}

bool clc_bell_wait(clc_bell *bell, double seconds) {
  struct kevent readable;
  struct timespec patience = {.tv_nsec = (long)(seconds * 1e9)};
  return kevent(bell->queue, NULL, 0, &readable, 1, &patience) > 0;
}

bool clc_bell_clear(clc_bell *bell) {
  char rings[256];
  bool had_rung = false;
  while (read(bell->ends[0], rings, sizeof rings) > 0)
    had_rung = true;
  return had_rung;
}

clc_status clc_bell_descriptor(clc_bell *bell, int64_t *out) {
  *out = bell->ends[0];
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
