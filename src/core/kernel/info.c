#include "core/kernel/info.h"

#include "core/base/newer.h"
#include "core/kernel/kernel.h"
#include "core/memory/sampler.h"

static const clc_device *device_of(const void *object) {
  clc_kind kind = ((const clc_object *)object)->cls->kind;
  if (kind == CLC_DEVICE) return object;
  if (kind == CLC_QUEUE) return ((const clc_queue *)object)->device;
  if (kind == CLC_CONTEXT) return ((const clc_context *)object)->devices[0];
  if (kind == CLC_KERNEL) object = ((const clc_kernel *)object)->program;
  /* Memory, samplers, programs and events all have their context after their handle. */
  return ((const clc_memory *)object)->context->devices[0];
}

_Static_assert(offsetof(clc_memory, context) == offsetof(clc_sampler, context) &&
                   offsetof(clc_memory, context) == offsetof(clc_program, context) &&
                   offsetof(clc_memory, context) == offsetof(clc_event, context),
               "device_of reads them alike");

/* A driver with no sub-groups may lack the function itself. */
static bool has_sub_groups(const clc_device *device) {
  cl_uint most = 0;
  clGetDeviceInfo(device->handle, CL_DEVICE_MAX_NUM_SUB_GROUPS, CLC_INTO(most));
  return most;
}

/* Answers for an event that the driver does not know, or knows no longer. */
static bool recall(const clc_event *event, cl_uint id, cl_int *out, size_t *needed) {
  cl_int type = (cl_int)(event->user ? CL_COMMAND_USER : event->command_type);
  bool knows = id == CL_EVENT_COMMAND_TYPE
                   ? type != 0
                   : id == CL_EVENT_COMMAND_EXECUTION_STATUS && event->state == CLC_COMPLETE;
  if (knows && out) *out = id == CL_EVENT_COMMAND_TYPE ? type : CL_COMPLETE;
  if (knows && needed) *needed = sizeof *out;
  return knows;
}

static cl_int memory_info(const clc_memory *memory, cl_uint id, size_t size, void *out,
                          size_t *needed) {
  cl_int code = clGetMemObjectInfo(memory->handle, id, size, out, needed);
  if (!code && out && id == CL_MEM_FLAGS) *(cl_mem_flags *)out &= ~memory->storage->added_flags;
  return code;
}

cl_int clc_info(const void *object, const clc_property *property, size_t size, void *out,
                size_t *needed) {
  void *handle = clc_object_handle(object);
  clc_kind kind = ((const clc_object *)object)->cls->kind;
  cl_uint id = property->id;
  if (kind == CLC_EVENT && recall(object, id, out, needed)) return CL_SUCCESS;
  if (!handle) return CL_INVALID_VALUE;
  if (kind == CLC_PLATFORM) {
    if (((const clc_platform *)object)->version < property->since) return CL_INVALID_VALUE;
    return clGetPlatformInfo(handle, id, size, out, needed);
  }
  const clc_device *device = device_of(object);
  if (device->version < property->since) return CL_INVALID_VALUE;

  switch (property->source) {
  case CLC_ASK_IMAGE:
    return clGetImageInfo(handle, id, size, out, needed);
  case CLC_ASK_PIPE:
    if (!CLC_NEWER(clGetPipeInfo)) return CL_INVALID_VALUE;
    return CLC_NEWER(clGetPipeInfo)(handle, id, size, out, needed);
  case CLC_ASK_BUILD:
    return clGetProgramBuildInfo(handle, device->handle, id, size, out, needed);
  case CLC_ASK_GROUP:
    return clGetKernelWorkGroupInfo(handle, device->handle, id, size, out, needed);
  case CLC_ASK_SUB_GROUP:
    if (!has_sub_groups(device) || !CLC_NEWER(clGetKernelSubGroupInfo)) return CL_INVALID_VALUE;
    return CLC_NEWER(clGetKernelSubGroupInfo)(handle, device->handle, id, 0, NULL, size, out,
                                              needed);
  case CLC_ASK_PROFILE:
    return clGetEventProfilingInfo(handle, id, size, out, needed);
  case CLC_ASK_OBJECT:
    break;
  }
  switch (kind) {
  case CLC_DEVICE:
    /* Wine's loader changes this answer even when only its size is asked for. */
    if (!out && id == CL_DEVICE_EXECUTION_CAPABILITIES)
      return *needed = sizeof(cl_device_exec_capabilities), CL_SUCCESS;
    return clGetDeviceInfo(handle, id, size, out, needed);
  case CLC_CONTEXT:
    return clGetContextInfo(handle, id, size, out, needed);
  case CLC_QUEUE:
    return clGetCommandQueueInfo(handle, id, size, out, needed);
  case CLC_SAMPLER:
    return clGetSamplerInfo(handle, id, size, out, needed);
  case CLC_PROGRAM:
    return clGetProgramInfo(handle, id, size, out, needed);
  case CLC_KERNEL:
    return clGetKernelInfo(handle, id, size, out, needed);
  case CLC_EVENT:
    return clGetEventInfo(handle, id, size, out, needed);
  default:
    return memory_info(object, id, size, out, needed);
  }
}
