/* The events that a command has to wait for. The list retains them. */
#pragma once

#include "core/runtime/event.h"

/* Whether the command still has to wait for this one. */
static inline bool clc_dependency_is_open(clc_dependency dependency) {
  const clc_event *event = dependency.event;
  return dependency.inherits || !event->queue ? event->state == CLC_PENDING : event->listed;
}

/* One that the driver does not know yet, so that the command has to be held; or NULL. */
static inline clc_event *clc_dependencies_blocker(const clc_dependencies *list) {
  for (size_t i = 0; i < list->count; i++)
    if (clc_dependency_is_open(list->items[i]) && !list->items[i].event->handle)
      return list->items[i].event;
  return NULL;
}

/* An event whose failure the command inherits, or NULL. */
static inline const clc_event *clc_dependencies_failed(const clc_dependencies *list) {
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i].inherits && list->items[i].event->state == CLC_FAILED)
      return list->items[i].event;
  return NULL;
}

static inline void clc_dependencies_clear(clc_dependencies *list) {
  if (!list->items) return;
  clc_dependencies gone = *list;
  *list = (clc_dependencies){0};
  for (size_t i = 0; i < gone.count; i++)
    clc_release(gone.items[i].event);
  free(gone.items);
}

/* As clc_dependencies_failed, for a held command that is looked at on every poll: it forgets those
 * at the front that have ended, so that a long list does not cost its length each time. */
static inline const clc_event *clc_dependencies_review(clc_dependencies *list,
                                                       const clc_runtime *runtime) {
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
