#include "core/runtime/runtime.h"

#include "core/base/process.h"
#include "core/runtime/event.h"
#include "core/runtime/profile.h"
#include "core/runtime/progress.h"
#include "core/runtime/sweep.h"
#include "core/runtime/watcher.h"

#include <stdlib.h>
#include <string.h>

static const double close_patience = 1; /* seconds */

static pthread_mutex_t orphans_lock = PTHREAD_MUTEX_INITIALIZER;
static clc_list orphans;

static void sweep_all(clc_runtime *runtime) {
  /* Sweeping one context can destroy another, so the next is held too. */
  clc_context *context =
      clc_retain(CLC_OWNER(runtime->objects[CLC_CONTEXT].first, clc_object, link));
  while (context) {
    clc_pool_empty(context);
    clc_sweep(context, true);
    clc_context *next = clc_retain(CLC_OWNER(context->object.link.next, clc_object, link));
    clc_release(context);
    context = next;
  }
}

/* Returns whether a closed runtime's work has ended. */
static bool drain(clc_runtime *runtime) {
  clc_progress(runtime);
  while (runtime->ready.count)
    clc_release(clc_event_take_ready(runtime));
  return !runtime->busy.count && !runtime->jobs.count;
}

static void destroy(clc_runtime *runtime) {
  while (runtime->foreign.count)
    clc_event_end(CLC_OWNER(runtime->foreign.first, clc_event, link), NULL);
  drain(runtime);
  sweep_all(runtime);
  clc_forget_devices(runtime);
  clc_bell_close(runtime->bell);
  clc_free_spares(runtime);
  free(runtime);
}

static void reap_orphans(void) {
  pthread_mutex_lock(&orphans_lock);
  CLC_EACH (clc_runtime, runtime, &orphans, link)
    if (drain(runtime)) {
      clc_list_remove(&orphans, &runtime->link);
      destroy(runtime);
    }
  pthread_mutex_unlock(&orphans_lock);
}

clc_status clc_runtime_open(clc_runtime **out) {
  clc_system_stay_loaded();
  if (!clc_process_forked) reap_orphans();
  clc_runtime *runtime = calloc(1, sizeof *runtime);
  if (!runtime) return CLC_FAIL_MEMORY();
  const char *debug = getenv("CLCORE_DEBUG");
  runtime->debug = debug && *debug && strcmp(debug, "0") != 0;
  clc_process_open_runtime();
  *out = runtime;
  return CLC_OK;
}

void clc_runtime_close(clc_runtime *runtime) {
  if (clc_process_forked) return;
  runtime->closed = true;
  runtime->collect = NULL;
  runtime->interrupted = NULL;
  clc_watcher_stop(runtime);
  while (runtime->profile)
    clc_profile_end(runtime);

  double deadline = clc_clock() + close_patience;
  while (!drain(runtime) && clc_clock() < deadline)
    clc_progress_sleep(runtime, deadline);
  clc_process_close_runtime(runtime->discovered);

  pthread_mutex_lock(&orphans_lock);
  clc_list_append(&orphans, &runtime->link);
  pthread_mutex_unlock(&orphans_lock);
  reap_orphans();
}

bool clc_runtime_reclaim(clc_runtime *runtime, clc_status status, int *stage) {
  bool no_memory = status == CLC_NO_MEMORY || status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                   status == CL_OUT_OF_HOST_MEMORY;
  if (!no_memory || runtime->in_progress || *stage == 2) return false;
  if (++*stage == 1) {
    if (runtime->collect) runtime->collect(runtime->hook_data);
    clc_progress(runtime);
  }
  sweep_all(runtime);
  if (*stage == 1) return true;

  while (runtime->doomed_bytes) {
    CLC_AUTO clc_event *event = clc_retain(clc_progress_any(runtime));
    if (!event || clc_progress_block(event)) break;
    sweep_all(runtime);
  }
  return true;
}
