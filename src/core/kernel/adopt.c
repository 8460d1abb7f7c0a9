#include "core/kernel/adopt.h"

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

static clc_status adopt_platform(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  for (size_t i = 0; i < runtime->platform_count; i++) {
    if (runtime->platforms[i]->handle != foreign->pointer) continue;
    *out = clc_retain(runtime->platforms[i]);
    return CLC_OK;
  }
  return CLC_FAIL("the pointer is not one of this machine's platforms");
}

static clc_status adopt_device(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  return clc_device_adopt(runtime, foreign->pointer, (clc_device **)out);
}

static clc_status adopt_context(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  return clc_context_adopt(runtime, foreign->pointer, (clc_context **)out);
}

static clc_status adopt_queue(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  WITH_CONTEXT(clGetCommandQueueInfo, foreign->pointer, CL_QUEUE_CONTEXT);
  return clc_queue_adopt(context, foreign->pointer, (clc_queue **)out);
}

static clc_status adopt_sampler(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  WITH_CONTEXT(clGetSamplerInfo, foreign->pointer, CL_SAMPLER_CONTEXT);
  return clc_sampler_wrap(context, foreign->pointer, (clc_sampler **)out);
}

static clc_status adopt_program(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  WITH_CONTEXT(clGetProgramInfo, foreign->pointer, CL_PROGRAM_CONTEXT);
  return clc_program_adopt(context, foreign->pointer, (clc_program **)out);
}

static clc_status adopt_kernel(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  CLC_AUTO clc_program *program = NULL;
  CLC_TRY(clc_adopt_program_of(runtime, foreign->pointer, &program));
  CLC_TRY(CLC_CL(clRetainKernel(foreign->pointer), "cannot retain the kernel"));
  CLC_TRY(clc_kernel_wrap(program, foreign->signature, foreign->pointer, (clc_kernel **)out));
  ((clc_kernel *)*out)->shared = true;
  return CLC_OK;
}

static clc_status adopt_event(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  WITH_CONTEXT(clGetEventInfo, foreign->pointer, CL_EVENT_CONTEXT);
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(clc_event_create(runtime, context, "adopted", &event));
  CLC_TRY(CLC_CL(clRetainEvent(foreign->pointer), "cannot retain the event"));
  event->handle = foreign->pointer;
  clc_event_follow(event);
  /* clcore polls, and a command that its owner has not flushed might never start. */
  cl_command_queue queue;
  CLC_TRY(ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_QUEUE, &queue));
  cl_int status;
  CLC_TRY(ASK(clGetEventInfo, event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS, &status));
  if (queue && status == CL_QUEUED)
    CLC_TRY(CLC_CL(clFlush(queue), "cannot flush the event's queue"));
  *out = clc_retain(event);
  return CLC_OK;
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

static clc_status describe_as(clc_kind kind, cl_mem handle, memory_facts *out) {
  CLC_TRY(describe(handle, out));
  clc_kind actual = clc_image_kind_of(out->type)      ? CLC_IMAGE
                    : out->type == CL_MEM_OBJECT_PIPE ? CLC_PIPE
                                                      : CLC_BUFFER;
  if (actual == kind) return CLC_OK;
  return CLC_FAIL("the pointer is of kind '%s', not '%s'", clc_kind_names[actual],
                  clc_kind_names[kind]);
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

static clc_status adopt_buffer(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  const clc_type *type = foreign->type ? foreign->type : clc_scalar_type(CLC_UCHAR);
  memory_facts facts;
  CLC_TRY(describe_as(CLC_BUFFER, foreign->pointer, &facts));
  if (facts.nbytes % type->size)
    return CLC_FAIL("the buffer's %zu bytes are not a whole number of %s", facts.nbytes,
                    type->name);
  CLC_AUTO clc_storage *storage = NULL;
  CLC_TRY(storage_under(runtime, facts, &storage));
  return clc_buffer_view(storage, type, facts.origin, facts.nbytes / type->size, facts.handle,
                         (clc_buffer **)out);
}

static clc_status adopt_image(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  memory_facts facts;
  CLC_TRY(describe_as(CLC_IMAGE, foreign->pointer, &facts));
  CLC_AUTO clc_storage *storage = NULL;
  CLC_TRY(storage_under(runtime, facts, &storage));
  return clc_image_wrap(storage, facts.handle, facts.type, facts.flags, (clc_image **)out);
}

static clc_status adopt_pipe(clc_runtime *runtime, const clc_foreign *foreign, void **out) {
  memory_facts facts;
  CLC_TRY(describe_as(CLC_PIPE, foreign->pointer, &facts));
  if (!foreign->type) return CLC_FAIL("other code's pipe needs the type of its packets");
  CLC_AUTO clc_storage *storage = NULL;
  CLC_TRY(storage_under(runtime, facts, &storage));
  return clc_pipe_wrap(storage, foreign->type, (clc_pipe **)out);
}

typedef clc_status adopter(clc_runtime *runtime, const clc_foreign *foreign, void **out);

static adopter *const adopters[CLC_KIND_COUNT] = {
    [CLC_PLATFORM] = adopt_platform, [CLC_DEVICE] = adopt_device, [CLC_CONTEXT] = adopt_context,
    [CLC_QUEUE] = adopt_queue,       [CLC_BUFFER] = adopt_buffer, [CLC_IMAGE] = adopt_image,
    [CLC_PIPE] = adopt_pipe,         [CLC_HOST] = adopt_host,     [CLC_SAMPLER] = adopt_sampler,
    [CLC_PROGRAM] = adopt_program,   [CLC_EVENT] = adopt_event,   [CLC_KERNEL] = adopt_kernel,
};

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
  for (clc_kind other = 0; other < CLC_KIND_COUNT; other++)
    if (other != kind && adopters[other] && clc_object_find(runtime, other, pointer))
      return CLC_FAIL("the pointer is of kind '%s', not '%s'", clc_kind_names[other],
                      clc_kind_names[kind]);
  return CLC_OK;
}

clc_status clc_adopt(clc_runtime *runtime, clc_kind kind, const clc_foreign *foreign, void **out) {
  CLC_EACH (clc_object, object, &runtime->objects[kind], link) {
    if (!object->refs || (object->hidden && kind == CLC_BUFFER) || !suits(object, foreign))
      continue;
    *out = clc_retain(object);
    return CLC_OK;
  }
  CLC_TRY(check_kind(runtime, kind, foreign->pointer));
  return adopters[kind](runtime, foreign, out);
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
