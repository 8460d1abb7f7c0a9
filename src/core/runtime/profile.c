#include "core/runtime/profile.h"

#include <math.h>

clc_status clc_profile_begin(clc_runtime *runtime) {
  if (!runtime->profile) {
    runtime->profile = CLC_TRY_ALLOC(calloc(1, sizeof(clc_profile)));
    runtime->profile->base = runtime->next_record + 1;
    runtime->profile->compiled_until = runtime->profile->timeline.charged = clc_clock();
  }
  runtime->profile->depth++;
  return CLC_OK;
}

void clc_profile_end(clc_runtime *runtime) {
  clc_profile *profile = runtime->profile;
  if (!profile || --profile->depth) return;
  runtime->next_record = profile->base + profile->count;
  for (size_t i = 0; i < profile->count; i++) {
    free(profile->records[i].name);
    free(profile->records[i].device);
    free(profile->records[i].lines);
  }
  free(profile->records);
  clc_timeline_free(&profile->timeline);
  free(profile);
  runtime->profile = NULL;
}

clc_event *clc_profile_pending(clc_runtime *runtime, size_t count) {
  if (runtime->foreign.count) return NULL; /* it might wait for one of those */
  CLC_EACH (clc_queue, queue, &runtime->busy, link)
    for (clc_link *link = queue->in_flight.last; link; link = link->prev) {
      clc_event *event = CLC_OWNER(link, clc_event, link);
      if (event->state == CLC_PENDING && event->record - runtime->profile->base < count)
        return event;
    }
  return NULL;
}

clc_event *clc_profile_held(clc_runtime *runtime, uint64_t serial) {
  CLC_EACH (clc_queue, queue, &runtime->busy, link) {
    clc_event *event = CLC_OWNER(queue->held.first, clc_event, link);
    if (!event || event->state != CLC_PENDING || event->serial > serial || runtime->foreign.count)
      continue;
    clc_event *blocker = clc_dependencies_blocker(&event->dependencies);
    if (blocker && !blocker->user && !blocker->queue) return blocker;
    if (!blocker || !runtime->user_events) return event;
  }
  return NULL;
}

clc_status clc_profile_route(clc_queue *queue, bool profiled) {
  bool needs_other = profiled && !queue->profiling;
  if (needs_other && !queue->profiled_handle)
    CLC_TRY(clc_queue_open(queue, true, &queue->profiled_handle));
  cl_command_queue target = needs_other ? queue->profiled_handle : queue->handle;
  if (target == queue->target) return CLC_OK;

  cl_event marker = NULL;
  CLC_TRY_CL(clEnqueueMarkerWithWaitList(queue->target, 0, NULL, &marker),
             "cannot enqueue a marker");
  cl_int code = clc_queue_flush(queue);
  if (!code) code = clEnqueueBarrierWithWaitList(target, 1, &marker, NULL);
  clReleaseEvent(marker);
  CLC_TRY_CL(code, "cannot enqueue a barrier");
  queue->target = target;
  return CLC_OK;
}

/* With no memory for it, the command is left out of the profile. */
void clc_profile_sent(clc_event *event, const char *label, size_t nbytes) {
  clc_profile *profile = event->object.runtime->profile;
  clc_record *record = CLC_APPEND(profile->records, profile->count);
  if (!record) return;
  event->record = profile->base + profile->count - 1;
  *record = (clc_record){
      .name = strdup(label ? label : event->name),
      .kind = event->name,
      .device = strdup(event->queue->device->name),
      .lines = event->object.origin ? strdup(event->object.origin) : NULL,
      .queue = event->queue->id,
      .nbytes = nbytes,
      .sent = clc_clock(),
  };
}

void clc_profile_ended(const clc_event *event) {
  clc_profile *profile = event->object.runtime->profile;
  if (!profile || event->record < profile->base) return;
  clc_record *record = &profile->records[event->record - profile->base];
  record->timed = record->name && record->device && clc_event_times(event, record->times);
  /* PoCL compiles between a launch's submission and its start. Finding it compiled is quick. */
  double delay = (double)(int64_t)(record->times[2] - record->times[1]) * 1e-9;
  if (record->timed && event->guarded && delay > 0.01) record->compiling = delay;
  profile->compile_time += record->compiling;
}

void clc_profile_computed(clc_runtime *runtime, const char *name, const char *lines, double start) {
  clc_profile *profile = runtime->profile;
  double seconds = clc_clock() - start;
  clc_timeline_charge(&profile->timeline, runtime->origin, CLC_IN_KERNELS, seconds);
  clc_record *record = CLC_APPEND(profile->records, profile->count);
  if (!record) return;
  cl_ulong began = (cl_ulong)(start * 1e9);
  *record = (clc_record){.name = strdup(name),
                         .kind = "launch",
                         .device = strdup("host"),
                         .lines = strdup(lines),
                         .sent = start,
                         .times = {began, began, began, began + (cl_ulong)(seconds * 1e9)}};
  record->timed = record->name && record->device;
}

void clc_profile_job(clc_runtime *runtime, clc_activity activity, double start, double end) {
  clc_profile *profile = runtime->profile;
  if (profile) clc_timeline_job(&profile->timeline, activity, start, end);
  if (!profile || activity != CLC_IN_COMPILER || end <= profile->compiled_until) return;
  profile->compile_time += end - fmax(start, profile->compiled_until);
  profile->compiled_until = end;
}
