#include "core/runtime/watcher.h"

#include "core/base/process.h"
#include "core/base/vector.h"
#include "core/runtime/event.h"
#include "core/runtime/progress.h"
#include "core/runtime/queue.h"

#include <stdlib.h>

struct clc_watcher {
  pthread_t thread;
  pthread_mutex_t lock; /* of all below */
  pthread_cond_t changed;
  clc_bell *bell;   /* the runtime's */
  clc_bell *nudge;  /* ends a pause, which a condition cannot time closely on every system */
  cl_event *events; /* retained; released by the runtime's thread */
  size_t count;
  bool armed, on_cpu, pausing, stopping;
  double last_activity;
};

clc_status clc_wake_open(clc_runtime *runtime) {
  return runtime->bell ? CLC_OK : clc_bell_open(&runtime->bell);
}

void clc_wake_clear(clc_runtime *runtime) {
  runtime->rearm |= runtime->bell && clc_bell_clear(runtime->bell);
}

static bool any_ended(const clc_watcher *watcher) {
  for (size_t i = 0; i < watcher->count; i++) {
    cl_int status = CL_COMPLETE;
    clGetEventInfo(watcher->events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                   NULL);
    if (status <= CL_COMPLETE) return true;
  }
  return false;
}

static void pause_between_polls(clc_watcher *watcher) {
  double pause = clc_poll_interval(clc_clock() - watcher->last_activity, watcher->on_cpu);
  watcher->pausing = pause > 0;
  pthread_mutex_unlock(&watcher->lock);
  if (pause <= 0)
    clc_system_yield();
  else if (clc_bell_wait(watcher->nudge, pause))
    clc_bell_clear(watcher->nudge);
  pthread_mutex_lock(&watcher->lock);
  watcher->pausing = false;
}

static void tell_of_change(clc_watcher *watcher) {
  if (watcher->pausing) clc_bell_ring(watcher->nudge);
  watcher->pausing = false;
  pthread_cond_signal(&watcher->changed);
}

static void *watch(void *data) {
  clc_watcher *watcher = data;
  pthread_mutex_lock(&watcher->lock);
  while (!watcher->stopping) {
    if (!watcher->armed) {
      pthread_cond_wait(&watcher->changed, &watcher->lock);
    } else if (any_ended(watcher)) {
      watcher->armed = false;
      clc_bell_ring(watcher->bell);
    } else {
      pause_between_polls(watcher);
    }
  }
  pthread_mutex_unlock(&watcher->lock);
  return NULL;
}

static void forget_events(clc_watcher *watcher) {
  while (watcher->count)
    clReleaseEvent(watcher->events[--watcher->count]);
}

static void destroy(clc_watcher *watcher) {
  forget_events(watcher);
  pthread_cond_destroy(&watcher->changed);
  pthread_mutex_destroy(&watcher->lock);
  clc_bell_close(watcher->nudge);
  free(watcher->events);
  free(watcher);
}

clc_status clc_watcher_start(clc_runtime *runtime) {
  if (runtime->watcher) return CLC_OK;
  CLC_TRY(clc_wake_open(runtime));
  clc_watcher *watcher = calloc(1, sizeof *watcher);
  if (!watcher) return CLC_FAIL_MEMORY();
  watcher->bell = runtime->bell;
  pthread_mutex_init(&watcher->lock, NULL);
  pthread_cond_init(&watcher->changed, NULL);

  clc_status status = clc_bell_open(&watcher->nudge);
  if (!status) status = clc_process_thread(&watcher->thread, watch, watcher);
  if (status) {
    destroy(watcher);
    return status;
  }
  runtime->watcher = watcher;
  runtime->rearm = true;
  clc_progress(runtime);
  clc_watcher_announce(runtime);
  return CLC_OK;
}

void clc_watcher_stop(clc_runtime *runtime) {
  clc_watcher *watcher = runtime->watcher;
  if (!watcher) return;
  pthread_mutex_lock(&watcher->lock);
  watcher->stopping = true;
  tell_of_change(watcher);
  pthread_mutex_unlock(&watcher->lock);
  pthread_join(watcher->thread, NULL);
  destroy(watcher);
  runtime->watcher = NULL;
}

static void add(clc_watcher *watcher, const clc_event *event) {
  cl_event *slot = event->handle ? CLC_APPEND(watcher->events, watcher->count) : NULL;
  if (slot && !clRetainEvent(clc_event_end_handle(event))) {
    *slot = clc_event_end_handle(event);
    return;
  }
  watcher->count -= slot != NULL;
  clc_bell_ring(watcher->bell); /* the loop then polls by itself */
}

void clc_watcher_arm(clc_runtime *runtime) {
  clc_watcher *watcher = runtime->watcher;
  if (!watcher) return;
  /* While a command is held, the end of any other may let it go. */
  bool holding = false;
  CLC_EACH (clc_queue, queue, &runtime->busy, link)
    holding |= queue->held.count > 0;

  pthread_mutex_lock(&watcher->lock);
  forget_events(watcher);
  watcher->on_cpu = true;
  CLC_EACH (clc_event, event, &runtime->foreign, link)
    add(watcher, event);
  CLC_EACH (clc_queue, queue, &runtime->busy, link)
    CLC_EACH (clc_event, event, &queue->flight, link) {
      if (!holding && !(event->watched && event->state == CLC_PENDING)) continue;
      add(watcher, event);
      watcher->on_cpu &= (queue->device->type & CL_DEVICE_TYPE_CPU) != 0;
      if (!queue->out_of_order) break;
    }
  watcher->armed = watcher->count;
  watcher->last_activity = runtime->last_activity;
  if (watcher->armed) tell_of_change(watcher);
  pthread_mutex_unlock(&watcher->lock);
}

void clc_watcher_announce(clc_runtime *runtime) {
  if (runtime->watcher && runtime->ready.count && !runtime->dispatching)
    clc_bell_ring(runtime->bell);
}
