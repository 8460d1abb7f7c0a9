#include "array/eval/builds.h"

struct clc_builds {
  clc_object object;
  clc_event **events;
  size_t count;
};

static void destroy_builds(void *object) {
  clc_builds *set = object;
  while (set->count)
    clc_release(set->events[--set->count]);
  free((void *)set->events);
}

static const clc_class builds_class = {CLC_INTERNAL, sizeof(clc_builds), 0, destroy_builds, NULL};

static bool is_new(const clc_builds *set, const clc_event *build) {
  for (size_t i = set ? set->count : 0; i-- && build->state != CLC_COMPLETE;)
    if (set->events[i] == build) return false;
  return build->state != CLC_COMPLETE;
}

static clc_status append(clc_builds *set, clc_event *build) {
  clc_event **added = CLC_APPEND(set->events, set->count);
  if (!added) return CLC_NO_MEMORY;
  return CLC_GIVE(added, build);
}

clc_status clc_builds_add(clc_builds **set, clc_event *build) {
  if (!is_new(*set, build)) return CLC_OK;
  if (*set && (*set)->object.refs == 1) return append(*set, build);
  CLC_AUTO clc_builds *own = clc_new(NULL, &builds_class);
  if (!own) return CLC_NO_MEMORY;
  for (size_t i = 0; *set && i < (*set)->count; i++)
    if ((*set)->events[i]->state != CLC_COMPLETE) CLC_TRY(append(own, (*set)->events[i]));
  CLC_TRY(append(own, build));
  clc_release(*set);
  return CLC_GIVE(set, own);
}

clc_status clc_builds_join(clc_builds **set, clc_builds *other) {
  if (!*set) *set = clc_retain(other);
  for (size_t i = 0; other && other != *set && i < other->count; i++)
    CLC_TRY(clc_builds_add(set, other->events[i]));
  return CLC_OK;
}

clc_event *clc_array_open_build(clc_array *stored) {
  clc_event *open = NULL;
  for (size_t i = 0; stored->builds && i < stored->builds->count; i++) {
    clc_event *build = stored->builds->events[i];
    if (build->state == CLC_FAILED) return build;
    if (build->state == CLC_PENDING) open = build;
  }
  if (open) return open;
  clc_release(stored->builds);
  stored->builds = NULL;
  return NULL;
}
