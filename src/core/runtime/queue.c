#include "core/runtime/queue.h"

#include "core/base/process.h"
#include "core/runtime/command.h"
#include "core/runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

static void destroy(void *object) {
  clc_queue *queue = object;
  if (queue->twin) clReleaseCommandQueue(queue->twin);
  if (queue->handle) clReleaseCommandQueue(queue->handle);
  free(queue->error);
  free((void *)queue->by_place);
}

static const clc_class queue_class = {CLC_QUEUE, sizeof(clc_queue), 256 << 10, destroy, NULL};

static clc_status new_queue(clc_context *context, clc_device *device, clc_queue **out) {
  size_t index = 0;
  CLC_TRY(clc_context_find_device(context, device, &index));
  CLC_AUTO clc_queue *queue = clc_new(context->object.runtime, &queue_class);
  if (!queue) return CLC_NO_MEMORY;
  queue->place_buckets = 64;
  queue->by_place = calloc(queue->place_buckets, sizeof(clc_event *));
  if (!queue->by_place) return CLC_FAIL_MEMORY();
  queue->object.anchor = clc_retain(context);
  queue->context = context;
  queue->device = device;
  queue->device_index = index;
  queue->id = ++context->object.runtime->serial;
  queue->next_place = 1;
  *out = clc_retain(queue);
  return CLC_OK;
}

clc_status clc_queue_open(const clc_queue *queue, bool profiling, cl_command_queue *out) {
  cl_command_queue_properties properties =
      (profiling ? CL_QUEUE_PROFILING_ENABLE : 0) |
      (queue->out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  cl_int code = CL_SUCCESS;
  clc_process_enter_driver();
  *out = clCreateCommandQueue(queue->context->handle, queue->device->handle, properties, &code);
  clc_process_leave_driver();
  return CLC_CL(code, "cannot make %s queue on %s", queue->out_of_order ? "an out-of-order" : "a",
                queue->device->name);
}

clc_status clc_queue_create(clc_context *context, clc_device *device, bool profiling,
                            bool out_of_order, clc_queue **out) {
  CLC_AUTO clc_queue *queue = NULL;
  CLC_TRY(new_queue(context, device, &queue));
  queue->profiling = profiling;
  queue->out_of_order = out_of_order;
  CLC_TRY(clc_queue_open(queue, profiling, &queue->handle));
  queue->target = queue->handle;
  *out = clc_retain(queue);
  return CLC_OK;
}

clc_status clc_queue_adopt(clc_context *context, cl_command_queue handle, clc_queue **out) {
  clc_runtime *runtime = context->object.runtime;
  cl_device_id device_handle = NULL;
  cl_command_queue_properties properties = 0;
  CLC_TRY(CLC_CL(
      clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device_handle, NULL),
      "cannot query the queue"));
  CLC_TRY(CLC_CL(
      clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL),
      "cannot query the queue"));
  if (properties & CL_QUEUE_ON_DEVICE) return CLC_FAIL("the host cannot use a device's own queue");

  CLC_AUTO clc_device *device = NULL;
  CLC_AUTO clc_queue *queue = NULL;
  CLC_TRY(clc_device_adopt(runtime, device_handle, &device));
  CLC_TRY(new_queue(context, device, &queue));
  CLC_TRY(CLC_CL(clRetainCommandQueue(handle), "cannot hold the queue"));
  queue->handle = queue->target = handle;
  queue->profiling = properties & CL_QUEUE_PROFILING_ENABLE;
  queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  queue->shared = true;
  *out = clc_retain(queue);
  return CLC_OK;
}

void clc_queue_renew(clc_queue *queue) {
  cl_command_queue fresh = NULL;
  if (queue->shared || clc_queue_open(queue, queue->profiling, &fresh)) return;
  if (queue->twin) clReleaseCommandQueue(queue->twin);
  clReleaseCommandQueue(queue->handle);
  queue->handle = queue->target = fresh;
  queue->twin = NULL;
  queue->spoilt = false;
}

cl_int clc_queue_flush(const clc_queue *queue) {
  clc_process_take_turn(queue->context->quirks.runs_in_flush);
  cl_int code = clFlush(queue->target);
  clc_process_end_turn(queue->context->quirks.runs_in_flush);
  return code;
}

void clc_queue_account(clc_queue *queue) {
  bool active = queue->flight.count || queue->bare;
  queue->context->active_queues += (size_t)active - queue->active;
  queue->active = active;

  bool busy = active || queue->held.count;
  if (busy == queue->busy) return;
  queue->busy = busy;
  if (busy) {
    clc_list_append(&queue->object.runtime->busy, &queue->link);
    clc_retain(queue);
  } else {
    clc_list_remove(&queue->object.runtime->busy, &queue->link);
    clc_release(queue);
  }
}

clc_status clc_queue_tail(clc_queue *queue, clc_event **out) {
  if (!queue->busy && !queue->shared) return CLC_OK;
  if (!queue->out_of_order && !queue->shared && !queue->held.count) {
    CLC_TRY(clc_command_fence(queue));
    clc_event *last = CLC_OWNER(queue->flight.last, clc_event, link);
    if (last->state == CLC_PENDING) {
      *out = clc_retain(last);
      return CLC_OK;
    }
  }
  CLC_TRY(clc_command_marker(&(clc_order){.queue = queue, .event = out}));
  (*out)->object.hidden = true;
  return CLC_OK;
}

clc_queue *clc_queue_find(clc_runtime *runtime, uint64_t id) {
  CLC_EACH (clc_queue, queue, &runtime->busy, link)
    if (queue->id == id) return queue;
  return NULL;
}

/* Where the event with this place is linked in, or would be. */
static clc_event **find_place(const clc_queue *queue, uint64_t place) {
  clc_event **link = &queue->by_place[place & (queue->place_buckets - 1)];
  while (*link && (*link)->place != place)
    link = &(*link)->same_bucket;
  return link;
}

static void link_place(const clc_queue *queue, clc_event *event) {
  clc_event **bucket = &queue->by_place[event->place & (queue->place_buckets - 1)];
  event->same_bucket = *bucket;
  *bucket = event;
}

/* With no memory for it, the table only gets slower. */
static void grow_places(clc_queue *queue) {
  clc_event **old = queue->by_place, **grown = calloc(4 * queue->place_buckets, sizeof *grown);
  if (!grown) return;
  size_t count = queue->place_buckets;
  queue->by_place = grown;
  queue->place_buckets *= 4;
  for (size_t i = 0; i < count; i++)
    for (clc_event *event = old[i], *next = NULL; event; event = next) {
      next = event->same_bucket;
      link_place(queue, event);
    }
  free((void *)old);
}

void clc_queue_enlist(clc_queue *queue, clc_event *event) {
  if (queue->held.count + queue->flight.count > queue->place_buckets) grow_places(queue);
  event->listed = true;
  event->place = queue->next_place++;
  link_place(queue, event);
}

void clc_queue_delist(clc_queue *queue, clc_event *event) {
  *find_place(queue, event->place) = event->same_bucket;
  event->listed = false;
}

clc_event *clc_queue_event_at(const clc_queue *queue, uint64_t place) {
  return *find_place(queue, place);
}

bool clc_queue_pending(const clc_queue *queue, uint64_t place) {
  if (place == queue->next_place) return queue->bare;
  if (queue->out_of_order) return clc_queue_event_at(queue, place);
  const clc_event *oldest =
      CLC_OWNER(queue->flight.count ? queue->flight.first : queue->held.first, clc_event, link);
  return oldest && oldest->place <= place;
}

clc_event *clc_queue_abandoned(const clc_queue *queue) {
  clc_event *event = queue->out_of_order ? NULL : clc_queue_event_at(queue, queue->abandoned);
  return event && event->state == CLC_PENDING ? event : NULL;
}

void clc_queue_note_error(clc_queue *queue, const char *error) {
  if (!queue->error) queue->error = strdup(error);
}

clc_status clc_queue_take_error(clc_queue *queue) {
  if (!queue->error) return CLC_OK;
  clc_status status = CLC_FAIL("an earlier command on the queue failed: %s", queue->error);
  free(queue->error);
  queue->error = NULL;
  return status;
}

size_t clc_queue_capacity(const clc_queue *queue) {
  return queue->context->quirks.short_queue ? 900 : 6144;
}

bool clc_queue_may_stall(const clc_queue *queue) {
  return queue->held.count || queue->object.runtime->foreign.count;
}
