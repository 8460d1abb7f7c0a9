#include "core/kernel/interop.h"

#include "core/runtime/progress.h"

/* Gives a user event or a held command a handle, for other code to use. To that end, the context's
 * unfinished user events become the driver's. May block, for a build or a full queue. */
static clc_status export_event(clc_event *event) {
  clc_runtime *runtime = event->object.runtime;
  event->shared = true;
  if (event->handle) return CLC_OK;
  if (!event->context) return CLC_FAIL("the event belongs to no context");
  if (event->held) {
    CLC_EACH (clc_event, other, &runtime->objects[CLC_EVENT], object.link)
      if (other->user && other->context == event->context && other->state == CLC_PENDING &&
          !other->handle)
        CLC_TRY(clc_event_give_handle(other));
    clc_progress(runtime);
  }
  if (!event->handle && !event->user) {
    if (runtime->foreign.count && event->held)
      return CLC_FAIL("the command has not reached the driver yet: its queue is full");
    CLC_TRY(clc_progress_block(event));
  }
  return event->handle ? CLC_OK : clc_event_give_handle(event);
}

/* Of the views that have one pointer, clc_adopt then finds this one first. */
static void move_to_front(clc_object *object) {
  clc_list *list = &object->runtime->objects[object->cls->kind];
  if (list->first == &object->link) return;
  clc_list_remove(list, &object->link);
  clc_list_insert(list, &object->link, list->first);
}

clc_status clc_export(void *object, clc_event **ready) {
  clc_kind kind = ((clc_object *)object)->cls->kind;
  clc_storage *storage = clc_storage_of(object);
  if (storage && !clc_object_handle(object))
    return CLC_FAIL("a buffer of no elements has no OpenCL object");
  if (storage) {
    move_to_front(object);
    CLC_TRY(clc_storage_prepare(storage, NULL, ready));
    storage->used = true;
    storage->poolable = false;
  }
  if (kind == CLC_HOST) return clc_host_refresh(object);
  if (kind == CLC_QUEUE) ((clc_queue *)object)->shared = true;
  if (kind == CLC_KERNEL) ((clc_kernel *)object)->shared = true;
  if (kind == CLC_EVENT) CLC_TRY(export_event(object));
  /* Other code may wait for a command of ours, which must then have been flushed. */
  if (kind == CLC_EVENT || kind == CLC_QUEUE) clc_progress(((clc_object *)object)->runtime);
  return CLC_OK;
}
