#include "core/job.h"

#include "core/process.h"
#include "core/progress.h"
#include "core/watcher.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_RUNNING = 4 };

/* In runtime->jobs, oldest first. */
typedef struct {
  clc_link link;
  const clc_job_class *cls;
  void *data;
  clc_event *event;
  int wake_fd;
  pthread_t thread;
  bool started;
  atomic_bool ran;
} job;

static void *run(void *data) {
  job *self = data;
  self->cls->run(self->data);
  self->ran = true;
  clc_wake(self->wake_fd);
  clc_process_work_end();
  return NULL;
}

static void finish(clc_runtime *runtime, job *self) {
  clc_list_remove(&runtime->jobs, &self->link);
  if (self->started) {
    pthread_join(self->thread, NULL);
    self->event->context->running_jobs--;
  }
  self->cls->finish(self->data, self->event);
  clc_release(self->event);
  free(self);
}

clc_status clc_job_start(clc_context *context, const clc_job_class *cls, void *data,
                         clc_event **out) {
  clc_runtime *runtime = context->object.runtime;
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(clc_event_create(runtime, context, cls->name, &event));
  job *self = calloc(1, sizeof *self);
  if (!self) return CLC_FAIL_MEMORY();
  self->cls = cls;
  self->data = data;
  self->event = clc_retain(event);
  self->wake_fd = runtime->wake_fd;
  clc_list_append(&runtime->jobs, &self->link);
  *out = clc_retain(event);
  clc_progress(runtime); /* starts it, after the flushes that it would block on NVIDIA */
  return CLC_OK;
}

/* Jobs start in order, so those that have started come first. */
void clc_job_poll(clc_runtime *runtime) {
  CLC_EACH (job, self, &runtime->jobs, link) {
    if (!self->started) break;
    if (self->ran) finish(runtime, self);
  }
}

void clc_job_resume(clc_runtime *runtime) {
  size_t running = 0;
  CLC_EACH (job, self, &runtime->jobs, link) {
    clc_context *context = self->event->context;
    if (!self->started) {
      /* A job pauses such a context, which must get its turn between two of them. */
      if (running == MOST_RUNNING || (context->quirks.serial_context && context->running_jobs))
        break;
      clc_process_watch_exit();
      clc_process_work_begin();
      if (runtime->closed || clc_process_thread(&self->thread, run, self)) {
        clc_process_work_end();
        finish(runtime, self);
        continue;
      }
      self->started = true;
      context->running_jobs++;
    }
    running++;
  }
}
