/* References between the core's objects, and its threads, with no Lua above them. */
#undef NDEBUG
#include "core/memory/transfer.h"
#include "core/runtime/job.h"
#include "core/runtime/lifecycle.h"
#include "core/runtime/progress.h"
#include "core/runtime/watcher.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>

enum { COUNT = 1000, THREADS = 4, JOBS = 20 };

static clc_context *open_context(clc_runtime **runtime) {
  clc_context *context = NULL;
  assert(!clc_runtime_open(runtime) && !clc_discover(*runtime) && (*runtime)->device_count);
  cl_context handle = NULL;
  assert(!clc_context_prepare((*runtime)->devices, 1, &(clc_context_options){0}, &context));
  assert(!clc_context_open(context, &handle));
  clc_context_set_handle(context, handle);
  return context;
}

static size_t live_objects(const clc_runtime *runtime) {
  size_t count = 0;
  for (clc_kind kind = CLC_CONTEXT; kind < CLC_KIND_COUNT; kind++)
    count += runtime->objects[kind].count;
  return count;
}

/* A fill and a read wait behind a user event while all that they need is released. */
static void commands_outlive_their_objects(unsigned first_to_go) {
  clc_runtime *runtime = NULL;
  clc_context *context = open_context(&runtime);
  const clc_type *type = clc_scalar_type(CLC_INT);
  clc_queue *queue = NULL;
  clc_buffer *buffer = NULL;
  clc_host *host = NULL;
  clc_event *gate = NULL;
  clc_event *read = NULL;
  assert(!clc_context_queue(context, NULL, &queue));
  assert(!clc_buffer_create(context, type, COUNT, &(clc_buffer_options){0}, &buffer));
  assert(!clc_host_create(runtime, context, type, COUNT, &host));
  assert(!clc_event_create_user(runtime, context, &gate));
  assert(!clc_buffer_fill(&(clc_order){queue, &gate, 1, false, NULL}, buffer, 1, 2, &(int){7}));
  assert(!clc_buffer_read(&(clc_order){.queue = queue, .event = &read}, buffer, 0, COUNT, host));

  void *objects[] = {context, buffer, clc_retain(queue)};
  for (size_t i = 0; i < CLC_LENGTH(objects); i++)
    clc_release(objects[(first_to_go + i) % CLC_LENGTH(objects)]);
  assert(read->state == CLC_PENDING && clc_host_access(host, false));
  assert(!clc_event_finish_user(gate, NULL) && !clc_progress_block(read));
  assert(read->state == CLC_COMPLETE && !memcmp(host->data, (int[]){0, 7, 7, 0}, 4 * sizeof(int)));

  clc_release(gate);
  clc_release(read);
  clc_release(host);
  clc_progress(runtime);
  assert(!live_objects(runtime) && !runtime->weight && !runtime->deferred_bytes);
  clc_runtime_close(runtime);
}

static void note_thread(void *data) {
  *(pthread_t *)data = pthread_self();
}

static void end_job(void *data, clc_event *event) {
  clc_event_end(event, pthread_equal(*(pthread_t *)data, pthread_self()) ? "it did not run" : NULL);
}

static bool is_woken_within_a_minute(clc_wakeup *wakeup) {
  for (int turn = 0; turn < 120; turn++)
    if (clc_wakeup_wait(wakeup, 0.5)) return true;
  return false;
}

/* An event loop that sleeps only on the wakeup hears of jobs and of commands. */
static void a_loop_is_woken(void) {
  static const clc_job_class job = {"test", note_thread, end_job, false};
  clc_runtime *runtime = NULL;
  clc_context *context = open_context(&runtime);
  clc_queue *queue = NULL;
  pthread_t ran_on[JOBS];
  assert(!clc_watcher_start(runtime) && !clc_context_queue(context, NULL, &queue));
  for (size_t i = 0; i < JOBS; i++) {
    CLC_AUTO clc_event *done = NULL;
    CLC_AUTO clc_event *marker = NULL;
    ran_on[i] = pthread_self();
    assert(!clc_job_start(context, &job, &ran_on[i], &done));
    assert(!clc_command_marker(&(clc_order){queue, &done, 1, false, &marker}));
    clc_event_watch(marker);
  }
  clc_progress(runtime);
  for (size_t heard = 0; heard < JOBS;) {
    assert(is_woken_within_a_minute(runtime->wakeup));
    clc_runtime_clear_wakeup(runtime);
    clc_progress(runtime);
    for (clc_event *event = NULL; (event = clc_event_take_ready(runtime)); heard++) {
      assert(event->state == CLC_COMPLETE);
      clc_release(event);
    }
  }
  clc_release(context);
  assert(!live_objects(runtime));
  clc_runtime_close(runtime);
}

static void *run_all(void *unused) {
  for (unsigned order = 0; order < 3; order++)
    commands_outlive_their_objects(order);
  a_loop_is_woken();
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++)
    assert(!pthread_create(&threads[i], NULL, run_all, NULL));
  for (size_t i = 0; i < THREADS; i++)
    assert(!pthread_join(threads[i], NULL));
  return 0;
}
