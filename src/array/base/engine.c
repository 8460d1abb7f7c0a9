#include "array/base/engine.h"

#include "array/base/thresholds.h"
#include "core/base/system.h"

enum { MAX_GROUP_SIZE = 256 };

static void destroy_engine(void *object) {
  clc_engine *engine = object;
  if (engine->siblings) clc_list_remove(engine->siblings, &engine->link);
  clc_lru_clear(&engine->schedules);
  clc_lru_clear(&engine->generated);
  clc_lru_clear(&engine->programs);
  clc_lru_clear(&engine->plans);
  clc_lru_clear(&engine->tables);
  clc_text_free(&engine->key);
  clc_elements_pool_free(&engine->host_pool);
  clc_system_free(engine->host_scratch);
  clc_release(engine->tickets);
  clc_release(engine->nothing);
  clc_release(engine->context);
}

static const clc_class engine_class = {CLC_INTERNAL, sizeof(clc_engine), 0, destroy_engine, NULL};

static clc_status choose_shape(clc_engine *engine) {
  const clc_device *device = engine->device;
  const char *shape = getenv("CLCORE_ARRAY_SHAPE");
  if (!shape || !*shape) {
    cl_uint float_lanes = 0;
    CLC_DEVICE_QUERY(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, float_lanes);
    /* Oclgrind claims every type, and is most use on the kernels that have barriers. A CPU with no
     * vectors of its own, such as llvmpipe, puts work-items in the lanes as a GPU does. */
    engine->cpu_shaped = (device->type & CL_DEVICE_TYPE_CPU) &&
                         !(device->type & CL_DEVICE_TYPE_GPU) && float_lanes > 1;
  } else {
    engine->cpu_shaped = !strcmp(shape, "cpu");
    if (!engine->cpu_shaped && strcmp(shape, "gpu") != 0)
      return CLC_FAIL("CLCORE_ARRAY_SHAPE must be cpu or gpu, not '%s'", shape);
  }
  engine->group_size = engine->cpu_shaped ? 1 : MAX_GROUP_SIZE;
  while (engine->group_size > device->max_group_size ||
         engine->group_size > device->max_item_sizes[0])
    engine->group_size /= 2;
  /* llvmpipe silently leaves all loops after 65,535 rounds. */
  engine->longest_run = strstr(device->name, "llvmpipe") ? 1 << 15 : 1 << 30;
  return CLC_OK;
}

/* From compute capability 7 on, the warp instructions synchronise their lanes, and a thread that
 * spins does not starve the others. */
static clc_status find_ptx(clc_engine *engine) {
  const clc_device *device = engine->device;
  if (engine->cpu_shaped || !strstr(device->platform->vendor, "NVIDIA") ||
      !clc_device_has(device, "cl_nv_device_attribute_query"))
    return CLC_OK;
  cl_uint major = 0, minor = 0;
  CLC_DEVICE_QUERY(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major);
  CLC_DEVICE_QUERY(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor);
  if (major >= 7) engine->ptx = 10 * major + minor;
  return CLC_OK;
}

static clc_status choose_host_limits(clc_engine *engine) {
  bool on_cpu = engine->context->on_cpu;
  engine->host_elements = on_cpu ? CLC_CPU_HOST_ELEMENTS : CLC_GPU_HOST_ELEMENTS;
  engine->host_work = on_cpu ? CLC_CPU_HOST_WORK : CLC_GPU_HOST_WORK;
  const char *given = getenv("CLCORE_HOST_ELEMENTS");
  if (!given || !*given) return CLC_OK;
  char *end = NULL;
  engine->host_elements = strtoul(given, &end, 10);
  if (!*end && engine->host_elements <= CLC_CPU_HOST_WORK) return CLC_OK;
  return CLC_FAIL("CLCORE_HOST_ELEMENTS must be a count up to %d, not '%s'", CLC_CPU_HOST_WORK,
                  given);
}

static clc_status read_traits(clc_engine *engine) {
  const clc_device *device = engine->device;
  cl_device_fp_config config = 0;
  cl_device_exec_capabilities runs = 0;
  CLC_DEVICE_QUERY(device, CL_DEVICE_SINGLE_FP_CONFIG, config);
  CLC_DEVICE_QUERY(device, CL_DEVICE_MAX_PARAMETER_SIZE, engine->parameter_bytes);
  CLC_DEVICE_QUERY(device, CL_DEVICE_EXECUTION_CAPABILITIES, runs);
  engine->build_options = config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                              ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-w";
  engine->has_double = clc_device_has(device, "cl_khr_fp64");
  engine->runs_native_code = engine->context->on_cpu && runs & CL_EXEC_NATIVE_KERNEL;
  CLC_TRY(choose_shape(engine));
  CLC_TRY(choose_host_limits(engine));
  return find_ptx(engine);
}

clc_status clc_engine_get(clc_list *engines, clc_context *context, clc_engine **out) {
  CLC_EACH (clc_engine, known, engines, link)
    if (known->context == context) return CLC_GIVE(out, known);
  CLC_AUTO clc_engine *engine = clc_new(context->object.runtime, &engine_class);
  if (!engine) return CLC_NO_MEMORY;
  engine->context = clc_retain(context);
  engine->device = context->devices[0];
  CLC_TRY(read_traits(engine));
  CLC_TRY(clc_buffer_uncounted(context, clc_scalar_type(CLC_UINT), 2, &engine->nothing));
  engine->siblings = engines;
  clc_list_append(engines, &engine->link);
  return CLC_GIVE(out, engine);
}

clc_status clc_engine_supports(const clc_engine *engine, clc_dtype type) {
  if (type != CLC_DOUBLE || engine->has_double) return CLC_OK;
  return CLC_FAIL("%s has no double; use float", engine->device->name);
}

clc_status clc_engine_order(clc_engine *engine, clc_event **event, clc_order *out) {
  *out = (clc_order){.safe = true, .event = event, .borrows_memory = true};
  return clc_context_queue(engine->context, NULL, &out->queue);
}
