#include "core/runtime/progress.h"

#include "core/base/clock.h"
#include "core/runtime/command.h"
#include "core/runtime/job.h"
#include "core/runtime/storage.h"
#include "core/runtime/sweep.h"
#include "core/runtime/watcher.h"

#include <math.h>

/* All in seconds. A spin on the CPU takes a core from the kernel, so it is shorter. A poll after a
 * sleep costs about 20 microseconds: these pauses keep a long wait near 3% of a core, and at most
 * 3% late. */
static const double gpu_spin = 1e-3;
static const double cpu_spin = 1e-4;
static const double longest_pause = 1.5e-3;
static const double pause_per_quiet = 1.0 / 32;
static const double backlog_pause = 1e-4;
enum { DEEP_LOAD = 64 };
static const double longest_sleep = 0.05; /* a signal may go to another thread */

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

/* The first query of an ended event takes NVIDIA 1.3 microseconds, a sixth of a launch. Returns
 * the place of a complete command near the end, if that speaks for those before it; or 0. */
static uint64_t complete_up_to(const clc_queue *queue) {
  if (!queue->context->quirks.faults_end_context || queue->out_of_order || queue->flight.count < 8)
    return 0;
  size_t back = 1;
  for (clc_link *link = queue->flight.last; link; link = link->prev, back++) {
    clc_event *event = CLC_OWNER(link, clc_event, link);
    cl_int code = CL_COMPLETE;
    bool asks = !(back & (back - 1)) && event->handle;
    if (asks && clc_event_poll(event, &code)) return code ? 0 : event->place;
  }
  return 0;
}

static bool advance(clc_queue *queue) {
  (void)clc_command_fence(queue); /* the next poll tries again */
  if (queue->unflushed && !flush_would_hang(queue)) queue->unflushed = clc_queue_flush(queue);

  bool changed = false;
  uint64_t complete = 0;
  CLC_EACH (clc_event, event, &queue->flight, link) {
    bool retired = clc_command_retire(event, event->place <= complete);
    if (!retired && !queue->out_of_order) break;
    if (!changed) complete = complete_up_to(queue);
    changed |= retired;
  }
  clc_queue_account(queue);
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

static void sweep_untidy(clc_runtime *runtime) {
  clc_context *context = clc_retain(CLC_OWNER(runtime->untidy.first, clc_context, untidy_link));
  while (context) {
    clc_context *next =
        context->untidy ? CLC_OWNER(context->untidy_link.next, clc_context, untidy_link) : NULL;
    clc_retain(next);
    clc_sweep(context, false);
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
    sweep_untidy(runtime);
    changed |= each_queue(runtime, clc_command_send_held);
  }
  clc_job_resume(runtime);
  if (runtime->stirred) runtime->last_activity = clc_clock();
  if (runtime->stirred || runtime->rearm) clc_watcher_arm(runtime);
  runtime->stirred = runtime->rearm = runtime->in_progress = false;
}

double clc_poll_interval(double quiet, bool on_cpu) {
  if (quiet < (on_cpu ? cpu_spin : gpu_spin)) return 0;
  return fmin(quiet * pause_per_quiet, longest_pause);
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
  if (pause <= 0) {
    if (on_cpu) clc_system_yield();
    return;
  }
  if (!runtime->bell)
    clc_sleep(pause);
  else if (clc_bell_wait(runtime->bell, pause))
    clc_wake_clear(runtime);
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

/* The pending event nearest to the `nth` in flight, counting from the oldest. */
static clc_event *in_flight(const clc_queue *queue, size_t nth) {
  clc_event *found = NULL;
  CLC_EACH (clc_event, event, &queue->flight, link) {
    if (event->state == CLC_PENDING) found = event;
    if (nth)
      nth--;
    else if (found)
      break;
  }
  return found;
}

clc_event *clc_progress_any(clc_runtime *runtime) {
  if (runtime->foreign.count) return NULL;
  CLC_EACH (clc_queue, queue, &runtime->busy, link) {
    clc_event *event = in_flight(queue, SIZE_MAX);
    if (event) return event;
  }
  CLC_EACH (clc_queue, queue, &runtime->busy, link) {
    clc_event *event = CLC_OWNER(queue->held.first, clc_event, link);
    if (event && event->state == CLC_PENDING && !runtime->user_events) return event;
  }
  return NULL;
}

static bool is_full(const clc_queue *queue) {
  /* Leaves room for a call that issues a few commands, so that one producer is never held. */
  return queue->load + (queue->held.count + 8) * CLC_EVENT_LOAD > clc_queue_capacity(queue);
}

static clc_event *queue_backlog(clc_runtime *runtime, const clc_queue *queue) {
  clc_event *last_held = CLC_OWNER(queue->held.last, clc_event, link);
  if (last_held && last_held->state == CLC_PENDING && !runtime->user_events) return last_held;
  return in_flight(queue, queue->flight.count / 4);
}

/* The commands that such a context holds back keep their buffers alive, so they must not pile up.
 */
static bool any_draining(const clc_runtime *runtime) {
  CLC_EACH (clc_context, context, &runtime->untidy, untidy_link)
    if (clc_context_draining(context)) return true;
  return false;
}

static clc_event *memory_backlog(clc_runtime *runtime) {
  if (any_draining(runtime)) return clc_progress_any(runtime);
  CLC_EACH (clc_context, context, &runtime->untidy, untidy_link)
    CLC_EACH (clc_storage, storage, &context->doomed, link) {
      if (!clc_storage_in_use(storage)) continue;
      const clc_use *use = &storage->uses[storage->use_count - 1];
      clc_event *event = clc_queue_event_at(clc_queue_find(runtime, use->queue), use->place);
      if (event && event->handle && event->state == CLC_PENDING) return event;
    }
  return clc_progress_any(runtime);
}

static bool has_too_much(const clc_runtime *runtime, size_t allocated) {
  return allocated &&
         (runtime->doomed_bytes > CLC_DOOMED_LIMIT + 2 * allocated || any_draining(runtime));
}

clc_event *clc_progress_backlog(clc_runtime *runtime, clc_queue *queue, size_t allocated) {
  /* Commands that are all held behind user events give nothing to wait for. */
  bool backed_up = queue && is_full(queue) && (queue->active || !runtime->user_events);
  if (!backed_up && !has_too_much(runtime, allocated)) return NULL;
  clc_progress(runtime);
  /* What is in flight may wait for an event that only the caller can end. */
  if (runtime->foreign.count) return NULL;
  if (has_too_much(runtime, allocated)) return memory_backlog(runtime);
  return queue && is_full(queue) ? queue_backlog(runtime, queue) : NULL;
}
