#include "array/engine.h"

#include "array/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GROUP_SIZE = 256 };

static void destroy_engine(void *object) {
  clc_engine *engine = object;
  engine->context->engine = NULL;
  clc_kernels_free(engine->kernels);
  clc_release(engine->awaited);
  clc_release(engine->context);
}

static const clc_class engine_class = {CLC_INTERNAL, sizeof(clc_engine), 0, destroy_engine, NULL};

static clc_status choose_shape(clc_engine *engine) {
  const clc_device *device = engine->device;
  const char *shape = getenv("CLCORE_ARRAY_SHAPE");
  if (!shape || !*shape) {
    /* Oclgrind claims every type, and is most use on the kernels that have barriers. */
    engine->cpu_shaped =
        (device->type & CL_DEVICE_TYPE_CPU) && !(device->type & CL_DEVICE_TYPE_GPU);
  } else {
    engine->cpu_shaped = !strcmp(shape, "cpu");
    if (!engine->cpu_shaped && strcmp(shape, "gpu") != 0)
      return CLC_FAIL("CLCORE_ARRAY_SHAPE must be cpu or gpu, not '%s'", shape);
  }
  engine->group_size = engine->cpu_shaped ? 1 : MAX_GROUP_SIZE;
  while (engine->group_size > device->max_group_size ||
         engine->group_size > device->max_item_sizes[0])
    engine->group_size /= 2;
  return CLC_OK;
}

static clc_status read_traits(clc_engine *engine) {
  cl_device_id device = engine->device->handle;
  cl_device_fp_config config = 0;
  CLC_TRY(CLC_CL(clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config, NULL),
                 "cannot query the device"));
  CLC_TRY(CLC_CL(clGetDeviceInfo(device, CL_DEVICE_MAX_PARAMETER_SIZE, sizeof(size_t),
                                 &engine->parameter_bytes, NULL),
                 "cannot query the device"));
  engine->build_options = config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                              ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-w";
  engine->has_double = clc_device_has(engine->device, "cl_khr_fp64");
  return choose_shape(engine);
}

clc_status clc_engine_get(clc_context *context, clc_engine **out) {
  if (context->engine) {
    *out = clc_retain(context->engine);
    return CLC_OK;
  }
  CLC_AUTO clc_engine *engine = clc_new(context->object.runtime, &engine_class);
  if (!engine) return CLC_NO_MEMORY;
  engine->context = clc_retain(context);
  engine->device = context->devices[0];
  engine->evaluation = 1;
  CLC_TRY(read_traits(engine));
  CLC_TRY(clc_kernels_create(&engine->kernels));
  *out = context->engine = clc_retain(engine);
  return CLC_OK;
}

clc_status clc_engine_supports(const clc_engine *engine, clc_dtype type) {
  if (type != CLC_DOUBLE || engine->has_double) return CLC_OK;
  return CLC_FAIL("%s has no double; use float", engine->device->name);
}

clc_status clc_engine_await(clc_engine *engine, clc_event *event) {
  clc_retain(event);
  clc_release(engine->awaited);
  engine->awaited = event;
  return CLC_WAIT;
}

clc_status clc_engine_order(clc_engine *engine, clc_event **event, clc_order *out) {
  *out = (clc_order){.safe = true, .event = event};
  return clc_context_queue(engine->context, NULL, &out->queue);
}

static void destroy_memo(void *object) {
  clc_memo *memo = object;
  for (size_t i = 0; i < CLC_LENGTH(memo->arrays); i++)
    clc_release(memo->arrays[i]);
  for (size_t i = 0; i < CLC_LENGTH(memo->reads); i++)
    clc_release(memo->reads[i]);
}

static const clc_class memo_class = {CLC_INTERNAL, sizeof(clc_memo), sizeof(clc_memo), destroy_memo,
                                     NULL};

clc_status clc_memo_create(clc_runtime *runtime, clc_memo **out) {
  *out = clc_new(runtime, &memo_class);
  return *out ? CLC_OK : CLC_NO_MEMORY;
}
