#include "core/profile.h"

#include "core/kernel.h"
#include "core/runtime.h"
#include "core/vector.h"

#include <stdlib.h>
#include <string.h>

clc_status clc_profile_begin(clc_runtime *runtime) {
  if (!runtime->profile) {
    runtime->profile = calloc(1, sizeof(clc_profile));
    if (!runtime->profile) return CLC_FAIL_MEMORY();
    runtime->profile->base = runtime->next_record + 1;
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
  }
  free(profile->records);
  free(profile);
  runtime->profile = NULL;
}

clc_event *clc_profile_pending(clc_runtime *runtime, size_t count) {
  if (runtime->foreign.count) return NULL; /* it might wait for one of those */
  CLC_EACH (clc_queue, queue, &runtime->busy, link)
    for (clc_link *link = queue->flight.last; link; link = link->prev) {
      clc_event *event = CLC_OWNER(link, clc_event, link);
      if (event->state == CLC_PENDING && event->record - runtime->profile->base < count)
        return event;
    }
  return NULL;
}

clc_status clc_profile_route(clc_queue *queue, bool profiled) {
  bool needs_twin = profiled && !queue->profiling;
  if (needs_twin && !queue->twin) CLC_TRY(clc_queue_open(queue, true, &queue->twin));
  cl_command_queue target = needs_twin ? queue->twin : queue->handle;
  if (target == queue->target) return CLC_OK;

  cl_event marker = NULL;
  CLC_TRY(CLC_CL(clEnqueueMarkerWithWaitList(queue->target, 0, NULL, &marker),
                 "cannot enqueue a marker"));
  cl_int code = clc_queue_flush(queue);
  if (!code) code = clEnqueueBarrierWithWaitList(target, 1, &marker, NULL);
  clReleaseEvent(marker);
  CLC_TRY(CLC_CL(code, "cannot enqueue a barrier"));
  queue->target = target;
  return CLC_OK;
}

/* With no memory for it, the command is left out of the profile. */
void clc_profile_sent(clc_event *event, const clc_command *command) {
  clc_profile *profile = event->object.runtime->profile;
  clc_record *record = CLC_APPEND(profile->records, profile->count);
  if (!record) return;
  const clc_object *first = command->object_count ? command->objects[0] : NULL;
  bool is_launch = first && first->cls->kind == CLC_KERNEL;
  event->record = profile->base + profile->count - 1;
  *record = (clc_record){
      .name = strdup(is_launch ? ((const clc_kernel *)first)->signature->name : command->name),
      .kind = command->name,
      .device = strdup(event->queue->device->name),
      .queue = event->queue->id,
      .nbytes = command->nbytes || !command->host ? command->nbytes : command->host->nbytes,
      .sent = clc_clock(),
  };
}

void clc_profile_ended(const clc_event *event) {
  const clc_profile *profile = event->object.runtime->profile;
  if (!profile || event->record < profile->base) return;
  clc_record *record = &profile->records[event->record - profile->base];
  record->timed = record->name && record->device && clc_event_times(event, record->times);
}
