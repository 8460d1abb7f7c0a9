#include "core/runtime/queue.h"

#include "core/base/process.h"

static void destroy(void *object) {
  clc_queue *queue = object;
  if (queue->profiled_handle) clReleaseCommandQueue(queue->profiled_handle);
  if (queue->handle) clReleaseCommandQueue(queue->handle);
  clc_release(queue->faults);
  free(queue->error);
  free((void *)queue->by_number);
}

static const clc_class queue_class = {CLC_QUEUE, sizeof(clc_queue), 256 << 10, destroy, NULL};

static clc_status new_queue(clc_context *context, clc_device *device, clc_queue **out) {
  size_t index = 0;
  CLC_TRY(clc_context_find_device(context, device, &index));
  CLC_AUTO clc_queue *queue = CLC_TRY_ALLOC(clc_new(context->object.runtime, &queue_class));
  queue->bucket_count = 64;
  queue->by_number = CLC_TRY_ALLOC(calloc(queue->bucket_count, sizeof(clc_event *)));
  queue->object.owner = clc_retain(context);
  queue->context = context;
  queue->device = device;
  queue->device_index = index;
  queue->id = ++context->object.runtime->serial;
  queue->next_number = 1;
  return CLC_GIVE(out, queue);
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
  return CLC_GIVE(out, queue);
}

clc_status clc_queue_adopt(clc_context *context, cl_command_queue handle, clc_queue **out) {
  clc_runtime *runtime = context->object.runtime;
  cl_device_id device_handle = NULL;
  cl_command_queue_properties properties = 0;
  CLC_TRY_CL(clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, CLC_INTO(device_handle)),
             "cannot query the queue");
  CLC_TRY_CL(clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, CLC_INTO(properties)),
             "cannot query the queue");
  if (properties & CL_QUEUE_ON_DEVICE) return CLC_FAIL("the host cannot use a device's own queue");

  CLC_AUTO clc_device *device = NULL;
  CLC_AUTO clc_queue *queue = NULL;
  CLC_TRY(clc_device_adopt(runtime, device_handle, &device));
  CLC_TRY(new_queue(context, device, &queue));
  CLC_TRY_CL(clRetainCommandQueue(handle), "cannot hold the queue");
  queue->handle = queue->target = handle;
  queue->profiling = properties & CL_QUEUE_PROFILING_ENABLE;
  queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  queue->shared = true;
  return CLC_GIVE(out, queue);
}

void clc_queue_renew(clc_queue *queue) {
  cl_command_queue fresh = NULL;
  if (queue->shared || clc_queue_open(queue, queue->profiling, &fresh)) return;
  if (queue->profiled_handle) clReleaseCommandQueue(queue->profiled_handle);
  clReleaseCommandQueue(queue->handle);
  queue->handle = queue->target = fresh;
  queue->profiled_handle = NULL;
  queue->is_broken = false;
}

cl_int clc_queue_flush(const clc_queue *queue) {
  clc_process_take_turn(queue->context->quirks.runs_in_flush);
  cl_int code = clFlush(queue->target);
  clc_process_end_turn(queue->context->quirks.runs_in_flush);
  return code;
}

void clc_queue_update_state(clc_queue *queue) {
  bool active = queue->in_flight.count || queue->eventless;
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

clc_queue *clc_queue_find(clc_runtime *runtime, uint64_t id) {
  CLC_EACH (clc_queue, queue, &runtime->busy, link)
    if (queue->id == id) return queue;
  return NULL;
}

/* Where the event with this number is linked in, or would be. */
static clc_event **find_number(const clc_queue *queue, uint64_t number) {
  clc_event **link = &queue->by_number[number & (queue->bucket_count - 1)];
  while (*link && (*link)->number != number)
    link = &(*link)->same_bucket;
  return link;
}

static void add_to_bucket(const clc_queue *queue, clc_event *event) {
  clc_event **bucket = &queue->by_number[event->number & (queue->bucket_count - 1)];
  event->same_bucket = *bucket;
  *bucket = event;
}

/* With no memory for it, the table only gets slower. */
static void grow_table(clc_queue *queue) {
  clc_event **old = queue->by_number, **grown = calloc(4 * queue->bucket_count, sizeof *grown);
  if (!grown) return;
  size_t count = queue->bucket_count;
  queue->by_number = grown;
  queue->bucket_count *= 4;
  for (size_t i = 0; i < count; i++)
    for (clc_event *event = old[i], *next = NULL; event; event = next) {
      next = event->same_bucket;
      add_to_bucket(queue, event);
    }
  free((void *)old);
}

void clc_queue_enlist(clc_queue *queue, clc_event *event) {
  if (queue->held.count + queue->in_flight.count > queue->bucket_count) grow_table(queue);
  event->listed = true;
  event->number = queue->next_number++;
  add_to_bucket(queue, event);
}

void clc_queue_delist(clc_queue *queue, clc_event *event) {
  *find_number(queue, event->number) = event->same_bucket;
  event->listed = false;
}

clc_event *clc_queue_event_at(const clc_queue *queue, uint64_t number) {
  return *find_number(queue, number);
}

bool clc_queue_pending(const clc_queue *queue, uint64_t number) {
  if (number == queue->next_number) return queue->eventless;
  if (queue->out_of_order) return clc_queue_event_at(queue, number);
  const clc_event *oldest = CLC_OWNER(
      queue->in_flight.count ? queue->in_flight.first : queue->held.first, clc_event, link);
  return oldest && oldest->number <= number;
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
  /* A kernel's fault is also noted on the default queue. */
  clc_queue *usual = queue->context->default_queues[queue->device_index];
  if (usual && usual != queue && usual->error && !strcmp(usual->error, queue->error))
    usual->error = (free(usual->error), NULL);
  free(queue->error);
  queue->error = NULL;
  return status;
}

bool clc_queue_may_stall(const clc_queue *queue) {
  return queue->held.count || queue->object.runtime->foreign.count;
}

/* The context's own references to queues do not count as references to itself. */
static clc_queue *own(clc_queue *queue) {
  queue->object.refs++;
  return queue;
}

static void disown(clc_queue **slot) {
  clc_queue *queue = *slot;
  *slot = NULL;
  if (queue && --queue->object.refs == 0) clc_destroy(queue);
}

static clc_status owned_queue(clc_context *context, clc_device *device, bool profiling,
                              clc_queue **slot, clc_queue **out) {
  if (!*slot) {
    CLC_AUTO clc_queue *queue = NULL;
    CLC_TRY(clc_queue_create(context, device, profiling, false, &queue));
    *slot = own(queue);
  }
  *out = *slot;
  return CLC_OK;
}

clc_status clc_context_queue(clc_context *context, clc_device *device, clc_queue **out) {
  size_t index = 0;
  if (device) CLC_TRY(clc_context_find_device(context, device, &index));
  if ((*out = context->default_queues[index])) return CLC_OK;
  return owned_queue(context, context->devices[index], context->profiling,
                     &context->default_queues[index], out);
}

clc_status clc_context_setup_queue(clc_context *context, clc_queue **out) {
  CLC_TRY(owned_queue(context, context->devices[0], false, &context->setup_queue, out));
  (*out)->object.hidden = true;
  return CLC_OK;
}

void clc_context_set_queue(clc_context *context, clc_queue *queue) {
  own(queue);
  disown(&context->default_queues[queue->device_index]);
  context->default_queues[queue->device_index] = queue;
}

void clc_context_forget_queue(clc_context *context, clc_queue *queue) {
  if (context->default_queues[queue->device_index] == queue)
    disown(&context->default_queues[queue->device_index]);
}

void clc_context_drop_queues(clc_context *context) {
  disown(&context->setup_queue);
  for (size_t i = 0; i < context->device_count; i++)
    disown(&context->default_queues[i]);
}
