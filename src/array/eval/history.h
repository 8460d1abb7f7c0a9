/* A graph as the script made it: the nodes that take computing, oldest first. Cutting it after some
 * step leaves an older part, of which the newer part needs only the arrays that cross the cut. */
#pragma once

#include "array/graph/survey.h"

typedef struct {
  clc_array *node;
  unsigned last_use;  /* the step of its newest consumer; past the end for a root */
  unsigned signature; /* what it computes, which is the same in each turn of a loop */
  bool is_stored_anyway, is_used_outside;
} clc_deed;

typedef struct {
  clc_deed *steps;
  size_t count;
  clc_deed few[CLC_FEW_ENTRIES];
} clc_history;

/* CLC_HISTORY(history); declares an empty one that ends with its scope. */
#define CLC_HISTORY(name)                                                                          \
  __attribute__((cleanup(clc_history_free))) clc_history name;                                     \
  (name).steps = NULL
void clc_history_free(clc_history *history);

/* It borrows the nodes of the survey. */
clc_status clc_history_of(const clc_survey *survey, clc_history *out);

/* Sets `is_stored_anyway`. The survey must be the latest. */
clc_status clc_history_find_stored(clc_history *history, const clc_survey *survey);

/* A loop, whose turns have `period` steps each from step `start` on. */
typedef struct {
  size_t start, period;
} clc_rhythm;

/* That of a loop which fills most of the history up to `end`; else the period is 0. */
clc_rhythm clc_history_rhythm(const clc_history *history, size_t end);

/* The best step to cut after, from `first` to `last`: where least has to be stored. */
clc_status clc_history_best_cut(const clc_history *history, size_t first, size_t last,
                                clc_rhythm rhythm, size_t *out);

uint64_t clc_history_hash(const clc_history *history, size_t first, size_t count);
