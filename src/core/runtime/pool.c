#include "core/runtime/pool.h"

#include "core/runtime/discard.h"

#include <stdatomic.h>

enum { MOST_WANTED_AGAIN = 28 }; /* times the bytes in use */

static atomic_size_t pooled_in_process;

/* Eight classes to each doubling, so that at most an eighth is wasted. */
static size_t size_class(size_t *nbytes) {
  size_t size = *nbytes < 256 ? 256 : *nbytes;
  unsigned shift = 60 - (unsigned)__builtin_clzll(size - 1);
  size_t steps = ((size - 1) >> shift) + 1; /* 9 to 16 */
  *nbytes = steps << shift;
  return (size_t)shift * 8 + steps - 9;
}

static void count_bytes(clc_context *context, size_t change) {
  context->pooled_bytes += change;
  context->object.runtime->pooled_bytes += change;
  pooled_in_process += change;
}

static clc_storage *take_out(clc_storage *storage) {
  clc_list_remove(storage->kept_in, &storage->link);
  clc_list_remove(&storage->object.runtime->pooled, &storage->age_link);
  storage->kept_in = NULL;
  count_bytes(storage->context, 0 - storage->nbytes);
  return storage;
}

/* The pools keep what a loop over the live arrays is likely to want again, so most of the bound
 * grows with those. Its fixed part is shared by all the Lua states of the process. */
static bool pools_have_room(const clc_runtime *runtime, size_t nbytes) {
  size_t others = pooled_in_process - runtime->pooled_bytes;
  size_t shared = others < CLC_DEFERRED_LIMIT ? CLC_DEFERRED_LIMIT - others : 0;
  return runtime->pooled_bytes + nbytes <= shared + 4 * runtime->device_bytes + runtime->slack +
                                               runtime->working_set + runtime->wanted_again;
}

static bool pool_has_room(const clc_context *context, size_t nbytes) {
  return context->pooled_bytes + nbytes <= context->memory_size / 4 &&
         pools_have_room(context->object.runtime, nbytes);
}

/* Discards the storage that has been pooled longest, in whatever context. */
static bool make_room(clc_context *context, size_t nbytes) {
  if (nbytes > context->memory_size / 4) return false;
  clc_runtime *runtime = context->object.runtime;
  if (runtime->wanted_again / MOST_WANTED_AGAIN > runtime->device_bytes)
    runtime->wanted_again = MOST_WANTED_AGAIN * runtime->device_bytes;
  CLC_EACH (clc_storage, storage, &runtime->pooled, age_link) {
    if (pool_has_room(context, nbytes)) break;
    if (storage->context != context && pools_have_room(runtime, nbytes)) continue;
    storage->context->evicted[storage->kept_in - storage->context->pool]++;
    clc_discard_storage(take_out(storage));
  }
  return pool_has_room(context, nbytes);
}

void clc_pool_put(clc_storage *storage) {
  clc_context *context = storage->context;
  size_t nbytes = storage->nbytes;
  size_t own_class = storage->poolable ? size_class(&nbytes) : 0;
  if (!storage->poolable || !make_room(context, nbytes)) {
    clc_discard_storage(storage);
    return;
  }
  storage->kept_in = &context->pool[own_class];
  clc_list_append(storage->kept_in, &storage->link);
  clc_list_append(&storage->object.runtime->pooled, &storage->age_link);
  count_bytes(context, storage->nbytes);
}

clc_storage *clc_storage_reuse(clc_storage *storage) {
  if (!storage || !storage->kept_in) return clc_retain(storage);
  if (storage->kept_in == &storage->context->deferred_storage)
    clc_discard_cancel(storage);
  else
    take_out(storage);
  clc_retain(storage->context);
  clc_storage_count(storage, true);
  return clc_retain(storage);
}

size_t clc_pool_round(size_t nbytes) {
  size_class(&nbytes);
  return nbytes;
}

clc_storage *clc_pool_take(clc_context *context, size_t nbytes) {
  size_t own_class = size_class(&nbytes);
  if (!context->pool[own_class].last && context->evicted[own_class]) {
    context->evicted[own_class]--;
    context->object.runtime->wanted_again += nbytes;
  }
  return clc_storage_reuse(CLC_OWNER(context->pool[own_class].last, clc_storage, link));
}

void clc_pool_empty(clc_context *context) {
  for (size_t i = 0; i < CLC_SIZE_CLASSES && context->pooled_bytes; i++)
    CLC_EACH (clc_storage, storage, &context->pool[i], link)
      clc_discard_storage_later(take_out(storage));
}
