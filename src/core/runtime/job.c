#include "core/runtime/job.h"

#include "core/base/process.h"
#include "core/base/room.h"
#include "core/runtime/profile.h"
#include "core/runtime/progress.h"

#include <stdatomic.h>

enum { MOST_RUNNING = 8 };

/* In runtime->jobs, oldest first. */
typedef struct {
  clc_link link;
  const clc_job_class *cls;
  void *data;
  clc_event *event;
  clc_wakeup *wakeup;
  pthread_t thread;
  bool started, failed;
  char *error;
  atomic_bool ran;
  double start, end;
} job;

static _Thread_local job *current;

void clc_job_fail(const char *message, const char *log) {
  const char *name = log && *log ? strstr(message, ": CL_") : NULL;
  current->failed = true;
  current->error = name
                       ? clc_printed("%.*s:\n%s\n%s", (int)(name - message), message, log, name + 2)
                       : strdup(message);
}

static void *run(void *data) {
  job *self = current = data;
  bool alone = !self->cls->is_host_work && self->event->context->quirks.runs_in_flush;
  clc_process_take_turn(alone);
  self->start = clc_clock();
  self->cls->run(self->data);
  self->end = clc_clock();
  clc_process_end_turn(alone);
  self->ran = true;
  clc_wakeup_signal(self->wakeup);
  clc_process_work_end();
  return NULL;
}

static void finish(clc_runtime *runtime, job *self) {
  clc_list_remove(&runtime->jobs, &self->link);
  if (self->started) {
    pthread_join(self->thread, NULL);
    self->event->context->running_jobs -= !self->cls->is_host_work;
    clc_profile_job(runtime, self->cls->is_host_work ? CLC_IN_LIBRARIES : CLC_IN_COMPILER,
                    self->start, self->end);
  }
  self->event->context->exclusive_jobs -= self->cls->exclusive;
  const char *error = !self->started ? "cannot start a thread" : self->error;
  if (self->failed && !error) error = "not enough host memory";
  if (!error && self->cls->finish) self->cls->finish(self->data, self->event);
  if (self->event->state == CLC_PENDING) clc_event_end(self->event, error);
  if (self->cls->free) self->cls->free(self->data);
  free(self->error);
  clc_release(self->event);
  free(self);
}

clc_status clc_job_start(clc_context *context, const clc_job_class *cls, void *data,
                         clc_event **out) {
  clc_runtime *runtime = context->object.runtime;
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(clc_room_check_reserve());
  CLC_TRY(clc_event_create(runtime, context, cls->name, &event));
  job *self = CLC_TRY_ALLOC(malloc(sizeof *self));
  *self = (job){.cls = cls, .data = data, .event = clc_retain(event), .wakeup = runtime->wakeup};
  clc_list_append(&runtime->jobs, &self->link);
  context->exclusive_jobs += cls->exclusive;
  *out = clc_retain(event);
  clc_progress(runtime); /* starts it, after the flushes that it would block on NVIDIA */
  return CLC_OK;
}

void clc_job_poll(clc_runtime *runtime) {
  CLC_EACH (job, self, &runtime->jobs, link) {
    if (self->ran) finish(runtime, self);
  }
}

void clc_job_resume(clc_runtime *runtime) {
  size_t running = 0;
  CLC_EACH (job, self, &runtime->jobs, link) {
    clc_context *context = self->event->context;
    if (!self->started) {
      /* Such a context's commands are held while a job runs, so they get a turn between jobs. */
      bool takes_turns =
          context->quirks.serial_context && !self->cls->holds_commands && !self->cls->is_host_work;
      if (running == MOST_RUNNING || (takes_turns && context->running_jobs)) break;
      /* What is in flight might wait for an event that only the script can end. */
      if (self->cls->exclusive && context->active_queues && !runtime->foreign.count) continue;
      clc_process_watch_exit();
      clc_process_work_begin();
      if (runtime->closed || clc_process_thread(&self->thread, run, self)) {
        clc_process_work_end();
        finish(runtime, self);
        continue;
      }
      self->started = true;
      context->running_jobs += !self->cls->is_host_work;
    }
    running++;
  }
}
