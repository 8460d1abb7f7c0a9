/* The part of the graph that some arrays need, as a list in which inputs come before their
 * consumers. It holds the nodes, and each node's `place` is its place here until the next survey.
 */
#pragma once

#include "array/graph/array.h"
#include "core/base/text.h"

typedef struct {
  clc_array *node;
  unsigned consumers; /* in the survey */
  bool is_root, is_viewed;
  /* Of a stored array: the offset of its first view. Schedules know the others only relative to
   * that, so that one serves each row of a loop over rows. */
  int64_t origin;
} clc_entry;

enum { CLC_FEW_ENTRIES = 384 };

typedef struct {
  clc_entry *entries;
  unsigned count, capacity;
  uint64_t mark;
  clc_entry few[CLC_FEW_ENTRIES]; /* a large block from malloc would slow all its small ones */
} clc_survey;

/* CLC_SURVEY(survey); declares an empty one that ends with its scope. */
#define CLC_SURVEY(name)                                                                           \
  __attribute__((cleanup(clc_survey_free))) clc_survey name;                                       \
  clc_survey_begin(&(name))

static inline void clc_survey_begin(clc_survey *survey) {
  survey->entries = survey->few;
  survey->capacity = CLC_FEW_ENTRIES;
  survey->count = 0;
  survey->mark = 0;
}

/* Adds a root and what it needs. */
clc_status clc_survey_add(clc_survey *survey, clc_array *root);
void clc_survey_free(clc_survey *survey);

/* Makes `depth` and `reach` exact in the nodes of that age and after, which evaluations have
 * lowered. */
void clc_survey_measure(const clc_survey *survey, uint64_t from_age);

/* Whether something that is not in the survey has been made of the node. */
static inline bool clc_entry_is_used_outside(const clc_entry *entry) {
  return entry->node->consumers > entry->consumers;
}

/* Appends bytes that are equal for two surveys only if one schedule serves both. They leave out the
 * values of constants, the parameters of primitives and the origins. Without `with_uses` they also
 * leave out whether element-wise work has other uses, which only decides what is best to store. */
void clc_survey_key(const clc_survey *survey, bool with_uses, clc_text *key);

/* The same for what a schedule knows of an origin: whether it is 0, and how it is aligned. */
static inline unsigned clc_origin_class(int64_t origin) {
  return origin ? 1 + (unsigned)(origin & 7) : 0;
}
