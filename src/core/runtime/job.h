/* Work on another thread, such as a build, that ends an event. A few run at once; the rest wait.
 *
 * This and progress.c depend on each other. A job may start only after the queues have been flushed
 * and polled, so clc_job_start calls clc_progress, which is what starts and finishes every job. */
#pragma once

#include "core/runtime/event.h"

typedef struct {
  const char *name; /* of the event */
  /* On the job's thread. It may use raw OpenCL handles, the members of the context and its devices
   * that never change, and `data`. It retains and releases no object that others can see. */
  void (*run)(void *data);
  /* Optional. If `run` has not failed, this keeps its results, back on the runtime's thread and
   * inside clc_progress. The event then completes, unless this has ended it. */
  void (*finish)(void *data, clc_event *event);

  /* It starts once none of the context's commands is in the driver, and holds new ones back. */
  bool exclusive;
  /* Commands are held until it ends anyway, so it need not let them run after another job. */
  bool holds_commands;
  /* It makes no call to the driver, and so holds nothing back. */
  bool is_host_work;

  void (*free)(void *data); /* optional: called last, whether or not the job ran */
} clc_job_class;

/* On failure, `data` is still the caller's. */
clc_status clc_job_start(clc_context *context, const clc_job_class *cls, void *data,
                         clc_event **out);

/* The same for a job of no context, such as reading a file. Its class has `is_host_work`. */
clc_status clc_job_start_apart(clc_runtime *runtime, const clc_job_class *cls, void *data,
                               clc_event **out);

/* For `run`: its event is to fail. A `log`, which may be NULL, goes before the OpenCL name at the
 * end of the message. */
void clc_job_fail(const char *message, const char *log);

/* Finishes the jobs that have run; starts the waiting ones that there is room for. */
void clc_job_poll(clc_runtime *runtime);
void clc_job_resume(clc_runtime *runtime);
