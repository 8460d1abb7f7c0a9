#include "core/runtime/dependency.h"

#include "core/base/vector.h"
#include "core/runtime/runtime.h"
#include "core/runtime/storage.h"

static clc_status depend(clc_dependencies *list, clc_event *event, bool inherits) {
  clc_dependency *item = CLC_APPEND(list->items, list->count);
  if (!item) return CLC_NO_MEMORY;
  *item = (clc_dependency){clc_retain(event), inherits};
  return CLC_OK;
}

static clc_status depend_on_uses(clc_dependencies *list, const clc_order *order,
                                 const clc_storage *storage) {
  size_t end = order->safe ? storage->use_count : storage->gate_end;
  for (size_t i = 0; i < end; i++) {
    const clc_use *use = &storage->uses[i];
    uint64_t place = order->safe ? use->place : use->gate;
    if (!place || (use->queue == order->queue->id && !order->queue->out_of_order)) continue;
    clc_queue *other = clc_queue_find(storage->object.runtime, use->queue);
    if (!other || !clc_queue_pending(other, place)) continue;
    if (place == other->next_place) CLC_TRY(clc_command_fence(other));
    CLC_TRY(depend(list, clc_queue_event_at(other, place), false));
  }
  return CLC_OK;
}

clc_status clc_dependencies_gather(clc_dependencies *list, const clc_order *order,
                                   const clc_command *command) {
  for (size_t i = 0; i < order->after_count; i++)
    if (order->after[i]->state != CLC_COMPLETE) CLC_TRY(depend(list, order->after[i], true));
  if (command->ready && command->ready->state == CLC_PENDING)
    CLC_TRY(depend(list, command->ready, false));
  if (order->queue->barrier) CLC_TRY(depend(list, order->queue->barrier, false));
  for (size_t i = 0; i < command->object_count; i++) {
    clc_storage *storage = clc_storage_of(command->objects[i]);
    if (!storage) continue;
    CLC_TRY(depend_on_uses(list, order, storage));
    CLC_TRY(clc_storage_reserve(storage));
  }
  return CLC_OK;
}

void clc_dependencies_clear(clc_dependencies *list) {
  if (!list->items) return;
  clc_dependencies gone = *list;
  *list = (clc_dependencies){0};
  for (size_t i = 0; i < gone.count; i++)
    clc_release(gone.items[i].event);
  free(gone.items);
}

const clc_event *clc_dependencies_review(clc_dependencies *list, const clc_runtime *runtime) {
  const clc_event *cause =
      list->failures == runtime->failures ? NULL : clc_dependencies_failed(list);
  list->failures = runtime->failures;
  while (!cause && list->count && !clc_dependency_is_open(list->items[0])) {
    clc_event *ended = list->items[0].event;
    list->items[0] = list->items[--list->count];
    clc_release(ended);
  }
  return cause;
}
