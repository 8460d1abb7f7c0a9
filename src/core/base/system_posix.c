/* What Linux and macOS do alike. */
#include "core/base/system.h"

#include "core/base/clock.h"

#include <dlfcn.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <xlocale.h>
#endif

enum { STANDARD_SIGNALS = 32 };

static struct sigaction host_actions[STANDARD_SIGNALS];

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

void clc_system_save_signals(void) {
  for (int number = 1; number < STANDARD_SIGNALS; number++)
    sigaction(number, NULL, &host_actions[number]);
}

void clc_system_restore_signals(void) {
  for (int number = 1; number < STANDARD_SIGNALS; number++) {
    struct sigaction action;
    /* A CPU driver needs its SIGFPE handler to survive a kernel's division by zero. */
    if (number == SIGFPE || sigaction(number, NULL, &action)) continue;
    if (action.sa_handler != host_actions[number].sa_handler)
      sigaction(number, &host_actions[number], NULL);
  }
}

void clc_system_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
  pthread_atfork(before, in_parent, in_child);
}

void clc_system_at_exit(void (*run)(void)) {
  atexit(run);
}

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

void clc_system_free(void *block) {
  free(block);
}

/* This meets `ulimit -v` and `-d`, and a system that does not overcommit. */
bool clc_system_can_map(size_t nbytes) {
  void *block = mmap(NULL, nbytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  return block != MAP_FAILED && !munmap(block, nbytes);
}
