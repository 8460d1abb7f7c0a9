#include "core/base/worker.h"

#include "core/base/process.h"

#include <stdlib.h>
#include <string.h>

/* MOST_CALLS bounds the time of a drain. BURST calls within `burst_time` wake the thread. */
enum { MOST_CALLS = 64, MOST_BYTES = 1024, BURST = 8, CACHE_LINE = 128 };
static const double burst_time = 800e-6, spin_time = 500e-6, yield_interval = 20e-6; /* seconds */

typedef struct {
  _Alignas(CACHE_LINE) void (*call)(void *data);
  _Alignas(16) unsigned char data[MOST_BYTES];
} record;

struct clc_worker {
  record ring[MOST_CALLS];
  _Alignas(CACHE_LINE) atomic_size_t posted;
  _Alignas(CACHE_LINE) atomic_size_t made;
  pthread_mutex_t turn; /* of whoever makes the calls */

  _Alignas(CACHE_LINE) atomic_bool is_awake;
  pthread_mutex_t lock; /* for sleeping */
  pthread_cond_t woken;
  bool stops;

  /* The owner's alone */
  _Alignas(CACHE_LINE) pthread_t thread;
  bool has_thread;
  size_t direct_calls;
  double burst_start;
};

/* Says whether it made any. */
static bool make_calls(clc_worker *self) {
  if (self->made == self->posted || pthread_mutex_trylock(&self->turn)) return false;
  for (; self->made != self->posted; self->made++) {
    record *next = &self->ring[self->made % MOST_CALLS];
    next->call(next->data);
    clc_process_work_end();
  }
  pthread_mutex_unlock(&self->turn);
  return true;
}

/* One round of a busy wait, which gives the time. The other thread may share this core. */
static double spin(double *yielded) {
#if defined(__x86_64__) || defined(__i386__)
  for (int i = 0; i < 8; i++)
    __builtin_ia32_pause();
#endif
  double now = clc_clock();
  if (now - *yielded > yield_interval) {
    clc_system_yield();
    *yielded = now;
  }
  return now;
}

static void *run(void *data) {
  clc_worker *self = data;
  pthread_mutex_lock(&self->lock);
  while (!self->stops) {
    if (!self->is_awake) {
      pthread_cond_wait(&self->woken, &self->lock);
      continue;
    }
    pthread_mutex_unlock(&self->lock);
    for (double busy = clc_clock(), yielded = busy; spin(&yielded) - busy < spin_time;)
      if (make_calls(self)) busy = yielded = clc_clock();
    pthread_mutex_lock(&self->lock);
    self->is_awake = false;
    make_calls(self); /* one that was posted just before */
  }
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

static clc_worker *create(void) {
  clc_worker *self = clc_system_allocate(CACHE_LINE, sizeof *self);
  if (!self) return NULL;
  memset(self, 0, sizeof *self);
  pthread_mutex_init(&self->turn, NULL);
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->woken, NULL);
  return self;
}

static bool wake(clc_worker *self) {
  if (!self->has_thread && clc_process_thread(&self->thread, run, self)) return false;
  self->has_thread = true;
  clc_process_watch_exit();
  pthread_mutex_lock(&self->lock);
  self->is_awake = true;
  pthread_cond_signal(&self->woken);
  pthread_mutex_unlock(&self->lock);
  return true;
}

static bool is_in_burst(clc_worker *self) {
  if (self->direct_calls++ % BURST) return false;
  double start = self->burst_start;
  self->burst_start = clc_clock();
  return self->burst_start - start < burst_time;
}

static void wait_until_made(clc_worker *self, size_t count) {
  for (double start = clc_clock(), yielded = start; self->made < count;)
    if (spin(&yielded) - start > yield_interval || !self->is_awake) make_calls(self);
}

void *clc_worker_reserve(clc_worker **worker, size_t size) {
  clc_worker *self = *worker ? *worker : (*worker = create());
  if (!self || size > MOST_BYTES) return NULL;
  if (!self->is_awake && !(is_in_burst(self) && wake(self))) return NULL;
  if (self->posted - self->made == MOST_CALLS) wait_until_made(self, self->posted - MOST_CALLS + 1);
  return self->ring[self->posted % MOST_CALLS].data;
}

void clc_worker_post(clc_worker *worker, void (*call)(void *data)) {
  worker->ring[worker->posted % MOST_CALLS].call = call;
  clc_process_work_begin();
  worker->posted++;
  /* The thread may have gone to sleep since the room was reserved. */
  if (!worker->is_awake) clc_worker_drain(worker);
}

void clc_worker_drain(clc_worker *worker) {
  if (worker && worker->made != worker->posted) wait_until_made(worker, worker->posted);
}

void clc_worker_stop(clc_worker **worker) {
  clc_worker *self = *worker;
  if (!self) return;
  clc_worker_drain(self);
  pthread_mutex_lock(&self->lock);
  self->stops = true;
  pthread_cond_signal(&self->woken);
  pthread_mutex_unlock(&self->lock);
  if (self->has_thread) pthread_join(self->thread, NULL);
  pthread_cond_destroy(&self->woken);
  pthread_mutex_destroy(&self->lock);
  pthread_mutex_destroy(&self->turn);
  clc_system_free(self);
  *worker = NULL;
}
