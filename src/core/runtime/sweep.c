#include "core/runtime/sweep.h"

#include "core/runtime/runtime.h"
#include "core/runtime/storage.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A release takes up to half a millisecond on NVIDIA, so they get a share of the time. */
static const double window = 0.010;
static const double share = 0.0015;

static atomic_size_t pooled_in_process;

typedef struct {
  clc_link link;
  void (*release)(void *handle);
  void *handle;
} discarded;

static void mark_untidy(clc_context *context) {
  bool untidy = context->doomed.count || context->discarded.count;
  clc_list *list = &context->object.runtime->untidy;
  if (untidy && !context->untidy) clc_list_append(list, &context->untidy_link);
  if (!untidy && context->untidy) clc_list_remove(list, &context->untidy_link);
  context->untidy = untidy;
}

static bool release_would_block(const clc_context *context) {
  if (context->quirks.runs_in_flush) return context->running_jobs;
  return context->quirks.serial_context && (context->active_queues || context->running_jobs);
}

static bool has_time(clc_context *context) {
  if (!context->quirks.serial_context || context->doomed_bytes > CLC_DOOMED_LIMIT) return true;
  double now = clc_clock();
  if (now - context->sweep_window > window) {
    context->sweep_window = now;
    context->sweep_spent = 0;
  }
  return context->sweep_spent < share;
}

static void timed_release(clc_context *context, void (*release)(void *), void *handle) {
  double start = clc_clock();
  release(handle);
  context->sweep_spent += clc_clock() - start;
}

static void discard(clc_context *context, bool later, void (*release)(void *), void *handle) {
  if (!handle) return;
  discarded *item = later ? malloc(sizeof *item) : NULL;
  if (!item) {
    release(handle);
    return;
  }
  *item = (discarded){.release = release, .handle = handle};
  clc_list_append(&context->discarded, &item->link);
  mark_untidy(context);
}

void clc_discard(clc_context *context, void (*release)(void *handle), void *handle) {
  discard(context, release_would_block(context), release, handle);
}

void clc_discard_when_idle(clc_context *context, void (*release)(void *handle), void *handle) {
  discard(context, context->active_queues || release_would_block(context), release, handle);
}

static void release_mem(void *handle) {
  clReleaseMemObject(handle);
}

void clc_discard_mem(clc_context *context, cl_mem handle) {
  clc_discard(context, release_mem, handle);
}

/* Eight classes to each doubling, so that at most an eighth is wasted. */
static size_t size_class(size_t *nbytes) {
  size_t size = *nbytes < 256 ? 256 : *nbytes;
  unsigned shift = 60 - (unsigned)__builtin_clzll(size - 1);
  size_t steps = ((size - 1) >> shift) + 1; /* 9 to 16 */
  *nbytes = steps << shift;
  return (size_t)shift * 8 + steps - 9;
}

/* Moves unreferenced storage to the doomed, to a class of the pool, or with NULL to neither. */
static void place(clc_storage *storage, clc_list *list) {
  clc_context *context = storage->context;
  clc_runtime *runtime = context->object.runtime;
  if (storage->lingers_in) {
    bool doomed = storage->lingers_in == &context->doomed;
    *(doomed ? &context->doomed_bytes : &context->pooled_bytes) -= storage->nbytes;
    *(doomed ? &runtime->doomed_bytes : &runtime->pooled_bytes) -= storage->nbytes;
    clc_list_remove(storage->lingers_in, &storage->link);
    if (!doomed) {
      clc_list_remove(&runtime->pooled, &storage->age_link);
      pooled_in_process -= storage->nbytes;
    }
  }
  storage->lingers_in = list;
  if (list) {
    bool doomed = list == &context->doomed;
    *(doomed ? &context->doomed_bytes : &context->pooled_bytes) += storage->nbytes;
    *(doomed ? &runtime->doomed_bytes : &runtime->pooled_bytes) += storage->nbytes;
    clc_list_append(list, &storage->link);
    if (!doomed) {
      clc_list_append(&runtime->pooled, &storage->age_link);
      pooled_in_process += storage->nbytes;
    }
  }
  mark_untidy(context);
}

static bool can_free(clc_storage *storage) {
  /* NVIDIA allocates on first use, so until then there is nothing to wait for. */
  return !clc_storage_in_use(storage) && !(storage->used && release_would_block(storage->context));
}

static void free_storage(clc_storage *storage) {
  place(storage, NULL);
  timed_release(storage->context, clc_destroy, storage);
}

static void let_go(clc_storage *storage) {
  if (can_free(storage) && (!storage->used || has_time(storage->context)))
    free_storage(storage);
  else
    place(storage, &storage->context->doomed);
}

/* The pools keep what loops over the live arrays are likely to want again. All the Lua states of
 * the process share the part of the bound that does not follow from those. */
static bool pools_have_room(const clc_runtime *runtime, size_t nbytes) {
  size_t others = pooled_in_process - runtime->pooled_bytes;
  size_t shared = others < CLC_DOOMED_LIMIT ? CLC_DOOMED_LIMIT - others : 0;
  return runtime->pooled_bytes + nbytes <=
         shared + 4 * runtime->device_bytes + runtime->slack + runtime->working_set;
}

static bool pool_has_room(const clc_context *context, size_t nbytes) {
  return context->pooled_bytes + nbytes <= context->memory_size / 4 &&
         pools_have_room(context->object.runtime, nbytes);
}

/* What has lain longest gives way, in whatever context. */
static bool make_room(clc_context *context, size_t nbytes) {
  if (nbytes > context->memory_size / 4) return false;
  clc_runtime *runtime = context->object.runtime;
  CLC_EACH (clc_storage, storage, &runtime->pooled, age_link) {
    if (pool_has_room(context, nbytes)) break;
    if (storage->context == context || !pools_have_room(runtime, nbytes)) let_go(storage);
  }
  return pool_has_room(context, nbytes);
}

void clc_sweep_take(clc_storage *storage) {
  clc_context *context = storage->context;
  size_t nbytes = storage->nbytes;
  size_t own_class = storage->poolable ? size_class(&nbytes) : 0;
  if (storage->poolable && make_room(context, nbytes))
    place(storage, &context->pool[own_class]);
  else
    let_go(storage);
}

void clc_sweep_revive(clc_storage *storage) {
  place(storage, NULL);
  storage->object.refs = 1;
  clc_retain(storage->context);
  clc_storage_count(storage, true);
}

size_t clc_pool_round(size_t nbytes) {
  size_class(&nbytes);
  return nbytes;
}

clc_storage *clc_pool_take(clc_context *context, size_t nbytes) {
  clc_storage *storage = CLC_OWNER(context->pool[size_class(&nbytes)].last, clc_storage, link);
  if (storage) clc_sweep_revive(storage);
  return storage;
}

void clc_pool_empty(clc_context *context) {
  for (size_t i = 0; i < CLC_SIZE_CLASSES && context->pooled_bytes; i++)
    CLC_EACH (clc_storage, storage, &context->pool[i], link)
      place(storage, &context->doomed);
}

static void release_discarded(clc_context *context, bool all) {
  while (context->discarded.count && (all || has_time(context))) {
    discarded *item = CLC_OWNER(context->discarded.first, discarded, link);
    clc_list_remove(&context->discarded, &item->link);
    timed_release(context, item->release, item->handle);
    free(item);
  }
  mark_untidy(context);
}

void clc_sweep(clc_context *context, bool all) {
  if (release_would_block(context)) return;
  if (!context->active_queues) release_discarded(context, all);
  CLC_EACH (clc_storage, storage, &context->doomed, link) {
    if (!all && !has_time(context)) break;
    if (can_free(storage)) free_storage(storage);
  }
}

void clc_sweep_close(clc_context *context) {
  clc_pool_empty(context);
  release_discarded(context, true);
  CLC_EACH (clc_storage, storage, &context->doomed, link)
    free_storage(storage);
}

bool clc_context_draining(const clc_context *context) {
  return context->quirks.serial_context && context->active_queues &&
         !context->object.runtime->foreign.count &&
         (context->doomed_bytes > CLC_DOOMED_LIMIT ||
          context->doomed.count + context->discarded.count > 4096);
}

bool clc_context_paused(const clc_context *context) {
  if (context->quiet_jobs) return true;
  return context->quirks.serial_context && (context->running_jobs || clc_context_draining(context));
}
