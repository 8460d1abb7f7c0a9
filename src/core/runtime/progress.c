#include "core/runtime/progress.h"

#include "core/runtime/command.h"
#include "core/runtime/discard.h"
#include "core/runtime/job.h"
#include "core/runtime/profile.h"
#include "core/runtime/watcher.h"

#include <math.h>

static const double backlog_pause = 1e-4; /* in seconds, like the next */
static const double longest_sleep = 0.05; /* a signal may go to another thread */
enum { DEEP_LOAD = 64 };

static void poll_foreign(clc_runtime *runtime) {
  CLC_EACH (clc_event, event, &runtime->foreign, link) {
    cl_int code = CL_COMPLETE;
    if (clc_event_poll(event, &code))
      clc_event_end(event, CLC_CL(code, "the event failed") ? clc_error_message() : NULL);
  }
}

static bool flush_would_hang(const clc_queue *queue) {
  if (!queue->context->quirks.runs_in_flush) return false;
  CLC_EACH (clc_event, event, &queue->object.runtime->foreign, link)
    if (event->awaited && event->context == queue->context) return true;
  return false;
}

/* The first query of an ended event takes NVIDIA 1.3 microseconds, a sixth of a launch. So this
 * gives the number of a complete command near the end, where that proves that all before it are
 * complete too; or 0. */
static uint64_t complete_up_to(const clc_queue *queue) {
  if (!queue->context->quirks.faults_end_context || queue->out_of_order ||
      queue->in_flight.count < 8)
    return 0;
  size_t back = 1;
  for (clc_link *link = queue->in_flight.last; link; link = link->prev, back++) {
    clc_event *event = CLC_OWNER(link, clc_event, link);
    cl_int code = CL_COMPLETE;
    bool asks = !(back & (back - 1)) && event->handle;
    if (asks && clc_event_poll(event, &code)) return code ? 0 : event->number;
  }
  return 0;
}

static bool advance(clc_queue *queue) {
  (void)clc_command_fence(queue); /* the next poll tries again */
  if (queue->unflushed && !flush_would_hang(queue)) queue->unflushed = clc_queue_flush(queue);

  bool changed = false;
  uint64_t complete = 0;
  CLC_EACH (clc_event, event, &queue->in_flight, link) {
    bool retired = clc_command_retire(event, event->number <= complete);
    if (!retired && !queue->out_of_order) break;
    if (!changed) complete = complete_up_to(queue);
    changed |= retired;
  }
  clc_queue_update_state(queue);
  return changed;
}

/* Runs `step` on each busy queue, and returns whether any changed. */
static bool each_queue(clc_runtime *runtime, bool (*step)(clc_queue *queue)) {
  bool changed = false;
  CLC_EACH (clc_queue, queue, &runtime->busy, link) {
    clc_retain(queue);
    changed |= step(queue);
    clc_release(queue);
  }
  return changed;
}

static void release_deferred(clc_runtime *runtime) {
  clc_context *context =
      clc_retain(CLC_OWNER(runtime->deferring.first, clc_context, deferring_link));
  while (context) {
    clc_context *next = context->is_deferring
                            ? CLC_OWNER(context->deferring_link.next, clc_context, deferring_link)
                            : NULL;
    clc_retain(next);
    clc_discard_deferred(context, false);
    clc_release(context);
    context = next;
  }
}

void clc_progress(clc_runtime *runtime) {
  if (runtime->in_progress) return; /* a release inside has enqueued an unmap */
  runtime->in_progress = true;
  runtime->unpolled = 0;
  poll_foreign(runtime);
  clc_job_poll(runtime);
  /* A command can be waiting for one on a queue that comes later in the list. */
  for (bool changed = true; changed;) {
    changed = each_queue(runtime, advance) && runtime->busy.count > 1;
    release_deferred(runtime);
    changed |= each_queue(runtime, clc_command_send_held);
  }
  clc_job_resume(runtime);
  if (runtime->has_news) runtime->last_activity = clc_clock();
  if (runtime->has_news || runtime->rearm) clc_watcher_arm(runtime);
  runtime->has_news = runtime->rearm = runtime->in_progress = false;
}

void clc_progress_sleep(clc_runtime *runtime, double deadline) {
  bool polling = runtime->foreign.count;
  bool on_cpu = true;
  size_t least_load = SIZE_MAX;
  CLC_EACH (clc_queue, queue, &runtime->busy, link) {
    if (queue->active && queue->load < least_load) least_load = queue->load;
    polling |= queue->active;
    on_cpu &= !queue->active || (queue->device->type & CL_DEVICE_TYPE_CPU);
  }
  double now = clc_clock();
  double pause = polling ? clc_poll_interval(now - runtime->last_activity, on_cpu) : longest_sleep;
  /* A CPU that has a backlog to work through needs the core more than a spin does. */
  if (on_cpu && least_load > DEEP_LOAD && least_load != SIZE_MAX)
    pause = fmax(pause, backlog_pause);
  pause = fmin(pause, deadline - now);
  if (pause <= 0 && on_cpu) clc_system_yield();
  if (pause > 0 && !runtime->wakeup) clc_sleep(pause);
  if (pause > 0 && runtime->wakeup && clc_wakeup_wait(runtime->wakeup, pause))
    clc_runtime_clear_wakeup(runtime);
  if (runtime->profile)
    clc_timeline_wait(&runtime->profile->timeline, runtime->origin, now, clc_clock());
}

clc_status clc_progress_block(clc_event *event) {
  clc_runtime *runtime = event->object.runtime;
  for (clc_progress(runtime); event->state == CLC_PENDING; clc_progress(runtime)) {
    if (runtime->in_progress || (runtime->interrupted && runtime->interrupted(runtime->hook_data)))
      return CLC_FAIL("interrupted!");
    clc_progress_sleep(runtime, INFINITY);
  }
  return CLC_OK;
}
