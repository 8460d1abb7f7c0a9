/* The wake-ups of system.h. */
#include "core/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct clc_wakeup {
  int ends[2], queue;
};

#ifdef __APPLE__
#include <sys/event.h>

/* `poll` counts whole milliseconds, so the pipe is waited for through a kqueue. */
static bool connect_ends(clc_wakeup *wakeup) {
  if (pipe(wakeup->ends) || (wakeup->queue = kqueue()) < 0) return false;
  for (int i = 0; i < 2; i++)
    if (fcntl(wakeup->ends[i], F_SETFD, FD_CLOEXEC) || fcntl(wakeup->ends[i], F_SETFL, O_NONBLOCK))
      return false;
  struct kevent readable = {(uintptr_t)wakeup->ends[0], EVFILT_READ, EV_ADD};
  return !kevent(wakeup->queue, &readable, 1, NULL, 0, NULL);
}

bool clc_wakeup_wait(clc_wakeup *wakeup, double seconds) {
  struct kevent readable;
  struct timespec patience = {.tv_nsec = (long)(seconds * 1e9)};
  return kevent(wakeup->queue, NULL, 0, &readable, 1, &patience) > 0;
}

#else
#include <poll.h>
#include <sys/eventfd.h>

static bool connect_ends(clc_wakeup *wakeup) {
  return (wakeup->ends[0] = wakeup->ends[1] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0;
}

bool clc_wakeup_wait(clc_wakeup *wakeup, double seconds) {
  struct pollfd wake = {.fd = wakeup->ends[0], .events = POLLIN};
  return ppoll(&wake, 1, &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL) > 0;
}

#endif

clc_status clc_wakeup_open(clc_wakeup **out) {
  clc_wakeup *wakeup = CLC_TRY_ALLOC(malloc(sizeof *wakeup));
  *wakeup = (clc_wakeup){{-1, -1}, -1};
  if (connect_ends(wakeup)) {
    *out = wakeup;
    return CLC_OK;
  }
  clc_status status = CLC_FAIL("cannot make a descriptor: %s", strerror(errno));
  clc_wakeup_close(wakeup);
  return status;
}

void clc_wakeup_close(clc_wakeup *wakeup) {
  if (!wakeup) return;
  if (wakeup->queue >= 0) close(wakeup->queue);
  if (wakeup->ends[1] != wakeup->ends[0]) close(wakeup->ends[1]);
  close(wakeup->ends[0]);
  free(wakeup);
}

void clc_wakeup_signal(clc_wakeup *wakeup) {
  uint64_t one = 1;
  (void)!write(wakeup->ends[1], &one, sizeof one); /* a full pipe is readable already */
}

bool clc_wakeup_clear(clc_wakeup *wakeup) {
  char bytes[256];
  bool was_signalled = false;
  for (ssize_t size = sizeof bytes; size == sizeof bytes; was_signalled |= size > 0)
    size = read(wakeup->ends[0], bytes, sizeof bytes);
  return was_signalled;
}

clc_status clc_wakeup_descriptor(clc_wakeup *wakeup, int64_t *out) {
  *out = wakeup->ends[0];
  return CLC_OK;
}
