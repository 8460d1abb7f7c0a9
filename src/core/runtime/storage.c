#include "core/runtime/storage.h"

#include "core/base/room.h"
#include "core/runtime/host.h"
#include "core/runtime/newer.h"
#include "core/runtime/runtime.h"
#include "core/runtime/sweep.h"

#include <stdlib.h>

void clc_storage_count(clc_storage *storage, bool live) {
  clc_runtime *runtime = storage->object.runtime;
  size_t change = live ? storage->nbytes : 0 - storage->nbytes;
  runtime->device_bytes += change;
  runtime->weight += change;
  if (live) runtime->allocated += storage->nbytes;
}

static bool linger(void *object) {
  clc_storage *storage = object;
  clc_context *context = storage->context;
  clc_storage_count(storage, false);
  clc_sweep_take(storage);
  clc_release(context);
  return true;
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
  if (shared) shared->sharer = NULL;
  clc_release(shared);
}

const clc_class clc_storage_class = {CLC_INTERNAL, sizeof(clc_storage), 0, destroy, linger};

static clc_status allocate_once(clc_context *context, size_t nbytes, cl_mem_flags flags,
                                clc_allocator *allocate, const void *data, clc_storage **out) {
  /* Drivers allocate on first use, which would be too late to fail well. */
  if (nbytes > context->memory_size - context->memory_used)
    return CLC_CL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                  "cannot allocate %zu bytes on %s, where %zu of %zu are in use", nbytes,
                  context->devices[0]->name, context->memory_used, context->memory_size);
  CLC_AUTO clc_storage *storage = clc_new(context->object.runtime, &clc_storage_class);
  if (!storage) return CLC_NO_MEMORY;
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
  CLC_TRY(CLC_CL(code, "cannot allocate %zu bytes on %s", nbytes, context->devices[0]->name));
  *out = clc_retain(storage);
  return CLC_OK;
}

clc_status clc_storage_check_size(const clc_context *context, size_t nbytes) {
  if (nbytes <= context->max_alloc_size) return CLC_OK;
  return CLC_FAIL("%zu bytes are more than the device's max_mem_alloc_size of %zu", nbytes,
                  context->max_alloc_size);
}

clc_status clc_storage_create(clc_context *context, size_t nbytes, cl_mem_flags flags,
                              clc_allocator *allocate, const void *data, clc_storage **out) {
  CLC_TRY(clc_storage_check_size(context, nbytes));
  clc_status status = allocate_once(context, nbytes, flags, allocate, data, out);
  for (int stage = 0; status && clc_runtime_reclaim(context->object.runtime, status, &stage);)
    status = allocate_once(context, nbytes, flags, allocate, data, out);
  return status;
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

static bool is_pending(const clc_storage *storage, const clc_use *use) {
  const clc_queue *queue = clc_queue_find(storage->object.runtime, use->queue);
  return queue && clc_queue_pending(queue, use->place);
}

bool clc_storage_in_use(clc_storage *storage) {
  while (storage->use_count && !is_pending(storage, &storage->uses[storage->use_count - 1]))
    storage->use_count--;
  if (storage->gate_end > storage->use_count) storage->gate_end = storage->use_count;
  return storage->use_count;
}

static void forget_ended_uses(clc_storage *storage) {
  size_t kept = storage->gate_end = 0;
  for (size_t i = 0; i < storage->use_count; i++) {
    if (!is_pending(storage, &storage->uses[i])) continue;
    storage->uses[kept++] = storage->uses[i];
    if (storage->uses[i].gate) storage->gate_end = kept;
  }
  storage->use_count = kept;
}

clc_status clc_storage_reserve(clc_storage *storage) {
  if (storage->use_count < storage->use_capacity) return CLC_OK;
  forget_ended_uses(storage);
  size_t capacity = 2 * storage->use_count + 2;
  clc_use *uses = realloc(storage->uses, capacity * sizeof *uses);
  if (!uses) return CLC_FAIL_MEMORY();
  storage->uses = uses;
  storage->use_capacity = capacity;
  return CLC_OK;
}

void clc_storage_supersede(clc_storage *storage) {
  storage->use_count = storage->gate_end;
}

void clc_storage_record(clc_storage *storage, const clc_queue *queue, uint64_t place, bool gate) {
  clc_use *use = NULL;
  for (size_t i = storage->use_count; i-- > 0 && !use;) {
    clc_use *other = &storage->uses[i];
    if (other->queue == queue->id && (!queue->out_of_order || other->place == place)) use = other;
    if (queue->out_of_order) break; /* only a command that names it twice can have one */
  }
  if (!use) {
    use = &storage->uses[storage->use_count++];
    *use = (clc_use){.queue = queue->id};
  }
  use->place = place;
  if (gate) use->gate = place;
  size_t end = (size_t)(use - storage->uses) + 1;
  if (gate && end > storage->gate_end) storage->gate_end = end;
  storage->used = true;
  storage->needs_zero = false;
  if (storage->shared) storage->shared->device_newer = true;
}

/* Fills with as few patterns as the size needs, and writes what is left over. */
static clc_status enqueue_zeros(const clc_command *command, const clc_slot *slot) {
  static const char zeros[CLC_LARGEST_PATTERN];
  const clc_storage *storage = command->objects[0];
  size_t pattern = 16;
  while (storage->nbytes % pattern)
    pattern /= 2;
  while (storage->nbytes / pattern > CLC_MOST_PATTERNS && pattern < sizeof zeros)
    pattern *= 2;
  size_t rest = storage->nbytes % pattern;
  size_t bulk = storage->nbytes - rest;

  cl_event filled = NULL;
  cl_int code = clEnqueueFillBuffer(slot->queue, storage->handle, zeros, pattern, 0, bulk,
                                    slot->count, slot->list, rest ? &filled : slot->event);
  if (!code && rest) {
    code = clEnqueueWriteBuffer(slot->queue, storage->handle, CL_FALSE, bulk, rest, zeros, 1,
                                &filled, slot->event);
    clReleaseEvent(filled);
  }
  return CLC_CL(code, "cannot zero-fill the buffer");
}

static clc_status enqueue_shared(const clc_command *command, const clc_slot *slot) {
  const clc_storage *storage = command->objects[0];
  return CLC_CL(clEnqueueWriteBuffer(slot->queue, storage->handle, CL_FALSE, 0, storage->nbytes,
                                     storage->shared->data, CLC_WAITS(slot)),
                "cannot update the shared buffer");
}

static clc_status prepare(clc_storage *storage, clc_queue *queue, clc_event **event) {
  clc_host *shared = storage->shared;
  bool stale = shared && shared->host_newer && !storage->in_place;
  if (!storage->needs_zero && !stale) return CLC_OK;
  /* Every queue will wait for this, so it must not get stuck behind a user event. */
  if (!queue || clc_queue_may_stall(queue))
    CLC_TRY(clc_context_setup_queue(storage->context, &queue));
  void *objects[] = {storage};
  CLC_TRY(clc_command_issue(&(clc_order){.queue = queue, .event = event},
                            &(clc_command){.name = stale ? "write" : "zero",
                                           .enqueue = stale ? enqueue_shared : enqueue_zeros,
                                           .objects = objects,
                                           .object_count = 1,
                                           .nbytes = storage->nbytes,
                                           .overwrites = storage,
                                           .may_be_mapped = true,
                                           .gate = true}));
  if (shared) shared->host_newer = false;
  return CLC_OK;
}

clc_status clc_storage_prepare(clc_storage *storage, clc_queue *queue) {
  return prepare(storage, queue, NULL);
}

clc_status clc_storage_export(clc_storage *storage, clc_event **ready) {
  CLC_TRY(prepare(storage, NULL, ready));
  storage->used = true;
  storage->poolable = false;
  return CLC_OK;
}
