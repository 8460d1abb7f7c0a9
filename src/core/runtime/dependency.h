/* The events that a command has to wait for. The list holds them. */
#pragma once

#include "core/runtime/command.h"

/* Adds those of `after`, and those of the commands on the same storage that it must follow. Also
 * makes room to record the command's own use of that storage. */
clc_status clc_dependencies_gather(clc_dependencies *list, const clc_order *order,
                                   const clc_command *command);
void clc_dependencies_clear(clc_dependencies *list);

/* As clc_dependencies_failed, for a held command that is looked at on every poll: it forgets those
 * at the front that have ended, so that a long list does not cost its length each time. */
const clc_event *clc_dependencies_review(clc_dependencies *list, const clc_runtime *runtime);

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
