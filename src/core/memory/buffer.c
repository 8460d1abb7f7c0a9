#include "core/memory/buffer.h"

#include "core/base/newer.h"
#include "core/base/room.h"
#include "core/memory/sub_buffer.h"
#include "core/runtime/pool.h"

enum { SLACK = 128 }; /* 16 doubles */

static void destroy(void *object) {
  clc_buffer *buffer = object;
  if (buffer->part) {
    if (buffer->memory.handle == buffer->part->handle) buffer->memory.handle = NULL;
    clc_sub_buffer_drop(buffer->part);
  }
  clc_memory_clear(&buffer->memory);
  clc_release(buffer->type);
}

static const clc_class buffer_class = {CLC_BUFFER, sizeof(clc_buffer), 1024, destroy,
                                       NULL,       CLC_SPARE_BUFFERS};

/* A view whose handle is that of the whole storage. */
static clc_status new_buffer(clc_storage *storage, const clc_type *type, size_t origin,
                             size_t count, clc_buffer **out) {
  clc_buffer *buffer = CLC_TRY_ALLOC(clc_new(storage->object.runtime, &buffer_class));
  clc_memory_init(&buffer->memory, storage);
  buffer->type = clc_retain(type);
  buffer->count = count;
  buffer->nbytes = count * type->size;
  buffer->origin = origin;
  *out = buffer;
  return CLC_OK;
}

clc_status clc_buffer_view(clc_storage *storage, const clc_type *type, size_t origin, size_t count,
                           cl_mem adopted, clc_buffer **out) {
  CLC_AUTO clc_buffer *buffer = NULL;
  CLC_TRY(new_buffer(storage, type, origin, count, &buffer));
  if (!count) {
    buffer->memory.handle = NULL;
  } else if (adopted ? adopted != storage->handle : buffer->nbytes != storage->nbytes) {
    CLC_TRY(clc_sub_buffer_get(storage, origin, buffer->nbytes, adopted, &buffer->part));
    buffer->memory.handle = buffer->part->handle;
  }
  if (adopted && adopted != buffer->memory.handle) {
    CLC_TRY_CL(clRetainMemObject(adopted), "cannot retain the buffer");
    buffer->memory.handle = adopted;
  }
  return CLC_GIVE(out, buffer);
}

static cl_mem allocate_buffer(clc_storage *storage, const void *data, cl_int *code) {
  return clCreateBuffer(storage->context->handle, storage->flags | storage->added_flags,
                        storage->nbytes, (void *)data, code);
}

/* A buffer over shared virtual memory uses it as its storage, so every command works on both. */
static cl_mem allocate_svm(clc_storage *storage, const void *unused, cl_int *code) {
  (void)unused;
  *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (storage->context->unified_memory) {
    if (clc_room_take(storage->nbytes)) return NULL;
    storage->room = storage->nbytes;
  }
  storage->svm =
      CLC_NEWER(clSVMAlloc)(storage->context->handle, CL_MEM_READ_WRITE, storage->nbytes, 0);
  return storage->svm ? allocate_buffer(storage, storage->svm, code) : NULL;
}

static clc_status check_svm(const clc_context *context) {
  for (size_t i = 0; i < context->device_count; i++) {
    const clc_device *device = context->devices[i];
    cl_device_svm_capabilities has = 0;
    if (device->version >= 200) CLC_DEVICE_QUERY(device, CL_DEVICE_SVM_CAPABILITIES, has);
    if (!has) return CLC_FAIL("%s has no shared virtual memory (SVM)", device->name);
  }
  return CLC_OK;
}

static clc_status share(clc_context *context, clc_host *host, cl_mem_flags access,
                        clc_storage **out) {
  cl_mem_flags flags = access | CL_MEM_USE_HOST_PTR;
  if (host->mapped) return CLC_FAIL("a mapping cannot be shared");
  /* OpenCL leaves two buffers over the same memory undefined, so they get one storage. */
  clc_storage *storage = host->shared_by;
  if (storage) {
    if (storage->context != context || storage->flags != flags)
      return CLC_FAIL("the host array is already shared, in another context or with other access");
    *out = clc_storage_reuse(storage);
    return CLC_OK;
  }
  clc_queue *for_refreshing = NULL;
  CLC_TRY(clc_context_setup_queue(context, &for_refreshing));
  CLC_TRY(clc_storage_create(context, host->nbytes, flags, allocate_buffer, host->data, out));
  if (!host->nbytes) return CLC_OK;
  (*out)->shared = clc_retain(host);
  host->shared_by = *out;
  host->host_newer = true;
  host->device_newer = false;
  clc_host_test_sharing(host);
  return CLC_OK;
}

clc_status clc_buffer_create(clc_context *context, const clc_type *type, size_t count,
                             const clc_buffer_options *options, clc_buffer **out) {
  size_t nbytes = 0;
  CLC_TRY(clc_type_bytes(type, count, &nbytes));
  clc_host *initial = options->initial;
  cl_mem_flags flags = options->access | (options->pinned ? CL_MEM_ALLOC_HOST_PTR : 0);

  CLC_AUTO clc_storage *storage = NULL;
  if (options->svm) {
    CLC_TRY(CLC_NEEDS(clSVMAlloc, "shared virtual memory (SVM)"));
    CLC_TRY(check_svm(context));
    CLC_TRY(clc_storage_create(context, nbytes, options->access | CL_MEM_USE_HOST_PTR, allocate_svm,
                               NULL, &storage));
  } else if (options->share && initial) {
    CLC_TRY(share(context, initial, options->access, &storage));
  } else {
    CLC_TRY(clc_storage_create(context, nbytes, flags | (initial ? CL_MEM_COPY_HOST_PTR : 0),
                               allocate_buffer, initial ? initial->data : NULL, &storage));
  }
  storage->needs_zero = nbytes && !initial && !options->uninitialized;
  return clc_buffer_view(storage, type, 0, count, NULL, out);
}

static cl_mem allocate_with_slack(clc_storage *storage, const void *unused, cl_int *code) {
  (void)unused;
  size_t slack = clc_buffer_has_slack(storage->context, storage->nbytes) ? SLACK : 0;
  return clCreateBuffer(storage->context->handle, storage->added_flags, storage->nbytes + slack,
                        NULL, code);
}

bool clc_buffer_has_slack(const clc_context *context, size_t nbytes) {
  return context->devices[0]->type & CL_DEVICE_TYPE_CPU &&
         clc_pool_round(nbytes) + SLACK <= context->max_alloc_size;
}

clc_status clc_buffer_pooled(clc_context *context, const clc_type *type, size_t count,
                             clc_buffer **out) {
  size_t nbytes = 0;
  CLC_TRY(clc_type_bytes(type, count, &nbytes));
  CLC_TRY(clc_storage_check_size(context, nbytes));
  size_t rounded = clc_pool_round(nbytes);
  CLC_AUTO clc_storage *storage = clc_pool_take(context, rounded);
  if (!storage) {
    bool poolable = rounded <= context->max_alloc_size;
    CLC_TRY(clc_storage_create(context, poolable ? rounded : nbytes, 0, allocate_with_slack, NULL,
                               &storage));
    storage->poolable = poolable;
  }
  CLC_TRY(new_buffer(storage, type, 0, count, out));
  (*out)->memory.object.hidden = true;
  return CLC_OK;
}

clc_status clc_buffer_uncounted(clc_context *context, const clc_type *type, size_t count,
                                clc_buffer **out) {
  CLC_AUTO clc_storage *storage = NULL;
  cl_int code = CL_SUCCESS;
  CLC_TRY(clc_storage_create(context, 0, 0, allocate_buffer, NULL, &storage));
  storage->handle = clCreateBuffer(context->handle, 0, count * type->size + SLACK, NULL, &code);
  CLC_TRY_CL(code, "cannot allocate on %s", context->devices[0]->name);
  CLC_TRY(new_buffer(storage, type, 0, count, out));
  (*out)->memory.object.hidden = true;
  return CLC_OK;
}

size_t clc_buffer_alignment(const clc_buffer *buffer) {
  size_t elements = buffer->memory.context->alignment; /* a power of two */
  for (size_t size = buffer->type->size; elements > 1 && size % 2 == 0; size /= 2)
    elements /= 2;
  return elements;
}

clc_status clc_check_span(size_t offset, size_t count, size_t total, const char *what) {
  if (offset > total)
    return CLC_FAIL("offset %zu is past the end of the %s, which has %zu elements", offset, what,
                    total);
  if (count > total - offset)
    return CLC_FAIL("%zu elements from offset %zu reach past the end of the %s, which has %zu",
                    count, offset, what, total);
  return CLC_OK;
}

clc_status clc_buffer_region(clc_buffer *buffer, size_t offset, size_t count, clc_buffer **out) {
  CLC_TRY(clc_check_span(offset, count, buffer->count, "buffer"));
  if (offset % clc_buffer_alignment(buffer))
    return CLC_FAIL("offset %zu is not a multiple of the buffer's alignment of %zu elements",
                    offset, clc_buffer_alignment(buffer));
  return clc_buffer_view(buffer->memory.storage, buffer->type,
                         buffer->origin + offset * buffer->type->size, count, NULL, out);
}

clc_status clc_buffer_as(clc_buffer *buffer, const clc_type *type, clc_buffer **out) {
  if (buffer->nbytes % type->size)
    return CLC_FAIL("%zu bytes are not a whole number of %s, which has %zu", buffer->nbytes,
                    type->name, type->size);
  return clc_buffer_view(buffer->memory.storage, type, buffer->origin, buffer->nbytes / type->size,
                         NULL, out);
}
