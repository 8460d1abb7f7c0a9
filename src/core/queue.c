#include "core/queue.h"

#include "core/command.h"
#include "core/process.h"
#include "core/runtime.h"

#include <stdlib.h>
#include <string.h>

static void destroy(void *object) {
  clc_queue *queue = object;
  if (queue->twin) clReleaseCommandQueue(queue->twin);
  if (queue->handle) clReleaseCommandQueue(queue->handle);
  free(queue->error);
}

static const clc_class queue_class = {CLC_QUEUE, sizeof(clc_queue), 256 << 10, destroy, NULL};

static clc_status new_queue(clc_context *context, clc_device *device, clc_queue **out) {
  size_t index = 0;
  CLC_TRY(clc_context_find_device(context, device, &index));
  clc_queue *queue = clc_new(context->object.runtime, &queue_class);
  if (!queue) return CLC_NO_MEMORY;
  queue->object.anchor = clc_retain(context);
  queue->context = context;
  queue->device = device;
  queue->device_index = index;
  queue->id = ++context->object.runtime->serial;
  queue->next_place = 1;
  *out = queue;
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

clc_event *clc_queue_event_at(const clc_queue *queue, uint64_t place) {
  const clc_list *lists[] = {&queue->held, &queue->flight};
  for (size_t i = 0; i < CLC_LENGTH(lists); i++)
    for (clc_link *link = lists[i]->last; link; link = link->prev) {
      clc_event *event = CLC_OWNER(link, clc_event, link);
      if (event->place == place) return event;
    }
  return NULL;
}

bool clc_queue_pending(const clc_queue *queue, uint64_t place) {
  if (place == queue->next_place) return queue->bare;
  if (queue->out_of_order) return clc_queue_event_at(queue, place);
  const clc_event *oldest =
      CLC_OWNER(queue->flight.count ? queue->flight.first : queue->held.first, clc_event, link);
  return oldest && oldest->place <= place;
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
  /* NVIDIA's enqueue blocks at 1,021 bare launches, or 340 with events. */
  return queue->context->quirks.serial_context ? 900 : 6144;
}

bool clc_queue_may_stall(const clc_queue *queue) {
  return queue->held.count || queue->object.runtime->foreign.count;
}
