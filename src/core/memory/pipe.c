#include "core/memory/pipe.h"

#include "core/base/newer.h"

static void destroy(void *object) {
  clc_pipe *pipe = object;
  clc_memory_clear(&pipe->memory);
  clc_release(pipe->type);
}

static const clc_class pipe_class = {
    .kind = CLC_PIPE, .size = sizeof(clc_pipe), .weight = 256, .destroy = destroy};

static clc_status check_device(const clc_device *device, const clc_type *type) {
  /* Pipes came with OpenCL 2.0. Since 3.0 they are optional, and the limit is then 0. */
  cl_uint limit = 0;
  if (device->version >= 200)
    CLC_TRY_CL(clGetDeviceInfo(device->handle, CL_DEVICE_PIPE_MAX_PACKET_SIZE, CLC_INTO(limit)),
               "cannot ask %s about pipes", device->name);
  if (!limit) return CLC_FAIL("%s does not support pipes", device->name);
  if (type->size > limit)
    return CLC_FAIL("a packet of %s has %zu bytes, but the device's pipe_max_packet_size is %u",
                    type->name, type->size, limit);
  return CLC_OK;
}

static cl_mem allocate(clc_storage *storage, const void *data, cl_int *code) {
  const clc_type *type = data;
  return CLC_NEWER(clCreatePipe)(storage->context->handle, 0, type->size,
                                 storage->nbytes / type->size, NULL, code);
}

static clc_status view(clc_storage *storage, const clc_type *type, size_t count, clc_pipe **out) {
  clc_pipe *pipe = CLC_TRY_ALLOC(clc_new(storage->object.runtime, &pipe_class));
  clc_memory_init(&pipe->memory, storage);
  pipe->type = clc_retain(type);
  pipe->count = count;
  *out = pipe;
  return CLC_OK;
}

clc_status clc_pipe_create(clc_context *context, const clc_type *type, size_t count,
                           clc_pipe **out) {
  CLC_TRY(CLC_NEEDS(clCreatePipe, "pipes"));
  for (size_t i = 0; i < context->device_count; i++)
    CLC_TRY(check_device(context->devices[i], type));
  /* Drivers count a pipe's bytes in 32 bits, with some of their own added. */
  size_t most = INT32_MAX / type->size;
  if (!count || count > most)
    return CLC_FAIL("a pipe of %s holds from 1 to %zu packets, not %zu", type->name, most, count);
  CLC_AUTO clc_storage *storage = NULL;
  CLC_TRY(clc_storage_create(context, count * type->size, 0, allocate, type, &storage));
  return view(storage, type, count, out);
}

static clc_status ask(cl_mem handle, cl_pipe_info name, cl_uint *out) {
  CLC_TRY(CLC_NEEDS(clGetPipeInfo, "pipes"));
  return CLC_CL(CLC_NEWER(clGetPipeInfo)(handle, name, sizeof *out, out, NULL),
                "cannot ask about the pipe");
}

clc_status clc_pipe_wrap(clc_storage *storage, const clc_type *type, clc_pipe **out) {
  cl_uint size, count;
  CLC_TRY(ask(storage->handle, CL_PIPE_PACKET_SIZE, &size));
  CLC_TRY(ask(storage->handle, CL_PIPE_MAX_PACKETS, &count));
  if (size != type->size)
    return CLC_FAIL("the pipe's packets have %u bytes, but a %s has %zu", size, type->name,
                    type->size);
  return view(storage, type, count, out);
}

clc_status clc_pipe_check_argument(const clc_pipe *pipe, const clc_param *param) {
  const clc_type *want = param->type, *have = pipe->type;
  if (!want || (want->size == have->size && !clc_type_match(want, have, have->size))) return CLC_OK;
  if (want->width || have->width || want->size != have->size)
    return CLC_FAIL("needs a pipe of %s, got a pipe of %s", want->name, have->name);
  clc_error_prefix("needs a pipe of %s: ", want->name);
  return CLC_ERROR;
}
