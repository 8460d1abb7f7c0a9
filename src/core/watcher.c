#include "core/watcher.h"

#include "core/event.h"
#include "core/process.h"
#include "core/progress.h"
#include "core/queue.h"
#include "core/vector.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

struct clc_watcher {
  pthread_t thread;
  pthread_mutex_t lock; /* of all below */
  pthread_cond_t changed;
  int wake_fd;
  cl_event *events; /* retained; released by the runtime's thread */
  size_t count;
  bool armed, on_cpu, stopping;
  double last_activity;
};

clc_status clc_wake_open(clc_runtime *runtime) {
  if (runtime->wake_fd < 0) runtime->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return runtime->wake_fd < 0 ? CLC_FAIL("cannot make a descriptor: %s", strerror(errno)) : CLC_OK;
}

void clc_wake(int wake_fd) {
  eventfd_write(wake_fd, 1);
}

void clc_wake_clear(clc_runtime *runtime) {
  eventfd_t ignored = 0;
  runtime->rearm |= !eventfd_read(runtime->wake_fd, &ignored);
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
  double now = clc_clock();
  double pause = clc_poll_interval(now - watcher->last_activity, watcher->on_cpu);
  if (pause > 0) {
    double whole = 0;
    double fraction = modf(now + pause, &whole);
    pthread_cond_timedwait(&watcher->changed, &watcher->lock,
                           &(struct timespec){(time_t)whole, (long)(fraction * 1e9)});
    return;
  }
  pthread_mutex_unlock(&watcher->lock);
  sched_yield();
  pthread_mutex_lock(&watcher->lock);
}

static void *watch(void *data) {
  clc_watcher *watcher = data;
  pthread_mutex_lock(&watcher->lock);
  while (!watcher->stopping) {
    if (!watcher->armed) {
      pthread_cond_wait(&watcher->changed, &watcher->lock);
    } else if (any_ended(watcher)) {
      watcher->armed = false;
      clc_wake(watcher->wake_fd);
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
  free(watcher->events);
  free(watcher);
}

clc_status clc_watcher_start(clc_runtime *runtime) {
  if (runtime->watcher) return CLC_OK;
  CLC_TRY(clc_wake_open(runtime));
  clc_watcher *watcher = calloc(1, sizeof *watcher);
  if (!watcher) return CLC_FAIL_MEMORY();
  watcher->wake_fd = runtime->wake_fd;
  pthread_mutex_init(&watcher->lock, NULL);
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&watcher->changed, &attributes);
  pthread_condattr_destroy(&attributes);

  clc_status status = clc_process_thread(&watcher->thread, watch, watcher);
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
  pthread_cond_signal(&watcher->changed);
  pthread_mutex_unlock(&watcher->lock);
  pthread_join(watcher->thread, NULL);
  destroy(watcher);
  runtime->watcher = NULL;
}

static void add(clc_watcher *watcher, const clc_event *event) {
  cl_event *slot = event->handle ? CLC_APPEND(watcher->events, watcher->count) : NULL;
  if (slot && !clRetainEvent(event->handle)) {
    *slot = event->handle;
    return;
  }
  watcher->count -= slot != NULL;
  clc_wake(watcher->wake_fd); /* the loop then polls by itself */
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
  if (watcher->armed) pthread_cond_signal(&watcher->changed);
  pthread_mutex_unlock(&watcher->lock);
}

void clc_watcher_announce(clc_runtime *runtime) {
  if (runtime->watcher && runtime->ready.count && !runtime->dispatching) clc_wake(runtime->wake_fd);
}
