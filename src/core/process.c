#include "core/process.h"

#include "core/runtime.h"
#include "core/vector.h"

#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* glibc runs these before the atexit handlers, which is where the drivers come apart. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __cxa_thread_atexit_impl(void (*run)(void *), void *data, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

enum { STANDARD_SIGNALS = 32 };
static const double compile_patience = 60; /* seconds */
static const double queue_patience = 1;

bool clc_process_forked;

static pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction host_actions[STANDARD_SIGNALS];
static char *host_locale;
/* Khronos's loader cuts this variable at its first colon, which would hide drivers from children.
 */
static char *driver_list, *host_driver_list;

static atomic_size_t workers, quiescing;
static pthread_mutex_t guard_lock = PTHREAD_MUTEX_INITIALIZER;
static cl_event *guarded;
static size_t guarded_count;

static void note_fork(void) {
  clc_process_forked = true;
}

static void register_fork_handler(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

static void watch_forks(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_fork_handler);
}

static void at_exit(void *unused) {
  (void)unused;
  clc_process_quiesce();
}

void clc_process_watch_exit(void) {
  static _Thread_local bool watching;
  if (!watching) __cxa_thread_atexit_impl(at_exit, NULL, &__dso_handle);
  watching = true;
}

void clc_process_enter_driver(void) {
  watch_forks();
  clc_process_watch_exit();
  pthread_mutex_lock(&driver_lock);
  for (int number = 1; number < STANDARD_SIGNALS; number++)
    sigaction(number, NULL, &host_actions[number]);
  host_locale = strdup(setlocale(LC_ALL, NULL));
  driver_list = getenv("OCL_ICD_FILENAMES");
  host_driver_list = driver_list ? strdup(driver_list) : NULL;
}

void clc_process_leave_driver(void) {
  for (int number = 1; number < STANDARD_SIGNALS; number++) {
    struct sigaction action;
    /* A CPU driver needs its SIGFPE handler to survive a kernel's division by zero. */
    if (number == SIGFPE || sigaction(number, NULL, &action)) continue;
    if (action.sa_handler != host_actions[number].sa_handler)
      sigaction(number, &host_actions[number], NULL);
  }
  if (host_locale && strcmp(host_locale, setlocale(LC_ALL, NULL)) != 0)
    setlocale(LC_ALL, host_locale);
  free(host_locale);
  if (host_driver_list && strcmp(host_driver_list, driver_list) != 0)
    memcpy(driver_list, host_driver_list, strlen(host_driver_list) + 1);
  free(host_driver_list);
  pthread_mutex_unlock(&driver_lock);
}

static pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;

void clc_process_take_turn(bool needed) {
  if (needed) pthread_mutex_lock(&turn_lock);
}

void clc_process_end_turn(bool needed) {
  if (needed) pthread_mutex_unlock(&turn_lock);
}

clc_status clc_process_thread(pthread_t *thread, void *(*run)(void *data), void *data) {
  static const int faults[] = {SIGFPE, SIGSEGV, SIGBUS, SIGILL, SIGABRT};
  sigset_t blocked;
  sigset_t before;
  watch_forks();
  sigfillset(&blocked);
  for (size_t i = 0; i < CLC_LENGTH(faults); i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  int code = pthread_create(thread, NULL, run, data);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return code ? CLC_FAIL("cannot start a thread: %s", strerror(code)) : CLC_OK;
}

void clc_process_work_begin(void) {
  workers++;
}

void clc_process_work_end(void) {
  workers--;
}

/* Forgets the launches that have started. Returns whether a driver may be compiling another. */
static bool prune_guarded(void) {
  bool compiling = false;
  size_t kept = 0;
  for (size_t i = 0; i < guarded_count; i++) {
    cl_int status = CL_COMPLETE;
    clGetEventInfo(guarded[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    compiling |= status == CL_SUBMITTED;
    if (status > CL_RUNNING)
      guarded[kept++] = guarded[i];
    else
      clReleaseEvent(guarded[i]);
  }
  guarded_count = kept;
  return compiling;
}

void clc_process_guard(cl_event launch) {
  clc_process_watch_exit();
  pthread_mutex_lock(&guard_lock);
  cl_event *slot = CLC_APPEND(guarded, guarded_count);
  if (slot) *slot = launch;
  if (slot && clRetainEvent(launch)) guarded_count--;
  pthread_mutex_unlock(&guard_lock);
}

void clc_process_unguard(cl_event launch) {
  pthread_mutex_lock(&guard_lock);
  for (size_t i = 0; i < guarded_count; i++)
    if (guarded[i] == launch) {
      clReleaseEvent(launch);
      guarded[i] = guarded[--guarded_count];
      break;
    }
  pthread_mutex_unlock(&guard_lock);
}

static void wait_for_compilers(void) {
  double start = clc_clock();
  double last_compiling = start;
  for (;;) {
    pthread_mutex_lock(&guard_lock);
    bool compiling = prune_guarded() || workers;
    bool queued = guarded_count;
    pthread_mutex_unlock(&guard_lock);

    /* A launch that stays queued is behind a long kernel, and is not worth waiting for. */
    double now = clc_clock();
    if (compiling) last_compiling = now;
    if (compiling ? now - start > compile_patience
                  : !queued || now - last_compiling > queue_patience)
      return;
    usleep(500);
  }
}

void clc_process_quiesce(void) {
  if (clc_process_forked) return;
  quiescing++;
  wait_for_compilers();
  quiescing--;
}

bool clc_process_is_quiescing(void) {
  return quiescing;
}
