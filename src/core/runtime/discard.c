#include "core/runtime/discard.h"

/* A release takes up to half a millisecond on NVIDIA, so in each window of time they get
 * only a share. Both are in seconds. */
static const double window = 0.010;
static const double share = 0.0015;

typedef struct {
  clc_link link;
  void (*release)(void *handle);
  void *handle;
} deferred_release;

static void update_deferring(clc_context *context) {
  bool any = context->deferred_storage.count || context->deferred_releases.count;
  clc_list *list = &context->object.runtime->deferring;
  if (any && !context->is_deferring) clc_list_append(list, &context->deferring_link);
  if (!any && context->is_deferring) clc_list_remove(list, &context->deferring_link);
  context->is_deferring = any;
}

static bool release_would_block(const clc_context *context) {
  if (context->quirks.runs_in_flush) return context->running_jobs;
  return context->quirks.serial_context && (context->active_queues || context->running_jobs);
}

static bool has_time(clc_context *context) {
  if (!context->quirks.serial_context || context->deferred_bytes > CLC_DEFERRED_LIMIT) return true;
  double now = clc_clock();
  if (now - context->release_window > window) {
    context->release_window = now;
    context->release_time = 0;
  }
  return context->release_time < share;
}

static void timed_release(clc_context *context, void (*release)(void *), void *handle) {
  double start = clc_clock();
  release(handle);
  context->release_time += clc_clock() - start;
}

static void discard(clc_context *context, bool later, void (*release)(void *), void *handle) {
  if (!handle) return;
  deferred_release *item = later ? malloc(sizeof *item) : NULL;
  if (!item) {
    release(handle);
    return;
  }
  *item = (deferred_release){.release = release, .handle = handle};
  clc_list_append(&context->deferred_releases, &item->link);
  update_deferring(context);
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

void clc_discard_storage_later(clc_storage *storage) {
  clc_context *context = storage->context;
  storage->kept_in = &context->deferred_storage;
  clc_list_append(storage->kept_in, &storage->link);
  context->deferred_bytes += storage->nbytes;
  context->object.runtime->deferred_bytes += storage->nbytes;
  update_deferring(context);
}

void clc_discard_cancel(clc_storage *storage) {
  clc_context *context = storage->context;
  clc_list_remove(storage->kept_in, &storage->link);
  storage->kept_in = NULL;
  context->deferred_bytes -= storage->nbytes;
  context->object.runtime->deferred_bytes -= storage->nbytes;
  update_deferring(context);
}

static bool can_free(clc_storage *storage) {
  /* NVIDIA allocates on first use, so until then there is nothing to wait for. */
  return !clc_storage_in_use(storage) && !(storage->used && release_would_block(storage->context));
}

static void free_storage(clc_storage *storage) {
  if (storage->kept_in) clc_discard_cancel(storage);
  timed_release(storage->context, clc_destroy, storage);
}

void clc_discard_storage(clc_storage *storage) {
  if (can_free(storage) && (!storage->used || has_time(storage->context)))
    free_storage(storage);
  else
    clc_discard_storage_later(storage);
}

static void run_deferred_releases(clc_context *context, bool all) {
  while (context->deferred_releases.count && (all || has_time(context))) {
    deferred_release *item = CLC_OWNER(context->deferred_releases.first, deferred_release, link);
    clc_list_remove(&context->deferred_releases, &item->link);
    timed_release(context, item->release, item->handle);
    free(item);
  }
  update_deferring(context);
}

void clc_discard_deferred(clc_context *context, bool all) {
  if (release_would_block(context)) return;
  if (!context->active_queues) run_deferred_releases(context, all);
  CLC_EACH (clc_storage, storage, &context->deferred_storage, link) {
    if (!all && !has_time(context)) break;
    if (can_free(storage)) free_storage(storage);
  }
}

void clc_discard_everything(clc_context *context) {
  run_deferred_releases(context, true);
  CLC_EACH (clc_storage, storage, &context->deferred_storage, link)
    free_storage(storage);
}

bool clc_context_draining(const clc_context *context) {
  return context->quirks.serial_context && context->active_queues &&
         !context->object.runtime->foreign.count &&
         (context->deferred_bytes > CLC_DEFERRED_LIMIT ||
          context->deferred_storage.count + context->deferred_releases.count > 4096);
}
