/* One kernel's work: a space of up to 8 axes, and the steps that are taken at each of its points.
 *
 * Some axes may be reduced. A fold combines a value along all of those, and later steps may use its
 * result, at the same point of the other axes. A plan borrows the nodes of a survey, and calls each
 * stored array by its place there, its slot. It is made by lower.c, laid out over a device by
 * arrange.c, and written as OpenCL C by emit.c. */
#pragma once

#include "array/codegen/position.h"
#include "array/graph/ops.h"
#include "array/graph/survey.h"

enum { CLC_MAX_STEPS = 448, CLC_MAX_VISITS = 2 * CLC_MAX_STEPS, CLC_MAX_FOLDS = 12 };

/* What is to become of a node of the survey. The scheduler decides. */
typedef struct {
  bool stored;   /* by a kernel of its own, or as one more result of another's */
  bool done;     /* and is in its slot by now */
  bool unrolled; /* a short reduction, which is spelt out wherever it is used */
  int visit;     /* lower.c's: the latest in this plan, or -1 */
} clc_fate;

typedef enum {
  CLC_STEP_UNUSED,
  /* Variables, which run from 0 to one less than `length` */
  CLC_STEP_AXIS,
  CLC_STEP_WRAP,   /* `position`, less `length` if it is that much */
  CLC_STEP_CLAMP,  /* `position` where that is in range; elsewhere nobody cares */
  CLC_STEP_LOOKUP, /* the value of inputs[0] */
  /* Values */
  CLC_STEP_LOAD,     /* from `slot` at `position` */
  CLC_STEP_NUMBER,   /* that of the node in `slot` */
  CLC_STEP_POSITION, /* `position` itself */
  CLC_STEP_INSIDE,   /* whether `position` is from 0 to one less than `length` */
  CLC_STEP_APPLY,    /* `op` of the inputs */
  CLC_STEP_FOLD,     /* reduction `op` of inputs[0], from inputs[1]; inputs[2] are the indices */
  CLC_STEP_RESULT,   /* the element that a primitive hands over */
  /* inputs[0] goes to `slot` at `position` */
  CLC_STEP_STORE
} clc_step_kind;

typedef struct {
  clc_step_kind kind;
  clc_dtype type;
  int op;
  const struct clc_snippet *snippet;
  unsigned slot;
  bool from_origin; /* the slot's origin is added to `position`; see survey.h */
  clc_position position;
  size_t length;
  unsigned input_count;
  uint16_t inputs[CLC_MAX_OPERANDS];

  unsigned axes;   /* a bit for each that it depends on */
  unsigned pass;   /* over the reduced axes, in which it can first be had */
  bool per_result; /* a store that is not made at each point of the reduced axes */
  bool wide;       /* all its lanes are read or written at once */
} clc_step;

/* How the space is shared out. A work-item takes `lanes` elements along X at once. Y stands for the
 * reduced axes other than X, and Z for the rest. A group takes one tile. */
enum { CLC_X, CLC_Y, CLC_Z };

typedef struct {
  unsigned axes[3][CLC_MAX_RANK], axis_count[3]; /* the innermost first */
  size_t length[3], extent[3];                   /* of the space, and of a tile */
  unsigned shift[2];     /* a group has 2^shift work-items along X and along Y */
  unsigned lanes, block; /* a fold sums `block` terms by themselves, and then those sums */
  unsigned held_rounds;  /* in which a work-item takes its whole share of a row; 0 for a loop */
  size_t group_size;
  bool adjacent; /* a work-item's lanes are; else its neighbours' are, which needs no alignment */
  bool along;    /* X is reduced */
  bool seams;    /* a vector ends where a roll or a join jumps; see lanes.cl */
  bool looks_ahead; /* a CPU prefetches along X; with many rows at once, that crowds the cache */
} clc_tiling;

typedef struct {
  clc_engine *engine;
  const clc_entry *entries;
  clc_fate *fates;

  /* Steps 0 to 7 are the axes, outermost first; those that the space lacks are unused. */
  unsigned rank, reduced; /* the latter has a bit for each */
  size_t dims[CLC_MAX_RANK];
  int spelt_axis;  /* a short one that each work-item takes whole, and so no variable; or -1 */
  bool keeps_last; /* the last axis is X, as it is */
  unsigned step_count, visit_count;
  int64_t spelt_at; /* lower.c's: the coordinate along `spelt_axis` */
  int needs;        /* after a failure: a node that has to be stored first; -1 if it is too large */
  clc_tiling tiling;

  clc_step steps[CLC_MAX_STEPS];
  struct {
    unsigned entry, step;
    int previous; /* of the same entry */
    clc_position at;
  } visits[CLC_MAX_VISITS];
} clc_plan;

/* Loops over the steps of a plan, and over their places in it. */
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare
#define CLC_EACH_STEP(step, plan)                                                                  \
  for (__typeof__(&(plan)->steps[0]) step = (plan)->steps;                                         \
       step < (plan)->steps + (plan)->step_count; step++)
#define CLC_EACH_PLACE(i, plan) for (unsigned i = 0; i < (plan)->step_count; i++)
// NOLINTEND(bugprone-macro-parentheses)

/* Marks the places of a step's inputs, and of the variables of its position. */
static inline void clc_step_mark_needs(const clc_step *step, bool *needed) {
  for (unsigned k = 0; k < step->input_count; k++)
    needed[step->inputs[k]] = true;
  for (unsigned k = 0; k < step->position.count; k++)
    needed[step->position.terms[k].variable] = true;
}

/* lower.c */

/* Starts again, over the axes of `shape` that are longer than 1. */
void clc_plan_begin(clc_plan *plan, const clc_shape *shape, unsigned reduced, int spelt_axis);

/* Whether `shape` is the space's; or with `per_result`, that without the reduced axes. */
bool clc_plan_covers(const clc_plan *plan, const clc_shape *shape, bool per_result);

/* Where a result goes: to `layout` in `slot`. */
typedef struct {
  unsigned slot;
  clc_layout layout;
  bool from_origin;
} clc_destination;

/* Adds what computes and stores a node whose shape the plan covers. `own` says that this is where a
 * node that is to be stored gets computed. After a failure the plan must be cut back. */
bool clc_plan_store(clc_plan *plan, unsigned entry, bool own, const clc_destination *target);

/* Makes the primitive in `entry` give its elements to the plan, whose space is its shape. */
void clc_plan_take_result(clc_plan *plan, unsigned entry);

/* A state to go back to. */
typedef struct {
  unsigned step_count, visit_count, reduced;
} clc_plan_mark;

clc_plan_mark clc_plan_here(const clc_plan *plan);
void clc_plan_cut_back(clc_plan *plan, clc_plan_mark mark);

/* Works out step i's `axes` and `pass` from those of the steps before it. */
void clc_plan_derive(clc_plan *plan, unsigned i);

/* How often a work-item goes over the reduced axes. */
unsigned clc_plan_passes(const clc_plan *plan);

/* arrange.c */

/* Drops the steps that no store needs, merges the axes that allow it, and sets `tiling`. */
void clc_plan_arrange(clc_plan *plan);

/* Whether axis `a` and the one inside it, `b`, step through memory as one. */
bool clc_plan_axes_merge(const clc_plan *plan, unsigned a, unsigned b);

/* Whether the position goes up by one with each step along `axis`, except at seams. */
bool clc_plan_is_consecutive(const clc_plan *plan, const clc_position *at, unsigned axis);

/* The instructions that the plan takes, if it makes one pass and if it makes several. */
double clc_plan_cost(const clc_plan *plan, bool repeats);

static inline bool clc_step_is_variable(const clc_step *step) {
  return step->kind >= CLC_STEP_AXIS && step->kind <= CLC_STEP_LOOKUP;
}

static inline bool clc_step_is_access(const clc_step *step) {
  return step->kind == CLC_STEP_LOAD || step->kind == CLC_STEP_STORE;
}
