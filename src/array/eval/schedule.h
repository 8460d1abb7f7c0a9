/* The commands that evaluate a subgraph. A schedule serves every subgraph with the same key, so it
 * knows nodes only by their indices there. A node that is in memory, or comes to be, has a slot at
 * its index. */
#pragma once

#include "array/eval/generated.h"
#include "array/eval/outputs.h"

/* Why an evaluation is made, which decides what it keeps besides its roots. */
typedef enum {
  CLC_FOR_SCRIPT, /* what the script may still want */
  CLC_FOR_LOOP,   /* the older part of a loop's graph: only what is known to be wanted again */
  CLC_FOR_MEMORY  /* nothing, since its purpose is to let memory go */
} clc_purpose;

/* It is part of a schedule's key. */
typedef struct {
  int value, place; /* entries: the one is written to the other, a view of a stored array; or -1 */
  clc_purpose purpose;
} clc_goal;

#define CLC_STORE_ROOTS(purpose) (&(clc_goal){-1, -1, purpose})

typedef struct {
  unsigned entry;
  clc_location location;
} clc_operand;

/* One kernel, primitive, copy or fill. */
typedef struct {
  clc_dispatch_kind kind;
  unsigned entry;           /* of its first output */
  clc_location target;      /* of that */
  clc_generated *generated; /* of a kernel, or of a primitive's epilogue; else NULL */
  clc_kernels *kernels;     /* of that code */
  clc_arguments *arguments; /* for it */
  clc_operand *inputs;      /* of a primitive or a copy */
  unsigned *computed;       /* the entries that it works on, from `entry` */
  size_t input_count, computed_count;
} clc_dispatch;

typedef struct {
  size_t last_use; /* a dispatch */
  bool filled;     /* by a dispatch, and not stored already */
  bool kept;       /* its node becomes stored; else its memory is given back after its last use */
} clc_slot_plan;

typedef struct {
  clc_object object;
  clc_dispatch *dispatches;
  size_t dispatch_count;
  clc_slot_plan *slots;
  double interpreted; /* work, in one run */
  double runs;
  double wasted; /* work, on subgraphs that another schedule would have suited better */
} clc_schedule;

/* Also starts the builds of its kernels. Loops are interpreted where that is less work than
 * `most_interpreted`. */
clc_status clc_schedule_create(const clc_subgraph *graph, const clc_goal *goal,
                               double most_interpreted, clc_schedule **out);
