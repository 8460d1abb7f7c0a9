/* A plan is one kernel before it is text: an iteration space of up to 8 axes, and the instructions,
 * in SSA form, that are run at each of its points.
 *
 * Some axes may be reduced. A fold combines a value along all of those, and later instructions may
 * use its result, which takes another sweep over those axes. A plan borrows the nodes of a
 * subgraph, and calls each array in memory by its index there, its slot. The passes at the end of
 * this file make it, in their order, and code.h then writes it as OpenCL C. */
#pragma once

#include "array/codegen/position.h"
#include "array/graph/operation.h"
#include "array/graph/snippet.h"
#include "array/graph/subgraph.h"

enum { CLC_MAX_INSTRS = 448, CLC_MAX_VISITS = 2 * CLC_MAX_INSTRS, CLC_MAX_FOLDS = 12 };

/* What the scheduler has decided about an entry of the subgraph. */
typedef struct {
  bool materialised;   /* it is written to memory, and not computed again wherever it is used */
  bool done;           /* and is in its slot by now */
  bool in_pieces;      /* a join whose parts are each stored into their place */
  bool unrolled;       /* a short reduction, whose terms are written out wherever it is used */
  bool stays_unrolled; /* one that some kernel has unrolled, and whose order matters */
  bool is_loop;        /* nothing but a loop's element-wise work is under it */
  bool is_dead;        /* it is not materialised, and all its uses have been scheduled */
  int visit;           /* lower.c's: the latest in this plan, or -1 */
} clc_decision;

typedef enum {
  CLC_IR_UNUSED,
  /* Variables, which run from 0 to one less than `length` */
  CLC_IR_AXIS,
  CLC_IR_WRAP,   /* `position`, less `length` if it is that much */
  CLC_IR_CLAMP,  /* `position`, moved into the range */
  CLC_IR_LOOKUP, /* the value of inputs[0] */
  /* Values */
  CLC_IR_LOAD,     /* from `slot` at `position` */
  CLC_IR_NUMBER,   /* that of the node in `slot` */
  CLC_IR_POSITION, /* `position` itself */
  CLC_IR_INSIDE,   /* whether `position` is from 0 to one less than `length` */
  CLC_IR_APPLY,    /* `operation` of the inputs */
  CLC_IR_ADDRESS,  /* of the array in `slot` */
  CLC_IR_CALL,     /* the first result of a `snippet` that is a call */
  CLC_IR_PART,     /* result number `length` of the call inputs[0] */
  CLC_IR_FOLD,   /* `operation` of inputs[0], from inputs[1]; inputs[2] are the indices of an argmax
                  */
  CLC_IR_RESULT, /* the element that a primitive hands to its epilogue */
  /* inputs[0] goes to `slot` at `position` */
  CLC_IR_STORE
} clc_instr_kind;

typedef struct {
  clc_instr_kind kind;
  clc_dtype type;
  const clc_operation *operation;
  const clc_snippet *snippet;
  unsigned slot;
  bool from_origin; /* the slot's origin is added to `position`; see subgraph.h */
  clc_position position;
  size_t length;
  unsigned input_count;
  uint16_t inputs[CLC_MAX_OPERANDS];

  unsigned axes;   /* a bit for each that it depends on */
  unsigned sweep;  /* the first in which its inputs are all known */
  bool per_result; /* a store that is not made at each point of the reduced axes */
  bool wide;       /* all its lanes are read or written at once */
} clc_instr;

/* The axes are gathered into three loops. X is the one axis that a work-item's vector lies along, Y
 * is the other reduced axes, and Z the rest. */
enum { CLC_X, CLC_Y, CLC_Z };

typedef struct {
  unsigned axes[3][CLC_MAX_RANK], axis_count[3]; /* the innermost first */
  size_t length[3];
  unsigned lanes;
  bool along;    /* X is reduced */
  bool adjacent; /* a vector's lanes are; else the same lanes of neighbouring work-items are */
  bool stops_at_jumps; /* a vector ends where a roll or a join jumps; see lanes.cl */
} clc_loops;

/* How the loops are shared out. A group takes one tile. */
typedef struct {
  size_t extent[3], count[3]; /* of a tile, and of the tiles along each loop */
  size_t outer_tiles;         /* that have different results */
  size_t splits;              /* tiles that share each result, which a second stage then combines */
  size_t region;              /* totals that those leave for it, of each accumulator; or 0 */
  size_t group_size;
  size_t shift[2]; /* a group has 2^shift work-items along X and along Y, and the rest along Z */
  bool is_one_round[3]; /* the group takes that side of a tile at once */
  bool prefetches;

  /* Of a fold */
  size_t block;    /* terms that are summed by themselves, before those sums are */
  unsigned unroll; /* of the loop over a block */
  unsigned
      register_rounds; /* vectors in a work-item's share of a row, if it keeps them all; or 0 */
  unsigned columns;    /* vectors of totals that a work-item keeps, if X is not reduced */
  bool compensates;    /* a sum of floats keeps what adding its blocks loses */
  bool whole_rows;     /* no row ends inside a vector */

  /* Which of these are constants in the kernel's text. The others are arguments, so that one kernel
   * serves many shapes. */
  bool fixed_shift[2], fixed_block, fixed_splits;
} clc_tiling;

typedef struct {
  clc_engine *engine;
  const clc_entry *entries;
  clc_decision *decisions;

  unsigned rank, reduced; /* the latter has a bit for each axis */
  size_t dims[CLC_MAX_RANK];
  int unrolled_axis;   /* a short one that each work-item takes whole, and so no variable; or -1 */
  int64_t unrolled_at; /* lower.c's: the coordinate along that */
  bool is_epilogue;    /* of a primitive, which has chosen X: the last axis, as it is */
  int needs; /* after a failure: a node that has to be stored first; -1 if the plan is too large */
  clc_loops loops;
  clc_tiling tiling;

  /* The first 8 are the axes, outermost first; those that the space lacks are unused. */
  unsigned instr_count, visit_count;
  clc_instr instrs[CLC_MAX_INSTRS];
  /* Each node that has been lowered, once for each position. */
  struct {
    unsigned entry, instr;
    int previous; /* of the same entry */
    clc_position at;
  } visits[CLC_MAX_VISITS];
} clc_plan;

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare
#define CLC_EACH_INSTR(instr, plan)                                                                \
  for (__typeof__(&(plan)->instrs[0]) instr = (plan)->instrs;                                      \
       instr < (plan)->instrs + (plan)->instr_count; instr++)
#define CLC_EACH_ID(i, plan) for (unsigned i = 0; i < (plan)->instr_count; i++)
// NOLINTEND(bugprone-macro-parentheses)

static inline bool clc_instr_is_variable(const clc_instr *instr) {
  return instr->kind >= CLC_IR_AXIS && instr->kind <= CLC_IR_LOOKUP;
}

static inline bool clc_instr_is_access(const clc_instr *instr) {
  return instr->kind == CLC_IR_LOAD || instr->kind == CLC_IR_STORE || instr->kind == CLC_IR_ADDRESS;
}

static inline bool clc_instr_finds_index(const clc_instr *instr) {
  return instr->kind == CLC_IR_FOLD && instr->input_count > 2;
}

/* Marks its inputs, and the variables of its position. */
static inline void clc_instr_mark_inputs(const clc_instr *instr, bool *needed) {
  for (unsigned k = 0; k < instr->input_count; k++)
    needed[instr->inputs[k]] = true;
  for (unsigned k = 0; k < instr->position.count; k++)
    needed[instr->position.terms[k].variable] = true;
}

static inline bool clc_plan_has_axis(const clc_plan *plan, unsigned axis) {
  return plan->instrs[axis].kind == CLC_IR_AXIS;
}

static inline bool clc_plan_reduces(const clc_plan *plan, unsigned axis) {
  return plan->reduced >> axis & 1;
}

/* Of those that are used, without the axes. A call counts for those that it takes. */
static inline unsigned clc_plan_size(const clc_plan *plan) {
  unsigned count = 0;
  CLC_EACH_INSTR (instr, plan)
    count += instr->snippet && instr->kind == CLC_IR_CALL ? instr->snippet->cost
                                                          : instr->kind > CLC_IR_AXIS;
  return count;
}

/* The snippet of its first call, or NULL. All its calls take vectors, or none does. */
static inline const clc_snippet *clc_plan_call(const clc_plan *plan) {
  CLC_EACH_INSTR (instr, plan)
    if (instr->kind == CLC_IR_CALL) return instr->snippet;
  return NULL;
}

/* 1. lower.c turns nodes into instructions. */

/* Starts again, over the axes of `shape` that are longer than 1. */
void clc_plan_begin(clc_plan *plan, const clc_shape *shape, unsigned reduced, int unrolled_axis);

/* Whether `shape` is the space's; or with `per_result`, that without the reduced axes. */
bool clc_plan_covers(const clc_plan *plan, const clc_shape *shape, bool per_result);

/* `layout` in `slot`. */
typedef struct {
  unsigned slot;
  clc_layout layout;
  bool from_origin;
} clc_location;

/* Adds what computes and stores a node whose shape the plan covers. `own` says that this is where a
 * materialised node gets computed. After a failure the plan must be rolled back. */
bool clc_plan_store(clc_plan *plan, unsigned entry, bool own, const clc_location *target);

/* Makes the plan the epilogue of the primitive in `entry`, whose shape is its space. */
void clc_plan_take_result(clc_plan *plan, unsigned entry);

typedef struct {
  unsigned instr_count, visit_count, reduced;
} clc_checkpoint;

clc_checkpoint clc_plan_checkpoint(const clc_plan *plan);
void clc_plan_roll_back(clc_plan *plan, clc_checkpoint checkpoint);

/* Works out instruction i's `axes` and `sweep` from those of its inputs. */
void clc_plan_derive(clc_plan *plan, unsigned i);

unsigned clc_plan_sweeps(const clc_plan *plan);

/* 2. simplify.c drops the instructions that no store needs, and merges axes. */

void clc_plan_simplify(clc_plan *plan);

/* Whether every access strides through axis `a` and the one inside it, `b`, as if they were one. */
bool clc_plan_axes_merge(const clc_plan *plan, unsigned a, unsigned b);

/* 3. vectorise.c sets `loops`, and which accesses are wide. */

void clc_plan_vectorise(clc_plan *plan);

/* The work of the whole plan with the best X, or with the best among the reduced axes. */
double clc_plan_cost(const clc_plan *plan, bool among_reduced);

/* Whether the position goes up by one with each step along `axis`, except where it jumps. */
bool clc_plan_is_consecutive(const clc_plan *plan, const clc_position *at, unsigned axis);

/* Whether some access has its nearest elements along the loop around X, as that of a transpose has.
 */
bool clc_plan_transposes(const clc_plan *plan);

/* 4. tile.c sets `tiling`. */

void clc_plan_tile(clc_plan *plan);
