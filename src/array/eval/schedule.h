/* The commands that evaluate a survey. A schedule serves every survey with the same key, so it
 * knows nodes only by their places there. A node that is stored, or comes to be, has a slot at its
 * place. */
#pragma once

#include "array/codegen/code.h"
#include "array/eval/goal.h"
#include "array/eval/kernels.h"
#include "array/graph/primitive.h"

typedef enum { CLC_TASK_KERNEL, CLC_TASK_PRIMITIVE, CLC_TASK_COPY, CLC_TASK_FILL } clc_task_kind;

typedef struct {
  clc_task_kind kind;
  unsigned entry;       /* what it is for */
  clc_code code;        /* of a kernel, or the finish of a primitive that fuses */
  clc_kernels *kernels; /* of a kernel; a primitive that fuses leaves its own here */

  /* Of the others */
  struct {
    unsigned entry;
    clc_destination place;
  } inputs[CLC_MAX_INPUTS];
  unsigned input_count;
  clc_destination target;
  int second; /* the entry of a primitive's second result, or -1 */

  unsigned *computed; /* the entries that it works on */
  size_t computed_count;
} clc_task;

typedef struct {
  size_t last_task; /* that uses it */
  bool filled;      /* by a task */
  bool kept;        /* its node becomes stored; else it is given back after that task */
} clc_slot_plan;

typedef struct {
  clc_object object;
  clc_task *tasks;
  size_t task_count;
  clc_slot_plan *slots;
  double interpreted; /* steps times elements, in one run */
  double runs;
  double wasted; /* instructions, on surveys that another schedule would have suited better */
} clc_schedule;

/* Also starts the builds of its kernels. Loops are interpreted where that is less work than
 * `most_interpreted`. */
clc_status clc_schedule_create(const clc_survey *survey, const clc_goal *goal,
                               double most_interpreted, clc_schedule **out);

/* Issues the commands, and makes the nodes stored that are to be kept. Finalisers may run inside.
 */
clc_status clc_schedule_run(const clc_schedule *schedule, const clc_survey *survey);
