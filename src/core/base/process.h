/* What all runtimes of a process must agree on: signal handlers, fork and exit. Any thread may call
 * these. */
#pragma once

#include "core/base/system.h"

#include <stdatomic.h>

/* Brackets the calls in which a driver starts up. They run one at a time, since PoCL fails
 * otherwise, and the host's signal handlers, locale and environment are put back afterwards. */
void clc_process_enter_driver(void);
void clc_process_leave_driver(void);

/* Brackets an enqueue, a flush or a build, where `needed`. Oclgrind keeps pending commands and the
 * running kernel in globals, so two threads at once skip work-groups or run them twice. Its builds
 * share the compiler's state with each other and with running kernels. */
extern pthread_mutex_t clc_process_turn;
static inline void clc_process_take_turn(bool needed) {
  if (needed) pthread_mutex_lock(&clc_process_turn);
}
static inline void clc_process_end_turn(bool needed) {
  if (needed) pthread_mutex_unlock(&clc_process_turn);
}

/* True in a child that was forked after a driver or a thread of ours had started: the child has
 * none of their threads. */
extern bool clc_process_forked;

/* Starts a thread that takes none of the host's signals. */
clc_status clc_process_thread(pthread_t *thread, void *(*run)(void *data), void *data);

/* Exiting while a driver compiles crashes the process. So exit, and closing a runtime, wait for the
 * work between these two calls, and for each guarded launch to have started. */
void clc_process_work_begin(void);
void clc_process_work_end(void);
void clc_process_guard(cl_event launch);
void clc_process_unguard(cl_event launch); /* it has ended */

/* A job's thread calls the first. It calls the second before it opens a pipe or a terminal, which
 * may keep it waiting for ever. That sets `*may_block`, and ends its work as far as exit goes. */
void clc_process_enter_job(atomic_bool *may_block);
void clc_process_may_block(void);

/* Brackets the life of a runtime. Closing one waits so. */
void clc_process_open_runtime(void);
void clc_process_close_runtime(bool has_used_driver);

/* Makes `exit` on this thread wait so. */
void clc_process_watch_exit(void);

/* Has `start` called when no script will launch anything more: at exit, or when the last runtime
 * closes. It returns whether it began work, which is then waited for. Always pass the same
 * function. */
void clc_process_at_end(bool (*start)(void));
