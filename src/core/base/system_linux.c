#include "core/base/system.h"

#include "core/base/file.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

const char clc_system_name[] = "Linux";
const char *const clc_system_openblas_names[] = {"libopenblas.so.0", "libopenblas.so.3", NULL};

/* Wake-ups */

struct clc_wakeup {
  int fd;
};

clc_status clc_wakeup_open(clc_wakeup **out) {
  CLC_AUTO_FREE clc_wakeup *wakeup = malloc(sizeof *wakeup);
  if (!wakeup) return CLC_FAIL_MEMORY();
  wakeup->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wakeup->fd < 0) return CLC_FAIL("cannot make a descriptor: %s", strerror(errno));
  *out = wakeup;
  wakeup = NULL;
  return CLC_OK;
}

void clc_wakeup_close(clc_wakeup *wakeup) {
  if (wakeup) close(wakeup->fd);
  free(wakeup);
}

void clc_wakeup_signal(clc_wakeup *wakeup) {
  eventfd_write(wakeup->fd, 1);
}

bool clc_wakeup_wait(clc_wakeup *wakeup, double seconds) {
  struct pollfd wake = {.fd = wakeup->fd, .events = POLLIN};
  return ppoll(&wake, 1, &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL) > 0;
}

bool clc_wakeup_clear(clc_wakeup *wakeup) {
  eventfd_t ignored = 0;
  return !eventfd_read(wakeup->fd, &ignored);
}

clc_status clc_wakeup_descriptor(clc_wakeup *wakeup, int64_t *out) {
  *out = wakeup->fd;
  return CLC_OK;
}

/* Exit */

/* The module is linked with -z nodelete. */
void clc_system_stay_loaded(void) {}

#ifdef __GLIBC__

/* glibc runs these before the atexit handlers, which is where the drivers come apart. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __cxa_thread_atexit_impl(void (*run)(void *), void *data, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void call(void *run) {
  ((void (*)(void))run)();
}

void clc_system_before_exit(void (*run)(void)) {
  static _Thread_local bool watching;
  if (!watching) __cxa_thread_atexit_impl(call, (void *)run, &__dso_handle);
  watching = true;
}

#else

/* musl has nothing earlier than atexit, where the latest handler runs first. A driver adds its own
 * during its first builds, so ours is added again for a while. */
void clc_system_before_exit(void (*run)(void)) {
  enum { MOST_HANDLERS = 64 };
  static atomic_uint added;
  if (added < MOST_HANDLERS && !atexit(run)) added++;
}

#endif

/* Memory */

void *clc_system_allocate(size_t alignment, size_t nbytes) {
  enum { HUGE_BLOCK = 32 << 20 };
  void *block = NULL;
  if (posix_memalign(&block, alignment, nbytes)) return NULL;
  /* Huge pages make a large array quicker to fill and to copy. It is only a hint. */
  if (nbytes >= HUGE_BLOCK) madvise(block, nbytes, MADV_HUGEPAGE);
  return block;
}

/* The number after `label` in a file of the kernel's, or SIZE_MAX. */
static size_t read_number(const char *path, const char *label) {
  CLC_TEXT(file);
  const char *start = clc_file_read(path, 1 << 16, &file) ? NULL : strstr(file.data, label);
  if (!start) return SIZE_MAX;
  char *end = NULL;
  start += strlen(label);
  size_t number = strtoull(start, &end, 10);
  return end == start ? SIZE_MAX : number;
}

/* The least limit of the process's control group and those above it, as a container sets. */
static size_t group_limit(void) {
  size_t least = read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", "");
  CLC_TEXT(groups);
  char *group = clc_file_read("/proc/self/cgroup", 1 << 16, &groups) ? NULL : groups.data;
  if (!group || !(group = strstr(group, "0::/"))) return least;
  group += strlen("0::");
  group[strcspn(group, "\n")] = '\0';
  for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
    char path[4096];
    *end = '\0';
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
    size_t limit = read_number(path, "");
    if (limit < least) least = limit;
  }
  return least;
}

bool clc_system_has_memory(size_t nbytes, size_t taken) {
  static atomic_size_t limit;
  struct sysinfo machine;
  if (sysinfo(&machine)) return true;
  if (!limit) limit = group_limit();
  size_t total = (machine.totalram + machine.totalswap) * machine.mem_unit;
  if (taken + nbytes > (total < limit ? total : limit)) return false;
  if (nbytes <= machine.freeram * machine.mem_unit) return true;
  size_t swap = machine.freeswap * machine.mem_unit;
  return nbytes <= swap || (nbytes - swap) / 1024 <= read_number("/proc/meminfo", "MemAvailable:");
}
