/* One kernel's work: the steps that compute an element, and the space that they are run over.
 *
 * Planning folds every view and broadcast into the strides of the arrays that are read. A plan
 * borrows its nodes, and is void once any array has been evaluated or released. */
#pragma once

#include "array/template.h"
#include "core/text.h"

enum { CLC_MAX_STEPS = 160, CLC_MAX_PATTERNS = 32, CLC_MAX_AXES = CLC_MAX_RANK + 2 };
enum { CLC_MAX_ROW_STEPS = 4 };

typedef enum {
  CLC_PLAN_ELEMENTS, /* in the target's order */
  CLC_PLAN_ROWS,     /* likewise, and a reduction of each row may be a step (see rows.cl) */
  CLC_PLAN_ANY_ORDER /* in the order of the inputs' memory */
} clc_plan_kind;

/* The axes of an arranged plan. A work-item takes `lanes` elements along X at once. Z stands for
 * all the axes from there on. */
enum { CLC_X, CLC_Y, CLC_Z };

typedef struct {
  int64_t strides[CLC_MAX_AXES];
  bool in_memory; /* false if only positions are computed by it */
} clc_pattern;

typedef struct {
  clc_array *node;
  clc_layout layout; /* takes the space to the node's row-major positions */
  uint8_t pattern;   /* of a stored array or positions; arrays share equal ones */
  uint8_t inputs[CLC_MAX_INPUTS];
} clc_step;

typedef struct {
  clc_engine *engine;
  clc_array *needs; /* if set, the plan has failed: this must be evaluated first */
  clc_plan_kind kind;
  clc_shape space;
  unsigned step_count, pattern_count, result_count, results[2];
  unsigned row_count, row_steps[CLC_MAX_ROW_STEPS];
  uint64_t mark, fused_in;

  unsigned rank;
  size_t lengths[CLC_MAX_AXES];
  clc_pattern target; /* where results go */
  int64_t target_offset;
  unsigned lanes;
  size_t group_size;
  bool adjacent; /* a work-item's lanes are; else its neighbours' are, which needs no alignment */
  bool long_indices;

  clc_pattern patterns[CLC_MAX_PATTERNS];
  clc_step steps[CLC_MAX_STEPS];
} clc_plan;

/* Plans the elements of one or two arrays of one shape, which go to `target` in an array of
 * `target_count` elements, and merges the axes that allow it; the innermost comes last.
 * `root` is what is
 * being evaluated. Returns false if `plan->needs` is set. */
bool clc_plan_make(clc_plan *plan, const clc_array *root, clc_array *const *results, unsigned count,
                   const clc_layout *target, size_t target_count, clc_plan_kind kind);

/* Moves axis `x` to X and `y` to Y, and the others after them from the innermost. -1 is for the
 * innermost that is left, or for a new axis of length 1. */
void clc_plan_arrange(clc_plan *plan, int x, int y);

/* The longest axis other than `except`, the innermost of equals; -1 if there is none. */
int clc_plan_longest(const clc_plan *plan, int except);

/* Sets `adjacent`, once the plan is arranged. `writes_lanes` is for a target written along X. */
void clc_plan_choose_access(clc_plan *plan, bool writes_lanes);

/* Records that the plan's nodes are being computed without being stored. */
void clc_plan_commit(const clc_plan *plan);

static inline bool clc_step_is_leaf(const clc_step *step) {
  return step->node->form == CLC_STORED || step->node->form == CLC_POSITION;
}
