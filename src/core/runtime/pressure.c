#include "core/runtime/pressure.h"

#include "core/runtime/command.h"
#include "core/runtime/discard.h"
#include "core/runtime/pool.h"

enum { MOST_HELD_GARBAGE = 16 << 20 }; /* bytes */

/* The pending event nearest to the `nth` in flight, counting from the oldest. */
static clc_event *pending_near(const clc_queue *queue, size_t nth) {
  clc_event *found = NULL;
  CLC_EACH (clc_event, event, &queue->in_flight, link) {
    if (event->state == CLC_PENDING) found = event;
    if (nth)
      nth--;
    else if (found)
      break;
  }
  return found;
}

/* The event of some pending command, borrowed, or NULL if none is sure to end by itself. */
static clc_event *any_pending(clc_runtime *runtime) {
  if (runtime->foreign.count) return NULL;
  CLC_EACH (clc_queue, queue, &runtime->busy, link) {
    clc_event *event = pending_near(queue, SIZE_MAX);
    if (event) return event;
  }
  CLC_EACH (clc_queue, queue, &runtime->busy, link) {
    clc_event *event = CLC_OWNER(queue->held.first, clc_event, link);
    if (event && event->state == CLC_PENDING && !runtime->user_events) return event;
  }
  return NULL;
}

/* The bytes of the buffers that nothing but the queue's held commands refers to. They are found by
 * taking those references away for a moment. */
static size_t bytes_only_held(const clc_queue *queue) {
  size_t nbytes = 0;
  for (int change = -1; change <= 1; change += 2)
    CLC_EACH (clc_event, event, &queue->held, link)
      for (size_t i = 0; i < event->held->object_count; i++) {
        clc_object *object = event->held->objects[i];
        const clc_storage *storage = object ? clc_storage_of(object) : NULL;
        if (storage && !(object->refs += (size_t)change)) nbytes += storage->nbytes;
      }
  return nbytes;
}

static bool is_full(const clc_queue *queue, size_t allocated) {
  /* A loop that goes on while its launches wait for a build must not leave a buffer behind each. */
  if (allocated && !queue->object.runtime->user_events &&
      bytes_only_held(queue) > allocated + MOST_HELD_GARBAGE)
    return true;
  /* Leaves room for a call that issues a few commands, so that one producer is never held. */
  return queue->load + (queue->held.count + 8) * CLC_EVENT_LOAD > clc_queue_capacity(queue);
}

static clc_event *queue_backlog(clc_runtime *runtime, const clc_queue *queue) {
  clc_event *last_held = CLC_OWNER(queue->held.last, clc_event, link);
  if (last_held && last_held->state == CLC_PENDING && !runtime->user_events) return last_held;
  return pending_near(queue, queue->in_flight.count / 4);
}

/* The commands that a draining context holds keep their buffers alive, so they must not pile up. */
static bool any_draining(const clc_runtime *runtime) {
  CLC_EACH (clc_context, context, &runtime->deferring, deferring_link)
    if (clc_context_draining(context)) return true;
  return false;
}

static clc_event *memory_backlog(clc_runtime *runtime) {
  if (any_draining(runtime)) return any_pending(runtime);
  CLC_EACH (clc_context, context, &runtime->deferring, deferring_link)
    CLC_EACH (clc_storage, storage, &context->deferred_storage, link) {
      if (!clc_storage_in_use(storage)) continue;
      const clc_use *use = &storage->uses[storage->use_count - 1];
      clc_event *event = clc_queue_event_at(clc_queue_find(runtime, use->queue), use->number);
      if (event && event->handle && event->state == CLC_PENDING) return event;
    }
  return any_pending(runtime);
}

static bool has_too_much(const clc_runtime *runtime, size_t allocated) {
  return allocated &&
         (runtime->deferred_bytes > CLC_DEFERRED_LIMIT + 2 * allocated || any_draining(runtime));
}

clc_event *clc_pressure_backlog(clc_runtime *runtime, clc_queue *queue, size_t allocated) {
  /* Commands that are all held behind user events give nothing to wait for. */
  bool backed_up = queue && is_full(queue, allocated) && (queue->active || !runtime->user_events);
  if (!backed_up && !has_too_much(runtime, allocated)) return NULL;
  clc_progress(runtime);
  /* What is in flight may wait for an event that only the caller can end. */
  if (runtime->foreign.count) return NULL;
  if (has_too_much(runtime, allocated)) return memory_backlog(runtime);
  return queue && is_full(queue, allocated) ? queue_backlog(runtime, queue) : NULL;
}

void clc_pressure_free_unused(clc_runtime *runtime) {
  /* Freeing what one context keeps can destroy another, so the next is retained too. */
  clc_context *context =
      clc_retain(CLC_OWNER(runtime->objects[CLC_CONTEXT].first, clc_object, link));
  while (context) {
    clc_pool_empty(context);
    clc_discard_deferred(context, true);
    clc_context *next = clc_retain(CLC_OWNER(context->object.link.next, clc_object, link));
    clc_release(context);
    context = next;
  }
}

bool clc_pressure_reclaim(clc_runtime *runtime, clc_status status, int *stage) {
  bool no_memory = status == CLC_NO_MEMORY || status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                   status == CL_OUT_OF_HOST_MEMORY;
  if (!no_memory || runtime->in_progress || *stage == 2) return false;
  if (++*stage == 1) {
    if (runtime->collect) runtime->collect(runtime->hook_data);
    clc_progress(runtime);
  }
  clc_pressure_free_unused(runtime);
  if (*stage == 1) return true;

  while (runtime->deferred_bytes) {
    CLC_AUTO clc_event *event = clc_retain(any_pending(runtime));
    if (!event || clc_progress_block(event)) break;
    clc_pressure_free_unused(runtime);
  }
  return true;
}
