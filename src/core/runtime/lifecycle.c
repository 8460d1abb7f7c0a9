#include "core/runtime/lifecycle.h"

#include "core/base/messages.h"
#include "core/base/process.h"
#include "core/base/worker.h"
#include "core/runtime/discard.h"
#include "core/runtime/pool.h"
#include "core/runtime/pressure.h"
#include "core/runtime/profile.h"
#include "core/runtime/watcher.h"

/* Runtimes */

static const double close_patience = 1; /* seconds */

static pthread_mutex_t closed_lock = PTHREAD_MUTEX_INITIALIZER;
static clc_list closed_runtimes;

/* Returns whether a closed runtime's work has ended. */
static bool drain(clc_runtime *runtime) {
  clc_progress(runtime);
  while (runtime->ready.count)
    clc_release(clc_event_take_ready(runtime));
  return !runtime->busy.count && !runtime->jobs.count;
}

static void destroy_runtime(clc_runtime *runtime) {
  while (runtime->foreign.count)
    clc_event_end(CLC_OWNER(runtime->foreign.first, clc_event, link), NULL);
  drain(runtime);
  clc_pressure_free_unused(runtime);
  clc_forget_devices(runtime);
  clc_wakeup_close(runtime->wakeup);
  clc_free_spares(runtime);
  free(runtime);
}

static void free_closed_runtimes(void) {
  pthread_mutex_lock(&closed_lock);
  CLC_EACH (clc_runtime, runtime, &closed_runtimes, link)
    if (drain(runtime)) {
      clc_list_remove(&closed_runtimes, &runtime->link);
      destroy_runtime(runtime);
    }
  pthread_mutex_unlock(&closed_lock);
}

clc_status clc_runtime_open(clc_runtime **out) {
  clc_system_stay_loaded();
  if (!clc_process_forked) free_closed_runtimes();
  clc_runtime *runtime = CLC_TRY_ALLOC(calloc(1, sizeof *runtime));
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
  clc_worker_stop(&runtime->worker);
  while (runtime->profile)
    clc_profile_end(runtime);

  double deadline = clc_clock() + close_patience;
  while (!drain(runtime) && clc_clock() < deadline)
    clc_progress_sleep(runtime, deadline);
  clc_process_close_runtime(runtime->discovered);

  pthread_mutex_lock(&closed_lock);
  clc_list_append(&closed_runtimes, &runtime->link);
  pthread_mutex_unlock(&closed_lock);
  free_closed_runtimes();
}

/* Contexts */

static void destroy_context(void *object) {
  clc_context *context = object;
  clc_release(context->slab);
  clc_pool_empty(context);
  clc_discard_everything(context);
  if (context->pin_queue) clReleaseCommandQueue(context->pin_queue);
  clc_context_drop_queues(context);
  if (context->handle) clReleaseContext(context->handle);
  clc_messages_close(context->messages);
  for (size_t i = 0; i < context->device_count; i++)
    clc_release(context->devices[i]);
  free(context->devices);
  free(context->target.devices);
  free(context->default_queues);
  free(context->build_options);
}

static const clc_class context_class = {CLC_CONTEXT, sizeof(clc_context), (size_t)16 << 20,
                                        destroy_context, NULL};

static clc_status new_context(clc_runtime *runtime, size_t device_count, clc_context **out) {
  CLC_TRY(clc_runtime_open_wakeup(runtime));
  CLC_AUTO clc_context *context = CLC_TRY_ALLOC(clc_new(runtime, &context_class));
  context->devices = CLC_TRY_ALLOC(calloc(device_count, sizeof(clc_device *)));
  context->target.devices = CLC_TRY_ALLOC(calloc(device_count, sizeof(cl_device_id)));
  context->default_queues = CLC_TRY_ALLOC(calloc(device_count, sizeof(clc_queue *)));
  context->version = 999;
  context->unified_memory = context->on_cpu = true;
  context->max_alloc_size = SIZE_MAX;
  return CLC_GIVE(out, context);
}

static void add_device(clc_context *context, clc_device *device) {
  context->devices[context->device_count++] = clc_retain(device);
  context->target.devices[context->target.count++] = device->handle;
  context->quirks = device->platform->quirks;
  context->unified_memory &= device->unified_memory;
  context->on_cpu &= device->unified_memory && device->type & CL_DEVICE_TYPE_CPU;
  context->memory_size += device->global_mem_size;
  if (device->version < context->version) context->version = device->version;
  if (device->alignment > context->alignment) context->alignment = device->alignment;
  if (device->max_alloc_size < context->max_alloc_size)
    context->max_alloc_size = device->max_alloc_size;
}

clc_status clc_context_prepare(clc_device *const *devices, size_t count,
                               const clc_context_options *options, clc_context **out) {
  clc_runtime *runtime = devices[0]->object.runtime;
  CLC_AUTO clc_context *context = NULL;
  CLC_TRY(new_context(runtime, count, &context));
  for (size_t i = 0; i < count; i++) {
    size_t same = 0;
    if (devices[i]->platform != devices[0]->platform)
      return CLC_FAIL("%s and %s are of different platforms, so each needs a context of its own",
                      devices[0]->name, devices[i]->name);
    if (!clc_context_find_device(context, devices[i], &same))
      return CLC_FAIL("devices %zu and %zu of the list are the same", same + 1, i + 1);
    add_device(context, devices[i]);
  }
  context->profiling = options->profiling;
  if (options->build_options)
    context->build_options = CLC_TRY_ALLOC(strdup(options->build_options));
  if (options->messages) context->messages = CLC_TRY_ALLOC(clc_messages_open(runtime->wakeup));
  return CLC_GIVE(out, context);
}

clc_status clc_context_open(const clc_context *context, cl_context *out) {
  const clc_device *first = context->devices[0];
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                        (cl_context_properties)first->platform->handle, 0};
  cl_int code = CL_SUCCESS;
  clc_process_enter_driver();
  *out = clCreateContext(properties, context->target.count, context->target.devices,
                         context->messages ? clc_messages_post : NULL,
                         context->messages ? clc_messages_key(context->messages) : NULL, &code);
  clc_process_leave_driver();
  return CLC_CL(code, "cannot make a context on %s", first->name);
}

void clc_context_set_handle(clc_context *context, cl_context handle) {
  context->handle = context->target.context = handle;
}

clc_status clc_context_adopt(clc_runtime *runtime, cl_context handle, clc_context **out) {
  size_t size = 0;
  CLC_TRY_CL(clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size),
             "cannot query the context");
  size_t count = size / sizeof(cl_device_id);
  if (!count) return CLC_FAIL("the context has no device");
  cl_device_id handles[count];
  CLC_TRY_CL(clGetContextInfo(handle, CL_CONTEXT_DEVICES, sizeof handles, handles, NULL),
             "cannot query the context");

  CLC_AUTO clc_context *context = NULL;
  CLC_TRY(new_context(runtime, count, &context));
  for (size_t i = 0; i < count; i++) {
    CLC_AUTO clc_device *device = NULL;
    CLC_TRY(clc_device_adopt(runtime, handles[i], &device));
    add_device(context, device);
  }
  CLC_TRY_CL(clRetainContext(handle), "cannot hold the context");
  clc_context_set_handle(context, handle);
  return CLC_GIVE(out, context);
}
