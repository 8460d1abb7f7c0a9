#include "core/runtime/watcher.h"

#include "core/base/process.h"
#include "core/runtime/queue.h"

#include <math.h>

/* All in seconds. A spin on the CPU takes a core from the kernel, so it is shorter. A poll after a
 * sleep costs about 20 microseconds: these pauses keep a long wait near 3% of a core, and at most
 * 3% late. */
static const double gpu_spin = 1e-3;
static const double cpu_spin = 1e-4;
static const double longest_pause = 1.5e-3;
static const double pause_per_idle = 1.0 / 32;

struct clc_watcher {
  pthread_t thread;
  pthread_mutex_t lock; /* of all below */
  pthread_cond_t changed;
  clc_wakeup *wakeup;    /* the runtime's */
  clc_wakeup *interrupt; /* ends a pause, which a condition cannot time closely on every system */
  cl_event *events;      /* retained; released by the runtime's thread */
  size_t count;
  bool armed, on_cpu, pausing, stopping;
  double last_activity;
};

clc_status clc_runtime_open_wakeup(clc_runtime *runtime) {
  return runtime->wakeup ? CLC_OK : clc_wakeup_open(&runtime->wakeup);
}

void clc_runtime_clear_wakeup(clc_runtime *runtime) {
  runtime->rearm |= runtime->wakeup && clc_wakeup_clear(runtime->wakeup);
}

double clc_poll_interval(double idle, bool on_cpu) {
  if (idle < (on_cpu ? cpu_spin : gpu_spin)) return 0;
  return fmin(idle * pause_per_idle, longest_pause);
}

static bool any_ended(const clc_watcher *watcher) {
  for (size_t i = 0; i < watcher->count; i++) {
    cl_int status = CL_COMPLETE;
    clGetEventInfo(watcher->events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, CLC_INTO(status));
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
  else if (clc_wakeup_wait(watcher->interrupt, pause))
    clc_wakeup_clear(watcher->interrupt);
  pthread_mutex_lock(&watcher->lock);
  watcher->pausing = false;
}

static void tell_of_change(clc_watcher *watcher) {
  if (watcher->pausing) clc_wakeup_signal(watcher->interrupt);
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
      clc_wakeup_signal(watcher->wakeup);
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
  clc_wakeup_close(watcher->interrupt);
  free(watcher->events);
  free(watcher);
}

clc_status clc_watcher_start(clc_runtime *runtime) {
  if (runtime->watcher) return CLC_OK;
  CLC_TRY(clc_runtime_open_wakeup(runtime));
  clc_watcher *watcher = CLC_TRY_ALLOC(calloc(1, sizeof *watcher));
  watcher->wakeup = runtime->wakeup;
  pthread_mutex_init(&watcher->lock, NULL);
  pthread_cond_init(&watcher->changed, NULL);

  clc_status status = clc_wakeup_open(&watcher->interrupt);
  if (!status) status = clc_process_thread(&watcher->thread, watch, watcher);
  if (status) {
    destroy(watcher);
    return status;
  }
  runtime->watcher = watcher;
  runtime->rearm = true;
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
  clc_wakeup_signal(watcher->wakeup); /* the loop then polls by itself */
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
    CLC_EACH (clc_event, event, &queue->in_flight, link) {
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
