#include "array/eval/builds.h"

/* Its events are in the order of their addresses, so that two sets are joined in one pass. */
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

static clc_event *first_failed(const clc_builds *set) {
  clc_event *first = NULL;
  for (clc_event **event = set->events; event < set->events + set->count; event++)
    if ((*event)->state == CLC_FAILED && (!first || (*event)->number < first->number))
      first = *event;
  return first;
}

static clc_status merge(clc_builds **set, clc_event *const *others, size_t count) {
  size_t own_count = *set ? (*set)->count : 0;
  CLC_AUTO clc_builds *all = CLC_TRY_ALLOC(clc_new(NULL, &builds_class));
  all->events = (clc_event **)CLC_TRY_ALLOC(calloc(own_count + count + 1, sizeof(clc_event *)));
  /* One failure is enough, however long the loop that goes on from it. */
  const clc_event *first_fault = *set ? first_failed(*set) : NULL;
  for (size_t i = 0, k = 0; i < own_count || k < count;) {
    bool is_own =
        k == count || (i < own_count && (uintptr_t)(*set)->events[i] < (uintptr_t)others[k]);
    clc_event *next = is_own ? (*set)->events[i++] : others[k++];
    if (next->state == CLC_FAILED && first_fault && next != first_fault) continue;
    if (next->state != CLC_COMPLETE && (!all->count || all->events[all->count - 1] != next))
      all->events[all->count++] = clc_retain(next);
  }
  clc_release(*set);
  *set = clc_retain(all);
  return CLC_OK;
}

clc_status clc_builds_add(clc_builds **set, clc_event *build) {
  if (build->state == CLC_COMPLETE) return CLC_OK;
  for (size_t i = 0; *set && i < (*set)->count; i++)
    if ((*set)->events[i] == build) return CLC_OK;
  return merge(set, &build, 1);
}

clc_status clc_builds_join(clc_builds **set, clc_builds *other) {
  if (!*set) *set = clc_retain(other);
  return !other || other == *set ? CLC_OK : merge(set, other->events, other->count);
}

clc_event *clc_array_open_build(clc_array *stored) {
  if (!stored->builds) return NULL;
  clc_event *failed = first_failed(stored->builds), *open = NULL;
  for (size_t i = 0; i < stored->builds->count; i++) {
    clc_event *build = stored->builds->events[i];
    if (build->state == CLC_PENDING && (!open || build->number > open->number)) open = build;
  }
  if (failed || open) return failed ? failed : open;
  clc_release(stored->builds);
  stored->builds = NULL;
  return NULL;
}

size_t clc_builds_checks(const clc_builds *set, clc_event **out) {
  size_t count = 0;
  for (size_t i = 0; set && i < set->count; i++) {
    if (!set->events[i]->checks || set->events[i]->state == CLC_COMPLETE) continue;
    if (out) out[count] = set->events[i];
    count++;
  }
  return count;
}
