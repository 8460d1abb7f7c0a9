#include "core/runtime/storage.h"

void clc_storage_count(clc_storage *storage, bool live) {
  clc_runtime *runtime = storage->object.runtime;
  size_t change = live ? storage->nbytes : 0 - storage->nbytes;
  runtime->device_bytes += change;
  runtime->weight += change;
  if (live) runtime->allocated += storage->nbytes;
}

static bool is_pending(const clc_storage *storage, const clc_use *use) {
  const clc_queue *queue = clc_queue_find(storage->object.runtime, use->queue);
  return queue && clc_queue_pending(queue, use->number);
}

bool clc_storage_in_use(clc_storage *storage) {
  while (storage->use_count && !is_pending(storage, &storage->uses[storage->use_count - 1]))
    storage->use_count--;
  if (storage->barrier_end > storage->use_count) storage->barrier_end = storage->use_count;
  return storage->use_count;
}

static void forget_ended_uses(clc_storage *storage) {
  size_t kept = storage->barrier_end = 0;
  for (size_t i = 0; i < storage->use_count; i++) {
    if (!is_pending(storage, &storage->uses[i])) continue;
    storage->uses[kept++] = storage->uses[i];
    if (storage->uses[i].barrier) storage->barrier_end = kept;
  }
  storage->use_count = kept;
}

clc_status clc_storage_reserve(clc_storage *storage) {
  if (storage->use_count < storage->use_capacity) return CLC_OK;
  forget_ended_uses(storage);
  size_t capacity = 2 * storage->use_count + 2;
  storage->uses = CLC_TRY_ALLOC(realloc(storage->uses, capacity * sizeof *storage->uses));
  storage->use_capacity = capacity;
  return CLC_OK;
}

void clc_storage_supersede(clc_storage *storage) {
  storage->use_count = storage->barrier_end;
}

clc_use *clc_storage_use(clc_storage *storage, const clc_queue *queue, uint64_t number) {
  for (size_t i = storage->use_count; i-- > 0;) {
    clc_use *use = &storage->uses[i];
    if (use->queue == queue->id && (!queue->out_of_order || use->number == number)) return use;
    if (queue->out_of_order) break; /* only a command that names it twice can have one */
  }
  storage->used = true;
  storage->uses[storage->use_count] = (clc_use){.queue = queue->id};
  return &storage->uses[storage->use_count++];
}

void clc_storage_make_barrier(clc_storage *storage, clc_use *use) {
  size_t end = (size_t)(use - storage->uses) + 1;
  use->barrier = use->number;
  if (end > storage->barrier_end) storage->barrier_end = end;
  storage->needs_zero = false;
}
