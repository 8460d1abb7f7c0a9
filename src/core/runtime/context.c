#include "core/runtime/context.h"

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/runtime/host.h"
#include "core/runtime/inbox.h"
#include "core/runtime/sweep.h"
#include "core/runtime/watcher.h"

#include <string.h>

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

static void destroy(void *object) {
  clc_context *context = object;
  clc_slab_free(context);
  clc_sweep_close(context);
  if (context->pin_queue) clReleaseCommandQueue(context->pin_queue);
  disown(&context->setup_queue);
  for (size_t i = 0; i < context->device_count; i++)
    disown(&context->default_queues[i]);
  if (context->handle) clReleaseContext(context->handle);
  clc_inbox_close(context->inbox);
  for (size_t i = 0; i < context->device_count; i++)
    clc_release(context->devices[i]);
  free(context->devices);
  free(context->default_queues);
  free(context->build_options);
}

static const clc_class context_class = {CLC_CONTEXT, sizeof(clc_context), (size_t)16 << 20, destroy,
                                        NULL};

static clc_status new_context(clc_runtime *runtime, size_t device_count, clc_context **out) {
  CLC_TRY(clc_wake_open(runtime));
  CLC_AUTO clc_context *context = clc_new(runtime, &context_class);
  if (!context) return CLC_NO_MEMORY;
  context->devices = calloc(device_count, sizeof(clc_device *));
  context->default_queues = calloc(device_count, sizeof(clc_queue *));
  if (!context->devices || !context->default_queues) return CLC_FAIL_MEMORY();
  context->version = 999;
  context->unified_memory = context->on_cpu = true;
  context->max_alloc_size = SIZE_MAX;
  *out = clc_retain(context);
  return CLC_OK;
}

static void add_device(clc_context *context, clc_device *device) {
  context->devices[context->device_count++] = clc_retain(device);
  context->quirks = device->platform->quirks;
  context->unified_memory &= device->unified_memory;
  context->on_cpu &= device->unified_memory && device->type & CL_DEVICE_TYPE_CPU;
  context->memory_size += device->global_mem_size;
  if (device->version < context->version) context->version = device->version;
  if (device->alignment > context->alignment) context->alignment = device->alignment;
  if (device->max_alloc_size < context->max_alloc_size)
    context->max_alloc_size = device->max_alloc_size;
}

clc_status clc_context_create(clc_device *const *devices, size_t count,
                              const clc_context_options *options, clc_context **out) {
  clc_runtime *runtime = devices[0]->object.runtime;
  CLC_AUTO clc_context *context = NULL;
  CLC_TRY(new_context(runtime, count, &context));
  CLC_AUTO_FREE cl_device_id *handles = calloc(count, sizeof(cl_device_id));
  if (!handles) return CLC_FAIL_MEMORY();
  for (size_t i = 0; i < count; i++) {
    size_t same = 0;
    if (devices[i]->platform != devices[0]->platform)
      return CLC_FAIL("%s and %s are of different platforms, so each needs a context of its own",
                      devices[0]->name, devices[i]->name);
    if (!clc_context_find_device(context, devices[i], &same))
      return CLC_FAIL("devices %zu and %zu of the list are the same", same + 1, i + 1);
    add_device(context, devices[i]);
    handles[i] = devices[i]->handle;
  }
  context->profiling = options->profiling;
  if (options->build_options && !(context->build_options = strdup(options->build_options)))
    return CLC_FAIL_MEMORY();
  if (options->messages && !(context->inbox = clc_inbox_open(runtime->bell)))
    return CLC_FAIL_MEMORY();

  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                        (cl_context_properties)devices[0]->platform->handle, 0};
  cl_int code = CL_SUCCESS;
  clc_process_enter_driver();
  context->handle =
      clCreateContext(properties, (cl_uint)count, handles, context->inbox ? clc_inbox_post : NULL,
                      context->inbox ? clc_inbox_key(context->inbox) : NULL, &code);
  clc_process_leave_driver();
  CLC_TRY(CLC_CL(code, "cannot make a context on %s", devices[0]->name));
  *out = clc_retain(context);
  return CLC_OK;
}

clc_status clc_context_adopt(clc_runtime *runtime, cl_context handle, clc_context **out) {
  size_t size = 0;
  CLC_TRY(CLC_CL(clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size),
                 "cannot query the context"));
  size_t count = size / sizeof(cl_device_id);
  if (!count) return CLC_FAIL("the context has no device");
  CLC_AUTO_FREE cl_device_id *handles = malloc(size);
  if (!handles) return CLC_FAIL_MEMORY();
  CLC_TRY(CLC_CL(clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, handles, NULL),
                 "cannot query the context"));

  CLC_AUTO clc_context *context = NULL;
  CLC_TRY(new_context(runtime, count, &context));
  for (size_t i = 0; i < count; i++) {
    CLC_AUTO clc_device *device = NULL;
    CLC_TRY(clc_device_adopt(runtime, handles[i], &device));
    add_device(context, device);
  }
  CLC_TRY(CLC_CL(clRetainContext(handle), "cannot hold the context"));
  context->handle = handle;
  *out = clc_retain(context);
  return CLC_OK;
}

clc_status clc_context_find_device(const clc_context *context, const clc_device *device,
                                   size_t *index) {
  for (*index = 0; *index < context->device_count; ++*index)
    if (context->devices[*index] == device) return CLC_OK;
  return CLC_FAIL("the device %s is not in this context", device->name);
}

clc_status clc_context_same(const clc_context *context, const clc_context *other,
                            const char *what) {
  return context == other ? CLC_OK : CLC_FAIL("the %s belongs to another context", what);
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
