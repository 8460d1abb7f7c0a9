#include "core/runtime/job.h"

#include "core/base/process.h"
#include "core/base/room.h"
#include "core/runtime/profile.h"
#include "core/runtime/progress.h"
#include "core/runtime/watcher.h"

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
  atomic_bool ran, may_block;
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
  clc_process_enter_job(&self->may_block);
  clc_process_take_turn(alone);
  self->start = clc_clock();
  self->cls->run(self->data);
  self->end = clc_clock();
  clc_process_end_turn(alone);
  self->ran = true;
  clc_wakeup_signal(self->wakeup);
  if (!self->may_block) clc_process_work_end();
  return NULL;
}

static void finish(clc_runtime *runtime, job *self) {
  clc_list_remove(&runtime->jobs, &self->link);
  if (self->started) {
    pthread_join(self->thread, NULL);
    clc_activity activity = !self->cls->is_host_work ? CLC_IN_COMPILER
                            : !self->event->context  ? CLC_IN_FILES
                                                     : CLC_IN_LIBRARIES;
    if (!self->cls->is_host_work) self->event->context->running_jobs--;
    clc_profile_job(runtime, activity, self->start, self->end);
  }
  if (self->event->context) self->event->context->exclusive_jobs -= self->cls->exclusive;
  const char *error = !self->started ? "cannot start a thread" : self->error;
  if (self->failed && !error) error = "not enough host memory";
  if (!error && self->cls->finish) self->cls->finish(self->data, self->event);
  if (self->event->state == CLC_PENDING) clc_event_end(self->event, error);
  if (self->cls->free) self->cls->free(self->data);
  free(self->error);
  clc_release(self->event);
  free(self);
}

static clc_status start(clc_runtime *runtime, clc_context *context, const clc_job_class *cls,
                        void *data, clc_event **out) {
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(clc_event_create(runtime, context, cls->name, &event));
  job *self = CLC_TRY_ALLOC(malloc(sizeof *self));
  *self = (job){.cls = cls, .data = data, .event = clc_retain(event), .wakeup = runtime->wakeup};
  clc_list_append(&runtime->jobs, &self->link);
  if (context)
    context->exclusive_jobs += cls->exclusive;
  else
    event->object.hidden = true;
  *out = clc_retain(event);
  clc_progress(runtime); /* starts it, after the flushes that it would block on NVIDIA */
  return CLC_OK;
}

clc_status clc_job_start(clc_context *context, const clc_job_class *cls, void *data,
                         clc_event **out) {
  CLC_TRY(clc_room_check_reserve());
  return start(context->object.runtime, context, cls, data, out);
}

clc_status clc_job_start_apart(clc_runtime *runtime, const clc_job_class *cls, void *data,
                               clc_event **out) {
  CLC_TRY(clc_runtime_open_wakeup(runtime));
  return start(runtime, NULL, cls, data, out);
}

void clc_job_poll(clc_runtime *runtime) {
  CLC_EACH (job, self, &runtime->jobs, link) {
    if (self->ran) finish(runtime, self);
  }
}

/* Such a context's commands are held while a job runs, so they get a turn between jobs. */
static bool awaits_turn(const job *self, const clc_context *context) {
  return context && context->quirks.serial_context && context->running_jobs &&
         !self->cls->holds_commands && !self->cls->is_host_work;
}

void clc_job_resume(clc_runtime *runtime) {
  /* Jobs of no context stand in a line of their own, so that files never hold up a build. */
  struct line {
    size_t running;
    bool is_stopped;
  } lines[2] = {0};
  CLC_EACH (job, self, &runtime->jobs, link) {
    clc_context *context = self->event->context;
    struct line *line = &lines[!context];
    if (!self->started) {
      line->is_stopped |= line->running >= MOST_RUNNING || awaits_turn(self, context);
      if (line->is_stopped) continue;
      /* What is in flight might wait for an event that only the script can end. */
      if (context && self->cls->exclusive && context->active_queues && !runtime->foreign.count)
        continue;
      clc_process_watch_exit();
      clc_process_work_begin();
      if (runtime->closed || clc_process_thread(&self->thread, run, self)) {
        clc_process_work_end();
        finish(runtime, self);
        continue;
      }
      self->started = true;
      if (context) context->running_jobs += !self->cls->is_host_work;
    }
    line->running += !self->may_block;
  }
}
