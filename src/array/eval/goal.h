/* What an evaluation is to do, and what that makes of each node. */
#pragma once

#include "array/codegen/plan.h"

/* Why it is made, which decides what it keeps besides its roots. */
typedef enum {
  CLC_FOR_SCRIPT, /* what the script may still want */
  CLC_FOR_LOOP,   /* the older part of a loop's graph: only what is known to be wanted again */
  CLC_FOR_MEMORY  /* nothing, since its purpose is to let memory go */
} clc_purpose;

/* Besides storing the roots of its survey. It is part of a schedule's key. */
typedef struct {
  int value, place; /* entries: the one is written to the other, a view of a stored array; or -1 */
  clc_purpose purpose;
} clc_goal;

/* Beside a node's clc_fate. */
typedef struct {
  bool in_pieces; /* a join whose parts are each stored into their place */
  bool is_loop;   /* element-wise work, all the way down, that a script's loop has piled up */
  bool is_spent;  /* the scheduler's: it was not to be stored, and all that uses it has been done */
  bool stays_unrolled; /* a reduction that some kernel has unrolled, and whose order matters */
} clc_traits;

/* The cost model. Decides which nodes are stored, and which are computed wherever they are used. */
clc_status clc_decide_fates(const clc_survey *survey, clc_fate *fates, clc_traits *traits);

/* The instructions that are lost by computing again the element-wise work that has other uses, in
 * place of reading it. */
double clc_cost_of_recomputing(const clc_survey *survey);

/* To store an element and read it back takes as long as this many instructions. */
enum { CLC_STORING_COST = 48 };

/* Whether storing it would take far more memory than the arrays that it is computed from, as
 * storing all the differences of two lists would. */
bool clc_is_too_vast_to_store(const clc_array *node, bool is_costly);
