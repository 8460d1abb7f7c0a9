#include "core/memory/allocate.h"

#include "core/base/newer.h"
#include "core/base/room.h"
#include "core/runtime/discard.h"
#include "core/runtime/host_access.h"
#include "core/runtime/pool.h"
#include "core/runtime/pressure.h"

static void take_over(void *object) {
  clc_storage *storage = object;
  clc_context *context = storage->context;
  clc_storage_count(storage, false);
  clc_pool_put(storage);
  clc_release(context);
}

static void destroy(void *object) {
  clc_storage *storage = object;
  clc_host *shared = storage->shared;
  if (shared && shared->object.refs > 1) (void)clc_host_refresh(shared);
  if (storage->handle) clReleaseMemObject(storage->handle);
  if (storage->svm) CLC_NEWER(clSVMFree)(storage->context->handle, storage->svm);
  storage->context->memory_used -= storage->nbytes;
  clc_room_give_back(storage->room);
  free(storage->uses);
  if (shared) shared->shared_by = NULL;
  clc_release(shared);
}

static const clc_class storage_class = {CLC_STORAGE, sizeof(clc_storage), 0, destroy, take_over};

static clc_status allocate_once(clc_context *context, size_t nbytes, cl_mem_flags flags,
                                clc_allocator *allocate, const void *data, clc_storage **out) {
  /* Drivers allocate on first use, which would be too late to fail well. */
  if (nbytes > context->memory_size - context->memory_used)
    return CLC_CL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                  "cannot allocate %zu bytes on %s, where %zu of %zu are in use", nbytes,
                  context->devices[0]->name, context->memory_used, context->memory_size);
  CLC_AUTO clc_storage *storage = CLC_TRY_ALLOC(clc_new(context->object.runtime, &storage_class));
  storage->context = clc_retain(context);
  storage->serial = ++context->object.runtime->serial;
  storage->nbytes = nbytes;
  storage->flags = flags;
  context->memory_used += nbytes;
  clc_storage_count(storage, true);

  if (context->unified_memory && !(flags & CL_MEM_USE_HOST_PTR)) {
    CLC_TRY(clc_room_take(nbytes));
    storage->room = nbytes;
    if (context->quirks.allocates_late) storage->added_flags = CL_MEM_ALLOC_HOST_PTR & ~flags;
  }
  cl_int code = CL_SUCCESS;
  if (nbytes) storage->handle = allocate(storage, data, &code);
  CLC_TRY_CL(code, "cannot allocate %zu bytes on %s", nbytes, context->devices[0]->name);
  return CLC_GIVE(out, storage);
}

clc_status clc_storage_check_size(const clc_context *context, size_t nbytes) {
  if (nbytes <= context->max_alloc_size) return CLC_OK;
  return CLC_FAIL("%zu bytes are more than the device's max_mem_alloc_size of %zu", nbytes,
                  context->max_alloc_size);
}

clc_status clc_storage_create(clc_context *context, size_t nbytes, cl_mem_flags flags,
                              clc_allocator *allocate, const void *data, clc_storage **out) {
  CLC_TRY(clc_storage_check_size(context, nbytes));
  return CLC_RECLAIMING(context->object.runtime,
                        allocate_once(context, nbytes, flags, allocate, data, out));
}

void clc_memory_init(clc_memory *memory, clc_storage *storage) {
  memory->handle = storage->handle;
  memory->context = storage->context;
  memory->storage = clc_retain(storage);
  memory->id = ++storage->object.runtime->serial;
}

void clc_memory_clear(clc_memory *memory) {
  if (!memory->storage) return;
  if (memory->handle != memory->storage->handle) clc_discard_mem(memory->context, memory->handle);
  clc_release(memory->storage);
}
