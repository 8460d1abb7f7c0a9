#include "core/kernel/interop.h"

#include "core/memory/image.h"
#include "core/memory/pipe.h"
#include "core/memory/sampler.h"
#include "core/runtime/lifecycle.h"
#include "core/runtime/pool.h"

#define ASK(query, handle, name, out)                                                              \
  CLC_CL(query(handle, name, CLC_INTO(*(out))), "cannot ask the driver for " #name)

/* Declares `context`, the adopted context of a foreign object, for the rest of the scope. */
#define WITH_CONTEXT(query, handle, name)                                                          \
  cl_context theirs;                                                                               \
  CLC_TRY(ASK(query, handle, name, &theirs));                                                      \
  CLC_AUTO clc_context *context = NULL;                                                            \
  CLC_TRY(clc_adopt(runtime, CLC_CONTEXT, &(clc_foreign){.pointer = theirs}, (void **)&context))

static clc_status adopt_kernel(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  CLC_AUTO clc_program *program = NULL;
  CLC_TRY(clc_adopt_program_of(runtime, foreign->pointer, &program));
  CLC_TRY_CL(clRetainKernel(foreign->pointer), "cannot retain the kernel");
  CLC_TRY(clc_kernel_wrap(program, foreign->signature, foreign->pointer, (clc_kernel **)out));
  ((clc_kernel *)*out)->shared = true;
  return CLC_OK;
}

static clc_status adopt_event(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  WITH_CONTEXT(clGetEventInfo, foreign->pointer, CL_EVENT_CONTEXT);
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(clc_event_create(runtime, context, "adopted", &event));
  CLC_TRY_CL(clRetainEvent(foreign->pointer), "cannot retain the event");
  event->handle = foreign->pointer;
  clc_event_follow(event);
  /* clcore polls, and a command that its owner has not flushed might never start. */
  cl_command_queue queue;
  CLC_TRY(ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_QUEUE, &queue));
  cl_int status;
  CLC_TRY(ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS, &status));
  if (queue && status == CL_QUEUED) CLC_TRY_CL(clFlush(queue), "cannot flush the event's queue");
  return CLC_GIVE(out, event);
}

static clc_status adopt_host(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  if (!foreign->type || foreign->count == SIZE_MAX)
    return CLC_FAIL("other code's memory needs a type and a count");
  clc_host *host;
  CLC_TRY(clc_host_new(runtime, foreign->type, foreign->count, &host));
  host->data = foreign->pointer;
  *out = host;
  return CLC_OK;
}

static clc_status fail_kind(clc_kind actual, clc_kind wanted) {
  return CLC_FAIL("the pointer is of kind '%s', not '%s'", clc_kind_names[actual],
                  clc_kind_names[wanted]);
}

/* What the driver says of a cl_mem. */
typedef struct {
  cl_mem handle, parent;
  cl_mem_object_type type;
  cl_mem_flags flags;
  size_t nbytes, origin;
} memory_facts;

static clc_status describe(cl_mem handle, memory_facts *out) {
  out->handle = handle;
  CLC_TRY(ASK(clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT, &out->parent));
  CLC_TRY(ASK(clGetMemObjectInfo, handle, CL_MEM_TYPE, &out->type));
  CLC_TRY(ASK(clGetMemObjectInfo, handle, CL_MEM_FLAGS, &out->flags));
  CLC_TRY(ASK(clGetMemObjectInfo, handle, CL_MEM_SIZE, &out->nbytes));
  return ASK(clGetMemObjectInfo, handle, CL_MEM_OFFSET, &out->origin);
}

static cl_mem retain_foreign(clc_storage *storage, const void *handle, cl_int *code) {
  (void)storage;
  *code = clRetainMemObject((cl_mem)handle);
  return *code ? NULL : (cl_mem)handle;
}

static clc_storage *find_storage(clc_context *context, cl_mem handle) {
  static const clc_kind views[] = {CLC_BUFFER, CLC_IMAGE, CLC_PIPE};
  for (size_t i = 0; i < CLC_LENGTH(views); i++)
    CLC_EACH (clc_object, view, &context->object.runtime->objects[views[i]], link) {
      clc_storage *storage = clc_storage_of(view);
      if (storage && storage->handle == handle) return clc_retain(storage);
    }
  CLC_EACH (clc_storage, storage, &context->deferred_storage, link)
    if (storage->handle == handle) return clc_storage_reuse(storage);
  return NULL;
}

/* All the views of one allocation must have one storage, or short forms would not be ordered. */
static clc_status storage_under(clc_runtime *runtime, memory_facts facts, clc_storage **out) {
  while (facts.parent)
    CLC_TRY(describe(facts.parent, &facts));
  WITH_CONTEXT(clGetMemObjectInfo, facts.handle, CL_MEM_CONTEXT);
  *out = find_storage(context, facts.handle);
  if (*out) return CLC_OK;
  return clc_storage_create(context, facts.nbytes, facts.flags, retain_foreign, facts.handle, out);
}

static clc_status adopt_memory(clc_runtime *runtime, clc_kind kind, const clc_foreign *foreign,
                               void **out) {
  const clc_type *type = foreign->type ? foreign->type : clc_scalar_type(CLC_UCHAR);
  memory_facts facts;
  CLC_TRY(describe(foreign->pointer, &facts));
  clc_kind actual = clc_image_kind_of(facts.type)      ? CLC_IMAGE
                    : facts.type == CL_MEM_OBJECT_PIPE ? CLC_PIPE
                                                       : CLC_BUFFER;
  if (actual != kind) return fail_kind(actual, kind);
  if (kind == CLC_PIPE && !foreign->type)
    return CLC_FAIL("other code's pipe needs the type of its packets");
  if (kind == CLC_BUFFER && facts.nbytes % type->size)
    return CLC_FAIL("the buffer's %zu bytes are not a whole number of %s", facts.nbytes,
                    type->name);
  CLC_AUTO clc_storage *storage = NULL;
  CLC_TRY(storage_under(runtime, facts, &storage));
  if (kind == CLC_PIPE) return clc_pipe_wrap(storage, type, (clc_pipe **)out);
  if (kind == CLC_IMAGE)
    return clc_image_wrap(storage, facts.handle, facts.type, facts.flags, (clc_image **)out);
  return clc_buffer_view(storage, type, facts.origin, facts.nbytes / type->size, facts.handle,
                         (clc_buffer **)out);
}

static clc_status adopt_new(clc_runtime *runtime, clc_kind kind, const clc_foreign *foreign,
                            void **out) {
  void *handle = foreign->pointer;
  switch (kind) {
  case CLC_PLATFORM:
    *out = clc_retain(clc_object_find(runtime, kind, handle));
    return *out ? CLC_OK : CLC_FAIL("the pointer is not one of this machine's platforms");
  case CLC_DEVICE:
    return clc_device_adopt(runtime, handle, (clc_device **)out);
  case CLC_CONTEXT:
    return clc_context_adopt(runtime, handle, (clc_context **)out);
  case CLC_QUEUE: {
    WITH_CONTEXT(clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT);
    return clc_queue_adopt(context, handle, (clc_queue **)out);
  }
  case CLC_SAMPLER: {
    WITH_CONTEXT(clGetSamplerInfo, handle, CL_SAMPLER_CONTEXT);
    return clc_sampler_wrap(context, handle, (clc_sampler **)out);
  }
  case CLC_PROGRAM: {
    WITH_CONTEXT(clGetProgramInfo, handle, CL_PROGRAM_CONTEXT);
    return clc_program_adopt(context, handle, (clc_program **)out);
  }
  case CLC_KERNEL:
    return adopt_kernel(runtime, foreign, out);
  case CLC_EVENT:
    return adopt_event(runtime, foreign, out);
  case CLC_HOST:
    return adopt_host(runtime, foreign, out);
  default:
    return adopt_memory(runtime, kind, foreign, out);
  }
}

/* Several views may have one pointer, and differ in their type. */
static bool suits(const clc_object *object, const clc_foreign *foreign) {
  if (clc_object_handle(object) != foreign->pointer) return false;
  if (!foreign->type) return true;
  if (object->cls->kind == CLC_BUFFER) return ((const clc_buffer *)object)->type == foreign->type;
  if (object->cls->kind == CLC_PIPE) return ((const clc_pipe *)object)->type == foreign->type;
  const clc_host *host = (const clc_host *)object;
  return host->type == foreign->type &&
         (foreign->count == SIZE_MAX || foreign->count == host->count);
}

/* A driver may crash on a handle of the wrong kind, so catch the mistakes that can be seen. */
static clc_status check_kind(clc_runtime *runtime, clc_kind kind, const void *pointer) {
  if (kind != CLC_HOST) CLC_TRY(clc_discover(runtime));
  for (clc_kind other = CLC_PLATFORM; other <= CLC_EVENT; other++)
    if (other != kind && clc_object_find(runtime, other, pointer)) return fail_kind(other, kind);
  return CLC_OK;
}

clc_status clc_adopt(clc_runtime *runtime, clc_kind kind, const clc_foreign *foreign, void **out) {
  CLC_EACH (clc_object, object, &runtime->objects[kind], link) {
    if (!object->refs || (object->hidden && kind == CLC_BUFFER) || !suits(object, foreign))
      continue;
    return CLC_GIVE(out, object);
  }
  CLC_TRY(check_kind(runtime, kind, foreign->pointer));
  return adopt_new(runtime, kind, foreign, out);
}

clc_status clc_adopt_program_of(clc_runtime *runtime, cl_kernel kernel, clc_program **out) {
  CLC_TRY(check_kind(runtime, CLC_KERNEL, kernel));
  cl_program program;
  CLC_TRY(ASK(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM, &program));
  return clc_adopt(runtime, CLC_PROGRAM, &(clc_foreign){.pointer = program}, (void **)out);
}

clc_status clc_adopt_name_of(cl_kernel kernel, char *name, size_t size) {
  return CLC_CL(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL),
                "cannot get the kernel's name");
}
