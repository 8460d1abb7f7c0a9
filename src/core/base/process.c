#include "core/base/process.h"

#include "core/base/vector.h"

#include <locale.h>

enum { LEAST_STACK = 8 << 20 }; /* compilers run on our threads, and musl gives one 128 KiB */

static const double compile_patience = 60; /* seconds */
static const double queue_patience = 1;

bool clc_process_forked;

static pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
static char *host_locale;
/* Khronos's loader cuts this variable at its first colon, which would hide drivers from children.
 */
static char *driver_list, *host_driver_list;

static atomic_size_t workers, open_runtimes;
static bool (*_Atomic start_last_work)(void);
static _Thread_local bool has_closed_runtime;    /* and has not used a driver since */
static _Thread_local atomic_bool *job_may_block; /* NULL on a thread that is no job's */
static pthread_mutex_t guard_lock = PTHREAD_MUTEX_INITIALIZER;
static cl_event *guarded;
static size_t guarded_count;

static void note_fork(void) {
  clc_process_forked = true;
}

static void register_fork_handler(void) {
  clc_system_at_fork(NULL, NULL, note_fork);
}

static void watch_forks(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_fork_handler);
}

void clc_process_enter_driver(void) {
  watch_forks();
  if (!job_may_block) clc_process_watch_exit();
  pthread_mutex_lock(&driver_lock);
  clc_system_save_signals();
  host_locale = strdup(setlocale(LC_ALL, NULL));
  driver_list = getenv("OCL_ICD_FILENAMES");
  host_driver_list = driver_list ? strdup(driver_list) : NULL;
}

void clc_process_leave_driver(void) {
  clc_system_restore_signals(job_may_block != NULL);
  if (host_locale && strcmp(host_locale, setlocale(LC_ALL, NULL)) != 0)
    setlocale(LC_ALL, host_locale);
  free(host_locale);
  if (host_driver_list && strcmp(host_driver_list, driver_list) != 0)
    memcpy(driver_list, host_driver_list, strlen(host_driver_list) + 1);
  free(host_driver_list);
  pthread_mutex_unlock(&driver_lock);
}

pthread_mutex_t clc_process_turn = PTHREAD_MUTEX_INITIALIZER;

clc_status clc_process_thread(pthread_t *thread, void *(*run)(void *data), void *data) {
  watch_forks();
  pthread_attr_t attributes;
  size_t stack = 0;
  if (pthread_attr_init(&attributes)) return CLC_FAIL_MEMORY();
  pthread_attr_getstacksize(&attributes, &stack);
  if (stack < LEAST_STACK) pthread_attr_setstacksize(&attributes, LEAST_STACK);
  int code = clc_system_thread(thread, &attributes, run, data);
  pthread_attr_destroy(&attributes);
  return code ? CLC_FAIL("cannot start a thread: %s", strerror(code)) : CLC_OK;
}

void clc_process_work_begin(void) {
  workers++;
}

void clc_process_work_end(void) {
  workers--;
}

void clc_process_enter_job(atomic_bool *may_block) {
  job_may_block = may_block;
}

void clc_process_may_block(void) {
  if (job_may_block && !atomic_exchange(job_may_block, true)) clc_process_work_end();
}

/* Forgets the launches that have started. Returns whether a driver may be compiling another. */
static bool prune_guarded(void) {
  bool compiling = false;
  size_t kept = 0;
  for (size_t i = 0; i < guarded_count; i++) {
    cl_int status = CL_COMPLETE;
    clGetEventInfo(guarded[i], CL_EVENT_COMMAND_EXECUTION_STATUS, CLC_INTO(status));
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
    clc_sleep(500e-6);
  }
}

static void quiesce(bool is_end) {
  if (clc_process_forked) return;
  /* A build that is still running may add to the last work. */
  wait_for_compilers();
  bool (*start)(void) = start_last_work;
  if (is_end && start && start()) wait_for_compilers();
}

/* This also runs when a thread ends, which it does after it has closed its runtime. */
static void before_exit(void) {
  quiesce(!has_closed_runtime || !open_runtimes);
}

void clc_process_watch_exit(void) {
  has_closed_runtime = false;
  clc_system_before_exit(before_exit);
}

void clc_process_open_runtime(void) {
  open_runtimes++;
}

void clc_process_close_runtime(bool has_used_driver) {
  has_closed_runtime = true;
  bool is_last = !--open_runtimes;
  if (is_last || has_used_driver) quiesce(is_last);
}

void clc_process_at_end(bool (*start)(void)) {
  start_last_work = start;
}
