/* What schedule.c, which orders the work, shares with fuse.c, which fills one kernel with it. */
#pragma once

#include "array/eval/schedule.h"

/* Storing one node: in its own slot, or as a piece of another array. */
typedef struct {
  unsigned entry;
  bool is_piece, done;
  clc_destination target;
  uint64_t age;
} clc_job;

typedef struct {
  const clc_entry *entries;
  clc_fate *fates;
  clc_traits *traits;
  unsigned *waiting; /* of each entry: uses that are still to come */
  unsigned *pieces;  /* of each entry: those that are not in their place yet */
  clc_job *jobs;     /* in the order of the script, and so after those that they need */
  size_t job_count, next_job;
  clc_plan *plan;
} clc_scheduler;

/* schedule.c */

clc_job clc_own_job(const clc_scheduler *s, unsigned entry);

/* Notes that a task does the job. Its fate is left to clc_finish_job, as the plan is still using
 * it. */
void clc_claim_job(clc_scheduler *s, clc_job *job);
void clc_finish_job(clc_scheduler *s, const clc_job *job);

/* Whether computing it again could give other bits; see clc_node_depends_on_order. */
bool clc_must_keep(const clc_scheduler *s, unsigned entry);

/* Whether a job needs no kernel. If so, and `task` is not NULL, fills that in. */
bool clc_job_is_command(const clc_scheduler *s, const clc_job *job, clc_task *task);

/* fuse.c */

/* Starts the plan with a job. On failure, gives a node that has to be stored first. */
bool clc_fuse_first(clc_scheduler *s, const clc_job *job, unsigned *needs);

/* Adds the jobs that gain from being done with the first, and what later kernels should not have to
 * compute again. Finishes all those jobs, and arranges the plan. */
void clc_fuse_rest(clc_scheduler *s, clc_job *first);
