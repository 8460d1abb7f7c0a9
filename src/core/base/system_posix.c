/* What Linux and macOS do alike. */
#include "core/base/system.h"

#include <dlfcn.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <xlocale.h>
#else
#include <link.h>
#endif

enum { STANDARD_SIGNALS = 32 };

static struct sigaction host_actions[STANDARD_SIGNALS];
static size_t host_libraries; /* how many were loaded before any driver started */

double clc_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void clc_sleep(double seconds) {
  usleep((useconds_t)(seconds * 1e6));
}

bool clc_system_entropy(void *out, size_t size) {
  return !getentropy(out, size);
}

bool clc_system_stderr_is_terminal(void) {
  return isatty(STDERR_FILENO);
}

clc_status clc_system_in_plain_locale(clc_status (*run)(void *data), void *data) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return CLC_FAIL_MEMORY();
  locale_t before = uselocale(plain);
  clc_status status = run(data);
  uselocale(before);
  freelocale(plain);
  return status;
}

int clc_system_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *data),
                      void *data) {
  static const int faults[] = {SIGFPE, SIGSEGV, SIGBUS, SIGILL, SIGABRT};
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (size_t i = 0; i < CLC_LENGTH(faults); i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  int code = pthread_create(thread, attributes, run, data);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return code;
}

void clc_system_yield(void) {
  sched_yield();
}

#ifdef __APPLE__

/* Apple's driver is part of the system, and installs no handlers. */
static size_t libraries_before(uintptr_t address) {
  return !address;
}

#else

typedef struct {
  uintptr_t address;
  size_t count;
} search;

static int pass_library(struct dl_phdr_info *library, size_t size, void *data) {
  (void)size;
  search *self = data;
  for (size_t i = 0; self->address && i < library->dlpi_phnum; i++) {
    uintptr_t start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
    if (self->address - start < library->dlpi_phdr[i].p_memsz) return 1;
  }
  self->count++;
  return 0;
}

/* How many were loaded before the one that has the address. With 0, how many there are. */
static size_t libraries_before(uintptr_t address) {
  search self = {address};
  dl_iterate_phdr(pass_library, &self);
  return self.count;
}

#endif

static bool is_hosts(void (*handler)(int)) {
  return handler == SIG_IGN || handler == SIG_DFL ||
         libraries_before((uintptr_t)handler) < host_libraries;
}

void clc_system_save_signals(void) {
  if (!host_libraries) host_libraries = libraries_before(0);
  for (int number = 1; number < STANDARD_SIGNALS; number++)
    sigaction(number, NULL, &host_actions[number]);
}

void clc_system_restore_signals(bool host_ran) {
  for (int number = 1; number < STANDARD_SIGNALS; number++) {
    struct sigaction action;
    /* A CPU driver needs its SIGFPE handler to survive a kernel's division by zero. */
    if (number == SIGFPE || sigaction(number, NULL, &action)) continue;
    if (action.sa_handler != host_actions[number].sa_handler &&
        !(host_ran && is_hosts(action.sa_handler)))
      sigaction(number, &host_actions[number], NULL);
  }
}

void clc_system_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  pthread_atfork(before, in_parent, in_child);
}

void clc_system_at_exit(void (*run)(void)) {
  atexit(run);
}

#if defined __GLIBC__ || defined __APPLE__

/* What C++'s thread-local variables use. `exit` runs these before the atexit handlers, which is
 * where the drivers come apart. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#ifdef __APPLE__
extern void _tlv_atexit(void (*run)(void *), void *data);
#define AT_THREAD_EXIT _tlv_atexit
#else
extern int __cxa_thread_atexit_impl(void (*run)(void *), void *data, void *library);
extern void *__dso_handle;
#define AT_THREAD_EXIT(run, data) __cxa_thread_atexit_impl(run, data, &__dso_handle)
#endif
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void call(void *run) {
  ((void (*)(void))run)();
}

void clc_system_before_exit(void (*run)(void)) {
  static _Thread_local bool watching;
  if (!watching) AT_THREAD_EXIT(call, (void *)run);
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

void *clc_system_library(const char *name) {
  return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

/* It is whichever library answers our other calls, which may be a preloaded layer. */
void *clc_system_opencl_loader(void) {
  Dl_info place;
  void *loader = dladdr((const void *)clGetPlatformIDs, &place)
                     ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD)
                     : NULL;
  return loader ? loader : dlopen(NULL, RTLD_LAZY);
}

void *clc_system_function(void *library, const char *name) {
  return library ? dlsym(library, name) : NULL;
}

void *clc_system_allocate(size_t alignment, size_t nbytes) {
  void *block = NULL;
  if (posix_memalign(&block, alignment, nbytes)) return NULL;
  clc_system_expect_filling(block, nbytes);
  return block;
}

void clc_system_expect_filling(__attribute__((unused)) void *block,
                               __attribute__((unused)) size_t nbytes) {
#ifdef MADV_HUGEPAGE
  enum { HUGE_BLOCK = 32 << 20 };
  if (nbytes < HUGE_BLOCK) return;
  size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
  madvise((char *)block - before, before + nbytes, MADV_HUGEPAGE);
#endif
}

void clc_system_free(void *block) {
  free(block);
}

/* This meets `ulimit -v` and `-d`, and a system that does not overcommit. */
bool clc_system_can_map(size_t nbytes) {
  void *block = mmap(NULL, nbytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  return block != MAP_FAILED && !munmap(block, nbytes);
}
